"""Sums and lists: every rule that applies adds its value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from math import nan
from typing import Any

from zhice.decide.calculi.base import Conclusion, Part, Values
from zhice.explain import number_text
from zhice.expr import operators as ops
from zhice.expr.functions import MAX_LENGTH, as_text
from zhice.expr.terms import Term
from zhice.expr.translate import Translator
from zhice.expr.typed import NUMBER, Typed
from zhice.language.syntax import Effect, Rule
from zhice.tables import Domain, show_cell


class Sum(Conclusion):
    verbs = ("+=", "-=")
    usage = "{} += NUMBER"

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        applies = translator.condition(rule.condition)
        value = self.value_of(effect, applies, translator, NUMBER)
        if effect.verb == "-=":
            value = Typed(self.graph.apply(ops.negative, value.term), NUMBER)
        return Part(rule, effect, applies, value)

    def combined(self) -> Typed:
        apply = self.graph.apply
        shares = [apply(ops.gate, part.applies, part.value.term) for part in self.parts]

        def bound(extreme: ops.Operator) -> Term:
            """The total if each open rule went the way that is worst, or best."""
            if_open = (apply(extreme, part.value.term, 0.0) for part in self.parts)
            return self._total(
                [apply(ops.fill, *pair) for pair in zip(shares, if_open, strict=True)]
            )

        so_far = self._total([apply(ops.fill, share, 0.0) for share in shares])
        bounds = bound(ops.minimum), bound(ops.maximum)
        return Typed(self._total(shares), NUMBER, bounds=bounds, so_far=so_far)

    def _total(self, shares: list[Term]) -> Term:
        amounts = [part.value.term for part in self.parts]
        small_and_whole = all(
            a.is_constant and abs(a.value) < 1e6 and a.value % 1 == 0 for a in amounts
        )
        add = partial(self.graph.apply, ops.plus if small_and_whole else ops.add)
        total = reduce(add, shares) if shares else self.graph.constant(0)
        return self.to_places(Typed(total, NUMBER)).term

    def remark(self, values: Values) -> str:
        assert self.typed.bounds and self.typed.so_far
        low, high = (values[bound] for bound in self.typed.bounds)
        if values[self.typed.term] == values[self.typed.term]:
            return "" if self.deciding(values) else "no rule applies"
        bounds = f", and between {number_text(low)} and {number_text(high)} in all"
        return f"{number_text(values[self.typed.so_far])} so far{bounds if low == low else ''}"

    def contribution(self, part: Part, values: Values) -> str:
        term = part.value.term
        is_news = not term.is_constant and values[term] == values[term]
        return f"adds {number_text(values[term], 10)}" if is_news else ""


class Collection(Conclusion):
    verbs = ("+=",)
    usage = '{} += "TEXT"'

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        applies = translator.condition(rule.condition)
        value = self.value_of(effect, applies, translator, None)
        if value.domain.kind in ("bool", "date"):
            value = as_text(self.graph, value, applies)
        return Part(rule, effect, applies, value)

    def combined(self) -> Typed:
        domains = [part.value.domain for part in self.parts]
        numbers = bool(domains) and all(d.numeric or d.item == "number" for d in domains)
        items = [part.value.term for part in self.parts]
        flags = [part.applies for part in self.parts]
        varying = list(dict.fromkeys(item for item in items if not item.is_constant))
        places = {term: place for place, term in enumerate(varying)}

        def collect(whole: bool, indices: Sequence[int], *given: Any) -> Any:
            found: list[Any] = []
            for item in (items[index] for index in indices):
                value = item.value if item.is_constant else given[places[item]]
                if (whole and value != value) or len(found) > MAX_LENGTH:
                    return nan
                found += value if isinstance(value, tuple) else [value] if value == value else []
            return tuple(found if numbers else map(show_cell, found))

        term = self.graph.pick(flags, partial(collect, True), varying)
        sure = [self.graph.apply(ops.surely, flag) for flag in flags]
        so_far = self.graph.pick(sure, partial(collect, False), varying)
        return Typed(term, Domain("list", item="number" if numbers else "text"), so_far=so_far)

    def remark(self, values: Values) -> str:
        assert self.typed.so_far
        if values[self.typed.term] == values[self.typed.term]:
            return "" if self.deciding(values) else "no rule applies"
        return f"so far {show_cell(values[self.typed.so_far]) or 'empty'}"
