"""Kohonen's self-organising map."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csc_array
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from zhice.accel import Kernel
from zhice.errors import LimitError, ZhiceError
from zhice.explain import Grid, Line, Observer, Series, Step
from zhice.neural.checks import Array, among, between, positive, whole
from zhice.neural.estimator import Network
from zhice.neural.pictures import heat

MOST_UNITS, _MOST_ALONG = 250_000, 5_000
_CELLS = 2**17  # Distances worked out at once: they stay in the cache.
_CHUNK = 10**9  # Changes of a weight between chances for Ctrl-C.
_LANES = 32  # Units are padded to a multiple of this, so that vector loops leave no remainder.


def _present(
    X: Array, order: Array, weights: Array, rows: int, columns: int, radii: Array, rates: Array
) -> None:
    """Pull the winner and its neighbours towards each row in turn. `weights` is inputs by units.

    One pass over the weights both moves them and measures their distances from the next row.
    """
    pulls, distances = np.zeros(weights.shape[1], X.dtype), np.zeros(weights.shape[1], X.dtype)
    bell, previous = np.zeros(max(rows, columns), X.dtype), X[order[0]]
    for t in range(len(order) + 1):
        current = X[order[min(t, len(order) - 1)]]
        for unit in range(len(distances)):
            distances[unit] = 0
        for at in range(len(current)):
            line, old, new = weights[at], previous[at], current[at]
            for unit in range(len(line)):
                weight = line[unit] + pulls[unit] * (old - line[unit])
                line[unit] = weight
                distances[unit] += (new - weight) * (new - weight)
        if t == len(order):
            break
        winner, least, previous = 0, distances[0], current
        for unit in range(rows * columns):
            if distances[unit] < least:
                winner, least = unit, distances[unit]
        for gap in range(len(bell)):
            bell[gap] = np.exp(-0.5 * (gap / radii[t]) ** 2) if gap < 6 * radii[t] else 0.0
        down, across = divmod(winner, columns)
        for row in range(rows):
            pull = np.float32(rates[t]) * bell[abs(row - down)]
            for column in range(columns):
                pulls[row * columns + column] = pull * bell[abs(column - across)]


_PRESENT = Kernel(_present)


def _remoteness(X: Array, units: Array) -> Iterator[Array]:
    """For each block of rows, their squared distances from each unit, less their own squares."""
    doubled, squares = -2 * units.T, (units**2).sum(axis=1)
    for at in range(0, len(X), step := max(16, _CELLS // len(units))):
        block = X[at : at + step] @ doubled
        block += squares
        yield block


def _winners(X: Array, units: Array) -> Array:
    return np.concatenate([block.argmin(axis=1) for block in _remoteness(X, units)])


class KohonenMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Network):  # type: ignore[misc]
    """A line of units, for a `shape` of `(n,)`, or a sheet, in which neighbours answer alike.

    The Gaussian neighbourhood shrinks from `radius` (half the longer side) to `final_radius`.
    `predict` gives each row's winning unit, and `transform` its distance from every unit.
    """

    def __init__(
        self,
        shape: Any = (10, 10),
        *,
        mode: str = "batch",
        epochs: int = 20,
        radius: float | None = None,
        final_radius: float = 0.7,
        rate: float = 0.5,
        random_state: Any = 0,
    ) -> None:
        self.shape, self.mode, self.epochs, self.random_state = shape, mode, epochs, random_state
        self.radius, self.final_radius, self.rate = radius, final_radius, rate

    def _sides(self) -> tuple[int, int]:
        sides = np.ravel(self.shape).tolist()
        if len(sides) not in (1, 2):
            raise ZhiceError(f"shape must be (units,) or (rows, columns), not {self.shape!r}")
        rows, columns = [1, *sides][-2:]
        whole(rows=rows, columns=columns)
        if rows * columns > MOST_UNITS or max(sides) > _MOST_ALONG:
            raise LimitError(f"a map has at most {MOST_UNITS:,} units, and {_MOST_ALONG:,} a side")
        return rows, columns

    def _learn(self, X: Array, targets: Array, observe: Observer | None) -> None:
        sides, random = self._sides(), self._random()
        radius = max(sides) / 2 if self.radius is None else self.radius
        among(("batch", "online"), mode=self.mode)
        whole(epochs=self.epochs)
        positive(radius=radius, final_radius=self.final_radius, rate=self.rate)
        between(0, 1, rate=self.rate)
        # Centred and scaled as a whole, which keeps every winner and suits single precision.
        self.mean_ = X.mean(axis=0, dtype=float)
        offsets = X - self.mean_
        scale = max(offsets.max(), -offsets.min()) or 1.0
        inputs = np.divide(offsets, scale, out=np.empty(X.shape, np.float32), casting="same_kind")
        units = _spread(inputs[random.permutation(len(X))[:500]], sides, random)
        shrink = min(1, self.final_radius / radius)
        for epoch in range(self.epochs):
            if self.mode == "batch":  # The last tenth of the epochs settle at the final radius.
                done = min(1, (epoch + 1) / (0.9 * self.epochs))
                units = _averaged(inputs, units, sides, radius * shrink**done)
            else:
                shares = (epoch + np.arange(len(X)) / len(X)) / self.epochs
                radii, rates = radius * shrink**shares, self.rate * 0.04**shares
                units = self._online(inputs, random.permutation(len(X)), units, radii, rates)
            self.weights_ = (units * float(scale) + self.mean_).reshape(*sides, -1)
            if observe:
                error = self._quantization(X)
                observe(Step(f"Epoch {epoch + 1}: quantisation error {error:.4g}", [self.plot()]))
        self._n_features_out = len(units)

    def _online(self, X: Array, order: Array, units: Array, radii: Array, rates: Array) -> Array:
        weights = np.zeros((X.shape[1], -(-len(units) // _LANES) * _LANES), np.float32)
        weights[:, : len(units)] = units.T
        present = _PRESENT.for_job(self.epochs * len(X) * weights.size * 1e-6)
        for at in range(0, len(X), step := max(1, _CHUNK // weights.size)):
            part = slice(at, at + step)
            present(X, order[part], weights, *self._sides(), radii[part], rates[part])
        return weights[:, : len(units)].T

    @property
    def _units(self) -> Array:
        return np.asarray(self.weights_.reshape(-1, len(self.mean_)) - self.mean_)

    def predict(self, X: Any) -> Array:
        return _winners(self._rows(X) - self.mean_, self._units)

    def locate(self, X: Any) -> Array:
        """The row and column of each winner."""
        return np.column_stack(np.divmod(self.predict(X), self.weights_.shape[1]))

    def transform(self, X: Any) -> Array:
        rows = self._rows(X) - self.mean_
        squares = np.vstack([*_remoteness(rows, self._units)]) + (rows**2).sum(axis=1)[:, None]
        return np.asarray(np.sqrt(squares.clip(0)))

    def _quantization(self, X: Array) -> float:
        rows, units = X - self.mean_, self._units
        return float(np.linalg.norm(rows - units[_winners(rows, units)], axis=1).mean())

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its winner."""
        return self._quantization(self._rows(X))

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest units do not touch, even at a corner."""
        blocks = _remoteness(self._rows(X) - self.mean_, units := self._units)
        two = np.vstack([block.argpartition(min(1, len(units) - 1))[:, :2] for block in blocks])
        places = np.divmod(two, self.weights_.shape[1])
        return float((np.ptp(places, axis=2).max(axis=0) > 1).mean())

    def score(self, X: Any, y: Any = None) -> float:
        return -self.quantization_error(X)

    def u_matrix(self) -> Array:
        """Each unit's mean distance from the units beside it. Ridges part the clusters."""
        total, count = np.zeros((2, *self.weights_.shape[:2]))
        for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
            for side in (one, other):
                total[side] += np.linalg.norm(self.weights_[one] - self.weights_[other], axis=2)
                count[side] += 1
        return np.asarray(total / count.clip(1))

    def plot(self) -> Grid:
        return heat(self.u_matrix(), "U-matrix")

    def draw(self, X: Any, columns: tuple[int, int] = (0, 1)) -> Series:
        """The net of units over the rows, in two of their columns."""
        rows = self._rows(X)
        if not all(0 <= column < rows.shape[1] for column in columns):
            raise ZhiceError(f"columns must be two of 0 to {rows.shape[1] - 1}, not {columns}")
        sheet, gap = self.weights_[..., list(columns)], np.full((1, 2), np.nan)
        # A NaN lifts the pen between one thread of the net and the next.
        net = np.vstack([p for thread in [*sheet, *sheet.swapaxes(0, 1)] for p in (gap, thread)])
        x, y = rows[:: -(-len(rows) // 2000), list(columns)].T.tolist()
        return Series([Line("rows", x, y, "points"), Line("map", *net[1:].T.tolist())])


def _spread(sample: Array, sides: tuple[int, int], random: np.random.Generator) -> Array:
    """Units spaced evenly on the plane of the first two principal components."""
    axes = random.normal(size=(sample.shape[1], 2)).astype(np.float32)
    for _ in range(8):
        axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
    places = np.indices(sides).reshape(2, -1).T / np.maximum(np.subtract(sides, 1), 1)
    places = (places - places.mean(axis=0))[:, :: 1 if sides[0] >= sides[1] else -1]
    reach = 2 * (sample @ axes).std(axis=0) * axes
    return np.asarray(places[:, : axes.shape[1]] @ reach.T, np.float32)


def _averaged(X: Array, units: Array, sides: tuple[int, int], radius: float) -> Array:
    """Each unit as the mean of all rows, weighted by how near to it their winners lie."""
    winners, shape = _winners(X, units), (len(units), len(X))
    members = csc_array((np.ones(len(X), np.float32), winners, np.arange(len(X) + 1)), shape)
    sums = np.column_stack([members @ X, np.bincount(winners, minlength=len(units))])
    down, across = (
        np.exp(-0.5 * ((np.arange(side)[:, None] - np.arange(side)) / radius) ** 2)
        for side in sides
    )
    sums = (across @ (down @ sums.reshape(sides[0], -1)).reshape(*sides, -1)).reshape(sums.shape)
    reached = sums[:, -1:] > 1e-200
    return np.asarray(np.divide(sums[:, :-1], sums[:, -1:], out=units.copy(), where=reached))
