"""XLSX, read cell by cell, so that `#DIV/0!` is not taken for an empty cell."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from zhice.errors import LimitError, TableError, ZhiceError, did_you_mean, listing
from zhice.tables.cells import fold, show_cell
from zhice.tables.encoding import Notice
from zhice.tables.header import HEADER_ROWS, distinct_names, find_header, header_score
from zhice.tables.source import InMemory

MAX_UNPACKED = 2**31


@contextmanager
def open_workbook(path: Path, *, streaming: bool = True, formulas: bool = False) -> Iterator[Any]:
    """An openpyxl workbook, in which each formula is its saved result unless `formulas`."""
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # About styles that it would drop.
        try:
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED:
                raise LimitError(f"{path} unpacks to more than the limit of 2 GB")
            with closing(
                openpyxl.load_workbook(file, read_only=streaming, data_only=not formulas)
            ) as book:
                yield book
        except ZhiceError:
            raise
        except Exception as error:  # A damaged file can fail anywhere in zip, XML or openpyxl.
            raise TableError(f"{path} cannot be read as XLSX: {error}") from None


def sheet_named(book: Any, name: str) -> Any:
    for sheet in book.worksheets:
        if fold(sheet.title) == fold(name):
            return sheet
    hint = did_you_mean(name, book.sheetnames, f"the sheets are {listing(book.sheetnames)}")
    raise TableError(f"there is no sheet {name!r}; {hint}")


def read_workbook(
    path: Path, expected: Collection[str], sheet: str | None, notice: Notice | None
) -> InMemory:
    """The named sheet, or else the first that has the most of the expected columns."""
    with open_workbook(path) as book:
        sheets = [sheet_named(book, sheet)] if sheet else book.worksheets
        found = []
        for candidate in sheets:
            candidate.reset_dimensions()  # Some programs save a wrong size, which would cut rows.
            head = list(islice(candidate.iter_rows(values_only=True), HEADER_ROWS)) or [()]
            index = find_header(head, expected)
            named, filled = header_score(head[index], expected)
            found.append(
                ((named, filled > 0, candidate.sheet_state == "visible"), index, candidate)
            )
        (_, filled, _), index, chosen = max(found, key=lambda item: item[0])
        if not filled:
            raise TableError(f"{path} is empty")
        if notice and len(sheets) > 1:
            notice(f"{path}: read the sheet {chosen.title!r}; use --sheet for another")
        rows = list(chosen.iter_rows(min_row=index + 1, values_only=True))
    used = sorted({place for row in rows for place, cell in enumerate(row) if cell is not None})
    columns = [[row[place] if place < len(row) else None for row in rows] for place in used]
    names = distinct_names([column[0] for column in columns], expected)
    return InMemory(
        pl.DataFrame([to_series(n, c[1:]) for n, c in zip(names, columns, strict=True)])
    )


def to_series(name: str, cells: Sequence[Any]) -> pl.Series:
    """Cells of one type keep it. A mixed column becomes text, with every digit kept."""
    kinds = {type(cell) for cell in cells} - {type(None)}
    if kinds == {datetime} and all(cell is None or cell.time() == time.min for cell in cells):
        return pl.Series(name, [cell and cell.date() for cell in cells], pl.Date)
    if (
        kinds
        and kinds <= {int, float}
        and all(abs(cell or 0) < 2**53 or type(cell) is float for cell in cells)
    ):
        return pl.Series(name, cells, pl.Int64 if kinds == {int} else pl.Float64)
    if kinds in ({bool}, {date}, {datetime}):
        return pl.Series(name, cells)
    return pl.Series(name, [None if cell is None else _as_text(cell) for cell in cells], pl.String)


def _as_text(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    return repr(cell).removesuffix(".0") if type(cell) is float else show_cell(cell)
