"""The `assert` statement: a policy that must hold in every complete case."""

from __future__ import annotations

from zhice.language.expressions import expression
from zhice.language.printer import show, show_text
from zhice.language.syntax import Apply, Expr, Statement, node
from zhice.language.tokens import Cursor


@node
class Assertion(Statement):
    """`assert "NAME": CONDITION because "TEXT"`. `worded` is `if A then B` in place of `A -> B`."""

    condition: Expr
    name: str = ""
    because: str = ""
    worded: bool = False


def assertion(cursor: Cursor) -> Assertion:
    first, called = cursor.take(), ""
    if cursor.token.kind in ("text", "name", "quoted") and cursor.ahead().kind == ":":
        called = cursor.take().text
    cursor.accept(":")
    start, worded = cursor.token, bool(cursor.accept("if"))
    condition = expression(cursor)
    if worded:
        cursor.expect("then")
        condition = Apply("->", (condition, expression(cursor)), span=cursor.since(start))
    because = cursor.take_kind("text").text if cursor.accept("because") else ""
    return Assertion(condition, called, because, worded, span=cursor.since(first))


def show_policy(statement: Assertion) -> str:
    condition = statement.condition
    if statement.worded and isinstance(condition, Apply):
        return "if {} then {}".format(*map(show, condition.args))
    return show(condition)


@show.register
def _assertion(statement: Assertion) -> str:
    name = f" {show_text(statement.name)}:" if statement.name else ""
    because = f"\n  because {show_text(statement.because)}" if statement.because else ""
    return f"assert{name} {show_policy(statement)}{because}"
