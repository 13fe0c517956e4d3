"""The Boltzmann machine of Ackley, Hinton and Sejnowski."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from zhice.errors import LimitError, ZhiceError
from zhice.explain import Grid, Observer, Step
from zhice.neural.checks import (
    Array,
    bipolar,
    diverged,
    generator,
    numbers,
    positive,
    symmetric,
    whole,
)
from zhice.neural.memories import MOST_LISTED, all_states
from zhice.neural.neuron import ACTIVATIONS
from zhice.neural.pictures import dots, heat
from zhice.neural.saving import Saveable

_CHAINS = 200
_DECAY = 0.002  # Large weights would trap the chains, which would then misjudge the chances.


class BoltzmannMachine(Saveable):
    """Units of 0 and 1, the last `hidden` of them unseen. A state's chance goes as exp(-E / T).

    >>> BoltzmannMachine([[0, 3], [3, 0]], [-1, -1]).anneal()
    array([1, 1])
    """

    def __init__(self, weights: Any, biases: Any = None, *, hidden: int = 0) -> None:
        whole(0, hidden=hidden)
        self.weights, self.biases = symmetric(weights, biases)
        self.visible = len(self.biases) - hidden
        if self.visible < 1:
            raise ZhiceError(f"{hidden} hidden units leave none of the {len(self.biases)} visible")

    @classmethod
    def learn(
        cls,
        patterns: Any,
        hidden: int = 0,
        *,
        rate: float = 2.0,
        epochs: int = 4000,
        seed: int = 0,
        observe: Observer | None = None,
    ) -> Self:
        """Move each weight by how much more often its units are on together with the patterns
        clamped than when running free. Chains persist between epochs, and the rate falls to 0."""
        positive(rate=rate)
        whole(epochs=epochs)
        whole(0, hidden=hidden)
        rows = bipolar("patterns", numbers("patterns", patterns, (None, None)))[0] > 0
        size, random = rows.shape[1] + hidden, generator(seed)
        start = np.triu(random.normal(0, 0.5, (size, size)), 1)
        machine = cls(start + start.T, hidden=hidden)
        clamped = np.tile(np.pad(rows, ((0, 0), (0, hidden))), (-(-_CHAINS // len(rows)), 1)) * 1.0
        free, middle = random.integers(0, 2, (_CHAINS, size)) * 1.0, np.full(size, 0.5)
        middle[: machine.visible] = rows.mean(axis=0)
        for epoch in range(1, epochs + 1):
            machine._sweep(clamped, range(machine.visible, size), 1, random)
            machine._sweep(free, range(size), 1, random)
            # Measured from their middles, so that weights do not do the biases' work.
            seen, dreamt = (s.T @ s / len(s) for s in (clamped - middle, free - middle))
            np.fill_diagonal(gap := seen - dreamt, 0)
            pace = rate * (1 - (epoch - 1) / epochs) * min(1, 10 / size)
            gap -= _DECAY * machine.weights
            machine.weights += pace * gap
            machine.biases += pace * (clamped.mean(axis=0) - free.mean(axis=0) - gap @ middle)
            if not abs(machine.weights).max() < 100:  # Past this, no chain would ever move.
                raise diverged(epoch)
            if observe and epoch % max(1, epochs // 20) == 0:
                text = f"Epoch {epoch}: the two phases differ by up to {abs(gap).max():.3f}"
                observe(Step(text, [machine.plot()]))
        return machine

    def _sweep(
        self, states: Array, units: Iterable[int], temperature: float, random: np.random.Generator
    ) -> None:
        for unit in units:
            gain = (states @ self.weights[unit] + self.biases[unit]) / temperature
            states[:, unit] = random.random(len(states)) < ACTIVATIONS["sigmoid"](gain)

    def _energies(self, states: Array) -> Array:
        return np.asarray(-((states @ self.weights / 2 + self.biases) * states).sum(axis=-1))

    def energy(self, state: Any) -> float:
        """E = -½ s·W·s - b·s, of all the units."""
        signs, _ = bipolar("state", numbers("state", state, self.biases.shape))
        return float(self._energies(signs > 0))

    def probabilities(self, temperature: float = 1) -> Array:
        """The exact chance of each visible state, in counting order."""
        positive(temperature=temperature)
        if len(self.biases) > MOST_LISTED:
            raise LimitError(f"exact chances take at most {MOST_LISTED} units; use sample")
        energies = self._energies(all_states(len(self.biases)))
        odds = np.exp((energies.min() - energies) / temperature).reshape(2**self.visible, -1)
        return np.asarray(odds.sum(axis=1) / odds.sum())

    def _cooled(
        self,
        count: int,
        temperatures: Array,
        clamp: Mapping[int, int] | None,
        seed: int,
        observe: Observer | None = None,
    ) -> Array:
        random, clamp = generator(seed), clamp or {}
        states = random.integers(0, 2, (count, len(self.biases))) * 1.0
        for unit, value in clamp.items():
            if unit not in range(self.visible) or value not in (0, 1):
                need = f"units from 0 to {self.visible - 1} can be held at 0 or 1"
                raise ZhiceError(f"cannot clamp unit {unit!r} at {value!r}; {need}")
            states[:, unit] = value
        free = [unit for unit in range(len(self.biases)) if unit not in clamp]
        for temperature in temperatures:
            self._sweep(states, free, temperature, random)
            if observe:
                text = f"Temperature {temperature:.3g}: energy {self._energies(states[0]):.4g}"
                observe(Step(text, [dots(states[0])]))
        return states

    def _schedule(self, last: float, sweeps: int) -> Array:
        whole(sweeps=sweeps)
        return np.geomspace(max(last, np.linalg.norm(self.weights, axis=1).max()), last, sweeps)

    def sample(
        self,
        count: int = 1,
        *,
        temperature: float = 1,
        clamp: Mapping[int, int] | None = None,
        sweeps: int = 100,
        seed: int = 0,
    ) -> Array:
        """Visible states from separate chains, each cooled to `temperature` and then held there."""
        whole(count=count)
        positive(temperature=temperature)
        schedule = np.pad(self._schedule(temperature, sweeps), (0, sweeps), "edge")
        return self._cooled(count, schedule, clamp, seed)[:, : self.visible].astype(int)

    def anneal(
        self,
        clamp: Mapping[int, int] | None = None,
        *,
        sweeps: int = 100,
        seed: int = 0,
        observe: Observer | None = None,
    ) -> Array:
        """The visible part of the lowest state that 20 cooling chains reach. With some units
        held by `clamp`, this completes a pattern. The observer sees the first chain."""
        cold = 0.01 * (abs(self.weights).max() or abs(self.biases).max() or 1)
        states = self._cooled(20, self._schedule(cold, sweeps), clamp, seed, observe)
        return np.asarray(states[self._energies(states).argmin(), : self.visible], int)

    def plot(self) -> Grid:
        return heat(self.weights, "weights")
