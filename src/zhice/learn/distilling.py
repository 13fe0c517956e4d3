"""Rules that follow a fitted network, and how faithfully they do."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from zhice.decide.many import free_name
from zhice.errors import ZhiceError
from zhice.explain import Table, number_text
from zhice.knowledge import KnowledgeBase
from zhice.learn.coding import Array, roundest
from zhice.learn.fitting import Learned, learn_rules
from zhice.neural.checks import numbers, whole
from zhice.tables import show_cell

_HELD, _FEW = 0.25, 20
_SWAPPED = 0.25  # The share of a made-up row's cells that come from other rows.


class Distilled(NamedTuple):
    """`fidelity` is the share of `rows` on which the base answers as the network does. They were
    `held_out` from the rules' learning, unless there were too few to spare."""

    learned: Learned
    fidelity: float
    rows: int
    held_out: bool
    by_answer: Table

    @property
    def base(self) -> KnowledgeBase:
        return self.learned.base

    @property
    def text(self) -> str:
        return self.learned.text

    def __str__(self) -> str:
        rows = "rows held out" if self.held_out else "rows that they were learned from"
        agree = f"agree with the network on {self.fidelity:.1%} of {self.rows:,} {rows}"
        return f"{len(self.learned.rules.clauses)} rules {agree}\n{self.by_answer}"


def distil(
    network: Any,
    X: Any,
    method: str = "auto",
    *,
    target: str = "answer",
    names: Sequence[str] | None = None,
    made_up: int = 1000,
    bands: int = 5,
    seed: int = 0,
    **settings: Any,
) -> Distilled:
    """Learn rules from what any fitted model predicts for the rows `X`, and for `made_up` blends
    of them. A regressor's answers are cut into `bands`. Other keywords are those of `Settings`."""
    whole(0, made_up=made_up, seed=seed)
    whole(2, bands=bands)
    rows, random = numbers("X", X, (None, None)), np.random.default_rng(seed)
    given = list(getattr(X, "columns", getattr(network, "feature_names_in_", [])))
    if len(given) != rows.shape[1]:
        given = []  # The network will say that the columns are not its own.
    if names is None:
        names = given or [f"x{place}" for place in range(rows.shape[1])]
    columns = list(map(str, names))
    if not len(set(columns)) == len(columns) == rows.shape[1]:
        raise ZhiceError(f"names must be {rows.shape[1]} different names, one for each column")
    rows, held = random.permutation(rows), round(_HELD * len(rows)) * (len(rows) >= _FEW)
    picks = random.integers(held, len(rows), (made_up, len(columns) + 1))
    donors = np.where(random.random(picks[:, 1:].shape) < _SWAPPED, picks[:, 1:], picks[:, :1])
    asked = np.vstack([rows, np.take_along_axis(rows, donors, axis=0)])
    named = given and all(isinstance(name, str) for name in given)
    answers = np.asarray(
        network.predict(pl.DataFrame(asked, given, orient="row") if named else asked)
    )
    if answers.size != len(asked):
        raise ZhiceError("the network gives several answers for a row; distil needs one")
    answers = answers.ravel()
    if answers.dtype.kind == "f" and not hasattr(network, "classes_"):
        answers = _banded(answers, answers[held : len(rows)], bands)
    frame = pl.DataFrame(asked, columns, orient="row")
    # Yes-or-no columns stay so, for the base must take the cases that the network was given.
    kinds = zip(columns, getattr(X, "dtypes", ()), strict=False)
    frame = frame.cast({name: pl.Boolean for name, kind in kinds if "bool" in str(kind).lower()})
    said = pl.Series(target := free_name(target, columns), answers.tolist())
    learned = learn_rules(frame.with_columns(said)[held:], target, method, seed=seed, **settings)
    count = held or len(rows)
    decided = learned.base.decide_table(frame[:count]).to_series()
    theirs, ours = (np.array([show_cell(c).strip() for c in s]) for s in (said[:count], decided))
    table = [
        [answer, int(same.sum()), f"{np.mean(ours[same] == answer):.1%}"]
        for answer in np.unique(theirs).tolist()
        for same in [theirs == answer]
    ]
    by_answer = Table(["network's answer", "rows", "rules agree"], table)
    return Distilled(learned, float(np.mean(ours == theirs)), count, bool(held), by_answer)


def _banded(answers: Array, usual: Array, bands: int) -> Array:
    """Each number as the name of its band. The bands share the `usual` numbers about equally."""
    shares = np.arange(1, bands) / bands
    edges = np.quantile(usual, [shares - 0.1 / bands, shares + 0.1 / bands]).tolist()
    cuts = sorted(set(map(roundest, *edges)))
    ends = [number_text(cut) for cut in cuts]
    names = [f"up to {ends[0]}", *(f"{a} to {b}" for a, b in pairwise(ends)), f"over {ends[-1]}"]
    return np.array(names)[np.searchsorted(cuts, answers)]
