"""A working memory: stated facts, what follows from them, and the productions that act on them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from math import inf
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, get_args

from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.explain import Explanation, Observer
from zhice.relations import goals
from zhice.relations.agenda import MAX_FIRINGS, Agenda, unregistered
from zhice.relations.clauses import Atom
from zhice.relations.forward import SMALL, Deduction
from zhice.relations.goals import Answers, Chaining
from zhice.relations.productions import Firing
from zhice.relations.rulebook import Rulebook
from zhice.relations.schema import FactError, Schema
from zhice.relations.structures import LINKS, UP
from zhice.relations.values import Row, plain, show_fact, show_value

if TYPE_CHECKING:
    from zhice.relations.tabular import Coded

Strategy = Literal["recent", "fifo"]
_CHAININGS = get_args(Chaining)


class Memory:
    """Get one from `KnowledgeBase.memory`. It belongs to one thread at a time.

    `max_facts` limits what each group of recursive relations may derive, and `max_firings` a run.
    """

    def __init__(
        self,
        book: Rulebook,
        tables: Mapping[str, Any] | None = None,
        *,
        actions: Mapping[str, Callable[..., object]] | None = None,
        strategy: Strategy = "recent",
        max_facts: int | None = None,
        max_firings: int | None = None,
    ) -> None:
        _check_choice("strategy", strategy, get_args(Strategy))
        if any(limit is not None and limit < 1 for limit in (max_facts, max_firings)):
            raise ZhiceError("a limit on facts or firings must be at least 1")
        self.book, self.deduction = book, Deduction(book, max_facts)
        self.max_firings, self._fifo = max_firings or MAX_FIRINGS, strategy == "fifo"
        self._functions: dict[str, Callable[..., object]] = {
            name: unregistered(name) for name in book.actions
        }
        self._agenda: Agenda | None = None
        for name, function in (actions or {}).items():
            self.register(name, function)
        for name, table in (tables or {}).items():
            self.add(name, table)
        for name, row in book.facts:
            self._change(book.schemas[name], [row], True)

    def register(self, action: str, function: Callable[..., object]) -> None:
        """Give the function that productions call for a declared `action`."""
        if action not in self.book.actions:
            hint = did_you_mean(action, self.book.actions, f"declare it: 'action {action}(...)'")
            raise ZhiceError(f"there is no action {action!r}; {hint}")
        self._functions[action] = function

    def add(self, relation: str, rows: Any) -> None:
        """State facts: an iterable of tuples, or a frame. If one is refused, none is added."""
        schema = self.book.relations.get(relation) or self.book.relation(relation)
        if type(rows) is not list and (table := _coded(schema, rows)):
            if self._may_freeze(schema, table):
                return self.deduction.replace(schema.stated, table.frozen(self.deduction))
            rows = table.rows()
        return self._change(schema, schema.rows(rows), True)

    def remove(self, relation: str, rows: Any) -> None:
        """Take back stated facts. One that is absent is ignored; a derived one is an error."""
        schema = self.book.relations.get(relation) or self.book.relation(relation)
        if type(rows) is not list and (table := _coded(schema, rows)):
            rows = table.rows()
        self._change(schema, schema.rows(rows), False)

    def _may_freeze(self, schema: Schema, table: Coded) -> bool:
        """A large table stays in arrays, unless each of its rows must be looked at anyway."""
        watched = schema.stated in self.book.matched or schema.graded or self.book.allowed
        in_firing = self._agenda and self._agenda.deferred is not None
        return table.size > SMALL and not (
            watched or in_firing or self.deduction.stores[schema.stated]
        )

    def _change(self, schema: Schema, rows: list[Row], adding: bool) -> None:
        name, agenda = schema.stated, self._agenda
        if name != schema.name and (not adding or self.book.allowed):
            for row in rows:
                self._check(schema, row, adding)
        if agenda and agenda.deferred is not None:
            agenda.deferred.append(partial(self._apply, schema, list(rows), adding))
        elif agenda and len(rows) == 1 and not schema.graded:
            (agenda.add if adding else agenda.remove)(name, rows[0])
        else:
            self._apply(schema, rows, adding)

    def _apply(self, schema: Schema, rows: Iterable[Row], adding: bool) -> None:
        name, facts, agenda = schema.stated, self.deduction, self._agenda
        store = facts.stores[name]
        if schema.graded:  # A fact has one stated certainty, which a later one replaces.
            latest = {row[:-1]: row for row in rows}
            earlier = [row for args in latest for row in store.matching((*args, None))]
            facts.change(name, earlier, False)
            rows = latest.values() if adding else ()
        if agenda and name in self.book.matched:
            for row in rows:
                (agenda.add if adding else agenda.remove)(name, row)
        elif adding and not store:
            facts.change(name, dict.fromkeys(rows), True)
        else:
            stamp = store.stamp
            facts.change(name, [r for r in dict.fromkeys(rows) if adding != bool(stamp(r))], adding)

    def _check(self, schema: Schema, row: Row, adding: bool) -> Row:
        """The row as it is stored. Raises FactError if it may not be added, or removed."""
        if adding:
            row = schema.row(row)
            if self.book.allowed:
                self._check_slots(schema.name, row)
            return row
        pattern = (*row[:-1], None) if schema.graded else row
        stated = self.deduction.stores[schema.stated].matching(pattern)
        if not stated and self._matching(schema.name, pattern):
            fact = show_fact(schema.name, row[: schema.arity])
            raise FactError(f"{fact} is derived, so it cannot be removed; remove what supports it")
        return row

    def _check_slots(self, name: str, row: Row) -> None:
        for slot, frame, allows, wording in self.book.allowed:
            if name == slot:
                values, below = [row[1]], row[0]
            elif name in LINKS:
                own = self.deduction.stores[self.book.schemas[slot].stated].matching((row[0], None))
                values, below = [value for _, value in own], row[1]
            else:
                continue
            for value in values:
                if not allows(value) and self._matching(UP, (below, frame)):
                    whose = f"the {slot} of {show_value(row[0])} cannot be {show_value(value)}"
                    raise FactError(f"{whose}: for {frame} it is {wording}")

    def _matching(self, relation: str, pattern: Row) -> Any:
        return goals.matching(self.deduction, relation, pattern, "auto")

    def query(
        self, goal: str, given: Mapping[str, object] | None = None, *, chaining: Chaining = "auto"
    ) -> Answers:
        """The answers to any condition. `given` holds values for some of its variables.

        Left to itself, it works backward from a goal that has a value in it, and otherwise forward.
        """
        if chaining not in _CHAININGS:
            _check_choice("chaining", chaining, _CHAININGS)
        if simple := goals.simple_goal(self.book, goal, given):
            relation, pattern, names, picks = simple
            rows = goals.matching(self.deduction, relation, pattern, chaining)
            return Answers(names, rows, picks if len(picks) < len(pattern) else ())
        return goals.answers(self.deduction, goals.read_goal(self.book, goal, given), chaining)

    def facts(self, relation: str, *, stated: bool = False) -> list[Row]:
        """All facts of a relation, or only those that are `stated`."""
        schema = self.book.relation(relation)
        rows = self._matching(schema.stated if stated else relation, (None,) * schema.width)
        return list(map(plain, rows))

    def hypotheses(self, relation: str, *evidence: str) -> dict[str, list[Row]]:
        """Mixed chaining: each candidate that the evidence suggests, and the facts that confirm it.

        The evidence is some facts, such as `"alarm(r1)"`, and by default all that are stated.
        """
        schema, leads = self.book.relation(relation), []
        for text in evidence:
            for atom in goals.read_goal(self.book, text).patterns:
                if isinstance(atom, Atom):
                    leads.append((atom.relation, atom.filled({})))
        wanted = (None,) * schema.width
        found = goals.candidates(self.deduction, relation, wanted, leads if evidence else None)
        confirm = partial(goals.matching, self.deduction, relation, chaining="backward")
        return {
            show_fact(relation, lead[: schema.arity]): list(map(plain, confirm(lead)))
            for lead in found
        }

    def explain(self, goal: str, given: Mapping[str, object] | None = None) -> Explanation:
        """How each answer follows or, if there is none, what stops each rule that might."""
        from zhice.relations.explaining import Explainer

        origins = {
            (name, row): firing.rule
            for firing in self.firings
            for verb, name, row in firing.effects
            if verb == "add"
        }
        return Explainer(self.deduction, origins).goal(goals.read_goal(self.book, goal, given))

    def run(self, steps: int | None = None, *, observe: Observer | None = None) -> int:
        """Fire productions until none matches, one halts, or `steps` have fired. Gives how many."""
        agenda = self._agenda or self._started()
        if agenda.deferred is not None:
            raise ZhiceError("an action cannot call run()")
        return agenda.run(inf if steps is None else steps, self.max_firings, observe)

    def _started(self) -> Agenda:
        if self._agenda is None:
            self._agenda = Agenda(self.deduction, self._functions, self._check, fifo=self._fifo)
        return self._agenda

    def switch(self, group: str, on: bool) -> None:
        """Enable or disable a group of productions."""
        _check_choice("group", group, self.book.groups)
        (self._started().enable if on else self._started().disable)(group)

    @property
    def halted(self) -> bool:
        """Whether the last run ended with `halt`."""
        return bool(self._agenda and self._agenda.halted)

    @property
    def last_firing(self) -> Firing:
        return Firing.of(*self._started().log[-1])

    @property
    def firings(self) -> list[Firing]:
        """The log, which keeps the last 10,000."""
        return [Firing.of(*entry) for entry in self._agenda.log] if self._agenda else []


def _coded(schema: Schema, rows: Any) -> Coded | None:
    """A frame or a table by its columns; None for plain rows."""
    if isinstance(rows, str | bytes | PathLike) or not (
        isinstance(rows, Iterable) or hasattr(rows, "columns")
    ):
        raise FactError(f"give the facts of {schema} as a list of rows, such as [(1, 2)]")
    if not hasattr(rows, "collect_schema" if hasattr(rows, "collect") else "columns"):
        return None
    from zhice.relations.tabular import coded_frame

    return coded_frame(schema, rows)


def _check_choice(what: str, given: str, choices: Iterable[str]) -> None:
    if given not in choices:
        raise ZhiceError(f"the {what} is {listing(map(repr, choices), 'or')}, not {given!r}")
