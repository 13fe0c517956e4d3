"""Which missing inputs make a term unknown: for one case, and as a term for many."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from zhice.expr import operators as ops
from zhice.expr.terms import ALWAYS, CHOICES, FLAGS_IN_A_NUMBER, Graph, Term, ordered


def _causes(term: Term) -> Iterator[tuple[Term, ops.Truth | None]]:
    """The arguments that pass their blame on, each unless the first argument has this truth."""
    if term.op in CHOICES:
        yield from zip(term.args, (None, ops.TRUE, ops.FALSE), strict=True)
    elif term.op != "call" or term.value.blames:
        yield from ((arg, None) for arg in term.args[term.op == "call" :])


def missing_inputs(values: Mapping[Term, Any]) -> dict[Term, frozenset[str]]:
    """For each unknown term of an evaluated case, the missing inputs behind it."""
    blamed: dict[Term, frozenset[str]] = {}
    for term, value in values.items():
        if value == ops.UNKNOWN if term.sort == "truth" else value != value:
            names = frozenset([term.value] if term.op == "input" else [])
            for arg, unless in _causes(term):
                if arg in blamed and (unless is None or values[term.args[0]] != unless):
                    names = blamed[arg] if names <= blamed[arg] else names | blamed[arg]
            blamed[term] = names
    return blamed


def missing_terms(roots: Sequence[Term], names: Sequence[str]) -> list[Term]:
    """For each root, a term whose value is the tuple of those names that leave it unknown."""
    graph = Graph()
    places = {name: divmod(place, FLAGS_IN_A_NUMBER) for place, name in enumerate(names)}
    masks: dict[Term, dict[int, Term]] = {}  # A bit for each name, in as many words as it takes.
    for term in ordered(roots):
        words: dict[int, list[Term]] = {}
        if term.op == "input" and term.value in places:
            word, bit = places[term.value]
            words[word] = [graph.constant(2.0**bit)]
        for arg, unless in () if term.sure else _causes(term):
            passes = ALWAYS if unless is None else _is_not(graph, term.args[0], unless)
            for word, mask in masks[arg].items():
                words.setdefault(word, []).append(graph.apply(ops.gate, passes, mask))
        has_items = term.op == "call" and term.value.results
        unknown = ALWAYS if has_items or not words else graph.apply(ops.negation, graph.known(term))
        masks[term] = {
            word: graph.apply(ops.gate, unknown, graph.fold(ops.union, parts))
            for word, parts in words.items()
        }
    return [graph.unpack(masks[root], partial(_chosen, names)) for root in roots]


def _is_not(graph: Graph, condition: Term, truth: ops.Truth) -> Term:
    has_it = condition if truth == ops.TRUE else graph.apply(ops.negation, condition)
    return graph.apply(ops.negation, graph.apply(ops.surely, has_it))


def _chosen(names: Sequence[str], indices: list[int]) -> tuple[str, ...]:
    return tuple(names[index] for index in indices)
