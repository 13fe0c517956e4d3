"""What natural deduction and AND/OR deduction share: a search by depth, and its tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple, TypeVar

from zhice.budget import Budget
from zhice.explain import Explanation
from zhice.logic.clause_form import literal_of
from zhice.logic.formulas import Atom, Formula, Not, filled
from zhice.logic.notation import show_formula
from zhice.logic.terms import Substitution, Term, readings, resolved, unify

T = TypeVar("T")

DEFAULT_BUDGET = Budget(seconds=2)

_DEEPEST = 200


class Node(NamedTuple):
    """A formula whose numbered variables may yet be bound, why it holds, and what it rests on."""

    formula: Formula
    why: str = ""
    children: Sequence[Node] = ()


Found = Iterator[tuple[Node, Substitution]]


class _OutOfBudget(Exception):
    pass


def is_literal(formula: Formula) -> bool:
    return isinstance(formula.body if isinstance(formula, Not) else formula, Atom)


class DepthSearch:
    """Tries each depth in turn, so the first proof is a shallowest one."""

    def __init__(self, budget: Budget) -> None:
        self._meter, self._tries = budget.start(), 0
        self._unused = count()
        self._cut_short = False

    def unknowns(self, names: Sequence[Term]) -> Substitution:
        return dict(zip(names, self._unused, strict=False))

    def may_descend(self, depth: int) -> bool:
        self._cut_short |= not depth
        return bool(depth)

    def unified(self, a: Formula, b: Formula, bindings: Substitution) -> Iterator[Substitution]:
        """The ways to extend the bindings that make two literals the same."""
        self._tries += 1
        if self._meter.exceeded(count=self._tries):
            raise _OutOfBudget
        (sign, atom), (other_sign, other) = literal_of(a), literal_of(b)
        if sign == other_sign and atom[0] == other[0]:
            for reading in readings(atom):
                if unify(reading, other, more := dict(bindings)):
                    yield more

    def each(
        self, parts: Sequence[T], solve: Callable[[T, Substitution], Found], bindings: Substitution
    ) -> Iterator[tuple[list[Node], Substitution]]:
        """The ways to solve all of the parts with bindings that agree."""
        if not parts:
            yield [], bindings
            return
        for first, so_far in solve(parts[0], bindings):
            for rest, final in self.each(parts[1:], solve, so_far):
                yield [first, *rest], final

    def first(self, solve: Callable[[int], Found]) -> Explanation | None:
        for depth in range(_DEEPEST):
            self._cut_short = False
            try:
                for node, bindings in solve(depth):
                    return _explained(node, bindings, {}, count())
            except (_OutOfBudget, RecursionError):
                break
            if not self._cut_short:
                break
        return None


def _explained(
    node: Node, bindings: Substitution, done: Substitution, fresh: Iterator[int]
) -> Explanation:
    values = {name: resolved(name, bindings, done, fresh) for name in node.formula.free}
    formula = show_formula(filled(node.formula, values))
    children = tuple(_explained(child, bindings, done, fresh) for child in node.children)
    text = f"{formula}  [{node.why}]" if node.why else formula
    return Explanation(text, children, "step", data={"formula": formula, "why": node.why})
