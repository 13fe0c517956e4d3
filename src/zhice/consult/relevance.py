"""Whether a question can change the result, by trying the answers to the other questions.

An outlook weighs each operator alone. It cannot see that `b` is needless in `(b and a) or a`.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil, floor, inf, isfinite, nan, nextafter
from typing import Any

from zhice.consult.outlook import Outlook
from zhice.decide.plan import Plan
from zhice.expr import operators as ops
from zhice.expr.terms import Term, ordered
from zhice.tables import Domain

MOST_TERMS = 1500  # A larger base is left to the outlook alone.
_MOST_WORK = 100_000  # Suppositions for one question, times the terms that each may touch.
_DEEPEST = 100
_TESTS = (ops.less, ops.greater, ops.at_most, ops.at_least, ops.equal)


class Relevance:
    def __init__(self, plan: Plan, roots: Sequence[Term]) -> None:
        self.roots = roots
        order = ordered(roots) if len(plan.terms) <= MOST_TERMS else []
        self._allowed = _MOST_WORK // len(order) if order else 0
        self._left = 0
        tested = _bounds(order, roots)
        self._answers = {
            name: _telling(plan.inputs[name].domain, bounds) for name, bounds in tested.items()
        }

    def matters(self, outlook: Outlook, name: str) -> bool:
        """False only if no answers to the other questions let this one make a difference."""
        self._left = self._allowed
        return not self._left or self._varies(outlook, name, 0)

    def _varies(self, outlook: Outlook, name: str, depth: int) -> bool:
        waits = outlook.waits(self.roots)
        if name not in waits:
            return False
        other = next((other for other in waits if other != name), name)
        answers = self._answers[other]
        self._left -= len(answers or ())
        if answers is None or self._left < 0 or depth > _DEEPEST:
            return True
        worlds = (outlook.supposing({other: answer}) for answer in answers)
        if other != name:
            return any(self._varies(world, name, depth + 1) for world in worlds)
        results = {tuple(map(world.of, self.roots)) for world in worlds}
        return len(results) > 1 or any(waits for _, waits, _ in results.pop())


def _bounds(order: Sequence[Term], roots: Sequence[Term]) -> dict[str, set[Any] | None]:
    """The constants that each input is compared with; None if it is put to any other use."""
    names = {term: term.value for term in order if term.op == "input"}
    bounds: dict[str, set[Any] | None] = {name: set() for name in names.values()}
    for term in order:
        plain = len(term.args) == 2 and term.args[1].is_constant
        for name in [names[arg] for arg in term.args if arg in names]:
            if plain and term.op is ops.fill:
                names[term] = name
            elif plain and term.op in _TESTS:
                if (found := bounds[name]) is not None:
                    found.add(term.args[1].value)
            elif term.op is not ops.known:
                bounds[name] = None
    return bounds | {names[root]: None for root in roots if root in names}


def _telling(domain: Domain, bounds: set[Any] | None) -> list[Any] | None:
    """Answers that between them do all that any answer can, or None if they are too many."""
    if domain.kind == "bool":
        return [1.0, 0.0, nan]
    if domain.values and not domain.other:
        return [*domain.values, nan]
    if bounds is None:
        return None
    if domain.kind == "text":
        texts = sorted(bound for bound in bounds if bound == bound)
        return [*texts, "".join(texts) + "?", nan]
    ends = [n for n in (*bounds, domain.low, domain.high, 0.0) if isfinite(n)]
    if domain.kind == "number":
        near = {m for n in ends for m in (nextafter(n, -inf), n, nextafter(n, inf))}
    else:
        near = {float(m) for n in ends for m in (ceil(n) - 1, floor(n), ceil(n), floor(n) + 1)}
    # Numbers that stand alike to every bound are one answer.
    kinds = {tuple((n < b, n > b) for b in bounds): n for n in sorted(near) if domain.in_range(n)}
    return [*kinds.values(), nan]
