"""Certainty factors: each rule lessens the doubt for or against its conclusion."""

from __future__ import annotations

from math import prod

from zhice.decide.calculi.base import Conclusion, Part, Values
from zhice.explain import number_text
from zhice.expr import operators as ops
from zhice.expr.terms import Term
from zhice.expr.translate import Translator
from zhice.expr.typed import Typed
from zhice.language.syntax import Effect, Rule
from zhice.language.types import number_in
from zhice.uncertainty.certainty import lessen_doubt, net_certainty


class Certainty(Conclusion):
    """A part's value is the degree of its condition."""

    join = "or"
    verbs = ("", "not")
    settings = ("cf",)
    usage = "{} cf 0.7"

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        graph, degree = self.graph, translator.condition(rule.condition, "certainty")
        _strength(effect)
        applies = graph.apply(ops.greater, degree, graph.apply(ops.above, self.type.threshold or 0))
        if self.type.threshold:
            degree = graph.apply(ops.gate, applies, degree)
        return Part(rule, effect, applies, Typed(degree, self.type.domain))

    def combined(self) -> Typed:
        doubts: dict[bool, Term] = dict.fromkeys([True, False], self.graph.constant(1))
        for part in self.parts:
            cf = _strength(part.effect)
            doubts[cf >= 0] = self.graph.apply(
                lessen_doubt, doubts[cf >= 0], part.value.term, abs(cf)
            )
        self._doubts = doubts[True], doubts[False]
        net = Typed(self.graph.apply(net_certainty, *self._doubts), self.type.domain)
        least = [prod(1 - max(0, s * _strength(p.effect)) for p in self.parts) for s in (1, -1)]
        if max(least) > 1e-300 and all(doubt.sure for doubt in self._doubts):
            net.term.sure = True  # One side always keeps some doubt: there is no contradiction.
        return self.to_places(net)._replace(grade="certainty")

    def remark(self, values: Values) -> str:
        p, n = (values[doubt] for doubt in self._doubts)
        if p == n == 0:
            return "a contradiction, since it is both certainly true and certainly false"
        count = len(self.deciding(values))
        if count < 2 or p != p or n != n:
            return "" if count else "no rule applies"
        if p < 1 and n < 1:
            support, against = _short(1 - p), _short(1 - n)
            return f"({support} for - {against} against) / (1 - {_short(1 - max(p, n))})"
        results = [abs(self._result(part, values)) for part in self.deciding(values)]
        product = "1 - " + " × ".join(f"(1 - {_short(result)})" for result in results[:8])
        product += " × …" * (count > 8)
        return product if n == 1 else f"-({product})"

    def contribution(self, part: Part, values: Values) -> str:
        degree, cf = values[part.value.term], _strength(part.effect)
        if degree != degree:
            return ""
        return f"gives {_short(cf)} × {_short(degree)} = {_short(self._result(part, values))}"

    def _result(self, part: Part, values: Values) -> float:
        return 1 - lessen_doubt(1, values[part.value.term], _strength(part.effect))


def _strength(effect: Effect) -> float:
    given = effect.settings[0].value if effect.settings else None
    cf = number_in(given, -1, 1) if given else 1.0
    return -cf if effect.verb == "not" else cf


def _short(value: float) -> str:
    return number_text(value, 5)
