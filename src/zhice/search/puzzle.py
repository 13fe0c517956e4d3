"""Sliding puzzles. A packed state holds the cell of each tile, in a field of a few bits."""

from __future__ import annotations

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from math import inf, isqrt
from typing import Any, NamedTuple

from zhice.errors import LimitError, ZhiceError, listing
from zhice.search.problem import Packed, Problem

Tiles = tuple[int, ...]
HEURISTICS = ("misplaced", "manhattan", "patterns")
_MOST_CELLS = 100
_FAR = 24  # From this Manhattan distance on, building pattern tables tends to repay itself.


class _Board(NamedTuple):
    width: int
    cells: int
    bits: int
    ones: int  # The lowest bit of each field.
    fold: int
    all_cells: int  # The exclusive or of all cell numbers.
    goal: int
    table: Any


def _slide(
    board: _Board, state: int, previous: int, blank: int, cell: int, inside: bool
) -> tuple[int, float]:
    if not inside:
        return state, inf
    high = board.ones << (board.bits - 1)
    low, differs = high - board.ones, state ^ (cell * board.ones)
    field = (~(((differs & low) + low) | differs) & high) >> (board.bits - 1)
    child = state + (blank - cell) * field
    return child, inf if child == previous else 1.0


def _moves(board: _Board, state: int, previous: int) -> tuple[tuple[int, float], ...]:
    # The blank is on the one cell that no field names.
    folded, shift, width = state, board.fold, board.width
    while shift >= board.bits:
        folded ^= folded >> shift
        shift >>= 1
    blank = (folded & ((1 << board.bits) - 1)) ^ board.all_cells
    column = blank % width
    return (
        _slide(board, state, previous, blank, blank - 1, column > 0),
        _slide(board, state, previous, blank, blank - width, blank >= width),
        _slide(board, state, previous, blank, blank + 1, column < width - 1),
        _slide(board, state, previous, blank, blank + width, blank + width < board.cells),
    )


def _is_goal(board: _Board, state: int) -> bool:
    return state == board.goal


def _by_tile(board: _Board, state: int) -> int:
    total, row, bits, table = 0, 0, board.bits, board.table
    size = 1 << bits
    while row < len(table):
        total += table[row + (state & size - 1)]
        state, row = state >> bits, row + size
    return total


def read_tiles(text: str) -> tuple[Tiles, int | None]:
    """The tiles, and the width if rows are marked. The blank is 0 or `_`.

    >>> read_tiles("12/_3"), read_tiles("1, 2, 0, 3")
    (((1, 2, 0, 3), 2), ((1, 2, 0, 3), None))
    """
    lines = [line.strip() for line in re.split(r"[/;\n]", text) if line.strip()]
    spaced = any(re.search(r"[\s,，]", line) for line in lines)
    rows = [re.findall(r"[^\s,，]+" if spaced else ".", line) for line in lines]
    words = ["0" if word in ("_", ".", "*") else word for row in rows for word in row]
    if wrong := [word for word in words if not word.isdecimal() or len(word) > 3]:
        raise ZhiceError(f"{wrong[0][:20]!r} is not a tile; write a board as 283/1_4/765")
    if len(set(map(len, rows))) > 1:
        raise ZhiceError(f"the rows of the board have {listing(map(len, rows))} tiles")
    return tuple(map(int, words)), len(rows[0]) if len(rows) > 1 else None


def _tiles(board: str | Sequence[Any]) -> tuple[Tiles, int | None]:
    if not isinstance(board, str):
        rows = [row if hasattr(row, "__len__") else None for row in board]
        flat = any(row is None for row in rows)
        board = "/".join(" ".join(map(str, row)) for row in ([board] if flat else board))
    tiles, width = read_tiles(board)
    if len(tiles) > _MOST_CELLS:
        raise LimitError(f"a sliding puzzle has at most {_MOST_CELLS} cells")
    if lacking := sorted(set(range(max(len(tiles), 1))) - set(tiles)):
        names = listing(tile or "the blank" for tile in lacking)
        raise ZhiceError(f"a board of {len(tiles)} cells needs each tile once, but lacks {names}")
    return tiles, width


def sliding_puzzle(
    start: str | Sequence[Any],
    goal: str | Sequence[Any] | None = None,
    *,
    width: int | None = None,
    heuristic: str | None = None,
) -> Problem[Tiles]:
    """The blank, 0, tries left, up, right and down. By default the goal is 1, 2, ... and the blank.

    The default heuristic is "manhattan", or "patterns" for a well-mixed 4 x 4 board.

    >>> puzzle = sliding_puzzle("283/164/7_5", "123/8_4/765")
    >>> puzzle.heuristic(puzzle.start)
    5
    """
    tiles, start_width = _tiles(start)
    cells = len(tiles)
    target, goal_width = ((*range(1, cells), 0), None) if goal is None else _tiles(goal)
    widths = {given for given in (width, start_width, goal_width) if given is not None}
    if len(target) != cells or len(widths) > 1:
        raise ZhiceError("the start and the goal are boards of different shapes")
    wide = widths.pop() if widths else isqrt(cells) * (isqrt(cells) ** 2 == cells)
    if wide < 2 or cells % wide or cells < 2 * wide:
        raise ZhiceError("a board is at least 2 x 2; unless it is square, mark its rows with /")
    if heuristic is None:
        far = sum(_apart(tiles.index(t), target.index(t), wide) for t in range(1, cells)) >= _FAR
        heuristic = "patterns" if far and (cells, wide) == (16, 4) else "manhattan"
    solvable = _solvable(tiles, target, wide)
    names = {-1: "left", -wide: "up", 1: "right", wide: "down"}

    def show(state: Tiles) -> str:
        texts, gap = [str(tile or "_") for tile in state], " " * (cells > 10)
        return "/".join(gap.join(texts[at : at + wide]) for at in range(0, cells, wide))

    packed = _packed(
        target, wide, heuristic if solvable or heuristic != "patterns" else "manhattan"
    )
    return packed.problem(
        tiles,
        goal=target,
        show=show,
        name_move=lambda before, after: names[after.index(0) - before.index(0)],
        impossible="" if solvable else f"the start and the goal, {show(target)}, differ in parity",
    )


def _apart(a: int, b: int, width: int) -> int:
    return abs(a // width - b // width) + abs(a % width - b % width)


def _solvable(tiles: Tiles, goal: Tiles, width: int) -> bool:
    """Each move is one swap and one step of the blank, so the two parities stay together."""
    homes = [goal.index(tile) for tile in tiles]
    swaps = sum(a > b for at, a in enumerate(homes) for b in homes[at:])
    return swaps % 2 == _apart(tiles.index(0), goal.index(0), width) % 2


@lru_cache(8)
def _packed(goal: Tiles, width: int, heuristic: str) -> Packed[Tiles]:
    cells = len(goal)
    bits, homes = max(4, (cells - 1).bit_length()), [at for at in range(cells) if goal[at]]
    estimate: Any = _by_tile
    if heuristic not in HEURISTICS:
        raise ZhiceError(f"the heuristic is {listing(HEURISTICS, 'or')}, not {heuristic!r}")
    if heuristic == "patterns":
        if (cells, width) != (16, 4):
            raise ZhiceError("pattern tables are for 4 x 4 boards")
        from zhice.search import patterns

        (homes, table), estimate = patterns.build(goal.index(0)), patterns.estimate
    else:
        most = 1 if heuristic == "misplaced" else cells
        away = (min(most, _apart(at, home, width)) for home in homes for at in range(1 << bits))
        table = array("B", away)
    fields, mask = [(goal[home], bits * at) for at, home in enumerate(homes)], (1 << bits) - 1

    def pack(tiles: Tiles) -> int:
        return sum(tiles.index(tile) << shift for tile, shift in fields)

    def unpack(state: int) -> Tiles:
        tiles = [0] * cells
        for tile, shift in fields:
            tiles[state >> shift & mask] = tile
        return tuple(tiles)

    ones = sum(1 << (bits * field) for field in range(cells - 1))
    all_cells = (cells - 1, 1, cells, 0)[(cells - 1) % 4]
    fold = bits << ((cells - 2).bit_length() - 1)
    return Packed(
        data=_Board(width, cells, bits, ones, fold, all_cells, pack(goal), table),
        moves=_moves,
        is_goal=_is_goal,
        heuristic=estimate,
        branching=4,
        pack=pack,
        unpack=unpack,
        fits=cells <= 16,
    )
