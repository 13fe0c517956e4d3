"""Routes on a grid of open and blocked cells, and the Moving AI formats."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import inf
from typing import Any, NamedTuple, Unpack

from zhice.errors import ZhiceError
from zhice.search.problem import Packed, Problem
from zhice.search.result import Result
from zhice.search.strategies import RunOptions, astar

Cell = tuple[int, int]
Move = tuple[int, float]
# The root of 2 to 32 binary places: sums are exact, so equal routes tie and nothing is reopened.
DIAGONAL = round(2**32.5) / 2**32
_OPEN, _BLOCKED = ".GS", "@OTW#"
_CODES = bytes(chr(code) in _OPEN for code in range(256))


class _Field(NamedTuple):
    open: Any  # Row by row, with a blocked border.
    row: int
    goal: int
    diagonal: bool


def _distance(field: _Field, a: int, b: int) -> float:
    down, across = abs(a // field.row - b // field.row), abs(a % field.row - b % field.row)
    return down + across + ((DIAGONAL - 2) * min(down, across) if field.diagonal else 0.0)


def _estimate(field: _Field, cell: int) -> float:
    return _distance(field, cell, field.goal)


def _is_goal(field: _Field, cell: int) -> bool:
    return cell == field.goal


def _step(field: _Field, cell: int, across: int, down: int) -> Move:
    free = field.open
    clear = free[cell + across + down] & free[cell + across] & free[cell + down]
    if across and down:
        return cell + across + down, DIAGONAL if clear and field.diagonal else inf
    return cell + across + down, 1.0 if clear else inf


def _steps(field: _Field, cell: int, previous: int) -> tuple[Move, ...]:
    row = field.row
    return (
        _step(field, cell, -1, 0),
        _step(field, cell, 0, -row),
        _step(field, cell, 1, 0),
        _step(field, cell, 0, row),
        _step(field, cell, -1, -row),
        _step(field, cell, 1, -row),
        _step(field, cell, 1, row),
        _step(field, cell, -1, row),
    )


def _run(free: Any, goal: int, cell: int, way: int, side: int) -> int:
    """The number of steps to the goal or to just past a corner; 0 if a wall comes first."""
    steps, beside = 0, free[cell + side] | free[cell - side] << 1
    while free[cell + way]:
        cell += way
        steps += 1
        before, beside = beside, free[cell + side] | free[cell - side] << 1
        if beside & ~before or cell == goal:
            return steps
    return 0


def _jump(field: _Field, cell: int, across: int, down: int) -> Move:
    """Go one way to the next cell at which a shortest route may have to turn."""
    free, row, goal, way = field.open, field.row, field.goal, across + down
    slanted = across != 0 and down != 0
    if not slanted and (field.diagonal or down):
        steps = _run(free, goal, cell, way, 1 if down else row)
        return cell + steps * way, float(steps) if steps else inf
    # A diagonal, or with four ways a row, stops wherever a run that branches from it would.
    first, second, side = (down, across, row) if slanted else (row, -row, 1)
    cost = 0.0
    while free[cell + way] & free[cell + across] & free[cell + down]:
        cell += way
        cost += DIAGONAL if slanted else 1.0
        if cell == goal or _run(free, goal, cell, first, 1) or _run(free, goal, cell, second, side):
            return cell, cost
    return cell, inf


def _jumps(field: _Field, cell: int, previous: int) -> tuple[Move, ...]:
    """Jump point search (Harabor and Grastien, 2011), with no cutting of corners."""
    free, row = field.open, field.row
    x, y = _sign(cell % row - previous % row), _sign(cell // row - previous // row)
    # A route never turns back. From a straight run, it turns only round the end of a wall.
    behind, any_turn = cell - x - y * row, (x != 0) == (y != 0) or (x != 0 and not field.diagonal)
    left = x < 0 or (x == 0 and (any_turn or not free[behind - 1]))
    right = x > 0 or (x == 0 and (any_turn or not free[behind + 1]))
    up = y < 0 or (y == 0 and (any_turn or not free[behind - row]))
    down = y > 0 or (y == 0 and (any_turn or not free[behind + row]))
    no_move, slant = (cell, inf), field.diagonal
    return (
        _jump(field, cell, -1, 0) if left else no_move,
        _jump(field, cell, 0, -row) if up else no_move,
        _jump(field, cell, 1, 0) if right else no_move,
        _jump(field, cell, 0, row) if down else no_move,
        _jump(field, cell, -1, -row) if slant and left and up else no_move,
        _jump(field, cell, 1, -row) if slant and right and up else no_move,
        _jump(field, cell, 1, row) if slant and right and down else no_move,
        _jump(field, cell, -1, row) if slant and left and down else no_move,
    )


def _sign(number: int) -> int:
    return 1 if number > 0 else -1 if number < 0 else 0


class GridMap:
    """Cells are `(x, y)` from the top left. A diagonal step needs both cells beside it open.

    Rows are text, in which `.`, `G` and `S` are open and `@OTW#` blocked, or truths: true is open.

    >>> GridMap(["...", ".#.", "..."]).route((0, 0), (2, 1)).path
    [(0, 0), (1, 0), (2, 0), (2, 1)]
    """

    def __init__(self, rows: Sequence[Any]) -> None:
        self.height, self.width = len(rows), len(rows[0]) if len(rows) else 0
        lines = []
        for y, row in enumerate(rows):
            if len(row) != self.width:
                raise ZhiceError(f"row y={y} of the map has {len(row)} cells, not {self.width}")
            if not isinstance(row, str):
                lines.append(bytes(map(bool, row)))
            elif odd := re.search(f"[^{_OPEN}{_BLOCKED}]", row):
                kinds = f"open ({_OPEN}) nor blocked ({_BLOCKED})"
                raise ZhiceError(f"{odd[0]!r} at {odd.start()},{y} of the map is neither {kinds}")
            else:
                lines.append(row.encode().translate(_CODES))
        if not self.width:
            raise ZhiceError("the map has no cells")
        border = bytes(self.width + 3)
        self._open = bytearray(border + b"\0\0".join(lines) + border)

    @classmethod
    def parse(cls, text: str) -> GridMap:
        """A Moving AI map, with or without its header."""
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        marker = next((at for at, line in enumerate(lines[:8]) if line.lower() == "map"), -1)
        grid, header = cls(lines[marker + 1 :]), " ".join(lines[: marker + 1]).lower()
        for name, stated in re.findall(r"(height|width)\s+(\S+)", header):
            if stated != str(found := getattr(grid, name)):
                raise ZhiceError(f"the map's header gives a {name} of {stated}, but it is {found}")
        return grid

    def is_open(self, cell: Cell) -> bool:
        inside = 0 <= cell[0] < self.width and 0 <= cell[1] < self.height
        return inside and bool(self._open[self._pack(cell)])

    def _pack(self, cell: Cell) -> int:
        return int((cell[1] + 1) * (self.width + 2) + cell[0] + 1)

    def _unpack(self, index: int) -> Cell:
        y, x = divmod(index, self.width + 2)
        return x - 1, y - 1

    def problem(self, start: Cell, goal: Cell, *, diagonal: bool = True) -> Problem[Cell]:
        """The route a step at a time, for any strategy."""
        return self._problem(start, goal, diagonal, _steps)

    def _problem(self, start: Cell, goal: Cell, diagonal: bool, moves: Any) -> Problem[Cell]:
        blocked = ""
        for name, (x, y) in (("goal", goal), ("start", start)):
            if not (0 <= x < self.width and 0 <= y < self.height) or x % 1 or y % 1:
                last = f"{self.width - 1},{self.height - 1}"
                raise ZhiceError(f"the {name} {x},{y} is not a cell of the map, 0,0 to {last}")
            blocked = blocked if self.is_open((x, y)) else f"the {name} {x},{y} is blocked"
        packed = Packed(
            data=_Field(self._open, self.width + 2, self._pack(goal), bool(diagonal)),
            moves=moves,
            is_goal=_is_goal,
            heuristic=_estimate,
            branching=8,
            pack=self._pack,
            unpack=self._unpack,
        )
        start, goal = (start[0], start[1]), (goal[0], goal[1])
        return packed.problem(start, goal=goal, show="%d,%d".__mod__, impossible=blocked)

    def route(
        self, start: Cell, goal: Cell, *, diagonal: bool = True, **options: Unpack[RunOptions]
    ) -> Result[Cell]:
        """A shortest route, by A* over jumps. The counts are of jumps; the path has every cell."""
        found = astar(self._problem(start, goal, diagonal, _jumps), **options)
        if not found.path:
            return found
        path = found.path[:1]
        for (x, y), (to_x, to_y) in pairwise(found.path):
            across, down = _sign(to_x - x), _sign(to_y - y)
            while x != to_x or y != to_y:
                x, y = x + across, y + down
                path.append((x, y))
        return replace(found, path=path)


class Scenario(NamedTuple):
    start: Cell
    goal: Cell
    length: float


def parse_scenarios(text: str) -> list[Scenario]:
    """The lines of a Moving AI `.scen` file: bucket, map, its size, start, goal and length."""
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        if (words := line.split()) and words[0].lower() != "version":
            try:
                _, _, x, y, to_x, to_y = map(int, words[-7:-1])
                found.append(Scenario((x, y), (to_x, to_y), float(words[-1])))
            except ValueError:
                layout = "bucket, map, width, height, x, y, goal x, goal y, length"
                raise ZhiceError(f"line {number} of the scenarios is not: {layout}") from None
    return found
