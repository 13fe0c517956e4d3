"""Choosing parents by fitness: the higher the better."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from zhice.optimize.space import Array, Rng


def usable(fitness: Array) -> Array:
    """Fitness from 0 to 1, in the same proportions; if some is negative, above the lowest."""
    finite = np.isfinite(fitness)
    raised = np.where(finite, fitness / 2 - fitness[finite].min(initial=0) / 2, 0)
    if not raised.any():
        raised = finite + float(not finite.any())
    scaled: Array = raised / raised.max()
    return scaled


def chances(fitness: Array) -> Array:
    """Each one's share of the roulette wheel. NaN has none.

    >>> chances(np.array([169, 576, 64, 361])).round(2)
    array([0.14, 0.49, 0.05, 0.31])
    """
    weights = usable(fitness)
    shares: Array = weights / weights.sum()
    return shares


def linear(fitness: Array, pressure: float) -> Array:
    """Keeps the mean, and gives the best `pressure` times that, unless one would go negative."""
    mean = fitness.mean()
    if not fitness.min() < mean < fitness.max():
        return fitness
    slope = min((pressure - 1) * mean / (fitness.max() - mean), mean / (mean - fitness.min()))
    scaled: Array = np.maximum(mean + slope * (fitness - mean), 0)
    return scaled


def power(fitness: Array, pressure: float) -> Array:
    return fitness**pressure


def exponential(fitness: Array, pressure: float) -> Array:
    """A lead of one standard deviation multiplies the chance by `exp(pressure)`."""
    scaled: Array = np.exp(pressure * (fitness - fitness.max()) / (fitness.std() or 1))
    return scaled


def roulette(fitness: Array, count: int, rng: Rng) -> Array:
    edges = chances(fitness).cumsum()
    return np.asarray(np.searchsorted(edges, rng.random(count) * edges[-1], side="right"))


def pool(fitness: Array, count: int, rng: Rng) -> Array:
    """A breeding pool holds each one's expected number of copies, rounded up or down."""
    edges = chances(fitness).cumsum()
    marks = (np.arange(count) + rng.random()) / count * edges[-1]
    return rng.permutation(edges.searchsorted(marks, side="right"))


def rank(fitness: Array, count: int, rng: Rng) -> Array:
    """Roulette on places, from 1 for the worst. Equals share the mean of theirs."""
    _, group, sizes = np.unique(fitness, return_inverse=True, return_counts=True)
    return roulette((sizes.cumsum() - (sizes - 1) / 2)[group], count, rng)


def tournament(fitness: Array, count: int, rng: Rng, size: int = 2, winners: int = 1) -> Array:
    """The best `winners` of each `size` that are drawn."""
    entrants = (rng.random((-(-count // winners), size)) * len(fitness)).astype(np.intp)
    scores, starts = fitness.take(entrants), np.arange(0, entrants.size, size)
    if winners == 1:
        return np.asarray(entrants.take(starts + scores.argmax(axis=1)))
    best = (-scores).argsort(axis=1, kind="stable")[:, :winners]
    return entrants.take(starts[:, None] + best).ravel()[:count]


def greedy(fitness: Array, count: int, rng: Rng) -> Array:
    """Koza's over-selection: four draws in five go to the best, who hold 32% of all fitness."""
    shares, order = chances(fitness), (-fitness).argsort(kind="stable")
    leading = shares >= shares[order[shares[order].cumsum().searchsorted(0.32)]]
    held = shares[leading].sum()
    boosted = shares * np.where(leading, 0.8 / held, 0.2 / max(1 - held, 1e-12))
    return roulette(boosted if held < 0.8 else shares, count, rng)


SCALINGS = {"linear": linear, "power": power, "exponential": exponential}
SELECTIONS: dict[str, Callable[[Array, int, Rng], Array]] = {
    "roulette": roulette,
    "pool": pool,
    "rank": rank,
    "tournament": tournament,
    "greedy": greedy,
}
