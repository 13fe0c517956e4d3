"""The active clauses, indexed by their literals, and what they make redundant."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations

from zhice.logic.calculus import Clause, without
from zhice.logic.index import PathIndex, Trie, members
from zhice.logic.terms import (
    EQUALS,
    Compound,
    Literal,
    Literals,
    Substitution,
    instance,
    match,
    readings,
)

_MOST_TRIES = 300  # Subsumption is NP-complete, and to miss one is safe.
_TALLY_BITS = 512
_MOST_CONDENSED = 12


def subsumes(general: Literals, special: Literals) -> Substitution | None:
    """A substitution that turns the literals of one clause into distinct literals of another."""
    if len(general) > len(special):
        return None
    choices = []
    for positive, pattern in general:
        fits = []
        for j, (sign, atom) in enumerate(special):
            if sign is positive and atom[0] == pattern[0]:
                for reading in readings(atom):
                    sigma: Substitution = {}
                    if match(pattern, reading, sigma):
                        fits.append((1 << j, sigma))
        if not fits:
            return None
        choices.append(fits)
    choices.sort(key=len)
    stack: list[tuple[int, int, Substitution]] = [(0, 0, {})]
    for _ in range(_MOST_TRIES + len(general)):
        if not stack:
            break
        level, used, sigma = stack.pop()
        if level == len(choices):
            return sigma
        for bit, more in choices[level]:
            if not used & bit and (both := more | sigma).items() >= more.items():
                stack.append((level + 1, used | bit, both))
    return None


def condensed(clause: Clause) -> Clause:
    """A factor that subsumes the clause, and so says the same. Or else, the clause itself."""
    literals = clause.literals
    for i, j in permutations(range(len(literals)) if len(literals) <= _MOST_CONDENSED else (), 2):
        (sign, atom), (other_sign, other) = literals[i], literals[j]
        sigma: Substitution = {}
        if sign is other_sign and atom[0] == other[0] and match(atom, other, sigma):
            fewer = tuple(dict.fromkeys(instance(literals, sigma)))
            if len(fewer) < len(literals) and set(fewer) <= set(literals):
                return Clause(fewer, "condense", (clause,), (sigma,))
    return clause


def _flipped(literals: Literals, i: int) -> Literals:
    return ((not literals[i][0], literals[i][1]), *without(literals, i))


def _cut(clause: Clause, i: int, knife: Clause, sigma: Substitution) -> Clause:
    return Clause(without(clause.literals, i), "cut", (knife, clause), (sigma, {}))


class ClauseSet:
    """Each clause has a run of bits, one for each literal, and then a guard bit.

    Adding 1 to a run carries into its guard only if all of its bits are set, and adding a full run
    carries if any is. So one addition turns a set of literals into the set of all the clauses that
    have only such literals, or have at least one.
    """

    def __init__(self) -> None:
        self.size = 0
        self._owners: list[Clause] = []
        self._atoms = PathIndex(), PathIndex()
        self._units: Trie[Clause] = Trie()
        self._tallies: dict[Clause, int] = {}
        self._marks: dict[tuple[str, int], int] = {}
        self._firsts = self._runs = self._guards = 0
        self._eligible = self._unit_bits = 0

    def add(self, clause: Clause, eligible: list[int]) -> None:
        """Add a clause. Only its `eligible` literals will be offered for resolution."""
        literals = clause.literals
        clause.bit = start = len(self._owners)
        self._owners += [clause] * (len(literals) + 1)
        for bit, (positive, atom) in enumerate(literals, start):
            self.size += self._atoms[positive].add(atom, 1 << bit) * (400 + start // 4)
        self._tallies[clause] = self._tally(literals)
        self._firsts |= 1 << start
        self._runs |= (1 << len(literals)) - 1 << start
        self._guards |= 1 << start + len(literals)
        self._eligible |= sum(1 << i for i in eligible) << start
        if len(literals) == 1:
            self._unit_bits |= 1 << start
            for reading in readings(literals[0][1]):
                self._units.add(reading, clause)

    def remove(self, clause: Clause) -> None:
        others = ~((2 << len(clause.literals)) - 1 << clause.bit)
        self._guards &= others
        self._eligible &= others
        clause.bit = -1

    def partners(self, literal: Literal, *, units: bool = False) -> Iterator[tuple[Clause, int]]:
        """The eligible literals that may resolve with this one."""
        found = self._atoms[not literal[0]].find(literal[1], True, True) & self._eligible
        for bit in members(found & self._unit_bits if units else found):
            yield self._owners[bit], bit - self._owners[bit].bit

    def by_units(self, clause: Clause, *, cut: bool = True) -> Clause | None:
        """The clause without the literals that a unit denies, or None if a unit subsumes it."""
        for i in range(len(clause.literals) - 1, -1, -1):
            positive, atom = clause.literals[i]
            for unit, sigma in self._units.matches(atom):
                if unit.bit >= 0:
                    if unit.literals[0][0] is positive:
                        return None
                    if cut:
                        clause = _cut(clause, i, unit, sigma)
                        break
        return clause

    def reduced(self, clause: Clause, *, cut: bool) -> Clause | None:
        """None if a longer clause than a unit subsumes this one. Or else, one that lacks a literal
        if a resolvent or a factor subsumes it. Or else, the clause itself.
        """
        literals, covered = clause.literals, 0
        if len(literals) < 2:
            return clause
        for positive, atom in literals:
            covered |= self._find(positive, atom, general=True)
        covered &= ~self._unit_bits
        lacks = ~self._tally(literals)
        for other in self._within(covered + self._firsts & self._guards, lacks):
            if subsumes(other.literals, literals) is not None:
                return None
        for i, (positive, atom) in enumerate(literals if cut else ()):
            if denied := self._find(not positive, atom, general=True) & ~self._unit_bits:
                flipped = _flipped(literals, i)
                found = (covered | denied) + self._firsts & self._with_any(denied)
                for knife in self._within(found, lacks):
                    if (sigma := subsumes(knife.literals, flipped)) is not None:
                        return _cut(clause, i, knife, sigma)
        return condensed(clause) if cut else clause

    def remove_subsumed(self, clause: Clause) -> Iterator[Clause]:
        """Remove the clauses that a new one subsumes or shortens, and yield the shortened ones."""
        literals, needs = clause.literals, self._tally(clause.literals)
        having = [self._with_any(self._find(*literal, general=False)) for literal in literals]
        for k in range(-1, len(literals)):  # Which literal is denied; at first, none.
            found = self._guards
            for i, bits in enumerate(having):
                found &= bits if i != k else found
            if k >= 0 and found:
                positive, atom = literals[k]
                found &= self._with_any(self._find(not positive, atom, general=False))
            for bit in members(found):
                old = self._owners[bit]
                if needs & ~self._tallies[old]:
                    continue
                if k < 0:
                    if subsumes(literals, old.literals) is not None:
                        self.remove(old)
                elif shorter := _shortened(old, clause, literals[k]):
                    self.remove(old)
                    yield shorter

    def _tally(self, literals: Literals) -> int:
        """A bit for the first use of each predicate, another for its second, and so on."""
        uses: dict[str, int] = {}
        tally, marks = 0, self._marks
        for _, atom in literals:
            uses[atom[0]] = nth = uses.get(atom[0], 0) + 1
            tally |= 1 << marks.setdefault((atom[0], nth), len(marks) % _TALLY_BITS)
        return tally

    def _within(self, guards: int, lacks: int) -> list[Clause]:
        found = [self._owners[bit] for bit in members(guards)]
        return [clause for clause in found if not self._tallies[clause] & lacks]

    def _with_any(self, bits: int) -> int:
        return bits + self._runs & self._guards

    def _find(self, positive: bool, atom: Compound, *, general: bool) -> int:
        find = self._atoms[positive].find
        found = find(atom, general, not general)
        return found | find(readings(atom)[1], general, not general) if atom[0] == EQUALS else found


def _shortened(clause: Clause, knife: Clause, edge: Literal) -> Clause | None:
    for i, (positive, atom) in enumerate(clause.literals):
        if positive is not edge[0] and atom[0] == edge[1][0]:
            sigma = subsumes(knife.literals, _flipped(clause.literals, i))
            if sigma is not None:
                return _cut(clause, i, knife, sigma)
    return None
