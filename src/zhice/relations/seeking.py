"""Finding the matches of a production, from one fact that came or went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from zhice.relations.clauses import Absent, Atom, Pattern, Production, Var, plan, variables
from zhice.relations.loops import Loops, tuple_of
from zhice.relations.values import Row

# Its rule's rank, the stamps of its facts, signed so that matches sort in turn, and its values.
Match = tuple[int, Row, Row]


class Seeking(Loops):
    """`run(seed, newest, out)` adds to `out` the matches that have the seed as their newest fact.

    With None for `out` it gives one match, which if `in_turn` is the first to fire. With False it
    stops before its first loop, and tells whether there may be any.
    """

    def __init__(self, production: Production, seed: Pattern | None, sign: int, rank: int) -> None:
        super().__init__("seed, newest, out", stamped=True)
        self._seed, self._sign, self._looped = seed, sign, False
        self._atoms = atoms = [c for c in production.body if isinstance(c, Atom)]
        self.unpack(seed.args if seed else (), "seed")
        body = [c for c in production.body if c is not seed or isinstance(c, Absent)]
        self.in_turn, self._unmet = True, [atom for atom in atoms if atom is not seed]
        self.steps(plan(body, self.names))
        self._end_of_glance()
        stamps = tuple_of(f"{'-' * (sign < 0)}{self.stamps.get(a, 'newest')}" for a in atoms)
        self.line(f"match = {self.refer(rank)}, {stamps}, {self.row(production.variables)}")
        self.line("if out is None: return match")
        self.line("out.append(match)")

    def _end_of_glance(self) -> None:
        if not self._looped:
            self._looped = True
            self.line("if out is False: return True")

    def loop(self, head: str) -> None:
        self._end_of_glance()
        super().loop(head)

    def atom(self, atom: Atom) -> None:
        if any(variable not in self.names for variable in variables(atom.args)):
            self.in_turn &= atom is self._unmet[0]  # The stamp of an earlier atom counts for more.
        self._unmet.remove(atom)
        super().atom(atom)

    def in_order(self, facts: str) -> str:
        return f"reversed({facts})" if self._sign < 0 else facts

    def admit(self, atom: Atom) -> None:
        if isinstance(self._seed, Atom):
            earlier = self._atoms.index(atom) < self._atoms.index(self._seed)
            self.unless(f"{self.stamps[atom]} {'>=' if earlier else '>'} newest")


def by_constant(found: Sequence[tuple[Atom, Any]]) -> tuple[int, dict[Any, list[Any]], list[Any]]:
    """The place that most often holds a constant, the triggers by its value, and the rest."""
    places = Counter(place for atom, _ in found for place in atom.known(()))
    place = places.most_common(1)[0][0] if places else 0
    open_ones = [t for atom, t in found if not places or isinstance(atom.args[place], Var)]
    by_value: dict[Any, list[Any]] = {}
    for atom, trigger in found if places else ():
        if not isinstance(atom.args[place], Var):
            by_value.setdefault(atom.args[place], list(open_ones)).append(trigger)
    return place, by_value, open_ones
