"""Cases made of the values that a base turns on. A guess can show a thing, but never prove one."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise
from math import ceil, floor, inf, isfinite, nan, nextafter
from random import Random
from typing import Any

from zhice.decide.plan import Plan
from zhice.expr import operators as ops
from zhice.expr.calendar import LAST_DAY
from zhice.expr.terms import Term
from zhice.tables import Domain
from zhice.verify.regions import Box, Codes

Inputs = dict[str, Any]  # As terms hold them.

_SOME_DAY = float(date(2026, 1, 1).toordinal())
_COMPARISONS = (ops.less, ops.greater, ops.at_most, ops.at_least, ops.equal)


def input_of(subject: Term) -> str | None:
    """The input that a term is, with or without its default."""
    while subject.op is ops.fill:
        subject = subject.args[0]
    return subject.value if subject.op == "input" else None


def shortened(number: float, digits: int = 10) -> float:
    """A number without the tolerance that a comparison added to it."""
    return float(f"{number:.{digits}g}") + 0.0


class Guesser:
    """`marks` are each input's telling values: the bounds in its tests, and those next to them."""

    def __init__(self, plans: Sequence[Plan], domains: Mapping[str, Domain], codes: Codes) -> None:
        self.domains, self.codes, self.random = domains, codes, Random(0)
        bounds: dict[str | None, set[Any]] = {name: set() for name in domains}
        terms = [term for plan in plans for term in plan.terms]
        for term in terms:
            if term.op in _COMPARISONS and term.args[1].is_constant:
                bounds.setdefault(input_of(term.args[0]), set()).add(term.args[1].value)
        texts = sorted({t.value for t in terms if t.is_constant and isinstance(t.value, str)})
        self.marks = {name: _marks(d, bounds[name], texts) for name, d in domains.items()}
        self.plain = {name: _plainest(self.marks[name], d) for name, d in domains.items()}
        self.telling: list[Inputs] = []  # Cases that have shown something already.

    def variation(self, near: Mapping[str, Any]) -> Inputs:
        """This case or a telling one, with some inputs drawn again."""
        base, share = self.random.choice([near, *self.telling]), self.random.random()
        return {n: self.value(n) if self.random.random() < share else base[n] for n in self.domains}

    def case(self, *boxes: Box) -> Inputs:
        """A complete case, inside the boxes as far as they bound inputs."""
        case = {name: self.value(name) for name in self.domains}
        for box in boxes:
            for subject, region in box.regions.items():
                if (name := input_of(subject)) and region:
                    self._move(case, name, *self.random.choice(region))
        return case

    def value(self, name: str) -> Any:
        domain, marks, random = self.domains[name], self.marks[name], self.random
        if domain.values or not (domain.numeric or domain.kind == "date") or random.random() < 0.4:
            return random.choice(marks)
        if domain.kind == "date":
            number = random.choice(marks) + random.randint(-1, 1) * int(
                10 ** random.uniform(0, 4.3)
            )
        elif domain.high - domain.low < inf and random.random() < 0.5:
            number = shortened(random.uniform(domain.low, domain.high), 3)
        else:
            number = shortened(random.choice([1, 1, 1, -1]) * 10 ** random.uniform(-1, 6), 2)
        number = float(round(number)) if domain.kind == "integer" else number
        return number if domain.in_range(number) else random.choice(marks)

    def _move(self, case: Inputs, name: str, low: float, high: float) -> None:
        marks = self.marks[name]
        if self.domains[name].kind == "text":
            if low == high and self.codes.things.get(low) in marks:
                case[name] = self.codes.things[low]
        elif low <= case[name] <= high and self.random.random() < 0.5:
            return
        elif (first := bisect_left(marks, low)) < (last := bisect_right(marks, high)):
            # Rules overlap least at their edges.
            case[name] = marks[
                self.random.choice([first, last - 1, self.random.randrange(first, last)])
            ]


def _plainest(marks: list[Any], domain: Domain) -> Any:
    if domain.kind == "bool":
        return 0.0
    if domain.kind == "date":
        return min(marks, key=lambda day: abs(day - _SOME_DAY))
    if not isinstance(marks[0], float):
        return marks[0]
    return min(marks, key=lambda mark: (mark <= 0, len(repr(mark)), abs(mark)))


def _marks(domain: Domain, bounds: set[Any], texts: list[str]) -> list[Any]:
    if domain.kind == "bool":
        return [0.0, 1.0]
    if domain.values and not domain.other:
        return list(domain.values) if domain.kind == "text" else sorted(domain.values)
    if domain.kind == "text":
        named = sorted(bound for bound in bounds if isinstance(bound, str))
        joined = [f"{a} {b}" for a, b in pairwise(texts[:20])]
        words = dict.fromkeys([*domain.values, "other", *named, *texts[:50], *joined])
        return [word for word in words if word and word == str(word).strip()]
    if not domain.numeric and domain.kind != "date":
        return [nan]
    ends = [domain.low, domain.high, 0.0]
    if domain.kind == "date":
        ends = [day for day in (*ends, _SOME_DAY) if 1 < day < LAST_DAY]
    tested = sorted({n for n in (*bounds, *ends) if isinstance(n, float) and isfinite(n)})
    points = sorted({n if len(repr(n)) < 13 or n % 1 == 0 else shortened(n) for n in tested})
    near = {n + step for n in points for step in (-1, 0, 1)}
    near |= {shortened((a + b) / 2) for a, b in pairwise(points)}
    if domain.kind != "number":
        near = {float(whole(n)) for n in near for whole in (floor, ceil)}
    marks = sorted({n if n % 1 == 0 else shortened(n, 15) for n in near})
    return [mark for mark in marks if domain.in_range(mark)] or [nextafter(domain.high, domain.low)]
