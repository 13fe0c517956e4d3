"""Mitchell's candidate elimination: the conjunctions that fit the examples, kept as two bounds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any, NamedTuple

from zhice.errors import LimitError, ZhiceError, listing
from zhice.explain import Observer, Step, Table
from zhice.language.syntax import Apply, Expr, Literal, Name, Rule, Statement, Title
from zhice.learn import writing
from zhice.learn.coding import Attribute, one_line
from zhice.learn.fitting import columns_named, read_table
from zhice.learn.screening import Note, usable
from zhice.tables import Value, show_cell
from zhice.tables.cells import BOOLEANS, fold

MOST_GENERAL = 2000

Hypothesis = frozenset[tuple[str, Value]]  # The values that it requires; the others are free.


class VersionSpace:
    """`specific` is the least general hypothesis, or None before the first positive example.

    >>> space = VersionSpace({"size": ["big", "small"], "colour": ["red", "blue"]})
    >>> space.add({"size": "big", "colour": "red"}, True)
    >>> space.add({"size": "big", "colour": "blue"}, False)
    >>> space.classify({"size": "small", "colour": "blue"}), space.converged
    (False, False)
    """

    def __init__(self, values: Mapping[str, Iterable[Value]]) -> None:
        self.values = {name: tuple(options) for name, options in values.items()}
        self.specific: Hypothesis | None = None
        self.general: set[Hypothesis] = {frozenset()}

    @property
    def converged(self) -> bool:
        return self.general == {self.specific}

    def add(self, case: Mapping[str, Value], positive: bool) -> None:
        """Raises ZhiceError, and changes nothing, if no conjunction fits this example too."""
        facts, specific = self._facts(case), self.specific
        if positive:
            specific = facts if specific is None else specific & facts
            general = {g for g in self.general if g <= facts}
        else:
            every = {(name, value) for name, values in self.values.items() for value in values}
            differences = (every if specific is None else specific) - facts
            general = {g for g in self.general if not g <= facts}
            narrower = {
                g | {test}
                for g in self.general - general
                for test in differences
                if test[0] not in dict(g)
            }
            if len(general) + len(narrower) > MOST_GENERAL:
                raise LimitError(
                    f"the general bound has over {MOST_GENERAL:,} hypotheses; "
                    "give positive examples first, or use a method such as list"
                )
            general |= {h for h in narrower if not any(g <= h for g in general)}
        if not general:
            raise ZhiceError("no single conjunction of values fits this and the earlier examples")
        self.specific, self.general = specific, general

    def classify(self, case: Mapping[str, Value]) -> bool | None:
        """What every remaining hypothesis says of the case, or None if they disagree."""
        facts = self._facts(case)
        if self.specific is not None and self.specific <= facts:
            return True
        return None if any(g <= facts for g in self.general) else False

    def _facts(self, case: Mapping[str, Value]) -> Hypothesis:
        if lacking := [name for name in self.values if case.get(name) is None]:
            raise ZhiceError(
                f"a version space needs every value, and {listing(lacking)} is missing"
            )
        return frozenset((name, case[name]) for name in self.values)

    def bounds(self) -> list[tuple[str, Hypothesis]]:
        places = {name: place for place, name in enumerate(self.values)}
        general = sorted(self.general, key=lambda g: sorted((places[n], str(v)) for n, v in g))
        specific = [] if self.specific is None else [("S", self.specific)]
        return specific + [("G", g) for g in general]

    def table(self) -> Table:
        rows = [
            [b, *(show_cell(dict(h).get(n, "?")) for n in self.values)] for b, h in self.bounds()
        ]
        return Table(["bound", *self.values], rows)

    def statements(self, target: Attribute, positive: int) -> list[Statement]:
        """A base that answers where all the hypotheses agree, and is unknown elsewhere."""

        def equal(name: str, value: Value) -> Expr:
            if _kind(self.values[name]) == "text":
                return Apply("is", (Name(name), writing.constant(show_cell(value))))
            return Apply("==", (Name(name), Literal(value)))

        def test(hypothesis: Hypothesis) -> Expr:
            required = dict(hypothesis)
            return writing.all_of([equal(n, required[n]) for n in self.values if n in required])

        found: list[Statement] = [Title(f"{target.name}, by candidate elimination")]
        for name, values in self.values.items():
            if name in dict(self.specific or ()):
                declared = Attribute(name, _kind(values), tuple(map(show_cell, values)))
                found.append(writing.declaration(declared))
        specific, *general = (test(hypothesis) for _, hypothesis in self.bounds())
        possible = Apply("or", tuple(general)) if len(general) > 1 else general[0]
        yes, no = (writing.conclusion(target, label) for label in (positive, 1 - positive))
        return [
            *found,
            writing.declaration(target, "output"),
            Rule(specific, (yes,), "specific", because="every hypothesis accepts it"),
            Rule(Apply("not", (possible,)), (no,), "general", because="no hypothesis accepts it"),
        ]


def _kind(values: Iterable[Value]) -> str:
    """Declared as text, a number or a date would match only one of its spellings."""
    types = set(map(type, values))
    return "number" if types == {float} else "date" if types == {date} else "text"


class Concept(NamedTuple):
    space: VersionSpace
    statements: list[Statement]
    notes: list[Note]


def eliminate_candidates(
    table: Any, target: str, positive: str | None = None, observe: Observer | None = None
) -> Concept:
    """A table's version space, and its base. The `positive` class is by default the yes."""
    table = read_table(table, [target])
    (target,) = columns_named([target], list(table.domains))
    table, numbers, notes = usable(table, target)
    classes = tuple(map(show_cell, table.frame[target].unique(maintain_order=True)))
    meant = [
        c for c in classes if (fold(c) == fold(positive) if positive else BOOLEANS.get(fold(c)))
    ]
    if len(classes) != 2 or len(meant) != 1:
        raise ZhiceError(
            f"a version space needs two classes, of which one is named as positive; "
            f"{target} has {listing(map(repr, classes))}"
        )
    cases = table.frame.drop(target).rename(one_line)
    space = VersionSpace({c.name: c.drop_nulls().unique(maintain_order=True) for c in cases})
    labels = map(show_cell, table.frame[target])
    for number, case, label in zip(numbers, cases.iter_rows(named=True), labels, strict=True):
        try:
            space.add(case, label == meant[0])
        except ZhiceError as error:
            raise type(error)(f"row {number}: {error}") from None
        if observe:
            text = f"Row {number} is {label}: {', '.join(map(show_cell, case.values()))}"
            observe(Step(text, [space.table()]))
    output = Attribute(one_line(target), "one of", classes)
    return Concept(space, space.statements(output, classes.index(meant[0])), notes)
