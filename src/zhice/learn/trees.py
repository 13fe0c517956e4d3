"""One grower for every tree: CLS, ID3, C4.5 and IBLE differ in how they choose and prune."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from heapq import heapify, heappop, heappush
from math import log2, sqrt
from operator import add
from statistics import NormalDist

import numpy as np

from zhice.accel import on_all_cores
from zhice.explain import Edge, Explanation, Graph, Step, Table
from zhice.learn import splits
from zhice.learn.coding import Array, Examples, Rented, as_bits
from zhice.learn.rules import Clause, RuleList, Settings, joined
from zhice.learn.writing import describe, verdict

_DIVIDE = Rented(splits.divide)
_MERITS = {splits.RATIO: "gain ratio", splits.CAPACITY: "capacity"}
_DEEPEST = 100
_LARGE = 4096
_WORTH_THREADS = 20_000  # Cells in the average node of a level.


@dataclass(eq=False, slots=True)
class Node:
    """The class counts of the rows that reach a node and, unless it is a leaf, how they part."""

    counts: list[int]
    parent: Node | None = None
    attribute: int = -1
    branch: Array = field(default_factory=lambda: np.zeros(0))  # The child for each code.
    children: list[Node] = field(default_factory=list)

    @property
    def label(self) -> int:
        return self.counts.index(max(self.counts))

    @property
    def errors(self) -> int:
        return sum(self.counts) - max(self.counts)

    def walk(self) -> Iterator[Node]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += node.children[::-1]

    def tests(self) -> Iterator[tuple[tuple[int, int], Node]]:
        """Each child, with the attribute and the codes that lead to it."""
        for place, child in enumerate(self.children):
            yield (self.attribute, as_bits(self.branch == place)), child

    def paths(self) -> Iterator[tuple[dict[int, int], Node]]:
        """Each node, parents first, with the conditions that lead to it."""
        stack: list[tuple[dict[int, int], Node]] = [({}, self)]
        while stack:
            yield (last := stack.pop())
            stack += [(joined([*last[0].items(), t]), child) for t, child in last[1].tests()][::-1]

    def labels(self, codes: Array) -> Array:
        found, stack = np.zeros(len(codes), np.uint8), [(self, np.arange(len(codes)))]
        while stack:
            node, rows = stack.pop()
            if node.children and len(rows):
                taken = node.branch[codes[rows, node.attribute]]
                stack += [(child, rows[taken == at]) for at, child in enumerate(node.children)]
            else:
                found[rows] = node.label
        return found


@dataclass(frozen=True)
class Grower:
    """A method. A `grouped` tree parts a column's values into two sets, not one branch each."""

    name: str
    criterion: int
    confidence: float | None = None  # None leaves it unpruned.
    grouped: bool = False

    def __call__(self, examples: Examples, settings: Settings) -> RuleList:
        root = (
            self._windowed(examples, settings) if settings.window else self.grow(examples, settings)
        )
        grown = _leaves(root)
        _prune(root, settings.confidence or self.confidence)
        _shrink(root, settings.max_rules or grown)
        if settings.observe and _leaves(root) < grown:
            settings.observe(Step(f"Pruned from {grown} leaves to {_leaves(root)}"))
        leaves = [(path, node) for path, node in root.paths() if not node.children]
        clauses = [Clause(path, node.label, np.array(node.counts)) for path, node in leaves]
        return RuleList(self.name, clauses, root)

    def grow(self, examples: Examples, settings: Settings) -> Node:
        """The whole tree, a level at a time."""
        how = examples.sizes, examples.ordered, self.criterion, self.grouped, bool(self.confidence)
        # Among the many nodes of a large table, some always gain a little by chance.
        toll = max(0.0, log2(len(examples) / _LARGE))
        width, slots = len(examples.attributes), int(examples.sizes.sum())
        scores: dict[Node, Array] = {}

        def expand(item: tuple[Node, Array]) -> list[tuple[Node, Array]]:
            node, rows = item
            divide = _DIVIDE.for_cells(len(rows) * width + 8 * slots * len(node.counts))
            whole = np.array(node.counts)
            node.attribute, branch, table, found = divide(
                examples.codes, examples.y, rows, whole, *how, toll, settings.min_rows
            )
            if node.attribute < 0:
                return []
            if settings.observe:
                scores[node] = found
            node.branch = branch[: examples.sizes[node.attribute]].astype(np.uint8)
            node.children = [Node(counts, node) for counts in table.tolist()]
            parts, start = [], 0
            for child in node.children:
                parts.append((child, rows[start : (start := start + sum(child.counts))]))
            return parts

        root = Node(examples.class_counts.tolist())
        level = [(root, np.arange(len(examples), dtype=np.uint32))]
        for _ in range(min(_DEEPEST, settings.max_conditions or _DEEPEST) if width else 0):
            if not (level := [item for item in level if item[0].errors]):
                break
            cells = width * sum(len(rows) for _, rows in level)
            each = on_all_cores if cells > _WORTH_THREADS * len(level) else map
            level = [part for parts in each(expand, level) for part in parts]
        if settings.observe:
            for path, node in root.paths():
                if node.children:
                    settings.observe(self._step(examples, path, node, scores[node]))
        return root

    def _windowed(self, examples: Examples, settings: Settings) -> Node:
        """Quinlan's windowing: grow on some rows, add some that the tree gets wrong, and repeat."""
        order = np.random.default_rng(settings.seed).permutation(len(examples))
        window, rest = order[: settings.window], order[settings.window :]
        while True:
            root = self.grow(examples.take(window), settings)
            wrong = np.flatnonzero(root.labels(examples.codes[rest]) != examples.y[rest])
            if settings.observe:
                text = f"A window of {len(window)} rows gets {len(wrong)} of the others wrong"
                settings.observe(Step(text))
            if not len(wrong):
                break
            added = wrong[: max(1, len(window) // 2)]
            window, rest = np.append(window, rest[added]), np.delete(rest, added)
        stack = [(root, order)]
        while stack:  # Support is counted on all the rows.
            node, rows = stack.pop()
            node.counts = np.bincount(examples.y[rows], minlength=len(node.counts)).tolist()
            for at, child in enumerate(node.children):
                stack.append((child, rows[node.branch[examples.codes[rows, node.attribute]] == at]))
        return root

    def _step(self, examples: Examples, path: dict[int, int], node: Node, scores: Array) -> Step:
        merit = [_MERITS[self.criterion]] if self.criterion in _MERITS else []
        rows = [
            [attribute.name, *(f"{abs(score):.3f}" for score in found[: 2 + len(merit)])]
            for attribute, found in zip(examples.attributes, scores, strict=True)
            if not np.isnan(found[0])
        ]
        size, chosen = sum(node.counts), examples.attributes[node.attribute].name
        entropy = splits.bits(np.array(node.counts)) / size
        where = f"Where {describe(examples, path)}" if path else "At the root"
        text = f"{where}: {size:,} rows, entropy {entropy:.3f}. Split on {chosen}"
        return Step(text, [Table(["attribute", "entropy after", "gain", *merit], rows)])


def _leaves(root: Node) -> int:
    return sum(not node.children for node in root.walk())


@lru_cache(4096)
def likely_errors(rows: int, errors: int, confidence: float) -> float:
    """C4.5's pessimistic estimate: the upper confidence limit of a leaf's errors.

    >>> round(likely_errors(6, 0, 0.25) / 6, 3)
    0.206
    """
    if not errors:
        return float(rows * (1 - confidence ** (1 / rows)))
    z, rate = NormalDist().inv_cdf(1 - confidence), min(1.0, (errors + 0.5) / rows)
    spread = z * sqrt(rate * (1 - rate) / rows + (z / rows) ** 2 / 4)
    return rows * (rate + z * z / (2 * rows) + spread) / (1 + z * z / rows)


def _prune(root: Node, confidence: float | None) -> None:
    """Make a leaf of each subtree that is expected to do no better than one."""
    expected: dict[Node, float] = {}
    for node in reversed(list(root.walk())):
        as_leaf: float = node.errors
        if confidence:
            as_leaf = likely_errors(sum(node.counts), node.errors, confidence)
        below = sum(expected[child] for child in node.children)
        if as_leaf <= below + 0.1:
            node.children = []
        expected[node] = below if node.children else as_leaf
        if confidence and len(node.children) > 2:
            _join_leaves(node)


def _join_leaves(node: Node) -> None:
    """Sibling leaves of one class become one, which says the same in fewer rules."""
    joint: dict[object, Node] = {}
    keys = [child if child.children else child.label for child in node.children]
    for key, child in zip(keys, node.children, strict=True):
        if (first := joint.setdefault(key, child)) is not child:
            first.counts = list(map(add, first.counts, child.counts))
    places = {key: place for place, key in enumerate(joint)}
    node.branch = np.array([places[key] for key in keys], np.uint8)[node.branch]
    node.children = list(joint.values())


def _shrink(root: Node, most: int) -> None:
    """Undo the splits that save fewest errors for each leaf, until at most `most` leaves remain."""
    if (leaves := _leaves(root)) <= most:
        return
    nodes = list(root.walk())
    places = {node: place for place, node in enumerate(nodes)}

    def twig(node: Node | None) -> list[tuple[float, int]]:
        if not node or not node.children or any(child.children for child in node.children):
            return []
        saved = node.errors - sum(child.errors for child in node.children)
        return [(saved / (len(node.children) - 1), -places[node])]

    heapify(twigs := [entry for node in nodes for entry in twig(node)])
    while leaves > most:
        node = nodes[-heappop(twigs)[1]]
        leaves, node.children = leaves - len(node.children) + 1, []
        for entry in twig(node.parent):
            heappush(twigs, entry)
    _prune(root, None)


def outline(examples: Examples, node: Node, test: str = "") -> Explanation:
    """The tree as indented text."""
    if not node.children:
        leaf = verdict(examples, node.label, node.counts)
        return Explanation(f"{test} → {leaf}" if test else leaf)
    below = (outline(examples, child, describe(examples, dict([t]))) for t, child in node.tests())
    return Explanation(test or examples.target.name, tuple(below), join="or")


def drawing(examples: Examples, root: Node) -> Graph:
    """The tree as a graph, with its leaves marked."""
    keys = {node: str(place) for place, node in enumerate(root.walk())}
    nodes, edges = {}, []
    for node, key in keys.items():
        nodes[key] = verdict(examples, node.label, node.counts)
        for test, child in node.tests():
            nodes[key] = examples.attributes[node.attribute].name
            edges.append(Edge(key, keys[child], describe(examples, dict([test]), named=False)))
    return Graph(nodes, edges, [key for node, key in keys.items() if not node.children])
