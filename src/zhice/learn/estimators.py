"""The learners as scikit-learn estimators. They predict by deciding with the written base."""

from __future__ import annotations

import warnings
from typing import Any, Self

import numpy as np
import polars as pl

from zhice.decide.many import free_name
from zhice.errors import ZhiceError, require
from zhice.knowledge import KnowledgeBase
from zhice.learn.coding import Array, one_line
from zhice.learn.fitting import Learned, learn_rules, read_table
from zhice.tables import show_cell
from zhice.tables.cells import native
from zhice.tables.frames import to_polars
from zhice.tables.inferring import Inferred, typed_frame, with_text
from zhice.tables.workbook import to_series

require("sklearn", "learn")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import (  # noqa: E402
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Rules by any method of `zhice.learn.METHODS`; by default, the one that cross-validates best.

    Text and categorical columns, and missing values, are taken as they are. After `fit`, `base_`
    is the knowledge base, `text_` its source, and `learned_` has the tree and the notes.

    >>> model = RuleClassifier("id3").fit([["red"], ["green"], ["red"]], ["stop", "go", "stop"])
    >>> model.predict([["green"], ["amber"]]).tolist()
    ['go', 'stop']
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_rows: int = 1,
        confidence: float | None = None,
        window: int | None = None,
        beam: int = 3,
        random_state: Any = 0,
    ) -> None:
        self.method, self.random_state = method, random_state
        self.max_rules, self.max_conditions, self.min_rows = max_rules, max_conditions, min_rows
        self.confidence, self.window, self.beam = confidence, window, beam

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise ZhiceError("this requires y to be passed, but the target y is None")
        table, name = read_table(self._frame(X, reset=True)), getattr(y, "name", None)
        if table.problems is not None:
            row = table.problems.is_not_null().arg_true()[0]
            raise ZhiceError(f"row {row}: {table.problems[row]}")
        y = column_or_1d(y, warn=True)
        check_consistent_length(range(table.frame.height), y)
        labels = pl.Series(y) if y.dtype.kind in "biuf" else _series("", y)
        if labels.has_nulls() or (labels.dtype.is_float() and not labels.is_finite().all()):
            raise ZhiceError("the target y is missing, NaN or infinite in some rows; drop them")
        check_classification_targets(y)
        target = free_name(one_line(str(name or "")) or "class", table.domains)
        # A base has no type for classes that are dates, and would round very long integers.
        is_long = labels.dtype.is_integer() and labels.cast(pl.Float64).abs().ge(1e12).any()
        as_text = [target] if is_long or labels.dtype.is_temporal() else []
        typed = typed_frame(labels.to_frame(target), as_text)
        self.classes_, first = np.unique(y, return_index=True)
        self._written = typed.frame[target].gather(first).to_list()
        if len(set(self._written) - {None}) < len(first):
            raise ZhiceError("some classes in y are blank, or differ only by spaces at their ends")
        settings = self.get_params()
        seed = settings.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        whole = Inferred(table.frame.hstack(typed.frame), table.domains | typed.domains, None)
        self.learned_: Learned = learn_rules(whole, target, seed=seed, **settings).without_rows()
        self._columns = list(map(one_line, table.frame.columns))
        for note in self.learned_.notes:
            if note.code != "contradiction":
                warnings.warn(note.message, stacklevel=2)
        return self

    @property
    def base_(self) -> KnowledgeBase:
        return self.learned_.base

    @property
    def text_(self) -> str:
        return self.learned_.text

    def predict(self, X: Any) -> Array:
        cases = self._cases(X)
        decided = self.base_.decide_table(cases).to_series()
        places = decided.cast(pl.String) if isinstance(decided.dtype, pl.Enum) else decided
        found = places.replace_strict(
            self._written, range(len(self._written)), return_dtype=pl.Int64
        )
        return self.classes_[found.to_numpy()]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> Array:
        """The class shares among the training rows of the rule that decides each row, smoothed."""
        cases, learned = self._cases(X), self.learned_
        counts = np.array([clause.counts for clause in learned.rules.clauses], float)
        counts += 1 / counts.shape[1]
        counts[range(len(counts)), [clause.label for clause in learned.rules.clauses]] += 1e-6
        order = [learned.examples.target.values.index(value) for value in self._written]
        shares = counts[:, order] / counts.sum(axis=1, keepdims=True)
        return shares[learned.deciding(cases)]  # type: ignore[no-any-return]

    def offers(self, X: Any) -> list[list[Any]]:
        """For each row, its first choice and then the class of every other rule that applies."""
        cases = self._cases(X)
        labels = dict(zip(map(show_cell, self._written), self.classes_.tolist(), strict=True))
        rows = self.learned_.offering.decide_table(cases).iter_rows()
        return [
            [labels[c] for c in dict.fromkeys([show_cell(first), *rest])] for first, rest in rows
        ]

    def _cases(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        frame = to_polars(self._frame(X, reset=False))
        frame.columns = self._columns
        attributes = self.learned_.examples.attributes
        return with_text(frame, {a.name for a in attributes if a.kind == "text"})

    def _frame(self, X: Any, *, reset: bool) -> Any:
        if hasattr(X, "columns"):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X
        if isinstance(X, list | tuple):  # NumPy would make text of the numbers beside any text.
            X = np.array(X, object)
        cells = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
        names = [f"x{place}" for place in range(cells.shape[1])]
        if cells.dtype.kind in "iuf":
            return pl.DataFrame(cells.astype(float, copy=False), names, orient="row")
        return pl.DataFrame(list(map(_series, names, cells.T)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class TreeClassifier(RuleClassifier):
    """A decision tree: `cls`, `id3`, `c45`, `binary` or `ible`. Each leaf becomes a rule."""

    def __init__(
        self,
        method: str = "c45",
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        min_rows: int = 1,
        confidence: float | None = None,
        window: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method, self.random_state = method, random_state
        self.max_rules, self.max_conditions, self.min_rows = max_rules, max_conditions, min_rows
        self.confidence, self.window = confidence, window


def _series(name: str, cells: Array) -> pl.Series:
    return to_series(name, [None if (c := native(cell)) != c else c for cell in cells])
