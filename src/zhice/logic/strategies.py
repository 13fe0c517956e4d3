"""The settings of the saturation loop: the textbook's strategies, and those that are fast."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from zhice.logic.calculus import Clause
from zhice.logic.ordering import Ordering, measure
from zhice.logic.terms import EQUALS, Literals

# Given a clause and its negative literals, a selection picks one, or none for the maximal ones.
Selection = Callable[[Literals, list[int], Ordering], int | None]


def largest(literals: Literals, negative: list[int], ordering: Ordering) -> int | None:
    """A literal with no variables if there is one, and else the one with the most symbols."""

    def merit(i: int) -> tuple[bool, bool, int, int]:
        atom = literals[i][1]
        size, names = measure(atom)
        return not names, atom[0] != EQUALS, size - len(names), ordering.rank[atom[0]]

    return max(negative, key=merit)


def rarest(literals: Literals, negative: list[int], ordering: Ordering) -> int | None:
    """The literal whose predicate is least used, avoiding those that the clause concludes."""
    concluded = {atom[0] for positive, atom in literals if positive}

    def merit(i: int) -> tuple[bool, int, int]:
        atom = literals[i][1]
        return atom[0] not in concluded, ordering.rank[atom[0]], measure(atom)[0]

    return max(negative, key=merit)


def leftmost(literals: Literals, negative: list[int], ordering: Ordering) -> int | None:
    return negative[0]


def unless_maximal(literals: Literals, negative: list[int], ordering: Ordering) -> int | None:
    """None if one literal is greater than all others, so that a rule may run backward."""
    maximal = ordering.maximal(literals, range(len(literals)))
    if len(maximal) == 1:
        return None
    return largest(literals, [i for i in negative if i in maximal] or negative, ordering)


@dataclass(frozen=True, kw_only=True)
class Strategy:
    """Which clause is taken next, which inferences it makes, and what is deleted."""

    name: str
    # Inferences use only maximal literals and sides, and clauses simplify one another.
    ordered: bool = True
    by_predicate: bool = False
    selection: Selection | None = largest
    # A clause with a positive literal is used only to conclude it, as in Prolog.
    goal_driven: bool = False
    # Of this many clauses taken, one is the oldest and the others are the lightest.
    age_ratio: int = 6
    # A variable weighs this much, a symbol of the goal this much, and another symbol 2.
    variable_weight: float = 1
    goal_weight: float = 2
    # What a clause's weight is multiplied by if it does not descend from the goal.
    unsupported_weight: float = 1
    # Every inference has a parent that descends from the goal.
    support: bool = False
    allows: Callable[[Clause, Clause], bool] | None = None
    subsumption: bool = True
    # If not 0, only the clauses within so many steps of the goal take part.
    reach: int = 0

    @property
    def complete(self) -> bool:
        """Whether running out of inferences shows that there is no refutation."""
        return not (self.support or self.allows or self.goal_driven or self.reach)


def _has_unit(first: Clause, second: Clause) -> bool:
    return len(first.literals) == 1 or len(second.literals) == 1


def _has_input(first: Clause, second: Clause) -> bool:
    return any(_is_input(clause) for clause in (first, second))


def _is_input(clause: Clause) -> bool:
    return not clause.parents or (clause.rule == "factor" and _is_input(clause.parents[0]))


def _in_one_line(first: Clause, second: Clause) -> bool:
    older, newer = (first, second) if first.depth < second.depth else (second, first)
    return _has_input(first, second) or older in newer.ancestors()


_LEVELS = Strategy(name="breadth-first", ordered=False, selection=None, age_ratio=1)
# Where a clause's ancestors say what it may do, a clause that subsumes it cannot stand in for it.
_ANCESTRY = replace(_LEVELS, name="ancestry-filtered", allows=_in_one_line, subsumption=False)

TEXTBOOK = (
    _LEVELS,
    replace(_LEVELS, name="set-of-support", support=True),
    replace(_ANCESTRY, name="linear", support=True),
    replace(_LEVELS, name="input", allows=_has_input),
    replace(_LEVELS, name="unit", allows=_has_unit),
    _ANCESTRY,
)

# Each strategy of the default schedule, and its share of the time.
SCHEDULE = {
    Strategy(name="superposition", goal_weight=1): 3.0,
    Strategy(name="backward", selection=unless_maximal, unsupported_weight=2): 2.0,
    Strategy(
        name="lightest", selection=rarest, age_ratio=20, variable_weight=2, goal_weight=1
    ): 2.0,
    Strategy(name="ordered", selection=None, by_predicate=True): 1.0,
    Strategy(name="goal-driven", selection=leftmost, goal_driven=True, unsupported_weight=3): 1.0,
}

# These go first when there are many clauses.
NARROW = {Strategy(name=f"within-{n}", goal_weight=1, reach=n): 40 / n for n in (2, 5)}

STRATEGIES = {strategy.name: strategy for strategy in (*SCHEDULE, *NARROW, *TEXTBOOK)}
