"""Two versions of a base: a case on which they differ, or the proof that there is none."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from zhice.decide.plan import Plan
from zhice.decide.trace import Trace
from zhice.decide.why import fired
from zhice.errors import CaseError, listing
from zhice.expr import operators as ops
from zhice.expr.functions import FUNCTIONS
from zhice.expr.terms import ALWAYS, Graph, Term, evaluate, ordered
from zhice.expr.typed import Typed
from zhice.knowledge import KnowledgeBase
from zhice.language import show
from zhice.language.names import Symbol
from zhice.language.printer import show_name
from zhice.language.references import Guard
from zhice.language.syntax import Call, Effect, Rule, walk
from zhice.language.types import noun
from zhice.verify.calls import ambiguous, lookups
from zhice.verify.differing import differing_case
from zhice.verify.findings import case_text, value_text
from zhice.verify.plans import plan_reads
from zhice.verify.prover import SECONDS, NotProved, Prover

_MOST_NAMED = 5
_PURE = {*FUNCTIONS, "known", "so_far", "text", "belief", "plausibility", "conflict", "probability"}


class Difference(NamedTuple):
    """`code` is "differs", with a case; "declaration"; or "not-proved"."""

    code: str
    name: str
    message: str
    case: Mapping[str, Any] | None = None
    old: Any = None
    new: Any = None

    def __str__(self) -> str:
        return self.message + (f"\n  case: {case_text(self.case)}" if self.case else "")


def diff(old: KnowledgeBase, new: KnowledgeBase, *, seconds: float = SECONDS) -> list[Difference]:
    """A case for each output that can differ. None at all is a proof that they decide alike.

    The proof covers cases with missing inputs too.
    """
    plans = old.plan, new.plan
    prover, found = Prover(plans, seconds), list(declared_differences(*plans))
    for name in shared_outputs(*plans):
        found += _settled(name, _differences(prover, *plans, name))
    return found + _settled("problem", _refusals(prover, *plans))


def _settled(name: str, differences: Iterator[Difference]) -> list[Difference]:
    try:
        return list(differences)
    except (NotProved, CaseError) as cause:
        message = f"not proved: whether {show_name(name)} can differ: {cause}"
        return [Difference("not-proved", name, message)]


def _differences(prover: Prover, old: Plan, new: Plan, name: str) -> Iterator[Difference]:
    if _reads_alike(old, new, name):
        return
    if (case := differing_case(prover, old.conclusions[name], new.conclusions[name])) is not None:
        values, texts = [], []
        for plan, other in ((old, new), (new, old)):
            values.append(Trace(plan, case).value(plan.defined[name]))
            cause = responsible(plan, other, name)
            rules = evaluate(ordered([cause]), case)[cause]
            texts.append(f"{value_text(values[-1], plan.outputs[name].places)} ({rules})")
        message = "{} was {}, and is now {}".format(show_name(name), *texts)
        yield Difference("differs", name, message, prover.case(case), *values)


def _refusals(prover: Prover, old: Plan, new: Plan) -> Iterator[Difference]:
    """Keys that match several facts in only one version."""
    for version, plan, other in (("old", old, new), ("new", new, old)):
        theirs = {key for _, lookup in lookups(other.terms) for key in ambiguous(lookup)}
        for _, error, case in prover.refusals(plan, theirs):
            message = f"only the {version} version refuses a case: {error}"
            yield Difference("differs", "problem", message, prover.case(case))


def shared_outputs(old: Plan, new: Plan) -> list[str]:
    """The outputs that both have, with values that can be compared."""
    return [
        name
        for name in new.outputs
        if name in old.outputs and _shape(old.defined[name]) == _shape(new.defined[name])
    ]


def _shape(typed: Typed) -> object:
    return noun(typed.domain), {name: _shape(part) for name, part in (typed.fields or {}).items()}


def declared_differences(old: Plan, new: Plan) -> Iterator[Difference]:
    shared, changes = shared_outputs(old, new), {}
    for name in {**old.outputs, **new.outputs}:
        if name not in old.outputs or name not in new.outputs:
            changes[name] = "is a new output" if name in new.outputs else "is no longer an output"
        elif name not in shared:
            changes[name] = "has another type than before"
        elif old.outputs[name].required != new.outputs[name].required:
            changes[name] = f"is {'now' if new.outputs[name].required else 'no longer'} required"
    for name in new.inputs:
        if name in old.inputs:
            a, b = (plan.inputs[name].domain for plan in (old, new))
            if (replace(a, values=()), a.declared) != (replace(b, values=()), b.declared):
                changes[name] = "accepts other values than before"
    for name, change in changes.items():
        yield Difference("declaration", name, f"{show_name(name)} {change}")


def responsible(plan: Plan, other: Plan, name: str) -> Term:
    """A text for each case: what gave an output its value in this version, and not in the other.

    That is the edited rules that fired on the way to it. If none did, it is the rules that gave
    the value, and the edited definitions that it depends on.
    """
    graph, reads = Graph(), plan_reads(plan, [name])
    flags, labels, definitions = [], [], []
    for symbol in (symbol for symbol in plan.order if symbol.name in reads):
        twin, conclusion = other.symbols.get(symbol.name), plan.conclusions.get(symbol.name)
        if twin and _heading(twin) != _heading(symbol):
            what = "let" if symbol.definition else "the declaration of"
            definitions.append(f"{what} {show_name(symbol.name)}")
        if conclusion:
            theirs = {_meaning(*clause) for clause in (twin.clauses if twin else ())}
            for part, flag in zip(conclusion.parts, fired(graph, conclusion, ALWAYS), strict=True):
                edited = _meaning(part.rule, part.effect) not in theirs
                if (edited or symbol.name == name) and not isinstance(part.rule, Guard):
                    flags.append(flag)
                    labels.append((part.rule.label, edited))
    flags.append(graph.apply(ops.negation, graph.known(plan.defined[name].term)))
    return graph.pick(flags, partial(_named, labels, definitions))


def _heading(symbol: Symbol) -> str:
    """A name's definition or declaration, without what has no bearing on its value."""
    if symbol.declaration:
        return show(replace(symbol.declaration, names=(), question=""))
    return show(symbol.definition) if symbol.definition else ""


def _reads_alike(old: Plan, new: Plan, name: str) -> bool:
    """Whether all behind an output is worded alike. The solver cannot compare two centroids."""
    names = plan_reads(old, [name]) | plan_reads(new, [name])
    if not names <= old.symbols.keys() & new.symbols.keys():
        return False

    def wording(plan: Plan, symbol: Symbol) -> object:
        conclusion = plan.conclusions.get(symbol.name)
        rules = [_meaning(*clause) for clause in symbol.clauses]
        return _heading(symbol), rules, conclusion and conclusion.type.threshold

    # The same words may look up other facts.
    symbols = [old.symbols[name] for name in names]
    exprs = [s.definition for s in symbols]
    exprs += [e for s in symbols for r, effect in s.clauses for e in (r.condition, effect.value)]
    calls = {part.name for expr in exprs if expr for part in walk(expr) if isinstance(part, Call)}
    return calls <= _PURE and all(
        wording(old, s) == wording(new, new.symbols[s.name]) for s in symbols
    )


def _meaning(rule: Rule, effect: Effect) -> tuple[object, ...]:
    return show(rule.condition), show(effect), rule.priority


def _named(labels: list[tuple[str, bool]], definitions: list[str], indices: list[int]) -> str:
    found = [labels[index] for index in indices if index < len(labels)]
    otherwise = "no rule decides" if len(labels) in indices else "the default"
    names = [label for label, edited in found if edited]
    names = names or [*([label for label, _ in found] or [otherwise]), *definitions]
    return listing(dict.fromkeys(names), most=_MOST_NAMED)
