"""The search for genes: short runs of evolution on few rows, judged on many."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np

from zhice.accel import Kernel
from zhice.learn.formulas import breeding
from zhice.learn.formulas import programs as p
from zhice.learn.formulas.breeding import EXACT, LONGEST, Population, Rng, empty_population
from zhice.learn.formulas.finishing import whole_formula
from zhice.learn.formulas.programs import PLAIN, PRODUCT, SUM, Array
from zhice.learn.formulas.samples import fit, sample_of

# Each function's opcode, and how often it is drawn.
FUNCTIONS = {
    "+": (p.ADD, 2),
    "-": (p.SUBTRACT, 2),
    "*": (p.MULTIPLY, 3),
    "/": (p.DIVIDE, 3),
    "square": (p.SQUARE, 3),
    "sqrt": (p.SQRT, 1),
    "exp": (p.EXP, 2),
    "log": (p.LOG, 1),
    "sin": (p.SIN, 1),
    "cos": (p.COS, 1),
}
RUNS = 2000  # Between looks at the clock.

_breed = Kernel(breeding.breed)
_LINKS = PRODUCT, SUM, PRODUCT  # Epochs take these in turn.
_STAGES, _ROWS, _SHORTEST = 16, 48, 8  # Of the first epoch.
_NEARLY_EXACT = 1e-12


class Search:
    """`best[link, size]` is the least error so far on all the rows, and the genes that have it."""

    def __init__(self, x: Array, y: Array, functions: Sequence[str], rng: Rng) -> None:
        self.x, self.y, self.rng = x, y, rng
        opcodes = np.array([FUNCTIONS[f][0] for f in functions for _ in range(FUNCTIONS[f][1])])
        self.binary, self.unary = opcodes[opcodes < p.SQUARE], opcodes[opcodes >= p.SQUARE]
        self.samples = {link: sample_of(x, y, link) for link in (PRODUCT, SUM)}
        self.plain = sample_of(x, y, PLAIN)
        self.best: dict[tuple[int, int], tuple[float, Array]] = {}
        self.living: tuple[int, Population] | None = None
        for link in self.samples:
            self._judge(link, np.empty((0, 2)))
        _breed.compiled(empty_population(), self.samples[SUM], self.binary, self.unary, 0, 0, rng)

    @property
    def error(self) -> float:
        return min(error for error, _ in self.best.values())

    def epochs(self) -> Iterator[None]:
        """Yields after each `RUNS` runs. Each epoch starts afresh, longer and on more rows."""
        for epoch in range(2**62):
            link, growth = _LINKS[epoch % len(_LINKS)], 1 + 0.1 * epoch
            count = int((_ROWS + 2 * len(self.x)) * growth**0.5)
            rows = self.rng.permutation(len(self.y))[:count]
            if not self.y[rows].any():
                rows[0] = np.abs(self.y).argmax()
            sample, population = sample_of(self.x[:, rows], self.y[rows], link), empty_population()
            self.living, stages = (link, population), int(_STAGES * growth)
            for stage in range(stages):
                longest = _SHORTEST + (LONGEST - _SHORTEST) * stage // stages
                _breed.compiled(
                    population, sample, self.binary, self.unary, longest, RUNS, self.rng
                )
                if (
                    population.errors.min() < _NEARLY_EXACT
                ):  # Look for a shorter way to say the same.
                    longest = int((population.errors.min(axis=1) < _NEARLY_EXACT).argmax())
                    _breed.compiled(
                        population, sample, self.binary, self.unary, longest, 3 * RUNS, self.rng
                    )
                    break
                yield
            self.harvest()
            yield

    def harvest(self) -> None:
        """Judge each of the living that is clearly better than all that are smaller."""
        if self.living:
            (link, (programs, errors)), self.living, record = self.living, None, inf
            for size, slot in enumerate(errors.argmin(axis=1)):
                if errors[size, slot] < 0.9 * record and record > EXACT:
                    record = errors[size, slot]
                    self._judge(link, programs[size, slot, :size].copy())

    def _judge(self, link: int, genes: Array) -> None:
        error, _ = fit.compiled(genes, self.samples[link], 6)
        if link == PRODUCT and error < _NEARLY_EXACT:  # The sizes are right. Are the signs?
            whole, _ = fit.compiled(whole_formula(genes, link, self.x, self.y), self.plain, 3)
            error = error if whole < 1e-6 else 1.0
        if error < self.best.get((link, len(genes)), (inf,))[0]:
            self.best[link, len(genes)] = error, genes

    def front(self) -> Iterator[tuple[int, Array]]:
        """The links and genes that no smaller ones of their link match."""
        records = dict.fromkeys(self.samples, inf)
        for (link, _), (error, genes) in sorted(self.best.items()):
            if error < 0.98 * records[link] and records[link] > EXACT:
                records[link] = error
                yield link, genes
