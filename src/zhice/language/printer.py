"""A syntax tree as text that parses back to it. Importers and learners write through this."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import singledispatch

from zhice.language.expressions import (
    ATOM,
    COMPARE,
    IFF,
    IMPLIES,
    NOT,
    POWER,
    PRECEDENCE,
    SIGN,
    SUM,
)
from zhice.language.syntax import (
    Apply,
    Bands,
    Call,
    Chain,
    Declaration,
    Effect,
    Expr,
    Field,
    Hedged,
    Let,
    Literal,
    Name,
    Node,
    Over,
    Quantified,
    Range,
    Rule,
    Set,
    Setting,
    Statement,
    Test,
    Threshold,
    Title,
    Variable,
    Word,
)
from zhice.language.tokens import CHINESE, IDENTIFIER, RESERVED

WIDTH = 100


def _is_bare(word: str) -> bool:
    return word not in RESERVED and word not in CHINESE and bool(re.fullmatch(IDENTIFIER, word))


def show_name(name: str) -> str:
    """A name, in backquotes if it needs them."""
    return name if _is_bare(name) else "`" + name.replace("`", "``") + "`"


def show_text(text: str) -> str:
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    return '"' + text.translate(str.maketrans(escapes)) + '"'


def show_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def show_all(nodes: Iterable[Node]) -> str:
    return ", ".join(map(show, nodes))


@singledispatch
def show(node: Node) -> str:
    """Any node as source text. Each family of statements registers its own.

    >>> show(Apply("not", (Apply("or", (Name("a"), Name("bruises?"))),)))
    'not (a or `bruises?`)'
    """
    return _expression(node, 0)  # type: ignore[arg-type]


def _expression(expr: Expr, floor: int) -> str:
    """The expression, in parentheses if it binds less tightly than `floor`."""
    text, level = _with_level(expr)
    return f"({text})" if level < floor else text


def _with_level(expr: Expr) -> tuple[str, int]:
    match expr:
        case Literal(bool(truth)):
            return str(truth).lower(), ATOM
        case Literal(int(amount) | float(amount), spelled):
            text = spelled or show_number(amount)
            return text, SIGN if text[0] in "+-" else ATOM
        case Literal(value):
            return show_text(value) if isinstance(value, str) else str(value), ATOM
        case Name(name):
            return show_name(name), ATOM
        case Hedged(text, hedges):
            return " ".join([*hedges, show(Word(text))]), ATOM
        case Word(text):
            return text if _is_bare(text) else show_text(text), ATOM
        case Variable(name):
            return f"?{name}", ATOM
        case Apply("not", (operand,)):
            return f"not {_expression(operand, SUM)}", NOT
        case Apply("-", (operand,)):
            return f"-{_expression(operand, POWER)}", SIGN
        case Apply(op, args):
            level = PRECEDENCE[op]
            last = level if level in (IFF, IMPLIES, POWER) else level + 1
            floor = NOT if op == "or" else level + 1  # `a or (b and c)` is plainer to read.
            parts = [_expression(arg, floor) for arg in args[:-1]]
            parts.append(_expression(args[-1], {"^": SIGN, "or": NOT}.get(op, last)))
            return (op if level == POWER else f" {op} ").join(parts), level
        case Chain(ops, args):
            level = PRECEDENCE[ops[0]]
            first, *rest = (_expression(arg, level + 1) for arg in args)
            return first + "".join(f" {o} {a}" for o, a in zip(ops, rest, strict=True)), level
        case Call(name, args):
            shown = (_expression(arg, IFF if isinstance(arg, Bands) else 0) for arg in args)
            return f"{show_name(name)}({', '.join(shown)})", ATOM
        case Set(args):
            return "{" + show_all(args) + "}", ATOM
        case Range(low, high, below):
            ends = [_expression(end, SUM) if end else "" for end in (low, high)]
            return ("..<" if below else "..").join(ends), ATOM
        case Bands(subject, bands, otherwise):
            arms = [f"{o} {_expression(b, SUM)}: {_expression(v, SUM)}" for o, b, v in bands]
            arms.append(f"else {_expression(otherwise, SUM)}")
            return f"bands {_expression(subject, SIGN + 1)}: {', '.join(arms)}", 0
        case Field(record, name):
            return f"{_expression(record, ATOM)}.{show_name(name)}", ATOM
        case Over(value, rows, where):
            clause = f" where {show(where)}" if where else ""
            return f"{_expression(value, IFF)} for {show(rows)}{clause}", 0
        case Quantified(quantifier, names, body):
            inner = show(body) if isinstance(body, Quantified) else f"({show(body)})"
            return f"{quantifier} {', '.join(map(show_name, names))} {inner}", COMPARE + 1


@show.register
def _setting(setting: Setting) -> str:
    return f"{setting.name} {show(setting.value)}" if setting.value else setting.name


@show.register
def _title(title: Title) -> str:
    return f"title {show_text(title.text)}"


@show.register
def _threshold(threshold: Threshold) -> str:
    return f"certainty threshold {show(threshold.value)}"


@show.register
def _let(let: Let) -> str:
    return f"let {show(let.name)} = {show(let.value)}"


@show.register
def _declaration(declaration: Declaration) -> str:
    words = [
        f"{declaration.role} {show_all(declaration.names)}: {declaration.kind}"
        + (f"({show_all(declaration.columns)})" if declaration.columns else ""),
        show_all(declaration.values),
        "or other" if declaration.other else "",
        f"given {show_all(declaration.parents)}" if declaration.parents else "",
        f"in {show(declaration.range)}" if declaration.range else "",
        *map(show, declaration.settings),
        show_text(declaration.question) if declaration.question else "",
    ]
    lines = [""]
    for word in filter(None, words):
        if lines[-1] and len(lines[-1]) + len(word) >= WIDTH and word is not words[1]:
            lines.append("")
        lines[-1] += f" {word}" if lines[-1] else word
    lines += [f"term {show(Word(term.name))} = {show(term.value)}" for term in declaration.terms]
    rest = "otherwise:" if declaration.parents else "prior"
    for row in declaration.rows:
        lines.append(
            f"{f'when {show_all(row.when)}:' if row.when else rest} {show_all(row.chances)}"
        )
    return "\n  ".join(lines)


@show.register
def _effect(effect: Effect) -> str:
    target = show(effect.target)
    words = [target, effect.verb, show(effect.value)] if effect.value else [effect.verb, target]
    return " ".join([*filter(None, words), *map(show, effect.settings)])


@show.register
def _rule(rule: Rule) -> str:
    name = f" {show_name(rule.name)}" if rule.name else ""
    priority = f" priority {show_number(rule.priority)}" if rule.priority else ""
    parts = [f"rule{name}{priority}: if {show(rule.condition)}", f"then {show_all(rule.effects)}"]
    because = f"\n  because {show_text(rule.because)}" if rule.because else ""
    return (" " if len(" ".join(parts)) <= WIDTH else "\n  ").join(parts) + because


@show.register
def _test(test: Test) -> str:
    def pairs(settings: Iterable[Setting]) -> str:
        return ", ".join(f"{show_name(s.name)} = {show(s.value)}" for s in settings if s.value)

    head = f"test {show_text(test.name)}:" if test.name else "test:"
    given = f" given {pairs(test.given)}\n " if test.given else ""
    return f"{head}{given} expect {pairs(test.expect)}"


def show_statements(statements: Iterable[Statement]) -> str:
    """A whole file, with an empty line between statements of different kinds."""
    lines: list[str] = []
    last = None
    for statement in statements:
        kind = type(statement), getattr(statement, "role", "")
        lines += ["", show(statement)] if last not in (None, kind) else [show(statement)]
        last = kind
    return "\n".join(lines) + "\n"
