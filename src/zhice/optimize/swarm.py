"""Particle swarms."""

from __future__ import annotations

from math import sqrt

import numpy as np

from zhice.optimize.method import Method, count_of, number_of, one_of
from zhice.optimize.space import Array, Rng, Space, outside


class Swarm(Method):
    """Each particle is drawn to its own best point, and to the best of its neighbours'.

    In a "ring" the neighbours are the two on each side, and in a "star" they are all. By default
    the ring "grows", to end as a star, and the inertia falls.
    """

    def __init__(
        self,
        space: Space,
        rng: Rng,
        budget: float,
        *,
        population: int | None = None,
        topology: str = "grows",
        inertia: float | None = None,
        cognitive: float = 1.49618,
        social: float = 1.49618,
    ) -> None:
        usual = min(30 + 6 * space.size, max(10, 0.55 * sqrt(budget)))
        super().__init__(space, rng, count_of("population", population, 2, usual))
        self.topology = one_of("topology", topology, ["grows", "ring", "star"])
        self.inertia = inertia and number_of("inertia", inertia, 0, 1)
        self.cognitive, self.social = number_of("cognitive", cognitive), number_of("social", social)
        self.rings = np.empty((0, 0), np.intp)

    def start(self, points: Array, costs: Array) -> None:
        super().start(points.copy(), costs)
        self.places = points
        self.velocities = (self.space.sample(self.rng, len(points)) - points) / 2

    def ask(self, progress: float) -> Array:
        places, velocities = self.places, self.velocities
        velocities *= 0.66 - 0.1 * progress if self.inertia is None else self.inertia
        for goals, pull in ((self.points, self.cognitive), (self._leaders(progress), self.social)):
            gaps = goals - places
            gaps *= self.uniform(gaps)
            gaps *= pull
            velocities += gaps
        moved: Array = places + velocities
        if len(strays := outside(moved)):  # They stop at the wall, and bounce.
            moved.put(strays, moved.take(strays) > 1)
            velocities.put(strays, -0.5 * velocities.take(strays))
        return moved

    def _leaders(self, progress: float) -> Array:
        count = len(self.costs)
        reach = {"ring": 2, "star": count}.get(
            self.topology, 2 + int((progress > 0.5) * 2 + (progress > 0.8) * count)
        )
        if 2 * reach + 1 >= count:
            return np.asarray(self.points[self.costs.argmin()])
        if self.rings.shape[1] != 2 * reach + 1:
            self.rings = (np.arange(count)[:, None] + np.arange(-reach, reach + 1)) % count
        nearest = self.costs.take(self.rings).argmin(axis=1)
        nearest += self.rings[:, 0]
        return np.asarray(self.points.take(nearest, 0, mode="wrap"))

    def tell(self, points: Array, costs: Array) -> None:
        self.places = points
        better = (costs <= self.costs).nonzero()[0]
        self.points[better] = points.take(better, 0)
        np.minimum(self.costs, costs, out=self.costs)
