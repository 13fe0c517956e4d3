"""Fuzzy sets over a finite universe, as sequences of degrees, and relations, as rows of them.

Zadeh (1973), "Outline of a new approach to the analysis of complex systems and decision processes".
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from math import fsum

from zhice.errors import ZhiceError, listing
from zhice.fuzzy import norms
from zhice.fuzzy.norms import AGGREGATIONS, CONJUNCTIONS, DISJUNCTIONS, s_norm, t_norm

Degrees = Sequence[float]
Relation = Sequence[Degrees]


def _checked(degrees: Iterable[float]) -> list[float]:
    if isinstance(degrees, Mapping):  # Its keys would pass for degrees.
        raise ZhiceError("a set is a list of degrees, one for each member of the universe")
    numbers = [float(degree) for degree in degrees]
    for number in numbers:
        if not 0 <= number <= 1:
            raise ZhiceError(f"a degree lies between 0 and 1, and {number} does not")
    return numbers


def _pairs(a: Degrees, b: Degrees) -> Iterator[tuple[float, float]]:
    if len(a) != len(b):
        raise ZhiceError(f"the universes differ: one has {len(a)} members, the other {len(b)}")
    return zip(_checked(a), _checked(b), strict=True)


def _norm(name: str, known: Mapping[str, int]) -> int:
    if name not in known:
        raise ZhiceError(f"the norm is {listing(known, 'or')}, not {name!r}")
    return known[name]


def intersection(a: Degrees, b: Degrees, *, norm: str = "min") -> list[float]:
    """What is in both. With `norm="product"` it is the algebraic product.

    >>> intersection([0.3, 0.8, 0.6], [0.6, 0.4, 0.7])
    [0.3, 0.4, 0.6]
    """
    return [t_norm(x, y, _norm(norm, CONJUNCTIONS)) for x, y in _pairs(a, b)]


def union(a: Degrees, b: Degrees, *, norm: str = "max") -> list[float]:
    return [s_norm(x, y, _norm(norm, DISJUNCTIONS)) for x, y in _pairs(a, b)]


def complement(a: Degrees) -> list[float]:
    return list(map(norms.complement, _checked(a)))


def includes(whole: Degrees, part: Degrees) -> bool:
    """Whether every member is in `whole` at least as far as it is in `part`."""
    return all(x >= y - 1e-12 for x, y in _pairs(whole, part))


def similarity(a: Degrees, b: Degrees) -> float:
    """How well two sets match, from 0 to 1: one less their mean Hamming distance.

    >>> similarity([1, 0.5, 0, 0], [1, 0, 0.5, 0])
    0.75
    """
    return 1 - fsum(abs(x - y) for x, y in _pairs(a, b)) / max(1, len(a))


def product(a: Degrees, b: Degrees, *, norm: str = "min") -> list[list[float]]:
    """The Cartesian product, which is also Mamdani's relation for "if A then B"."""
    return [intersection([x] * len(b), b, norm=norm) for x in _checked(a)]


def zadeh_relation(a: Degrees, b: Degrees) -> list[list[float]]:
    """Rm for "if A then B": (A and B) or not A."""
    rows = zip(product(a, b), complement(a), strict=True)
    return [union(row, [otherwise] * len(b)) for row, otherwise in rows]


def transpose(relation: Relation) -> list[list[float]]:
    if len({len(row) for row in relation}) > 1:
        raise ZhiceError("the rows of a relation must have one length")
    return [list(column) for column in zip(*map(_checked, relation), strict=True)]


def image(a: Degrees, relation: Relation, *, norm: str = "min", join: str = "max") -> list[float]:
    """The compositional rule of inference, forward: A' ∘ R."""
    kind = _norm(join, AGGREGATIONS)
    columns = (intersection(a, column, norm=norm) for column in transpose(relation))
    return [reduce(lambda x, y: s_norm(x, y, kind), column) for column in columns]


def preimage(relation: Relation, b: Degrees, *, norm: str = "min") -> list[float]:
    """The compositional rule of inference, backward: R ∘ B'."""
    return image(b, transpose(relation), norm=norm)


def compose(first: Relation, second: Relation, *, norm: str = "min") -> list[list[float]]:
    """The max-min composition of two relations, or with another norm in place of min."""
    return [image(row, second, norm=norm) for row in first]


def infer(
    evidence: Degrees, condition: Degrees, conclusion: Degrees, *, threshold: float = 0.0
) -> list[float] | None:
    """What follows by Rm from "if condition then conclusion"; None if the evidence does not match.

    It matches if its `similarity` to the condition reaches the threshold.

    >>> infer([1, 0.4, 0.2, 0, 0], [1, 0.5, 0, 0, 0], [0, 0, 0.4, 0.6, 1], threshold=0.9)
    [0.4, 0.4, 0.4, 0.6, 1.0]
    """
    if similarity(evidence, condition) < threshold - 1e-12:
        return None
    return image(evidence, zadeh_relation(condition, conclusion))


def evaluate(
    weights: Degrees, ratings: Relation, *, norm: str = "min", join: str = "max"
) -> list[float]:
    """Comprehensive evaluation: each grade's share, from each factor's weight and row of ratings.

    `norm="product", join="sum"` is the weighted mean, in which every factor counts.
    """
    grades = image(weights, ratings, norm=norm, join=join)
    if not (total := fsum(grades)):
        raise ZhiceError("no factor that has weight gives any grade")
    return [grade / total for grade in grades]
