"""Checks on what a network is given."""

from __future__ import annotations

from collections.abc import Collection
from math import inf, isfinite
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhice.errors import ZhiceError, listing

Array = NDArray[Any]


class TrainingError(ZhiceError):
    """Training that gave no network worth having."""


def diverged(epoch: int) -> TrainingError:
    return TrainingError(f"training diverged by epoch {epoch:,}; lower the rate")


def whole(low: int = 1, **settings: Any) -> None:
    for name, value in settings.items():
        if not isinstance(value, Integral) or int(value) < low:
            raise ZhiceError(f"{name} must be a whole number from {low} up, not {value!r}")


def between(low: float, high: float = inf, **settings: Any) -> None:
    for name, value in settings.items():
        if not (isinstance(value, Real) and isfinite(value) and low <= float(value) <= high):
            span = f"from {low:g} " + (f"to {high:g}" if high < inf else "up")
            raise ZhiceError(f"{name} must be a number {span}, not {value!r}")


def positive(**settings: Any) -> None:
    for name, value in settings.items():
        if not (isinstance(value, Real) and 0 < float(value) < inf):
            raise ZhiceError(f"{name} must be a number above 0, not {value!r}")


def among(choices: Collection[str], **settings: Any) -> None:
    for name, value in settings.items():
        if not isinstance(value, str) or value not in choices:
            raise ZhiceError(f"{name} must be {listing(choices, 'or')}, not {value!r}")


def generator(seed: int | None) -> np.random.Generator:
    whole(0, seed=0 if seed is None else seed)
    return np.random.default_rng(seed)


def refuse(name: str, values: Array, wrong: Array, need: str) -> None:
    """Name the first wrong cell, if there is one."""
    if wrong.any():
        place = [int(i) for i in np.unravel_index(wrong.argmax(), wrong.shape)]
        value = f"{values[tuple(place)]:g}".replace("nan", "NaN")
        raise ZhiceError(f"{name}{place or ''} is {value}; {need}")


def numbers(name: str, given: Any, shape: tuple[int | None, ...] | None = None) -> Array:
    """A copy as finite floats. In `shape`, None is any length."""
    try:
        values = np.array(given, float)
    except (TypeError, ValueError):
        raise ZhiceError(f"{name} must be numbers, in rows of one length") from None
    if not values.size:
        raise ZhiceError(f"{name} is empty")
    if shape is not None and (
        len(shape) != values.ndim
        or any(want not in (None, has) for want, has in zip(shape, values.shape, strict=True))
    ):
        wanted = str(shape).replace("None", "any")
        raise ZhiceError(f"{name} has the shape {values.shape}, and must have {wanted}")
    refuse(name, values, ~np.isfinite(values), "a network needs finite numbers")
    return values


def bipolar(name: str, values: Array) -> tuple[Array, int]:
    """Binary values as -1 and 1, and the value that stood for off."""
    off = -1 if (values == -1).any() else 0
    need = "patterns must be binary: all 0 and 1, or all -1 and 1"
    refuse(name, values, (values != 1) & (values != off), need)
    return np.where(values == 1, 1.0, -1.0), off


def symmetric(weights: Any, biases: Any, *, hollow: bool = True) -> tuple[Array, Array]:
    """The weights and biases of a network that has an energy."""
    size = len(numbers("weights", weights, (None, None)))
    matrix = numbers("weights", weights, (size, size))
    refuse("weights", matrix, ~np.isclose(matrix, matrix.T), "weights must be symmetric")
    if hollow:
        refuse("weights", matrix, np.diag(matrix.diagonal() != 0), "the diagonal must be 0")
    offsets = np.zeros(size) if biases is None else numbers("biases", biases, (size,))
    return (matrix + matrix.T) / 2, offsets
