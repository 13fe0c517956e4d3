"""Neural networks."""

from __future__ import annotations

import warnings
from pathlib import Path

from zhice import neural
from zhice.errors import ZhiceError, listing
from zhice.examples import Example
from zhice.examples.problems import read_problem
from zhice.explain import Grid, Observer, Step

_NUMBER = int | float


def perceptron(folder: Path, observe: Observer) -> None:
    shapes = {"inputs": [[_NUMBER]], "weights": [_NUMBER], "threshold": _NUMBER, "rate": _NUMBER}
    inputs, weights, threshold, rate, targets = read_problem(folder, **shapes, targets={str: [int]})
    for name, wanted in targets.items():
        network = neural.Perceptron(weights=weights, threshold=threshold, rate=rate, epochs=100)
        steps: list[Step] = []
        observe(Step(f"{name}: the wanted outputs are {wanted}"))
        try:
            network.fit(inputs, wanted, observe=steps.append)
            shown, ending = steps, "The perceptron"
        except neural.TrainingError as error:
            shown = [*steps[:5], Step(f"... {str(error).partition(';')[0]}")]
            network = neural.BackpropClassifier(
                (4,), activation="tanh", batch_size=None, epochs=500
            )
            network.fit(inputs, wanted)
            ending = "Back-propagation, with four hidden neurons,"
        for step in shown:
            observe(step)
        observe(Step(f"{ending} gives {network.predict(inputs).tolist()}", [network.plot()]))


def hopfield_tour(folder: Path, observe: Observer) -> None:
    shapes = dict.fromkeys(["a", "b", "c", "d", "bias", "step"], _NUMBER) | {"runs": int}
    cities, *values = read_problem(folder, cities=[[_NUMBER]], **shapes)
    found = neural.hopfield_tour(cities, **dict(zip(shapes, values, strict=True)), observe=observe)
    text = f"Energy never rose. {found.valid:.0%} of {len(found.energies)} runs end on a valid tour"
    observe(Step(text, [found.plot()]))
    if found.tour:
        observe(Step(f"The shortest is {found.tour}, of length {found.length:.3f}", [found.draw()]))


def letters(folder: Path, observe: Observer) -> None:
    import numpy as np

    drawn, flips, seed = read_problem(folder, letters={str: [str]}, flips=int, seed=int)
    names, patterns = (
        list(drawn),
        [[[c == "#" for c in r] for r in rows] for rows in drawn.values()],
    )
    with warnings.catch_warnings(action="ignore", category=neural.UnstableWarning):
        lost = [names[place] for place in neural.Hopfield(patterns).unstable]
    observe(Step(f"By Hebb's rule, these letters are not stable: {listing(lost) or 'none'}"))
    memory, random = neural.Hopfield(patterns, "projection"), np.random.default_rng(abs(seed))
    for name, pattern in zip(names, np.array(patterns), strict=True):
        probe = pattern ^ (random.permutation(pattern.size) < flips).reshape(pattern.shape)
        found = memory.recall(probe)
        result = names[found.pattern] if found.kind == "stored" else f"a state that is {found.kind}"
        both = np.hstack([probe, np.full((len(probe), 2), 2), found.state])
        text = f"By projection, {name} with {flips} dots flipped is recalled as {result}"
        observe(Step(text, [Grid(np.array(["·", "#", ""])[both].tolist())]))


def grid_faults(folder: Path, observe: Observer) -> None:
    faults, alarms = read_problem(folder, faults={str: [str]}, alarms=[[str]])
    signals = sorted({signal for raised in faults.values() for signal in raised})
    memory = neural.Hopfield([[s in up for s in signals] for up in faults.values()], "projection")
    observe(Step(f"Stored {len(faults)} faults, as patterns of {len(signals)} signals"))
    for heard in alarms:
        if strange := sorted(set(heard) - set(signals)):
            raise ZhiceError(f"`alarms` has {listing(strange)}, which no fault raises")
        found, text = memory.recall([s in heard for s in signals]), "no stored fault fits"
        if found.kind == "stored":
            text, usual = [*faults.items()][found.pattern]
            odd = {"missing": set(usual) - set(heard), "stray": set(heard) - set(usual)}
            text += "".join(f"; {how}: {listing(sorted(s))}" for how, s in odd.items() if s)
        observe(Step(f"{', '.join(heard)} → {text}"))


EXAMPLES = [
    Example("perceptron", "a perceptron learns AND, but XOR needs back-propagation", perceptron),
    Example("letters", "a Hopfield memory recalls noisy letters", letters),
    Example("grid-faults", "associative memory locates a fault in a power grid", grid_faults),
    Example("hopfield-tour", "a continuous Hopfield network tours ten cities", hopfield_tour),
]
