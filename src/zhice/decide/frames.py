"""Deciding a frame that is held in memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar, cast

import polars as pl

from zhice.decide.many import TableDriver
from zhice.decide.streaming import free_name
from zhice.errors import CaseError
from zhice.tables import Spelling
from zhice.tables.frames import like, to_polars
from zhice.tables.source import Batch, InMemory

Frame = TypeVar("Frame")


def decide_frame(
    driver: TableDriver,
    frame: Frame,
    fixed: Mapping[str, object],
    spelling: Spelling,
    explain: bool,
    problems: str,
) -> Frame:
    if problems not in ("raise", "column"):
        raise ValueError(f'problems is "raise" or "column", not {problems!r}')
    cells = to_polars(frame, driver.plan.inputs)
    mend = "add the column, or give its value in fixed={...}; None leaves it missing"
    reader, constants = driver.reader(InMemory(cells), fixed, spelling, mend)
    decisions = driver.decide(reader.read(Batch(cells)), cells.height, constants, explain=explain)
    result, found = decisions.outputs, decisions.problems
    if decisions.why is not None:
        result = result.hstack([decisions.why.alias(free_name("why", result.columns))])
    if problems == "column":
        column = (
            pl.repeat(None, cells.height, dtype=pl.String, eager=True) if found is None else found
        )
        result = result.hstack([column.alias(free_name("problem", result.columns))])
    elif found is not None:
        first, others = found.is_not_null().arg_true()[0], found.count() - 1
        more = f" (and {others:,} more; problems='column' reports each)" if others else ""
        raise CaseError(f"row {first}: {found[first]}{more}")
    return cast(Frame, like(frame, result))
