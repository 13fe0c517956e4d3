"""Terms as short-circuit Python.

A truth is a pair of plain tests, one for "holds" and one for "fails", so unknowns cost nothing
where there are none. A knowledge base reaches the source only through `repr` of a float or a str.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from zhice.expr.inline import template
from zhice.expr.operators import FALSE, TRUE, UNKNOWN, Operator
from zhice.expr.terms import CHOICES, Term, ordered

# Past these an expression gets a variable: Python's parser nests only so deep.
_DEEPEST, _LONGEST = 24, 1500


class Code(NamedTuple):
    """An expression; for a truth, the test that it holds. A variable or constant has depth 0.

    `spends` are the variables that nothing reads after it.
    """

    text: str
    fails: str = ""
    depth: int = 0
    sure: bool = False
    spends: tuple[str, ...] = ()

    @property
    def known(self) -> str:
        return "True" if self.sure else f"({self.text} == {self.text})"

    @property
    def truth(self) -> str:
        return f"({TRUE} if {self.text} else {FALSE} if {self.fails} else {UNKNOWN})"


class Writer:
    """The lines that work out some roots, given a variable for each input."""

    def __init__(self, roots: Sequence[Term], variables: dict[str, str]) -> None:
        self.lines: list[str] = []
        self.scope: dict[str, Any] = {"nan": math.nan, "math": math}
        self._names: dict[int, str] = {}
        self._spare: list[str] = []  # Few variables, used again, make shorter and quicker code.
        self._code: dict[Term, Code] = {}
        order = ordered(roots)
        self._uses = Counter(arg for term in order for arg in term.args) + Counter(roots)
        self._links = {
            term.args[1]
            for term in order
            if term.op in CHOICES and term.args[1].op is term.op and self._uses[term.args[1]] == 1
        }
        for term in order:
            if term.op == "input":
                self._code[term] = Code(variables[term.value])
            elif term not in self._links:
                self._code[term] = self._write(term)
        self.results = [self._variable(self._code[root]) for root in roots]

    def refer(self, value: object) -> str:
        """A name by which the code can reach any object."""
        name = self._names.setdefault(id(value), f"g{len(self._names)}")
        self.scope[name] = value
        return name

    def function(self, parameters: str, before: Sequence[str], result: str) -> Callable[..., Any]:
        body = "\n ".join([*before, *self.lines, f"return {result}"])
        exec(compile(f"def run({parameters}):\n {body}", "<knowledge base>", "exec"), self.scope)
        run: Callable[..., Any] = self.scope["run"]
        return run

    def _write(self, term: Term) -> Code:
        if term.op == "constant":
            return self._constant(term)
        if term.op in CHOICES and term.args[1] in self._links:
            return self._chain(term)
        args = [self._code[arg] for arg in term.args]
        if term.op == "item":
            whole = args[0].text
            code = Code(f"(nan if type({whole}) is float else {whole}[{term.value}])", depth=1)
            return self._variable(code, lasting=True) if self._uses[term] > 1 else code
        if isinstance(term.op, str):
            call = f"{self.refer(term.value)}({', '.join(arg.text for arg in args[1:])})"
            return self._variable(
                Code(f"nan if {args[0].fails} else {call}", depth=1), lasting=True
            )
        code = self._applied(term.op, args)._replace(sure=term.sure)
        shared = self._uses[term] > 1
        large = code.depth > _DEEPEST or len(code.text) + len(code.fails) > _LONGEST
        if large or (shared and term.sort != "truth"):
            return self._variable(code, lasting=shared)
        return code._replace(spends=()) if shared else code

    def _constant(self, term: Term) -> Code:
        value = term.value
        if term.sort == "truth":
            return Code(str(value == TRUE), str(value == FALSE))
        if value != value:
            return Code("nan")
        plain = type(value) is str or (type(value) is float and math.isfinite(value))
        return Code(f"({value!r})" if plain else self.refer(value), sure=True)

    def _applied(self, op: Operator, args: list[Code]) -> Code:
        form = template(op, tuple(arg.sure for arg in args))
        if form is None:
            texts = [arg.truth if arg.fails else arg.text for arg in args]
            text, fails = f"{self.refer(op)}({', '.join(texts)})", ""
        else:
            # A truth is cheaper to test again, and stop early, than to store.
            for index, arg in enumerate(args):
                if form.repeats[index] and not arg.fails:
                    args[index] = self._variable(arg)
            text, fails = form.text.format(*args), form.fails.format(*args)
        spends = tuple(name for arg in args for name in arg.spends)
        return Code(text, fails, 1 + max(arg.depth for arg in args), spends=spends)

    def _chain(self, head: Term) -> Code:
        """Rules in order, leaving at the first that holds. Open ones are weighed afterwards."""
        name, link = f"t{len(self.lines)}", head
        self.lines += ["open = []", "while True:"]
        while link is head or link in self._links:
            condition, value = self._code[link.args[0]], self._code[link.args[2]]
            self.lines += [
                f" if not {condition.fails}:",
                f"  {name} = {value.text}",
                f"  if {condition.text}: break",
                f"  open.append({name})",
            ]
            link = link.args[1]
        self.lines += [
            f" {name} = {self._code[link].text}",
            " break",
            f"while open: {name} = {self.refer(head.op)}({UNKNOWN}, {name}, open.pop())",
        ]
        return Code(name)

    def _variable(self, code: Code, *, lasting: bool = False) -> Code:
        if not code.depth:
            return code
        name = f"t{len(self.lines)}"
        if code.fails:
            self.lines += [f"{name} = {code.text}", f"{name}f = {code.fails}"]
            return Code(name, f"{name}f")
        self._spare += reversed(code.spends)
        name = self._spare.pop() if self._spare and not lasting else name
        self.lines.append(f"{name} = {code.text}")
        return Code(name, sure=code.sure, spends=() if lasting else (name,))


def row_function(roots: Sequence[Term], inputs: Sequence[str]) -> Callable[..., tuple[Any, ...]]:
    """A function from these inputs, by position, to the value of each root."""
    variables = {name: f"x{index}" for index, name in enumerate(inputs)}
    writer = Writer(roots, variables)
    results = "".join(f"{code.truth if code.fails else code.text}, " for code in writer.results)
    return writer.function(", ".join(variables.values()), [], f"({results})")
