"""Linear equalities, solved for some variables so that a search never has to hit them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_TINY = 1e-10


class Elimination:
    """`matrix @ u == totals` in the unit box. It is `possible` if some point satisfies that."""

    def __init__(self, matrix: Array, totals: Array) -> None:
        rows = np.column_stack([matrix, totals])
        rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300)
        pivots: list[int] = []
        for row in range(len(rows)):  # Gauss-Jordan, with full pivoting.
            rest = np.abs(rows[row:, :-1])
            below, column = divmod(int(rest.argmax()), rest.shape[1])
            if rest[below, column] < _TINY:
                break
            rows[[row, row + below]] = rows[[row + below, row]]
            pivot = rows[row] / rows[row, column]
            rows -= np.outer(rows[:, column], pivot)
            rows[row] = pivot
            pivots.append(column)
        solved, left = rows[: len(pivots)], rows[len(pivots) :]
        self._pivots = np.array(pivots, int)
        self.free = np.setdiff1d(np.arange(matrix.shape[1]), self._pivots)
        self._slopes, self._offsets = -solved[:, self.free].T, solved[:, -1]
        centre = _central_point(solved[:, :-1], self._offsets)
        misses = np.append(solved[:, :-1] @ centre - self._offsets, left[:, -1])
        self.possible = bool((np.abs(misses) < _TINY).all())
        self._centre, self._room = centre[self.free], centre[self._pivots]

    def completed(self, free: Array) -> Array:
        units = np.empty((len(free), len(self.free) + len(self._pivots)))
        units[:, self.free] = free
        units[:, self._pivots] = np.clip(free @ self._slopes + self._offsets, 0, 1)
        return units

    def pulled_in(self, free: Array, share: Array | float = 1.0) -> Array:
        """Each point that puts a solved variable out of bounds, moved towards the centre.

        It ends at this `share` of the way from the centre to the boundary.
        """
        change = (free - self._centre) @ self._slopes
        room = np.where(change > 0, 1 - self._room, self._room) + 1e-15
        excess = (np.abs(change) / room).max(axis=1, initial=1.0)
        moved = self._centre + (free - self._centre) * (share / excess)[:, None]
        return np.where(excess[:, None] > 1, moved, free)


def _central_point(matrix: Array, totals: Array) -> Array:
    """The solution of greatest entropy in the box, by Newton's method on the dual problem."""

    def point(prices: Array) -> Array:
        inside: Array = 0.5 + 0.5 * np.tanh(prices @ matrix / 2)
        return inside

    def miss(prices: Array) -> float:
        return float(np.linalg.norm(matrix @ point(prices) - totals))

    prices = np.zeros(len(matrix))
    for _ in range(200):
        units, before = point(prices), miss(prices)
        if before < 1e-14:
            break
        curvature = (matrix * (units * (1 - units))) @ matrix.T
        step = np.linalg.lstsq(curvature, totals - matrix @ units)[0]
        tries = (prices + step / 2**halvings for halvings in range(40))
        if (better := next((p for p in tries if miss(p) < before), None)) is None:
            break
        prices = better
    return point(prices)
