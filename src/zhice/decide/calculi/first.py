"""The first rule that applies gives the value, if the open rules before it agree."""

from __future__ import annotations

from zhice.decide.calculi.base import Conclusion, Part, Values
from zhice.expr import operators as ops
from zhice.expr.translate import BROKEN, Translator
from zhice.expr.typed import Typed, confined, constant, first_of
from zhice.language.syntax import Effect, Literal, Rule, Word
from zhice.language.types import is_unknown


class First(Conclusion):
    exclusive = True
    join = "or"
    verbs = ("", "not", "is", "=")
    usage = "{0} is VALUE' or '{0} = EXPRESSION"

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        applies, domain = translator.condition(rule.condition), self.type.domain
        if effect.value is None and domain.kind == "bool":
            return Part(rule, effect, applies, constant(self.graph, effect.verb == "", domain))
        if is_unknown(effect.value, domain):
            return Part(rule, effect, applies, constant(self.graph, None, domain))
        value = self.value_of(effect, applies, translator, domain)
        if value is BROKEN:
            value = constant(self.graph, None, domain)
        value = self.to_places(value)
        if not isinstance(effect.value, Literal | Word):
            value = confined(self.graph, value, domain)
        return Part(rule, effect, applies, value)

    def combined(self) -> Typed:
        domain = self.type.domain
        otherwise = self.to_places(constant(self.graph, self.default, domain))
        cases = [(part.applies, part.value) for part in self.parts]
        return Typed(first_of(self.graph, cases, otherwise), domain)

    def remark(self, values: Values) -> str:
        deciding = self.deciding(values)
        if not deciding:
            if self.type.domain.kind == "bool" and self.type.default is None:
                return "no rule applies"
            has_default = self.type.default is not None
            return (
                f"no rule applies, {'so this is the' if has_default else 'and there is no'} default"
            )
        value = values[self.typed.term]
        is_known = value != ops.UNKNOWN if self.typed.term.sort == "truth" else value == value
        if is_known and values[deciding[0].applies] == ops.UNKNOWN:
            return "the same whether or not the open rules apply"
        return ""

    def contribution(self, part: Part, values: Values) -> str:
        term = part.value.term
        if term.op is ops.choose and values[term] != values[term]:
            condition, rest, _ = term.args
            if rest.is_constant and rest.value != rest.value and values[condition] == ops.FALSE:
                return f"gives a value outside the declared type of {self.symbol.name}"
        return ""
