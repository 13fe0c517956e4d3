"""Certainty factors, from -1 to 1.

Shortliffe and Buchanan (1975), "A model of inexact reasoning in medicine".
"""

from collections.abc import Iterable
from math import nan

from zhice.errors import ZhiceError

_APART = 1 + 1e-12  # Doubts closer than this differ only by rounding, and cancel.


def lessen_doubt(doubt: float, evidence: float, strength: float) -> float:
    """The doubt that is left after one more rule, whose evidence is at least 0."""
    return doubt * (1.0 - strength * evidence)


def net_certainty(p: float, n: float) -> float:
    """The certainty, from the doubts left by the rules for (p) and against (n).

    It is NaN when neither side has any doubt: that is a contradiction.
    """
    return (
        (n - p) / n
        if n > p * _APART
        else (n - p) / p
        if p > n * _APART
        else 0.0
        if n > 0.0 and p > 0.0
        else nan
    )


def combine_certainties(results: Iterable[float]) -> float:
    """The certainty that several rules' results give together, in any order.

    >>> round(combine_certainties([0.36, 0.48, -0.3]), 5)
    0.52457
    """
    p = n = 1.0
    for result in results:
        if not -1 <= result <= 1:
            raise ZhiceError(f"a certainty lies between -1 and 1, and {result} does not")
        p, n = lessen_doubt(p, max(0.0, result), 1.0), lessen_doubt(n, max(0.0, -result), 1.0)
    return net_certainty(p, n)


def certainty_factor(posterior: float, prior: float) -> float:
    """MB - MD: how far a probability has moved from its prior, as a share of the way to 1 or 0.

    >>> certainty_factor(0.75, 0.5), certainty_factor(0.125, 0.5)
    (0.5, -0.75)
    """
    r = posterior - prior
    return r / (1.0 - prior) if r > 0.0 else r / prior if r < 0.0 else r


def belief_and_disbelief(posterior: float, prior: float) -> tuple[float, float]:
    """MB and MD. At most one is above 0, and a prior of 1 or 0 is full belief or disbelief."""
    if not (0 <= posterior <= 1 and 0 <= prior <= 1):
        raise ZhiceError(f"a probability lies between 0 and 1: found {posterior} and {prior}")
    factor = 2.0 * prior - 1 if prior in (0, 1) else certainty_factor(posterior, prior)
    return max(0.0, factor), max(0.0, -factor)
