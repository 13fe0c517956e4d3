"""Holes and overlaps among the bands that a sum lays over one number."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from math import inf

from zhice.decide.calculi import Conclusion, Part
from zhice.decide.plan import Plan
from zhice.expr import operators as ops
from zhice.expr.terms import evaluate, ordered
from zhice.expr.typed import decoded
from zhice.language.names import names_in
from zhice.language.printer import show_name
from zhice.verify.findings import Finding, Question, case_text
from zhice.verify.guessing import Inputs
from zhice.verify.prover import Prover
from zhice.verify.regions import Box, Region, bits, neighbours, union
from zhice.verify.survey import MOST_RIVALS


def band_questions(plan: Plan, conclusion: Conclusion, prover: Prover) -> Iterator[Question]:
    """A band is a rule whose whole condition bounds one name."""
    groups: dict[str, list[tuple[Part, Region]]] = {}
    for part in conclusion.parts:
        regions, exact = prover.boxes.of(part.applies)
        names = set(names_in(part.rule.condition))
        if exact and len(names) == len(regions) == 1 and (name := names.pop()) in plan.defined:
            typed = plan.defined[name]
            if regions.get(typed.term) and typed.domain.kind in ("number", "integer", "date"):
                groups.setdefault(name, []).append((part, regions[typed.term]))
    for name, bands in groups.items():
        ladder = _Ladder(plan, name, conclusion, bands, prover)
        about = f"the bands of {show_name(conclusion.symbol.name)} on {show_name(name)}"
        if len(bands) > 1:
            yield Question(f"whether {about} leave a hole", bands[0][0].rule.span, ladder.holes)
            yield Question(f"whether {about} overlap", bands[0][0].rule.span, ladder.overlaps)


class _Ladder:
    def __init__(
        self,
        plan: Plan,
        name: str,
        conclusion: Conclusion,
        bands: Sequence[tuple[Part, Region]],
        prover: Prover,
    ) -> None:
        self.plan, self.name, self.prover = plan, name, prover
        self.total, self.subject = show_name(conclusion.symbol.name), plan.defined[name].term
        self.bands = sorted(bands, key=lambda band: band[1])

    def holes(self) -> Iterator[Finding]:
        claims = self.prover.claims
        ending = {high: part for part, region in self.bands for _, high in region}
        starting = {low: part for part, region in self.bands for low, _ in region}
        for (_, high), (low, _) in pairwise(union(*[region for _, region in self.bands])):
            below, above = ending[high].rule, starting[low].rule
            inside = [claims.apply(ops.greater, self.subject, high)]
            inside.append(claims.apply(ops.less, self.subject, low))
            if below is not above and (case := self.prover.find(claims.holds(claims.all(*inside)))):
                message = (
                    f"no band of {self.total} takes {self._at(case)}, between {below.label} and"
                    f" {above.label}; if that is meant, add a band with '{self.total} += 0'"
                )
                yield Finding("hole", above.span, message, self.prover.case(case))

    def overlaps(self) -> Iterator[Finding]:
        claims = self.prover.claims
        near = neighbours([Box({self.subject: region}) for _, region in self.bands])
        for index, (part, region) in enumerate(self.bands):
            earlier = (self.bands[other] for other in bits(near[index] & ((1 << index) - 1)))
            rivals = (
                p for p, other in earlier if p.rule is not part.rule and not _steps(region, other)
            )
            for rival in islice(rivals, MOST_RIVALS):
                if case := self.prover.find(claims.holds(claims.all(part.applies, rival.applies))):
                    message = (
                        f"{rival.rule.label} and {part.rule.label} both add to {self.total}"
                        f" at {self._at(case)}"
                    )
                    yield Finding("overlap", part.rule.span, message, self.prover.case(case))

    def _at(self, case: Inputs) -> str:
        value = evaluate(ordered([self.subject]), case)[self.subject]
        return case_text({self.name: decoded(value, self.plan.defined[self.name].domain)})


def _steps(a: Region, b: Region) -> bool:
    """Whether two bands are thresholds that add up on purpose, as `> 10` and `> 20` do."""
    return a != b and (a[0][0] == b[0][0] == -inf or a[-1][1] == b[-1][1] == inf)
