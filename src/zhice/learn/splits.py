"""The best way to divide some rows: the inner loop of every tree. Runs as Python or compiled."""

from __future__ import annotations

from math import log2

import numpy as np

from zhice.learn.coding import Array

FIRST, GAIN, RATIO, CAPACITY = range(4)  # How an attribute is chosen.
TINY = 1e-9
_X_LOG_X = np.arange(4096) * np.log2(np.maximum(np.arange(4096), 1))


def x_log_x(count: int) -> float:
    return _X_LOG_X[count] if count < len(_X_LOG_X) else count * log2(count)


def total(counts: Array) -> int:
    found = 0
    for place in range(len(counts)):
        found += counts[place]
    return found


def bits(counts: Array) -> float:
    """The entropy of these class counts, times their total."""
    found = x_log_x(total(counts))
    for label in range(len(counts)):
        found -= x_log_x(counts[label])
    return found


def tally(codes: Array, y: Array, rows: Array, width: int, classes: int) -> Array:
    """The rows counted by attribute, code and class."""
    counts = np.zeros((codes.shape[1], width, classes), np.int64)
    for row in rows:
        label = y[row]
        for attribute in range(codes.shape[1]):
            counts[attribute, codes[row, attribute], label] += 1
    return counts


def present(counts: Array, first: int, size: int, order: Array) -> int:
    """Put in `order` the codes from `first` that some row has, and give how many there are."""
    found = 0
    for code in range(first, size):
        if total(counts[code]):
            order[found] = code
            found += 1
    return found


def sort_by_share(counts: Array, label: int, order: Array, length: int) -> None:
    """Order the codes by the share of their rows that have this class, highest first."""
    for place in range(1, length):
        code, hole = order[place], place
        share = counts[code, label] / total(counts[code])
        while (
            hole and counts[order[hole - 1], label] < share * total(counts[order[hole - 1]]) - TINY
        ):
            order[hole] = order[hole - 1]
            hole -= 1
        order[hole] = code


def best_cut(
    counts: Array, order: Array, length: int, whole: Array, left: Array, fewest: int
) -> tuple[float, int]:
    """The least bits left by moving the first codes in `order` to `left`, and how many move."""
    least, moved, rows = np.inf, 0, total(whole)
    for place in range(length):
        remaining, taken = 0.0, 0
        for label in range(len(whole)):
            left[label] += counts[order[place], label]
            taken += left[label]
            remaining -= x_log_x(left[label]) + x_log_x(whole[label] - left[label])
        remaining += x_log_x(taken) + x_log_x(rows - taken)
        if fewest <= taken <= rows - fewest and remaining < least - TINY:
            least, moved = remaining, place + 1
    return least, moved


def cut_numbers(
    counts: Array, size: int, whole: Array, fewest: int, order: Array, branch: Array
) -> float:
    """Two branches, with the missing rows on the better side. Gives the bits to name the cut."""
    length, least = present(counts, 1, size, order), np.inf
    left = np.zeros(len(whole), np.int64)
    for missing_left in range(2 if total(counts[0]) else 1):
        for label in range(len(whole)):
            left[label] = counts[0, label] * missing_left
        remaining, moved = best_cut(counts, order, length, whole, left, fewest)
        if remaining < least - TINY:
            least = remaining
            last = (order[moved - 1] + order[moved] - 1) // 2 if moved < length else size
            for code in range(1, size):
                branch[code] = code > last
            branch[0] = 1 - missing_left if total(counts[0]) else -1
    return log2(max(1, length - 1))


def group_values(
    counts: Array, size: int, whole: Array, fewest: int, order: Array, branch: Array
) -> float:
    """Two groups of values: the best cut of their order by some class's share."""
    length, least = present(counts, 0, size, order), np.inf
    left = np.zeros(len(whole), np.int64)
    for label in range(len(whole) if length > 1 else 0):
        if whole[label]:
            sort_by_share(counts, label, order, length)
            left[:] = 0
            remaining, moved = best_cut(counts, order, length, whole, left, fewest)
            if remaining < least - TINY:
                least = remaining
                for place in range(length):
                    branch[order[place]] = place >= moved
    return max(0.0, length - 2.0) / 2


def each_value(counts: Array, size: int, fewest: int, branch: Array) -> None:
    """A branch for each value that has enough rows, and then one for the missing rows."""
    branches = 0
    for place in range(size):
        if total(counts[(place + 1) % size]) >= fewest:
            branch[(place + 1) % size] = branches
            branches += 1


def branch_counts(counts: Array, size: int, branch: Array) -> Array:
    """Each branch's class counts. Codes that have no branch join the one with most rows."""
    branches = 1
    for code in range(size):
        branches = max(branches, branch[code] + 1)
    table, widest = np.zeros((branches, counts.shape[1]), np.int64), 0
    for are_strays in range(2):
        for code in range(size):
            if (branch[code] < 0) == are_strays:
                branch[code] = widest if are_strays else branch[code]
                for label in range(counts.shape[1]):
                    table[branch[code], label] += counts[code, label]
        for other in range(branches):
            if total(table[other]) > total(table[widest]):
                widest = other
    return table


def capacity(table: Array, whole: Array) -> float:
    """The capacity in bits of the channel from class to branch, by Blahut and Arimoto's method.

    It is the gain under the best prior, so it does not depend on how common each class is.
    """
    prior, output, low = np.zeros(len(whole)), np.zeros(len(table)), 0.0
    for label in range(len(whole)):
        prior[label] = 1.0 if whole[label] else 0.0
    scale = float(total(prior))
    for _ in range(200):
        for branch in range(len(table)):
            output[branch] = 0.0
            for label in range(len(whole)):
                output[branch] += prior[label] / scale * table[branch, label] / max(1, whole[label])
        high, rescale = 0.0, 0.0
        for label in range(len(whole)):
            divergence = 0.0
            for branch in range(len(table)):
                if table[branch, label]:
                    chance = table[branch, label] / whole[label]
                    divergence += chance * log2(chance / output[branch])
            prior[label] *= 2.0**divergence / scale
            high, rescale = max(high, divergence), rescale + prior[label]
        scale, low = rescale, log2(rescale)
        if high - low < 1e-3:
            break
    return low


def divide(
    codes: Array,
    y: Array,
    rows: Array,
    whole: Array,
    sizes: Array,
    ordered: Array,
    criterion: int,
    grouped: bool,
    pruned: bool,
    toll: float,
    fewest: int,
) -> tuple[int, Array, Array, Array]:
    """The best attribute or -1; its branch for each code; their class counts; and all the scores.

    An attribute's scores are its entropy after the split, its gain and its merit. `rows` is left
    in the order of the branches. In a `pruned` tree, a split must gain `toll` bits, and those that
    name its cut.
    """
    width = 1
    for size in sizes:
        width = max(width, size)
    counts, before = tally(codes, y, rows, width, len(whole)), bits(whole)
    branches = np.full((len(sizes), width), -1, np.int64)
    scores, order = np.full((len(sizes), 3), np.nan), np.zeros(width, np.int64)
    # C4.5 asks for two branches of two rows, and more of a cut among many numbers.
    least = max(fewest, 2 if pruned else 1)
    least_cut = max(least, min(25, len(rows) // (10 * len(whole))) if pruned else 1)
    gains, usable = 0.0, 0
    for a in range(len(sizes)):
        cost = 0.0
        if ordered[a]:
            cost = cut_numbers(counts[a], sizes[a], whole, least_cut, order, branches[a])
        elif grouped:
            cost = group_values(counts[a], sizes[a], whole, least, order, branches[a])
        else:
            each_value(counts[a], sizes[a], fewest, branches[a])
        table = branch_counts(counts[a], sizes[a], branches[a])
        after, spread, large = 0.0, x_log_x(len(rows)), 0
        for branch in range(len(table)):
            after += bits(table[branch])
            spread -= x_log_x(total(table[branch]))
            large += total(table[branch]) >= least
        gain = before - after - (cost + toll if pruned else 0.0)
        if large >= 2 and (gain > TINY or not pruned):
            merit = gain / len(rows) if criterion == GAIN else gain / spread
            if criterion == CAPACITY:
                merit = capacity(table, whole)
            scores[a, 0], scores[a, 1] = after / len(rows), gain / len(rows)
            scores[a, 2] = -a if criterion == FIRST else merit
            gains, usable = gains + scores[a, 1], usable + 1
    best, floor = -1, gains / usable - 1e-3 if criterion == RATIO and usable else -1.0
    for a in range(len(sizes)):
        if scores[a, 1] >= floor and (best < 0 or scores[a, 2] > scores[best, 2] + TINY):
            best = a
    if best < 0:
        return best, order, counts[0], scores
    table = branch_counts(counts[best], sizes[best], branches[best])
    gather(codes, best, rows, branches[best], table)
    return best, branches[best], table, scores


def gather(codes: Array, attribute: int, rows: Array, branch: Array, table: Array) -> None:
    starts = np.zeros(len(table), np.int64)
    for place in range(1, len(table)):
        starts[place] = starts[place - 1] + total(table[place - 1])
    for row in rows.copy():
        taken = branch[codes[row, attribute]]
        rows[starts[taken]] = row
        starts[taken] += 1
