"""Subjective Bayes: each rule multiplies the odds of its conclusion."""

from __future__ import annotations

from math import exp, inf

from zhice.decide.calculi.base import Conclusion, Part, Values, number_setting, short
from zhice.errors import ZhiceError
from zhice.expr import operators as ops
from zhice.expr.terms import Term
from zhice.expr.translate import Translator
from zhice.expr.typed import NUMBER, Typed
from zhice.language.names import Symbol
from zhice.language.syntax import Effect, Rule
from zhice.language.types import Type, mistake
from zhice.uncertainty.bayes import check_likelihood_ratios, log_ratio, updated
from zhice.uncertainty.certainty import certainty_factor


class Probability(Conclusion):
    """A part's value is the log of its odds ratio."""

    verbs = ("",)
    settings = ("ls", "ln", "conjunction", "disjunction")
    usage = "{} ls 20 ln 0.5"

    def __init__(self, symbol: Symbol, declared: Type, translator: Translator) -> None:
        self._against: dict[Effect, Term] = {}
        super().__init__(symbol, declared, translator)

    def against(self, part: Part) -> Term:
        return self._against[part.effect]

    @property
    def prior(self) -> float:
        return self.type.prior or 0.5  # Without one, the declaration has been reported.

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        apply, reader = self.graph.apply, self.reader(effect)
        certainty = reader.condition(rule.condition, "probability")
        if its_prior := reader.meanings[rule.condition].prior:
            certainty = apply(certainty_factor, certainty, its_prior)
        ls, ln = _ratios(effect)
        if not {"ls", "ln"} & {setting.name for setting in effect.settings}:
            raise self.misused(effect)
        try:
            check_likelihood_ratios(ls, ln)
        except ZhiceError as error:
            hint = "let one be at least 1, and the other at most 1"
            raise mistake("bad-ratios", effect.span, str(error), hint) from None
        log = apply(
            ops.plus,
            apply(log_ratio, certainty, ls, self.prior),
            apply(log_ratio, apply(ops.negative, certainty), ln, self.prior),
        )
        applies = apply(ops.greater, apply(ops.absolute, log), 0.0)
        self._against[effect] = apply(ops.less, certainty, 0.0)
        return Part(rule, effect, applies, Typed(log, NUMBER))

    def combined(self) -> Typed:
        graph = self.graph
        log = graph.fold(ops.plus, [part.value.term for part in self.parts], graph.constant(0))
        value = self.to_places(Typed(graph.apply(updated, log, self.prior), self.type.domain))
        return value._replace(grade="probability", prior=graph.constant(self.prior))

    def remark(self, values: Values) -> str:
        logs = [values[part.value.term] for part in self.deciding(values)]
        if any(log != log for log in logs):
            return ""
        if not logs:
            return "no evidence moves it from its prior"
        odds = self.prior / (1 - self.prior)
        factors = [short(odds), *(short(exp(log)) for log in logs[:8]), *["…"] * (len(logs) > 8)]
        final = short(odds * exp(min(sum(logs), 700)))
        return f"from a prior of {short(self.prior)}, its odds are {' × '.join(factors)} = {final}"

    def contribution(self, part: Part, values: Values) -> str:
        log, condition = (
            values[part.value.term],
            self.reader(part.effect).meanings[part.rule.condition],
        )
        text = f"multiplies the odds by {short(exp(log))}"
        if not condition.prior or (now := values[condition.term]) in (0, 1):
            is_absent = values[self.against(part)] == ops.TRUE
            return f"the evidence is absent, which {text}" if is_absent else text
        before = values[condition.prior]
        limit = updated(log_ratio(1.0, _ratios(part.effect)[now < before], self.prior), self.prior)
        way = f"{short(abs(certainty_factor(now, before)))} of the way"
        return (
            f"the evidence is {way} from its prior {short(before)} to {int(now > before)}, "
            f"and so is {short(updated(log, self.prior))} from {short(self.prior)} "
            f"to {short(limit)}\n{text}"
        )


def _ratios(effect: Effect) -> tuple[float, float]:
    return number_setting(effect, "ls", 0, inf), number_setting(effect, "ln", 0, inf)
