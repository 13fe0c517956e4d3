"""From the strengths of rules to one number: implication, aggregation and defuzzification.

Mamdani and Assilian (1975), "An experiment in linguistic synthesis with a fuzzy logic controller".
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import inf, nan, nextafter
from typing import Any

from zhice.accel import Kernel
from zhice.errors import LimitError, ZhiceError, listing
from zhice.fuzzy.norms import BOUNDED, MINIMUM, PRODUCT, SUM, s_norm, t_norm
from zhice.fuzzy.shapes import Membership, blend

METHODS = ("centroid", "bisector", "mean_of_maximum", "smallest_of_maximum", "largest_of_maximum")
_CENTROID, _BISECTOR, _MEAN, _SMALLEST, _LARGEST = range(5)
MAX_CELLS = 5_000_000  # The degrees that are tabulated, over all sets.
_CELLS, _CELLS_IN_A_SET = 1000, 200  # Where a curve must be sampled, and no resolution is given.


def _sample(active: Any, strengths: Any, sets: Any, degrees: Any, join: int, heights: Any) -> None:
    """Add the active sets, cell by cell, to the heights."""
    for j in active:
        strength, implication = strengths[j], sets[4 * j + 3]
        first, last, offset = sets[4 * j], sets[4 * j + 1], sets[4 * j + 2]
        if join == MINIMUM and implication == MINIMUM:  # The usual norms, spared their calls.
            for cell in range(first, last):
                degree = degrees[offset + cell]
                degree = degree if degree < strength else strength
                heights[cell] = degree if degree > heights[cell] else heights[cell]
        else:
            for cell in range(first, last):
                degree = t_norm(strength, degrees[offset + cell], implication)
                heights[cell] = s_norm(heights[cell], degree, join)


def _add_envelope(x: float, end: float, starts: Any, ends: Any, outline: Any) -> None:
    """Add the highest of some lines over x..end. Each that takes the lead ends higher."""
    xs, lefts, rights = outline
    lead, done = 0, 0.0
    for line in range(len(starts)):
        if starts[line] > starts[lead]:
            lead = line
    while lead >= 0:
        following, until = -1, 1.0
        for line in range(len(starts)):
            gap, gain = max(0.0, starts[lead] - starts[line]), ends[line] - ends[lead]
            if gain > 0.0 and gap / (gap + gain) < until:
                following, until = line, gap / (gap + gain)
        if until > done:
            xs.append(blend(x, end, until))
            lefts.append(blend(starts[lead], ends[lead], done))
            rights.append(blend(starts[lead], ends[lead], until))
            done = until
        lead = following


def _add_sum(x: float, end: float, left: float, right: float, most: float, outline: Any) -> None:
    xs, lefts, rights = outline
    if min(left, right) < most < max(left, right):
        xs.append(blend(x, end, (most - left) / (right - left)))
        lefts.append(min(left, most))
        rights.append(most)
        left = most
    xs.append(end)
    lefts.append(min(left, most))
    rights.append(min(right, most))


def _trace(
    active: Any, strengths: Any, cell: int, tables: Any, join: int, lines: Any, outline: Any
) -> None:
    """Add one cell's exact outline, cut wherever a set meets the level that clips it."""
    sets, edges, at_left, at_right = tables
    starts, ends = lines
    done = 0.0
    while done < 1.0:
        until = 1.0
        for j in active:
            if sets[4 * j] <= cell < sets[4 * j + 1] and sets[4 * j + 3] == MINIMUM:
                left, right = at_left[sets[4 * j + 2] + cell], at_right[sets[4 * j + 2] + cell]
                if left != right and done < (strengths[j] - left) / (right - left) < until:
                    until = (strengths[j] - left) / (right - left)
        starts.clear()
        ends.clear()
        for j in active:
            if sets[4 * j] <= cell < sets[4 * j + 1]:
                left, right = at_left[sets[4 * j + 2] + cell], at_right[sets[4 * j + 2] + cell]
                starts.append(t_norm(strengths[j], blend(left, right, done), sets[4 * j + 3]))
                ends.append(t_norm(strengths[j], blend(left, right, until), sets[4 * j + 3]))
        x = blend(edges[cell], edges[cell + 1], done)
        end = blend(edges[cell], edges[cell + 1], until)
        if join == MINIMUM and len(starts) > 1:
            _add_envelope(x, end, starts, ends, outline)
        else:
            _add_sum(x, end, sum(starts), sum(ends), 1.0 if join == BOUNDED else inf, outline)
        done = until


def _crisp(xs: Any, lefts: Any, rights: Any, pieces: Any, method: int, inset: float) -> float:
    """The number that stands for an outline, whose piece i runs from xs[i] to xs[i + 1]."""
    area = moment = 0.0
    for i in pieces:
        width, mean = xs[i + 1] - xs[i], (lefts[i] + rights[i]) * 0.5
        area += width * mean
        moment += width * (mean * (xs[i] + 0.5 * width) + width * (rights[i] - lefts[i]) * (1 / 12))
    if not area > 0.0:
        return nan
    if method == _CENTROID:
        return moment / area
    if method == _BISECTOR:  # Approached from both sides, so that a gap is split in its middle.
        low = _quantile(xs, lefts, rights, pieces, area * (0.5 - 1e-13))
        return (low + _quantile(xs, lefts, rights, pieces, area * (0.5 + 1e-13))) / 2
    return _maximum(xs, lefts, rights, pieces, method, inset)


def _quantile(xs: Any, lefts: Any, rights: Any, pieces: Any, rest: float) -> float:
    for i in pieces:
        width, left = xs[i + 1] - xs[i], lefts[i]
        area = width * (left + rights[i]) / 2
        if area >= rest:
            height = math.sqrt(max(0.0, left * left + 2 * rest * (rights[i] - left) / width))
            return xs[i] + 2 * rest / (left + height)  # type: ignore[no-any-return]
        rest -= area
    return nan


def _maximum(xs: Any, lefts: Any, rights: Any, pieces: Any, method: int, inset: float) -> float:
    top = 0.0
    for i in pieces:
        top = max(top, lefts[i], rights[i])
    top *= 1.0 - 1e-12
    smallest, largest, length, moment, peaks, total = inf, -inf, 0.0, 0.0, 0, 0.0
    for i in pieces:
        if max(lefts[i], rights[i]) >= top:
            low = blend(xs[i], xs[i + 1], inset if lefts[i] >= top else 1.0)
            high = blend(xs[i + 1], xs[i], inset if rights[i] >= top else 1.0)
            if min(lefts[i], rights[i]) >= top:
                length += xs[i + 1] - xs[i]
                moment += (xs[i + 1] - xs[i]) * (low + high) / 2
            if low > largest:
                peaks, total = peaks + 1, total + low
            smallest, largest = min(smallest, low), max(largest, high)
    if method == _MEAN:
        return moment / length if length > 1e-9 * (largest - smallest) else total / peaks
    return smallest if method == _SMALLEST else largest


@Kernel
def _defuzzify(
    cases: Any, results: Any, sets: Any, edges: Any, at_left: Any, at_right: Any, how: Any
) -> None:
    """Each set is four numbers: its first and last cell, its offset and its implication."""
    exact, join, method = how[0], how[1], how[2]
    active, heights = [0], [0.0] * (len(edges) - 1)
    lines, outline = ([0.0], [0.0]), ([0.0], [0.0], [0.0])
    for case in range(len(cases)):
        strengths, first, last = cases[case], len(heights), 0
        active.clear()
        for j in range(len(strengths)):
            if strengths[j] > 0.0 and sets[4 * j] < sets[4 * j + 1]:
                active.append(j)
                first, last = min(first, sets[4 * j]), max(last, sets[4 * j + 1])
        if exact:
            xs, lefts, rights = outline
            xs.clear()
            lefts.clear()
            rights.clear()
            xs.append(edges[first])
            for cell in range(first, last):
                tables = sets, edges, at_left, at_right
                _trace(active, strengths, cell, tables, join, lines, outline)
            results[case] = _crisp(xs, lefts, rights, range(len(lefts)), method, 0.0)
        else:
            for cell in range(first, last):
                heights[cell] = 0.0
            _sample(active, strengths, sets, at_left, join, heights)
            results[case] = _crisp(edges, heights, heights, range(first, last), method, 0.5)


class Defuzzifier:
    """Called with a strength for each set, it gives their number; NaN if they have no area.

    Straight-sided sets are integrated exactly, if they are clipped or scaled and then joined by
    max or a sum. Otherwise, or if a `resolution` is given, cells are sampled in their middles.

    >>> cheap, fair = Membership("triangle", (0, 5, 10)), Membership("triangle", (10, 15, 20))
    >>> round(Defuzzifier([cheap, fair], (0, 30))(1.0, 0.5), 6)
    9.285714
    """

    def __init__(
        self,
        sets: Sequence[Membership],
        universe: tuple[float, float],
        *,
        implications: Sequence[int] = (),
        aggregation: int = MINIMUM,
        method: str = "centroid",
        resolution: int | None = None,
    ) -> None:
        if method not in METHODS:
            raise ZhiceError(f"the method is {listing(METHODS, 'or')}, not {method!r}")
        self.sets, self.universe, self.aggregation = sets, universe, aggregation
        self.implications = implications or [MINIMUM] * len(sets)
        distinct = dict.fromkeys(sets)
        self.exact = (
            resolution is None
            and all(member.linear for member in distinct)
            and set(self.implications) <= {MINIMUM, PRODUCT}
            and aggregation in (MINIMUM, BOUNDED, SUM)
        )
        self._edges = self._cut(list(distinct), resolution)
        if len(self._edges) * len(distinct) > MAX_CELLS:
            raise LimitError(f"the terms times the resolution pass the limit of {MAX_CELLS:,}")
        self._how = [int(self.exact), aggregation, METHODS.index(method)]
        self.seconds = 5e-5 if self.exact else 1e-5 + 4e-7 * len(self._edges)
        self._spent = 0.0

    def __call__(self, *strengths: float) -> float:
        if len(strengths) != len(self.sets):
            raise ZhiceError(f"expected {len(self.sets)} strengths, not {len(strengths)}")
        self._spent += self.seconds
        run = _defuzzify.for_job(self._spent)
        if run is _defuzzify.python:
            results = [nan]
            run([strengths], results, *self._tables)
            return results[0]
        np, tables = self._arrays
        run(np.array([strengths], float), result := np.empty(1), *tables)
        return result.item()  # type: ignore[no-any-return]

    def batch(self, *strengths: Any) -> Any:
        """The numbers of many cases, from a column of strengths for each set."""
        np, tables = self._arrays
        cases = np.stack(strengths, axis=1, dtype=float)
        _defuzzify.compiled(cases, results := np.empty(len(cases)), *tables)
        return results

    def height(self, strengths: Sequence[float], x: float) -> float:
        """The degree of `x` in the aggregated set."""
        height = 0.0
        for member, strength, norm in zip(self.sets, strengths, self.implications, strict=True):
            if strength > 0:
                height = s_norm(height, t_norm(strength, member(x), norm), self.aggregation)
        return height

    def _cut(self, sets: Sequence[Membership], resolution: int | None) -> list[float]:
        low, high = map(float, self.universe)
        if resolution:
            return [blend(low, high, cell / resolution) for cell in range(resolution + 1)]
        edges = {low, high, *(float(mark) for member in sets for mark in member.landmarks)}
        if not self.exact:
            spans = [(min(s.landmarks), max(s.landmarks), _CELLS_IN_A_SET) for s in sets]
            for start, end, cells in [(low, high, _CELLS), *spans]:
                if cells == _CELLS or (end - start) / cells < (high - low) / _CELLS:
                    edges.update(blend(start, end, cell / cells) for cell in range(cells))
        return sorted(edge for edge in edges if low <= edge <= high)

    @cached_property
    def _tables(self) -> tuple[list[Any], ...]:
        at_left: list[float] = []
        at_right: list[float] = []
        places = {}
        for member in dict.fromkeys(self.sets):
            ends = [self._ends(member, a, b) for a, b in pairwise(self._edges)]
            cells = [cell for cell, pair in enumerate(ends) if any(pair)] or [0, -1]
            places[member] = cells[0], cells[-1] + 1, len(at_left)
            at_left += [left for left, _ in ends]
            at_right += [right for _, right in ends]
        pairs = zip(self.sets, self.implications, strict=True)
        sets = [number for member, norm in pairs for number in (*places[member], norm)]
        return sets, self._edges, at_left, at_right, self._how

    def _ends(self, member: Membership, a: float, b: float) -> tuple[float, float]:
        middle = member((a + b) / 2)
        if not self.exact:
            return middle, middle

        def inside(edge: float, toward: float) -> float:  # At an upright side the two differ.
            at, near = member(edge), member(nextafter(edge, toward))
            return at if abs(at - near) < 1e-6 else near

        return inside(a, b), inside(b, a)

    @cached_property
    def _arrays(self) -> tuple[Any, list[Any]]:
        import numpy as np

        kinds = (np.int64, float, float, float, np.int64)
        return np, [np.array(table, kind) for table, kind in zip(self._tables, kinds, strict=True)]
