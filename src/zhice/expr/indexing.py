"""Long runs of table-like rules, found by an index and not tried one by one.

Such a rule has a constant value, and a condition that joins by `and` tests of single subjects
against constants. The constants cut each subject into buckets, and a bucket has one bit for each
rule. A row then costs a search for each subject, and one `and` of words for every 64 rules.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from zhice.accel import Kernel
from zhice.expr import operators as ops
from zhice.expr.operators import UNKNOWN, choose
from zhice.expr.tape import Column, Pool, Tape
from zhice.expr.terms import ALWAYS, Call, Term, ordered

_FEWEST_RULES, _MOST_RULES = 32, 1024  # In one index, whose size grows as the square.
_RULES_A_SUBJECT = 6  # With fewer, the searches cost more than they save.
_CELLS = 1024
_COMPARISONS = (ops.less, ops.greater, ops.at_most, ops.at_least, ops.equal, ops.known)
_CONNECTIVES = (ops.both, ops.either, ops.negation)


def with_indexes(roots: Sequence[Term], order: Sequence[Term], things: list[Any]) -> list[Term]:
    """Roots of the same meaning, for a tape whose pool starts with these things."""
    subject_of: dict[Term, Term] = {}  # Of each truth that reads just one.
    runs: dict[Term, list[Term]] = {}  # Each run of rules, last rule first, by its first rule.
    uses: dict[Term, int] = dict.fromkeys(roots, 1)
    for term in order:
        for arg in term.args:
            uses[arg] = uses.get(arg, 0) + 1
    for term in order:
        if term.op in _COMPARISONS and all(arg.is_constant for arg in term.args[1:]):
            subject_of[term] = term.args[0]
        elif term.op in _CONNECTIVES and len({subject_of.get(a, a) for a in term.args}) == 1:
            if term.args[0] in subject_of:
                subject_of[term] = subject_of[term.args[0]]
        elif term.op is ops.choose and term.args[2].is_constant:
            condition, rest, _ = term.args
            if all(test in subject_of for test in _tests(condition, subject_of)):
                extends = uses[rest] == 1 and len(runs.get(rest, ())) in range(1, _MOST_RULES)
                runs[term] = runs.pop(rest) if extends else []
                runs[term].append(term)
    replaced: dict[Term, Term] = {}
    for term in order:
        index = None
        if len(run := runs.get(term, [])) >= _FEWEST_RULES:
            index = _indexed(run[::-1], subject_of, things)
        _rebuild(index or term, replaced)
        if index:
            replaced[term] = replaced.get(index, index)
    return [replaced.get(root, root) for root in roots]


def _rebuild(term: Term, replaced: dict[Term, Term]) -> None:
    if any(arg in replaced for arg in term.args):
        args = tuple(replaced.get(arg, arg) for arg in term.args)
        replaced[term] = Term(term.op, args, term.sort, term.value)


def _tests(condition: Term, subject_of: Mapping[Term, Term]) -> list[Term]:
    """The parts of a conjunction."""
    parts, seen = [condition], {condition}
    for part in parts:
        if part.op is ops.both and part not in subject_of:
            parts += [arg for arg in part.args if arg not in seen]
            seen.update(part.args)
    return [part for part in parts if part.op is not ops.both or part in subject_of]


def _indexed(run: list[Term], subject_of: Mapping[Term, Term], things: list[Any]) -> Term | None:
    tests: dict[Term, list[tuple[int, Term]]] = {}
    for rule, link in enumerate(run):
        for test in _tests(link.args[0], subject_of):
            tests.setdefault(subject_of[test], []).append((rule, test))
    if len(run) < _RULES_A_SUBJECT * len(tests):
        return None
    pool = Pool(things)
    cuts, truths = zip(*(_buckets(s, t, len(run), pool) for s, t in tests.items()), strict=True)
    searches = list(map(_search, cuts))
    starts = np.cumsum([0, *map(len, truths)]).tolist()
    table = np.concatenate(truths)
    holds, possible = _packed(table == ops.TRUE), _packed(table != ops.FALSE)
    values = np.array([_number(link.args[2], pool) for link in run])

    def look_up(rest: Column, *subjects: Column) -> Column:
        buckets = np.empty((len(subjects), len(rest)), np.uint32)
        for place, subject in enumerate(subjects):
            _find_buckets.compiled(subject, searches[place], starts[place], buckets[place])
        result = rest.copy()
        _first_rules.compiled(buckets, holds, possible, values, result)
        return result

    call = Call(look_up, look_up, strict=False)
    return Term("call", (ALWAYS, run[-1].args[1], *tests), run[0].sort, call)


def _number(constant: Term, pool: Pool) -> float:
    return pool.code(constant.value) if constant.sort == "thing" else float(constant.value)


def _buckets(
    subject: Term, tests: list[tuple[int, Term]], rules: int, pool: Pool
) -> tuple[Column, Column]:
    """Where the buckets start, and each rule's truth in each. The first bucket is for unknown."""
    replaced = {subject: Term("input", (), subject.sort, "subject")}
    waiting = [test for _, test in tests]
    while waiting:  # Not by `ordered`, which would go on through all that the subject rests on.
        if inner := [a for a in waiting[-1].args if a.sort == "truth" and a not in replaced]:
            waiting += inner
        else:
            _rebuild(waiting.pop(), replaced)
    order = ordered(roots := [replaced[test] for _, test in tests])
    bounds = np.array([_number(term, pool) for term in order if term.is_constant])
    bounds = bounds[bounds == bounds]
    cuts = np.unique(np.concatenate([[-np.inf], bounds, np.nextafter(bounds, np.inf)]))
    samples = np.concatenate([[np.nan], cuts])
    found = Tape(roots, order, pool.things).run({"subject": samples}, len(samples), pool)
    truths = np.full((len(samples), rules), ops.TRUE, np.int8)
    for (rule, _), column in zip(tests, found, strict=True):
        np.minimum(truths[:, rule], column, out=truths[:, rule])
    differs = np.concatenate([[True, True], (truths[2:] != truths[1:-1]).any(axis=1)])
    return samples[differs], truths[differs]


def _packed(bits: Column) -> Column:
    """A row of words for each 64 rules, with a word for each bucket."""
    whole = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 64)])
    return np.ascontiguousarray(np.packbits(whole, axis=1, bitorder="little").view(np.uint64).T)


class _Search(NamedTuple):
    """An even grid gives a bucket close to a number's own, and a binary search does the rest."""

    cuts: Column
    grid: Column
    low: float
    scale: float
    first_step: int


def _search(cuts: Column) -> _Search:
    low, high = np.clip([cuts[min(2, len(cuts) - 1)], cuts[-1]], -1e300, 1e300).tolist()
    scale = (_CELLS - 4) / (high - low) if high - low > 1e-300 else 1.0
    cells = [_cell(cut, low, scale) for cut in cuts[1:].tolist()]
    steps = int(np.bincount(cells).max()).bit_length()
    padded = np.concatenate([cuts, np.full(2**steps, np.nan)])
    grid = np.searchsorted(cells, np.arange(_CELLS)).astype(np.uint32)
    return _Search(padded, grid, low, scale, 2 ** (steps - 1))


def _cell(x: float, low: float, scale: float) -> int:
    place = (x - low) * scale + 2.0
    return int(min(place, _CELLS - 1.0) if place > 0.0 else 0.0)


@Kernel
def _find_buckets(subject: Column, search: _Search, start: int, buckets: Column) -> None:
    """Without branches, and a step at a time for many rows, so that the steps overlap."""
    cuts, grid, low, scale, first_step = search
    for first in range(0, len(subject), 1024):
        xs, found = subject[first : first + 1024], buckets[first : first + 1024]
        for row in range(len(xs)):
            found[row] = np.int32(_cell(xs[row], low, scale))
        for row in range(len(xs)):
            found[row] = grid[found[row]]
        step = np.uint32(first_step)
        while step:
            for row in range(len(xs)):
                found[row] += step * np.uint32(cuts[found[row] + step] <= xs[row])
            step = np.uint32(step // 2)
        found += np.uint32(start)


@Kernel
def _first_rules(
    buckets: Column, holds: Column, possible: Column, values: Column, result: Column
) -> None:
    """Replace each row's result by the first rule that holds, if the open ones before it agree."""
    one = np.uint64(1)
    for row in range(len(result)):
        agreed, any_open = 0.0, False
        for word in range(len(holds)):
            sure = maybe = ~np.uint64(0)
            for subject in range(len(buckets)):
                sure &= holds[word, buckets[subject, row]]
                maybe &= possible[word, buckets[subject, row]]
            before = ~sure & (sure - one)
            maybe &= before
            while maybe:
                value = values[64 * word + _count_bits(~maybe & (maybe - one))]
                agreed, any_open = choose(UNKNOWN, agreed, value) if any_open else value, True
                maybe &= maybe - one
            if sure:
                result[row] = values[64 * word + _count_bits(before)]
                break
        if any_open:
            result[row] = choose(UNKNOWN, result[row], agreed)


def _count_bits(word: np.uint64) -> int:
    """LLVM knows this loop, and makes one instruction of it."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
