"""The statements about relations: `relation`, `fact`, `action` and `group`."""

from __future__ import annotations

from zhice.errors import did_you_mean, listing
from zhice.language.expressions import collection, name, number, reference, value
from zhice.language.printer import show, show_all, show_name, show_text
from zhice.language.syntax import (
    Call,
    Literal,
    Name,
    Range,
    Set,
    Statement,
    Word,
    node,
)
from zhice.language.syntax import Column as Column
from zhice.language.tokens import Cursor

COLUMN_KINDS = ("number", "integer", "bool", "date", "text", "one of")


@node
class Relation(Statement):
    """`kind` is "", "certainty" or "inherited". `source` is a table of its facts."""

    name: Name
    columns: tuple[Column, ...]
    kind: str = ""
    source: Literal | None = None
    sheet: str = ""


@node
class Fact(Statement):
    """In `atom`, a bare word is a `Name`. `cf` grades a fact of a relation with certainty."""

    atom: Call
    cf: Literal | None = None


@node
class Action(Statement):
    """A function of the host program, which productions may call."""

    name: Name
    columns: tuple[Column, ...]


@node
class Group(Statement):
    """Productions that `enable(NAME)` and `disable(NAME)` switch together."""

    name: Name
    rules: tuple[Name, ...]
    off: bool = False


def relation(cursor: Cursor) -> Relation:
    first, called, places = cursor.take(), name(cursor), columns(cursor)
    kind = cursor.expect("certainty", "inherited") if cursor.accept(":") else ""
    source, sheet = None, ""
    if cursor.accept("from"):
        path = cursor.take_kind("text")
        source = Literal(path.text, span=cursor.since(path))
        sheet = cursor.take_kind("text").text if cursor.accept("sheet") else ""
    return Relation(called, places, kind, source, sheet, span=cursor.since(first))


def columns(cursor: Cursor) -> tuple[Column, ...]:
    cursor.expect("(", hint="name its columns, as in 'edge(a, b)'")
    found = () if cursor.at(")") else cursor.several(_column)
    cursor.expect(")")
    return found


def _column(cursor: Cursor) -> Column:
    first, called = cursor.token, name(cursor).name
    if not cursor.accept(":"):
        return Column(called, span=cursor.since(first))
    if cursor.accept("one"):
        cursor.expect("of")
        return Column(called, "one of", choices(cursor), span=cursor.since(first))
    if not (kind := cursor.accept(*COLUMN_KINDS)):
        otherwise = f"use {listing(COLUMN_KINDS, 'or')}"
        cursor.expected("a type", did_you_mean(cursor.token.text, COLUMN_KINDS, otherwise))
    bounds = collection(cursor) if cursor.accept("in") else None
    if bounds and not isinstance(bounds, Range):
        cursor.fail("expected a range", "write it as 0..100, or use 'one of'", bounds.span)
    return Column(called, kind, (), bounds, span=cursor.since(first))  # type: ignore[arg-type]


def choices(cursor: Cursor) -> tuple[Literal | Word, ...]:
    """Values in braces, or up to the next column that has a type."""
    braced, values = cursor.accept("{"), [value(cursor)]
    while cursor.at(",") and cursor.ahead(2).kind != ":":
        cursor.take()
        values.append(value(cursor))
    if braced:
        cursor.expect("}")
    return tuple(values)


def atom(cursor: Cursor) -> Call:
    found = reference(cursor)
    if not isinstance(found, Call):
        cursor.expected("'('", "give its arguments, as in 'edge(1, 2)'")
    return found


def fact(cursor: Cursor) -> Fact:
    first, stated = cursor.take(), atom(cursor)
    return Fact(stated, number(cursor) if cursor.accept("cf") else None, span=cursor.since(first))


def action(cursor: Cursor) -> Action:
    first = cursor.take()
    return Action(name(cursor), columns(cursor), span=cursor.since(first))


def group(cursor: Cursor) -> Group:
    first, called, off = cursor.take(), name(cursor), bool(cursor.accept("off"))
    cursor.expect(":", hint="a group reads 'group NAME off: RULE, RULE'")
    return Group(called, cursor.several(name), off, span=cursor.since(first))


STATEMENTS = {"relation": relation, "fact": fact, "action": action, "group": group}


@show.register
def _show_column(column: Column) -> str:
    limits = f" {show(Set(column.values))}" if column.values else ""
    limits += f" in {show(column.range)}" if column.range else ""
    return show_name(column.name) + (f": {column.kind}{limits}" if column.kind else "")


@show.register
def _show_relation(declared: Relation) -> str:
    parts = [
        f"relation {show(declared.name)}({show_all(declared.columns)})",
        f": {declared.kind}" if declared.kind else "",
        f" from {show(declared.source)}" if declared.source else "",
        f" sheet {show_text(declared.sheet)}" if declared.sheet else "",
    ]
    return "".join(parts)


@show.register
def _show_fact(stated: Fact) -> str:
    return f"fact {show(stated.atom)}" + (f" cf {show(stated.cf)}" if stated.cf else "")


@show.register
def _show_action(declared: Action) -> str:
    return f"action {show(declared.name)}({show_all(declared.columns)})"


@show.register
def _show_group(declared: Group) -> str:
    return f"group {show(declared.name)}{' off' * declared.off}: {show_all(declared.rules)}"
