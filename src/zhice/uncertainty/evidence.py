"""Dempster's rule. Shafer (1976), "A Mathematical Theory of Evidence".

The arithmetic has no branches, so a mass may be a number or a NumPy column of them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from math import fsum
from typing import Any, NamedTuple

from zhice.errors import LimitError, ZhiceError, listing
from zhice.uncertainty.bayes import ImpossibleEvidence

Focus = frozenset[str]
Masses = Mapping[Focus, Any]

MAX_FOCAL_SETS = 20_000


class Evidence(NamedTuple):
    """Combined masses, which sum to 1; or to 0, if the `conflict` is total."""

    masses: Masses
    conflict: Any
    frame: Focus

    def belief(self, hypotheses: Collection[str]) -> Any:
        """The mass that supports these hypotheses and no other."""
        wanted = _focus(hypotheses, self.frame)
        return _at_most_one(sum(m for focus, m in self.masses.items() if focus <= wanted))

    def plausibility(self, hypotheses: Collection[str]) -> Any:
        """The mass that does not rule them all out."""
        wanted = _focus(hypotheses, self.frame)
        return _at_most_one(sum(m for focus, m in self.masses.items() if focus & wanted))


def _focus(given: Any, frame: Focus) -> Focus:
    """One hypothesis or several, as a set."""
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    focus = frozenset([given] if is_one else given)
    if not focus <= frame:
        raise ZhiceError(f"{given!r} is not among {listing(sorted(map(str, frame)))}")
    return focus


def _at_most_one(total: Any) -> Any:
    return total - (total > 1) * (total - 1.0)


def committed(masses: Iterable[float]) -> float:
    """The total of one source's masses. Raises ZhiceError if it is over 1."""
    masses = list(masses)
    total = fsum(masses)
    if not (total <= 1 + 1e-9 and all(mass >= 0 for mass in masses)):
        raise ZhiceError(f"masses are at least 0 and total at most 1, but these total {total:.10g}")
    return 1.0 if total > 1 - 1e-12 else total


def discounted(masses: Masses, frame: Focus, trust: Any = 1.0) -> dict[Focus, Any]:
    """A source that is trusted only so far, with the rest of its mass on the whole frame."""
    result = {focus: mass * trust for focus, mass in masses.items()}
    result[frame] = result.get(frame, 0.0) + (1.0 - committed(masses.values()) * trust)
    return result


def orthogonal_sum(frame: Focus, sources: Iterable[Masses]) -> Evidence:
    """Combine sources whose masses each sum to 1."""
    masses: Masses = {frame: 1.0}
    agreement = 1.0
    for source in sources:
        joint: dict[Focus, Any] = {}
        for a, left in masses.items():
            for b, right in source.items():
                both = a & b
                joint[both] = joint.get(both, 0.0) + left * right
        lost = joint.pop(frozenset(), 0.0)
        kept = sum(joint.values())
        divisor = kept + (kept == 0)
        masses = {focus: mass / divisor for focus, mass in joint.items()}
        agreement = agreement * (kept / (divisor + lost))
    return Evidence(masses, 1.0 - agreement, frame)


def count_focal_sets(frame: Focus, sources: Iterable[Iterable[Focus]]) -> int:
    """How many sets can gain mass. Raises LimitError if they are too many to follow."""
    found = {frame}
    for source in sources:
        found |= {a & b for b in source for a in found}
        if len(found) > MAX_FOCAL_SETS:
            raise LimitError(f"these sets overlap in more than {MAX_FOCAL_SETS:,} ways")
    return len(found)


def combine_evidence(frame: Iterable[str], *sources: Mapping[Any, float]) -> Evidence:
    """Combine sources that each give masses to hypotheses or tuples of them.

    >>> both = combine_evidence(
    ...     ["line", "bus", "breaker"], {("line", "bus"): 0.6}, {"bus": 0.5, "breaker": 0.3})
    >>> round(both.conflict, 4), round(both.belief({"bus"}), 4)
    (0.18, 0.6098)
    """
    whole, complete = frozenset(frame), []
    for source in sources:
        masses: dict[Focus, float] = {}
        for key, mass in source.items():
            if not (focus := _focus(key, whole)):
                raise ZhiceError("the empty set cannot have a mass")
            masses[focus] = masses.get(focus, 0.0) + mass
        complete.append(discounted(masses, whole))
    count_focal_sets(whole, complete)
    result = orthogonal_sum(whole, complete)
    if not result.plausibility(whole):
        raise ImpossibleEvidence("the sources are in total conflict")
    return result
