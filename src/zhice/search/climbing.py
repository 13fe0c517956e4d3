"""Searches that keep one path and no OPEN: hill climbing, and generate-and-test."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from random import Random
from typing import Generic

from zhice.budget import Stop
from zhice.explain import Observer, Step
from zhice.search.problem import Problem, S, checked_estimate, checked_moves
from zhice.search.result import shown
from zhice.search.running import deep_size

Steps = Generator[None, None, Stop]


class Walk(Generic[S]):
    """A path that grows and shrinks. Each method yields after it expands a state."""

    compiled = False

    def __init__(
        self, problem: Problem[S], observe: Observer | None, method: Callable[[Walk[S]], Steps]
    ) -> None:
        self.problem, self.observe = problem, observe
        self.path: list[tuple[S, float]] = []
        self.seen: set[S] = set()
        self.count = self.generated = 0
        self._bytes, self._steps = 300 + deep_size(problem.start), method(self)

    def size(self, quota: int) -> float:
        return len(self.seen) * self._bytes * (1 + self.generated / (self.count + 1))

    def advance(self, quota: int) -> Stop | None:
        try:
            for _ in range(quota):
                next(self._steps)
        except StopIteration as ended:
            return Stop(ended.value)
        return None

    def solution(self) -> tuple[list[S], float]:
        return [state for state, _ in self.path], self.path[-1][1]

    def enter(self, state: S, cost: float, how: str) -> bool:
        """Extend the path, and say whether it has reached a goal."""
        self.path.append((state, cost))
        self.seen.add(state)
        if self.observe:
            h = shown(self.problem.heuristic(state))
            self.observe(Step(f"{how} {self.problem.show(state)} (h={h})"))
        return self.problem.is_goal(state)

    def onward(self) -> list[tuple[S, float]]:
        """The states one move on that were not seen, each with its cost from the start."""
        state, cost = self.path[-1]
        moves = checked_moves(self.problem.moves, state)
        self.count, self.generated = self.count + 1, self.generated + len(moves)
        return [(child, cost + step) for child, step in moves if child not in self.seen]


def every_path(walk: Walk[S], deepest: float) -> Steps:
    """Generate each path without a loop, and test where it ends."""
    choices: list[Iterator[tuple[S, float]]] = [iter([(walk.problem.start, 0)])]
    stop = Stop.EXHAUSTED
    while choices:
        while len(walk.path) >= len(choices):
            walk.seen.remove(walk.path.pop()[0])
        if (choice := next(choices[-1], None)) is None:
            choices.pop()
        elif walk.enter(*choice, "Test"):
            return Stop.FOUND
        elif len(walk.path) > deepest:
            stop = Stop.DEPTH
        else:
            choices.append(iter(walk.onward()))
            yield
    return stop


def climb(
    walk: Walk[S],
    *,
    backtrack: bool,
    jumps: int,
    restarts: int,
    random_start: Callable[[Random], S] | None,
    seed: int,
) -> Steps:
    """Take the move that lowers h most. When none does: back up, else jump, else start again."""
    problem, random = walk.problem, Random(seed)
    for attempt in range(restarts + 1):
        walk.path, walk.seen = [], set()
        start = random_start(random) if attempt and random_start else problem.start
        if walk.enter(start, 0, "Restart at" if attempt else "Start at"):
            return Stop.FOUND
        # From the same start, only a random choice among the better moves can end elsewhere.
        shuffle = random.shuffle if attempt and not random_start else None
        for jump in range(jumps + 1):
            if jump:
                walk.seen = set()
                for _ in range(random.randint(2, 2 + jump)):
                    if not (options := walk.onward()):
                        break
                    if walk.enter(*random.choice(options), "Jump to"):
                        return Stop.FOUND
                    yield
            if (yield from _descend(walk, backtrack, shuffle)):
                return Stop.FOUND
    return Stop.STUCK


def _descend(
    walk: Walk[S], backtrack: bool, shuffle: Callable[[list[tuple[S, float]]], None] | None
) -> Generator[None, None, bool]:
    def height(choice: tuple[S, float]) -> float:
        return checked_estimate(walk.problem.heuristic, choice[0])

    untried: list[tuple[int, S, float]] = []
    while True:
        here = height(walk.path[-1])
        better = sorted((c for c in walk.onward() if height(c) < here), key=height)
        if shuffle:
            shuffle(better)
        untried += [(len(walk.path), *c) for c in reversed(better if backtrack else better[:1])]
        while untried and untried[-1][1] in walk.seen:
            untried.pop()
        if untried:
            length, state, cost = untried.pop()
            del walk.path[length:]
            if walk.enter(state, cost, "Climb to" if better else "Back up, and climb to"):
                return True
        else:
            yield
            return False
        yield
