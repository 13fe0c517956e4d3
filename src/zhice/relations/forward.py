"""Forward deduction, and truth maintenance.

A stratum is worked out when it is first needed, and is *live* from then on. Before a fact
changes, the conclusions that rest on it become *suspects*. A suspect stays if it has a proof from
facts older than itself, so that a cycle cannot support itself. Otherwise it is withdrawn, and
comes back at the end if it has any proof at all.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from heapq import heappop, heappush
from itertools import accumulate, count
from math import inf
from typing import TYPE_CHECKING, Any

from zhice.errors import LimitError
from zhice.relations.clauses import Atom, Clause, Fold, Pattern, Stratum, plan, rule_label
from zhice.relations.domains import Guard
from zhice.relations.loops import Loops, Need, Overflow, Routine, tuple_of
from zhice.relations.rulebook import Rulebook
from zhice.relations.schema import FactError
from zhice.relations.store import Memo, Store
from zhice.relations.values import Row

if TYPE_CHECKING:
    from zhice.relations.columns import Columns, Symbols

MAX_FACTS, MAX_INVENTED = 30_000_000, 1_000_000
SMALL = 3_000  # Up to this many facts, loops beat arrays, which must also be imported.
_A_ROUND = 24  # The facts that loops derive in the time of one round in bulk.

Reader = tuple[Clause, Pattern | None]


class Pending:
    """What a live stratum has still to look at."""

    def __init__(self, stratum: Stratum) -> None:
        self.stratum, self.queued = stratum, False
        self.suspects: dict[str, dict[Row, None]] = {}
        self.seeds: dict[Reader, dict[Any, Row]] = {}


def consequences(clause: Clause, seed: Pattern | None, own: Collection[str]) -> Routine:
    """`run(seeds, out, most)` adds to `out` the heads that follow from each seed."""
    loops = Loops("seeds, out, most")
    loops.loop("for seed in seeds:")
    loops.unpack(seed.args if seed else (), "seed")
    body = [c for c in clause.body if not (c is seed and isinstance(c, Atom))]
    loops.steps(plan(body, loops.names, lambda a: (a.relation in own) - len(a.known(())) / 99))
    loops.line(f"out[{loops.row(clause.head.args)}] = None")
    loops.line(f"if len(out) > most: raise Overflow({loops.refer(clause)})")
    return loops.routine()


class _Proof(Loops):
    """`run(head, before)` gives the bindings of a proof whose own facts are older than `before`."""

    def __init__(self, clause: Clause, own: Collection[str]) -> None:
        super().__init__("head, before", stamped=True)
        self._own = own
        self.unpack(clause.head.args, "head")
        self.steps(plan(clause.body, self.names, lambda atom: atom.relation in own))
        self.line(f"return {self.refer(tuple(self.names))}, {tuple_of(self.names.values())}")

    def admit(self, atom: Atom) -> None:
        if atom.relation in self._own:
            self.unless(f"{self.stamps[atom]} >= before")


class Deduction:
    """The stated facts, and those conclusions that have been asked for.

    `touched` notes the facts that came or went in the derived relations that it has a key for;
    None there means that the relation was worked out afresh.
    """

    def __init__(self, book: Rulebook, max_facts: int | None) -> None:
        self.book, self.max_facts = book, max_facts
        self.stratum_of = dict(book.stratum_of)
        self.stores = {name: Store() for name in book.schemas if name not in book.stratum_of}
        self.ceiling: int | None = None  # A lower limit, while working forward is only a trial.
        self.clock = count(1)
        self.touched: dict[str, dict[Row, None] | None] = {}
        self.readers: dict[str, dict[Reader, Pending]] = {}
        self.tables: Any = None  # What backward queries have found since the last change.
        self.linked = Memo(self._link)
        self.guards = Memo(lambda clause: Guard(clause, book.schemas))
        self._live: dict[Stratum, Pending] = {}
        self._queue: list[tuple[int, int, Pending]] = []

    @cached_property
    def symbols(self) -> Symbols:
        from zhice.relations.columns import Symbols

        return Symbols()

    def meet(self, need: Need) -> Callable[[Any], Any]:
        return need.of(self.stores[need.relation])

    def _link(self, key: tuple[Clause, Any]) -> Callable[..., Any]:
        clause, seed = key
        own = self.stratum_of[clause.head.relation].clauses
        shared = self.book.compiled if clause.head.relation in self.book.stratum_of else {}
        if key not in shared:
            is_proof = seed == "proof"
            shared[key] = _Proof(clause, own).routine() if is_proof else consequences(*key, own)
        routine: Routine = shared[key]
        return routine.link(self.meet)

    def most(self, stratum: Stratum) -> int:
        most = self.max_facts or (MAX_INVENTED if stratum.invents else MAX_FACTS)
        return min(most, self.ceiling or most)

    def runaway(self, clause: Clause, most: int) -> LimitError:
        label = rule_label(clause.rule) if clause.rule else f"a rule for {clause.head.relation}"
        return LimitError(
            f"{label} went past the limit of {most:,} facts\n"
            "  hint: give it a condition that ends it, or raise the limit (--max-facts, max_facts=)"
        )

    def proof(self, relation: str, row: Row, before: float) -> tuple[Clause, Any] | None:
        for clause in self.stratum_of[relation].clauses[relation]:
            if found := self.linked[clause, "proof"](row, before):
                return clause, found
        return None

    def change(self, relation: str, rows: Collection[Row], adding: bool) -> None:
        """Add facts that are absent, or remove facts that are present."""
        store, self.tables = self.stores[relation], None
        if self.readers.get(relation):
            self.warn(relation, rows, adding)
        if adding:
            store.extend(rows, self.clock)
        else:
            for row in rows:
                store.delete(row)
        if (touched := self.touched.get(relation)) is not None:
            touched.update(dict.fromkeys(rows))

    def warn(self, relation: str, rows: Collection[Row], adding: bool) -> None:
        """Tell the live strata of a change that is about to be made."""
        for reader, pending in list(self.readers[relation].items()):
            clause, pattern = reader
            if pending.stratum not in self._live:
                continue
            if not pending.queued:
                pending.queued = True
                heappush(self._queue, (pending.stratum.level, id(pending), pending))
            losing = rows
            if isinstance(pattern, Fold):  # The first change in a group casts all the doubt.
                seeds, places = pending.seeds.setdefault(reader, {}), pattern.known(pattern.args)
                groups = {tuple(row[place] for place in places): row for row in rows}
                losing = [row for key, row in groups.items() if key not in seeds]
                seeds |= groups
            elif isinstance(pattern, Atom) == adding:
                pending.seeds.setdefault(reader, {}).update(zip(rows, rows, strict=True))
                continue
            suspects = pending.suspects.setdefault(clause.head.relation, {})
            try:
                self.linked[reader](losing, suspects, self._allowance(pending.stratum))
            except Overflow:
                self.drop(pending.stratum)

    def _allowance(self, stratum: Stratum) -> float:
        """The work by loops after which starting again in bulk is quicker."""
        return SMALL + sum(len(self.stores[name]) for name in stratum.clauses) / 40

    def replace(self, relation: str, store: Store) -> None:
        """Give a relation another store. What rests on it is worked out again when needed."""
        for pending in list(self.readers.get(relation, {}).values()):
            self.drop(pending.stratum)
        self.stores[relation], self.tables = store, None
        self.linked.clear()

    def drop(self, stratum: Stratum) -> None:
        for stratum in (doomed := [stratum]):  # noqa: B020
            if self._live.pop(stratum, None):
                for reader in _readers(stratum):
                    self.readers[reader[1].relation].pop(reader)
            for name in stratum.clauses:
                if self.stores.pop(name, None) is not None:
                    doomed += {pending.stratum for pending in self.readers.get(name, {}).values()}
                if name in self.touched:
                    self.touched[name] = None
        self.tables = None
        self.linked.clear()
        self.guards.clear()

    def require(self, relations: Iterable[str]) -> None:
        """Bring these relations, and all that are live, up to date."""
        while self._queue:
            pending = heappop(self._queue)[2]
            try:
                if self._live.get(pending.stratum) is pending:
                    self._settle(pending, self._allowance(pending.stratum))
            except (Overflow, FactError):  # A fault is raised to whoever needs this stratum.
                self.drop(pending.stratum)
            except BaseException:
                self.drop(pending.stratum)
                raise
        stale = [name for name in relations if name not in self.stores]
        strata: dict[Stratum, None] = {}
        for name in stale:
            if (stratum := self.stratum_of[name]) not in strata:
                strata[stratum] = None
                stale += [read for read in stratum.reads if read not in self.stores]
        for stratum in sorted(strata, key=lambda stratum: stratum.level):
            try:
                self._evaluate(stratum)
            except BaseException as error:
                self.drop(stratum)
                if isinstance(error, Overflow):
                    raise self.runaway(error.args[0], self.most(stratum)) from None
                raise

    def _evaluate(self, stratum: Stratum) -> None:
        """By loops while the work is small or narrow, and in bulk when it is wide."""
        if sum(len(self.stores[name]) for name in stratum.reads) <= SMALL:
            pending = self._enliven(stratum, {name: Store() for name in stratum.clauses})
            for clause in stratum.each_clause():
                atoms = (c.relation for c in clause.body if isinstance(c, Atom))
                if all(self.stores[name] for name in atoms):
                    pending.seeds[clause, None] = {(): ()}
            if self._settles(pending):
                return
        if not self._settles(self._in_bulk(stratum, patient=False)):
            self._in_bulk(stratum, patient=True).queued = False

    def _settles(self, pending: Pending) -> bool:
        try:
            self._settle(pending, 2 * SMALL)
        except Overflow:
            self.drop(pending.stratum)
            return False
        return True

    def _enliven(self, stratum: Stratum, stores: Mapping[str, Store]) -> Pending:
        self.stores.update(stores)
        pending = self._live[stratum] = Pending(stratum)
        pending.queued = True
        for reader in _readers(stratum):
            self.readers.setdefault(reader[1].relation, {})[reader] = pending
        return pending

    def columns(self, pattern: Pattern) -> Columns:
        return self.stores[pattern.relation].columns(self.symbols, len(pattern.args))

    def _in_bulk(self, stratum: Stratum, *, patient: bool) -> Pending:
        from zhice.relations.bulk import fixed_point
        from zhice.relations.columns import Frozen

        grown = fixed_point(
            stratum, self.columns, self.symbols, self.most(stratum), patient=patient
        )
        stores: dict[str, Store] = {}
        first = next(self.clock)
        for name, relation in grown.items():
            frozen = Frozen(relation.whole(), first, list(accumulate(map(len, relation.rounds))))
            stores[name] = frozen if relation.size > SMALL else frozen.thawed()
        for _ in relation.rounds:
            next(self.clock)
        pending = self._enliven(stratum, stores)
        for clause in stratum.each_clause():
            self._check_in_bulk(clause)
        for reader in _readers(stratum):
            if (left := grown.get(reader[1].relation)) and left.rounds[-1].size:
                pending.seeds[reader] = {row: row for row in left.rounds[-1]}
        return pending

    def _check_in_bulk(self, clause: Clause) -> None:
        """Each distinct value is looked at once, and a fault is laid to a rule that proves it."""
        from zhice.relations.columns import distinct

        for place, faults in self.guards[clause].faults.items():
            columns = self.columns(clause.head)
            for value in self.symbols.decode(distinct(columns.arrays[place].copy())):
                for row in columns.rows(columns.having((place,), [value])) if faults(value) else ():
                    if self.linked[clause, "proof"](row, inf):
                        self.guards[clause].check([row])

    def _settle(self, pending: Pending, allowance: float) -> None:
        """Raises Overflow once the work is more than the allowance, which grows with each round."""
        stores, stratum, withdrawn = self.stores, pending.stratum, []
        while pending.suspects:
            name, rows = pending.suspects.popitem()
            stamp_of = stores[name].stamp
            lost = [r for r in rows if (age := stamp_of(r)) and not self.proof(name, r, age)]
            allowance += _A_ROUND - len(rows)
            if lost:
                self.change(name, lost, False)
                withdrawn.append((name, lost))
            if allowance < 0 or stratum not in self._live:
                raise Overflow
        for name, lost in withdrawn:
            self.change(name, [row for row in lost if self.proof(name, row, inf)], True)
        room = self.most(stratum) - sum(len(stores[name]) for name in stratum.clauses)
        while pending.seeds:
            waiting, pending.seeds = pending.seeds, {}
            for reader, seeds in waiting.items():
                clause, pattern = reader
                given: Iterable[Row] = seeds.values()
                if isinstance(pattern, Atom):
                    given = filter(stores[pattern.relation].stamp, given)
                heads: dict[Row, None] = {}
                self.linked[reader](given, heads, allowance + _A_ROUND)
                stamp_of = stores[clause.head.relation].stamp
                if new := [row for row in heads if not stamp_of(row)]:
                    if (guard := self.guards[clause]).faults:
                        guard.check(new)
                    self.change(clause.head.relation, new, True)
                    allowance, room = allowance - len(new), room - len(new)
                    if room < 0:
                        raise self.runaway(clause, self.most(stratum))
            allowance = min(allowance + _A_ROUND, max(allowance, 2 * SMALL))
        pending.queued = False


def _readers(stratum: Stratum) -> list[tuple[Clause, Pattern]]:
    return [(c, p) for c in stratum.each_clause() for p in c.body if isinstance(p, Pattern)]
