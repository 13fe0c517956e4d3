"""Certainty factors, from -1 to 1.

Shortliffe and Buchanan (1975), "A model of inexact reasoning in medicine".
"""

from collections.abc import Iterable
from math import nan


def lessen_doubt(doubt: float, evidence: float, strength: float) -> float:
    """The doubt that is left after one more rule, which gives `strength * max(0, evidence)`."""
    return doubt if evidence <= 0.0 else doubt * (1.0 - strength * evidence)


def net_certainty(p: float, n: float) -> float:
    """The certainty, from the doubts left by the rules for (p) and against (n).

    It is NaN when neither side has any doubt: that is a contradiction.
    """
    return (n - p) / p if p > n else (n - p) / n if n > 0.0 else nan


def combine_certainties(results: Iterable[float]) -> float:
    """The certainty that several rules' results give together, in any order.

    >>> round(combine_certainties([0.36, 0.48, -0.3]), 5)
    0.52457
    """
    p = n = 1.0
    for result in results:
        if not -1 <= result <= 1:
            raise ValueError(f"a certainty lies between -1 and 1, and {result} does not")
        p, n = lessen_doubt(p, result, 1.0), lessen_doubt(n, -result, 1.0)
    return net_certainty(p, n)
