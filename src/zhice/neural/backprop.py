"""Networks of any number of layers, trained by back-propagation."""

from __future__ import annotations

from contextlib import suppress
from copy import copy
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np
from scipy.special import log_softmax, softmax

from zhice.errors import LimitError, ZhiceError
from zhice.explain import Edge, Graph, Grid, Observer, Series, Step
from zhice.neural.checks import Array, TrainingError, among, between, diverged, positive, whole
from zhice.neural.descent import DESCEND, HIDDEN
from zhice.neural.estimator import Classifier, Network, Regressor, scales, threads_for
from zhice.neural.neuron import ACTIVATIONS
from zhice.neural.pictures import curves, heat

MOST_WEIGHTS, _MOST_DRAWN = 10**8, 60
_FASTER, _SLOWER, _FASTEST = 1.1, 0.8, 3  # How an adaptive rate changes, and its cap.
_SAMPLE = 500  # Rows on which the loss is checked before training and after it.
_CHUNK = 10**9  # Multiplications between chances for Ctrl-C.
_DECAYS = 3e-4, 3e-3, 0.03, 0.1  # The usual one, and those that a regressor tries after it.
_FOLDS, _FEW, _AMPLE = 4, 20, 10  # With ample rows for each weight, there is little to overfit.


class _Backprop(Network):
    _softmax = False
    mean_: Array
    scale_: Array

    def __init__(
        self,
        hidden: Any = (64,),
        *,
        activation: str = "relu",
        epochs: int = 200,
        batch_size: int | None = 32,
        rate: float | None = None,
        momentum: float = 0.9,
        adaptive: bool = True,
        decay: float | None = None,
        early_stopping: bool = False,
        validation: float = 0.1,
        patience: int = 10,
        standardize: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.activation, self.standardize = hidden, activation, standardize
        self.epochs, self.batch_size, self.random_state = epochs, batch_size, random_state
        self.rate, self.momentum, self.adaptive, self.decay = rate, momentum, adaptive, decay
        self.early_stopping, self.validation, self.patience = early_stopping, validation, patience

    def _sizes(self, inputs: int, outputs: int) -> list[int]:
        among(HIDDEN, activation=self.activation)
        whole(epochs=self.epochs, patience=self.patience)
        whole(batch_size=1 if self.batch_size is None else self.batch_size)
        positive(rate=1 if self.rate is None else self.rate)
        between(0, 0.999, momentum=self.momentum, validation=self.validation)
        between(0, 0.999, decay=0 if self.decay is None else self.decay)
        hidden = np.ravel(self.hidden).tolist()
        for size in hidden:
            whole(hidden=size)
        sizes = [inputs, *hidden, outputs]
        if sum(a * b for a, b in pairwise(sizes)) > MOST_WEIGHTS:
            raise LimitError(f"these layers have more than the limit of {MOST_WEIGHTS:,} weights")
        return sizes

    def _start(self, sizes: list[int], random: np.random.Generator) -> Array:
        """The kernel's state, of which `weights_` and `biases_` are views."""
        lengths = [length for a, b in pairwise(sizes) for length in (a * b, b)]
        state = np.zeros((3, sum(lengths)), np.float32)
        parts = np.split(state[0], np.cumsum(lengths)[:-1])
        self.biases_ = parts[1::2]
        self.weights_ = [w.reshape(-1, b) for w, b in zip(parts[::2], sizes[1:], strict=True)]
        for matrix, biases in zip(self.weights_, self.biases_, strict=True):
            hidden = matrix is not self.weights_[-1]
            reach = (3 / len(matrix)) ** 0.5 * (3 if hidden and self.activation == "sigmoid" else 1)
            matrix[:] = random.uniform(-reach, reach, matrix.shape) * (1 if hidden else 0.5)
            biases[:] = random.uniform(-reach, reach, biases.shape) * hidden
        return state

    def _learn(self, X: Array, targets: Array, observe: Observer | None) -> None:
        sizes = self._sizes(X.shape[1], targets.shape[1])
        product = max(a * b for a, b in pairwise(sizes)) * min(self.batch_size or len(X), len(X))
        with threads_for(product), np.errstate(all="ignore"):
            self.decay_ = self._decay(X, targets, sizes, observe)
            self._train(X, targets, sizes, observe)

    def _decay(self, X: Array, targets: Array, sizes: list[int], observe: Observer | None) -> float:
        return _DECAYS[0] if self.decay is None else self.decay

    def _train(self, X: Array, targets: Array, sizes: list[int], observe: Observer | None) -> None:
        random = self._random()
        self.mean_, self.scale_ = scales(X) if self.standardize else (np.zeros(1), np.ones(1))
        inputs = np.subtract(X, self.mean_.astype(X.dtype), order="C")
        inputs /= self.scale_.astype(X.dtype)
        inputs, targets = inputs.astype(np.float32, copy=False), targets.astype(np.float32, "C")
        count = max(1, round(self.validation * len(X))) if self.early_stopping else 0
        held, order = np.split(random.permutation(len(X)), [count])
        if not len(order):
            raise ZhiceError("early stopping leaves no rows to learn from")
        state, batch = self._start(sizes, random), min(self.batch_size or len(order), len(order))
        cells = len(order) * (3 * sum(sizes) + state.shape[1] / batch)
        descend = DESCEND.for_job(self.epochs * cells * 1e-6)
        layers = batch, np.array(sizes), HIDDEN.index(self.activation), self._softmax, state
        stride = batch * max(1, _CHUNK // (state.size * batch))
        rate = first_rate = self.rate or 0.05 * (min(self.batch_size or 128, 128) / 32) ** 0.75

        def loss_on(rows: Array) -> float:
            return self._loss(self._forward(inputs[rows]), targets[rows])

        sample = order[:_SAMPLE].copy()
        last = untrained = loss_on(sample)
        ceiling = 2 * untrained + targets.shape[1] ** (not self._softmax)  # Worse than guessing.
        best, least, best_epoch, safe = state[0].copy(), inf, 0, state[0].copy()
        self.loss_curve_: list[float] = []
        self.validation_curve_: list[float] = []
        for epoch in range(1, self.epochs + 1):
            random.shuffle(order)
            before, settings = state[0].copy(), np.array([rate, self.momentum, self.decay_], "f")
            parts = (order[at : at + stride] for at in range(0, len(order), stride))
            loss = sum(descend(inputs, targets, p, *layers, settings) for p in parts) / len(order)
            text = f"Epoch {epoch}: loss {loss:.4g} at rate {rate:.3g}"
            undone = self.adaptive and not loss <= min(ceiling, 2 * last + 0.1 * untrained)
            if undone:
                # The harm may date from the end of the epoch before, whose loss hid it.
                state[0], state[1], rate = safe, 0, rate / 3
                last, text = loss_on(sample), f"{text}; undone"
            elif not loss < 100 * ceiling:
                raise diverged(epoch)
            else:
                if self.adaptive:
                    rate = min(rate * (_FASTER if loss < last else _SLOWER), _FASTEST * first_rate)
                last, safe = loss, before
                self.loss_curve_.append(float(loss))
                if count:
                    self.validation_curve_.append(checked := loss_on(held))
                    text += f", and {checked:.4g} on the rows held out"
                    if checked < least:
                        best, least, best_epoch = state[0].copy(), checked, len(self.loss_curve_)
            if observe:
                observe(Step(text))
            if count and len(self.loss_curve_) - best_epoch >= self.patience:
                break
        if count:
            state[0] = best
        if undone and len(self.loss_curve_) < 2:
            raise diverged(epoch)
        self.n_iter_ = epoch
        self._judge(inputs[sample], targets[sample], untrained)

    def _judge(self, inputs: Array, targets: Array, untrained: float) -> None:
        """Refuse a network that ends worse than it began, or that a blow-up has left useless."""
        loss = self._loss(outputs := self._forward(inputs), targets)
        if not loss < 2 * untrained + 0.01:
            raise diverged(self.n_iter_)
        blind = max(self._loss(np.zeros_like(outputs), targets), 0.5)
        usual = np.log(targets.mean(axis=0) + 1e-9) if self._softmax else targets.mean(axis=0)
        constant = self._loss(np.broadcast_to(usual, outputs.shape), targets)
        # Dead neurons give nearly all rows one answer. So does a strong decay, rightly, on noise.
        flat = np.quantile(abs(outputs - np.median(outputs, axis=0)), 0.9) < 1e-4
        dead = flat and self.decay_ < 0.01 and np.ptp(inputs, axis=0).any()
        blown = max(self.loss_curve_) > 3 * blind
        if loss > 2 * blind or ((dead or blown) and loss > 0.95 * constant > 0.01):
            advice = "widen the layers" if self.standardize else "standardise the columns"
            failure = "training diverged or stalled, and ended no better than guessing"
            raise TrainingError(f"{failure}; lower the rate, or {advice}")

    def _loss(self, outputs: Array, targets: Array) -> float:
        if self._softmax:
            return -float((targets * log_softmax(outputs, axis=1)).sum()) / len(targets)
        return float(((outputs - targets) ** 2).sum()) / 2 / len(targets)

    def _forward(self, values: Array) -> Array:
        for weights, biases in zip(self.weights_[:-1], self.biases_, strict=False):
            values = ACTIVATIONS[self.activation](values @ weights + biases)
        return np.asarray(values @ self.weights_[-1] + self.biases_[-1])

    def _outputs(self, X: Array) -> Array:
        return self._forward((X - self.mean_) / self.scale_)

    def plot(self, layer: int = 0) -> Grid:
        if layer not in range(-len(self.weights_), len(self.weights_)):
            raise ZhiceError(f"layer must be from 0 to {len(self.weights_) - 1}, not {layer!r}")
        return heat(self.weights_[layer].T, "weights: a row for each neuron")

    def plot_loss(self) -> Series:
        return curves("epoch", "loss", training=self.loss_curve_, held_out=self.validation_curve_)

    def draw(self) -> Graph:
        """A small network's neurons with their biases, and its links with their weights."""
        if sum(matrix.size for matrix in self.weights_) > _MOST_DRAWN:
            raise LimitError(f"at most {_MOST_DRAWN} links can be drawn; use plot(layer)")
        nodes, edges = {f"0.{i}": name for i, name in enumerate(self._names())}, []
        for n, (matrix, biases) in enumerate(zip(self.weights_, self.biases_, strict=True)):
            nodes |= {f"{n + 1}.{j}": f"n{n + 1}.{j} {b:+.2f}" for j, b in enumerate(biases)}
            for (i, j), weight in np.ndenumerate(matrix):
                edges.append(Edge(f"{n}.{i}", f"{n + 1}.{j}", f"{weight:.2f}"))
        return Graph(nodes, edges)


class BackpropClassifier(_Backprop, Classifier):
    """Softmax outputs that minimise cross-entropy. A `batch_size` of 1 is online; None, all rows.

    >>> xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> BackpropClassifier(hidden=(8,)).fit(xor, [0, 1, 1, 0]).predict(xor)
    array([0, 1, 1, 0])
    """

    _softmax = True

    def predict_proba(self, X: Any) -> Array:
        return np.asarray(softmax(self._outputs(self._rows(X)), axis=1))


class BackpropRegressor(_Backprop, Regressor):
    """Linear outputs that minimise squared error.

    No one `decay` suits both noisy and exact data, so by default cross-validation chooses it.
    """

    def _decay(self, X: Array, targets: Array, sizes: list[int], observe: Observer | None) -> float:
        chosen, least = super()._decay(X, targets, sizes, observe), inf
        ample = _AMPLE * sum(a * b for a, b in pairwise(sizes))
        if self.decay is not None or self.early_stopping or not _FEW <= len(X) < ample:
            return chosen
        folds, trial = self._random().permutation(len(X)) % _FOLDS, copy(self)
        with suppress(TrainingError):  # The last fit reports it, if it diverges too.
            for trial.decay_ in _DECAYS:
                losses = []
                for fold in range(min(_FOLDS, -(-_FOLDS * _SAMPLE // len(X)))):
                    held = folds == fold
                    trial._train(X[~held], targets[~held], sizes, None)
                    losses.append(self._loss(trial._outputs(X[held]), targets[held]))
                loss = float(np.mean(losses))
                if observe:
                    observe(Step(f"Decay {trial.decay_:g}: loss {loss:.4g} on the rows held out"))
                if loss < least:
                    chosen, least = trial.decay_, loss
                elif loss > 1.2 * least:  # A smaller rise may be chance.
                    break
        return chosen
