"""Hopfield's network of graded neurons, and Hopfield and Tank's use of it for tours."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from zhice.errors import LimitError
from zhice.explain import Line, Observer, Series, Step
from zhice.neural.checks import Array, TrainingError, between, numbers, positive, symmetric, whole
from zhice.neural.pictures import curves, heat
from zhice.neural.saving import Saveable

MOST_CITIES, MOST_RUNS = 30, 10_000
_SHOWN_EVERY = 500


class ContinuousHopfield(Saveable):
    """du/dt = -u + W·v + b, where the output v = (1 + tanh(u / u0)) / 2."""

    def __init__(self, weights: Any, biases: Any = None, *, u0: float = 0.02) -> None:
        positive(u0=u0)
        self.weights, self.biases = symmetric(weights, biases, hollow=False)
        self.u0 = u0

    def relax(
        self,
        potentials: Any,
        *,
        step: float | None = None,
        steps: int = 3000,
        observe: Observer | None = None,
        shape: tuple[int, ...] = (-1,),
    ) -> tuple[Array, Array]:
        """The outputs reached from each row of potentials, and its energy at each step.

        The default `step` is small enough that the energy cannot rise; a rise is an error.
        """
        u = numbers("potentials", potentials, (None, len(self.biases)))
        if step is None:  # The slope of v is at most 1 / (2 u0).
            step = 1 / (1 + abs(self.weights).sum(axis=1).max() / (2 * self.u0))
        positive(step=step)
        whole(steps=steps)
        energies: list[Array] = []
        for count in range(steps + 1):
            x = u * (2 / self.u0)
            tail = np.exp(-np.minimum(abs(x), 50))
            v = np.where(x > 0, 1, tail) / (1 + tail)
            drive = v @ self.weights
            # The integral of the inverse of v: v log v + (1 - v) log(1 - v), without log 0.
            leak = -np.log1p(tail) - np.minimum(abs(x), 50) * tail / (1 + tail)
            energies.append((self.u0 / 2 * leak - v * (drive / 2 + self.biases)).sum(axis=1))
            if count and (energies[-1] > energies[-2] + 1e-9 * (1 + abs(energies[-2]))).any():
                raise TrainingError(f"the energy rose at step {count}; use a smaller step")
            if observe and count % _SHOWN_EVERY == 0:
                outputs = heat(v[0].reshape(shape).round(2), "outputs")
                observe(Step(f"Step {count}: energy {energies[-1][0]:.6g}", [outputs]))
            u += step * (drive + self.biases - u)
        return v, np.transpose(energies)


class Tours(NamedTuple):
    """The shortest valid `tour`, or None, and the share of runs that ended on a `valid` one."""

    cities: Array
    tour: list[int] | None
    length: float
    valid: float
    energies: Array  # A row for each run.

    def draw(self) -> Series:
        lines = [Line("cities", *self.cities.T.tolist(), "points")]  # type: ignore[call-arg]
        if self.tour:
            lines.append(Line("tour", *self.cities[[*self.tour, self.tour[0]]].T.tolist()))
        return Series(lines)

    def plot(self, run: int = 0) -> Series:
        return curves("step", "", energy=self.energies[run].tolist())


def hopfield_tour(
    cities: Any,
    *,
    a: float = 500,
    b: float = 500,
    c: float = 200,
    d: float = 300,
    bias: float | None = None,
    step: float | None = None,
    steps: int = 2000,
    runs: int = 50,
    seed: int = 0,
    observe: Observer | None = None,
) -> Tours:
    """A neuron for each city at each stop. `a` penalises a city that is visited twice, `b` two
    cities at one stop, `c` a total of outputs other than `bias` (the cities, plus 3), and `d`
    distance, with the cities scaled to fill a unit square. The observer sees the first run."""
    points = numbers("cities", cities, (None, 2))
    n = len(points)
    if not 3 <= n <= MOST_CITIES:
        raise LimitError(f"this network takes from 3 to {MOST_CITIES} cities, not {n}")
    bias = n + 3 if bias is None else bias
    between(0, a=a, b=b, c=c, d=d, bias=bias)
    whole(runs=runs)
    between(1, MOST_RUNS, runs=runs)
    whole(0, seed=seed)
    distances, same = np.linalg.norm(points[:, None] - points, axis=2), np.eye(n)
    beside = np.roll(same, 1, axis=0) + np.roll(same, -1, axis=0)
    legs = np.kron(distances / (np.ptp(points, axis=0).max() or 1), beside)
    weights = -a * np.kron(same, 1 - same) - b * np.kron(1 - same, same) - c - d * legs
    network = ContinuousHopfield(weights, np.full(n * n, c * bias))
    noise = np.random.default_rng(seed).uniform(-0.1, 0.1, (runs, n * n))
    start = network.u0 * (noise - np.log(n - 1) / 2)  # Every output near 1 / n.
    outputs, energies = network.relax(start, step=step, steps=steps, observe=observe, shape=(n, n))
    on = outputs.reshape(runs, n, n) > 0.5
    tours = on[((on.sum(axis=1) == 1) & (on.sum(axis=2) == 1)).all(axis=1)].argmax(axis=1)
    if not len(tours):
        return Tours(points, None, np.inf, 0.0, energies)
    lengths = distances[tours, np.roll(tours, 1, axis=1)].sum(axis=1)
    best = tours[lengths.argmin()]
    order = np.roll(best, -best.argmin()).tolist()
    return Tours(points, order, float(lengths.min()), len(tours) / runs, energies)
