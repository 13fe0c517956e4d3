"""Every operator, defined once as a plain function.

An unknown number or text is NaN, and no operator raises. The interpreter calls these functions,
the tape's machine compiles them, and generated Python inlines those that are one expression,
or one assignment to `r` and then one expression.

So that it can be inlined, a function that gives a `Truth` has the form
`TRUE if ... else FALSE if ... else UNKNOWN`, with two tests that exclude each other, and a
`Truth` is only ever read as `c == TRUE` or `c == FALSE`. The test `a == a` is dropped where `a`
is sure to be known.
"""

# ruff: noqa: SIM201

import math
from collections.abc import Callable
from math import nan
from typing import Any, TypeVar

from zhice.expr import calendar
from zhice.fuzzy import norms, shapes
from zhice.uncertainty import bayes, certainty

Truth = int
FALSE, UNKNOWN, TRUE = 0, 1, 2

TOLERANCE = 1e-12
WHOLE = 2.0**52  # From here on, every double is a whole number.

Operator = Callable[..., Any]
F = TypeVar("F", bound=Operator)

OPERATORS: list[Operator] = [
    calendar.add_months,
    calendar.date_part,
    calendar.months_between,
    certainty.lessen_doubt,
    certainty.net_certainty,
    certainty.certainty_factor,
    bayes.log_ratio,
    bayes.updated,
    norms.t_norm,
    norms.s_norm,
    *dict.fromkeys(norms.HEDGES.values()),
    *shapes.PRIMITIVES,
]


def operator(function: F) -> F:
    OPERATORS.append(function)
    return function


# Kleene's logic


@operator
def both(a: Truth, b: Truth) -> Truth:
    return TRUE if a == TRUE and b == TRUE else FALSE if a == FALSE or b == FALSE else UNKNOWN


@operator
def either(a: Truth, b: Truth) -> Truth:
    return TRUE if a == TRUE or b == TRUE else FALSE if a == FALSE and b == FALSE else UNKNOWN


@operator
def negation(a: Truth) -> Truth:
    return TRUE if a == FALSE else FALSE if a == TRUE else UNKNOWN


@operator
def surely(a: Truth) -> Truth:
    return TRUE if a == TRUE else FALSE if not a == TRUE else UNKNOWN


@operator
def settle(plain: Truth, at_worst: Truth, at_best: Truth) -> Truth:
    """A comparison of bounds. `plain` compares the values, and only traces what is missing."""
    return TRUE if at_worst == TRUE else FALSE if at_best == FALSE else UNKNOWN


# Exact comparisons; tolerant ones compare with `above` and `below`.


@operator
def less(a: float, b: float) -> Truth:
    return TRUE if a < b else FALSE if a >= b else UNKNOWN


@operator
def greater(a: float, b: float) -> Truth:
    return TRUE if a > b else FALSE if a <= b else UNKNOWN


@operator
def at_most(a: float, b: float) -> Truth:
    return TRUE if a <= b else FALSE if a > b else UNKNOWN


@operator
def at_least(a: float, b: float) -> Truth:
    return TRUE if a >= b else FALSE if a < b else UNKNOWN


@operator
def equal(a: float, b: float) -> Truth:
    return TRUE if a == b else FALSE if a != b and a == a and b == b else UNKNOWN


@operator
def known(a: float) -> Truth:
    return TRUE if a == a else FALSE if a != a else UNKNOWN


@operator
def above(a: float) -> float:
    """The largest number that counts as equal to `a`."""
    return a + TOLERANCE * abs(a)


@operator
def below(a: float) -> float:
    return a - TOLERANCE * abs(a)


# From truths to values


@operator
def as_number(c: Truth) -> float:
    return 1.0 if c == TRUE else 0.0 if c == FALSE else nan


@operator
def as_certainty(c: Truth) -> float:
    return 1.0 if c == TRUE else -1.0 if c == FALSE else 0.0


@operator
def choose(c: Truth, rest: float, value: float) -> float:
    """One rule ahead of the rest. While its condition is open, the two must agree."""
    # Of the equal ways to write this, LLVM vectorises this one best.
    return rest if (c == FALSE) | (rest == value) else value if c == TRUE else nan


@operator
def choose_near(c: Truth, rest: float, value: float) -> float:
    r = abs(rest - value) <= TOLERANCE * abs(rest)
    return value if c == TRUE else rest if (c == FALSE) | r else nan


@operator
def gate(c: Truth, value: float) -> float:
    """What one rule adds to a sum."""
    return value if c == TRUE else 0.0 if c == FALSE else nan


@operator
def fill(a: float, default: float) -> float:
    return a if a == a else default


# Arithmetic. `r + (r - r)` is `r`, but unknown where `r` overflowed.


@operator
def add(a: float, b: float) -> float:
    r = a + b
    return 0.0 if abs(r) < TOLERANCE * abs(a) else r + (r - r)


@operator
def subtract(a: float, b: float) -> float:
    r = a - b
    return 0.0 if abs(r) < TOLERANCE * abs(a) else r + (r - r)


@operator
def plus(a: float, b: float) -> float:
    """`add`, for terms that can neither leave a rounding error by cancelling nor overflow."""
    return a + b


@operator
def multiply(a: float, b: float) -> float:
    r = a * b
    return r + (r - r)


@operator
def divide(a: float, b: float) -> float:
    r = a / b if b != 0.0 else nan
    return r + (r - r)


@operator
def negative(a: float) -> float:
    return 0.0 - a


@operator
def absolute(a: float) -> float:
    return abs(a)


@operator
def minimum(a: float, b: float) -> float:
    return a if a < b or not a == a else b


@operator
def maximum(a: float, b: float) -> float:
    return a if a > b or not a == a else b


@operator
def square_root(a: float) -> float:
    return math.sqrt(a) if a >= 0.0 else nan


@operator
def logarithm(a: float) -> float:
    return math.log(a) if a > 0.0 else nan


@operator
def exponential(a: float) -> float:
    return math.exp(a) if a < 709.78 else nan


@operator
def sine(a: float) -> float:
    return math.sin(a) if abs(a) < WHOLE else nan


@operator
def cosine(a: float) -> float:
    return math.cos(a) if abs(a) < WHOLE else nan


@operator
def remainder(a: float, b: float) -> float:
    """It has the sign of `b`. It is exact for whole numbers, and else forgives a rounding error."""
    if b == 0.0 or a != a or b != b:
        return nan
    left, slack = a % b, min(TOLERANCE * abs(a), 1e-6 * abs(b))
    is_exact = a % 1.0 == 0.0 and b % 1.0 == 0.0
    return left + 0.0 if is_exact or slack < abs(left) < abs(b) - slack else 0.0


@operator
def union(a: float, b: float) -> float:
    """Of two sets of flags, each held as the bits of a whole number."""
    return float(int(a) | int(b))


@operator
def power(a: float, b: float) -> float:
    if a != a or b != b or (a < 0.0 and b % 1.0 != 0.0) or (a == 0.0 and b < 0.0):
        return nan
    if a != 0.0 and b * math.log(abs(a)) >= 709.78:
        return nan
    return math.pow(a, b) + 0.0


@operator
def floor(a: float, places: float) -> float:
    return _cut(a, places, 0.0)


@operator
def rounded(a: float, places: float) -> float:
    """Halves go away from zero.

    >>> rounded(2.675, 2), rounded(-0.5, 0), rounded(1250, -2)
    (2.68, -1.0, 1300.0)
    """
    return math.copysign(_cut(abs(a), places, 0.5), a) + 0.0


def _cut(a: float, places: float, lift: float) -> float:
    """The floor of `a + lift`, in units of the last place kept, forgiving a rounding error."""
    if not abs(places) <= 22.0 or places != math.floor(places):
        return nan
    unit = 1.0
    for _ in range(int(abs(places))):  # Exact, and quicker than a power.
        unit *= 10.0
    scaled = a * unit if places >= 0.0 else a / unit
    if not abs(scaled) < WHOLE:
        return a
    whole = float(math.floor(scaled))
    if scaled - whole + lift + min(TOLERANCE * abs(scaled), 1e-6) >= 1.0:
        whole += 1.0
    return whole / unit if places >= 0.0 else whole * unit


# These are known whenever their numbers are.
KEEP_KNOWN = (minimum, maximum, negative, absolute, as_certainty, certainty.lessen_doubt)

# An operator and the one that takes its operands the other way round.
MIRRORS: dict[Operator, Operator] = {less: greater, greater: less, at_most: at_least}
MIRRORS |= {at_least: at_most} | {op: op for op in (equal, plus, multiply, minimum, maximum)}
