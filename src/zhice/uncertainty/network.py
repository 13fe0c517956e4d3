"""Discrete Bayesian networks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from math import fsum, nan, prod
from typing import NamedTuple

from zhice.errors import ZhiceError, listing
from zhice.uncertainty.bayes import ImpossibleEvidence
from zhice.uncertainty.junction import JunctionTree

_ROUNDING = 1e-3  # Published tables write a third as 0.333.


class Node(NamedTuple):
    """`rows` has a distribution for each combination of the parents' states, the last fastest."""

    states: Sequence[str]
    parents: Sequence[str]
    rows: Sequence[Sequence[float]]


def distribution(chances: Sequence[float], states: int) -> list[float]:
    """One row of a table, scaled to sum to 1. Raises ZhiceError unless it nearly does already."""
    if len(chances) != states:
        raise ZhiceError(f"expected {states} probabilities, one a value, but found {len(chances)}")
    if not all(0 <= chance <= 1 for chance in chances):
        raise ZhiceError("a probability lies between 0 and 1")
    if abs((total := fsum(chances)) - 1) > _ROUNDING + 1e-12:
        raise ZhiceError(f"these probabilities sum to {total:.10g}, not 1")
    return [chance / total for chance in chances]


class Network:
    """Exact posteriors of every node.

    >>> network = Network({
    ...     "rain": Node(["yes", "no"], [], [[0.2, 0.8]]),
    ...     "wet": Node(["yes", "no"], ["rain"], [[1.0, 0.0], [0.25, 0.75]])})
    >>> network.posteriors({"wet": "yes"})["rain"]
    {'yes': 0.5, 'no': 0.5}
    """

    def __init__(self, nodes: Mapping[str, Node]) -> None:
        self.nodes, number = nodes, {name: place for place, name in enumerate(nodes)}
        if not nodes:
            raise ZhiceError("a network needs a node")
        tables = [self._table(name, node) for name, node in nodes.items()]
        try:
            TopologicalSorter({name: node.parents for name, node in nodes.items()}).prepare()
        except CycleError as error:
            raise ZhiceError(f"these depend on each other: {' → '.join(error.args[1])}") from None
        families = [[number[n] for n in (*node.parents, name)] for name, node in nodes.items()]
        self.tree = JunctionTree([len(node.states) for node in nodes.values()], families, tables)

    def _table(self, name: str, node: Node) -> list[float]:
        try:
            if len(self.nodes.keys() & node.parents) < len(node.parents):
                raise ZhiceError("its parents must be distinct nodes")
            if len(node.rows) != (count := prod(len(self.nodes[p].states) for p in node.parents)):
                raise ZhiceError(f"its table needs {count} rows, not {len(node.rows)}")
            return [p for row in node.rows for p in distribution(row, len(node.states))]
        except ZhiceError as error:
            raise ZhiceError(f"{name}: {error}") from None

    def posteriors(self, evidence: Mapping[str, str]) -> dict[str, dict[str, float]]:
        """Each node's distribution. Raises ImpossibleEvidence if the evidence has no chance."""
        seen = dict.fromkeys(self.nodes, nan)
        for name, state in evidence.items():
            if name not in self.nodes or state not in self.nodes[name].states:
                raise ZhiceError(f"the network has no node {name!r} with a state {state!r}")
            seen[name] = self.nodes[name].states.index(state)
        found = self.tree(*seen.values())
        if found != found:
            facts = listing(f"{name} is {state}" for name, state in evidence.items())
            raise ImpossibleEvidence(f"the evidence is impossible: {facts}")
        chances = iter(found)
        return {name: {s: next(chances) for s in node.states} for name, node in self.nodes.items()}
