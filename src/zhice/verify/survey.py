"""Running the engine on telling cases. What a case shows, the solver need not be asked."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from zhice.decide.calculi import Conclusion
from zhice.errors import CaseError
from zhice.expr import operators as ops
from zhice.expr.codegen import row_function
from zhice.expr.terms import Graph
from zhice.expr.typed import Typed, constant, to_storage
from zhice.verify.guessing import Inputs

MOST_RIVALS = 3  # The conflicts that are reported for one rule with those before it.

Place = tuple[Conclusion, int]  # A part, by its index.


def fallback(graph: Graph, conclusion: Conclusion) -> Typed:
    """The value when no rule applies."""
    return conclusion.to_places(constant(graph, conclusion.default, conclusion.type.domain))


class Survey:
    """What the cases so far have shown.

    A part is `reached` if it decided, and `needed` if the value would have been another without
    it. `rivals` has the earlier parts of equal priority that it clashed with, and where.
    """

    def __init__(self, conclusions: Sequence[Conclusion], inputs: Sequence[str]) -> None:
        self.reached: set[Place] = set()
        self.needed: set[Place] = set()
        self.rivals: dict[Place, dict[int, Inputs]] = {}
        graph, self._inputs = Graph(), inputs
        truths = [part.applies for conclusion in conclusions for part in conclusion.parts]
        values = [
            [*(part.value for part in c.parts), fallback(graph, c)] if c.exclusive else []
            for c in conclusions
        ]
        stored = [to_storage(graph, value) for group in values for value in group]
        self._run, self._truths = row_function([*truths, *stored], inputs), len(truths)
        starts = accumulate((len(c.parts) for c in conclusions), initial=0)
        offsets = accumulate(map(len, values), initial=len(truths))
        self._layout = list(zip(conclusions, starts, offsets, strict=False))

    def observe(self, case: Inputs) -> None:
        try:
            results = self._run(*[case[name] for name in self._inputs])
        except CaseError:  # A lookup matches several facts.
            return
        truths = bytes(results[: self._truths])
        for conclusion, start, offset in self._layout:
            own, found = truths[start : start + len(conclusion.parts)], [-1]
            while (place := own.find(ops.TRUE, found[-1] + 1)) >= 0:
                found.append(place)
            if not conclusion.exclusive:
                self.reached.update((conclusion, place) for place in found[1:])
            elif found[1:] and ops.UNKNOWN not in own:
                values = {place: results[offset + place] for place in (*found[1:], len(own))}
                self._weigh(conclusion, values, case)

    def _weigh(self, conclusion: Conclusion, values: dict[int, Any], case: Inputs) -> None:
        """`values` are those of the parts that apply, and then the default."""
        first, second, *_ = places = list(values)
        a, b = values[first], values[second]
        self.reached.add((conclusion, first))
        if _differ(a, b) or (a == a) != (b == b):
            self.needed.add((conclusion, first))
        top = conclusion.parts[first].rule.priority
        level = [place for place in places[:-1] if conclusion.parts[place].rule.priority == top]
        for count, place in enumerate(level[1:], 1):
            rivals = self.rivals.setdefault((conclusion, place), {})
            for earlier in level[:count]:
                if len(rivals) >= MOST_RIVALS:
                    break
                if _differ(values[earlier], values[place]):
                    rivals.setdefault(earlier, case)


def _differ(a: Any, b: Any) -> bool:
    """Both are known, and plainly unequal. What is close is left to the solver."""
    if isinstance(a, float) and isinstance(b, float):
        return abs(a - b) > 1e-9 * max(abs(a), abs(b))
    return bool(a == a and b == b and a != b)
