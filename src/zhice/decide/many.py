"""The driver for tables: columns of inputs to columns of outputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from zhice.decide.plan import Plan, required_message
from zhice.decide.why import why_term
from zhice.errors import CaseError
from zhice.expr import operators as ops
from zhice.expr.blame import missing_terms
from zhice.expr.codegen import row_function
from zhice.expr.program import Program
from zhice.expr.tape import Column, Pool
from zhice.expr.terms import Call, Graph, Term
from zhice.expr.typed import TEXT, Typed, terms_of
from zhice.tables import Domain, Spelling
from zhice.tables.columns import EPOCH, dtype_of, nulls
from zhice.tables.header import match_columns
from zhice.tables.reader import Reader, Values, joined_problems
from zhice.tables.source import Source


class Decisions(NamedTuple):
    """A column for each output, then `why` if it was asked for, and `problem` last.

    A row with a problem has no outputs. `blamed` counts each output's missing inputs, and
    `causes` the rows where something else leaves a conclusion unknown.
    """

    frame: pl.DataFrame
    blamed: dict[str, Counter[str]]
    causes: dict[str, int]


def free_name(name: str, taken: Collection[str]) -> str:
    return name if name not in taken else free_name(name + "_", taken)


class TableDriver:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._roots = [t for name in plan.outputs for t in terms_of(plan.defined[name])]
        self._roots += plan.causes.values()
        self._deciding = Program(self._roots)

    @cached_property
    def _blaming(self) -> Program:
        terms = [self.plan.defined[name].term for name in self.plan.outputs]
        return Program(missing_terms(terms, list(self.plan.inputs)))

    @cached_property
    def _explaining(self) -> Program:
        return Program([*self._roots, why_term(self.plan)])

    @cached_property
    def _refusing(self) -> Program:
        """The message of each row that a call refuses, as a lookup with several matches does."""
        inputs = self._deciding.inputs
        decide = row_function(self._roots, [term.value for term in inputs])

        def refusal(*row: Any) -> str | float:
            try:
                decide(*row)
            except CaseError as error:
                return str(error)
            return np.nan

        return Program([Graph().call(Call(refusal, strict=False), inputs, "thing")])

    def reader(
        self, source: Source, fixed: Mapping[str, object], spelling: Spelling, mend: str
    ) -> tuple[Reader, dict[str, Any]]:
        """A reader of the inputs that are not fixed, and the values of those that are."""
        self.plan.check_names(fixed)
        constants = {name: self.plan.read_input(name, v, spelling) for name, v in fixed.items()}
        domains = {name: t.domain for name, t in self.plan.inputs.items() if name not in fixed}
        present = match_columns(source.header, domains)
        if present or fixed:
            for name in (self.plan.optional & domains.keys()) - present.keys():
                constants[name] = np.nan
                del domains[name]
        return Reader(source, domains, spelling, mend), constants

    def decide(
        self,
        values: Values,
        rows: int,
        fixed: Mapping[str, Any],
        *,
        explain: bool = False,
        blame: bool = False,
        expected_rows: int = 0,
    ) -> Decisions:
        """`fixed` inputs are the same in every row. `blame` counts the inputs behind unknowns."""
        try:
            return self._decide(values, rows, fixed, explain, blame, expected_rows)
        except CaseError:
            [found], pool = run_columns(self._refusing, {**fixed, **values.columns}, rows)
        refusals = _series(found, TEXT, pool)
        kept, bad = refusals.is_null(), values.problems
        columns = {name: column.filter(kept) for name, column in values.columns.items()}
        rest = Values(columns, None if bad is None else bad.filter(kept))
        decisions = self._decide(rest, rows - refusals.count(), fixed, explain, blame, 0)
        places = pl.select(pl.when(kept).then(kept.cum_sum().cast(pl.Int64) - 1)).to_series()
        frame = decisions.frame.select(pl.all().gather(places))
        last = frame.to_series(-1).fill_null(refusals if bad is None else bad.fill_null(refusals))
        return decisions._replace(frame=frame.with_columns(last))

    def _decide(
        self,
        values: Values,
        rows: int,
        fixed: Mapping[str, Any],
        explain: bool,
        blame: bool,
        expected_rows: int,
    ) -> Decisions:
        program = self._explaining if explain else self._deciding
        given = {**fixed, **values.columns}
        results, pool = run_columns(program, given, rows, expected_rows)
        domains, remaining = self.plan.outputs, iter(results)
        columns = [_column(name, self.plan.defined[name], remaining, pool) for name in domains]
        bad, blamed, causes = values.problems, {}, {}
        holding = dict(zip(self.plan.causes, remaining, strict=False))
        for text, holds in holding.items() if blame else ():
            sound = holds if bad is None else holds[bad.is_null().to_numpy()]
            causes[text] = int(np.count_nonzero(sound == ops.TRUE))
        problems = [] if bad is None else [bad]
        wanted = [c for c in columns if c.has_nulls() and (blame or domains[c.name].required)]
        for name, places, missing, kinds in self._missing(wanted, given, bad):
            blamed[name] = counts = Counter[str]()
            for names, count in zip(kinds, np.bincount(missing), strict=True):
                counts.update(dict.fromkeys(names, int(count)))
            if domains[name].required:
                texts = pl.Series([required_message(name, k) for k in kinds], dtype=pl.String)
                texts = texts.gather(nulls(rows, pl.Int64).scatter(places, missing))
                for text in self.plan.causes_behind(name):
                    is_vague = texts.eq_missing(required_message(name, ()))
                    holds_here = is_vague & pl.Series(holding[text] == ops.TRUE)
                    texts = texts.set(holds_here, required_message(name, (), text))
                problems.append(texts)
        frame, found = pl.DataFrame(columns, height=rows), joined_problems(problems)
        if found is None:
            found = nulls(rows)
        else:
            keep = pl.int_range(rows, dtype=pl.UInt32, eager=True).set(found.is_not_null(), None)
            frame = pl.DataFrame([column[keep] for column in columns], height=rows)
        if explain:
            why = _series(results[-1], TEXT, pool).alias(free_name("why", domains))
            frame = frame.hstack([why if bad is None else why.set(bad.is_not_null(), None)])
        return Decisions(frame.hstack([found.alias(free_name("problem", domains))]), blamed, causes)

    def _missing(
        self, columns: list[pl.Series], given: Mapping[str, Any], bad: pl.Series | None
    ) -> Iterator[tuple[str, Column, Column, list[tuple[str, ...]]]]:
        """Each output's unknown rows, and for each an index into the sets of missing inputs."""
        unknown = {c.name: c.alias("").is_null().to_numpy() for c in columns}
        if not unknown:
            return
        any_unknown = reduce(np.logical_or, unknown.values())
        rows = np.flatnonzero(
            any_unknown if bad is None else any_unknown & bad.is_null().to_numpy()
        )
        some = {k: v[rows] if isinstance(v, pl.Series) else v for k, v in given.items()}
        results, pool = run_columns(self._blaming, some, len(rows))
        for name, codes in zip(self.plan.outputs, results, strict=True):
            if name in unknown:
                own = unknown[name][rows]
                distinct, back = np.unique(codes[own], return_inverse=True)
                yield name, rows[own], back, pool.decoded(distinct)


def run_columns(
    program: Program, given: Mapping[str, Any], rows: int, expected_rows: int = 0
) -> tuple[list[Column], Pool]:
    pool = program.new_pool()
    inputs = {term.value: _array(given[term.value], term, rows, pool) for term in program.inputs}
    return program.run(inputs, rows, pool, expected_rows=expected_rows), pool


def _array(column: Any, term: Term, rows: int, pool: Pool) -> Any:
    if not isinstance(column, pl.Series):
        return np.broadcast_to(pool.code(column) if term.sort == "thing" else column, rows)
    if term.sort == "thing":
        if not isinstance(column.dtype, pl.Enum):
            column = column.cast(pl.Enum(column.drop_nulls().unique()))
        codes = [pool.code(text) for text in column.dtype.categories]
        places = column.to_physical()
        places = places.cast(pl.UInt32).fill_null(len(codes)) if places.has_nulls() else places
        return np.array([*codes, np.nan]).take(places.to_numpy())
    if column.dtype == pl.Date:
        column = column.to_physical() + EPOCH
    if column.has_nulls():
        return column.cast(pl.Float64).to_numpy()
    return (column.cast(pl.UInt8) if column.dtype == pl.Boolean else column).to_numpy()


def _column(name: str, typed: Typed, results: Iterator[Column], pool: Pool) -> pl.Series:
    """An output, from as many results as it has terms. A record is a struct."""
    own = next(results)
    if not typed.fields:
        return _series(own, typed.domain, pool).alias(name)
    fields = [_column(field, part, results, pool) for field, part in typed.fields.items()]
    whole, unknown = pl.DataFrame(fields).to_struct(name), np.isnan(own)
    return whole.zip_with(pl.Series(~unknown), whole.clear(1)) if unknown.any() else whole


def _series(results: Column, domain: Domain, pool: Pool) -> pl.Series:
    if domain.kind == "bool":
        truths = pl.Series(results)
        return pl.select(pl.when(truths != ops.UNKNOWN).then(truths == ops.TRUE)).to_series()
    numbers = pl.Series(results, nan_to_null=True)
    if domain.kind == "number":
        return numbers
    if domain.kind not in ("text", "list"):
        days = (numbers - EPOCH).cast(pl.Int32) if domain.kind == "date" else numbers
        return days.cast(dtype_of(domain))
    wanted = tuple if domain.kind == "list" else str
    member = float if domain.item == "number" else str
    things: list[Any] = [thing if isinstance(thing, wanted) else None for thing in pool.things]
    if domain.kind == "list":
        things = [
            list(t) if t is not None and all(type(m) is member for m in t) else None for t in things
        ]
    codes = numbers if numbers.has_nulls() else pl.Series(results.astype(np.uint32))
    return pl.Series(things, dtype=dtype_of(domain))[codes.cast(pl.UInt32)]
