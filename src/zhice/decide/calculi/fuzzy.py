"""Fuzzy rules: Mamdani's sets to defuzzify, or Sugeno's and Tsukamoto's numbers to average."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from math import isfinite, nan
from typing import NamedTuple

from zhice.decide.calculi.base import Cause, Conclusion, Part, Values, number_setting, short
from zhice.errors import LimitError, ZhiceError, listing
from zhice.expr import operators as ops
from zhice.expr.graded import DEGREE, FuzzySet, clamped, folded, recording, with_sets
from zhice.expr.measures import fuzzy_sets, hedges_of, named
from zhice.expr.terms import NAN, Call, Graph, Term
from zhice.expr.translate import Translator
from zhice.expr.typed import NUMBER, Measure, Typed
from zhice.fuzzy import Defuzzifier, Membership
from zhice.fuzzy.norms import AGGREGATIONS, CONJUNCTIONS, MINIMUM, s_norm
from zhice.fuzzy.shapes import SHAPES
from zhice.language.names import Symbol
from zhice.language.syntax import Effect, Rule
from zhice.language.types import WEIGHTED, Type, mistake

_MOST_SHOWN = 8


class Consequent(NamedTuple):
    term: str
    hedges: tuple[str, ...]
    implication: str

    def __str__(self) -> str:
        return " ".join([*self.hedges, self.term])


def membership_of(member: FuzzySet, numbers: Values, hedges: tuple[str, ...] = ()) -> Membership:
    """A term as a function of numbers, given the value of each parameter that is not constant."""
    height, *parameters = (
        1.0 if term is None else term.value if term.is_constant else numbers[term]
        for term in (member.height, *member.parameters)
    )
    return Membership(member.shape, tuple(parameters), height, hedges)


def universe_of(declared: tuple[float, float], sets: Sequence[Membership]) -> tuple[float, float]:
    """The declared range. An end that it leaves open is where the sets end."""
    marks = [mark for member in sets for mark in member.landmarks] or [0.0, 1.0]
    low, high = declared
    return low if isfinite(low) else min(marks), high if isfinite(high) else max(marks)


class Fuzzy(Conclusion):
    """A part's value is the strength of its rule. `active` has each consequent's strength."""

    join = "or"
    verbs = ("is",)
    settings = ("weight", "conjunction", "disjunction", "implication", "threshold")
    usage = "{} is TERM weight 0.8"

    def __init__(self, symbol: Symbol, declared: Type, translator: Translator) -> None:
        errors = len(translator.scope.errors)
        self.sets = fuzzy_sets(translator, declared)
        # A singleton has no area: it is averaged as a number is, but aggregated as a set is.
        singletons = [n for n, m in self.sets.items() if m.shape == "singleton" and not m.height]
        self.sets |= {name: self.sets[name]._replace(shape="") for name in singletons}
        has_numbers = any(not member.shape for member in self.sets.values())
        self.method = declared.method or ("weighted_average" if has_numbers else "centroid")
        self.weighted = self.method in WEIGHTED
        usual = "sum" if self.weighted and not singletons else "max"
        self.aggregation = AGGREGATIONS[declared.aggregation or usual]
        for term in declared.terms if len(translator.scope.errors) == errors else ():
            if fault := self._unfit(self.sets[term.name]):
                translator.scope.report("bad-term", term.span, *fault)
        super().__init__(symbol, declared, translator)

    def _unfit(self, member: FuzzySet) -> tuple[str, str] | None:
        if not self.weighted and member.shape in ("", "singleton"):
            return f"the {self.method} is of areas, and this has none", "use weighted_average"
        if self.weighted and member.shape and not SHAPES[member.shape].inverse:
            monotonic = listing((name for name, shape in SHAPES.items() if shape.inverse), "or")
            return f"{self.method} cannot take a {member.shape}", f"use a number, {monotonic}"
        return None

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        strength = self.reader(effect).condition(rule.condition, "degree")
        if self._consequent(effect).hedges and self.weighted:
            message = f"a hedge changes a set, and {self.method} takes numbers"
            raise mistake("bad-term", effect.span, message, "hedge the condition: very(...)")
        if (weight := number_setting(effect, "weight", 0, 1)) != 1:
            strength = self.graph.apply(ops.multiply, strength, weight)
        applies = self.graph.apply(ops.greater, strength, self._threshold(effect))
        return Part(rule, effect, applies, Typed(strength, DEGREE))

    def _threshold(self, effect: Effect) -> float:
        return ops.above(self.options(effect).threshold or 0.0)

    def _consequent(self, effect: Effect) -> Consequent:
        assert effect.value
        (term,) = named(effect.value, self.sets, "term")
        return Consequent(term, hedges_of(effect.value), self.options(effect).implication)

    def combined(self) -> Typed:
        graph = self.graph
        self.active = self._active()
        strongest = graph.fold(ops.maximum, [s for _, s in self.active], graph.constant(0))
        self._fired = graph.apply(ops.greater, strongest, 0.0)
        value = (
            NAN if not self.active else self._averaged() if self.weighted else self._defuzzified()
        )
        if self.type.default is None:
            silent = graph.apply(ops.negation, self._fired)
            self.cause = Cause(f"no rule for {self.symbol.name} fires", silent)
        else:
            value = graph.apply(ops.choose, self._fired, graph.constant(self.type.default), value)
        if self.type.outside == "clamped":
            value = clamped(graph, value, *self.type.universe)
        typed = self.to_places(Typed(value, NUMBER))
        sets = {n: m if m.shape else m._replace(shape="singleton") for n, m in self.sets.items()}
        measures = {"activation": Measure(self.sets, self._activation)}
        return with_sets(typed._replace(measures=measures), sets)

    def _active(self) -> list[tuple[Consequent, Term]]:
        """The rules' strengths, joined wherever that does not change the result."""
        by_max, graph = self.aggregation == MINIMUM, self.graph
        groups: dict[tuple[Consequent, float], list[Term]] = {}
        for part in self.parts:
            key = self._consequent(part.effect), self._threshold(part.effect)
            groups.setdefault(key, []).append(part.value.term)
        active = []
        for (consequent, threshold), strengths in groups.items():
            strengths = [graph.fold(ops.maximum, strengths)] if by_max else strengths
            if threshold:
                strengths = [
                    graph.apply(ops.gate, graph.apply(ops.greater, s, threshold), s)
                    for s in strengths
                ]
            is_tsukamoto = self.sets[consequent.term].shape and not self.type.aggregation
            if self.weighted and not is_tsukamoto:
                strengths = [folded(graph, s_norm, self.aggregation, strengths)]
            active += [(consequent, strength) for strength in strengths]
        return active

    def _activation(self, graph: Graph, terms: Sequence[str]) -> Term:
        strengths = [strength for consequent, strength in self.active if consequent.term in terms]
        return clamped(graph, folded(graph, s_norm, self.aggregation, strengths), 0, 1)

    def _averaged(self) -> Term:
        graph, self._levels, shares = self.graph, [], []
        for consequent, strength in self.active:
            shape, parameters, height = self.sets[consequent.term]
            level = parameters[0]
            if shape and (inverse := SHAPES[shape].inverse):
                degree = graph.apply(ops.divide, strength, height) if height else strength
                level = inverse(recording(graph), clamped(graph, degree, 0, 1), *parameters)
            self._levels.append(level)
            share = graph.apply(ops.multiply, strength, level)
            if not level.sure:  # A rule that does not fire has no need of its number.
                share = graph.apply(ops.gate, graph.apply(ops.greater, strength, 0.0), share)
            shares.append(share)
        total = graph.fold(ops.add, shares)
        if self.method == "weighted_sum":
            return graph.only_if(self._fired, total)
        return graph.apply(ops.divide, total, graph.fold(ops.plus, [s for _, s in self.active]))

    def defuzzifier(self, numbers: Values) -> Defuzzifier:
        """For the sets that are `active`, given the values of their parameters."""
        shaped = {name: member for name, member in self.sets.items() if member.shape}
        every = [membership_of(member, numbers) for member in shaped.values()]
        return Defuzzifier(
            [membership_of(shaped[c.term], numbers, c.hedges) for c, _ in self.active],
            universe_of(self.type.universe, every),
            implications=[CONJUNCTIONS[c.implication] for c, _ in self.active],
            aggregation=self.aggregation,
            method=self.method,
            resolution=self.type.resolution,
        )

    def _defuzzified(self) -> Term:
        if any(map(self._unfit, self.sets.values())):
            return NAN
        strengths = [strength for _, strength in self.active]
        numbers = (t for m in self.sets.values() for t in (m.height, *m.parameters))
        varying = list(dict.fromkeys(t for t in numbers if t and not t.is_constant))
        if not varying:
            try:
                fixed = self.defuzzifier({})
            except LimitError as error:
                raise LimitError(f"{self.symbol.span}: {error}") from None
            return self.graph.call(
                Call(fixed, fixed.batch, seconds=fixed.seconds), strengths, "number"
            )

        @lru_cache(64)
        def built(*parameters: float) -> Defuzzifier:
            return self.defuzzifier(dict(zip(varying, parameters, strict=True)))

        def one(*args: float) -> float:
            try:
                return built(*args[len(strengths) :])(*args[: len(strengths)])
            except ZhiceError:  # This case has put a term's corners out of order.
                return nan

        return self.graph.call(Call(one), [*strengths, *varying], "number")

    def remark(self, values: Values) -> str:
        if values[self._fired] == ops.FALSE:
            has_default = self.type.default is not None
            return (
                f"no rule fires, {'so this is the' if has_default else 'and there is no'} default"
            )
        if values[self._fired] == ops.UNKNOWN:
            return ""
        firing = [(i, c, values[s]) for i, (c, s) in enumerate(self.active) if values[s] > 0]
        known = values[self.typed.term] == values[self.typed.term]
        if self.weighted:
            return self._working(firing, values) if known else "a rule that fires gives no number"
        verbs = {"min": "clipped at", "product": "scaled by"}
        sets = [f"{c} {verbs.get(c.implication, 'at')} {short(s)}" for _, c, s in firing]
        text = listing(sets, most=_MOST_SHOWN)
        if not known:
            return f"there is no area in its range under {text}"
        return f"the {self.method.replace('_', ' ')} of {text}"

    def _working(self, firing: Sequence[tuple[int, Consequent, float]], values: Values) -> str:
        more, shown = ["…"] * (len(firing) > _MOST_SHOWN), firing[:_MOST_SHOWN]
        products = [f"{short(s)} × {short(values[self._levels[i]])}" for i, _, s in shown]
        total, weights = " + ".join(products + more), [short(s) for _, _, s in shown]
        return (
            total
            if self.method == "weighted_sum"
            else f"({total}) / ({' + '.join(weights + more)})"
        )

    def contribution(self, part: Part, values: Values) -> str:
        strength, weight = values[part.value.term], number_setting(part.effect, "weight", 0, 1)
        working = f"{short(strength / weight)} × {short(weight)} = " if weight != 1 else ""
        return f"fires at {working}{short(strength)}"
