"""Productions, matched lazily: a new fact waits on the agenda, and is joined only at its turn.

An entry of the agenda is `(-priority, recency, rule's rank, stamps, ...)`, so that a heap resolves
conflicts. A match is found from its newest fact, or when a fact that blocked it goes, and is
checked again just before it fires.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Mapping
from heapq import heappop, heappush
from typing import Any, NamedTuple

from zhice.errors import LimitError, ZhiceError
from zhice.explain import Observer, Step
from zhice.language import show
from zhice.language.syntax import Rule
from zhice.relations.clauses import (
    HIDDEN,
    Absent,
    Atom,
    Pattern,
    Production,
    Var,
    plan,
    variables,
)
from zhice.relations.forward import Deduction
from zhice.relations.loops import Loops, Need, Routine, tuple_of
from zhice.relations.store import Memo, Store
from zhice.relations.values import PLAIN, Row, plain, show_fact

MAX_FIRINGS, LOG_LENGTH = 1_000_000, 10_000
_FACT, _MATCH, _REST = range(3)


class ActionError(ZhiceError):
    """A firing that could not be carried out. Memory is as it was before it."""


class Firing(NamedTuple):
    """`effects` are `(verb, name, row)`; the verb is add, remove, call, enable, disable or halt."""

    rule: Rule
    bindings: dict[str, Any]
    effects: list[tuple[str, str, Row]]

    @classmethod
    def of(cls, production: Production, values: Row, rows: tuple[Row, ...]) -> Firing:
        bound = zip(production.variables, plain(values), strict=True)
        done = zip(production.effects, rows, strict=True)
        return cls(
            production.rule,
            {v.name: value for v, value in bound if not v.name.startswith(HIDDEN)},
            [(v, a.relation, plain(row)) for (v, a), row in done if a.relation[:1] != HIDDEN],
        )

    def __str__(self) -> str:
        shown = [
            f"{verb} {show_fact(name, row) if verb in ('add', 'remove', 'call') else name}".strip()
            for verb, name, row in self.effects
        ]
        return f"{self.rule.label}: {', '.join(shown)}"

    def to_dict(self) -> dict[str, Any]:
        effects = [{"verb": v, "name": name, "row": list(row)} for v, name, row in self.effects]
        where = {"rule": self.rule.name or None, "line": self.rule.span.line}
        return {**where, "bindings": self.bindings, "effects": effects}


class _Seeking(Loops):
    """`run(seed, newest, out)` lists the matches that have the seed, or with no `out` gives one.

    If `in_turn`, the one that it gives is the first to fire.
    """

    def __init__(self, production: Production, seed: Pattern | None, sign: int) -> None:
        super().__init__("seed, newest, out", stamped=True)
        self._seed, self._sign = seed, sign
        self._atoms = atoms = [c for c in production.body if isinstance(c, Atom)]
        self.unpack(seed.args if seed else (), "seed")
        body = [c for c in production.body if c is not seed or isinstance(c, Absent)]
        self._scanned: list[Atom] = []
        self.steps(plan(body, self.names))
        self.in_turn = self._scanned == sorted(self._scanned, key=atoms.index)
        stamps = tuple_of(f"{'-' * (sign < 0)}{self.stamps.get(a, 'newest')}" for a in atoms)
        self.line(f"match = {stamps}, {self.row(production.variables)}")
        self.line("if out is None: return match")
        self.line("out.append(match)")

    def atom(self, atom: Atom) -> None:
        if any(variable not in self.names for variable in variables(atom.args)):
            self._scanned.append(atom)
        super().atom(atom)

    def in_order(self, facts: str) -> str:
        return f"reversed({facts})" if self._sign < 0 else facts

    def admit(self, atom: Atom) -> None:
        if isinstance(self._seed, Atom):
            earlier = self._atoms.index(atom) < self._atoms.index(self._seed)
            self.unless(f"{self.stamps[atom]} {'>=' if earlier else '>'} newest")


def _acting(production: Production, sign: int) -> Routine:
    """`run(stamps, values)` gives the row of each effect, or None if the match no longer holds."""
    loops = Loops("stamps, values")
    loops.unpack(production.variables, "values")
    for place, atom in enumerate(c for c in production.body if isinstance(c, Atom)):
        loops.unless(f"{loops.found(atom)} != {'-' * (sign < 0)}stamps[{place}]")
    loops.steps(c for c in production.body if isinstance(c, Absent))
    for formula in production.formulas:
        label = production.rule.label
        loops.leave = (
            f"raise ActionError({loops.refer(f'{label}: {show(formula.source)} has no value')})"
        )
        loops.steps([formula])
    loops.line(f"return {tuple_of(loops.row(atom.args) for _, atom in production.effects)}")
    routine = loops.routine()
    routine.scope["ActionError"] = ActionError
    return routine


class _Ready:
    """A production in one memory. Only one with a negation can be found twice, and has `queued`."""

    __slots__ = ("act", "calls", "changes", "checks", "groups", "production", "queued", "rank")

    def __init__(self, production: Production, rank: int, agenda: Agenda) -> None:
        self.production, self.rank = production, (-production.rule.priority, rank)
        self.act = agenda.routine(
            (production, agenda.sign), lambda: _acting(production, agenda.sign)
        )
        self.queued = set[Row]() if any(isinstance(c, Absent) for c in production.body) else None
        book = agenda.facts.book
        self.groups = book.groups_of(production.rule)
        self.calls, self.changes, self.checks = [], [], []
        for place, (verb, atom) in enumerate(production.effects):
            name = atom.relation
            if verb == "call":
                self.calls.append((place, name))
                continue
            if verb in ("add", "remove"):
                schema = book.schemas[name]
                if schema.stated != name or (verb == "add" and any(schema.domains.values())):
                    self.checks.append((place, schema, verb == "add"))
                name = schema.stated
            self.changes.append((place, getattr(agenda, verb), name))


class Agenda:
    """`check(schema, row, adding)` raises if a change is not allowed, and gives the row to use.

    While host functions run, the changes that they ask for wait in `deferred`.
    """

    def __init__(
        self,
        facts: Deduction,
        functions: Mapping[str, Callable[..., object]],
        check: Callable[..., Row],
        *,
        fifo: bool,
    ) -> None:
        self.facts, self.sign = facts, 1 if fifo else -1
        self.log: deque[tuple[Production, Row, tuple[Row, ...]]] = deque(maxlen=LOG_LENGTH)
        self.deferred: list[Callable[[], object]] | None = None
        self.halted = False
        self._functions, self._check, book = functions, check, facts.book
        self._off = {name for name, group in book.groups.items() if group.off}
        self._heap: list[Any] = []
        self._parked: list[Any] = []
        # A conclusion that is withdrawn and at once derived again is not new: these hide that.
        self._mirrors = {name: Store() for name in book.matched if name in book.stratum_of}
        facts.touched.update(dict.fromkeys(self._mirrors))
        self._routes: dict[str, list[Any]] = {}
        self._blockers: dict[str, list[tuple[_Ready, Callable[..., Any]]]] = {}
        self._prepare()

    def _store(self, name: str) -> Store:
        return self._mirrors[name] if name in self._mirrors else self.facts.stores[name]

    def routine(self, key: object, write: Callable[[], Routine]) -> Callable[..., Any]:
        compiled = self.facts.book.compiled
        routine: Routine = compiled.get(key) or compiled.setdefault(key, write())
        return routine.link(self._meet)

    def _meet(self, need: Need) -> Callable[[Any], Any]:
        return need.of(self._store(need.relation))

    def _seeker(self, production: Production, seed: Pattern | None) -> tuple[Any, bool]:
        compiled, key = self.facts.book.compiled, (production, seed, self.sign)
        if key not in compiled:
            loops = _Seeking(*key)
            # Finding just one match pays only if firing it may spoil the others.
            spoils = any(verb in ("remove", "halt") for verb, _ in production.effects)
            compiled[key] = loops.routine(), loops.in_turn and spoils
        return compiled[key][0].link(self._meet), compiled[key][1]

    def _prepare(self) -> None:
        ranked = sorted(self.facts.book.productions, key=lambda p: -p.conditions)
        triggers = Memo(lambda _: [])
        for rank, production in enumerate(ranked):
            ready = _Ready(production, rank, self)
            for part in production.body:
                if isinstance(part, Atom):
                    trigger = ready, *self._seeker(production, part)
                    triggers[part.relation, ready.rank[0]].append((part, trigger))
                elif isinstance(part, Absent):
                    seek = self._seeker(production, part)[0]
                    self._blockers.setdefault(part.relation, []).append((ready, seek))
            if not any(isinstance(part, Atom) for part in production.body):
                self._revive(ready, self._seeker(production, None)[0], ())
        for (name, priority), found in triggers.items():
            self._routes.setdefault(name, []).append((priority, *_by_constant(found)))
        for name in self._routes.keys() - self._mirrors.keys():
            for row, stamp in self._store(name).rows.items():
                self._announce(name, row, stamp)

    def add(self, name: str, row: Row) -> None:
        facts = self.facts
        store = facts.stores[name]
        if not store.stamp(row):
            if facts.readers.get(name):
                facts.warn(name, [row], True)
            stamp, facts.tables = next(facts.clock), None
            store.insert(row, stamp)
            self._announce(name, row, stamp)

    def remove(self, name: str, row: Row) -> None:
        facts = self.facts
        store = facts.stores[name]
        if store.stamp(row):
            if facts.readers.get(name):
                facts.warn(name, [row], False)
            facts.tables = None
            store.delete(row)
            for ready, seek in self._blockers.get(name, ()):
                self._revive(ready, seek, row)

    def enable(self, group: str, _: Row = ()) -> None:
        self._off.discard(group)
        while self._parked:
            heappush(self._heap, self._parked.pop())

    def disable(self, group: str, _: Row = ()) -> None:
        self._off.add(group)

    def halt(self, *_: object) -> None:
        self.halted = True

    def _announce(self, name: str, row: Row, stamp: int) -> None:
        for priority, place, by_value, otherwise in self._routes.get(name, ()):
            if triggers := by_value.get(row[place], otherwise) if by_value else otherwise:
                heappush(
                    self._heap, (priority, self.sign * stamp, -1, (), _FACT, triggers, name, row)
                )

    def _revive(self, ready: _Ready, seek: Callable[..., Any], row: Row) -> None:
        seek(row, 0, found := list[Any]())
        for match in found:
            self._queue(ready, self.sign * max(map(abs, match[0]), default=0), match)

    def _queue(self, ready: _Ready, recency: int, match: tuple[Row, Row]) -> None:
        stamps, values = match
        if ready.queued is not None:
            if stamps in ready.queued:
                return
            ready.queued.add(stamps)
        priority, rank = ready.rank
        heappush(self._heap, (priority, recency, rank, stamps, _MATCH, ready, values, None))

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
                        mirror.delete(row)
                        for ready, seek in self._blockers.get(name, ()):
                            self._revive(ready, seek, row)
                elif row not in mirror.rows:
                    mirror.insert(row, stamp := next(facts.clock))
                    self._announce(name, row, stamp)

    def run(self, steps: float, most: int, observe: Observer | None) -> int:
        heap, fired, self.halted = self._heap, 0, False
        if self._mirrors:
            self._refresh()
        while heap and fired < steps and not self.halted:
            entry = heappop(heap)
            priority, recency, _, stamps, kind, ready, values, row = entry
            if kind != _MATCH:
                stamp = abs(recency)
                if self._store(values).stamp(row) != stamp:
                    continue
                found: list[Any] = []
                for rule, seek, lazily in ready:  # Here `ready` is the triggers of a relation.
                    if not lazily:
                        seek(row, stamp, found)
                        while found:
                            key, bound = match = found.pop()
                            if key <= stamps:
                                continue
                            if rule.queued is None:
                                rank = rule.rank[1]
                                heappush(
                                    heap, (priority, recency, rank, key, _MATCH, rule, bound, ())
                                )
                            else:
                                self._queue(rule, recency, match)
                    elif match := seek(row, stamp, None):
                        self._queue(rule, recency, match)
                        after, rest = (*match[0], 0), [(rule, seek, False)]
                        heappush(
                            heap, (priority, recency, rule.rank[1], after, _REST, rest, values, row)
                        )
                continue
            if self._off and not self._off.isdisjoint(ready.groups):
                self._parked.append(entry)
                continue
            try:
                rows = ready.act(stamps, values)
                if rows is not None and fired >= most:
                    raise self._runaway(most)
                asked = None
                if rows is not None and (ready.checks or ready.calls):
                    rows, asked = self._attempt(ready, rows)
            except BaseException:
                heappush(heap, entry)
                raise
            if ready.queued is not None:
                ready.queued.remove(stamps)
            if rows is None:
                continue
            for place, change, name in ready.changes:
                change(name, rows[place])
            for request in asked or ():
                request()
            fired += 1
            self.log.append((ready.production, values, rows))
            if observe:
                observe(Step(str(Firing.of(*self.log[-1]))))
            if self._mirrors:
                self._refresh()
        return fired

    def _attempt(self, ready: _Ready, rows: Any) -> tuple[Any, list[Callable[[], object]]]:
        """All that can fail in a firing, done before anything is changed."""
        asked: list[Callable[[], object]] = []
        name, functions = "", self._functions
        try:
            for place, schema, adding in ready.checks:
                rows = (*rows[:place], self._check(schema, rows[place], adding), *rows[place + 1 :])
            self.deferred = asked
            for place, name in ready.calls:
                if name not in functions:
                    raise ZhiceError(
                        f"no function is registered; call memory.register({name!r}, ...)"
                    )
                functions[name](*map(PLAIN.get, rows[place], rows[place]))
        except Exception as error:
            cause = str(error) if isinstance(error, ZhiceError) else repr(error)
            doing = f"{name} failed: " if name else ""
            raise ActionError(f"{ready.production.rule.label}: {doing}{cause}") from error
        finally:
            self.deferred = None
        return rows, asked

    def _runaway(self, most: int) -> LimitError:
        counts = Counter(production.rule.label for production, _, _ in self.log)
        busiest = [label for label, n in counts.most_common(4) if 8 * n >= len(self.log)]
        return LimitError(
            f"stopped at the limit of {most:,} firings, most of them by "
            f"{' and '.join(busiest or list(counts)[-1:])}\n"
            "  hint: give it a condition that ends it, or raise --max-firings (max_firings=)"
        )


def _by_constant(found: list[tuple[Atom, Any]]) -> tuple[int, dict[Any, list[Any]], list[Any]]:
    """The place that most often holds a constant, the triggers by its value, and the rest."""
    places = Counter(place for atom, _ in found for place in atom.known(()))
    place = places.most_common(1)[0][0] if places else 0
    open_ones = [t for atom, t in found if not places or isinstance(atom.args[place], Var)]
    by_value: dict[Any, list[Any]] = {}
    for atom, trigger in found if places else ():
        if not isinstance(atom.args[place], Var):
            by_value.setdefault(atom.args[place], list(open_ones)).append(trigger)
    return place, by_value, open_ones
