"""The one best-first loop. A strategy is only an order on OPEN."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Any, Generic, NamedTuple

from zhice.budget import Stop
from zhice.errors import ZhiceError
from zhice.explain import Observer
from zhice.search.problem import Problem, S, diagnosing, space_of
from zhice.search.running import EMPTY, FOUND, FULL, PAUSED, compiled_loop
from zhice.search.stores import STATE, Arrays, Containers
from zhice.search.watching import expansion_step

NEVER, IF_SHALLOWER, IF_CHEAPER = range(3)
UNLIMITED = 2**62


class Order(NamedTuple):
    """OPEN is sorted by `by_cost * g + by_estimate * h`, and ties by h.

    With `by_depth` of 1 or -1, the shallowest or the deepest nodes come first, and that sum only
    orders each level. `reopen` says when a state that was seen before is queued again.
    """

    by_depth: int = 0
    by_cost: float = 0
    by_estimate: float = 0
    reopen: int = NEVER
    depth: int = UNLIMITED
    width: int = UNLIMITED


class Tally(NamedTuple):
    """What the loop keeps between pieces. `last` is the ticket that it took last."""

    expanded: int = 0
    generated: int = 0
    tickets: int = 1
    waiting: int = 1
    last: int = 0
    level: int = 0
    on_level: int = 0
    cut: int = 0


def _loop(*functions: Any) -> Callable[..., Any]:
    moves, is_goal, estimate, push, pop, mark_of, set_mark, close = functions

    def best_first(
        data: Any, store: Any, order: Any, tally: Any, meeting: Any, quota: int, room: int
    ) -> Any:
        for_moves, for_goal, for_estimate = data
        open_, closed, marks, facing = store
        by_depth, by_cost, by_estimate, reopen, deepest, width = order
        expanded, generated, tickets, waiting, last, level, on_level, cut = tally
        paired, shortest, middle = meeting
        by_total, outcome, until = reopen == IF_CHEAPER, PAUSED, expanded + quota
        while expanded < until:
            if not waiting:
                outcome = EMPTY
                break
            node = pop(open_)
            waiting -= 1
            _, _, last, state, cost, depth, _, previous = node
            if reopen and (cost if by_total else depth) > mark_of(marks, state, inf):
                continue  # A better way here was found after this one was queued.
            close(closed, last, node)
            if not paired and is_goal(for_goal, state):
                outcome = FOUND
                break
            if by_depth:
                on_level, level = on_level + 1 if depth == level else 1, depth
                if depth >= deepest or on_level > width:
                    cut += 1
                    continue
            expanded += 1
            depth += 1
            plain_mark = depth if reopen else 0
            for child, step in moves(for_moves, state, previous):
                if step == inf:
                    continue
                if not step >= 0:
                    raise ValueError("a cost is negative")
                generated += 1
                total = cost + step
                mark = total if by_total else plain_mark
                if mark < mark_of(marks, child, inf):
                    h = estimate(for_estimate, child) if by_estimate else 0
                    if not h < inf:
                        if h == inf:
                            continue  # The heuristic knows a dead end.
                        raise ValueError("an estimate is not a number")
                    if tickets >= room:
                        outcome, until = FULL, 0
                        break
                    set_mark(marks, child, mark)
                    f = by_cost * total + by_estimate * h
                    if by_depth:
                        f, h = by_depth * depth, f
                    push(open_, (f, h, tickets, child, total, depth, last, state))
                    tickets += 1
                    waiting += 1
                    if paired and total + mark_of(facing, child, inf) < shortest:
                        shortest, middle = total + mark_of(facing, child, inf), child
        tally = expanded, generated, tickets, waiting, last, level, on_level, cut
        return outcome, tally, (paired, shortest, middle)

    return best_first


class BestFirst(Generic[S]):
    """One run of the loop, on containers as Python or on arrays compiled."""

    def __init__(
        self, problem: Problem[S], order: Order, observe: Observer | None, compiled: bool
    ) -> None:
        self.problem, self.order, self.observe, self.compiled = problem, order, observe, compiled
        self.space = space = space_of(problem, compiled)
        self.tally, self.count, self.generated = Tally(), 0, 0
        self.meeting, self.facing = (False, inf, space.start), self
        f = order.by_estimate and order.by_estimate * space.functions[2](space.data[2], space.start)
        root = (0 if order.by_depth else f, f, 0, space.start, 0, 0, -1, space.start)
        self.store: Arrays | Containers
        if compiled and problem.packed:
            self.store = Arrays(root, problem.packed.branching)
            self.order = order._replace(by_cost=order.by_cost + 0.0, by_estimate=order[2] + 0.0)
            self._loop = compiled_loop(_loop, *space.functions, *self.store.operations)
        else:
            self.store = Containers(root)
            self._loop = _loop(*space.functions, *self.store.operations)

    def size(self, quota: int) -> float:
        return self.store.size(self.tally.tickets, quota)

    def advance(self, quota: int) -> Stop | None:
        store, before = self.store, self.tally
        store.reserve(before.tickets, quota)
        parts = store.open, store.closed, store.marks, self.facing.store.marks
        quota = 1 if self.observe else quota
        with diagnosing(self.problem, self._last_closed):
            outcome, tally, self.meeting = self._loop(
                self.space.data, parts, self.order, before, self.meeting, quota, store.room
            )
        self.tally = Tally(*tally)
        self.count, self.generated = tally[:2]
        if outcome == FULL:
            raise ZhiceError("a state has more moves than the `branching` of its packed form")
        if self.observe and isinstance(store, Containers) and outcome != EMPTY:
            self.observe(expansion_step(self, store, outcome == FOUND))
        if outcome == EMPTY and self.tally.cut:
            return Stop.WIDTH if self.order.width < UNLIMITED else Stop.DEPTH
        return Stop.FOUND if outcome == FOUND else Stop.EXHAUSTED if outcome == EMPTY else None

    def _last_closed(self) -> list[S]:
        if isinstance(self.store, Arrays):  # Compiled code does not say where it was.
            return [self.problem.start]
        return [self.space.unpack(next(reversed(self.store.closed.values()))[STATE])]

    def solution(self, ticket: int | None = None) -> tuple[list[S], float]:
        """The path to a node, by default the goal, and its cost."""
        state, cost, parent = self.store.link(self.tally.last if ticket is None else ticket)
        path = [state]
        while parent >= 0:
            state, _, parent = self.store.link(parent)
            path.append(state)
        return [*map(self.space.unpack, reversed(path))], cost


class Bidirectional(Generic[S]):
    """Uniform cost from both ends, until no path can be shorter than the best meeting."""

    def __init__(self, problem: Problem[S], observe: Observer | None, compiled: bool) -> None:
        if problem.goal is None or problem.moves_back is None:
            raise ZhiceError(
                "a bidirectional search needs the `goal` state and `moves_back`; "
                "if each move can be undone at the same cost, give moves_back=moves"
            )
        back = replace(problem, start=problem.goal, moves=problem.moves_back)
        order, self.compiled = Order(by_cost=1, reopen=IF_CHEAPER), compiled
        ahead, behind = self.sides = [
            BestFirst(side, order, observe, compiled) for side in (problem, back)
        ]
        ahead.facing, behind.facing = behind, ahead
        self.meeting = (True, 0.0 if problem.start == problem.goal else inf, ahead.space.start)
        self.count = self.generated = self._turn = self._turn_ends = 0
        for side in self.sides:
            side.store.reserve(1, 1)

    def size(self, quota: int) -> float:
        return sum(side.size(quota) for side in self.sides)

    def advance(self, quota: int) -> Stop | None:
        if self.count >= self._turn_ends:
            if not all(side.tally.waiting for side in self.sides):
                return Stop.FOUND if self.meeting[1] < inf else Stop.EXHAUSTED
            if sum(side.store.least_key() for side in self.sides) >= self.meeting[1]:
                return Stop.FOUND
            # Turns lengthen with the work done, and not with the clock, so that runs repeat.
            self._turn = self.sides[1].tally.waiting < self.sides[0].tally.waiting
            self._turn_ends = self.count + 1 + self.count // 32
        side = self.sides[self._turn]
        side.meeting = self.meeting
        if side.advance(min(quota, self._turn_ends - self.count)):
            self._turn_ends = 0
        self.meeting = side.meeting
        self.count = sum(side.count for side in self.sides)
        self.generated = sum(side.generated for side in self.sides)
        return None

    def solution(self) -> tuple[list[S], float]:
        (there, near), (back, far) = (
            side.solution(side.store.ticket_of(self.meeting[2], side.tally.tickets))
            for side in self.sides
        )
        return there + back[-2::-1], near + far
