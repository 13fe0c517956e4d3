"""Planning: a base's productions are the operators, and a condition on its facts is the goal."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from zhice.errors import ZhiceError
from zhice.knowledge.base import KnowledgeBase
from zhice.relations.productions import Firing
from zhice.relations.states import HALTED, Operators, State
from zhice.relations.values import plain, show_fact, show_value
from zhice.search import Problem

_FEW_FACTS = 8


def planning_problem(
    kb: KnowledgeBase, goal: str, facts: Mapping[str, Any] | None = None
) -> Problem[State]:
    """Each firing is a move of cost 1. `facts` gives rows to add first, by relation.

    The problem has a working memory of its own, so search it on one thread at a time.
    """
    memory = kb.memory()
    if not memory.book.productions:
        raise ZhiceError("a plan needs productions: rules that `add` or `remove` facts")
    for relation, rows in (facts or {}).items():
        memory.add(relation, rows)
    operators = Operators(memory)
    start = operators.start
    names = {schema.stated: schema.name for schema in memory.book.schemas.values()}

    def listed(state: State, sign: str = "") -> list[str]:
        # What is not a relation's fact marks a group of productions that is off.
        return sorted(sign + show_fact(names.get(n, "disabled"), plain(row)) for n, row in state)

    def show(state: State) -> str:
        state -= {HALTED}
        if len(start) <= _FEW_FACTS:
            return ", ".join(listed(state)) or "no facts"
        return ", ".join(listed(start - state, "-") + listed(state - start, "+")) or "as given"

    def name_move(before: State, after: State) -> str:
        return next(_action(firing) for firing, to in operators.moves(before) if to == after)

    return Problem(
        start,
        lambda state: [(after, 1) for _, after in operators.moves(state)],
        operators.goal(goal),
        show=show,
        name_move=name_move,
    )


def _action(firing: Firing) -> str:
    """The rule, and those of its variables whose values it acts on."""
    acted_on = [value for _, _, row in firing.effects for value in row]
    bound = [f"{n} = {show_value(v)}" for n, v in firing.bindings.items() if v in acted_on]
    name = firing.rule.name or firing.rule.label
    return f"{name}({', '.join(bound)})" if bound else name
