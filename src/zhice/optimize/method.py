"""What the loop asks of a method."""

from __future__ import annotations

from collections.abc import Collection
from math import inf
from numbers import Integral, Real
from typing import Any

import numpy as np

from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.optimize.space import Array, Rng, Space

_WINDOWS = 2**13


class Method:
    """Proposes points of the unit box, and learns from their costs: the lower the better.

    A cost is never NaN, but may be infinite. Every attribute that is an array or a number goes
    into a checkpoint, so a method keeps its state in nothing else.
    """

    points: Array  # The population.
    costs: Array

    def __init__(self, space: Space, rng: Rng, population: int) -> None:
        self.space, self.rng, self.population = space, rng, population
        self.table = np.empty(0)

    def first(self, guesses: Array) -> Array:
        """The first generation, which includes the user's guesses."""
        drawn = self.space.sample(self.rng, self.population)
        return np.concatenate([guesses, drawn[len(guesses) :]])

    def start(self, points: Array, costs: Array) -> None:
        self.points, self.costs = points, costs

    def ask(self, progress: float) -> Array:
        """A later generation. `progress` is the share of the budget that is spent."""
        raise NotImplementedError

    def tell(self, points: Array, costs: Array) -> None:
        """The points that were asked for, perhaps repaired, and their costs."""
        raise NotImplementedError

    def keep(self, rows: Array, *others: str) -> None:
        """Cut the population down to these rows, with the named arrays that run beside it."""
        for name in ("points", "costs", *others):
            setattr(self, name, getattr(self, name).take(rows, 0))

    def uniform(self, like: Array) -> Array:
        """A random number from 0 to 1 for each cell, not to be written to.

        To draw them afresh would cost more than the arithmetic that they go into, so they are a
        window at a random place in a table.
        """
        if len(self.table) < like.size + _WINDOWS:
            self.table = self.rng.random(like.size + _WINDOWS)
        start = int(self.rng.random() * _WINDOWS)
        return self.table[start : start + like.size].reshape(like.shape)

    def picks(self, below: int, shape: int | tuple[int, ...]) -> Array:
        """Random indices. On a small array this is several times as fast as `rng.integers`."""
        return (self.rng.random(shape) * below).astype(np.intp)


def count_of(name: str, value: Any, least: int = 1, default: float | None = None) -> int:
    """A setting that counts something."""
    if value is None and default is not None:
        return max(least, int(default))
    if not isinstance(value, Real) or not least <= float(value) < inf or float(value) % 1:
        raise ZhiceError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value) if isinstance(value, Integral) else int(float(value))


def number_of(name: str, value: Any, low: float = 0, high: float = inf) -> float:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ZhiceError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        hint = did_you_mean(str(value), known, f"use {listing(known, 'or', most=20)}")
        raise ZhiceError(f"there is no {name} {value!r}; {hint}")
    return value
