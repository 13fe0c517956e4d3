"""Fitting a base's marked numbers to labelled cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import ceil, floor, nan
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from zhice.budget import Stop
from zhice.decide.many import free_name, run_columns
from zhice.errors import KnowledgeError, ZhiceError
from zhice.explain import Table, number_text
from zhice.expr.program import Program
from zhice.knowledge import KnowledgeBase
from zhice.language.syntax import Declaration, Expr, Literal, Name
from zhice.learn.coding import Array
from zhice.learn.screening import Note, labelled_rows
from zhice.learn.tunables import Ends, Tunable, rewritten, substituted, tunables
from zhice.optimize import Integer, minimize
from zhice.optimize.method import number_of, one_of
from zhice.optimize.optimizer import seeded
from zhice.tables.columns import nulls
from zhice.tables.frames import to_polars
from zhice.tables.header import match_columns
from zhice.tables.reader import Options, Reader, Values, joined_problems, open_table
from zhice.tables.source import InMemory

FEWEST_ROWS = 4

_FITTED_ROWS, _BATCH_ROWS = 20_000, 2**18


class Change(NamedTuple):
    mark: Tunable
    value: float
    ends: Ends


class Gain(NamedTuple):
    """The error on some rows: the share that is wrong, or the root mean square for a number."""

    rows: int
    before: float
    after: float


@dataclass(frozen=True)
class Tuned:
    """`base` has the new numbers. The `held_back` rows played no part in choosing them."""

    base: KnowledgeBase
    changes: Sequence[Change]
    measure: str
    fitted: Gain
    held_back: Gain
    notes: Sequence[Note]
    evaluations: int
    stop: Stop | None
    seed: int

    def rewrite(self, text: str) -> str:
        """The text that the base was read from, with only the changed numbers written anew."""
        moved = [(mark, value) for mark, value, _ in self.changes if value != mark.value]
        return rewritten(text, {mark.literal: mark.written(value) for mark, value in moved})

    def numbers(self) -> Table:
        rows = [
            [mark.literal.span.place, *map(number_text, (mark.value, value)), _range_text(ends)]
            for mark, value, ends in self.changes
        ]
        return Table(["place", "was", "now", "searched"], rows)

    def gains(self) -> Table:
        def shown(error: float) -> str:
            return f"{error:.1%}" if self.measure == "wrong" else number_text(error, 4)

        parts = {"fitted": self.fitted, "held back": self.held_back}
        rows = [[k, f"{g.rows:,}", shown(g.before), shown(g.after)] for k, g in parts.items()]
        return Table(["", "rows", f"{self.measure} before", "after"], rows)


def _range_text(ends: Ends) -> str:
    return "..".join(number_text(end, 4) for end in ends)


class _Cases(NamedTuple):
    inputs: pl.DataFrame
    labels: pl.Series
    fixed: Mapping[str, Any]

    def take(self, rows: Array) -> _Cases:
        inputs = self.inputs[rows] if self.inputs.width else self.inputs
        return _Cases(inputs, self.labels.gather(rows), self.fixed)


class _Trials:
    """The error of each row of numbers. An unknown answer is as wrong as can be."""

    def __init__(self, kb: KnowledgeBase, marks: list[Tunable], output: str, labels: pl.Series):
        self.kb, self.marks, self.output = kb, marks, output
        domain = kb.outputs[output].domain
        self.is_numeric = domain.numeric and not domain.values
        self.worst = float(np.ptp(labels.to_numpy()) or 1) if self.is_numeric else 1.0
        self.names = [free_name(f"~{at}", kb.plan.symbols) for at in range(len(marks))]
        self.lifted = None
        if all(mark.is_operand for mark in marks):
            # As further inputs, they make a whole population one table for one base.
            inputs = tuple(map(Name, self.names))
            statements = substituted(kb.statements, marks, inputs)
            with suppress(KnowledgeError):
                self.lifted = kb.with_statements(
                    [*statements, Declaration("input", inputs, "number")]
                )

    def base(self, numbers: Sequence[float]) -> KnowledgeBase:
        literals = [
            Literal(float(number), mark.written(number), span=mark.literal.span)
            for mark, number in zip(self.marks, numbers, strict=True)
        ]
        return self.kb.with_statements(substituted(self.kb.statements, self.marks, literals))

    def allows(self, numbers: Array) -> bool:
        try:
            return bool(self.base(numbers.tolist()))
        except KnowledgeError:
            return False

    def errors(self, population: Array, cases: _Cases) -> Array:
        rows = len(cases.labels)
        if not self.lifted:
            found = np.full(len(population), nan)
            for at, numbers in enumerate(population):
                with suppress(KnowledgeError):  # Such as masses that add up to more than 1.
                    found[at] = self._errors(self.base(numbers.tolist()), cases, {}, 1)[0]
            return found
        parts = []
        for some in np.array_split(
            population, min(len(population), 1 + len(population) * rows // _BATCH_ROWS)
        ):
            numbers = dict(
                zip(self.names, map(pl.Series, some.T.repeat(rows, axis=1)), strict=True)
            )
            stacked = cases.take(np.tile(np.arange(rows), len(some)))
            parts.append(self._errors(self.lifted, stacked, numbers, len(some)))
        return np.concatenate(parts)

    def _errors(self, kb: KnowledgeBase, cases: _Cases, more: dict[str, Any], count: int) -> Array:
        values, rows = Values(cases.inputs.to_dict() | more, None), len(cases.labels)
        decided = kb.table_driver.decide(values, rows, cases.fixed, expected_rows=1000 * rows)
        answers = decided.frame.get_column(self.output)
        if self.is_numeric:
            misses = (answers.cast(pl.Float64) - cases.labels).fill_null(self.worst).to_numpy()
            return np.asarray(np.sqrt(np.square(misses).reshape(count, -1).mean(axis=1)))
        wrong = answers.ne_missing(cases.labels.cast(answers.dtype)).to_numpy()
        return np.asarray(wrong.reshape(count, -1).mean(axis=1))


def tune(
    kb: KnowledgeBase,
    table: Any,
    target: str,
    *,
    output: str | None = None,
    fixed: Mapping[str, object] | None = None,
    hold_back: float = 0.25,
    seed: int | None = 0,
    options: Options | None = None,
    **settings: Any,
) -> Tuned:
    """Fit the numbers marked `~` so that an output matches the `target` column of a file or frame.

    The `output` is by default the one named as the column, or the only one. `fixed` gives inputs
    that have no column. Other settings, such as `method`, `budget` and `seconds`, are `minimize`'s.
    """
    if not (marks := list({mark.literal: mark for mark in tunables(kb.statements)}.values())):
        raise ZhiceError("no number is marked as tunable; write 0.4 as ~0.4, or as ~0.4[0..1]")
    output = _output(kb, target, output)
    cases, notes = _read(kb, table, target, output, fixed or {}, options or Options())
    seed, rng = seeded(seed)
    count = max(1, round(number_of("hold_back", hold_back, 0.01, 0.5) * len(cases.labels)))
    rows = rng.permutation(len(cases.labels))
    held, fitted = cases.take(rows[:count]), cases.take(rows[count:][:_FITTED_ROWS])
    trials, old = _Trials(kb, marks, output, fitted.labels), np.array([m.value for m in marks])
    ends = [m.stated_range() or m.natural_range(lambda e: _observed(kb, e, fitted)) for m in marks]
    ordered = _Order(marks, ends)
    bounds = [_variable(trials, old, at, span) for at, span in enumerate(ends)]
    settings = {"budget": min(1000 + 600 * len(marks), 30_000), "target": 0} | settings
    settings |= {"x0": old.clip(ordered.low, ordered.high), "seed": seed, "vectorized": True}
    found = minimize(lambda numbers: trials.errors(ordered(numbers), fitted), bounds, **settings)
    if found.x is None:
        raise KeyboardInterrupt  # The first guess always has a value, unless it was cut short.
    new = _plainest(trials, old, ordered(found.x[None])[0], ends, fitted)
    fit, kept = (
        Gain(len(c.labels), *trials.errors(np.array([old, new]), c)) for c in (fitted, held)
    )
    changes = list(map(Change, marks, new.tolist(), ends))
    measure = "error" if trials.is_numeric else "wrong"
    run = found.evaluations, found.stop, seed
    return Tuned(trials.base(new.tolist()), changes, measure, fit, kept, notes, *run)


def _output(kb: KnowledgeBase, target: str, given: str | None) -> str:
    named = list(match_columns([target], kb.outputs)) or list(kb.outputs)
    if given is None and len(named) != 1:
        raise ZhiceError(f"no output is called {target}; say with --conclusion which one it holds")
    output = one_of("output", given or named[0], kb.outputs)
    if kb.outputs[output].domain.kind == "list" or kb.outputs[output].kind.startswith("evidence"):
        raise ZhiceError(f"{output} is not a single value; tune an output that is")
    return output


def _read(
    kb: KnowledgeBase,
    table: Any,
    target: str,
    output: str,
    fixed: Mapping[str, object],
    options: Options,
) -> tuple[_Cases, list[Note]]:
    expected = [*kb.inputs, target]
    is_file = isinstance(table, str | PathLike)
    source = open_table(Path(table), expected, options) if is_file else InMemory(to_polars(table))
    mend = "add the column, or give its value with --set"
    inputs, constants = kb.table_driver.reader(source, fixed, options.spelling, mend)
    domain = {target: kb.outputs[output].domain}
    labels = Reader(source, domain, options.spelling, "name the column of right answers")
    if labels.columns[target] in inputs.columns.values():
        raise ZhiceError(f"{target} is an input; name the column of right answers")
    frames, problems = [], []
    for batch in inputs.batches():
        given, right = inputs.read(batch), labels.read(batch._replace(problems=None))
        frames.append(pl.DataFrame(given.columns | right.columns))
        found = joined_problems([p for p in (given.problems, right.problems) if p is not None])
        problems.append(nulls(batch.cells.height) if found is None else found)
    frame = pl.concat(frames, how="vertical_relaxed")
    keep, notes = labelled_rows(frame, pl.concat(problems), target)
    if (frame := frame.filter(keep)).height < FEWEST_ROWS:
        text = f"tuning needs at least {FEWEST_ROWS} labelled rows"
        raise ZhiceError("\n".join([text, *(note.message for note in notes)]))
    return _Cases(frame.drop(target), frame[target], constants), notes


def _observed(kb: KnowledgeBase, expr: Expr, cases: _Cases) -> Ends | None:
    """The range of an expression's values, less any that lie very far from the rest."""
    if expr not in kb.plan.meanings:
        return None
    given = {**cases.fixed, **cases.inputs.to_dict()}
    (values,), _ = run_columns(Program([kb.plan.meanings[expr].term]), given, len(cases.labels))
    if len(values := np.unique(values[np.isfinite(values)])) < 2:
        return None
    low, high = np.quantile(values, [0.05, 0.95])
    reach = 10 * (high - low)
    return float(max(values[0], low - reach)), float(min(values[-1], high + reach))


def _variable(trials: _Trials, old: Array, at: int, ends: Ends) -> Integer | Ends:
    """A number is whole if the base would refuse a fraction in its place."""
    if old[at] % 1 or trials.marks[at].compared_with:
        return ends
    tries = (old + step * (np.arange(len(old)) == at) for step in (1e-3, -1e-3))
    return ends if any(map(trials.allows, tries)) else Integer(ceil(ends[0]), floor(ends[1]))


class _Order:
    """Sorts the corners of each shape, and the bounds of each range and of bands."""

    def __init__(self, marks: Sequence[Tunable], ends: Sequence[Ends]) -> None:
        places: dict[Expr, int] = {mark.literal: at for at, mark in enumerate(marks)}
        self.rows = {tuple(places[part] for part in m.row if part in places) for m in marks} - {()}
        self.low, self.high = np.array(ends).T

    def __call__(self, population: Array) -> Array:
        population = population.astype(float)
        for row in self.rows:
            population[:, row] = np.sort(population[:, row], axis=1)
        return population.clip(self.low, self.high)


def _plainest(trials: _Trials, old: Array, new: Array, ends: list[Ends], cases: _Cases) -> Array:
    """Each number as it was, if that does as well; and else with as few digits as will do."""
    least, before = trials.errors(np.array([new, old]), cases)
    if not least < before:
        return old
    allowed = min(before, least * 1.002 + 1e-9 * trials.worst if trials.is_numeric else least)
    for at, (low, high) in enumerate(ends):
        shorter = (float(f"{new[at]:.{digits}g}") for digits in range(1, 16))
        tries = list(dict.fromkeys([old[at], *(n for n in shorter if low <= n <= high)]))
        population = np.tile(new, (len(tries), 1))
        population[:, at] = tries
        new = next(iter(population[trials.errors(population, cases) <= allowed]), new)
    return new
