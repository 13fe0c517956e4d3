"""A term with its type, and the conversions and comparisons that depend on types."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from math import nan
from typing import Any, NamedTuple

from zhice.expr import operators as ops
from zhice.expr.terms import ALWAYS, NEVER, Call, Graph, Term
from zhice.tables import Domain, Value

NUMBER, INTEGER, BOOL = Domain("number"), Domain("integer"), Domain("bool")
DATE, TEXT = Domain("date"), Domain("text")

_ORDERINGS = {"<": ops.less, "<=": ops.at_most, ">": ops.greater, ">=": ops.at_least}
_MOST_COMPARED = 16  # A larger set is looked up.


RECORD = Domain("record")


class Measure(NamedTuple):
    """What a function such as `belief` gives for some of a name's `values`."""

    values: Collection[str]
    term: Callable[[Graph, Sequence[str]], Term]


class Members(frozenset[Any]):
    """A call that tests membership, in a form that the verifier can read."""

    def __call__(self, value: Any) -> float:
        return float(value in self)


class Typed(NamedTuple):
    """A `bool` is a truth, text and lists are things, and a date is its day number.

    A number is `exact` if it was given and not computed. `grade` names the calculus of a graded
    value. A sum has `bounds`, NaN where there is none, and a sum or list has its part `so_far`.
    A missing graded input has a value in its calculus, and yet is not `given`. A probability has
    a `prior`, and a network's node may be `observed`. A record has `fields`, and its term is any
    number that is known just when the record is.
    """

    term: Term
    domain: Domain
    exact: bool = False
    grade: str = ""
    bounds: tuple[Term, Term] | None = None
    so_far: Term | None = None
    given: Term | None = None
    prior: Term | None = None
    observed: Typed | None = None
    fields: Mapping[str, Typed] | None = None
    measures: Mapping[str, Measure] | None = None


def record(fields: Mapping[str, Typed], known: Term | None = None) -> Typed:
    """A record, which is unknown where `known` is; by default, where its first field is."""
    return Typed(known or next(iter(fields.values())).term, RECORD, fields=fields)


def terms_of(typed: Typed) -> list[Term]:
    """A value's own term, and then those of its fields."""
    return [typed.term, *(t for field in (typed.fields or {}).values() for t in terms_of(field))]


def value_in(values: Mapping[Term, Any], typed: Typed) -> Any:
    """The value as users get it, from the values of terms. A record is a dict."""
    value = decoded(values[typed.term], typed.domain)
    if value is None or typed.fields is None:
        return value
    return {name: value_in(values, field) for name, field in typed.fields.items()}


def encoded(value: Value | None) -> Any:
    """A value as terms hold it."""
    if value is None:
        return nan
    if isinstance(value, str):
        return value
    return float(value.toordinal() if isinstance(value, date) else value)


def decoded(value: Any, domain: Domain) -> Any:
    """A term's value as users get it."""
    if domain.kind == "bool":
        return None if value == ops.UNKNOWN else value == ops.TRUE
    if value != value:
        return None
    if domain.kind == "date":
        return date.fromordinal(int(value))
    return (
        int(value) if domain.kind == "integer" else list(value) if domain.kind == "list" else value
    )


def constant(graph: Graph, value: Value | None, domain: Domain) -> Typed:
    return Typed(from_storage(graph, graph.constant(encoded(value)), domain), domain, exact=True)


def to_storage(graph: Graph, typed: Typed) -> Term:
    """The value as a number or a thing, which is what inputs hold and rules choose between."""
    term = typed.term
    return graph.apply(ops.as_number, term) if term.sort == "truth" else term


def from_storage(graph: Graph, term: Term, domain: Domain) -> Term:
    if domain.kind != "bool":
        return term
    return term.args[0] if term.op is ops.as_number else graph.apply(ops.greater, term, 0.5)


def compare(graph: Graph, op: str, left: Typed, right: Typed) -> Term:
    """A comparison, with the tolerance of computed numbers and the bounds of open sums."""
    tolerant = left.domain.numeric and not (left.exact and right.exact)
    if op == "!=":
        return graph.apply(ops.negation, compare(graph, "==", left, right))
    if op == "==" and tolerant:
        return graph.apply(ops.both, *(compare(graph, half, left, right) for half in (">=", "<=")))
    if op == "==":
        return graph.apply(ops.equal, to_storage(graph, left), to_storage(graph, right))

    def test(a: Term, b: Term) -> Term:
        if tolerant:
            b = graph.apply(ops.above if op in (">", "<=") else ops.below, b)
        return graph.apply(_ORDERINGS[op], a, b)

    plain = test(left.term, right.term)
    if not (left.bounds or right.bounds):
        return plain
    (left_low, left_high), (low, high) = (s.bounds or (s.term, s.term) for s in (left, right))
    extremes = [test(left_low, high), test(left_high, low)]
    return graph.apply(ops.settle, plain, *(extremes if ">" in op else extremes[::-1]))


def among(graph: Graph, subject: Typed, values: Sequence[Value]) -> Term:
    if len(values) > _MOST_COMPARED and (subject.exact or not subject.domain.numeric):
        call = Call(Members(map(encoded, values)))
        return from_storage(graph, graph.call(call, [to_storage(graph, subject)], "number"), BOOL)
    tests = (compare(graph, "==", subject, constant(graph, v, subject.domain)) for v in values)
    return graph.fold(ops.either, tests, NEVER)


def first_of(graph: Graph, cases: Sequence[tuple[Term, Typed]], otherwise: Typed) -> Term:
    """The value of the first true case, if the open cases before it agree."""
    exact = otherwise.exact and all(value.exact for _, value in cases)
    op = ops.choose_near if otherwise.domain.numeric and not exact else ops.choose
    term = to_storage(graph, otherwise)
    for condition, value in reversed(cases):
        term = graph.apply(op, condition, term, to_storage(graph, value))
    return from_storage(graph, term, otherwise.domain)


def confined(graph: Graph, typed: Typed, domain: Domain) -> Typed:
    """The value, but unknown where it does not belong to the domain."""
    source, tests = typed.domain, []
    if domain.values and not domain.other:
        if not source.values or source.other or not source.declared <= domain.declared:
            tests.append(among(graph, typed, domain.values))
    elif domain.kind != "text":
        plain = Typed(typed.term, source, typed.exact)
        if domain.low > source.low:
            tests.append(compare(graph, ">=", plain, constant(graph, domain.low, NUMBER)))
        if domain.high < source.high or domain.below_high:
            op = "<" if domain.below_high else "<="
            tests.append(compare(graph, op, plain, constant(graph, domain.high, NUMBER)))
    term = typed.term
    if domain.kind == "integer":
        if source.kind != "integer":
            term = graph.apply(ops.rounded, term, 0.0)
            tests.append(compare(graph, "==", Typed(typed.term, NUMBER), Typed(term, NUMBER)))
        tests.append(graph.apply(ops.less, graph.apply(ops.absolute, term), 2 * ops.WHOLE))
    if not tests:
        return typed
    return Typed(graph.only_if(graph.fold(ops.both, tests, ALWAYS), term), domain, typed.exact)
