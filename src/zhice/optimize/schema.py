"""Holland's schemata: patterns of bits, and how fast selection spreads them."""

from __future__ import annotations

from dataclasses import dataclass
from math import nan
from typing import Any, NamedTuple

import numpy as np

from zhice.errors import ZhiceError
from zhice.optimize.selection import chances
from zhice.optimize.space import Array


class SchemaStatistics(NamedTuple):
    """`expected` members after roulette; `at_least` that many expected after the operators too."""

    members: int
    mean_fitness: float
    expected: float
    at_least: float


@dataclass(frozen=True)
class Schema:
    """A pattern of `0`, `1` and `*`.

    >>> Schema("*101*").order, Schema("*101*").defining_length
    (3, 2)
    """

    pattern: str

    def __post_init__(self) -> None:
        if not self.pattern or set(self.pattern) - set("01*"):
            raise ZhiceError(f"a schema is written with 0, 1 and *, not as {self.pattern!r}")

    @property
    def _fixed(self) -> list[int]:
        return [place for place, mark in enumerate(self.pattern) if mark != "*"]

    @property
    def order(self) -> int:
        return len(self._fixed)

    @property
    def defining_length(self) -> int:
        return self._fixed[-1] - self._fixed[0] if self._fixed else 0

    def matches(self, genomes: Any) -> Array:
        """Which rows of bits have the pattern."""
        bits = np.array(genomes, ndmin=2)
        if bits.shape[1] != len(self.pattern):
            raise ZhiceError(f"the schema {self.pattern} does not have {bits.shape[1]} places")
        wanted = [int(self.pattern[place]) for place in self._fixed]
        return np.asarray((bits[:, self._fixed] == wanted).all(axis=1))

    def statistics(
        self, genomes: Any, fitness: Any, *, crossover_rate: float = 0, mutation_rate: float = 0
    ) -> SchemaStatistics:
        """The schema theorem, for roulette, one-point crossover and bit mutation."""
        members, fitness = self.matches(genomes), np.asarray(fitness, float)
        expected = float(chances(fitness)[members].sum() * len(fitness))
        uncut = 1 - crossover_rate * self.defining_length / max(1, len(self.pattern) - 1)
        mean = float(fitness[members].mean()) if members.any() else nan
        bound = expected * uncut * (1 - mutation_rate) ** self.order
        return SchemaStatistics(int(members.sum()), mean, expected, bound)
