"""The variables of a problem. Every method searches the unit box, which a space maps to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhice.errors import ZhiceError
from zhice.optimize.equalities import Elimination

Array = NDArray[Any]
Rng = np.random.Generator

_ONE = np.float64(1).view(np.uint64)


@dataclass(frozen=True)
class Integer:
    """A whole number. Both ends are included."""

    low: int
    high: int


@dataclass(frozen=True)
class Choice:
    """One of some values, which have no order."""

    values: Sequence[Any]


@dataclass(frozen=True)
class Permutation:
    """An order of `0 .. size - 1`. It takes `size` places in a point."""

    size: int


Variable = Sequence[float] | Integer | Choice | Permutation
Bounds = Sequence[Variable] | Permutation | Array


class Space:
    """Points are floats; integers, if all variables are whole; or objects, if one is a choice.

    `size` counts the coordinates that are searched, and `levels` the values of each: 0 if real.

    >>> Space([(0, 10), Integer(1, 3), Choice("ab")]).decode(np.array([[0.25, 1.0, 0.0]]))
    array([[2.5, 3, 'a']], dtype=object)
    """

    def __init__(self, bounds: Bounds) -> None:
        columns: list[tuple[float, float, int]] = []
        self.choices: dict[int, list[Any]] = {}
        self.orders: list[slice] = []
        for place, variable in enumerate(_listed(bounds)):
            if isinstance(variable, Choice):
                self.choices[len(columns)] = list(variable.values)
            elif isinstance(variable, Permutation):
                self.orders.append(slice(len(columns), len(columns) + variable.size))
            columns += _columns(variable, f"bounds[{place}]")
        if not columns:
            raise ZhiceError("bounds is empty: give a (low, high) pair for each variable")
        self.low, self.high, self.levels = np.array(columns, float).T.copy()
        self.size = self.width = len(columns)
        self._whole = np.flatnonzero(self.levels)
        self._span = np.where(self.levels > 0, self.levels, self.high - self.low)
        self._tiled = np.empty((3, 0, self.width))
        self._solved: Elimination | None = None

    @property
    def is_order(self) -> bool:
        return self.orders == [slice(0, self.width)]

    def eliminate(self, matrix: Array, totals: Array) -> bool:
        """Solve `matrix @ x == totals` for some real variables, if the bounds allow that."""
        solved = Elimination(matrix * self._span, totals - matrix @ self.low)
        if solved.possible:
            self._solved, self.size, self.levels = (
                solved,
                len(solved.free),
                self.levels[solved.free],
            )
        return solved.possible

    def sample(self, rng: Rng, count: int) -> Array:
        """A Latin hypercube: each coordinate has one point in each of `count` strips."""
        strips = rng.permuted(np.tile(np.arange(count), (self.size, 1)), axis=1).T
        units = np.ascontiguousarray((strips + rng.random((count, self.size))) / count)
        # Left on the face that they are pulled to, their differences could never lead off it.
        return self._solved.pulled_in(units, rng.random(count)) if self._solved else units

    def repair(self, units: Array) -> Array:
        """Points of the unit box, moved so that the eliminated variables are in bounds too."""
        return self._solved.pulled_in(units) if self._solved else units

    def decode(self, units: Array) -> Array:
        units = self._solved.completed(units) if self._solved else units
        if self._tiled.shape[1] < len(units):  # To broadcast a short row is three times as slow.
            rows = np.array([self._span, self.low, self.high])
            self._tiled = np.repeat(rows[:, None], len(units), axis=1)
        span, low, high = self._tiled[:, : len(units)]
        points: Array = units * span
        if len(self._whole):
            points[:, self._whole] = np.floor(points[:, self._whole])
        points += low
        np.minimum(points, high, out=points)
        for order in self.orders:
            points[:, order] = units[:, order].argsort(axis=1, kind="stable")
        if not self.choices:
            return points.astype(np.int64) if len(self._whole) == self.width else points
        things = points.astype(object)
        things[:, self._whole] = points[:, self._whole].astype(np.int64)
        for column, values in self.choices.items():
            things[:, column] = np.fromiter(values, object)[points[:, column].astype(int)]
        return things

    def encode(self, given: Any) -> Array:
        """A user's point, or several, in the unit box."""
        try:
            things = np.array(given, object, ndmin=2)
            for column, values in self.choices.items():
                things[:, column] = [values.index(thing) for thing in things[:, column]]
            points = things.astype(float)
            fits = points.shape[1:] == (self.width,) and (
                ((points >= self.low) & (points <= self.high)).all()
                and not (points[:, self._whole] % 1).any()
                and all(len(set(p[o])) == len(p[o]) for o in self.orders for p in points)
            )
        except (ValueError, TypeError, IndexError):
            fits = False
        if not fits:
            raise ZhiceError(f"x0 must have {self.width} values, each one that its bounds allow")
        for order in self.orders:
            points[:, order] = points[:, order].argsort(axis=1)
        points[:, self._whole] += 0.5
        units: Array = (points - self.low) / np.where(self._span > 0, self._span, 1)
        return self.repair(units[:, self._solved.free]) if self._solved else units


def order_keys(orders: Array) -> Array:
    """The points of the unit box that stand for these permutations."""
    keys: Array = (orders.argsort(axis=1) + 0.5) / orders.shape[1]
    return keys


def outside(units: Array) -> Array:
    """The flat places of the coordinates that are out of bounds."""
    # As unsigned integers, the bits of a negative number exceed those of 1, so one test will do.
    return (units.view(np.uint64) > _ONE).ravel().nonzero()[0]


def reflected(units: Array) -> Array:
    """The same array, folded into the unit box as by mirrors on its faces."""
    if len(strays := outside(units)):
        found = units.take(strays)
        units.put(strays, np.abs(found - 2 * np.rint(found / 2)))
    return units


def _listed(bounds: Any) -> list[Any]:
    if hasattr(bounds, "lb"):  # SciPy's Bounds.
        return list(zip(*np.broadcast_arrays(bounds.lb, bounds.ub), strict=True))
    return list(bounds) if np.iterable(bounds) else [bounds]


def _columns(variable: Any, name: str) -> list[tuple[float, float, int]]:
    """The lowest value, the highest, and the number of levels, for each place that it takes."""
    if isinstance(variable, Choice | Permutation):
        count = len(variable.values) if isinstance(variable, Choice) else variable.size
        if count < 1:
            raise ZhiceError(f"{name} has nothing to choose from")
        return [(0, count - 1, count)] * (1 if isinstance(variable, Choice) else count)
    is_whole = isinstance(variable, Integer)
    try:
        low, high = map(float, (variable.low, variable.high) if is_whole else variable)
    except (TypeError, ValueError):
        kinds = "a (low, high) pair, an Integer, a Choice or a Permutation"
        raise ZhiceError(f"{name} is {variable!r}; each variable is {kinds}") from None
    if not isfinite(high - low) or low > high:
        raise ZhiceError(f"{name} is {low:g} to {high:g}; give finite ends, the lower one first")
    if is_whole and (low % 1 or high % 1 or max(-low, high) > 2**52):
        raise ZhiceError(f"{name}: an Integer's ends are whole numbers, of at most 2^52")
    return [(low, high, int(high - low) + 1 if is_whole else 0)]
