"""Whole lists of rules, bred by a genetic algorithm: the Pittsburgh approach."""

from __future__ import annotations

from functools import reduce
from operator import and_
from random import Random
from typing import NamedTuple

import numpy as np

from zhice.explain import Step
from zhice.learn.coding import Examples, as_flags
from zhice.learn.rules import Conditions, RuleList, Settings, cover, joined, listed
from zhice.optimize.selection import tournament

_POPULATION, _GENERATIONS, _PATIENCE = 30, 400, 40
_ROWS = 10_000  # More rows than this choose no better rules.
_TRIES = 6  # Random tests, of which a new rule takes the best.
_MOST_RULES = 100


class _Rule(NamedTuple):
    conditions: Conditions
    rows: int


class _Individual(NamedTuple):
    """`cost` counts the rows that are `wrong`, and a price for each rule and condition."""

    cost: float
    rules: list[_Rule]
    wrong: int


class _Breeder:
    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.examples, self.random = examples, Random(int(settings.seed))
        self.everything, self.fewest = cover(examples, {}), settings.min_rows
        self.most_rules = (settings.max_rules or _MOST_RULES) - 1
        self.longest = settings.max_conditions or len(examples.attributes)
        self.price = 0.1

    def judged(self, rules: list[_Rule]) -> _Individual:
        """Each rule gives its rows' commonest class. One that decides too few is dropped."""
        left, wrong, kept = self.everything, 0, list[_Rule]()
        for rule in rules:
            rows = rule.rows & left
            if rule.conditions and rows.bit_count() >= self.fewest and len(kept) < self.most_rules:
                left, wrong = left ^ rows, wrong | self._minority(rows)
                kept.append(rule)
        wrong |= self._minority(left)
        size = sum(1 + len(rule.conditions) for rule in kept)
        return _Individual(wrong.bit_count() + self.price * size, kept, wrong)

    def _minority(self, rows: int) -> int:
        return rows ^ max([rows & members for members in self.examples.of_class], key=int.bit_count)

    def child(self, mother: _Individual, father: _Individual) -> _Individual:
        random, rules = self.random, mother.rules.copy()
        at, kind = random.randint(0, len(rules)), random.random()
        if kind < 0.15:  # Crossover: the head of one list, and the tail of the other.
            rules[at:] = father.rules[max(0, at - random.randint(0, 2)) :]
        elif kind < 0.25 and father.rules:
            rules.insert(at, random.choice(father.rules))
        elif kind < 0.5 or at == len(rules):
            rules.insert(at, self._new_rule(mother, at))
        elif kind < 0.58:
            del rules[at]
        elif kind < 0.66:
            rules.insert(random.randrange(len(rules)), rules.pop(at))
        else:
            rules[at] = self._changed(rules[at])
        return self.judged(rules)

    def _new_rule(self, parent: _Individual, at: int) -> _Rule:
        """A rule around a row that the parent gets wrong, for this place in its list."""
        examples, row = self.examples, self._row_of(parent.wrong)
        rows = reduce(and_, (~rule.rows for rule in parent.rules[:at]), self.everything)
        alike = examples.of_class[examples.y[row]]
        mended, spoiled = parent.wrong & alike, ~parent.wrong & ~alike
        tests: list[tuple[int, int]] = []

        def worth(test: tuple[int, int]) -> float:
            kept = rows & examples.having(*test)
            gained = (kept & mended).bit_count()
            return float(gained / (gained + (kept & spoiled).bit_count() + 4))

        while len(tests) < min(self.longest, 6) and (not tests or rows & spoiled):
            tests.append(max((self._test(row) for _ in range(_TRIES)), key=worth))
            rows &= examples.having(*tests[-1])
            if (
                2 * (rows & spoiled).bit_count()
                < (rows & mended).bit_count() * self.random.random()
            ):
                break
        return self._rule(joined(tests))

    def _changed(self, rule: _Rule) -> _Rule:
        """A condition more, one fewer, or one with a value or a bound changed."""
        random, conditions = self.random, dict(rule.conditions)
        place, kind = random.choice(list(conditions)), random.random()
        attribute, allowed = self.examples.attributes[place], conditions[place]
        if kind < 0.35:
            del conditions[place]
        elif attribute.ordered and kind > 0.6 and allowed > 1:
            low, high = (allowed >> 1 & -(allowed >> 1)).bit_length(), allowed.bit_length() - 1
            step = random.choice([-1, 1]) * int(attribute.size ** (random.random() ** 2))
            low, high = (low + step, high) if random.random() < 0.5 else (low, high + step)
            conditions[place] = allowed & 1 | _codes(max(1, low), min(high, attribute.size - 1))
        elif kind > 0.6:
            conditions[place] ^= 1 << int(self.examples.codes[self._row_of(0), place])
        if kind < 0.1 or (0.35 <= kind <= 0.6 and len(conditions) < self.longest):
            conditions = joined([*conditions.items(), self._test(self._row_of(rule.rows))])
        return self._rule(conditions)

    def _test(self, row: int) -> tuple[int, int]:
        """A random test that this row passes."""
        random, codes = self.random, self.examples.codes
        place = random.randrange(len(self.examples.attributes))
        attribute, own = self.examples.attributes[place], int(codes[row, place])
        other = int(codes[self._row_of(0), place]) or own
        if attribute.ordered and own:
            is_below = own < other or (own == other and random.random() < 0.5)
            return place, _codes(1, other) if is_below else _codes(other, attribute.size - 1)
        if other != own and not attribute.ordered and random.random() < 0.3:
            return place, attribute.everything & ~(1 << other | int(own > 0))
        return place, 1 << own

    def _row_of(self, rows: int) -> int:
        """One of these rows; or any, if there are none."""
        if not rows:
            return self.random.randrange(len(self.examples))
        places = as_flags(rows, len(self.examples)).nonzero()[0]
        return int(places[self.random.randrange(len(places))])

    def _rule(self, conditions: Conditions) -> _Rule:
        attributes = self.examples.attributes
        tested = {a: c for a, c in conditions.items() if c != attributes[a].everything}
        return _Rule(tested, cover(self.examples, tested))


def _codes(low: int, high: int) -> int:
    return (1 << high + 1) - (1 << low) if low <= high else 0


def evolved_rules(examples: Examples, settings: Settings) -> RuleList:
    rng = np.random.default_rng(settings.seed)
    breeder = _Breeder(examples.take(rng.permutation(len(examples))[:_ROWS]), settings)
    population = [breeder.judged([])]
    best, found_at = population[0], 0
    for generation in range(_GENERATIONS if examples.attributes else 0):
        if generation % 10 == 0:
            # The noisier the rows, the more a rule must get right to be believed.
            share = best.wrong.bit_count() / len(breeder.examples)
            breeder.price = 0.15 + min(share, 0.25) * len(breeder.examples) ** 0.5 / 5
            population = sorted((breeder.judged(p.rules) for p in population), key=lambda p: p.cost)
            best = population[0]
        mates = tournament(-np.array([p.cost for p in population]), 2 * _POPULATION, rng, size=3)
        brood = [breeder.child(population[a], population[b]) for a, b in mates.reshape(-1, 2)]
        distinct = {(p.cost, p.wrong): p for p in population + brood}
        population = sorted(distinct.values(), key=lambda p: p.cost)[:_POPULATION]
        if population[0].cost < best.cost:
            best, found_at = population[0], generation
            if settings.observe:
                found = f"{len(best.rules) + 1} rules get {best.wrong.bit_count():,} rows wrong"
                settings.observe(Step(f"Generation {generation + 1}: {found}"))
        if generation - found_at > _PATIENCE:
            break
    return RuleList("evolve", listed(examples, [r.conditions for r in best.rules], settings))
