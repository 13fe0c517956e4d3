"""FEEL's values as expressions of our language, and the statements that they need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NoReturn

from zhice.errors import Span
from zhice.formats.policies import Names, adding, giving, joined, negated
from zhice.language.syntax import (
    Apply,
    Call,
    Declaration,
    Expr,
    Let,
    Literal,
    Name,
    Rule,
    Statement,
)
from zhice.language.types import mistake

NOUNS = {"number": "a number", "text": "a string", "bool": "a boolean", "date": "a date"}
NOUNS |= {"list": "a list", "record": "a record"}


@dataclass(eq=False)
class Value:
    """An expression of a `kind`, or the `fields` of a record. With neither, it is null.

    An input with no declared type has no kind, until a use of it shows one. `allowed` are the
    only values that it can be.
    """

    expr: Expr | None = None
    kind: str = ""
    allowed: Sequence[object] = ()
    fields: dict[str, Value] = field(default_factory=dict)

    @property
    def is_null(self) -> bool:
        return self.expr is None and not self.fields


def lacking(span: Span, feature: str, hint: str = "") -> NoReturn:
    raise mistake("unsupported", span, f"Zhice does not read {feature}", hint)


def invalid(span: Span, message: str, hint: str = "") -> NoReturn:
    raise mistake("bad-model", span, message, hint)


def known(expr: Expr) -> Expr:
    return Call("known", (expr,), span=expr.span)


def surely(test: Expr, *operands: Expr) -> Expr:
    """The test, but false where an operand is null; with none given, where the test is."""
    guards = [known(part) for part in operands or [test] if not isinstance(part, Literal)]
    return joined("and", [*guards, test], test.span)


def common_kind(values: Sequence[Value], otherwise: str = "") -> str:
    return next((value.kind for value in values if value.kind), otherwise)


class Model:
    """The statements so far, and the ways to add one for what no expression can say."""

    def __init__(self, taken: Sequence[str]) -> None:
        self.statements: list[Statement] = []
        self.names = Names(taken)
        self._nulls: dict[str, Expr] = {}

    def expr(self, value: Value, kind: str, span: Span) -> Expr:
        """The value, which must be of this kind."""
        if value.is_null:
            if kind not in self._nulls:
                name = self.names.fresh(f"null {kind}")
                self._nulls[kind] = self.declare("derived", name, kind, span)
                self.rule(None, name, None, span)
            return self._nulls[kind]
        value.kind = value.kind or kind
        if value.kind != kind or value.expr is None:
            invalid(span, f"expected {NOUNS[kind]}, but this is {NOUNS[value.kind]}")
        return value.expr

    def declare(self, role: str, name: str, kind: str, span: Span) -> Name:
        declared = Name(name, span=span)
        self.statements.append(Declaration(role, (declared,), kind, span=span))
        return declared

    def rule(
        self, test: Expr | None, name: str, value: Expr | None, span: Span, priority: float = 0
    ) -> None:
        effects = (giving(name, value, span),)
        condition = test or Literal(True, span=span)
        self.statements.append(Rule(condition, effects, priority=priority, span=span))

    def define(self, role: str, name: str, value: Value, span: Span) -> Value:
        """Give a value a name; each field of a record gets a dotted one."""
        if value.fields:
            return Value(
                kind="record",
                fields={
                    key: self.define(role, self.names.fresh(f"{name}.{key}"), part, span)
                    for key, part in value.fields.items()
                },
            )
        kind = value.kind = value.kind or "text"
        declared = self.declare(role, name, kind, span)
        if kind == "list" and value.expr:
            always, effects = Literal(True, span=span), (adding(name, value.expr, span),)
            self.statements.append(Rule(always, effects, span=span))
        else:
            self.rule(None, name, value.expr, span)
        return Value(declared, kind)

    def short(self, value: Value, name: str, span: Span) -> Value:
        """The value as a name if it is more than one, so that using it twice does not double it."""
        if value.expr is None or isinstance(value.expr, Name | Literal):
            return value
        defined = Name(self.names.fresh(name), span=span)
        self.statements.append(Let(defined, value.expr, span=span))
        return Value(defined, value.kind)

    def choice(self, test: Value, then: Value, otherwise: Value, span: Span) -> Value:
        """FEEL's `if`, which takes the `else` when its test is null."""
        kind = common_kind([then, otherwise], "text")
        if kind in ("record", "list"):
            lacking(span, f"an 'if' that gives {NOUNS[kind]}")
        condition = surely(self.expr(self.short(test, "test", span), "bool", span))
        name = self.declare("derived", self.names.fresh("choice"), kind, span)
        for when, value, priority in ((condition, then, 1), (None, otherwise, 0)):
            given = None if value.is_null else self.expr(value, kind, span)
            self.rule(when, name.name, given, span, priority)
        return Value(name, kind)

    def compared(self, op: str, left: Value, right: Value, span: Span) -> Apply | Literal:
        """A comparison that is unknown if a side is null."""
        equality = op in ("==", "!=")
        kind = common_kind([left, right], "text" if equality else "number")
        if kind not in ("number", "date") and not (equality and kind in ("text", "bool")):
            lacking(span, f"'{op}' on {NOUNS[kind]}")
        a, b = (self.expr(side, kind, span) for side in (left, right))
        for side, other in ((left, b), (right, a)):
            if side.allowed and isinstance(other, Literal) and other.value not in side.allowed:
                return Literal(op == "!=", span=span)
        if equality and isinstance(b, Literal) and not isinstance(a, Literal):
            op = "is" if op == "==" else "is not"
        return Apply(op, (a, b), span=span)

    def same(self, left: Value, right: Value, span: Span) -> Expr:
        """FEEL's `=`, by which null equals null and nothing else."""
        if left.fields or right.fields:
            lacking(span, "'=' on a record")
        sides = [self.short(side, "operand", span) for side in (left, right)]
        exprs = [side.expr for side in sides if side.expr]
        absent = joined("and", [negated(known(expr)) for expr in exprs], span)
        if len(exprs) < 2:
            return absent
        equal = surely(self.compared("==", sides[0], sides[1], span), *exprs)
        is_given = any(isinstance(expr, Literal) for expr in exprs)
        return equal if is_given else joined("or", [equal, absent], span)
