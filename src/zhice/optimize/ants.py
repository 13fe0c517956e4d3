"""One generation of ants. Pheromone lies only on the edges to each city's near neighbours."""

from __future__ import annotations

import numpy as np

from zhice.accel import Kernel
from zhice.optimize.moves import beside, improve
from zhice.optimize.space import Array

_MOVE_NEIGHBOURS = 8


def _choose(
    city: int, places: Array, d: Array, near: Array, appeal: Array, greed: float, draw: float
) -> int:
    """The pseudo-random rule: with the chance `greed` the best edge, and else one by roulette."""
    total, most, chosen = 0.0, -1.0, -1
    for k in range(near.shape[1]):
        if places[near[city, k]] < 0:
            total += appeal[city, k]
            if appeal[city, k] > most:
                most, chosen = appeal[city, k], near[city, k]
    if chosen < 0:  # Every neighbour has been visited.
        for other in range(len(places)):
            if places[other] < 0 and (chosen < 0 or d[city, other] < most):
                most, chosen = d[city, other], other
    elif draw >= greed:
        left = total * (draw - greed) / (1 - greed)
        for k in range(near.shape[1]):
            if places[near[city, k]] < 0 and left >= 0:
                left, chosen = left - appeal[city, k], near[city, k]
    return chosen


def _wear(a: int, b: int, near: Array, trails: Array, appeal: Array, wear: float) -> None:
    """The colony system's local update: a used edge goes back towards the first level, 1."""
    for k in range(near.shape[1]):
        if near[a, k] == b:
            worn = (1 - wear) * trails[a, k] + wear
            appeal[a, k] *= worn / trails[a, k]
            trails[a, k] = worn


def _generation(
    d: Array,
    near: Array,
    trails: Array,
    appeal: Array,
    guide: Array,
    changes: int,
    greed: float,
    wear: float,
    one_way: bool,
    polish: bool,
    seeds: Array,
    tours: Array,
    lengths: Array,
) -> None:
    """Fill in a tour and its length for each seed.

    Once an ant has taken `changes` edges that the `guide` tour lacks, it follows the guide where
    it can, and local search starts only from its new edges (Skinderowicz's focused ants).
    """
    size = len(guide)
    places, guide_places = np.empty(size, np.int64), np.empty(size, np.int64)
    queue, is_new = np.empty(size + 6, np.int64), np.empty(size, np.bool_)
    closest = near[:, :_MOVE_NEIGHBOURS]
    for place in range(size):
        guide_places[guide[place]] = place
    for ant in range(len(seeds)):
        tour, state, new = tours[ant], int(seeds[ant]), 0
        for city in range(size):
            places[city], is_new[city] = -1, changes >= size
        city = state % size
        tour[0], places[city], is_new[city] = city, 0, True
        for place in range(1, size):
            ahead = beside(guide, guide_places, city, 1)
            behind = ahead if one_way else beside(guide, guide_places, city, -1)
            chosen = ahead if places[ahead] < 0 else behind
            if new < changes or places[chosen] >= 0:
                state = state * 48271 % 2147483647  # Lehmer's: the same compiled and in Python.
                chosen = _choose(city, places, d, near, appeal, greed, state / 2147483647)
                if chosen != ahead and chosen != behind:
                    new, is_new[city], is_new[chosen] = new + 1, True, True
            for back in range(0 if not wear else 1 if one_way else 2):
                _wear(
                    chosen if back else city, city if back else chosen, near, trails, appeal, wear
                )
            tour[place], places[chosen], city = chosen, place, chosen
        is_new[city] = True
        if polish:
            improve(tour, places, d, closest, one_way, queue, is_new)
        length = 0.0
        for place in range(size):
            length += d[tour[place - 1], tour[place]]
        lengths[ant] = length


generation = Kernel(_generation)
