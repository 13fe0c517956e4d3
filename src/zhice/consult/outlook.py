"""What each term may still come to, while some inputs are open.

An open input may yet take any of its values, or be missing. So a term is settled only if no
answer can move it, and it then has the value that `decide` gives.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from math import nan
from typing import Any
from weakref import WeakKeyDictionary

from zhice.consult import ranges
from zhice.consult.ranges import ANYTHING, Range, settled
from zhice.decide.plan import Plan
from zhice.expr import operators as ops
from zhice.expr.terms import CHOICES, Term

_DEEPEST = 100
_LONG = 32  # Of a sum, or of a chain of rules.
_FALSE, _TRUE = frozenset([ops.FALSE]), frozenset([ops.TRUE])


class _TooDeep(Exception):
    """Carries a term to be worked out first, from the top of the stack."""


class Outlook:
    """Lazy, and incremental: a term is looked at again only when an input it waits for is given."""

    def __init__(self, plan: Plan) -> None:
        self.domains = {name: declared.domain for name, declared in plan.inputs.items()}
        self.names = list(plan.inputs)
        self.bits = {name: 1 << place for place, name in enumerate(self.names)}
        self.inputs: dict[str, Any] = {}
        self._given = 0
        self._ranges: dict[Term, Range] = {}
        self._shares: dict[Term, list[Term]] = {}

    def give(self, name: str, value: Any) -> None:
        """`value` is as terms hold it. The input must be open."""
        self.inputs[name] = value
        self._given |= self.bits[name]

    def supposing(self, inputs: Mapping[str, Any]) -> Outlook:
        other = copy(self)
        other.inputs, other._ranges = dict(self.inputs), dict(self._ranges)
        for name, value in inputs.items():
            other.give(name, value)
        return other

    def of(self, root: Term) -> Range:
        stack = [root]
        while True:
            try:
                found = self._range(stack[-1], 0)
            except _TooDeep as deep:
                stack.append(deep.args[0])
                continue
            if stack.pop() is root:
                return found

    def waits(self, terms: Iterable[Term]) -> list[str]:
        """The open inputs that the terms wait for, each term's most pressing one first."""
        found: dict[str, None] = {}
        for _, waits, first in map(self.of, terms):
            if first:
                found[self.names[first.bit_length() - 1]] = None
                found |= {name: None for name, bit in self.bits.items() if waits & bit}
        return list(found)

    def _range(self, term: Term, depth: int) -> Range:
        found = self._ranges.get(term)
        if found is not None and not found[1] & self._given:
            return found
        if depth > _DEEPEST:
            raise _TooDeep(term)
        op, depth = term.op, depth + 1
        if op is ops.both or op is ops.either:
            decisive = _FALSE if op is ops.both else _TRUE
            found = self._range(term.args[0], depth)
            if found[0] != decisive:
                second = self._range(term.args[1], depth)
                found = second if second[0] == decisive else ranges.applied(term, (found, second))
        elif op == "constant":
            found = settled(term.value)
        elif op == "input":
            found = self._input(term.value)
        elif op in CHOICES:
            found = self._chain(term, depth)
        elif op is ops.settle:  # Its first operand only traces what is missing.
            bounds = [self._range(arg, depth) for arg in term.args[1:]]
            found = ranges.applied(term, [settled(ops.UNKNOWN), *bounds])
        elif (op is ops.plus or op is ops.add) and len(shares := self._shares_of(term)) > _LONG:
            found = ranges.total(op, [self._range(share, depth) for share in shares])
        else:
            found = ranges.applied(term, [self._range(arg, depth) for arg in term.args])
        self._ranges[term] = found
        return found

    def _shares_of(self, total: Term) -> list[Term]:
        if total not in self._shares:
            shares, link = [], total
            while link.op is total.op:
                link, share = link.args
                shares.append(share)
            self._shares[total] = [link, *reversed(shares)]
        return self._shares[total]

    def _input(self, name: str) -> Range:
        if name in self.inputs:
            return settled(self.inputs[name])
        domain, bit = self.domains[name], self.bits[name]
        listed = (0.0, 1.0) if domain.kind == "bool" else () if domain.other else domain.values
        if listed:
            return frozenset([*listed, nan]), bit, bit
        return ranges.interval(domain.low, domain.high, True), bit, bit

    def _chain(self, link: Term, depth: int) -> Range:
        """Rules in order, as far as the first that is sure to apply."""
        op, all_live = link.op, True
        pending: list[tuple[Term, Range, Range]] = []
        rest: Range | None = None
        while rest is None and link.op is op:
            condition = self._range(link.args[0], depth)
            if condition[0] == _TRUE:
                rest = self._range(link.args[2], depth)
            elif condition[0] != _FALSE:
                value = self._range(link.args[2], depth)
                all_live = all_live and ops.TRUE in condition[0]
                if all_live and pending and value[0] != pending[0][2][0] and _is_long(link):
                    rest = ANYTHING, 0, 0  # It is not settled, whatever the others say.
                pending.append((link, condition, value))
            link = link.args[1]
        rest = rest or self._range(link, depth)
        for link, condition, value in reversed(pending):
            rest = ranges.applied(link, (condition, rest, value))
        return rest


_BLANKS: WeakKeyDictionary[Plan, Outlook] = WeakKeyDictionary()


def outlook_of(plan: Plan, inputs: Mapping[str, Any]) -> Outlook:
    """The outlook before any answer is worked out once for a base, and each case starts from it."""
    if plan not in _BLANKS:
        blank = Outlook(plan)
        for name in plan.outputs:
            blank.of(plan.defined[name].term)
        _BLANKS[plan] = blank
    return _BLANKS[plan].supposing(inputs)


def _is_long(link: Term) -> bool:
    for _ in range(_LONG):
        if link.op not in CHOICES:
            return False
        link = link.args[1]
    return True
