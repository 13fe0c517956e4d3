"""A negation or an aggregate that is tested against a value which the recursion itself finds.

As a relation of its own it would have to read the recursive one, and so close a cycle. Instead the
matches of its atoms are gathered into one value, and each match of the rule sifts them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from math import nan
from typing import Any, NamedTuple

from zhice.expr import operators as ops
from zhice.expr import terms
from zhice.language.syntax import Expr, Name
from zhice.relations.clauses import HIDDEN, Condition, Formula, Pattern, Var, bound_by, plan
from zhice.relations.loops import Loops
from zhice.relations.values import FOLDS, Row


class Sieve(NamedTuple):
    """`own` conditions give the `found` variables. `keep` takes their values and the shared ones,
    and gives the row of the match, if the other conditions hold.
    """

    own: list[Condition]
    found: list[Var]
    keep: Callable[[Row], Row | None]


def sieve(conditions: Sequence[Condition], shared: Sequence[Var], row: Row) -> Sieve | None:
    """None if the rest is more than tests and arithmetic, or lacks a value."""
    own, found = plan(conditions), list(bound_by(conditions))
    rest = [condition for condition in conditions if condition not in own]
    order = plan(rest, [*found, *shared])
    if len(order) < len(rest) or any(isinstance(condition, Pattern) for condition in rest):
        return None
    loops = Loops("given")
    loops.unpack([*found, *shared], "given")
    loops.steps(order)
    if any(isinstance(arg, Var) and arg not in loops.names for arg in row):
        return None
    loops.line(f"return {loops.row(row)}")
    return Sieve(own, found, loops.routine().link(lambda need: None))


def packing(variables: Sequence[Var], result: Var) -> Formula:
    return _formula(lambda *row: row, variables, Name(HIDDEN), result)


def sifting(
    sieves: dict[Var, Sieve], shared: Sequence[Var], source: Expr, function: str, result: Var | None
) -> Formula:
    """The aggregate of what the sieves keep; with no `result`, the test that they keep nothing."""

    def sift(*given: Any) -> Any:
        values: Row = given[len(sieves) :]
        groups: zip[tuple[Sieve, Collection[Row]]] = zip(sieves.values(), given, strict=False)
        kept = (each.keep(row + values) for each, rows in groups for row in rows)
        if result is None:
            return float(any(row is not None for row in kept))
        total = FOLDS[function]([row[-1] for row in set(kept) if row])
        return nan if total is None else total

    return _formula(sift, [*sieves, *shared], source, result)


def _formula(
    function: Callable[..., Any], variables: Sequence[Var], source: Expr, result: Var | None
) -> Formula:
    graph, inputs = terms.Graph(), {f"any {v.name}": (v, "any") for v in variables}
    args = [graph.input(name, "thing") for name in inputs]
    term = graph.call(terms.Call(function), args, "thing" if result else "number")
    if result is None:
        return Formula(graph.apply(ops.equal, term, 0.0), inputs, source)
    return Formula(term, inputs, source, result, "text")  # Any value passes as text does.
