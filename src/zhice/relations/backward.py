"""Backward chaining with tables: each subgoal is solved once, so cycles and left recursion end."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import islice
from operator import itemgetter
from typing import Any

from zhice.relations.clauses import Atom, Clause, Stratum, plan
from zhice.relations.forward import MAX_INVENTED, Deduction
from zhice.relations.loops import ANY, Loops, Need, Overflow
from zhice.relations.store import Memo, Places
from zhice.relations.values import FOLDS, Row

MAX_ANSWERS = 5_000_000
_MANY = 50_000
_DEEPEST = 90  # Python indents only 100 times.
_SUBGOAL = "subgoal"

Consumer = Callable[[Iterable[Row]], None]


class Wasteful(Exception):
    """Most of a large effort is going into subgoals, so working forward may be quicker."""


class Table:
    """A subgoal's answers. The `fresh` ones have yet to reach the rules that wait for them."""

    __slots__ = ("answers", "fresh", "key", "rules", "told", "waiting")

    def __init__(self, key: Any, rules: Sequence[Callable[..., None]]) -> None:
        self.key, self.rules = key, rules
        self.answers: dict[Row, None] = {}
        self.fresh: list[Row] = []
        self.told: list[Row] = []
        self.waiting: list[Consumer] = []


class _Resolving(Loops):
    """`run(key, table, wake, most)`. What follows a derived atom waits for that atom's answers."""

    def __init__(self, clause: Clause, places: Places, facts: Deduction) -> None:
        super().__init__("key, table, wake, most")
        self._derived = facts.stratum_of
        self.line("answers, fresh = table.answers, table.fresh")
        self.unpack([clause.head.args[p] for p in places], "key," if len(places) == 1 else "key")
        self.steps(plan(clause.body, self.names, self._cost))
        if self._depth > _DEEPEST:
            raise RecursionError  # As with any goal that nests too deep, it is then worked forward.
        self.line(f"head = {self.row(clause.head.args)}")
        self.unless("head in answers")
        if (guard := facts.guards[clause]).faults:
            self.line(f"{self.refer(guard.check)}([head])")
        self.line("if not fresh: wake(table)")
        self.line("answers[head] = None; fresh.append(head)")
        self.line(f"if len(answers) > most: raise Overflow({self.refer(clause)})")

    def _cost(self, atom: Atom) -> int:
        return (atom.relation in self._derived) - 2 * bool(atom.known(()))

    def atom(self, atom: Atom) -> None:
        if atom.relation not in self._derived:
            return super().atom(atom)
        places, name = atom.known(self.names), self.fresh("then")
        kept = "".join(f", {variable}={variable}" for variable in self.names.values())
        solve = self.need(atom.relation, places, _SUBGOAL)
        self.nest(f"def {name}(rows{kept}):", f"{solve}({self.key(atom, places)}, {name})")
        self.loop("for row in rows:")
        return self.unpack(atom.args, "row", places)


class Backward:
    """The subgoals so far. They hold until a fact changes, and must be dropped after an error."""

    def __init__(self, facts: Deduction) -> None:
        self.facts, self.size = facts, 0
        self._tables = Memo(lambda _: {})
        self._rules = Memo(self._link)
        self._queue: list[Table] = []
        self._awaited: list[Table] = []
        self.most = facts.max_facts or MAX_ANSWERS
        self._culprit: Clause | None = None

    @cached_property
    def _inner(self) -> Backward:
        """A negated or aggregated subgoal is solved to the end, apart from those that are open."""
        return Backward(self.facts)

    def forget(self) -> None:
        """Free the tables now. Left to the collector, they would make it scan all the facts."""
        self.size, self._culprit = 0, None
        self.most = self.facts.max_facts or MAX_ANSWERS
        self._tables.clear()
        self._rules.clear()
        if inner := vars(self).pop("_inner", None):
            inner.forget()

    def solve(self, relation: str, places: Places, key: Any, *, wary: bool = False) -> list[Row]:
        """The facts with this key in these places. If `wary`, it may raise Wasteful."""
        goal, queue = self._table((relation, places), key), self._queue
        wake, start = queue.append, self.size
        alarm = min(self.most, start + _MANY) if wary else self.most
        while queue:
            table = queue.pop()
            if table.rules:
                rules, table.rules = table.rules, ()
                self.size += 1
                for rule in rules:
                    rule(table.key, table, wake, self.most)
            else:
                fresh, waiting = table.fresh, table.waiting
                if waiting:  # It reads on into the answers that it adds, as left recursion does.
                    waiting[0](islice(fresh, _MANY))
                batch = fresh[:_MANY]
                del fresh[:_MANY]
                if fresh:
                    wake(table)
                table.told += batch
                self.size += len(batch)
                for consumer in waiting[1:]:  # One that joins now is told on joining.
                    consumer(batch)
            if self.size > alarm:
                if self.size > self.most:
                    raise Overflow(self._culprit)
                if self.size - start > 8 * len(goal.answers):
                    raise Wasteful
                alarm = min(self.most, 2 * self.size)
        while self._awaited:  # All are complete, and their consumers would hold them in cycles.
            self._awaited.pop().waiting = []
        return goal.told

    def _table(self, subgoal: tuple[str, Places], key: Any) -> Table:
        tables = self._tables[subgoal]
        table: Table | None = tables.get(key)
        if table is None:
            table = tables[key] = Table(key, self._rules[subgoal])
            self._queue.append(table)
        return table

    def _wait(self, subgoal: tuple[str, Places], key: Any, consumer: Consumer) -> None:
        table = self._table(subgoal, key)
        table.waiting.append(consumer)
        self._awaited.append(table)
        if table.told:
            consumer(table.told)

    def _link(self, subgoal: tuple[str, Places]) -> list[Callable[..., None]]:
        (relation, places), facts, rules = subgoal, self.facts, []
        stratum: Stratum = facts.stratum_of[relation]
        if stratum.invents:
            self.most = min(self.most, facts.max_facts or MAX_INVENTED)
        shared = facts.book.compiled if relation in facts.book.stratum_of else {}
        for clause in stratum.clauses[relation]:
            atoms = [c.relation for c in clause.body if isinstance(c, Atom)]
            if all(facts.stores.get(name, True) for name in atoms):
                if (clause, places) not in shared:
                    shared[clause, places] = _Resolving(clause, places, facts).routine()
                rules.append(shared[clause, places].link(self._meet))
                if not self._culprit or not stratum.clauses.keys().isdisjoint(atoms):
                    self._culprit = clause
        return rules

    def _meet(self, need: Need) -> Callable[..., Any]:
        relation, places, fold = need
        store = self.facts.stores.get(relation)
        if places is not None and fold == _SUBGOAL:
            if store is None:
                return partial(self._wait, (relation, places))
            find = store.finder(places)
            return lambda key, consumer: consumer(find(key) or ())
        if store is not None:
            return need.of(store)
        if places is None:
            return lambda row: self._inner.matching(relation, row)
        solve = partial(self._inner.solve, relation, places)
        if fold != ANY:
            return Memo(lambda key: FOLDS[fold]([row[-1] for row in solve(key)])).__getitem__
        return solve

    def matching(self, relation: str, pattern: Row, *, wary: bool = False) -> list[Row]:
        """The facts that match a row in which None stands for any value."""
        places = tuple([place for place, value in enumerate(pattern) if value is not None])
        return self.solve(
            relation, places, itemgetter(*places)(pattern) if places else (), wary=wary
        )
