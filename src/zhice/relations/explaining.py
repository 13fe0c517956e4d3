"""How a fact follows, and why another does not. Proofs are found again from the facts' ages."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from zhice.explain import Explanation
from zhice.language import show
from zhice.language.syntax import Call, Rule, walk
from zhice.language.tokens import IDENTIFIER
from zhice.relations.clauses import (
    HIDDEN,
    Absent,
    Atom,
    Clause,
    Condition,
    Fold,
    Formula,
    Pattern,
    Var,
    plan,
    rule_label,
    stated_name,
)
from zhice.relations.forward import Deduction
from zhice.relations.goals import Goal, posed
from zhice.relations.loops import Loops
from zhice.relations.values import Row, plain, show_fact, show_value

MOST_SHOWN, _DEEPEST_DOUBT = 20, 6
_STATED = stated_name("")

Key = tuple[str, Row]
Bindings = Mapping[Var, Any]
Nodes = tuple[Explanation, ...]


class Explainer:
    """`origins` names the production that added a fact. Hidden relations get no node."""

    def __init__(self, facts: Deduction, origins: Mapping[Key, Rule]) -> None:
        self.facts, self.origins = facts, origins
        self._done: dict[Key, Nodes] = {}

    def goal(self, goal: Goal) -> Explanation:
        with posed(self.facts, goal):
            self.facts.require([goal.relation])
            store = self.facts.stores[goal.relation]
            if not store:
                nodes = self._obstacles(goal.relation, (None,) * len(goal.names), ())
                if len(nodes) == 1:
                    return nodes[0]
                return Explanation(f"{goal.text} does not hold", nodes, "goal", "false")
            found = [self._answer(goal, row) for row in islice(store, MOST_SHOWN)]
            if len(store) == 1:
                return found[0]
            text = f"{goal.text} has {len(store):,} answers"
            return Explanation(text, (*found, *_more(len(store))), "goal", "true", "or")

    def _answer(self, goal: Goal, row: Row) -> Explanation:
        nodes = self.how(goal.relation, row)
        if len(nodes) == 1:
            return nodes[0]
        text = _filled(goal.text, dict(zip(map(Var, goal.names), row, strict=True)))
        return Explanation(text, nodes, "goal", "true")

    def how(self, relation: str, row: Row) -> Nodes:
        """A loop and not a recursion, since a proof may be thousands of steps deep."""
        stack, proofs = [(relation, row)], dict[Key, tuple[Clause, Bindings]]()
        while stack:
            name, fact = key = stack[-1]
            if key in self._done:
                stack.pop()
            elif name not in self.facts.stratum_of:
                self._done[key] = self._stated(name, fact)
            elif key in proofs:
                self._done[key] = self._derived(name, fact, *proofs[key])
            else:
                proof = self.facts.proof(name, fact, self.facts.stores[name].stamp(fact) or 0)
                assert proof
                clause, bindings = proofs[key] = proof[0], dict(zip(*proof[1], strict=True))
                stack += [k for c in clause.body for k in self._supports(c, bindings)]
        return self._done[relation, row]

    def _supports(self, condition: Condition, bindings: Bindings) -> Iterator[Key]:
        if isinstance(condition, Atom | Fold):
            rows = self.facts.stores[condition.relation].matching(condition.filled(bindings))
            yield from ((condition.relation, row) for row in islice(rows, MOST_SHOWN))

    def _shown(self, name: str, row: Row) -> tuple[str, dict[str, Any]]:
        data = {"relation": name, "row": list(plain(row))}
        if not self.facts.book.schemas[name].graded:
            return show_fact(name, row), data
        cf = "" if row[-1] is None else f" cf {row[-1]:.4g}"
        return show_fact(name, row[:-1]) + cf, data

    def _stated(self, name: str, row: Row) -> Nodes:
        name = name.removeprefix(_STATED)
        if name.startswith(HIDDEN):
            return ()
        rule, (text, data) = self.origins.get((name, plain(row))), self._shown(name, row)
        origin = f"added by {rule.label}" if rule else "stated"
        return (Explanation(f"{text}, {origin}", (), "fact", "true", data=data),)

    def _derived(self, name: str, row: Row, clause: Clause, bindings: Bindings) -> Nodes:
        nodes, rule = self._met(clause.body, bindings), clause.rule
        if name.startswith(HIDDEN):
            if not rule or name.startswith(f"{HIDDEN}match"):
                return nodes
            is_result = name.startswith(f"{HIDDEN}results")
            text = f"{rule_label(rule)} gives {row[-1]:.4g}" if is_result else rule.because
            return (Explanation(text, nodes, "rule", "true"),) if text else nodes
        if not rule and len(nodes) == 1 and nodes[0].kind == "fact":
            return nodes
        text, data = self._shown(name, row)
        if rule:
            text = f"{text}, by {rule_label(rule)}"
            data |= {"rule": rule.name or None, "line": rule.span.line}
        return (Explanation(text, nodes, "conclusion", "true", data=data),)

    def _met(self, conditions: Sequence[Condition], bindings: Bindings) -> Nodes:
        nodes: list[Explanation] = []
        for condition in conditions:
            below = [n for key in self._supports(condition, bindings) for n in self.how(*key)]
            text = _written(condition, bindings)
            if isinstance(condition, Fold) and text:
                rows = self.facts.stores[condition.relation].matching(condition.filled(bindings))
                children = (*dict.fromkeys(below), *_more(sum(1 for _ in rows)))
                text = f"{text} = {show_value(bindings[condition.result])}"
                nodes.append(Explanation(text, children, "aggregate", "true"))
            elif isinstance(condition, Atom | Fold):
                nodes += below
            elif text and HIDDEN not in re.sub('".*"', "", text):
                if isinstance(condition, Formula) and condition.result:
                    text = f"{text} = {show_value(bindings[condition.result])}"
                nodes.append(Explanation(text, (), "condition", "true"))
        return tuple(dict.fromkeys(nodes))

    def _obstacles(self, name: str, pattern: Row, path: tuple[Key, ...]) -> Nodes:
        """For each rule that could give the fact: how far it gets, and what stops it."""
        nodes: list[Explanation] = []
        for clause in self.facts.stratum_of[name].clauses[name]:
            given = clause.head.matched(pattern)
            is_copy = len(clause.body) == 1 and getattr(clause.body[0], "source", 0) is None
            if given is None or (is_copy and not clause.rule):
                continue
            order = plan(clause.body, given)
            met, bindings = self._furthest(order, given)
            if met == len(order):
                continue
            before = [c for c in clause.body if c in order[:met]]
            stopped = self._unmet(order[met], bindings, (*path, (name, pattern)))
            children = (*self._met(before, bindings), *stopped)
            is_step = name.startswith(f"{HIDDEN}match") or (
                clause.rule and clause.rule.name[:1] == HIDDEN and not clause.rule.because
            )
            if clause.rule and stopped and not is_step:
                nodes.append(Explanation(rule_label(clause.rule), children, "rule", "false"))
            else:
                nodes += children
        return tuple(nodes)

    def _furthest(self, order: Sequence[Condition], given: Bindings) -> tuple[int, Bindings]:
        """How many of the conditions can be met together, and with what bindings."""
        for count in range(len(order), 0, -1):
            loops = Loops("given")
            loops.unpack(list(given), "given")
            loops.steps(order[:count])
            loops.line(f"return [{loops.row(loops.names)}]")
            if found := loops.routine().link(self.facts.meet)(tuple(given.values())):
                return count, dict(zip(loops.names, found[0], strict=True))
        return 0, given

    def _unmet(self, condition: Condition, bindings: Bindings, path: tuple[Key, ...]) -> Nodes:
        text = _written(condition, bindings)
        if not isinstance(condition, Pattern):
            if text and isinstance(condition, Formula) and condition.result:
                wanted = bindings.get(condition.result)
                text += " has no value" if wanted is None else f" is not {show_value(wanted)}"
            return (Explanation(text or "nothing later is known", (), "condition", "false"),)
        name, pattern = condition.relation, condition.filled(bindings)
        if isinstance(condition, Absent | Fold):
            rows = islice(self.facts.stores[name].matching(pattern), 1 if text else 0)
            blocking = tuple(node for row in rows for node in self.how(name, row))
            text = text or "a value of its own, or of a nearer frame, comes first"
            return (Explanation(text, blocking, "condition", "false"),)
        derived = name in self.facts.stratum_of
        deeper = derived and (name, pattern) not in path
        deeper &= sum(not key[0].startswith(HIDDEN) for key in path) < _DEEPEST_DOUBT
        children = self._obstacles(name, pattern, path) if deeper else ()
        if name.removeprefix(_STATED).startswith(HIDDEN):
            return children
        text, data = self._shown(name.removeprefix(_STATED), pattern)
        text += " does not follow" if children or (derived and not deeper) else " is not stated"
        return (
            Explanation(text, children, "conclusion" if derived else "fact", "false", "or", data),
        )


def _more(total: int) -> Nodes:
    return (Explanation(f"and {total - MOST_SHOWN:,} more"),) if total > MOST_SHOWN else ()


def _written(condition: Condition, bindings: Bindings) -> str:
    """The condition with its variables' values, or "" if a translation made it."""
    source = condition.source
    if source is None or (isinstance(condition, Fold) and not isinstance(source, Call)):
        return ""
    names = (str(getattr(part, "name", "")) for part in walk(source))
    return "" if any(n.startswith(HIDDEN) for n in names) else _filled(show(source), bindings)


def _filled(text: str, bindings: Bindings) -> str:
    def value(found: re.Match[str]) -> str:
        return show_value(bindings[Var(found[1])]) if Var(found[1]) in bindings else found[0]

    return re.sub(rf'"(?:[^"\\]|\\.)*"|\?({IDENTIFIER})', value, text)
