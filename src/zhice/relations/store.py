"""The facts of one relation, with hash indexes that are built when first asked for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from zhice.relations.values import FOLDS, Row

if TYPE_CHECKING:
    from zhice.relations.columns import Columns, Symbols

Places = tuple[int, ...]
Bucket = dict[Row, int]


class Memo(dict[Any, Any]):
    """A dictionary that works out what it lacks."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work

    def __missing__(self, key: Any) -> Any:
        found = self[key] = self.work(key)
        return found


class Store:
    """Each fact has a stamp, the time at which it came, and facts are kept in that order.

    The key of one place is its value, and that of several is a tuple.
    """

    in_tuples = True

    def __init__(self) -> None:
        self.rows: Bucket = {}
        self.stamp: Callable[[Row], int | None] = self.rows.get
        self._indexes: dict[Places, tuple[Callable[[Row], Any], dict[Any, Bucket]]] = {}
        self._tallies: dict[Places, tuple[Callable[[Row], Any], dict[Any, int]]] = {}
        self._folds: dict[tuple[Places, str], Memo] = {}
        self._columns: Columns | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def finder(self, places: Places) -> Callable[[Any], Bucket | None]:
        """A function from a key to the facts that have it."""
        if not places:
            return lambda _: self.rows
        if places not in self._indexes:
            key_of, index = self._indexes[places] = itemgetter(*places), {}
            for row, stamp in self.rows.items():
                if (key := key_of(row)) in index:
                    index[key][row] = stamp
                else:
                    index[key] = {row: stamp}
        return self._indexes[places][1].get

    def folder(self, places: Places, function: str) -> Callable[[Any], Any]:
        """A function from a key to an aggregate of the facts that have it."""
        find, fold = self.finder(places), FOLDS[function]
        if function == "count":
            return lambda key: len(find(key) or ())
        memo = Memo(lambda key: fold([row[-1] for row in find(key) or ()]))
        return self._folds.setdefault((places, function), memo).__getitem__

    def tester(self, places: Places) -> Callable[[Any], object]:
        """A function that is true of a key if a fact has it. Counts cost less than buckets."""
        if not places or not self.in_tuples or places in self._indexes:
            return self.finder(places)
        if places not in self._tallies:
            key_of = itemgetter(*places)
            self._tallies[places] = key_of, dict(Counter(map(key_of, self.rows)))
        return self._tallies[places][1].get

    def matching(self, pattern: Row) -> Iterable[Row]:
        """The facts that match a row in which None stands for any value."""
        places = tuple(place for place, value in enumerate(pattern) if value is not None)
        if len(places) == len(pattern):
            return [pattern] if self.stamp(pattern) else []
        return self.finder(places)(itemgetter(*places)(pattern) if places else ()) or ()

    def insert(self, row: Row, stamp: int) -> None:
        """Add a fact that is not here."""
        self.rows[row], self._columns = stamp, None
        for key_of, index in self._indexes.values():
            if (key := key_of(row)) in index:
                index[key][row] = stamp
            else:
                index[key] = {row: stamp}
        if self._tallies:
            for key_of, tally in self._tallies.values():
                key = key_of(row)
                tally[key] = tally.get(key, 0) + 1
        if self._folds:
            self._forget_folds()

    def extend(self, rows: Iterable[Row], stamps: Iterable[int]) -> None:
        if self._indexes or self._tallies or self._folds:
            for row, stamp in zip(rows, stamps, strict=False):
                self.insert(row, stamp)
        else:
            self.rows.update(zip(rows, stamps, strict=False))
            self._columns = None

    def delete(self, row: Row) -> None:
        """Remove a fact that is here."""
        del self.rows[row]
        self._columns = None
        for key_of, index in self._indexes.values():
            bucket = index[key := key_of(row)]
            del bucket[row]
            if not bucket:
                del index[key]
        if self._tallies:
            for key_of, tally in self._tallies.values():
                if left := tally.pop(key := key_of(row)) - 1:
                    tally[key] = left
        if self._folds:
            self._forget_folds()

    def _forget_folds(self) -> None:
        for memo in self._folds.values():
            memo.clear()

    def columns(self, symbols: Symbols, width: int) -> Columns:
        """The facts as arrays, for work in bulk."""
        if self._columns is None:
            self._columns = symbols.encoded(list(self.rows), width)
        return self._columns
