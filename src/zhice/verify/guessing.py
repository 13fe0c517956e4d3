"""Cases made of the values that a base turns on. A guess can show a thing, but never prove one."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from itertools import islice, pairwise
from math import ceil, floor, inf, isfinite, nan, nextafter
from random import Random
from typing import Any

from zhice.expr import operators as ops
from zhice.expr.calendar import LAST_DAY
from zhice.expr.described import Aggregate
from zhice.expr.terms import Term, ordered
from zhice.expr.typed import decoded
from zhice.tables import Domain, read_cell
from zhice.verify.calls import function_of, lookups
from zhice.verify.regions import Box, Codes

Inputs = dict[str, Any]  # As terms hold them.

_SOME_DAY = float(date(2026, 1, 1).toordinal())
_ROWS = [0, 1, 1, 1, 2, 2, 3, 5, 12, 60]
_KEYS = 50
_DAYS_AWAY = [0, -365, 365, -3653, 3652, -14610, 14610]
_COMPARISONS = (ops.less, ops.greater, ops.at_most, ops.at_least, ops.equal)


def input_of(subject: Term) -> str | None:
    """The input that a term is, with or without its default."""
    while subject.op is ops.fill:
        subject = subject.args[0]
    return subject.value if subject.op == "input" else None


def as_given(value: Any, domain: Domain) -> Any:
    if domain.kind == "bool":
        return None if value != value else value == 1.0
    return decoded(value, domain)


def shortened(number: float, digits: int = 10) -> float:
    """A number without the tolerance that a comparison added to it."""
    return float(f"{number:.{digits}g}") + 0.0


class Guesser:
    """`marks` are each input's telling values: the bounds in its tests, and those next to them."""

    def __init__(self, terms: Sequence[Term], domains: Mapping[str, Domain], codes: Codes) -> None:
        self.domains, self.codes, self.random = domains, codes, Random(0)
        bounds: dict[str | None, set[Any]] = {name: set() for name in domains}
        for term in terms:
            if term.op in _COMPARISONS and term.args[1].is_constant:
                bounds.setdefault(input_of(term.args[0]), set()).add(term.args[1].value)
        for term, lookup in lookups(terms):
            for key in islice(lookup.matches, _KEYS):
                for arg, part in zip(term.args[1:], key, strict=True):
                    bounds.setdefault(input_of(arg), set()).add(part)
        texts = sorted({t.value for t in terms if t.is_constant and isinstance(t.value, str)})
        self.marks = {name: _marks(d, bounds[name], texts) for name, d in domains.items()}
        inner = [t for f in map(function_of, terms) if isinstance(f, Aggregate) for t in f.each]
        self._cells: dict[str, Guesser] = {
            name: Guesser(ordered(inner), dict(domain.columns), codes)
            for name, domain in domains.items()
            if domain.columns
        }
        for name, cells in self._cells.items():
            self.marks[name] = [self._rows(name, [cells.plain] * count) for count in (1, 0, 2)]
        self.plain: Inputs = {name: _plainest(self.marks[name], d) for name, d in domains.items()}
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
        if cells := self._cells.get(name):
            return self._rows(name, [cells.case() for _ in range(random.choice(_ROWS))])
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

    def plainest(
        self, case: Inputs, names: Sequence[str], works: Callable[[Inputs], bool]
    ) -> Inputs:
        """The case with a plain value for each of these inputs that does not need another."""
        dates = [name for name in names if self.domains[name].kind == "date"]
        for name in (*names, *dates):  # A date may have to wait for the one it is measured from.
            plain, domain = self.plain[name], self.domains[name]
            values = [plain + days for days in _DAYS_AWAY] if name in dates else [plain]
            if domain.columns:
                values = self.marks[name]
            elif domain.kind == "text" and case[name] not in domain.values:
                values.append("other")  # The solver may have hit on a word meant for another name.
            if case[name] != plain:
                case = next(filter(works, (case | {name: v} for v in values)), case)
        return case

    def _rows(self, name: str, rows: Sequence[Inputs]) -> Any:
        domain = self.domains[name]
        return read_cell([[as_given(row[c], d) for c, d in domain.columns] for row in rows], domain)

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
