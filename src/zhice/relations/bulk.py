"""A plan run on whole arrays, and a stratum's fixed point by semi-naive rounds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from zhice.expr.operators import TRUE
from zhice.expr.program import Program
from zhice.relations.clauses import (
    Absent,
    Atom,
    Clause,
    Condition,
    Fold,
    Formula,
    Pattern,
    Same,
    Stratum,
    Var,
    plan,
    variables,
)
from zhice.relations.columns import Codes, Columns, Symbols, distinct, packed, unpacked
from zhice.relations.loops import Overflow
from zhice.relations.store import Memo
from zhice.relations.values import FOLDS, RESULTS, VIEWS

_CHUNK = 2**16  # Rows of a join at a time: they stay in the cache, and memory stays bounded.
_MOST_FLAGS = 26  # A set of keys this many bits wide is an array of flags.
_LONGEST_WAIT = 2**22
NARROW, _PATIENCE = 24, 48  # After this many rounds of fewer facts, loops are the quicker.

Source = Callable[[Pattern], Columns]


class Matches(NamedTuple):
    """A column of codes for each variable."""

    codes: dict[Var, Codes]
    size: int

    def where(self, keep: Codes) -> Matches:
        picks = keep.nonzero()[0]
        if len(picks) == self.size:
            return self
        return Matches({v: array.take(picks) for v, array in self.codes.items()}, len(picks))


class Join:
    """One clause in one order. Each step keeps only the variables that later ones read."""

    def __init__(self, clause: Clause, order: Sequence[Condition], symbols: Symbols) -> None:
        self.clause, self.order, self.symbols = clause, order, symbols
        self._kept = [set(variables(clause.head.args))]
        for step in order[:0:-1]:
            read = variables([*step.args, getattr(step, "result", None)])
            self._kept.insert(0, self._kept[0] | set(read))
        self._programs = Memo(lambda formula: Program([formula.term]))
        self._code = Memo(lambda value: symbols.encode([value])[0])
        for part in (clause.head, *order):  # Now, so that keys do not widen during a join.
            symbols.encode([a for a in part.args if a is not None and not isinstance(a, Var)])

    def heads(self, source: Source) -> Iterator[tuple[list[Codes], int]]:
        for found in self._from(0, Matches({}, 1), source):
            yield [self._column(arg, found) for arg in self.clause.head.args], found.size

    def _column(self, arg: Any, found: Matches) -> Codes:
        if isinstance(arg, Var):
            return found.codes[arg]
        return np.full(found.size, self._code[arg], np.int32)

    def _from(self, start: int, found: Matches, source: Source) -> Iterator[Matches]:
        for number in range(start, len(self.order)):
            step = self.order[number]
            if isinstance(step, Atom):
                for part in self._joined(step, found, source(step), self._kept[number]):
                    if part.size:
                        yield from self._from(number + 1, part, source)
                return
            found = self._tested(step, found, source)
            if not found.size:
                return
        yield found

    def _joined(
        self, atom: Atom, found: Matches, facts: Columns, kept: set[Var]
    ) -> Iterator[Matches]:
        places = atom.known(found.codes)
        new: dict[Var, int] = {}
        twice = [
            (new[arg], place)
            for place, arg in enumerate(atom.args)
            if place not in places and new.setdefault(arg, place) != place
        ]
        new = {variable: place for variable, place in new.items() if variable in kept}
        if not found.codes and found.size == 1:  # A scan needs no index.
            tests = [facts.arrays[p] == self._code[atom.args[p]] for p in places]
            tests += [facts.arrays[a] == facts.arrays[b] for a, b in twice]
            scanned = Matches({v: facts.arrays[place] for v, place in new.items()}, facts.size)
            scanned = scanned.where(np.logical_and.reduce(tests)) if tests else scanned
            size = scanned.size if new else min(1, scanned.size)
            for start in range(0, size, 4 * _CHUNK):
                part = {v: array[start : start + 4 * _CHUNK] for v, array in scanned.codes.items()}
                yield Matches(part, min(4 * _CHUNK, size - start))
            return
        index = facts.index(places)
        keys = [self._column(atom.args[place], found) for place in places]
        starts, counts = index.ranges(keys, found.size)
        old = {variable: array for variable, array in found.codes.items() if variable in kept}
        if not new and not twice:
            yield Matches(old, found.size).where(counts)
            return
        ends = counts.cumsum()
        first = done = 0
        while done < ends[-1]:
            last = max(first + 1, int(ends.searchsorted(done + _CHUNK, "right")))
            some, size = counts[first:last], int(ends[last - 1]) - done
            picks = (starts[first:last] - ends[first:last] + some).repeat(some)
            picks += np.arange(done, done + size)
            codes = {variable: array[first:last].repeat(some) for variable, array in old.items()}
            codes |= {v: index.sorted[place].take(picks) for v, place in new.items()}
            tests = [index.sorted[a].take(picks) == index.sorted[b].take(picks) for a, b in twice]
            joined = Matches(codes, size)
            yield joined.where(np.logical_and.reduce(tests)) if tests else joined
            first, done = last, done + size

    def _tested(self, step: Condition, found: Matches, source: Source) -> Matches:
        if isinstance(step, Formula):
            return self._computed(step, found)
        if isinstance(step, Same):
            for target, other in (step.args, step.args[::-1]):
                if isinstance(target, Var) and target not in found.codes:
                    return self._given(target, self._column(other, found), found)
            left, right = (self._column(arg, found) for arg in step.args)
            return found.where((left == right) == step.equal)
        places, facts = step.known(found.codes), source(step)
        index = facts.index(places)
        keys = [self._column(step.args[place], found) for place in places]
        starts, counts = index.ranges(keys, found.size)
        if isinstance(step, Absent):
            return found.where(counts == 0)
        assert isinstance(step, Fold)
        marks = counts if step.function == "count" else np.where(counts, starts, -1)
        _, firsts, back = np.unique(marks, return_index=True, return_inverse=True)
        starts, counts = starts[firsts], counts[firsts]
        results = counts.tolist()
        if step.function != "count":
            ends = counts.cumsum()
            picks = (starts - ends + counts).repeat(counts) + np.arange(ends[-1])
            values = self.symbols.decode(index.sorted[len(step.args) - 1].take(picks))
            groups = zip(ends.tolist(), results, strict=True)
            results = [FOLDS[step.function](values[end - size : end]) for end, size in groups]
        return self._resulting(step.result, results, back, found)

    def _computed(self, formula: Formula, found: Matches) -> Matches:
        program = self._programs[formula]
        pool, inputs = program.new_pool(), {}
        for name, (variable, view) in formula.inputs.items():
            codes, back = _factorised(found.codes[variable], len(self.symbols.values))
            viewed = map(VIEWS[view], self.symbols.decode(codes))
            viewed = map(pool.code, viewed) if view in ("any", "text") else viewed
            inputs[name] = np.fromiter(viewed, float, len(codes)).take(back)
        [column] = program.run(inputs, found.size, pool)
        if formula.result is None:
            return found.where(column == TRUE)
        numbers, back = np.unique(column, return_inverse=True)
        values = pool.decoded(numbers) if formula.kind == "text" else numbers.tolist()
        results = list(map(RESULTS[formula.kind], values))
        return self._resulting(formula.result, results, back, found)

    def _resulting(self, variable: Var, results: list[Any], back: Codes, found: Matches) -> Matches:
        known = np.array([result is not None for result in results])
        codes = self.symbols.encode([0 if result is None else result for result in results])
        if variable in found.codes:
            return found.where(known.take(back) & (found.codes[variable] == codes.take(back)))
        return self._given(variable, codes.take(back), found).where(known.take(back))

    def _given(self, variable: Var, codes: Codes, found: Matches) -> Matches:
        return Matches(found.codes | {variable: codes}, found.size)


def _factorised(codes: Codes, symbols: int) -> tuple[Codes, Codes]:
    if symbols > 4 * len(codes):
        return np.unique(codes, return_inverse=True)
    used = np.zeros(symbols, bool)
    used[codes] = True
    return used.nonzero()[0], (used.cumsum() - 1).take(codes)


class Growing:
    """A relation that gains facts by rounds. It knows them by flags, or else by sorted runs."""

    def __init__(self, symbols: Symbols, width: int) -> None:
        self.symbols, self.width = symbols, width
        self.rounds: list[Columns] = []
        self.size = 0
        self._fresh: list[Columns] = []
        self._whole: Columns | None = None
        self._bits = self._waiting_size = 0
        self._flags: Codes | None = None
        self._runs: list[Codes] = []
        self._waiting: list[Codes] = []

    def offer(self, arrays: Sequence[Codes], size: int) -> None:
        if self._bits != self.symbols.bits:
            self._rekey()
        keys = packed(arrays, self._bits, size)
        if self._flags is None:
            self._waiting.append(keys)
            self._waiting_size += size
            if self._waiting_size > _LONGEST_WAIT:
                self._merge()
        else:
            known = self._flags.take(keys)
            self._accept(distinct(keys[~known] if known.any() else keys))

    def _rekey(self) -> None:
        self._merge()
        self._bits, self._runs = self.symbols.bits, []
        bits = self._bits * self.width
        self._flags = np.zeros(1 << bits, bool) if bits <= _MOST_FLAGS else None
        if self.size:
            known = Columns.joined(self.symbols, self.rounds + self._fresh, self.width)
            self._remember(distinct(packed(known.arrays, self._bits, known.size)))

    def _merge(self) -> None:
        if self._waiting:
            keys = distinct(np.concatenate(self._waiting))
            self._waiting, self._waiting_size = [], 0
            for run in self._runs:
                keys = keys[run.take(run.searchsorted(keys), mode="clip") != keys]
            self._accept(keys)

    def _accept(self, keys: Codes) -> None:
        if len(keys):
            self._remember(keys)
            self._fresh.append(
                Columns(self.symbols, unpacked(keys, self._bits, self.width), len(keys))
            )
            self.size += len(keys)

    def _remember(self, keys: Codes) -> None:
        if self._flags is not None:
            self._flags[keys] = True
            return
        while self._runs and len(self._runs[-1]) < 2 * len(keys):  # Few runs, each merged seldom.
            keys = np.concatenate([self._runs.pop(), keys])
            keys.sort(kind="stable")
        self._runs.append(keys)

    def end_round(self) -> int:
        """How many facts the round gave."""
        self._merge()
        self.rounds.append(Columns.joined(self.symbols, self._fresh, self.width))
        self._whole, self._fresh = None if self._fresh else self._whole, []
        return self.rounds[-1].size

    def whole(self) -> Columns:
        """The facts of the rounds that have ended."""
        if self._whole is None:
            self._whole = Columns.joined(self.symbols, self.rounds, self.width)
        return self._whole


def fixed_point(
    stratum: Stratum, below: Source, symbols: Symbols, most: float, *, patient: bool
) -> dict[str, Growing]:
    """All that the stratum derives. Unless `patient`, it stops short when the rounds stay narrow.

    The last round of a finished relation is empty. Raises Overflow past `most` facts.
    """
    grown = {n: Growing(symbols, len(own[0].head.args)) for n, own in stratum.clauses.items()}

    def cost(atom: Atom) -> float:
        return most if atom.relation in grown else below(atom).size / 8 ** len(atom.known(()))

    first: list[tuple[Join, Atom | None]] = []
    later: list[tuple[Join, Atom | None]] = []
    for clause in stratum.each_clause():
        own = [c for c in clause.body if isinstance(c, Atom) and c.relation in grown]
        if not all(below(c).size for c in clause.body if isinstance(c, Atom) and c not in own):
            continue
        if not own:
            first.append((Join(clause, plan(clause.body, (), cost), symbols), None))
        for atom in own:
            rest = plan([c for c in clause.body if c is not atom], variables(atom.args), cost)
            later.append((Join(clause, [atom, *rest], symbols), atom))

    def source(pattern: Pattern) -> Columns:
        if pattern is newest:
            return grown[pattern.relation].rounds[-1]
        return grown[pattern.relation].whole() if pattern.relation in grown else below(pattern)

    joins, narrow_rounds = first, 0
    while True:
        for join, newest in joins:
            if newest is None or source(newest).size:
                target = grown[join.clause.head.relation]
                for arrays, size in join.heads(source):
                    target.offer(arrays, size)
                    if target.size > most:
                        raise Overflow(join.clause)
        gained = sum(relation.end_round() for relation in grown.values())
        joins, narrow_rounds = later, narrow_rounds + 1 if gained < NARROW else 0
        if sum(relation.size for relation in grown.values()) > most:
            busiest = max(grown, key=lambda name: grown[name].rounds[-1].size)
            raise Overflow(stratum.clauses[busiest][-1])
        if not gained or (narrow_rounds > _PATIENCE and not patient):
            return grown
