"""Constraints, and the one number that ranks a point by its violation first and its value next."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from zhice.errors import ZhiceError
from zhice.optimize.space import Array, Space

WORST_FEASIBLE = 1e200

_NEWTON_STEPS, _HUGE = 4, WORST_FEASIBLE / 10


@dataclass(frozen=True)
class Constraint:
    """`low <= function(x) <= high`. Where the two are equal, a miss of `tolerance` is allowed."""

    function: Callable[[Any], Any]
    low: Any = -inf
    high: Any = inf
    tolerance: float = 1e-4


@dataclass(frozen=True)
class Linear:
    """`low <= matrix @ x <= high`. Equalities among real variables are eliminated."""

    matrix: Any
    low: Any = -inf
    high: Any = inf


class Constraints:
    """Takes the two classes above, SciPy's two, and plain functions that must be at most 0."""

    def __init__(self, given: Any, space: Space, vectorized: bool) -> None:
        self._space = space
        self._batched: list[Constraint] = []
        self._curved: list[Constraint] = []
        equalities: list[Array] = []
        given = () if given is None else given
        is_several = isinstance(given, Iterable) and not isinstance(given, dict)
        for each in map(_understood, given if is_several else [given]):
            if isinstance(each, Constraint):
                function = each.function if vectorized else _row_by_row(each.function)
                self._batched.append(Constraint(function, each.low, each.high, each.tolerance))
                self._curved += self._batched[-1:] if np.equal(each.low, each.high).all() else []
                continue
            rows = _linear_rows(each, space)
            is_equal, used = rows[:, -2] == rows[:, -1], rows[:, :-2] != 0
            whole, real = (used[:, (space.levels > 0) == kind].any(axis=1) for kind in (1, 0))
            equalities += list(rows[is_equal & ~whole])
            self._check_linear(rows[~is_equal | (whole & ~real)])
            if len(mixed := rows[is_equal & whole & real]):  # The reals make up the difference.
                self._check_linear(mixed)
                self._curved.append(self._batched[-1])
        if equalities:
            rows = np.array(equalities)
            if not space.eliminate(rows[:, :-2], rows[:, -1]):
                self._check_linear(rows)  # No point is feasible, and the result will say so.

    def __bool__(self) -> bool:
        return bool(self._batched)

    def _check_linear(self, rows: Array) -> None:
        used = np.flatnonzero(rows[:, :-2].any(axis=0))

        def sums(points: Array) -> Any:
            return points[:, used].astype(float) @ rows[:, used].T

        if len(rows):
            self._batched.append(Constraint(sums, rows[:, -2], rows[:, -1], 1e-9))

    def repair(self, units: Array) -> Array:
        """Points moved into bounds, and then by Newton's method onto the curved equalities.

        Chance alone would seldom hit those, and a search that had would hardly move along them.
        """
        units = self._space.repair(units)
        real = np.flatnonzero(self._space.levels == 0) if self._curved else ()
        for _ in range(_NEWTON_STEPS if len(real) else 0):
            misses = self._misses(units)
            if np.abs(misses).max() < 0.1 * min(each.tolerance for each in self._curved):
                break
            slopes = np.zeros((*misses.shape, units.shape[1]))
            for axis in real:
                nudged, nudge = units.copy(), np.where(units[:, axis] < 0.5, 1e-8, -1e-8)
                nudged[:, axis] += nudge
                slopes[:, :, axis] = (self._misses(nudged) - misses) / nudge[:, None]
            steps = np.linalg.pinv(slopes) @ misses[:, :, None]
            units = self._space.repair((units - steps[:, :, 0]).clip(0, 1))
        return units

    def _misses(self, units: Array) -> Array:
        points = self._space.decode(units)
        misses = np.hstack([_values(each, points) - each.low for each in self._curved])
        return np.where(np.abs(misses) < 1e100, misses, 0)

    def violations(self, points: Array) -> Array:
        """By how much each point misses the constraints, in all."""
        total = np.zeros(len(points))
        for each in self._batched:
            values = _values(each, points)
            slack = np.where(np.equal(each.low, each.high), each.tolerance, 0)
            with np.errstate(invalid="ignore"):
                misses = np.fmax(np.fmax(each.low - values, values - each.high) - slack, 0)
            total += np.where(np.isnan(values), inf, misses).sum(axis=1)
        return total


def _values(constraint: Constraint, points: Array) -> Array:
    found = np.asarray(constraint.function(points.copy()))
    gave = {"b": "true or false", "U": "text"}.get(found.dtype.kind)
    if gave or found.shape[:1] != points.shape[:1]:
        gave = gave or f"the shape {found.shape}"
        raise ZhiceError(f"a constraint gave {gave}, not a number or a row for each point")
    values = found.astype(float).reshape(len(points), -1)
    for end in (constraint.low, constraint.high):
        if values.shape[1] > 1 and np.size(end) not in (1, values.shape[1]):
            raise ZhiceError(f"a constraint gave {values.shape[1]} values for {np.size(end)} ends")
    return values


def ranked(values: Array, violations: Array | None) -> Array:
    """Costs that order points by Deb's rules: feasible by value, then by violation, then NaN."""
    costs: Array = np.minimum(values, WORST_FEASIBLE)
    if len(huge := (costs > _HUGE).nonzero()[0]):  # Squeezed in under the penalties, in order.
        costs[huge] = np.minimum(_HUGE * (1 + np.log(values[huge] / _HUGE) / 30), WORST_FEASIBLE)
    if violations is not None:
        penalties = WORST_FEASIBLE * 1e50 * np.clip(violations, 1e-49, 1e49)
        costs = np.where((violations > 0) & (costs == costs), penalties, costs)
    return np.fmin(costs, inf, out=costs)


def _understood(given: Any) -> Constraint | Linear:
    if isinstance(given, Constraint | Linear):
        return given
    if hasattr(given, "lb") and hasattr(given, "A"):
        return Linear(given.A, given.lb, given.ub)
    if hasattr(given, "lb") and hasattr(given, "fun"):
        return Constraint(given.fun, given.lb, given.ub)
    if callable(given):
        return Constraint(given, high=0)
    raise ZhiceError("a constraint is a Linear, a Constraint, or a function that must be <= 0")


def _row_by_row(function: Callable[[Any], Any]) -> Callable[[Array], Any]:
    return lambda points: [function(point) for point in points]


def _linear_rows(linear: Linear, space: Space) -> Array:
    """Each row's coefficients, then its two ends."""
    try:
        matrix = np.array(linear.matrix, float, ndmin=2)
        ends = [np.broadcast_to(end, len(matrix)) for end in (linear.low, linear.high)]
        rows = np.column_stack([matrix, *ends]).astype(float)
        fits = matrix.shape[1] == space.width and np.isfinite(matrix).all()
    except (ValueError, TypeError):
        fits = False
    if not fits or not (rows[:, -2] <= rows[:, -1]).all():
        raise ZhiceError(f"each row of a Linear needs {space.width} coefficients, and low <= high")
    if matrix[:, list(space.choices)].any():
        raise ZhiceError("a Choice is not a number: its coefficient in a Linear must be 0")
    return rows
