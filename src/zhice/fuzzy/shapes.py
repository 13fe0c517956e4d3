"""Membership functions.

A shape is made of a few plain functions, which it calls through `f`. So one formula serves both
for numbers, where `f` calls them, and for a compiler, where `f` records them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import nan
from operator import add, call, mul, sub, truediv
from typing import Any, NamedTuple

from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.fuzzy.norms import HEDGES, complement, extremely, seldom

Apply = Callable[..., Any]


def rise(x: float, a: float, b: float) -> float:
    """0 up to `a` and 1 from `b` on. If they are equal, the edge belongs to the set."""
    return 1.0 if x >= b else 0.0 if x <= a else (x - a) / (b - a) if a != b else nan


def fall(x: float, a: float, b: float) -> float:
    return 1.0 if x <= a else 0.0 if x >= b else (b - x) / (b - a) if a != b else nan


def share(x: float, a: float, b: float) -> float:
    """How far `x` has come from `a` to `b`, whichever is larger."""
    return rise(x, a, b) if a <= b else fall(x, b, a)


def blend(a: float, b: float, part: float) -> float:
    return b if part == 1.0 else a + (b - a) * part


def gaussian(x: float, mean: float, deviation: float) -> float:
    z = (x - mean) / deviation if deviation != 0.0 else nan
    return math.exp(-0.5 * z * z)


def sigmoid(x: float, middle: float, slope: float) -> float:
    z = slope * (middle - x)
    return 0.0 if z > 700.0 else 1.0 / (1.0 + math.exp(z))


def bell(offset: float, width: float, slope: float) -> float:
    z = abs(offset / width) if width != 0.0 else nan
    return 1.0 if z == 0.0 else sigmoid(math.log(z), 0.0, -2.0 * slope)


def cosine(x: float, middle: float, width: float) -> float:
    z = 2.0 * (x - middle) / width if width != 0.0 else nan
    return 0.0 if abs(z) >= 1.0 else 0.5 + 0.5 * math.cos(math.pi * z)


def concave(x: float, half: float, full: float) -> float:
    z = (full - x) / (full - half) if full != half else nan
    return 1.0 if z <= 0.0 else 1.0 / (1.0 + z)


PRIMITIVES = (rise, fall, share, blend, gaussian, sigmoid, bell, cosine, concave)


def _trapezoid(f: Apply, x: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    return f(min, f(rise, x, a, b), f(fall, x, c, d))


def _points(f: Apply, x: Any, *numbers: Any) -> Any:
    degree = f(blend, numbers[1], numbers[1], f(rise, x, numbers[0], numbers[0]))
    for (a, b), height in zip(pairwise(numbers[::2]), numbers[3::2], strict=True):
        degree = f(blend, degree, height, f(rise, x, a, b))
    # Where several points share an x, the highest of them counts.
    for (a, b), height in zip(pairwise(numbers[::2]), numbers[1::2], strict=False):
        if a == b:
            degree = f(max, degree, f(mul, height, _trapezoid(f, x, a, a, a, a)))
    return degree


def _two_gaussians(f: Apply, x: Any, a: Any, left: Any, b: Any, right: Any) -> Any:
    return f(mul, f(gaussian, f(min, x, a), a, left), f(gaussian, f(max, x, b), b, right))


def _sigmoid_inverse(f: Apply, w: Any, middle: Any, slope: Any) -> Any:
    return f(add, middle, f(truediv, f(math.log, f(truediv, w, f(complement, w))), slope))


def _around(reach: float) -> Callable[..., Sequence[float]]:
    """Landmarks for parameters that come as a middle and a width, once or twice."""

    def landmarks(*numbers: float) -> list[float]:
        pairs = zip(numbers[::2], numbers[1::2], strict=False)
        return [middle + side * reach * width for middle, width in pairs for side in (-1, 0, 1)]

    return landmarks


def _around_slopes(*numbers: float) -> Sequence[float]:
    return _around(9)(*(1 / (n or 1) if i % 2 else n for i, n in enumerate(numbers)))


class Shape(NamedTuple):
    """`landmarks` are its corners if it is `linear`, and else span the part where it changes.

    A monotonic shape has an `inverse`, from a degree to the number that has it.
    """

    parameters: str
    degree: Apply
    landmarks: Callable[..., Sequence[float]] = lambda *numbers: numbers
    linear: bool = False
    inverse: Apply | None = None


def _plain(function: Callable[[float, float, float], float]) -> Apply:
    return lambda f, x, a, b: f(function, x, a, b)


SHAPES = {
    "triangle": Shape("a b c", lambda f, x, a, b, c: _trapezoid(f, x, a, b, b, c), linear=True),
    "trapezoid": Shape("a b c d", _trapezoid, linear=True),
    "rectangle": Shape("a b", lambda f, x, a, b: _trapezoid(f, x, a, a, b, b), linear=True),
    "singleton": Shape("a", lambda f, x, a: _trapezoid(f, x, a, a, a, a), linear=True),
    "points": Shape("x degree ...", _points, lambda *numbers: numbers[::2], linear=True),
    "ramp": Shape(
        "zero one", _plain(share), linear=True, inverse=lambda f, w, a, b: f(blend, a, b, w)
    ),
    "s_shape": Shape(
        "a b",
        lambda f, x, a, b: f(extremely, f(rise, x, a, b)),
        inverse=lambda f, w, a, b: f(blend, a, b, f(seldom, w)),
    ),
    "z_shape": Shape(
        "a b",
        lambda f, x, a, b: f(extremely, f(fall, x, a, b)),
        inverse=lambda f, w, a, b: f(blend, b, a, f(seldom, w)),
    ),
    "pi_shape": Shape(
        "a b c d",
        lambda f, x, a, b, c, d: f(
            mul, f(extremely, f(rise, x, a, b)), f(extremely, f(fall, x, c, d))
        ),
    ),
    "gaussian": Shape("mean deviation", _plain(gaussian), _around(4)),
    "two_gaussians": Shape("mean deviation mean deviation", _two_gaussians, _around(4)),
    "bell": Shape(
        "middle width slope",
        lambda f, x, middle, width, slope: f(bell, f(sub, x, middle), width, slope),
        _around(4),
    ),
    "cosine": Shape("middle width", _plain(cosine), _around(0.5)),
    "spike": Shape(
        "middle width",
        lambda f, x, m, w: f(math.exp, f(mul, f(abs, f(truediv, f(sub, x, m), w)), -10.0)),
        _around(1),
    ),
    "sigmoid": Shape("middle slope", _plain(sigmoid), _around_slopes, inverse=_sigmoid_inverse),
    "sigmoid_difference": Shape(
        "middle slope middle slope",
        lambda f, x, a, s, b, t: f(abs, f(sub, f(sigmoid, x, a, s), f(sigmoid, x, b, t))),
        _around_slopes,
    ),
    "sigmoid_excess": Shape(
        "middle slope middle slope",
        lambda f, x, a, s, b, t: f(max, f(sub, f(sigmoid, x, a, s), f(sigmoid, x, b, t)), 0.0),
        _around_slopes,
    ),
    "sigmoid_product": Shape(
        "middle slope middle slope",
        lambda f, x, a, s, b, t: f(mul, f(sigmoid, x, a, s), f(sigmoid, x, b, t)),
        _around_slopes,
    ),
    "concave": Shape(
        "half one",
        _plain(concave),
        lambda half, one: (one, one + 9 * (half - one)),
        inverse=lambda f, w, a, b: f(blend, b, a, f(truediv, f(complement, w), w)),
    ),
}


def check_shape(name: str, numbers: Sequence[float]) -> None:
    """Raise ZhiceError unless these parameters suit the shape. NaN stands for any number."""
    if name not in SHAPES:
        hint = did_you_mean(name, SHAPES, f"use {listing(SHAPES, 'or', 99)}")
        raise ZhiceError(f"there is no shape {name!r}; {hint}")
    names = SHAPES[name].parameters.split()
    if name == "points":
        if not numbers or len(numbers) % 2:
            raise ZhiceError("points takes pairs of a number and its degree")
        if any(degree < 0 or degree > 1 for degree in numbers[1::2]):
            raise ZhiceError("the degree of each point lies between 0 and 1")
    elif len(numbers) != len(names):
        raise ZhiceError(f"{name} takes {len(names)} ({', '.join(names)}), not {len(numbers)}")
    corners = numbers[::2] if name == "points" else numbers if names[0] == "a" else ()
    steps = list(pairwise(corners))
    if any(a > b for a, b in (steps[::2] if name == "pi_shape" else steps)):
        raise ZhiceError(f"the corners of {name} must be in order, from left to right")
    for parameter, number in zip(names, numbers, strict=False):
        if parameter in ("width", "deviation") and number == 0:
            raise ZhiceError(f"the {parameter} of {name} cannot be 0")
    if names[-1] == "one" and numbers[0] == numbers[1]:
        raise ZhiceError(f"the two numbers of {name} must differ")


def hedged(f: Apply, hedges: Sequence[str], degree: Any) -> Any:
    """The degree under hedges as they are read aloud: the last applies first."""
    for hedge in reversed(hedges):
        degree = f(HEDGES[hedge], degree)
    return degree


@dataclass(frozen=True)
class Membership:
    """A fuzzy set of numbers.

    >>> poor = Membership("triangle", (0, 0, 5))
    >>> poor(2.5), Membership("triangle", (0, 0, 5), hedges=("very",))(2.5)
    (0.5, 0.25)
    """

    shape: str
    parameters: tuple[float, ...]
    height: float = 1.0
    hedges: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_shape(self.shape, self.parameters)
        object.__setattr__(self, "parameters", tuple(self.parameters))  # A list cannot be hashed.

    def __call__(self, x: float) -> float:
        degree = self.height * SHAPES[self.shape].degree(call, x, *self.parameters)
        return float(hedged(call, self.hedges, degree))

    @property
    def landmarks(self) -> Sequence[float]:
        return SHAPES[self.shape].landmarks(*self.parameters)

    @property
    def linear(self) -> bool:
        return SHAPES[self.shape].linear and set(self.hedges) <= {"not"}
