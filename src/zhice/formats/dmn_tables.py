"""A DMN decision table as rules, under each hit policy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from sys import float_info
from typing import Any, NamedTuple

from zhice.errors import Span
from zhice.formats.dmn_values import NOUNS, Model, Value, common_kind, invalid, lacking
from zhice.formats.policies import adding, giving, joined, negated, one_match
from zhice.language.references import Guard, Row
from zhice.language.syntax import Call, Effect, Expr, Literal, Rule


class Column(NamedTuple):
    """An output. Its values pass the tests in `allowed`, or are in `ranking`, the highest first."""

    name: str
    kind: str
    allowed: str
    ranking: Sequence[Value]
    default: Value


class Line(NamedTuple):
    """A rule, with an entry for each column."""

    condition: Expr
    entries: Sequence[Value]
    because: str
    span: Span


class Table:
    """Adds a table's statements to the model. `refusals` are inputs that make it null, and why."""

    def __init__(
        self,
        model: Model,
        role: str,
        columns: Sequence[Column],
        lines: Sequence[Line],
        refusals: Sequence[tuple[Expr, str]],
        span: Span,
    ) -> None:
        self.model, self.role, self.lines, self.span = model, role, list(lines), span
        self.refusals, self.label = refusals, span.source.name
        self.columns = [
            c._replace(
                kind=c.kind or common_kind([*(x.entries[n] for x in lines), c.default], "text")
            )
            for n, c in enumerate(columns)
        ]
        for column in self.columns:
            if column.kind in ("record", "list"):
                lacking(span, f"an output entry that is {NOUNS[column.kind]}")
        self.names = [column.name for column in columns]

    def translate(self, policy: str, aggregation: str) -> list[Value]:
        """The value of each column."""
        if policy in ("PRIORITY", "OUTPUT ORDER"):
            self._rank()
        if policy == "COLLECT" and aggregation:
            return [self._aggregate(aggregation)]
        if policy in ("COLLECT", "RULE ORDER", "OUTPUT ORDER"):
            return self._lists()
        ways: dict[str, Callable[[], None]] = {
            "UNIQUE": self._unique,
            "ANY": self._any,
            "FIRST": self._first,
            "PRIORITY": self._first,
        }
        if policy not in ways:
            invalid(self.span, f"{policy!r} is not a hit policy")
        values = self._single()
        ways[policy]()
        return values

    def _single(self) -> list[Value]:
        """Declare results that take one value: null for a refused input, the default if no hit."""
        model, span, values = self.model, self.span, []
        for name, kind, *_, default in self.columns:
            values.append(Value(model.declare(self.role, name, kind, span), kind))
            if kind == "bool" or not default.is_null:  # Left alone, our bool would be false.
                model.rule(None, name, self._expr(default, kind, span), span, -1)
        unknown = tuple(giving(name, None, span) for name in self.names)
        for test, because in self.refusals:
            top = len(self.lines) + 1
            model.statements.append(Guard(test, unknown, "", top, because, span=span))
        return values

    def _expr(self, value: Value, kind: str, span: Span) -> Expr | None:
        return None if value.is_null else self.model.expr(value, kind, span)

    def _giving(self, line: Line, names: Sequence[str]) -> list[Effect]:
        return [
            giving(name, self._expr(entry, column.kind, line.span), line.span)
            for name, column, entry in zip(names, self.columns, line.entries, strict=True)
        ]

    def _row(self, line: Line, effects: Sequence[Effect], priority: int = 0) -> Row:
        return Row(
            line.condition, tuple(effects), "", priority, line.because, self.label, span=line.span
        )

    def _in_order(self, effects: Callable[[Line], Sequence[Effect]]) -> None:
        rows = [self._row(x, effects(x), len(self.lines) - n) for n, x in enumerate(self.lines)]
        self.model.statements += rows

    def _first(self) -> None:
        self._in_order(lambda line: self._giving(line, self.names))

    def _unique(self) -> None:
        rows = [replace(self._row(x, self._giving(x, self.names)), unique=True) for x in self.lines]
        tally = self.model.names.fresh(f"rules matching for {self.names[0]}")
        because = "the hit policy is UNIQUE, and more than one rule matches"
        self.model.statements += [*one_match(rows, self.names, tally, self.span, because), *rows]

    def _any(self) -> None:
        """The first hit is found apart, and any other that differs from it spoils the result."""
        model, span = self.model, self.span
        names = [model.names.fresh(f"first hit for {name}") for name in self.names]
        firsts = [
            Value(model.declare("derived", name, column.kind, span), column.kind)
            for name, column in zip(names, self.columns, strict=True)
        ]
        unknown = tuple(giving(name, None, span) for name in self.names)
        because = "the hit policy is ANY, and rules that match give different values"
        for line in self.lines:
            row = self._row(line, self._giving(line, names))
            alike = [model.same(a, b, line.span) for a, b in zip(firsts, line.entries, strict=True)]
            differs = joined("and", [line.condition, negated(joined("and", alike, span))], span)
            model.statements += [row, Guard(differs, unknown, "", 1, because, span=line.span)]
        copies = [
            giving(name, first.expr, span) for name, first in zip(self.names, firsts, strict=True)
        ]
        model.statements.append(Rule(self._some_hit(), tuple(copies), span=span))

    def _some_hit(self) -> Expr:
        model, span = self.model, self.span
        name = model.names.fresh(f"a rule matches for {self.names[0]}")
        hit = model.declare("derived", name, "bool", span)
        model.statements += [
            Rule(x.condition, (Effect(hit, span=span),), span=x.span) for x in self.lines
        ]
        return hit

    def _lists(self) -> list[Value]:
        """A list for each column. Those of one table line up, an item for each hit."""
        model, span = self.model, self.span
        values = [
            Value(model.declare(self.role, name, "list", span), "list") for name in self.names
        ]

        def items(entries: Sequence[Value], span: Span) -> tuple[Effect, ...]:
            pairs = zip(self.columns, entries, strict=True)
            return tuple(
                adding(c.name, model.expr(entry, c.kind, span), span) for c, entry in pairs
            )

        self._in_order(lambda line: items(line.entries, line.span))
        defaults = [column.default for column in self.columns]
        if not all(default.is_null for default in defaults):
            no_hit = negated(self._some_hit())
            model.statements.append(Rule(no_hit, items(defaults, span), span=span))
        for test, because in self.refusals:
            nulls = items([Value()] * len(values), span)
            model.statements.append(Guard(test, nulls, because=because, span=span))
        return values

    def _aggregate(self, aggregation: str) -> Value:
        model, span = self.model, self.span
        if aggregation not in ("SUM", "COUNT", "MIN", "MAX"):
            invalid(span, f"{aggregation!r} is not an aggregation")
        if len(self.columns) > 1:
            invalid(span, f"{aggregation} needs a table with one output")
        (column,), (name,) = self.columns, self.names
        entries = [line.entries[0] for line in self.lines]
        if aggregation in ("MIN", "MAX") and all(isinstance(e.expr, Literal) for e in entries):
            for line in self.lines:
                model.expr(line.entries[0], column.kind, line.span)
            self.lines.sort(key=lambda x: _constant(x.entries[0]), reverse=aggregation == "MAX")
            return self.translate("FIRST", "")[0]
        if aggregation == "COUNT":
            zero, one = (Value(Literal(n, span=span), "number") for n in (0.0, 1.0))
            column = column._replace(default=zero if column.default.is_null else column.default)
            entries = [one] * len(entries)
        self.columns = [column._replace(kind="number")]
        (value,) = self._single()
        amounts = [
            model.expr(e, "number", x.span) for e, x in zip(entries, self.lines, strict=True)
        ]
        total = self._extreme(aggregation, amounts) if aggregation[0] == "M" else self._sum(amounts)
        model.rule(self._some_hit(), name, total, span)
        return value

    def _sum(self, amounts: Sequence[Expr]) -> Expr:
        name = self.model.names.fresh(f"total for {self.names[0]}")
        total = self.model.declare("derived", name, "sum", self.span)
        for line, amount in zip(self.lines, amounts, strict=True):
            self.model.statements.append(self._row(line, [adding(name, amount, line.span)]))
        return total

    def _extreme(self, aggregation: str, amounts: Sequence[Expr]) -> Expr:
        """The least or greatest of entries that are worked out. A rule that misses never wins."""
        model, span = self.model, self.span
        worst = Literal(float_info.max * (1 if aggregation == "MIN" else -1), span=span)
        bids: list[Expr] = [worst]
        for line, amount in zip(self.lines, amounts, strict=True):
            name = model.names.fresh(f"entry for {self.names[0]}")
            bids.append(model.declare("derived", name, "number", span))
            model.statements.append(self._row(line, [giving(name, amount, line.span)], 1))
            model.rule(None, name, worst, span)
        return Call(aggregation.lower(), tuple(bids), span=span)

    def _rank(self) -> None:
        orders = {
            n: {_constant(value): rank for rank, value in enumerate(column.ranking)}
            for n, column in enumerate(self.columns)
            if column.ranking
        }
        if not orders:
            invalid(self.span, "this hit policy ranks the output values, and none are listed")

        def ranks(line: Line) -> list[int]:
            for n, order in orders.items():
                if not isinstance(line.entries[n].expr, Literal):
                    lacking(line.span, "an output entry that is ranked and is not a constant")
                if _constant(line.entries[n]) not in order:
                    invalid(line.span, "this rule gives a value that its output does not list")
            return [order[_constant(line.entries[n])] for n, order in orders.items()]

        self.lines.sort(key=ranks)


def _constant(value: Value) -> Any:
    return getattr(value.expr, "value", None)
