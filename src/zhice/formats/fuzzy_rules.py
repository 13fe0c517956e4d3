"""The text of one rule, as FLL and FCL both write it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NoReturn

from zhice.errors import Span, did_you_mean
from zhice.formats.fuzzy_system import Variable, number, proposition, rules_of
from zhice.language.expressions import MAX_NESTING
from zhice.language.syntax import Apply, Expr, Literal, Rule
from zhice.language.types import mistake

_HEDGES = ("not", "very", "somewhat", "extremely", "seldom")
_AFTER_TERM = ("and", "or", "then", "with", ")", ",", "")


class RuleReader:
    """A variable that is `disabled` matches no term, and is concluded by no rule."""

    def __init__(
        self, text: str, span: Span, variables: Mapping[str, Variable], disabled: frozenset[str]
    ) -> None:
        self.words = ["", "", *reversed(re.findall(r"[(),]|[^\s(),]+", text))]
        self.span, self.variables, self.disabled = span, variables, disabled

    def rules(self, threshold: float = 0.0) -> list[Rule]:
        self._expect("if")
        condition = self._joined("or", 0)
        self._expect("then")
        claims: list[tuple[Variable, list[str], str]] = []
        weights = []
        while not claims or self._accept("and") or self._accept(","):
            claims.append(self._claim())
            weights.append(number(self.words.pop(), self.span) if self._accept("with") else None)
        if self.words[-1]:
            self._fail("the end of the rule")
        # One weight at the end is the whole rule's.
        whole = weights[-1] if weights.count(None) == len(weights) - 1 else None
        conclusions = [
            (subject.name, hedges, term, next(w for w in (own, whole, 1.0) if w is not None))
            for (subject, hedges, term), own in zip(claims, weights, strict=True)
            if subject.name not in self.disabled
        ]
        return rules_of(condition, conclusions, self.span, threshold)

    def _joined(self, op: str, depth: int) -> Expr:
        parts: list[Expr] = []
        while not parts or self._accept(op):
            parts.append(self._joined("and", depth) if op == "or" else self._operand(depth))
        return Apply(op, tuple(parts), span=self.span) if parts[1:] else parts[0]

    def _operand(self, depth: int) -> Expr:
        if depth > MAX_NESTING // 2:
            raise mistake("syntax", self.span, f"this nests deeper than {MAX_NESTING // 2}")
        if self._accept("not"):
            return Apply("not", (self._operand(depth + 1),), span=self.span)
        if self._accept("("):
            inner = self._joined("or", depth + 1)
            self._expect(")")
            return inner
        subject, hedges, term = self._claim()
        if subject.name in self.disabled:
            return Literal(False, span=self.span)
        return proposition(subject, hedges, term, self.span)

    def _claim(self) -> tuple[Variable, list[str], str]:
        if (name := self.words[-1]) in _AFTER_TERM:
            self._fail("a variable")
        if self.words.pop() not in self.variables:
            hint = did_you_mean(name, self.variables)
            raise mistake("unknown-name", self.span, f"there is no variable {name!r}", hint)
        self._expect("is")
        hedges = []
        while self.words[-1].lower() in _HEDGES and self.words[-2].lower() not in _AFTER_TERM:
            hedges.append(self.words.pop().lower())
        if self.words[-1].lower() in _AFTER_TERM:
            self._fail("a term")
        return self.variables[name], hedges, self.words.pop()

    def _accept(self, word: str) -> bool:
        return self.words[-1].lower() == word and bool(self.words.pop())

    def _expect(self, word: str) -> None:
        if not self._accept(word):
            self._fail(repr(word))

    def _fail(self, wanted: str) -> NoReturn:
        found = f"found {self.words[-1]!r}" if self.words[-1] else "the rule ends"
        raise mistake("syntax", self.span, f"expected {wanted}, but {found}")
