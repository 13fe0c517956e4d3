"""How a method does on rows that it has not seen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import sqrt

import numpy as np

from zhice.errors import ZhiceError, require
from zhice.explain import Table
from zhice.learn.coding import Array, Examples
from zhice.learn.rules import RuleList, Settings
from zhice.tables import show_cell

Method = Callable[[Examples, Settings], RuleList]


@dataclass(frozen=True, eq=False)
class Trial:
    """Each row's fold, and its class by the rules learned without that fold."""

    examples: Examples
    folds: Array
    predicted: Array
    rules: float  # The mean over the folds.

    @property
    def right(self) -> Array:
        return np.asarray(self.predicted == self.examples.y)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def by_fold(self) -> Array:
        return np.bincount(self.folds, self.right) / np.bincount(self.folds)

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(self.examples.class_counts.max() / len(self.examples))

    @property
    def confusion(self) -> Array:
        """Counts by true class, and then by predicted class."""
        counts = np.zeros((len(self.examples.target.values),) * 2, np.int64)
        np.add.at(counts, (self.examples.y, self.predicted), 1)
        return counts

    def confusion_table(self) -> Table:
        names = heads = [show_cell(value) for value in self.examples.target.values]
        if sum(map(len, names)) > 60:
            heads = [str(number) for number in range(1, len(names) + 1)]
            names = [f"{head} {name}" for head, name in zip(heads, names, strict=True)]
        rows = [[name, *row] for name, row in zip(names, self.confusion.tolist(), strict=True)]
        return Table(["true \\ predicted", *heads], rows)


def stratified(y: Array, folds: int, seed: int) -> Array:
    """A fold for each row, with each class spread evenly."""
    order = np.random.default_rng(seed).permutation(len(y))
    found = np.empty(len(y), np.int64)
    found[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % folds
    return found


def cross_validate(
    examples: Examples,
    method: Method,
    settings: Settings,
    folds: int = 10,
    progress: Callable[[float], None] | None = None,
) -> Trial:
    if folds < 2:
        raise ZhiceError(f"cross-validation needs at least 2 folds, not {folds}")
    folds = min(folds, len(examples))
    fold_of, quiet = stratified(examples.y, folds, settings.seed), replace(settings, observe=None)
    predicted, sizes = np.empty_like(examples.y), []
    for fold in range(folds):
        held = fold_of == fold
        rules = method(examples.take(~held), quiet)
        predicted[held] = rules.labels(examples.take(held))
        sizes.append(len(rules.clauses))
        if progress:
            progress((fold + 1) / folds)
    return Trial(examples, fold_of, predicted, float(np.mean(sizes)))


def p_value(one: Trial, other: Trial) -> float:
    """The chance of so large a difference between equally good methods, tried on the same folds.

    Nadeau and Bengio's corrected t-test, which allows for the overlap of the training sets.
    """
    differences = one.by_fold - other.by_fold
    folds, mean = len(differences), abs(float(differences.mean()))
    error = sqrt((1 / folds + 1 / (folds - 1)) * differences.var(ddof=1))
    if not error:
        return 0.0 if mean else 1.0
    return float(2 * require("scipy.special", "learn").stdtr(folds - 1, -mean / error))
