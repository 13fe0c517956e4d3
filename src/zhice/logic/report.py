"""A result in words, and as values that JSON can hold."""

from __future__ import annotations

from typing import Any

from zhice.errors import listing
from zhice.logic.formulas import Problem
from zhice.logic.limits import deep
from zhice.logic.notation import show_formula, show_term
from zhice.logic.prover import Result, Status

_SENTENCES = {
    Status.THEOREM: "It follows.",
    Status.CONTRADICTORY_AXIOMS: "The axioms contradict one another, so anything follows: see {}.",
    Status.UNSATISFIABLE: "These cannot all be true: {}.",
    Status.COUNTER_SATISFIABLE: "It does not follow: {}.",
    Status.SATISFIABLE: "The formulas are consistent: {}.",
    Status.TIMEOUT: "Not known: the time ran out.",
    Status.MEMORY_OUT: "Not known: the memory limit was reached.",
    Status.RESOURCE_OUT: "Not known: the limit on clauses was reached.",
    Status.GAVE_UP: "Not known: nothing is left to try, but the search was not complete.",
}


@deep()
def verdict(problem: Problem, result: Result) -> str:
    """The goal, what was found, and any answers."""
    lines = []
    if goal := problem.goal:
        lines.append(f"{goal.name}: {show_formula(goal.formula)}")
    if result.status == Status.GAVE_UP and problem.left_out:
        unused = listing(problem.left_out, most=4)
        return "\n".join([*lines, f"Not known: it may depend on {unused}, which cannot be used."])
    if result.proof:
        detail = listing(dict.fromkeys(given.name for given in result.proof.uses))
    elif result.model:
        detail = "in a model of the axioms it is false" if goal else "they have a model"
    else:
        detail = "a complete strategy made every inference and found no contradiction"
    if not result.answers:
        return "\n".join([*lines, _SENTENCES[result.status].format(detail)])
    lines += [f"Answer: {answer}" for answer in result.answers]
    return "\n".join(lines if result.all_answers else [*lines, "There may be more answers."])


@deep()
def to_dict(problem: Problem, result: Result) -> dict[str, Any]:
    answers = [
        {
            "choices": [{name: show_term(t) for name, t in c.items()} for c in answer.choices],
            "proof": answer.proof.to_list(),
        }
        for answer in result.answers
    ]
    return {
        "goal": problem.goal.name if problem.goal else None,
        "status": result.status.value,
        "method": result.method,
        "proof": result.proof.to_list() if result.proof else None,
        "model": result.model.to_dict() if result.model else None,
        "answers": answers,
        "all_answers": result.all_answers,
        "left_out": list(problem.left_out),
        "generated": result.generated,
        "seconds": round(result.seconds, 3),
    }
