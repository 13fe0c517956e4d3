"""Short tours by ant colonies: Ant System, the Ant Colony System, and MAX-MIN."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any

import numpy as np

from zhice.budget import Budget, Stop
from zhice.explain import Grid, Observer, Series, Step, number_text
from zhice.optimize import ants
from zhice.optimize.cities import Cities
from zhice.optimize.method import count_of, number_of, one_of
from zhice.optimize.optimizer import seeded
from zhice.optimize.result import Record, convergence
from zhice.optimize.space import Array, Rng

# Each colony's usual (beta, evaporation, greed).
COLONIES = {"mmas": (1.0, 0.5, 0.0), "acs": (2.0, 0.1, 0.9), "as": (4.0, 0.5, 0.0)}

_NEIGHBOURS, _SHOWN = 16, 12
_WEAR = 0.1  # The share of a trail that an ant of the colony system uses up.
_CHANGES, _FLOOR = 8, 0.02  # The new edges that a focused ant takes, and the faintest trail.
_BEST_SHARE = 0.05  # Of MAX-MIN's iterations, those in which the best tour so far lays pheromone.


@dataclass(frozen=True)
class Tour:
    """`order` has each city's index once, starting with 0. The length includes the way back."""

    order: list[int]
    length: float
    iterations: int
    stop: Stop
    seed: int
    history: list[Record] = field(repr=False)
    cities: Cities = field(repr=False)

    @property
    def names(self) -> list[Any]:
        return [self.cities.names[city] for city in self.order]

    def draw(self) -> Series:
        return self.cities.drawn(self.order, f"A tour of length {number_text(self.length, 8)}")

    def plot(self) -> Series:
        return convergence(self.history, self.iterations, "length", "iterations")


class Colony:
    """Trails are relative: each starts at 1, and MAX-MIN keeps them between a floor and 1."""

    def __init__(
        self,
        cities: Cities,
        kind: str,
        rng: Rng,
        *,
        ants: int | None = None,
        alpha: float = 1.0,
        beta: float | None = None,
        evaporation: float | None = None,
        greed: float | None = None,
        local_search: bool | None = None,
    ) -> None:
        self.cities, self.rng, self.kind = cities, rng, one_of("colony", kind, COLONIES)
        self.polish = kind == "mmas" if local_search is None else bool(local_search)
        self.is_focused = kind == "mmas" and self.polish
        usual = (2.0, 0.05, 0.0) if kind == "mmas" and not self.polish else COLONIES[kind]
        given = [
            u if g is None else g for g, u in zip((beta, evaporation, greed), usual, strict=True)
        ]
        self.alpha, beta = number_of("alpha", alpha, 0, 10), number_of("beta", given[0], 0, 20)
        self.evaporation = number_of("evaporation", given[1], 0, 1)
        self.greed = number_of("greed", given[2], 0, 1)
        self.ants = count_of("ants", ants, 1, min(len(cities), 10 if kind == "acs" else 32))
        self.near = cities.neighbours(_NEIGHBOURS)
        gaps = np.take_along_axis(cities.distances, self.near, axis=1)
        scale = gaps.mean() or 1.0
        self.nearness = (scale / (gaps + 1e-3 * scale)) ** beta
        self.restart()

    def restart(self) -> None:
        self.trails = np.ones(self.near.shape)
        self.best, self.length, self.idle = np.arange(len(self.cities)), inf, 0
        self.guide, self.guide_length = self.best, inf

    def iterate(self, walk: Callable[..., None]) -> None:
        """Send the ants out once, and update the trails."""
        size, cities, is_first = len(self.cities), self.cities, self.length == inf
        count = 1 if is_first and self.is_focused else self.ants
        tours, lengths = np.empty((count, size), np.int64), np.empty(count)
        appeal = self.nearness * (self.trails if self.alpha == 1 else self.trails**self.alpha)
        changes = min(_CHANGES, size - 1) if self.is_focused and not is_first else size
        rules = changes, self.greed, _WEAR * (self.kind == "acs"), cities.one_way, self.polish
        seeds = self.rng.integers(1, 2**31 - 1, count)
        walk(
            cities.distances,
            self.near,
            self.trails,
            appeal,
            self.guide,
            *rules,
            seeds,
            tours,
            lengths,
        )
        leader = int(lengths.argmin())
        self.idle = 0 if lengths[leader] < self.length * (1 - 1e-12) else self.idle + 1
        if lengths[leader] <= self.length:
            self.best, self.length = tours[leader], float(lengths[leader])
        if is_first:
            self.first_length = self.length
        self._lay(tours, lengths)

    def _lay(self, tours: Array, lengths: Array) -> None:
        rate, trails = self.evaporation, self.trails
        shares = (self.first_length + 1e-300) / (lengths + 1e-300)
        if self.kind == "as":  # Every ant lays pheromone.
            trails *= 1 - rate
            for tour, share in zip(tours, shares, strict=True):
                trails += self._edges(tour) * share / len(tours)
            np.maximum(trails, 1e-30, out=trails)
        elif self.kind == "acs":  # Only the best tour's edges change.
            level = len(self.best) * (self.first_length + 1e-300) / (self.length + 1e-300)
            trails += self._edges(self.best) * rate * (level - trails)
        else:  # One ant lays it: this iteration's best, or now and then the best so far.
            # An ant that only rebuilt the guide would keep the colony where it is.
            fresh = np.where(lengths == self.guide_length, inf, lengths) if self.idle else lengths
            self.guide, self.guide_length = tours[fresh.argmin()], lengths[fresh.argmin()]
            if self.rng.random() < _BEST_SHARE:
                self.guide, self.guide_length = self.best, self.length
            trails *= 1 - rate
            trails += rate * self._edges(self.guide)
            np.maximum(trails, _FLOOR if self.is_focused else 0.5 / len(trails), out=trails)

    def _edges(self, tour: Array) -> Array:
        """Which edges to neighbours the tour takes."""
        after, before = np.empty_like(tour), np.empty_like(tour)
        after[tour[:-1]], after[tour[-1]] = tour[1:], tour[0]
        before[after] = np.arange(len(tour))
        taken: Array = self.near == after[:, None]
        return taken if self.cities.one_way else taken | (self.near == before[:, None])

    def step(self, iteration: int) -> Step:
        text = f"Iteration {iteration}: a tour of length {number_text(self.length, 8)}"
        if (size := len(self.cities)) > _SHOWN:
            return Step(text)
        levels = np.zeros((size, size))
        np.put_along_axis(levels, self.near, self.trails, axis=1)
        return Step(text, [Grid(levels.round(2).tolist(), title="Pheromone")])


def tour(
    cities: Cities,
    method: str = "mmas",
    *,
    seconds: float | None = None,
    iterations: int | None = None,
    target: float | None = None,
    seed: int | None = None,
    progress: Callable[[float], None] | None = None,
    observe: Observer | None = None,
    **options: Any,
) -> Tour:
    """A short round trip through all the cities. Ctrl-C returns the best so far.

    `method` is "mmas", "acs" or "as", and the options are `ants`, `alpha`, `beta`, `evaporation`,
    `greed` and `local_search`. With no limit, it ends when the tour has long stopped improving.

    >>> tour(Cities.from_points([(0, 0), (1, 1), (0, 1), (1, 0)]), seed=1).length
    4.0
    """
    seed, rng = seeded(seed)
    limit = inf if seconds is None else number_of("seconds", seconds)
    most = inf if iterations is None else count_of("iterations", iterations)
    size = len(cities)
    patience = min(size**2 // 2, 200 + 2 * size) if min(limit, most) == inf or size < 8 else inf
    colony = Colony(cities, method, rng, **options)
    walk = ants.generation.for_job(3e-5 * size * colony.ants * min(most, patience))
    colony.iterate(walk)
    meter = Budget(seconds=limit, count=most).start()  # Once the compiled code is loaded.
    best, history, done = colony.best, [Record(1, colony.length)], 1
    try:
        while True:
            if colony.length < history[-1].value * (1 - 1e-12):
                best = colony.best
                history.append(Record(done, colony.length))
            if observe and history[-1].evaluations == done:
                observe(colony.step(done))
            stop = Stop.STAGNANT if done - history[-1].evaluations >= patience else None
            stop = Stop.FOUND if target is not None and history[-1].value <= target else stop
            if stop := stop or meter.exceeded(count=done):
                break
            if progress:
                idle = done - history[-1].evaluations
                progress(max(done / most, meter.elapsed / limit, idle / patience))
            if colony.idle > (50 + 3 * size if colony.is_focused else 500):
                colony.restart()
            colony.iterate(walk)
            done += 1
    except KeyboardInterrupt:
        stop = Stop.INTERRUPTED
    order = np.roll(best, -int(best.argmin())).tolist()
    return Tour(order, cities.length(order), done, stop, seed, history, cities)
