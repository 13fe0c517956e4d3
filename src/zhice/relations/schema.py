"""What a relation may hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

from zhice.errors import Span, ZhiceError, did_you_mean, listing
from zhice.language.syntax import Apply, Call, Expr, Literal, Name, Word
from zhice.language.types import constant_of, mistake
from zhice.relations.values import Row, stored
from zhice.tables import Domain, read_cell

CF = Domain("number", low=-1.0, high=1.0, yes_no=(1.0, -1.0))
_TEXT = Domain("text")
_AS_GIVEN: dict[Domain | None, set[type]] = {None: {int, str}}
_AS_GIVEN |= {Domain("number"): {int}, Domain("integer"): {int}}


class FactError(ZhiceError):
    """A fact that cannot be added or removed."""


class Schema:
    """`domains` has None for a column of any values. A `graded` row ends with its certainty.

    `stated` is where the facts go that are given, and not derived.
    """

    def __init__(
        self, name: str, domains: Mapping[str, Domain | None], span: Span, *, graded: bool = False
    ) -> None:
        self.name = self.stated = name
        self.span, self.graded, self.arity = span, graded, len(domains)
        self.domains = {**domains, "cf": CF} if graded else dict(domains)
        self.width = len(self.domains)
        self._untyped = not any(self.domains.values())

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.domains)})"

    def rows(self, given: Iterable[Any]) -> list[Row]:
        """Rows as facts hold them. Raises FactError for the first that does not fit."""
        rows = given if type(given) is list else list(given)
        if len(rows) == 1:  # The way of a stream, which must not pay for the checks in bulk.
            row = rows[0]
            if type(row) is tuple and len(row) == self.width:
                for value, kinds in zip(row, self._kinds):  # noqa: B905
                    if type(value) not in kinds:
                        break
                else:
                    return rows
        elif set(map(type, rows)) == {tuple} and set(map(len, rows)) == {self.width}:
            if self._untyped and set(map(type, chain.from_iterable(rows))) <= _AS_GIVEN[None]:
                return rows
            if self.width:
                try:
                    return list(zip(*map(self._column, zip(*rows), self.domains)))  # noqa: B905
                except (ValueError, TypeError):
                    pass  # Found again below, with its row.
        return list(map(self.row, rows))

    @cached_property
    def _kinds(self) -> list[set[type]]:
        return [_AS_GIVEN.get(domain, set()) for domain in self.domains.values()]

    def takes(self, pattern: Sequence[Any]) -> bool:
        """Whether each of these integers and texts is plainly a value of its column."""
        return self._untyped or all(
            value is None or type(value) in kinds or (type(value) is str and domain == _TEXT)
            for value, kinds, domain in zip(pattern, self._kinds, self.domains.values())  # noqa: B905
        )

    def _column(self, cells: Sequence[Any], name: str) -> Iterable[Any]:
        domain, kinds = self.domains[name], set(map(type, cells))
        if kinds <= _AS_GIVEN.get(domain, set()):
            return cells
        if len(kinds) > 1:
            return [value_in(domain, cell) for cell in cells]
        return map({cell: value_in(domain, cell) for cell in set(cells)}.__getitem__, cells)

    def row(self, given: Any) -> Row:
        if isinstance(given, Mapping):
            if not self.domains.keys() >= given.keys() >= set(list(self.domains)[: self.arity]):
                raise FactError(f"{self} does not have the columns {listing(given)}")
            given = [given[name] for name in self.domains if name in given]
        is_row = isinstance(given, Iterable) and not isinstance(given, str | bytes)
        cells = list(given) if is_row else [given]
        if self.graded and len(cells) == self.arity:
            cells.append(1)
        if len(cells) != self.width:
            hint = "" if is_row else "; give a list of rows, such as [(1, 2)]"
            raise FactError(f"{given!r:.80} does not fit {self}{hint}")
        row = []
        for (name, domain), cell in zip(self.domains.items(), cells, strict=True):
            try:
                row.append(value_in(domain, cell))
            except ValueError as error:
                raise FactError(f"{self.name}{tuple(cells)!r:.200}: {name}: {error}") from None
        return tuple(row)

    def padded(self, call: Call) -> Call:
        """The atom of `rate(grade).apr`, whose arguments may stop short."""
        if any(map(_is_named, call.args)):
            return call
        blanks = [Name("_")] * (self.arity - len(call.args))
        return Call(call.name, (*call.args, *blanks), span=call.span)

    def places(self, call: Call, *, whole: bool = False) -> list[Expr | None]:
        """The argument in each column. Named ones may leave columns out, unless `whole`."""
        names = list(self.domains)[: self.arity]
        given: dict[str, Expr] = {}
        for place, arg in enumerate(call.args):
            match arg:
                case Apply("=", (Name(name), value)):
                    if name not in names or name in given:
                        hint = did_you_mean(name, names, f"it is {self}")
                        problem = "is given twice" if name in given else "is not a column"
                        raise mistake("wrong-arguments", arg.span, f"{name!r} {problem}", hint)
                    given[name] = value
                case _ if place < len(names) and list(given) == names[:place]:
                    given[names[place]] = arg
                case _ if place < len(names):
                    raise mistake("wrong-arguments", arg.span, "name this argument too")
        named = any(map(_is_named, call.args))
        if len(call.args) > len(names) or (len(given) < len(names) and (whole or not named)):
            count = f"{len(names)} argument{'s' * (len(names) != 1)}"
            message = f"{self.name} takes {count}, not {len(call.args)}"
            raise mistake("wrong-arguments", call.span, message, f"it is {self}")
        return [given.get(name) for name in names]


def _is_named(arg: Expr) -> bool:
    return isinstance(arg, Apply) and arg.op == "="


def value_in(domain: Domain | None, cell: object) -> Any:
    return stored(read_cell(cell, domain) if domain else cell)


def constant(expr: Expr, domain: Domain | None = None) -> Any:
    """The value of a constant, in which a bare word is text; None for any other expression."""
    if isinstance(expr, Name) and expr.name != "_":
        expr = Word(expr.name, span=expr.span)
    if not isinstance(expr, Literal | Word):
        return None
    value = constant_of(expr, domain) if domain else getattr(expr, "value", None)
    if isinstance(expr, Literal) and isinstance(value, float) and expr.spelled[-16:].isdigit():
        whole = expr.spelled.lstrip("+-").isdigit()  # A long identifier keeps all its digits.
        return int(expr.spelled) if whole else stored(value)
    return expr.text if isinstance(expr, Word) and value is None else stored(value)
