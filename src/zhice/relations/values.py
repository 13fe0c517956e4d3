"""The values that facts hold, and the aggregates over them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from enum import Enum
from math import fsum, isfinite, nan
from typing import Any

from zhice.expr.operators import TOLERANCE, WHOLE
from zhice.language import show
from zhice.language.printer import show_name
from zhice.language.syntax import Literal, Word
from zhice.tables.cells import native
from zhice.uncertainty.certainty import combine_certainties

Row = tuple[Any, ...]


class Bool(Enum):
    """Stands for `true` and `false`, which Python would take for 1 and 0."""

    FALSE = False
    TRUE = True

    def __str__(self) -> str:
        return self.name.lower()


PLAIN = {Bool.FALSE: False, Bool.TRUE: True}
_KINDS = {int: 0.0, float: 0.0, date: 1.0, str: 2.0, Bool: 3.0}


def stored(value: object) -> Any:
    """A value as facts hold it: a whole number is an int. Raises ValueError with the cause."""
    value = native(value)
    if isinstance(value, bool):
        return Bool(value)
    if value is None or value != value:
        raise ValueError("the value is missing")
    if isinstance(value, Bool | str):
        return value if isinstance(value, Bool) else str.__str__(value)
    if isinstance(value, datetime) and value.time() != datetime.min.time():
        raise ValueError(f"{value} has a time of day; give a date, or a number of seconds")
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if isinstance(value, int):
        return int(value)
    if not hasattr(value, "__float__") or not isfinite(number := float(value)):
        raise ValueError(f"{value!r:.80} is not a finite number, text, a date or a truth")
    return int(number) if number.is_integer() and abs(number) <= 2 * WHOLE else number


def plain(row: Sequence[Any]) -> Row:
    """A row as users get it."""
    return tuple(map(PLAIN.get, row, row))


def tidy(number: float) -> float | None:
    """A computed number as it is stored, so that 0.1 + 0.2 joins with 0.3. None if unknown."""
    if number % 1 and number == number:
        short = float(f"{number:.10g}")  # 10.1 - 10 is wrong from the 14th digit on.
        is_near = abs(number) < 1e6 and abs(short - number) <= TOLERANCE * abs(number)
        number = short if is_near else float(f"{number:.15g}")
    if number % 1 == 0:
        return int(number) if abs(number) <= 2 * WHOLE else number
    return number if number == number else None


def show_value(value: object) -> str:
    if isinstance(value, str):
        return show(Word(value)) if value != "_" else '"_"'
    return show(Literal(value)) if isinstance(value, float) else str(value).lower()


def show_fact(relation: str, row: Iterable[object]) -> str:
    """A fact as it is written. None stands for any value.

    >>> show_fact("at", ("li", 302, "302", None))
    'at(li, 302, "302", _)'
    """
    shown = ("_" if value is None else show_value(value) for value in row)
    return f"{show_name(relation)}({', '.join(shown)})"


def sort_key(value: Any) -> tuple[float, Any]:
    """Numbers, then dates, then text, then truths."""
    return _KINDS[type(value)], value.value if isinstance(value, Bool) else value


# A value as a term of each kind reads it. One of another kind is unknown.
VIEWS: dict[str, Callable[[Any], Any]] = {
    "any": lambda v: v,
    "number": lambda v: float(v) if type(v) in (int, float) else nan,
    "date": lambda v: float(v.toordinal()) if type(v) is date else nan,
    "bool": lambda v: float(v.value) if type(v) is Bool else nan,
    "text": lambda v: v if type(v) is str else nan,
}

# A term's result as facts hold it, or None if it is unknown.
RESULTS: dict[str, Callable[[Any], Any]] = {
    "number": tidy,
    "date": lambda r: date.fromordinal(int(r)) if r == r else None,
    "bool": lambda r: Bool(r == 1.0) if r == r else None,
    "text": lambda r: r if r == r else None,
}


def _sum(values: Sequence[Any]) -> float | None:
    numbers = [value for value in values if type(value) in (int, float)]
    try:
        total = fsum(numbers)
    except OverflowError:
        return None
    return 0 if total % 1 and abs(total) < TOLERANCE * max(map(abs, numbers)) else tidy(total)


def _extreme(pick: Callable[..., Any]) -> Callable[[Sequence[Any]], Any]:
    def extreme(values: Sequence[Any]) -> Any:
        try:
            return pick(values, default=None)
        except TypeError:  # They are of several kinds.
            return pick(values, key=sort_key)

    return extreme


# Each gives None where there is no result. Sorting makes rounding independent of arrival.
FOLDS: dict[str, Callable[[Sequence[Any]], Any]] = {
    "count": len,
    "gather": frozenset,
    "sum": _sum,
    "min": _extreme(min),
    "max": _extreme(max),
    "certainty": lambda results: tidy(round(combine_certainties(sorted(results)), 14)),
}
