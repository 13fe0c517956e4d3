"""Learning knowledge from examples. Each name is imported when it is first used."""

from importlib import import_module
from typing import Any

_HOMES = {
    "Casebook": "analogy",
    "Learned": "fitting",
    "METHODS": "methods",
    "RuleClassifier": "estimators",
    "Settings": "rules",
    "TreeClassifier": "estimators",
    "best_case": "optimising",
    "discover": "formulas",
    "distil": "distilling",
    "tune": "tuning",
    "generalise": "explained",
    "learn_structure": "near_misses",
    "tell": "told",
    "learn_rules": "fitting",
    "associations": "itemsets",
    "describe_clusters": "clusters",
    "VersionSpace": "versions",
    "eliminate_candidates": "versions",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
