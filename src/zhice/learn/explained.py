"""Explanation-based learning: the engine's proof of one example, generalised into one rule.

The proof says which rules were used. They are unfolded into each other with the example's own
values left out, down to the operational relations (Mitchell, Keller and Kedar-Cabelli, 1986).
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import fields, replace
from typing import Any, NamedTuple

from zhice.decide.many import free_name
from zhice.errors import LimitError, ZhiceError
from zhice.explain import Explanation
from zhice.knowledge import KnowledgeBase
from zhice.language import show
from zhice.language.syntax import (
    Apply,
    Call,
    Effect,
    Expr,
    Literal,
    Name,
    Node,
    Rule,
    Variable,
    walk,
)
from zhice.learn.writing import all_of
from zhice.relations.clauses import HIDDEN, Atom, Clause, Fold, Formula, Var
from zhice.relations.conditions import MAX_CONDITIONS
from zhice.relations.goals import read_goal
from zhice.relations.memory import Memory
from zhice.relations.values import Row, plain


class Generalised(NamedTuple):
    """The `rule` does in one step what the `proof` did in `steps`.

    In the `shortcut` base it stands in place of the goal's own rules. That base answers faster and
    its answers are all right, but it misses those that need another proof.
    """

    rule: Rule
    proof: Explanation
    steps: int
    shortcut: KnowledgeBase


def generalise(kb: KnowledgeBase, example: str, operational: Collection[str] = ()) -> Generalised:
    """A rule from the proof of a fact, such as `cup(mug)`.

    Its conditions are on stated facts, and on the `operational` relations, which are not unfolded.
    """
    memory = kb.memory()
    for name in operational:
        memory.book.relation(name)
    match list(read_goal(memory.book, example).patterns):
        case [Atom(relation) as goal] if None not in (row := goal.filled({})):
            memory.deduction.require([relation])
        case _:
            raise ZhiceError(
                f"give one fact with all its values, such as cup(mug), not {example!r}"
            )
    if not memory.query(example):
        raise ZhiceError(f"the theory does not explain the example:\n{memory.explain(example)}")
    unfolding = _Unfolding(memory, set(operational) - {relation})
    if not (head := unfolding.unfolded(relation, row)):
        raise ZhiceError(f"{example} does not follow by a plain rule, so there is no proof to use")
    rules = [statement for statement in kb.statements if isinstance(statement, Rule)]
    name = free_name(f"learned_{relation}", [rule.name for rule in rules])
    rule = replace(unfolding.rule(Call(relation, head)), name=name, because=f"as in {example}")
    own = {r for r in rules if all(effect.target.name == relation for effect in r.effects)}
    shortcut = kb.with_statements([*(s for s in kb.statements if s not in own), rule])
    return Generalised(rule, memory.explain(example), unfolding.steps, shortcut)


class _Unfolding:
    """The conditions met so far, and the equations between the variables of different rules."""

    def __init__(self, memory: Memory, operational: Collection[str]) -> None:
        self.memory, self.operational = memory, operational
        self.conditions: list[Expr] = []
        self.equations: list[tuple[Expr, Expr]] = []
        self.steps = 0

    def unfolded(self, relation: str, row: Row) -> tuple[Expr, ...] | None:
        """Take in the conditions that prove a fact, and give its arguments; or None for a leaf."""
        facts = self.memory.deduction
        is_plain = relation in facts.stratum_of and not self.memory.book.schemas[relation].graded
        if not is_plain or relation in self.operational:
            return None
        proof = facts.proof(relation, row, facts.stores[relation].stamp(row) or 0)
        assert proof
        clause, bindings = proof[0], dict(zip(*proof[1], strict=True))
        head = [_term(arg, clause) for arg in clause.head.args]
        if not clause.rule or clause.rule.name.startswith(HIDDEN) or None in head:
            return None
        self.steps = step = self.steps + 1
        if step > 2 * MAX_CONDITIONS:
            raise LimitError(
                "the proof is too long for one rule; name more relations as operational"
            )

        def apart(expr: Any) -> Any:
            return _replaced(expr, lambda variable: Variable(f"{variable.name} {step}"))

        written = {condition.source: condition for condition in clause.body}
        for part in _parts(clause.rule.condition):
            condition, below = written.get(part), None
            if isinstance(condition, Atom):
                args = [_term(arg, clause) for arg in condition.args]
                below = self.unfolded(condition.relation, condition.filled(bindings))
                pairs = zip(args, below or (), strict=False)
                self.equations += [(apart(arg), other) for arg, other in pairs if arg]
            if condition and not below:
                self.conditions.append(apart(part))
        return tuple(map(apart, head))

    def rule(self, head: Call) -> Rule:
        """With the equations solved, and each variable called as the outermost rule called it."""
        solved: dict[str, Expr] = {}

        def value(variable: Variable) -> Expr:
            return _replaced(solved[variable.name], value) if variable.name in solved else variable

        def compared(variable: Variable) -> bool:
            tests = (_replaced(c, value) for c in conditions if not isinstance(c, Call))
            return any(show(part) == show(variable) for test in tests for part in walk(test))

        conditions = list(self.conditions)
        for pair in sorted(
            self.equations, key=lambda p: sum(not isinstance(e, Variable) for e in p)
        ):
            outer, inner = (_replaced(side, value) for side in pair)
            if not isinstance(inner, Variable):
                outer, inner = inner, outer
            if show(outer) == show(inner):
                continue
            if isinstance(inner, Variable) and (
                isinstance(outer, Variable) or (isinstance(outer, Literal) and not compared(inner))
            ):
                solved[inner.name] = outer
            else:
                conditions.append(Apply("=", (inner, outer)))
        names: dict[str, str] = {}

        def named(variable: Variable) -> Expr:
            if variable.name not in names:
                stem = variable.name.partition(" ")[0]
                choices = (stem + str(n) * (n > 1) for n in range(1, len(names) + 2))
                names[variable.name] = next(c for c in choices if c not in names.values())
            return Variable(names[variable.name])

        goal, *body = (_replaced(_replaced(e, value), named) for e in (head, *conditions))
        return Rule(all_of(list({show(test): test for test in body}.values())), (Effect(goal),))


def _parts(condition: Expr) -> Iterator[Expr]:
    """Whatever could be one condition of a clause, in the order written."""
    yield condition
    if isinstance(condition, Apply) and condition.op in ("and", "or"):
        for arg in condition.args:
            yield from _parts(arg)


def _term(arg: Any, clause: Clause) -> Expr | None:
    """An argument as it can be written, or None for `_` and what has no such form."""
    if not isinstance(arg, Var):
        return Literal(*plain((arg,)))
    if not arg.name.startswith(HIDDEN):
        return Variable(arg.name)
    givers = (c for c in clause.body if isinstance(c, Formula | Fold) and c.result == arg)
    return next((giver.source for giver in givers), None)


def _replaced(node: Any, change: Callable[[Variable], Expr]) -> Any:
    if isinstance(node, Variable):
        return change(node)
    if isinstance(node, tuple):
        return tuple(_replaced(part, change) for part in node)
    if not isinstance(node, Node) or isinstance(node, Literal | Name):
        return node
    parts = {
        f.name: _replaced(getattr(node, f.name), change) for f in fields(node) if not f.kw_only
    }
    return replace(node, **parts)
