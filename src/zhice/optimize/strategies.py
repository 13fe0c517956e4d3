"""Evolution strategies and evolutionary programming, whose points carry their own step sizes."""

from __future__ import annotations

from math import exp, sqrt

import numpy as np

from zhice.errors import ZhiceError
from zhice.optimize.method import Method, count_of, number_of, one_of
from zhice.optimize.space import Array, Rng, Space, reflected


class _SelfAdapting(Method):
    step: float

    def start(self, points: Array, costs: Array) -> None:
        super().start(points, costs)
        self.steps = np.full(points.shape, self.step)

    def varied(self, steps: Array, progress: float) -> Array:
        """Schwefel's log-normal change. A floor that sinks stops steps from dying out early."""
        count, size = steps.shape
        shared = self.rng.standard_normal((count, 1)) / sqrt(2 * size)
        own = self.rng.standard_normal((count, size)) / sqrt(2 * sqrt(size))
        floor = np.maximum(0.01 * 1e-8**progress, 0.1 * (self.space.levels > 0) / size)
        floor /= np.maximum(self.space.levels, 1)
        changed: Array = np.clip(steps * np.exp(shared + own), floor, 0.5)
        return changed

    def join(self, points: Array, costs: Array, steps: Array) -> None:
        """Put the children before their parents, so that they win ties."""
        self.points = np.concatenate([points, self.points])
        self.costs = np.concatenate([costs, self.costs])
        self.steps = np.concatenate([steps, self.steps])


class EvolutionStrategy(_SelfAdapting):
    """The (μ/ρ, λ) strategy: μ `parents`, ρ of which are `mixed` in each of λ children.

    With `plus`, parents compete with their children. `population=1` is the (1+1) strategy, with
    Rechenberg's rule that one step in five should succeed.
    """

    def __init__(
        self,
        space: Space,
        rng: Rng,
        budget: float,
        *,
        population: int | None = None,
        parents: int | None = None,
        mixed: int | None = None,
        plus: bool = False,
        step: float = 0.2,
    ) -> None:
        usual = min(100, max(12, sqrt(budget) / 2))
        super().__init__(space, rng, count_of("population", population, 1, usual))
        self.parents = count_of("parents", parents, 1, self.population / 4)
        self.mixed = count_of("mixed", mixed, 1, min(self.parents, 8))
        self.plus, self.step = plus or self.population == 1, number_of("step", step, 1e-12, 1)
        if not self.plus and self.parents >= self.population:
            raise ZhiceError("parents must be fewer than the population, unless plus=True")

    def ask(self, progress: float) -> Array:
        self.keep(self.costs.argsort(kind="stable")[: self.parents], "steps")
        mates = self.picks(len(self.costs), (self.mixed, self.population))
        steps = np.exp(np.log(self.steps)[mates].mean(axis=0))
        self.tried = self.varied(steps, progress) if self.population > 1 else steps
        noise = self.tried * self.rng.standard_normal(steps.shape)
        return reflected(self.points[mates].mean(axis=0) + noise)

    def tell(self, points: Array, costs: Array) -> None:
        if self.population == 1:
            change = exp(((costs[0] <= self.costs[0]) - 0.2) / sqrt(1 + self.space.size))
            self.steps[:] = self.tried[:] = np.clip(self.tried * change, 1e-16, 0.5)
        if self.plus:
            self.join(points, costs, self.tried)
        else:
            self.points, self.costs, self.steps = points, costs, self.tried


class EvolutionaryProgramming(_SelfAdapting):
    """Each point has one child, by mutation alone. Those that beat most `opponents` survive."""

    def __init__(
        self,
        space: Space,
        rng: Rng,
        budget: float,
        *,
        population: int | None = None,
        opponents: int = 10,
        mutation: str = "gaussian",
        step: float = 0.1,
    ) -> None:
        usual = min(40, max(8, sqrt(budget) / 6))
        super().__init__(space, rng, count_of("population", population, 2, usual))
        self.opponents = count_of("opponents", opponents)
        self.mutation = one_of("mutation", mutation, ["gaussian", "cauchy"])
        self.step = number_of("step", step, 1e-12, 1)

    def ask(self, progress: float) -> Array:
        draw = self.rng.standard_cauchy if self.mutation == "cauchy" else self.rng.standard_normal
        self.tried = self.varied(self.steps, progress)
        return reflected(self.points + self.tried * draw(self.points.shape))

    def tell(self, points: Array, costs: Array) -> None:
        self.join(points, costs, self.tried)
        rivals = self.costs[self.picks(len(self.costs), (self.opponents, len(self.costs)))]
        losses = (rivals < self.costs).sum(axis=0)
        self.keep(np.lexsort((self.costs, losses))[: self.population], "steps")
