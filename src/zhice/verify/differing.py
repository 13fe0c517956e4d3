"""The search for a case in which two versions of a conclusion have different values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import chain

from zhice.decide.calculi import Conclusion, Part
from zhice.expr.terms import ALWAYS, NAN, Term
from zhice.expr.typed import BOOL, Typed, first_of, from_storage, to_storage
from zhice.language import show
from zhice.language.types import noun
from zhice.verify.claims import Claims
from zhice.verify.guessing import Inputs
from zhice.verify.prover import NotProved, Prover
from zhice.verify.regions import Box, bits, neighbours
from zhice.verify.survey import fallback

_LONG, _CROWD = 100, 40


def differing_case(prover: Prover, old: Conclusion, new: Conclusion) -> Inputs | None:
    """None is a proof that there is none. Raises NotProved."""
    claims, a, b = prover.claims, old.typed, new.typed
    if old.type.kind == new.type.kind == "list":
        # The solver cannot see inside a list, but can tell whether its rules behave alike.
        return prover.find_any(claims.unlike(a, b), _rules_differ(claims, old.parts, new.parts))
    if pieces := _pieces(prover, old, new):
        return next(filter(None, map(prover.find_any, pieces)), None)
    with suppress(NotProved):  # The most telling case is complete, and both versions decide it.
        if not a.fields and (case := prover.find(claims.unequal(a, b))):
            return case
    return prover.find_any(claims.unlike(a, b))


def _pieces(prover: Prover, old: Conclusion, new: Conclusion) -> Iterator[Term] | None:
    """For two long tables whose rows seldom meet: small claims that cover every difference."""
    claims, parts = prover.claims, [*old.parts, *new.parts]
    if not (old.exclusive and new.exclusive and len(parts) > _LONG):
        return None
    inputs: dict[str, Term] = {}  # Each version has terms of its own for the same input.
    boxes = [
        Box({inputs.setdefault(s.value, s): r for s, r in box.regions.items() if s.op == "input"})
        for box in (prover.boxes.of(part.applies) for part in parts)
    ]
    near = neighbours(boxes)
    if max(mask.bit_count() for mask in near) > _CROWD:
        return None
    defaults = fallback(claims, old), fallback(claims, new)

    def where_true(index: int) -> Term:
        sides: tuple[list[tuple[Term, Typed]], ...] = [], []
        for other in bits(near[index]):
            sides[other >= len(old.parts)].append((parts[other].applies, parts[other].value))
        values = (
            Typed(first_of(claims, s, d), d.domain) for s, d in zip(sides, defaults, strict=True)
        )
        return claims.all(claims.holds(parts[index].applies), claims.unlike(*values))

    def untouched(side: Conclusion, default: Typed) -> Typed:
        """The value where no rule is true: the default, unless an open rule disagrees."""
        agree = (
            claims.any(claims.fails(p.applies), claims.none(claims.unlike(p.value, default)))
            for p in side.parts
        )
        term = claims.only_if(claims.all(*agree), to_storage(claims, default))
        return Typed(from_storage(claims, term, default.domain), default.domain)

    def where_none_is() -> Iterator[Term]:
        if any(default.term is not NAN for default in defaults):
            values = map(untouched, (old, new), defaults)
            yield claims.all(claims.none(*[part.applies for part in parts]), claims.unlike(*values))

    words = [(show(part.rule.condition), show(part.effect)) for part in parts]
    counts = Counter(words)
    edited_first = sorted(range(len(parts)), key=lambda index: counts[words[index]])
    return chain(map(where_true, edited_first), where_none_is())


def _rules_differ(claims: Claims, old: Sequence[Part], new: Sequence[Part]) -> Term:
    """True wherever two lists differ: matching rules disagree, or an unmatched one may apply."""
    before, after = ([show(part.effect) for part in parts] for parts in (old, new))
    signs = []
    for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag != "equal":
            signs += [claims.none(claims.fails(part.applies)) for part in (*old[a:b], *new[c:d])]
            continue
        for x, y in zip(old[a:b], new[c:d], strict=True):
            signs.append(claims.unlike(Typed(x.applies, BOOL), Typed(y.applies, BOOL)))
            comparable = noun(x.value.domain) == noun(y.value.domain)
            unlike = claims.unlike(x.value, y.value) if comparable else ALWAYS
            signs.append(claims.all(claims.none(claims.fails(x.applies)), unlike))
    return claims.any(*signs)
