"""Equality: rewriting with unit equations, and finding where to superpose."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from zhice.logic.calculus import Clause, Place, subterms_at, superpose
from zhice.logic.index import PathIndex, Trie, members
from zhice.logic.ordering import Ordering
from zhice.logic.terms import EQUALS, Compound, Term, match, substitute, variables

_MOST_REWRITES = 2_000  # In one pass over a clause, so that the clock is read often enough.


class Rewrite(NamedTuple):
    """One way to read a unit equation. One that is not `oriented` is ordered at each use."""

    equation: Clause
    left: Term
    right: Term
    oriented: bool


class _Places:
    def __init__(self) -> None:
        self.all: list[Place] = []
        self.index = PathIndex()
        self.size = 0

    def add(self, place: Place) -> None:
        sets = self.index.add(place.term, 1 << len(self.all))
        self.size += 200 + sets * (400 + len(self.all) // 4)
        self.all.append(place)

    def find(self, term: Term, *, general: bool = True) -> Iterator[Place]:
        found = self.all
        if type(term) is tuple:
            found = [found[bit] for bit in members(self.index.find(term, general, True))]
        return (place for place in found if place.clause.bit >= 0)


class Equations:
    """The equations and subterms of the active clauses. With no ordering, all sides are used."""

    def __init__(self, ordering: Ordering | None) -> None:
        self.compare = ordering.compare if ordering else lambda s, t: 0
        self._rewrites: Trie[Rewrite] = Trie()
        self._sides, self._targets, self._others = _Places(), _Places(), _Places()
        self._normal: set[Term] = set()

    @property
    def size(self) -> int:
        return self._sides.size + self._targets.size + self._others.size

    def rewritten(self, clause: Clause) -> Clause:
        """The clause with its terms in normal form."""
        if not self._rewrites.symbols:
            return clause
        trace: list[tuple[Rewrite, Term]] = []
        literals = tuple([(sign, self._arguments(atom, trace)) for sign, atom in clause.literals])
        return Clause(literals, "rewrite", (clause,), trace) if trace else clause

    def _arguments(self, term: Compound, trace: list[tuple[Rewrite, Term]]) -> Compound:
        parts, before = [term[0]], len(trace)
        for arg in term[1:]:
            settled = type(arg) is not tuple or arg in self._normal
            parts.append(arg if settled else self._normal_form(arg, trace))
        return tuple(parts) if len(trace) > before else term

    def _normal_form(self, term: Any, trace: list[tuple[Rewrite, Term]]) -> Any:
        while type(term) is tuple and len(trace) < _MOST_REWRITES:
            term = self._arguments(term, trace)
            for rewrite, sigma in self._rewrites.matches(term):
                if rewrite.equation.bit >= 0:
                    result = substitute(rewrite.right, sigma)
                    if rewrite.oriented or self.compare(term, result) > 0:
                        trace.append((rewrite, term))
                        term = result
                        break
            else:
                if len(trace) < _MOST_REWRITES:
                    self._normal.add(term)
                break
        return term

    def add_rewrites(self, clause: Clause) -> list[Clause]:
        """Rewrite with the clause if it is a unit equation. Returns the clauses that it changes."""
        (positive, atom), *others = clause.literals
        if others or not positive or atom[0] != EQUALS:
            return []
        changed: dict[Clause, None] = {}
        for side in self._large_sides(atom):
            left, right = atom[side], atom[3 - side]
            if type(left) is not tuple or not set(variables([right])) <= set(variables([left])):
                continue
            oriented = self.compare(left, right) > 0
            self._rewrites.add(left, Rewrite(clause, left, right, oriented))
            self._normal.clear()
            for places in (self._targets, self._others):
                for old, _, _, term, _ in places.find(left, general=False):
                    sigma: dict[Term, Term] = {}
                    if (
                        match(left, term, sigma)
                        and self.compare(term, substitute(right, sigma)) > 0
                    ):
                        changed[old] = None
        return list(changed)

    def _large_sides(self, equation: Compound) -> tuple[int, ...]:
        return ((1, 2), (1,), (2,))[self.compare(equation[1], equation[2])]

    def superpositions(self, clause: Clause, eligible: list[int]) -> Iterator[Clause | None]:
        """Add an active clause, and infer from its equations and into its terms."""
        sides, targets = [], []
        for i, (positive, atom) in enumerate(clause.literals):
            large = self._large_sides(atom) if i in eligible and atom[0] == EQUALS else ()
            if positive:
                equation = clause.apart[i][1]
                sides += [Place(clause, i, (k,), equation[k], len(large) == 1) for k in large]
            for path, term in subterms_at(atom):
                place = Place(clause, i, path, term)
                if i in eligible and (not large or path[0] in large):
                    targets.append(place)
                    self._targets.add(place)
                else:
                    self._others.add(place)
        for into in targets:
            for side in self._sides.find(into.term):
                yield superpose(side, into, self.compare)
        for side in sides:
            self._sides.add(side)
            for into in self._targets.find(side.term):
                yield superpose(side, into, self.compare)
