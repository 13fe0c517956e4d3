"""Choosing the clauses that can matter to a refutation, before the search starts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from zhice.logic.calculus import Clause
from zhice.logic.terms import ANSWER, EQUALS, atoms, subterms

_RARITY_TOLERANCE = 2


def near_goal(clauses: Sequence[Clause], steps: int) -> list[Clause]:
    """The goal's clauses, and those within so many steps of them. This may lose a refutation.

    A clause is taken to be about its rarest symbols, and a step goes from a symbol to the clauses
    that are about it. The idea is that of Hoder and Voronkov's SInE.
    """
    symbols = {c: {t[0] for t in subterms(atoms(c.literals)) if type(t) is tuple} for c in clauses}
    uses = Counter(symbol for found in symbols.values() for symbol in found)
    about = defaultdict(list)
    for clause, found in symbols.items():
        most = _RARITY_TOLERANCE * min(map(uses.__getitem__, found), default=0)
        for symbol in found:
            if uses[symbol] <= most:
                about[symbol].append(clause)
    chosen = {clause for clause in clauses if clause.supported}
    for _ in range(steps):
        reached = {symbol for clause in chosen for symbol in symbols[clause]}
        chosen.update(clause for symbol in reached for clause in about[symbol])
    return [clause for clause in clauses if clause in chosen]


def without_pure(clauses: Sequence[Clause]) -> list[Clause]:
    """Drop each clause with a literal that nothing can resolve, and then those that this leaves."""
    holders = defaultdict(list)
    for clause in clauses:
        for positive, atom in clause.literals:
            if atom[0] not in (EQUALS, ANSWER):
                holders[positive, atom[0]].append(clause)
    left = Counter({key: len(found) for key, found in holders.items()})
    pure = [key for key in holders if not left[not key[0], key[1]]]
    dropped = set()
    for key in pure:  # The list grows as it is read.
        for clause in holders.get(key, ()):
            if clause not in dropped:
                dropped.add(clause)
                for positive, atom in clause.literals:
                    left[positive, atom[0]] -= 1
                    if not left[positive, atom[0]]:
                        pure.append((not positive, atom[0]))
    return [clause for clause in clauses if clause not in dropped]
