"""Goals: reading them, choosing which way to chain, and their answers."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import islice
from typing import Any, Literal, NamedTuple

from zhice.errors import KnowledgeError, LimitError, Source, ZhiceError
from zhice.language import parse_expression, syntax
from zhice.language.tokens import RESERVED
from zhice.relations.backward import Backward, Wasteful
from zhice.relations.clauses import HIDDEN, Atom, Clause, Pattern, Stratum, Var, bound_by
from zhice.relations.conditions import Reading, hidden, mentioned
from zhice.relations.forward import SMALL, Deduction
from zhice.relations.loops import Overflow
from zhice.relations.rulebook import Rulebook, least
from zhice.relations.strata import stratify
from zhice.relations.values import Row, plain, stored

Chaining = Literal["auto", "forward", "backward", "mixed"]

_KEPT = 2_000  # The answers to subgoals that are kept for later goals.
_TRIAL = 4_000_000  # The facts that working forward may derive, when backward is wasteful.
_ARGUMENT = r' *(?:\??[A-Za-z_]\w*|[1-9][0-9]{0,14}|0|"[^"\\\n,]*") *'
_SIMPLE = re.compile(rf"(\w+)\(({_ARGUMENT}(?:,{_ARGUMENT})*)\)", re.ASCII)


class Answers:
    """The bindings of a goal's variables, each once. A true goal without variables has one."""

    __slots__ = ("_picks", "_rows", "names")

    def __init__(
        self, names: Sequence[str], rows: Collection[Row], picks: Sequence[int] = ()
    ) -> None:
        self.names, self._rows, self._picks = tuple(names), rows, picks

    def __len__(self) -> int:
        return len(self._rows)

    def rows(self) -> Iterator[Row]:
        """Each answer as a tuple, in the order of `names`."""
        if self._picks:
            return (plain([row[place] for place in self._picks]) for row in self._rows)
        return map(plain, self._rows) if self.names else (() for _ in self._rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.names, row)) for row in self.rows())  # noqa: B905

    def __repr__(self) -> str:
        shown = [*map(repr, islice(self, 10)), *["..."] * (len(self) > 10)]
        return f"<Answers ({len(self):,}): {', '.join(shown)}>"


class Goal(NamedTuple):
    """A goal as the rules of a relation of its own, whose columns are `names`."""

    text: str
    names: tuple[str, ...]
    relation: str
    strata: list[Stratum]

    @property
    def patterns(self) -> list[Pattern]:
        clauses = (clause for stratum in self.strata for clause in stratum.each_clause())
        return [c for clause in clauses for c in clause.body if isinstance(c, Pattern)]


def read_goal(book: Rulebook, text: str, given: Mapping[str, object] | None = None) -> Goal:
    """Raises KnowledgeError. The variables that are `given` values are not among the names."""
    if not isinstance(text, str):
        raise ZhiceError(f"a goal is text, such as 'path(1, ?y)', and not {type(text).__name__}")
    expr = parse_expression(Source("the goal", text.strip().removesuffix("."), lined=False))
    named = [variable.name for variable in mentioned(expr)]
    parts = [expr]
    for name, value in (given or {}).items():
        try:
            if name not in named:
                raise ValueError("the goal has no such variable")
            [value] = plain([stored(value)])
        except ValueError as error:
            raise ZhiceError(f"?{name}: {error}") from None
        named.remove(name)
        parts.append(syntax.Apply("=", (syntax.Variable(name), syntax.Literal(value))))
    scope, clauses = copy(book.scope), list[Clause]()
    scope.errors, relation = [], hidden("goal")
    reading = Reading(book.schemas, scope, clauses, syntax.Rule(expr, (), span=expr.span))
    try:
        bodies = reading.bodies(syntax.Apply("and", tuple(parts)), graded=True)
        bound = [bound_by(body.conditions) for body in bodies]
        names = [name for name in named if all(Var(name) in found for found in bound)]
        graded = any(body.degrees for body in bodies)
        for body in bodies:
            args = (*map(Var, names), *([reading.value(least(body.degrees), body)] * graded))
            clauses.append(Clause(Atom(relation, args), reading.checked(body, args)))
    except KnowledgeError as error:
        scope.errors += error.diagnostics
    if scope.errors:
        raise KnowledgeError(scope.errors)
    strata = stratify(clauses, [], len(book.strata))
    return Goal(text, (*names, *["cf"] * graded), relation, strata)


@contextmanager
def posed(facts: Deduction, goal: Goal) -> Iterator[None]:
    """The goal's rules join the others for a while."""
    own = {name: stratum for stratum in goal.strata for name in stratum.clauses}
    facts.stratum_of |= own
    try:
        yield
    finally:
        for stratum in goal.strata:
            facts.drop(stratum)
        for name in own:
            del facts.stratum_of[name]
            facts.readers.pop(name, None)


def simple_goal(book: Rulebook, text: str, given: Mapping[str, object] | None) -> Any:
    """The relation, pattern, names and places of a goal that is one plain atom; or else None.

    Most goals are, and this spares them the parser and the planner.
    """
    found = _SIMPLE.fullmatch(text) if type(text) is str else None
    schema = found and book.relations.get(found[1])
    if not found or not schema:
        return None
    pattern: list[Any] = []
    places: dict[str, int] = {}
    unused = len(given or ())
    for word in found[2].split(","):
        word = word.strip()
        value: Any = None
        if word[0] != "?":
            if word in RESERVED or word == "_":
                return None
            value = int(word) if word.isdigit() else word.strip('"')
        elif given and word[1:] in given:
            value, unused = given[word[1:]], unused - 1
            if type(value) not in (int, str) or found[2].count(word) > 1:
                return None
        elif places.setdefault(word[1:], len(pattern)) != len(pattern):
            return None
        pattern.append(value)
    if unused or len(pattern) != schema.width or schema.graded or not schema.takes(pattern):
        return None
    return schema.name, tuple(pattern), tuple(places), tuple(places.values())


def matching(facts: Deduction, relation: str, pattern: Row, chaining: Chaining) -> Collection[Row]:
    """The facts that match, in a collection that later changes leave alone."""
    facts.require(())
    is_free = pattern.count(None) == len(pattern)
    if relation not in facts.stores and chaining != "forward":
        if chaining == "mixed":
            leads = candidates(facts, relation, pattern)
            return {row: None for lead in leads for row in _backward(facts, relation, lead, False)}
        if chaining == "backward" or not is_free:
            return _backward(facts, relation, pattern, chaining == "auto")
    facts.require([relation])
    store = facts.stores[relation]
    if is_free and len(store) > SMALL and not store.in_tuples:
        return store.columns(facts.symbols, len(pattern))
    return list(store if is_free else store.matching(pattern))


def _backward(facts: Deduction, relation: str, pattern: Row, wary: bool) -> Collection[Row]:
    solver = facts.tables = facts.tables or Backward(facts)
    if solver.size > _KEPT or 10 * solver.size > solver.most:
        solver.forget()
    try:
        return solver.matching(relation, pattern, wary=wary)
    except BaseException as error:
        facts.tables = None
        if not isinstance(error, Wasteful | Overflow | RecursionError):
            raise
        failure = error
    limit = facts.max_facts
    if isinstance(failure, Overflow) and not wary:
        raise facts.runaway(failure.args[0], solver.most)
    try:
        facts.ceiling = None if isinstance(failure, RecursionError) else _TRIAL
        return matching(facts, relation, pattern, "forward")
    except LimitError:
        if isinstance(failure, Overflow):
            raise facts.runaway(failure.args[0], limit or solver.most) from None
        if isinstance(failure, RecursionError):
            raise
    finally:
        facts.ceiling = None
    return _backward(facts, relation, pattern, False)


def answers(facts: Deduction, goal: Goal, chaining: Chaining) -> Answers:
    with posed(facts, goal):
        if chaining == "auto":
            facts.require(())
            open_ones = [p for p in goal.patterns if p.relation in facts.book.stratum_of]
            is_stale = any(pattern.relation not in facts.stores for pattern in open_ones)
            narrowed = any(_has_value(c) for s in goal.strata for c in s.each_clause())
            if narrowed and is_stale:
                return Answers(goal.names, _backward(facts, goal.relation, _free(goal), True))
        return Answers(goal.names, matching(facts, goal.relation, _free(goal), chaining))


def _free(goal: Goal) -> Row:
    return (None,) * len(goal.names)


def _has_value(clause: Clause) -> bool:
    args = (arg for condition in clause.body for arg in condition.args)
    return any(arg is not None and not isinstance(arg, Var) for arg in args)


def candidates(
    facts: Deduction, relation: str, pattern: Row, evidence: Iterable[tuple[str, Row]] | None = None
) -> list[Row]:
    """What the evidence suggests: forward through any one condition of each rule, unconfirmed.

    A candidate has None where the evidence says nothing. By default all stated facts are evidence.
    """
    users: dict[str, list[tuple[Atom, Atom]]] = {}
    leads: dict[tuple[str, Row], None] = {}
    for name in (needed := [relation]):
        stratum = facts.stratum_of.get(name)
        for clause in stratum.clauses[name] if stratum else ():
            atoms = [c for c in clause.body if isinstance(c, Atom)]
            if not atoms and evidence is None:
                leads[name, clause.head.filled({})] = None
            for atom in atoms:
                needed += [atom.relation] * (
                    atom.relation not in users and atom.relation != relation
                )
                users.setdefault(atom.relation, []).append((atom, clause.head))
    if evidence is None:
        evidence = (
            (n, row) for n in needed if n not in facts.stratum_of for row in facts.stores[n]
        )
    leads |= dict.fromkeys(evidence)
    for name, row in (queue := list(leads)):
        for atom, head in users.get(name, ()):
            bindings = atom.matched(row)
            if (
                bindings is not None
                and (lead := (head.relation, head.filled(bindings))) not in leads
            ):
                leads[lead] = None
                queue.append(lead)
    wanted = Atom(HIDDEN, pattern)
    fitting = (row for name, row in leads if name == relation and wanted.matched(row) is not None)
    merged = (
        tuple(b if a is None else a for a, b in zip(pattern, r, strict=True)) for r in fitting
    )
    return list(dict.fromkeys(merged))
