"""The ways to join degrees, and the hedges that modify one. A NaN degree stays NaN.

Klement, Mesiar and Pap (2000), "Triangular Norms".
"""

import math
from collections.abc import Callable
from math import nan

MINIMUM, PRODUCT, BOUNDED, DRASTIC, EINSTEIN, HAMACHER, NILPOTENT, SUM = range(8)

# A conjunction and its dual disjunction share a number.
_ALIKE = {"bounded": BOUNDED, "drastic": DRASTIC, "einstein": EINSTEIN, "hamacher": HAMACHER}
_ALIKE |= {"nilpotent": NILPOTENT}
CONJUNCTIONS = {"min": MINIMUM, "product": PRODUCT, **_ALIKE}
DISJUNCTIONS = {"max": MINIMUM, "probabilistic": PRODUCT, **_ALIKE}
AGGREGATIONS = {**DISJUNCTIONS, "sum": SUM}


def t_norm(a: float, b: float, kind: float) -> float:
    """`a and b`.

    >>> [t_norm(0.5, 0.75, kind) for kind in (MINIMUM, PRODUCT, BOUNDED)]
    [0.5, 0.375, 0.25]
    """
    if a != a or b != b:
        return nan
    if kind == PRODUCT:
        return a * b
    if kind == BOUNDED:
        return a + b - 1.0 if a + b > 1.0 + 1e-12 or max(a, b) == 1.0 else 0.0
    if kind == EINSTEIN:
        return a * b / (1.0 + (1.0 - a) * (1.0 - b))
    if kind == HAMACHER:
        return a * b / (a + b - a * b) if a + b > a * b else 0.0
    if (kind == DRASTIC and max(a, b) < 1.0) or (kind == NILPOTENT and a + b <= 1.0):
        return 0.0
    return min(a, b)


def s_norm(a: float, b: float, kind: float) -> float:
    """`a or b`.

    >>> [s_norm(0.5, 0.75, kind) for kind in (MINIMUM, PRODUCT, BOUNDED)]
    [0.75, 0.875, 1.0]
    """
    if a != a or b != b:
        return nan
    if kind == PRODUCT:
        return a + b - a * b
    if kind == BOUNDED:
        return min(1.0, a + b)
    if kind == SUM:
        return a + b
    if kind == EINSTEIN:
        return (a + b) / (1.0 + a * b)
    if kind == HAMACHER:  # (a + b - 2ab) / (1 - ab), in a form that does not cancel near 1.
        only_a = a * (1.0 - b)
        return (only_a + b * (1.0 - a)) / (only_a + (1.0 - a)) if a < 1.0 and b < 1.0 else 1.0
    if (kind == DRASTIC and min(a, b) > 0.0) or (kind == NILPOTENT and a + b >= 1.0):
        return 1.0
    return max(a, b)


def complement(a: float) -> float:
    return 1.0 - a


def very(a: float) -> float:
    return a * a


def somewhat(a: float) -> float:
    return math.sqrt(a) if a >= 0.0 else nan


def extremely(a: float) -> float:
    """Zadeh's intensification, which pushes a degree away from a half."""
    return 2.0 * a * a if a <= 0.5 else 1.0 - 2.0 * (1.0 - a) * (1.0 - a)


def seldom(a: float) -> float:
    """The inverse of `extremely`."""
    return somewhat(a / 2.0) if a <= 0.5 else 1.0 - somewhat((1.0 - a) / 2.0)


HEDGES: dict[str, Callable[[float], float]] = {
    **{hedge.__name__: hedge for hedge in (very, somewhat, extremely, seldom)},
    "not": complement,
    "很": very,
    "非常": very,
    "有点": somewhat,
}
