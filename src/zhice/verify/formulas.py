"""Operators as SMT-LIB formulas, read from the same source that the drivers run."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, lru_cache, reduce
from math import isfinite
from typing import Any, NamedTuple

from zhice.expr import operators as ops
from zhice.expr.codegen import Code
from zhice.expr.inline import template


class Number(NamedTuple):
    """A number, or the code of a text. `value` means nothing unless `known` holds."""

    known: str
    value: str


class Truth(NamedTuple):
    holds: str
    fails: str


Formula = Number | Truth
NO_NUMBER = Number("false", "0.0")

_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_TESTS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "=", ast.NotEq: "="}


class Unreadable(Exception):
    """An operator does something that has no formula."""


@lru_cache(4096)
def numeral(value: float) -> str:
    """The shortest decimal that names a double, so that 0.1 + 0.2 is 0.3.

    >>> numeral(-0.1)
    '(- (/ 1.0 10.0))'
    """
    top, bottom = Fraction(repr(abs(float(value)))).as_integer_ratio()
    text = f"{top}.0" if bottom == 1 else f"(/ {top}.0 {bottom}.0)"
    return f"(- {text})" if value < 0 else text


def _joined(word: str, neutral: str, decisive: str, parts: Sequence[str]) -> str:
    if decisive in parts:
        return decisive
    kept = [part for part in dict.fromkeys(parts) if part != neutral]
    return f"({word} {' '.join(kept)})" if len(kept) > 1 else kept[0] if kept else neutral


def all_of(*parts: str) -> str:
    return _joined("and", "true", "false", parts)


def any_of(*parts: str) -> str:
    return _joined("or", "false", "true", parts)


def negated(part: str) -> str:
    return {"true": "false", "false": "true"}.get(part) or f"(not {part})"


def branch(test: str, yes: str, no: str) -> str:
    return (
        no
        if test == "false"
        else yes
        if test == "true" or yes == no
        else f"(ite {test} {yes} {no})"
    )


def size(value: str) -> str:
    return f"(ite (< {value} 0.0) (- {value}) {value})"


def related(sign: str, a: Number, b: Number) -> str:
    same = sign == "=" and a.value == b.value
    return all_of(a.known, b.known, "true" if same else f"({sign} {a.value} {b.value})")


def applied(op: ops.Operator, args: Sequence[Formula], last: float | None) -> Formula:
    """An operator on formulas. `last` is the value of its last operand, if that is a constant."""
    if op in _BY_HAND and last is not None and last % 1 == 0:
        return _BY_HAND[op](args[0], int(last))
    scope: dict[str, Any] = {"nan": NO_NUMBER}
    for index, arg in enumerate(args):
        scope[f"v{index}"], scope[f"f{index}"] = arg if isinstance(arg, Truth) else (arg, None)
    results = [_read(part, scope) for part in _source(op, len(args))]
    return Truth(*results) if len(results) == 2 else results[0]


@cache
def _source(op: ops.Operator, count: int) -> list[ast.expr]:
    if (form := template(op)) is None:
        raise Unreadable
    names = [Code(f"v{index}", f"f{index}") for index in range(count)]
    texts = filter(None, [form.text, form.fails])
    return [ast.parse(text.format(*names), mode="eval").body for text in texts]


def _read(node: ast.expr, scope: dict[str, Any]) -> Any:
    """A Number, or the text of a test. As in Python, only `!=` holds of a NaN."""
    match node:
        case ast.Name(name) if name in scope:
            return scope[name]
        case ast.BoolOp(ast.Or(), [ast.Compare(ast.NamedExpr(_, first)), rest]):
            return _read(rest, {**scope, "r": _read(first, scope)})
        case ast.BoolOp(op, parts):
            return (all_of if isinstance(op, ast.And) else any_of)(
                *[_read(p, scope) for p in parts]
            )
        case ast.Compare(left, [test], [right]) if type(test) in _TESTS:
            text = related(_TESTS[type(test)], _number(left, scope), _number(right, scope))
            return negated(text) if isinstance(test, ast.NotEq) else text
        case ast.Constant(float(value)) if isfinite(value):
            return Number("true", numeral(value))
        case ast.IfExp(test, yes, no):
            choice, a, b = _read(test, scope), _number(yes, scope), _number(no, scope)
            chosen = a.value if b.known == "false" else branch(choice, a.value, b.value)
            return Number(branch(choice, a.known, b.known), chosen)
        case ast.BinOp(left, ast.BitOr(), right):
            return any_of(_read(left, scope), _read(right, scope))
        case ast.BinOp(left, ast.Add(), ast.BinOp(ast.Name("r"), ast.Sub(), ast.Name("r"))):
            return _read(left, scope)  # The guard against overflow, which reals do not need.
        case ast.BinOp(left, op, right) if type(op) in _SIGNS:
            a, b = _number(left, scope), _number(right, scope)
            return Number(all_of(a.known, b.known), f"({_SIGNS[type(op)]} {a.value} {b.value})")
        case ast.UnaryOp(ast.Not(), operand):
            return negated(_read(operand, scope))
        case ast.UnaryOp(ast.USub(), operand):
            a = _number(operand, scope)
            return Number(a.known, f"(- {a.value})")
        case ast.Call(ast.Name("abs"), [operand]):
            a = _number(operand, scope)
            return Number(a.known, size(a.value))
    raise Unreadable


def _number(node: ast.expr, scope: dict[str, Any]) -> Number:
    if not isinstance(found := _read(node, scope), Number):
        raise Unreadable
    return found


def _cut(value: str, places: int, lift: float) -> str:
    if abs(places) > 22:
        raise Unreadable
    unit = numeral(float(f"1e{places}"))
    scaled = f"(* {unit} {value})"
    slack, most = f"(* {numeral(ops.TOLERANCE)} {size(scaled)})", numeral(1e-6)
    forgiven = f"(+ {scaled} {numeral(lift)} (ite (< {slack} {most}) {slack} {most}))"
    return f"(/ (to_real (to_int {forgiven})) {unit})"


def _rounded(a: Number, places: int) -> Number:
    cut = _cut(size(a.value), places, 0.5)
    return Number(a.known, f"(ite (< {a.value} 0.0) (- {cut}) {cut})")


def _power(a: Number, exponent: int) -> Number:
    if abs(exponent) > 6:
        raise Unreadable
    product = reduce(lambda text, _: f"(* {a.value} {text})", range(abs(exponent)), "1.0")
    if exponent >= 0:
        return Number(a.known, product)
    return Number(all_of(a.known, f"(not (= {a.value} 0.0))"), f"(/ 1.0 {product})")


def _remainder(a: Number, divisor: int) -> Number:
    if not divisor:
        return NO_NUMBER
    b, whole = numeral(divisor), numeral(abs(divisor))
    left = f"(- {a.value} (* {b} (to_real (to_int (/ {a.value} {b})))))"
    slack, most = f"(* {numeral(ops.TOLERANCE)} {size(a.value)})", numeral(1e-6 * abs(divisor))
    slack = f"(ite (< {slack} {most}) {slack} {most})"
    kept = f"(or (is_int {a.value}) (< {slack} {size(left)} (- {whole} {slack})))"
    return Number(a.known, f"(ite {kept} {left} 0.0)")


# These have a formula only when their second operand is a whole constant.
_BY_HAND: dict[ops.Operator, Callable[..., Number]] = {
    ops.floor: lambda a, places: Number(a.known, _cut(a.value, places, 0.0)),
    ops.rounded: _rounded,
    ops.power: _power,
    ops.remainder: _remainder,
}
