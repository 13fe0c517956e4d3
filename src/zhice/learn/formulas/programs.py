"""Formulas as postfix programs: running them, and fitting their constants.

A program has a row (opcode, number) for each node, and may leave several columns, its *genes*.
Building a tape for each of a million candidates would cost more than running them, so this small
machine applies the operator table's functions itself.
"""

from __future__ import annotations

from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhice.expr.operators import (
    absolute,
    add,
    cosine,
    divide,
    exponential,
    logarithm,
    multiply,
    power,
    sine,
    square_root,
    subtract,
)

Array = NDArray[Any]

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER = range(5)
SQUARE, SQRT, EXP, LOG, SIN, COS, ABS = range(5, 12)
FIXED, CONSTANT, VARIABLE = range(12, 15)  # Fitting leaves a fixed number as it is.

# How the genes give the target: as a weighted sum, as a product of powers, or as they are.
SUM, PRODUCT, PLAIN = range(3)

DEPTH = 24


class Sample(NamedTuple):
    """Rows to fit. `x` has a row for each variable.

    `basis` is an orthonormal basis of the terms that every formula has for free, and `target` is
    what they leave unexplained. Both are weighted and, for a product, are of logarithms.
    """

    x: Array
    target: Array
    weights: Array
    basis: Array
    link: int
    stack: Array


def arity(opcode: float) -> int:
    return 2 if opcode < SQUARE else 1 if opcode < FIXED else 0


def run(program: Array, x: Array, stack: Array) -> int:
    """Leave each gene's values in a row of the stack, and give their count; -1 if it fails."""
    top, rows = -1, x.shape[1]
    for at in range(len(program)):
        opcode, number = program[at, 0], program[at, 1]
        top += 1 - arity(opcode)
        if top + 1 >= len(stack):
            return -1
        a, b = stack[top], stack[top + 1]
        if opcode == VARIABLE:
            for i in range(rows):
                a[i] = x[int(number), i]
        elif opcode >= FIXED:
            for i in range(rows):
                a[i] = number
        elif opcode == MULTIPLY:
            for i in range(rows):
                a[i] = multiply(a[i], b[i])
        elif opcode == DIVIDE:
            for i in range(rows):
                a[i] = divide(a[i], b[i])
        elif opcode == ADD:
            for i in range(rows):
                a[i] = add(a[i], b[i])
        elif opcode == SUBTRACT:
            for i in range(rows):
                a[i] = subtract(a[i], b[i])
        elif opcode == SQUARE:
            for i in range(rows):
                a[i] = multiply(a[i], a[i])
        else:
            for i in range(rows):
                a[i] = _costly(opcode, a[i], b[i])
                if a[i] != a[i]:
                    return -1
    return top + 1


def _costly(opcode: float, a: float, b: float) -> float:
    if opcode == SQRT:
        return square_root(a)
    if EXP <= opcode <= LOG:
        return exponential(a) if opcode == EXP else logarithm(a)
    if SIN <= opcode <= COS:
        return sine(a) if opcode == SIN else cosine(a)
    return power(a, b) if opcode == POWER else absolute(a)


def _dot(a: Array, b: Array) -> float:
    # Four sums, since the compiler may not reorder one.
    p = q = r = s = 0.0
    for quarter in range(len(a) // 4):
        i = 4 * quarter
        p, q = p + a[i] * b[i], q + a[i + 1] * b[i + 1]
        r, s = r + a[i + 2] * b[i + 2], s + a[i + 3] * b[i + 3]
    for i in range(len(a) // 4 * 4, len(a)):
        p += a[i] * b[i]
    return p + q + r + s


def _project_out(a: Array, unit: Array) -> None:
    share = _dot(a, unit)
    for i in range(len(a)):
        a[i] -= share * unit[i]


def error(program: Array, sample: Sample, residuals: Array) -> float:
    """The sum of squares that least squares on the genes leaves; infinite if a gene is no use."""
    x, target, weights, basis, link, stack = sample
    genes = run(program, x, stack)
    if genes < 0:
        return inf
    for i in range(len(target)):
        residuals[i] = target[i] - stack[0, i] * weights[i] if link == PLAIN else target[i]
    for gene in range(0 if link == PLAIN else genes):
        column = stack[gene]
        for i in range(len(column) if link == PRODUCT else 0):
            column[i] = logarithm(abs(column[i]) + 1e-300)
        for i in range(len(column)):
            column[i] *= weights[i]
        before = _dot(column, column)
        for known in range(len(basis)):
            _project_out(column, basis[known])
        for known in range(gene):
            _project_out(column, stack[known])
        left = _dot(column, column)
        if not 1e-14 * before + (1e-14 if link == PRODUCT else 0.0) < left < inf:
            return inf
        scale = 1 / sqrt(left)
        for i in range(len(column)):
            column[i] *= scale
        _project_out(residuals, column)
    total = _dot(residuals, residuals)
    return total if total == total else inf


def fit(program: Array, sample: Sample, steps: int) -> tuple[float, int]:
    """Improve the constants in place, by Levenberg-Marquardt. Gives the error, and the runs made.

    The genes' weights are solved for at each run, which is Golub and Pereyra's variable projection.
    """
    count, free = 0, np.empty(len(program), np.int64)
    for at in range(len(program)):
        free[count] = at
        count += program[at, 0] == CONSTANT
    work = np.empty((count + 2, len(sample.target)))
    system, kept = np.empty((count, count + 1)), np.empty(count)
    residuals, trial = work[count], work[count + 1]
    best, runs, damping = error(program, sample, residuals), 1, 1e-4
    for _ in range(steps if count and best < inf else 0):
        for j in range(count):
            kept[j] = program[free[j], 1]
            nudge = 1e-7 * abs(kept[j]) + 1e-30 + 1e-9 * (kept[j] == 0)
            program[free[j], 1] += nudge
            moves = error(program, sample, work[j]) < inf
            program[free[j], 1] = kept[j]
            for i in range(len(trial)):
                work[j, i] = (residuals[i] - work[j, i]) / nudge if moves else 0.0
        runs, found = runs + count, inf
        for _ in range(3):
            _solve(work, system, damping)
            for j in range(count):
                program[free[j], 1] = kept[j] + system[j, count]
            runs, found = runs + 1, error(program, sample, trial)
            damping *= 0.03 if found < best else 60.0
            if found < best:
                break
        if not found < best:
            for j in range(count):
                program[free[j], 1] = kept[j]
            break
        for i in range(len(trial)):
            residuals[i] = trial[i]
        best, gain = found, 1 - found / best
        if gain < 0.3 / steps**2:
            break
    return best, runs


def _solve(work: Array, system: Array, damping: float) -> None:
    """The damped normal equations, by Gauss-Jordan. The step ends in the last column."""
    count = len(system)
    for j in range(count):
        for k in range(count + 1):
            system[j, k] = _dot(work[j], work[k])
        system[j, j] = system[j, j] * (1 + damping) + 1e-300
    for j in range(count):
        for k in range(count, j - 1, -1):
            system[j, k] /= system[j, j]
        for other in range(count):
            for k in range(count, j - 1 if other != j else count, -1):
                system[other, k] -= system[other, j] * system[j, k]
