"""Which missing inputs make a term unknown: for one case, and as a term for many."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from zhice.expr import operators as ops
from zhice.expr.terms import ALWAYS, CHOICES, NEVER, Graph, Term, ordered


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


def missing_term(root: Term, names: Sequence[str]) -> Term:
    """A term whose value is the tuple of those names that leave the root unknown."""
    graph = Graph()
    reached = {root: [ALWAYS]}
    flags: dict[str, Term] = {}
    for term in reversed(ordered([root])):
        if term.is_constant or term not in reached:
            continue
        unknown = graph.apply(ops.negation, graph.known(term))
        blamed = graph.apply(ops.both, graph.fold(ops.either, reached.pop(term), NEVER), unknown)
        if term.op == "input":
            flags[term.value] = blamed
        for arg, unless in _causes(term):
            flag = blamed
            if unless is not None:
                first = term.args[0]
                excuse = first if unless == ops.TRUE else graph.apply(ops.negation, first)
                excused = graph.apply(ops.surely, excuse)
                flag = graph.apply(ops.both, blamed, graph.apply(ops.negation, excused))
            reached.setdefault(arg, []).append(flag)
    names = [name for name in names if name in flags]
    return graph.pick([flags[name] for name in names], partial(_chosen, names))


def _chosen(names: Sequence[str], indices: list[int]) -> tuple[str, ...]:
    return tuple(names[index] for index in indices)
