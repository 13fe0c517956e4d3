"""Proving in first-order logic."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product
from pathlib import Path
from typing import TYPE_CHECKING

import zhice
from zhice.errors import ZhiceError
from zhice.examples import Example
from zhice.explain import Observer, Step, Table, View
from zhice.tables import read_text

if TYPE_CHECKING:
    from zhice.logic import Problem
    from zhice.logic.calculus import Clause

_MAX_BYTES = 2**20


def _problems(folder: Path) -> Iterator[Problem]:
    from zhice.logic import problems_in

    if not (paths := sorted(folder.glob("*.kb"))):
        raise ZhiceError(f"{folder} has no .kb file")
    for path in paths:
        kb = zhice.load(path)
        yield from problems_in(kb.statements, facts=kb.loaded_rows())


def _verdict(problem: Problem, *, refutation: bool = True) -> Step:
    from zhice.logic import prove, report

    result = prove(problem)
    proofs = [proof.table() for proof in result.proofs if refutation]
    return Step(report.verdict(problem, result), [result.model.table()] if result.model else proofs)


def unify(folder: Path, observe: Observer) -> None:
    from zhice.logic import parse_term, show_substitution, show_term, substitute
    from zhice.logic.terms import Substitution, compose, disagreement, mgu

    lines = read_text(folder / "unify.txt", limit=_MAX_BYTES).split("\n")
    terms = [parse_term(line) for line in lines if line.partition("#")[0].strip()]
    if len(terms) % 2:
        raise ZhiceError(f"{folder / 'unify.txt'} must have its terms in pairs")
    for left, right in zip(terms[::2], terms[1::2], strict=True):
        rows, sigma = [], Substitution()
        while parts := disagreement(substitute(left, sigma), substitute(right, sigma)):
            step = mgu(*parts)
            sigma = compose(sigma, step or {})
            rows.append([*map(show_term, parts), show_substitution(sigma) if step else "fails"])
            if not step:
                break
        unifier = mgu(left, right)
        found = "no unifier" if unifier is None else show_substitution(unifier) or "{}"
        table = Table(["left has", "right has", "substitution so far"], rows)
        observe(Step(f"{show_term(left)} and {show_term(right)}: {found}", [table]))


def resolvents(folder: Path, observe: Observer) -> None:
    from zhice.logic import show_clause
    from zhice.logic.calculus import factor, resolve
    from zhice.logic.clause_form import clauses_of, fresh_for
    from zhice.logic.proof import proof_of

    def with_factors(clause: Clause) -> Iterator[Clause]:
        yield clause
        for (i, a), (j, b) in combinations(enumerate(clause.literals), 2):
            if a[0] == b[0] and (found := factor(clause, i, j)):
                yield found

    problem = next(_problems(folder))
    fresh = fresh_for(problem)
    clauses = [clause for axiom in problem.axioms for clause in clauses_of(axiom, fresh)]
    for pair in zip(clauses[::2], clauses[1::2], strict=False):
        for first, second in product(*map(with_factors, pair)):
            first.set_apart()
            for (i, a), (j, b) in product(enumerate(first.literals), enumerate(second.literals)):
                if a[0] != b[0] and (found := resolve(first, i, second, j)):
                    proof = proof_of(found)
                    text = f"A resolvent: {show_clause(proof.lines[-1].literals)}"
                    observe(Step(text, [proof.table()]))


def refute(folder: Path, observe: Observer, *, compare: bool = False, trace: bool = False) -> None:
    """Turn the problem into clauses, and settle it."""
    from zhice import logic

    for number, problem in enumerate(_problems(folder)):
        for step in logic.clause_steps(problem)[len(problem.axioms) if number else 0 :]:
            observe(step)
        if trace:
            logic.prove(problem, strategy="breadth-first", observe=observe)
        if compare:
            observe(Step("The strategies compared", [logic.compare_strategies(problem)]))
        observe(_verdict(problem))


def naturally(folder: Path, observe: Observer) -> None:
    from zhice.logic import natural_deduction

    for problem in _problems(folder):
        found = natural_deduction(problem)
        observe(_verdict(problem, refutation=not found))
        if found:
            observe(Step("By natural deduction", [found]))


def on_graphs(folder: Path, observe: Observer) -> None:
    from zhice.logic import and_or_deduction, show_formula

    for problem in _problems(folder):
        rows = [[axiom.name, show_formula(axiom.formula)] for axiom in problem.axioms]
        observe(Step("Facts and rules", [Table(["name", "formula"], rows)]))
        observe(_verdict(problem, refutation=False))
        for direction in ("forward", "backward", "both"):
            way = "From both ends" if direction == "both" else direction.capitalize()
            graphs: list[View] = [*filter(None, [and_or_deduction(problem, direction)])]
            observe(Step(way if graphs else f"{way}: no solution graph", graphs))
            if graphs:
                break


EXAMPLES = [
    Example("unify", "the most general unifier, one disagreement at a time", unify),
    Example("course", "natural deduction: Wang likes C", naturally),
    Example("propositional", "a refutation, clause by clause", partial(refute, trace=True)),
    Example("resolvents", "resolving two clauses, after renaming and factoring", resolvents),
    Example("one-pair", "why two pairs never cancel at once", partial(refute, trace=True)),
    Example("skolem", "each step from a formula to its clauses", refute),
    Example("happy", "a refutation from four sentences: Zhang is happy", refute),
    Example("dolphins", "six strategies on one problem", partial(refute, compare=True)),
    Example("classroom", "answer extraction: which room is Li in?", refute),
    Example("liars", "who of three is honest?", refute),
    Example("and-or-deduction", "deduction on AND/OR graphs, without clauses", on_graphs),
]
