"""The search for a smallest finite model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, count, product

from zhice.logic.calculus import Clause, tidy
from zhice.logic.engine import Finding
from zhice.logic.grounding import Grounding, split, too_many
from zhice.logic.sat import Row
from zhice.logic.terms import (
    EQUALS,
    Compound,
    Literal,
    Literals,
    Term,
    atoms,
    instance,
    resolved,
    unify,
    variables,
)


def flattened(literals: Literals) -> Literals | None:
    """The clause with no term inside another. An atom f(x, y) now says that f(x) is y."""
    values: dict[Compound, int] = {}
    fresh = count(len(variables(atoms(literals))))

    def flat(term: Compound) -> Compound:
        return (term[0], *[name(arg) for arg in term[1:]])

    def name(term: Term) -> Term:
        if type(term) is not tuple:
            return term
        shallow = flat(term)
        return values[shallow] if shallow in values else values.setdefault(shallow, next(fresh))

    found: list[Literal] = []
    same: dict[Term, Term] = {}
    for positive, atom in literals:
        if atom[0] != EQUALS:
            found.append((positive, flat(atom)))
        elif not positive:
            unify(name(atom[1]), name(atom[2]), same)
        else:
            s, t = atom[1:] if type(atom[1]) is tuple else atom[:0:-1]
            found.append((True, (*flat(s), name(t)) if type(s) is tuple else atom))
    found += [(False, (*term, value)) for term, value in values.items()]
    return tidy(instance(found, {v: resolved(v, same, {}) for v in same}))


class ModelSearch(Grounding):
    """Looks for a model with one thing, then two, and so on."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        super().__init__(clauses, "model search")

    def run(self) -> Iterator[Finding | None]:
        yield from self._signature()
        parts: list[Literals] = []
        for literals in self.literals:
            if (flat := flattened(literals)) is not None:
                for part in split(flat, self.fresh):
                    parts.append(part)
                    yield None
        widths = [len(variables(atoms(part))) for part in parts]
        widths += [arity + 2 for arity in self.functions.values()]
        for size in count(1):
            # With only constants, a model needs no more things than there are constants.
            enough = not any(self.functions.values()) and size > max(1, len(self.functions))
            if enough or too_many(widths, size):
                return
            self._clear()
            things = range(size)
            for part in parts:
                yield from self._ground(part, things)
            for rows in self._meanings(things):
                self.rows += rows
                yield None
            yield from self._solve()
            if self.solver.empty is None:
                yield self._model(things, {name: {} for name in self.functions})
                return

    def _meanings(self, things: range) -> Iterator[list[Row]]:
        """Equality is identity, and each function has one value."""
        number = self.numbers
        yield [[number[EQUALS, a, b] * (1 if a == b else -1)] for a in things for b in things]
        for name, arity in self.functions.items():
            for args in product(things, repeat=arity):
                values = [number[name, *args, value] for value in things]
                yield [values, *([-a, -b] for a, b in combinations(values, 2))]
        # Things can be renamed, so let the constants take new ones in order.
        constants = [name for name, arity in self.functions.items() if not arity][: 4 * len(things)]
        for i, name in enumerate(constants):
            yield [
                [-number[name, v], *(number[c, v - 1] for c in constants[:i])] for v in things[1:]
            ]
