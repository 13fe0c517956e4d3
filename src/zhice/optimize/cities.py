"""The cities of a tour: their distances, their names, and where to draw them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import fsum
from typing import Any

import numpy as np

from zhice.errors import LimitError, ZhiceError
from zhice.explain import Line, Series
from zhice.optimize.space import Array

MAX_CITIES = 10_000

Metric = Callable[[Array, Array], Array]  # From some points and all points, to their distances.

_ROWS, _EARTH_KM = 128, 6371.0088


def check_size(count: int) -> None:
    if count > MAX_CITIES:
        raise LimitError(f"{count:,} cities are more than the limit of {MAX_CITIES:,}")
    if count < 2:
        raise ZhiceError("a tour needs at least two cities")


def straight(some: Array, points: Array) -> Array:
    squares = sum((some[:, [axis]] - points[:, axis]) ** 2 for axis in range(points.shape[1]))
    return np.asarray(np.sqrt(squares))


def great_circle(some: Array, points: Array) -> Array:
    """Kilometres between points that are (longitude, latitude), in degrees."""
    (x1, y1), (x2, y2) = np.radians(some).T[:, :, None], np.radians(points).T
    half = np.sin((y1 - y2) / 2) ** 2 + np.cos(y1) * np.cos(y2) * np.sin((x1 - x2) / 2) ** 2
    return np.asarray(2 * _EARTH_KM * np.arcsin(np.sqrt(np.minimum(half, 1))))


class Cities:
    """`distances[a, b]` is from a to b, and may differ from the way back."""

    def __init__(
        self, distances: Any, names: Sequence[Any] | None = None, points: Array | None = None
    ) -> None:
        self.distances = d = _numbers(distances, "distances")
        check_size(len(d))
        self.names = list(range(len(d)) if names is None else names)
        if d.shape != (len(self.names),) * 2:
            raise ZhiceError("distances must have a row and a column for each city")
        if d.diagonal().any():  # Some write infinity there, or a large number.
            self.distances = d = np.where(np.eye(len(d), dtype=bool), 0.0, d)
        if not 0 <= d.min() <= d.max() < 1e150:
            a, b = np.argwhere(~((d >= 0) & (d < 1e150)))[0]
            way = f"from {self.names[a]} to {self.names[b]}"
            raise ZhiceError(
                f"the distance {way} is {d[a, b]:g}; it must be finite, and at least 0"
            )
        self.one_way, self.points = not np.array_equal(d, d.T), points

    @classmethod
    def from_points(
        cls, points: Any, names: Sequence[Any] | None = None, metric: Metric = straight
    ) -> Cities:
        points = _numbers(points, "points")
        check_size(len(points))
        distances = np.empty((len(points), len(points)))
        with np.errstate(all="ignore"):
            for start in range(0, len(points), _ROWS):
                distances[start : start + _ROWS] = metric(points[start : start + _ROWS], points)
        np.fill_diagonal(distances, 0)
        return cls(distances, names, points)

    def __len__(self) -> int:
        return len(self.distances)

    def length(self, order: Sequence[int]) -> float:
        return fsum(self.distances[order, np.roll(order, -1)])

    def neighbours(self, count: int) -> Array:
        """The nearest others to each city, nearest first."""
        count = min(count, len(self) - 1)
        near = np.empty((len(self), count), np.int64)
        for start in range(0, len(self), _ROWS):
            rows = self.distances[start : start + _ROWS].copy()
            np.fill_diagonal(rows[:, start:], np.inf)
            some = np.sort(rows.argpartition(count - 1, axis=1)[:, :count])
            ranks = np.take_along_axis(rows, some, axis=1).argsort(axis=1, kind="stable")
            near[start : start + _ROWS] = np.take_along_axis(some, ranks, axis=1)
        return near

    def drawn(self, order: Sequence[int], title: str) -> Series:
        points = self._scaled() if self.points is None or self.points.shape[1] < 2 else self.points
        x, y = points[[*order, order[0]], :2].T.tolist()
        dots = [Line("cities", x, y, "points")] if len(order) <= 200 else []
        start = Line(f"start: {self.names[order[0]]}", x[:1], y[:1], "points")
        return Series([Line("tour", x, y), *dots, start], title=title)

    def _scaled(self) -> Array:
        """Points whose distances are like these, by classical scaling on some landmarks."""
        marks = slice(None, None, len(self) // 200 + 1)
        squares = (self.distances[:, marks] + self.distances[marks].T) ** 2 / 4
        squares -= squares.mean(axis=0)
        squares -= squares.mean(axis=1, keepdims=True)
        axes, sizes, _ = np.linalg.svd(squares / 2, full_matrices=False)
        return np.asarray(axes[:, :2] * np.sqrt(sizes[:2]))


def _numbers(given: Any, name: str) -> Array:
    try:
        rows = np.ascontiguousarray(given, float)
    except (TypeError, ValueError):
        rows = np.empty(0)
    if rows.ndim != 2 or not rows.size:
        raise ZhiceError(f"{name} must be rows of numbers, all of one length")
    return rows
