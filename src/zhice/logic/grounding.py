"""Two engines that put each thing in for each variable, and hand the result to the SAT solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, count, islice, product
from operator import itemgetter
from typing import Any

from zhice.logic.calculus import Clause, numbered, tidy
from zhice.logic.engine import Engine, Finding
from zhice.logic.formulas import Fresh
from zhice.logic.herbrand import herbrand_universe, predicates
from zhice.logic.models import Elements, Model
from zhice.logic.sat import Row, Solver
from zhice.logic.terms import (
    ANSWER,
    EQUALS,
    Compound,
    Literal,
    Literals,
    Term,
    atoms,
    functions,
    instance,
    resolved,
    unify,
    variables,
)

MAX_INSTANCES = 2_000_000

_CHUNK = 2_000


def split(literals: Literals, fresh: Fresh) -> Iterator[Literals]:
    """Clauses with fewer variables each, tied by new predicates, and so far fewer instances.

    C ∨ D becomes C ∨ S(v) and ¬S(v) ∨ D, where v are the variables that C and D share.
    """
    rest = [(literal, set(literal[1][1:]) - _constants(literal)) for literal in literals]
    while True:
        near: dict[Any, set[Term]] = defaultdict(set)
        for _, names in rest:
            for name in names:
                near[name] |= names
        group = min(near.values(), key=len, default=set())
        if len(group) == len(near):
            yield numbered(literal for literal, _ in rest)
            return
        inner = {name for name in group if near[name] <= group}
        link = (fresh("part"), *sorted(group - inner))
        yield numbered([*(literal for literal, names in rest if names & inner), (True, link)])
        rest = [*(pair for pair in rest if not pair[1] & inner), ((False, link), group - inner)]


def _constants(literal: Literal) -> set[Term]:
    return {arg for arg in literal[1][1:] if type(arg) is tuple}


class _Grounding(Engine):
    """Clauses without functions, as rows of numbers."""

    def __init__(self, clauses: Sequence[Clause], name: str) -> None:
        super().__init__(clauses, name)
        self._clear()

    def _clear(self) -> None:
        self.numbers: dict[Compound, int] = defaultdict(count(1).__next__)
        self.rows: list[Row] = []
        self.solver = Solver(0)

    @property
    def size(self) -> int:
        return 200 * (len(self.rows) + len(self.numbers)) + self.solver.size

    def _signature(self) -> Iterator[None]:
        """Find the symbols. A question has a countermodel if it has no answer."""
        self.literals = [tuple(x for x in c.literals if x[1][0] != ANSWER) for c in self.clauses]
        self.functions = functions(self.literals)
        yield None
        self.predicates = predicates(self.literals)
        self.fresh = Fresh([*self.functions, *self.predicates])

    def _ground(self, literals: Literals, things: Sequence[Term]) -> Iterator[None]:
        """Add a row for each choice of things for the variables, in the order of `product`."""
        width = len(variables(atoms(literals)))
        choices = product(things, repeat=width)
        pickers = []
        fixed: list[Term] = []  # Symbols and constants are read from the end of a choice.
        for _, atom in literals:
            places = []
            for i, part in enumerate(atom):
                places.append(part if i and type(part) is int else width + len(fixed))
                fixed += [part] * (places[-1] >= width)
            pickers.append(
                itemgetter(*places) if places[1:] else itemgetter(slice(places[0], places[0] + 1))
            )
        tail, number = tuple(fixed), self.numbers.__getitem__
        repeats = len({atom[0] for _, atom in literals}) < len(literals)
        while chunk := [choice + tail for choice in islice(choices, _CHUNK)]:
            columns = [
                map(number, map(pick, chunk)) if positive else [-number(pick(c)) for c in chunk]
                for pick, (positive, _) in zip(pickers, literals, strict=True)
            ]
            rows: Iterable[Iterable[int]] = zip(*columns, strict=True) if columns else [()]
            self.rows += map(list, map(dict.fromkeys, rows) if repeats else rows)
            yield None

    def _solve(self) -> Iterator[None]:
        self.solver = solver = Solver(len(self.numbers))
        for start in range(0, len(self.rows), _CHUNK):
            for row in self.rows[start : start + _CHUNK]:
                solver.add(row)
            yield None
        yield from solver.solve()

    def _model(self, things: Sequence[Term], values: dict[str, dict[Elements, int]]) -> Model:
        place = {thing: i for i, thing in enumerate(things)}
        true: dict[str, set[Elements]] = {name: set() for name in self.predicates if name != EQUALS}
        for atom, number in self.numbers.items():
            if self.solver.true[number]:
                args = tuple([place[arg] for arg in atom[1:]])
                if atom[0] in true:
                    true[atom[0]].add(args)
                elif atom[0] in values:
                    values[atom[0]][args[:-1]] = args[-1]
        return Model(len(things), {f: dict(sorted(v.items())) for f, v in values.items()}, true)


def _too_many(widths: Iterable[int], things: int) -> bool:
    return sum(things**width for width in widths) > MAX_INSTANCES


class Instantiation(_Grounding):
    """With no functions or equality the Herbrand universe is finite, so its instances decide."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        super().__init__(clauses, "instantiation")

    def run(self) -> Iterator[Finding | None]:
        yield from self._signature()
        if EQUALS in self.predicates or any(self.functions.values()):
            return
        things = herbrand_universe(self.literals, 0)
        parts = []
        for clause in self.clauses:
            pieces = list(split(clause.literals, self.fresh))
            parts += (
                [Clause(p, "split", (), clause.detail) for p in pieces] if pieces[1:] else [clause]
            )
            yield None
        self.clauses = parts
        if _too_many((len(variables(atoms(part.literals))) for part in parts), len(things)):
            return
        starts = []
        for part in parts:
            starts.append(len(self.rows))
            yield from self._ground(part.literals, things)
        yield from self._solve()
        if self.solver.empty is None:
            yield self._model(things, {thing[0]: {(): i} for i, thing in enumerate(things)})
        else:
            yield from self._refutation(self.solver.empty, things, starts)

    def _refutation(
        self, empty: Row, things: Sequence[Term], starts: list[int]
    ) -> Iterator[Clause | None]:
        reasons = self.solver.reasons
        needed, stack = {id(empty)}, [empty]
        while stack:
            for row in reasons.get(id(stack.pop()), ((), ()))[1]:
                if id(row) not in needed:
                    needed.add(id(row))
                    stack.append(row)
        cite: dict[int, tuple[Clause, dict[Term, Term]]] = {}
        for part, start in zip(self.clauses, starts, strict=True):
            names = variables(atoms(part.literals))
            for i, choice in enumerate(product(things, repeat=len(names)), start):
                if id(self.rows[i]) in needed:
                    cite[id(self.rows[i])] = part, dict(zip(names, choice, strict=True))
        meaning = {n * sign: (sign > 0, a) for a, n in self.numbers.items() for sign in (1, -1)}
        for key, (row, premises) in reasons.items():
            if key in needed:
                parents, sigmas = zip(*(cite[id(premise)] for premise in premises), strict=True)
                cite[key] = Clause(tuple(meaning[x] for x in row), "propagate", parents, sigmas), {}
                yield None
        yield cite[id(empty)][0]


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


class ModelSearch(_Grounding):
    """Looks for a model with one thing, then two, and so on."""

    def __init__(self, clauses: Sequence[Clause]) -> None:
        super().__init__(clauses, "model search")

    def run(self) -> Iterator[Finding | None]:
        yield from self._signature()
        parts: list[Literals] = []
        for literals in self.literals:
            if (flat := flattened(literals)) is not None:
                parts += split(flat, self.fresh)
            yield None
        widths = [len(variables(atoms(part))) for part in parts]
        widths += [arity + 2 for arity in self.functions.values()]
        for size in count(1):
            # With only constants, a model needs no more things than there are constants.
            enough = not any(self.functions.values()) and size > max(1, len(self.functions))
            if enough or _too_many(widths, size):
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
