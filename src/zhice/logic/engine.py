"""What every way of settling a set of clauses has in common, and how they share the time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from time import perf_counter, thread_time

from zhice.budget import Meter, Stop
from zhice.logic.calculus import Clause
from zhice.logic.models import Model
from zhice.logic.terms import Literals

_TURN_SECONDS = 0.01
_HEAD_START = 0.05  # So that a small problem always gets the same proof.


class Saturated:
    """A complete strategy has made every inference."""


Finding = Clause | Model | Saturated


class Engine:
    """A search that can be paused. It counts the clauses that it has `generated`."""

    def __init__(self, clauses: Sequence[Clause], name: str) -> None:
        self.clauses, self.name = clauses, name
        self.generated = 0

    @cached_property
    def given(self) -> set[Literals]:
        """The clauses that its proofs may start from."""
        return {clause.literals for clause in self.clauses}

    @property
    def size(self) -> int:
        """About how many bytes it holds."""
        raise NotImplementedError

    def run(self) -> Iterator[Finding | None]:
        """Yields each answer, refutation or model that it finds, and None often in between."""
        raise NotImplementedError


class Race:
    """Engines that take turns, each for its share of the time. None loses its work."""

    def __init__(self, shares: Mapping[Engine, float]) -> None:
        self._shares = shares
        self._runs = {engine: engine.run() for engine in shares}
        self._used = {engine: _HEAD_START * bool(i) for i, engine in enumerate(shares)}

    @property
    def generated(self) -> int:
        return sum(engine.generated for engine in self._shares)

    def leave_only(self, engine: Engine) -> None:
        self._runs = {engine: self._runs[engine]}

    def next(self, meter: Meter) -> tuple[Engine, Finding] | Stop:
        """The next finding of any engine, or why there is none."""
        while self._runs:
            engine = min(self._runs, key=self._used.__getitem__)
            others = [other for other in self._shares if other is not engine]
            count, size = self.generated - engine.generated, sum(other.size for other in others)
            started, end = thread_time(), perf_counter() + _TURN_SECONDS
            for finding in self._runs[engine]:
                if finding is not None:
                    return engine, finding
                if stop := meter.exceeded(count=count + engine.generated, size=size + engine.size):
                    return stop
                if perf_counter() > end:
                    break
            else:
                del self._runs[engine]
            self._used[engine] += (thread_time() - started) / self._shares[engine]
        return Stop.EXHAUSTED
