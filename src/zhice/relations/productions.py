"""What one firing of a production does, as generated code, and the record that it leaves."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

from zhice.errors import ZhiceError
from zhice.language import show
from zhice.language.syntax import Rule
from zhice.relations.clauses import HIDDEN, Absent, Atom, Production
from zhice.relations.loops import Loops, Routine, tuple_of
from zhice.relations.rulebook import Rulebook
from zhice.relations.values import Bool, Row, plain, show_fact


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


class _Acting(Loops):
    def __init__(self, production: Production, book: Rulebook, sign: int) -> None:
        super().__init__("agenda, stamps, values, spent")
        self._label, self._book = production.rule.label, book
        self._confirm(production, sign)
        effects = {f"e{place}": effect for place, effect in enumerate(production.effects)}
        for row, (_, atom) in effects.items():
            self.line(f"{row} = {self.row(atom.args)}")
        # All that can fail comes before the first change.
        calls = [atom for verb, atom in production.effects if verb == "call"]
        changes = [self._change(row, *done) for row, done in effects.items() if done[0] != "call"]
        for atom in calls:
            self._call(atom, first=atom is calls[0])
        for change in changes:
            self.line(change)
        if calls:
            self.line("for request in asked: request()")
        self.line(f"return {tuple_of(effects)}")

    def _confirm(self, production: Production, sign: int) -> None:
        self.unpack(production.variables, "values")
        atoms = enumerate(c for c in production.body if isinstance(c, Atom))
        if gone := [f"{self.found(a)} != {'-' * (sign < 0)}stamps[{n}]" for n, a in atoms]:
            self.unless(f"stamps and ({' or '.join(gone)})")
        self.steps(c for c in production.body if isinstance(c, Absent))
        for formula in production.formulas:
            message = f"{self._label}: {show(formula.source)} has no value"
            self.leave = f"raise {self.refer(ActionError)}({self.refer(message)})"
            self.steps([formula])
        self.line("if spent: raise Overflow")

    def _change(self, row: str, verb: str, atom: Atom) -> str:
        """Writes any check of an effect, and gives the line that carries it out."""
        name = atom.relation
        if verb in ("add", "remove"):
            schema, adding = self._book.schemas[name], verb == "add"
            if schema.stated != name or (adding and any(schema.domains.values())):
                self._attempt(f"{row} = agenda.check({self.refer(schema)}, {row}, {adding})")
            name = schema.stated
        return f"agenda.{verb}({self.refer(name)}, {row})"

    def _call(self, atom: Atom, *, first: bool) -> None:
        yes, no = self.refer(Bool.TRUE), self.refer(Bool.FALSE)
        args = (f"{v} is {yes} or {v} is not {no} and {v}" for v in map(self.value, atom.args))
        call = f"agenda.functions[{self.refer(atom.relation)}]({', '.join(args)})"
        self.line(f"agenda.deferred = asked{' = []' * first}")
        self._attempt(call, f"{atom.relation} failed: ")
        self.line("finally: agenda.deferred = None")

    def _attempt(self, text: str, doing: str = "") -> None:
        failure = self.refer(partial(_failure, f"{self._label}: {doing}"))
        self.line(f"try: {text}")
        self.line(f"except Exception as error: raise {failure}(error) from error")


def _failure(start: str, error: Exception) -> ActionError:
    return ActionError(start + (str(error) if isinstance(error, ZhiceError) else repr(error)))


def acting(production: Production, book: Rulebook, sign: int) -> Routine:
    """`run(agenda, stamps, values, spent)` fires a match, and gives the row of each effect.

    It gives None if the match no longer holds; with no `stamps`, its facts are taken to be there.
    If the firings are `spent`, it raises Overflow in place of acting.
    """
    return _Acting(production, book, sign).routine()
