"""Writing a table in batches, in the format that the file's name asks for."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from math import isfinite
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from zhice.errors import LimitError, TableError, listing
from zhice.files import whole_file
from zhice.tables.cells import show_cell
from zhice.tables.source import LINES

# The computed columns, each with its decimal places if it states them.
Computed = Mapping[str, int | None]

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def write_table(path: Path, frames: Iterable[pl.DataFrame], computed: Computed) -> None:
    """Write at least one frame. If anything fails on the way, the file is left as it was."""
    if (write := _WRITERS.get(path.suffix.lower())) is None:
        raise TableError(f"cannot write {path}: end its name with {listing(_WRITERS, 'or')}")
    with whole_file(path) as draft:
        write(draft, frames, computed)


def write_csv(
    file: BinaryIO, frames: Iterable[pl.DataFrame], computed: Computed, separator: str = ","
) -> None:
    for index, frame in enumerate(frames):
        frame = as_text(frame, computed)
        if LINES in frame.columns:
            _each_column(frame, _quoted).write_csv(file, include_header=False, quote_style="never")
        else:
            frame.write_csv(file, include_header=not index, separator=separator)


def _quoted(name: str, column: pl.Series) -> pl.Series:
    if name == LINES or column.dtype != pl.String or not column.count():
        return column
    special = r'^$|[,"\r\n]'
    if not column.unique().str.contains(special).any():
        return column
    return ('"' + column.str.replace_all('"', '""') + '"').zip_with(
        column.str.contains(special), column
    )


def flattened(frame: pl.DataFrame, computed: Computed) -> tuple[pl.DataFrame, Computed]:
    """Each computed record as a column for each field, such as `fault.bus.belief`."""
    records = [name for name in computed if frame.schema.get(name) == pl.Struct]
    if not records:
        return frame, computed

    def fields(column: pl.Series) -> list[pl.Series]:
        if column.dtype != pl.Struct:
            return [column]
        parts = column.struct.unnest()
        return [leaf for part in parts for leaf in fields(part.alias(f"{column.name}.{part.name}"))]

    flat = {name: fields(frame[name]) for name in records}
    added = {leaf.name: computed[name] for name in records for leaf in flat[name]}
    kept = [c.alias(f"{c.name}_given") if c.name in added else c for c in frame]
    columns = [leaf for column in kept for leaf in flat.get(column.name, [column])]
    return pl.DataFrame(columns), {**computed, **added}


def as_text(frame: pl.DataFrame, computed: Computed) -> pl.DataFrame:
    """The frame with its records flat, and its numbers and lists as a spreadsheet spells them."""
    frame, computed = flattened(frame, computed)
    return _each_column(
        frame, lambda name, column: _spelled(column, name in computed, computed.get(name))
    )


def _each_column(
    frame: pl.DataFrame, change: Callable[[str, pl.Series], pl.Series]
) -> pl.DataFrame:
    """Columns are changed without their names, since Polars takes `*` or `^a$` for a pattern."""
    return pl.DataFrame([change(c.name, c.alias("")).alias(c.name) for c in frame])


def _spelled(column: pl.Series, is_computed: bool, places: int | None) -> pl.Series:
    if column.dtype == pl.List(pl.String):
        joined = column.list.join("; ")
        return joined.set(joined == "", None)
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
        return _objects_as_text(column)
    if not column.dtype.is_float():
        return column
    largest = column.abs().max()
    fits = isinstance(largest, float) and largest < 1e15
    if places and fits:
        return column.cast(pl.String).cast(pl.Decimal(38, places))
    if places:
        return pl.Series(
            [None if x is None else show_cell(x, places) for x in column], dtype=pl.String
        )
    if fits and (column == column.floor()).all() and not column.is_nan().any():
        return column.cast(pl.Int64)
    shown = column.round_sig_figs(15) if is_computed else column
    if is_computed and not fits:  # A whole number keeps all of its digits.
        shown = column.zip_with(column == column.floor(), shown)
    return shown.cast(pl.String).str.strip_suffix(".0")


def _objects_as_text(column: pl.Series) -> pl.Series:
    texts = [None if cell is None else _cell_text(cell) for cell in column.to_list()]
    return pl.Series(column.name, texts, pl.String)


def _cell_text(cell: object) -> str:
    if isinstance(cell, dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.hex() if isinstance(cell, bytes) else show_cell(cell)


def _delimited(separator: str) -> Callable[[Path, Iterable[pl.DataFrame], Computed], None]:
    def write(path: Path, frames: Iterable[pl.DataFrame], computed: Computed) -> None:
        with path.open("wb") as file:
            write_csv(file, frames, computed, separator)

    return write


def write_json_lines(file: BinaryIO, frames: Iterable[pl.DataFrame]) -> None:
    for frame in frames:
        if pl.Object not in frame.dtypes:
            frame.write_ndjson(file)
        else:
            for row in frame.iter_rows(named=True):
                file.write(json.dumps(row, ensure_ascii=False, default=str).encode() + b"\n")


def _json_lines(path: Path, frames: Iterable[pl.DataFrame], computed: Computed) -> None:
    with path.open("wb") as file:
        write_json_lines(file, frames)


def _parquet(path: Path, frames: Iterable[pl.DataFrame], computed: Computed) -> None:
    parts = []  # Polars cannot append to Parquet, but it can stream many parts into one.
    for index, frame in enumerate(frames):
        parts.append(path.with_name(f"{index}.part"))
        objects = [_objects_as_text(column) for column in frame if column.dtype == pl.Object]
        frame.with_columns(objects).write_parquet(parts[-1], compression="lz4", statistics=False)
    pl.scan_parquet(parts, glob=False).sink_parquet(path)


def _workbook(path: Path, frames: Iterable[pl.DataFrame], computed: Computed) -> None:
    import xlsxwriter

    settings = {"constant_memory": True, "tmpdir": path.parent, "remove_timezone": True}
    with xlsxwriter.Workbook(path, settings) as book:
        sheet, row = book.add_worksheet(), 0
        patterns: dict[object, str] = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
        patterns |= {n: f"{0:.{n}f}" for n in computed.values() if n is not None}
        styles = {key: book.add_format({"num_format": text}) for key, text in patterns.items()}
        for frame, flat in (flattened(frame, computed) for frame in frames):
            if row + frame.height + (not row) > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
                raise LimitError(
                    "a sheet holds 1,048,576 rows of 16,384 cells: write CSV or Parquet"
                )
            places = [flat.get(name) for name in frame.columns]
            if not row:
                sheet.freeze_panes(1, 0)
                sheet.set_column(0, frame.width - 1, 14)
            for cells in [*([] if row else [frame.columns]), *frame.iter_rows()]:
                for column, cell in enumerate(cells):
                    _write_cell(
                        sheet,
                        row,
                        column,
                        cell,
                        styles.get(type(cell)) or styles.get(places[column]),
                    )
                row += 1


def _write_cell(sheet: Any, row: int, column: int, cell: object, style: object) -> None:
    """Each type by its own method: the general one would make a formula of `=1+1`."""
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (isinstance(cell, float) and isfinite(cell)) or (
        isinstance(cell, int) and abs(cell) < 1e15
    ):
        sheet.write_number(row, column, cell, style)
    elif isinstance(cell, date) and cell.year > 1900:
        sheet.write_datetime(row, column, cell, style)
    elif cell is not None:
        text = _cell_text(cell)
        if len(text) > _CELL_CHARACTERS:
            raise LimitError(f"row {row + 1} has a text too long for a sheet: write CSV or Parquet")
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes that for markup.
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])
        else:
            sheet.write_string(row, column, text)


_WRITERS = {".csv": _delimited(","), ".tsv": _delimited("\t"), ".xlsx": _workbook}
_WRITERS |= {".parquet": _parquet, ".jsonl": _json_lines, ".ndjson": _json_lines}
