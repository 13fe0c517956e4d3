"""Refutation by ground instances, where finitely many are enough."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from zhice.logic.calculus import Clause, replaced, subterms_at, tidy
from zhice.logic.engine import Finding
from zhice.logic.grounding import MAX_INSTANCES, Citation, Grounding, split, too_many
from zhice.logic.herbrand import herbrand_universe
from zhice.logic.terms import (
    EQUALS,
    Compound,
    Substitution,
    Term,
    atoms,
    instance,
    readings,
    variables,
)


class Instantiation(Grounding):
    """With no functions or equality the Herbrand universe is finite, so its instances decide."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        super().__init__(clauses, "instantiation")

    def run(self) -> Iterator[Finding | None]:
        yield from self._signature()
        if EQUALS in self.predicates or any(self.functions.values()):
            return
        things = herbrand_universe(self.literals, 0)
        parts = []
        for clause in self.clauses:
            for piece in split(clause.literals, self.fresh):
                whole = piece == clause.literals
                parts.append(clause if whole else Clause(piece, "split", (), clause.detail))
                yield None
        self.clauses = parts
        if too_many((len(variables(atoms(part.literals))) for part in parts), len(things)):
            return
        for part in parts:
            yield from self._ground(part.literals, things)
        yield from self._solve()
        if self.solver.empty is None:
            yield self._model(things, {thing[0]: {(): i} for i, thing in enumerate(things)})
            return
        needed, cite = self.solver.needed(), {}
        instances = ((part, sigma) for part in parts for sigma in _choices(part, things))
        for row, citation in zip(self.rows, instances, strict=True):
            if id(row) in needed:
                cite[id(row)] = citation
            yield None
        yield from self._refutation(cite)


def _choices(clause: Clause, things: Sequence[Term]) -> Iterator[Substitution]:
    names = variables(atoms(clause.literals))
    return (dict(zip(names, choice, strict=True)) for choice in product(things, repeat=len(names)))


class CaseAnalysis(Grounding):
    """Where a clause says that everything is one of a few constants, try each for each term."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        super().__init__(clauses, "case analysis")
        self._cite: dict[int, Citation] = {}
        self._unread: list[Compound] = []

    @property
    def size(self) -> int:
        return super().size + 600 * len(self.rows)

    def run(self) -> Iterator[Finding | None]:
        closures = [(clause, things) for clause in self.clauses if (things := _listed(clause))]
        if not closures:
            return
        closure, things = min(closures, key=lambda pair: len(pair[1]))
        for clause, sigma in self._instances(closure, things):
            if len(self.rows) > MAX_INSTANCES // 10:
                return
            self._add(clause, sigma)
            yield None
        yield from self._solve()
        if self.solver.empty is not None:
            yield from self._refutation(self._cite)

    def _instances(self, closure: Clause, things: list[Term]) -> Iterator[Citation]:
        for clause in self.clauses:
            yield from ((clause, sigma) for sigma in _choices(clause, things))
        known = set(things)
        for atom in self._unread:  # The list grows as it is read.
            unknown = [(path, term) for path, term in subterms_at(atom) if term not in things]
            if not unknown:
                continue
            path, term = max(unknown, key=lambda place: len(place[0]))
            if term not in known:
                known.add(term)
                yield closure, {0: term}
            for thing, sign in product(things, (True, False)):
                case = False, (EQUALS, term, thing)
                law = case, (sign, atom), (not sign, replaced(atom, path, thing))
                yield Clause(law, "equality", (), None), {}

    def _add(self, clause: Clause, sigma: Substitution) -> None:
        if (literals := tidy(instance(clause.literals, sigma))) is None:
            return
        row = []
        for positive, atom in literals:
            atom = min(readings(atom))
            if atom not in self.numbers:
                self._unread.append(atom)
            row.append(self.numbers[atom] * (1 if positive else -1))
        self.rows.append(row)
        self._cite[id(row)] = clause, sigma


def _listed(clause: Clause) -> list[Term]:
    """The constants of a clause x = a ∨ x = b ∨ ..., or none if it has another form."""
    things = []
    for positive, atom in clause.literals:
        others = [side for side in atom[1:] if side != 0] if positive and atom[0] == EQUALS else []
        if len(others) != 1 or type(others[0]) is not tuple or len(others[0]) > 1:
            return []
        things += others
    return things
