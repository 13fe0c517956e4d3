"""What a check reports."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from zhice.errors import Span
from zhice.language.printer import show_name, show_number, show_text
from zhice.tables import show_cell

CODES = ["conflict", "gap", "unreachable", "partly-overruled", "redundant", "unused", "hole"]
CODES += ["overlap", "certainty-total", "assert", "not-proved"]


class Finding(NamedTuple):
    """A fault, or with the code `not-proved` a question that was left open.

    `case` shows it, where one case can; None in it is a missing input.
    """

    code: str
    span: Span
    message: str
    case: Mapping[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        place = {"line": self.span.line if self.span.source.lined else None}
        file = {"file": self.span.source.name}
        return {"code": self.code, "message": self.message, **place, "case": self.case, **file}

    def __str__(self) -> str:
        case = f"\n  case: {case_text(self.case)}" if self.case else ""
        return f"{self.span}: {self.code}: {self.message}{case}"


class Question(NamedTuple):
    """One piece of a check. `ask` gives its findings, and may raise NotProved on the way."""

    about: str
    span: Span
    ask: Callable[[], Iterable[Finding]]


def place_order(span: Span) -> tuple[object, ...]:
    """Sorts places as they are read: files before sheets, and row 9 before row 10."""
    name = [part.zfill(9) for part in re.split(r"(\d+)", span.source.name)]
    return not span.source.lined, name, span.start


def value_text(value: object, places: int | None = None) -> str:
    return "unknown" if value is None else show_cell(value, places) or "empty"


def case_text(case: Mapping[str, Any]) -> str:
    """A case as a `test` statement gives it, with every digit that it needs.

    >>> case_text({"debt": 9000.0, "sector": "real estate", "age": None})
    'debt = 9000, sector = "real estate", age = unknown'
    """

    def shown(value: object) -> str:
        if isinstance(value, str) and show_name(value) != value:
            return show_text(value)
        return show_number(value) if isinstance(value, float) else value_text(value)

    return ", ".join(f"{show_name(name)} = {shown(value)}" for name, value in case.items())
