"""The one loop: ask, evaluate, tell."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np

from zhice.accel import cores
from zhice.budget import Stop
from zhice.explain import Observer, Step, Table, number_text
from zhice.explain.progress import progress as progress_bar
from zhice.optimize.optimizer import Optimizer, as_values
from zhice.optimize.result import Result
from zhice.optimize.space import Array, Bounds

if TYPE_CHECKING:
    from concurrent.futures import Executor

Objective = Callable[[Any], Any]

_TELL_SECONDS, _SHOWN = 0.05, 8


def minimize(
    f: Objective,
    bounds: Bounds,
    method: str = "de",
    *,
    vectorized: bool = False,
    executor: Executor | None = None,
    checkpoint: str | PathLike[str] | None = None,
    checkpoint_seconds: float = 10.0,
    progress: bool | Callable[[float], None] = False,
    observe: Observer | None = None,
    **settings: Any,
) -> Result:
    """The point within `bounds` at which `f` is least.

    `bounds` has a `(low, high)` pair, an `Integer`, a `Choice` or a `Permutation` for each
    variable. `f` takes a point or, if `vectorized`, an (n, d) array of them. `method` is "de",
    "cmaes", "pso", "ga", "es", "ep" or "anneal", and takes its own settings, such as `population`.

    The run ends after `budget` evaluations or `seconds`; at a value as good as `target`; after
    `patience` evaluations with no new best; or when the population spans less than `diversity`
    of every range. `x0` is a first guess or several, and `seed` makes the run repeatable.
    `constraints` are `Linear`, `Constraint`, or functions that must be at most 0.

    A `checkpoint` file is kept up to date, and resumed from if it exists. Ctrl-C returns the
    best so far, and an exception from `f` carries it as `.result`.

    >>> found = minimize(lambda x: (x[0] - 2) ** 2 + abs(x[1]), [(-5, 5)] * 2, target=1e-9, seed=1)
    >>> round(float(found.x[0]), 3), str(found.stop)
    (2.0, 'found')
    """
    run = Optimizer(bounds, method, vectorized=vectorized, **settings)
    if checkpoint:  # Writing at once finds a bad path before any work is lost.
        (run.restore if Path(checkpoint).exists() else run.save)(checkpoint)
    saved, is_whole = monotonic(), True
    with ExitStack() as stack:
        report = stack.enter_context(progress_bar(method)) if progress is True else progress
        try:
            while not run.stop:
                is_whole = False  # Ctrl-C here would leave a state that must not be saved.
                points = run.ask()
                is_whole = True
                with closing(_evaluated(f, points, vectorized, executor)) as parts:
                    for values in parts:
                        is_whole = False
                        run.tell(values)
                        is_whole = True
                        if report:
                            report(run.progress)
                        if checkpoint and monotonic() - saved >= checkpoint_seconds:
                            run.save(checkpoint)
                            saved = monotonic()
                        if len(values) < len(points) and run.stop is Stop.TIME:
                            break
                if observe:
                    observe(_step(run))
        except KeyboardInterrupt:
            return replace(run.result, stop=Stop.INTERRUPTED)
        except Exception as error:
            with suppress(AttributeError):
                error.result = run.result  # type: ignore[attr-defined]
                error.add_note(f"The best so far is this exception's .result: {run.result}")
            raise
        finally:
            if checkpoint and is_whole:
                run.save(checkpoint)
    return run.result


def maximize(f: Objective, bounds: Bounds, method: str = "de", **settings: Any) -> Result:
    """As `minimize`, for the point at which `f` is greatest."""
    return minimize(f, bounds, method, maximize=True, **settings)


def _evaluated(
    f: Objective, points: Array, vectorized: bool, executor: Executor | None
) -> Generator[Array, None, None]:
    """The values in order: all at once if they come quickly, and else a few at a time."""
    if not executor:
        yield from [as_values(f(points), len(points))] if vectorized else _each(f, points)
        return
    parts = np.array_split(points, min(len(points), 4 * cores())) if vectorized else points
    futures = [executor.submit(f, part) for part in parts]
    try:
        for future, part in zip(futures, parts, strict=True):
            yield as_values(future.result(), len(part) if vectorized else 1)
    finally:
        for future in futures:
            future.cancel()


def _each(f: Objective, points: Array) -> Generator[Array, None, None]:
    some: list[float] = []
    due = monotonic() + _TELL_SECONDS
    for point in points:
        try:
            value = f(point)
            some.append(value if isinstance(value, float) else as_values(value, 1)[0])
        except BaseException as error:
            with suppress(GeneratorExit):
                yield np.array(some)  # What was evaluated before the failure still counts.
            raise error
        if monotonic() > due:
            yield np.array(some)
            some, due = [], monotonic() + _TELL_SECONDS
    if some:
        yield np.array(some)


def _step(run: Optimizer) -> Step:
    best = number_text(run.history[-1].value, 6) if run.history else "none"
    text = f"Generation {run.generations}: best {best} after {run.evaluations:,} evaluations"
    if not run.generations:
        return Step(text)
    leaders = run.method.points[run.method.costs.argsort(kind="stable")[:_SHOWN]]
    rows = [
        [cell if isinstance(cell, float) else str(cell) for cell in point[: 2 * _SHOWN].tolist()]
        for point in run.space.decode(leaders)
    ]
    header = [f"x{place}" for place in range(len(rows[0]))]
    return Step(f"{text}; spread {run.spread:.3g}", [Table(header, rows, title="The leaders")])
