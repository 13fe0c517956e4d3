"""The McCulloch-Pitts neuron, the learning rules of one layer, and lateral feedback."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from zhice.errors import ZhiceError
from zhice.explain import Observer, Step
from zhice.neural.checks import Array, among, between, diverged, numbers, positive, whole
from zhice.neural.pictures import curves, heat
from zhice.neural.saving import Saveable

ACTIVATIONS: dict[str, Callable[[Array], Any]] = {
    "threshold": lambda net: np.heaviside(net, 1.0),
    "linear": lambda net: net,
    "saturating": lambda net: np.clip(net, 0.0, 1.0),
    "sigmoid": lambda net: 0.5 + 0.5 * np.tanh(net / 2),  # This form cannot overflow.
    "tanh": np.tanh,
    "gaussian": lambda net: np.exp(-net * net),
    "relu": lambda net: np.maximum(net, 0.0),
}

# The change in the weights w at rate 1, for an input x, outputs y and wanted outputs d.
RULES: dict[str, Callable[[Array, Array, Array, Array], Array]] = {
    "hebb": lambda w, x, y, d: np.outer(y, x),
    "oja": lambda w, x, y, d: y[:, None] * (x - y[:, None] * w),
    "error": lambda w, x, y, d: np.outer(d - y, x),
    "competitive": lambda w, x, y, d: _winner(w, x)[:, None] * (x - w),
}
_RUNAWAY = 1e100


def _winner(weights: Array, x: Array) -> Array:
    return np.asarray(np.arange(len(weights)) == ((weights - x) ** 2).sum(axis=1).argmin())


class Neuron(Saveable):
    """y = f(w · x - threshold), for one input or for rows of them.

    >>> Neuron([1, 1], threshold=2)([[0, 1], [1, 1]]).tolist()
    [0.0, 1.0]
    """

    def __init__(self, weights: Any, threshold: float = 0, activation: str = "threshold") -> None:
        among(ACTIVATIONS, activation=activation)
        self.weights, self.activation = numbers("weights", weights, (None,)), activation
        self.threshold = float(numbers("threshold", threshold, ()))

    def __call__(self, inputs: Any) -> Any:
        rows = numbers("inputs", inputs)
        rows = numbers("inputs", rows, (*rows.shape[:-1], len(self.weights)))
        return ACTIVATIONS[self.activation](rows @ self.weights - self.threshold)


def train_layer(
    weights: Any,
    inputs: Any,
    rule: str,
    targets: Any = None,
    *,
    activation: str = "linear",
    rate: float = 0.1,
    epochs: int = 1,
    observe: Observer | None = None,
) -> Array:
    """The weights of a neuron, or a row for each of several, after learning each input in turn.

    With `targets`, Hebb's rule takes them for the outputs.

    >>> train_layer([0, 0], [[1, 1], [1, -1]], "hebb", [1, -1], rate=1).tolist()
    [0.0, 2.0]
    """
    among(RULES, rule=rule)
    among(ACTIVATIONS, activation=activation)
    positive(rate=rate)
    whole(epochs=epochs)
    given = numbers("weights", weights)
    layer = numbers("weights", np.atleast_2d(given), (None, None))
    rows = numbers("inputs", inputs, (None, layer.shape[1]))
    if targets is None and rule == "error":
        raise ZhiceError("error correction needs targets")
    if targets is not None:
        if rule in ("oja", "competitive"):
            raise ZhiceError(f"the {rule} rule learns without targets")
        targets = numbers("targets", targets, (len(rows), *given.shape[:-1])).reshape(len(rows), -1)
    for epoch in range(1, epochs + 1):
        for at, x in enumerate(rows):
            y = ACTIVATIONS[activation](layer @ x)
            wanted = y if targets is None else targets[at]
            layer += rate * RULES[rule](layer, x, wanted if rule == "hebb" else y, wanted)
            if not abs(layer).max() < _RUNAWAY:
                raise diverged(epoch)
            if observe:
                observe(Step(f"Epoch {epoch}, input {at}", [heat(layer, "weights")]))
    return layer.reshape(given.shape)


def bubble(
    stimulus: Any,
    *,
    radius: float = 3,
    feedback: float = 2,
    steps: int = 50,
    observe: Observer | None = None,
) -> Array:
    """The activity, from 0 to 1, of a line or a sheet of neurons under lateral feedback.

    Each excites those within about `radius` and inhibits those beyond: a Mexican hat.
    """
    positive(radius=radius)
    between(0, feedback=feedback)
    whole(steps=steps)
    given = numbers("stimulus", stimulus)
    sheet = numbers("stimulus", np.atleast_2d(given), (None, None))

    def blurred(activity: Array, width: float) -> Array:
        for _ in range(2):  # Along each axis in turn.
            places = np.arange(len(activity))
            near = np.exp(-0.5 * ((places[:, None] - places) / width) ** 2)
            activity = (near @ activity / near.sum(axis=1).max()).T
        return activity

    activity = np.zeros_like(sheet)
    for step in range(1, steps + 1):
        lateral = blurred(activity, radius / 1.5) - 1.5 * blurred(activity, 3 * radius)
        activity += (ACTIVATIONS["saturating"](sheet + feedback * lateral) - activity) / 2
        if observe:
            line = curves("neuron", "", stimulus=sheet[0].tolist(), activity=activity[0].tolist())
            observe(Step(f"Step {step}", [line if given.ndim < 2 else heat(activity, "activity")]))
    return activity.reshape(given.shape)
