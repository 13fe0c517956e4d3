import ast
import inspect

import pytest

from zhice.logic import calculus, checker, clauses_in, parse_term, prove
from zhice.logic.checker import ProofError, check


def clause(text):
    parts = [part.strip() for part in text.split("|") if part.strip()]
    literals = [(part[0] != "~", parse_term(part.lstrip("~"))) for part in parts]
    return tuple((sign, ("=", *a[1:]) if a[0] == "eq" else a) for sign, a in literals)


def follows(conclusion, *premises):
    return checker._follows(clause(conclusion), [clause(premise) for premise in premises])


@pytest.mark.parametrize(
    "step",
    [
        ("Q | R", "P | Q", "~P | R"),
        ("P(b) | Q", "eq(a, b) | Q", "P(a)"),
        ("", "eq(b, a)", "~eq(f(a), f(b))"),
        ("eq(a, c) | ~eq(b, c)", "eq(a, b) | eq(a, c)"),
        ("P", "P | ~eq(a, a)"),
    ],
)
def test_right_steps_pass(step):
    assert follows(*step)


@pytest.mark.parametrize(
    "step",
    [
        ("", "P | Q", "~P | ~Q"),
        ("Q", "P | Q", "~P | R"),
        ("", "P(?x)", "~P(a)"),
        ("P(b)", "eq(a, b) | Q", "P(a)"),
        ("P(b)", "~eq(a, b)", "P(a)"),
        ("~P(b)", "eq(a, b)", "P(a)"),
        ("P", "P | eq(a, a)"),
    ],
)
def test_wrong_steps_fail(step):
    assert not follows(*step)


def test_a_proof_with_any_part_spoiled_is_rejected(problem):
    task = problem("axiom: forall x (P(x) -> Q(f(x)))", "axiom: P(a) and f(a) = b", "goal: Q(b)")
    given = set(clauses_in(task))
    lines = [(line.literals, line.cited) for line in prove(task).proof.lines]
    check(lines, given)
    spoiled = [[], lines[:-1], [*lines[:-1], ((), [(len(lines), {})])]]
    for i, (literals, cited) in enumerate(lines):
        changes = [(literals[1:], cited)] if literals else []
        changes += [(literals, cited[1:])] if cited else []
        if any(v != t for _, sigma in cited for v, t in sigma.items()):
            changes.append((literals, [(n, {}) for n, _ in cited]))
        spoiled += [[*lines[:i], change, *lines[i + 1 :]] for change in changes]
    for wrong in spoiled:
        with pytest.raises(ProofError):
            check(wrong, given)


def test_a_fault_in_the_search_is_never_reported_as_a_proof(problem, monkeypatch):
    monkeypatch.setattr(calculus, "without", lambda literals, i: ())
    with pytest.raises(ProofError):
        prove(problem("axiom: P or Q", "axiom: not P or not Q"), strategy="breadth-first")


def test_the_checker_imports_only_the_types_of_terms():
    imports = [
        n for n in ast.walk(ast.parse(inspect.getsource(checker))) if type(n) is ast.ImportFrom
    ]
    ours = {alias.name for n in imports if n.module.startswith("zhice") for alias in n.names}
    assert ours == {"Compound", "Literal", "Literals", "Substitution", "Term"}
