"""A pruned decision list, after Cohen's RIPPER (1995), with sets of values as its conditions.

Classes are taken from the rarest. Each rule is grown on two thirds of the rows and pruned on the
rest, and a set of rules is judged by its description length.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from math import ceil, log2
from operator import or_
from typing import NamedTuple

import numpy as np

from zhice.explain import Step
from zhice.learn.coding import Array, Examples, Rented, as_bits, as_places
from zhice.learn.rules import Conditions, RuleList, Settings, cover, joined, listed
from zhice.learn.splits import TINY, present, sort_by_share, tally
from zhice.learn.writing import describe

_SURPLUS = 64  # Bits past the shortest description at which adding rules stops.
_REVISIONS = 2
_LONGEST = 24
_GROWN_ON = 20_000  # More rows than this choose no better conditions.


def foil_gain(right: int, wrong: int, share: float) -> float:
    """The bits saved on the positive rows that are kept, where `share` of all were positive."""
    return right * log2(right / (right + wrong) / share) if right else 0.0


def _specialise(
    codes: Array, y: Array, rows: Array, sizes: Array, ordered: Array, most: int
) -> tuple[Array, Array]:
    """Add the test of most gain until no negative row is left: their attributes and their codes."""
    width, count = 1, 0
    for size in sizes:
        width = max(width, size)
    chosen, allowed = np.zeros(most, np.int64), np.zeros((most, width), np.bool_)
    order = np.zeros(width, np.int64)
    while count < most:
        counts, positives, best = tally(codes, y, rows, width, 2), 0, TINY
        for code in range(sizes[0]):
            positives += counts[0, code, 1]
        if positives in (0, len(rows)):
            break
        for a in range(len(sizes)):
            length = present(counts[a], 1 if ordered[a] else 0, sizes[a], order)
            if not ordered[a]:
                sort_by_share(counts[a], 1, order, length)
            # Numbers are tried from either end, and with or without the missing rows.
            has_missing = counts[a, 0, 1] > 0
            for way in range((4 if has_missing else 2) if ordered[a] else 1):
                downward, with_missing = way % 2 == 1, way // 2
                right, wrong = counts[a, 0, 1] * with_missing, counts[a, 0, 0] * with_missing
                taken = 0
                for place in range(length):
                    code = order[length - 1 - place if downward else place]
                    right, wrong = right + counts[a, code, 1], wrong + counts[a, code, 0]
                    gain = foil_gain(right, wrong, positives / len(rows))
                    if gain > best + TINY and not ordered[a]:
                        gain -= 0.5 * min(place, length - place - 2)  # A longer set fits by chance.
                    if gain > best + TINY and right + wrong < len(rows):
                        best, taken = gain, place + 1
                if taken:
                    chosen[count] = a
                    _allow(allowed[count], order, length, taken, sizes[a], ordered[a], downward)
                    if ordered[a]:
                        allowed[count, 0] = with_missing == 1
        if best == TINY:
            break
        kept = 0
        for row in rows:
            rows[kept] = row
            kept += allowed[count, codes[row, chosen[count]]]
        rows, count = rows[:kept], count + 1
    return chosen[:count], allowed[:count]


def _allow(
    allowed: Array, order: Array, length: int, taken: int, size: int, ordered: bool, downward: bool
) -> None:
    """Mark the first codes in `order`: as a range, or as the shorter of `in` and `not in`."""
    allowed[:] = False
    if ordered:
        above = length - taken if downward else taken
        last = (order[above - 1] + order[above] - 1) // 2 if 0 < above < length else 0
        for code in range(1, size):
            allowed[code] = taken == length or (code > last) == downward
    else:
        allowed[1:size] = taken > length - taken
        for place in range(length):
            allowed[order[place]] = place < taken


_SPECIALISE = Rented(_specialise)


class _Rule(NamedTuple):
    tests: Sequence[tuple[int, int]]
    rows: int
    bits: float


class _OneClass:
    """The rules that tell one class from the other rows that are left."""

    def __init__(self, examples: Examples, label: int, left: int, settings: Settings) -> None:
        self.examples, self.left, self.positives = examples, left, left & examples.of_class[label]
        self.negatives = left ^ self.positives
        self.y = (examples.y == label).view(np.uint8)
        self.random = np.random.default_rng([settings.seed, label])
        self.longest = settings.max_conditions or _LONGEST
        self.slots = int(examples.sizes.sum())
        self.sizes = self.positives.bit_count(), self.negatives.bit_count()

    def learn(self) -> list[_Rule]:
        rules = self._extended([])
        for _ in range(_REVISIONS if rules else 0):
            for place in range(len(rules)):
                rules[place] = self._revised(rules[place], rules[:place] + rules[place + 1 :])
            rules = self._extended(rules)
        return rules

    def _extended(self, rules: list[_Rule]) -> list[_Rule]:
        """Add rules for the rows not yet covered; then drop those that do not pay their way."""
        covered, spent = _union(rules), sum(rule.bits for rule in rules)
        shortest, failures = spent + self._exceptions(covered), 0
        while self.positives & ~covered and failures < 2:
            rule = self._grown([], *self._split(self.left & ~covered), by_precision=True)
            fresh = rule.rows & ~covered
            length = spent + rule.bits + self._exceptions(covered | fresh)
            if not rule.tests or self._margin(fresh) <= 0 or length > shortest + _SURPLUS:
                failures += 1
                continue
            rules.append(rule)
            covered, spent, shortest = covered | fresh, spent + rule.bits, min(shortest, length)
        for place in reversed(range(len(rules))):
            without = _union(rules[:place] + rules[place + 1 :])
            if self._exceptions(without) <= self._exceptions(covered) + rules[place].bits:
                covered = without
                del rules[place]
        return rules

    def _revised(self, rule: _Rule, others: list[_Rule]) -> _Rule:
        """The best of the rule, a new one, the rule grown further, and it with a test less."""
        covered = _union(others)
        growing, pruning = self._split(self.left & ~covered)
        rivals = [
            rule,
            self._grown([], growing, pruning),
            self._grown(rule.tests, growing, pruning),
        ]
        tests = list(rule.tests)
        rivals += [self._rule(tests[:at] + tests[at + 1 :]) for at in range(len(tests))]
        usable = (rival for rival in rivals if rival.tests)
        return min(usable, key=lambda rival: rival.bits + self._exceptions(covered | rival.rows))

    def _split(self, rows: int) -> tuple[int, int]:
        """Two thirds of each class to grow on, and the rest to prune on."""
        growing = np.zeros(len(self.y), np.bool_)
        for members in (rows & self.positives, rows & self.negatives):
            places = as_places(members, len(growing))
            share = min(2 / 3, _GROWN_ON / max(1, rows.bit_count()))
            size = ceil(len(places) * share)
            if share < 2 / 3 and size:  # A few of many are drawn sooner than all are shuffled.
                places = places[self.random.integers(len(places), size=size)]
            self.random.shuffle(places)
            growing[places[:size]] = True
        return (chosen := as_bits(growing)), rows ^ chosen

    def _grown(
        self,
        tests: Sequence[tuple[int, int]],
        growing: int,
        pruning: int,
        *,
        by_precision: bool = False,
    ) -> _Rule:
        examples = self.examples
        rows = as_places(growing & cover(examples, joined(tests)), len(examples))
        specialise = _SPECIALISE.for_cells(2 * len(rows) * len(examples.sizes) + 20 * self.slots)
        attributes, allowed = specialise(
            examples.codes,
            self.y,
            rows,
            examples.sizes,
            examples.ordered,
            self.longest - len(tests),
        )
        tests = [*tests, *zip(attributes.tolist(), map(as_bits, allowed), strict=True)]
        best, kept, is_judged = -np.inf, len(tests), bool(pruning & self.positives)
        for length, test in enumerate(tests if is_judged else (), 1):
            pruning &= examples.having(*test)
            worth = self._margin(pruning) / (pruning.bit_count() + 2 if by_precision else 1)
            if worth > best:
                best, kept = worth, length
        return self._rule(tests[:kept])

    def _rule(self, tests: Sequence[tuple[int, int]]) -> _Rule:
        conditions = joined(tests)
        count = len(conditions)
        # Half the bits that name the tests, since many other tests would do as well.
        bits = (log2(count + 1) + _choosing(count, max(self.slots, count))) / 2
        return _Rule(tests, cover(self.examples, conditions) & self.left, bits)

    def _margin(self, rows: int) -> int:
        return 2 * (rows & self.positives).bit_count() - rows.bit_count()

    def _exceptions(self, covered: int) -> float:
        """The bits that name the rows which the rules get wrong."""
        size, right = covered.bit_count(), (covered & self.positives).bit_count()
        if 2 * right < size:
            return np.inf
        return _choosing(right, size) + _choosing(self.sizes[0] - right, sum(self.sizes) - size)


def _choosing(some: int, among: int) -> float:
    """The bits that name some things among more."""
    rest = among - some
    return some * log2(among / some) + rest * log2(among / rest) if some and rest else 0.0


def _union(rules: Sequence[_Rule]) -> int:
    return reduce(or_, (rule.rows for rule in rules), 0)


def decision_list(examples: Examples, settings: Settings) -> RuleList:
    rules: list[Conditions] = []
    left = cover(examples, {})
    for label in np.argsort(examples.class_counts, kind="stable")[:-1].tolist():
        if examples.attributes:
            learned = _OneClass(examples, label, left, settings).learn()
            left &= ~_union(learned)
            for rule in learned:
                rules.append(joined(rule.tests))
                if settings.observe:
                    text = f"{examples.target.values[label]}: {describe(examples, rules[-1])}"
                    settings.observe(Step(text))
    return RuleList("list", listed(examples, rules, settings))
