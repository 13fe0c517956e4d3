"""XLSX, read cell by cell, so that `#DIV/0!` is not taken for an empty cell."""

from __future__ import annotations

import warnings
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from zhice.errors import LimitError, TableError, ZhiceError, did_you_mean, listing
from zhice.tables.cells import fold
from zhice.tables.encoding import Notice
from zhice.tables.header import HEADER_ROWS, distinct_names, find_header, header_score, left_out
from zhice.tables.source import InMemory, dtype_for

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
        rows, blanks = [], set()
        for cells in chosen.iter_rows():
            rows.append([cell.value for cell in cells])
            blanks |= {c.coordinate for c in cells if c.value is None and _may_be_formula(c)}
    if blanks:
        _refuse_uncalculated(path, chosen.title, blanks)
    if notice and (message := left_out(rows[:index])):
        notice(f"{path}: {message}")
    rows = rows[index:]
    used = sorted({place for row in rows for place, cell in enumerate(row) if cell is not None})
    columns = [[row[place] if place < len(row) else None for row in rows] for place in used]
    names = distinct_names([column[0] for column in columns], expected)
    return InMemory(
        pl.DataFrame([to_series(n, c[1:]) for n, c in zip(names, columns, strict=True)])
    )


def _may_be_formula(cell: Any) -> bool:
    """An absent cell has no address, and a formula whose result is empty text has another type."""
    return cell.data_type == "n" and hasattr(cell, "coordinate")


def _refuse_uncalculated(path: Path, title: str, blanks: set[str]) -> None:
    with open_workbook(path, formulas=True) as book:
        book[title].reset_dimensions()
        for cells in book[title].iter_rows():
            for cell in cells:
                if cell.data_type == "f" and cell.coordinate in blanks:
                    place = f"{path}, {title}!{cell.coordinate}"
                    mend = "open the workbook in a spreadsheet and save it"
                    raise TableError(f"{place}: this formula has no saved result; {mend}")


def to_series(name: str, cells: Sequence[Any]) -> pl.Series:
    """Cells of one type keep it. A mixed column keeps each cell as the object that it is."""
    if not any(type(cell) is datetime and cell.time() != time.min for cell in cells):
        cells = [cell.date() if type(cell) is datetime else cell for cell in cells]
    kinds = {object if type(c) is int and abs(c) >= 2**53 else type(c) for c in cells}
    return pl.Series(name, cells, dtype_for(kinds))
