"""Natural deduction, for proofs that read like the problem.

The search works back from the goal. It takes the goal apart by the introduction rules, and takes
what is known apart by the elimination rules until a literal matches. It does not argue by cases or
by contradiction, and knows nothing of equality: it is for knowledge that has the shape of rules.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from zhice.budget import Budget
from zhice.explain import Explanation
from zhice.logic.clause_form import fresh_for
from zhice.logic.derivation import DEFAULT_BUDGET, DepthSearch, Found, Node, is_literal
from zhice.logic.formulas import DUAL, Bind, Formula, Join, Not, Problem, filled, negated
from zhice.logic.limits import deep
from zhice.logic.terms import Substitution, variables


@deep()
def natural_deduction(problem: Problem, *, budget: Budget = DEFAULT_BUDGET) -> Explanation | None:
    """A proof of the goal, or None if none is found. None does not mean that there is no proof."""
    if not (goal := problem.goal):
        return None
    search = _Search(problem, budget)
    known = [Node(axiom.claim, axiom.name) for axiom in problem.axioms]
    return search.first(lambda depth: search.prove(goal.claim, known, depth, {}))


class _Elimination(NamedTuple):
    """A rule, what it gives, and what else must be proved to use it."""

    rule: str
    formula: Formula
    needs: Sequence[Formula] = ()


def _inward(formula: Formula) -> Formula:
    """The equivalent of a negated formula that has the negation one level down."""
    match formula:
        case Not(Not(body)):
            return body
        case Not(Join("->", (p, q))):
            return Join("and", (p, negated(q)))
        case Not(Join("<->", (p, q))):
            return Join("<->", (p, negated(q)))
        case Not(Join(op, parts)):
            return Join(DUAL[op], tuple(map(negated, parts)))
    assert isinstance(formula, Not) and isinstance(formula.body, Bind)
    return Bind(DUAL[formula.body.op], formula.body.names, negated(formula.body.body))


def _directions(equivalence: Join) -> list[Formula]:
    return [Join("->", equivalence.parts), Join("->", equivalence.parts[::-1])]


class _Search(DepthSearch):
    def __init__(self, problem: Problem, budget: Budget) -> None:
        super().__init__(budget)
        self._fresh = fresh_for(problem)
        # An `exists` gives the same witness at each use.
        self._witness = cache(lambda formula, name: self._fresh("some"))

    def prove(self, goal: Formula, known: list[Node], depth: int, bindings: Substitution) -> Found:
        if is_literal(goal):
            for source in known:
                for chain in self._chains(source.formula, {}):
                    last = chain[-1].formula if chain else source.formula
                    for more in self.unified(last, goal, bindings):
                        if not any(step.needs for step in chain) or self.may_descend(depth):
                            yield from self._follow(source, chain, known, depth - 1, more)
            return
        for rule, parts, assumed in self._introductions(goal, known):
            around = [*(Node(formula, "assumed") for formula in assumed), *known]
            for children, more in self._all(parts, around, depth, bindings):
                yield Node(goal, rule, children), more

    def _all(
        self, goals: Sequence[Formula], known: list[Node], depth: int, bindings: Substitution
    ) -> Iterator[tuple[list[Node], Substitution]]:
        return self.each(
            goals, lambda goal, so_far: self.prove(goal, known, depth, so_far), bindings
        )

    def _introductions(
        self, goal: Formula, known: list[Node]
    ) -> list[tuple[str, Sequence[Formula], Sequence[Formula]]]:
        """Each rule that gives the goal, what it needs proved, and what may be assumed for that."""
        match goal:
            case Join("and", parts):
                return [("conjunction", parts, ())]
            case Join("or", parts):
                return [("addition", [part], ()) for part in parts]
            case Join("->", (p, q)):
                return [
                    ("conditional proof", [q], [p]),
                    ("contraposition", [negated(p)], [negated(q)]),
                ]
            case Join():
                return [("both directions", _directions(goal), ())]
            case Bind("exists", names, body):
                return [("existential generalisation", [filled(body, self.unknowns(names))], ())]
            case Bind(_, names, body):
                # An arbitrary thing depends on each unknown, so that none can be bound to it.
                unknowns = variables([*goal.free, *(v for k in known for v in k.formula.free)])
                things: Substitution = {n: (self._fresh("any"), *unknowns) for n in names}
                return [("universal generalisation", [filled(body, things)], ())]
        return [("negation outward", [_inward(goal)], ())]

    def _chains(self, formula: Formula, scope: Substitution) -> Iterator[list[_Elimination]]:
        """Each run of eliminations that leads from a formula to one of its literals."""
        if is_literal(formula):
            yield []
            return
        if isinstance(formula, Bind):
            if formula.op == "forall":
                scope = scope | self.unknowns(formula.names)
            else:
                depends = [scope.get(name, name) for name in formula.free]
                scope = scope | {n: (self._witness(formula, n), *depends) for n in formula.names}
        for rule, result, needs in _eliminations(formula):
            step = _Elimination(rule, filled(result, scope), [filled(n, scope) for n in needs])
            yield from ([step, *rest] for rest in self._chains(result, scope))

    def _follow(
        self,
        node: Node,
        chain: list[_Elimination],
        known: list[Node],
        depth: int,
        bindings: Substitution,
    ) -> Found:
        if not chain:
            yield node, bindings
            return
        rule, formula, needs = chain[0]
        for proved, more in self._all(needs, known, depth, bindings):
            yield from self._follow(
                Node(formula, rule, [node, *proved]), chain[1:], known, depth, more
            )


def _eliminations(formula: Formula) -> list[_Elimination]:
    match formula:
        case Bind(op, _, body):
            kind = "universal" if op == "forall" else "existential"
            return [_Elimination(f"{kind} instantiation", body)]
        case Join("and", parts):
            return [_Elimination("simplification", part) for part in parts]
        case Join("or", parts):
            return [
                _Elimination("disjunctive syllogism", part, [negated(other) for other in others])
                for i, part in enumerate(parts)
                for others in [parts[:i] + parts[i + 1 :]]
            ]
        case Join("->", (p, q)):
            backward = _Elimination("modus tollens", negated(p), [negated(q)])
            return [_Elimination("modus ponens", q, [p]), backward]
        case Join():
            return [_Elimination("one direction", part) for part in _directions(formula)]
    return [_Elimination("negation inward", _inward(formula))]
