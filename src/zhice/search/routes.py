"""Routes on a weighted graph, given as rows or as a NetworkX graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from math import inf
from typing import Any

from zhice.errors import ZhiceError, did_you_mean
from zhice.search.classics import Tour, check_tour_size, salesman
from zhice.search.problem import Problem, S, check_cost, check_hashable, no_estimate


class Roads:
    """A graph to find routes on.

    It is made from rows `(from, to, cost)`, a frame whose first three columns are those, or a
    NetworkX graph, which says itself whether it is `directed`; there a missing `weight` is 1.
    Of several roads between two places, only the cheapest is kept.

    >>> from zhice.search import astar
    >>> astar(Roads([("a", "b", 1), ("b", "c", 1), ("a", "c", 3)]).problem("c", "a")).path
    ['c', 'b', 'a']
    """

    def __init__(self, edges: Any, *, directed: bool = False, weight: str = "weight") -> None:
        self.onward: defaultdict[Any, list[tuple[Any, float]]] = defaultdict(list)
        if hasattr(edges, "is_directed"):
            self.onward.update((node, []) for node in edges)
            edges, directed = edges.edges(data=weight, default=1), edges.is_directed()
        elif hasattr(edges, "columns"):
            edges = zip(*(edges[name] for name in list(edges.columns)[:3]), strict=True)
        self.back = defaultdict(list) if directed else self.onward
        cheapest: dict[tuple[Any, Any], float] = {}
        for edge in edges:
            if len(edge) != 3 or edge[0] is None or edge[1] is None:
                raise ZhiceError(f"a road is (from, to, cost), not {edge!r}")
            a, b, cost = edge
            if not (isinstance(cost, int | float) and cost >= 0):
                check_cost(cost, f"the road from {a} to {b}")
            pair = (b, a) if not directed and (b, a) in cheapest else (a, b)
            cheapest[pair] = min(cost, cheapest.get(pair, inf))
        for (a, b), cost in cheapest.items():
            self.onward[a].append((b, cost))
            self.back[b].append((a, cost))

    def problem(
        self, start: S, goal: S, heuristic: Callable[[S], float] | Mapping[S, float] | None = None
    ) -> Problem[S]:
        """`heuristic` estimates the cost to the goal; a place that a mapping lacks counts 0."""
        self._check(start, goal)
        if isinstance(heuristic, Mapping):
            self._check(*heuristic)
            heuristic = defaultdict(int, heuristic).__getitem__
        return Problem(
            start,
            self.onward.__getitem__,
            lambda place: place == goal,
            heuristic or no_estimate,
            goal,
            self.back.__getitem__,
        )

    def tour(self, start: Any = None) -> Problem[Tour]:
        """A round trip that enters each place once, from `start` or else the first place."""
        places = list(dict.fromkeys([*self.onward, *self.back]))
        if start is not None:
            self._check(start)
            places.sort(key=lambda place: place != start)
        check_tour_size(len(places))
        table = [[dict(self.onward[a]).get(b, inf) for b in places] for a in places]
        return salesman(table, [*map(str, places)])

    def _check(self, *places: Any) -> None:
        for place in places:
            check_hashable(place)
            if place not in self.onward and place not in self.back:
                hint = did_you_mean(str(place), map(str, [*self.onward, *self.back]))
                raise ZhiceError(f"there is no place {place!r}" + f"; {hint}" * bool(hint))
