"""The one best-first loop. A strategy is only an order on OPEN."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, Generic, NamedTuple

from zhice.budget import Stop
from zhice.errors import ZhiceError
from zhice.explain import Observer, Step
from zhice.search.problem import Problem, S, diagnose, space_of
from zhice.search.running import EMPTY, FOUND, PAUSED, UNLIMITED, compiled_loop
from zhice.search.stores import STATE, Arrays, Containers
from zhice.search.watching import expansion_step

NEVER, IF_SHALLOWER, IF_CHEAPER = range(3)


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
    taken: int = 0
    last: int = 0
    level: int = 0
    on_level: int = 0
    cut: int = 0

    @property
    def waiting(self) -> int:
        return self.tickets - self.taken


def _loop(padded: bool, *functions: Any) -> Callable[..., Any]:
    moves, is_goal, estimate, push, pop, mark_of, set_mark, close = functions

    def best_first(
        data: Any, store: Any, order: Any, tally: Any, meeting: Any, quota: int, room: int
    ) -> Any:
        for_moves, for_goal, for_estimate = data
        open_, closed, marks, facing = store
        by_depth, by_cost, by_estimate, reopen, deepest, width = order
        expanded, generated, tickets, taken, last, level, on_level, cut = tally
        paired, shortest, middle = meeting
        by_total, outcome, until = reopen == IF_CHEAPER, PAUSED, expanded + quota
        plain_sum = by_cost == 1 and by_estimate in (0, 1) and not by_depth
        while expanded < until and tickets < room:
            if taken == tickets:
                outcome = EMPTY
                break
            node = pop(open_)
            taken += 1
            _, _, last, state, cost, depth, _, previous = node
            if reopen and (cost if by_total else depth) > mark_of(marks, state, 0):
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
            for child, step in moves(for_moves, state, previous):
                if not step >= 0:
                    raise ValueError("a cost is negative")
                if padded and step == inf:
                    continue
                generated += 1
                mark = total = cost + step
                if not by_total:
                    mark = inf if total == inf else depth if reopen else 0
                if mark < mark_of(marks, child, inf):
                    h = estimate(for_estimate, child) if by_estimate else 0
                    if not h < inf:
                        if h == inf:
                            continue  # The heuristic knows a dead end.
                        raise ValueError("an estimate is not a number")
                    set_mark(marks, child, mark)
                    if plain_sum:
                        f = total + h
                    else:
                        f = by_cost * total + by_estimate * h
                        if by_depth:
                            f, h = by_depth * depth, f
                    push(open_, (f, h, tickets, child, total, depth, last, state))
                    tickets += 1
                    if paired and total + mark_of(facing, child, inf) < shortest:
                        shortest, middle = total + mark_of(facing, child, inf), child
        tally = expanded, generated, tickets, taken, last, level, on_level, cut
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
            self._loop = compiled_loop(_loop, True, *space.functions, *self.store.operations)
        else:
            self.store = Containers(root)
            self._loop = _loop(problem.packed is not None, *space.functions, *self.store.operations)

    def size(self) -> float:
        return self.store.size(self.tally.tickets)

    def advance(self, quota: int) -> Stop | None:
        store, before = self.store, self.tally
        store.reserve(before.tickets)
        parts = store.open, store.closed, store.marks, self.facing.store.marks
        quota = 1 if self.observe else quota
        order: tuple[float, ...] = (*self.order,)  # Numba reads plain tuples much faster.
        if self.compiled:  # One set of types, so that one compiled loop serves every order.
            order = (order[0], float(order[1]), float(order[2]), *map(int, order[3:]))
        try:
            outcome, tally, self.meeting = self._loop(
                self.space.data, parts, order, (*before,), self.meeting, quota, store.room
            )
        except (TypeError, ValueError):
            diagnose(self.problem, self._last_closed())
            raise
        self.tally = Tally(*tally)
        self.count, self.generated = tally[:2]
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


def _labelled(observe: Observer, label: str, step: Step) -> None:
    observe(replace(step, text=f"{label}: {step.text}"))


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
            BestFirst(side, order, observe and partial(_labelled, observe, end), compiled)
            for side, end in ((problem, "From the start"), (back, "From the goal"))
        ]
        ahead.facing, behind.facing = behind, ahead
        self.meeting = (True, 0.0 if problem.start == problem.goal else inf, ahead.space.start)
        self.count = self.generated = self._turn = self._turn_ends = 0

    def size(self) -> float:
        return sum(side.size() for side in self.sides)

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
