"""The Knuth-Bendix ordering, which says which terms and literals inferences work on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from zhice.logic.terms import EQUALS, Literal, Literals, Term, atoms, subterms

Measure = tuple[int, list[Term]]

_MOST_COMPARED = 40


def measure(term: Term) -> Measure:
    """The number of symbols and variables in a term, and each occurrence of a variable."""
    inside, found = [term], []
    for part in inside:
        if type(part) is tuple:
            inside += part[1:]
        else:
            found.append(part)
    return len(inside), found


def _covers(more: list[Term], fewer: list[Term]) -> bool:
    return all(more.count(variable) >= fewer.count(variable) for variable in set(fewer))


class Ordering:
    """Larger terms are greater, and between equal sizes the rarer symbol is.

    With `by_predicate`, atoms compare by their predicates before their sizes.
    """

    def __init__(self, clauses: Iterable[Literals], *, by_predicate: bool = False) -> None:
        inside = subterms(atom for clause in clauses for atom in atoms(clause))
        uses = Counter((term[0], len(term) > 1) for term in inside if type(term) is tuple)
        ranked = sorted(uses, key=lambda symbol: (symbol[1], -uses[symbol]))
        self.rank = {name: rank for rank, (name, _) in enumerate(ranked)}
        self.by_predicate = by_predicate

    def compare(self, s: Term, t: Term) -> int:
        """1 if s is greater in every instance, -1 if t is, and otherwise 0."""
        return self._compare(s, t, measure(s), measure(t))

    def _compare(self, s: Term, t: Term, of_s: Measure, of_t: Measure) -> int:
        if of_s[0] != of_t[0]:
            sign = 1 if of_s[0] > of_t[0] else -1
        elif type(s) is not tuple or type(t) is not tuple:
            return 0
        elif s[0] != t[0]:
            sign = 1 if self.rank[s[0]] > self.rank[t[0]] else -1
        else:
            differing = [(a, b) for a, b in zip(s, t, strict=True) if a != b]
            sign = self.compare(*differing[0]) if differing else 0
        more, fewer = (of_s, of_t) if sign > 0 else (of_t, of_s)
        return sign if sign and _covers(more[1], fewer[1]) else 0

    def maximal(self, literals: Literals, among: Sequence[int]) -> list[int]:
        """Those of the literals that no other is greater than."""
        if len(among) < 2:
            return list(among)
        measures = [measure(atom) for _, atom in literals]
        best: list[int] = []
        for at, i in enumerate(among):
            if len(best) > _MOST_COMPARED:  # To keep too many is safe.
                return [*best, *among[at:]]
            signs = [
                self._literals(literals[i], literals[j], measures[i], measures[j]) for j in best
            ]
            if -1 not in signs:
                best = [j for j, sign in zip(best, signs, strict=True) if not sign] + [i]
        return best

    def _literals(self, first: Literal, second: Literal, of_a: Measure, of_b: Measure) -> int:
        a, b = first[1], second[1]
        if a[0] == b[0] == EQUALS:
            return self._exceeds(a[1:], b[1:]) - self._exceeds(b[1:], a[1:])
        if EQUALS in (a[0], b[0]):  # Equations are below all other atoms.
            return -1 if a[0] == EQUALS else 1
        if self.by_predicate and a[0] != b[0]:
            return 1 if self.rank[a[0]] > self.rank[b[0]] else -1
        return self._compare(a, b, of_a, of_b)

    def _exceeds(self, sides: Sequence[Term], others: Sequence[Term]) -> bool:
        return all(any(self.compare(side, other) > 0 for side in sides) for other in others)
