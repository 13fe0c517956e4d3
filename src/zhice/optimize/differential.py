"""Differential evolution."""

from __future__ import annotations

from math import sqrt

import numpy as np

from zhice.optimize.constraints import WORST_FEASIBLE
from zhice.optimize.method import Method, count_of, number_of, one_of
from zhice.optimize.space import Array, Rng, Space, outside

_MEMORY, _LEADING_SHARE = 6, 0.12


class DifferentialEvolution(Method):
    """By default L-SHADE (Tanabe and Fukunaga, 2014): `scale` and `crossover_rate` follow what
    has worked, and the population shrinks. Whichever of the three is given stays fixed.
    """

    def __init__(
        self,
        space: Space,
        rng: Rng,
        budget: float,
        *,
        population: int | None = None,
        strategy: str = "current-to-pbest",
        scale: float | None = None,
        crossover_rate: float | None = None,
    ) -> None:
        usual = min(20 + 18 * space.size, 1.2 * sqrt(budget), budget / 30)
        super().__init__(space, rng, count_of("population", population, 4, max(8, usual)))
        self.fewest = self.population if population else max(6, self.population // 5)
        self.strategy = one_of("strategy", strategy, ["current-to-pbest", "rand", "best"])
        self.scale = None if scale is None else number_of("scale", scale, 0, 2)
        self.rate = crossover_rate and number_of("crossover_rate", crossover_rate, 0, 1)
        self.memory, self.slot = np.full((2, _MEMORY), 0.5), 0
        self.archive = np.empty((0, space.size))  # Parents that were lately replaced.

    def ask(self, progress: float) -> Array:
        count = round(self.population + (self.fewest - self.population) * progress)
        self.keep(self.costs.argsort(kind="stable")[:count])
        points, (count, size) = self.points, self.points.shape
        draws, rows = self.rng.random((6, count)), np.arange(count)
        scales, rates = self.memory.take((draws[0] * _MEMORY).astype(np.intp), 1)
        # A Cauchy variate, drawn from the part of its distribution that is above 0.
        angles = np.pi / 2 - draws[1] * (np.pi / 2 + np.arctan(10 * scales))
        self.scales = np.minimum(scales + 0.1 * np.tan(angles), 1)
        self.rates = (rates + 0.1 * self.rng.standard_normal(count)).clip(0, 1)
        if self.scale is not None:
            self.scales[:] = self.scale
        if self.rate is not None:
            self.rates[:] = self.rate
        trials = self._mutants(rows, draws[2:5])
        kept = self.uniform(points) >= self.rates[:, None]
        kept[rows, (draws[5] * size).astype(np.intp)] = False
        trials = np.where(kept, points, trials)
        if len(strays := outside(trials)):  # Halfway from the parent to the bound.
            trials.put(strays, (points.take(strays) + (trials.take(strays) > 1)) / 2)
        return trials

    def _mutants(self, rows: Array, draws: Array) -> Array:
        points, count = self.points, len(rows)
        uses_leaders = self.strategy == "current-to-pbest"
        pool = np.concatenate([points, self.archive]) if uses_leaders else points
        bases = {"rand": count, "best": 1}.get(self.strategy, max(2, _LEADING_SHARE * count))
        base, one, other = (draws * [[bases], [count - 1], [len(pool) - 1]]).astype(np.intp)
        one += one >= rows
        other += other >= one
        steps: Array = points.take(one, 0) - pool.take(other, 0)
        if uses_leaders:
            steps += points.take(base, 0)
            steps -= points
        steps *= self.scales[:, None]
        steps += points if uses_leaders else points.take(base, 0)
        return steps

    def tell(self, points: Array, costs: Array) -> None:
        better = (costs < self.costs).nonzero()[0]
        if len(better):
            gains = np.minimum(self.costs[better] - costs[better], 1e99 * WORST_FEASIBLE)
            weights = gains / gains.max()
            tried = np.array([self.scales, self.rates]).take(better, 1)
            self.memory[:, self.slot] = (tried * tried) @ weights / (tried @ weights + 1e-300)
            self.slot = (self.slot + 1) % _MEMORY
            self.archive = np.concatenate(
                [self.points.take(better, 0), self.archive[: 2 * len(costs)]]
            )
        accepted = (costs <= self.costs).nonzero()[0]
        self.points[accepted] = points.take(accepted, 0)
        np.minimum(self.costs, costs, out=self.costs)
