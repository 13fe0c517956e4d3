"""Finding a case in which a claim holds, or proving that there is none."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import isfinite, nan
from typing import Any

from zhice.budget import Budget, Meter
from zhice.decide.plan import Plan
from zhice.errors import CaseError, ZhiceError, require
from zhice.expr import operators as ops
from zhice.expr.calendar import LAST_DAY
from zhice.expr.codegen import row_function
from zhice.expr.terms import CHOICES, NEVER, Term, evaluate, ordered
from zhice.tables import Domain
from zhice.verify.calls import ambiguous, lookups
from zhice.verify.claims import Claims
from zhice.verify.encoding import Encoder, is_nonlinear
from zhice.verify.formulas import all_of, negated
from zhice.verify.guessing import Guesser, Inputs, as_given, shortened
from zhice.verify.regions import Boxes, Codes

SECONDS = 60.0
_SHARE = 1 / 20  # Of the whole time, for one claim.
_GLANCE = 0.25  # Seconds that the solver has before guesses are tried.
_GUESSES, _ROUNDS = 3000, 300
_PLAIN_WORK = 20_000  # Terms that may be evaluated to make one case plainer.


class NotProved(Exception):
    """Neither a case nor a proof was found. The message says why."""


class Prover:
    """Answers claims about the cases that all of the plans accept, within `seconds` in all."""

    def __init__(self, plans: Sequence[Plan], seconds: float = SECONDS) -> None:
        if not seconds > 0:
            raise ZhiceError("the time allowed must be more than 0 seconds")
        self._z3 = z3 = require("z3", "verify")
        self.plans, self.meter = plans, Budget(seconds=seconds).start()
        self.domains: dict[str, Domain] = {}
        for plan in plans:
            for name, declared in plan.inputs.items():
                self.domains[name] = _common(name, declared.domain, self.domains.get(name))
        codes = Codes()
        self.claims, self.boxes = Claims(), Boxes(codes)
        self.guesser = Guesser([t for plan in plans for t in plan.terms], self.domains, codes)
        self._encoder = Encoder(plans, self.domains, codes)
        nonlinear = any(is_nonlinear(term) for plan in plans for term in plan.terms)
        self._rough = Encoder(plans, self.domains, codes, rough=True) if nonlinear else None
        self._is_hard = False  # Whether the solver has been slow, so that guessing goes first.
        self._context = z3.Context()
        self._parser = z3.ParserContext(self._context)

    def find(
        self,
        claim: Term,
        *,
        complete: bool = True,
        near: Mapping[str, Any] | None = None,
        implied: Term | None = None,
    ) -> Inputs | None:
        """A case in which the engine finds the claim true, or None if there is no such case.

        Inputs may be missing unless it is to be `complete`. Those that the claim does not read
        are as in `near`. The solver is given `implied` instead, if the claim has a consequence
        that is easier. Raises NotProved.
        """
        if claim is NEVER or implied is NEVER:
            return None
        if self.meter.exceeded():
            raise NotProved("the time ran out")
        asked = claim, implied or claim, complete, near or self.guesser.plain
        search = _Search(self, self._encoder, *asked)
        allowed = self.meter.budget.seconds
        seconds = min(max(allowed * _SHARE, 1.0), allowed - self.meter.elapsed)
        found = search.guess(_GUESSES // 10) if self._is_hard and near is None else None
        if self._rough and not found:
            rough = _Search(self, self._rough, *asked)
            if any(map(is_nonlinear, rough.sources)) and rough.is_empty(seconds):
                return None
        try:
            found = found or search.solve(Budget(seconds=min(_GLANCE, seconds)).start())
        except NotProved:
            self._is_hard = True
            found = search.guess(_GUESSES)
            found = found or search.solve(Budget(seconds=seconds).start(), afresh=True)
        if found and near is None:
            found = search.plainest(found)
            self.guesser.telling.append(found)
        return found

    def find_any(self, claim: Term, implied: Term | None = None) -> Inputs | None:
        """A complete case if there is one, or else one with inputs missing."""
        found = self.find(claim, complete=False, implied=implied)
        with suppress(NotProved):
            if found and any(value != value for value in found.values()):
                return self.find(claim, implied=implied) or found
        return found

    def refusals(
        self, plan: Plan, besides: Collection[object] = ()
    ) -> Iterator[tuple[Term, CaseError, Inputs]]:
        """For each lookup that can match several facts, a case that the engine refuses."""
        claims = self.claims
        for term, lookup in lookups(plan.terms):
            needed, *args = term.args
            hits = (
                claims.all(*map(partial(claims.apply, ops.equal), args, map(claims.constant, key)))
                for key in ambiguous(lookup)
                if key not in besides
            )
            claim = claims.all(claims.holds(*hits), claims.none(claims.fails(needed)))
            if case := self.find(claim):
                try:
                    evaluate(ordered([term]), case)
                except CaseError as error:
                    yield term, error, case

    def case(self, inputs: Inputs) -> dict[str, Any]:
        """The inputs as users give them."""
        return {name: as_given(inputs[name], domain) for name, domain in self.domains.items()}

    def accepts(self, inputs: Inputs) -> bool:
        """Whether each plan reads the case as these very inputs."""
        try:
            case = self.case(inputs)
            read = [plan.read_case(case, "ignore") for plan in self.plans]
        except (CaseError, ValueError, OverflowError):
            return False
        return all(v == inputs[n] or inputs[n] != inputs[n] for r in read for n, v in r.items())


class Sieve:
    """One solver for a long run of claims, under facts that only grow. It keeps what it learns."""

    def __init__(self, prover: Prover) -> None:
        self.prover, self._told = prover, set[str]()
        self._inputs: dict[str, Term] = {}
        self._solver = prover._z3.SimpleSolver(ctx=prover._context)
        self._solver.set(timeout=1000)

    def assume(self, claim: Term) -> None:
        self._solver.add(self._search(claim, False)[1])

    def propose(self, claim: Term, *, complete: bool) -> Inputs | None:
        """None is a proof that there is no case. A case is not replayed, and so is only a guess."""
        if self.prover.meter.exceeded():
            raise NotProved("the time ran out")
        (search, goal), z3 = self._search(claim, complete), self.prover._z3
        verdict = self._solver.check(goal)
        if verdict == z3.unsat:
            return None
        case = search.read(self._solver.model())[0] if verdict == z3.sat else None
        return case if case and self.prover.accepts(case) else self.prover.guesser.plain

    def _search(self, claim: Term, complete: bool) -> tuple[_Search, Any]:
        prover = self.prover
        search = _Search(prover, prover._encoder, claim, claim, False, prover.guesser.plain)
        self._inputs |= search.inputs
        search.inputs = self._inputs  # Those of the facts belong to the case too.
        search.goal += [search.encoder.given(term) for term in self._inputs.values() if complete]
        facts = [f for t in search.sources for f in search.encoder.facts[t] if f not in self._told]
        if facts:
            self._told.update(facts)
            self._solver.add(search.parsed(all_of(*facts)))
        return search, search.parsed(all_of(*search.goal))


class _Search:
    def __init__(
        self,
        prover: Prover,
        encoder: Encoder,
        claim: Term,
        asked: Term,
        complete: bool,
        near: Mapping[str, Any],
    ) -> None:
        self.prover, self.claim, self.near, self.encoder = prover, claim, near, encoder
        self.asked, self.goal = asked, [self.encoder.truth(asked).holds]
        self.sources = self.encoder.sources_of(asked)
        self.inputs = {term.value: term for term in self.sources if term.op == "input"}
        self.goal += [self.encoder.given(term) for term in self.inputs.values() if complete]
        self.complete, self.order = complete, list[Term]()

    def is_empty(self, seconds: float) -> bool:
        """True only if it is proved that there is no case."""
        return bool(self._verdict(self._solver(False), seconds) == self.prover._z3.unsat)

    def _verdict(self, solver: Any, seconds: float, *hints: Any) -> Any:
        solver.set(timeout=int(min(max(seconds * 1000, 1), 2**31)))
        verdict = solver.check(*hints)
        if verdict == self.prover._z3.unknown and "interrupt" in solver.reason_unknown():
            raise KeyboardInterrupt
        return verdict

    def _solver(self, afresh: bool) -> Any:
        z3 = self.prover._z3
        solver = (z3.Solver if afresh else z3.SimpleSolver)(ctx=self.prover._context)
        facts = [fact for source in self.sources for fact in self.encoder.facts[source]]
        solver.add(self.parsed(all_of(*self.goal, *facts)))
        return solver

    def solve(self, meter: Meter, *, afresh: bool = False) -> Inputs | None:
        """`afresh` takes the solver that starts slowly, and is stronger on products."""
        z3, solver = self.prover._z3, self._solver(afresh)
        cents = [f"(is_int (* 100.0 {self.encoder.number(t).value}))" for t in self.inputs.values()]
        hints: list[Any] = []
        for attempt in range(_ROUNDS):
            left = meter.budget.seconds - meter.elapsed
            verdict = self._verdict(solver, left, *hints) if left > 0 else z3.unknown
            if verdict == z3.unknown:
                raise NotProved("the solver could not settle it in its time")
            if verdict == z3.unsat and not hints:
                return None
            if verdict == z3.sat:
                inputs, point = self.read(solver.model())
                if found := self._confirmed(inputs):
                    return found
                solver.add(self.parsed(all_of(negated(point), *self._lessons(inputs))))
            # The solver likes the very edge of a region, which a double may miss.
            hints = [self.parsed(all_of(*cents))] if attempt % 4 == 1 else []
        raise NotProved("it turns on a function or a rounding that the solver cannot follow")

    def guess(self, most: int) -> Inputs | None:
        order, guesser = self._order(), self.prover.guesser
        names = list(dict.fromkeys(term.value for term in order if term.op == "input"))
        test, box = row_function([self.claim], names), self.prover.boxes.of(self.claim)
        meter = Budget(seconds=_GLANCE, count=most).start()
        for count in range(most):
            case = guesser.variation(self.near) if count % 2 else guesser.case(box)
            values = [case[name] for name in names]
            allowed = not self.complete or all(value == value for value in values)
            with suppress(CaseError):
                if allowed and test(*values) == (ops.TRUE,):
                    inputs = {**self.near, **dict(zip(names, values, strict=True))}
                    if self._shows(inputs):
                        return inputs
            if meter.exceeded(count=count):
                break
        return None

    def plainest(self, case: Inputs) -> Inputs:
        names = list(self.inputs)[: _PLAIN_WORK // len(self._order())]
        return self.prover.guesser.plainest(case, names, self._shows)

    def _order(self) -> list[Term]:
        self.order = self.order or ordered([self.claim, self.asked])
        return self.order

    def parsed(self, text: str) -> Any:
        return self.prover._parser.from_string(f"{self.encoder.new_lines()}(assert {text})")[0]

    def read(self, model: Any) -> tuple[Inputs, str]:
        """The model's case, and a formula for it."""
        z3, inputs, point = self.prover._z3, dict(self.near), []
        for name, term in self.inputs.items():
            x = self.encoder.number(term)
            if not z3.is_true(model.eval(self.parsed(x.known), model_completion=True)):
                inputs[name] = nan
                point.append(negated(x.known))
                continue
            value = model.eval(self.parsed(f"(= {x.value} 0.0)").arg(0), model_completion=True)
            point += [x.known, f"(= {x.value} {value.sexpr()})"]
            value = value.approx(20) if z3.is_algebraic_value(value) else value
            number = float(max(-(10**300), min(value.as_fraction(), 10**300)))
            is_text = self.prover.domains[name].kind == "text"
            inputs[name] = self._text(name, number) if is_text else number
        return inputs, all_of(*point)

    def _text(self, name: str, code: float) -> Any:
        if self.prover.domains[name].columns:  # The solver knows nothing of what is in the rows.
            return self.prover.guesser.value(name)
        thing = self.encoder.codes.things.get(code)
        return thing if isinstance(thing, str) else f"other {code:.15g}"

    def _shows(self, inputs: Inputs) -> bool:
        return self._values(inputs).get(self.claim) == ops.TRUE

    def _values(self, inputs: Inputs) -> Mapping[Term, Any]:
        """Empty if the engine refuses the case."""
        with suppress(CaseError):
            if self.prover.accepts(inputs):
                return evaluate(self._order(), inputs)
        return {}

    def _confirmed(self, inputs: Inputs) -> Inputs | None:
        """The case with its numbers as round as they can be, if the engine agrees with it."""
        long = [n for n in self.inputs if type(inputs[n]) is float and len(repr(inputs[n])) > 10]
        tidy = inputs | {name: shortened(inputs[name]) for name in long}
        found = next(filter(self._shows, [tidy, inputs] if long else [inputs]), None)
        for name in long if found else ():
            assert found
            trials = (found | {name: shortened(found[name], d)} for d in (1, 2, 3, 4, 6, 8, 13))
            found = next(filter(self._shows, trials), found)
        return found

    def _lessons(self, inputs: Inputs) -> list[str]:
        """What the uninterpreted terms really come to in a case that the solver got wrong."""
        opaque = [term for term in self.sources if term.op not in ("input", *CHOICES)]
        if not opaque or not (values := self._values(inputs)):
            return []
        return [fact for term in opaque for fact in self.encoder.learn(term, values)]


def _common(name: str, a: Domain, b: Domain | None) -> Domain:
    """The values that two declarations of an input both accept."""
    if a.kind == "date":
        high = a.high if isfinite(a.high) else LAST_DAY
        a = replace(a, low=max(a.low, 1.0), high=high, below_high=a.below_high and high == a.high)
    if b is None or a == b:
        return a
    if a.columns != b.columns:
        raise ZhiceError(f"the input {name} has other columns than before; compare on a table")
    if a.kind != b.kind and not (a.numeric and b.numeric):
        raise ZhiceError(f"the input {name} is {b.kind} in one version and {a.kind} in the other")
    high, at_high = min((d.high, not d.below_high) for d in (a, b))
    kind = a.kind if a.kind == b.kind else "integer"
    both = Domain(kind, low=max(a.low, b.low), high=high, below_high=not at_high)
    closed = [d for d in (a, b) if d.values and not d.other]
    values: Any = tuple(
        value
        for value in dict.fromkeys([*b.values, *a.values])
        if all(value in d.declared for d in closed) and (kind == "text" or both.in_range(value))
    )
    if (closed and not values) or both.low > both.high:
        raise ZhiceError(f"no value of the input {name} is accepted by both versions")
    return replace(both, values=values, other=bool(values) and not closed)
