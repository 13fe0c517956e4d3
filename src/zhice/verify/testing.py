"""A base's own `test` statements, and the rules that they leave unexercised."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from zhice.decide.plan import Plan, missing_text
from zhice.decide.trace import Trace
from zhice.decide.why import fired
from zhice.errors import Span
from zhice.expr import operators as ops
from zhice.expr.terms import ALWAYS, NAN, Graph, Term, evaluate, ordered
from zhice.knowledge import KnowledgeBase
from zhice.language.printer import show_name
from zhice.language.references import Guard
from zhice.language.syntax import Rule, Setting, Test
from zhice.language.types import constant_of, is_unknown, spelled
from zhice.tables import Domain, show_cell
from zhice.verify.findings import place_order, value_text
from zhice.verify.plans import as_written

_NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


class Outcome(NamedTuple):
    """One test or one row, and what was wrong with it, if anything was."""

    name: str
    faults: tuple[str, ...]
    span: Span | None = None


class Results(NamedTuple):
    """Of a long table, `outcomes` has only the first rows; the counts are of all."""

    total: int
    failed: int
    outcomes: Sequence[Outcome]
    rules: int
    unexercised: Sequence[Rule]

    def to_dict(self) -> dict[str, Any]:
        return {
            "total": self.total,
            "failed": self.failed,
            "failures": [{"name": o.name, "faults": o.faults} for o in self.outcomes if o.faults],
            "unexercised": [
                {"rule": rule.name or None, "place": rule.span.place} for rule in self.unexercised
            ],
        }

    def to_junit(self, suite: str) -> str:
        root = Element("testsuites", tests=str(self.total), failures=str(self.failed), errors="0")
        group = SubElement(root, "testsuite", root.attrib, name=suite)
        for name, faults, span in self.outcomes:
            case = SubElement(group, "testcase", name=name, classname=suite)
            if span and span.source.lined:
                case.attrib |= {"file": span.source.name, "line": str(span.line)}
            if faults:
                SubElement(case, "failure", message="; ".join(faults)).text = "\n".join(faults)
        idle = (f"not exercised: {rule.label}" for rule in self.unexercised)
        SubElement(group, "system-out").text = "\n".join(idle)
        indent(root)
        text = re.sub(_NOT_XML, "\ufffd", tostring(root, "unicode"))
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def exercise_terms(plan: Plan) -> dict[Rule, Term]:
    """For each rule, the truth that it gave a value, or added to one."""
    graph, written, flags = Graph(), as_written(plan), dict[Rule, list[Term]]()
    for conclusion in plan.conclusions.values():
        for part, flag in zip(conclusion.parts, fired(graph, conclusion, ALWAYS), strict=True):
            if part.value.term is NAN:  # To conclude `unknown` is its job.
                flag = graph.apply(ops.surely, part.applies)
            if not isinstance(part.rule, Guard):
                flags.setdefault(written[part.rule], []).append(flag)
    in_file = sorted(flags, key=lambda rule: place_order(rule.span))
    return {rule: graph.fold(ops.either, flags[rule]) for rule in in_file}


def mismatch(name: str, expected: object, found: object) -> str:
    return f"{show_name(name)}: expected {value_text(expected)}, but got {value_text(found)}"


def run_tests(kb: KnowledgeBase) -> Results:
    """Run the `test` statements."""
    plan, outcomes = kb.plan, []
    waiting = exercise_terms(plan)
    rules, order = len(waiting), ordered(waiting.values())
    for test in (statement for statement in kb.statements if isinstance(statement, Test)):
        case = {given.name: _stated(given, plan.inputs[given.name].domain) for given in test.given}
        trace = Trace(plan, plan.read_case(case))
        faults = [fault for setting in test.expect if (fault := _fault(setting, trace))]
        expected = {setting.name for setting in test.expect}
        for name, declared in plan.outputs.items():
            typed = plan.defined[name]
            if declared.required and name not in expected and trace.value(typed) is None:
                faults.append(trace.refusal(name))
        outcomes.append(
            Outcome(test.name or f"the test at {test.span.place}", tuple(faults), test.span)
        )
        values = evaluate(order, trace.inputs)
        waiting = {rule: flag for rule, flag in waiting.items() if values[flag] != ops.TRUE}
    failed = sum(bool(outcome.faults) for outcome in outcomes)
    return Results(len(outcomes), failed, outcomes, rules, list(waiting))


def _stated(setting: Setting, domain: Domain) -> Any:
    if setting.value is None or is_unknown(setting.value, domain):
        return None
    return spelled(setting.value) if domain.kind == "list" else constant_of(setting.value, domain)


def _fault(setting: Setting, trace: Trace) -> str:
    typed = trace.plan.defined[setting.name]
    expected, found = _stated(setting, typed.domain), trace.value(typed)
    if isinstance(expected, float) and isinstance(found, float):
        same = ops.below(expected) <= found <= ops.above(expected)
    else:
        same = expected == (show_cell(found) if isinstance(found, list) else found)
    missing = trace.missing(typed.term) if found is None else []
    cause = f", as {missing_text(missing)}" if missing else ""
    return "" if same else mismatch(setting.name, expected, found) + cause
