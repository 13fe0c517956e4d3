"""Deciding a frame that is held in memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar, cast

import polars as pl

from zhice.accel import cores, on_all_cores
from zhice.decide.many import TableDriver
from zhice.errors import CaseError
from zhice.tables import Spelling
from zhice.tables.frames import like, to_polars
from zhice.tables.keyed import WithRows
from zhice.tables.source import Batch, InMemory

Frame = TypeVar("Frame")

_FEWEST_ROWS, _MOST_ROWS = 2**14, 2**18  # In one thread's slice.


def decide_frame(
    driver: TableDriver,
    frame: Frame,
    fixed: Mapping[str, object],
    spelling: Spelling,
    explain: bool,
    problems: str,
    rows: Mapping[str, object] | None = None,
    key: str | None = None,
) -> Frame:
    if problems not in ("raise", "column"):
        raise ValueError(f'problems is "raise" or "column", not {problems!r}')
    cells = to_polars(frame, None if rows else driver.plan.inputs)
    if rows:
        seconds = {name: InMemory(to_polars(second)) for name, second in rows.items()}
        domains = {name: declared.domain for name, declared in driver.plan.inputs.items()}
        cells = next(WithRows(InMemory(cells), seconds, domains, key, spelling).batches()).cells
    mend = "add the column, or give its value in fixed={...}; None leaves it missing"
    reader, constants = driver.reader(InMemory(cells), fixed, spelling, mend)

    def decide(part: pl.DataFrame) -> pl.DataFrame:
        values, whole = reader.read(Batch(part)), cells.height
        return driver.decide(
            values, part.height, constants, explain=explain, expected_rows=whole
        ).frame

    size = max(_FEWEST_ROWS, min(_MOST_ROWS, -(-cells.height // cores())))
    result = pl.concat(on_all_cores(decide, list(cells.iter_slices(size)) or [cells]))
    found = result.to_series(-1)
    if problems == "raise" and found.count():
        first, others = found.is_not_null().arg_true()[0], found.count() - 1
        more = f" (and {others:,} more; problems='column' reports each)" if others else ""
        raise CaseError(f"row {first}: {found[first]}{more}")
    return cast(Frame, like(frame, result if problems == "column" else result[:, :-1]))
