"""The one reader: any format, with an optional schema."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import polars as pl

from zhice.errors import TableError
from zhice.tables.cells import Domain, Spelling
from zhice.tables.columns import read_column
from zhice.tables.delimited import Delimited
from zhice.tables.encoding import Notice
from zhice.tables.header import absent, match_columns
from zhice.tables.source import Batch, Source
from zhice.tables.spelling import survey
from zhice.tables.workbook import read_workbook

_BATCH_CELLS = 2**20


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user can say about a file. `notice` is told of each choice made for them."""

    encoding: str | None = None
    sheet: str | None = None
    spelling: Spelling = Spelling()  # noqa: RUF009
    notice: Notice | None = None


class _Scanned(Source):
    def __init__(self, path: Path, lazy: pl.LazyFrame) -> None:
        self.path, self.lazy = path, lazy
        try:
            self.header = lazy.collect_schema().names()
            self.rows: int = lazy.select(pl.len()).collect().item()
        except pl.exceptions.PolarsError as error:
            raise self._unreadable(error) from None

    def batches(self) -> Iterator[Batch]:
        done, size = 0, _BATCH_CELLS // max(1, len(self.header)) + 1
        try:
            for frame in self.lazy.collect_batches(chunk_size=size):
                done += frame.height
                yield Batch(frame, done / max(done, self.rows, 1))
        except pl.exceptions.PolarsError as error:
            raise self._unreadable(error) from None
        if not done:
            yield Batch(self.lazy.clear().collect())

    def _unreadable(self, error: Exception) -> TableError:
        return TableError(f"{self.path} cannot be read: {str(error).splitlines()[0]}")


def open_table(
    path: Path, expected: Collection[str] = (), options: Options | None = None
) -> Source:
    """A file's rows. The `expected` names find the header, the separator and the sheet."""
    options, suffix = options or Options(), path.suffix.lower()
    path.stat()
    if not path.is_file():
        raise TableError(f"{path} is not a regular file")
    if suffix in (".xlsx", ".xlsm"):
        return read_workbook(path, expected, options.sheet, options.notice)
    if suffix in (".xls", ".ods", ".json"):
        raise TableError(f"{path}: save it as CSV, TSV, XLSX, Parquet or JSON Lines")
    if suffix == ".parquet":
        return _Scanned(path, pl.scan_parquet(path.resolve(), glob=False))
    if suffix in (".jsonl", ".ndjson"):
        from zhice.tables.json_lines import JsonLines

        return JsonLines(path, options.encoding, options.notice)
    return Delimited(path, expected, options.encoding, options.notice)


class Values(NamedTuple):
    """The values of each expected column, and what is wrong with each row, if anything is."""

    columns: dict[str, pl.Series]
    problems: pl.Series | None


class Reader:
    """Reads a source's cells as the values of their domains. Batches may be read on any thread."""

    def __init__(
        self,
        source: Source,
        domains: Mapping[str, Domain],
        spelling: Spelling | None = None,
        mend: str = "add the column",
    ) -> None:
        self.source, self.domains, self._given = source, domains, spelling or Spelling()
        self.columns = match_columns(source.header, domains)
        if lacking := [name for name in domains if name not in self.columns]:
            raise absent(lacking, source.header, mend)
        self._surveyed: dict[str, Spelling] | None = None
        self._lock = Lock()
        if source.separator == ";" and domains:  # There, even a plain 1.234 may be thousands.
            self._spelling(next(iter(self.columns.values())))

    def batches(self, *, for_csv: bool = False) -> Iterator[Batch]:
        """The source's batches, at least one, without the rows that are wholly empty.

        If they are only to be copied out as CSV, those after the first may have `lines`.
        """
        dtypes: dict[str, pl.DataType] = {}
        for name, domain in self.domains.items() if for_csv else ():
            if domain.numeric and self._given.decimal != ",":
                dtypes[self.columns[name]] = pl.Float64()
        any_given = False
        for batch in self.source.batches_for_csv(dtypes):
            any_given = True
            yield _without_empty_rows(batch)
        if not any_given:
            yield Batch(pl.DataFrame(schema=dict.fromkeys(self.source.header, pl.String)))

    def read(self, batch: Batch) -> Values:
        columns, problems = {}, [] if batch.problems is None else [batch.problems]
        for name, column in self.columns.items():
            cells, spelling = (
                batch.cells.get_column(column).alias(""),
                partial(self._spelling, column),
            )
            columns[name], found = read_column(cells, self.domains[name], self._given, spelling)
            if found is not None:
                problems.append(f"{column.strip()}: " + found)
        return Values(columns, joined_problems(problems))

    def _spelling(self, column: str) -> Spelling:
        with self._lock:
            if self._surveyed is None:
                frames = (batch.cells for batch in self.source.batches())
                domains = {column: self.domains[name] for name, column in self.columns.items()}
                self._surveyed = survey(frames, domains, self._given, self.source.separator)
        return self._surveyed[column]


def joined_problems(problems: list[pl.Series]) -> pl.Series | None:
    """Each row's problems as one text; None if no row has any."""
    if not any(column.count() for column in problems):
        return None
    frame = pl.DataFrame({str(index): column for index, column in enumerate(problems)})
    joined = pl.concat_str(pl.all(), separator="; ", ignore_nulls=True)
    return frame.select(pl.when(joined != "").then(joined)).to_series()


def _never_blank(cells: pl.Series) -> bool:
    """A quick test that settles most tables: each cell starts with a printable ASCII character."""
    if cells.has_nulls() or cells.dtype != pl.String:
        return not cells.has_nulls()
    return str(cells.min()) >= "!" and str(cells.max()) <= "~"


def _without_empty_rows(batch: Batch) -> Batch:
    if batch.cells.width and _never_blank(batch.cells.to_series().alias("")):
        return batch
    empty = pl.repeat(True, batch.cells.height, eager=True)
    if batch.problems is not None:
        empty = batch.problems.is_null()
    for cells in (column.alias("") for column in batch.cells):  # Polars takes ^a$ for a pattern.
        is_text = cells.dtype == pl.String
        empty &= (
            (cells.str.strip_chars_start() == "").fill_null(True) if is_text else cells.is_null()
        )
        if not empty.any():
            return batch
    problems, lines = (
        None if c is None else c.filter(~empty) for c in (batch.problems, batch.lines)
    )
    return Batch(batch.cells.filter(~empty), batch.share, problems, lines)
