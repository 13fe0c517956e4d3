"""One case with the value of every term, from which explanations are read."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from zhice.decide.plan import Plan, required_message
from zhice.expr import operators as ops
from zhice.expr.blame import missing_inputs
from zhice.expr.terms import Term, evaluate
from zhice.expr.typed import Typed, value_in


class Trace:
    """`inputs` are as `Plan.read_case` gives them."""

    def __init__(self, plan: Plan, inputs: Mapping[str, Any]) -> None:
        self.plan, self.inputs = plan, inputs
        self.values = evaluate(plan.terms, inputs)

    def value(self, typed: Typed) -> Any:
        """The value as users get it; None is unknown."""
        return value_in(self.values, typed)

    def missing(self, term: Term) -> list[str]:
        """The missing inputs that leave a term unknown, in the order of their declarations."""
        return sorted(self._blamed.get(term, ()), key=self._places.__getitem__)

    def causes(self) -> list[str]:
        """What leaves conclusions unknown, other than missing inputs."""
        return [text for text, holds in self.plan.causes.items() if self.values[holds] == ops.TRUE]

    def refusal(self, name: str) -> str:
        """Why the case has no answer, when this required output is unknown."""
        causes = self.plan.causes_behind(name)
        cause = next((text for text, holds in causes.items() if self.values[holds] == ops.TRUE), "")
        return required_message(name, self.missing(self.plan.defined[name].term), cause)

    @cached_property
    def _blamed(self) -> dict[Term, frozenset[str]]:
        return missing_inputs(self.values)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.plan.inputs)}
