"""Evidence theory: each rule is a mass function, and Dempster's rule combines them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import nan
from typing import Any

from zhice.decide.calculi.base import Cause, Conclusion, Part, Values, number_setting, short
from zhice.errors import LimitError, ZhiceError, listing
from zhice.expr import operators as ops
from zhice.expr.graded import DEGREE
from zhice.expr.measures import hedges_of, named
from zhice.expr.terms import Call, Graph, Term
from zhice.expr.translate import Translator
from zhice.expr.typed import Measure, Typed, record
from zhice.language.syntax import Effect, Rule
from zhice.uncertainty import evidence
from zhice.uncertainty.evidence import Focus, discounted, orthogonal_sum

_CELLS = 2**21  # Masses held at once, over the focal sets of some rows.


class Evidence(Conclusion):
    """A part's value is how far its rule is trusted."""

    verbs = ("is", "in")
    settings = ("mass",)
    usage = "{0} is VALUE mass 0.6' or '{0} in {{A, B}} mass 0.6"

    def part(self, rule: Rule, effect: Effect, translator: Translator) -> Part:
        self._mass(effect)
        certainty = self.reader(effect).condition(rule.condition, "certainty")
        trust = self.graph.apply(ops.maximum, certainty, 0.0)
        return Part(rule, effect, self.graph.apply(ops.greater, trust, 0.0), Typed(trust, DEGREE))

    def _mass(self, effect: Effect) -> tuple[Focus, float]:
        if effect.value is None or (hedges := hedges_of(effect.value)) not in ((), ("not",)):
            raise self.misused(effect)
        focus = frozenset(named(effect.value, self._values))
        focus = frozenset(self._values) - focus if hedges else focus
        return focus, number_setting(effect, "mass", 0, 1)

    @property
    def _values(self) -> list[str]:
        return list(map(str, self.type.domain.values))

    def combined(self) -> Typed:
        self._frame = frozenset(self._values)
        sources: dict[Rule, dict[Focus, float]] = {}
        for part in self.parts:
            masses, (focus, mass) = sources.setdefault(part.rule, {}), self._mass(part.effect)
            masses[focus] = masses.get(focus, 0.0) + mass
        for rule, masses in sources.items():
            try:
                evidence.committed(masses.values())
            except ZhiceError as error:
                self._translator.scope.report("bad-masses", rule.span, str(error), "lower them")
                masses.clear()
        try:
            self._focal_sets = evidence.count_focal_sets(self._frame, sources.values())
        except LimitError as error:
            raise LimitError(f"{self.symbol.span}: {error}") from None
        self._sources = list(sources.values())
        self._trusts = list({part.rule: part.value.term for part in self.parts}.values())
        self._calls: dict[Focus, Call] = {}
        alone = self._call([frozenset([value]) for value in self._values])
        self._conflict, *self._bounds = self.graph.results(alone, self._trusts)
        total = self.graph.apply(ops.negation, self.graph.known(self._bounds[0]))
        total = self.graph.apply(ops.both, total, self.graph.known(self._conflict))
        self.cause = Cause(f"the evidence on {self.symbol.name} is in total conflict", total)
        numbers = (self.to_places(Typed(bound, DEGREE)) for bound in self._bounds)
        kinds = ("belief", "plausibility")
        fields = {value: record({kind: next(numbers) for kind in kinds}) for value in self._values}
        measures = {k: Measure(self._values, partial(self._bound, i)) for i, k in enumerate(kinds)}
        measures["conflict"] = Measure((), lambda graph, values: self._conflict)
        return record(fields)._replace(measures=measures)

    def _bound(self, which: int, graph: Graph, values: Sequence[str]) -> Term:
        if len(values) == 1:
            return self._bounds[2 * self._values.index(values[0]) + which]
        focus = frozenset(values)
        call = self._calls.setdefault(focus, self._call([focus]))
        return graph.results(call, self._trusts)[1 + which]

    def _combination(self, trusts: Sequence[Any]) -> evidence.Evidence:
        pairs = zip(self._sources, trusts, strict=True)
        heard = (pair for pair in pairs if not isinstance(pair[1], float) or pair[1])
        return orthogonal_sum(self._frame, (discounted(m, self._frame, t) for m, t in heard))

    def _call(self, asked: Sequence[Focus]) -> Call:
        """The conflict, and then the belief and the plausibility of each set."""

        def results(trusts: Sequence[Any]) -> tuple[list[Any], Any]:
            found = self._combination(trusts)
            bounds = [
                bound(focus) + 0.0
                for focus in asked
                for bound in (found.belief, found.plausibility)
            ]
            return [found.conflict, *bounds], found.plausibility(self._frame) == 0

        def one(*trusts: float) -> list[float]:
            found, total = results(trusts)
            return [1.0, *[nan] * (len(found) - 1)] if total else found

        def batch(*trusts: Any) -> Any:
            import numpy as np

            table, step = np.empty((count, len(trusts[0]))), _CELLS // self._focal_sets
            for start in range(0, table.shape[1], step):
                rows = table[:, start : start + step]
                found, total = results([trust[start : start + step] for trust in trusts])
                for row, column in zip(rows, found, strict=True):
                    row[:] = column
                rows[1:, total] = nan
            return table

        count, seconds = (
            1 + 2 * len(asked),
            1e-6 * self._focal_sets * (len(self.parts) + len(asked)),
        )
        return Call(one, batch if self._trusts else None, results=count, seconds=seconds)

    def remark(self, values: Values) -> str:
        trusts = [values[trust] for trust in self._trusts]
        if any(trust != trust for trust in trusts):
            return ""
        if values[self.typed.term] != values[self.typed.term]:
            return "total conflict, since the rules that apply leave no value possible"
        if not any(trusts):
            return "no rule applies, so nothing is ruled out"
        masses, conflict, _ = self._combination(trusts)
        largest = sorted((focus for focus in masses if masses[focus]), key=lambda f: -masses[f])
        text = listing(
            (f"{self._shown(focus)} {short(masses[focus])}" for focus in largest), most=8
        )
        scaled = f", after dividing by 1 - {short(conflict)} of conflict" if conflict else ""
        return f"the masses combine to {text}{scaled}"

    def contribution(self, part: Part, values: Values) -> str:
        (focus, mass), trust = self._mass(part.effect), values[part.value.term]
        working = f"{short(mass)} × {short(trust)} = " if trust < 1 else ""
        return f"gives {self._shown(focus)} a mass of {working}{short(mass * trust)}"

    def _shown(self, focus: Focus) -> str:
        return "{" + ", ".join(value for value in self._values if value in focus) + "}"
