"""Productions as the operators of a state space."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from math import inf

from zhice.relations import goals
from zhice.relations.clauses import HIDDEN, Atom, Clause, Production
from zhice.relations.forward import consequences
from zhice.relations.memory import Memory
from zhice.relations.productions import Firing
from zhice.relations.schema import FactError
from zhice.relations.values import Row

State = frozenset[tuple[str, Row]]
_OFF = f"{HIDDEN}off"
HALTED: tuple[str, Row] = f"{HIDDEN}halted", ()


class Operators:
    """Takes a memory over. A state holds the stated facts that productions can change.

    Every match is a move, whatever its priority, unless a run would refuse its changes. Calls do
    nothing, and no move follows `halt`.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory, self._facts, book = memory, memory.deduction, memory.book
        effects = (effect for production in book.productions for effect in production.effects)
        changed = {book.schemas[a.relation].stated for v, a in effects if v in ("add", "remove")}
        stated = [(name, row) for name in changed for row in self._facts.stores[name]]
        off = [(_OFF, (name,)) for name, group in book.groups.items() if group.off]
        self.start: State = frozenset(stated + off)
        self._now = self.start
        self._moves = []
        for production in book.productions:
            args = [arg for _, atom in production.effects for arg in atom.args]
            head = Atom("", (*production.variables, *args))
            clause = Clause(head, production.body + production.formulas)
            groups = {(_OFF, (name,)) for name in book.groups_of(production.rule)}
            self._moves.append((production, consequences(clause, None, ()), len(args), groups))

    def _enter(self, state: State) -> None:
        for facts, adding in ((self._now - state, False), (state - self._now, True)):
            changes: dict[str, list[Row]] = {}
            for name, row in facts:
                changes.setdefault(name, []).append(row)
            for name in changes.keys() - {_OFF, HALTED[0]}:
                self._facts.change(name, changes[name], adding)
        self._now = state

    def moves(self, state: State) -> Iterator[tuple[Firing, State]]:
        """Each firing that is possible, and the state after it, in the same order every time."""
        if HALTED in state:
            return iter(())
        self._enter(state)
        self._facts.require(self._memory.book.matched)
        found = []
        for production, routine, width, groups in self._moves:
            heads: dict[Row, None] = {}
            if state.isdisjoint(groups):
                routine.link(self._facts.meet)([()], heads, inf)
            for head in sorted(heads, key=repr):
                values, rest = head[: len(head) - width], iter(head[len(head) - width :])
                rows = tuple(tuple(islice(rest, len(a.args))) for _, a in production.effects)
                with suppress(FactError):
                    after = self._after(state, production, rows)
                    found.append((Firing.of(production, values, rows), after))
        return iter(found)

    def _after(self, state: State, production: Production, rows: tuple[Row, ...]) -> State:
        after = set(state)
        for (verb, atom), row in zip(production.effects, rows, strict=True):
            if verb in ("add", "remove"):
                schema = self._memory.book.schemas[atom.relation]
                if schema.stated != schema.name or any(schema.domains.values()):
                    row = self._memory._check(schema, row, verb == "add")
                (after.add if verb == "add" else after.discard)((schema.stated, row))
            elif verb in ("enable", "disable"):
                (after.add if verb == "disable" else after.discard)((_OFF, (atom.relation,)))
            elif verb == "halt":
                after.add(HALTED)
        return frozenset(after)

    def goal(self, text: str) -> Callable[[State], bool]:
        """A test of whether a condition holds in a state. Raises KnowledgeError for a bad one."""
        goal, facts = goals.read_goal(self._memory.book, text), self._facts
        facts.stratum_of |= {name: stratum for stratum in goal.strata for name in stratum.clauses}

        def holds(state: State) -> bool:
            self._enter(state)
            facts.require([goal.relation])
            return bool(facts.stores[goal.relation])

        return holds
