"""What every format's reader gives: a header, and the rows in batches."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import NamedTuple

import polars as pl

LINES = "\0lines"  # The name of a column that stands for all the given ones.


_DTYPES: list[tuple[set[type], type[pl.DataType]]] = [
    ({str}, pl.String),
    ({bool}, pl.Boolean),
    ({int}, pl.Int64),
    ({int, float}, pl.Float64),
    ({date}, pl.Date),
    ({datetime}, pl.Datetime),
]


def dtype_for(kinds: set[type]) -> type[pl.DataType]:
    """The column type that holds cells of these types unchanged."""
    return next((dtype for fits, dtype in _DTYPES if kinds - {type(None)} <= fits), pl.Object)


class Batch(NamedTuple):
    """Rows as they were given. `share` of the table has been read; some rows may be malformed.

    If there are `lines`, they are the rows as given, in CSV, and `cells` may be converted.
    """

    cells: pl.DataFrame
    share: float = 1.0
    problems: pl.Series | None = None
    lines: pl.Series | None = None


class Source:
    """A table that can be read any number of times. Only delimited text has a `separator`."""

    header: list[str]
    separator: str = ""

    def batches(self) -> Iterator[Batch]:
        raise NotImplementedError

    def batches_for_csv(self, dtypes: Mapping[str, pl.DataType]) -> Iterator[Batch]:
        """For one who only copies the rows out as CSV, and would convert these columns anyway."""
        return self.batches()


class InMemory(Source):
    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame, self.header = frame, frame.columns

    def batches(self) -> Iterator[Batch]:
        yield Batch(self.frame)
