"""The chain of rules behind a question."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from zhice.consult.outlook import Outlook
from zhice.decide.plan import Plan
from zhice.explain import Explanation
from zhice.expr import operators as ops
from zhice.expr.terms import Term
from zhice.expr.typed import Typed, terms_of
from zhice.language import show
from zhice.language.names import names_in
from zhice.language.printer import show_name
from zhice.language.types import NODE


def chain(plan: Plan, outlook: Outlook, goals: Sequence[str], asked: str) -> Explanation:
    """From a goal down to the input, by rules that are still waiting for it."""
    bit, reads = outlook.bits[asked], {asked}
    if asked in plan.optional:  # Evidence on one node of a network bears on all.
        reads |= {name for name, node in plan.conclusions.items() if node.type.kind == NODE}
    for symbol in plan.order:
        if not reads.isdisjoint(symbol.reads):
            reads.add(symbol.name)

    def waits(terms: Iterable[Term]) -> bool:
        return any(outlook.of(term)[1] & bit for term in terms)

    def onward(names: Iterable[str]) -> str:
        leading = [name for name in names if name in reads]
        return next((n for n in leading if waits(_terms(plan.defined[n]))), leading[0])

    name = onward(goals)
    steps: list[tuple[str, str, dict[str, object]]]
    steps = [("goal", f"to find {show_name(name)}", {"name": name})]
    while name != asked:
        symbol = plan.symbols[name]
        if symbol.type and symbol.type.kind == NODE:
            steps.append(("conclusion", f"the network gives {show_name(name)}", {"name": name}))
            name = asked
        elif symbol.definition:
            steps.append(("let", f"{show_name(name)} = {show(symbol.definition)}", {"name": name}))
            name = onward(symbol.reads)
        elif parts := [
            part
            for part in plan.conclusions[name].parts
            if not reads.isdisjoint(names_in(part.rule.condition, part.effect.value))
        ]:
            live = (p for p in parts if outlook.of(p.applies)[0] != {ops.FALSE})
            rule, effect, _, _ = next(
                (p for p in live if waits([p.applies, p.value.term])), parts[0]
            )
            place = f"rule {rule.name}, {rule.span.place}" if rule.name else rule.span.place
            text = f"if {show(rule.condition)} then {show(effect)} ({place})"
            text += f"\nbecause: {rule.because}" * bool(rule.because)
            steps.append(("rule", text, {"name": name, "rule": rule.name or None}))
            name = onward(names_in(rule.condition, effect.value))
        else:
            name = onward(symbol.reads)
    node = Explanation(
        f"{show_name(asked)} is needed", (), "input", "unknown", data={"name": asked}
    )
    for kind, text, data in reversed(steps):
        node = Explanation(text, (node,), kind, data=data)
    return node


def _terms(typed: Typed) -> list[Term]:
    """All by which a name can be read."""
    return [t for t in (*terms_of(typed), *(typed.bounds or ()), typed.so_far, typed.given) if t]
