"""Rules in the form that the engines run, and the one join planner."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from zhice.expr.terms import Term
from zhice.language.syntax import Expr, Rule
from zhice.relations.values import Row

HIDDEN = "#"  # Starts the name of each relation and variable that a translation made.


def stated_name(relation: str) -> str:
    """Where a relation that has rules keeps the facts that were given."""
    return f"{HIDDEN}stated {relation}"


def rule_label(rule: Rule) -> str:
    """A rule that a translation made goes by its reason."""
    if rule.name.startswith(HIDDEN):
        return rule.because or rule.span.place
    return f"{rule.label} ({rule.because})" if rule.because else rule.label


class Var(NamedTuple):
    name: str


def variables(args: Iterable[Any]) -> list[Var]:
    return [arg for arg in args if isinstance(arg, Var)]


@dataclass(frozen=True, eq=False)
class Pattern:
    """Each of `args` is a value, a `Var`, or None for anything. `source` is what was written."""

    relation: str
    args: Row
    source: Expr | None = None

    def filled(self, bindings: Mapping[Var, Any]) -> Row:
        return tuple(bindings.get(a) if isinstance(a, Var) else a for a in self.args)

    def matched(self, row: Row) -> dict[Var, Any] | None:
        """The bindings that make this the row, in which None matches anything."""
        bindings: dict[Var, Any] = {}
        for arg, value in zip(self.args, row, strict=True):
            if value is None or arg is None:
                continue
            if (bindings.setdefault(arg, value) if isinstance(arg, Var) else arg) != value:
                return None
        return bindings

    def known(self, bound: Collection[Var]) -> tuple[int, ...]:
        """The places whose values are known."""
        return tuple(
            place
            for place, arg in enumerate(self.args)
            if (arg in bound if isinstance(arg, Var) else arg is not None)
        )


@dataclass(frozen=True, eq=False)
class Atom(Pattern):
    """A fact matches."""


@dataclass(frozen=True, eq=False)
class Absent(Pattern):
    """No fact matches."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Fold(Pattern):
    """`result` is an aggregate of the last column of the facts that match."""

    function: str
    result: Var


@dataclass(frozen=True, eq=False)
class Same:
    """Two values are one, or differ. If they must be `equal`, either gives the other."""

    args: tuple[Any, Any]
    equal: bool = True
    source: Expr | None = None


@dataclass(frozen=True, eq=False)
class Formula:
    """A test, or if there is a `result`, a value of that `kind`.

    `inputs` gives the variable and the view of it behind each input of the term.
    """

    term: Term
    inputs: Mapping[str, tuple[Var, str]]
    source: Expr
    result: Var | None = None
    kind: str = "bool"

    @property
    def args(self) -> Row:
        return tuple(variable for variable, _ in self.inputs.values())


Condition = Atom | Absent | Fold | Same | Formula


@dataclass(frozen=True, eq=False)
class Clause:
    """The head holds wherever all of the body does. A translation's own steps have no `rule`."""

    head: Atom
    body: tuple[Condition, ...]
    rule: Rule | None = None


@dataclass(frozen=True, eq=False)
class Production:
    """Each effect is a verb and what it acts on; `formulas` work out their arguments."""

    rule: Rule
    body: tuple[Condition, ...]
    formulas: tuple[Formula, ...]
    effects: tuple[tuple[str, Atom], ...]
    conditions: int

    @cached_property
    def variables(self) -> list[Var]:
        """Those whose values make a match."""
        return list(bound_by(self.body))


@dataclass(eq=False)
class Stratum:
    """Relations that depend on each other. All that they read otherwise has a lower `level`."""

    level: int
    clauses: dict[str, list[Clause]]
    reads: dict[str, None] = field(default_factory=dict)
    invents: bool = False  # Whether it recurses through computed values, and so may never end.

    def each_clause(self) -> list[Clause]:
        return [clause for clauses in self.clauses.values() for clause in clauses]


def gives(condition: Condition) -> list[Var]:
    """The variables that have values once the condition is met."""
    if isinstance(condition, Fold | Formula):
        return variables([condition.result])
    return variables(condition.args)


def _ready(condition: Condition, bound: Collection[Var]) -> bool:
    lacking = sum(variable not in bound for variable in variables(condition.args))
    return lacking <= (isinstance(condition, Same) and condition.equal)


def plan(
    body: Sequence[Condition],
    known: Iterable[Var] = (),
    cost: Callable[[Atom], float] = lambda atom: 0,
) -> list[Condition]:
    """The order in which to meet the conditions, leaving out any that lack a variable's value.

    Tests come as early as they can. Of the atoms, one that is a mere check goes first, then one
    that shares a variable with those before it, then one whose value cannot be computed, then the
    cheapest, and then the first written.
    """
    bound, waiting, order = set(known), list(body), list[Condition]()
    step: Condition | None

    computed = {c.result for c in body if isinstance(c, Formula) and c.result}
    for same in (c for c in body if computed and isinstance(c, Same) and c.equal):
        computed.update(variables(same.args) if not computed.isdisjoint(same.args) else ())

    def rank(atom: Atom) -> tuple[bool, bool, bool, float]:
        shared = [variable in bound for variable in variables(atom.args)]
        return not all(shared), not any(shared), not computed.isdisjoint(atom.args), cost(atom)

    while True:
        step = next((c for c in waiting if not isinstance(c, Atom) and _ready(c, bound)), None)
        step = step or min((c for c in waiting if isinstance(c, Atom)), key=rank, default=None)
        if step is None:
            return order
        waiting.remove(step)
        order.append(step)
        bound.update(gives(step))


def bound_by(body: Sequence[Condition]) -> dict[Var, None]:
    return {variable: None for step in plan(body) for variable in gives(step)}


def unbound(body: Sequence[Condition], wanted: Iterable[Any] = ()) -> list[Var]:
    """The variables that the body reads, or that are `wanted`, to which it gives no value."""
    bound = bound_by(body)
    read = variables([*(arg for condition in body for arg in condition.args), *wanted])
    return [variable for variable in dict.fromkeys(read) if variable not in bound]
