"""The cells of a sheet, each at its address, from XLSX or CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable
from datetime import datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from zhice.errors import LimitError, Source, Span, TableError, listing
from zhice.tables import read_text, show_cell
from zhice.tables.encoding import Notice

HEADER_ROWS = 100
MAX_CELLS = 2_000_000
MAX_BYTES = 64 * 2**20


class Fault(str):
    """A cell that has no value, such as `#DIV/0!`. The text says what is wrong with it."""


class Sheet(NamedTuple):
    """Rows of equal length. A merged cell's value is in each of its places, and a blank is "".

    A cell is text, unless the workbook holds it as a number, date or truth value.
    """

    file: str
    title: str
    rows: list[list[Any]]
    separator: str = ""

    @property
    def label(self) -> str:
        return f"{self.file}, {self.title}" if self.title else self.file

    def text(self, row: int, column: int) -> str:
        cell = self.rows[row][column]
        return cell if isinstance(cell, str) else show_cell(cell)

    def span(self, row: int, column: int, last: int | None = None) -> Span:
        """The place of a cell, or of those from `column` to `last`."""
        cells = address(row, column) + (f":{address(row, last)}" if last and last > column else "")
        name = f"{self.label}!{cells}" if self.title else f"{self.file}, cell {cells}"
        text = "" if isinstance(self.rows[row][column], Fault) else self.text(row, column)
        return Span(Source(name, text, lined=False), 0, len(text))


def address(row: int, column: int) -> str:
    """The address of a cell, from its indices.

    >>> address(0, 0), address(9, 27)
    ('A1', 'AB10')
    """
    letters, column = "", column + 1
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row + 1}"


def read_sheet(
    path: Path,
    name: str,
    title: str,
    is_heading: Callable[[str], bool],
    encoding: str | None,
    notice: Notice | None,
) -> Sheet:
    """A sheet of a workbook, or text with the separator that sets the most headings apart."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _worksheet(path, name, title)
    if path.suffix.lower() in (".xls", ".ods", ".parquet"):
        raise TableError(f"{name} is not XLSX or CSV; save it as one of them")
    if title:
        raise TableError(f"{name} is text, which has no sheets; remove 'sheet'")
    text = read_text(path, limit=MAX_BYTES, encoding=encoding, notice=notice)
    head = [line[:10_000] for line in text.split("\n", HEADER_ROWS)[:HEADER_ROWS]]

    def fit(separator: str) -> tuple[int, int]:
        rows = [next(csv.reader([line], delimiter=separator), []) for line in head]
        return max((sum(is_heading(cell.strip()) for cell in row), len(row)) for row in rows)

    separator = max(",;\t|", key=fit)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows = [[_cleaned(cell) for cell in row] for row in reader]
    except csv.Error as error:
        raise TableError(f"{name}, line {reader.line_num}: {error}") from None
    width = max(map(len, rows), default=0)
    _check_size(name, len(rows), width)
    return Sheet(name, "", [row + [""] * (width - len(row)) for row in rows], separator)


def _check_size(name: str, height: int, width: int) -> None:
    if height * width > MAX_CELLS:
        raise LimitError(
            f"{name} reaches to {address(height - 1, width - 1)}, past the limit of "
            f"{MAX_CELLS:,} cells; delete the rows and columns that are not in use"
        )


def _cleaned(cell: Any) -> Any:
    if isinstance(cell, datetime) and cell.time() == time.min:
        return cell.date()
    if not isinstance(cell, str):
        return "" if cell is None else cell
    cell = cell.replace("\u200b", "").strip()
    is_error = cell[:1] == "#" and (cell == "#N/A" or (cell.isupper() and cell[-1] in "!?"))
    return Fault(f"this cell holds the error {cell}") if is_error else cell


def _worksheet(path: Path, name: str, title: str) -> Sheet:
    from zhice.tables.workbook import open_workbook, sheet_named

    with open_workbook(path, streaming=False, formulas=True) as book:
        sheet = sheet_named(book, title) if title else _only_sheet(book, name)
        _check_size(name, sheet.max_row, sheet.max_column)
        cells = list(sheet.iter_rows(min_row=1, min_col=1))
    rows = [[_cleaned(cell.value) for cell in row] for row in cells]
    if formulas := [cell for row in cells for cell in row if cell.data_type == "f"]:
        with open_workbook(path, streaming=False) as book:
            results = book[sheet.title]
            for cell in formulas:
                rows[cell.row - 1][cell.column - 1] = _result(results.cell(cell.row, cell.column))
    for merged in sheet.merged_cells.ranges:
        left, top, right, bottom = merged.bounds
        for row in rows[top - 1 : bottom]:
            row[left - 1 : right] = [rows[top - 1][left - 1]] * (right - left + 1)
    return Sheet(name, sheet.title, rows)


def _only_sheet(book: Any, name: str) -> Any:
    used = [sheet for sheet in book.worksheets if sheet.max_row > 1] or book.worksheets[:1]
    if len(used) > 1:
        titles = listing([f'sheet "{sheet.title}"' for sheet in used], "or")
        raise TableError(f"{name} has several sheets; add {titles}")
    return used[0]


def _result(cell: Any) -> Any:
    """A formula's saved result. One that was never worked out must not pass for a blank."""
    if cell.value is None and cell.data_type != "str":
        return Fault("this formula has no saved result; open the workbook and save it again")
    return _cleaned(cell.value)
