"""Local search on a tour: 2-opt, Or-opt and the other 3-opt moves, among near neighbours.

A tour is an array of cities, and `places` is its inverse. These run as Python or compiled.
"""

from __future__ import annotations

from zhice.optimize.space import Array


def beside(tour: Array, places: Array, city: int, way: int) -> int:
    """The next city if `way` is 1, and the one before if it is -1."""
    place = places[city] + way
    found: int = tour[place if place < len(tour) else 0]
    return found


def _between(places: Array, first: int, city: int, last: int, way: int) -> bool:
    """Whether one meets the city on going this way from `first` to `last`."""
    a, b, c = places[first] * way, places[city] * way, places[last] * way
    return bool(a <= b <= c if a <= c else b >= a or b <= c)


def _reverse(tour: Array, places: Array, before: int, first: int, last: int) -> None:
    """Reverse `first .. last`, which follows `before`; or the rest of the tour, if that is less."""
    size, i, j = len(tour), places[first], places[last]
    if (places[before] + 1) % size != i:
        i, j = j, i
    count = (j - i) % size + 1
    if 2 * count > size:
        i, j, count = (j + 1) % size, (i - 1) % size, size - count
    for _ in range(count // 2):
        tour[i], tour[j] = tour[j], tour[i]
        places[tour[i]], places[tour[j]] = i, j
        i = i + 1 if i + 1 < size else 0
        j = j - 1 if j else size - 1


def _move(
    tour: Array, places: Array, d: Array, near: Array, t1: int, way: int, one_way: bool, ends: Array
) -> bool:
    """Make a move that drops the edge from `t1`, if one gains, and note the cities it joins.

    Edges t1-t2, t3-t4 and t5-t6 give way to t2-t3, t4-t5 and t6-t1, as Lin and Kernighan name
    them. If roads are `one_way`, only the move that reverses nothing is tried.
    """
    t2 = beside(tour, places, t1, way)
    dropped = d[t2, t1]
    for i in range(near.shape[1]):
        t3 = near[t2, i]
        gain = dropped - d[t2, t3]
        if gain <= 0:
            break
        if t3 == beside(tour, places, t2, way):
            continue
        for turn in range(1 if one_way else -1, 2, 2):
            t4 = beside(tour, places, t3, way * turn)
            open_gain = gain + d[t4, t3]
            least = 1e-9 * (dropped + d[t4, t3])  # More than any rounding error.
            ends[0], ends[1], ends[2], ends[3], ends[4], ends[5] = t1, t2, t3, t4, t1, t1
            if turn < 0 and open_gain - d[t1, t4] > least:
                _reverse(tour, places, t1, t2, t4)
                return True
            for j in range(near.shape[1]):
                t5 = near[t4, j]
                left = open_gain - d[t4, t5]
                if left <= 0:
                    break
                inside = _between(places, t2, t5, t3 if turn > 0 else t4, way)
                if t5 in (t1, t3) or (turn > 0 and not inside):
                    continue
                for side in range(1 if one_way else -1, 2, 2):
                    t6 = beside(tour, places, t5, way * side)
                    if t6 in (t1, t4) or (turn < 0 and inside != (side > 0)):
                        continue
                    if left + d[t6, t5] - d[t6, t1] > least + 1e-9 * d[t6, t5]:
                        ends[4], ends[5] = t5, t6
                        _exchange(tour, places, ends, turn, side)
                        return True
    return False


def _exchange(tour: Array, places: Array, ends: Array, turn: int, side: int) -> None:
    t1, t2, t3, t4, t5, t6 = ends[0], ends[1], ends[2], ends[3], ends[4], ends[5]
    if turn < 0:
        _reverse(tour, places, t1, t2, t4)
        _reverse(tour, places, t1, t4, t6)
    elif side < 0:
        _reverse(tour, places, t1, t2, t6)
        _reverse(tour, places, t2, t5, t3)
    else:
        _reverse(tour, places, t1, t2, t3)
        _reverse(tour, places, t1, t3, t6)
        _reverse(tour, places, t3, t5, t2)


def improve(
    tour: Array, places: Array, d: Array, near: Array, one_way: bool, queue: Array, is_queued: Array
) -> None:
    """Make moves around the cities that are marked `is_queued`, until none gains."""
    size, head, count = len(tour), 0, 0
    ends = queue[size:]
    for city in range(size):
        queue[count] = city
        count += is_queued[city]
    while count:
        city = queue[head]
        head, count, is_queued[city] = (head + 1) % size, count - 1, False
        for way in range(-1, 0 if one_way else 2, 2):
            if not _move(tour, places, d, near, city, way, one_way, ends):
                continue
            if one_way and beside(tour, places, ends[0], way) != ends[5]:
                for place in range(size):  # The reversals have left the tour running backwards.
                    places[tour[place]] = size - 1 - place
                for other in range(size):
                    tour[places[other]] = other
            for end in ends:
                if not is_queued[end]:
                    queue[(head + count) % size], is_queued[end] = end, True
                    count += 1
            break
