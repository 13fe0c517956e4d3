"""The statements that refer to other files, and the rules that a decision table becomes."""

from __future__ import annotations

from collections.abc import Iterable

from zhice.language.expressions import name, number
from zhice.language.printer import show, show_all, show_number, show_text
from zhice.language.syntax import Declaration, Name, Rule, Statement, node
from zhice.language.tokens import Cursor


@node
class Include(Statement):
    """`include "common.kb"`. Loading puts the file's statements in its place."""

    path: str


@node
class DecisionTable(Statement):
    """`table "tariff.xlsx" sheet "Rates" gives freight`. Loading puts its rules in its place.

    `policy` is "" (one row may match), "first" or "all"; `decimal` is "", "point" or "comma".
    """

    path: str
    gives: tuple[Name, ...]
    sheet: str = ""
    policy: str = ""
    priority: float = 0
    decimal: str = ""


@node
class Row(Rule):
    """A row of the decision table `table`. If it is `unique`, no other may match with it."""

    table: str = ""
    unique: bool = False


@node
class Guard(Rule):
    """A rule that nobody wrote: it makes a table's results unknown when its policy is broken."""


@node
class Tally(Declaration):
    """The count of a table's matching rows, which only guards add to and read."""


def unguarded(statements: Iterable[Statement]) -> list[Statement]:
    """The base as its author sees it, in which rows that overlap are rules in conflict."""
    return [statement for statement in statements if not isinstance(statement, Guard | Tally)]


def include(cursor: Cursor) -> Include:
    first = cursor.take()
    return Include(cursor.take_kind("text").text, span=cursor.since(first))


def table(cursor: Cursor) -> DecisionTable:
    first, path = cursor.take(), cursor.take_kind("text").text
    gives: tuple[Name, ...] = ()
    sheet, policy, priority, decimal = "", "", 0.0, ""
    clauses = ["sheet", "gives", "first", "all", "priority", "decimal"]
    while clauses and (cursor.token.kind != "end" or not gives):
        if cursor.token.kind == "end":
            cursor.expected("'gives'", "name the results, as in 'gives freight'")
        clauses.remove(word := cursor.expect(*clauses))
        if word == "sheet":
            sheet = cursor.take_kind("text").text
        elif word == "gives":
            gives = cursor.several(name)
        elif word == "priority":
            priority = float(number(cursor).value)  # type: ignore[arg-type]
        elif word == "decimal":
            decimal = cursor.expect("point", "comma")
        else:
            policy = word
            clauses.remove("all" if word == "first" else "first")
    return DecisionTable(path, gives, sheet, policy, priority, decimal, span=cursor.since(first))


@show.register
def _include(statement: Include) -> str:
    return f"include {show_text(statement.path)}"


@show.register
def _table(statement: DecisionTable) -> str:
    words = [
        f"table {show_text(statement.path)}",
        f"sheet {show_text(statement.sheet)}" if statement.sheet else "",
        f"gives {show_all(statement.gives)}",
        statement.policy,
        f"priority {show_number(statement.priority)}" if statement.priority else "",
        f"decimal {statement.decimal}" if statement.decimal else "",
    ]
    return " ".join(filter(None, words))
