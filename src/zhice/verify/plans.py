"""What several commands read from a plan."""

from __future__ import annotations

from collections.abc import Iterable

from zhice.decide.plan import Plan
from zhice.errors import NOWHERE
from zhice.knowledge import KnowledgeBase
from zhice.language.references import Guard, unguarded
from zhice.language.syntax import Rule
from zhice.language.types import NODE


def plain_plan(kb: KnowledgeBase) -> Plan:
    """The rules as their author wrote them, without those that guard a table against overlaps."""
    written = list(unguarded(kb.statements))
    return kb.plan if len(written) == len(kb.statements) else kb.with_statements(written).plan


def as_written(plan: Plan) -> dict[Rule, Rule]:
    """For each rule, the first from the same place. An imported row may become several."""
    firsts: dict[object, Rule] = {}
    rules = (
        part.rule
        for c in plan.conclusions.values()
        for part in c.parts
        if not isinstance(part.rule, Guard)
    )
    places = ((r, r if r.span is NOWHERE else (r.span.source.name, *r.span[1:])) for r in rules)
    return {rule: firsts.setdefault(place, rule) for rule, place in places}


def plan_reads(plan: Plan, names: Iterable[str]) -> set[str]:
    """These names, and all that they depend on."""
    found = set(names)
    for symbol in reversed(plan.order):
        if symbol.name in found:
            found.update(symbol.reads)
    nodes = {
        name for name, symbol in plan.symbols.items() if symbol.type and symbol.type.kind == NODE
    }
    return found | nodes if found & nodes else found  # Evidence runs both ways in a network.
