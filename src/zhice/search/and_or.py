"""Problem reduction: an AND/OR graph as plain functions, its solutions, and blind search."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from math import inf
from reprlib import repr as brief
from typing import Generic, Literal, NamedTuple

from zhice.budget import Budget, Stop
from zhice.errors import ZhiceError
from zhice.explain import Explanation, Observer, Step, Table
from zhice.search.problem import S, check_cost, check_hashable, no_estimate
from zhice.search.result import shown
from zhice.search.running import DEFAULT_BUDGET

Costs = Literal["sum", "max"]
NODE_BYTES = 700


class Connector(NamedTuple, Generic[S]):
    """One way to solve `node`: solve all of its `parts`."""

    node: S
    parts: tuple[S, ...]
    cost: float

    def total(self, costs: Costs, values: Mapping[S, float]) -> float:
        below = [values[part] for part in self.parts]
        return self.cost + (sum(below) if costs == "sum" else max(below, default=0))


@dataclass(frozen=True)
class Reduction(Generic[S]):
    """`reduce(problem)` yields `(subproblems, cost)` for each way to solve it.

    A problem that is not primitive and has no reduction is unsolvable. Cycles are allowed.
    """

    start: S
    reduce: Callable[[S], Iterable[tuple[Sequence[S], float]]]
    is_primitive: Callable[[S], bool]
    heuristic: Callable[[S], float] = no_estimate
    show: Callable[[S], str] = str

    def connectors(self, node: S) -> list[Connector[S]]:
        found = []
        for way in self.reduce(node):
            paired = isinstance(way, tuple | list) and len(way) == 2
            if not paired or isinstance(way[0], str) or not isinstance(way[0], Iterable):
                raise ZhiceError(f"reduce({brief(node)}) gives {brief(way)}, not ([parts], cost)")
            found.append(Connector(node, tuple(way[0]), way[1]))
            check_cost(way[1], f"a reduction of {brief(node)}")
            for part in found[-1].parts:
                check_hashable(part)
        return found


@dataclass(frozen=True)
class Solution(Generic[S]):
    """`graph` maps each problem of the solution to its parts, parents first; None if unsolved."""

    problem: Reduction[S] = field(repr=False)
    stop: Stop
    expanded: int
    graph: dict[S, tuple[S, ...]] | None = None
    cost: float = inf

    def __bool__(self) -> bool:
        return self.graph is not None

    def primitives(self) -> Iterator[S]:
        """The primitive problems from left to right, each as often as it is needed."""
        stack = [self.problem.start]
        while self.graph and stack:
            if parts := self.graph[node := stack.pop()]:
                stack += reversed(parts)
            else:
                yield node

    def explain(self) -> Explanation:
        trees: dict[S, Explanation] = {}
        for node, parts in reversed((self.graph or {}).items()):
            below = tuple(trees[part] for part in parts)
            trees[node] = Explanation(self.problem.show(node), below, "problem", "true")
        return trees.get(self.problem.start) or Explanation(str(self))

    def __str__(self) -> str:
        if self.graph is not None:
            return f"solved at cost {shown(self.cost)} ({self.expanded:,} expanded)"
        verdict = "unsolvable" if self.stop is Stop.EXHAUSTED else f"stopped at the {self.stop}"
        return f"{verdict} ({self.expanded:,} expanded)"


def solution_of(
    problem: Reduction[S], chosen: Mapping[S, Connector[S]], costs: Costs, expanded: int
) -> Solution[S]:
    """The graph under the start. A node that has no chosen connector is primitive."""
    graph, stack = {}, [problem.start]
    while stack:
        if (node := stack.pop()) not in graph:
            graph[node] = chosen[node].parts if node in chosen else ()
            stack += graph[node]
    values: dict[S, float] = {}
    for node in TopologicalSorter(graph).static_order():
        values[node] = chosen[node].total(costs, values) if node in chosen else 0
    ordered = {node: graph[node] for node in reversed(values)}
    return Solution(problem, Stop.FOUND, expanded, ordered, values[problem.start])


class _Marks(Generic[S]):
    """The graph so far, with its solved and unsolvable marks."""

    def __init__(self, problem: Reduction[S]) -> None:
        self.problem = problem
        self.ways: dict[S, list[Connector[S]]] = {}
        self.uses: defaultdict[S, list[Connector[S]]] = defaultdict(list)
        self.solved: dict[S, bool] = {}
        self.chosen: dict[S, Connector[S]] = {}
        self.needed: set[S] = set()  # Known to help the start, since the last mark was made.

    def alive(self, way: Connector[S]) -> bool:
        return way.node not in self.solved and all(self.solved.get(p, True) for p in way.parts)

    def expand(self, node: S) -> None:
        self.ways[node] = self.problem.connectors(node)
        for way in self.ways[node]:
            for part in way.parts:
                if part not in self.uses and self.problem.is_primitive(part):
                    self.solved[part] = True
                self.uses[part].append(way)
        changed = [node]
        while changed:
            if (node := changed.pop()) in self.solved:
                continue
            ways = list(filter(self.alive, self.ways[node]))
            done = [way for way in ways if all(part in self.solved for part in way.parts)]
            if done:
                self.chosen[node] = done[0]
            if done or not ways:
                self.solved[node] = bool(done)
                self.needed.clear()
                changed += [way.node for way in self.uses.get(node, ())]

    def idle_above(self, node: S) -> set[S]:
        """The node and its open ancestors if none of them can help the start; else nothing."""
        first, seen, stack = node, {node}, [node]
        while stack:
            if (node := stack.pop()) == self.problem.start or node in self.needed:
                self.needed.add(first)
                return set()
            parents = {way.node for way in self.uses[node] if self.alive(way)} - seen
            seen |= parents
            stack += parents
        return seen

    def view(self, waiting: Iterable[tuple[S, int]]) -> Table:
        lists = {
            "OPEN": [node for node, _ in waiting if node not in self.solved],
            "solved": [node for node, solved in self.solved.items() if solved],
            "unsolvable": [node for node, solved in self.solved.items() if not solved],
        }
        rows = [[name, ", ".join(map(self.problem.show, nodes))] for name, nodes in lists.items()]
        return Table(["list", "nodes"], rows)


def and_or_search(
    problem: Reduction[S],
    order: Literal["breadth-first", "depth-first"] = "breadth-first",
    *,
    depth: float = inf,
    budget: Budget = DEFAULT_BUDGET,
    observe: Observer | None = None,
) -> Solution[S]:
    """Expand until the start is marked solved or unsolvable. Nodes at `depth` are not expanded."""
    if order not in ("breadth-first", "depth-first"):
        raise ZhiceError(f"the order is breadth-first or depth-first, not {order!r}")
    check_hashable(start := problem.start)
    marks, meter, waiting = _Marks(problem), budget.start(), deque([(start, 0)])
    visited: dict[S, float] = {}
    if problem.is_primitive(start):
        marks.solved[start] = True
    while waiting and start not in marks.solved:
        node, level = waiting.popleft()
        if node in marks.solved or visited.get(node, inf) <= (level if depth < inf else 2**62):
            continue
        if idle := marks.idle_above(node):
            for other in idle:  # A later reduction may need them again.
                visited.pop(other, None)
            continue
        visited[node] = level
        if level >= depth:
            continue
        if stop := meter.exceeded(count=len(marks.ways), size=len(marks.uses) * NODE_BYTES):
            return Solution(problem, stop, len(marks.ways))
        if new := node not in marks.ways:
            marks.expand(node)
        below = [(part, level + 1) for w in marks.ways[node] if marks.alive(w) for part in w.parts]
        waiting.extend(below) if order == "breadth-first" else waiting.extendleft(below[::-1])
        if observe and new:
            observe(Step(f"Expand {problem.show(node)}", [marks.view(waiting)]))
    if marks.solved.get(start):
        return solution_of(problem, marks.chosen, "sum", len(marks.ways))
    cut = start not in marks.solved and any(
        node not in marks.ways and not marks.idle_above(node) for node in visited
    )
    return Solution(problem, Stop.DEPTH if cut else Stop.EXHAUSTED, len(marks.ways))
