"""Bugs on a field of grass. Nothing scores them: those that eat more leave more young."""

from __future__ import annotations

import numpy as np

from zhice.optimize.optimizer import seeded

_HEADINGS = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])


class Meadow:
    """A bug's `habits` are its chances of each turn, by eighths of a circle. A step costs 1."""

    def __init__(self, side: int, bugs: int, food: int, growth: float, breed_at: int, seed: int):
        self.food, self.growth, self.breed_at = food, growth, max(2, breed_at)
        _, self.rng = seeded(seed)
        self.grass = self.rng.random((side, side)) < 0.5
        self.places = self.rng.integers(side, size=(bugs, 2))
        self.headings = self.rng.integers(8, size=bugs)
        self.energy = np.full(bugs, self.breed_at / 2)
        self.habits = self.rng.dirichlet(np.full(8, 4), bugs)

    @property
    def straight(self) -> float:
        return float(self.habits[:, 0].mean())

    def step(self) -> None:
        rng, grass = self.rng, self.grass
        grass |= rng.random(grass.shape) < self.growth
        turns = (self.habits.cumsum(axis=1) < rng.random((len(self.habits), 1))).sum(axis=1)
        self.headings = (self.headings + turns) % 8
        self.places = (self.places + _HEADINGS[self.headings]) % len(grass)
        cells, first = np.unique(self.places @ [len(grass), 1], return_index=True)
        self.energy[first] += self.food * grass.flat[cells]
        grass.flat[cells] = False
        self.energy -= 1
        parents, living = (
            np.flatnonzero(self.energy >= self.breed_at),
            np.flatnonzero(self.energy > 0),
        )
        self.energy[parents] /= 2
        for name in ("places", "headings", "energy", "habits"):
            setattr(self, name, getattr(self, name)[np.append(living, parents)])
        young = self.habits[len(living) :]
        young *= rng.lognormal(0, 0.5, young.shape)
        young /= young.sum(axis=1, keepdims=True)
