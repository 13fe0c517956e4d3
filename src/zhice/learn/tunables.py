"""The numbers that a base marks with `~`: finding them, bounding them, and writing new ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from math import isfinite
from typing import Any, NamedTuple

from zhice.language import syntax
from zhice.language.expressions import COMPARISONS, amount_of
from zhice.language.printer import show_number
from zhice.language.syntax import Apply, Bands, Call, Declaration, Expr, Literal, Node, Range
from zhice.language.types import mistake

Ends = tuple[float, float]

_SHARES = dict.fromkeys(["weight", "mass", "threshold"], (0.0, 1.0))
_SETTINGS = _SHARES | {"cf": (-1.0, 1.0), "prior": (0.001, 0.999)}
_CORNERED = ("triangle", "trapezoid", "rectangle", "s_shape", "z_shape", "pi_shape")


class Tunable(NamedTuple):
    """A marked number, and the nodes around it, from its statement inward."""

    literal: Literal
    path: tuple[Node, ...]

    @property
    def value(self) -> float:
        return float(self.literal.value)  # type: ignore[arg-type]

    @property
    def is_operand(self) -> bool:
        """Whether a name could stand in its place, and no check at load would be lost."""
        fixed = syntax.Setting | syntax.Set | Range | Bands
        is_value = getattr(self.path[-1], "op", "") in ("is", "is not")
        is_value |= getattr(self.path[-1], "verb", "") == "is"
        in_rule = isinstance(self.path[0], syntax.Rule | syntax.Let)
        return in_rule and not is_value and not isinstance(self.path[-1], fixed)

    @property
    def row(self) -> Sequence[Expr]:
        """The numbers that must stay in order with this one, lowest first."""
        match self.path[-1]:
            case Call(name, args) if name in _CORNERED and isinstance(self.path[0], Declaration):
                return args
            case Range(low, high) if low and high:
                return low, high
            case Bands(_, bands) if any(self.literal is band[1] for band in bands):
                return [band[1] for band in bands][:: 1 if bands[0][0][0] == "<" else -1]
        return ()

    @property
    def compared_with(self) -> Expr | None:
        parent = self.path[-1]
        if isinstance(parent, Bands):
            return parent.subject if self.row else None
        parent = self.path[-2] if isinstance(parent, Range) else parent
        if isinstance(parent, Apply) and parent.op in COMPARISONS:
            return parent.args[parent.args[0] is self.literal]
        return None

    def stated_range(self) -> Ends | None:
        if not (written := self.literal.spelled.partition("[")[2]):
            return None
        low, high = map(amount_of, written.removesuffix("]").split("..", 1))
        if not (low <= self.value <= high and isfinite(high - low)):
            hint = "write it as ~0.4[0..1], with the number between the ends"
            raise mistake("empty-range", self.literal.span, "this is outside its range", hint)
        return low, high

    def natural_range(self, observed: Callable[[Expr], Ends | None]) -> Ends:
        """The values that make sense here. `observed` gives an expression's range in the data."""
        parent, value, statement = self.path[-1], self.value, self.path[0]
        reach = 2 * abs(value) or 1.0
        ends: Ends | None = None
        if isinstance(parent, syntax.Setting):
            ratios = {"ls": (0.01, max(10.0, 10 * value)), "ln": (0.001, max(1.0, 10 * value))}
            ends = (_SETTINGS | ratios).get(parent.name)
        elif isinstance(parent, syntax.Threshold):
            ends = _SHARES["threshold"]
        elif isinstance(statement, Declaration) and statement.range:
            ends = _ends([statement.range.low, statement.range.high])
        elif other := self.compared_with:
            ends = observed(other)
        low, high = ends or (value - reach, value + reach)
        at = next((at for at, part in enumerate(self.row) if part is self.literal), 0)
        low = max([low, *(_plain(self.row[:at]))])
        high = min([high, *(_plain(self.row[at:]))])
        if ends and self.compared_with and 0 < high - low < max(low - value, value - high):
            return low, high  # The guess is far from the data, and all between decide alike.
        return min(low, value), max(high, value)

    def written(self, value: float) -> str:
        """The mark with another number in it."""
        number, bracket, rest = self.literal.spelled.partition("[")
        is_percent = number.endswith("%")
        text = f"{value * 100:.15g}%" if is_percent else show_number(value + 0.0)
        return f"~{text}{bracket}{rest}"


def _is_marked(node: object) -> bool:
    return isinstance(node, Literal) and node.spelled.startswith("~")


def _plain(parts: Sequence[Expr | None]) -> list[float]:
    """The values of those that are unmarked numbers."""
    literals = [part for part in parts if isinstance(part, Literal) and not _is_marked(part)]
    return [literal.value for literal in literals if isinstance(literal.value, float)]


def _ends(parts: Sequence[Expr | None]) -> Ends | None:
    found = _plain(parts)
    return (found[0], found[1]) if len(found) == 2 else None


def tunables(part: Any, path: tuple[Node, ...] = ()) -> Iterator[Tunable]:
    """The marked numbers of some statements, except those in tests and in included files."""
    if _is_marked(part):
        if not part.span.source.included_as:
            yield Tunable(part, path)
    elif isinstance(part, tuple):
        for item in part:
            yield from tunables(item, path)
    elif isinstance(part, Node) and not isinstance(part, syntax.Test):
        for field in fields(part):
            if not field.kw_only:
                yield from tunables(getattr(part, field.name), (*path, part))


def substituted(statements: Any, marks: Sequence[Tunable], values: Sequence[Expr]) -> Any:
    """The statements with these expressions in place of the marked numbers."""
    new = {mark.literal: value for mark, value in zip(marks, values, strict=True)}
    changed = {node for mark in marks for node in mark.path}

    def copy(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(copy, part))
        if part in changed:
            names = [field.name for field in fields(part) if not field.kw_only]
            return replace(part, **{name: copy(getattr(part, name)) for name in names})
        return new.get(part, part)

    return copy(statements)


def rewritten(text: str, changes: Mapping[Literal, str]) -> str:
    """A file's text, with its own line ends and byte-order mark, and only these numbers changed."""
    starts = [int(text.startswith("\ufeff")), *(m.end() for m in re.finditer("\r\n?|\n", text))]
    for literal in sorted(changes, key=lambda literal: -literal.span.start):
        span = literal.span
        start = starts[span.line - 1] + span.column - 1
        text = text[:start] + changes[literal] + text[start + span.end - span.start :]
    return text
