"""Examples as small integers, which is all that the learners see.

Code 0 is a missing value. A set of codes is the bits of an `int`, and so is a set of rows.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import floor
from typing import Any, Generic, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from zhice.accel import Kernel, in_chunks
from zhice.errors import LimitError, ZhiceError
from zhice.tables import Value
from zhice.tables.inferring import Inferred

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])

MOST_VALUES = 254
MOST_CLASSES = 250
_SAMPLED = 50_000  # Rows from which a long column's cuts are chosen.


class Rented(Generic[F]):
    """A kernel that runs as Python until its calls together would have repaid compiling."""

    def __init__(self, body: F) -> None:
        self._kernel, self._spent = Kernel(body), 0.0

    def for_cells(self, cells: int) -> F:
        self._spent += cells * 1e-6
        return self._kernel.for_job(self._spent)


@dataclass(frozen=True)
class Attribute:
    """A column. Code `i` is `values[i - 1]`, or the numbers above `cuts[i - 2]` up to the next cut.

    The last code of a text stands for every value that is not listed.
    """

    name: str
    kind: str
    values: tuple[Value, ...] = ()
    cuts: tuple[float, ...] = ()
    has_missing: bool = False

    @property
    def ordered(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def size(self) -> int:
        return len(self.cuts) + 2 if self.ordered else len(self.values) + 1 + (self.kind == "text")

    @property
    def everything(self) -> int:
        return (1 << self.size) - 1


@dataclass(frozen=True, eq=False)
class Examples:
    """`codes` has a row for each example, and `y` indexes the values of the `target`."""

    attributes: tuple[Attribute, ...]
    codes: Array
    target: Attribute
    y: Array

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array) -> Examples:
        return replace(self, codes=self.codes[rows], y=self.y[rows])

    @cached_property
    def sizes(self) -> Array:
        return np.array([attribute.size for attribute in self.attributes], np.int64)

    @cached_property
    def ordered(self) -> Array:
        return np.array([attribute.ordered for attribute in self.attributes], np.bool_)

    @cached_property
    def class_counts(self) -> Array:
        return np.bincount(self.y, minlength=len(self.target.values))

    @cached_property
    def of_class(self) -> list[int]:
        return [as_bits(self.y == label) for label in range(len(self.target.values))]

    @cached_property
    def alike(self) -> Array:
        """A number for each row, which rows with the same codes share."""
        rows = np.column_stack([self.codes, np.zeros(len(self), np.uint8)])
        return np.unique(rows.view(f"V{rows.shape[1]}").ravel(), return_inverse=True)[1]

    @cached_property
    def _having(self) -> dict[tuple[int, int], int]:
        return {}

    def having(self, attribute: int, allowed: int) -> int:
        """The rows whose code for this attribute is among those allowed."""
        if (rows := self._having.get((attribute, allowed))) is None:
            if len(self._having) * len(self) > 2**29:
                self._having.clear()
            rows = as_bits(as_flags(allowed, 256).take(self.codes[:, attribute]))
            self._having[attribute, allowed] = rows
        return rows


def as_bits(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def as_flags(bits: int, length: int) -> Array:
    packed = np.frombuffer(bits.to_bytes(-(-length // 8), "little"), np.uint8)
    return np.unpackbits(packed, count=length, bitorder="little").view(np.bool_)


def as_places(bits: int, length: int) -> Array:
    return as_flags(bits, length).nonzero()[0]


def encode(table: Inferred, target: str) -> Examples:
    """The examples of a table in which every row has a target."""
    labels = table.frame[target]
    if table.domains[target].kind in ("text", "date"):
        labels = labels.cast(pl.String)
    classes = labels.unique().sort()
    if len(classes) > MOST_CLASSES:
        raise LimitError(
            f"{target} has {len(classes):,} different values, over the limit of {MOST_CLASSES} "
            "classes; group them, or find a formula for a number with 'zhice discover'"
        )
    y = classes.search_sorted(labels).to_numpy().astype(np.uint8)
    values = classes.cast(pl.Float64) if classes.dtype.is_numeric() else classes
    kind = "bool" if classes.dtype == pl.Boolean else "one of"
    attributes, codes = encode_columns(table, [n for n in table.domains if n != target])
    return Examples(attributes, codes, Attribute(one_line(target), kind, tuple(values)), y)


def encode_columns(
    table: Inferred, names: Sequence[str], bins: int = MOST_VALUES
) -> tuple[tuple[Attribute, ...], Array]:
    codes = np.empty((len(names), table.frame.height), np.uint8)
    attributes: dict[int, Attribute] = {}

    def fill(place: int, _: int) -> None:
        column, kind = table.frame[names[place]], table.domains[names[place]].kind
        values: tuple[Value, ...] = ()
        cuts: tuple[float, ...] = ()
        if kind in ("number", "date"):
            numbers = column.to_physical().cast(pl.Float64).to_numpy()
            cuts = _cuts(numbers, bins, whole=kind == "date")
            padded = np.append(cuts, np.full(256 - len(cuts), np.inf))
            if len(numbers) > _SAMPLED:
                _BINS.compiled(np.require(numbers, requirements=["C", "W"]), padded, codes[place])
            else:
                codes[place] = np.where(np.isnan(numbers), 0, padded.searchsorted(numbers) + 1)
        else:
            values, codes[place] = _categories(column, table.domains[column.name].values)
        attributes[place] = Attribute(one_line(column.name), kind, values, cuts, column.has_nulls())

    if table.frame.height > _SAMPLED:
        in_chunks(fill, len(names), 1)
    else:
        for place in range(len(names)):
            fill(place, 0)
    found = tuple(attributes[place] for place in range(len(names)))
    if len({attribute.name for attribute in found}) < len(found):
        raise ZhiceError("two columns have names that differ only in their spaces; rename one")
    return found, np.ascontiguousarray(codes.T)


def one_line(header: str) -> str:
    """A header on one line, as a name must be. Tables still match it."""
    return " ".join(header.split())


def _categories(column: pl.Series, values: Sequence[Value]) -> tuple[tuple[Value, ...], Array]:
    if column.dtype == pl.Boolean:
        return (False, True), (column.cast(pl.UInt8) + 1).fill_null(0).to_numpy()
    given = np.fmax(column.to_physical().to_numpy() + 1.0, 0).astype(np.int64)  # A null is NaN.
    counts = np.bincount(given, minlength=1)[1:]
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_VALUES, np.count_nonzero(counts))])
    recoded = np.full(len(counts) + 1, len(kept) + 1, np.uint8)
    recoded[0], recoded[kept + 1] = 0, np.arange(1, len(kept) + 1)
    return tuple(values[place] for place in kept.tolist()), recoded[given]


def _cuts(numbers: Array, bins: int, *, whole: bool) -> tuple[float, ...]:
    """A round number between each two neighbours, or within each of `bins` equal shares."""
    if len(numbers) > _SAMPLED:
        picks = np.random.default_rng(0).integers(len(numbers), size=_SAMPLED)
        numbers = np.append(numbers[picks], [np.fmin.reduce(numbers), np.fmax.reduce(numbers)])
    known = np.sort(numbers[~np.isnan(numbers)])
    marks = np.unique(known)
    if bins < min(len(marks), MOST_VALUES):  # A few bands: each cut stays near its quantile.
        near = [
            np.quantile(known, np.arange(1, bins) / bins + shift, method="lower")
            for shift in (-0.02, 0.02)
        ]
        ends = sorted({roundest(*pair) for pair in np.transpose(near).tolist()} - {marks[-1]})
        return tuple(sorted({float(floor(cut)) if whole else cut for cut in ends}))
    if len(marks) > bins:
        # Shares of the rows and of the distinct values, so that a common value hides no others.
        shares = np.linspace(0, 1, bins // 2 + 1)
        by_row = known[(shares * (len(known) - 1)).astype(int)]
        between = np.linspace(0, 1, 2 * (bins - len(np.unique(by_row))) + 1)[1::2]
        marks = np.union1d(by_row, marks[(between * (len(marks) - 1)).astype(int)])
    cuts = (roundest(low, high) for low, high in pairwise(marks.tolist()))
    return tuple(float(floor(cut)) if whole else cut for cut in cuts)


def roundest(low: float, high: float) -> float:
    """A number of few digits, from `low` up to but not including `high`.

    >>> roundest(49_871, 50_240), roundest(1.9, 3.0), roundest(3, 4), roundest(-2, 7)
    (50000.0, 2.0, 3.0, 0.0)
    """
    if low <= 0 < high:
        return 0.0
    for digits in range(1, 17):
        for near in (low / 2 + high / 2, low):
            if low <= (cut := float(f"{near:.{digits}g}")) < high:
                return cut
    return low


def _bins(numbers: Array, cuts: Array, codes: Array) -> None:
    """A binary search of 256 cuts with no branches, several times as quick as NumPy's."""
    for row in range(len(numbers)):
        number, below = numbers[row], 0
        for shift in range(7, -1, -1):
            below += (cuts[below + (1 << shift) - 1] < number) << shift
        codes[row] = below + 1 if number == number else 0


_BINS = Kernel(_bins)
