"""One layer of weights: Rosenblatt's perceptron, and Widrow and Hoff's Adaline."""

from __future__ import annotations

from typing import Any

import numpy as np

from zhice.accel import Kernel
from zhice.explain import Grid, Observer, Series, Step, number_text
from zhice.neural.checks import Array, TrainingError, diverged, numbers, positive, whole
from zhice.neural.estimator import Classifier, scales
from zhice.neural.pictures import curves, heat

_MOST_PROVED = 200_000  # Cells in a linear program that is solved in moments.


def _correct(rows: Array, wanted: Array, weights: Array, rate: float, stepped: bool) -> float:
    """Error correction on each row in turn. Returns the sum of the squared errors."""
    total = 0.0
    for row in range(len(rows)):
        net = 0.0
        for at in range(len(weights)):
            net += weights[at] * rows[row, at]
        error = wanted[row] - ((1.0 if net >= 0 else 0.0) if stepped else net)
        if error:
            total += error * error
            for at in range(len(weights)):
                weights[at] += rate * error * rows[row, at]
    return total


_CORRECT = Kernel(_correct)


def _extended(X: Array) -> Array:
    """The threshold is the weight of one more input, which is always -1."""
    return np.ascontiguousarray(np.column_stack([X, np.full(len(X), -1.0)]))


class _Linear(Classifier):
    """One neuron for two classes, or else one for each class against the rest."""

    def _learn(self, X: Array, targets: Array, observe: Observer | None) -> None:
        whole(epochs=self.epochs)
        first = int(targets.shape[1] == 2)
        self.loss_curves_: list[list[float]] = []
        neurons = zip(targets.T[first:].astype(float, "C"), self.classes_[first:], strict=True)
        found = np.array([self._neuron(X, wanted, str(name), observe) for wanted, name in neurons])
        self.weights_, self.thresholds_ = found[:, :-1], found[:, -1]

    def _outputs(self, X: Array) -> Array:
        return np.asarray(X @ self.weights_.T - self.thresholds_)

    def plot(self) -> Grid:
        return heat(self.weights_, "weights: a row for each neuron")

    def plot_loss(self) -> Series:
        names = self.classes_[-len(self.weights_) :]
        lines = {f"class {name}": y for name, y in zip(names, self.loss_curves_, strict=True)}
        return curves("epoch", "mean squared error", **lines)


class Perceptron(_Linear):
    """Corrects each mistake, taking the rows in order, until an epoch has none.

    Classes that it cannot separate are an error, unless `pocket` asks for the weights that made
    the fewest mistakes at the end of an epoch.

    >>> Perceptron().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]).predict([[1, 1]])
    array([1])
    """

    def __init__(
        self,
        *,
        rate: float = 1.0,
        epochs: int = 1000,
        weights: Any = None,
        threshold: float = 0.0,
        pocket: bool = False,
    ) -> None:
        self.rate, self.epochs, self.pocket = rate, epochs, pocket
        self.weights, self.threshold = weights, threshold

    def _neuron(self, X: Array, wanted: Array, name: str, observe: Observer | None) -> Array:
        positive(rate=self.rate)
        rows, start = _extended(X), np.zeros(X.shape[1]) if self.weights is None else self.weights
        threshold = numbers("threshold", self.threshold, ())
        weights = np.append(numbers("weights", start, X.shape[1:]), threshold)
        best, fewest, stride = weights, len(X) + 1, 1 if observe else len(X)
        self.loss_curves_.append(losses := [])
        for epoch in range(1, self.epochs + 1):
            correct, mistakes = _CORRECT.for_job(epoch * rows.size * 5e-7), 0.0
            for at in range(0, len(X), stride):
                part = slice(at, at + stride)
                mistakes += (made := correct(rows[part], wanted[part], weights, self.rate, True))
                if made and observe:
                    *shown, last = (number_text(round(w, 12), 6) for w in weights.tolist())
                    text = f"Epoch {epoch}, row {at} is wrong for class {name}"
                    observe(Step(f"{text}: weights ({', '.join(shown)}), threshold {last}"))
            losses.append(mistakes / len(X))
            if not np.isfinite(weights).all():
                raise diverged(epoch)
            if not mistakes:
                return weights
            if self.pocket and (wrong := np.sum((rows @ weights >= 0) != wanted)) < fewest:
                best, fewest = weights.copy(), int(wrong)
        if self.pocket:
            return best
        failure = f"the perceptron did not separate class {name} in {self.epochs:,} epochs"
        raise TrainingError(f"{failure}: {_diagnosis(X, wanted)}")


def _diagnosis(X: Array, wanted: Array) -> str:
    from scipy.optimize import linprog

    other = "use BackpropClassifier, or pocket=True for the best weights seen"
    if X.size <= _MOST_PROVED:
        mean, scale = scales(X)
        sides = _extended((X - mean) / scale) * (1 - 2 * wanted)[:, None]
        status = linprog(np.zeros(sides.shape[1]), sides, -np.ones(len(X)), bounds=(None, None))
        if status.status == 0:
            return "it is linearly separable, so standardise the columns or allow more epochs"
        if status.status == 2:
            return f"it is not linearly separable; {other}"
    return f"it may not be linearly separable; {other}"


class Adaline(_Linear):
    """Least mean squares on standardised inputs, towards targets of -1 and 1.

    The rate falls as 1 / epoch. By default it starts at one that cannot diverge.
    """

    def __init__(self, *, rate: float | None = None, epochs: int = 50, random_state: Any = 0):
        self.rate, self.epochs, self.random_state = rate, epochs, random_state

    def _neuron(self, X: Array, wanted: Array, name: str, observe: Observer | None) -> Array:
        (mean, scale), order = scales(X), self._random().permutation(len(X))
        rows, wanted = _extended((X[order] - mean) / scale), 2 * wanted[order] - 1
        rate = 1 / (rows**2).sum(axis=1).max() if self.rate is None else self.rate
        positive(rate=rate)
        weights = np.zeros(rows.shape[1])
        correct = _CORRECT.for_job(self.epochs * rows.size * 1e-6)
        self.loss_curves_.append(losses := [])
        for epoch in range(1, self.epochs + 1):
            with np.errstate(all="ignore"):
                losses.append(correct(rows, wanted, weights, rate / epoch, False) / len(X))
            if not losses[-1] < 1e3:
                raise diverged(epoch)
            if observe:
                observe(Step(f"Epoch {epoch}, class {name}: mean squared error {losses[-1]:.4g}"))
        if not np.mean((rows @ weights - wanted) ** 2) < 2:  # Weights of 0 give 1.
            raise diverged(epoch)
        slopes = weights[:-1] / scale
        return np.append(slopes, weights[-1] + slopes @ mean)
