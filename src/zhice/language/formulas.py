"""The statements of first-order logic: axioms, goals and questions."""

from __future__ import annotations

from zhice.language.expressions import expression, name
from zhice.language.printer import show, show_name
from zhice.language.syntax import Expr, Statement, node
from zhice.language.tokens import Cursor


@node
class Sentence(Statement):
    """A formula, and its `role`: "axiom", "goal" or "question"."""

    role: str
    formula: Expr
    name: str = ""


def sentence(cursor: Cursor) -> Sentence:
    first = cursor.take()
    label = name(cursor).name if cursor.at_name() else ""
    cursor.expect(":", hint=f"write '{first.text}: FORMULA' or '{first.text} NAME: FORMULA'")
    return Sentence(first.text, expression(cursor), label, span=cursor.since(first))


@show.register
def _sentence(sentence: Sentence) -> str:
    label = f" {show_name(sentence.name)}" if sentence.name else ""
    return f"{sentence.role}{label}: {show(sentence.formula)}"
