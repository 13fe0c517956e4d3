"""Structure mapping: which things in one set of facts stand for which in another.

A fact is a tuple of a relation and its arguments: things, numbers or other facts. A query finds
where a pattern fits exactly; this finds where it fits best.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

Fact = tuple[Any, ...]

MOST_STEPS = 20_000


class Correspondence(NamedTuple):
    """A one-to-one map of `things`, and the source's facts that it carries onto the target's.

    `similarity` is from 0 to 1. If the search was not `complete`, a better map may exist.
    """

    things: dict[str, str]
    shared: list[Fact]
    similarity: float
    complete: bool


def things_in(fact: Fact) -> Iterator[str]:
    for arg in fact[1:]:
        if isinstance(arg, tuple):
            yield from things_in(arg)
        elif isinstance(arg, str):
            yield arg


def carried(fact: Fact, things: Mapping[str, str]) -> Fact:
    """The fact, said of the corresponding things. One with no counterpart keeps its name."""
    args = (carried(a, things) if isinstance(a, tuple) else things.get(a, a) for a in fact[1:])
    return fact[0], *args


def fact_text(fact: Fact) -> str:
    args = (fact_text(arg) if isinstance(arg, tuple) else str(arg) for arg in fact[1:])
    return f"{fact[0]}({', '.join(args)})"


def weight(fact: Fact) -> int:
    """Gentner's systematicity: a relation outweighs an attribute, and one between facts, both."""
    return sum(2 * weight(arg) if isinstance(arg, tuple) else 1 for arg in fact[1:]) or 1


def _shape(fact: Fact) -> Fact:
    return carried(fact, dict.fromkeys(things_in(fact), ""))


def correspond(source: Iterable[Fact], target: Iterable[Fact]) -> Correspondence:
    """The map that carries the most weight, by branch and bound.

    >>> correspond([("orbits", "planet", "sun")], [("orbits", "electron", "nucleus")]).things
    {'planet': 'electron', 'sun': 'nucleus'}
    """
    source, target = list(dict.fromkeys(source)), list(dict.fromkeys(target))
    alike: dict[Fact, list[list[str]]] = {}
    for fact in target:
        alike.setdefault(_shape(fact), []).append(list(things_in(fact)))
    # For each fact that can still be carried: its weight, and each way in which it can be.
    open_facts = [
        (weight(fact), [list(zip(things_in(fact), way, strict=True)) for way in others])
        for fact in source
        if (others := alike.get(_shape(fact)))
    ]
    best, most = dict[str, str](), 0
    stack = [(sum(worth for worth, _ in open_facts), 0, best, open_facts)]
    for _ in range(MOST_STEPS):
        while stack and stack[-1][0] <= most:
            stack.pop()
        if not stack:
            break
        _, gained, things, left = stack.pop()
        taken = set(things.values())
        left = [
            (w, fit) for w, ways in left if (fit := [x for x in ways if _fits(x, things, taken)])
        ]
        if gained > most:
            best, most = things, gained
        if (bound := gained + sum(worth for worth, _ in left)) > most:
            left.sort(key=lambda entry: (len(entry[1]), -entry[0]))
            (worth, ways), *rest = left
            stack.append((bound - worth, gained, things, rest))
            # Tried first is the way that keeps the most names.
            for way in sorted(ways, key=lambda way: sum(a != b for a, b in way))[::-1]:
                stack.append((bound, gained + worth, things | dict(way), rest))
    present = set(target)
    shared = [f for f in source if set(things_in(f)) <= best.keys() and carried(f, best) in present]
    total = sum(map(weight, source + target))
    similarity = 2 * sum(map(weight, shared)) / total if total else 1.0
    return Correspondence(best, shared, similarity, not stack)


def _fits(way: list[tuple[str, str]], things: dict[str, str], taken: set[str]) -> bool:
    pairs = dict(way)
    if len(set(way)) != len(pairs) or len(set(pairs.values())) != len(pairs):
        return False
    return all(things[a] == b if a in things else b not in taken for a, b in way)
