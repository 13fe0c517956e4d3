"""The driver for one case: a generated function from a mapping of inputs to one of outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import date
from math import inf, nextafter
from operator import itemgetter
from sys import float_info
from typing import Any, NoReturn

from zhice.decide.plan import Plan
from zhice.decide.trace import Trace
from zhice.errors import CaseError
from zhice.expr.codegen import Code, Writer
from zhice.expr.typed import Typed, decoded, terms_of
from zhice.tables import Domain

Decider = Callable[[Mapping[str, object], str], dict[str, Any]]


def decider(plan: Plan) -> Decider:
    """`decide(case, extra)`. Values of the plainest kinds skip the cell parser."""
    variables = {name: f"x{index}" for index, name in enumerate(plan.inputs)}
    writer = Writer([t for name in plan.outputs for t in terms_of(plan.defined[name])], variables)

    def fetch(case: Mapping[str, object], extra: str) -> list[object]:
        if not hasattr(case, "keys"):
            raise CaseError(f"a case maps inputs to values; {type(case).__name__} does not")
        if extra != "ignore" and not (extra == "error" and plan.inputs.keys() >= set(case.keys())):
            plan.check_names(case.keys(), extra)
        return list(map(case.get, plan.inputs))

    def refuse(case: Mapping[str, object], name: str) -> NoReturn:
        trace = Trace(plan, plan.read_case(case, "ignore"))
        raise CaseError(trace.refusal(name))

    targets = f"[{', '.join(variables.values())}]"
    slowly = f"{targets} = {writer.refer(fetch)}(case, extra)"
    before = [slowly]
    if len(variables) > 1:
        before = [
            f"if type(case) is dict and len(case) == {len(variables)} and extra == 'error':",
            f" try: {targets} = {writer.refer(itemgetter(*variables))}(case)",
            f" except KeyError: {slowly}",
            f"else: {slowly}",
        ]
    read = writer.refer(plan.read_input)
    for name, x in variables.items():
        parsed = f"nan if {x} is None else {read}({name!r}, {x})"
        before.append(_checking(x, plan.inputs[name].domain, parsed, writer))
    items, codes = [], iter(writer.results)
    for name, declared in plan.outputs.items():
        unknown = f"{writer.refer(refuse)}(case, {name!r})" if declared.required else "None"
        items.append(f"{name!r}: {_reporting(codes, plan.defined[name], unknown, writer)}")
    return writer.function("case, extra", before, f"{{{', '.join(items)}}}")


def _checking(x: str, domain: Domain, parsed: str, writer: Writer) -> str:
    if domain.kind == "bool":
        return f"{x} = 1.0 if {x} is True else 0.0 if {x} is False else {parsed}"
    if domain.columns:
        return f"{x} = {parsed}"
    if domain.kind == "text" and domain.values:
        values = writer.refer(frozenset(v for v in domain.values if str(v).strip()))
        return f"if type({x}) is not str or {x} not in {values}: {x} = {parsed}"
    if domain.kind == "text":
        return f"{x} = ({x}.strip() or nan) if type({x}) is str else {parsed}"
    if domain.values:
        return f"{x} = {parsed}"
    widest = 2.0**52 if domain.kind == "integer" else float_info.max
    high = nextafter(domain.high, -inf) if domain.below_high else domain.high
    low, high = max(domain.low, -widest), min(high, widest)
    if domain.kind == "date":
        plain = f"type({x}) is {writer.refer(date)} and {low!r} <= {x}.toordinal() <= {high!r}"
        return f"{x} = {x}.toordinal() + 0.0 if {plain} else {parsed}"
    # Comparing like with like is quicker, and an int within these bounds converts exactly.
    least, most = -int(-max(low, -(2.0**52)) // 1), int(min(high, 2.0**52) // 1)
    whole = f"{x} = {x} + 0.0 if type({x}) is int and {least} <= {x} <= {most} else {parsed}"
    if domain.kind == "integer":
        return whole
    return f"if not (type({x}) is float and {x} >= {low!r} and {x} <= {high!r}): {whole}"


def _reporting(codes: Iterator[Code], typed: Typed, unknown: str, writer: Writer) -> str:
    code, domain = next(codes), typed.domain
    if typed.fields:
        fields = (f"{n!r}: {_reporting(codes, f, 'None', writer)}" for n, f in typed.fields.items())
        return f"{{{', '.join(fields)}}} if {code.known} else {unknown}"
    if domain.kind == "bool":
        return f"True if {code.text} else False if {code.fails} else {unknown}"
    value = code.text
    if domain.kind not in ("number", "text"):
        value = f"{writer.refer(decoded)}({value}, {writer.refer(domain)})"
    return f"{value} if {code.known} else {unknown}"
