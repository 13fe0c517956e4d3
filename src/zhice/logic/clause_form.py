"""Formulas to clauses, in the textbook's steps."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, product
from math import prod
from typing import NamedTuple

from zhice.explain import Step, Table
from zhice.logic.calculus import Clause, numbered
from zhice.logic.formulas import (
    DUAL,
    Atom,
    Bind,
    Formula,
    Fresh,
    Given,
    Join,
    Not,
    Problem,
    atoms_in,
    closed,
    filled,
    joined,
    negated,
    operands,
    rebuilt,
)
from zhice.logic.limits import deep
from zhice.logic.notation import show_clause, show_formula
from zhice.logic.terms import ANSWER, Literal, Literals, Substitution, Term, substitute, subterms

MOST_DISTRIBUTED = 8


def fresh_for(problem: Problem) -> Fresh:
    inside = subterms(atom for given in problem.givens for atom in atoms_in(given.formula))
    return Fresh(term[0] if type(term) is tuple else str(term) for term in inside)


def assumed(given: Given) -> Formula:
    """What a refutation starts from: an axiom as it is, and a goal negated."""
    if given.role == "question":
        answer = Atom((ANSWER, *given.formula.free))
        return closed("forall", Join("or", (Not(given.formula), answer)))
    return Not(given.claim) if given.role == "goal" else given.claim


@deep()
def clauses_in(problem: Problem) -> list[Literals]:
    """The clauses that a refutation starts from."""
    fresh = fresh_for(problem)
    return [clause.literals for given in problem.givens for clause in clauses_of(given, fresh)]


@deep()
def clause_steps(problem: Problem) -> list[Step]:
    """For each formula, the steps that change it, and its clauses."""
    fresh, steps = fresh_for(problem), []
    for given in problem.givens:
        formula = assumed(given)
        rows = [["negated" if given is problem.goal else "given", show_formula(formula)]]
        for name, formula in stages(assumed(given), fresh):
            if (text := show_formula(formula)) != rows[-1][1]:
                rows.append([name, text])
        rows += [["clause", show_clause(numbered(row))] for row in _rows(formula)]
        steps.append(Step(f"The clauses of {given.name}", [Table(["step", "formula"], rows)]))
    return steps


def clauses_of(given: Given, fresh: Fresh) -> list[Clause]:
    """The clauses that a refutation takes from one formula."""
    formula = assumed(given)
    if not isinstance(formula, Atom):  # Most of a large base is facts, which need no work.
        *_, (_, formula) = stages(formula, fresh)
    return [Clause(numbered(row), "given", (), given) for row in _rows(formula)]


def _rows(conjunctive: Formula) -> list[list[Literal]]:
    matrix = conjunctive.body if isinstance(conjunctive, Bind) else conjunctive
    return [[literal_of(part) for part in operands("or", row)] for row in operands("and", matrix)]


def literal_of(formula: Formula) -> Literal:
    atom = formula.body if isinstance(formula, Not) else formula
    assert isinstance(atom, Atom)
    return atom is formula, atom.term


def stages(formula: Formula, fresh: Fresh) -> Iterator[tuple[str, Formula]]:
    """Each step from a closed formula to conjunctive form, and the formula after it."""
    yield "name subformulas", (formula := named(formula, fresh))
    yield "implications out", (formula := implications_out(formula))
    yield "negation in", (formula := negation_in(formula))
    yield "variables apart", (formula := variables_apart(formula, fresh))
    yield "Skolem functions", (formula := skolemized(formula, fresh))
    matrix = without_quantifiers(formula)
    yield "prenex form", closed("forall", matrix)
    rows = tuple(joined("or", row) for row in _distributed(matrix))
    yield "conjunctive form", closed("forall", joined("and", rows))


class _Counted(NamedTuple):
    """A formula, and how many clauses it and its negation would give."""

    formula: Formula
    positive: int = 1
    negative: int = 1

    def cost(self, polarity: int) -> int:
        return (polarity >= 0) * self.positive + (polarity <= 0) * self.negative


def named(formula: Formula, fresh: Fresh) -> Formula:
    """The formula with new predicates for the parts whose distribution would explode.

    A name implies its part, or follows from it, or both, as the part's polarity needs.
    """
    definitions: list[Formula] = []

    def define(part: Formula, polarity: int) -> _Counted:
        name = Atom((fresh("def"), *part.free))
        sides = (name, part) if polarity >= 0 else (part, name)
        definitions.append(closed("forall", Join("->" if polarity else "<->", sides)))
        return _Counted(name)

    def visit(formula: Formula, polarity: int) -> _Counted:
        if isinstance(formula, Not):
            body, positive, negative = visit(formula.body, -polarity)
            return _Counted(Not(body), negative, positive)
        if isinstance(formula, Bind):
            body, positive, negative = visit(formula.body, polarity)
            return _Counted(Bind(formula.op, formula.names, body), positive, negative)
        if not isinstance(formula, Join) or not formula.parts:
            return _Counted(formula)
        op = formula.op
        signs = {"->": [-polarity, polarity], "<->": [0, 0]}.get(op)
        signs = signs or [polarity] * len(formula.parts)
        parts = [visit(part, sign) for part, sign in zip(formula.parts, signs, strict=True)]
        # Parts multiply under an `or`, and under a negated `and`.
        side = 0 if op == "<->" else -1 if op == "and" else 1
        if side * polarity >= 0:
            faces = [-1, 1] if op == "->" else [side] * len(parts)
            sizes = [part.cost(face) for part, face in zip(parts, faces, strict=True)]
            total = 1
            for i in sorted(range(len(parts)), key=sizes.__getitem__):
                if total > 1 and total * sizes[i] > MOST_DISTRIBUTED and sizes[i] > 1 + (not side):
                    parts[i] = define(parts[i].formula, signs[i])
                else:
                    total *= sizes[i]
        return _counted(op, parts)

    return joined("and", [visit(formula, 1).formula, *definitions])


def _counted(op: str, parts: list[_Counted]) -> _Counted:
    formulas, positive, negative = zip(*parts, strict=True)
    formula = Join(op, formulas)
    if op == "and":
        return _Counted(formula, sum(positive), prod(negative))
    if op == "or":
        return _Counted(formula, prod(positive), sum(negative))
    (p, q), (not_p, not_q) = positive, negative
    if op == "->":
        return _Counted(formula, not_p * q, p + not_q)
    return _Counted(formula, not_p * q + p * not_q, p * q + not_p * not_q)


def implications_out(formula: Formula, positive: bool = True) -> Formula:
    match formula:
        case Not(body):
            return Not(implications_out(body, not positive))
        case Join("->", (p, q)):
            return implications_out(Join("or", (Not(p), q)), positive)
        case Join("<->", (p, q)) if positive:
            return implications_out(Join("and", (Join("->", (p, q)), Join("->", (q, p)))))
        case Join("<->", (p, q)):  # This form gives no tautologies once it is negated.
            cases = Join("and", (p, q)), Join("and", (Not(p), Not(q)))
            return implications_out(Join("or", cases), positive)
    return rebuilt(formula, lambda part: implications_out(part, positive))


def negation_in(formula: Formula, positive: bool = True) -> Formula:
    match formula:
        case Not(body):
            return negation_in(body, not positive)
        case Join(op, parts):
            return joined(op if positive else DUAL[op], [negation_in(p, positive) for p in parts])
        case Bind(op, names, body):
            return Bind(op if positive else DUAL[op], names, negation_in(body, positive))
    return formula if positive else Not(formula)


def variables_apart(formula: Formula, fresh: Fresh) -> Formula:
    """The formula with no name bound twice."""
    used: set[Term] = set()

    def visit(formula: Formula, renaming: Substitution) -> Formula:
        if isinstance(formula, Atom):
            return filled(formula, renaming)
        if not isinstance(formula, Bind):
            return rebuilt(formula, lambda part: visit(part, renaming))
        new: Substitution = {n: fresh(str(n)) if n in used else n for n in formula.names}
        used.update(new.values())
        fresh.taken.update(map(str, new))
        return Bind(formula.op, tuple(new.values()), visit(formula.body, renaming | new))

    return visit(formula, {})


def skolemized(formula: Formula, fresh: Fresh, witnesses: Substitution | None = None) -> Formula:
    """Each `exists` becomes a new function of the universal variables that its body mentions."""
    known = witnesses or {}
    if isinstance(formula, Atom):
        return filled(formula, known)
    if isinstance(formula, Bind) and formula.op == "exists":
        depends = Atom(substitute(("", *formula.free), known)).free
        new = {name: (fresh("sk"), *depends) for name in formula.names}
        return skolemized(formula.body, fresh, known | new)
    return rebuilt(formula, lambda part: skolemized(part, fresh, known))


def without_quantifiers(formula: Formula) -> Formula:
    if isinstance(formula, Join):
        return joined(formula.op, [without_quantifiers(part) for part in formula.parts])
    return without_quantifiers(formula.body) if isinstance(formula, Bind) else formula


def _distributed(formula: Formula) -> list[list[Formula]]:
    if not isinstance(formula, Join):
        return [[formula]]
    parts = [_distributed(part) for part in formula.parts]
    if formula.op == "and":
        return list(chain(*parts))
    rows = (dict.fromkeys(chain(*choice)) for choice in product(*parts))
    return [list(row) for row in rows if not any(negated(literal) in row for literal in row)]
