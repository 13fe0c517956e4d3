"""Back-propagation's inner loops, in the precision of the arrays that they are given.

All weights are in one vector: for each layer, its matrix (inputs by outputs) and then its biases.
The loops are flat and free of calls, so that the compiler can use vector instructions.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from zhice.accel import Kernel
from zhice.neural.checks import Array

HIDDEN = ("relu", "tanh", "sigmoid")
_RELU, _TANH = 0, 1
# As float32, for a plain constant would widen the arithmetic around it.
_0, _HALF, _1, _2, _FAR = np.array([0, 0.5, 1, 2, 20], np.float32)
_C1, _C2, _C3, _C4, _C5, _C6 = (1 / np.array([64, 2, 6, 24, 120, 720])).astype(np.float32)


def _expm1(x: Any) -> Any:
    """exp(x) - 1, held within ±20: a series for x / 64, squared six times. Unlike the C library's,
    it vectorises, and it gives the same bits compiled or not."""
    y = min(max(x, -_FAR), _FAR) * _C1
    e = y * (_1 + y * (_C2 + y * (_C3 + y * (_C4 + y * (_C5 + y * _C6)))))
    for _ in range(6):
        e = e * (e + _2)
    return e


def _activate(values: Array, kind: int) -> None:
    if kind == _RELU:
        for i in range(len(values)):
            values[i] = max(values[i], _0)
    elif kind == _TANH:
        for i in range(len(values)):
            e = _expm1(_2 * values[i])
            values[i] = e / (e + _2)
    else:
        for i in range(len(values)):
            values[i] = _1 / (_2 + _expm1(-values[i]))


def _through_slopes(deltas: Array, values: Array, kind: int) -> None:
    if kind == _RELU:
        for i in range(len(values)):
            deltas[i] *= _1 if values[i] > _0 else _0
    elif kind == _TANH:
        for i in range(len(values)):
            deltas[i] *= _1 - values[i] * values[i]
    else:
        for i in range(len(values)):
            deltas[i] *= values[i] * (_1 - values[i])


def _errors(outputs: Array, deltas: Array, targets: Array, rows: Array, softmax: bool) -> float:
    """Fill in the loss's slope at each output. Returns cross-entropy, or half the squared error."""
    loss, width = 0.0, targets.shape[1]
    if softmax:
        for r in range(len(rows)):
            line = outputs[r * width : (r + 1) * width]
            top = line[0]
            for j in range(width):
                top = max(top, line[j])
            for j in range(width):
                line[j] -= top
        for i in range(len(outputs)):
            deltas[i] = _1 + _expm1(outputs[i])
    for r in range(len(rows)):
        line, slopes = outputs[r * width : (r + 1) * width], deltas[r * width : (r + 1) * width]
        wanted = targets[rows[r]]
        if softmax:
            total = chosen = _0
            for j in range(width):
                total += slopes[j]
                chosen += wanted[j] * line[j]
            loss += np.log(np.float64(total)) - chosen
            for j in range(width):
                slopes[j] = slopes[j] / total - wanted[j]
        else:
            for j in range(width):
                slopes[j] = line[j] - wanted[j]
                loss += np.float64(_HALF * slopes[j] * slopes[j])
    return loss


def _descend(
    X: Array,
    targets: Array,
    order: Array,
    batch: int,
    sizes: Array,
    kind: int,
    softmax: bool,
    state: Array,
    settings: Array,
) -> float:
    """Learn the rows of `order`, a batch at a time. Returns their total loss.

    `state` has three rows: the weights, their last changes, and the last batch's summed gradient.
    """
    weights, changes, gradient = state[0], state[1], state[2]
    rate, momentum, decay = settings[0], settings[1], settings[2]
    units = 0
    for size in sizes:
        units += size
    values, deltas = np.empty(batch * units, X.dtype), np.empty(batch * units, X.dtype)
    loss = 0.0
    for first in range(0, len(order), batch):
        rows = order[first : first + batch]
        n = len(rows)
        for r in range(n):
            given, line = X[rows[r]], values[r * sizes[0] :]
            for j in range(len(given)):
                line[j] = given[j]
        at = w = 0  # Where the layer's inputs start in `values`, and its matrix in `weights`.
        for layer in range(1, len(sizes)):
            a, b = sizes[layer - 1], sizes[layer]
            below, above = values[at : at + n * a], values[at + n * a : at + n * (a + b)]
            nets, biases = above.reshape(n, b), weights[w + a * b :]
            np.dot(below.reshape(n, a), weights[w : w + a * b].reshape(a, b), nets)
            for r in range(n):
                for j in range(b):
                    nets[r, j] += biases[j]
            if layer < len(sizes) - 1:
                _activate(above, kind)
            at, w = at + n * a, w + a * b + b
        loss += _errors(values[at : n * units], deltas[at : n * units], targets, rows, softmax)
        for layer in range(len(sizes) - 1, 0, -1):
            a, b = sizes[layer - 1], sizes[layer]
            errors = deltas[at : at + n * b].reshape(n, b)
            at, w = at - n * a, w - a * b - b
            below, sums = values[at : at + n * a], gradient[w + a * b :]
            np.dot(below.reshape(n, a).T, errors, gradient[w : w + a * b].reshape(a, b))
            for j in range(b):
                sums[j] = _0
            for r in range(n):
                for j in range(b):
                    sums[j] += errors[r, j]
            if layer > 1:
                back = deltas[at : at + n * a]
                np.dot(errors, weights[w : w + a * b].reshape(a, b).T, back.reshape(n, a))
                _through_slopes(back, below, kind)
        step = rate / np.float32(batch)  # So each row of a short last batch counts no more.
        for i in range(len(weights)):
            changes[i] = momentum * changes[i] - step * gradient[i] - rate * decay * weights[i]
            weights[i] += changes[i]
    return loss


DESCEND = Kernel(_descend)
