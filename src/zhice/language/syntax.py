"""The syntax tree. Nodes are frozen, and compare by identity so that passes can annotate them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from datetime import date
from typing import TypeVar, dataclass_transform

from zhice.errors import NOWHERE, Span

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def node(cls: type[T]) -> type[T]:
    return dataclass(frozen=True, slots=True, eq=False, repr=False)(cls)


@node
class Node:
    span: Span = field(default=NOWHERE, kw_only=True)

    def __repr__(self) -> str:
        parts = [repr(getattr(self, f.name)) for f in fields(self) if not f.kw_only]
        return f"{type(self).__name__}({', '.join(parts)})"


@node
class Literal(Node):
    """A number, quoted text, date, `true` or `false`. `spelled` is a number as it was written."""

    value: float | str | bool | date
    spelled: str = ""


@node
class Name(Node):
    name: str


@node
class Word(Node):
    """A bare value, after `is` or inside braces."""

    text: str


@node
class Hedged(Word):
    """A fuzzy term under hedges: `very poor`."""

    hedges: tuple[str, ...] = ()


@node
class Variable(Node):
    """`?x`."""

    name: str


@node
class Apply(Node):
    """An operator, by its plain spelling. `and` and `or` take any number of operands."""

    op: str
    args: tuple[Expr, ...]


@node
class Chain(Node):
    """`a + b - c` or `a * b / c`, flat so that a long sum is not a deep tree."""

    ops: tuple[str, ...]
    args: tuple[Expr, ...]


@node
class Call(Node):
    """A function or a relation. `room = ?r` is an argument whose operator is `=`."""

    name: str
    args: tuple[Expr, ...]


@node
class Set(Node):
    args: tuple[Expr, ...]


@node
class Range(Node):
    """`low..high`, or `low..<high`. One end may be left out."""

    low: Expr | None
    high: Expr | None
    below_high: bool = False


@node
class Bands(Node):
    """`bands subject: op bound: value, ..., else otherwise`."""

    subject: Expr
    bands: tuple[tuple[str, Expr, Expr], ...]
    otherwise: Expr


@node
class Field(Node):
    """`rate(grade).apr`."""

    record: Expr
    name: str


@node
class Over(Node):
    """`value for rows where condition`, the argument of an aggregate."""

    value: Expr
    rows: Expr
    where: Expr | None = None


@node
class Quantified(Node):
    quantifier: str
    names: tuple[str, ...]
    body: Expr


Expr = (
    Literal | Name | Word | Variable | Apply | Chain | Call | Set | Range | Bands | Field | Over
) | Quantified


def parts_of(expr: Expr) -> tuple[Expr, ...]:
    """The expressions directly inside this one."""
    match expr:
        case Apply() | Chain() | Call() | Set():
            return expr.args
        case Name() | Literal() | Word() | Variable():
            return ()
        case Range(low, high):
            return tuple(end for end in (low, high) if end)
        case Bands(subject, bands, otherwise):
            return (subject, *(part for band in bands for part in band[1:]), otherwise)
        case Field(record):
            return (record,)
        case Over(value, rows, where):
            return (value, rows, where) if where else (value, rows)
        case Quantified(body=body):
            return (body,)


def walk(expr: Expr) -> Iterator[Expr]:
    """The expression and all inside it, from left to right."""
    stack = [expr]
    while stack:
        yield (part := stack.pop())
        stack += parts_of(part)[::-1]


@node
class Statement(Node):
    """What starts at the left margin. Each family of statements extends this."""


@node
class Title(Statement):
    text: str


@node
class Setting(Node):
    """A keyword and its value: `places 2`, `default low`, `cf 0.7`. `required` has no value."""

    name: str
    value: Literal | Word | None = None


@node
class FuzzyTerm(Node):
    """`term poor = triangle(0, 0, 5)`."""

    name: str
    value: Expr


@node
class Row(Node):
    """A node's chances `when` its parents have these values; with none, in all other cases."""

    when: tuple[Literal | Word, ...]
    chances: tuple[Literal, ...]


@node
class Column(Node):
    """One place of a relation or of a case's rows. With no `kind`, it holds any value."""

    name: str
    kind: str = ""
    values: tuple[Literal | Word, ...] = ()
    range: Range | None = None


@node
class Declaration(Statement):
    """An `input`, `output` or `derived`. `kind` is the type's keyword, such as `one of`.

    A number may have fuzzy `terms`, and a network's node has `parents` and `rows`.
    """

    role: str
    names: tuple[Name, ...]
    kind: str
    values: tuple[Literal | Word, ...] = ()
    other: bool = False
    range: Range | None = None
    settings: tuple[Setting, ...] = ()
    question: str = ""
    terms: tuple[FuzzyTerm, ...] = ()
    parents: tuple[Name, ...] = ()
    rows: tuple[Row, ...] = ()
    columns: tuple[Column, ...] = ()  # Of a `table`.


@node
class Let(Statement):
    name: Name
    value: Expr


@node
class Effect(Node):
    """One thing after `then`.

    `verb` is "" (`refer`), "not", "is", "in", "=", "+=", "-=", "add" or "remove".
    """

    target: Name | Call
    verb: str = ""
    value: Expr | None = None
    settings: tuple[Setting, ...] = ()


@node
class Rule(Statement):
    condition: Expr
    effects: tuple[Effect, ...]
    name: str = ""
    priority: float = 0
    because: str = ""

    @property
    def label(self) -> str:
        """How explanations refer to the rule."""
        return f"rule {self.name}" if self.name else f"the rule at {self.span.place}"


@node
class Test(Statement):
    """A case and what is expected of it. Each setting's name is an input or a conclusion."""

    name: str
    given: tuple[Setting, ...]
    expect: tuple[Setting, ...]


@node
class Threshold(Statement):
    """`certainty threshold 0.2`, for every certainty conclusion that states none of its own."""

    value: Literal


@node
class Broken(Statement):
    """A statement that did not parse. The names in it are excused from further errors."""

    names: frozenset[str]
