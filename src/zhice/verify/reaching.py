"""The smallest change of a case that gives a wanted result."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from math import ceil, floor, log10
from typing import Any, NamedTuple

from zhice.decide.plan import Plan
from zhice.errors import CaseError, KnowledgeError, Source, listing
from zhice.expr import operators as ops
from zhice.expr.codegen import row_function
from zhice.expr.terms import Term, ordered
from zhice.expr.typed import decoded, encoded
from zhice.knowledge import KnowledgeBase
from zhice.language.parser import parse_expression
from zhice.language.printer import show_name
from zhice.verify.findings import value_text
from zhice.verify.guessing import Inputs, shortened
from zhice.verify.prover import SECONDS, NotProved, Prover

_NARROWINGS = 12  # Each halves the doubt about the least distance.
_GUESSES = 200


class Change(NamedTuple):
    """One input's new value. With a `relation` such as "at most", all values past `limit` do."""

    name: str
    old: Any
    new: Any
    relation: str = ""
    limit: Any = None

    def __str__(self) -> str:
        value = (
            f"{self.relation} {value_text(self.limit)}" if self.relation else value_text(self.new)
        )
        now = "missing" if self.old is None else value_text(self.old)
        return f"{show_name(self.name)} is {value} (now {now})"


class Way(NamedTuple):
    """Changes that give the result together, and the case with them made."""

    changes: tuple[Change, ...]
    case: dict[str, Any]


class Reach(NamedTuple):
    """The ways that change the fewest inputs, the nearest first.

    If `proved`, no way changes fewer inputs; with no ways, that means that there is none at all.
    """

    goal: str
    ways: tuple[Way, ...]
    proved: bool

    def to_dict(self) -> dict[str, Any]:
        ways = [{"changes": [c._asdict() for c in w.changes], "case": w.case} for w in self.ways]
        return {"goal": self.goal, "ways": ways, "proved": self.proved}

    def __str__(self) -> str:
        if not self.ways:
            verdict = "there is no change" if self.proved else "not proved: no change was found"
            return f"{verdict} of the free inputs after which {self.goal}"
        if not self.ways[0].changes:
            return f"{self.goal} already"
        ways = "\n  or if ".join(listing(way.changes, most=99) for way in self.ways)
        return f"{self.goal} if {ways}" + "\nnot proved: a smaller change may do" * (
            not self.proved
        )


def reach(
    kb: KnowledgeBase,
    case: Mapping[str, object],
    goal: str,
    *,
    fixed: Collection[str] = (),
    ways: int = 3,
    seconds: float = SECONDS,
) -> Reach:
    """What would make the condition `goal`, such as "risk is low", true of a case.

    The fewest inputs are changed, and none that is `fixed`. Among such changes, the smallest is
    the one whose numbers move least in proportion to their size.
    """
    plan = kb.plan
    plan.check_names(fixed)
    search = _Search(Prover([plan], seconds), plan.read_case(case), _truth(plan, goal), fixed)
    found = sorted(search.smallest(ways), key=search.distance)[:ways]
    return Reach(goal, tuple(map(search.way, found)), search.proved)


def _truth(plan: Plan, goal: str) -> Term:
    if not goal.strip():
        raise CaseError("the wanted result is empty; write it as 'risk is low'")
    translator = plan.translator()
    truth = translator.condition(parse_expression(Source("the wanted result", goal, lined=False)))
    if translator.scope.errors:
        raise KnowledgeError(translator.scope.errors)
    return truth


class _Search:
    def __init__(self, prover: Prover, start: Inputs, truth: Term, fixed: Collection[str]) -> None:
        self.prover, self.claims, self.given, self.proved = prover, prover.claims, start, True
        self.goal, self._run = self.claims.holds(truth), row_function([truth], list(start))
        read = {term.value: term for term in ordered([truth]) if term.op == "input"}
        self.terms = {name: read[name] for name in start if name in read}
        self.free = [name for name in self.terms if name not in fixed]
        defaults = {name: encoded(kind.default) for name, kind in prover.plans[0].inputs.items()}
        self.start = {name: ops.fill(value, defaults[name]) for name, value in start.items()}
        self.scales = {
            name: 365.0 if domain.kind == "date" else abs(self.start[name]) or 1.0
            for name, domain in prover.domains.items()
            if domain.kind in ("number", "integer", "date") and self.start[name] == self.start[name]
        }

    def works(self, inputs: Inputs) -> bool:
        try:
            return self._run(*inputs.values()) == (ops.TRUE,) and self.prover.accepts(inputs)
        except CaseError:  # A lookup matches several facts.
            return False

    def changed(self, inputs: Inputs) -> list[str]:
        return [n for n in self.free if inputs[n] != self.start[n] and inputs[n] == inputs[n]]

    def distance(self, inputs: Inputs) -> float:
        """A choice, or a value where there was none, counts as doubling a number."""
        return sum(
            abs(inputs[name] - self.start[name]) / self.scales[name] if name in self.scales else 1.0
            for name in self.changed(inputs)
        )

    def smallest(self, ways: int) -> list[Inputs]:
        if self.works(self.start):
            return [self.start]
        found = [way for name in self.free if (way := self._only(name))]
        if not found and (first := self._fewest()):
            found, count = [first], len(self.changed(first))
            with suppress(NotProved):  # Further ways are a courtesy.
                while len(found) < 2 * ways:
                    taken = (self.claims.any(*map(self._kept, self.changed(way))) for way in found)
                    if (another := self._find(self.free, self._at_most(count), *taken)) is None:
                        break
                    found.append(another)
        return list(map(self._nearest, found))

    def _kept(self, name: str, inputs: Inputs | None = None) -> Term:
        claims, term, value = self.claims, self.terms[name], (inputs or self.start)[name]
        if value != value:
            return claims.none(claims.known(term))
        return claims.holds(claims.apply(ops.equal, term, claims.constant(value)))

    def _at_most(self, count: int) -> Term:
        claims = self.claims
        ones = (claims.apply(ops.gate, claims.none(self._kept(name)), 1.0) for name in self.free)
        return claims.apply(ops.at_most, claims.fold(ops.plus, ones), count)

    def _find(self, names: Collection[str], *conditions: Term) -> Inputs | None:
        """A case that works and changes only these inputs. None is left blank that had a value."""
        claims = self.claims
        limits = [
            claims.any(self._kept(name), claims.known(term)) if name in names else self._kept(name)
            for name, term in self.terms.items()
        ]
        claim = claims.all(self.goal, *limits, *conditions)
        return self.prover.find(claim, complete=False, near=self.start)

    def _only(self, name: str) -> Inputs | None:
        guesser = self.prover.guesser
        values = [*guesser.marks[name], *(guesser.value(name) for _ in range(_GUESSES))]
        trials = sorted((self.start | {name: v} for v in dict.fromkeys(values)), key=self.distance)
        try:
            return next(filter(self.works, trials), None) or self._find([name])
        except NotProved:
            self.proved = False
            return None

    def _fewest(self) -> Inputs | None:
        best, unsure = None, not self.proved
        try:
            found = self._find(self.free)
            self.proved = True if found is None else self.proved
            while found:
                best = self._pared(found)
                count = len(self.changed(best))
                found = self._find(self.free, self._at_most(count - 1)) if count > 2 else None
                self.proved = not unsure or (found is None and count > 2)
        except NotProved:
            self.proved = False
        return best

    def _pared(self, inputs: Inputs) -> Inputs:
        for name in self.changed(inputs):
            if self.works(trial := inputs | {name: self.start[name]}):
                inputs = trial
        return inputs

    def _nearest(self, best: Inputs) -> Inputs:
        claims, names = self.claims, self.changed(best)
        moving = [name for name in names if name in self.scales]
        steps = (
            claims.apply(ops.absolute, claims.apply(ops.plus, self.terms[n], -self.start[n]))
            for n in moving
        )
        shares = (
            claims.apply(ops.multiply, s, 1 / self.scales[n])
            for n, s in zip(moving, steps, strict=True)
        )
        moved, choices = claims.fold(ops.plus, shares), len(names) - len(moving)
        best, least = self._pulled(best), 0.0
        with suppress(NotProved):
            for turn in range(2 * _NARROWINGS if moving else 0):
                most = self.distance(best) - choices
                # Every other turn asks whether it can be bettered at all, which mostly ends it.
                bound = (least + most) / 2 if turn % 2 else most * 0.999
                if nearer := self._find(names, claims.apply(ops.less, moved, shortened(bound, 6))):
                    best = self._pulled(nearer)
                elif turn % 2:
                    least = bound
                else:
                    break
        return best

    def _pulled(self, inputs: Inputs) -> Inputs:
        """Each changed number as near to its old value as will do."""
        for name in self.changed(inputs):
            if name in self.scales:
                inputs = inputs | {name: self._edge(inputs, name)}
        return inputs

    def _edge(self, inputs: Inputs, name: str) -> float:
        domain, bad, good = self.prover.domains[name], self.start[name], inputs[name]
        if domain.values:
            nearest = sorted(map(float, domain.values), key=lambda value: abs(value - bad))
            return next(v for v in nearest if self.works(inputs | {name: v}))
        whole = domain.kind != "number"
        for _ in range(200):
            middle = (bad + good) // 2 if whole else (bad + good) / 2
            if middle in (bad, good):
                break
            good, bad = (middle, bad) if self.works(inputs | {name: middle}) else (good, middle)
        return float(good)

    def way(self, inputs: Inputs) -> Way:
        supplied = [name for name in self.changed(inputs) if self.start[name] != self.start[name]]
        inputs = self.prover.guesser.plainest(inputs, supplied, self.works)
        limits: dict[str, float] = {}
        for name in self.changed(inputs):
            if name in self.scales and self.prover.domains[name].kind == "number":
                edge = self._edge(inputs, name)
                trials = (inputs | {name: v} for v in _round_numbers(edge, self.start[name]))
                inputs, limits[name] = next(filter(self.works, trials), inputs), edge
        names = self.changed(inputs)
        old, new = self.prover.case(self.start), self.prover.case(inputs)
        changes = [Change(n, old[n], new[n], *self._bound(inputs, n, limits.get(n))) for n in names]
        return Way(tuple(changes), self.prover.case(self.given) | {n: new[n] for n in names})

    def _bound(self, inputs: Inputs, name: str, edge: float | None) -> tuple[str, Any]:
        """How to say the new value, if it is proved that all values beyond it work too."""
        domain, claims, value = self.prover.domains[name], self.claims, inputs[name]
        if name not in self.scales:
            return "", None
        rises = value > self.start[name]
        others = (self._kept(other, inputs) for other in self.terms if other != name)
        beyond = claims.holds(
            claims.apply(ops.greater if rises else ops.less, self.terms[name], value)
        )
        try:
            claim = claims.all(claims.none(self.goal), beyond, *others)
            if value in (domain.low, domain.high) or self.prover.find(claim, complete=False):
                return "", None
        except NotProved:
            return "", None
        words = _DATE_WORDS if domain.kind == "date" else _WORDS
        if edge is not None and (brink := _brink(edge, self.start[name])) not in (None, value):
            return "over" if rises else "under", brink
        return words[rises], decoded(value, domain)


_WORDS, _DATE_WORDS = ("at most", "at least"), ("no later than", "no earlier than")


def _brink(edge: float, start: float) -> float | None:
    """The round number that an edge stands for, if it is one but for the tolerance."""
    near = 0.0 if abs(edge) < 1e-11 * (abs(start) or 1.0) else shortened(edge, 8)
    return near if not near or abs(near - edge) <= 1e-11 * abs(edge) else None


def _round_numbers(edge: float, start: float) -> Iterator[float]:
    """Numbers at an edge or just beyond it, the roundest first."""
    if (brink := _brink(edge, start)) is not None:
        yield (at := brink)
    else:
        at = edge
    first = max(2, 2 - floor(log10(abs(at)))) if at else 2
    for places in range(first, min(first + 10, 300)):
        unit = 10**places
        steps = floor(at * unit + 1e-6) + 1 if edge > start else ceil(at * unit - 1e-6) - 1
        yield steps / unit
