"""Additive pattern tables for the fifteen-puzzle (Korf and Felner, 2002).

The tiles form three groups of five. A table holds the fewest moves of a group's own tiles that
bring it home from each placing, so the three values add. A second division into groups gives a
second sum, and the estimate is the larger.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from zhice.accel import Kernel, on_all_cores

_PLACINGS = 1 << 20
# Home cells in the order of a state's fields, for a blank whose home is the first cell.
_HOMES = (1, 2, 3, 6, 7, 4, 5, 8, 9, 12, 10, 11, 13, 14, 15)
# The fields of the second division, which mirrors the first in the diagonal.
_SECOND = tuple(_HOMES.index(home % 4 * 4 + home // 4) for home in _HOMES)


def estimate(board: Any, state: int) -> int:
    other = 0
    for field in range(15):
        other |= (state >> 4 * _SECOND[field] & 15) << 4 * field
    first = second = 0
    for group in range(3):
        first += board.table[group * _PLACINGS + (state >> 20 * group & _PLACINGS - 1)]
        second += board.table[(group + 3) * _PLACINGS + (other >> 20 * group & _PLACINGS - 1)]
    return max(first, second)


def _spread(cells: int) -> int:
    return (cells << 4 | cells >> 4 | (cells & 0x7777) << 1 | (cells & 0xEEEE) >> 1) & 0xFFFF


def _fill(table: Any, seen: Any, queue: Any, home: int, blank: int) -> None:
    """Breadth-first from home. The blank roams for free, so a node is a placing and a region."""
    queue[0], head, tail = home | blank << 20, 0, 1
    seen[home] = 1 << blank
    while head < tail:
        entry = queue[head]
        head += 1
        placing, moves, free = entry & _PLACINGS - 1, entry >> 24, 0xFFFF
        for shift in range(0, 20, 4):
            free ^= 1 << (placing >> shift & 15)
        region, before = 1 << (entry >> 20 & 15), 0
        while region != before:
            region, before = region | _spread(region) & free, region
        if seen[placing] >> 16 & region:
            continue
        if not seen[placing] >> 16:
            table[placing] = moves
        seen[placing] |= region | region << 16  # The low half is queued, and the high half done.
        for shift in range(0, 20, 4):
            cell = placing >> shift & 15
            for to in (cell - 4, cell - 1, cell + 1, cell + 4):
                if to >= 0 and (region & _spread(1 << cell)) >> to & 1:
                    child = placing + ((to - cell) << shift)
                    if not seen[child] >> cell & 1:
                        seen[child] |= 1 << cell
                        queue[tail] = child | cell << 20 | (moves + 1) << 24
                        tail += 1


_FILL = Kernel(_fill)


@lru_cache(2)
def build(blank: int) -> tuple[list[int], Any]:
    """The home cell of each field, and the six tables end to end."""
    import numpy as np

    flip = (3 if blank % 4 > 1 else 0) | (12 if blank > 7 else 0)  # To the blank's nearest corner.
    homes = [flip if home ^ flip == blank else home ^ flip for home in _HOMES]
    fields = homes + [homes[field] for field in _SECOND]
    tables = np.zeros((6, _PLACINGS), np.uint8)

    def fill(group: int) -> None:
        home = sum(fields[5 * group + at] << 4 * at for at in range(5))
        seen, queue = np.zeros(_PLACINGS, np.uint32), np.empty(524_160 * 11, np.int32)
        _FILL.compiled(tables[group], seen, queue, home, blank)

    list(on_all_cores(fill, range(6)))
    return homes, tables.ravel().data
