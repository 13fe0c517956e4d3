"""Conditions that hold to a degree: how each calculus joins them, and fuzzy terms."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from zhice.expr import operators as ops
from zhice.expr.terms import ALWAYS, NEVER, Graph, Term
from zhice.expr.typed import Measure, Typed
from zhice.fuzzy import norms
from zhice.fuzzy.norms import CONJUNCTIONS, DISJUNCTIONS, MINIMUM, PRODUCT, SUM, s_norm, t_norm
from zhice.fuzzy.shapes import SHAPES, Apply, blend
from zhice.language.types import Type
from zhice.tables import Domain

DEGREE = Domain("number", low=0.0, high=1.0)

# What a crisp condition counts as, in each grade.
FROM_CRISP = {"certainty": ops.as_certainty, "probability": ops.as_certainty}
FROM_CRISP |= {"degree": ops.as_number}

_OPERATORS: dict[Any, ops.Operator] = {min: ops.minimum, max: ops.maximum, abs: ops.absolute}
_OPERATORS |= {operator.add: ops.add, operator.sub: ops.subtract, operator.mul: ops.multiply}
_OPERATORS |= {operator.truediv: ops.divide, math.exp: ops.exponential, math.log: ops.logarithm}
_QUICK = {(t_norm, MINIMUM): ops.minimum, (t_norm, PRODUCT): ops.multiply}
_QUICK |= {(s_norm, MINIMUM): ops.maximum, (s_norm, SUM): ops.plus}


class Norms(NamedTuple):
    conjunction: int = MINIMUM
    disjunction: int = MINIMUM

    @classmethod
    def of(cls, declared: Type) -> Norms:
        conjunction = CONJUNCTIONS[declared.conjunction]
        return cls(conjunction, DISJUNCTIONS.get(declared.disjunction, conjunction))


def recording(graph: Graph) -> Apply:
    """What the formulas of fuzzy shapes call their functions through, to become terms."""
    return lambda function, *args: graph.apply(_OPERATORS.get(function, function), *args)


def clamped(graph: Graph, term: Term, low: float, high: float) -> Term:
    term = graph.apply(ops.maximum, term, low) if low > -math.inf else term
    return graph.apply(ops.minimum, term, high) if high < math.inf else term


def folded(graph: Graph, norm: Any, kind: int, degrees: Sequence[Term]) -> Term:
    """`t_norm` or `s_norm` over any number of degrees."""
    empty = graph.constant(norm is t_norm)
    if quick := _QUICK.get((norm, kind)):
        return graph.fold(quick, degrees, empty)
    result, *rest = degrees or [empty]
    for degree in rest:
        result = graph.apply(norm, result, degree, kind)
    return result


def joined(
    graph: Graph, chosen: Norms, op: str, parts: Sequence[Typed], degrees: Sequence[Term]
) -> Typed:
    """`and`, `or` or `not` over parts of which some are graded, and their degrees in that grade."""
    graded = [part for part in parts if part.grade]
    grade, apply = graded[0].grade, graph.apply
    if grade == "certainty":
        return Typed(_certainty(graph, chosen, op, degrees), graded[0].domain, grade=grade)

    def join(terms: Sequence[Term]) -> Term:
        if op == "not":
            return apply(norms.complement, *terms)
        return folded(graph, t_norm if op == "and" else s_norm, chosen[op == "or"], terms)

    term = join([part.term for part in graded])
    prior = join([part.prior or part.term for part in graded]) if grade == "probability" else None
    crisp = [apply(ops.greater, d, 0.5) for p, d in zip(parts, degrees, strict=True) if not p.grade]
    if crisp and op == "and":
        term = apply(ops.choose, graph.fold(ops.both, crisp, ALWAYS), prior or 0.0, term)
    elif crisp:
        term = apply(ops.choose, graph.fold(ops.either, crisp, NEVER), term, 1.0)
    return Typed(term, DEGREE, grade=grade, prior=prior)


def _certainty(graph: Graph, chosen: Norms, op: str, degrees: Sequence[Term]) -> Term:
    """A norm joins what speaks for the condition. What speaks against keeps min and max."""
    if op == "not":
        return graph.apply(ops.negative, *degrees)
    extreme = graph.fold(ops.minimum if op == "and" else ops.maximum, degrees)
    if (kind := chosen[op == "or"]) == MINIMUM:
        return extreme
    positive = [graph.apply(ops.maximum, degree, 0.0) for degree in degrees]
    support = folded(graph, t_norm if op == "and" else s_norm, kind, positive)
    return graph.apply(ops.plus, support, graph.apply(ops.minimum, extreme, 0.0))


class FuzzySet(NamedTuple):
    """A term of a number: a shape at a height, or with no shape, one expression."""

    shape: str
    parameters: tuple[Term, ...]
    height: Term | None = None

    def degree(self, graph: Graph, x: Term) -> Term:
        if not self.shape:
            return clamped(graph, self.parameters[0], 0, 1)
        degree: Term = SHAPES[self.shape].degree(recording(graph), x, *self.parameters)
        return graph.apply(blend, 0.0, degree, self.height) if self.height else degree


def with_sets(typed: Typed, sets: Mapping[str, FuzzySet]) -> Typed:
    """The number, of which conditions can then ask whether it `is` one of these."""
    measure = Measure(sets, partial(_degree, typed.term, sets))
    return typed._replace(measures={**(typed.measures or {}), "degree": measure})


def _degree(x: Term, sets: Mapping[str, FuzzySet], graph: Graph, names: Sequence[str]) -> Term:
    return graph.fold(ops.maximum, [sets[name].degree(graph, x) for name in names])
