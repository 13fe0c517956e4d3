"""Crossover and mutation, on arrays with a row for each genome.

A crossover takes two arrays of parents, and gives two arrays of children.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from zhice.optimize.space import Array, Rng

Children = tuple[Array, Array]


def exchanged(a: Array, b: Array, where: Array) -> Children:
    return np.where(where, b, a), np.where(where, a, b)


def multi_point(a: Array, b: Array, rng: Rng, cuts: int = 4) -> Children:
    """The children change parent at each of some distinct cuts."""
    count, size = a.shape
    is_cut = np.zeros(a.shape, bool)
    places = 1 + rng.random((count, size - 1)).argsort(axis=1)[:, :cuts]
    np.put_along_axis(is_cut, places, True, axis=1)
    return exchanged(a, b, np.logical_xor.accumulate(is_cut, axis=1))


def uniform(a: Array, b: Array, rng: Rng) -> Children:
    """A coin gives each gene to one child, and the other parent's to the other."""
    return exchanged(a, b, rng.random(a.shape) < 0.5)


def discrete(a: Array, b: Array, rng: Rng) -> Children:
    """Each child tosses its own coin for each gene."""
    return uniform(a, b, rng)[0], uniform(a, b, rng)[0]


def arithmetic(a: Array, b: Array, rng: Rng) -> Children:
    """Weighted means of the parents."""
    step = rng.random((len(a), 1)) * (b - a)
    return a + step, b - step


def blend(a: Array, b: Array, rng: Rng) -> Children:
    """BLX-0.5: each gene has its own weight, and may lie half the gap beyond either parent."""
    # Sixteen bits are plenty for a weight, and one draw gives four of those.
    bits = rng.bit_generator.random_raw(a.size // 4 + 1).view(np.uint16)[: a.size]
    step = bits.reshape(a.shape).astype(float)
    step *= 2.0**-15
    step -= 0.5
    step *= b - a
    return a + step, b - step


def order(a: Array, b: Array, rng: Rng) -> Children:
    """A child keeps a stretch of one parent, and has the rest in the other's order."""
    places, first, last = _stretches(a, rng)
    kept = (places >= first) & (places <= last)

    def child(keeper: Array, donor: Array) -> Array:
        is_taken = np.empty(keeper.shape, bool)
        np.put_along_axis(is_taken, keeper, kept, axis=1)
        genes = keeper.copy()
        genes[~kept] = donor[~np.take_along_axis(is_taken, donor, axis=1)]
        return genes

    return child(a, b), child(b, a)


def _two_places(genomes: Array, rng: Rng) -> tuple[Array, Array, Array]:
    """All places, and two for each row, which differ if they can."""
    count, size = genomes.shape
    one, offset = (rng.random((2, count, 1)) * [[[size]], [[size - 1]]]).astype(np.intp)
    return np.arange(size), one, (one + 1 + offset) % size


def _stretches(genomes: Array, rng: Rng) -> tuple[Array, Array, Array]:
    places, one, other = _two_places(genomes, rng)
    return places, np.minimum(one, other), np.maximum(one, other)


def swap(genomes: Array, rng: Rng) -> Array:
    """Two genes change places."""
    places, one, other = _two_places(genomes, rng)
    sources = np.where(places == one, other, np.where(places == other, one, places))
    return np.take_along_axis(genomes, sources, axis=1)


def shift(genomes: Array, rng: Rng) -> Array:
    """One gene moves to another position, and those between close up."""
    places, old, new = _two_places(genomes, rng)
    sources = places + ((places >= old) & (places < new)) - ((places > new) & (places <= old))
    return np.take_along_axis(genomes, np.where(places == new, old, sources), axis=1)


def invert(genomes: Array, rng: Rng) -> Array:
    """A stretch is reversed."""
    places, first, last = _stretches(genomes, rng)
    sources = np.where((places >= first) & (places <= last), first + last - places, places)
    return np.take_along_axis(genomes, sources, axis=1)


CROSSOVERS: dict[str, Callable[[Array, Array, Rng], Children]] = {
    "one-point": partial(multi_point, cuts=1),
    "two-point": partial(multi_point, cuts=2),
    "multi-point": multi_point,
    "uniform": uniform,
    "discrete": discrete,
    "arithmetic": arithmetic,
    "blend": blend,
    "order": order,
}
REORDERINGS = {"position": shift, "swap": swap, "inversion": invert}
