"""What an operator may come to, when its operands are not all settled.

It is the operator itself that is run: on every combination of a few values, or else on the ends
of intervals if it is monotone. Of any other operator, nothing is assumed.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from itertools import chain, product
from math import inf, nan, prod
from typing import Any

from zhice.errors import CaseError
from zhice.expr import calendar
from zhice.expr import operators as ops
from zhice.expr.terms import CHOICES, Call, Term
from zhice.uncertainty.certainty import lessen_doubt, net_certainty

# The only NaN in a set is `math.nan`. A set that holds BETWEEN has every number between its others.
Values = frozenset[Any]
BETWEEN = None

# The values; the open inputs that they wait for, as bits; and the one of those to ask first.
Range = tuple[Values, int, int]

UNKNOWN = frozenset([nan])
ANYTHING = frozenset([-inf, inf, nan, BETWEEN])
_MARKS = frozenset([nan, BETWEEN])

_MOST_VALUES, _MOST_TRIED = 16, 200

# For each operand, whether the result rises with it. All of these are unknown if an operand is.
_SLOPES: dict[object, tuple[bool, ...]] = {
    **dict.fromkeys([ops.plus, ops.add, ops.minimum, ops.maximum], (True, True)),
    **dict.fromkeys([ops.above, ops.below], (True,)),
    ops.subtract: (True, False),
    ops.negative: (False,),
    lessen_doubt: (True, False, False),
    net_certainty: (False, True),
}
# These are at their least and most where each operand is at an end.
_AT_CORNERS = {ops.less, ops.greater, ops.at_most, ops.at_least, ops.known, ops.gate, ops.multiply}
_ROUNDINGS = {ops.floor, ops.rounded}
_STRICT = {*_SLOPES, *_ROUNDINGS, ops.multiply, ops.divide, ops.power, ops.remainder}
_STRICT |= {calendar.add_months, calendar.months_between}


def settled(value: Any) -> Range:
    return frozenset([value]) if value == value else UNKNOWN, 0, 0


def interval(low: float, high: float, unknown: bool) -> Values:
    ends = [low, high, BETWEEN] if low < high else [low]
    return frozenset([*ends, nan] if unknown else ends)


def applied(term: Term, args: Sequence[Range]) -> Range:
    op: Any = term.op
    sets, pending, _ = zip(*args)  # noqa: B905
    if op == "call":
        return _waiting(_called(term.value, *sets), args)
    if op == "item":
        return _waiting(_items(sets[0], term.value), args)
    if not any(pending):
        return settled(op(*chain(*sets)))
    if op in _SLOPES and UNKNOWN not in sets and BETWEEN in chain(*sets):
        values, places = _sloped(op, sets)
    else:
        values, places = _outcome(op, term.sort, *sets)
    if len(values) == 1:
        return values, 0, 0
    waits = first = 0
    for place in places:
        _, more, next_first = args[place]
        waits, first = waits | more, first or next_first
    return values, waits, first


def total(op: ops.Operator, shares: Sequence[Range]) -> Range:
    """A long sum, added from left to right as the drivers add it."""
    sets = [share[0] for share in shares]
    if UNKNOWN in sets:
        return settled(nan)
    low, high = (reduce(op, ends) for ends in zip(*map(_ends, sets), strict=True))
    if low != low or high != high:
        return _waiting(ANYTHING, shares) if any(s[1] for s in shares) else settled(nan)
    return _waiting(interval(low, high, any(nan in values for values in set(sets))), shares)


def _waiting(values: Values, args: Iterable[Range]) -> Range:
    waits = first = 0
    for _, more, next_first in args if len(values) > 1 else ():
        waits, first = waits | more, first or next_first
    return values, waits, first


@lru_cache(2**12)
def _ends(values: Values) -> tuple[float, float]:
    numbers = values - _MARKS
    return min(numbers), max(numbers)


def _hull(values: Values) -> Values:
    return values if values == UNKNOWN else interval(*_ends(values), nan in values)


def _are_few(sets: Sequence[Values], most: int) -> bool:
    return not any(BETWEEN in values for values in sets) and prod(map(len, sets)) <= most


def _results(function: Any, sets: Iterable[Iterable[Any]]) -> dict[tuple[Any, ...], Any]:
    return {args: r if (r := function(*args)) == r else nan for args in product(*sets)}


def _called(call: Call, needed: Values, *sets: Values) -> Values:
    if needed == {ops.FALSE} or (call.strict and UNKNOWN in sets):
        return UNKNOWN
    if not _are_few(sets, _MOST_VALUES):
        return ANYTHING
    results = [_tried(call, args) for args in product(*sets)] + [nan] * (ops.FALSE in needed)
    if call.results:
        return frozenset(nan if isinstance(row, float) else tuple(row) for row in results)
    return frozenset(result if result == result else nan for result in results)


def _tried(call: Call, args: Sequence[Any]) -> Any:
    """A lookup may refuse an answer that is never given. If it is given, `decide` says so."""
    try:
        return call(*args)
    except CaseError:
        return nan


def _items(rows: Values, index: int) -> Values:
    if BETWEEN in rows:
        return ANYTHING
    return frozenset(
        row[index] if row is not nan and row[index] == row[index] else nan for row in rows
    )


@lru_cache(2**14)
def _outcome(op: Any, sort: str, *sets: Values) -> tuple[Values, Sequence[int]]:
    """The values, and the operands that can make a difference, in the order to ask about them."""
    places = (0, 2, 1) if op in CHOICES else range(len(sets))  # A rule's value before later rules.
    if op in _STRICT and UNKNOWN in sets:
        return UNKNOWN, ()
    if _are_few(sets, _MOST_VALUES if op is ops.equal else _MOST_TRIED):
        results = _results(op, sets)
        values = frozenset(results.values())
        matter = [place for place in places if _matters(place, sets[place], results)]
        return _hull(values) if sort == "number" and len(values) > _MOST_VALUES else values, matter
    if op in _SLOPES:
        return _sloped(op, sets)
    if op is ops.equal:
        return _equality(*sets), places
    if op is ops.fill or op in CHOICES:
        values, used = _filled(*sets) if op is ops.fill else _chosen(op, *sets)
        if BETWEEN in values:
            values = _hull(values if sort == "number" else ANYTHING - (UNKNOWN - values))
        return values, used
    if op in _AT_CORNERS or (op in _ROUNDINGS and len(sets[1]) == 1):
        return _at_corners(op, sort, sets), places
    return frozenset(range(3)) if sort == "truth" else ANYTHING, places


def _matters(place: int, values: Values, results: dict[tuple[Any, ...], Any]) -> bool:
    if len(values) == 1:
        return False
    others = {(args[:place], args[place + 1 :], result) for args, result in results.items()}
    return len(others) * len(values) > len(results)


def _sloped(op: Any, sets: Sequence[Values]) -> tuple[Values, Sequence[int]]:
    lows, highs, unknown = [], [], False
    for values, rises in zip(sets, _SLOPES[op]):  # noqa: B905
        ends = _ends(values)
        lows.append(ends[not rises])
        highs.append(ends[rises])
        unknown = unknown or nan in values
    low, high = op(*lows), op(*highs)
    if low != low or high != high:  # An end with no value says nothing of what lies near it.
        return ANYTHING, range(len(sets))
    if op is ops.minimum or op is ops.maximum:
        for place, other in ((0, 1), (1, 0)):
            under, over = (place, other) if op is ops.minimum else (other, place)
            if highs[under] <= lows[over] and nan not in sets[other]:
                return sets[place], [place]
    if op is net_certainty and not highs[0] and not lows[1]:
        unknown = True  # A contradiction lies at a third corner.
    return interval(low, high, unknown), range(len(sets))


def _equality(a: Values, b: Values) -> Values:
    if UNKNOWN in (a, b):
        return frozenset([ops.UNKNOWN])
    may_be_equal = BETWEEN in a or BETWEEN in b or not a.isdisjoint(b - UNKNOWN)
    possible = {ops.FALSE: True, ops.UNKNOWN: nan in a or nan in b, ops.TRUE: may_be_equal}
    return frozenset(truth for truth, flag in possible.items() if flag)


def _filled(given: Values, default: Values) -> tuple[Values, Sequence[int]]:
    return ((given - UNKNOWN) | default, (0, 1)) if nan in given else (given, [0])


def _chosen(op: Any, truths: Values, rest: Values, value: Values) -> tuple[Values, Sequence[int]]:
    is_open = ops.UNKNOWN in truths
    may_agree = is_open and UNKNOWN not in (rest, value)
    takes_value = ops.TRUE in truths or (may_agree and op is ops.choose)
    takes_rest = ops.FALSE in truths or (may_agree and op is not ops.choose)
    taken = [(value, takes_value), (rest, takes_rest), (UNKNOWN, is_open)]
    used = [0, *[2] * (takes_value or may_agree), *[1] * (takes_rest or may_agree)]
    return frozenset().union(*[values for values, flag in taken if flag]), used


def _at_corners(op: Any, sort: str, sets: Sequence[Values]) -> Values:
    corners = [
        s - {BETWEEN} if len(s) < 5 or op is ops.known else _hull(s) - {BETWEEN} for s in sets
    ]
    results = _results(op, corners)
    values = frozenset(results.values())
    if sort == "truth":
        return values
    lost = op is not ops.gate and any(r is nan and nan not in args for args, r in results.items())
    return ANYTHING if lost else _hull(values)
