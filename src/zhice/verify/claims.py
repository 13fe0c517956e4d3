"""Claims: what the prover is asked to find a case for."""

from __future__ import annotations

from zhice.expr import operators as ops
from zhice.expr.terms import ALWAYS, NEVER, Graph, Term
from zhice.expr.typed import Typed, compare


class Claims(Graph):
    """Builds truths about the terms of a plan. Each is true or false, and never unknown."""

    def all(self, *claims: Term) -> Term:
        return self.fold(ops.both, claims, ALWAYS)

    def any(self, *claims: Term) -> Term:
        return self.fold(ops.either, claims, NEVER)

    def holds(self, *truths: Term) -> Term:
        """One of these is true."""
        return self.apply(ops.surely, self.any(*truths))

    def none(self, *truths: Term) -> Term:
        return self.apply(ops.negation, self.holds(*truths))

    def fails(self, truth: Term) -> Term:
        return self.holds(self.apply(ops.negation, truth))

    def unequal(self, a: Typed, b: Typed) -> Term:
        """Both are known, and they differ."""
        plain = (typed._replace(bounds=None) for typed in (a, b))
        return NEVER if a.term is b.term else self.fails(compare(self, "==", *plain))

    def unlike(self, a: Typed, b: Typed) -> Term:
        """They differ, or only one is known."""
        if a.fields and b.fields:
            return self.any(
                *[self.unlike(field, b.fields[name]) for name, field in a.fields.items()]
            )
        x, y = self.known(a.term), self.known(b.term)
        return self.any(self.unequal(a, b), self.all(x, self.none(y)), self.all(y, self.none(x)))
