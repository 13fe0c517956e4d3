"""Learned rules as the syntax tree of an ordinary knowledge base."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from zhice.decide.many import free_name
from zhice.language import show
from zhice.language.syntax import (
    Apply,
    Call,
    Declaration,
    Effect,
    Expr,
    Literal,
    Name,
    Rule,
    Set,
    Statement,
    Title,
    Word,
)
from zhice.learn.coding import Attribute, Examples
from zhice.learn.rules import Clause, Conditions, RuleList
from zhice.tables import Value, show_cell


def constant(value: Value) -> Literal | Word:
    """A value as it is written. Bare, `other` and `unknown` would mean something else."""
    is_word = isinstance(value, str) and value not in ("other", "unknown")
    return Word(str(value)) if is_word else Literal(value)


def unused_name(name: str, attributes: Iterable[Attribute]) -> str:
    return free_name(name, [attribute.name for attribute in attributes])


def all_of(parts: Sequence[Expr]) -> Expr:
    return Apply("and", tuple(parts)) if len(parts) > 1 else parts[0] if parts else Literal(True)


def known_tests(attribute: Attribute, allowed: int) -> list[Expr]:
    """What a value that is present must meet to have one of these codes."""
    name, codes = Name(attribute.name), range(1, attribute.size)
    inside = [code for code in codes if allowed >> code & 1]
    if len(inside) == len(codes):
        return []
    if attribute.kind == "bool":
        return [name if inside == [2] else Apply("not", (name,))]
    if attribute.ordered:
        ends = [(">", inside[0] - 2), ("<=", inside[-1] - 1)]
        cuts = [(op, attribute.cuts[at]) for op, at in ends if 0 <= at < len(attribute.cuts)]
        return [Apply(op, (name, _bound(attribute, cut))) for op, cut in cuts]
    is_negated = codes[-1] in inside  # Unlisted values pass, so the rest are what can be named.
    named = [code for code in codes if (code in inside) != is_negated]
    values = tuple(constant(attribute.values[code - 1]) for code in named)
    if len(values) == 1:
        return [Apply("is not" if is_negated else "is", (name, values[0]))]
    return [Apply("not in" if is_negated else "in", (name, Set(values)))]


def _bound(attribute: Attribute, cut: float) -> Literal:
    return Literal(date(1970, 1, 1) + timedelta(cut) if attribute.kind == "date" else cut)


def condition(attributes: Sequence[Attribute], conditions: Conditions) -> Expr:
    """A condition that is never unknown: each test says what a missing value does."""
    parts: list[Expr] = []
    for place, allowed in conditions.items():
        known = Call("known", (Name(attributes[place].name),))
        if allowed == 1:
            parts.append(Apply("not", (known,)))
        elif not allowed & 1:
            parts += [known, *known_tests(attributes[place], allowed)]
        elif tests := known_tests(attributes[place], allowed):
            parts.append(Apply("or", (Apply("not", (known,)), all_of(tests))))
    return all_of(parts)


def describe(examples: Examples, conditions: Conditions, *, named: bool = True) -> str:
    """Conditions for people, which speak only of what the examples have."""
    parts = []
    for place, allowed in conditions.items():
        attribute = examples.attributes[place]
        if attribute.ordered and allowed > 1:
            shown = [show(test) for test in known_tests(attribute, allowed)]
            lead = len(show(Name(attribute.name))) + 1
            words = [" and ".join(text[lead:] for text in shown) or "is known"]
        else:
            words = [show_cell(v) for at, v in enumerate(attribute.values, 1) if allowed >> at & 1]
        if allowed & 1 and attribute.has_missing:
            words.append("missing")
        verb = "" if attribute.ordered and allowed > 1 else "is "
        parts.append(f"{attribute.name} {verb}" * named + (" or ".join(words) or "other"))
    return " and ".join(parts) or "always"


def verdict(examples: Examples, label: int, counts: Sequence[int]) -> str:
    return f"{show_cell(examples.target.values[label])} ({counts[label]:,} of {sum(counts):,})"


def declaration(attribute: Attribute, role: str = "input") -> Declaration:
    names, values = (Name(attribute.name),), tuple(map(constant, attribute.values))
    if attribute.kind in ("text", "one of") and values:
        return Declaration(role, names, "one of", values, other=role == "input")
    return Declaration(role, names, attribute.kind)


def conclusion(target: Attribute, label: int) -> Effect:
    name, value = Name(target.name), target.values[label]
    if isinstance(value, bool):
        return Effect(name, "" if value else "not")
    return Effect(name, "is", constant(value))


def statements(
    attributes: Sequence[Attribute],
    target: Attribute,
    rules: RuleList,
    *,
    title: str = "",
    offered: str = "",
) -> list[Statement]:
    """The whole base. An output named `offered` lists the class of each rule that holds."""
    found: list[Statement] = [Title(title)] if title else []
    used = sorted({place for clause in rules.clauses for place in clause.conditions})
    found += [*(declaration(attributes[place]) for place in used), declaration(target, "output")]
    if offered:
        found.append(Declaration("output", (Name(offered),), "list"))
    for number, clause in enumerate(rules.clauses, 1):
        effects = [conclusion(target, clause.label)]
        if offered and clause.conditions:
            value = Literal(show_cell(target.values[clause.label]))
            effects.append(Effect(Name(offered), "+=", value))
        name = f"r{number}" if clause.conditions else "otherwise"
        priority = 0 if rules.tree else 10 * (len(rules.clauses) - number)
        test = condition(attributes, clause.conditions)
        found.append(Rule(test, tuple(effects), name, priority, _evidence(clause)))
    return found


def _evidence(clause: Clause) -> str:
    if not (support := int(clause.counts.sum())):
        return "support 0 rows; the commonest class"
    accuracy = int(clause.counts.max()) * 1000 // support / 10  # Never rounded up to 100.
    return f"support {support:,} row{'s' * (support != 1)}, accuracy {accuracy:g}%"
