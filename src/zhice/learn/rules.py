"""What every learner takes and gives: settings, and an ordered list of rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from zhice.errors import ZhiceError
from zhice.explain import Observer
from zhice.learn.coding import Array, Examples, as_flags

if TYPE_CHECKING:
    from zhice.learn.trees import Node

_MOST_REGIONS = 2000

Conditions = Mapping[int, int]  # From an attribute's place to the set of codes that it may have.


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The limits on size hold for every method. `max_rules` counts the last rule, `otherwise`."""

    max_rules: int | None = None
    max_conditions: int | None = None
    min_rows: int = 1
    seed: int = 0
    confidence: float | None = None  # Of a pruned tree's error estimates: less prunes more.
    window: int | None = None  # The rows that a tree is first grown on.
    beam: int = 3  # The size of AQ's star.
    observe: Observer | None = None

    def __post_init__(self) -> None:
        for name in ("max_rules", "max_conditions", "min_rows", "window", "beam", "seed"):
            value, least = getattr(self, name), int(name != "seed")
            if value is not None and not (isinstance(value, int | np.integer) and value >= least):
                what = name.replace("_", " ")
                raise ZhiceError(f"{what} must be a whole number from {least} up, not {value!r}")
        if self.confidence is not None and not 0 < self.confidence <= 0.5:
            raise ZhiceError(f"confidence must be above 0 and at most 0.5, not {self.confidence}")


class Clause(NamedTuple):
    """A rule, with the class counts of the training rows that it decides."""

    conditions: Conditions
    label: int
    counts: Array


class RuleList(NamedTuple):
    """The first rule that applies decides, and one always does. A `tree`'s never overlap."""

    method: str
    clauses: Sequence[Clause]
    tree: Node | None = None

    def labels(self, examples: Examples) -> Array:
        """The class of each coded row, for the trials that come before a base is written."""
        if self.tree:
            return self.tree.labels(examples.codes)
        found, left = np.zeros(len(examples), np.uint8), cover(examples, {})
        for conditions, label, _ in self.clauses:
            found[as_flags(rows := cover(examples, conditions) & left, len(found))] = label
            left ^= rows
        return found


def cover(examples: Examples, conditions: Conditions) -> int:
    """The rows that meet these conditions."""
    rows = (1 << len(examples)) - 1
    for attribute, allowed in conditions.items():
        rows &= examples.having(attribute, allowed)
    return rows


def joined(tests: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Tests in a row as conditions, with one for each attribute."""
    conditions: dict[int, int] = {}
    for attribute, allowed in tests:
        conditions[attribute] = conditions.get(attribute, allowed) & allowed
    return conditions


def listed(examples: Examples, rules: Sequence[Conditions], settings: Settings) -> list[Clause]:
    """Rules in order, within the limits, each with its rows' commonest class; then `otherwise`."""
    clauses = _counted(examples, rules, settings.min_rows)
    while settings.max_rules and len(clauses) > settings.max_rules:
        *rest, last = clauses
        worth = [c.counts[c.label] - c.counts[last.label] for c in rest]
        keep = max(settings.max_rules - 1, len(rest) * 3 // 4)
        kept = np.sort(np.argsort(np.negative(worth), kind="stable")[:keep])
        clauses = _counted(examples, [rest[at].conditions for at in kept], settings.min_rows)
    *rest, last = clauses
    is_needed = last.counts.any() or _may_leave_gap(examples, [c.conditions for c in rest])
    return clauses if is_needed else rest


def _may_leave_gap(examples: Examples, rules: list[Conditions]) -> bool:
    """Whether some case, seen or not, meets none of the rules. A long search ends as a yes."""
    stack = [([attribute.everything for attribute in examples.attributes], rules)]
    for _ in range(_MOST_REGIONS):
        if not stack:
            return False
        region, rules = stack.pop()
        if not (rules := [r for r in rules if all(region[a] & r[a] for a in r)]):
            break
        tests = min(([(a, r[a]) for a in r if region[a] & ~r[a]] for r in rules), key=len)
        for a, allowed in tests[:1]:
            parts = region[a] & allowed, region[a] & ~allowed
            stack += [([*region[:a], part, *region[a + 1 :]], rules) for part in parts]
    return True


def _counted(examples: Examples, rules: Sequence[Conditions], fewest: int) -> list[Clause]:
    def counts(rows: int) -> Array:
        return np.array([(rows & members).bit_count() for members in examples.of_class])

    clauses, left = [], cover(examples, {})
    for conditions in filter(None, rules):
        if (rows := cover(examples, conditions) & left).bit_count() >= fewest:
            clauses.append(Clause(conditions, int((found := counts(rows)).argmax()), found))
            left ^= rows
    rest = counts(left)
    return [*clauses, Clause({}, int((rest if left else examples.class_counts).argmax()), rest)]
