"""The functions that a knowledge base can call."""

from __future__ import annotations

import math
from collections.abc import Callable
from datetime import date
from math import nan
from typing import Any, NamedTuple

from zhice.expr import calendar
from zhice.expr import operators as ops
from zhice.expr.terms import Call, Graph, Term
from zhice.expr.typed import BOOL, DATE, INTEGER, NUMBER, TEXT, Typed, from_storage, to_storage
from zhice.tables import Domain, show_cell

MAX_LENGTH = 100_000  # A text or list that is built longer than this is unknown.

LIST = Domain("list")


class Function(NamedTuple):
    """`build` takes the graph and the arguments' terms, unless it is a `Call` on their values.

    Arguments past the first `least` may be left out. If `any_number`, the last may be repeated.
    """

    takes: tuple[Domain, ...]
    gives: Domain
    build: Callable[..., Term] | Call
    least: int | None = None
    any_number: bool = False


def _applying(op: ops.Operator, *more: float) -> Callable[..., Term]:
    return lambda graph, *args: graph.apply(op, *args, *more)


def _ceil(graph: Graph, a: Term, places: Term | float = 0.0) -> Term:
    return graph.apply(ops.negative, graph.apply(ops.floor, graph.apply(ops.negative, a), places))


def _log(graph: Graph, a: Term, base: Term | None = None) -> Term:
    natural = graph.apply(ops.logarithm, a)
    return graph.apply(ops.divide, natural, _log(graph, base)) if base else natural


def _years_between(graph: Graph, start: Term, end: Term) -> Term:
    years = graph.apply(ops.divide, graph.apply(calendar.months_between, start, end), 12.0)
    is_negative = graph.apply(ops.less, years, 0.0)
    return graph.apply(
        ops.choose, is_negative, graph.apply(ops.floor, years, 0.0), _ceil(graph, years)
    )


def _add_days(graph: Graph, day: Term, count: Term) -> Term:
    result = graph.apply(ops.add, day, count)
    tests = [
        graph.apply(ops.equal, result, graph.apply(ops.floor, result, 0.0)),
        graph.apply(ops.at_least, result, 1.0),
        graph.apply(ops.at_most, result, calendar.LAST_DAY),
    ]
    return graph.only_if(graph.fold(ops.both, tests), result)


def _circular(name: str) -> Call:
    """A trigonometric function, in radians."""

    def one(a: float) -> float:
        return getattr(math, name)(a) if name not in ("asin", "acos") or abs(a) <= 1 else nan

    def batch(column: Any) -> Any:
        import numpy as np

        with np.errstate(invalid="ignore"):
            return getattr(np, name)(column)

    return Call(one, batch)


def _joined(parts: tuple[Any, ...], between: str = "; ") -> str | float:
    texts = [show_cell(part) for part in parts]
    length = sum(map(len, texts)) + len(between) * len(texts)
    return between.join(texts) if length <= MAX_LENGTH else nan


def _left(text: str, count: float) -> str | float:
    return text[: int(count)] if count >= 0 else nan


def _right(text: str, count: float) -> str | float:
    return text[max(0, len(text) - int(count)) :] if count >= 0 else nan


_ONE, _TWO, _DATES, _TEXTS = (NUMBER,), (NUMBER, NUMBER), (DATE, DATE), (TEXT, TEXT)
_LENGTH = Call(lambda sized: float(len(sized)))
CONTAINS = Call(lambda whole, part: float(part in whole))

FUNCTIONS = {
    "abs": Function(_ONE, NUMBER, _applying(ops.absolute)),
    "min": Function(_TWO, NUMBER, lambda g, *args: g.fold(ops.minimum, args), any_number=True),
    "max": Function(_TWO, NUMBER, lambda g, *args: g.fold(ops.maximum, args), any_number=True),
    "round": Function(_TWO, NUMBER, lambda g, a, places=0.0: g.apply(ops.rounded, a, places), 1),
    "floor": Function(_TWO, NUMBER, lambda g, a, places=0.0: g.apply(ops.floor, a, places), 1),
    "ceil": Function(_TWO, NUMBER, _ceil, 1),
    "mod": Function(_TWO, NUMBER, _applying(ops.remainder)),
    "sqrt": Function(_ONE, NUMBER, _applying(ops.square_root)),
    "log": Function(_TWO, NUMBER, _log, 1),
    "exp": Function(_ONE, NUMBER, _applying(ops.exponential)),
    **{
        name: Function(_ONE, NUMBER, _circular(name))
        for name in ("tan", "asin", "acos", "atan", "tanh")
    },
    "sin": Function(_ONE, NUMBER, _applying(ops.sine)),
    "cos": Function(_ONE, NUMBER, _applying(ops.cosine)),
    "days_between": Function(_DATES, INTEGER, lambda g, a, b: g.apply(ops.subtract, b, a)),
    "months_between": Function(_DATES, INTEGER, _applying(calendar.months_between)),
    "years_between": Function(_DATES, INTEGER, _years_between),
    "add_days": Function((DATE, NUMBER), DATE, _add_days),
    "add_months": Function((DATE, NUMBER), DATE, _applying(calendar.add_months)),
    **{
        name: Function((DATE,), INTEGER, _applying(calendar.date_part, part))
        for part, name in enumerate(["year", "month", "day", "weekday"])
    },
    "lower": Function((TEXT,), TEXT, Call(str.lower)),
    "upper": Function((TEXT,), TEXT, Call(str.upper)),
    "trim": Function((TEXT,), TEXT, Call(str.strip)),
    "length": Function((TEXT,), INTEGER, _LENGTH),
    "left": Function((TEXT, NUMBER), TEXT, Call(_left)),
    "right": Function((TEXT, NUMBER), TEXT, Call(_right)),
    "contains": Function(_TEXTS, BOOL, CONTAINS),
    "starts_with": Function(_TEXTS, BOOL, Call(lambda text, part: float(text.startswith(part)))),
    "ends_with": Function(_TEXTS, BOOL, Call(lambda text, part: float(text.endswith(part)))),
    "concat": Function((TEXT,), TEXT, Call(lambda *parts: _joined(parts, "")), any_number=True),
    "count": Function((LIST,), INTEGER, _LENGTH),
    "join": Function((LIST, TEXT), TEXT, Call(_joined), 1),
}

_AS_TEXT = {
    "bool": Call(lambda value: show_cell(value == 1.0)),
    "date": Call(lambda day: show_cell(date.fromordinal(int(day)))),
    "list": Call(_joined),
}
_NUMBER_AS_TEXT = Call(show_cell)


def called(graph: Graph, call: Call, args: list[Typed], gives: Domain, where: Term) -> Typed:
    terms = [to_storage(graph, arg) for arg in args]
    term = graph.call(call, terms, "thing" if gives.kind in ("text", "list") else "number", where)
    return Typed(from_storage(graph, term, gives), gives)


def as_text(graph: Graph, typed: Typed, where: Term) -> Typed:
    if typed.domain.kind == "text":
        return typed
    return called(graph, _AS_TEXT.get(typed.domain.kind, _NUMBER_AS_TEXT), [typed], TEXT, where)
