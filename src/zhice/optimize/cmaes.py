"""CMA-ES, with negative weights and restarts (Hansen, "The CMA Evolution Strategy: A Tutorial")."""

from __future__ import annotations

from math import exp, inf, log, sqrt

import numpy as np

from zhice.optimize.method import Method, count_of, number_of
from zhice.optimize.space import Array, Rng, Space, outside

_MOST_POPULATION = 4096


class Cmaes(Method):
    """Samples a normal distribution, whose shape learns the landscape's.

    `step` is its first width, as a share of each range. When it has converged, it starts again
    with twice the population.
    """

    def __init__(
        self,
        space: Space,
        rng: Rng,
        budget: float,
        *,
        population: int | None = None,
        step: float = 0.25,
    ) -> None:
        usual = 4 + 3 * log(max(1, space.size))
        super().__init__(space, rng, count_of("population", population, 4, usual))
        self.first_step = number_of("step", step, 1e-12, 1)
        # The least spread of a whole variable: with less, it would never change again.
        self.floors = np.where(space.levels > 0, 0.2 / np.maximum(space.levels, 1), 0)
        self.has_floors = bool(self.floors.any())

    def start(self, points: Array, costs: Array) -> None:
        super().start(points, costs)
        self._restart(points[costs.argmin()].copy())

    def _restart(self, mean: Array) -> None:
        size, half = self.space.size, self.population // 2
        weights = log((self.population + 1) / 2) - np.log(np.arange(1, self.population + 1))
        good, bad = weights[:half], weights[half:]
        self.mass = mass = float(good.sum() ** 2 / (good @ good))
        self.path_rate = (4 + mass / size) / (size + 4 + 2 * mass / size)
        self.step_rate = (mass + 2) / (size + mass + 3)
        self.damping = 1 + self.step_rate + 2 * max(0, sqrt((mass - 1) / (size + 1)) - 1)
        self.one_rate = one = 2 / ((size + 1.3) ** 2 + mass)
        self.many_rate = many = min(
            1 - one, 2 * (mass - 1.75 + 1 / mass) / ((size + 2) ** 2 + mass)
        )
        bad_mass = bad.sum() ** 2 / (bad @ bad)
        against = min(1 + one / many, 1 + 2 * bad_mass / (mass + 2), (1 - one - many) / size / many)
        self.weights = np.concatenate([good / good.sum(), against * bad / -bad.sum()])
        self.mean, self.step = mean, self.first_step
        self.covariance = np.eye(size)
        self.root: Array = np.eye(size)
        self.path, self.step_path = np.zeros(size), np.zeros(size)
        self.age, self.record, self.record_age = 0, inf, 0

    def ask(self, progress: float) -> Array:
        self.normals = self.rng.standard_normal((self.population, self.space.size))
        self.drawn: Array = self.mean + self.step * (self.normals @ self.root)
        return self.drawn.clip(0, 1) if len(outside(self.drawn)) else self.drawn

    def tell(self, points: Array, costs: Array) -> None:
        self.points, self.costs = points, costs
        size, half = self.space.size, self.population // 2
        order = self._order(points, costs)
        normals = self.normals.take(order, 0)
        moves, weights = normals @ self.root, self.weights.copy()
        move, normal = weights[:half] @ moves[:half], weights[:half] @ normals[:half]
        self.mean = self.mean + self.step * move
        self.age += 1

        rate = self.step_rate
        self.step_path = (1 - rate) * self.step_path + sqrt(rate * (2 - rate) * self.mass) * normal
        length = sqrt(self.step_path @ self.step_path)
        expected = sqrt(size) * (1 - 1 / (4 * size) + 1 / (21 * size**2))
        self.step *= exp(min(1, rate / self.damping * (length / expected - 1)))
        self.path *= 1 - self.path_rate
        if length / sqrt(1 - (1 - rate) ** (2 * self.age)) < (1.4 + 2 / (size + 1)) * expected:
            self.path += sqrt(self.path_rate * (2 - self.path_rate) * self.mass) * move

        self.covariance *= 1 - self.one_rate - self.many_rate * weights.sum()
        weights[half:] *= size / np.vecdot(normals[half:], normals[half:])
        self.covariance += (moves.T * (self.many_rate * weights)) @ moves
        self.covariance += self.path[:, None] @ (self.one_rate * self.path[None])
        if (least := float(costs[order[0]])) < self.record - 1e-12 * abs(least):
            self.record, self.record_age = least, self.age
        # The shape changes slowly, and decomposing it is the dearest part.
        if self.age % max(1, int(1 / size / (self.one_rate + self.many_rate))) == 0:
            self._decompose()

    def _order(self, points: Array, costs: Array) -> Array:
        """Best first. A sample loses rank by how far it had to be moved into the bounds."""
        order = costs.argsort(kind="stable")
        if points is self.drawn or not (moved := self.drawn - points).any():
            return order
        distances = np.square(np.linalg.solve(self.root.T, moved.T / self.step)).sum(axis=0)
        handicaps = len(costs) * distances / (2 * np.count_nonzero(moved, axis=1).mean() + 2)
        handicapped: Array = (order.argsort() + handicaps).argsort(kind="stable")
        return handicapped

    def _decompose(self) -> None:
        if self.has_floors:
            lacking = (self.floors / self.step) ** 2 - self.covariance.diagonal()
            self.covariance += np.diag(np.maximum(lacking, 0))
        try:  # Any root will do, and Cholesky's costs a tenth of the symmetric one.
            self.root = np.linalg.cholesky(self.covariance).T
        except np.linalg.LinAlgError:
            self.root = np.zeros_like(self.root)
        if self._is_spent():
            self.population = max(self.population, min(2 * self.population, _MOST_POPULATION))
            self._restart(self.space.sample(self.rng, 1)[0])

    def _is_spent(self) -> bool:
        widest, idle = sqrt(max(0, self.covariance.diagonal().max())), self.age - self.record_age
        if not 1e-14 < self.step * widest < 1e3 or self.root.diagonal().min() < 1e-8 * widest:
            return True
        if idle > 10 and np.ptp(np.minimum(self.costs, 1e300)) <= 1e-12 * abs(self.record):
            return True
        return bool(idle > 100 + 100 * self.space.size**1.5 / self.population)
