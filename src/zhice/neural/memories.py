"""Hopfield's discrete memory, and Kosko's bidirectional one.

Patterns have any shape, and hold 0 and 1 or -1 and 1. What is recalled is written the same way.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from zhice.errors import LimitError, ZhiceError, listing
from zhice.explain import Grid, Observer, Series, Step
from zhice.neural.checks import Array, among, bipolar, generator, numbers, symmetric, whole
from zhice.neural.pictures import curves, dots, heat
from zhice.neural.saving import Saveable

MOST_NEURONS, MOST_LISTED = 10_000, 16
_TIE = 1e-9  # A field this near to zero leaves its neuron as it is.


class UnstableWarning(UserWarning):
    """Some of the stored patterns cannot be recalled."""


class Recall(NamedTuple):
    """Where a probe came to rest. `kind` is stored, inverse (of a stored pattern), spurious or
    cycle, and `pattern` is the place of the stored one. `energies` has one for each change."""

    state: Array
    kind: str
    pattern: int | None
    energies: list[float]

    def plot(self) -> Series:
        return curves("change", "", energy=self.energies)


class Attractor(NamedTuple):
    """As `Recall`. `basin` is the share of starting states that end here."""

    state: Array
    kind: str
    pattern: int | None
    energy: float
    basin: float


def all_states(size: int) -> Array:
    """Every row of 0 and 1, in counting order."""
    return np.asarray(np.arange(2**size)[:, None] >> np.arange(size)[::-1] & 1, float)


def _stored(name: str, given: Any) -> tuple[Array, tuple[int, ...], int]:
    """Patterns as rows of -1 and 1, their shape, and the value that stood for off."""
    patterns, off = bipolar(name, numbers(name, given))
    if patterns.ndim < 2:
        raise ZhiceError(f"{name} must be a list of patterns, even if there is only one")
    if prod(patterns.shape[1:]) > MOST_NEURONS:
        raise LimitError(f"a pattern has at most {MOST_NEURONS:,} values")
    return patterns.reshape(len(patterns), -1), patterns.shape[1:], off


def _probe(given: Any, shape: tuple[int, ...]) -> Array:
    return bipolar("probe", numbers("probe", given, shape))[0].ravel()


def _written(state: Array, shape: tuple[int, ...], off: int) -> Array:
    return np.where(state > 0, 1, off).reshape(shape)


def _follow(states: Array, fields: Array) -> Array:
    return np.where(fields * states < -_TIE, -states, states)


def _unstable(moved: Array, advice: str) -> list[int]:
    places: list[int] = np.flatnonzero(moved.any(axis=1)).tolist()
    if places:
        text = f"{len(places)} of {len(moved)} patterns are not stable, and cannot be recalled"
        warnings.warn(f"{text}: {listing(places)}; {advice}", UnstableWarning, stacklevel=3)
    return places


def _kind(state: Array, patterns: Array) -> tuple[str, int | None]:
    for kind, sign in (("stored", 1), ("inverse", -1)):
        if (same := patterns @ state == sign * len(state)).any():
            return kind, int(same.argmax())
    return "spurious", None


class Hopfield(Saveable):
    """Stores by Hebb's rule, or by `projection`, which also keeps patterns that are alike.

    `unstable` lists the patterns that it cannot recall, and a warning names them.

    >>> Hopfield([[1, 1, 1, 0, 0, 0]]).recall([1, 1, 0, 0, 0, 0]).state
    array([1, 1, 1, 0, 0, 0])
    """

    def __init__(self, patterns: Any, rule: str = "hebb") -> None:
        among(("hebb", "projection"), rule=rule)
        self.patterns, self.shape, self.off = _stored("patterns", patterns)
        rows, size = self.patterns, prod(self.shape)
        self.weights = (rows.T / size if rule == "hebb" else np.linalg.pinv(rows)) @ rows
        np.fill_diagonal(self.weights, 0)
        self.thresholds = np.zeros(size)
        fields = rows @ self.weights
        # With no field at all, as when projection is full, nothing draws a probe to the pattern.
        moved = (_follow(rows, fields) != rows) | (abs(fields) <= _TIE).all(axis=1, keepdims=True)
        advice = "store fewer" + ", or use rule='projection'" * (rule == "hebb")
        self.unstable = _unstable(moved, advice)

    @classmethod
    def from_weights(cls, weights: Any, thresholds: Any = None) -> Self:
        """A network of neurons that are -1 or 1, with no stored patterns."""
        memory = cls.__new__(cls)
        memory.weights, memory.thresholds = symmetric(weights, thresholds)
        memory.shape, memory.off, memory.unstable = memory.thresholds.shape, -1, []
        memory.patterns = np.empty((0, *memory.shape))
        return memory

    def energy(self, state: Any) -> float:
        """E = -½ s·W·s + θ·s, with s as -1 and 1."""
        return self._energy(_probe(state, self.shape))

    def _energy(self, state: Array) -> float:
        return float((self.thresholds - self.weights @ state / 2) @ state)

    def _in_turn(self, states: Array, seed: int | None) -> Iterator[tuple[int, Array]]:
        """Settle each row in place. Yields each neuron that flips, and its field in each row."""
        random, order, changed = generator(seed), np.arange(states.shape[1]), True
        while changed:
            changed = False
            for neuron in order if seed is None else random.permutation(order):
                fields = states @ self.weights[neuron] - self.thresholds[neuron]
                if (flips := fields * states[:, neuron] < -_TIE).any():
                    states[flips, neuron] *= -1
                    changed = True
                    yield int(neuron), fields

    def recall(
        self,
        probe: Any,
        update: str = "async",
        *,
        seed: int | None = None,
        observe: Observer | None = None,
    ) -> Recall:
        """Update one neuron at a time (`async`; in order, or at random given a `seed`), or all at
        once (`sync`), which can end in a cycle of two states."""
        among(("async", "sync"), update=update)
        state, cycle = _probe(probe, self.shape), False
        energies = [self._energy(state)]

        def record(text: str, energy: float) -> None:
            energies.append(energy)
            if observe:
                observe(Step(f"{text}: energy {energy:.4g}", [dots(state.reshape(self.shape))]))

        if update == "async":
            for neuron, fields in self._in_turn(state[None], seed):
                record(f"Neuron {neuron} flips", energies[-1] - 2 * abs(float(fields[0])))
        before = state
        while not cycle:
            after = _follow(state, self.weights @ state - self.thresholds)
            if (after == state).all():
                break
            cycle, before, state = bool((after == before).all()), state, after
            record(f"{np.sum(state != before)} neurons flip", self._energy(state))
        kind, place = ("cycle", None) if cycle else _kind(state, self.patterns)
        return Recall(_written(state, self.shape, self.off), kind, place, energies)

    def attractors(self, samples: int = 1000, *, seed: int = 0) -> list[Attractor]:
        """Stable states, widest basin first, under updates in order. Up to 16 neurons, all
        starting states are tried; beyond that, `samples` random ones."""
        whole(samples=samples)
        size, random = len(self.weights), generator(seed)
        starts = all_states(size) if size <= MOST_LISTED else random.integers(0, 2, (samples, size))
        states = 2.0 * starts - 1
        for _ in self._in_turn(states, None):
            pass
        stable = np.delete(self.patterns, self.unstable, axis=0)  # Listed even if never reached.
        ends, places = np.unique(np.vstack([states, stable]), axis=0, return_inverse=True)
        basins = np.bincount(places[: len(states)], minlength=len(ends)) / len(states)
        found = [
            Attractor(
                _written(s, self.shape, self.off), *_kind(s, self.patterns), self._energy(s), b
            )
            for s, b in zip(ends, basins.tolist(), strict=True)
        ]
        return sorted(found, key=lambda attractor: -attractor.basin)

    def plot(self) -> Grid:
        return heat(self.weights, "weights")


class Association(NamedTuple):
    """Where both sides came to rest, and which stored `pair` that is, if any."""

    left: Array
    right: Array
    pair: int | None
    energies: list[float]


class BAM(Saveable):
    """Pairs of patterns, either of which recalls the other. `unstable` lists the pairs it loses.

    >>> memory = BAM([[1, 0, 1, 0, 1, 0], [1, 1, 1, 0, 0, 0]], [[1, 1, 0, 0], [1, 0, 1, 0]])
    >>> memory.recall(right=[1, 0, 1, 0]).left
    array([1, 1, 1, 0, 0, 0])
    """

    def __init__(self, left: Any, right: Any) -> None:
        self.sides = _stored("left", left), _stored("right", right)
        (a, *_), (b, *_) = self.sides
        if len(a) != len(b):
            raise ZhiceError(
                f"left has {len(a)} patterns and right has {len(b)}; they must pair up"
            )
        self.weights = a.T @ b
        # The side that is recalled starts with all off, so a field of 0 turns nothing on.
        moved = [(b @ self.weights.T > 0) != (a > 0), (a @ self.weights > 0) != (b > 0)]
        self.unstable = _unstable(np.hstack(moved), "store fewer, or ones that differ more")

    def recall(
        self, left: Any = None, right: Any = None, *, observe: Observer | None = None
    ) -> Association:
        """Pass one side to and fro until nothing changes. The other starts with all off."""
        if (left is None) == (right is None):
            raise ZhiceError("give either left or right")
        side, energies = int(left is None), list[float]()
        states = [-np.ones(length) for length in self.weights.shape]
        states[side] = _probe((left, right)[side], self.sides[side][1])
        while True:
            fields = states[side] @ (self.weights.T if side else self.weights)
            side = 1 - side
            after = _follow(states[side], fields)
            if energies and (after == states[side]).all():
                break
            states[side] = after
            energies.append(-float(fields @ after))
            if observe:
                text = f"The {('left', 'right')[side]} side answers: energy {energies[-1]:g}"
                observe(Step(text, [dots(after.reshape(self.sides[side][1]))]))
        kind, pair = _kind(np.hstack(states), np.hstack([rows for rows, *_ in self.sides]))
        a, b = (_written(s, *form[1:]) for s, form in zip(states, self.sides, strict=True))
        return Association(a, b, pair if kind == "stored" else None, energies)

    def plot(self) -> Grid:
        return heat(self.weights, "weights: left by right")
