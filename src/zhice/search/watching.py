"""What an observer sees of a best-first search, and the picture of its tree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain
from typing import TYPE_CHECKING, Any

from zhice.explain import Explanation, Step, Table
from zhice.search.result import shown
from zhice.search.stores import COST, DEPTH, KEY, PARENT, STATE, TICKET, TIE, Containers, Node

if TYPE_CHECKING:
    from zhice.search.open_closed import BestFirst

MOST_DRAWN = 400
_MOST_LISTED = 8


@dataclass(frozen=True)
class SearchStep(Step):
    """The `state` just taken, all of `open` in the order of taking, and all of `closed`."""

    state: Any = None
    open: Sequence[Any] = ()
    closed: Sequence[Any] = ()


def lists_view(waiting: Sequence[str], done: Sequence[str], sizes: tuple[int, int]) -> Table:
    """The head of OPEN and the tail of CLOSED."""
    head = [*waiting[:_MOST_LISTED], *["..."] * (sizes[0] > _MOST_LISTED)]
    tail = [*["..."] * (sizes[1] > _MOST_LISTED), *done[-_MOST_LISTED:]]
    rows: Any = [["OPEN", sizes[0], " | ".join(head)], ["CLOSED", sizes[1], " | ".join(tail)]]
    return Table(["list", "size", "nodes"], rows)


def _label(run: BestFirst[Any], node: Node) -> str:
    order, text = run.order, run.problem.show(run.space.unpack(node[STATE]))
    if not (order.by_cost or order.by_estimate):
        return f"{text} (depth {node[DEPTH]})"
    name = "g" if not order.by_estimate else "f" if order.by_cost else "h"
    return f"{text} ({name}={shown(node[TIE if order.by_depth else KEY])})"


def expansion_step(run: BestFirst[Any], store: Containers, found: bool) -> SearchStep:
    latest = {node[STATE]: node for node in sorted(store.open, key=lambda node: node[TICKET])}
    closed = {node[STATE]: node for node in store.closed.values()}
    waiting = sorted(
        n for s, n in latest.items() if s not in closed or closed[s][TICKET] < n[TICKET]
    )
    for node in waiting:
        closed.pop(node[STATE], None)  # It was reopened.
    done, taken, unpack = list(closed.values()), store.closed[run.tally.last], run.space.unpack
    view = lists_view(
        [_label(run, node) for node in waiting[:_MOST_LISTED]],
        [run.problem.show(unpack(node[STATE])) for node in done[-_MOST_LISTED:]],
        (len(waiting), len(done)),
    )
    action = "Reach the goal" if found else f"{run.count}. Expand"
    lists = ([unpack(node[STATE]) for node in nodes] for nodes in (waiting, done))
    return SearchStep(f"{action} {_label(run, taken)}", [view], unpack(taken[STATE]), *lists)


def search_tree(run: BestFirst[Any], store: Containers, found: bool) -> Explanation:
    """The first nodes made, numbered in the order of taking, and the path, which is ticked."""
    path, ticket = {}, run.tally.last if found else -1
    while ticket >= 0:
        path[ticket] = store.closed[ticket]
        ticket = path[ticket][PARENT]
    early = nsmallest(MOST_DRAWN, chain(store.closed.values(), store.open), lambda n: n[TICKET])
    nodes = {node[TICKET]: node for node in early} | dict(sorted(path.items())[:MOST_DRAWN])
    turns = {ticket: turn for turn, ticket in enumerate(store.closed, 1) if ticket in nodes}
    below: defaultdict[int, list[Explanation]] = defaultdict(list)
    for ticket, node in sorted(nodes.items(), reverse=True):
        text = f"{turns[ticket]}. " if ticket in turns else ""
        text += _label(run, node)
        if ticket == 0 and run.tally.tickets > MOST_DRAWN:
            text += f"\nshowing {len(nodes):,} of {run.tally.tickets:,} nodes"
        children, facts = tuple(reversed(below[ticket])), {"cost": float(node[COST])}
        status: Any = "true" if ticket in path else ""
        below[node[PARENT]].append(Explanation(text, children, "state", status, "or", facts))
    return below[-1][0]
