"""Depth-first passes in the memory of one path: IDA*, iterative deepening, generate-and-test."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import Any, Generic

from zhice.budget import Stop
from zhice.explain import Observer
from zhice.search.problem import Problem, S, diagnose, space_of
from zhice.search.result import shown
from zhice.search.running import EMPTY, FOUND, FULL, PAUSED, UNLIMITED, compiled_loop
from zhice.search.watching import SearchStep, lists_view


def _among(path: Any, depth: int, state: Any) -> bool:
    found = False
    for at in range(depth):  # With no early exit, this becomes vector code.
        found |= path[at] == state
    return found


def _among_listed(path: Any, depth: int, state: Any) -> bool:
    return state in path[:depth]


def _loop(moves: Any, is_goal: Any, estimate: Any, among: Any) -> Callable[..., Any]:
    def one_pass(data: Any, stack: Any, tally: Any, bounds: Any, informed: bool, quota: int) -> Any:
        for_moves, for_goal, for_estimate = data
        states, costs, depths, path = stack
        expanded, generated, top, depth = tally
        bound, next_bound = bounds
        outcome, until = PAUSED, expanded + quota
        while expanded < until and outcome == PAUSED:
            if not top:
                outcome = EMPTY
                break
            top -= 1
            state, cost, depth = states[top], costs[top], depths[top]
            if among(path, depth, state):
                continue
            path[depth] = state
            if is_goal(for_goal, state):
                outcome = FOUND
                break
            previous, first, made = path[max(depth - 1, 0)], top, 0
            for child, step in moves(for_moves, state, previous):
                if step == inf or (step >= 0 and child == previous):
                    continue
                made += 1
                f = cost + step + estimate(for_estimate, child) if informed else depth + 1
                if not step >= 0 or f != f:
                    raise ValueError("a cost is negative, or an estimate is not a number")
                if f > bound:
                    next_bound = min(next_bound, f)
                elif max(top, depth + 1) < len(states):
                    states[top], costs[top], depths[top] = child, cost + step, depth + 1
                    top += 1
                else:
                    outcome = FULL
            if outcome == FULL:  # Put the node back, to be expanded when there is room.
                states[first], costs[first], depths[first] = state, cost, depth
                top = first + 1
                break
            for low in range(first, (first + top) // 2):  # The first move is to be tried first.
                high = first + top - 1 - low
                states[low], states[high] = states[high], states[low]
                costs[low], costs[high] = costs[high], costs[low]
            expanded += 1
            generated += made
        return outcome, (expanded, generated, top, depth), (bound, next_bound)

    return one_pass


class Deepening(Generic[S]):
    """The bound rises on g + h, or else on the number of moves, from `depths[0]` to `depths[1]`."""

    def __init__(
        self,
        problem: Problem[S],
        depths: tuple[int, int] | None,
        observe: Observer | None,
        compiled: bool,
    ) -> None:
        self.deepest = depths[1] if depths else inf
        self.problem, self.informed = problem, depths is None
        self.observe, self.compiled = observe, compiled
        self.space = space = space_of(problem, compiled)
        self.count = self.generated = self.top = self.depth = 0
        self.stack: Any = ([space.start], [0], [0], [space.start])
        if compiled:
            import numpy as np

            self.stack = tuple(map(np.array, self.stack, ("i8", "f8", "i8", "i8")))
            self._loop = compiled_loop(_loop, *space.functions, _among)
        else:
            self._loop = _loop(*space.functions, _among_listed)
        self._grow(64)
        self._begin_pass(depths[0] if depths else problem.heuristic(problem.start))

    def _grow(self, room: int) -> None:
        if self.compiled:
            import numpy as np

            self.stack = tuple(np.resize(column, room) for column in self.stack)
        else:
            self.stack = tuple(column + column[:1] * (room - len(column)) for column in self.stack)

    def _begin_pass(self, bound: float) -> None:
        states, costs, depths, _ = self.stack
        states[0], costs[0], depths[0], self.top = self.space.start, 0, 0, 1
        self.bounds = (float(bound) if self.compiled else bound, inf)

    def size(self) -> float:
        return len(self.stack[0]) * (32 if self.compiled else 200)

    def advance(self, quota: int) -> Stop | None:
        if self.bounds[0] == inf:
            return Stop.EXHAUSTED
        if self.bounds[0] > self.deepest:
            return Stop.DEPTH
        tally = self.count, self.generated, self.top, self.depth
        quota = 1 if self.observe else quota
        try:
            outcome, tally, self.bounds = self._loop(
                self.space.data, self.stack, tally, self.bounds, self.informed, quota
            )
        except (TypeError, ValueError):
            diagnose(self.problem, self._states(self.stack[3]))
            raise
        self.count, self.generated, self.top, self.depth = tally
        if self.observe and outcome in (PAUSED, FOUND):
            self.observe(self._step(outcome == FOUND))
        if outcome == FULL:
            self._grow(2 * len(self.stack[0]))
        elif outcome == EMPTY:
            self._begin_pass(self.bounds[1])
        return Stop.FOUND if outcome == FOUND else None

    def _states(self, column: Any) -> list[S]:
        return [*map(self.space.unpack, column.tolist() if self.compiled else column)]

    def solution(self) -> tuple[list[S], float]:
        cost = self.stack[1][self.top]
        return self._states(self.stack[3][: self.depth + 1]), cost.item() if self.compiled else cost

    def _step(self, found: bool) -> SearchStep:
        show, path = self.problem.show, self.solution()[0]
        waiting = self._states(self.stack[0][: self.top])[::-1]
        view = lists_view([*map(show, waiting)], [*map(show, path)], (len(waiting), len(path)))
        action = "Reach the goal" if found else f"{self.count}. Expand"
        bound = f" (bound {shown(self.bounds[0])})" if self.bounds[0] < UNLIMITED else ""
        text = f"{action} {show(path[-1])}{bound}"
        return SearchStep(text, [view], path[-1], waiting, path)
