"""A state space as a few plain functions, and its packed form for compiled runs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from math import inf
from operator import call
from reprlib import repr as brief
from typing import Any, Generic, NamedTuple, TypeVar

from zhice.errors import ZhiceError

S = TypeVar("S", bound=Hashable)
Moves = Callable[[S], Iterable[tuple[S, float]]]


def no_estimate(state: object) -> float:
    return 0


@dataclass(frozen=True)
class Problem(Generic[S]):
    """`moves(state)` yields `(next state, cost)`. States must be hashable, and nothing more.

    A bidirectional search needs the `goal` and `moves_back`. `show` and `name_move` are for
    people. `impossible` gives the reason, where it is known beforehand that there is no path.
    """

    start: S
    moves: Moves[S]
    is_goal: Callable[[S], bool]
    heuristic: Callable[[S], float] = no_estimate
    goal: S | None = None
    moves_back: Moves[S] | None = None
    show: Callable[[S], str] = str
    name_move: Callable[[S, S], str] | None = None
    impossible: str = ""
    packed: Packed[S] | None = None


@dataclass(frozen=True, kw_only=True)
class Packed(Generic[S]):
    """A state space on whole numbers from 0 to 2**63 - 1, in the Python that Numba compiles.

    Each function first takes `data`, a named tuple of numbers and arrays. `moves(data, state,
    previous)` gives a tuple or a list of at most `branching` pairs `(state, float cost)`, in which
    an infinite cost means no move. `previous` is the state before, or at the start the state
    itself. If the states are wider than 63 bits, `fits` keeps the search in Python.
    """

    data: Any
    moves: Callable[[Any, int, int], Iterable[tuple[int, float]]]
    is_goal: Callable[[Any, int], bool]
    heuristic: Callable[[Any, int], float]
    branching: int
    pack: Callable[[S], int]
    unpack: Callable[[int], S]
    fits: bool = True

    def problem(self, start: S, *, goal: S | None = None, **more: Any) -> Problem[S]:
        """The problem on unpacked states. Give a `goal` only if each move can be undone."""
        data, pack = self.data, self.pack

        def moves(state: S) -> list[tuple[S, float]]:
            found = self.moves(data, code := pack(state), code)
            return [(self.unpack(child), cost) for child, cost in found if cost != inf]

        return Problem(
            start,
            moves,
            lambda state: self.is_goal(data, pack(state)),
            lambda state: self.heuristic(data, pack(state)),
            goal,
            None if goal is None else moves,
            packed=self,
            **more,
        )


class Space(NamedTuple):
    """A problem as the loops see it: three functions, and the first argument of each.

    For a plain problem that argument is the user's function, so one loop serves both kinds.
    """

    start: Any
    functions: tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]
    data: tuple[Any, Any, Any]
    unpack: Callable[[Any], Any]


def space_of(problem: Problem[S], compiled: bool) -> Space:
    if (packed := problem.packed) is None:
        plain = (problem.moves, problem.is_goal, problem.heuristic)
        return Space(problem.start, (_plain_moves, call, call), plain, lambda state: state)
    functions, data = (packed.moves, packed.is_goal, packed.heuristic), packed.data
    if compiled:
        import numpy as np

        data = data._make(x if isinstance(x, int | float | tuple) else np.asarray(x) for x in data)
    return Space(packed.pack(problem.start), functions, (data, data, data), packed.unpack)


def _plain_moves(moves: Moves[S], state: S, previous: S) -> Iterable[tuple[S, float]]:
    return moves(state)


def check_hashable(state: object) -> None:
    try:
        hash(state)
    except TypeError as error:
        raise ZhiceError(
            f"the state {brief(state)} cannot be remembered ({error}); "
            "use a tuple for a list or an array, and a frozenset for a set"
        ) from None


def _at_least(number: Any, low: float) -> bool:
    try:
        return bool(number >= low)
    except (TypeError, ValueError):
        return False


def check_cost(cost: object, what: str) -> None:
    if not _at_least(cost, 0):
        raise ZhiceError(f"{what} costs {brief(cost)}; a cost must be a number, and not negative")


def checked_estimate(heuristic: Callable[[S], float], state: S) -> float:
    if not _at_least(estimate := heuristic(state), -inf):
        raise ZhiceError(f"the heuristic gives {brief(estimate)} for {brief(state)}, not a number")
    return estimate


def checked_moves(moves: Moves[S], state: S) -> list[tuple[S, float]]:
    """The moves from a state, or an error that says what is wrong with one."""
    if not isinstance(given := moves(state), Iterable):
        raise ZhiceError(f"moves({brief(state)}) gives {brief(given)}, not (state, cost) pairs")
    found = list(given)
    for move in found:
        if not isinstance(move, tuple | list) or len(move) != 2:
            raise ZhiceError(f"moves({brief(state)}) gives {brief(move)}, not a (state, cost) pair")
        check_hashable(move[0])
        if not _at_least(move[1], 0):
            check_cost(move[1], f"the move from {brief(state)} to {brief(move[0])}")
    return [move for move in found if move[1] < inf]


def diagnose(problem: Problem[S], suspects: Iterable[S]) -> None:
    """The fast loops check little. When one fails, this looks again at the states it was on."""
    for state in suspects:
        for child, _ in checked_moves(problem.moves, state):
            checked_estimate(problem.heuristic, child)
