"""A line of reasons for each row of a table. It is a term, so it runs as fast as the decision."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from zhice.decide.calculi import Conclusion
from zhice.decide.plan import Plan, missing_text
from zhice.expr import operators as ops
from zhice.expr.blame import missing_terms
from zhice.expr.terms import ALWAYS, NAN, NEVER, Graph, Term
from zhice.language import show
from zhice.language.names import names_in
from zhice.language.syntax import Rule


class _Reason(NamedTuple):
    """A claim and its grounds. The inputs that an output is `missing`, if any, are better ones."""

    claim: str
    grounds: str = ""
    missing: int | None = None


def why_term(plan: Plan) -> Term:
    """The rules that decided the outputs and the conclusions that those rules read."""
    graph = Graph()
    wanted: dict[str, list[Term]] = {name: [ALWAYS] for name in plan.outputs}
    found: dict[str, list[tuple[Term, _Reason]]] = {}
    for symbol in reversed(plan.order):
        if symbol.name not in wanted:
            continue
        used = graph.fold(ops.either, wanted[symbol.name])
        for name in names_in(symbol.definition):
            wanted.setdefault(name, []).append(used)
        if conclusion := plan.conclusions.get(symbol.name):
            found[symbol.name] = reasons = []
            for part, flag in zip(conclusion.parts, fired(graph, conclusion, used), strict=True):
                against, claim = conclusion.against(part), show(part.effect)
                is_met = graph.apply(ops.both, flag, graph.apply(ops.negation, against))
                reasons.append((is_met, _Reason(claim, _grounds(part.rule))))
                if against is not NEVER:
                    grounds = _grounds(part.rule, "the evidence is against ")
                    reasons.append((graph.apply(ops.both, flag, against), _Reason(claim, grounds)))
                for name in names_in(part.rule.condition, part.effect.value):
                    wanted.setdefault(name, []).append(flag)
    for place, name in enumerate(plan.outputs):
        term, conclusion = plan.defined[name].term, plan.conclusions[name]
        known = graph.known(term)
        if conclusion.exclusive or conclusion.type.default is not None:
            any_fired = graph.fold(ops.either, (flag for flag, _ in found[name]), NEVER)
            by_default = graph.apply(ops.both, known, graph.apply(ops.negation, any_fired))
            found[name].append((by_default, _Reason(f"{name} takes its default")))
        if conclusion.cause:  # That is told in place of the missing inputs.
            known = graph.apply(ops.either, known, graph.apply(ops.surely, conclusion.cause.holds))
        for flag, cause in _unknown_causes(graph, conclusion, graph.apply(ops.negation, known)):
            found[name].append((flag, _Reason(f"{name} is unknown", cause, place)))
    blames = missing_terms([plan.defined[name].term for name in plan.outputs], list(plan.inputs))
    pairs = [pair for name in {**plan.outputs, **found} for pair in found[name]]
    causes = [
        (graph.apply(ops.surely, holds), _Reason("", text)) for text, holds in plan.causes.items()
    ]
    pairs = causes + pairs
    sentence = partial(_sentence, [reason for _, reason in pairs])
    return graph.pick([flag for flag, _ in pairs], sentence, blames)


def fired(graph: Graph, conclusion: Conclusion, used: Term) -> list[Term]:
    """For each rule, whether it gave or helped to give a value that was used."""
    flags = []
    if conclusion.exclusive:
        used = graph.apply(ops.both, used, graph.known(conclusion.typed.term))
    for part in conclusion.parts:
        applies = graph.apply(ops.surely, part.applies)
        flags.append(graph.apply(ops.both, used, applies))
        if conclusion.exclusive:
            used = graph.apply(ops.both, used, graph.apply(ops.negation, applies))
    return flags


def _unknown_causes(
    graph: Graph, conclusion: Conclusion, unknown: Term
) -> Iterator[tuple[Term, str]]:
    """What to say of an unknown if no input is missing. Just one of the flags holds."""
    for part in conclusion.parts:
        is_idle = graph.apply(ops.surely, graph.apply(ops.negation, part.applies))
        gives = graph.apply(ops.both, graph.known(part.applies), graph.known(part.value.term))
        is_sound = graph.apply(ops.either, is_idle, gives)
        flag = graph.apply(ops.both, unknown, graph.apply(ops.negation, is_sound))
        cause = "meets a value that is undefined or out of range"
        if part.value.term is NAN:
            cause = f"says so: {part.rule.because}" if part.rule.because else "says so"
        yield flag, f"{part.rule.label} {cause}"
        unknown = graph.apply(ops.both, unknown, is_sound)
    yield unknown, "no rule gives it a value"


def _grounds(rule: Rule, lead: str = "") -> str:
    source = ": ".join(filter(None, [rule.name or rule.span.place, rule.because]))
    condition = show(rule.condition)
    return f" ({source})" if condition == "true" else f", as {lead}{condition} ({source})"


def _sentence(reasons: Sequence[_Reason], indices: list[int], *blames: tuple[str, ...]) -> str:
    claims: dict[str, list[str]] = {}  # A rule with several conclusions is given once.
    for index in indices:
        claim, grounds, missing = reasons[index]
        if missing is not None:
            names = blames[missing]
            grounds = f", as {missing_text(names) if names else grounds}"
        claims.setdefault(grounds, []).append(claim)
    return "; ".join(", ".join(group) + grounds for grounds, group in claims.items())
