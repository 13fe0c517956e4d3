"""OPEN, CLOSED and the states seen: as Python's own containers, and as arrays for compiled runs.

A node is `(key, tie, ticket, state, cost, depth, parent's ticket, parent's state)`. Tickets count
arrivals, so runs repeat and states are never compared.
"""

from __future__ import annotations

from functools import cache
from heapq import heappop, heappush
from itertools import chain
from operator import setitem
from typing import Any

from zhice.accel import Kernel
from zhice.search.running import deep_size

Node = tuple[Any, Any, int, Any, Any, int, int, Any]
KEY, TIE, TICKET, STATE, COST, DEPTH, PARENT = range(7)


class Containers:
    """A heap of nodes, a dict from ticket to closed node, and a dict from state to mark."""

    operations: Any = (heappush, heappop, dict.get, setitem, setitem)
    room = 2**30 - 1

    def __init__(self, root: Node) -> None:
        self.open, self.closed, self.marks = [root], {0: root}, {root[STATE]: 0}
        self._measured = self._state_bytes = 0

    def size(self, tickets: int) -> float:
        if tickets > 64 + self._measured * 1.25 and self.open:  # States may grow with depth.
            self._measured, self._state_bytes = tickets, deep_size(self.open[-1][STATE])
        return tickets * (380 + self._state_bytes)

    def reserve(self, tickets: int) -> None:
        """Containers grow by themselves."""

    def least_key(self) -> Any:
        return self.open[0][KEY]

    def ticket_of(self, state: Any, tickets: int) -> int:
        """The latest node of this state, which is its cheapest."""
        alike = (node for node in chain(self.open, self.closed.values()) if node[STATE] == state)
        node = max(alike, key=lambda node: node[TICKET])
        self.closed[node[TICKET]] = node
        return node[TICKET]

    def link(self, ticket: int) -> tuple[Any, Any, int]:
        node = self.closed[ticket]
        return node[STATE], node[COST], node[PARENT]


class Arrays:
    """A binary heap whose row 0 holds its length, the nodes by ticket, and a hash table."""

    _ROW_BYTES = 24 + 40 + 2 * 16

    def __init__(self, root: Node, branching: int) -> None:
        self.operations: Any = (_push, _pop, _mark_of, _set_mark, _close)
        self.branching, self.closed = branching, 0
        self._allocate(max(2048, 1 << (4 * branching).bit_length()))
        heap, nodes = self.open
        _PLANT.compiled(heap, nodes, self.marks, float(root[KEY]), float(root[TIE]), root[STATE])

    def _allocate(self, rows: int) -> None:
        import numpy as np

        heap, nodes, marks = _row_types()
        self.open = np.empty(rows + 1, heap), np.empty(rows, nodes)
        self.marks = np.zeros(4 * rows, "i8").view(marks)
        self.rows, self.room = rows, rows - self.branching  # Below `room`, an expansion fits.

    def _next_rows(self) -> int:
        return self.rows * (4 if self.rows < 2**18 else 2)

    def size(self, tickets: int) -> float:
        """While the arrays grow, the old ones are held too."""
        return (self.rows + self._next_rows() * (tickets >= self.room)) * self._ROW_BYTES

    def reserve(self, tickets: int) -> None:
        if tickets >= self.room:
            old = *self.open, self.marks
            self._allocate(self._next_rows())
            _MOVE_IN.compiled(*old, *self.open, self.marks, tickets)

    def least_key(self) -> float:
        return float(self.open[0][1]["key"])

    def ticket_of(self, state: int, tickets: int) -> int:
        return int((self.open[1]["state"][:tickets] == state).nonzero()[0][-1])

    def link(self, ticket: int) -> tuple[int, float, int]:
        state, _, parent, _, cost = self.open[1].item(ticket)
        return state, cost, parent


@cache
def _row_types() -> list[Any]:
    import numpy as np

    node = [*((name, "i8") for name in ("state", "depth", "parent", "previous")), ("cost", "f8")]
    heap = [("key", "f8"), ("tie", "f8"), ("ticket", "i8")]
    return [np.dtype(fields) for fields in (heap, node, [("key", "i8"), ("mark", "f8")])]


def _before(key: float, tie: float, ticket: int, row: Any) -> Any:
    tied = (tie < row.tie) | ((tie == row.tie) & (ticket < row.ticket))
    return (key < row.key) | ((key == row.key) & tied)


def _rise(heap: Any, at: int, key: float, tie: float, ticket: int) -> None:
    while at > 1 and _before(key, tie, ticket, heap[at >> 1]):
        heap[at] = heap[at >> 1]
        at >>= 1
    row = heap[at]
    row.key, row.tie, row.ticket = key, tie, ticket


def _push(store: Any, node: Node) -> None:
    heap, nodes = store
    if node[2] >= len(nodes):
        raise IndexError("a state has more moves than the `branching` of its packed form")
    row = nodes[node[2]]
    row.state, row.cost, row.depth, row.parent, row.previous = node[3:]
    heap[0].ticket += 1
    _rise(heap, heap[0].ticket, node[0], node[1], node[2])


def _pop(store: Any) -> Node:
    heap, nodes = store
    key, tie, ticket, last = heap[1].key, heap[1].tie, heap[1].ticket, heap[0].ticket
    heap[0].ticket = last - 1
    at = 1
    while 2 * at < last:  # The hole sinks to a leaf, and the last row rises from there.
        right = heap[2 * at + 1]
        child = 2 * at + _before(right.key, right.tie, right.ticket, heap[2 * at])
        heap[at] = heap[child]
        at = child
    _rise(heap, at, heap[last].key, heap[last].tie, heap[last].ticket)
    row = nodes[ticket]
    return key, tie, ticket, row.state, row.cost, row.depth, row.parent, row.previous


def _slot(marks: Any, state: int) -> int:
    """Keys are stored inverted, so that a zeroed row is free."""
    mask = len(marks) - 1
    at = ((state ^ (state >> 32)) * 0x2545F4914F6CDD1D >> 32) & mask
    while marks[at].key != 0 and marks[at].key != ~state:
        at = (at + 1) & mask
    return at


def _mark_of(marks: Any, state: int, default: float) -> Any:
    row = marks[_slot(marks, state)]
    return row.mark if row.key else default


def _set_mark(marks: Any, state: int, mark: float) -> None:
    row = marks[_slot(marks, state)]
    row.key, row.mark = ~state, mark


def _close(closed: int, ticket: int, node: Node) -> None:
    """Each node has had its row since it was pushed."""


def _plant(heap: Any, nodes: Any, marks: Any, key: float, tie: float, state: int) -> None:
    heap[0].ticket = 0
    _push((heap, nodes), (key, tie, 0, state, 0.0, 0, -1, state))
    _set_mark(marks, state, 0.0)


def _move_in(
    heap: Any, nodes: Any, marks: Any, new_heap: Any, new_nodes: Any, new_marks: Any, tickets: int
) -> None:
    for at in range(heap[0].ticket + 1):
        new_heap[at] = heap[at]
    for at in range(tickets):
        new_nodes[at] = nodes[at]
    for row in marks:
        if row.key:
            _set_mark(new_marks, ~row.key, row.mark)


_PLANT, _MOVE_IN = Kernel(_plant), Kernel(_move_in)
