"""Limits on a solver's time, work and memory, and the reasons why a run stops."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from math import inf
from time import monotonic


class Stop(StrEnum):
    """Why a run ended. Only `FOUND` and `EXHAUSTED` say anything about the problem itself."""

    FOUND = "found"
    EXHAUSTED = "nothing left to try"
    TIME = "time limit"
    COUNT = "count limit"
    MEMORY = "memory limit"
    DEPTH = "depth limit"
    WIDTH = "width limit"
    STUCK = "local minimum"
    STAGNANT = "no more improvement"
    CONVERGED = "no diversity left"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True, slots=True, kw_only=True)
class Budget:
    """What a run may spend. `count` is in the solver's own unit: nodes, clauses or firings.

    >>> meter = Budget(count=10).start()
    >>> meter.exceeded(count=9), str(meter.exceeded(count=10))
    (None, 'count limit')
    """

    seconds: float = inf
    count: float = inf
    megabytes: float = inf

    def start(self) -> Meter:
        return Meter(self, monotonic())


@dataclass(frozen=True, slots=True)
class Meter:
    """A budget whose clock is running."""

    budget: Budget
    started: float

    @property
    def elapsed(self) -> float:
        return monotonic() - self.started

    def exceeded(self, *, count: float = 0, size: float = 0) -> Stop | None:
        """The limit that is reached, given the work so far and the bytes that the solver holds.

        The solver states its own size: the process's would charge it for other threads' work.
        """
        if count >= self.budget.count:
            return Stop.COUNT
        if size >= self.budget.megabytes * 2**20:
            return Stop.MEMORY
        return Stop.TIME if self.elapsed >= self.budget.seconds else None
