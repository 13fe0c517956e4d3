"""Everything that `check` asks of a base."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date
from functools import partial

from zhice.decide.calculi import Conclusion, Part
from zhice.decide.calculi.base import number_setting
from zhice.decide.calculi.certainty import Certainty, strength
from zhice.decide.plan import Plan
from zhice.decide.trace import Trace
from zhice.errors import NOWHERE, CaseError, listing
from zhice.explain import number_text
from zhice.expr import operators as ops
from zhice.expr.terms import Term, evaluate, ordered
from zhice.knowledge import KnowledgeBase
from zhice.language.assertions import Assertion, show_policy
from zhice.language.names import names_in
from zhice.language.printer import show_name, show_text
from zhice.language.syntax import Apply, Rule
from zhice.language.types import EVIDENCE, NODE
from zhice.verify.bands import band_questions
from zhice.verify.claims import Claims
from zhice.verify.findings import Finding, Question, place_order, value_text
from zhice.verify.plans import plain_plan, plan_reads
from zhice.verify.prover import SECONDS, NotProved, Prover
from zhice.verify.rules import Rules

_FAR_DATES = [(ops.less, date(1000, 1, 1).toordinal()), (ops.greater, date(9000, 1, 1).toordinal())]


def check(
    kb: KnowledgeBase,
    *,
    seconds: float = SECONDS,
    progress: Callable[[float], None] | None = None,
) -> list[Finding]:
    """The faults of a base, in file order. None at all is a proof that it has none of these kinds.

    What is not settled in `seconds` has the code `not-proved`. `progress` is told the share done.
    """
    plan = plain_plan(kb)
    prover = Prover([plan], seconds)
    findings = [*_unused(plan), *_certainty_totals(plan)]
    questions = list(_questions(plan, prover))
    findings += _answers(questions, progress)
    if kb.plan.assertions:
        # Where rows clash, only the base with its guards decides as the engine does.
        if plan is not kb.plan and any(f.code in ("conflict", "not-proved") for f in findings):
            plan, prover = kb.plan, Prover([kb.plan], max(1.0, seconds - prover.meter.elapsed))
        prover.meter = prover.meter.budget.start()  # A policy is never starved by other questions.
        policies = [
            Question(
                _policy(statement), statement.span, partial(_refutation, statement, plan, prover)
            )
            for statement in plan.assertions
        ]
        findings += _answers(policies, None)
    return sorted(findings, key=lambda finding: place_order(finding.span))


def _answers(questions: list[Question], progress: Callable[[float], None] | None) -> list[Finding]:
    findings, unasked = [], []
    for count, question in enumerate(questions, 1):
        try:
            for finding in question.ask():
                findings.append(finding)  # Kept, even if the rest of the answer is not proved.
        except (NotProved, CaseError) as cause:
            unasked.append(Finding("not-proved", question.span, f"{question.about}: {cause}"))
        if progress:
            progress(count / len(questions))
    return findings + unasked


def _questions(plan: Plan, prover: Prover) -> Iterator[Question]:
    rules = Rules(plan, prover)
    span = next(iter(plan.symbols.values())).span if plan.symbols else NOWHERE
    yield Question("whether a lookup matches several facts", span, partial(_refusals, plan, prover))
    for rule in rules.places:
        yield Question(
            f"whether {rule.label} has a conflict", rule.span, partial(rules.conflicts, rule)
        )
    for name, conclusion in plan.conclusions.items():
        if name in plan.outputs:
            about = f"whether {show_name(name)} always has a value"
            yield Question(about, conclusion.symbol.span, partial(_gaps, plan, conclusion, prover))
        yield from (Question("", conclusion.symbol.span, step) for step in rules.sieve(conclusion))
        if conclusion.type.kind == "sum":
            yield from band_questions(plan, conclusion, prover)
    for rule in reversed(rules.places):
        yield Question(f"whether {rule.label} is needed", rule.span, partial(rules.idleness, rule))
        about = f"whether {rule.label} is partly overruled"
        yield Question(about, rule.span, partial(rules.overruling, rule))


def _refusals(plan: Plan, prover: Prover) -> Iterator[Finding]:
    spans = {typed.term: expr.span for expr, typed in reversed(plan.meanings.items())}
    for term, error, case in prover.refusals(plan):
        message = f"a case gets no result: {error}"
        yield Finding("gap", spans.get(term, NOWHERE), message, prover.case(case))


def _gaps(plan: Plan, conclusion: Conclusion, prover: Prover) -> Iterator[Finding]:
    claims, symbol, parts = prover.claims, conclusion.symbol, conclusion.parts
    start = f"{show_name(symbol.name)} gets no value"
    # With a date at the very end of the calendar, `add_days` has no value. That is no news.
    dates = [plan.defined[n].term for n, declared in plan.inputs.items() if declared.kind == "date"]
    usual = claims.none(*[claims.apply(op, day, end) for day in dates for op, end in _FAR_DATES])
    unknown = claims.all(usual, claims.none(claims.known(conclusion.typed.term)))
    doubts = [claims.none(_sure(claims, part)) for part in parts]
    if conclusion.exclusive:
        silent = claims.fails(claims.any(*[part.applies for part in parts]))
        if conclusion.default is None and (case := prover.find(silent)):
            message = f"{start}: no rule applies, and there is no default"
            yield Finding("gap", symbol.span, message, prover.case(case))
        unknown = claims.all(unknown, claims.none(silent))
    elif conclusion.cause and _can_fail(conclusion):
        doubts.append(claims.holds(conclusion.cause.holds))
    # The ways to lack a value are far easier to rule out than the value is to follow.
    doubt = claims.all(usual, claims.any(*doubts))
    if (first := prover.find(doubt)) is None:
        return
    shows = evaluate(ordered([unknown]), first)[unknown] == ops.TRUE
    if case := first if shows else prover.find(claims.all(unknown, doubt)):
        message = f"{start}: {_cause(Trace(plan, case), conclusion)}"
        yield Finding("gap", symbol.span, message, prover.case(case))


def _cause(trace: Trace, conclusion: Conclusion) -> str:
    """The rule that leaves a conclusion unknown, and the name at which that began."""
    plan, values = trace.plan, trace.values

    def is_unknown(name: str) -> bool:  # A column of a case's rows is not defined.
        return name in plan.defined and trace.value(plan.defined[name]) is None

    for part in conclusion.deciding(values):
        rule, effect, applies, value = part[:4]
        is_open = values[applies] == ops.UNKNOWN
        if is_open or trace.value(value) is None:
            names, origin = names_in(rule.condition if is_open else effect.value), ""
            while unknown := [n for n in names if is_unknown(n)]:
                names = iter(plan.symbols[unknown[0]].reads)
                origin = f", as {show_name(unknown[0])} is"
            return f"the {'condition' if is_open else 'value'} of {rule.label} is unknown{origin}"
    return conclusion.remark(values) or "it is unknown"


def _can_fail(conclusion: Conclusion) -> bool:
    """Total conflict takes two rules that leave no doubt. A network has no rules to mend."""
    if conclusion.type.kind != EVIDENCE:
        return conclusion.type.kind != NODE
    masses = defaultdict[Rule, float](float)
    for part in conclusion.parts:
        masses[part.rule] += number_setting(part.effect, "mass", 0, 1)
    return sum(mass > 1 - 1e-9 for mass in masses.values()) > 1


def _sure(claims: Claims, part: Part) -> Term:
    gives = claims.all(claims.holds(part.applies), claims.known(part.value.term))
    return claims.any(claims.fails(part.applies), gives)


def _policy(statement: Assertion) -> str:
    called = show_text(statement.name) if statement.name else f"'{show_policy(statement)}'"
    return f"the policy {called}"


def _refutation(statement: Assertion, plan: Plan, prover: Prover) -> Iterator[Finding]:
    truth, claims = plan.assertions[statement], prover.claims
    if case := prover.find(claims.fails(truth)):
        code, verdict = "assert", "is false"
    elif case := prover.find(claims.none(truth)):
        code, verdict = "not-proved", "is never false, but is unknown"
    else:
        return
    trace = Trace(plan, case)
    names = [name for name in dict.fromkeys(names_in(statement.condition)) if name in plan.defined]
    facts = listing(f"{show_name(n)} is {value_text(trace.value(plan.defined[n]))}" for n in names)
    because = f" ({statement.because})" if statement.because else ""
    message = f"{_policy(statement)}{because} {verdict}" + (f" where {facts}" if facts else "")
    yield Finding(code, statement.span, message, prover.case(case))


def _unused(plan: Plan) -> Iterator[Finding]:
    asserted = names_in(*[statement.condition for statement in plan.assertions])
    used = plan_reads(plan, [*plan.outputs, *asserted])
    for symbol in plan.symbols.values():
        if symbol.name not in used:
            what = "the input " * (symbol.role == "input") + show_name(symbol.name)
            yield Finding("unused", symbol.span, f"no output depends on {what}")


def _certainty_totals(plan: Plan) -> Iterator[Finding]:
    """Hypotheses that the same evidence supports are taken for rivals."""
    groups: dict[object, dict[str, Part]] = {}
    for name, conclusion in plan.conclusions.items():
        for part in conclusion.parts if isinstance(conclusion, Certainty) else ():
            condition = part.rule.condition
            op, args = (condition.op, condition.args) if isinstance(condition, Apply) else ("", ())
            joined = args if op in ("and", "or") else [condition]
            evidence = frozenset(plan.meanings[arg].term for arg in joined)
            if strength(part.effect) > 0:
                groups.setdefault((evidence, len(joined) > 1 and op), {}).setdefault(name, part)
    for group in groups.values():
        total = sum(strength(part.effect) for part in group.values())
        if total > ops.above(1.0):
            last = max((part.rule for part in group.values()), key=lambda rule: rule.span.start)
            shares = listing(f"{show_name(n)} {strength(p.effect):g}" for n, p in group.items())
            message = (
                f"the same evidence gives {shares}, which is {number_text(total)} in all;"
                " hypotheses that exclude each other can share at most 1"
            )
            yield Finding("certainty-total", last.span, message)
