"""Small classic state spaces: Hanoi, the monkey, coins and a salesman's tour."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from zhice.errors import LimitError, ZhiceError
from zhice.search.and_or import Reduction
from zhice.search.problem import Packed, Problem, check_cost

_MOST_DISCS, _MOST_CITIES = 31, 25
Pegs = tuple[int, ...]
Tour = tuple[int, int]


class _Tower(NamedTuple):
    ones: int  # A disc's peg, from 1 to 3, takes two bits. These are the low ones.


def _top(tower: _Tower, state: int, peg: int) -> int:
    """The low bit of the smallest disc on a peg; 0 if it is empty."""
    differs = state ^ peg * tower.ones
    discs = ~(differs | differs >> 1) & tower.ones
    return discs & -discs


def _between(tower: _Tower, state: int, a: int, b: int) -> tuple[int, float]:
    on_a, on_b = _top(tower, state, a), _top(tower, state, b)
    disc = min(on_a, on_b) or on_a | on_b
    return state ^ (a ^ b) * disc, 1.0 if disc else inf


def _disc_moves(tower: _Tower, state: int, previous: int) -> tuple[tuple[int, float], ...]:
    return _between(tower, state, 1, 2), _between(tower, state, 1, 3), _between(tower, state, 2, 3)


def _all_moved(tower: _Tower, state: int) -> bool:
    return state == 3 * tower.ones


def _discs_left(tower: _Tower, state: int) -> int:
    left, count = tower.ones & ~(state & state >> 1), 0
    while left:
        left &= left - 1
        count += 1
    return count


def hanoi(discs: int = 3) -> Problem[Pegs]:
    """From peg 1 to peg 3. A state lists the peg of each disc, the largest disc first."""
    if not 1 <= discs <= _MOST_DISCS:
        raise ZhiceError(f"the tower has from 1 to {_MOST_DISCS} discs, not {discs}")
    shifts = range(2 * discs - 2, -1, -2)

    def name_move(before: Pegs, after: Pegs) -> str:
        at = next(at for at in range(discs) if before[at] != after[at])
        return f"disc {discs - at} to peg {after[at]}"

    packed: Packed[Pegs] = Packed(
        data=_Tower(4**discs // 3),
        moves=_disc_moves,
        is_goal=_all_moved,
        heuristic=_discs_left,
        branching=3,
        pack=lambda pegs: sum(peg << shift for peg, shift in zip(pegs, shifts, strict=True)),
        unpack=lambda state: tuple(state >> shift & 3 for shift in shifts),
    )
    return packed.problem((1,) * discs, goal=(3,) * discs, show=_joined, name_move=name_move)


def hanoi_reduction(discs: int = 3) -> Reduction[tuple[Pegs, Pegs]]:
    """To move the largest disc that must move: clear the way, move it, and bring the rest."""

    def reduce(task: tuple[Pegs, Pegs]) -> Iterator[tuple[list[tuple[Pegs, Pegs]], int]]:
        start, goal = task
        at = next(at for at in range(discs) if start[at] != goal[at])
        aside = (6 - start[at] - goal[at],) * (discs - at - 1)
        before, after = start[: at + 1] + aside, goal[: at + 1] + aside
        yield [(start, before), (before, after), (after, goal)], 0

    tower = hanoi(discs)
    return Reduction(
        (tower.start, (3,) * discs),
        reduce,
        lambda task: any(state == task[1] for state, _ in tower.moves(task[0])),
        show=lambda task: f"({_joined(task[0])}→{_joined(task[1])})",
    )


def _joined(pegs: Pegs) -> str:
    return "".join(map(str, pegs))


class Room(NamedTuple):
    monkey: str
    box: str
    on_box: bool = False
    has_bananas: bool = False

    def __str__(self) -> str:
        where = "on the box" if self.on_box else f"at {self.monkey}"
        return f"monkey {where}{' with the bananas' * self.has_bananas}; box at {self.box}"


def monkey_and_bananas(monkey: str = "a", box: str = "b", bananas: str = "c") -> Problem[Room]:
    """The monkey can reach the bananas only from the top of the box."""

    def acts(room: Room) -> Iterator[tuple[str, Room]]:
        if room.on_box:
            if room.box == bananas and not room.has_bananas:
                yield "grasp", room._replace(has_bananas=True)
            return
        elsewhere = sorted({monkey, box, bananas} - {room.monkey})
        yield from ((f"go to {place}", Room(place, room.box)) for place in elsewhere)
        if room.monkey == room.box:
            yield from ((f"push to {place}", Room(place, place)) for place in elsewhere)
            yield "climb", room._replace(on_box=True)

    return Problem(
        Room(monkey, box),
        lambda room: [(after, 1) for _, after in acts(room)],
        lambda room: room.has_bananas,
        name_move=lambda before, after: next(name for name, to in acts(before) if to == after),
    )


def coins(start: str = "THT", goal: str = "TTT", flips: int = 3) -> Problem[tuple[str, int]]:
    """Turn one coin at a time, exactly `flips` times. A state is the faces and the flips left."""
    start, goal = start.upper(), goal.upper()
    if not start or len(start) != len(goal) or set(start + goal) - set("HT") or flips < 0:
        raise ZhiceError("give two equally long rows of H and T, and no fewer than 0 flips")

    def moves(state: tuple[str, int]) -> Iterator[tuple[tuple[str, int], int]]:
        faces, left = state
        for at, face in enumerate(faces if left else ""):
            yield (faces[:at] + ("T" if face == "H" else "H") + faces[at + 1 :], left - 1), 1

    def differing(a: str, b: str) -> list[int]:
        return [at + 1 for at in range(len(a)) if a[at] != b[at]]

    return Problem(
        (start, flips),
        moves,
        lambda state: state == (goal, 0),
        lambda state: state[1] if len(differing(state[0], goal)) <= state[1] else inf,
        show=lambda state: f"{state[0]} ({state[1]} left)",
        name_move=lambda before, after: f"flip coin {differing(before[0], after[0])[0]}",
    )


def check_tour_size(cities: int) -> None:
    if cities > _MOST_CITIES:
        raise LimitError(f"an exact tour has at most {_MOST_CITIES} cities, not {cities:,}")


def salesman(distances: Sequence[Sequence[float]], names: Sequence[str] = ()) -> Problem[Tour]:
    """The shortest round trip from the first city. An infinite distance means no road.

    A state is the city, and the set of those still to be entered as bits. The heuristic is a
    spanning tree of the unvisited cities, and the cheapest ways into it and home from it.
    """
    check_tour_size(count := len(distances))
    names = list(names) or [str(city + 1) for city in range(count)]
    if count < 2 or {len(names), *map(len, distances)} != {count}:
        raise ZhiceError("a tour needs a square table of distances between two or more cities")
    for a, row in enumerate(distances):
        for b, distance in enumerate(row):
            check_cost(distance, f"the road from {names[a]} to {names[b]}")
    road = [[float(distance) for distance in row] for row in distances]

    def unvisited(left: int) -> list[int]:
        return [city for city in range(1, count) if left >> city & 1]

    def moves(state: Tour) -> list[tuple[Tour, float]]:
        here, left = state
        onward = unvisited(left) or [0] * left
        return [((city, left ^ 1 << city), road[here][city]) for city in onward]

    @cache
    def tree_and_home(left: int) -> float:
        last, *others = cities = unvisited(left)
        total, reach = min(road[city][0] for city in cities), dict.fromkeys(others, inf)
        while reach:
            reach = {c: min(d, road[last][c], road[c][last]) for c, d in reach.items()}
            last = min(reach, key=reach.__getitem__)
            total += reach.pop(last)
        return total

    def heuristic(state: Tour) -> float:
        here, left = state
        if left < 2:
            return road[here][0] if left else 0
        return min(road[here][city] for city in unvisited(left)) + tree_and_home(left)

    return Problem(
        (0, 2**count - 1),
        moves,
        lambda state: not state[1],
        heuristic,
        show=lambda state: f"{names[state[0]]} ({state[1].bit_count()} to go)",
        name_move=lambda _, after: f"to {names[after[0]]}",
    )
