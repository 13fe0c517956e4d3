"""The box that a condition lies in. Rules whose boxes do not meet need no solver."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from math import inf, nextafter
from operator import or_, xor
from typing import Any, NamedTuple

from zhice.expr import operators as ops
from zhice.expr.terms import Term
from zhice.expr.typed import Members

# Closed intervals of doubles, in order and apart. A text is its code.
Region = tuple[tuple[float, float], ...]

_DEEPEST = 60


class Box(NamedTuple):
    """A condition is false where a subject is known and outside its region.

    If the box is `exact`, the condition is true everywhere inside it.
    """

    regions: dict[Term, Region]
    exact: bool = False


class Codes:
    """Numbers that stand for texts."""

    def __init__(self) -> None:
        self._codes: dict[Any, float] = {}
        self.things: dict[float, Any] = {}

    def of(self, value: Any) -> float:
        if isinstance(value, float):
            return value
        code = self._codes.setdefault(value, float(len(self._codes)))
        self.things[code] = value
        return code


def bits(mask: int) -> Iterator[int]:
    """The places of the ones, lowest first."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def union(*regions: Iterable[tuple[float, float]]) -> Region:
    merged: list[tuple[float, float]] = []
    for low, high in sorted(interval for region in regions for interval in region):
        if merged and low <= nextafter(merged[-1][1], inf):
            low, high = merged[-1][0], max(high, merged.pop()[1])
        merged.append((low, high))
    return tuple(merged)


def complement(region: Region) -> Region:
    """
    >>> complement(((-inf, 1.0),))
    ((1.0000000000000002, inf),)
    """
    lows = [-inf, *(nextafter(high, inf) for _, high in region)]
    highs = [*(nextafter(low, -inf) for low, _ in region), inf]
    return tuple((a, b) for a, b in zip(lows, highs, strict=True) if a != inf and b != -inf)


def intersection(a: Region, b: Region) -> Region:
    return complement(union(complement(a), complement(b)))


class Boxes:
    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self._known: dict[tuple[Term, bool], Box] = {}

    def of(self, term: Term, holds: bool = True, depth: int = 0) -> Box:
        """The box of a truth, or of its negation."""
        if (term, holds) not in self._known:
            deep = depth > _DEEPEST
            self._known[term, holds] = Box({}) if deep else self._box(term, holds, depth + 1)
        return self._known[term, holds]

    def _box(self, term: Term, holds: bool, depth: int) -> Box:
        op, args = term.op, term.args
        if op is ops.negation:
            return self.of(args[0], not holds, depth)
        if op is ops.settle or (op is ops.surely and holds):
            return self.of(args[0], holds, depth)
        if op is ops.both or op is ops.either:
            (a, a_exact), (b, b_exact) = (self.of(arg, holds, depth) for arg in args)
            shared, exact = [subject for subject in a if subject in b], a_exact and b_exact
            if (op is ops.both) == holds:
                return Box(a | b | {s: intersection(a[s], b[s]) for s in shared}, exact)
            alike = len(a) == len(b) == len(shared) == 1
            return Box({s: union(a[s], b[s]) for s in shared}, exact and alike)
        if len(args) != 2 or not args[1].is_constant or args[1].value != args[1].value:
            return Box({})
        subject, at = args[0], self.codes.of(args[1].value)
        intervals: dict[object, tuple[float, float]] = {
            ops.equal: (at, at),
            ops.at_most: (-inf, at),
            ops.at_least: (at, inf),
            ops.less: (-inf, nextafter(at, -inf)),
            ops.greater: (nextafter(at, inf), inf),
        }
        if op not in intervals:
            return Box({})
        region: Region = (intervals[op],)
        if subject.op == "call" and isinstance(members := subject.value.function, Members):
            subject, region = subject.args[1], union((c, c) for c in map(self.codes.of, members))
        return Box({subject: region if holds else complement(region)}, exact=True)


def neighbours(boxes: Sequence[Box]) -> list[int]:
    """For each box, those that it meets, as bits. A sweep, since pairs would be too many."""
    everyone = (1 << len(boxes)) - 1
    meeting = [everyone] * len(boxes)
    owners: dict[Term, dict[Region, int]] = {}
    for place, box in enumerate(boxes):
        for subject, region in box.regions.items():
            group = owners.setdefault(subject, {})
            group[region] = group.get(region, 0) | 1 << place
    for group in owners.values():
        # Two intervals meet if one holds the other's start.
        starts = sorted({low for region in group for low, _ in region})
        spans = {
            region: [(bisect_left(starts, a), bisect_right(starts, b)) for a, b in region]
            for region in group
        }
        changes = [0] * (len(starts) + 1)
        for region, mask in group.items():
            for first, last in spans[region]:
                changes[first] ^= mask
                changes[last] ^= mask
        holding = list(accumulate(changes, xor))
        free = everyone ^ reduce(or_, group.values())
        for region, mask in group.items():
            met = reduce(or_, (reduce(or_, holding[a:b]) for a, b in spans[region]), free)
            for place in bits(mask):
                meeting[place] &= met
    return meeting
