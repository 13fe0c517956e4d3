"""Carpenter and Grossberg's adaptive resonance, for binary patterns."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClusterMixin

from zhice.explain import Grid, Observer, Step
from zhice.neural.checks import Array, between, bipolar, numbers, positive
from zhice.neural.estimator import Network
from zhice.neural.pictures import dots


class ART1(ClusterMixin, Network):  # type: ignore[misc]
    """Categories that are made as needed. A row joins the most active one whose prototype holds
    at least `vigilance` of the row's ones, and the prototype keeps only what they share.

    Rows are shown again until no prototype changes. A row that fits no category, or has no ones,
    is labelled -1. With `binarize`, values above it are ones; without, rows must be binary.

    >>> ART1(0.6).fit([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0]]).labels_
    array([0, 1, 0])
    """

    def __init__(self, vigilance: float = 0.7, *, choice: float = 0.5, binarize: Any = None):
        self.vigilance, self.choice, self.binarize = vigilance, choice, binarize

    def _binary(self, X: Array) -> Array:
        if self.binarize is None:
            return (bipolar("X", X)[0] > 0).astype(float)
        return (numbers("binarize", self.binarize, ()) < X).astype(float)

    def _search(self, row: Array) -> tuple[int, Array]:
        """The category that resonates, or -1, and those that are reset before it."""
        shared = self.prototypes_ @ row
        order = np.argsort(-shared / (self.choice + self.prototypes_.sum(axis=1)), kind="stable")
        fits = shared[order] >= max(1, self.vigilance * row.sum() - 1e-9)
        return (int(order[fits.argmax()]), order[: fits.argmax()]) if fits.any() else (-1, order)

    def _learn(self, X: Array, targets: Array, observe: Observer | None) -> None:
        between(0, 1, vigilance=self.vigilance)
        positive(choice=self.choice)
        rows, changed = self._binary(X), True
        self.prototypes_, self.labels_ = np.zeros((0, X.shape[1])), np.full(len(X), -1)
        while changed:  # It ends: prototypes only shrink, and keep at least one of their ones.
            changed = False
            for at in np.flatnonzero(rows.any(axis=1)):
                winner, reset = self._search(rows[at])
                self.labels_[at], does = winner, f"resonates with category {winner}"
                if winner < 0:
                    changed, does = True, f"starts category {len(self.prototypes_)}"
                    self.prototypes_ = np.vstack([self.prototypes_, rows[at]])
                elif (self.prototypes_[winner] > rows[at]).any():
                    changed, does = True, f"narrows category {winner}"
                    self.prototypes_[winner] *= rows[at]
                if observe:
                    resets = f", after resetting {reset.tolist()}" if len(reset) else ""
                    observe(Step(f"Row {at} {does}{resets}", [self.plot()]))
        used = np.unique(self.labels_[self.labels_ >= 0])  # Rows can desert a category.
        self.prototypes_ = self.prototypes_[used]
        self.labels_ = np.where(self.labels_ < 0, -1, used.searchsorted(self.labels_))

    def predict(self, X: Any) -> Array:
        return np.array([self._search(row)[0] for row in self._binary(self._rows(X))])

    def plot(self) -> Grid:
        return dots(self.prototypes_, "prototypes")
