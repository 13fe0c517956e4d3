"""Means-ends analysis: reduce a difference by its key operator."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from zhice.budget import Budget, Stop
from zhice.errors import ZhiceError
from zhice.explain import Explanation, Observer, Step
from zhice.search.running import DEFAULT_BUDGET

State = frozenset[Hashable]
_DEEPEST = 300


class Operator(NamedTuple):
    """It applies where all that it `needs` holds. Differences are tried in the order given."""

    name: str
    needs: Collection[Hashable] = ()
    adds: Collection[Hashable] = ()
    removes: Collection[Hashable] = ()


@dataclass(frozen=True)
class Means:
    """The operators to apply, and the tree of differences that led to them.

    The method is not complete, and its plan may not be the shortest: `Stop.STUCK` says only that
    no key operator led to the goal.
    """

    stop: Stop
    actions: list[str] | None = None
    state: State | None = None
    tree: Explanation | None = None

    def __bool__(self) -> bool:
        return self.actions is not None


class _Halt(Exception):
    pass


def means_ends(
    start: Iterable[Hashable],
    goal: Iterable[Hashable],
    operators: Iterable[Operator],
    *,
    budget: Budget = DEFAULT_BUDGET,
    observe: Observer | None = None,
) -> Means:
    """Pick a missing fact and an operator that adds it; meet its needs, apply it, and go on.

    >>> steps = [Operator("open", ["unlocked"], ["open"]), Operator("unlock", [], ["unlocked"])]
    >>> means_ends([], ["open"], steps).actions
    ['unlock', 'open']
    """
    operators, meter, tried, stop = list(operators), budget.start(), 0, Stop.STUCK
    for facts in (start, goal, *(part for operator in operators for part in operator[1:])):
        if isinstance(facts, str):
            raise ZhiceError(f"give facts as a list, such as [{facts!r}], and not as one text")

    def achieve(
        state: State, wanted: Sequence[Hashable], pending: State, been: frozenset[State], depth: int
    ) -> Iterator[tuple[State, list[str], list[Explanation]]]:
        nonlocal tried, stop
        if not (missing := [fact for fact in wanted if fact not in state]):
            yield state, [], []
        elif depth > _DEEPEST:
            stop = Stop.DEPTH
        elif pending.isdisjoint(missing):  # Or a fact would be needed for its own sake.
            for fact, key in ((f, key) for f in missing for key in operators if f in key.adds):
                if limit := meter.exceeded(count=tried):
                    raise _Halt(limit)
                tried += 1
                text = f"to get {fact}: {key.name}"
                if observe:
                    observe(Step(f"Difference: {fact}; key operator: {key.name}"))
                needs = achieve(
                    state, [*key.needs], pending | {fact}, frozenset([state]), depth + 1
                )
                for ready, before, why in needs:
                    after = ready.difference(key.removes).union(key.adds)
                    if after not in been:
                        tree = Explanation(text, tuple(why), "operator")
                        onward = achieve(after, wanted, pending, been | {after}, depth + 1)
                        for end, rest, trees in onward:
                            yield end, [*before, key.name, *rest], [tree, *trees]

    first, wanted = frozenset(start), list(goal)
    try:
        for end, actions, trees in achieve(first, wanted, frozenset(), frozenset([first]), 0):
            tree = Explanation(", ".join(map(str, wanted)), tuple(trees), "goal", "true")
            return Means(Stop.FOUND, actions, end, tree)
    except _Halt as halt:
        stop = halt.args[0]
    return Means(stop)
