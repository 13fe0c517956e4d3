"""One cell of a decision table as a condition or a result. Nothing ambiguous is guessed."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from decimal import Decimal
from math import inf
from typing import Any, NoReturn

from zhice.errors import KnowledgeError, Source, Span, did_you_mean
from zhice.formats.policies import joined, negated
from zhice.formats.sheet_files import Fault
from zhice.language import parse_expression
from zhice.language.names import names_in
from zhice.language.syntax import Apply, Expr, Literal, Name, Range, Set, Word
from zhice.language.types import mistake
from zhice.tables import Domain, Spelling, fold, read_cell

DASHES = ("-", "–", "—", "－")

_WIDE = str.maketrans("＜＞＝！（）［］，；、～“”．≦≧", '<>=!()[],,,~"".≤≥')
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "<>": "!=", "=<": "<=", "=>": ">=", "=": "=="}
_COMPARISON = re.compile(r"(<=|>=|<>|!=|==|=<|=>|[<>=≤≥≠])\s*(.+)", re.DOTALL)
_NEGATION = re.compile(r"(?:not|非)(?:\s*\((.*)\)|\s+(.+))", re.DOTALL | re.IGNORECASE)
_PIECES = re.compile(
    r'(?<!\w)(?:"[^"]*"|“[^”]*”)|\w ?\([^()]*\)|(?P<gap>[,;\n，；、]|\s(?:or|OR|或)\s)'
)
_BOTH = re.compile(r"\s(?:and|AND|且|&)\s")
_RANGE = re.compile(r"(.*?)(\.\.<|\.\.|…|~|\sto\s|至)(.*)", re.DOTALL)
_HALF_OPEN = re.compile(r"(\[[^,()\[\]]+), ([^,()\[\]]+\))|(\([^,()\[\]]+), ([^,()\[\]]+\])")
_BETWEEN = re.compile(r"([^<>=≤≥]+)(<=?|≤)([^<>=≤≥]+)((?:<=?|≤)[^<>=≤≥]+)")
_SCALE = re.compile(r"(?<=\d)\s*[%％万亿]$")
_GROUPED = re.compile(r"(?<![\w,])(?<!\d\.)\d+(?:\.\d{3})*(?:,\d+)+(?:\.\d+)?")
_THOUSANDS = re.compile(r"(?<![\w,])(?<!\d\.)[1-9]\d{0,2}\.\d{3}(?![\d,]|\.\d)")
_DASHED = re.compile(r"(-?[\d.%万亿]+)\s*[-–—]\s*(-?[\d.%万亿]+)")
_WILDCARDS = ("*", "any", "all", "else", "otherwise", "other", "任意", "不限", "其他")
_LONGEST = 32_767  # As in a spreadsheet.


class Cells:
    """Reads cells. `decimal` is the stated mark; with `semicolons`, a point may be thousands."""

    def __init__(self, names: Collection[str], decimal: str, semicolons: bool) -> None:
        marks: dict[str, Any] = {"point": ".", "comma": ","}
        self.names, self.spelling = names, Spelling(marks.get(decimal))
        self.doubts_points = semicolons and not decimal

    def condition(self, cell: object, subject: Expr, domain: Domain, span: Span) -> Expr | None:
        """What the cell asks of the subject, or None if it takes any value."""
        _check(cell, span)
        if not isinstance(cell, str) or (cell and fold(cell) in domain.by_fold):
            return _equal(subject, [self._constant(cell, domain, span)], span)
        if not cell or cell in DASHES:
            return None
        text = cell if domain.kind == "text" else cell.translate(_WIDE)
        text = self._plain_numbers(text, span) if domain.numeric else text
        if found := _NEGATION.fullmatch(text):
            if _may_start_with_a_value(text, domain):
                hint = "put a value in quotes, or write not(a, b)"
                _refuse(span, f"{text!r} could be a value or a negation", hint)
            return negated(self._any_of(found[1] or found[2] or "", subject, domain, span))
        return self._any_of(text, subject, domain, span)

    def result(self, cell: object, domain: Domain, span: Span) -> Expr:
        _check(cell, span)
        if not isinstance(cell, str) or fold(cell) in domain.by_fold:
            return self._constant(cell, domain, span)
        if cell == "unknown" and domain.kind != "list":
            return Word(cell, span=span)
        if cell[0] == "=":
            return self._expression(cell[1:], span)
        if domain.kind == "list":
            return Literal(cell, span=span)
        if domain.numeric:
            self._refuse_thousands(cell, span)
            if " " not in cell and _DASHED.fullmatch(cell):
                _refuse(span, f"{cell!r} could be a range or a subtraction", "give one number")
        return self._operand(cell, domain, span)

    def _any_of(self, text: str, subject: Expr, domain: Domain, span: Span) -> Expr:
        ordered = domain.numeric or domain.kind == "date"
        if ordered and (interval := _HALF_OPEN.fullmatch(text)):
            text = "..".join(filter(None, interval.groups()))
        items = _items(text)
        if domain.kind == "date" and re.fullmatch(r"[^,]*[a-zA-Z][^,]*, ?\d{4}", text):
            items = [text]  # January 31, 2026
        values: list[Expr] = []
        tests: list[Expr] = []
        for item in filter(None, items):
            parts = _BOTH.split(item) if ordered else [item]
            if ordered and (ends := _BETWEEN.fullmatch(item)) and self._is(subject, ends[3]):
                parts = [(">" if ends[2] == "<" else ">=") + ends[1], ends[4]]
            found = [self._test(part.strip(), subject, domain, span) for part in parts]
            if all(found):
                tests.append(joined("and", [test for test in found if test], span))
            else:
                values.append(self._value(item, domain, span))
        if not (values or tests):
            _refuse(span, f"{text!r} is not a condition")
        comparisons = [test for test in tests if isinstance(test, Apply)]
        if len(values) + len(tests) > 1 and any(test.op == "!=" for test in comparisons):
            _refuse(span, "'not equal' cannot take a list", "write 'not a, b' for neither of two")
        if _cover_all(comparisons):
            hint = "a list means 'or'; join the two ends of a range with 'and'"
            _refuse(span, "this holds for every value", hint)
        return joined("or", [*([_equal(subject, values, span)] if values else []), *tests], span)

    def _is(self, subject: Expr, word: str) -> bool:
        """Whether the middle of `2 < word <= 5` stands for the column."""
        word = word.strip()
        is_named = isinstance(subject, Name) and fold(word) == fold(subject.name)
        return is_named or (word in ("x", "X", "?") and word not in self.names)

    def _test(self, text: str, subject: Expr, domain: Domain, span: Span) -> Expr | None:
        """A comparison or a range, or None if this is neither."""
        if fold(text) in domain.by_fold:
            return None
        ordered = domain.numeric or domain.kind == "date"
        bound = Domain("number" if domain.numeric else domain.kind)
        if found := _COMPARISON.fullmatch(text):
            op = _SIGNS.get(found[1], found[1])
            if not ordered and op not in ("==", "!="):
                _refuse(span, "only numbers and dates have an order", "put a value in quotes")
            operand = self._operand(found[2], domain if op in ("==", "!=") else bound, span)
            return Apply(op, (subject, operand), span=span)
        bracketed = len(text) > 2 and text[0] in "[(]" and text[-1] in "])["
        if not ordered or not (found := _RANGE.fullmatch(text[1:-1] if bracketed else text)):
            return None
        ends = found[1].strip(), found[3].strip()
        if not any(ends) or (found[2] == "..<" and not ends[1]) or ends[1][:1] == ".":
            _refuse(span, f"{text!r} is not a range", "write it as 18..65")
        low, high = (self._operand(end, bound, span) if end else None for end in ends)
        scale = _SCALE.search(ends[1])
        if scale and isinstance(low, Literal) and low.value and not _SCALE.search(ends[0]):
            hint = f"write {scale[0].strip()} at both ends, or at neither"
            _refuse(span, f"{scale[0].strip()!r} could apply to one end or to both", hint)
        below = found[2] == "..<" or (bracketed and text[-1] != "]")
        within = Apply(
            "in", (subject, Range(low, high, below and bool(high), span=span)), span=span
        )
        if low and bracketed and text[0] != "[":
            return joined("and", [Apply(">", (subject, low), span=span), within], span)
        return within

    def _value(self, text: str, domain: Domain, span: Span) -> Expr:
        if domain.numeric and (found := _DASHED.fullmatch(text)):
            low, high = found.groups()
            hint = f"write {low}..{high} to take in both ends, or {low}..<{high}"
            _refuse(span, f"{text!r} could be a range or a subtraction", hint)
        if domain.numeric and re.fullmatch(r"[\d.]+(\s*/\s*[\d.]+)+", text):
            _refuse(span, f"{text!r} could be a list or a fraction", "write 1, 2 or 0.5")
        if domain.kind == "text" and fold(text) not in domain.by_fold:
            if domain.other and fold(text) == "other":
                return Word("other", span=span)
            if fold(text) in _WILDCARDS:
                hint = "write - for any value, or put it in quotes if it is a value"
                _refuse(span, f"{text!r} could be a value or stand for many", hint)
            if domain.other and text[0] not in '"“':  # As in a rule, a typo is an error.
                hint = did_you_mean(text, domain.by_fold, "put it in quotes if it is meant")
                _refuse(span, f"{text!r} is not a declared value", hint)
        return self._operand(text, domain, span)

    def _operand(self, text: str, domain: Domain, span: Span) -> Expr:
        """A constant or, failing that, an expression over the base's names."""
        if domain.kind == "text" and len(text) > 1 and text[0] + text[-1] in ('""', "“”"):
            return self._constant(text[1:-1], domain, span)
        try:
            return self._constant(text, domain, span)
        except KnowledgeError as not_constant:
            try:
                expr = self._expression(text, span)
            except KnowledgeError:
                if not self._has_name(re.findall(r"\w+", text)):
                    raise not_constant from None
                raise
            read = list(names_in(expr))
            is_arithmetic = domain.numeric and not read and not isinstance(expr, Literal)
            if not is_arithmetic and not self._has_name(read):
                raise
            return expr

    def _has_name(self, words: list[str]) -> bool:
        return any(word in self.names or word.lower() in self.names for word in words)

    def _expression(self, text: str, span: Span) -> Expr:
        if found := re.search(r"\d,\d{3}(?!\d)", text):
            hint = "write a number without commas, and a space after a comma between two"
            _refuse(span, f"{found[0]!r} could be in one number or in two", hint)
        if "#" in re.sub(r'"[^"]*"', "", text):
            _refuse(span, "'#' has no meaning here", "put remarks in a column called note")
        return parse_expression(Source(span.source.name, text.strip(), lined=False))

    def _constant(self, cell: object, domain: Domain, span: Span) -> Expr:
        kind = Domain("text") if domain.kind == "list" else domain
        try:
            value = read_cell(cell, kind, self.spelling)
        except ValueError as error:
            cause = str(error).replace("give --decimal", _STATE_THE_MARK)
            raise mistake("bad-cell", span, cause) from None
        if value is None:
            _refuse(span, f"{cell!r} is not a value", "write - for any value, or for no result")
        is_word = isinstance(value, str) and value in domain.declared
        return Word(str(value), span=span) if is_word else Literal(value, span=span)

    def _plain_numbers(self, text: str, span: Span) -> str:
        """A condition in which no comma is part of a number."""

        def plain(found: re.Match[str]) -> str:
            stated, numbers = self.spelling.decimal, []
            for spelling in [self.spelling] if stated else [Spelling("."), Spelling(",")]:
                with suppress(ValueError):
                    numbers.append(read_cell(found[0], Domain("number"), spelling))
            if not numbers:
                return found[0]  # 1,2,3 can only be a list.
            if not stated:
                hint = f"write a number without commas and a list as '1, 2', or {_STATE_THE_MARK}"
                _refuse(span, f"{found[0]!r} could be one number or a list", hint)
            # Written with no mark at all, it reads the same under either.
            _, digits, power = Decimal(repr(numbers[0])).as_tuple()
            return f"{''.join(map(str, digits))}e{power}"

        self._refuse_thousands(text, span)
        return _GROUPED.sub(plain, text)

    def _refuse_thousands(self, text: str, span: Span) -> None:
        if self.doubts_points and (found := _THOUSANDS.search(text)):
            _refuse(span, f"{found[0]!r} could be a decimal or thousands", _STATE_THE_MARK)


_STATE_THE_MARK = "end the table statement with 'decimal point' or 'decimal comma'"


def _items(text: str) -> list[str]:
    cuts = [0, *(n for m in _PIECES.finditer(text) if m["gap"] for n in m.span()), len(text)]
    return [text[a:b].strip() for a, b in zip(cuts[::2], cuts[1::2], strict=True)]


def _may_start_with_a_value(text: str, domain: Domain) -> bool:
    """As `Not specified` does in free text, and `not sure, no` where "not sure" is declared."""
    is_free = domain.kind == "text" and not domain.declared
    sentence = re.match(r'Not\s+[^\s("“]|not (applicable|available|specified|known)$', text)
    return fold(_items(text)[0]) in domain.by_fold or bool(is_free and sentence)


def _cover_all(tests: list[Apply]) -> bool:
    """Whether one bound is from below and another from above, and they overlap: `> 5, < 10`."""
    lowest, highest = inf, -inf
    for test in tests:
        value = getattr(test.args[-1], "value", None)
        if isinstance(value, float | int | date):
            bound = value.toordinal() if isinstance(value, date) else value
            lowest = min(lowest, bound) if test.op in (">", ">=") else lowest
            highest = max(highest, bound) if test.op in ("<", "<=") else highest
    return lowest < highest


def _check(cell: object, span: Span) -> None:
    if isinstance(cell, Fault):
        _refuse(span, cell)
    if isinstance(cell, str) and len(cell) > _LONGEST:
        _refuse(span, f"this cell is longer than the limit of {_LONGEST:,} characters")


def _refuse(span: Span, message: str, hint: str = "") -> NoReturn:
    raise mistake("bad-cell", span, str(message), hint)


def _equal(subject: Expr, values: list[Expr], span: Span) -> Expr:
    constants = tuple(value for value in values if isinstance(value, Literal | Word))
    tests: list[Expr] = [Apply("==", (subject, v), span=span) for v in values if v not in constants]
    if len(constants) > 1:
        tests.insert(0, Apply("in", (subject, Set(constants, span=span)), span=span))
    elif constants:
        tests.insert(0, Apply("is", (subject, constants[0]), span=span))
    return joined("or", tests, span)
