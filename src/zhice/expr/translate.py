"""Expressions to typed terms. Checking and translating are one pass, so they cannot disagree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from datetime import date
from itertools import pairwise
from typing import cast

from zhice.errors import KnowledgeError, did_you_mean, listing
from zhice.expr import operators as ops
from zhice.expr import terms
from zhice.expr.functions import CONTAINS, FUNCTIONS, as_text, called
from zhice.expr.graded import FROM_CRISP, Norms, joined
from zhice.expr.measures import DEGREE_FUNCTIONS, MEASURES, as_degree, measured, membership
from zhice.expr.rows import aggregated
from zhice.expr.terms import ALWAYS, NAN, Graph, Term
from zhice.expr.typed import (
    BOOL,
    DATE,
    NUMBER,
    TEXT,
    Typed,
    among,
    compare,
    constant,
    first_of,
)
from zhice.language import show
from zhice.language.expressions import ORDERINGS
from zhice.language.names import Scope, names_in
from zhice.language.syntax import (
    Apply,
    Bands,
    Call,
    Chain,
    Expr,
    Field,
    Literal,
    Name,
    Range,
    Set,
    Word,
    parts_of,
)
from zhice.language.types import EVIDENCE, NODE, constant_of, mistake, noun
from zhice.tables import Domain

_ARITHMETIC = {"+": ops.add, "-": ops.subtract, "*": ops.multiply, "/": ops.divide}
_LITERALS = {float: NUMBER, int: NUMBER, bool: BOOL, str: TEXT, date: DATE}
_FUNCTIONS = (*FUNCTIONS, "known", "so_far", "text", *MEASURES, *DEGREE_FUNCTIONS)

# The result of an expression with a mistake in it. What contains it reports nothing more.
BROKEN = Typed(NAN, Domain("number"))


def _sound(*parts: Typed) -> None:
    if any(part is BROKEN for part in parts):
        raise KnowledgeError([])


class Translator:
    """Translates against the names that are `defined` so far, and reports mistakes to the scope.

    `meanings` keeps each node's result, for explanations. `needed` is false in the cases that
    have no use for what is being translated, so that they are spared its calls. `norms` join
    graded conditions.
    """

    def __init__(self, scope: Scope) -> None:
        self.scope, self.graph = scope, Graph()
        self.defined: dict[str, Typed] = {}
        self.meanings: dict[Expr, Typed] = {}
        self.needed, self.norms = ALWAYS, Norms()
        self._under = {self.norms: self}

    def under(self, norms: Norms) -> Translator:
        """The translator that joins graded conditions by these norms. It has its own meanings."""
        if norms not in self._under:
            self._under[norms] = other = copy(self)
            other.norms, other.meanings = norms, {}
        return self._under[norms]

    def has_function(self, name: str) -> bool:
        return name in _FUNCTIONS

    def sound(self, expr: Expr, wanted: Domain | None = None, *, ranged: bool = False) -> Typed:
        """`typed`, but a mistake, once it is reported, raises an empty KnowledgeError."""
        _sound(result := self.typed(expr, wanted, ranged=ranged))
        return result

    def typed(self, expr: Expr, wanted: Domain | None = None, *, ranged: bool = False) -> Typed:
        """The expression, which must be of the `wanted` kind, and in its range if `ranged`."""
        try:
            result = self.meanings.get(expr)
            if result is None or isinstance(expr, Literal | Word):
                result = self._translate(expr, wanted, ranged)
            if wanted and result is not BROKEN and noun(result.domain) != noun(wanted):
                message = f"expected {noun(wanted)}, but {show(expr)} is {noun(result.domain)}"
                raise mistake("type-mismatch", expr.span, message, _mend(expr, result, wanted))
        except KnowledgeError as error:
            self.scope.errors += error.diagnostics
            result = BROKEN
        self.meanings[expr] = result
        return result

    def condition(self, expr: Expr, grade: str = "") -> Term:
        """A rule's condition: a truth, or a degree in the rule's calculus."""
        try:
            return self._degree(expr, self.typed(expr), grade)
        except KnowledgeError as error:
            self.scope.errors += error.diagnostics
            return NAN if grade else terms.MAYBE

    def _degree(self, expr: Expr, typed: Typed, grade: str) -> Term:
        _sound(typed)
        if grade and typed.grade == grade:
            return typed.term
        if typed.domain.kind != "bool":
            what = f"a {typed.grade}" if typed.grade else noun(typed.domain)
            message = f"expected true or false, but {show(expr)} is {what}"
            raise mistake("type-mismatch", expr.span, message, _mend(expr, typed, BOOL))
        if not grade:
            return typed.term
        degree = self.graph.apply(FROM_CRISP[grade], typed.term)
        # A graded conclusion that is unknown must not pass for mere lack of evidence.
        for source in self._graded_sources(expr):
            sure = [self.graph.known(term) for term in (typed.term, source)]
            degree = self.graph.apply(ops.choose, self.graph.fold(ops.either, sure), source, degree)
        return degree

    def _graded_sources(self, expr: Expr) -> Iterator[Term]:
        """The graded conclusions that an expression reads, itself or through any `let`."""
        waiting, seen = list(names_in(expr)), set()
        for name in waiting:
            if name in self.defined and name not in seen:
                seen.add(name)
                symbol, typed = self.scope.symbols[name], self.defined[name]
                if symbol.type is None:
                    waiting += symbol.reads
                elif symbol.type.kind in ("fuzzy", EVIDENCE, NODE) or (
                    typed.grade and symbol.role != "input"
                ):
                    yield typed.term

    def _translate(self, expr: Expr, wanted: Domain | None, ranged: bool) -> Typed:
        if self.scope.lookup and (found := self.scope.lookup(self, expr)):
            return cast(Typed, found)
        match expr:
            case Name(name):
                return self._name(name, expr, wanted)
            case Literal() | Word():
                domain = wanted or _LITERALS[type(getattr(expr, "value", ""))]
                return constant(self.graph, constant_of(expr, domain, ranged=ranged), domain)
            case Apply("and" | "or" | "not" as op, args):
                return self._logical(op, args)
            case Apply("->" | "<->" as op, args):
                a, b = (self.condition(arg) for arg in args)
                ways, apply = [(a, b), (b, a)] if op == "<->" else [(a, b)], self.graph.apply
                holds = (apply(ops.either, apply(ops.negation, p), q) for p, q in ways)
                return Typed(self.graph.fold(ops.both, holds), BOOL)
            case Field(whole, name):
                fields = self.sound(whole).fields or {}
                if name not in fields:
                    hint = did_you_mean(name, fields, f"use {listing(fields, 'or')}" * bool(fields))
                    raise mistake(
                        "unknown-name", expr.span, f"{show(whole)} has no field {name!r}", hint
                    )
                return fields[name]
            case Apply("-" | "^" as op, args):
                operands = [part.term for part in self._all(args, NUMBER)]
                return Typed(
                    self.graph.apply(ops.power if op == "^" else ops.negative, *operands), NUMBER
                )
            case Apply("in" | "not in" | "is" | "is not" as op, (subject, collection)):
                typed = self.sound(subject)
                if degree := membership(self, typed, op, collection):
                    return degree
                test = self._member(_single(typed.observed or typed, subject), subject, collection)
                return Typed(self.graph.apply(ops.negation, test) if "not" in op else test, BOOL)
            case Apply("<" | "<=" | ">" | ">=" | "==" | "!=" as op, (left, right)):
                return self._comparison(op, left, right)
            case Apply("=", args):
                hint = "write 'is' before a value, or '==' between expressions"
                raise mistake("syntax", expr.span, "'=' does not compare", hint)
            case Chain(signs, args):
                first, *rest = (part.term for part in self._all(args, NUMBER))
                for sign, operand in zip(signs, rest, strict=True):
                    first = self.graph.apply(_ARITHMETIC[sign], first, operand)
                return Typed(first, NUMBER)
            case Call():
                return aggregated(self, expr) or self._call(expr)
            case Bands():
                return self._bands(expr, wanted, ranged)
        raise mistake(
            "not-for-cases", expr.span, f"{show(expr)} has no meaning in a rule about cases"
        )

    def _all(self, exprs: Sequence[Expr], wanted: Domain) -> list[Typed]:
        parts = [self.typed(expr, wanted) for expr in exprs]
        _sound(*parts)
        return parts

    def _name(self, name: str, expr: Expr, wanted: Domain | None) -> Typed:
        if name in self.scope.symbols:
            return self.defined.get(name, BROKEN)  # Only a cycle leaves it undefined.
        is_value = wanted and name in wanted.declared
        hint = f"that is a value: write 'is {show(expr)}', or quote it" if is_value else ""
        self.scope.undefined(name, expr.span, hint)
        return BROKEN

    def _logical(self, op: str, args: Sequence[Expr]) -> Typed:
        parts = [self.typed(arg) for arg in args]
        grade = next((part.grade for part in parts if part.grade), "")
        if op == "and" and grade == "probability":  # A crisp part gates all, however it is grouped.
            args = [leaf for arg in args for leaf in _conjuncts(arg)]
            parts = [self.typed(arg) for arg in args]
        degrees = [self.condition(arg, grade) for arg in args]
        _sound(*parts)
        if grade:
            return joined(self.graph, self.norms, op, parts, degrees)
        if op == "not":
            return Typed(self.graph.apply(ops.negation, *degrees), BOOL)
        return Typed(self.graph.fold(ops.both if op == "and" else ops.either, degrees), BOOL)

    def _comparison(self, op: str, left: Expr, right: Expr) -> Typed:
        # A constant takes its type from the other side.
        first, second = (right, left) if isinstance(left, Literal) else (left, right)
        known = _single(self.typed(first), first)
        wanted = None if known is BROKEN else known.domain
        if wanted and op in ORDERINGS:
            wanted = _ordered(known, first)
        _sound(known, self.typed(second, wanted))
        return Typed(compare(self.graph, op, self.meanings[left], self.meanings[right]), BOOL)

    def _member(self, subject: Typed, expr: Expr, collection: Expr) -> Term:
        domain, graph = subject.domain, self.graph
        if isinstance(collection, Range):
            return self._within(subject, _ordered(subject, expr), collection)
        if not isinstance(collection, Set | Literal | Word):
            items = self.typed(collection, Domain("list"))
            _sound(items)
            if noun(Domain(items.domain.item)) != noun(domain):
                raise mistake("type-mismatch", expr.span, f"that list does not hold {noun(domain)}")
            return called(graph, CONTAINS, [items, subject], BOOL, ALWAYS).term
        members = list(collection.args) if isinstance(collection, Set) else [collection]
        if domain.kind == "list":
            raise mistake(
                "type-mismatch", expr.span, f"{show(expr)} is a list", "write VALUE in LIST"
            )
        is_rest = domain.other and "other" not in domain.declared
        listed = [m for m in members if not (is_rest and isinstance(m, Word) and m.text == "other")]
        self._all(listed, domain)
        test = among(
            graph, subject, [constant_of(member, domain, ranged=False) for member in listed]
        )
        if len(listed) < len(members):
            unlisted = graph.apply(ops.negation, among(graph, subject, domain.values))
            test = graph.apply(ops.either, test, unlisted)
        return test

    def _within(self, subject: Typed, domain: Domain, bounds: Range) -> Term:
        ends = [(">=", bounds.low), ("<" if bounds.below_high else "<=", bounds.high)]
        given = {op: end for op, end in ends if end}
        limits = self._all(list(given.values()), domain)
        values = [limit.term.value for limit in limits if limit.term.is_constant]
        if len(values) == 2 and values[0] > values[1]:
            raise mistake(
                "empty-range", bounds.span, "this range is empty", "put the lower end first"
            )
        tests = (
            compare(self.graph, op, subject, end) for op, end in zip(given, limits, strict=True)
        )
        return self.graph.fold(ops.both, tests)

    def _bands(self, bands: Bands, wanted: Domain | None, ranged: bool) -> Typed:
        subject = self.typed(bands.subject)
        _sound(subject)
        signs, limits, results = zip(*bands.bands, strict=True)
        bounds = self._all(limits, _ordered(subject, bands.subject))
        values = []
        for result in (*results, bands.otherwise):
            word = Word(result.name, span=result.span) if isinstance(result, Name) else result
            is_value = isinstance(word, Word) and wanted and word.text in wanted.declared
            values.append(self.typed(word if is_value else result, wanted, ranged=ranged))
            _sound(_single(values[-1], result))
            wanted = wanted or _kind_of(values[0].domain)
        rising = signs[0][0] == "<"
        reaches = [(b.term.value, ("=" in s) == rising) for s, b in zip(signs, bounds, strict=True)]
        for index, (before, reach) in enumerate(pairwise(reaches), 1):
            fixed = bounds[index].term.is_constant and bounds[index - 1].term.is_constant
            beyond = not fixed or (reach > before if rising else reach < before)
            if signs[index][0] != signs[0][0] or not beyond:
                hint = "let the bounds rise with '<' and '<=', or fall with '>' and '>='"
                raise mistake(
                    "bad-bands", limits[index].span, "this band overlaps an earlier one", hint
                )
        tests = [compare(self.graph, s, subject, b) for s, b in zip(signs, bounds, strict=True)]
        term = first_of(self.graph, list(zip(tests, values, strict=False)), values[-1])
        same = all(value.domain == values[0].domain for value in values)
        return Typed(term, values[0].domain if same and ranged else _kind_of(values[0].domain))

    def _call(self, call: Call) -> Typed:
        name, graph = call.name, self.graph
        if name in _FUNCTIONS and name not in FUNCTIONS:
            _check_count(call, 1, 1)
            if name in MEASURES:
                return measured(self, call)
            return self._about(name, call.args[0], self.sound(call.args[0]))
        if name not in FUNCTIONS:
            if name in self.scope.excused:
                return BROKEN
            hint = did_you_mean(name, _FUNCTIONS)
            raise mistake("unknown-name", call.span, f"there is no function {name!r}", hint)
        function = FUNCTIONS[name]
        takes, gives = function.takes, function.gives
        _check_count(call, function.least or len(takes), 0 if function.any_number else len(takes))
        if name in ("min", "max") and self.typed(call.args[0]).domain.kind == "date":
            takes, gives = (DATE,), DATE
        if name == "concat":
            args = [as_text(graph, _single(self.typed(arg), arg), self.needed) for arg in call.args]
        else:
            args = [self.typed(a, takes[min(n, len(takes) - 1)]) for n, a in enumerate(call.args)]
        _sound(*args)
        if isinstance(function.build, terms.Call):
            return called(graph, function.build, args, gives, self.needed)
        return Typed(function.build(graph, *(arg.term for arg in args)), gives)

    def _about(self, name: str, expr: Expr, argument: Typed) -> Typed:
        if name == "text":
            return as_text(self.graph, _single(argument, expr), self.needed)
        if name in DEGREE_FUNCTIONS:
            is_truth = argument.domain.kind == "bool"
            return as_degree(self, name, argument if is_truth else self.sound(expr, NUMBER))
        if name == "known":
            return Typed(self.graph.known(argument.given or argument.term), BOOL)
        if argument.so_far is None:
            raise mistake("type-mismatch", expr.span, f"{show(expr)} is not a sum or a list")
        return Typed(argument.so_far, argument.domain)


def _conjuncts(expr: Expr) -> list[Expr]:
    is_joint = isinstance(expr, Apply) and expr.op == "and"
    return [leaf for arg in parts_of(expr) for leaf in _conjuncts(arg)] if is_joint else [expr]


def _single(typed: Typed, expr: Expr) -> Typed:
    """The value, which must not be a record."""
    if typed.fields:
        message = f"{show(expr)} is a record, and not one value"
        raise mistake("type-mismatch", expr.span, message, _mend(expr, typed, NUMBER))
    return typed


def _kind_of(domain: Domain) -> Domain:
    return NUMBER if domain.numeric else Domain(domain.kind, item=domain.item)


def _ordered(typed: Typed, expr: Expr) -> Domain:
    """The domain of the bounds that a value can be compared with."""
    if not typed.domain.numeric and typed.domain.kind != "date":
        message = f"only numbers and dates have an order, and {show(expr)} is {noun(typed.domain)}"
        raise mistake("type-mismatch", expr.span, message, "write 'is' or 'in {...}'")
    return _kind_of(typed.domain)


def _check_count(call: Call, least: int, most: int) -> None:
    if len(call.args) < least or 0 < most < len(call.args):
        count = str(least) if least == most else f"{least} or {most or 'more'}"
        message = f"{call.name} takes {count} argument{'s' * (count != '1')}, not {len(call.args)}"
        raise mistake("wrong-arguments", call.span, message)


def _mend(expr: Expr, found: Typed, wanted: Domain) -> str:
    if found.fields:
        first, measure = next(iter(found.fields)), next(iter(found.measures or ()), "")
        part = f"{measure}({show(expr)} is {first})" if measure else f"{show(expr)}.{first}"
        return f"read one part of it, as in '{part}{' > 0.5' * (wanted.kind == 'bool')}'"
    if wanted.kind == "bool" and found.grade and isinstance(expr, Apply):
        return f"compare it with something, as in '({show(expr)}) > 0.5'"
    if wanted.kind == "bool":
        test = (
            f"is {found.domain.values[0]}"
            if found.domain.values
            else "> 0.5"
            if found.grade
            else "> 0"
        )
        return f"compare it with something, as in '{show(expr)} {test}'"
    return "use days_between or add_days" if found.domain.kind == "date" else ""
