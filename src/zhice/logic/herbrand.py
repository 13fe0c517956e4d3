"""The Herbrand universe and base: the ground terms and atoms of a set of clauses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product

from zhice.errors import LimitError
from zhice.logic.formulas import Fresh
from zhice.logic.limits import MAX_NESTING
from zhice.logic.terms import ANSWER, Compound, Literals, functions

MAX_GROUND = 1_000_000


def predicates(clauses: Sequence[Literals]) -> dict[str, int]:
    return {a[0]: len(a) - 1 for clause in clauses for _, a in clause if a[0] != ANSWER}


def herbrand_universe(clauses: Sequence[Literals], depth: int) -> list[Compound]:
    """The ground terms with functions nested at most `depth` deep.

    >>> herbrand_universe([((True, ("P", ("f", "x"))),)], 2)
    [('a',), ('f', ('a',)), ('f', ('f', ('a',)))]
    """
    if not 0 <= depth <= MAX_NESTING:
        raise LimitError(f"the depth must be from 0 to {MAX_NESTING:,}")
    arities = functions(clauses)
    if 0 not in arities.values():
        taken = {*arities, *predicates(clauses)}
        arities[Fresh(taken)("a") if "a" in taken else "a"] = 0
    universe: list[Compound] = []
    for _ in range(depth + 1):
        universe = _applied(dict(sorted(arities.items(), key=lambda item: item[1])), universe)
    return universe


def herbrand_base(clauses: Sequence[Literals], depth: int) -> list[Compound]:
    """The ground atoms over the universe of that depth."""
    return _applied(predicates(clauses), herbrand_universe(clauses, depth))


def _applied(arities: Mapping[str, int], terms: list[Compound]) -> list[Compound]:
    if sum(len(terms) ** arity for arity in arities.values()) > MAX_GROUND:
        raise LimitError(f"there are more than {MAX_GROUND:,} ground terms or atoms at this depth")
    return [(name, *args) for name, n in arities.items() for args in product(terms, repeat=n)]
