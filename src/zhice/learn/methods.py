"""The table of methods, and the default, which picks among them."""

from __future__ import annotations

from math import sqrt

import numpy as np

from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.explain import Step, Table
from zhice.learn import splits
from zhice.learn.coding import Examples
from zhice.learn.covering import covering
from zhice.learn.evolving import evolved_rules
from zhice.learn.lists import decision_list
from zhice.learn.rules import RuleList, Settings
from zhice.learn.trees import Grower
from zhice.learn.validation import Method, Trial, cross_validate

CANDIDATES = ("list", "binary", "c45", "ible")
_FOLDS = 5
_TRIED_ON = 10_000  # Rows enough to tell the methods apart.
_CLEAN = 0.9  # AQ fits every row, so it is tried only where another method is this accurate.
_FEW = 30  # With fewer rows, pruning leaves too little, and a trial says nothing.
_LEVEL = 0.5  # Standard errors of the difference within which two methods are level.


def best_method(examples: Examples, settings: Settings) -> RuleList:
    """The method with the fewest rules, among those level with the most accurate."""
    sample = examples
    if len(examples) > _TRIED_ON:
        sample = examples.take(
            np.random.default_rng(settings.seed).permutation(len(examples))[:_TRIED_ON]
        )
    if len(sample) < _FEW:
        return METHODS["id3"](examples, settings)
    trials = {name: cross_validate(sample, METHODS[name], settings, _FOLDS) for name in CANDIDATES}
    if max(trial.accuracy for trial in trials.values()) >= _CLEAN and sample is examples:
        trials["aq"] = cross_validate(sample, covering, settings, _FOLDS)
    best = max(trials.values(), key=lambda trial: trial.accuracy)
    level = [name for name, trial in trials.items() if _is_level(trial, best)]
    chosen = min(level, key=lambda name: trials[name].rules)
    if settings.observe:
        rows = [[name, f"{t.accuracy:.1%}", f"{t.rules:.1f}"] for name, t in trials.items()]
        text = f"Chose {chosen}: the fewest rules of those level with the most accurate"
        settings.observe(Step(text, [Table(["method", "accuracy", "rules"], rows)]))
    return METHODS[chosen](examples, settings)


def _is_level(trial: Trial, best: Trial) -> bool:
    disputed = np.count_nonzero(trial.right != best.right)
    return bool(best.right.sum() - trial.right.sum() <= _LEVEL * sqrt(disputed))


METHODS: dict[str, Method] = {
    "auto": best_method,
    "cls": Grower("cls", splits.FIRST),
    "id3": Grower("id3", splits.GAIN),
    "c45": Grower("c45", splits.RATIO, 0.25),
    "binary": Grower("binary", splits.RATIO, 0.1, grouped=True),
    "ible": Grower("ible", splits.CAPACITY, 0.25),
    "aq": covering,
    "list": decision_list,
    "evolve": evolved_rules,
}


def method_named(name: str) -> Method:
    if (key := str(name).lower().replace(".", "")) not in METHODS:
        hint = did_you_mean(key, METHODS, f"use {listing(METHODS, 'or')}")
        raise ZhiceError(f"there is no method {name!r}; {hint}")
    return METHODS[key]
