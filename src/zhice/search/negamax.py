"""The one game-tree loop. Its stack is explicit, so a search can pause at any node."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from zhice.search.games import DECIDED, MOST_PLIES, WIN

LINE = 64  # The principal variation is kept to this many plies.
TO_THE_END = 2 * MOST_PLIES  # The depth of a stored value that no cut-off affected.
LEAF, EXACT, AT_LEAST, AT_MOST, RECALLED, TOO_LATE = range(6)  # How a node got its value.
_BEYOND = 2.0 * WIN


def loop(*functions: Any) -> Callable[..., Any]:
    ordered, unordered, outcome, evaluate, key_of, recall, remember, report = functions

    def negamax(
        stack: Any, table: Any, watcher: Any, settings: Any, tally: Any, quota: int
    ) -> tuple[bool, float, tuple[int, int, int]]:
        positions, choices, children, lines, lengths, cursors, ends, marks = stack[0]
        alphas, betas, bests = stack[1]
        depth, prune, tabled, watched = settings
        ply, nodes, guesses = tally  # `guesses` counts values that rest on the depth cut-off.
        until = nodes + quota
        while nodes < until:
            nodes += 1
            position, alpha, beta, left = positions[ply], alphas[ply], betas[ply], depth - ply
            value, how, lengths[ply] = 0.0, LEAF, 0
            result = outcome(position)
            if result is not None:
                value = result * (WIN - ply)
            elif not left:
                value = evaluate(position)
                guesses += 1
                if ply == 1:  # Even a search of one ply must see that a move loses at once.
                    for at in range(ends[ply], unordered(position, children, ends[ply])):
                        reply = outcome(children[at])
                        if reply is not None and reply == -1:
                            value = WIN - 2
            elif prune and (alpha >= WIN - ply - 1 or beta <= ply + 1 - WIN):
                value, how = alpha if alpha > 0 else beta, TOO_LATE  # A quicker win is known.
            else:
                hint = position
                if tabled:
                    reach, kind, value, hint = recall(table, key_of(position), position)
                    if abs(value) >= DECIDED:
                        value -= ply if value > 0 else -ply
                    # A value inside the window is searched again, for its line.
                    fails_high = value >= beta and kind != AT_MOST
                    if reach >= left and (fails_high or (value <= alpha and kind != AT_LEAST)):
                        how = RECALLED
                        guesses += reach < TO_THE_END
                if how == LEAF:
                    first = ends[ply]
                    if left > 1:
                        end = ordered(position, children, first)
                    else:  # Ordering leaves by their values would cost more than it could save.
                        end = unordered(position, children, first)
                    if end > first:
                        for at in range(first + 1, end):
                            if children[at] == hint:
                                for later in range(at, first, -1):
                                    children[later] = children[later - 1]
                                children[first] = hint
                                break
                        cursors[ply], bests[ply], marks[ply] = first + 1, -_BEYOND, guesses
                        ply += 1
                        positions[ply], ends[ply] = children[first], end
                        alphas[ply], betas[ply] = -beta, -alpha
                        continue
                    value = evaluate(position)
            while True:  # Hand the value up, until some node has a move left to try.
                if watched:
                    report(watcher, ply, value, how)
                if not ply:
                    return True, value, (ply, nodes, guesses)
                ply -= 1
                value, best, alpha, beta = -value, bests[ply], alphas[ply], betas[ply]
                if value > best:
                    bests[ply] = best = value
                    choices[ply] = positions[ply + 1]
                    if alpha < value < beta and ply < LINE:
                        lines[ply * LINE], lengths[ply] = positions[ply + 1], lengths[ply + 1] + 1
                        for at in range(lengths[ply + 1]):
                            lines[ply * LINE + at + 1] = lines[(ply + 1) * LINE + at]
                at = cursors[ply]
                if best < beta and at < ends[ply + 1]:
                    cursors[ply] = at + 1
                    ply += 1
                    positions[ply] = children[at]
                    if prune and best > alpha:
                        betas[ply] = -best
                    break
                value = best
                how = AT_LEAST if best >= beta else AT_MOST if best <= alpha else EXACT
                if tabled:
                    reach = TO_THE_END if guesses == marks[ply] else depth - ply
                    if abs(best) >= DECIDED:  # Stored as seen from here, not from the root.
                        best += ply if best > 0 else -ply
                    remember(table, key_of(positions[ply]), (reach, how, best, choices[ply]))
        return False, 0.0, (ply, nodes, guesses)

    return negamax


def recall_from_dict(table: Any, key: Any, position: Any) -> Any:
    return table.get(key) or (0, EXACT, 0, position)


def _row(table: Any, key: int) -> Any:
    return table[((key ^ (key >> 32)) * 0x2545F4914F6CDD1D >> 32) & (len(table) - 1)]


def recall_from_array(table: Any, key: int, position: int) -> tuple[int, int, float, int]:
    row = _row(table, key)
    if row.key == key and row.reach:
        return row.reach, row.kind, row.value, row.choice
    return 0, EXACT, 0.0, position


def remember_in_array(table: Any, key: int, entry: tuple[int, int, float, int]) -> None:
    row = _row(table, key)
    row.key = key
    row.reach, row.kind, row.value, row.choice = entry


def copy_rows(old: Any, new: Any) -> None:
    for row in old:
        if row.reach:
            remember_in_array(new, row.key, (row.reach, row.kind, row.value, row.choice))
