"""Exact inference on a tree of cliques, one for each variable, with the cases on the last axis.

Dechter (1999), "Bucket elimination: a unifying framework for reasoning".
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from functools import cached_property
from heapq import heapify, heappop, heappush
from itertools import accumulate, combinations
from math import inf, nan, prod
from typing import Any

from zhice.accel import Kernel
from zhice.errors import LimitError

MAX_ENTRIES = 30_000_000  # In the cliques and in the indexes that join them.
_LANES, _BLOCK_ENTRIES = 32, 2**20
_WIDEST = 25  # A variable with more neighbours than this is not worth scoring.


def _collect(cliques: Any, index: Any, seen: Any, table: Any, message: Any, sums: Any) -> None:
    """Leave each clique as its variable's distribution given the rest and the evidence below."""
    lanes, count = seen.shape[1], cliques.shape[0]
    for c in range(count):
        start, states, rest = cliques[c, 0], cliques[c, 1], cliques[c, 2]
        parent, link, variable = cliques[c, 3], cliques[c, 4], cliques[c, 5]
        for lane in range(lanes):
            sums[c, lane] = 0.0
        for s in range(rest):
            for lane in range(lanes):
                message[s, lane] = 0.0
            for state in range(states):
                at = start + state * rest + s
                for lane in range(lanes):
                    other = abs(seen[variable, lane] - state) > 0.5  # False if it was not seen.
                    table[at, lane] = 0.0 if other else table[at, lane]
                    message[s, lane] += table[at, lane]
            for at in range(start + s, start + states * rest, rest):
                for lane in range(lanes):
                    table[at, lane] /= max(message[s, lane], 1e-300)
            for lane in range(lanes):
                sums[c, lane] += message[s, lane]
        if parent < 0:
            continue
        # Each message is scaled so that no amount of evidence makes a clique underflow.
        for lane in range(lanes):
            sums[count, lane] = 1.0 / max(sums[c, lane] * sums[parent, lane], 1e-300)
            sums[parent, lane] = 0.0
        for entry in range(cliques[parent, 1] * cliques[parent, 2]):
            at, s = cliques[parent, 0] + entry, index[link + entry]
            for lane in range(lanes):
                table[at, lane] *= message[s, lane] * sums[count, lane]
                sums[parent, lane] += table[at, lane]


def _distribute(cliques: Any, index: Any, table: Any, message: Any, result: Any) -> None:
    """Make each clique a joint posterior, from the roots down, and sum it for its variable."""
    lanes = table.shape[1]
    for c in range(cliques.shape[0] - 1, -1, -1):
        start, states, rest = cliques[c, 0], cliques[c, 1], cliques[c, 2]
        parent, link, first = cliques[c, 3], cliques[c, 4], cliques[c, 6]
        for s in range(rest):
            for lane in range(lanes):
                message[s, lane] = 1.0 if parent < 0 else 0.0
        for entry in range(0 if parent < 0 else cliques[parent, 1] * cliques[parent, 2]):
            at, s = cliques[parent, 0] + entry, index[link + entry]
            for lane in range(lanes):
                message[s, lane] += table[at, lane]
        for lane in range(lanes):
            result[result.shape[0] - 1, lane] = 0.0
        for state in range(states):
            for lane in range(lanes):
                result[first + state, lane] = 0.0
            for s in range(rest):
                at = start + state * rest + s
                for lane in range(lanes):
                    table[at, lane] *= message[s, lane]
                    result[first + state, lane] += table[at, lane]
            for lane in range(lanes):
                result[result.shape[0] - 1, lane] += result[first + state, lane]
        for state in range(states):  # So that what is certain is exactly 1.
            for lane in range(lanes):
                result[first + state, lane] /= max(result[result.shape[0] - 1, lane], 1e-300)


@Kernel
def _propagate(
    cliques: Any, index: Any, base: Any, seen: Any, table: Any, message: Any, sums: Any, result: Any
) -> None:
    """The result has a row for each state, and a last one that is NaN for impossible evidence."""
    lanes, last = seen.shape[1], result.shape[0] - 1
    for at in range(len(base)):
        for lane in range(lanes):
            table[at, lane] = base[at]
    for c in range(cliques.shape[0]):
        for lane in range(lanes):
            sums[c, lane] = 1.0
    _collect(cliques, index, seen, table, message, sums)
    _distribute(cliques, index, table, message, result)
    for c in range(cliques.shape[0]):
        for lane in range(lanes):
            result[last, lane] = result[last, lane] if sums[c, lane] > 0.0 else nan


def _eliminate(sizes: Sequence[int], families: Sequence[Sequence[int]]) -> list[list[int]]:
    """The cliques, each led by its variable, in the order that adds the fewest links."""
    near: list[set[int]] = [set() for _ in sizes]
    for family in families:
        for member in family:
            near[member].update(other for other in family if other != member)

    def score(v: int) -> tuple[float, float, int]:
        if len(near[v]) > _WIDEST:
            return inf, len(near[v]), v
        fill = sum(sizes[a] * sizes[b] for a, b in combinations(near[v], 2) if b not in near[a])
        return fill, sizes[v] * prod(sizes[other] for other in near[v]), v

    scores = {v: score(v) for v in range(len(sizes))}
    heapify(heap := list(scores.values()))
    cliques, total = [], 0
    while scores:
        *_, v = best = heappop(heap)
        if scores.get(v) != best:
            continue
        del scores[v]
        cliques.append([v, *sorted(near[v])])
        _check_size(total := total + prod(sizes[member] for member in cliques[-1]))
        changed = set(near[v])
        for a, b in combinations(near[v], 2):
            if b not in near[a]:
                changed |= near[a] & near[b]
                near[a].add(b)
                near[b].add(a)
        for other in near[v]:
            near[other].discard(v)
        for other in changed - {v}:
            scores[other] = score(other)
            heappush(heap, scores[other])
    return cliques


def _check_size(entries: int) -> None:
    if entries > MAX_ENTRIES:
        raise LimitError(
            f"the network is too dense for exact inference: it needs over {MAX_ENTRIES:,} numbers"
        )


def _grid(values: array[Any], columns: int) -> Any:
    """Rows and columns that plain Python can index as NumPy does."""
    raw: Any = memoryview(values).cast("B")
    return raw.cast(values.typecode, (len(values) // columns, columns))


class JunctionTree:
    """Variables are numbers. `tables[v]` lists P(v | parents) over `families[v]`, which ends in v.

    Raises LimitError, before any table is made, if the network is too dense.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        families: Sequence[Sequence[int]],
        tables: Sequence[Sequence[float]],
    ) -> None:
        self._sizes, self._families, self._given = sizes, families, tables
        self._cliques = _eliminate(sizes, families)
        self._place = {clique[0]: place for place, clique in enumerate(self._cliques)}
        self._entries = [prod(sizes[v] for v in clique) for clique in self._cliques]
        self._parents = [
            min(map(self._place.__getitem__, c[1:]), default=-1) for c in self._cliques
        ]
        work = sum(self._entries) + sum(self._entries[p] for p in self._parents if p >= 0)
        _check_size(work)
        self.seconds, self._spent = 1e-4 + 1.5e-6 * work, 0.0
        widest = max(n // sizes[c[0]] for n, c in zip(self._entries, self._cliques, strict=True))
        self._rows = sum(self._entries), widest, len(sizes) + 1, sum(sizes) + 1

    def __call__(self, *seen: float) -> Any:
        """Each state's posterior, from each variable's state or NaN; or NaN if impossible."""
        self._spent += self.seconds
        run = _propagate.for_job(self._spent)
        if run is _propagate.python:
            memory = [_grid(array("d", bytes(8 * rows)), 1) for rows in self._rows]
            run(*self._tables, _grid(array("d", seen), 1), *memory)
            found = memory[-1].obj.tolist()
        else:
            np, tables = self._arrays
            memory = [np.empty((rows, 1)) for rows in self._rows]
            run(*tables, np.array(seen, float).reshape(-1, 1), *memory)
            found = memory[-1].ravel().tolist()
        return found if found.pop() > 0 else nan

    def batch(self, *seen: Any) -> Any:
        """A row for each state, from a column of states for each variable."""
        np, tables = self._arrays
        cases, run = len(seen[0]), _propagate.compiled
        lanes = max(1, min(_LANES, cases, _BLOCK_ENTRIES // self._rows[0]))
        memory = [np.empty((rows, lanes)) for rows in self._rows]
        given = np.full((len(seen), cases + lanes), nan)
        given[:, :cases] = seen
        found = np.empty((self._rows[-1], cases + lanes))
        for start in range(0, cases, lanes):
            run(*tables, given[:, start : start + lanes].copy(), *memory)
            found[:, start : start + lanes] = memory[-1]
        found = found[:, :cases]
        found[:, np.isnan(found[-1])] = nan
        return found[:-1]

    def _index(self, clique: Sequence[int], part: Sequence[int]) -> array[int]:
        """For each entry of a clique, the matching entry of a table over some of its variables."""
        strides, stride = {}, 1
        for v in reversed(part):
            strides[v], stride = stride, stride * self._sizes[v]
        index = array("i", [0])
        for v in reversed(clique):
            if v in strides:
                steps = range(0, strides[v] * self._sizes[v], strides[v])
                index = array("i", (at + step for step in steps for at in index))
            else:
                index *= self._sizes[v]
        return index

    @cached_property
    def _tables(self) -> tuple[Any, Any, Any]:
        bases = [array("d", [1.0]) * entries for entries in self._entries]
        for family, table in zip(self._families, self._given, strict=True):
            home = min(self._place[v] for v in family)
            pairs = zip(bases[home], self._index(self._cliques[home], family), strict=True)
            bases[home] = array("d", (p * table[at] for p, at in pairs))
        firsts = list(accumulate(self._sizes, initial=0))
        rows, index, base = array("q"), array("i", [0]), array("d")
        for (v, *rest), parent, own in zip(self._cliques, self._parents, bases, strict=True):
            states = self._sizes[v]
            rows.extend([len(base), states, len(own) // states, parent, len(index), v, firsts[v]])
            base += own
            if parent >= 0:
                index += self._index(self._cliques[parent], rest)
        return _grid(rows, 7), index, base

    @cached_property
    def _arrays(self) -> tuple[Any, tuple[Any, Any, Any]]:
        import numpy as np

        cliques, index, base = map(np.asarray, self._tables)
        return np, (cliques, index, base)
