"""What can be said of lookups, and of aggregates over a case's own rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from zhice.expr import operators as ops
from zhice.expr.described import Aggregate, Lookup
from zhice.expr.terms import NAN, Call, Term, ordered
from zhice.expr.typed import Members

# These are known whenever their operands are. So is whatever gives a truth.
_TOTAL: set[object] = {"input", "constant", *ops.KEEP_KNOWN, ops.as_number, ops.above, ops.below}
_TOTAL |= {ops.add, ops.plus, ops.subtract, ops.multiply, ops.floor, ops.rounded}


def function_of(term: Term) -> Any:
    return term.value.function if term.op == "call" else None


def lookups(terms: Iterable[Term]) -> Iterator[tuple[Term, Lookup]]:
    return ((term, f) for term in terms if isinstance(f := function_of(term), Lookup))


def ambiguous(lookup: Lookup) -> list[tuple[Any, ...]]:
    """The keys for which a case is refused."""
    return [key for key, values in lookup.matches.items() if len(values) > 1]


def identity(call: Call) -> object:
    """Equal for two calls that are the same function, though they belong to different bases."""
    match call.function:
        case Lookup(_, matches, otherwise):
            return frozenset((key, *values) for key, values in matches.items()), otherwise
        case Aggregate(_, function, names, each):
            places = {term: place for place, term in enumerate(ordered(each))}
            steps = (
                (t.op, identity(t.value) if t.op == "call" else t.value, *map(places.get, t.args))
                for t in places
            )
            return function, names, tuple(steps), *map(places.get, each)
    return call


def is_total(aggregate: Aggregate) -> bool:
    """Whether it has a value for any rows that have no blank cell."""
    return aggregate.function not in ("min", "max") and all(
        map(_keeps_known, ordered(aggregate.each))
    )


def _keeps_known(term: Term) -> bool:
    if term.op is ops.divide:
        return term.args[1].is_constant and term.args[1].value != 0
    if isinstance(function := function_of(term), Lookup):
        values = [value for found in function.matches.values() for value in found]
        return all(value == value for value in (function.otherwise, *values))
    if term.sort == "truth":
        return not term.is_constant or term.value != ops.UNKNOWN
    return term is not NAN and (term.op in _TOTAL or isinstance(function, Members))
