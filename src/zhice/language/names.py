"""What each name of a knowledge base stands for, and the order in which to work them out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from zhice.errors import Diagnostic, Span, did_you_mean
from zhice.language.assertions import Assertion
from zhice.language.syntax import (
    Broken,
    Declaration,
    Effect,
    Expr,
    Let,
    Name,
    Over,
    Rule,
    Statement,
    parts_of,
    walk,
)
from zhice.language.tokens import CHINESE
from zhice.language.types import NODE, Type, declared_type
from zhice.tables import Domain

_MOST_HINTS = 50  # Finding the nearest name takes time in proportion to all names.


class Clause(NamedTuple):
    """One conclusion of one rule."""

    rule: Rule
    effect: Effect


@dataclass(eq=False, slots=True)
class Symbol:
    """A name. Its `role` is "input", "output", "derived" or "let"; a `let` has no declared type.

    `clauses` conclude it, by priority and then in file order, and `reads` are the names that
    they, its `definition` or its `declaration` mention.
    """

    name: str
    role: str
    span: Span
    type: Type | None = None
    question: str = ""
    definition: Expr | None = None
    clauses: list[Clause] = field(default_factory=list)
    reads: dict[str, None] = field(default_factory=dict)
    declaration: Declaration | None = None


def names_in(*exprs: Expr | None) -> Iterator[str]:
    return (part.name for expr in exprs if expr for part in walk(expr) if isinstance(part, Name))


class Scope:
    """The symbols of a base, and the mistakes found so far."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.symbols: dict[str, Symbol] = {}
        self.errors: list[Diagnostic] = []
        self.excused = {name for s in statements if isinstance(s, Broken) for name in s.names}
        for statement in statements:
            if isinstance(statement, Declaration):
                kind = declared_type(statement, self.errors)
                for name in statement.names:
                    symbol = Symbol(name.name, statement.role, name.span, kind, statement.question)
                    symbol.declaration = statement
                    symbol.reads = dict.fromkeys(names_in(*_expressions(symbol)))
                    if kind.terms and kind.kind != "fuzzy":  # Its terms are functions of itself.
                        symbol.reads.pop(symbol.name, None)
                    self._define(symbol)
            elif isinstance(statement, Let):
                name, reads = statement.name, dict.fromkeys(names_in(statement.value))
                self._define(
                    Symbol(name.name, "let", name.span, None, "", statement.value, [], reads)
                )
        self.rules = [statement for statement in statements if isinstance(statement, Rule)]
        self._check_rule_names()
        self._attach_rules(s.condition for s in statements if isinstance(s, Assertion))
        if any(symbol.type and symbol.type.domain.columns for symbol in self.symbols.values()):
            for symbol in self.symbols.values():
                outside = {n for expr in _expressions(symbol) for n in self._outside_rows(expr)}
                symbol.reads = {name: None for name in symbol.reads if name in outside}
        self.order = self._sorted()
        self.lookup: Callable[..., Any] | None = None  # Translates a lookup of facts.

    def _outside_rows(self, expr: Expr) -> set[str]:
        """The names that an expression reads. In an aggregate, a column hides any other name."""
        names = {name for part in parts_of(expr) for name in self._outside_rows(part)}
        if isinstance(expr, Over) and isinstance(expr.rows, Name):
            table = self.symbols.get(expr.rows.name)
            names -= dict(table.type.domain.columns if table and table.type else ()).keys()
        return {expr.name} if isinstance(expr, Name) else names

    def report(self, code: str, span: Span, message: str, hint: str = "") -> None:
        self.errors.append(Diagnostic(code, span, message, hint))

    def undefined(self, name: str, span: Span, hint: str = "") -> None:
        """Report a name that nothing defines, unless a broken statement may have meant to."""
        if name in self.excused:
            return
        if not hint and len(self.errors) < _MOST_HINTS:
            glued = [word for word in CHINESE if word in name]
            hint = f"put spaces around {glued[0]}" if glued else did_you_mean(name, self.symbols)
        hint = hint or "declare it, or add a rule that concludes it"
        self.report("unknown-name", span, f"nothing defines {name!r}", hint)

    def _define(self, symbol: Symbol) -> None:
        if (first := self.symbols.setdefault(symbol.name, symbol)) is not symbol:
            message = f"{symbol.name!r} is already defined, at {first.span.place}"
            self.report("duplicate-name", symbol.span, message, "rename or remove one of them")

    def _check_rule_names(self) -> None:
        named: dict[str, Rule] = {}
        for rule in self.rules:
            if rule.name and (first := named.setdefault(rule.name, rule)) is not rule:
                message = f"there is already a {rule.label}, at {first.span.place}"
                self.report("duplicate-name", rule.span, message, "rename one of them")

    def _attach_rules(self, asserted: Iterable[Expr]) -> None:
        conditions = {rule: dict.fromkeys(names_in(rule.condition)) for rule in self.rules}
        read = {name for names in conditions.values() for name in names}
        read.update(name for symbol in self.symbols.values() for name in symbol.reads)
        read.update(names_in(*(effect.value for rule in self.rules for effect in rule.effects)))
        read.update(names_in(*asserted))
        for rule in sorted(self.rules, key=lambda rule: -rule.priority):
            for effect in rule.effects:
                if symbol := self._concluded(effect, read):
                    symbol.clauses.append(Clause(rule, effect))
                    symbol.reads |= conditions[rule]
                    symbol.reads |= dict.fromkeys(names_in(effect.value))

    def _concluded(self, effect: Effect, read: set[str]) -> Symbol | None:
        name, span = effect.target.name, effect.target.span
        symbol = self.symbols.get(name)
        if not isinstance(effect.target, Name):
            self.undefined(name, span, "declare it as a relation")
        elif symbol and symbol.role in ("input", "let"):
            what = "an input" if symbol.role == "input" else "defined by 'let'"
            message = f"{name!r} is {what}, so no rule can conclude it"
            self.report("not-a-conclusion", span, message, "declare an output or a derived name")
        elif symbol and symbol.type and symbol.type.kind == NODE:
            message = f"{name!r} is a network's node, so no rule can conclude it"
            self.report("not-a-conclusion", span, message, "its table gives its chances")
        elif symbol:
            return symbol
        elif (
            name in read
            and not effect.settings
            and (effect.verb in ("", "not") or _is_bool(effect))
        ):
            self._define(Symbol(name, "derived", span, Type("bool", Domain("bool"))))
            return self.symbols[name]
        else:
            self.undefined(
                name, span, f"declare it: 'derived {name}: TYPE'" if name in read else ""
            )
            if name in read:
                self.excused.add(name)
        return None

    def _sorted(self) -> list[Symbol]:
        """Each symbol after those that it reads. A loop, since chains can be thousands deep."""
        done: dict[str, Symbol] = {}
        for root in self.symbols.values():
            path = {} if root.name in done else {root.name: iter(root.reads)}
            stack = list(path)
            while stack:
                name = next(path[stack[-1]], None)
                if name is None:
                    del path[finished := stack.pop()]
                    done[finished] = self.symbols[finished]
                elif name in path:
                    self._report_cycle(stack, name)
                elif name in self.symbols and name not in done:
                    path[name] = iter(self.symbols[name].reads)
                    stack.append(name)
        return list(done.values())

    def _report_cycle(self, stack: list[str], name: str) -> None:
        if len(self.errors) >= _MOST_HINTS:
            return
        cycle = [*stack[stack.index(name) :], name]
        closing = self.symbols[stack[-1]]
        mentions = [p for e in _expressions(closing) for p in walk(e) if isinstance(p, Name)]
        span = next(mention.span for mention in mentions if mention.name == name)
        message = f"these depend on each other: {' → '.join(cycle)}"
        self.report("cycle", span, message, "give one step a name of its own, or use relations")


def _is_bool(effect: Effect) -> bool:
    return isinstance(getattr(effect.value, "value", None), bool) and effect.verb in ("is", "=")


def _expressions(symbol: Symbol) -> Iterable[Expr]:
    parts = [part for rule, effect in symbol.clauses for part in (rule.condition, effect.value)]
    if declaration := symbol.declaration:
        parts += [*declaration.parents, *(term.value for term in declaration.terms)]
    return filter(None, [symbol.definition, *parts])
