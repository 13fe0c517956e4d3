"""Genetic algorithms."""

from __future__ import annotations

from functools import partial
from math import sqrt

import numpy as np

from zhice.errors import ZhiceError, listing
from zhice.optimize import selection as selecting
from zhice.optimize.constraints import WORST_FEASIBLE
from zhice.optimize.encodings import ENCODINGS, natural_encoding
from zhice.optimize.method import Method, count_of, number_of, one_of
from zhice.optimize.space import Array, Rng, Space, reflected
from zhice.optimize.variation import CROSSOVERS, REORDERINGS, multi_point


class Genetic(Method):
    """Select, cross, mutate and replace. Fitness is the negated cost.

    A "generational" replacement keeps only the `elite` of the parents. In a "steady" one, a few
    `children` at a time replace the worst. `mutation_rate` is the chance for each gene in "bit"
    and "real" mutation, and for each child in the others.
    """

    def __init__(
        self,
        space: Space,
        rng: Rng,
        budget: float,
        *,
        population: int | None = None,
        encoding: str | None = None,
        bits: int = 20,
        selection: str = "tournament",
        tournament: int = 4,
        winners: int = 1,
        scaling: str | None = None,
        pressure: float = 2.0,
        crossover: str | None = None,
        crossover_rate: float = 0.9,
        cuts: int = 4,
        mutation: str | None = None,
        mutation_rate: float | None = None,
        replacement: str = "generational",
        elite: int | None = None,
        children: int = 2,
    ) -> None:
        usual = min(400, 50 + 12 * space.size, max(12, sqrt(budget) * 1.2))
        super().__init__(space, rng, count_of("population", population, 2, usual))
        encoding = one_of("encoding", encoding or natural_encoding(space), ENCODINGS)
        self.code = ENCODINGS[encoding](space, count_of("bits", number_of("bits", bits, 1, 52)))
        crossover = _suited("crossover", crossover, self.code.crossovers, encoding)
        self.mutation = _suited("mutation", mutation, self.code.mutations, encoding)
        self.cross = CROSSOVERS[crossover]
        if crossover == "multi-point":
            self.cross = partial(multi_point, cuts=count_of("cuts", cuts))
        self.select = selecting.SELECTIONS[one_of("selection", selection, selecting.SELECTIONS)]
        if selection == "tournament":
            winners = count_of("winners", winners)
            size = count_of("tournament", tournament, winners)
            self.select = partial(selecting.tournament, size=size, winners=winners)
        self.scaling = scaling and one_of("scaling", scaling, selecting.SCALINGS)
        self.pressure = number_of("pressure", pressure, 1 if scaling == "linear" else 0, 100)
        self.crossover_rate = number_of("crossover_rate", crossover_rate, 0, 1)
        self.mutation_rate = mutation_rate and number_of("mutation_rate", mutation_rate, 0, 1)
        if one_of("replacement", replacement, ["generational", "steady"]) == "steady":
            self.children = count_of("children", children)
        else:
            self.children = self.population - count_of("elite", elite, 0, self.population / 7 + 1)
        if not 0 < self.children <= self.population:
            raise ZhiceError("elite must be less than the population, and children at most that")

    def first(self, guesses: Array) -> Array:
        self.genomes = self.code.encode(super().first(guesses))
        return self.code.decode(self.genomes)

    def start(self, points: Array, costs: Array) -> None:
        super().start(points, costs)
        self.genomes = points if self.genomes.dtype == float else self.genomes

    def fitness(self) -> Array:
        fitness = -self.costs
        if self.costs.max() >= WORST_FEASIBLE:  # Penalties have an order, but no proportions.
            fitness = np.unique(fitness, return_inverse=True)[1] + 1.0
            fitness[np.isinf(self.costs)] = 0
        if self.scaling:
            return selecting.SCALINGS[self.scaling](selecting.usable(fitness), self.pressure)
        return fitness

    def ask(self, progress: float) -> Array:
        pairs = (self.children + 1) // 2
        mates = self.select(self.fitness(), 2 * pairs, self.rng)
        parents = self.genomes.take(np.concatenate([mates[::2], mates[1::2]]), 0)
        brood = np.concatenate(self.cross(parents[:pairs], parents[pairs:], self.rng))
        copied = (self.rng.random(pairs) >= self.crossover_rate).nonzero()[0]
        copied = np.concatenate([copied, copied + pairs])
        brood[copied] = parents.take(copied, 0)
        self.brood = self._mutated(brood[: self.children], progress)
        if self.brood.dtype == float:
            self.brood = reflected(self.brood)
        return self.code.decode(self.brood)

    def _mutated(self, brood: Array, progress: float) -> Array:
        rng, rate, length = self.rng, self.mutation_rate, brood.shape[1]
        if self.mutation in REORDERINGS:
            chosen = rng.random(len(brood)) < (0.6 if rate is None else rate)
            brood[chosen] = REORDERINGS[self.mutation](brood[chosen], rng)
            return brood
        rate = (
            min(0.25, (0.7 if self.mutation == "bit" else 0.25) / length) if rate is None else rate
        )
        count = rng.binomial(brood.size, rate)
        genes = rng.choice(brood.size, count, replace=False, shuffle=False)
        levels = self.code.levels.take(genes % length)
        if self.mutation == "bit":  # Any other symbol.
            others = 1 + (rng.random(count) * (levels - 1)).astype(np.int64)
            brood.put(genes, (brood.take(genes) + others) % levels)
        else:  # Steps of many sizes, with ever more small ones.
            sizes = 0.3 * np.exp((-2 - 16 * progress) * rng.random(count))
            sizes = np.maximum(sizes, (levels > 0) / np.maximum(levels, 1))
            brood.put(genes, brood.take(genes) + sizes * rng.standard_normal(count))
        return brood

    def tell(self, points: Array, costs: Array) -> None:
        self.keep(self.costs.argsort(kind="stable")[: self.population - len(costs)], "genomes")
        self.points = np.concatenate([points, self.points])
        is_real = self.brood.dtype == float  # Then the genes are the points, with any repair.
        self.genomes = self.points if is_real else np.concatenate([self.brood, self.genomes])
        self.costs = np.concatenate([costs, self.costs])


def _suited(kind: str, name: str | None, suitable: tuple[str, ...], encoding: str) -> str:
    if name is not None and name not in suitable:
        choices = listing(suitable, "or")
        raise ZhiceError(f"the {encoding} encoding has no {kind} {name!r}; use {choices}")
    return name or suitable[0]
