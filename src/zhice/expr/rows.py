"""Aggregates over a case's own rows. Each is a call, which runs generated code on every row."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from copy import copy
from datetime import date
from functools import lru_cache, reduce
from math import nan
from typing import TYPE_CHECKING, Any

from zhice.expr import operators as ops
from zhice.expr import terms
from zhice.expr.codegen import row_function
from zhice.expr.described import Aggregate
from zhice.expr.functions import called
from zhice.expr.typed import BOOL, DATE, INTEGER, NUMBER, Typed, encoded, from_storage
from zhice.language import show
from zhice.language.names import Symbol, names_in
from zhice.language.syntax import Call, Literal, Name, Over
from zhice.language.types import mistake
from zhice.tables import Domain

if TYPE_CHECKING:
    from zhice.expr.translate import Translator

Pairs = Sequence[tuple[ops.Truth, Any]]


def _extreme(op: ops.Operator) -> Callable[[Pairs], float]:
    def extreme(pairs: Pairs) -> float:
        values = [v if c == ops.TRUE else nan for c, v in pairs if c != ops.FALSE]
        return float(reduce(op, values)) if values else nan

    return extreme


# From each row's `where` and value. An unknown in a row that may count is passed on.
_AGGREGATES: dict[str, Callable[[Pairs], float]] = {
    "sum": lambda pairs: reduce(ops.add, (ops.gate(c, v) for c, v in pairs), 0.0),
    "count": lambda pairs: sum((ops.as_number(ops.both(c, v)) for c, v in pairs), 0.0),
    "min": _extreme(ops.minimum),
    "max": _extreme(ops.maximum),
    "any": lambda pairs: ops.as_number(max((ops.both(c, v) for c, v in pairs), default=ops.FALSE)),
    "all": lambda pairs: ops.as_number(
        min((ops.either(ops.negation(c), v) for c, v in pairs), default=ops.TRUE)
    ),
}


@lru_cache(64)
def _rows(text: str, dates: tuple[int, ...]) -> list[list[Any]]:
    rows = json.loads(text)
    for row in rows:
        for place in dates:
            row[place] = row[place] and date.fromisoformat(row[place])
    return [list(map(encoded, row)) for row in rows]


def aggregated(outer: Translator, call: Call) -> Typed | None:
    """`sum(VALUE for ROWS where TEST)` and its like, or `count(ROWS)`; None for any other call."""
    over = call.args[0] if call.name in _AGGREGATES and len(call.args) == 1 else None
    if call.name == "count" and isinstance(over, Name) and outer.typed(over).domain.columns:
        over = Over(Literal(True), over)
    if not isinstance(over, Over):
        return None
    rows = outer.sound(over.rows)
    if not (columns := dict(rows.domain.columns)):
        hint = "declare it: 'input NAME: table(COLUMN: TYPE, ...)'"
        raise mistake("type-mismatch", over.rows.span, f"{show(over.rows)} has no rows", hint)
    read = dict.fromkeys(names_in(over.value, over.where))
    around = {n: outer.sound(Name(n)) for n in read if n not in columns and n in outer.defined}
    scope = copy(outer.scope)
    scope.symbols = scope.symbols | {name: Symbol(name, "input", call.span) for name in columns}
    inner = type(outer)(scope)
    domains = columns | {name: typed.domain for name, typed in around.items()}
    for name, domain in domains.items():
        term = inner.graph.input(name, "thing" if domain.kind in ("text", "list") else "number")
        exact = name in columns or around[name].exact
        inner.defined[name] = Typed(from_storage(inner.graph, term, domain), domain, exact)
    value, gives = _value(inner, call.name, over)
    where = inner.sound(over.where, BOOL).term if over.where else terms.ALWAYS
    each, combine = row_function([where, value], list(domains)), _AGGREGATES[call.name]
    dates = tuple(place for place, d in enumerate(columns.values()) if d.kind == "date")

    def aggregate(text: Any, *others: Any) -> float:
        return combine([each(*row, *others) for row in _rows(text, dates)]) if text == text else nan

    described = Aggregate(aggregate, call.name, tuple(domains), (where, value))
    work = terms.Call(described, strict=False)
    return called(outer.graph, work, [rows, *around.values()], gives, outer.needed)


def _value(inner: Translator, function: str, over: Over) -> tuple[terms.Term, Domain]:
    kind = inner.sound(over.value).domain.kind
    if function == "count":  # Of a condition, the rows where it holds.
        return inner.sound(over.value).term if kind == "bool" else terms.ALWAYS, INTEGER
    is_date = function != "sum" and kind == "date"
    gives = BOOL if function in ("any", "all") else DATE if is_date else NUMBER
    return inner.sound(over.value, gives).term, gives
