"""FEEL, the language of DMN's cells: its simple expressions and unary tests."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from math import isfinite
from typing import NamedTuple

from zhice.errors import Source, Span, did_you_mean
from zhice.formats.dmn_scanner import LACKING, Scanner, unescaped
from zhice.formats.dmn_values import (
    Model,
    Value,
    common_kind,
    invalid,
    known,
    lacking,
    surely,
)
from zhice.formats.policies import joined, negated
from zhice.language.syntax import Apply, Call, Chain, Expr, Literal, Set

_NUMBER = re.compile(r"(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?")
_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_NOT_CODE = re.compile(rf"{_STRING.pattern}|//[^\n]*|/\*.*?\*/", re.DOTALL)
_KEYWORDS = r"(?:and|or|in|between|then|else|instance|return|satisfies)\b"
_WORDS = re.compile(rf"[^\W\d]\w*(?: +(?!{_KEYWORDS})\w+)*")
_ORDERINGS = ("<=", ">=", "<", ">")

# Our name for each built-in function, the kinds that it takes, and last the kind that it gives.
_BUILT_IN = {
    **{name: f"{name} number number" for name in ("abs", "floor", "sqrt", "log", "exp")},
    "ceiling": "ceil number number",
    "modulo": "mod number number number",
    "round half up": "round number number number",
    "string length": "length text number",
    "upper case": "upper text text",
    "lower case": "lower text text",
    "contains": "contains text text bool",
    "starts with": "starts_with text text bool",
    "ends with": "ends_with text text bool",
    "count": "count list number",
}


class Function(NamedTuple):
    """A business knowledge model. `apply` writes its logic out for these arguments."""

    parameters: Sequence[str]
    apply: Callable[[Sequence[Value], Span], Value]


Context = Mapping[str, Value | Function]


class Feel(Scanner):
    """Reads one text. Names may hold spaces, so the names in `context` steer the reading."""

    def __init__(self, source: Source, context: Context, model: Model) -> None:
        super().__init__(source)
        self.context, self.model = context, model

    def whole_expression(self) -> Value:
        if self.text[self.position :].strip() in ("", "-"):
            return Value()
        value = self._expression()
        self._end()
        return value

    def constants(self) -> list[Value]:
        """Expressions with commas between, as allowed values are listed."""
        values = self._several(self._sum)
        self._end()
        return values

    def unary_tests(self, subject: Value, *, failing: bool = False) -> Expr | None:
        """A condition that is never unknown, or None for `-`. Only `null` matches a null.

        If `failing`, it is the condition that the subject has a value, and that it does not pass.
        """
        if self.text[self.position :].strip() in ("", "-"):
            return None
        code = _NOT_CODE.sub("", self.text)
        if "?" in code and not any("?" in name for name in self.context):
            if "," in re.sub(r"\(.*\)|\[.*\]", "", code):
                lacking(self.span, "a list of tests that use '?'", "join them with 'or'")
            test = Feel(self.source, {**self.context, "?": subject}, self.model).whole_expression()
            holds = self._as(self.model.short(test, "test", self.span), "bool")
            return surely(negated(holds) if failing else holds)
        if subject.fields:
            lacking(self.span, "tests of a whole record")
        is_negated = bool(re.match(r"not\s*\(", self.text[self.position :]))
        if is_negated:
            self._expect("not")
            self._expect("(")
        tests = self._several(lambda: self._unary_test(subject))
        if is_negated:
            self._expect(")")
        if self._at(*_ORDERINGS, "=", "!=", "and", "or", "in", "between"):
            hint = "write ? for the column's value, as in ? > 1 and ? < 5"
            lacking(self._here(), "an input entry that is a whole condition", hint)
        self._end()
        return self._matching(subject, tests, is_negated != failing)

    def _matching(self, subject: Value, tests: list[Expr | None], is_negated: bool) -> Expr:
        """The tests, in which None stands for `null`, as one condition."""
        span, given = self.span, [test for test in tests if test]
        if subject.expr is None:
            return Literal(None in tests and not is_negated, span=span)
        equal = [t.args[1] for t in given if isinstance(t, Apply) and t.op == "is"]
        if len(equal) == len(given) > 1:
            given = [Apply("in", (subject.expr, Set(tuple(equal), span=span)), span=span)]
        test, present = joined("or", given, span), known(subject.expr)
        if is_negated:
            return joined("and", [present, negated(test)] if given else [present], span)
        options = [joined("and", [present, test], span)] if given else []
        return joined("or", options + [negated(present)] * (None in tests), span)

    def _unary_test(self, subject: Value) -> Expr | None:
        def compared(op: str, bound: Value) -> Expr:
            test = self.model.compared(op, subject, bound, self.span)
            return surely(test, self.model.expr(bound, subject.kind or "number", self.span))

        if op := self._accept(*_ORDERINGS, "!=", "="):
            bound = self._sum()
            if bound.is_null and op in ("=", "!="):
                return None if op == "=" else Literal(True, span=self.span)
            return compared("==" if op == "=" else op, bound)
        ahead = re.sub(_STRING, "", self.text[self.position : self.position + 1000])
        if re.match(r"[\[\](][^,]*?\.\.", ahead):
            opening, low = self._accept("[", "(", "]"), self._sum()
            self._expect("..")
            high, closing = self._sum(), self._expect("]", ")", "[")
            ends = (">=" if opening == "[" else ">", low), ("<=" if closing == "]" else "<", high)
            return joined("and", [compared(*end) for end in ends], self.span)
        value = self._sum()
        return None if value.is_null else compared("==", value)

    def _expression(self) -> Value:
        return self._logical("or", lambda: self._logical("and", self._comparison))

    def _if(self) -> Value:
        test = self._expression()
        self._expect("then")
        then = self._expression()
        self._expect("else")
        return self.model.choice(test, then, self._expression(), self.span)

    def _logical(self, op: str, read: Callable[[], Value]) -> Value:
        parts = [read()]
        while self._accept(op):
            parts.append(read())
        if len(parts) == 1:
            return parts[0]
        return Value(joined(op, [self._as(part, "bool") for part in parts], self.span), "bool")

    def _comparison(self) -> Value:
        left, model, span = self._sum(), self.model, self.span
        op = self._accept(*_ORDERINGS, "!=", "=", "between", "in")
        if op in ("=", "!="):
            same = model.same(left, self._sum(), span)
            return Value(same if op == "=" else negated(same), "bool")
        if op == "between":
            left, low = model.short(left, "operand", span), self._sum()
            self._expect("and")
            ends = [(">=", low), ("<=", self._sum())]
            return Value(
                joined("and", [model.compared(o, left, e, span) for o, e in ends], span), "bool"
            )
        if op == "in":
            return self._within(model.short(left, "operand", span))
        return Value(model.compared(op, left, self._sum(), span), "bool") if op else left

    def _within(self, subject: Value) -> Value:
        """`x in [1..5]`, `x in (1, 2)` or `x in [1, 2]`. A null has no place in an order."""
        start = self.position
        ahead = re.sub(_STRING, "", self.text[start : start + 1000])
        opening = "" if re.match(r"[\[(][^,\[\]()]*\.\.", ahead) else self._accept("(", "[")
        tests = (
            self._several(lambda: self._unary_test(subject))
            if opening
            else [self._unary_test(subject)]
        )
        if opening:
            self._expect(")" if opening == "(" else "]")
        found = Value(self._matching(subject, tests, False), "bool")
        is_order = re.search(r"[<>]|\.\.", _NOT_CODE.sub("", self.text[start : self.position]))
        if subject.expr is None or None in tests or not is_order:
            return found
        return self.model.choice(Value(known(subject.expr), "bool"), found, Value(), self.span)

    def _sum(self) -> Value:
        return self._chain(("+", "-"), lambda: self._chain(("*", "/"), self._power))

    def _chain(self, signs: tuple[str, str], read: Callable[[], Value]) -> Value:
        ops, parts = [], [read()]
        while op := self._accept(*signs):
            ops.append(op)
            parts.append(read())
        if not ops:
            return parts[0]
        kind = common_kind(parts, "number")
        if kind == "date":
            lacking(self.span, "arithmetic on dates, which needs durations")
        if kind == "text" and set(ops) == {"+"}:
            return self._called("concat", parts, ["text"] * len(parts), "text")
        args = tuple(self._as(part, "number") for part in parts)
        return Value(Chain(tuple(ops), args, span=self.span), "number")

    def _power(self) -> Value:
        """Unlike ours, FEEL's power groups to the left, and binds less than a sign."""
        value, depth = self._signed(), self.depth
        while self._accept("**"):
            self._descend()
            args = self._as(value, "number"), self._as(self._signed(), "number")
            value = Value(Apply("^", args, span=self.span), "number")
        self.depth = depth
        return value

    def _signed(self) -> Value:
        self._descend()
        if self._accept("-"):
            operand = self._as(self._signed(), "number")
            if isinstance(operand, Literal) and isinstance(operand.value, float):
                value = Value(Literal(0.0 - operand.value, span=self.span), "number")
            else:
                value = Value(Apply("-", (operand,), span=self.span), "number")
        else:
            value = self._operand()
            while not self.text.startswith("..", self.position) and self._accept("."):
                value = self._field(value)
        self.depth -= 1
        return value

    def _operand(self) -> Value:
        start = self.position
        if found := _NUMBER.match(self.text, start):
            if not isfinite(number := float(found[0])):
                invalid(self._here(found.end()), "this number is too large")
            self._advance(found.end())
            return Value(Literal(number, span=self.span), "number")
        if found := _STRING.match(self.text, start):
            self._advance(found.end())
            return Value(Literal(unescaped(found[1]), span=self.span), "text")
        if self._accept("("):
            value = self._expression()
            self._expect(")")
            return value
        if self._accept("if"):
            return self._if()
        if self._accept("@"):
            return self._date(self._signed())
        if name := self._name(self.context):
            meaning = self.context[name]
            if isinstance(meaning, Function):
                self._expect("(")
                return meaning.apply(self._arguments(name, meaning.parameters), self.span)
            if not self.text.startswith("(", self.position):
                return meaning
            self.position = start
        if word := self._accept("true", "false", "null"):
            return (
                Value()
                if word == "null"
                else Value(Literal(word == "true", span=self.span), "bool")
            )
        words = re.compile("date and time|years and months duration").match(self.text, start)
        if self._at(*LACKING) or not (found := words or _WORDS.match(self.text, start)):
            self._unexpected("a name or a value")
        self._advance(found.end())
        span = Span(self.source, start, found.end())
        if self._accept("("):
            return self._built_in(found[0], span)
        hint = did_you_mean(found[0], self.context, "the decision must require it")
        return invalid(span, f"nothing defines {found[0]!r}", hint)

    def _field(self, record: Value) -> Value:
        if name := self._name(record.fields):
            return record.fields[name]
        if record.kind == "date" and (part := self._accept("year", "month", "day", "weekday")):
            return self._called(part, [record], ["date"], "number")
        word = found[0] if (found := _WORDS.match(self.text, self.position)) else ""
        hint = did_you_mean(word, record.fields, "" if record.kind else "give the input a type")
        return invalid(self._here(self.position + len(word)), f"there is no field {word!r}", hint)

    def _arguments(self, name: str, parameters: Sequence[str] | None = None) -> list[Value]:
        """What follows a function's opening parenthesis, by position or by name."""
        named: dict[str, Value] = {}

        def argument() -> Value:
            start = self.position
            if (key := self._name(dict.fromkeys(parameters or ()))) and self._accept(":"):
                named[key] = self._expression()
                return named[key]
            self.position = start
            return self._expression()

        values = [] if self._at(")") else self._several(argument)
        self._expect(")")
        if parameters and len(named) == len(values) > 0:
            return [named.get(parameter, Value()) for parameter in parameters]
        if parameters is not None and (named or len(values) != len(parameters)):
            invalid(self.span, f"{name} takes {len(parameters)} arguments, all named or none")
        return values

    def _built_in(self, name: str, span: Span) -> Value:
        if name not in (*_BUILT_IN, "not", "date", "min", "max"):
            lacking(span, f"the FEEL function '{name}'", did_you_mean(name, self.context))
        args = self._arguments(name)
        if name == "not" and len(args) == 1:
            return Value(negated(self._as(args[0], "bool")), "bool")
        if name == "date" and len(args) == 1:
            return self._date(args[0])
        if name in ("min", "max") and len(args) > 1:
            kind = common_kind(args, "number")
            return self._called(name, args, [kind] * len(args), kind)
        ours, *kinds = _BUILT_IN.get(name, name).split()
        if len(args) != len(kinds) - 1:
            lacking(span, f"'{name}' with {len(args)} argument{'s' * (len(args) != 1)}")
        return self._called(ours, args, kinds[:-1], kinds[-1])

    def _called(self, name: str, args: list[Value], takes: list[str], gives: str) -> Value:
        exprs = tuple(self._as(arg, kind) for arg, kind in zip(args, takes, strict=True))
        return Value(Call(name, exprs, span=self.span), gives)

    def _date(self, text: Value) -> Value:
        written = getattr(text.expr, "value", None)
        if not isinstance(written, str) or not re.fullmatch(r"\d{4}-\d\d-\d\d", written):
            lacking(self.span, 'times, durations, or dates other than date("2026-01-31")')
        try:
            return Value(Literal(date.fromisoformat(written), span=self.span), "date")
        except ValueError:
            invalid(self.span, f"{written} is not a day of the calendar")

    def _as(self, value: Value, kind: str) -> Expr:
        return self.model.expr(value, kind, self.span)
