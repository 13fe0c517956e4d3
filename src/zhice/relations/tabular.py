"""Tables and frames as facts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from zhice.errors import TableError
from zhice.relations.columns import Codes, Columns, Frozen, distinct, packed, unpacked
from zhice.relations.forward import Deduction
from zhice.relations.schema import FactError, Schema
from zhice.relations.values import Row, stored
from zhice.tables import Spelling
from zhice.tables.frames import to_polars
from zhice.tables.header import absent, match_columns
from zhice.tables.reader import Options, Reader, open_table
from zhice.tables.source import InMemory, Source

_WHOLE = re.compile(r"-?[1-9][0-9]{0,14}|0")
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]{0,14})\.[0-9]+(?:[eE][-+]?[0-9]{1,2})?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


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
    return _coded(schema, source, options.spelling, str(path), is_text=is_text)


def coded_frame(schema: Schema, frame: Any) -> Coded:
    """Columns go by name or, if no name is the relation's, by position."""
    if isinstance(frame, Coded):
        return frame
    table = to_polars(frame)
    by_position = table.width in (schema.arity, schema.width)
    if by_position and not match_columns(table.columns, list(schema.domains)):
        table = table.rename(dict(zip(table.columns, schema.domains, strict=False)))
    try:
        return _coded(schema, InMemory(table), Spelling(), f"the facts of {schema.name}")
    except TableError as error:
        raise FactError(str(error)) from None


def _coded(
    schema: Schema, source: Source, spelling: Spelling, place: str, *, is_text: bool = False
) -> Coded:
    found = match_columns(source.header, list(schema.domains))
    if lacking := [name for name in list(schema.domains)[: schema.arity] if name not in found]:
        error = absent(lacking, source.header, f"head the columns as in 'relation {schema}'")
        raise TableError(f"{place}: {error}")
    reader = Reader(source, {n: d for n, d in schema.domains.items() if d and n in found}, spelling)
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
        values, codes = _distinct(parts.pop(name))
        for number, value in enumerate(values):
            try:
                loose = is_text and type(value) is str and not schema.domains[name]
                values[number] = stored(written(value) if loose else value)
            except ValueError as error:
                row = int((codes == number).argmax()) + 1
                raise TableError(f"{place}, row {row:,}: {found[name]}: {error}") from None
        columns.append((values, codes))
    return Coded(columns, size)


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
