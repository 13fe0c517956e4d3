"""Terms: a graph of operators over inputs and constants, in which equal parts are shared."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from math import nan
from typing import Any, Literal, NamedTuple

from zhice.expr import operators as ops
from zhice.expr.operators import Operator

# A thing is any hashable value that is not a number: a text, or a list held as a tuple.
Sort = Literal["number", "truth", "thing"]

FLAGS_IN_A_NUMBER = 52


class Call(NamedTuple):
    """Work that the tape cannot do, such as a text function, a lookup or a model.

    `function` takes one row's values. In a table it runs once for each distinct row, unless
    `batch` takes whole columns of numbers. A `strict` call is unknown if any argument is.

    A call with `results` gives that many numbers at once: `function` a sequence, or NaN for none,
    and `batch` an array with a row for each. `seconds` is about what one row costs in plain Python.
    A call that is unknown `blames` its unknown arguments, unless it has no need of them.
    """

    function: Callable[..., Any]
    batch: Callable[..., Any] | None = None
    strict: bool = True
    results: int = 0
    seconds: float = 0.0
    blames: bool = True

    def __call__(self, *args: Any) -> Any:
        if self.strict:
            for arg in args:
                if arg != arg:
                    return nan
        return self.function(*args)


class Term:
    """A "constant" or "input" with its `value` or name, a "call", or an operator on `args`.

    A call's `value` is its `Call`, and its first argument is false in the rows that do not need it.
    An "item" is one of a call's several results, and its `value` says which.
    """

    __slots__ = ("args", "op", "sort", "sure", "value")

    def __init__(self, op: Operator | str, args: tuple[Term, ...], sort: Sort, value: Any) -> None:
        self.op, self.args, self.sort, self.value = op, args, sort, value
        self.sure = op == "constant" and value == value  # Never unknown, as far as can be told.
        if op is ops.fill or op in ops.KEEP_KNOWN:
            deciding = args[1:] if op is ops.fill else args
            self.sure = all(arg.sure or arg.sort == "truth" for arg in deciding)

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"


NAN = Term("constant", (), "number", nan)
TRUTHS = NEVER, MAYBE, ALWAYS = [Term("constant", (), "truth", truth) for truth in range(3)]


class Graph:
    """Builds terms, folding constants and sharing repeats. The terms outlive it."""

    def __init__(self) -> None:
        self._made: dict[object, Term] = {}

    def terms(self) -> list[Term]:
        """All that was built, each term after its arguments."""
        return [NAN, *TRUTHS, *self._made.values()]

    def constant(self, value: Any) -> Term:
        if isinstance(value, int | float):
            return self._term("constant", (), "number", float(value)) if value == value else NAN
        return self._term("constant", (), "thing", value)

    def input(self, name: str, sort: Sort) -> Term:
        return self._term("input", (), sort, name)

    def apply(self, op: Operator, *operands: Term | float) -> Term:
        args = tuple([a if isinstance(a, Term) else self.constant(a) for a in operands])
        gives_truth = op.__annotations__["return"] is ops.Truth
        if args[0].is_constant:
            if all(arg.is_constant for arg in args):
                value = op(*[arg.value for arg in args])
                return TRUTHS[value] if gives_truth else self.constant(value)
            if op in ops.MIRRORS:  # The tape reads a constant quickest from the last place.
                op, args = ops.MIRRORS[op], args[::-1]
        if gives_truth:
            return self._simplified(op, args) or self._term(op, args, "truth")
        if args[0] is ALWAYS and op in (ops.choose, ops.choose_near, ops.gate):
            return args[-1]
        return self._term(op, args, "thing" if any(a.sort == "thing" for a in args) else "number")

    def call(self, call: Call, args: Iterable[Term], sort: Sort, where: Term = ALWAYS) -> Term:
        return self._term("call", (where, *args), sort, call)

    def results(self, call: Call, args: Iterable[Term], where: Term = ALWAYS) -> list[Term]:
        """A term for each number of a call that has several `results`. It runs once for all."""
        whole = self.call(call, args, "number", where)
        return [self._term("item", (whole,), "number", index) for index in range(call.results)]

    def fold(self, op: Operator, terms: Iterable[Term], empty: Term = NAN) -> Term:
        """An associative operator over any number of terms, as a tree that stays shallow."""
        level = list(terms) or [empty]
        while len(level) > 1:
            pairs = [self.apply(op, a, b) for a, b in zip(level[::2], level[1::2], strict=False)]
            level = pairs + level[2 * len(pairs) :]
        return level[0]

    def known(self, term: Term) -> Term:
        if term.sort != "truth":
            return self.apply(ops.known, term)
        return self.apply(ops.surely, self.apply(ops.either, term, self.apply(ops.negation, term)))

    def only_if(self, condition: Term, term: Term) -> Term:
        """The term where the condition is true, and unknown elsewhere."""
        return self.apply(ops.choose, condition, NAN, term)

    def pick(
        self, flags: Sequence[Term], build: Callable[..., Any], extra: Sequence[Term] = ()
    ) -> Term:
        """The thing `build(indices of the true flags, *extra)`; unknown if any flag is."""
        masks = {}
        for word, start in enumerate(range(0, len(flags), FLAGS_IN_A_NUMBER)):
            some = flags[start : start + FLAGS_IN_A_NUMBER]
            bits = (self.apply(ops.gate, flag, 2.0**bit) for bit, flag in enumerate(some))
            masks[word] = self.fold(ops.plus, bits)
        return self.unpack(masks, build, extra)

    def unpack(
        self, masks: Mapping[int, Term], build: Callable[..., Any], extra: Sequence[Term] = ()
    ) -> Term:
        """As `pick`, for flags that are already the bits of some numbered words."""
        words = sorted(masks)
        call = Call(partial(_unpack, build, words), strict=False)
        return self.call(call, [*(masks[word] for word in words), *extra], "thing")

    def _simplified(self, op: Operator, args: tuple[Term, ...]) -> Term | None:
        if op is ops.both or op is ops.either:
            neutral, decisive = (ALWAYS, NEVER) if op is ops.both else (NEVER, ALWAYS)
            if decisive in args:
                return decisive
            if neutral in args or args[0] is args[1]:
                return args[1] if args[0] is neutral else args[0]
        return args[0].args[0] if op is ops.negation and args[0].op is op else None

    def _term(
        self, op: Operator | str, args: tuple[Term, ...], sort: Sort, value: Any = None
    ) -> Term:
        key = op, args, value
        term = self._made.get(key)
        if term is None:
            term = self._made[key] = Term(op, args, sort, value)
        return term


def _unpack(build: Callable[..., Any], words: Sequence[int], *args: Any) -> Any:
    indices = []
    for word, mask in zip(words, args, strict=False):
        if mask != mask:
            return nan
        bits = int(mask)
        while bits:
            indices.append(word * FLAGS_IN_A_NUMBER + (bits & -bits).bit_length() - 1)
            bits &= bits - 1
    return build(indices, *args[len(words) :])


def ordered(roots: Iterable[Term]) -> list[Term]:
    """The terms that the roots need, each after its arguments and close to its first use."""
    done: dict[Term, None] = {}
    stack = list(roots)[::-1]
    while stack:
        term = stack[-1]
        # A chain of rules is entered from its far end, so that conditions are not kept waiting.
        args = term.args[::-1] if term.op not in CHOICES else (term.args[0], *term.args[:0:-1])
        if waiting := [arg for arg in args if arg not in done]:
            stack += waiting
        else:
            done[stack.pop()] = None
    return list(done)


CHOICES = (ops.choose, ops.choose_near)


def evaluate(order: Iterable[Term], inputs: Mapping[str, Any]) -> dict[Term, Any]:
    """The value of every term, by the plainest means. Explanations read these."""
    values: dict[Term, Any] = {}
    for term in order:
        if not isinstance(term.op, str):
            values[term] = term.op(*[values[arg] for arg in term.args])
        elif term.op == "call":
            needed, *args = (values[arg] for arg in term.args)
            values[term] = term.value(*args) if needed != ops.FALSE else nan
        elif term.op == "item":
            whole = values[term.args[0]]
            values[term] = nan if isinstance(whole, float) else whole[term.value]
        else:
            values[term] = term.value if term.op == "constant" else inputs.get(term.value, nan)
    return values
