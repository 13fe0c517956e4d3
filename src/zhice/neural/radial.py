"""Radial basis function networks: centres by clustering, and outputs by least squares."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import euclidean_distances

from zhice.errors import LimitError
from zhice.explain import Observer, Step, Table
from zhice.neural.checks import Array, among, numbers, positive, whole
from zhice.neural.estimator import Classifier, Network, Regressor, scales
from zhice.neural.pictures import heat

CLUSTERINGS = ("kmeans", "fuzzy", "lbg", "index")
MOST_CENTRES, _BLOCK, _ROUNDS = 5_000, 4096, 100
_RIDGES, _FEW = np.logspace(-8, -1, 8), 20  # With fewer rows, the least ridge is taken untried.


def _squares(X: Array, centres: Array) -> Array:
    return np.asarray(euclidean_distances(X, centres, squared=True))


def _kmeans(X: Array, count: int, seed: int, start: Any = "k-means++") -> Any:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return KMeans(count, init=start, n_init=1, random_state=seed).fit(X)


def _fuzzy(X: Array, centres: Array) -> Array:
    """Bezdek's k-means. Its usual exponent of 2 merges all centres when there are many columns."""
    for _ in range(_ROUNDS):
        squares = _squares(X, centres) + 1e-12
        exponent = 1 + min(1, 2 / X.shape[1])
        shares = (squares.min(axis=1, keepdims=True) / squares) ** (1 / (exponent - 1))
        pulls = (shares / shares.sum(axis=1, keepdims=True)) ** exponent
        before, centres = centres, pulls.T @ X / pulls.sum(axis=0)[:, None]
        if abs(centres - before).max() < 1e-4:
            break
    return centres


def _lbg(X: Array, count: int, random: np.random.Generator) -> Array:
    """Linde, Buzo and Gray: split the cells that distort most, and refine, and so on."""
    centres = X.mean(axis=0, keepdims=True)
    while len(centres) < count:
        squares = _squares(X, centres)
        distortions = np.bincount(squares.argmin(axis=1), squares.min(axis=1), len(centres))
        split = centres[np.argsort(-distortions)[: count - len(centres)]]
        start = np.vstack([centres, split + random.normal(0, 0.01, split.shape)])
        centres = _kmeans(X, len(start), 0, start).cluster_centers_
    return np.asarray(centres)


class _RBF(Network):
    def __init__(
        self,
        centres: int = 30,
        *,
        clustering: str = "kmeans",
        index: Any = None,
        spread: float = 2.0,
        ridge: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.centres, self.clustering, self.index = centres, clustering, index
        self.spread, self.ridge, self.random_state = spread, ridge, random_state

    def _clusters(self, X: Array) -> tuple[Array, Array]:
        """The centres, and the one that each row belongs to."""
        random = self._random()
        count, seed = min(self.centres, len(X)), int(random.integers(2**31))
        if self.clustering == "index":
            given = np.ones(X.shape[1]) if self.index is None else self.index
            found = _kmeans((X @ numbers("index", given, X.shape[1:]))[:, None], count, seed)
            kept, labels = np.unique(found.labels_, return_inverse=True)
            return np.array([X[labels == at].mean(axis=0) for at in range(len(kept))]), labels
        if self.clustering == "lbg":
            centres = _lbg(X, count, random)
        else:
            centres = _kmeans(X, count, seed).cluster_centers_
        if self.clustering == "fuzzy":
            centres = _fuzzy(X, centres)
        kept, labels = np.unique(_squares(X, centres).argmin(axis=1), return_inverse=True)
        return centres[kept], labels

    def _learn(self, X: Array, targets: Array, observe: Observer | None) -> None:
        whole(centres=self.centres)
        among(CLUSTERINGS, clustering=self.clustering)
        positive(spread=self.spread, ridge=1 if self.ridge is None else self.ridge)
        if self.centres > MOST_CENTRES:
            raise LimitError(f"a network has at most {MOST_CENTRES:,} centres")
        self.mean_, self.scale_ = scales(X)
        rows = (X - self.mean_) / self.scale_
        self.centres_, labels = self._clusters(rows)
        self.sizes_ = np.bincount(labels)
        radii = np.bincount(labels, ((rows - self.centres_[labels]) ** 2).sum(axis=1)) / self.sizes_
        # A tight cluster, such as one row, still reaches towards the nearest other.
        gaps = np.sort(_squares(self.centres_, self.centres_))[:, :2].max(axis=1)
        self.widths_ = self.spread * np.sqrt(np.maximum(radii, gaps / 2).clip(1e-12))
        if observe:
            observe(Step(f"{len(radii)} centres, by {self.clustering}", [self.plot()]))
        gram = np.zeros((len(radii) + 1,) * 2)
        moments = np.zeros((len(gram), targets.shape[1]))
        for at in range(0, len(X), _BLOCK):
            hidden = self._hidden(X[at : at + _BLOCK])
            gram += hidden.T @ hidden
            moments += hidden.T @ targets[at : at + _BLOCK]
        self.ridge_ = self.ridge or self._ridge(X, targets, gram, moments)
        self.weights_ = np.linalg.solve(gram + self.ridge_ * len(X) * np.eye(len(gram)), moments)
        if observe:
            error = ((self._outputs(X) - targets) ** 2).mean()
            weights = heat(self.weights_.T, "weights, and last the bias")
            observe(Step(f"Least squares leaves a mean squared error of {error:.4g}", [weights]))

    def _ridge(self, X: Array, targets: Array, gram: Array, moments: Array) -> float:
        """The ridge that best predicts each row from the others, which needs no refitting."""
        errors = np.zeros(len(_RIDGES))
        if len(X) >= _FEW:
            strengths, axes = np.linalg.eigh(gram)
            for at in range(0, len(X), _BLOCK):
                hidden = self._hidden(X[at : at + _BLOCK]) @ axes
                for place, ridge in enumerate(_RIDGES):
                    shrunk = hidden / (strengths + ridge * len(X))
                    misses = targets[at : at + _BLOCK] - shrunk @ (axes.T @ moments)
                    leverages = (shrunk * hidden).sum(axis=1, keepdims=True)
                    errors[place] += ((misses / (1 - leverages)) ** 2).sum()
        return float(_RIDGES[errors.argmin()])

    def _hidden(self, X: Array) -> Array:
        squares = _squares((X - self.mean_) / self.scale_, self.centres_)
        return np.column_stack([np.exp(-squares / (2 * self.widths_**2)), np.ones(len(X))])

    def _outputs(self, X: Array) -> Array:
        blocks = (X[at : at + _BLOCK] for at in range(0, len(X), _BLOCK))
        return np.vstack([self._hidden(block) @ self.weights_ for block in blocks])

    def plot(self) -> Table:
        """Each centre in the columns' own units, with its width in standard deviations."""
        cells = np.column_stack(
            [self.sizes_, self.widths_, self.centres_ * self.scale_ + self.mean_]
        )
        return Table(["rows", "width", *self._names()], heat(cells, "").cells, title="centres")


class RBFClassifier(_RBF, Classifier):
    """Gaussian units, each `spread` times as wide as its cluster's root-mean-square radius.

    With `clustering="index"`, rows are clustered by one number: the sum of their standardised
    columns, weighted by `index`.
    """


class RBFRegressor(_RBF, Regressor):
    """As `RBFClassifier`, for one or more numbers."""
