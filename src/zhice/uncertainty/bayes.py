"""Bayes' rule, and its subjective form for evidence that is itself uncertain.

Duda, Hart and Nilsson (1976), "Subjective Bayesian methods for rule-based inference systems".
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from math import fsum, inf
from typing import NamedTuple

from zhice.errors import ZhiceError
from zhice.uncertainty.certainty import certainty_factor


class ImpossibleEvidence(ZhiceError):
    """Evidence that has no chance at all, so that nothing follows from it."""


def posteriors(priors: Sequence[float], *likelihoods: Sequence[float]) -> list[float]:
    """The probability of each competing hypothesis, after independent pieces of evidence.

    `priors` are weights, and each piece gives P(evidence | hypothesis) for every hypothesis.

    >>> [round(p, 4) for p in posteriors([0.3, 0.4, 0.5], [0.5, 0.3, 0.4])]
    [0.3191, 0.2553, 0.4255]
    """
    rows = [priors, *likelihoods]
    if any(len(row) != len(priors) or not all(0 <= p < inf for p in row) for row in rows):
        raise ZhiceError("each hypothesis needs a prior and likelihoods, none of them negative")
    logs = [fsum(map(math.log, ps)) if all(ps) else -inf for ps in zip(*rows, strict=True)]
    if (top := max(logs, default=-inf)) == -inf:
        raise ImpossibleEvidence("the evidence is impossible under every hypothesis")
    weights = [math.exp(log - top) for log in logs]
    total = fsum(weights)
    return [weight / total for weight in weights]


def log_ratio(certainty: float, factor: float, prior: float) -> float:
    """The log of what multiplies the odds, as the probability goes linearly from its prior.

    At a certainty of 1 the odds are multiplied by `factor`, and at 0 or less by 1.
    """
    if certainty <= 0.0:
        return 0.0
    rest = (1.0 - certainty) * (1.0 + prior * (factor - 1.0))
    ratio = (rest + certainty * factor) / (rest + certainty)
    return -inf if ratio <= 0.0 else math.log(ratio)


def updated(log_odds_ratio: float, prior: float) -> float:
    """The probability whose odds are the prior's, times the ratio."""
    r = math.exp(700.0 if log_odds_ratio > 700.0 else log_odds_ratio)
    return prior if r == 1.0 else prior * r / (prior * r + (1.0 - prior))


def check_likelihood_ratios(ls: float, ln: float) -> None:
    if not (0 <= ls < inf and 0 <= ln < inf):
        raise ZhiceError("ls and ln cannot be negative")
    if (ls - 1) * (ln - 1) > 0:
        side, effect = ("above", "raise") if ls > 1 else ("below", "lower")
        raise ZhiceError(
            f"ls and ln are both {side} 1, so the evidence and its absence would both "
            f"{effect} the odds"
        )


class Clue(NamedTuple):
    """Evidence with its probability now and its prior, and its rule's two likelihood ratios."""

    probability: float
    prior: float
    ls: float = 1.0
    ln: float = 1.0


def subjective_bayes(prior: float, clues: Iterable[Clue]) -> float:
    """The probability of a hypothesis, as PROSPECTOR finds it.

    >>> round(subjective_bayes(0.03, [Clue(0.55, prior=0.1, ls=20, ln=0.5)]), 5)
    0.20608
    """
    clues = list(clues)
    if not all(0 < p < 1 for p in (prior, *(clue.prior for clue in clues))):
        raise ZhiceError("a prior lies strictly between 0 and 1")
    total = 0.0
    for probability, its_prior, ls, ln in clues:
        check_likelihood_ratios(ls, ln)
        if not 0 <= probability <= 1:
            raise ZhiceError(f"a probability lies between 0 and 1, and {probability} does not")
        certainty = certainty_factor(probability, its_prior)
        total += log_ratio(certainty, ls, prior) + log_ratio(-certainty, ln, prior)
    return updated(total, prior)
