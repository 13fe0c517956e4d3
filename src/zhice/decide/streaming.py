"""Deciding a table batch by batch, so that memory does not grow with its length."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from zhice.accel import on_all_cores, prefetched
from zhice.decide.many import Decisions, TableDriver, free_name
from zhice.errors import listing
from zhice.tables.reader import Reader
from zhice.tables.source import Batch

_PROBLEMS_SHOWN = 3


@dataclass
class Summary:
    """What a run came to. `first_problems` has the row numbers, counted from the first case."""

    rows: int = 0
    problems: int = 0
    first_problems: list[tuple[int, str]] = field(default_factory=list)
    unknowns: Counter[str] = field(default_factory=Counter)
    blamed: dict[str, Counter[str]] = field(default_factory=dict)
    causes: Counter[str] = field(default_factory=Counter)

    def add(self, decisions: Decisions, outputs: Iterable[str]) -> None:
        frame, problems = decisions.frame, decisions.frame.to_series(-1)
        if bad := problems.count():
            places = problems.is_not_null().arg_true()[: _PROBLEMS_SHOWN - len(self.first_problems)]
            self.first_problems += [(self.rows + place + 1, problems[place]) for place in places]
        self.rows += frame.height
        self.problems += bad
        self.causes.update(decisions.causes)
        self.unknowns.update({name: frame[name].null_count() - bad for name in outputs})
        for name, counts in decisions.blamed.items():
            self.blamed.setdefault(name, Counter()).update(counts)

    def __str__(self) -> str:
        lines = [f"{_count(self.rows, 'row')}, {_count(self.problems, 'problem')}"]
        lines += [f"  row {row}: {problem}" for row, problem in self.first_problems]
        lines += [f"  {text} in {_count(n, 'row')}" for text, n in self.causes.items() if n]
        alike: dict[str, list[str]] = {}
        for name, count in self.unknowns.items():
            culprits = self.blamed.get(name, Counter()).most_common(3)
            if count or culprits:
                state = f"unknown in {_count(count, 'row')}" if count else "required, and unknown"
                cause = listing(f"{culprit} ({times:,})" for culprit, times in culprits)
                state += f"; most often missing: {cause}" if cause else ""
                alike.setdefault(state, []).append(name)
        for state, names in alike.items():  # A network's many nodes are unknown together.
            lines += [
                f"  {n}: {state}" for n in (names if len(names) <= 5 else [listing(names, most=5)])
            ]
        return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def decided_batches(
    driver: TableDriver,
    reader: Reader,
    fixed: Mapping[str, Any],
    summary: Summary,
    *,
    explain: bool = False,
    for_csv: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Iterator[pl.DataFrame]:
    """The given columns, then the outputs, `why` and `problem`. The summary grows as they go.

    If they are `for_csv`, batches after the first may hold their given columns as whole lines.
    """

    def decide(batch: Batch) -> tuple[Batch, Decisions]:
        rows = batch.cells.height
        whole = int(rows / batch.share) if batch.share else rows
        values = reader.read(batch)
        return batch, driver.decide(
            values, rows, fixed, explain=explain, blame=True, expected_rows=whole
        )

    for batch, decisions in on_all_cores(decide, prefetched(reader.batches(for_csv=for_csv))):
        summary.add(decisions, driver.plan.outputs)
        cells = batch.cells if batch.lines is None else batch.lines.to_frame()
        given, added = cells.columns, decisions.frame.columns
        kept = {name: free_name(f"{name}_given", given + added) for name in set(added) & set(given)}
        yield cells.rename(kept).hstack(decisions.frame)
        if progress:
            progress(batch.share)
