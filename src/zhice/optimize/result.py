"""What a run found, and how it got there."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import isfinite, log10
from typing import Any, NamedTuple

from zhice.budget import Stop
from zhice.explain import Explanation, Line, Series, number_text


class Record(NamedTuple):
    """A new best, and how many evaluations had been made when it was found."""

    evaluations: int
    value: float
    violation: float = 0.0


def convergence(history: list[Record], end: int, name: str, unit: str) -> Series:
    """The best feasible value so far, as a logarithm if it spans several orders of magnitude."""
    kept = [record for record in history if not record.violation and isfinite(record.value)]
    values = [record.value for record in kept]
    if values and 0 < 1000 * min(values) < max(values):
        values, name = [log10(value) for value in values], f"log10 of {name}"
    corners = [record.evaluations for record in kept[1:] for _ in range(2)]
    x = [kept[0].evaluations, *corners, end] if kept else []
    line = Line("best so far", x, [value for value in values for _ in range(2)])
    return Series([line], unit, name, title="Convergence")


@dataclass(frozen=True)
class Result:
    """`x` is the best point and `fun` its value; they are None and NaN if no value was a number.

    If no point met the constraints, `x` is the one that came nearest, and `feasible` is false.
    """

    x: Any
    fun: float
    feasible: bool
    violation: float
    evaluations: int
    generations: int
    stop: Stop | None
    method: str
    seed: int
    history: list[Record] = field(repr=False)

    def plot(self) -> Series:
        return convergence(self.history, self.evaluations, "value", "evaluations")

    def explain(self) -> Explanation:
        steps = tuple(
            Explanation(f"after {count:,}: {_described(value, violation)}", kind="record")
            for count, value, violation in self.history[-10:]
        )
        return Explanation(str(self), steps, "optimum", "true" if self.feasible else "false")

    def __str__(self) -> str:
        found = "no point had a value that is a number"
        if self.x is not None:
            found = f"{_described(self.fun, self.violation)} at {self.x}"
        ending = f": {self.stop}" if self.stop else ""
        return f"{found} ({self.method}, {self.evaluations:,} evaluations{ending})"


def _described(value: float, violation: float) -> str:
    text = number_text(value, 8)
    return f"INFEASIBLE by {number_text(violation, 4)}, with {text}" if violation else text
