"""Faults among the rules for one name: conflicts, and rules that do nothing or half their job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from zhice.decide.calculi import Conclusion, Part
from zhice.decide.plan import Plan
from zhice.errors import CaseError, listing
from zhice.expr import operators as ops
from zhice.expr.terms import NAN, Call, Term, evaluate, ordered
from zhice.expr.typed import Typed, first_of, to_storage
from zhice.language import show
from zhice.language.references import Row
from zhice.language.syntax import Rule
from zhice.tables import Domain
from zhice.verify.findings import Finding
from zhice.verify.guessing import Inputs
from zhice.verify.plans import as_written
from zhice.verify.prover import NotProved, Prover, Sieve
from zhice.verify.regions import bits, neighbours
from zhice.verify.survey import MOST_RIVALS, Place, Survey, fallback

_CROWD = 40
_GUESSES = 6  # For each question, before the solver is asked.


class Rules:
    """Each method is one question about one rule, and may raise NotProved.

    A rule is only weighed against its neighbours: wherever it is true, all others are false.
    """

    def __init__(self, plan: Plan, prover: Prover) -> None:
        self.prover, self.claims = prover, prover.claims
        conclusions = [conclusion for conclusion in plan.conclusions.values() if conclusion.parts]
        self.survey = Survey(conclusions, list(plan.inputs))
        self.places: dict[Rule, list[Place]] = {}
        self._near: dict[Conclusion, list[int]] = {}
        self._equals: dict[tuple[Conclusion, float], int] = {}
        self._alike: dict[tuple[Conclusion, Term], int] = {}
        self._beaten: set[Place] = set()
        self._idle: set[Rule] = set()
        written = as_written(plan)
        for conclusion in conclusions:
            for index, (rule, _, _, value) in enumerate(conclusion.parts):
                self.places.setdefault(written[rule], []).append((conclusion, index))
                level, same = (conclusion, rule.priority), (conclusion, value.term)
                self._equals[level] = self._equals.get(level, 0) | 1 << index
                self._alike[same] = self._alike.get(same, 0) | 1 << index
            if conclusion.exclusive:
                boxes = [prover.boxes.of(part.applies) for part in conclusion.parts]
                self._near[conclusion] = neighbours(boxes)

    def conflicts(self, rule: Rule) -> Iterator[Finding]:
        told: set[Rule] = set()
        for place in self.places[rule]:
            conclusion, index = place
            if not conclusion.exclusive:
                continue
            for rival, case in self._rivals(place):
                if rival.rule not in told:
                    told.add(rival.rule)
                    yield self._conflict(rival, conclusion.parts[index], case)

    def _rivals(self, place: Place) -> Iterator[tuple[Part, Inputs]]:
        (conclusion, index), claims = place, self.claims
        parts, part = conclusion.parts, conclusion.parts[index]
        earlier = self._near[conclusion][index] & ((1 << index) - 1)
        equals = self._equals[conclusion, part.rule.priority]
        suspects = earlier & equals
        if not (isinstance(part.rule, Row) and part.rule.unique):
            suspects &= ~self._alike[conclusion, part.value.term]
        seen = self.survey.rivals.setdefault(place, {})
        for other, _ in zip(bits(suspects), range(_GUESSES), strict=False):
            if len(seen) < MOST_RIVALS and other not in seen:
                self._guess(part, parts[other])
        yield from ((parts[other], case) for other, case in sorted(seen.items()))
        if not suspects or len(seen) >= MOST_RIVALS:
            return
        unsettled = claims.none(*[parts[other].applies for other in bits(earlier & ~equals)])
        clashes = {
            other: claims.all(parts[other].applies, self._clash(parts[other], part))
            for other in bits(suspects)
            if other not in seen
        }
        for _ in range(MOST_RIVALS - len(seen)):
            claim = claims.all(
                claims.holds(part.applies), unsettled, claims.holds(*clashes.values())
            )
            if not clashes or (case := self.prover.find_any(claim)) is None:
                return
            del clashes[other := list(clashes)[_first_true(list(clashes.values()), case)]]
            yield parts[other], case

    def _clash(self, a: Part, b: Part) -> Term:
        return self.claims.all() if _one_only(a, b) else self.claims.unequal(a.value, b.value)

    def _conflict(self, first: Part, second: Part, case: Inputs) -> Finding:
        mend = "only one row may match" if _one_only(first, second) else "their priority is equal"
        message = (
            f"{first.rule.label} concludes '{show(first.effect)}' and {second.rule.label}"
            f" concludes '{show(second.effect)}' for the same case, and {mend}"
        )
        return Finding("conflict", second.rule.span, message, self.prover.case(case))

    def idleness(self, rule: Rule) -> Iterator[Finding]:
        """Ask of later rules first: of two that stand in for each other, the first is kept."""
        live = [place for place in self.places[rule] if self._is_reached(place)]
        if not any(map(self._is_needed, live)):
            self._idle.update(conclusion.parts[i].rule for conclusion, i in self.places[rule])
            message = f"{rule.label} can be removed: other rules or the default give the same value"
            yield Finding("redundant", rule.span, message) if live else self._unreachable(rule)

    def _earlier(self, place: Place) -> list[Part]:
        conclusion, index = place
        near = self._near[conclusion][index] if conclusion.exclusive else 0
        return [conclusion.parts[other] for other in bits(near & ((1 << index) - 1))]

    def _decides(self, part: Part, earlier: Iterable[Part]) -> Term:
        """It applies, and each earlier rule is false, or is open and would agree."""
        claims = self.claims
        passed = (self._passes(p, claims.none(claims.unlike(p.value, part.value))) for p in earlier)
        return claims.all(claims.holds(part.applies), *passed)

    def _passes(self, part: Part, agrees: Term) -> Term:
        claims = self.claims
        return claims.any(claims.fails(part.applies), claims.all(claims.none(part.applies), agrees))

    def _guess(self, *parts: Part) -> None:
        boxes = [self.prover.boxes.of(part.applies) for part in parts]
        self.survey.observe(self.prover.guesser.case(*boxes))

    def _is_reached(self, place: Place) -> bool:
        if place in self._beaten:
            return False
        part = place[0].parts[place[1]]
        for _ in range(_GUESSES):
            if place in self.survey.reached:
                return True
            self._guess(part)
        if place in self.survey.reached:
            return True
        case = self.prover.find(self._decides(part, self._earlier(place)), complete=False)
        if case is not None:
            self.survey.observe(case)
        return case is not None

    def sieve(self, conclusion: Conclusion) -> list[Callable[[], list[Finding]]]:
        """Steps, to be taken in order, that settle most of many overlapping rules in one pass.

        They only spare a rule its own proof, so a step that fails has nothing to report.
        """
        if not any(near.bit_count() > _CROWD for near in self._near.get(conclusion, ())):
            return []
        claims, sieve = self.claims, Sieve(self.prover)
        tolerant = any(p.value.domain.numeric and not p.value.exact for p in conclusion.parts)
        # Stands for the value of whichever rule is being asked about.
        asked = Typed(claims.call(Call(float), [], "number"), Domain("text"))

        def step(index: int, part: Part) -> list[Finding]:
            place, own = (conclusion, index), Typed(to_storage(claims, part.value), asked.domain)
            agrees = claims.none(claims.unlike(own, asked))
            with suppress(NotProved, CaseError):
                self._show_need(sieve, place)
                claim = claims.all(claims.holds(part.applies), agrees)
                if place not in self.survey.reached and not sieve.propose(claim, complete=False):
                    self._beaten.add(place)
                sieve.assume(self._passes(part, claims.all() if tolerant else agrees))
            return []

        return [partial(step, index, part) for index, part in enumerate(conclusion.parts)]

    def _show_need(self, sieve: Sieve, place: Place) -> None:
        """Seek a complete case that a part decides, and in which the next rule would disagree."""
        (conclusion, index), claims, survey = place, self.claims, self.survey
        part = conclusion.parts[index]
        claim = claims.holds(part.applies)
        for _ in range(_CROWD):
            if place in survey.needed or not (case := sieve.propose(claim, complete=True)):
                return
            survey.observe(case)
            if place in survey.needed or place not in survey.reached:
                return
            later = conclusion.parts[index + 1 :]
            heir = _first_true([other.applies for other in later], case)
            between = later[:heir] if heir >= 0 else later
            rivals = [p.applies for p in between if p.value.term is not part.value.term]
            escapes = [claims.none(later[heir].applies)] if heir >= 0 else []
            claim = claims.all(claim, claims.any(*escapes, claims.holds(*rivals)))

    def _unreachable(self, rule: Rule) -> Finding:
        place = self.places[rule][0]
        earlier, part = self._earlier(place), place[0].parts[place[1]]
        case = self.prover.find_any(self.claims.holds(part.applies)) if earlier else None
        if case is None:
            return Finding("unreachable", rule.span, f"the condition of {rule.label} is never true")
        message = f"{rule.label} never decides: wherever it applies, another rule comes first"
        if (index := _first_true([other.applies for other in earlier], case)) >= 0:
            message += f", as {earlier[index].rule.label} does here"
        return Finding("unreachable", rule.span, message, self.prover.case(case))

    def _is_needed(self, place: Place) -> bool:
        conclusion, index = place
        if place in self.survey.needed or not conclusion.exclusive:
            return True
        part = conclusion.parts[index]
        if part.value.term is NAN:  # It says that the lack of a value is meant.
            return True
        near = [conclusion.parts[other] for other in bits(self._near[conclusion][index])]
        if self._matters(part, near, conclusion):
            return True
        kept = [other for other in near if other.rule not in self._idle]
        return len(kept) < len(near) and self._matters(part, kept, conclusion)

    def _matters(self, part: Part, near: list[Part], conclusion: Conclusion) -> bool:
        claims, default = self.claims, fallback(self.claims, conclusion)

        def value(parts: Iterable[Part]) -> Typed:
            term = first_of(claims, [(p.applies, p.value) for p in parts], default)
            return Typed(term, default.domain)

        def changes(parts: Sequence[Part]) -> Term:
            rest = value(other for other in parts if other.rule is not part.rule)
            return claims.all(
                claims.none(claims.fails(part.applies)), claims.unlike(value(parts), rest)
            )

        case = self.prover.find(changes(near), complete=False)
        if case is None or _first_true([part.applies], case) == 0:
            return case is not None
        # Where its condition is open, so may be those of rules that are not its neighbours.
        kept = set(map(id, near))
        whole = [p for p in conclusion.parts if id(p) in kept or p.rule not in self._idle]
        return self.prover.find(changes(whole), complete=False) is not None

    def overruling(self, rule: Rule) -> Iterator[Finding]:
        claims = self.claims
        own = [(c.parts[i], self._earlier((c, i))) for c, i in self.places[rule] if c.exclusive]
        for lost, winners in own if len(own) > 1 else ():
            # A rule that overrules both conclusions leaves nothing standing.
            rivals = {winner.applies for winner in winners}
            others = [(p, ahead) for p, ahead in own if not rivals <= {a.applies for a in ahead}]
            if not others:
                continue
            stands = [self._decides(part, ahead) for part, ahead in others]
            given = first_of(claims, [(p.applies, p.value) for p in winners], lost.value)
            loses = claims.unequal(Typed(given, lost.value.domain), lost.value)
            if case := self.prover.find_any(claims.all(loses, claims.any(*stands))):
                winner = winners[_first_true([winner.applies for winner in winners], case)]
                kept = [
                    p
                    for (p, _), s in zip(others, stands, strict=True)
                    if not _first_true([s], case)
                ]
                message = (
                    f"{rule.label} loses '{show(lost.effect)}' to {winner.rule.label}, and still"
                    f" sets {listing(repr(show(part.effect)) for part in kept)}"
                )
                yield Finding("partly-overruled", rule.span, message, self.prover.case(case))
                return


def _one_only(a: Part, b: Part) -> bool:
    """Whether two rules are rows of a table in which no two may match."""
    x, y = a.rule, b.rule
    return isinstance(x, Row) and isinstance(y, Row) and x.unique and x.table == y.table


def _first_true(truths: Sequence[Term], case: Inputs) -> int:
    values = (evaluate(ordered([truth]), case)[truth] for truth in truths)
    return next((index for index, value in enumerate(values) if value == ops.TRUE), -1)
