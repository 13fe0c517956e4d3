"""Deciding a table batch by batch, so that memory does not grow with its length."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from zhice.decide.many import Decisions, TableDriver
from zhice.errors import listing
from zhice.tables.reader import Reader
from zhice.tables.source import Batch

T = TypeVar("T")
R = TypeVar("R")

_PROBLEMS_SHOWN = 3


@dataclass
class Summary:
    """What a run came to. `first_problems` has the row numbers, counted from the first case."""

    rows: int = 0
    problems: int = 0
    first_problems: list[tuple[int, str]] = field(default_factory=list)
    unknowns: Counter[str] = field(default_factory=Counter)
    blamed: dict[str, Counter[str]] = field(default_factory=dict)

    def add(self, decisions: Decisions) -> None:
        bad = 0
        if (problems := decisions.problems) is not None:
            bad = problems.count()
            places = (
                problems.is_not_null().arg_true().head(_PROBLEMS_SHOWN - len(self.first_problems))
            )
            self.first_problems += [(self.rows + place + 1, problems[place]) for place in places]
        self.rows += decisions.outputs.height
        self.problems += bad
        self.unknowns.update({c.name: c.null_count() - bad for c in decisions.outputs})
        for name, counts in decisions.blamed.items():
            self.blamed.setdefault(name, Counter()).update(counts)

    def __str__(self) -> str:
        lines = [f"{_count(self.rows, 'row')}, {_count(self.problems, 'problem')}"]
        lines += [f"  row {row}: {problem}" for row, problem in self.first_problems]
        for name, count in self.unknowns.items():
            culprits = self.blamed.get(name, Counter()).most_common(3)
            if count or culprits:
                state = f"unknown in {_count(count, 'row')}" if count else "required, and unknown"
                cause = listing(f"{culprit} ({times:,})" for culprit, times in culprits)
                lines.append(
                    f"  {name}: {state}" + (f"; most often missing: {cause}" if cause else "")
                )
        return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def free_name(name: str, taken: Iterable[str]) -> str:
    """The name of a column that we add, if an output has not taken it."""
    return name if name not in taken else free_name(name + "_", taken)


def decided_batches(
    driver: TableDriver,
    reader: Reader,
    fixed: Mapping[str, Any],
    summary: Summary,
    *,
    explain: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Iterator[pl.DataFrame]:
    """The given columns, then the outputs, `why` and `problem`. The summary grows as they go."""
    outputs, header = driver.plan.outputs, reader.source.header
    why, problem = free_name("why", outputs), free_name("problem", outputs)
    added = [*outputs, *[why] * explain, problem]
    kept = {name: free_name(f"{name}_given", [*header, *added]) for name in added if name in header}

    def decide(batch: Batch) -> tuple[Batch, Decisions]:
        rows = batch.cells.height
        whole = int(rows / batch.share) if batch.share else rows
        values = reader.read(batch)
        return batch, driver.decide(
            values, rows, fixed, explain=explain, blame=True, expected_rows=whole
        )

    for batch, decisions in _ahead(decide, reader.batches()):
        summary.add(decisions)
        nothing = pl.repeat(None, batch.cells.height, dtype=pl.String, eager=True)
        problems = nothing if decisions.problems is None else decisions.problems
        notes = [] if decisions.why is None else [decisions.why.alias(why)]
        yield batch.cells.rename(kept).hstack([*decisions.outputs, *notes, problems.alias(problem)])
        if progress:
            progress(batch.share)


def _ahead(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, working on the next items while this one is written."""
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(2) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
