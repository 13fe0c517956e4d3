"""Finding a formula, and choosing between size and error on rows that were held back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf, log, sqrt
from typing import Any

import numpy as np

from zhice.budget import Budget, Stop
from zhice.decide.many import free_name
from zhice.errors import LimitError, ZhiceError
from zhice.explain import Observer, Step, Table, number_text
from zhice.expr.program import Program
from zhice.knowledge import KnowledgeBase
from zhice.language import show
from zhice.language.syntax import (
    Chain,
    Declaration,
    Effect,
    Expr,
    Let,
    Literal,
    Name,
    Rule,
    Statement,
    parts_of,
    walk,
)
from zhice.learn.formulas import algebra
from zhice.learn.formulas.breeding import EXACT
from zhice.learn.formulas.finishing import rounded, whole_formula
from zhice.learn.formulas.programs import CONSTANT, PLAIN, Array
from zhice.learn.formulas.samples import fit, sample_of, values
from zhice.learn.formulas.search import FUNCTIONS, RUNS, Search
from zhice.optimize.method import count_of, number_of, one_of
from zhice.optimize.optimizer import seeded

MAX_COLUMNS, FEWEST_ROWS = 100, 5

_SEARCH_ROWS, _FIT_ROWS, _HELD_ROWS, _FINALISTS = 300, 1000, 2000, 5


@dataclass(frozen=True)
class Formula:
    """`error` is the root mean square on the held-back rows, and `r2` the share explained."""

    expression: Expr
    sympy: Any
    size: int
    error: float
    r2: float

    def __str__(self) -> str:
        return show(self.expression)

    def for_sympy(self) -> str:
        return algebra.as_text(self.sympy)

    def as_let(self, name: str) -> Let:
        return Let(Name(name), self.expression)

    def as_base(self, name: str) -> list[Statement]:
        """The `let`, with its inputs, and an output that reports it."""
        inputs = _inputs(self.expression)
        inner = free_name("formula", [name, *(n.name for d in inputs for n in d.names)])
        report = Rule(Literal(True), (Effect(Name(name), "=", Name(inner)),))
        return [*inputs, self.as_let(inner), Declaration("output", (Name(name),), "number"), report]

    def predict(self, columns: Mapping[str, Any]) -> Array:
        """The values that a knowledge base would give; NaN where they are unknown."""
        return _evaluated(self.expression, columns)


@dataclass(frozen=True)
class Discovery:
    """`front` has each formula that no smaller one matches. `best` is the one to use."""

    best: Formula
    front: list[Formula]
    held_back: int
    evaluations: int
    stop: Stop
    seed: int

    def table(self) -> Table:
        rows = [
            ["*" * (f is self.best), f.size, number_text(f.error, 3), f"{f.r2:.6f}", str(f)]
            for f in self.front
        ]
        title = f"Size against error, on {self.held_back:,} held-back rows"
        return Table(["", "size", "error", "R²", "formula"], rows, title=title)  # type: ignore[arg-type]


def discover(
    columns: Any,
    target: str,
    *,
    seconds: float | None = None,
    budget: int | None = None,
    functions: Sequence[str] = tuple(FUNCTIONS),
    hold_back: float = 0.25,
    seed: int | None = None,
    progress: Callable[[float], None] | None = None,
    observe: Observer | None = None,
) -> Discovery:
    """A formula for the `target` column in the others. `columns` is a mapping or a frame.

    The search ends at an exact fit, after `seconds`, or after `budget` evaluations; with neither,
    after 10 seconds. Ctrl-C ends it too. `functions` are those that it may use inside a term.
    """
    names, x, y = _arrays(columns, target)
    functions = [one_of("function", name, FUNCTIONS) for name in ("*", *functions)]
    seed, rng = seeded(seed)
    count = max(1, round(number_of("hold_back", hold_back, 0.01, 0.5) * len(y)))
    held, training = np.split(rng.permutation(len(y)), [min(count, _HELD_ROWS)])
    training = training[:_FIT_ROWS]
    if not y[training[:_SEARCH_ROWS]].any():  # No product can be fitted to zeros alone.
        training[0] = np.abs(y).argmax()
    few = training[:_SEARCH_ROWS]
    with np.errstate(all="ignore"):
        search = Search(x[:, few], y[few], list(dict.fromkeys(functions)), rng)
        limit = number_of("seconds", (inf if budget else 10) if seconds is None else seconds)
        most = inf if budget is None else count_of("budget", budget)
        stop, runs = _evolve(search, Budget(seconds=limit, count=most), progress, observe)
        formulas = _finished(search, names, x, y, training, held)
    front: list[tuple[Formula, float]] = []
    for formula, score in sorted(formulas, key=lambda pair: (pair[0].size, pair[1])):
        if not front or score < front[-1][1] - 1e-3:
            front.append((formula, score))
    best, _ = min(front, key=lambda pair: pair[1] + _price(len(held)) * pair[0].size)
    return Discovery(best, [formula for formula, _ in front], len(held), runs, stop, seed)


def _price(rows: int) -> float:
    """The share by which a node must lower the error."""
    return 0.005 + min(0.1, 1 / rows)


def _score(held_error: float, fitted_error: float, y: Array) -> float:
    """A few held-back rows can agree by luck with a formula that the other rows refute."""
    return log(max(held_error, fitted_error / 2) + 1e-9 * float(y.std()))


def _arrays(columns: Any, target: str) -> tuple[list[str], Array, Array]:
    known = _names(columns)
    names = [name for name in known if name != one_of("column", target, known)]
    if len(names) > MAX_COLUMNS:
        raise LimitError(f"{len(names)} columns are more than the limit of {MAX_COLUMNS}")
    try:
        table = np.array([np.asarray(columns[name], float) for name in (*names, target)])
    except (TypeError, ValueError):
        raise ZhiceError("the columns must hold only numbers, and be of one length") from None
    if not names or table.ndim != 2 or table.shape[1] < FEWEST_ROWS:
        raise ZhiceError(f"a formula needs another column of numbers, and {FEWEST_ROWS} rows")
    for name, column in zip((*names, target), table, strict=True):
        if not (np.abs(column) < 1e100).all():
            raise ZhiceError(f"{name} has a value that is missing, or beyond 1e100")
    if not np.ptp(table[-1]):
        raise ZhiceError(f"{target} is {number_text(table[-1, 0])} in every row")
    return names, table[:-1], table[-1]


def _names(columns: Any) -> list[str]:
    """Of an Arrow table, a Polars or pandas frame, or a mapping."""
    return list(getattr(columns, "column_names", getattr(columns, "columns", columns)))


def _evolve(
    search: Search,
    budget: Budget,
    progress: Callable[[float], None] | None,
    observe: Observer | None,
) -> tuple[Stop, int]:
    meter, runs, steps, record = budget.start(), 0, search.epochs(), inf
    try:
        while True:
            if observe and search.error < 0.9 * record:
                record = search.error
                left = number_text(sqrt(record), 3)
                observe(Step(f"After {runs:,} formulas, {left} of the spread is unexplained"))
            if stop := Stop.FOUND if search.error < 100 * EXACT else meter.exceeded(count=runs):
                break
            if progress:
                progress(max(runs / budget.count, meter.elapsed / budget.seconds))
            next(steps)
            runs += RUNS
    except KeyboardInterrupt:
        stop = Stop.INTERRUPTED
    search.harvest()
    return stop, runs


def _finished(
    search: Search, names: list[str], x: Array, y: Array, training: Array, held: Array
) -> list[tuple[Formula, float]]:
    """The most promising genes as formulas, and the mean, which is always one, with scores."""
    rough, scored = search.plain, []
    for link, genes in search.front():
        fit.compiled(program := whole_formula(genes, link, search.x, search.y), rough, 3)
        if (found := values(program, x)) is not None:
            misses = found[0] - y
            score = _score(_rms(misses[held]), _rms(misses[training]), y)
            scored.append((len(program), score, program))
    scored.sort(key=lambda entry: entry[:2])
    front = [s for at, s in enumerate(scored) if all(s[1] < other[1] for other in scored[:at])]
    front.sort(key=lambda entry: entry[1] + _price(len(held)) * entry[0])
    smaller = sorted((s for s in front[2:] if s[0] < front[0][0]), key=lambda entry: entry[0])
    finalists = front[:2] + smaller[:: len(smaller) // (_FINALISTS - 2) + 1]
    mean = np.array([[CONSTANT, y[training].mean()]])
    sample, symbols = sample_of(x[:, training], y[training], PLAIN), algebra.symbols_for(names, x)
    columns = dict(zip(names, x[:, held], strict=True))
    formulas = []
    for program in (mean, *(program for _, _, program in finalists)):
        written = []
        program = rounded(program, rough, sample)
        found = values(program, sample.x)
        fitted_error = inf if found is None else _rms(found[0] - y[training])
        for form in algebra.forms(program, symbols):
            with suppress(ValueError):
                written.append((algebra.as_syntax(form), form))
        for expression, form in sorted(written, key=lambda pair: _size(pair[0])):
            error = _rms(_evaluated(expression, columns) - y[held])
            if error < inf:  # Simplifying may have moved a root onto a negative number.
                r2 = 1 - (error / float(y[held].std() or y.std())) ** 2
                formula = Formula(expression, form, _size(expression), error, r2)
                formulas.append((formula, _score(error, fitted_error, y)))
                break
    return formulas


def _rms(misses: Array) -> float:
    return float(np.sqrt(np.mean(misses**2)))


def _size(expression: Expr) -> int:
    """Its names, numbers and operators."""
    return sum(len(parts_of(e)) - 1 if isinstance(e, Chain) else 1 for e in walk(expression))


def _inputs(expression: Expr) -> list[Declaration]:
    names = tuple({e.name: e for e in walk(expression) if isinstance(e, Name)}.values())
    return [Declaration("input", names, "number")] if names else []


def _evaluated(expression: Expr, columns: Any) -> Array:
    plan = KnowledgeBase(_inputs(expression)).plan
    program = Program([plan.translator().typed(expression).term])
    given = {name: np.asarray(columns[name], float) for name in plan.inputs}
    rows = len(columns[_names(columns)[0]])
    run = program.run if rows > _HELD_ROWS else program.run_rows
    return run(given, rows, program.new_pool())[0]
