"""Connect Four on bitboards.

Each column takes seven bits: the stones of the player to move, and a 1 above the top stone.
"""

from __future__ import annotations

from typing import Any

from zhice.search.games import Game, PackedGame

_FLOOR = sum(1 << 7 * column for column in range(7))
_BOARD = _FLOOR * 63
_CENTRE_FIRST = (3, 2, 4, 1, 5, 0, 6)
_CENTRE, _MIDDLE = 63 << 21, (63 << 14) | (63 << 21) | (63 << 28)
_POSITION = (1 << 49) - 1


def _stones(position: int) -> int:
    """All the stones: everything under the top bit of each column."""
    under = position >> 1 & _BOARD
    under |= under >> 1 & _BOARD
    under |= under >> 2 & _FLOOR * 31
    return under | under >> 4 & _FLOOR * 7


def _count(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


def _threats(own: int, stones: int) -> int:
    """The empty cells that would make four in a row."""
    cells = own << 1 & own << 2 & own << 3
    for way in (6, 7, 8):
        behind, ahead = own << way, own >> way
        cells |= behind & behind << way & (behind << 2 * way | ahead)
        cells |= ahead & ahead >> way & (ahead >> 2 * way | behind)
    return cells & (_BOARD ^ stones)


def _outcome(position: int) -> int | None:
    stones = _stones(position)
    last = stones & ~position
    for way in (1, 6, 7, 8):
        pairs = last & last >> way
        if pairs & pairs >> 2 * way:
            return -1
    return 0 if stones == _BOARD else None


def _evaluate(position: int) -> float:
    """Threats, and stones near the centre."""
    stones = _stones(position)
    own, other = stones & position, stones & ~position
    threats = _count(_threats(own, stones)) - _count(_threats(other, stones))
    middle = _count(own & _MIDDLE) - _count(other & _MIDDLE)
    return 4.0 * threats + middle + _count(own & _CENTRE) - _count(other & _CENTRE)


def _key(position: int) -> int:
    """The smaller of the position and its mirror image."""
    mirror = position & 127 << 21
    for column in range(3):
        mask, across = 127 << 7 * column, 42 - 14 * column
        mirror |= (position & mask) << across | position >> across & mask
    return min(position, mirror)


def _after(position: int, stones: int, cell: int) -> int:
    return (stones & ~position) + (stones | cell) + _FLOOR


def _moves(position: int) -> list[int]:
    stones = _stones(position)
    cells = ((stones + _FLOOR) & 63 << 7 * column for column in range(7))
    return [_after(position, stones, cell) for cell in cells if cell]


def _candidates(position: int, out: Any, at: int) -> int:
    """A win; else the moves that do not lose at once, those that make most threats first."""
    stones = _stones(position)
    own, playable = stones & position, (stones + _FLOOR) & _BOARD
    wins, dangers = _threats(own, stones) & playable, _threats(stones ^ own, stones)
    needed = dangers & playable or playable
    safe = needed & ~(dangers >> 1)
    if wins or not safe & (safe - 1):
        only = wins or safe or needed
        out[at] = _after(position, stones, only & -only)
        return at + 1
    end = at
    for column in _CENTRE_FIRST:
        cell = safe & 63 << 7 * column
        if cell:
            rank, place = _count(_threats(own | cell, stones | cell)), end
            while place > at and out[place - 1] >> 49 < rank:
                out[place] = out[place - 1]
                place -= 1
            out[place] = rank << 49 | _after(position, stones, cell)
            end += 1
    for place in range(at, end):
        out[place] &= _POSITION
    return end


def _show(position: int) -> str:
    stones = _stones(position)
    marks = "XO" if _count(stones) % 2 else "OX"

    def mark(bit: int) -> str:
        return marks[position >> bit & 1] if stones >> bit & 1 else "."

    rows = [" ".join(mark(7 * column + row) for column in range(7)) for row in range(5, -1, -1)]
    return "\n".join([*rows, "1 2 3 4 5 6 7"])


def _column(before: int, after: int) -> str:
    return str((_stones(before) ^ _stones(after)).bit_length() // 7 + 1)


def connect_four(played: str = "") -> Game[int]:
    """The game after these moves, which are columns from 1 to 7.

    >>> game = connect_four("121212")
    >>> game.result(game.legal(game.start)["1"])
    -1
    """
    packed = PackedGame(_candidates, 7)
    game = Game(_FLOOR, _moves, _outcome, _evaluate, _key, _show, _column, packed)
    return game.after(c for c in played if c not in " ,")
