"""Tables and frames as facts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from zhice.errors import TableError
from zhice.relations.columns import Codes, Columns, Frozen, distinct, packed, unpacked
from zhice.relations.forward import Deduction
from zhice.relations.schema import FactError, Schema
from zhice.relations.values import Row, stored
from zhice.tables import Domain, Spelling, read_cell
from zhice.tables.frames import to_polars
from zhice.tables.header import absent, match_columns
from zhice.tables.reader import Options, Reader, open_table
from zhice.tables.source import InMemory, Source

_WHOLE = re.compile(r"-?[1-9][0-9]{0,14}|0")
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]{0,14})\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_CODE = re.compile(r"[0-9]+")  # With a leading zero, or too long for a number.
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_SPELLINGS = Spelling(".", "mdy"), Spelling(",", "dmy")


class Coded(NamedTuple):
    """For each column, its distinct values, and which of them each row has."""

    columns: list[tuple[list[Any], Codes]]
    size: int

    def rows(self) -> list[Row]:
        cells = (map(values.__getitem__, codes.tolist()) for values, codes in self.columns)
        return list(zip(*cells, strict=True))

    def frozen(self, facts: Deduction) -> Frozen:
        symbols = facts.symbols
        arrays = [symbols.encode(values).take(codes) for values, codes in self.columns]
        keys = distinct(packed(arrays, symbols.bits, self.size))
        base = Columns(symbols, unpacked(keys, symbols.bits, len(arrays)), len(keys))
        return Frozen(base, next(facts.clock))


def written(text: str) -> Any:
    """A cell of a file, in a column of no type: what it would be in a `fact`.

    >>> written("12"), written("007"), written("1.50"), written("2026-01-31")
    (12, '007', 1.5, datetime.date(2026, 1, 31))
    """
    if _WHOLE.fullmatch(text := text.strip()):
        return int(text)
    if _FRACTION.fullmatch(text):
        return float(text)
    if _DATE.fullmatch(text):
        return date.fromisoformat(text)
    return {"true": True, "false": False, "": None}.get(text.lower(), text)


def coded_table(schema: Schema, path: Path, options: Options) -> Coded:
    source = open_table(path, list(schema.domains), options)
    is_text = path.suffix.lower() not in (".parquet", ".jsonl", ".ndjson")
    return _coded(schema, source, options, str(path), is_text=is_text)


def _looks_like(kind: Any, text: str) -> bool:
    for spelling in _SPELLINGS:
        with suppress(ValueError):
            read_cell(text, Domain(kind), spelling)
            return True
    return text.startswith("#") and text.endswith(("!", "?", "N/A"))  # A spreadsheet's error.


def _doubt(cells: Sequence[Any], values: Sequence[Any], has_commas: bool) -> tuple[str, int] | None:
    """The kind that a column of no type seems to be, and a cell that would not be read as one.

    No comparison would match that cell, and no sum count it.
    """
    for place, cell in enumerate(cells) if has_commas else ():
        if type(cell) is str and _THOUSANDS.fullmatch(cell.strip()):
            return "number", place
    for kind in ("number", "date"):
        texts = (n for n, v in enumerate(values) if type(v) is str and not _CODE.fullmatch(v))
        first = next(texts, None)
        if first is None or not all(_looks_like(kind, values[n]) for n in chain([first], texts)):
            continue
        plain = (date,) if kind == "date" else (int, float)
        if any(type(v) in plain or (type(v) is str and re.search(r"\d", v)) for v in values):
            return kind, first
    return None


def coded_frame(schema: Schema, frame: Any) -> Coded:
    """Columns go by name or, if no name is the relation's, by position."""
    if isinstance(frame, Coded):
        return frame
    table = to_polars(frame)
    by_position = table.width in (schema.arity, schema.width)
    if by_position and not match_columns(table.columns, list(schema.domains)):
        table = table.rename(dict(zip(table.columns, schema.domains, strict=False)))
    try:
        return _coded(schema, InMemory(table), Options(), f"the facts of {schema.name}")
    except TableError as error:
        raise FactError(str(error)) from None


def _coded(
    schema: Schema, source: Source, options: Options, place: str, *, is_text: bool = False
) -> Coded:
    found = match_columns(source.header, list(schema.domains))
    if lacking := [name for name in list(schema.domains)[: schema.arity] if name not in found]:
        error = absent(lacking, source.header, f"head the columns as in 'relation {schema}'")
        raise TableError(f"{place}: {error}")
    typed = {name: domain for name, domain in schema.domains.items() if domain and name in found}
    reader, decimal = Reader(source, typed, options.spelling), options.spelling.decimal
    has_commas = decimal == "," or (not decimal and source.separator == ";")
    parts: dict[str, list[pl.Series]] = {name: [] for name in schema.domains if name in found}
    size = 0
    for batch in reader.batches():
        read = reader.read(batch)
        if read.problems is not None:
            row = read.problems.is_not_null().arg_true()[0]
            raise TableError(f"{place}, row {size + row + 1:,}: {read.problems[row]}")
        for name, column in parts.items():
            column.append(read.columns[name] if name in read.columns else batch.cells[found[name]])
        size += batch.cells.height
    columns = []
    for name in schema.domains:
        if name not in parts:  # A certainty that is not given is 1.
            columns.append(([1], np.zeros(size, np.int32)))
            continue
        cells, codes = _distinct(parts.pop(name))
        loose, values = is_text and name not in typed, list[Any]()
        try:
            for number, cell in enumerate(cells):  # noqa: B007
                values.append(stored(written(cell) if loose and type(cell) is str else cell))
            if loose and (doubt := _doubt(cells, values, has_commas)):
                kind, number = doubt
                mend = f"declare the column as '{name}: {kind}' or '{name}: text'"
                raise ValueError(f"{cells[number]!r:.80} is not a plain {kind}; {mend}")
        except ValueError as error:
            row = int((codes == number).argmax()) + 1
            raise TableError(f"{place}, row {row:,}: {found[name]}: {error}") from None
        if loose and options.notice and (odd := _stray_text(values)):
            options.notice(f"{place}: {found[name]} has numbers and also text, such as {odd!r:.80}")
        columns.append((values, codes))
    return Coded(columns, size)


def _stray_text(values: Sequence[Any]) -> str | None:
    if {int, float}.isdisjoint(map(type, values)):
        return None
    return next((v for v in values if type(v) is str and not _CODE.fullmatch(v)), None)


def _distinct(parts: Sequence[pl.Series]) -> tuple[list[Any], Codes]:
    if any(part.dtype == pl.Object or part.dtype.is_nested() for part in parts):
        cells = [cell for part in parts for cell in part]
        return cells, np.arange(len(cells), dtype=np.int32)
    column = pl.concat([part.to_frame("cell") for part in parts], how="vertical_relaxed")["cell"]
    if column.dtype == pl.Null:
        return [None] * bool(len(column)), np.zeros(len(column), np.int32)
    values = column.unique(maintain_order=True)
    numbers = pl.int_range(len(values), dtype=pl.Int32, eager=True)
    codes = (
        column.replace_strict(values, numbers, return_dtype=pl.Int32) if len(values) else numbers
    )
    cells = list(values.to_numpy()) if values.dtype == pl.Float32 else values.to_list()
    return cells, codes.to_numpy()
