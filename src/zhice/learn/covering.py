"""Michalski's AQ: take a seed, build its star, keep the best rule in it, and repeat."""

from __future__ import annotations

from typing import Any

import numpy as np

from zhice.errors import LimitError
from zhice.explain import Step
from zhice.learn.coding import Array, Examples, Rented, as_bits, as_flags, as_places
from zhice.learn.lists import foil_gain
from zhice.learn.rules import Conditions, RuleList, Settings, cover, listed
from zhice.learn.splits import TINY, tally
from zhice.learn.writing import describe

MOST_RULES = 5000


def _excluded(seed: Any, negative: Any, size: int, ordered: bool) -> tuple[int, int]:
    """The range of codes to give up, so as to keep the seed and lose the negative example."""
    if not (ordered and negative):
        return negative, negative + 1
    if not seed:
        return 1, size
    middle = (seed + negative + 1) // 2
    return (middle, size) if negative > seed else (1, middle)


def _star(
    codes: Array, y: Array, rows: Array, seed: int, sizes: Array, ordered: Array, beam: int
) -> Array:
    """The codes allowed by the best rule found that covers the seed and no negative row.

    Each rule in the star is extended against its nearest negative row, in every way that keeps
    the seed, and the `beam` best go on.
    """
    width, positives = 1, 0
    for size in sizes:
        width = max(width, size)
    for row in rows:
        positives += int(y[row])
    best = np.ones((len(sizes), width), np.bool_)
    star, most, share = [(best, rows)], 0, positives / len(rows)
    while len(star):
        merits, moves = np.full(beam, -np.inf), np.zeros((beam, 4), np.int64)
        for place in range(len(star)):
            allowed, covered = star[place]
            counts, negative = tally(codes, y, covered, width, 2), _nearest(codes, y, covered, seed)
            for a in range(len(sizes) if negative >= 0 else 0):
                ours, theirs = np.int64(codes[seed, a]), np.int64(codes[negative, a])
                if ours == theirs:
                    continue
                low, high = _excluded(ours, theirs, sizes[a], ordered[a])
                right, wrong = 0, 0
                for code in range(sizes[a]):
                    if not low <= code < high:
                        right, wrong = right + counts[a, code, 1], wrong + counts[a, code, 0]
                merit, worst = foil_gain(right, wrong, share), 0
                if right > most and not wrong:
                    best, most = allowed.copy(), right
                    best[a, low:high] = False
                for slot in range(beam):
                    worst = slot if merits[slot] < merits[worst] else worst
                    if abs(merits[slot] - merit) < TINY:
                        right = 0  # Most likely the same rule, reached another way.
                if right > most and merit > merits[worst]:
                    merits[worst] = merit
                    moves[worst, 0], moves[worst, 1] = place, a
                    moves[worst, 2], moves[worst, 3] = low, high
        star = [_narrowed(codes, star, moves[s]) for s in range(beam) if merits[s] > -np.inf]
    return best


def _nearest(codes: Array, y: Array, rows: Array, seed: int) -> int:
    """The negative row that differs from the seed in fewest attributes, or -1."""
    nearest, least = -1, codes.shape[1] + 1
    for row in rows:
        if not y[row]:
            distance = 0
            for a in range(codes.shape[1]):
                distance += int(codes[row, a] != codes[seed, a])
            if distance < least:
                nearest, least = row, distance
    return nearest


def _narrowed(codes: Array, star: list[tuple[Array, Array]], move: Array) -> tuple[Array, Array]:
    allowed, rows, kept = star[move[0]][0].copy(), star[move[0]][1].copy(), 0
    allowed[move[1], move[2] : move[3]] = False
    for row in rows:
        rows[kept] = row
        kept += int(allowed[move[1], codes[row, move[1]]])
    return allowed, rows[:kept]


_STAR = Rented(_star)


def covering(examples: Examples, settings: Settings) -> RuleList:
    """A cover of each class against all the others. Rules that cover more rows come first."""
    random, rules = np.random.default_rng(settings.seed), list[Conditions]()
    sound = _uncontradicted(examples)
    for label, members in enumerate(examples.of_class):
        y, left, negatives = (examples.y == label).view(np.uint8), members & sound, sound & ~members
        found: list[Conditions] = []
        while left and negatives:
            seed = int(random.choice(as_places(left, len(y))))
            rows = as_places(left | negatives, len(y))
            allowed = _STAR.for_cells(10 * settings.beam * len(rows) * len(examples.sizes))(
                examples.codes, y, rows, seed, examples.sizes, examples.ordered, settings.beam
            )
            found.append(rule := _trimmed(examples, allowed, negatives, settings.max_conditions))
            covered = cover(examples, rule) & left
            left ^= covered
            if settings.observe:
                text = f"The seed in row {seed + 1} is {examples.target.values[label]}. The best of"
                text += f" its star covers {covered.bit_count()} more: {describe(examples, rule)}"
                settings.observe(Step(text))
            if len(rules) + len(found) > MOST_RULES:
                raise LimitError(
                    f"covering every row exactly takes over {MOST_RULES:,} rules; "
                    "the table is noisy, so use a method that prunes, such as list or c45"
                )
        rules += _needed(examples, found, members & sound)
    rules.sort(key=lambda rule: -cover(examples, rule).bit_count())
    return RuleList("aq", listed(examples, rules, settings))


def _uncontradicted(examples: Examples) -> int:
    """The rows whose class is the commonest among the rows with the same codes."""
    votes = np.zeros((examples.alike.max() + 1, len(examples.target.values)), np.int32)
    np.add.at(votes, (examples.alike, examples.y), 1)
    return as_bits(votes.argmax(axis=1)[examples.alike] == examples.y)


def _trimmed(examples: Examples, allowed: Array, negatives: int, most: int | None) -> Conditions:
    """Without the conditions that later ones made needless, nor any past the limit."""
    rule = {
        a: as_bits(allowed[a, : examples.sizes[a]])
        for a in np.flatnonzero(~allowed.all(axis=1)).tolist()
    }
    while len(rule) > 1:
        shorter = [{a: codes for a, codes in rule.items() if a != dropped} for dropped in rule]
        admitted = [(cover(examples, rival) & negatives).bit_count() for rival in shorter]
        if min(admitted) and len(rule) <= (most or len(rule)):
            break
        rule = shorter[admitted.index(min(admitted))]
    return rule


def _needed(examples: Examples, rules: list[Conditions], members: int) -> list[Conditions]:
    """Without the rules whose rows the others cover."""
    covers = [as_flags(cover(examples, rule) & members, len(examples)) for rule in rules]
    times, kept = sum(covers, np.zeros(len(examples), np.int32)), []
    for rule, rows in sorted(zip(rules, covers, strict=True), key=lambda pair: pair[1].sum()):
        if (times[rows] > 1).all():
            times -= rows
        else:
            kept.append(rule)
    return kept
