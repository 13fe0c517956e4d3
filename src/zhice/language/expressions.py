"""Expressions, parsed by precedence climbing."""

from __future__ import annotations

from datetime import date
from math import isfinite

from zhice.fuzzy.norms import HEDGES
from zhice.language.syntax import (
    Apply,
    Bands,
    Call,
    Chain,
    Expr,
    Field,
    Hedged,
    Literal,
    Name,
    Over,
    Quantified,
    Range,
    Set,
    Variable,
    Word,
    parts_of,
)
from zhice.language.tokens import Cursor

MAX_NESTING = 100

IFF, IMPLIES, OR, AND, NOT, COMPARE, SUM, PRODUCT, SIGN, POWER, ATOM = range(1, 12)
ORDERINGS = ("<", "<=", ">", ">=")
COMPARISONS = (*ORDERINGS, "==", "!=", "=", "is", "is not", "in", "not in")
PRECEDENCE = {"<->": IFF, "->": IMPLIES, "or": OR, "and": AND, "not": COMPARE, "^": POWER}
PRECEDENCE |= dict.fromkeys(COMPARISONS, COMPARE) | {"+": SUM, "-": SUM, "*": PRODUCT, "/": PRODUCT}
_OPERAND_STARTS = ("number", "date", "variable", "quoted", "(", "-")
_TOO_DEEP = f"this nests deeper than the limit of {MAX_NESTING}", "name its parts with 'let'"


def expression(cursor: Cursor, floor: int = IFF) -> Expr:
    """An expression whose operators bind at least as tightly as `floor`."""
    first, begin = cursor.token, cursor.position
    cursor.depth += 1
    if cursor.depth > MAX_NESTING:
        cursor.fail(*_TOO_DEEP)
    left = _operand(cursor)
    while (level := PRECEDENCE.get(cursor.token.kind, 0)) >= floor:
        if level == COMPARE:
            op, right = _comparison(cursor)
            left = Apply(op, (left, right), span=cursor.since(first))
            if cursor.at(*ORDERINGS):
                cursor.fail(
                    "comparisons cannot be chained", "join two with 'and', or use 'in 1..5'"
                )
        elif level in (IFF, IMPLIES, POWER):
            op = cursor.take().kind
            left = Apply(op, (left, expression(cursor, level)), span=cursor.since(first))
        else:
            ops, args = [], [left]
            while PRECEDENCE.get(cursor.token.kind) == level:
                ops.append(cursor.take().kind)
                args.append(expression(cursor, level + 1))
            span = cursor.since(first)
            if level in (AND, OR):
                left = Apply(ops[0], tuple(args), span=span)
            else:
                left = Chain(tuple(ops), tuple(args), span=span)
    cursor.depth -= 1
    if not cursor.depth and cursor.position - begin > MAX_NESTING and _height(left) > MAX_NESTING:
        cursor.fail(*_TOO_DEEP, left.span)
    return left


def _height(expr: Expr) -> int:
    level, height = [expr], 0
    while level:
        level, height = [part for parent in level for part in parts_of(parent)], height + 1
    return height


def _comparison(cursor: Cursor) -> tuple[str, Expr]:
    op = cursor.take().kind
    if op == "not":
        op = "not " + cursor.expect("in", hint="write 'is not', 'not in' or 'and not'")
    if op == "is":
        # 非 is also a value, when nothing follows it.
        negated = cursor.at("not") and cursor.ahead().kind not in ("then", "and", "or", "end", ")")
        return "is not" if negated and cursor.take() else "is", hedged_value(cursor)
    return op, collection(cursor) if op.endswith("in") else expression(cursor, SUM)


def collection(cursor: Cursor) -> Expr:
    """What follows `in`: a set, a range or a list's name."""
    first = cursor.token
    if cursor.accept("{"):
        values = cursor.several(value)
        cursor.expect("}", hint="quote a value that is not one word or a number")
        return Set(values, span=cursor.since(first))
    low = None if cursor.at("..", "..<") else expression(cursor, SUM)
    if low and not cursor.at("..", "..<"):
        return low
    below = cursor.take().kind == "..<"
    follows = cursor.token.kind in _OPERAND_STARTS or cursor.token.kind == "name"
    open_ended = low and not below and (not follows or _after_range(cursor))
    high = None if open_ended else expression(cursor, SUM)
    return Range(low, high, below, span=cursor.since(first))


def _after_range(cursor: Cursor) -> bool:
    """Whether a word after `0..` is set apart from it, and so is a keyword and not its end."""
    keywords = ("default", "places", "required", "term", "outside")
    return cursor.at(*keywords) and cursor.token.start > cursor.ahead(-1).end


def hedged_value(cursor: Cursor) -> Literal | Word:
    """What follows `is`. A hedge is a keyword only where a term follows it."""
    first, hedges = cursor.token, []
    while cursor.at(*HEDGES) and _is_term(cursor):
        hedges.append(cursor.accept(*HEDGES))
    given = value(cursor)
    if not hedges:
        return given
    text = given.text if isinstance(given, Word) else str(given.value)
    return Hedged(text, tuple(hedges), span=cursor.since(first))


def _is_term(cursor: Cursor) -> bool:
    word, after = cursor.ahead(), cursor.ahead(2)
    is_setting = (word.text == "because" and after.kind == "text") or after.kind == "number"
    return word.kind in ("name", "quoted", "text", "not") and not is_setting


def value(cursor: Cursor) -> Literal | Word:
    """A constant, where a bare word stands for itself."""
    first = cursor.token
    if cursor.at_name():
        return Word(cursor.take().text, span=cursor.since(first))
    if first.kind in ("number", "-", "+"):
        return number(cursor)
    if first.kind not in ("text", "date", "true", "false"):
        cursor.expected("a value")
    cursor.take()
    span = cursor.since(first)
    if first.kind != "date":
        return Literal(first.text if first.kind == "text" else first.kind == "true", span=span)
    try:
        return Literal(date.fromisoformat(first.text), span=span)
    except ValueError:
        hint = "write a day of the calendar as 2026-01-31; for arithmetic, add spaces"
        cursor.fail(f"{first.text} is not a date", hint, span)


def number(cursor: Cursor) -> Literal:
    """A number, with its sign."""
    first = cursor.token
    spelled = cursor.accept("-", "+") + cursor.take_kind("number").text
    if "~" in spelled[1:]:
        cursor.fail("the sign goes after '~'", "write ~-3", cursor.since(first))
    amount = amount_of(spelled.removeprefix("~").partition("[")[0])
    if not isfinite(amount):
        cursor.fail("this number is too large", span=cursor.since(first))
    return Literal(amount + 0.0, spelled, span=cursor.since(first))


def amount_of(spelled: str) -> float:
    digits, _, power = spelled.lower().removesuffix("%").partition("e")
    return float(f"{digits}e{int(power[:9] or 0) - 2}" if spelled[-1] == "%" else spelled)


def name(cursor: Cursor) -> Name:
    first = cursor.take_kind("name")
    return Name(first.text, span=cursor.since(first))


def reference(cursor: Cursor) -> Name | Call:
    """A name, or a call if parentheses follow."""
    first, called = cursor.token, name(cursor)
    if not cursor.accept("("):
        return called
    args = () if cursor.at(")") else cursor.several(_argument)
    cursor.expect(")")
    return Call(called.name, args, span=cursor.since(first))


def _argument(cursor: Cursor) -> Expr:
    first, argument = cursor.token, expression(cursor)
    if not cursor.accept("for"):
        return argument
    rows = expression(cursor)
    where = expression(cursor) if cursor.accept("where") else None
    return Over(argument, rows, where, span=cursor.since(first))


def _operand(cursor: Cursor) -> Expr:
    first = cursor.token
    match first.kind:
        case "name" | "quoted":
            if first.text in ("bands", "forall", "exists") and (special := _keyword_form(cursor)):
                return special
            result: Expr = reference(cursor)
            while cursor.accept("."):
                result = Field(result, name(cursor).name, span=cursor.since(first))
            return result
        case "number" | "text" | "date" | "true" | "false":
            return value(cursor)
        case "-" | "+" if cursor.ahead().kind == "number" and cursor.ahead(2).kind != "^":
            return number(cursor)
        case "-" | "not":
            cursor.take()
            operand = expression(cursor, SIGN if first.kind == "-" else NOT)
            return Apply(first.kind, (operand,), span=cursor.since(first))
        case "(":
            cursor.take()
            result = expression(cursor)
            cursor.expect(")")
            return result
        case "variable":
            return Variable(cursor.take().text[1:], span=cursor.since(first))
        case "forall" | "exists":
            return _quantified(cursor)
    return cursor.expected("a name or a value")


def _keyword_form(cursor: Cursor) -> Expr | None:
    """`bands` and the quantifiers are keywords only where a name could not stand."""
    after = cursor.ahead()
    if cursor.at("bands") and after.kind in ("name", "quoted", "number", "("):
        ends_effect = after.text == "because" and cursor.ahead(2).kind == "text"
        return None if ends_effect else _bands(cursor)
    if cursor.at("forall", "exists") and after.kind in ("name", "quoted"):
        return None if cursor.ahead(2).kind == "text" else _quantified(cursor)
    return None


def _quantified(cursor: Cursor) -> Quantified:
    first = cursor.token
    quantifier = cursor.expect("forall", "exists")
    names = tuple(bound.name for bound in cursor.several(name))
    if not cursor.at("(", "forall", "exists"):
        cursor.expected("'('", "a quantifier's body is in parentheses")
    return Quantified(quantifier, names, expression(cursor, ATOM), span=cursor.since(first))


def _bands(cursor: Cursor) -> Bands:
    first = cursor.take()
    subject = expression(cursor, SUM)
    cursor.expect(":")
    bands: list[tuple[str, Expr, Expr]] = []
    hint = "end with 'else VALUE', so that no number is left out"
    while not (bands and cursor.accept("else")):
        op, bound = cursor.expect(*ORDERINGS, hint=hint), expression(cursor, SUM)
        cursor.expect(":")
        bands.append((op, bound, expression(cursor, SUM)))
        cursor.expect(",", hint=hint)
    cursor.accept(":")
    return Bands(subject, tuple(bands), expression(cursor, SUM), span=cursor.since(first))
