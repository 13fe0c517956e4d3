"""A knowledge base as terms: checked once, and then run by every driver and explanation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from zhice.decide.calculi import CALCULI, Conclusion, First
from zhice.decide.calculi.network import Inference, Posterior
from zhice.errors import CaseError, Diagnostic, KnowledgeError, did_you_mean, listing
from zhice.expr import operators as ops
from zhice.expr.graded import clamped, with_sets
from zhice.expr.measures import fuzzy_sets
from zhice.expr.terms import Term
from zhice.expr.translate import BROKEN, Translator
from zhice.expr.typed import Typed, encoded, from_storage
from zhice.language.assertions import Assertion
from zhice.language.names import Scope, Symbol
from zhice.language.syntax import Statement, Test, Threshold, Title
from zhice.language.types import NODE, Type, constant_of, is_unknown, number_in
from zhice.tables import Spelling, read_cell


class Plan:
    """Raises KnowledgeError with every mistake in the statements, and the `earlier` ones.

    A network's node is an input too, unless it is derived. It is `optional`: a table needs no
    column for it. `causes` say why conclusions are unknown when no input is missing.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        earlier: Iterable[Diagnostic] = (),
        lookup: Callable[..., Typed | None] | None = None,
    ) -> None:
        scope = Scope(statements)
        scope.lookup = lookup
        translator = Translator(scope)
        self.symbols: Mapping[str, Symbol] = scope.symbols
        self.order: Sequence[Symbol] = scope.order
        self.defined: Mapping[str, Typed] = translator.defined
        self.meanings = translator.meanings
        self.conclusions: dict[str, Conclusion] = {}
        self.title = next((s.text for s in statements if isinstance(s, Title)), "")
        self._network = Inference(translator)
        self.optional = frozenset(self._network.seen)
        declared = [(name, s.role, s.type) for name, s in scope.symbols.items() if s.type]
        self.inputs = {n: t for n, role, t in declared if role == "input" or n in self.optional}
        self.outputs = {name: kind for name, role, kind in declared if role == "output"}
        threshold = _threshold(statements, scope)
        for symbol in scope.order:
            translator.defined[symbol.name] = self._define(symbol, translator, threshold)
            if symbol.type and symbol.type.terms and symbol.type.kind != "fuzzy":
                sets = fuzzy_sets(translator, symbol.type)
                translator.defined[symbol.name] = with_sets(self.defined[symbol.name], sets)
        self.causes = dict(c.cause for c in self.conclusions.values() if c.cause)
        self.assertions = {
            s: translator.condition(s.condition) for s in statements if isinstance(s, Assertion)
        }
        for rule in scope.rules:  # One whose conclusion is a typo may have more to report.
            translator.typed(rule.condition)
        for statement in statements:
            if isinstance(statement, Test):
                self._check_test(statement, scope)
        if errors := [*earlier, *scope.errors]:
            raise KnowledgeError(errors)
        self.terms = translator.graph.terms()
        self._scope = scope

    def translator(self) -> Translator:
        """For a further expression over this base, such as a goal. The plan is not changed.

        Its mistakes collect in the translator's own `scope.errors`.
        """
        scope = copy(self._scope)
        scope.errors = []
        translator = Translator(scope)
        translator.defined.update(self.defined)
        return translator

    def causes_behind(self, name: str) -> dict[str, Term]:
        """Those `causes` that can leave this name unknown, the earliest first."""
        needed = {name}
        for symbol in reversed(self.order):
            if symbol.name in needed:
                needed.update(symbol.reads)
        return dict(c.cause for n, c in self.conclusions.items() if n in needed and c.cause)

    def _define(self, symbol: Symbol, translator: Translator, threshold: float | None) -> Typed:
        if symbol.type is None:
            assert symbol.definition
            return translator.typed(symbol.definition)
        if symbol.type.kind == NODE:
            self.conclusions[symbol.name] = node = Posterior(symbol, self._network, translator)
            return node.typed
        if symbol.role == "input":
            return _input(symbol.name, symbol.type, translator)
        declared = symbol.type
        if declared.threshold is None and declared.kind == "certainty":
            declared = replace(declared, threshold=threshold)
        conclusion = CALCULI.get(declared.kind, First)(symbol, declared, translator)
        self.conclusions[symbol.name] = conclusion
        return conclusion.typed

    def _check_test(self, test: Test, scope: Scope) -> None:
        for setting in (*test.given, *test.expect):
            typed = self.defined.get(setting.name)
            if typed and setting in test.given:
                typed = typed.observed or typed
            if typed is None:
                scope.undefined(setting.name, setting.span)
            elif setting in test.given and setting.name not in self.inputs:
                scope.report("not-an-input", setting.span, f"{setting.name!r} is not an input")
            elif setting.value and typed is not BROKEN and typed.domain.kind != "list":
                try:
                    if not is_unknown(setting.value, typed.domain):
                        constant_of(setting.value, typed.domain)
                except KnowledgeError as error:
                    scope.errors += error.diagnostics

    def read_input(self, name: str, cell: object, spelling: Spelling | None = None) -> Any:
        """One input's value as terms hold it. Raises CaseError if it is not of the input's type."""
        try:
            return encoded(read_cell(cell, self.inputs[name].domain, spelling))
        except ValueError as error:
            raise CaseError(f"{name}: {error}") from None

    def check_names(self, case: Iterable[object], extra: str = "error") -> None:
        """Refuse keys that are not inputs, unless `extra` is "ignore"."""
        if extra not in ("error", "ignore"):
            raise ValueError(f'extra is "error" or "ignore", not {extra!r}')
        for key in case if extra == "error" else ():
            if key not in self.inputs:
                hint = did_you_mean(str(key), self.inputs, f"the inputs are {listing(self.inputs)}")
                raise CaseError(f"{key!r} is not an input; {hint}")

    def read_case(self, case: Mapping[str, object], extra: str = "error") -> dict[str, Any]:
        self.check_names(case.keys(), extra)
        return {name: self.read_input(name, case.get(name)) for name in self.inputs}


def _input(name: str, declared: Type, translator: Translator) -> Typed:
    graph, domain = translator.graph, declared.domain
    term = graph.input(name, "thing" if domain.kind == "text" else "number")
    if declared.default is not None:
        term = graph.apply(ops.fill, term, graph.constant(encoded(declared.default)))
    if declared.kind == "certainty":
        return Typed(graph.apply(ops.fill, term, 0.0), domain, True, "certainty", given=term)
    if declared.kind == "probability":
        prior = graph.constant(declared.prior or 0.5)
        filled = graph.apply(ops.fill, term, prior)
        return Typed(filled, domain, True, "probability", given=term, prior=prior)
    if declared.outside == "clamped":
        term = clamped(graph, term, *declared.universe)
    return Typed(from_storage(graph, term, domain), domain, exact=True)


def _threshold(statements: Sequence[Statement], scope: Scope) -> float | None:
    stated = [statement for statement in statements if isinstance(statement, Threshold)]
    for again in stated[1:]:
        scope.report("duplicate-name", again.span, "the threshold is already set", "remove one")
    try:
        return number_in(stated[0].value, 0, 1) if stated else None
    except KnowledgeError as error:
        scope.errors += error.diagnostics
        return None


def required_message(name: str, missing: Sequence[str], cause: str = "") -> str:
    """Why a case has no answer, when its required output is unknown."""
    cause = missing_text(missing) if missing else cause
    ending = f": {cause}" if cause else ", though no input that it needs is missing"
    return f"{name} is required, and is unknown{ending}"


def missing_text(missing: Sequence[str]) -> str:
    return f"{listing(missing, most=30)} {'is' if len(missing) == 1 else 'are'} missing"
