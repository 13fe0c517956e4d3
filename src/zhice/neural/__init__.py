"""The classic neural networks. Each name is imported when it is first used."""

from importlib import import_module
from typing import Any

from zhice.errors import require

_ESTIMATORS = {
    "ART1": "resonance",
    "Adaline": "linear",
    "BackpropClassifier": "backprop",
    "BackpropRegressor": "backprop",
    "KohonenMap": "maps",
    "Perceptron": "linear",
    "RBFClassifier": "radial",
    "RBFRegressor": "radial",
}
_HOMES = _ESTIMATORS | {
    "ACTIVATIONS": "neuron",
    "BAM": "memories",
    "BoltzmannMachine": "boltzmann",
    "ContinuousHopfield": "continuous",
    "Hopfield": "memories",
    "Neuron": "neuron",
    "RULES": "neuron",
    "TrainingError": "checks",
    "UnstableWarning": "memories",
    "bubble": "neuron",
    "hopfield_tour": "continuous",
    "load": "saving",
    "train_layer": "neuron",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in _ESTIMATORS:
        require("sklearn", "learn")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
