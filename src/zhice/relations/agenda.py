"""The order of firing. A new fact waits on the agenda, and is joined only at its turn.

An entry starts `(-priority, recency, rule's rank, stamps)`, so that a heap resolves conflicts. It
goes on `(relation, row, triggers)` for a fact that has yet to be joined, or `("", removals,
matches)` for matches that fire in a row until something else comes first. A match is found from its
newest fact, or when a fact that blocked it goes, and is checked again just before it fires.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Mapping
from heapq import heappop, heappush
from operator import itemgetter
from typing import Any, NoReturn

from zhice.errors import LimitError, ZhiceError
from zhice.explain import Observer, Step
from zhice.relations.clauses import Absent, Atom, Pattern, Production
from zhice.relations.forward import Deduction
from zhice.relations.loops import Need, Overflow, Routine
from zhice.relations.productions import Firing, acting
from zhice.relations.seeking import Match, Seeking, by_constant
from zhice.relations.store import Memo, Store
from zhice.relations.values import Row

MAX_FIRINGS, LOG_LENGTH = 1_000_000, 10_000
_FEW = 4


class _Ready:
    """A production in one memory. Only one with a negation can be found twice, and has `queued`."""

    __slots__ = ("fire", "groups", "priority", "production", "queued", "rank")

    def __init__(self, production: Production, rank: int, groups: list[str]) -> None:
        self.production, self.groups = production, groups
        self.priority, self.rank = -production.rule.priority, rank
        self.queued = set[Row]() if any(isinstance(c, Absent) for c in production.body) else None
        self.fire: Callable[..., tuple[Row, ...] | None] | None = None

    def unqueued(self, matches: list[Match]) -> list[Match]:
        """Those that are not waiting already. From now on they count as waiting."""
        if self.queued:
            matches = [match for match in matches if match[1] not in self.queued]
        if self.queued is not None:
            self.queued.update(map(itemgetter(1), matches))
        return matches


Trigger = tuple[_Ready, Callable[..., Any], bool]  # A rule, its seeker, and if one match will do.


def unregistered(action: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        raise ZhiceError(f"no function is registered; call memory.register({action!r}, ...)")

    return refuse


class Agenda:
    """`check(schema, row, adding)` raises if a change is not allowed, and gives the row to use.

    While host functions run, the changes that they ask for wait in `deferred`. Code is written,
    and the indexes that it reads are built, only when a fact first calls for them.
    """

    def __init__(
        self,
        facts: Deduction,
        functions: Mapping[str, Callable[..., object]],
        check: Callable[..., Row],
        *,
        fifo: bool,
    ) -> None:
        self.facts, self.functions, self.check, book = facts, functions, check, facts.book
        self.log: deque[tuple[Production, Row, tuple[Row, ...]]] = deque(maxlen=LOG_LENGTH)
        self.deferred: list[Callable[[], object]] | None = None
        self.halted = False
        self._sign = 1 if fifo else -1
        self._off = {name for name, group in book.groups.items() if group.off}
        self._heap: list[Any] = []
        self._parked: list[Any] = []
        self._removals = 0  # While this stands still, the facts of a match need no second look.
        # A conclusion that is withdrawn and at once derived again is not new: these hide that.
        self._mirrors = {name: Store() for name in book.matched if name in book.stratum_of}
        facts.touched.update(dict.fromkeys(self._mirrors))
        self._readers: dict[str, list[tuple[_Ready, Pattern]]] = {}
        self._routes, self._blockers = Memo(self._routes_from), Memo(self._blocked_by)
        ranked = enumerate(sorted(book.productions, key=lambda p: -p.conditions))
        self._rules = [_Ready(p, rank, book.groups_of(p.rule)) for rank, p in ranked]
        for ready in self._rules:
            for part in ready.production.body:
                if isinstance(part, Pattern):
                    self._readers.setdefault(part.relation, []).append((ready, part))
            if not any(isinstance(part, Atom) for part in ready.production.body):
                self._revive(self._trigger(ready, None), ())
        for name in self._readers:
            for row, stamp in self._store(name).rows.items():
                self._announce(name, row, stamp)

    def _store(self, name: str) -> Store:
        return self._mirrors[name] if name in self._mirrors else self.facts.stores[name]

    def _meet(self, need: Need) -> Callable[[Any], Any]:
        return need.of(self._store(need.relation))

    def _firer(self, ready: _Ready) -> Callable[..., Any]:
        book, key = self.facts.book, (ready.production, self._sign)
        if key not in book.compiled:
            book.compiled[key] = acting(ready.production, book, self._sign)
        routine: Routine = book.compiled[key]
        ready.fire = routine.link(self._meet)
        return ready.fire

    def _trigger(self, ready: _Ready, seed: Pattern | None) -> Trigger:
        compiled, key = self.facts.book.compiled, (ready.production, seed, self._sign)
        if key not in compiled:
            loops = Seeking(*key, ready.rank)
            # Finding just one match pays only if firing it may spoil the others.
            spoils = any(verb in ("remove", "halt") for verb, _ in ready.production.effects)
            compiled[key] = loops.routine(), loops.in_turn and spoils
        return ready, compiled[key][0].link(self._meet), compiled[key][1]

    def _routes_from(self, name: str) -> list[Any]:
        """For each priority, the triggers that a new fact may pull."""
        found: dict[float, list[tuple[Atom, Trigger]]] = {}
        for ready, part in self._readers.get(name, ()):
            if isinstance(part, Atom):
                found.setdefault(ready.priority, []).append((part, self._trigger(ready, part)))
        return [(priority, *by_constant(triggers)) for priority, triggers in found.items()]

    def _blocked_by(self, name: str) -> list[Trigger]:
        readers = self._readers.get(name, ())
        return [self._trigger(ready, part) for ready, part in readers if isinstance(part, Absent)]

    def add(self, name: str, row: Row) -> None:
        facts = self.facts
        store = facts.stores[name]
        if not store.stamp(row):
            if name in facts.readers:
                facts.warn(name, [row], True)
            stamp, facts.tables = next(facts.clock), None
            store.insert(row, stamp)
            self._announce(name, row, stamp)

    def remove(self, name: str, row: Row) -> None:
        facts = self.facts
        store = facts.stores[name]
        if store.stamp(row):
            if name in facts.readers:
                facts.warn(name, [row], False)
            facts.tables = None
            self._delete(name, store, row)

    def enable(self, group: str, _: Row = ()) -> None:
        self._off.discard(group)
        while self._parked:
            heappush(self._heap, self._parked.pop())

    def disable(self, group: str, _: Row = ()) -> None:
        self._off.add(group)

    def halt(self, *_: object) -> None:
        self.halted = True

    def _delete(self, name: str, store: Store, row: Row) -> None:
        store.delete(row)
        self._removals += 1
        for trigger in self._blockers[name]:
            self._revive(trigger, row)

    def _announce(self, name: str, row: Row, stamp: int) -> None:
        """A fact joins only older ones, so one that plainly has no partner now need not wait."""
        for priority, place, by_value, otherwise in self._routes[name]:
            triggers = by_value.get(row[place], otherwise) if by_value else otherwise
            # Among many rules one is likely to match, and a glance at each would be wasted.
            if len(triggers) <= _FEW:
                for _, seek, _ in triggers:
                    if seek(row, stamp, False):
                        break
                else:
                    continue
            heappush(self._heap, (priority, self._sign * stamp, -1, (), name, row, triggers))

    def _revive(self, trigger: Trigger, row: Row) -> None:
        ready, seek, _ = trigger
        seek(row, 0, found := list[Match]())
        for match in ready.unqueued(found):
            recency = self._sign * max(map(abs, match[1]), default=0)
            heappush(self._heap, _entry(ready.priority, recency, [match], self._removals))

    def _join(self, entry: Any) -> list[Match]:
        """The matches of a fact whose turn has come, after any already taken. The first is last."""
        priority, recency, _, taken, name, row, triggers = entry
        matches: list[Match] = []
        if self._store(name).stamp(row) != (stamp := abs(recency)):
            return matches
        for ready, seek, lazily in triggers:
            if lazily:
                if match := seek(row, stamp, None):
                    matches += ready.unqueued([match])
                    after, rest = (*match[1], 0), [(ready, seek, False)]
                    heappush(self._heap, (priority, recency, ready.rank, after, name, row, rest))
            elif ready.queued is None and not taken:
                seek(row, stamp, matches)
            else:
                seek(row, stamp, found := list[Match]())
                matches += ready.unqueued([m for m in found if m[1] > taken] if taken else found)
        matches.sort(reverse=True)
        return matches

    def _refresh(self) -> None:
        """Show the agenda the net change in each derived relation that it reads."""
        facts = self.facts
        facts.require(self._mirrors)
        for name, mirror in self._mirrors.items():
            store, touched = facts.stores[name], facts.touched[name]
            if touched is None:
                now = dict.fromkeys(store)
                touched = {row: None for row in mirror if row not in now} | now
                holds: Callable[[Row], object] = now.__contains__
            else:
                holds = store.stamp
            facts.touched[name] = {}
            for row in touched:
                if not holds(row):
                    if row in mirror.rows:
                        self._delete(name, mirror, row)
                elif row not in mirror.rows:
                    mirror.insert(row, stamp := next(facts.clock))
                    self._announce(name, row, stamp)

    def run(self, steps: float, most: int, observe: Observer | None) -> int:
        heap, fired, self.halted = self._heap, 0, False
        if self._mirrors:
            self._refresh()
        while heap and fired < steps and not self.halted:
            entry = heappop(heap)
            priority, recency, _, _, name, removals, matches = entry
            if name:
                removals, matches = self._removals, self._join(entry)
            try:
                while matches and fired < steps and not self.halted:
                    rank, stamps, values = matches[-1]
                    if heap and heap[0] < (priority, recency, rank, stamps):
                        break
                    ready, match = self._rules[rank], matches.pop()
                    if self._off and not self._off.isdisjoint(ready.groups):
                        self._parked.append(_entry(priority, recency, [match], removals))
                        continue
                    if ready.queued:
                        ready.queued.remove(stamps)
                    fire, doubted = ready.fire or self._firer(ready), removals != self._removals
                    try:
                        rows = fire(self, doubted and stamps, values, fired >= most)
                    except BaseException as error:
                        matches += ready.unqueued([match])
                        if isinstance(error, Overflow):
                            raise self._runaway(most) from None
                        raise
                    if rows is not None:
                        fired += 1
                        self.log.append((ready.production, values, rows))
                        if observe:
                            observe(Step(str(Firing.of(*self.log[-1]))))
                        if self._mirrors:
                            self._refresh()
            finally:
                if matches:
                    heappush(heap, _entry(priority, recency, matches, removals))
        return fired

    def _runaway(self, most: int) -> LimitError:
        counts = Counter(production.rule.label for production, _, _ in self.log)
        busiest = [label for label, n in counts.most_common(4) if 8 * n >= len(self.log)]
        return LimitError(
            f"stopped at the limit of {most:,} firings, most of them by "
            f"{' and '.join(busiest or list(counts)[-1:])}\n"
            "  hint: give it a condition that ends it, or raise --max-firings (max_firings=)"
        )


def _entry(priority: float, recency: int, matches: list[Match], removals: int) -> Row:
    return priority, recency, *matches[-1][:2], "", removals, matches
