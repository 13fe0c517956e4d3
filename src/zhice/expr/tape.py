"""Terms as a tape for the block interpreter: runs of instructions, separated by calls."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from math import nan
from threading import Lock, local
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from zhice.accel import in_chunks
from zhice.expr.machine import BLOCK, OPCODES, in_row_order, machine, same
from zhice.expr.operators import FALSE
from zhice.expr.terms import Term

Column = NDArray[Any]

_CHUNK_CELLS = 2**19
_SKEW = 16  # Keeps addresses that are used together out of the same cache sets.


class Pool:
    """Numbers for things, so that a column of texts is a column of numbers."""

    def __init__(self, things: Sequence[Hashable] = ()) -> None:
        self.things: list[Any] = list(things)
        self._codes = {thing: float(code) for code, thing in enumerate(things)}

    def code(self, thing: Hashable) -> float:
        if thing != thing:
            return nan
        code = self._codes.setdefault(thing, float(len(self.things)))
        if code == len(self.things):
            self.things.append(thing)
        return code

    def decoded(self, codes: Column) -> list[Any]:
        return [self.things[int(code)] if code == code else nan for code in codes.tolist()]


class Stage(NamedTuple):
    code: NDArray[np.int64]
    constants: NDArray[np.float64]
    calls: list[Term]


class Tape:
    """A term that leaves its stage is kept in a column; the others pass through registers."""

    def __init__(self, roots: Sequence[Term], order: Sequence[Term], things: list[Any]) -> None:
        self.roots = roots
        inputs = [term for term in order if term.op == "input"]
        # An input that only calls read can stay where it is.
        self._copied = {a for t in order if t.op != "call" for a in t.args if a.op == "input"}
        self._items: dict[Term, list[Term]] = {}
        stage_of: dict[Term, int] = {}
        kept = dict.fromkeys([*inputs, *roots])
        for term in order:
            stage_of[term] = max((stage_of[a] + (a.op == "call") for a in term.args), default=0)
            if term.op in ("call", "item"):
                kept |= dict.fromkeys([term, *term.args])
            if term.op == "item":
                self._items.setdefault(term.args[0], []).append(term)
            kept |= {a: None for a in term.args if stage_of[a] < stage_of[term] and a.args}
        self.chunk = max(1, min(128, _CHUNK_CELLS // BLOCK // max(1, len(kept)))) * BLOCK
        self._sizes = {False: 0, True: 0}  # Of the memories for numbers and for truths.
        self._columns = {term: self._allocate(term, self.chunk) for term in kept}
        self._truths = {t: t.value for t in order if t.is_constant and t.sort == "truth"}
        self._columns |= {t: self._allocate(t, self.chunk) for t in self._truths if t not in kept}
        staged: list[list[Term]] = [[] for _ in range(max(stage_of.values(), default=0) + 1)]
        for term in order:
            staged[stage_of[term]].append(term)
        self._memories = local()
        constants = Pool(things)
        self.stages = [self._stage(terms, constants) for terms in staged]

    def _allocate(self, term: Term, size: int) -> int:
        is_truth = term.sort == "truth"
        address = self._sizes[is_truth]
        self._sizes[is_truth] += size + _SKEW * (4 if is_truth else 1)
        return address

    def _stage(self, terms: list[Term], pool: Pool) -> Stage:
        last_use = {arg: term for term in terms for arg in term.args}
        registers: dict[Term, int] = {}
        free: dict[bool, list[int]] = {False: [], True: []}
        code: list[list[int]] = []
        constants: list[float] = []

        def place(term: Term) -> tuple[int, int]:
            if term in self._columns:
                return self._columns[term], 1
            if term not in registers:
                spare = free[term.sort == "truth"]
                registers[term] = spare.pop() if spare else self._allocate(term, BLOCK)
                if term.is_constant:
                    emit(term, OPCODES[same, True], (), term)
            return registers[term], 0

        def emit(result: Term, opcode: int, args: Sequence[Term], constant: Term | None) -> None:
            places = [number for term in (*args, result) for number in place(term)]
            code.append([opcode, *places[-2:], *places[:-2], *[0] * (8 - len(places))])
            value = constant.value if constant else 0.0
            constants.append(value if isinstance(value, float) else pool.code(value))

        for term in terms:
            if term.is_constant and term in self._columns and term.sort != "truth":
                emit(term, OPCODES[same, True], (), term)
            elif not isinstance(term.op, str):
                if term.args[-1].is_constant and (term.op, True) in OPCODES:
                    emit(term, OPCODES[term.op, True], term.args[:-1], term.args[-1])
                else:
                    emit(term, OPCODES[term.op, False], term.args, None)
                # Freed only now: a result that overlapped its operand would not vectorise.
                for arg in term.args:
                    if last_use[arg] is term and arg in registers:
                        free[arg.sort == "truth"].append(registers.pop(arg))
        calls = [term for term in terms if term.op == "call"]
        return Stage(np.array(code, np.int64).reshape(-1, 9), np.array(constants, float), calls)

    def run(self, inputs: Mapping[str, Column], rows: int, pool: Pool) -> list[Column]:
        """A column for each root. The pool must start with the tape's own things."""
        results = [np.empty(rows, np.int8 if r.sort == "truth" else float) for r in self.roots]
        run, own, calls = machine().compiled, self._memories, _Calls(pool)

        def run_chunk(start: int, stop: int) -> None:
            def column(term: Term) -> Column:
                if term.op == "input" and term not in self._copied:
                    return np.ascontiguousarray(inputs[term.value][start:stop], float)
                memory: Column = own.truths if term.sort == "truth" else own.numbers
                whole = memory[self._columns[term] :][: self.chunk]
                return (in_row_order(whole) if term.sort == "truth" else whole)[: stop - start]

            if not hasattr(own, "numbers"):
                own.numbers = np.zeros(self._sizes[False])
                own.truths = np.zeros(self._sizes[True], np.int8)
                for term, truth in self._truths.items():
                    own.truths[self._columns[term] :][: self.chunk] = truth
            for term in self._copied:
                column(term)[:] = inputs[term.value][start:stop]
            for stage in self.stages:
                run(stage.code, stage.constants, own.numbers, own.truths, stop - start)
                for call in stage.calls:
                    where, *args = map(column, call.args)
                    found = calls.run(call, where != FALSE, args)
                    for item in self._items.get(call, ()):
                        column(item)[:] = found[item.value]
                    # Of several results, the call's own column says only whether any is known.
                    column(call)[:] = np.fmax.reduce(found) if call.value.results else found
            for root, result in zip(self.roots, results, strict=True):
                result[start:stop] = column(root)

        in_chunks(run_chunk, rows, self.chunk)
        return results


class _Calls:
    """Runs call nodes on the rows that need them, once for each distinct row of arguments."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._lock = pool, Lock()
        self._seen: dict[Term, dict[bytes, float]] = {}

    def run(self, term: Term, needed: Column, args: list[Column]) -> Column:
        if term.value.strict:
            for arg in args:
                needed &= arg == arg
        if term.value.batch and needed.all():
            return np.asarray(term.value.batch(*args))
        work = term.value.batch or (lambda *columns: self._each(term, columns))
        if args and needed.all():
            return np.asarray(work(*args))
        result = np.full(
            (term.value.results, len(needed)) if term.value.results else len(needed), nan
        )
        if needed.any():
            result[..., needed] = work(*(arg[needed] for arg in args))
        return result

    def _each(self, term: Term, args: Sequence[Column]) -> Column:
        rows = np.stack(args or [np.zeros(1)], axis=1)
        key_type = np.dtype((np.void, rows.shape[1] * 8))
        keys = rows.view(np.int64 if rows.shape[1] == 1 else key_type)
        distinct, back = np.unique(keys.ravel(), return_inverse=True)
        names = distinct.view(key_type).tolist()
        with self._lock:
            seen = self._seen.setdefault(term, {})
            new = [index for index, name in enumerate(names) if name not in seen]
            columns = distinct.view(float).reshape(len(distinct), -1)[new].T
            values = [
                self._pool.decoded(column) if arg.sort == "thing" else column.tolist()
                for arg, column in zip(term.args[1:], columns, strict=False)
            ]
            for index, *row in zip(new, *values, strict=True):
                value = term.value.function(*row)
                if term.value.results and isinstance(value, float):
                    value = [nan] * term.value.results
                seen[names[index]] = self._pool.code(value) if term.sort == "thing" else value
            return np.array([seen[name] for name in names], float)[back].T
