"""Rule-based deduction on AND/OR forms: forward from the facts, back from the goal, or both.

Axioms that are implications are rules, and the others are facts. Nothing is put into clauses.
Going forward, a rule extends a literal of the facts' graph, until every case of each `or` ends in
a literal of the goal. Going backward is the same search on the goal's negation, shown negated
again. One substitution serves the whole graph, so a solution is always consistent.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from zhice.budget import Budget
from zhice.explain import Explanation
from zhice.logic import clause_form
from zhice.logic.clause_form import fresh_for, implications_out, negation_in
from zhice.logic.derivation import DEFAULT_BUDGET, DepthSearch, Found, Node, is_literal
from zhice.logic.formulas import (
    Bind,
    Formula,
    Join,
    Not,
    Problem,
    filled,
    joined,
    negated,
    operands,
)
from zhice.logic.limits import deep
from zhice.logic.terms import Substitution

Direction = Literal["forward", "backward", "both"]


@deep()
def and_or_deduction(
    problem: Problem, direction: Direction = "both", *, budget: Budget = DEFAULT_BUDGET
) -> Explanation | None:
    """A solution graph, or None if none is found. None does not mean that there is no proof.

    A forward rule has one literal as its condition, and a backward rule has one as its conclusion.
    """
    if not problem.goal:
        return None
    search = _Search(problem, problem.goal.claim, direction == "both", budget)
    return search.first(lambda depth: search.start(direction != "backward", [], depth, {}))


class _Link(NamedTuple):
    """A literal that matches `trigger` leads to `result`, or with none it ends its branch."""

    name: str
    trigger: Formula
    result: Formula | None = None


def _triggers(formula: Formula) -> list[Formula]:
    return [negated(part) for part in operands("and", formula) if is_literal(part)]


class _Search(DepthSearch):
    def __init__(self, problem: Problem, goal: Formula, both: bool, budget: Budget) -> None:
        super().__init__(budget)
        self._fresh, self._both = fresh_for(problem), both
        denial, facts = self._form(_normal(Not(goal))), []
        # Each of these is indexed by whether the search goes forward.
        self._links: list[list[_Link]] = [[], [_Link("the goal", t) for t in _triggers(denial)]]
        for axiom in problem.axioms:
            form = self._form(_rule(axiom.claim) or _normal(axiom.claim))
            if isinstance(form, Join) and form.op == "->":
                unless, then = form.parts
                self._links[True] += [_Link(axiom.name, t, then) for t in _triggers(unless)]
                self._links[False] += [_Link(axiom.name, t, unless) for t in _triggers(then)]
            else:
                facts.append(form)
                self._links[False] += [_Link(axiom.name, t) for t in _triggers(form)]
        self._roots = denial, joined("and", facts)

    def _form(self, formula: Formula) -> Formula:
        apart = clause_form.variables_apart(formula, self._fresh)
        return clause_form.without_quantifiers(clause_form.skolemized(apart, self._fresh))

    def start(
        self, forward: bool, path: Sequence[Formula], depth: int, bindings: Substitution
    ) -> Found:
        root = filled(self._roots[forward], self.unknowns(self._roots[forward].free))
        for node, more in self._solve(root, forward, path, depth, bindings):
            start = "the facts" if forward else "the goal"
            yield node._replace(why=f"{start}; {node.why}" if node.why else start), more

    def _solve(
        self,
        formula: Formula,
        forward: bool,
        path: Sequence[Formula],
        depth: int,
        bindings: Substitution,
    ) -> Found:
        """`path` has the literals that the forward search has reached on this branch."""

        def solve(part: Formula, so_far: Substitution) -> Found:
            return self._solve(part, forward, path, depth, so_far)

        shown = formula if forward else negation_in(formula, False)
        if not isinstance(formula, Join):
            for why, children, more in self._extend(formula, forward, path, depth, bindings):
                yield Node(shown, why, children), more
        elif formula.op == "or":
            for children, more in self.each(formula.parts, solve, bindings):
                yield Node(shown, "", children), more
        else:
            for part in formula.parts:
                yield from ((Node(shown, "", [node]), more) for node, more in solve(part, bindings))

    def _extend(
        self,
        literal: Formula,
        forward: bool,
        path: Sequence[Formula],
        depth: int,
        bindings: Substitution,
    ) -> Iterator[tuple[str, list[Node], Substitution]]:
        if forward:
            path = [*path, literal]
        else:
            for reached in path:
                for more in self.unified(negated(reached), literal, bindings):
                    yield "meets the forward graph", [], more
        for name, trigger, result in self._links[forward]:
            renaming = self.unknowns([*trigger.free, *(result.free if result else ())])
            for more in self.unified(filled(trigger, renaming), literal, bindings):
                if not result:
                    yield f"matches {name}", [], more
                elif self.may_descend(depth):
                    found = self._solve(filled(result, renaming), forward, path, depth - 1, more)
                    yield from ((f"by {name}", [node], final) for node, final in found)
        if forward and self._both:
            yield from (
                ("", [node], more) for node, more in self.start(False, path, depth, bindings)
            )


def _normal(formula: Formula) -> Formula:
    return negation_in(implications_out(formula))


def _rule(formula: Formula) -> Formula | None:
    """An implication with both sides in normal form, and its condition negated."""
    match formula:
        case Bind("forall", names, body) if inner := _rule(body):
            return Bind("forall", names, inner)
        case Join("->", (condition, conclusion)):
            return Join("->", (_normal(Not(condition)), _normal(conclusion)))
    return None
