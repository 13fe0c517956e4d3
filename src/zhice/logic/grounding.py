"""Put each thing in for each variable, and hand the result to the SAT solver."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice, product
from operator import itemgetter
from typing import Any

from zhice.logic.calculus import Clause, numbered
from zhice.logic.engine import Engine
from zhice.logic.formulas import Fresh
from zhice.logic.herbrand import predicates
from zhice.logic.models import Elements, Model
from zhice.logic.sat import Row, Solver
from zhice.logic.terms import (
    ANSWER,
    EQUALS,
    Compound,
    Literal,
    Literals,
    Substitution,
    Term,
    atoms,
    functions,
    variables,
)

MAX_INSTANCES = 2_000_000

_CHUNK = 2_000

Citation = tuple[Clause, Substitution]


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


class Grounding(Engine):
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

    def _refutation(self, cite: dict[int, Citation]) -> Iterator[Clause | None]:
        """The solver's proof, given the instance that each row is, by the row's id."""
        meaning = {n * sign: (sign > 0, a) for a, n in self.numbers.items() for sign in (1, -1)}
        needed = self.solver.needed()
        for key, (row, premises) in self.solver.reasons.items():
            if key in needed:
                parents, sigmas = zip(*(cite[id(premise)] for premise in premises), strict=True)
                cite[key] = Clause(tuple(meaning[x] for x in row), "propagate", parents, sigmas), {}
                yield None
        yield cite[id(self.solver.empty)][0]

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


def too_many(widths: Iterable[int], things: int) -> bool:
    return sum(things**width for width in widths) > MAX_INSTANCES
