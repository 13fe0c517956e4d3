"""The statements about cases: declarations, rules and tests."""

from __future__ import annotations

from zhice.errors import did_you_mean, listing
from zhice.language.expressions import (
    collection,
    expression,
    hedged_value,
    name,
    number,
    reference,
    value,
)
from zhice.language.relations import columns
from zhice.language.syntax import (
    Column,
    Declaration,
    Effect,
    Expr,
    FuzzyTerm,
    Let,
    Literal,
    Name,
    Range,
    Row,
    Rule,
    Setting,
    Test,
    Threshold,
    Title,
    Word,
)
from zhice.language.tokens import Cursor

KINDS: tuple[str, ...] = (
    "number",
    "integer",
    "bool",
    "date",
    "text",
    "one of",
    "sum",
    "list",
    "certainty",
)
KINDS += ("probability", "evidence over", "chance of", "fuzzy")
RULE_OPTIONS = (
    "conjunction",
    "disjunction",
    "implication",
    "threshold",
)  # A rule may have its own.
TYPE_SETTINGS: tuple[str, ...] = (
    "default",
    "places",
    "required",
    "prior",
    "outside",
    *RULE_OPTIONS,
)
TYPE_SETTINGS += ("aggregation", "method", "resolution")
EFFECT_SETTINGS = ("cf", "ls", "ln", "mass", "weight", *RULE_OPTIONS)
_LISTING = {"one": "of", "evidence": "over", "chance": "of"}
_OTHER_LANGUAGES = {"int": "integer", "float": "number", "str": "text", "string": "text"}


def title(cursor: Cursor) -> Title:
    first = cursor.take()
    return Title(cursor.take_kind("text").text, span=cursor.since(first))


def threshold(cursor: Cursor) -> Threshold:
    first = cursor.take()
    cursor.expect("threshold")
    return Threshold(number(cursor), span=cursor.since(first))


def let(cursor: Cursor) -> Let:
    first, defined = cursor.take(), name(cursor)
    cursor.expect("=")
    return Let(defined, expression(cursor), span=cursor.since(first))


def declaration(cursor: Cursor) -> Declaration:
    first, names = cursor.take(), cursor.several(name)
    cursor.expect(
        ":", hint="give its type, as in 'income: number'; put `a long name` in backquotes"
    )
    values: list[Literal | Word] = []
    bounds: Range | None = None
    other, question, settings = False, "", []
    terms: list[FuzzyTerm] = []
    parents: tuple[Name, ...] = ()
    rows: list[Row] = []
    table: tuple[Column, ...] = ()
    if kind := cursor.accept(*_LISTING):
        kind += " " + cursor.expect(_LISTING[kind])
        values, other = _values(cursor)
    elif first.text == "input" and (kind := cursor.accept("table")):
        table = columns(cursor)
    elif not (kind := cursor.accept(*KINDS)):
        word = _OTHER_LANGUAGES.get(cursor.token.text, cursor.token.text)
        cursor.expected("a type", did_you_mean(word, KINDS, f"use {listing(KINDS, 'or')}"))
    while cursor.token.kind != "end":
        if not question and cursor.token.kind == "text":
            question = cursor.take().text
        elif not bounds and cursor.accept("in"):
            if not isinstance(found := collection(cursor), Range):
                cursor.fail("expected a range", "write it as 0..100, or use 'one of'", found.span)
            bounds = found
        elif cursor.at("term"):
            terms.append(_term(cursor))
        elif kind == "chance of" and not parents and cursor.accept("given"):
            parents = cursor.several(name)
        elif kind == "chance of" and cursor.at("prior", "when", "otherwise"):
            rows.append(_row(cursor))
        elif cursor.at(*TYPE_SETTINGS):
            start, word = cursor.token, cursor.take().text
            given = None if word == "required" else value(cursor)
            settings.append(Setting(word, given, span=cursor.since(start)))
        else:
            quote = "quote a value that is not one word or a number" if values else ""
            hint = did_you_mean(cursor.token.text, [*TYPE_SETTINGS, "term"], quote)
            cursor.expected("the end of the declaration", hint)
    parts = tuple(values), other, bounds, tuple(settings), question
    graded = tuple(terms), parents, tuple(rows)
    return Declaration(first.text, names, kind, *parts, *graded, table, span=cursor.since(first))


def _term(cursor: Cursor) -> FuzzyTerm:
    first = cursor.take()
    called = cursor.take().text if cursor.token.kind == "text" else name(cursor).name
    cursor.expect("=", hint="write 'term poor = triangle(0, 0, 5)'")
    return FuzzyTerm(called, expression(cursor), span=cursor.since(first))


def _row(cursor: Cursor) -> Row:
    first = cursor.take()
    when = cursor.several(value) if first.text == "when" else ()
    if first.text != "prior":
        cursor.expect(":", hint="write 'when yes, no: 0.3, 0.7'")
    return Row(when, cursor.several(number), span=cursor.since(first))


def _values(cursor: Cursor) -> tuple[list[Literal | Word], bool]:
    values = [value(cursor)]
    while joint := cursor.accept(",", "or"):
        if joint == "," and cursor.ahead().kind != "end":
            joint = cursor.accept("or") or joint
        if joint == "or" and cursor.accept("other"):
            return values, True
        values.append(value(cursor))
    return values, False


def rule(cursor: Cursor) -> Rule:
    first, called, priority = cursor.take(), "", 0.0
    if cursor.token.kind in ("name", "quoted") and not (
        cursor.at("priority") and cursor.ahead().kind in ("number", "-", "+")
    ):
        called = cursor.take().text
    if cursor.accept("priority"):
        priority = float(number(cursor).value)  # type: ignore[arg-type]
    cursor.expect(":", hint="a rule reads 'rule NAME priority 5: if ... then ...'")
    cursor.expect("if", hint="write 'if true then ...' for a rule that always applies")
    condition = expression(cursor)
    cursor.expect("then", hint=_missing_then(cursor))
    effects = cursor.several(_effect)
    because = cursor.take_kind("text").text if cursor.accept("because") else ""
    return Rule(condition, effects, called, priority, because, span=cursor.since(first))


def _missing_then(cursor: Cursor) -> str:
    if cursor.at("then"):
        return ""
    if cursor.at(","):
        return "join conditions with 'and', and write numbers without commas"
    if cursor.token.kind == "end":
        return "indent the lines that continue a statement, and put spaces around 那么"
    return did_you_mean(
        cursor.token.text, ["and", "or", "then", "is"], "quote a value of many words"
    )


def _effect(cursor: Cursor) -> Effect:
    first = cursor.token
    acts = cursor.at("add", "remove") and cursor.at_name(1) and cursor.ahead(2).kind == "("
    verb = cursor.accept("add", "remove") if acts else cursor.accept("not")
    target = reference(cursor)
    given: Expr | None = None
    if not verb and (verb := cursor.accept("is", "in", "=", "+=", "-=")):
        given = {"is": hedged_value, "in": collection}.get(verb, expression)(cursor)
    settings = []
    while cursor.at(*EFFECT_SETTINGS):
        start = cursor.take()
        read = value if start.text in RULE_OPTIONS else number
        settings.append(Setting(start.text, read(cursor), span=cursor.since(start)))
    if cursor.at("and"):
        cursor.fail("'and' cannot join conclusions", "put a comma between them")
    return Effect(target, verb, given, tuple(settings), span=cursor.since(first))


def test(cursor: Cursor) -> Test:
    first = cursor.take()
    called = cursor.take().text if cursor.token.kind in ("text", "name") else ""
    cursor.expect(":")
    given = cursor.several(_assignment) if cursor.accept("given") else ()
    cursor.expect("expect")
    return Test(called, given, cursor.several(_assignment), span=cursor.since(first))


def _assignment(cursor: Cursor) -> Setting:
    first, target = cursor.token, name(cursor)
    cursor.expect("=", "is")
    return Setting(target.name, value(cursor), span=cursor.since(first))
