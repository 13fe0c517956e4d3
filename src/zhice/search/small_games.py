"""Tic-tac-toe, splitting coins, and a game tree given by its leaves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from zhice.errors import ZhiceError
from zhice.search.games import Game

_LINES = [
    itemgetter(*map(int, line)) for line in ["012", "345", "678", "036", "147", "258", "048", "246"]
]
_TURNS = ["012345678", "630741852", "876543210", "258147036"]
_SYMMETRIES = [itemgetter(*map(int, s)) for t in _TURNS for s in (t, t[6:] + t[3:6] + t[:3])]
_MOST_COINS = 1000


def open_lines(board: str, player: str) -> int:
    other = "O" if player == "X" else "X"
    return sum(other not in line(board) for line in _LINES)


def tic_tac_toe(played: str = "") -> Game[str]:
    """Cells are numbered 1 to 9 as one reads. X is first.

    A position is worth the lines open to the player to move, less those open to the other.

    >>> game = tic_tac_toe("52")
    >>> game.start, game.evaluate(game.start)
    ('.O..X....', 2)
    """

    def players(board: str) -> tuple[str, str]:
        return ("X", "O") if board.count(".") % 2 else ("O", "X")

    def moves(board: str) -> list[str]:
        mark = players(board)[0]
        return [board[:at] + mark + board[at + 1 :] for at in range(9) if board[at] == "."]

    def outcome(board: str) -> int | None:
        three = (players(board)[1],) * 3
        if any(line(board) == three for line in _LINES):
            return -1
        return None if "." in board else 0

    def evaluate(board: str) -> int:
        own, other = players(board)
        return open_lines(board, own) - open_lines(board, other)

    def key(board: str) -> tuple[str, ...]:
        return min(tuple(turned(board)) for turned in _SYMMETRIES)

    def show(board: str) -> str:
        return "\n".join(" ".join(board[at : at + 3]) for at in (0, 3, 6))

    def cell(before: str, after: str) -> str:
        return next(str(at + 1) for at in range(9) if before[at] != after[at])

    game = Game("." * 9, moves, outcome, evaluate, key, show, cell)
    return game.after(c for c in played if c not in " ,")


def split_coins(coins: int = 7) -> Game[tuple[int, ...]]:
    """Grundy's game: split a pile into two unequal piles. Who cannot, loses."""
    if not 1 <= coins <= _MOST_COINS:
        raise ZhiceError(f"the pile has from 1 to {_MOST_COINS:,} coins, not {coins}")

    def moves(piles: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        for at, pile in enumerate(piles):
            for part in range(1, (pile + 1) // 2) if pile not in piles[:at] else ():
                rest = (*piles[:at], pile - part, part, *piles[at + 1 :])
                yield tuple(sorted(rest, reverse=True))

    def split(before: tuple[int, ...], after: tuple[int, ...]) -> str:
        return "+".join(map(str, (Counter(after) - Counter(before)).elements()))

    return Game(
        (coins,),
        moves,
        key=lambda piles: tuple(pile for pile in piles if pile > 2),  # The rest cannot be split.
        show=lambda piles: " ".join(map(str, piles)),
        name_move=split,
    )


def tree_game(tree: Sequence[Any]) -> Game[tuple[int, ...]]:
    """A tree of nested lists, whose leaves are values for MAX, who moves first.

    A position is the branches taken, counted from 1.
    """

    def node(position: tuple[int, ...]) -> Any:
        found: Any = tree
        for branch in position:
            found = found[branch - 1]
        return found

    def moves(position: tuple[int, ...]) -> list[tuple[int, ...]]:
        below = here if isinstance(here := node(position), list | tuple) else ()
        return [(*position, branch + 1) for branch in range(len(below))]

    def evaluate(position: tuple[int, ...]) -> float:
        if isinstance(leaf := node(position), int | float):
            return -leaf if len(position) % 2 else leaf
        if not moves(position):
            raise ZhiceError(f"the leaf {show(position)} is {leaf!r}, not a number")
        return 0

    def show(position: tuple[int, ...]) -> str:
        return ".".join(map(str, position)) or "root"

    return Game((), moves, lambda _: None, evaluate, show=show)
