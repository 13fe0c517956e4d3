"""Terms over columns, by whichever driver is quicker for the number of rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from zhice import accel
from zhice.expr.codegen import row_function
from zhice.expr.indexing import with_indexes
from zhice.expr.tape import Column, Pool, Tape
from zhice.expr.terms import Term, ordered

_SECONDS_A_TERM, _SECONDS_A_ROW = 2e-8, 1e-6


class Program:
    """A column of numbers, of truths, or of a pool's codes for each root."""

    def __init__(self, roots: Sequence[Term]) -> None:
        self.roots = roots
        self._order = ordered(roots)
        self.inputs = [term for term in self._order if term.op == "input"]
        self._things = [t.value for t in self._order if t.is_constant and t.sort == "thing"]
        self._rows_so_far = 0
        self._seconds = _SECONDS_A_ROW + _SECONDS_A_TERM * len(self._order)
        self._seconds += sum(term.value.seconds for term in self._order if term.op == "call")

    def new_pool(self) -> Pool:
        return Pool(self._things)

    def run(
        self, inputs: Mapping[str, Column], rows: int, pool: Pool, *, expected_rows: int = 0
    ) -> list[Column]:
        """`expected_rows` is the size of the whole job, if these rows are one batch of it."""
        # Counting earlier rows too, many small tables end up compiled like one large one.
        self._rows_so_far += rows
        if rows > 16 and accel.pays(max(self._rows_so_far, expected_rows) * self._seconds):
            return self.tape.run(inputs, rows, pool)
        return self.run_rows(inputs, rows, pool)

    def run_rows(self, inputs: Mapping[str, Column], rows: int, pool: Pool) -> list[Column]:
        given = [inputs[term.value].astype(float) for term in self.inputs]
        values = [
            pool.decoded(column) if term.sort == "thing" else column.tolist()
            for term, column in zip(self.inputs, given, strict=True)
        ]
        results = list(map(self._function, *values)) if values else [self._function()] * rows
        columns = zip(*results, strict=True) if rows else [()] * len(self.roots)
        return [
            np.array(
                list(map(pool.code, column)) if root.sort == "thing" else column,
                np.int8 if root.sort == "truth" else float,
            )
            for root, column in zip(self.roots, columns, strict=True)
        ]

    @cached_property
    def tape(self) -> Tape:
        roots = with_indexes(self.roots, self._order, self._things)
        return Tape(roots, ordered(roots), self._things)

    @cached_property
    def _function(self) -> Callable[..., tuple[Any, ...]]:
        return row_function(self.roots, [term.value for term in self.inputs])
