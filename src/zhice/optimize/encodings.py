"""How a genetic algorithm writes a point of the unit box as genes."""

from __future__ import annotations

import numpy as np

from zhice.errors import ZhiceError
from zhice.optimize.space import Array, Space, order_keys
from zhice.optimize.variation import REORDERINGS

_CUTTING = ("uniform", "one-point", "two-point", "multi-point", "discrete")


class Encoding:
    """Real genes. The first of the `crossovers` and `mutations` that suit it is the default."""

    crossovers: tuple[str, ...] = ("blend", "arithmetic", *_CUTTING)
    mutations: tuple[str, ...] = ("real", *REORDERINGS)

    def __init__(self, space: Space, bits: int) -> None:
        self.levels = space.levels

    def encode(self, units: Array) -> Array:
        return units

    def decode(self, genomes: Array) -> Array:
        return genomes


class Symbols(Encoding):
    """A gene for each variable, which is the index of its value."""

    crossovers, mutations = _CUTTING, ("bit", *REORDERINGS)

    def __init__(self, space: Space, bits: int) -> None:
        if not space.levels.all():
            raise ZhiceError("the symbol encoding needs every variable to be Integer or Choice")
        self.levels = space.levels.astype(np.int64)

    def encode(self, units: Array) -> Array:
        return np.asarray(np.minimum(units * self.levels, self.levels - 1), np.int64)

    def decode(self, genomes: Array) -> Array:
        units: Array = (genomes % self.levels + 0.5) / self.levels
        return units


class Binary(Encoding):
    """`bits` for each real variable, highest first, and for a whole one as many as it needs."""

    crossovers, mutations = _CUTTING, ("bit", *REORDERINGS)

    def __init__(self, space: Space, bits: int) -> None:
        widths = np.array([max(1, int(n - 1).bit_length()) if n else bits for n in space.levels])
        self.owners = np.repeat(np.arange(space.size), widths)
        self.starts = widths.cumsum() - widths
        self.shifts = (widths.cumsum() - 1)[self.owners] - np.arange(widths.sum())
        self.levels = np.full(widths.sum(), 2)
        # A real variable reaches both its ends, and a whole one the middle of each value's strip.
        self.offsets = 0.5 * (space.levels > 0)
        self.spans, self.largest = 2.0**widths - (space.levels == 0), 2**widths - 1

    def encode(self, units: Array) -> Array:
        numbers = np.rint(units * self.spans - self.offsets).astype(np.int64).clip(0, self.largest)
        bits: Array = self.coded(numbers)[:, self.owners] >> self.shifts & 1
        return bits.astype(np.int8)

    def decode(self, genomes: Array) -> Array:
        codes = np.add.reduceat(genomes.astype(np.int64) << self.shifts, self.starts, axis=1)
        units: Array = (self.plain(codes) + self.offsets) / self.spans
        return units

    def coded(self, numbers: Array) -> Array:
        return numbers

    def plain(self, codes: Array) -> Array:
        return codes


class Gray(Binary):
    """Neighbouring numbers differ in one bit."""

    def coded(self, numbers: Array) -> Array:
        return np.asarray(numbers ^ numbers >> 1)

    def plain(self, codes: Array) -> Array:
        for shift in (1, 2, 4, 8, 16, 32):
            codes = codes ^ codes >> shift
        return np.asarray(codes)


class Orders(Encoding):
    crossovers, mutations = ("order",), ("inversion", "swap", "position")

    def __init__(self, space: Space, bits: int) -> None:
        if not space.is_order:
            raise ZhiceError("the permutation encoding needs the bounds to be one Permutation")

    def encode(self, units: Array) -> Array:
        return units.argsort(axis=1, kind="stable")

    def decode(self, genomes: Array) -> Array:
        return order_keys(genomes)


ENCODINGS = {
    "binary": Binary,
    "gray": Gray,
    "real": Encoding,
    "symbol": Symbols,
    "permutation": Orders,
}


def natural_encoding(space: Space) -> str:
    if space.is_order:
        return "permutation"
    unordered = space.levels <= 2
    unordered[[column for column in space.choices if space.size == space.width]] = True
    return "symbol" if space.levels.all() and unordered.all() and not space.orders else "real"
