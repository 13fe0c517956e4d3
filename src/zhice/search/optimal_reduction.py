"""AO*: the cheapest solution graph."""

from __future__ import annotations

from collections import defaultdict
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Generic

from zhice.budget import Budget, Stop
from zhice.errors import ZhiceError
from zhice.explain import Observer, Step, Table
from zhice.search.and_or import NODE_BYTES, Connector, Costs, Reduction, Solution, solution_of
from zhice.search.problem import S, check_hashable, checked_estimate
from zhice.search.result import shown
from zhice.search.running import DEFAULT_BUDGET


class _Estimates(Generic[S]):
    """The graph so far. Each node has a value that only rises, and a marked connector."""

    def __init__(self, problem: Reduction[S], costs: Costs) -> None:
        self.problem, self.costs = problem, costs
        self.values: dict[S, float] = {}
        self.ways: dict[S, list[Connector[S]]] = {}
        self.uses: defaultdict[S, list[Connector[S]]] = defaultdict(list)
        self.marked: dict[S, Connector[S]] = {}
        self.solved: set[S] = set()
        self.meet(problem.start)

    def meet(self, node: S) -> None:
        if self.problem.is_primitive(node):
            self.values[node] = 0
            self.solved.add(node)
        else:
            self.values[node] = max(0, checked_estimate(self.problem.heuristic, node))

    def tip(self) -> S:
        """An unexpanded node of the most promising partial solution."""
        node = self.problem.start
        while node in self.ways:
            node = next(part for part in self.marked[node].parts if part not in self.solved)
        return node

    def expand(self, node: S) -> list[S]:
        """Expand a tip, and revise it and the nodes whose marks lead to it, which are returned."""
        self.ways[node] = self.problem.connectors(node)
        for way in self.ways[node]:
            for part in way.parts:
                if part not in self.values:
                    self.meet(part)
                self.uses[part].append(way)
        stale, floors = [node], {node: self.values[node]}
        for below in stale:
            for way in self.uses[below]:
                if way.node not in floors and self.marked.get(way.node) is way:
                    floors[way.node] = self.values[way.node]
                    stale.append(way.node)
        self._revise(floors)
        return stale

    def _revise(self, floors: dict[S, float]) -> None:
        """Settle the cheapest first (Knuth, 1977), so that marks never form a cycle."""
        ready: list[tuple[float, float, int, Connector[S]]] = []
        ticket = count()

        def offer(way: Connector[S]) -> None:
            if (total := way.total(self.costs, self.values)) < inf:
                heappush(ready, (max(total, floors[way.node]), total, next(ticket), way))

        for node in floors:
            self.values[node] = inf
            self.marked.pop(node, None)
        for node in floors:
            for way in self.ways[node]:
                offer(way)
        while ready:
            value, _, _, way = heappop(ready)
            if way.node not in self.marked:
                self.values[way.node], self.marked[way.node] = value, way
                if self.solved.issuperset(way.parts):
                    self.solved.add(way.node)
                for use in self.uses[way.node]:
                    if use.node in floors and use.node not in self.marked:
                        offer(use)

    def view(self, nodes: list[S]) -> Table:
        show, rows = self.problem.show, []
        for node in nodes:
            parts = self.marked[node].parts if node in self.marked else ()
            mark = "solved" if node in self.solved else "" if parts else "unsolvable"
            rows.append([show(node), shown(self.values[node]), ", ".join(map(show, parts)), mark])
        return Table(["revised", "cost", "best reduction", "mark"], rows)


def ao_star(
    problem: Reduction[S],
    costs: Costs = "sum",
    *,
    budget: Budget = DEFAULT_BUDGET,
    observe: Observer | None = None,
) -> Solution[S]:
    """A reduction costs its own cost, plus the "sum" or the "max" of its parts' costs.

    The solution is the cheapest if the heuristic never overestimates. In a sum, a shared part
    counts each time that it is used.

    >>> ways = {"trip": [(["fly"], 9), (["train", "taxi"], 4)]}
    >>> ao_star(Reduction("trip", ways.__getitem__, lambda node: node not in ways)).graph["trip"]
    ('train', 'taxi')
    """
    if costs not in ("sum", "max"):
        raise ZhiceError(f"costs are combined by sum or max, not {costs!r}")
    check_hashable(start := problem.start)
    graph, meter = _Estimates(problem, costs), budget.start()
    while start not in graph.solved:
        stop = meter.exceeded(count=len(graph.ways), size=len(graph.values) * NODE_BYTES)
        if stop := Stop.EXHAUSTED if graph.values[start] == inf else stop:
            return Solution(problem, stop, len(graph.ways))
        revised = graph.expand(tip := graph.tip())
        if observe:
            observe(Step(f"Expand {problem.show(tip)}", [graph.view(revised)]))
    return solution_of(problem, graph.marked, costs, len(graph.ways))
