"""From a table to a knowledge base."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from zhice.errors import ZhiceError
from zhice.explain import Explanation, Graph, Table
from zhice.knowledge import KnowledgeBase
from zhice.language import show_statements
from zhice.language.syntax import Statement
from zhice.learn import screening, trees, writing
from zhice.learn.coding import Array, Attribute, Examples, encode, one_line
from zhice.learn.methods import method_named
from zhice.learn.rules import RuleList, Settings
from zhice.learn.screening import Note
from zhice.learn.validation import Trial, cross_validate
from zhice.tables import show_cell
from zhice.tables.frames import to_polars
from zhice.tables.header import absent, match_columns
from zhice.tables.inferring import Inferred, infer_table, typed_frame
from zhice.tables.reader import Options, open_table


@dataclass(frozen=True, eq=False)
class Learned:
    """Rules, the examples that they came from, and `notes` on what was wrong with those."""

    examples: Examples
    rules: RuleList
    method: str
    settings: Settings
    notes: Sequence[Note] = ()

    def statements(self, *, offer: bool = False) -> list[Statement]:
        """With `offer`, a second output lists the class of every rule that applies."""
        attributes, target = self.examples.attributes, self.examples.target
        rows = sum(int(clause.counts.sum()) for clause in self.rules.clauses)
        title = f"{target.name}, learned from {rows:,} rows by {self.rules.method}"
        offered = writing.unused_name("offered", (*attributes, target)) if offer else ""
        return writing.statements(attributes, target, self.rules, title=title, offered=offered)

    @cached_property
    def base(self) -> KnowledgeBase:
        return KnowledgeBase(self.statements())

    @cached_property
    def offering(self) -> KnowledgeBase:
        return KnowledgeBase(self.statements(offer=True))

    @property
    def text(self) -> str:
        return show_statements(self.statements())

    def deciding(self, frame: pl.DataFrame) -> Array:
        """The place of the rule that decides each row."""
        return self._numbering.decide_table(frame).to_series().to_numpy()

    @cached_property
    def _numbering(self) -> KnowledgeBase:
        """The written rules, with each one's place as its conclusion."""
        clauses = [clause._replace(label=at) for at, clause in enumerate(self.rules.clauses)]
        places = Attribute(self.examples.target.name, "integer", tuple(range(len(clauses))))
        rules = self.rules._replace(clauses=clauses)
        return KnowledgeBase(writing.statements(self.examples.attributes, places, rules))

    def cross_validate(
        self, folds: int = 10, method: str = "", progress: Callable[[float], None] | None = None
    ) -> Trial:
        """The whole method, or another, again on each fold, with any choice that it makes."""
        learn = method_named(method or self.method)
        return cross_validate(self.examples, learn, self.settings, folds, progress)

    def outline(self) -> Explanation:
        return trees.outline(self.examples, self._tree())

    def drawing(self) -> Graph:
        return trees.drawing(self.examples, self._tree())

    def _tree(self) -> trees.Node:
        if not self.rules.tree:
            raise ZhiceError(f"{self.rules.method} gives no tree; use a method such as c45")
        return self.rules.tree

    def without_rows(self) -> Learned:
        empty = self.examples.take(self.examples.y[:0].copy())
        return replace(self, examples=empty, settings=replace(self.settings, observe=None))


def learn_rules(table: Any, target: str, method: str = "auto", **settings: Any) -> Learned:
    """Rules for the `target` column of a file or a frame. The keywords are those of `Settings`.

    >>> sky = pl.DataFrame({"sky": ["clear", "grey", "grey"], "walk": ["yes", "no", "no"]})
    >>> learn_rules(sky, "walk", "id3").base.decide({"sky": "clear"})
    {'walk': 'yes'}
    """
    learn, chosen = method_named(method), Settings(**settings)
    examples, notes = examples_of(read_table(table, [target]), target)
    return Learned(examples, learn(examples, chosen), method, chosen, notes)


def examples_of(table: Inferred, target: str) -> tuple[Examples, list[Note]]:
    (target,) = columns_named([target], list(table.domains))
    table, numbers, notes = screening.usable(table, target)
    examples = encode(table, target)
    notes += screening.scattered(examples) or screening.giveaways(examples)
    notes += screening.contradictions(table.frame, target, numbers)
    return examples, notes


def read_table(
    table: Any,
    expected: Collection[str] = (),
    options: Options | None = None,
    *,
    text: Collection[str] = (),
    skip: Collection[str] = (),
) -> Inferred:
    """A file with its types inferred, or a frame with the types that it has."""
    if isinstance(table, Inferred):
        return table
    if not isinstance(table, str | PathLike):
        frame = to_polars(table)
        dtypes = zip(frame.columns, getattr(table, "dtypes", ()), strict=False)
        return typed_frame(frame, [name for name, dtype in dtypes if str(dtype) == "category"])
    options = options or Options()
    source = open_table(Path(table), [*expected, *text, *skip], options)
    columns_named(expected, source.header)
    text, skip = columns_named(text, source.header), columns_named(skip, source.header)
    return infer_table(source, options.spelling, text=text, skip=skip, notice=options.notice)


def columns_named(names: Iterable[str], header: Sequence[str]) -> list[str]:
    found = match_columns(header, names := list(names))
    if lacking := [name for name in names if name not in found]:
        raise absent(lacking, header, "name a column of the table")
    return list(found.values())


def types_table(table: Inferred) -> Table:
    """What was inferred of each column."""
    rows: list[list[str]] = []
    for column in table.frame:
        domain = table.domains[column.name]
        holds = ", ".join(str(value)[:20] for value in domain.values[:4])
        if len(domain.values) > 4:
            holds += f" and {len(domain.values) - 4:,} more"
        if domain.kind != "text" and column.count():
            holds = f"{show_cell(column.min())} to {show_cell(column.max())}"
        missing = f"{column.null_count():,}" if column.has_nulls() else ""
        rows.append([one_line(column.name), domain.kind, missing, holds])
    return Table(["column", "type", "missing", "values"], rows)
