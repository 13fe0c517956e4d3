"""A table of cases, joined by a key to second tables that hold each case's own rows."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

import polars as pl

from zhice.errors import TableError, listing
from zhice.tables.cells import Domain, Spelling, fold, show_cell
from zhice.tables.header import absent, match_columns
from zhice.tables.reader import Reader
from zhice.tables.source import Batch, Source


class WithRows(Source):
    """The cases, with a column for each second table. A case that no row names has none.

    The `key` may be left out if the tables share just one other column.
    """

    def __init__(
        self,
        cases: Source,
        seconds: Mapping[str, Source],
        domains: Mapping[str, Domain],
        key: str | None,
        spelling: Spelling,
    ) -> None:
        self._cases, self.separator = cases, cases.separator
        self.header = [*cases.header, *(name for name in seconds if name not in cases.header)]
        self._joined: list[tuple[str, str, dict[str | None, str]]] = []
        for name, second in seconds.items():
            if name not in domains or not domains[name].columns:
                raise TableError(f"{name!r} is not an input of the type table(...)")
            columns = dict(domains[name].columns)
            shared = key or _shared(cases, second, columns)
            own, other = (_column(source, shared) for source in (cases, second))
            groups = _grouped(Reader(second, columns, spelling), other)
            named = {k for batch in cases.batches() for k in _keys(batch.cells[own])}
            # A key that is spelled differently would leave its case with no rows, silently.
            if strays := [k or "an empty key" for k in groups if k is None or k not in named]:
                raise TableError(f"{name}: no case has the {own} {listing(strays, 'or', 5)}")
            self._joined.append((name, own, groups))

    def batches(self) -> Iterator[Batch]:
        for batch in self._cases.batches():
            cells = batch.cells
            for name, key, groups in self._joined:
                texts = [k and groups.get(k, "[]") for k in _keys(cells[key])]
                cells = cells.with_columns(pl.Series(name, texts, pl.String))
            yield Batch(cells, batch.share, batch.problems)


def _shared(cases: Source, second: Source, columns: Mapping[str, Domain]) -> str:
    others = set(map(fold, second.header)) - set(map(fold, columns))
    shared = [name for name in cases.header if fold(name) in others]
    if len(shared) != 1:
        raise TableError("name the column that ties rows to cases, with --key or key=")
    return shared[0]


def _column(source: Source, key: str) -> str:
    if not (found := match_columns(source.header, [key])):
        raise absent([key], source.header, "both tables need the key")
    return found[key]


def _keys(cells: pl.Series) -> list[str | None]:
    return [None if cell is None else show_cell(cell).strip() or None for cell in cells]


def _grouped(reader: Reader, key: str) -> dict[str | None, str]:
    """A bad row is kept as it was given, so that its case is the one that has the problem."""
    groups: dict[str | None, list[object]] = {}
    for batch in reader.batches():
        read = reader.read(batch)
        rows = list(zip(*(read.columns[name] for name in reader.domains), strict=True))
        for place in () if read.problems is None else read.problems.is_not_null().arg_true():
            if batch.problems is not None and batch.problems[place]:
                raise TableError(f"a row of {batch.cells[key][place]}: {batch.problems[place]}")
            rows[place] = tuple(batch.cells[reader.columns[n]][place] for n in reader.domains)
        for name, row in zip(_keys(batch.cells[key]), rows, strict=True):
            groups.setdefault(name, []).append(row)
    return {
        name: json.dumps(rows, ensure_ascii=False, default=str) for name, rows in groups.items()
    }
