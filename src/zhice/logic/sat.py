"""Propositional clauses, settled by learning from conflicts.

A literal is a number, negative if negated. Lists with a place for each literal are indexed by it
directly, so the negative ones count from the end.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heapify, heappop, heappush

Row = list[int]

_RESTART_CONFLICTS = 100
_DECAY = 0.92
_ALWAYS_KEPT = 6


class Solver:
    """After `solve`, `empty` is the empty clause if there is no model, and else `true` has one.

    `reasons` gives, by a learned clause's id, the clause and those from which it follows.
    """

    def __init__(self, variables: int) -> None:
        self.empty: Row | None = None
        self.true = [False] * (2 * variables + 1)
        self.reasons: dict[int, tuple[Row, list[Row]]] = {}
        self.size = 300 * variables
        self._watches: list[list[Row]] = [[] for _ in self.true]
        self._level = [0] * len(self.true)
        self._reason: list[Row] = [[]] * len(self.true)
        self._activity = [0.0] * (variables + 1)
        self._phase = [-variable for variable in range(variables + 1)]
        self._queue = [(0.0, variable) for variable in range(1, variables + 1)]
        self._queued = [True] * (variables + 1)
        self._bump = 1.0
        self._trail: list[int] = []
        self._decisions: list[int] = []
        self._head = self._settled = 0
        self._learned: list[Row] = []

    def add(self, row: Row) -> None:
        """Add a clause with no repeated literal, before solving."""
        if len(row) > 1:
            self._watches[row[0]].append(row)
            self._watches[row[1]].append(row)
        elif not row or self.true[-row[0]]:
            self.empty = self._derive([], [row, *(self._reason[-literal] for literal in row)])
        elif not self.true[row[0]]:
            self._assign(row[0], row)

    def solve(self) -> Iterator[None]:
        """Search, and pause often."""
        conflicts, restarts, room = 0, 1, 2_000
        while self.empty is None:
            yield None
            conflict = self._propagate()
            if not self._decisions:
                self._settle()
            if conflict and not self._decisions:
                self.empty = self._derive([], [*(self._reason[-x] for x in conflict), conflict])
            elif conflict:
                conflicts += 1
                self._learn(conflict)
            elif conflicts >= _RESTART_CONFLICTS * (restarts & -restarts):
                conflicts, restarts = 0, restarts + 1
                self._undo(0)
                if len(self._learned) > room:
                    room += 300
                    self._forget()
            elif not self._decide():
                return

    def needed(self) -> set[int]:
        """The id of each clause that the empty one rests on."""
        found, stack = {id(self.empty)}, [self.empty]
        while stack:
            for row in self.reasons.get(id(stack.pop()), ((), ()))[1]:
                if id(row) not in found:
                    found.add(id(row))
                    stack.append(row)
        return found

    def _derive(self, row: Row, premises: list[Row]) -> Row:
        self.reasons[id(row)] = row, premises
        self.size += 300 + 8 * (len(row) + len(premises))
        return row

    def _assign(self, literal: int, reason: Row) -> None:
        self.true[literal] = True
        self._level[literal], self._reason[literal] = len(self._decisions), reason
        self._trail.append(literal)

    def _settle(self) -> None:
        """Give each literal that needs no decision a unit clause of its own."""
        for literal in self._trail[self._settled :]:
            if len(reason := self._reason[literal]) > 1:
                units = [self._reason[-other] for other in reason if other != literal]
                self._reason[literal] = self._derive([literal], [*units, reason])
        self._settled = len(self._trail)

    def _propagate(self) -> Row | None:
        """Each clause watches its first two literals, and is read only when one turns false."""
        true, watches, trail = self.true, self._watches, self._trail
        while self._head < len(trail):
            false = -trail[self._head]
            self._head += 1
            rows = iter(watches[false])
            watches[false] = staying = []
            for row in rows:
                other = row[0]
                if other == false:
                    other = row[0] = row[1]
                    row[1] = false
                if true[other]:
                    staying.append(row)
                    continue
                for literal in row:
                    if not true[-literal] and literal != other:
                        row[row.index(literal)], row[1] = false, literal
                        watches[literal].append(row)
                        break
                else:
                    staying.append(row)
                    if true[-other]:
                        staying += rows
                        return row
                    self._assign(other, row)
        return None

    def _learn(self, conflict: Row) -> None:
        """Resolve back to the one literal of this level that caused the conflict, and jump back."""
        level, reason, activity = self._level, self._reason, self._activity
        top, backward = len(self._decisions), reversed(self._trail)
        seen, earlier, premises, pending = set[int](), [], [conflict], 0
        row, cause = conflict, 0
        while True:
            for literal in row:
                if literal != cause and -literal not in seen:
                    seen.add(-literal)
                    activity[abs(literal)] += self._bump
                    self._queued[abs(literal)] = False
                    if level[-literal] == top:
                        pending += 1
                    else:
                        earlier.append(literal)
            cause = next(filter(seen.__contains__, backward))
            if not (pending := pending - 1):
                break
            premises.append(row := reason[cause])
        kept = []
        for literal in earlier:  # One that the others imply is not needed.
            why = reason[-literal]
            if why and all(-other in seen for other in why if other != -literal):
                premises.append(why)
            else:
                kept.append(literal)
        kept.sort(key=lambda literal: -level[-literal])
        learned = self._derive([-cause, *kept], premises[::-1])
        self._undo(level[-kept[0]] if kept else 0)
        if kept:
            self.add(learned)
            self._learned.append(learned)
        self._assign(-cause, learned)
        self._bump /= _DECAY
        if self._bump > 1e100 or len(self._queue) > 10 * len(activity):
            self._activity = [amount / self._bump for amount in activity]
            self._queue = [(-amount, v) for v, amount in enumerate(self._activity) if v]
            self._queued, self._bump = [True] * len(activity), 1.0
            heapify(self._queue)

    def _undo(self, level: int) -> None:
        if level < len(self._decisions):
            self._head = start = self._decisions[level]
            for literal in self._trail[start:]:
                self.true[literal] = False
                self._phase[variable := abs(literal)] = literal
                if not self._queued[variable]:
                    self._queued[variable] = True
                    heappush(self._queue, (-self._activity[variable], variable))
            del self._trail[start:], self._decisions[level:]

    def _decide(self) -> bool:
        while self._queue:
            variable = heappop(self._queue)[1]
            self._queued[variable] = False
            if not self.true[variable] and not self.true[-variable]:
                self._decisions.append(len(self._trail))
                self._assign(self._phase[variable], [])
                return True
        return False

    def _forget(self) -> None:
        """Stop watching the longer half of the learned clauses."""
        self._learned.sort(key=len)
        half = len(self._learned) // 2
        gone = {id(row) for row in self._learned[half:] if len(row) > _ALWAYS_KEPT}
        self._learned = [row for row in self._learned if id(row) not in gone]
        self._watches = [[row for row in rows if id(row) not in gone] for rows in self._watches]
