"""Polars, pandas and Arrow frames, to Polars and back."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import polars as pl

from zhice.errors import TableError
from zhice.tables.cells import native
from zhice.tables.header import distinct_names, match_columns
from zhice.tables.workbook import to_series


def _library(frame: object) -> str:
    libraries = {cls.__module__.partition(".")[0] for cls in type(frame).__mro__}
    found = libraries & {"polars", "pandas", "pyarrow"}
    if not found or not hasattr(frame, "collect_schema" if "polars" in found else "columns"):
        raise TableError(f"expected a Polars, pandas or Arrow table, not {type(frame).__name__}")
    return found.pop()


def to_polars(frame: Any, wanted: Collection[str] | None = None) -> pl.DataFrame:
    """The frame in Polars. Of a pandas frame, only the `wanted` columns have their values."""
    library = _library(frame)
    if library == "polars":
        return frame.collect() if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame)
    if library == "pyarrow":
        return pl.DataFrame(frame)
    names = distinct_names(list(frame.columns), wanted or ())
    needed = set(names if wanted is None else match_columns(names, wanted).values())
    columns = {
        name: _from_pandas(frame.iloc[:, place])
        if name in needed
        else pl.repeat(None, len(frame), eager=True)
        for place, name in enumerate(names)
    }
    return pl.DataFrame(columns)


def _from_pandas(column: Any) -> pl.Series:
    """Without pyarrow, which pandas does not require and `polars.from_pandas` does."""
    import numpy as np

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy(), nan_to_null=True)
    if column.dtype == object and not all(isinstance(cell, str) for cell in column.dropna()):
        cells = [native(cell) for cell in column]  # Factorising would take True for 1.
        return to_series("", [None if cell != cell else cell for cell in cells])
    codes, distinct = column.factorize()
    cells = [native(cell) for cell in distinct]
    return to_series("", [*cells, None]).gather(codes)


def like(original: Any, result: pl.DataFrame) -> Any:
    """The result as the kind of frame that was given, with a pandas frame's own index."""
    library = _library(original)
    if library == "polars":
        return result.lazy() if isinstance(original, pl.LazyFrame) else result
    if library == "pyarrow":
        table = result.to_arrow(compat_level=pl.CompatLevel.oldest())
        return (
            table
            if hasattr(original, "to_batches")
            else type(original).from_pydict(table.to_pydict(), table.schema)
        )
    import pandas

    return pandas.DataFrame(
        {c.name: _to_pandas(c, pandas) for c in result}, original.index, copy=False
    )


def _to_pandas(column: pl.Series, pandas: Any) -> Any:
    if column.dtype in (pl.Boolean, pl.Int64):
        masked = (
            pandas.arrays.BooleanArray if column.dtype == pl.Boolean else pandas.arrays.IntegerArray
        )
        filled = column.fill_null(strategy="zero").to_numpy(writable=True)
        return masked(filled, column.is_null().to_numpy(writable=True))
    if column.dtype == pl.String:
        distinct = column.drop_nulls().unique()
        codes = column.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
        return pandas.array(distinct.to_list(), "str").take(codes.to_numpy(), allow_fill=True)
    if column.dtype.is_nested():
        return pandas.Series(column.to_list(), dtype=object).to_numpy()
    return column.to_numpy(writable=True)
