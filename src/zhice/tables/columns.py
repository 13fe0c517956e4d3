"""A column of cells to its values: plain spellings in bulk, and the rest by `read_cell`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date
from math import inf, isnan
from typing import Any

import numpy as np
import polars as pl

from zhice.tables.cells import BOOLEANS, Domain, Spelling, read_cell

EPOCH = date(1970, 1, 1).toordinal()

_SLOTS = 4096
_OPEN_TO_SPELLING = r"^[^/]*[,，]|^\s*\d\d?[-/.]\d\d?[-/.]\d{4}"
_COMMON_BOOLEANS = ["true", "false", "True", "False", "TRUE", "FALSE", "yes", "no", "1", "0"]


def dtype_of(domain: Domain) -> pl.DataType:
    if domain.kind == "list":
        return pl.List(dtype_of(Domain(domain.item)))
    kinds = {"bool": pl.Boolean, "date": pl.Date, "text": pl.String, "integer": pl.Int64}
    return kinds.get(domain.kind, pl.Float64)()


def nulls(length: int, dtype: pl.DataType | type[pl.DataType] = pl.String) -> pl.Series:
    return pl.Series(dtype=dtype).clear(length)


def read_column(
    cells: pl.Series, domain: Domain, given: Spelling, survey: Callable[[], Spelling]
) -> tuple[pl.Series, pl.Series | None]:
    """The values, null where missing or bad; and the problem of each bad cell, if there are any.

    `survey` looks through the whole table, and is called only if a cell could need it. Declared
    values come as an Enum, and numbers as integers if that is how they were held.
    """
    if isinstance(cells.dtype, pl.Enum | pl.Categorical):
        return _by_category(cells, domain, given, survey)
    cells = _without_nan(cells)
    values = _plain(cells, domain, given)
    if values.null_count() == cells.null_count():
        return values, None
    spelling = given
    if cells.dtype == pl.String and domain.kind in ("number", "integer", "date"):
        if cells.filter(values.is_null()).str.contains(_OPEN_TO_SPELLING).any():
            spelling = survey()
        if spelling != given:
            values = values.fill_null(_plain(cells, domain, spelling))
    elif cells.dtype == pl.Object:
        spelling = survey()
    places = (values.is_null() & cells.is_not_null()).arg_true()
    odd = cells.gather(places)
    if odd.dtype.is_nested() or odd.dtype == pl.Object:
        distinct, back = odd.to_list(), pl.int_range(len(odd), eager=True)
    else:
        unique = odd.unique()
        numbers = pl.int_range(len(unique), eager=True)
        distinct, back = (
            unique.to_list(),
            odd.replace_strict(unique, numbers, return_dtype=pl.Int64),
        )
    results = [_attempt(cell, domain, spelling) for cell in distinct]
    dtype = pl.Float64 if domain.numeric else values.dtype
    read = pl.Series([value for value, _ in results], dtype=dtype)
    problems = pl.Series([problem for _, problem in results], dtype=pl.String)
    index = nulls(len(cells), pl.Int64).scatter(places, back)
    values = read.gather(index).zip_with(index.is_not_null(), values.cast(dtype))
    return values, problems.gather(index) if problems.count() else None


def _by_category(
    cells: pl.Series, domain: Domain, given: Spelling, survey: Callable[[], Spelling]
) -> tuple[pl.Series, pl.Series | None]:
    if isinstance(cells.dtype, pl.Categorical):
        return read_column(cells.cast(pl.String), domain, given, survey)
    values, problems = read_column(cells.dtype.categories, domain, given, survey)  # type: ignore[attr-defined]
    codes = cells.to_physical()
    problems = None if problems is None else problems.gather(codes)
    return values.gather(codes), problems if problems is not None and problems.count() else None


def _attempt(cell: object, domain: Domain, spelling: Spelling) -> tuple[Any, str | None]:
    try:
        return read_cell(cell, domain, spelling), None
    except ValueError as error:
        return None, str(error)


def _plain(cells: pl.Series, domain: Domain, spelling: Spelling) -> pl.Series:
    """The cells that need no thought, and null for the others."""
    is_text, dtype = cells.dtype == pl.String, dtype_of(domain)
    if domain.numeric and (is_text or cells.dtype.is_numeric()):
        return _numbers(cells, domain, spelling)
    if domain.kind == "date" and (is_text or cells.dtype == pl.Date):
        if is_text:
            whole = _kept(cells, cells.str.len_bytes() == len("2026-01-31"))
            cells = whole.str.to_date("%Y-%m-%d", strict=False)
        days = (cells.to_physical() + EPOCH).cast(pl.Float64)
        return _kept(cells, domain.in_range(days) & days.is_between(366_000, 3_652_059))
    if domain.kind == "bool" and cells.dtype == pl.Boolean:
        return cells
    if domain.kind == "bool" and is_text:
        meanings = pl.Series([BOOLEANS[word.lower()] for word in _COMMON_BOOLEANS])
        return meanings.gather(_as_enum(cells, pl.Enum(_COMMON_BOOLEANS)).to_physical())
    if domain.kind == "text" and domain.values:
        choices = pl.Enum([str(value) for value in domain.values])
        dtype = pl.String() if domain.other else choices
        if is_text:
            return _as_enum(cells, choices).cast(dtype)
    elif domain.kind == "text" and is_text and not domain.columns:
        trimmed = cells.str.strip_chars()
        return _kept(trimmed, trimmed != "")
    return nulls(len(cells), dtype)


def _as_enum(cells: pl.Series, choices: pl.Enum) -> pl.Series:
    """Null where there is no such choice. To guess by hash and check is quicker than a cast."""
    names, slots = choices.categories, np.zeros(_SLOTS, np.uint32)
    slots[names.hash().to_numpy() % _SLOTS] = np.arange(len(names))
    guesses = pl.Series(slots.take(cells.hash().to_numpy().view(np.int64) & (_SLOTS - 1)))
    if not (names[guesses] == cells).all():
        return cells.cast(choices, strict=False)
    found = names.cast(choices)[guesses]
    return _kept(found, cells.is_not_null()) if cells.has_nulls() else found


def _numbers(cells: pl.Series, domain: Domain, spelling: Spelling) -> pl.Series:
    if cells.dtype == pl.String and spelling.decimal == ",":
        cells = _kept(cells, ~cells.str.contains(".", literal=True))
        cells = cells.str.replace(",", ".", literal=True)
    if cells.dtype == pl.Float32 or cells.dtype.is_decimal():
        cells = cells.cast(pl.String)  # Widened directly, 0.1 would be 0.10000000149.
    numbers = cells if cells.dtype.is_integer() else cells.cast(pl.Float64, strict=False)
    numbers = _without_nan(numbers) if cells.dtype == pl.String else numbers
    widest = 2.0**52 if domain.kind == "integer" else inf
    least, most = numbers.min(), numbers.max()
    if not all(
        isinstance(n, int | float) and domain.in_range(n) and abs(n) < widest for n in (least, most)
    ):
        numbers = numbers.cast(pl.Float64)
        numbers = _kept(numbers, domain.in_range(numbers) & (numbers.abs() < widest))
    if domain.values:
        return _kept(numbers, numbers.cast(pl.Float64).is_in(list(domain.values)))
    if domain.kind == "integer" and numbers.dtype.is_float():
        return _kept(numbers, numbers == numbers.floor())
    return numbers


def _without_nan(cells: pl.Series) -> pl.Series:
    may_have = cells.dtype.is_float() and isnan(cells.sum())
    return _kept(cells, cells.is_not_nan()) if may_have else cells


def _kept(cells: pl.Series, keep: pl.Series) -> pl.Series:
    return cells if keep.all() else pl.select(pl.when(keep).then(cells)).to_series()
