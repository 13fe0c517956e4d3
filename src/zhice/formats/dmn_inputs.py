"""The inputs of a DMN model: those that it declares, and those that only its tables name."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from math import inf, nextafter
from xml.etree.ElementTree import Element

from zhice.errors import Source, Span
from zhice.formats.dmn_document import Shape, Types
from zhice.formats.dmn_feel import Feel
from zhice.formats.dmn_values import Model, Value, lacking
from zhice.language.names import names_in
from zhice.language.syntax import (
    Apply,
    Declaration,
    Expr,
    Let,
    Literal,
    Name,
    Range,
    Rule,
    Set,
    Statement,
)


class Inputs:
    def __init__(self, root: Element, model: Model) -> None:
        self.types, self.model = Types(root), model
        self._all: list[tuple[Declaration, Value]] = []

    def add(self, name: str, shape: Shape, span: Span) -> Value:
        if shape.is_list:
            lacking(span, f"an input that is a list, as {name} is")
        if shape.fields:
            fields = {
                key: self.add(self.model.names.fresh(f"{name}.{key}"), part, span)
                for key, part in shape.fields
            }
            return Value(kind="record", fields=fields)
        declaration = Declaration("input", (Name(name, span=span),), "", span=span)
        value = Value(declaration.names[0], shape.kind)
        if shape.allowed:
            declaration = self._limited(declaration, value, shape.allowed)
        self._all.append((declaration, value))
        return value

    def _limited(self, declaration: Declaration, value: Value, allowed: str) -> Declaration:
        """Allowed values as our `one of` or range."""
        source = Source(declaration.span.source.name, allowed, lined=False)
        test = Feel(source, {}, self.model).unary_tests(value)
        if test is None:
            return declaration
        parts = test.args[1:] if isinstance(test, Apply) and test.op == "and" else (test,)
        limits = {part.op: part.args[-1] for part in parts if isinstance(part, Apply)}
        listed = limits.get("in") or limits.get("is")
        if listed and value.kind in ("text", "number"):
            members = listed.args if isinstance(listed, Set) else (listed,)
            values = {member.value: member for member in members if isinstance(member, Literal)}
            value.allowed = list(values)
            return replace(declaration, kind="one of", values=tuple(values.values()))
        if len(limits) < len(parts) or not limits.keys() <= {">=", ">", "<=", "<"}:
            lacking(Span(source, 0, len(allowed)), "allowed values other than a list or one range")
        low = limits.get(">=") or _just_above(limits.get(">"))
        bounds = Range(low, limits.get("<") or limits.get("<="), "<" in limits)
        return replace(declaration, range=bounds)

    def declarations(self, statements: Sequence[Statement]) -> list[Declaration]:
        """Each input, but for those with no type that nothing reads: they only label a diagram."""
        exprs = [s.value for s in statements if isinstance(s, Let)]
        for rule in statements:
            if isinstance(rule, Rule):
                exprs += [rule.condition, *filter(None, (e.value for e in rule.effects))]
        read = set(names_in(*exprs))
        return [
            replace(declaration, kind=declaration.kind or value.kind or "text")
            for declaration, value in self._all
            if value.kind or declaration.names[0].name in read
        ]


def _just_above(bound: Expr | None) -> Expr | None:
    """Our ranges take in their lower end, so an open one starts at the next value."""
    if not isinstance(bound, Literal) or isinstance(bound.value, str):
        return bound
    value = bound.value
    above = value + timedelta(1) if isinstance(value, date) else nextafter(value, inf)
    return Literal(above, span=bound.span)
