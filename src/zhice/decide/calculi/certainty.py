"""Certainty factors: each rule lessens the doubt for or against its conclusion."""

from __future__ import annotations

from math import prod

from zhice.decide.calculi.base import Cause, Conclusion, Part, Values, number_setting, short
from zhice.expr import operators as ops
from zhice.expr.terms import Graph, Term
from zhice.expr.translate import Translator
from zhice.expr.typed import Typed
from zhice.language.syntax import Effect, Rule
from zhice.uncertainty.certainty import lessen_doubt, net_certainty


class Certainty(Conclusion):
    """A part's value is the degree of its condition."""

    join = "or"
    verbs = ("", "not")
    settings = ("cf", "conjunction", "disjunction", "threshold")
    usage = "{} cf 0.7"

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        graph, degree = self.graph, self.reader(effect).condition(rule.condition, "certainty")
        threshold = self.options(effect).threshold or 0
        strength(effect)
        applies = graph.apply(ops.greater, degree, graph.apply(ops.above, threshold))
        if threshold:
            degree = graph.apply(ops.gate, applies, degree)
        return Part(rule, effect, applies, Typed(degree, self.type.domain))

    def combined(self) -> Typed:
        doubts: dict[bool, Term] = dict.fromkeys([True, False], self.graph.constant(1))
        for part in self.parts:
            cf = strength(part.effect)
            doubts[cf >= 0] = self.graph.apply(
                lessen_doubt, doubts[cf >= 0], _positive(self.graph, part.value.term), abs(cf)
            )
        self._doubts = doubts[True], doubts[False]
        net = Typed(self.graph.apply(net_certainty, *self._doubts), self.type.domain)
        least = [prod(1 - max(0, s * strength(p.effect)) for p in self.parts) for s in (1, -1)]
        if max(least) > 1e-300 and all(doubt.sure for doubt in self._doubts):
            net.term.sure = True  # One side always keeps some doubt: there is no contradiction.
        else:
            doubt = self.graph.apply(ops.maximum, *self._doubts)
            text = f"{self.symbol.name} is both certainly true and certainly false"
            self.cause = Cause(text, self.graph.apply(ops.at_most, doubt, 0.0))
        return self.to_places(net)._replace(grade="certainty")

    def remark(self, values: Values) -> str:
        p, n = (values[doubt] for doubt in self._doubts)
        if p == n == 0:
            return "a contradiction, since it is both certainly true and certainly false"
        count = len(self.deciding(values))
        if count < 2 or p != p or n != n:
            return "" if count else "no rule applies"
        if p < 1 and n < 1:
            support, against = short(1 - p), short(1 - n)
            return f"({support} for - {against} against) / (1 - {short(1 - max(p, n))})"
        results = [abs(self._result(part, values)) for part in self.deciding(values)]
        product = "1 - " + " × ".join(f"(1 - {short(result)})" for result in results[:8])
        product += " × …" * (count > 8)
        return product if n == 1 else f"-({product})"

    def contribution(self, part: Part, values: Values) -> str:
        degree, cf = values[part.value.term], strength(part.effect)
        if degree != degree:
            return ""
        return f"gives {short(cf)} × {short(degree)} = {short(self._result(part, values))}"

    def _result(self, part: Part, values: Values) -> float:
        return 1 - lessen_doubt(1, max(0.0, values[part.value.term]), strength(part.effect))


def strength(effect: Effect) -> float:
    cf = number_setting(effect, "cf", -1, 1)
    return -cf if effect.verb == "not" else cf


def _positive(graph: Graph, degree: Term, depth: int = 4) -> Term:
    """max(0, degree), taken at the leaves, so that all the rules that read a name share it."""
    if depth and degree.op in (ops.minimum, ops.maximum):
        return graph.apply(degree.op, *(_positive(graph, arg, depth - 1) for arg in degree.args))
    return graph.apply(ops.maximum, degree, 0.0)
