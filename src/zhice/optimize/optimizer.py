"""The ask-and-tell core, which counts, remembers the best, and knows when to stop."""

from __future__ import annotations

from inspect import signature
from math import inf, nan
from os import PathLike
from pathlib import Path
from secrets import randbits
from typing import Any

import numpy as np

from zhice.budget import Budget, Stop
from zhice.errors import ZhiceError
from zhice.optimize import checkpoint
from zhice.optimize.annealing import Annealing
from zhice.optimize.cmaes import Cmaes
from zhice.optimize.constraints import Constraints, ranked
from zhice.optimize.differential import DifferentialEvolution
from zhice.optimize.genetic import Genetic
from zhice.optimize.method import Method, count_of, number_of, one_of
from zhice.optimize.result import Record, Result
from zhice.optimize.space import Array, Bounds, Rng, Space
from zhice.optimize.strategies import EvolutionaryProgramming, EvolutionStrategy
from zhice.optimize.swarm import Swarm

METHODS: dict[str, Any] = {
    "de": DifferentialEvolution,
    "cmaes": Cmaes,
    "pso": Swarm,
    "ga": Genetic,
    "es": EvolutionStrategy,
    "ep": EvolutionaryProgramming,
    "anneal": Annealing,
}
_SAVED = ("seed", "evaluations", "generations", "_units", "_costs", "_told", "_best", "_best_cost")


def seeded(seed: int | None) -> tuple[int, Rng]:
    """The seed, drawn afresh if none is given, and a generator of its own."""
    seed = randbits(32) if seed is None else count_of("seed", seed, 0)
    return seed, np.random.default_rng(seed)


class Optimizer:
    """For those who run the evaluations themselves. `minimize` describes the settings.

    >>> run = Optimizer([(-5, 5)] * 2, budget=3000, seed=1)
    >>> while not run.stop:
    ...     points = run.ask()
    ...     run.tell(((points - 1) ** 2).sum(axis=1))
    >>> run.result.x.round(3)
    array([1., 1.])
    """

    def __init__(
        self,
        bounds: Bounds,
        method: str = "de",
        *,
        budget: float | None = None,
        seconds: float | None = None,
        target: float | None = None,
        patience: int | None = None,
        diversity: float = 0.0,
        seed: int | None = None,
        x0: Any = None,
        constraints: Any = (),
        vectorized: bool = False,
        maximize: bool = False,
        **options: Any,
    ) -> None:
        self.space = space = Space(bounds)
        self._constraints = Constraints(constraints, space, vectorized)
        usual = min(10_000 * space.width, 100_000)
        count = inf if seconds and budget is None else count_of("budget", budget, 1, usual)
        self._budget = count if space.size else 1  # The equalities may leave only one point.
        limit = inf if seconds is None else number_of("seconds", seconds)
        self._meter = Budget(count=self._budget, seconds=limit).start()
        self._sign = -1.0 if maximize else 1.0
        enough = -inf if target is None else self._sign * number_of("target", target, -inf)
        self._target = float(ranked(np.array([enough]), None)[0])
        self._patience = inf if patience is None else count_of("patience", patience)
        self._diversity = number_of("diversity", diversity, 0, 1)
        self.seed, self._rng = seeded(seed)
        self._name = one_of("method", method, METHODS)
        for name in options:
            one_of(f"{method} setting", name, list(signature(METHODS[method]).parameters)[3:])
        planned = usual if count == inf else count
        self.method: Method = METHODS[method](space, self._rng, planned, **options)
        guesses = np.empty((0, space.size)) if x0 is None else space.encode(x0)
        self._problem = {
            "methods": method,
            "settings": [options, maximize, guesses],
            "bounds": [space.low, space.high, space.levels],
            "seeds": seed,
        }
        self.evaluations = self.generations = 0
        self.history: list[Record] = []
        self._best, self._best_cost = np.empty(0), inf
        self._begin(self.method.first(guesses))

    def _begin(self, units: Array) -> None:
        self._units, self._told = self._constraints.repair(units), 0
        self._costs = np.full(len(units), inf)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self._budget < inf:  # The clock would steer each run differently.
            return min(1.0, self.evaluations / self._budget)
        return min(1.0, self._meter.elapsed / self._meter.budget.seconds)

    @property
    def spread(self) -> float:
        """The population's widest extent in any variable, as a share of that variable's range."""
        return float(np.ptp(self.method.points, axis=0).max(initial=0)) if self.generations else 1.0

    @property
    def stop(self) -> Stop | None:
        """Why the run is over, if it is."""
        # Only whole generations are judged, so that it does not matter how their values arrive.
        if self._told in (0, len(self._units)) or self.evaluations >= self._budget:
            if self._best_cost <= self._target:
                return Stop.FOUND
            if self.evaluations - (self.history[-1][0] if self.history else 0) >= self._patience:
                return Stop.STAGNANT
            if self._diversity and self.spread < self._diversity:
                return Stop.CONVERGED
        return self._meter.exceeded(count=self.evaluations) if self.evaluations else None

    def ask(self) -> Array:
        """The points that await values, a row each: the rest of a generation, within the budget."""
        return self.space.decode(self._waiting())

    def _waiting(self) -> Array:
        if self._told == len(self._units) and self.evaluations < self._budget:
            self._begin(self.method.ask(self.progress))
        room = min(len(self._units), max(0, self._budget - self.evaluations))
        return self._units[self._told : self._told + int(room)]

    def tell(self, values: Any, violations: Any = None) -> None:
        """The values of the points asked for, or of the first few of them.

        `violations` are for constraints that are worked out with the values: 0 where they hold.
        """
        units, values = self._waiting(), as_values(values)
        if len(values) > len(units):
            raise ZhiceError(f"{len(values)} values were told, but {len(units)} points were asked")
        if not len(values):
            return
        violations = self._violations(units[: len(values)], violations)
        costs = ranked(values if self._sign > 0 else -values, violations)
        if costs[best := int(costs.argmin())] < self._best_cost:
            missed = 0.0 if violations is None else float(violations[best])
            self._best, self._best_cost = units[best].copy(), float(costs[best])
            if self.history and self.history[-1].evaluations > self.evaluations - self._told:
                self.history.pop()  # One for each generation, however its values arrive.
            self.history.append(Record(self.evaluations + best + 1, float(values[best]), missed))
        self._costs[self._told : self._told + len(costs)] = costs
        self._told += len(costs)
        self.evaluations += len(costs)
        if self._told == len(self._units) and self._best_cost > -inf and self.space.size:
            learn = self.method.tell if self.generations else self.method.start
            learn(self._units, self._costs)
            self.generations += 1

    def _violations(self, units: Array, told: Any) -> Array | None:
        if told is not None:
            told = np.maximum(np.fmin(as_values(told, len(units)), inf), 0)
        if not self._constraints:
            return told  # type: ignore[no-any-return]
        found = self._constraints.violations(self.space.decode(units))
        return found if told is None else found + told

    @property
    def result(self) -> Result:
        """The best so far."""
        _, value, violation = self.history[-1] if self.history else (0, nan, 0.0)
        x = self.space.decode(self._best[None])[0] if self.history else None
        found = x, value, x is not None and not violation, violation
        counts = self.evaluations, self.generations
        return Result(*found, *counts, self.stop, self._name, self.seed, list(self.history))

    def save(self, path: str | PathLike[str]) -> None:
        kinds = np.ndarray | np.generic | int | float
        state = {f"method.{k}": v for k, v in vars(self.method).items() if isinstance(v, kinds)}
        state |= {name: getattr(self, name) for name in _SAVED}
        others = {"rng": self._rng.bit_generator.state, "history": self.history}
        checkpoint.write(Path(path), self._problem, state | others)

    def restore(self, path: str | PathLike[str]) -> None:
        """Go on from a checkpoint of a run that had the same bounds, method, settings and seed."""
        state = checkpoint.read(Path(path), self._problem)
        self._rng.bit_generator.state = state.pop("rng")
        self.history = [Record(*record) for record in state.pop("history")]
        for name, value in state.items():
            owner, _, attribute = name.rpartition(".")
            setattr(self.method if owner else self, attribute, value)


def as_values(given: Any, count: int | None = None) -> Array:
    """What an objective gave, as one number for each point."""
    values = np.asarray(given)
    if values.dtype.kind not in "fiub":
        try:
            values = np.array([float(value) for value in values.ravel().tolist()])
        except (TypeError, ValueError):
            raise ZhiceError(f"the objective must give numbers, not {given!r:.80}") from None
    count = len(values) if count is None and values.ndim else count or 1
    if values.size != count:
        hint = "a vectorized one takes (n, d) and gives n numbers; any other gives one"
        raise ZhiceError(f"the objective gave the shape {values.shape} for {count} points; {hint}")
    return values.astype(float, copy=False).ravel()
