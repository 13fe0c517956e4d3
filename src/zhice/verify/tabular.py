"""Tables as tests, and tables on which to compare two versions. Both run batch by batch."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import reduce
from math import inf
from operator import or_
from pathlib import Path
from typing import Any

import polars as pl

from zhice.accel import on_all_cores, prefetched
from zhice.decide.many import free_name, run_columns
from zhice.errors import TableError, listing
from zhice.expr import operators as ops
from zhice.expr.program import Program
from zhice.expr.tape import Pool
from zhice.expr.typed import Typed
from zhice.knowledge import KnowledgeBase
from zhice.tables import Domain
from zhice.tables.columns import nulls
from zhice.tables.header import match_columns
from zhice.tables.reader import Options, Reader, Values, open_table
from zhice.tables.source import Batch, Source
from zhice.tables.writer import as_text, flattened
from zhice.verify.comparing import responsible, shared_outputs
from zhice.verify.testing import Outcome, Results, exercise_terms, mismatch

MOST_OUTCOMES = 10_000  # Rows of a table that are kept by name: of passes, and of failures.

Progress = Callable[[float], None]
_MEND = "add the column, or give its value with --set NAME=VALUE; --set NAME= leaves it missing"


def unlike(a: pl.Series, b: pl.Series) -> pl.Series:
    """Where two columns differ, by the language's tolerance. Unknown is like only itself."""
    if a.dtype.is_float() or b.dtype.is_float():
        return ((a - b).abs() > ops.TOLERANCE * b.abs()).fill_null(a.is_null() != b.is_null())
    return a.ne_missing(b) if a.dtype == b.dtype else _text(a).ne_missing(_text(b))


def _text(column: pl.Series) -> pl.Series:
    return as_text(column.to_frame(), {column.name: None}).to_series().cast(pl.String)


class _Version:
    """One base, reading and deciding one table."""

    def __init__(
        self, kb: KnowledgeBase, source: Source, fixed: Mapping[str, object], options: Options
    ) -> None:
        self.driver = kb.table_driver
        own = {name: value for name, value in fixed.items() if name in kb.inputs}
        self.reader, self.fixed = self.driver.reader(source, own, options.spelling, _MEND)

    def decide(self, batch: Batch, values: Values) -> pl.DataFrame:
        """The outputs, and `problem` last."""
        rows = batch.cells.height
        whole = int(rows / batch.share) if batch.share else rows
        return self.driver.decide(values, rows, self.fixed, expected_rows=whole).frame

    def run(self, program: Program, values: Values, where: pl.Series) -> tuple[list[Any], Pool]:
        read = {term.value for term in program.inputs}
        given = {
            name: cells.filter(where) for name, cells in values.columns.items() if name in read
        }
        return run_columns(program, {**self.fixed, **given}, int(where.sum()))


def run_table(
    kb: KnowledgeBase,
    path: Path,
    fixed: Mapping[str, object] | None = None,
    options: Options | None = None,
    progress: Progress | None = None,
) -> Results:
    """Each row is a test. A column `NAME` or `expected NAME` has what is expected of an output."""
    options, plan = options or Options(), kb.plan
    forms = ("{}", "{} expected", "expected {}")
    leaves = {k: d for name in plan.outputs for k, d in _leaves(name, plan.defined[name])}
    headings = {form.format(name): name for name in leaves for form in forms}
    source = open_table(path, [*kb.inputs, *headings], options)
    matched = match_columns(source.header, [h for h in headings if h not in kb.inputs])
    columns = {headings[heading]: column for heading, column in matched.items()}
    for heading in source.header:
        rest, marked = re.subn(r"^expected[ _-]+|[ _-]+expected$", "", heading.strip().lower())
        spare = (
            marked and heading not in matched.values() and not match_columns([heading], kb.inputs)
        )
        if spare and (near := get_close_matches(rest, leaves.keys() - columns.keys(), 1, 0.8)):
            raise TableError(f"{path}: {heading!r} names no output; did you mean {near[0]!r}?")
    if not columns:
        raise TableError(f"{path} expects nothing: add a column for {listing(leaves, 'or')}")
    if options.notice and (untested := [name for name in leaves if name not in columns]):
        options.notice(f"not tested, for want of a column: {listing(untested)}")
    version = _Version(kb, source, fixed or {}, options)
    domains = {column: _expectable(leaves[name]) for name, column in columns.items()}
    expecting = Reader(source, domains, options.spelling)
    waiting, outcomes, total, failed = exercise_terms(plan), list[Outcome](), 0, 0
    rules, program = list(waiting), Program(list(waiting.values()))
    for batch in version.reader.batches():
        values = version.reader.read(batch)
        found, _ = flattened(version.decide(batch, values), dict.fromkeys(plan.outputs))
        wanted = expecting.read(Batch(_as_expected(batch.cells, domains)))
        pairs = {name: (wanted.columns[column], found[name]) for name, column in columns.items()}
        wrong = {name: unlike(b, a) for name, (a, b) in pairs.items()}
        problems = [p for p in (found.to_series(-1), wanted.problems) if p is not None]
        bad = reduce(or_, [*wrong.values(), *(p.is_not_null() for p in problems)])
        room = [max(0, MOST_OUTCOMES - count) for count in (total - failed, failed)]
        for row in sorted([*(~bad).arg_true()[: room[0]], *bad.arg_true()[: room[1]]]):
            faults = [p[row] for p in problems if p[row]] or [
                mismatch(name, *(column[row : row + 1].to_list()[0] for column in pair))
                for name, pair in pairs.items()
                if wrong[name][row]
            ]
            outcomes.append(Outcome(f"row {total + row + 1}", tuple(faults)))
        if waiting:
            flags, _ = version.run(program, values, found.to_series(-1).is_null())
            for rule, column in zip(rules, flags, strict=True):
                if (column == ops.TRUE).any():
                    waiting.pop(rule, None)
        total, failed = total + found.height, failed + int(bad.sum())
        if progress:
            progress(batch.share)
    return Results(total, failed, outcomes, len(rules), list(waiting))


def _leaves(name: str, typed: Typed) -> Iterator[tuple[str, Domain]]:
    """The columns of an output, as `decide` writes them: a record has one for each field."""
    if not typed.fields:
        yield name, typed.domain
    for field, part in (typed.fields or {}).items():
        yield from _leaves(f"{name}.{field}", part)


def _expectable(domain: Domain) -> Domain:
    """What is not a plain value is expected as the text that `decide` writes for it."""
    plain = domain.numeric or domain.kind in ("bool", "date", "text")
    return replace(domain, low=-inf, high=inf) if plain else Domain("text")


def _as_expected(cells: pl.DataFrame, domains: Mapping[str, Domain]) -> pl.DataFrame:
    """The cells with lists as text, and the word `unknown` as a blank unless it is a value."""
    cells = cells.with_columns(
        _text(c)
        for c in cells
        if c.name in domains and (c.dtype.is_nested() or c.dtype == pl.Object)
    )
    return cells.with_columns(
        pl.when(pl.nth(place).str.strip_chars().str.to_lowercase() != "unknown").then(pl.nth(place))
        for place, column in enumerate(cells)
        if column.name in domains
        and column.dtype == pl.String
        and "unknown" not in domains[column.name].by_fold
    )


class TableDiff:
    """The rows that two versions decide differently. The counts grow as `batches` are taken.

    `problems` counts the rows that neither version can decide.
    """

    def __init__(
        self,
        old: KnowledgeBase,
        new: KnowledgeBase,
        path: Path,
        fixed: Mapping[str, object] | None = None,
        options: Options | None = None,
    ) -> None:
        options, plans = options or Options(), (old.plan, new.plan)
        source = open_table(path, {**old.inputs, **new.inputs}, options)
        self.outputs = shared_outputs(*plans)
        self._problem = free_name("problem", self.outputs)
        self.rows = self.changed = self.problems = 0
        self.first_problem = ""
        self._versions = [_Version(kb, source, fixed or {}, options) for kb in (old, new)]
        self._causes = {
            name: [Program([responsible(a, b, name)]) for a, b in (plans, plans[::-1])]
            for name in self.outputs
        }
        self._tallies: dict[str, list[pl.DataFrame]] = {}

    def batches(self, progress: Progress | None = None) -> Iterator[pl.DataFrame]:
        """The changed rows: `row`, the given columns, and what each output was and is, and why."""
        batches = prefetched(self._versions[0].reader.batches())
        for batch, changed, moves, stuck in on_all_cores(self._compare, batches):
            places = changed.arg_true().cast(pl.Int64) + (self.rows + 1)
            added = [places.alias("row")]
            for name, move in moves.items():
                added += [column.alias(f"{name}_{column.name}") for column in move[:, :-1]]
                if (moved := move.with_columns(row=places).filter("moved")).height:
                    counts = pl.len().cast(pl.Int64).alias("rows"), pl.col("row").min()
                    tally = moved.group_by(move.columns[:-1]).agg(counts)
                    self._tallies.setdefault(name, []).append(tally)
            if stuck.count() and not self.problems:
                place = stuck.is_not_null().arg_true()[0]
                self.first_problem = f"row {self.rows + place + 1}: {stuck[place]}"
            self.rows += batch.cells.height
            self.changed, self.problems = self.changed + len(places), self.problems + stuck.count()
            given = batch.cells.filter(changed)
            added = [column.alias(free_name(column.name, given.columns)) for column in added]
            yield pl.DataFrame([added[0], *given, *added[1:]])
            if progress:
                progress(batch.share)

    def counts(self) -> dict[str, pl.DataFrame]:
        """For each output that changed: `old`, `new`, the rules, `rows`, and the first `row`."""
        return {
            name: pl.concat(tallies)
            .group_by(tallies[0].columns[:-2])
            .agg(pl.col("rows").sum(), pl.col("row").min())
            .sort("rows", "row", descending=[True, False])
            for name in [*self.outputs, self._problem]
            if (tallies := self._tallies.get(name))
        }

    def _compare(self, batch: Batch) -> tuple[Batch, pl.Series, dict[str, pl.DataFrame], pl.Series]:
        old, new = self._versions
        values = [old.reader.read(batch)]
        values.append(
            values[0] if old.reader.domains == new.reader.domains else new.reader.read(batch)
        )
        a, b = (v.decide(batch, given) for v, given in zip(self._versions, values, strict=True))
        before, after = a.to_series(-1), b.to_series(-1)
        sound = before.is_null() & after.is_null()
        moved = {name: unlike(a[name], b[name]) & sound for name in self.outputs}
        refused = before.is_null() != after.is_null()
        changed, moves = reduce(or_, moved.values(), refused), {}
        for name, where in moved.items():
            move = {"old": a[name].filter(changed), "new": b[name].filter(changed)}
            kept = where.filter(changed)
            sides = zip(("old", "new"), self._versions, self._causes[name], values, strict=True)
            for side, version, program, given in sides:
                (codes,), pool = version.run(program, given, where)
                texts = pl.Series(
                    [t if isinstance(t, str) else None for t in pool.things], dtype=pl.String
                )
                places = nulls(len(kept), pl.UInt32).scatter(
                    kept.arg_true(), codes.astype("uint32")
                )
                move[f"{side}_rule"] = texts.gather(places)
            moves[name] = pl.DataFrame({**move, "moved": kept})
        problems = pl.DataFrame({"old": before, "new": after, "moved": refused})
        moves[self._problem] = problems.filter(changed)
        return batch, changed, moves, after.set(before.is_null(), None)
