"""Testing a heuristic against the true distances of a small space."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from math import inf, isclose
from typing import Any, Generic, NamedTuple

from zhice.errors import LimitError
from zhice.search.open_closed import IF_CHEAPER, BestFirst, Order
from zhice.search.problem import Problem, S, checked_estimate, checked_moves
from zhice.search.result import counted, shown
from zhice.search.strategies import problem_from


class Breach(NamedTuple):
    """`estimate` at `state` is above `most`: the true cost, or a move to `child` plus its h."""

    state: Any
    estimate: float
    most: float
    child: Any = None


@dataclass(frozen=True)
class HeuristicCheck(Generic[S]):
    """The breach of each kind that is nearest the start, if there is one."""

    states: int
    overestimate: Breach | None
    inconsistency: Breach | None
    show: Callable[[S], str] = str

    @property
    def admissible(self) -> bool:
        return self.overestimate is None

    @property
    def consistent(self) -> bool:
        return self.inconsistency is None

    def __str__(self) -> str:
        lines = [f"admissible on all {counted(self.states, 'state')}", "consistent on every move"]
        if over := self.overestimate:
            claim = f"h({self.show(over.state)}) = {shown(over.estimate)}"
            lines[0] = f"not admissible: {claim}, but a goal is {shown(over.most)} away"
        if drop := self.inconsistency:
            claim = f"h({self.show(drop.state)}) = {shown(drop.estimate)}"
            move = f"the move to {self.show(drop.child)} and h there"
            why = "it is a goal" if drop.child is None else f"{move} add up to {shown(drop.most)}"
            lines[1] = f"not consistent: {claim}, but {why}"
        return "\n".join(lines)


def check_heuristic(
    start: Hashable, *, most_states: int = 500_000, **parts: Any
) -> HeuristicCheck[Any]:
    """Whether h is admissible and consistent on every state that can be reached.

    >>> line = {"moves": lambda n: [(n + 1, 1)] * (n < 3), "goal": 3}
    >>> print(check_heuristic(0, **line, heuristic=[3, 0, 1, 0].__getitem__))
    admissible on all 4 states
    not consistent: h(0) = 3, but the move to 1 and h there add up to 1
    """
    problem = problem_from(start, parts)
    states, numbers = [problem.start], {problem.start: 0}
    h, inconsistency = [checked_estimate(problem.heuristic, problem.start)], None
    back: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)  # -1 is behind all goals.
    for number, state in enumerate(states):
        if problem.is_goal(state):
            back[-1].append((number, 0))
            if not inconsistency and _above(h[number], 0):
                inconsistency = Breach(state, h[number], 0)
        for child, step in checked_moves(problem.moves, state):
            if (to := numbers.setdefault(child, len(states))) == len(states):
                states.append(child)
                h.append(checked_estimate(problem.heuristic, child))
            back[to].append((number, step))
            if not inconsistency and _above(h[number], step + h[to]):
                inconsistency = Breach(state, h[number], step + h[to], child)
        if len(states) > most_states:
            raise LimitError(f"a heuristic is tested on at most {most_states:,} states")
    from_goals = Problem(-1, back.__getitem__, lambda _: False)
    run = BestFirst(from_goals, Order(by_cost=1, reopen=IF_CHEAPER), None, False)
    run.advance(len(states) + 2)
    distances: Any = run.store.marks
    breaches = (Breach(s, h[n], distances.get(n, inf)) for n, s in enumerate(states))
    overestimate = next((b for b in breaches if _above(b.estimate, b.most)), None)
    return HeuristicCheck(len(states), overestimate, inconsistency, problem.show)


def _above(estimate: float, most: float) -> bool:
    return estimate > most and not isclose(estimate, most, rel_tol=1e-12)
