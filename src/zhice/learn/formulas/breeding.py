"""Genetic programming. Each size has its own niche, so small formulas never die out."""

from __future__ import annotations

from math import inf
from typing import NamedTuple, cast

import numpy as np

from zhice.learn.formulas.programs import (
    CONSTANT,
    COS,
    SIN,
    SQUARE,
    VARIABLE,
    Array,
    Sample,
    arity,
    error,
    fit,
)

LONGEST, NICHE, MOST_GENES = 32, 8, 4
EXACT = 1e-22  # The squared error, as a share of the target's, that only rounding leaves.

# As NumPy integers, since Numba would compile a function afresh for each literal argument.
_ZERO, _FIT_STEPS = cast(int, np.int64(0)), cast(int, np.int64(4))

Rng = np.random.Generator


class Population(NamedTuple):
    """`programs[size, slot]` has the error `errors[size, slot]`; infinite, if it is empty."""

    programs: Array
    errors: Array


def empty_population() -> Population:
    shape = LONGEST + 1, NICHE
    return Population(np.zeros((*shape, LONGEST, 2)), np.full(shape, inf))


def _pick(rng: Rng, count: int) -> int:
    return int(rng.random() * count)


def _start(program: Array, root: int) -> int:
    """Where the subtree with this root begins."""
    wanted = arity(program[root, 0])
    while wanted:
        root -= 1
        wanted += arity(program[root, 0]) - 1
    return root


def _copy(source: Array, start: int, stop: int, to: Array, at: int) -> int:
    for node in range(stop - start):
        to[at + node, 0], to[at + node, 1] = source[start + node, 0], source[start + node, 1]
    return at + stop - start


def _operator(to: Array, at: int, choices: Array, rng: Rng) -> int:
    if not len(choices):
        return at
    to[at, 0] = choices[_pick(rng, len(choices))]
    return at + 1


def _grow(to: Array, at: int, leaves: int, variables: int, binary: Array, rng: Rng) -> int:
    """Write a random tree, and give where it ends."""
    for leaf in range(leaves):
        draw = rng.random()
        to[at, 0], to[at, 1] = VARIABLE, _pick(rng, variables)
        if draw < 0.22:
            to[at, 0], to[at, 1] = CONSTANT, 1.0 if draw < 0.13 else 6 * rng.random() - 3
        at = _operator(to, at + 1, binary, rng) if leaf else at + 1
    return at


def _vary(
    parent: Array, donor: Array, child: Array, variables: int, binary: Array, unary: Array, rng: Rng
) -> int:
    """Write a changed copy of the parent, and give its size."""
    size, kind = len(parent), rng.random()
    if not size or kind < 0.08:  # A new gene.
        start = stop = size
    else:
        stop = _pick(rng, size) + 1
        start = _start(parent, stop - 1)
    at = _copy(parent, _ZERO, start, child, _ZERO)
    if start < stop and kind < 0.12:  # One gene fewer.
        stop = size
        for _ in range(_pick(rng, _genes(parent))):
            stop = _start(parent, stop - 1)
        at = _copy(parent, _ZERO, _start(parent, stop - 1), child, _ZERO)
    elif start < stop and kind < 0.2:  # A part in place of the whole.
        root = start + _pick(rng, stop - start)
        at = _copy(parent, _start(parent, root), root + 1, child, at)
    elif start < stop and kind < 0.32:  # A function around it.
        at = _operator(child, _copy(parent, start, stop, child, at), unary, rng)
    elif stop - start > 1 and kind < 0.4:  # Another operator.
        choices = binary if parent[stop - 1, 0] < SQUARE else unary
        at = _operator(child, _copy(parent, start, stop - 1, child, at), choices, rng)
    else:  # Another tree, new or crossed over, in its place or joined to it.
        joins, is_first = kind >= 0.56, kind >= 0.74
        at = _copy(parent, start, stop if joins and is_first else start, child, at)
        if len(donor) and rng.random() < 0.3:
            root = _pick(rng, len(donor))
            at = _copy(donor, _start(donor, root), root + 1, child, at)
        else:
            leaves = 1 + int(3 * rng.random() ** 3) + (start == stop)
            at = _grow(child, at, leaves, variables, binary, rng)
            at = _operator(child, at, unary, rng) if rng.random() < 0.2 else at
        if joins and start < stop:
            at = _copy(parent, start, start if is_first else stop, child, at)
            at = _operator(child, at, binary, rng)
    return _copy(parent, stop, size, child, at)


def _genes(program: Array) -> int:
    count = 0
    for at in range(len(program)):
        count += 1 - arity(program[at, 0])
    return count


def _is_tidy(program: Array) -> bool:
    """Whether it is worth running: no operator on constants alone, and no wave inside a wave."""
    for at in range(1, len(program)):
        opcode = program[at, 0]
        if arity(opcode) and program[at - 1, 0] == CONSTANT == program[at - arity(opcode), 0]:
            return False
        if SIN <= opcode <= COS:
            for inner in range(_start(program, at), at):
                if SIN <= program[inner, 0] <= COS:
                    return False
    return 0 < _genes(program) <= MOST_GENES


def _parent(population: Population, longest: int, rng: Rng) -> Array:
    size, slot, rival = _pick(rng, longest + 1), _pick(rng, NICHE), _pick(rng, NICHE)
    slot = slot if population.errors[size, slot] <= population.errors[size, rival] else rival
    return population.programs[size, slot, : size if population.errors[size, slot] < inf else 0]


def breed(
    population: Population,
    sample: Sample,
    binary: Array,
    unary: Array,
    longest: int,
    runs: int,
    rng: Rng,
) -> None:
    """Spend this many runs on children of at most `longest` nodes, built of these opcodes."""
    programs, errors = population
    drafts, residuals = np.empty((2, 3 * LONGEST, 2)), np.empty(len(sample.target))
    while runs > 0:
        child, runs = _parent(population, longest, rng), runs - 1
        for change in range(3):
            donor = _parent(population, longest, rng) if rng.random() < 0.7 else child
            draft = drafts[change % 2]
            child = draft[: _vary(child, donor, draft, len(sample.x), binary, unary, rng)]
            if len(child) > longest or rng.random() > 0.4:
                break
        size = len(child)
        if size > longest or not _is_tidy(child):
            continue
        found, worst = error(child, sample, residuals), 0
        for slot in range(NICHE):
            if found < inf and abs(errors[size, slot] - found) <= 1e-7 * found:
                found = inf  # The same formula, in effect.
            worst = slot if errors[size, slot] > errors[size, worst] else worst
        # Fitting is dear, so it is mostly kept for those that come close without it.
        if found < inf and rng.random() < (0.5 if found < 1.5 * errors[size, worst] else 0.02):
            found, spent = fit(child, sample, _FIT_STEPS)
            runs -= spent
            for slot in range(NICHE):
                if abs(errors[size, slot] - found) <= 0.01 * found:
                    worst = slot  # Near twins compete with each other, which keeps variety.
        if found < errors[size, worst]:
            errors[size, worst] = found
            _copy(child, _ZERO, size, programs[size, worst], _ZERO)
