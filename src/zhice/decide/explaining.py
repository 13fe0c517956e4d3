"""How a value was reached, why another was not, and what is missing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from zhice.decide.calculi import Conclusion, Part
from zhice.decide.plan import missing_text
from zhice.decide.trace import Trace
from zhice.errors import CaseError, did_you_mean
from zhice.explain import Explanation, number_text
from zhice.explain.tree import Status
from zhice.expr import operators as ops
from zhice.expr.typed import Typed
from zhice.language import show
from zhice.language.names import Symbol, names_in
from zhice.language.printer import show_name
from zhice.language.syntax import Apply, Expr, Name
from zhice.tables import Domain, read_cell, show_cell
from zhice.tables.cells import show_record

_STATUS: dict[ops.Truth, Status] = {ops.TRUE: "true", ops.FALSE: "false", ops.UNKNOWN: "unknown"}
_MOST_RULES = 25  # Of those that did not decide, in an explanation that is not full.


class Explainer:
    """Explains one case: by the path that decided it or, if `full`, by every rule."""

    def __init__(self, trace: Trace, *, full: bool = False) -> None:
        self.trace, self.plan, self.full = trace, trace.plan, full
        self._nodes: dict[str, Explanation] = {}

    def how(self, name: str) -> Explanation:
        if name not in self.plan.symbols:
            hint = did_you_mean(name, self.plan.symbols)
            raise CaseError(f"nothing defines {name!r}" + (f"; {hint}" if hint else ""))
        self._build([name])
        return self._nodes[name]

    def all_outputs(self) -> Explanation:
        self._build(self.plan.outputs)
        outputs = tuple(self._nodes[name] for name in self.plan.outputs)
        return Explanation(self.plan.title or "Decision", outputs, "decision")

    def why_not(self, name: str, wanted: object) -> Explanation:
        """What stopped each rule that could have given the wanted value."""
        actual, typed = self.how(name), self.plan.defined[name]
        is_list = typed.domain.kind == "list"
        try:
            value = read_cell(wanted, Domain(typed.domain.item) if is_list else typed.domain)
        except ValueError as error:
            raise CaseError(f"{name}: {error}") from None
        found, conclusion = self.trace.value(typed), self.plan.conclusions.get(name)
        if value is None or _same(found, value) or (is_list and value in (found or ())):
            return actual
        verb = "does not hold" if is_list else "is not"
        verb = "is not known to be" if found is None else verb
        text = f"{show_name(name)} {verb} {show_cell(value)}"
        data = {"name": name, "wanted": _plain(value), **actual.data}
        if conclusion is None:
            return Explanation(text, (actual,), "why not", data=data)
        stopped = self._obstacles(conclusion, value)
        if not stopped and conclusion.exclusive and not _same(conclusion.default, value):
            text += ": no rule concludes that"
        return Explanation(text, (*stopped, actual), "why not", data=data)

    def _obstacles(self, conclusion: Conclusion, wanted: object) -> list[Explanation]:
        values, nodes = self.trace.values, []
        deciding = conclusion.deciding(values)
        gives_it = conclusion.exclusive or conclusion.typed.domain.kind == "list"
        for part in conclusion.parts:
            fixed = gives_it and part.value.term.is_constant
            if fixed and not _same(self.trace.value(part.value), wanted):
                continue
            if values[part.applies] != ops.TRUE:
                nodes.append(self._rule(conclusion, part))
            elif conclusion.exclusive:
                first = deciding[-1] if part is not deciding[-1] else deciding[0]
                order = "comes first" if part is not deciding[-1] else "comes first, and may apply"
                note = "" if first is part else f"but {first.rule.label} {order}"
                nodes.append(self._rule(conclusion, part, note))
        return nodes

    def _build(self, names: Iterable[str]) -> None:
        """Make the nodes from the inputs upward, since chains are too deep for recursion."""
        needed = set(names)
        for symbol in reversed(self.plan.order):
            if symbol.name in needed:
                needed.update(symbol.reads)
        for symbol in self.plan.order:
            if symbol.name in needed and symbol.name not in self._nodes:
                self._nodes[symbol.name] = self._symbol(symbol)

    def _symbol(self, symbol: Symbol) -> Explanation:
        name, typed = symbol.name, self.plan.defined[symbol.name]
        value, missing = self.trace.value(typed), self.trace.missing(typed.term)
        text = f"{show_name(name)} is {_shown(value, typed, symbol)}"
        data = {"name": name, "value": _plain(value)}
        status = self._status(typed)
        if symbol.role == "input" and name not in self.plan.conclusions:
            if self.trace.inputs[name] != self.trace.inputs[name]:
                has_default = symbol.type and symbol.type.default is not None
                text = f"{text} by default" if has_default else f"{show_name(name)} is missing"
                text += f", which counts as {_shown(value, typed)}" * (
                    typed.grade != "" and not has_default
                )
            elif symbol.type and symbol.type.outside and value != self.trace.inputs[name]:
                text += f", clamped from {number_text(self.trace.inputs[name])}"
            return Explanation(text, (), "input", status, data=data)
        remarks = [missing_text(missing)] if missing else []
        data |= {"missing": missing} if value is None else {}
        if symbol.definition:
            node = self._expression(symbol.definition, self.plan.meanings)
            if (
                value is None
                and not missing
                and not any(c.status == "unknown" for c in node.children)
            ):
                remarks.append("this has no value for these numbers")
            text = f"{text}, from {show(symbol.definition)}"
            children = (node,) if isinstance(symbol.definition, Name) else node.children
            return Explanation(_with(text, remarks), children, "let", status, node.join, data)
        conclusion = self.plan.conclusions[name]
        remarks.append(conclusion.remark(self.trace.values))
        rules = self._rules(conclusion)
        return Explanation(_with(text, remarks), rules, "conclusion", status, conclusion.join, data)

    def _rules(self, conclusion: Conclusion) -> tuple[Explanation, ...]:
        deciding, values = conclusion.deciding(self.trace.values), self.trace.values
        if self.full:
            silenced = (
                conclusion.exclusive and deciding and values[deciding[-1].applies] == ops.TRUE
            )
            nodes, note = [], ""
            for part in conclusion.parts:
                nodes.append(
                    self._rule(conclusion, part, note * (values[part.applies] != ops.FALSE))
                )
                if silenced and part is deciding[-1]:
                    note = f"but {part.rule.label} comes first"
            return tuple(nodes)
        parts = deciding or conclusion.parts
        idle = [part for part in parts if values[part.applies] != ops.TRUE][_MOST_RULES:]
        left_out = set(map(id, idle))
        nodes = [self._rule(conclusion, part) for part in parts if id(part) not in left_out]
        if idle:
            nodes.append(
                Explanation(f"and {len(idle):,} more rules, in the full trace", kind="note")
            )
        return tuple(nodes)

    def _rule(self, conclusion: Conclusion, part: Part, note: str = "") -> Explanation:
        rule, effect, applies, value = part
        truth = self.trace.values[applies]
        condition = self._expression(rule.condition, conclusion.reader(effect).meanings)
        is_joint = isinstance(rule.condition, Apply) and rule.condition.op in ("and", "or")
        uses = self._uses(effect.value) if truth != ops.FALSE else ()
        flat = is_joint and (condition.join == "and" or not uses)
        place = f"rule {rule.name}, {rule.span.place}" if rule.name else rule.span.place
        lines = [f"if {show(rule.condition)} then {show(effect)} ({place})"]
        if truth == ops.TRUE:
            lines.append(conclusion.contribution(part, self.trace.values))
            if self.trace.value(value) is None and not lines[-1]:
                lines[-1] = "gives an unknown value"
        lines += [f"because: {rule.because}" if rule.because and truth != ops.FALSE else "", note]
        line = rule.span.line if rule.span.source.lined else None
        data = {"rule": rule.name or None, "line": line, "because": rule.because or None}
        children = (*(condition.children if flat else [condition]), *uses)
        join = condition.join if flat else "and"
        return Explanation(
            "\n".join(filter(None, lines)), children, "rule", _STATUS[truth], join, data
        )

    def _expression(self, expr: Expr, meanings: Mapping[Expr, Typed]) -> Explanation:
        if isinstance(expr, Name):
            return self._nodes[expr.name]
        typed = meanings[expr]
        value, status = self.trace.value(typed), self._status(typed)
        text = f"{show(expr)}: {_shown(value, typed)}" if typed.grade else show(expr)
        data = {"value": _plain(value)}
        if not isinstance(expr, Apply) or expr.op not in ("and", "or", "not"):
            return Explanation(text, self._uses(expr), "condition", status, data=data)
        children = [self._expression(arg, meanings) for arg in expr.args]
        if not self.full and not typed.grade and expr.op != "not":
            alike = [child for child in children if child.status == status]
            one_is_enough = status == ("true" if expr.op == "or" else "false")
            children = alike[:1] if one_is_enough else alike
        node = Explanation(text, tuple(children), "condition", status, data=data)
        return replace(node, join="or") if expr.op == "or" else node

    def _uses(self, expr: Expr | None) -> tuple[Explanation, ...]:
        return tuple(
            self._nodes[name] for name in dict.fromkeys(names_in(expr)) if name in self._nodes
        )

    def _status(self, typed: Typed) -> Status:
        value = self.trace.values[typed.term]
        return _STATUS[value] if typed.term.sort == "truth" else "" if value == value else "unknown"


def _with(text: str, remarks: Sequence[str]) -> str:
    return f"{text}: {'; '.join(filter(None, remarks))}" if any(remarks) else text


def _shown(value: Any, typed: Typed, symbol: Symbol | None = None) -> str:
    places = symbol.type.places if symbol and symbol.type else None
    if isinstance(value, dict) and places is None:
        return show_record(value, lambda v: number_text(v, 5) if type(v) is float else show_cell(v))
    if isinstance(value, float) and places is None and not typed.exact:
        # 0.500001 must not pass for 0.5, beside a rule that holds because it is more.
        is_short = (typed.grade or typed.measures) and number_text(value, 5) != number_text(
            value, 3
        )
        return number_text(value, 5 if is_short else 12)
    return "unknown" if value is None else show_cell(value, places) or "empty"


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value


def _same(a: object, b: object) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return ops.below(b) <= a <= ops.above(b)
    return a == b
