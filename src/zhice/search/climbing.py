"""Hill climbing: one path, and no OPEN."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass
from random import Random
from typing import Generic

from zhice.budget import Stop
from zhice.explain import Observer, Step
from zhice.search.problem import Problem, S, checked_estimate, checked_moves
from zhice.search.result import shown
from zhice.search.running import deep_size

Climbing = Generator[None, None, bool]  # Yields after each expansion; returns if it found a goal.


@dataclass
class Climb(Generic[S]):
    """Take the move that lowers h most. When none does: back up, else jump, else start again."""

    problem: Problem[S]
    observe: Observer | None
    backtrack: bool = False
    jumps: int = 0
    restarts: int = 0
    random_start: Callable[[Random], S] | None = None
    seed: int = 0
    compiled = False

    def __post_init__(self) -> None:
        self.path: list[tuple[S, float]] = []
        self.seen: set[S] = set()
        self.count = self.generated = 0
        self._random, self._steps = Random(self.seed), self._attempts()

    def size(self) -> float:
        held = max(len(self.seen), len(self.path)) * (1 + self.generated / (self.count + 1))
        return held * (200 + deep_size(self.problem.start))

    def advance(self, quota: int) -> Stop | None:
        try:
            for _ in range(quota):
                next(self._steps)
        except StopIteration as ended:
            return Stop.FOUND if ended.value else Stop.STUCK
        return None

    def solution(self) -> tuple[list[S], float]:
        return [state for state, _ in self.path], self.path[-1][1]

    def _attempts(self) -> Climbing:
        for attempt in range(self.restarts + 1):
            self.path, self.seen, elsewhere = [], set(), self.random_start
            start = elsewhere(self._random) if attempt and elsewhere else self.problem.start
            if self._enter(start, 0, "Restart at" if attempt else "Start at"):
                return True
            # From the same start, only a random choice among the better moves can end elsewhere.
            shuffled = attempt > 0 and not elsewhere
            for jump in range(self.jumps + 1):
                if (jump and (yield from self._jump(jump))) or (yield from self._descend(shuffled)):
                    return True
        return False

    def _jump(self, number: int) -> Climbing:
        """A few random moves, which may be more with each jump."""
        self.seen = {self.path[-1][0]}
        for _ in range(self._random.randint(2, 2 + number)):
            options = self._onward()
            if options and self._enter(*self._random.choice(options), "Jump to"):
                return True
            yield
        return False

    def _descend(self, shuffled: bool) -> Climbing:
        untried: list[tuple[int, S, float]] = []
        while True:
            here = self._height(self.path[-1])
            better = sorted((c for c in self._onward() if self._height(c) < here), key=self._height)
            if shuffled:
                self._random.shuffle(better)
            kept = better if self.backtrack else better[:1]
            untried += [(len(self.path), *choice) for choice in reversed(kept)]
            while untried and untried[-1][1] in self.seen:
                untried.pop()
            if not untried:
                yield
                return False
            length, state, cost = untried.pop()
            del self.path[length:]
            if self._enter(state, cost, "Climb to" if better else "Back up, and climb to"):
                return True
            yield

    def _height(self, choice: tuple[S, float]) -> float:
        return checked_estimate(self.problem.heuristic, choice[0])

    def _enter(self, state: S, cost: float, how: str) -> bool:
        """Extend the path, and say whether it has reached a goal."""
        self.path.append((state, cost))
        self.seen.add(state)
        if self.observe:
            h = shown(self._height(self.path[-1]))
            self.observe(Step(f"{how} {self.problem.show(state)} (h={h})"))
        return self.problem.is_goal(state)

    def _onward(self) -> list[tuple[S, float]]:
        """The states one move on that were not seen, each with its cost from the start."""
        state, cost = self.path[-1]
        moves = checked_moves(self.problem.moves, state)
        self.count, self.generated = self.count + 1, self.generated + len(moves)
        return [(child, cost + step) for child, step in moves if child not in self.seen]
