"""What every calculus provides: the terms of a conclusion, and the words that account for it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

from zhice.errors import KnowledgeError
from zhice.explain import number_text
from zhice.expr import operators as ops
from zhice.expr.graded import Norms
from zhice.expr.terms import ALWAYS, NEVER, Term
from zhice.expr.translate import Translator
from zhice.expr.typed import Typed
from zhice.language import show
from zhice.language.cases import RULE_OPTIONS
from zhice.language.names import Symbol
from zhice.language.printer import show_name
from zhice.language.syntax import Effect, Rule
from zhice.language.types import Type, mistake, number_in, with_setting
from zhice.tables import Domain, Value

Values = Mapping[Term, Any]


class Part(NamedTuple):
    """What one rule gives to a conclusion, in the cases where the truth `applies` holds."""

    rule: Rule
    effect: Effect
    applies: Term
    value: Typed


class Cause(NamedTuple):
    """Why a conclusion is unknown though no input is missing, in the cases where this `holds`."""

    text: str
    holds: Term


def short(value: float) -> str:
    return number_text(value, 5)


def number_setting(effect: Effect, name: str, low: float, high: float) -> float:
    """A number that follows a conclusion, such as its `cf`. It is 1 if it is not given."""
    given = next((setting.value for setting in effect.settings if setting.name == name), None)
    return number_in(given, low, high) if given else 1.0


class Conclusion:
    """A name that rules conclude. Drivers run `typed`; explanations read the `parts`."""

    cause: Cause | None = None
    exclusive: ClassVar[bool] = False  # Whether the first rule that applies silences the rest.
    join: ClassVar[Literal["and", "or"]] = "and"
    verbs: ClassVar[tuple[str, ...]]
    settings: ClassVar[tuple[str, ...]] = ()
    usage: ClassVar[str]

    def __init__(self, symbol: Symbol, declared: Type, translator: Translator) -> None:
        self.symbol, self.type, self.graph = symbol, declared, translator.graph
        self.parts: list[Part] = []
        self._translator = translator
        for rule, effect in symbol.clauses:
            try:
                self._check_form(effect)
                self.parts.append(self.part(rule, effect, translator))
            except KnowledgeError as error:
                translator.scope.errors += error.diagnostics
        self.typed = self.combined()

    @property
    def default(self) -> Value | None:
        """The value when no rule applies, where that is a choice."""
        is_flag = self.type.default is None and self.type.domain.kind == "bool"
        return False if is_flag else self.type.default

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        raise NotImplementedError

    def combined(self) -> Typed:
        raise NotImplementedError

    def options(self, effect: Effect) -> Type:
        """The type as one rule has it, with any norms and threshold of its own."""
        declared = self.type
        for setting in effect.settings:
            if setting.name in RULE_OPTIONS:
                declared = with_setting(declared, setting, self.symbol.role, set())
        return declared

    def reader(self, effect: Effect) -> Translator:
        """What translates the condition of this rule, and keeps the meanings of its parts."""
        return self._translator.under(Norms.of(self.options(effect)))

    def against(self, part: Part) -> Term:
        """Whether a rule acts because the evidence is against its condition."""
        return NEVER

    def remark(self, values: Values) -> str:
        """What there is to say about the value, beyond the rules that gave it."""
        return ""

    def contribution(self, part: Part, values: Values) -> str:
        """The arithmetic of one rule that applies."""
        return ""

    def deciding(self, values: Values) -> list[Part]:
        """The rules that apply or may apply, and that no earlier rule silences."""
        found = []
        for part in self.parts:
            if values[part.applies] != ops.FALSE:
                found.append(part)
                if self.exclusive and values[part.applies] == ops.TRUE:
                    break
        return found

    def misused(self, effect: Effect) -> KnowledgeError:
        name = show_name(self.symbol.name)
        message = f"'{show(effect)}' does not suit {name}, whose type is {self.type.kind}"
        return mistake("type-mismatch", effect.span, message, f"write '{self.usage.format(name)}'")

    def _check_form(self, effect: Effect) -> None:
        names = [setting.name for setting in effect.settings]
        if effect.verb not in self.verbs or len(names) != len(set(names) & set(self.settings)):
            raise self.misused(effect)

    def value_of(
        self, effect: Effect, applies: Term, translator: Translator, wanted: Domain | None
    ) -> Typed:
        """The expression after the verb. Its calls run only where the rule may apply."""
        if effect.value is None:
            raise self.misused(effect)
        translator.needed = applies
        value = translator.typed(effect.value, wanted, ranged=True)
        translator.needed = ALWAYS
        if value.fields:
            raise self.misused(effect)
        return value

    def to_places(self, typed: Typed) -> Typed:
        if self.type.places is None:
            return typed
        return Typed(self.graph.apply(ops.rounded, typed.term, self.type.places), typed.domain)
