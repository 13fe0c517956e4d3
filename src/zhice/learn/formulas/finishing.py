"""From genes to a whole formula: needless terms dropped, and constants fitted and made round."""

from __future__ import annotations

from itertools import combinations
from math import inf, log
from typing import Any

import numpy as np

from zhice.learn.formulas.breeding import EXACT
from zhice.learn.formulas.programs import (
    ABS,
    ADD,
    CONSTANT,
    FIXED,
    MULTIPLY,
    POWER,
    PRODUCT,
    VARIABLE,
    Array,
    Sample,
    arity,
)
from zhice.learn.formulas.samples import fit, free_variables, linked, values, weights_of


def _is_as_good(found: float, before: float, rows: int, nodes: float = 1) -> bool:
    """Whether the error grew no more than this many nodes are worth, by Schwarz's criterion."""
    return found <= before * (1 + nodes * log(rows) / rows) + EXACT


def whole_formula(genes: Array, link: int, x: Array, y: Array) -> Array:
    """A program that gives the target itself, with the weight of each term written in."""
    heights = np.cumsum([1 - arity(opcode) for opcode in genes[:, 0]], dtype=int)
    ends = [
        np.flatnonzero(heights == h + 1)[-1] + 1 for h in range(heights[-1] if len(genes) else 0)
    ]
    parts = [np.array([[VARIABLE, v]], float) for v in free_variables(x, link)]
    columns = values(genes, x)
    assert columns is not None  # They were judged on these rows.
    columns = np.vstack([x[free_variables(x, link)], columns])
    parts += np.split(genes, ends)[: len(ends)]
    kept, weights = _needed(linked(columns, link), linked(y, link), weights_of(y, link))
    constant, terms = weights.pop(0) if 0 in kept else 0.0, [k - 1 for k in kept if k]
    if link != PRODUCT:
        nodes: list[Any] = [[(CONSTANT if 0 in kept else FIXED, constant)]]
        for term, weight in zip(terms, weights, strict=True):
            nodes += [parts[term], [(CONSTANT, weight), (MULTIPLY, 0), (ADD, 0)]]
        return np.vstack(nodes).astype(float)
    # Logarithms say nothing of signs: a factor keeps its own only if that explains the target's.
    powers = dict(zip(terms, weights, strict=True))
    mixed = [term for term in terms if columns[term].min() < 0 < columns[term].max()]
    odd = [term for term in mixed if abs(powers[term] % 2 - 1) < 0.25]
    choices = [list(some) for n in (len(odd), 0, 1, 2) for some in combinations(odd[:12], n)]
    signed = max(choices, key=lambda some: abs(np.sign(columns[some]).prod(axis=0) @ y))
    sign = np.sign(np.sign(columns[signed]).prod(axis=0) @ y) or 1
    nodes = [[(CONSTANT, sign * np.exp(min(constant, 700)))]]
    for term, exponent in powers.items():
        base: list[tuple[int, float]] = (
            [(FIXED, -1), (MULTIPLY, 0)] if columns[term].min() < 0 else []
        )
        power = [(ABS, 0)] if term in mixed else base
        power = [(FIXED, round(exponent))] if term in signed else [*power, (CONSTANT, exponent)]
        nodes += [parts[term], [*power, (POWER, 0), (MULTIPLY, 0)]]
    return np.vstack(nodes).astype(float)


def _needed(columns: Array, y: Array, weights: Array) -> tuple[list[int], list[float]]:
    """Backward elimination. Column 0 is the constant, and the others follow it."""
    design = np.vstack([np.ones(len(y)), columns, y]) * weights
    scales = np.linalg.norm(design, axis=1) + 1e-300
    small = np.asarray(
        np.linalg.qr((design / scales[:, None]).T, "r")
    )  # The same fits, in few rows.

    def solved(kept: list[int]) -> tuple[float, Array]:
        found = np.linalg.lstsq(small[:, kept], small[:, -1])[0]
        return float(np.square(small[:, kept] @ found - small[:, -1]).sum()), found

    kept = list(range(len(columns) + 1))
    while kept:
        before, found = solved(kept)
        # What each column alone accounts for, from the inverse of the normal equations.
        doubts = np.square(np.linalg.pinv(small[:, kept], rcond=1e-15)).sum(axis=1)
        fewer = kept.copy()
        del fewer[int((found**2 / (doubts + 1e-300)).argmin())]
        if not _is_as_good(solved(fewer)[0], before, len(y), 2):
            break
        kept = fewer
    return kept, (solved(kept)[1] * scales[-1] / scales[kept]).tolist()


def rounded(program: Array, few: Sample, many: Sample) -> Array:
    """The program with each constant as simple as the data allow."""
    simple = _Simplifier(program, few)
    halves = np.rint(2 * simple.program[:, 1]) / 2
    for at in sorted(simple.free(), key=lambda at: abs(simple.program[at, 1] - halves[at])):
        if abs(simple.program[at, 1] - halves[at]) < 0.15:
            simple.accepts(at, halves[at], steps=4)
    for at in simple.free()[:0:-1]:  # Some only repeat what another can say.
        simple.accepts(at, np.sign(simple.program[at, 1]), steps=6 if simple.error < 1e-8 else 2)
    simple = _Simplifier(simple.program, many)
    for at in simple.free():
        shorter = (float(f"{simple.program[at, 1]:.{digits}g}") for digits in range(2, 13))
        any(simple.accepts(at, number, nodes=0.1) for number in shorter)
    return simple.program


class _Simplifier:
    def __init__(self, program: Array, sample: Sample) -> None:
        self.program, self.sample = program.copy(), sample
        self.error, _ = fit.compiled(self.program, sample, 8)

    def free(self) -> list[int]:
        return [int(at) for at in np.flatnonzero(self.program[:, 0] == CONSTANT)]

    def accepts(self, at: int, number: float, *, steps: int = 0, nodes: float = 1) -> bool:
        """Fix a constant at this number, if `steps` of fitting the others make up for that."""
        trial = self.program.copy()
        trial[at] = FIXED, number
        found, _ = fit.compiled(trial, self.sample, steps)
        if is_good := found < inf and _is_as_good(
            found, self.error, len(self.sample.target), nodes
        ):
            self.program, self.error = trial, min(found, self.error)
        return is_good
