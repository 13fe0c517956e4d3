"""The block interpreter: one compiled loop nest that runs any tape over any rows.

Its source is written from the operator table, so it is compiled once for all knowledge bases.
An instruction is an opcode and four (address, moves) pairs: a result and three operands. An
address that moves is a column, read at the block's first row; one that does not is a register.

A truth is a byte, and byte j of a block's word i belongs to row 64 j + i. Loops that turn numbers
into truths, or back, then work on 64-bit lanes throughout, which is three times as fast.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zhice.accel import Kernel
from zhice.expr.inline import template
from zhice.expr.operators import OPERATORS, Operator, Truth

BLOCK = 512
_WORDS = BLOCK // 8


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
    *parameters, gives_truth = (kind is Truth for kind in op.__annotations__.values())
    mixed = len({*parameters, gives_truth}) > 1
    number = f"numbers[a# + uint64(j * {_WORDS}) + i]" if mixed else "numbers[a# + i]"
    truth = "words[a# // eight + i] >> 8 * j & 255" if mixed else "truths[a# + i]"
    result, *operands = (
        (truth if is_truth else number).replace("#", str(place))
        for place, is_truth in enumerate([gives_truth, *parameters])
    )
    call = (
        f"op{OPCODES[op, constant]}({', '.join([*operands[:-1], 'k'] if constant else operands)})"
    )
    each_word = f"for i in range(uint64({_WORDS})):"
    if not mixed:
        loop = [f"for i in range(uint64({BLOCK})):", f" {result} = {call}"]
    elif gives_truth:
        loop = [each_word, " word = 0", " for j in range(8):", f"  word |= {call} << 8 * j"]
        loop += [" words[a0 // eight + i] = word"]
    else:
        loop = ["for j in range(8):", f" {each_word}", f"  {result} = {call}"]
    lines = [f"if opcode == {OPCODES[op, constant]}:", *(f" {line}" for line in loop), " continue"]
    return "".join(f"\n            {line}" for line in lines)


def in_row_order(truths: NDArray[np.int8]) -> NDArray[np.int8]:
    """Whole blocks of truths, from the order in which the machine keeps them."""
    return truths.reshape(-1, _WORDS, 8).transpose(0, 2, 1).ravel()


@cache
def machine() -> Kernel[Callable[..., None]]:
    """`run(code, constants, numbers, truths, rows)`, with one constant for each instruction."""
    source = f"""
def run(code, constants, numbers, truths, rows):
    # Unsigned indices need no check for wrapping, so the loops vectorise.
    words, eight = truths.view(int64), uint64(8)
    for row in range(0, rows, {BLOCK}):
        for at in range(len(code)):
            opcode, k = code[at, 0], constants[at]
            a0 = uint64(code[at, 1] + code[at, 2] * row)
            a1 = uint64(code[at, 3] + code[at, 4] * row)
            a2 = uint64(code[at, 5] + code[at, 6] * row)
            a3 = uint64(code[at, 7] + code[at, 8] * row)
            {"".join(_branch(*form) for form in _FORMS)}
"""
    scope: dict[str, Any] = {"__name__": __name__, "uint64": np.uint64, "int64": np.int64}
    scope |= {f"op{code}": op for (op, _), code in OPCODES.items()}
    exec(compile(source, __file__, "exec"), scope)  # Numba caches only what has a file.
    return Kernel(scope["run"])
