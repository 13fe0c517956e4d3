"""Clauses that carry their derivation, and the rules that make new ones.

The first parent of a rule with two takes part through its `apart` copy, whose variables are
negative numbers, so the two never share a variable.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from zhice.logic.limits import MAX_CLAUSE_SIZE
from zhice.logic.terms import (
    ANSWER,
    EQUALS,
    Compound,
    Literal,
    Literals,
    Substitution,
    Term,
    atoms,
    instance,
    resolved,
    unify,
    variables,
)

Path = tuple[int, ...]


class Clause:
    """Literals, and how they came about. What `detail` holds depends on the rule:

    - given, split: the formula that the clause comes from
    - equality: nothing, as it is a law of equality
    - rewrite: each equation that was used, its left side, and the term that it rewrote
    - cut, condense, propagate: a substitution for each parent
    - any other: the literals before unification, and the two terms that were unified
    """

    __slots__ = ("apart", "bit", "depth", "detail", "literals", "parents", "rule", "supported")

    apart: Literals

    def __init__(
        self, literals: Literals, rule: str, parents: tuple[Clause, ...], detail: Any
    ) -> None:
        self.literals, self.rule, self.parents, self.detail = literals, rule, parents, detail
        self.bit = -1  # Its place in the index while it is active.
        if parents:
            first, last = parents[0], parents[-1]
            self.depth: int = 1 + (first.depth if first.depth > last.depth else last.depth)
            self.supported: bool = first.supported or last.supported
        else:
            self.depth, self.supported = 0, bool(detail) and detail.role != "axiom"

    def set_apart(self) -> None:
        names: list[Any] = variables(atoms(self.literals))
        self.apart = instance(self.literals, {v: ~v for v in names}) if names else self.literals

    def ancestors(self) -> set[Clause]:
        found, stack = set(), list(self.parents)
        while stack:
            if (clause := stack.pop()) not in found:
                found.add(clause)
                stack += clause.parents
        return found


class Place(NamedTuple):
    """A subterm of a clause: which literal, and the way down from its atom.

    A side of an equation is `oriented` if it is greater than the other in every instance.
    """

    clause: Clause
    literal: int
    path: Path
    term: Term
    oriented: bool = False


def numbered(
    literals: Iterable[Literal],
    bindings: Substitution | None = None,
    done: Substitution | None = None,
    fresh: Iterator[int] | None = None,
) -> Literals:
    """The literals under the bindings, with variables numbered from 0 as they appear."""
    bindings, done, fresh = bindings or {}, {} if done is None else done, fresh or count()
    return tuple([(sign, resolved(atom, bindings, done, fresh)) for sign, atom in literals])


def tidy(literals: Literals) -> Literals | None:
    """The clause without repeats and without t ≠ t, or None if it is a tautology."""
    signs: dict[Compound, bool] = {}
    for positive, atom in literals:
        if atom[0] == EQUALS:
            if atom[1] == atom[2]:
                if positive:
                    return None
                continue
            if signs and (mirrored := (EQUALS, atom[2], atom[1])) in signs:
                atom = mirrored
        if signs.setdefault(atom, positive) != positive:
            return None
    if len(signs) == len(literals):
        return literals
    return tuple([(positive, atom) for atom, positive in signs.items()])


def is_answer(literals: Literals) -> bool:
    """Whether nothing is left to refute: the clause is empty, or has only answer literals."""
    return all(atom[0] == ANSWER for _, atom in literals)


def without(literals: Literals, i: int) -> Literals:
    return literals[:i] + literals[i + 1 :]


def _infer(
    rule: str, parents: tuple[Clause, ...], raw: Literals, s: Term, t: Term
) -> Clause | None:
    bindings: Substitution = {}
    if not unify(s, t, bindings):
        return None
    return Clause(numbered(raw, bindings), rule, parents, (raw, s, t))


def resolve(first: Clause, i: int, second: Clause, j: int) -> Clause | None:
    """From C ∨ A and D ∨ ¬B, infer (C ∨ D)σ, where σ unifies A and B."""
    raw = without(first.apart, i) + without(second.literals, j)
    return _infer("resolve", (first, second), raw, first.apart[i][1], second.literals[j][1])


def factor(clause: Clause, i: int, j: int) -> Clause | None:
    """From C ∨ A ∨ B, infer (C ∨ A)σ, where σ unifies A and B."""
    literals = clause.literals
    return _infer("factor", (clause,), without(literals, j), literals[i][1], literals[j][1])


def reflect(clause: Clause, i: int) -> Clause | None:
    """From C ∨ s ≠ t, infer Cσ, where σ unifies s and t."""
    _, s, t = clause.literals[i][1]
    return _infer("equality resolution", (clause,), without(clause.literals, i), s, t)


def merge_variables(clause: Clause) -> Clause | None:
    """From C ∨ x ≠ y, infer C with x for y, which says the same."""
    for i, (positive, atom) in enumerate(clause.literals):
        if not positive and atom[0] == EQUALS and type(atom[1]) is type(atom[2]) is int:
            return reflect(clause, i)
    return None


def factor_equations(clause: Clause, i: int, first: Compound, second: Compound) -> Clause | None:
    """From C ∨ s = t ∨ u = v, infer (C ∨ u = v ∨ t ≠ v)σ, where σ unifies s and u."""
    raw = (*without(clause.literals, i), (False, (EQUALS, first[2], second[2])))
    return _infer("equality factoring", (clause,), raw, first[1], second[1])


def superpose(side: Place, into: Place, compare: Callable[[Term, Term], int]) -> Clause | None:
    """From C ∨ l = r and D[u], infer (C ∨ D[r])σ, where σ unifies l and u, unless rσ > lσ."""
    bindings: Substitution = {}
    if not unify(side.term, into.term, bindings):
        return None
    equations, targets = side.clause.apart, into.clause.literals
    right = equations[side.literal][1][3 - side.path[0]]
    if not side.oriented:
        _, larger, smaller = pair = resolved((EQUALS, side.term, right), bindings, {})
        if fits([pair]) and compare(larger, smaller) < 0:
            return None
    positive, atom = targets[into.literal]
    changed = positive, replaced(atom, into.path, right)
    raw = (changed, *without(targets, into.literal), *without(equations, side.literal))
    parents = side.clause, into.clause
    return Clause(numbered(raw, bindings), "superpose", parents, (raw, side.term, into.term))


def fits(terms: list[Any]) -> bool:
    """Whether the terms are within the size limit. Unification can square a size, or worse."""
    for term in terms:  # The list grows as it is read.
        if type(term) is tuple:
            terms += term[1:]
            if len(terms) > MAX_CLAUSE_SIZE:
                return False
    return True


def subterms_at(atom: Compound) -> Iterator[tuple[Path, Compound]]:
    """Each term inside an atom that is not a variable, and the way down to it."""
    stack: list[tuple[Path, Compound]] = [((), atom)]
    while stack:
        path, term = stack.pop()
        for i in range(1, len(term)):
            if type(term[i]) is tuple:
                stack.append(((*path, i), term[i]))
                yield stack[-1]


def replaced(term: Compound, path: Sequence[int], new: Term) -> Compound:
    i = path[0]
    return (*term[:i], replaced(term[i], path[1:], new) if path[1:] else new, *term[i + 1 :])
