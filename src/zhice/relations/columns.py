"""Facts as arrays of codes: compact, and quick to join in bulk."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhice.relations.store import Bucket, Memo, Places, Store
from zhice.relations.values import Row

Codes = NDArray[Any]

_ROWS_AT_ONCE = 2**16


class Symbols:
    """A small number for each value."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.codes: dict[Any, int] = {}

    @property
    def bits(self) -> int:
        """How many bits hold any code."""
        return max(1, (len(self.values) - 1).bit_length())

    def encode(self, values: Sequence[Any]) -> Codes:
        codes = self.codes
        new = [value for value in dict.fromkeys(values) if value not in codes]
        codes.update(zip(new, count(len(codes))))
        self.values += new
        return np.fromiter(map(codes.__getitem__, values), np.int32, len(values))

    def decode(self, codes: Codes) -> list[Any]:
        return list(map(self.values.__getitem__, codes.tolist()))

    def encoded(self, rows: Sequence[Row], width: int) -> Columns:
        arrays = [self.encode(list(map(itemgetter(place), rows))) for place in range(width)]
        return Columns(self, arrays, len(rows))


def packed(arrays: Sequence[Codes], bits: int, size: int) -> Codes:
    """A key for each row that sorts, and is equal only for equal rows."""
    if len(arrays) * bits > 63:
        return np.stack(arrays, axis=1).astype(">i4").view(f"S{4 * len(arrays)}").ravel()
    if not arrays:
        return np.zeros(size, np.int64)
    keys = arrays[0].astype(np.int64)
    for array in arrays[1:]:
        keys <<= bits
        keys |= array
    return keys


def unpacked(keys: Codes, bits: int, width: int) -> list[Codes]:
    if keys.dtype.kind == "S":
        return list(keys.view(">i4").reshape(-1, width).T.astype(np.int32, order="C"))
    mask = (1 << bits) - 1
    return [((keys >> bits * place) & mask).astype(np.int32) for place in range(width)][::-1]


def distinct(keys: Codes) -> Codes:
    """The keys in order, each once. The argument is sorted in place."""
    keys.sort()
    differs = keys[1:] != keys[:-1]
    return keys if differs.all() else keys[np.concatenate(([True], differs))]


class Index:
    """The rows of some columns, grouped by a key. `order` lists them group by group."""

    def __init__(self, columns: Columns, places: Places) -> None:
        self.bits, size = columns.symbols.bits, columns.size
        keys = packed([columns.arrays[place] for place in places], self.bits, size)
        shift, width = size.bit_length(), self.bits * len(places)
        self.order: Codes
        if width + shift <= 63:  # Sorting numbers is several times as quick as `argsort`.
            keys <<= shift
            keys |= np.arange(size)
            keys.sort()
            self.order, self.keys = (keys & ((1 << shift) - 1)).astype(np.int32), keys
            keys >>= shift
        else:
            self.order = np.argsort(keys, kind="stable")
            self.keys = keys[self.order]
        self._counts = self._starts = None
        if 1 << width <= 8 * size + 2**16:
            self._counts = np.bincount(self.keys, minlength=1 << width)
            self._starts = self._counts.cumsum() - self._counts
        self.sorted = Memo(lambda place: columns.arrays[place].take(self.order))

    def ranges(self, arrays: Sequence[Codes], size: int) -> tuple[Codes, Codes]:
        """Where each key's group starts, and how many rows it has."""
        keys = packed(arrays, self.bits, size)
        if self._counts is not None and self._starts is not None:
            return self._starts.take(keys), self._counts.take(keys)
        starts = self.keys.searchsorted(keys)
        return starts, self.keys.searchsorted(keys, "right") - starts

    def group(self, codes: Sequence[int]) -> Codes:
        """The rows that have one key."""
        key: Any = 0
        for code in codes:
            if code >> self.bits:
                return self.order[:0]
            key = key << self.bits | code
        if self.keys.dtype.kind == "S":
            key = np.array(codes, ">i4").tobytes().rstrip(b"\0")
        return self.order[self.keys.searchsorted(key) : self.keys.searchsorted(key, "right")]


class Columns:
    """Distinct rows that never change."""

    def __init__(self, symbols: Symbols, arrays: Sequence[Codes], size: int) -> None:
        self.symbols, self.arrays, self.size = symbols, arrays, size
        self._indexes: dict[Places, Index] = {}

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, self.size, _ROWS_AT_ONCE):
            yield from self.rows(np.arange(start, min(self.size, start + _ROWS_AT_ONCE)))

    def __contains__(self, row: Any) -> bool:
        return bool(len(self.having(tuple(range(len(row))), row)))

    def rows(self, picks: Codes) -> list[Row]:
        values = [self.symbols.decode(array[picks]) for array in self.arrays]
        return list(zip(*values, strict=True)) if values else [()] * len(picks)

    def index(self, places: Places) -> Index:
        if places not in self._indexes or self._indexes[places].bits != self.symbols.bits:
            self._indexes[places] = Index(self, places)
        return self._indexes[places]

    def having(self, places: Places, values: Iterable[Any]) -> Codes:
        """The numbers of the rows with these values in these places."""
        codes = [self.symbols.codes.get(value, -1) for value in values]
        return (self._indexes.get(places) or self.index(places)).group(codes)

    @classmethod
    def joined(cls, symbols: Symbols, parts: Sequence[Columns], width: int) -> Columns:
        if len(parts) == 1:
            return parts[0]
        empty = np.zeros(0, np.int32)
        arrays = [np.concatenate([empty, *(p.arrays[n] for p in parts)]) for n in range(width)]
        return cls(symbols, arrays, sum(map(len, parts)))


class Frozen(Store):
    """A large relation that stays in arrays, with the changes since then on top.

    Only the facts that are looked up become tuples. Rows before `ends[n]` came by round n, which
    has the stamp `first + n`.
    """

    in_tuples = False

    def __init__(self, base: Columns, first: int, ends: Sequence[int] = ()) -> None:
        super().__init__()
        self.base, self._first, self._ends = base, first, np.array(ends, np.int64)
        self._gone: set[Row] = set()
        self._everywhere = tuple(range(len(base.arrays)))
        self.stamp = self._stamp

    def __len__(self) -> int:
        return len(self.base) - len(self._gone) + len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        yield from (row for row in self.base if row not in self._gone)
        yield from self.rows

    def _stamps(self, picks: Codes) -> list[int]:
        stamps: list[int] = (self._ends.searchsorted(picks, "right") + self._first).tolist()
        return stamps

    def _stamp(self, row: Row) -> int | None:
        if row in self.rows or row in self._gone:
            return self.rows.get(row)
        picks = self.base.having(self._everywhere, row)
        return self._stamps(picks)[0] if len(picks) else None

    def finder(self, places: Places) -> Callable[[Any], Bucket | None]:
        added = super().finder(places)
        of_base = Memo(lambda key: self._bucket(places, key))

        def find(key: Any) -> Bucket:
            if len(of_base) > _ROWS_AT_ONCE:
                of_base.clear()
            bucket: Bucket = of_base[key]
            if self._gone and not self._gone.isdisjoint(bucket):
                bucket = of_base[key] = {r: s for r, s in bucket.items() if r not in self._gone}
            more = added(key)
            return bucket | more if more else bucket

        return find

    def _bucket(self, places: Places, key: Any) -> Bucket:
        picks = self.base.having(places, [key] if len(places) == 1 else key)
        return (
            dict(zip(self.base.rows(picks), self._stamps(picks), strict=True)) if len(picks) else {}
        )

    def delete(self, row: Row) -> None:
        if row in self.rows:
            super().delete(row)
        else:
            self._gone.add(row)
            self._columns = None
            self._forget_folds()

    def columns(self, symbols: Symbols, width: int) -> Columns:
        if self._columns is None:
            kept = self.base
            if self._gone:
                keep = np.ones(len(kept), bool)
                keep[[kept.having(self._everywhere, row)[0] for row in self._gone]] = False
                kept = Columns(symbols, [array[keep] for array in kept.arrays], int(keep.sum()))
            added = [symbols.encoded(list(self.rows), width)] if self.rows else []
            self._columns = Columns.joined(symbols, [kept, *added], width)
        return self._columns

    def thawed(self) -> Store:
        """The facts as they were frozen, as tuples."""
        store, everything = Store(), np.arange(len(self.base))
        store.extend(self.base.rows(everything), self._stamps(everything))
        return store
