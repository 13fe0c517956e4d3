"""The block interpreter: one compiled loop nest that runs any tape over any rows.

Its source is written from the operator table, so it is compiled once for all knowledge bases.
An instruction is an opcode and four (address, moves) pairs: a result and three operands. An
address that moves is a column, read at the block's first row; one that does not is a register.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from zhice.accel import Kernel
from zhice.expr.inline import template
from zhice.expr.operators import OPERATORS, Operator, Truth

BLOCK = 512


def same(a: float) -> float:
    return a


def _takes_constant(op: Operator) -> bool:
    *parameters, _ = op.__annotations__.values()
    return len(parameters) > 1 and parameters[-1] is float and template(op) is not None


# Each operator, and for the quick ones a second form whose last operand is a single constant.
_FORMS: list[tuple[Operator, bool]] = [(same, True), *((op, False) for op in OPERATORS)]
_FORMS += [(op, True) for op in OPERATORS if _takes_constant(op)]
OPCODES = {form: code for code, form in enumerate(_FORMS)}


def _branch(op: Operator, constant: bool) -> str:
    *parameters, result = (
        "truths" if t is Truth else "numbers" for t in op.__annotations__.values()
    )
    operands = [f"{memory}[a{n} + i]" for n, memory in enumerate(parameters, 1)]
    if constant:
        operands[-1] = "k"
    return f"""
            if opcode == {OPCODES[op, constant]}:
                for i in range(block):
                    {result}[a0 + i] = {op.__name__}({", ".join(operands)})
                continue"""


@cache
def machine() -> Kernel[Callable[..., None]]:
    """`run(code, constants, numbers, truths, rows)`, with one constant for each instruction."""
    source = f"""
def run(code, constants, numbers, truths, rows):
    block = uint64({BLOCK})  # Unsigned indices need no check for wrapping, so loops vectorise.
    for row in range(0, rows, {BLOCK}):
        for at in range(len(code)):
            opcode, k = code[at, 0], constants[at]
            a0 = uint64(code[at, 1] + code[at, 2] * row)
            a1 = uint64(code[at, 3] + code[at, 4] * row)
            a2 = uint64(code[at, 5] + code[at, 6] * row)
            a3 = uint64(code[at, 7] + code[at, 8] * row)
            {"".join(_branch(*form) for form in _FORMS)}
"""
    scope: dict[str, Any] = {"__name__": __name__, "uint64": np.uint64}
    scope |= {op.__name__: op for op, _ in _FORMS}
    exec(compile(source, __file__, "exec"), scope)  # Numba caches only what has a file.
    return Kernel(scope["run"])
