"""A game of two players who take turns, and the answer to "what should I play?"."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple

from zhice.budget import Stop
from zhice.errors import ZhiceError, listing
from zhice.explain import Explanation
from zhice.search.problem import S
from zhice.search.result import counted, shown

MOST_PLIES = 1000
WIN = 10**12  # A win that is n plies away is worth WIN - n, so the quicker one is preferred.
DECIDED = WIN - 2 * MOST_PLIES


class PackedGame(NamedTuple):
    """For positions that are whole numbers from 0 to 2**63 - 1, in Python that Numba compiles.

    `candidates(position, out, at)` writes the moves worth trying, best first and at most
    `branching`, into `out` from `at`, and returns where they end. It may leave out a move only
    if another is at least as good. Giving this says that the game's own `outcome`, `evaluate`
    and `key` compile too.
    """

    candidates: Callable[[int, Any, int], int]
    branching: int


@dataclass(frozen=True)
class Game(Generic[S]):
    """Every value is for the player who is to move, and the players alternate.

    `moves` gives the next positions. `outcome` is 1, 0 or -1 for a game that is won, drawn or
    lost, and None while it goes on; without it, who cannot move loses. `evaluate` scores a
    position where the search ends with no outcome. `key` is equal for symmetric positions.
    """

    start: S
    moves: Callable[[S], Iterable[S]]
    outcome: Callable[[S], int | None] | None = None
    evaluate: Callable[[S], float] | None = None
    key: Callable[[S], Hashable] | None = None
    show: Callable[[S], str] = str
    name_move: Callable[[S, S], str] | None = None
    packed: PackedGame | None = None

    def result(self, position: S) -> int | None:
        if self.outcome:
            return self.outcome(position)
        for _ in self.moves(position):
            return None
        return -1

    def move_name(self, before: S, after: S) -> str:
        return self.name_move(before, after) if self.name_move else self.show(after)

    def legal(self, position: S) -> dict[str, S]:
        """Each move by its name; none if the game is over."""
        children = self.moves(position) if self.result(position) is None else ()
        return {self.move_name(position, child): child for child in children}

    def after(self, played: Iterable[str]) -> Game[S]:
        """The game that starts when the moves with these names have been made."""
        position = self.start
        for number, name in enumerate(played, 1):
            if name not in (legal := self.legal(position)):
                why = f"the choices are {listing(legal, 'or')}" if legal else "the game is over"
                raise ZhiceError(f"move {number}, {name!r}, cannot be played: {why}")
            position = legal[name]
        return replace(self, start=position)


def value_text(value: float) -> str:
    if abs(value) < DECIDED:
        return shown(value)
    plies = round(WIN - abs(value))
    return ("win" if value > 0 else "loss") + (f" in {counted(plies, 'move')}" if plies else "")


@dataclass(frozen=True)
class Decision(Generic[S]):
    """The `value` for the player to move, and the principal variation: `line`, from the start.

    They come from the deepest pass that was finished. The value is `exact` if it does not
    depend on where that pass was cut off.
    """

    game: Game[S] = field(repr=False)
    value: float
    line: list[S]
    depth: int
    exact: bool
    stop: Stop
    nodes: int
    seconds: float
    compiled: bool
    tree: Explanation | None = field(default=None, repr=False)

    @property
    def move(self) -> S | None:
        """The position to move to; None if the game is over."""
        return self.line[1] if len(self.line) > 1 else None

    @property
    def actions(self) -> list[str]:
        return list(map(self.game.move_name, self.line, self.line[1:]))

    @property
    def outcome(self) -> int | None:
        """1, 0 or -1 if best play is proved to win, to come out level or to lose."""
        if abs(self.value) >= DECIDED:
            return 1 if self.value > 0 else -1
        return 0 if self.exact and self.value == 0 else None

    @property
    def plies(self) -> int | None:
        """The moves of both players until a proved win or loss."""
        return round(WIN - abs(self.value)) if self.outcome else None

    @property
    def verdict(self) -> str:
        if self.outcome is not None:
            return value_text(self.value) if self.outcome else "draw"
        return f"value {shown(self.value)}" + ("" if self.exact else f" at depth {self.depth}")

    def to_dict(self) -> dict[str, Any]:
        names = ["verdict", "outcome", "plies", "exact", "nodes", "seconds", "compiled"]
        return {
            "move": next(iter(self.actions), None),
            "line": self.actions,
            "value": None if self.outcome else self.value,
            "stop": str(self.stop),
            **{name: getattr(self, name) for name in names},
        }

    def __str__(self) -> str:
        line = f": {', '.join(self.actions)}" if self.actions else ""
        return f"{self.verdict}{line} ({counted(self.nodes, 'node')})"
