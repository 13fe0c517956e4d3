"""Formulas, and the problems that are made of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from zhice.logic.terms import ANSWER, EQUALS, Compound, Substitution, Term, substitute, variables


@dataclass(frozen=True)
class Formula:
    @cached_property
    def free(self) -> tuple[Term, ...]:
        """The variables that no quantifier binds, in order of appearance."""
        if isinstance(self, Atom):
            return tuple(variables([self.term]))
        found = dict.fromkeys([name for part in parts_of(self) for name in part.free])
        bound = self.names if isinstance(self, Bind) else ()
        return tuple(name for name in found if name not in bound)


@dataclass(frozen=True)
class Atom(Formula):
    term: Compound


@dataclass(frozen=True)
class Not(Formula):
    body: Formula


@dataclass(frozen=True)
class Join(Formula):
    """`and` or `or` of any number of parts, or `->` or `<->` of two."""

    op: str
    parts: tuple[Formula, ...]


@dataclass(frozen=True)
class Bind(Formula):
    """`forall` or `exists`."""

    op: str
    names: tuple[Term, ...]
    body: Formula


TRUE, FALSE = Join("and", ()), Join("or", ())
DUAL = {"and": "or", "or": "and", "forall": "exists", "exists": "forall"}


def joined(op: str, parts: Iterable[Formula]) -> Formula:
    """A flat `and` or `or`."""
    flat = tuple(inner for part in parts for inner in operands(op, part))
    return flat[0] if len(flat) == 1 else Join(op, flat)


def operands(op: str, formula: Formula) -> tuple[Formula, ...]:
    """The formula read as an `and` or an `or`, perhaps of one part."""
    return formula.parts if isinstance(formula, Join) and formula.op == op else (formula,)


def closed(op: str, formula: Formula) -> Formula:
    return Bind(op, formula.free, formula) if formula.free else formula


def negated(formula: Formula) -> Formula:
    return formula.body if isinstance(formula, Not) else Not(formula)


def parts_of(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Not | Bind):
        return (formula.body,)
    return formula.parts if isinstance(formula, Join) else ()


def atoms_in(formula: Formula) -> Iterator[Compound]:
    stack = [formula]
    while stack:
        if isinstance(part := stack.pop(), Atom):
            yield part.term
        stack += parts_of(part)[::-1]


def rebuilt(formula: Formula, change: Callable[[Formula], Formula]) -> Formula:
    """The formula with each of its direct parts changed."""
    if isinstance(formula, Not | Bind):
        return replace(formula, body=change(formula.body))
    if isinstance(formula, Join):
        return Join(formula.op, tuple([change(part) for part in formula.parts]))
    return formula


def filled(formula: Formula, sigma: Substitution) -> Formula:
    """The formula with free variables replaced by terms, which must have no bound names."""
    if isinstance(formula, Atom):
        return Atom(substitute(formula.term, sigma))
    if isinstance(formula, Bind):
        sigma = {name: term for name, term in sigma.items() if name not in formula.names}
    return rebuilt(formula, lambda part: filled(part, sigma)) if sigma else formula


class Given(NamedTuple):
    """A named formula. Its `role` is "axiom", "goal", "question" or "denial".

    A question's free variables are what it asks for. A denial is a goal that is already negated.
    """

    name: str
    formula: Formula
    role: str = "axiom"

    @property
    def claim(self) -> Formula:
        """The closed formula: a question claims that it has an answer."""
        return closed("exists" if self.role == "question" else "forall", self.formula)


class Problem(NamedTuple):
    """Axioms, and at most one goal. With none, the task is to find whether they are consistent.

    `left_out` names knowledge that bears on the problem, but that logic cannot state.
    """

    axioms: Sequence[Given]
    goal: Given | None = None
    left_out: Sequence[str] = ()

    @property
    def givens(self) -> Sequence[Given]:
        return [*self.axioms, self.goal] if self.goal else self.axioms


class Signature:
    """Keeps symbols apart: the search needs each to have one arity and one kind."""

    def __init__(self) -> None:
        self._uses: dict[str, list[tuple[str, int]]] = {EQUALS: [("", 2)], ANSWER: [("", 0)]}

    def symbol(self, name: str, kind: str, arity: int) -> str:
        """The name, with a mark that is never shown if it already has another use."""
        uses = self._uses.setdefault(name, [])
        if (kind, arity) not in uses:
            uses.append((kind, arity))
        return name + "\0" * uses.index((kind, arity))


class Fresh:
    """Makes symbols that are not yet taken."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self._numbers: dict[str, Iterator[int]] = {}

    def __call__(self, stem: str) -> str:
        numbers = self._numbers.setdefault(stem, count(1))
        name = next(name for number in numbers if (name := f"{stem}{number}") not in self.taken)
        self.taken.add(name)
        return name
