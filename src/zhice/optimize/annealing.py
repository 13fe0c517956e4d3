"""Simulated annealing."""

from __future__ import annotations

from math import sqrt

import numpy as np

from zhice.optimize import variation
from zhice.optimize.constraints import WORST_FEASIBLE
from zhice.optimize.method import Method, count_of, number_of
from zhice.optimize.space import Array, Rng, Space, order_keys, reflected

_CULLS = 20


class Annealing(Method):
    """Chains that accept a rise in cost with the chance `exp(-rise / temperature)`.

    A given `temperature` is multiplied by `cooling` at each step. Without one, it is steered so
    that the share of rises that are accepted falls from a half to nothing over the budget. At
    intervals, the worst chains move to where the best are.
    """

    def __init__(
        self,
        space: Space,
        rng: Rng,
        budget: float,
        *,
        population: int | None = None,
        temperature: float | None = None,
        cooling: float | None = None,
    ) -> None:
        usual = min(16, sqrt(budget) / 12)
        super().__init__(space, rng, count_of("population", population, 1, usual))
        self.is_steered = temperature is None and cooling is None
        self.temperature = 0.0 if temperature is None else number_of("temperature", temperature)
        self.is_warm = temperature is not None
        steps = min(budget, 1e6) / self.population
        self.cooling = number_of(
            "cooling", 1e-6 ** (1 / steps) if cooling is None else cooling, 0, 1
        )
        self.progress, self.culls = 0.0, 0

    def ask(self, progress: float) -> Array:
        self.progress = progress
        count, size = self.points.shape
        if int(progress * _CULLS) > self.culls:
            self.culls += 1
            order = self.costs.argsort(kind="stable")
            self.keep(np.concatenate([order[: count - count // 4], order[: count // 4]]))
        if self.space.is_order:
            move = variation.invert if self.rng.random() < 0.6 else variation.shift
            move = variation.swap if self.rng.random() < 0.2 else move
            return order_keys(move(self.points.argsort(axis=1, kind="stable"), self.rng))
        # Lengths over many scales, as in very fast annealing, so that no step size needs tuning.
        lengths = 0.5 * (0.02 * 1e-5**progress) ** self.rng.random((count, 1))
        lengths = np.maximum(lengths, (self.space.levels > 0) / np.maximum(self.space.levels, 1))
        changed = self.rng.random((count, size)) < self.rng.random((count, 1)) ** 4
        changed[np.arange(count), self.picks(size, count)] = True
        return reflected(self.points + changed * lengths * self.rng.standard_normal((count, size)))

    def tell(self, points: Array, costs: Array) -> None:
        uphill = costs > self.costs
        rises = np.subtract(costs, self.costs, out=np.zeros(len(costs)), where=uphill)
        usable = uphill & (rises < WORST_FEASIBLE)
        if not self.is_warm and usable.any():
            self.temperature, self.is_warm = float(np.median(rises[usable])), True
        accepted = rises <= self.temperature * self.rng.standard_exponential(len(costs))
        self.points[accepted], self.costs[accepted] = points[accepted], costs[accepted]
        if not self.is_steered:
            self.temperature *= self.cooling
        elif usable.any():
            wanted = 0.5 * 0.002**self.progress
            surplus = (accepted[usable].mean() - wanted) / sqrt(wanted)
            self.temperature *= float(np.exp(-0.2 * min(surplus, 2)))
