"""A source to its statements, with every syntax error found in one pass."""

from __future__ import annotations

from collections.abc import Callable

from zhice.errors import Diagnostic, KnowledgeError, LimitError, Source, did_you_mean, listing
from zhice.language import assertions, cases, formulas, frames, references, relations
from zhice.language.expressions import expression
from zhice.language.syntax import Broken, Expr, Statement
from zhice.language.tokens import Cursor, statements

MAX_STATEMENTS = 500_000
MAX_ERRORS = 1_000

# Each parser is called with the cursor on its keyword.
STATEMENTS: dict[str, Callable[[Cursor], Statement]] = {
    "title": cases.title,
    "input": cases.declaration,
    "output": cases.declaration,
    "derived": cases.declaration,
    "let": cases.let,
    "rule": cases.rule,
    "test": cases.test,
    "certainty": cases.threshold,
    "assert": assertions.assertion,
    "include": references.include,
    "table": references.table,
    "axiom": formulas.sentence,
    "goal": formulas.sentence,
    "question": formulas.sentence,
    **relations.STATEMENTS,
    **frames.STATEMENTS,
}


def parse_statements(source: Source) -> tuple[list[Statement], list[Diagnostic]]:
    """The statements, with `Broken` in place of each that has a syntax error, and those errors."""
    _refuse_too_many(source)
    parsed: list[Statement] = []
    errors: list[Diagnostic] = []
    for tokens in statements(source):
        cursor = Cursor(source, tokens)
        try:
            parsed.append(_statement(cursor))
        except KnowledgeError as error:
            errors += error.diagnostics
            if len(errors) >= MAX_ERRORS:
                raise KnowledgeError(errors) from None
            parsed.append(Broken(frozenset(token.text for token in tokens)))
    return parsed, errors


def _refuse_too_many(source: Source) -> None:
    if source.text.count("\n") < MAX_STATEMENTS:
        return
    firsts = (source.text[start : start + 1] for start in source.line_starts)
    if sum(first.isalpha() for first in firsts) > MAX_STATEMENTS:
        raise LimitError(f"{source.name} has more than the limit of {MAX_STATEMENTS:,} statements")


def _statement(cursor: Cursor) -> Statement:
    if not cursor.at(*STATEMENTS):
        hint = did_you_mean(cursor.token.text, STATEMENTS, f"use {listing(STATEMENTS, 'or', 99)}")
        if cursor.at("if"):
            hint = "start a rule with 'rule:'"
        elif cursor.at("then", "and", "or", "because", "expect", "given"):
            hint = "indent a line that continues a statement"
        cursor.expected("a statement", hint)
    statement = STATEMENTS[cursor.token.text](cursor)
    if cursor.token.kind != "end":
        indented = cursor.at(*STATEMENTS) and cursor.starts_line
        hint = "start each statement at the left margin" if indented else ""
        cursor.expected("the end of the statement", hint)
    return statement


def parse_expression(source: Source) -> Expr:
    """A source that is one expression, such as a goal on the command line."""
    cursor = Cursor(source, [token for tokens in statements(source) for token in tokens])
    parsed = expression(cursor)
    if cursor.token.kind != "end":
        cursor.expected("the end of the expression")
    return parsed
