"""Association rules: which values go together. Frequent sets are found by Eclat, on row bitsets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from zhice.errors import LimitError, ZhiceError
from zhice.explain import Table
from zhice.language.syntax import Declaration, Effect, Literal, Name, Rule, Statement, Title
from zhice.learn import writing
from zhice.learn.coding import Attribute, Examples, encode_columns
from zhice.learn.fitting import read_table
from zhice.learn.rules import Settings
from zhice.learn.screening import Note, usable

MOST_SETS = 500_000
_SURER = 0.01  # The confidence that a further condition must add.
_BANDS = 4  # Into which a column of numbers is cut.

Item = tuple[int, int]  # An attribute's place, and the set of its one code.


class Association(NamedTuple):
    """`support` is the share of rows with all the items; `confidence`, of those with `given`."""

    given: tuple[Item, ...]
    then: Item
    support: float
    confidence: float
    lift: float


class Associations(NamedTuple):
    examples: Examples
    rules: Sequence[Association]
    notes: Sequence[Note]

    def _text(self, *items: Item) -> str:
        return writing.describe(self.examples, dict(items))

    def table(self) -> Table:
        rows: list[list[Any]] = [
            [self._text(*r.given), self._text(r.then), *(round(x, 3) for x in r[2:])]
            for r in self.rules
        ]
        return Table(["if", "then", "support", "confidence", "lift"], rows)

    def statements(self) -> list[Statement]:
        """A base whose one output lists what else is to be expected of a case."""
        attributes, name = self.examples.attributes, Name(self.examples.target.name)
        used = sorted({place for rule in self.rules for place, _ in rule.given})
        found: list[Statement] = [Title(f"Associations in {len(self.examples):,} rows")]
        found += [writing.declaration(attributes[place]) for place in used]
        found.append(Declaration("output", (name,), "list"))
        for number, (given, then, support, confidence, lift) in enumerate(self.rules, 1):
            effect = Effect(name, "+=", Literal(self._text(then)))
            because = f"support {support:.1%}, confidence {confidence:.1%}, lift {lift:.2f}"
            test = writing.condition(attributes, dict(given))
            found.append(Rule(test, (effect,), f"r{number}", because=because))
        return found


def associations(
    table: Any,
    *,
    support: float = 0.1,
    confidence: float = 0.8,
    max_conditions: int = 3,
    max_rules: int | None = 50,
) -> Associations:
    """The rules of highest lift. One is kept only if it is surer than every shorter form of it."""
    for name, share in {"support": support, "confidence": confidence}.items():
        if not 0 < share <= 1:
            raise ZhiceError(f"{name} is a share above 0 and up to 1, such as 0.1, not {share}")
    Settings(max_rules=max_rules, max_conditions=max_conditions)  # Refuses a limit under 1.
    table, _, notes = usable(read_table(table), None)
    attributes, codes = encode_columns(table, list(table.domains), _BANDS)
    output = Attribute(writing.unused_name("expected", attributes), "list")
    examples = Examples(attributes, codes, output, np.zeros(len(codes), np.uint8))
    counts = frequent_sets(examples, ceil(support * len(codes) - 1e-9), max_conditions + 1)
    rules = sorted(_rules(counts, confidence), key=lambda r: (-r.lift, -r.support, len(r.given)))
    return Associations(examples, rules[:max_rules], notes)


def frequent_sets(examples: Examples, fewest: int, longest: int) -> dict[tuple[Item, ...], int]:
    """How many rows have each set of items that at least `fewest` have."""
    counts: dict[tuple[Item, ...], int] = {(): len(examples)}

    def extend(prefix: tuple[Item, ...], candidates: list[tuple[Item, int]]) -> None:
        frequent = []
        for item, rows in candidates:
            if (count := rows.bit_count()) >= max(1, fewest):
                counts[*prefix, item] = count
                frequent.append((item, rows))
        if len(counts) > MOST_SETS:
            raise LimitError(
                f"over {MOST_SETS:,} sets of values are frequent; "
                "ask for more support or fewer conditions"
            )
        for at, (item, rows) in enumerate(frequent if len(prefix) + 1 < longest else (), 1):
            extend((*prefix, item), [(other, rows & its) for other, its in frequent[at:]])

    items = [
        (place, 1 << code)
        for place, attribute in enumerate(examples.attributes)
        for code in range(1, attribute.size - (attribute.kind == "text"))
    ]
    extend((), [(item, examples.having(*item)) for item in items])
    return counts


def _rules(counts: dict[tuple[Item, ...], int], least: float) -> Iterator[Association]:
    rows = counts[()]
    for items, count in counts.items():
        for at, then in enumerate(items if len(items) > 1 else ()):
            given = items[:at] + items[at + 1 :]
            if (confidence := count / counts[given]) >= least and all(
                counts[tuple(sorted((*fewer, then)))] / counts[fewer] < confidence - _SURER
                for size in reversed(range(len(given)))
                for fewer in combinations(given, size)
            ):
                lift = confidence * rows / counts[then,]
                yield Association(given, then, count / rows, confidence, lift)
