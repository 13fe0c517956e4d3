"""What every format's reader gives: a header, and the rows in batches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl


class Batch(NamedTuple):
    """Rows as they were given. `share` of the table has been read; some rows may be malformed."""

    cells: pl.DataFrame
    share: float = 1.0
    problems: pl.Series | None = None


class Source:
    """A table that can be read any number of times. Only delimited text has a `separator`."""

    header: list[str]
    separator: str = ""

    def batches(self) -> Iterator[Batch]:
        raise NotImplementedError


class InMemory(Source):
    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame, self.header = frame, frame.columns

    def batches(self) -> Iterator[Batch]:
        yield Batch(self.frame)
