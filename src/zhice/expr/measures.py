"""Fuzzy terms, and the functions that ask about a graded name's values, such as `belief`."""

from __future__ import annotations

from collections.abc import Collection
from math import nan
from typing import TYPE_CHECKING

from zhice.errors import KnowledgeError, ZhiceError, did_you_mean, listing
from zhice.expr.graded import DEGREE, FuzzySet, clamped, recording
from zhice.expr.typed import NUMBER, Typed, to_storage
from zhice.fuzzy.shapes import SHAPES, check_shape, hedged
from zhice.language import show
from zhice.language.syntax import Apply, Call, Chain, Expr, Hedged, Literal, Set, Word
from zhice.language.types import Type, mistake, spelled

if TYPE_CHECKING:
    from zhice.expr.translate import Translator

# Each function, and what it can be asked about.
MEASURES = {
    "belief": "a conclusion of type 'evidence over'",
    "plausibility": "a conclusion of type 'evidence over'",
    "conflict": "a conclusion of type 'evidence over'",
    "probability": "a name of type 'chance of'",
    "activation": "a fuzzy conclusion",
}
DEGREE_FUNCTIONS = ("degree", "very", "somewhat", "extremely", "seldom")


def named(collection: Expr, known: Collection[str], what: str = "value") -> list[str]:
    """The one word, or the words in braces, each of which must be known."""
    names = []
    for member in collection.args if isinstance(collection, Set) else [collection]:
        if not isinstance(member, Literal | Word):
            raise mistake("type-mismatch", member.span, f"expected a {what}, or some in braces")
        if (name := spelled(member)) not in known:
            hint = did_you_mean(name, known, f"use {listing(known, 'or')}" if known else "")
            raise mistake("unknown-value", member.span, f"{name!r} is not a declared {what}", hint)
        names.append(name)
    return names


def hedges_of(expr: Expr | None) -> tuple[str, ...]:
    return expr.hedges if isinstance(expr, Hedged) else ()


def membership(translator: Translator, subject: Typed, op: str, terms: Expr) -> Typed | None:
    """`subject is very poor`; or None, if that is a crisp test of a number."""
    measure = (subject.measures or {}).get("degree")
    first = terms.args[0] if isinstance(terms, Set) else terms
    if not measure or not (
        isinstance(first, Word) or (isinstance(first, Literal) and isinstance(first.value, str))
    ):
        return None
    degree = measure.term(translator.graph, named(terms, measure.values, "term"))
    hedges = (("not",) if "not" in op else ()) + hedges_of(terms)
    return Typed(hedged(recording(translator.graph), hedges, degree), DEGREE, grade="degree")


def as_degree(translator: Translator, name: str, argument: Typed) -> Typed:
    """A number or a truth as a degree, under the hedge of this name if it is one."""
    graph, term = translator.graph, to_storage(translator.graph, argument)
    term = term if argument.grade == "degree" else clamped(graph, term, 0, 1)
    hedges = [] if name == "degree" else [name]
    return Typed(hedged(recording(graph), hedges, term), DEGREE, grade="degree")


def measured(translator: Translator, call: Call) -> Typed:
    """`belief(fault in {line, bus})`, `conflict(fault)` and their like."""
    (argument,), name = call.args, call.name
    subject, op, values = argument, "", None
    if isinstance(argument, Apply) and argument.op in ("is", "is not", "in", "not in"):
        op, (subject, values) = argument.op, argument.args
    measure = (translator.sound(subject).measures or {}).get(name)
    if measure is None:
        message = f"{name} is asked of {MEASURES[name]}, and {show(subject)} is not one"
        raise mistake("type-mismatch", subject.span, message)
    if bool(values) != bool(measure.values) or (hedges_of(values) and name != "activation"):
        usage = f"{name}({show(subject)}{' is VALUE' * bool(measure.values)})"
        raise mistake("wrong-arguments", call.span, f"{name} cannot take that", f"write '{usage}'")
    graph, names = translator.graph, named(values, measure.values) if values else []
    if name == "activation":
        hedges = (("not",) if "not" in op else ()) + hedges_of(values)
        degree = hedged(recording(graph), hedges, measure.term(graph, names))
        return Typed(degree, DEGREE, grade="degree")
    chosen = [value for value in measure.values if (value in names) != ("not" in op)]
    return Typed(measure.term(graph, chosen), DEGREE)


def fuzzy_sets(translator: Translator, declared: Type) -> dict[str, FuzzySet]:
    """The terms of a declaration. Their mistakes go to the translator's scope."""
    sets: dict[str, FuzzySet] = {}
    for term in declared.terms:
        if term.name in sets:
            translator.scope.report("duplicate-name", term.span, f"{term.name!r} is listed twice")
        try:
            sets[term.name] = _fuzzy_set(translator, term.value)
        except KnowledgeError as error:
            translator.scope.errors += error.diagnostics
            sets[term.name] = FuzzySet("ramp", tuple(map(translator.graph.constant, (0, 1))))
    return sets


def _fuzzy_set(translator: Translator, expr: Expr) -> FuzzySet:
    height, shape = None, expr
    if isinstance(expr, Chain) and expr.ops == ("*",):
        height, shape = sorted(expr.args, key=lambda a: isinstance(a, Call) and a.name in SHAPES)
    if not isinstance(shape, Call) or translator.has_function(shape.name):
        return FuzzySet("", (translator.sound(expr, NUMBER).term,))
    args = shape.args if shape.name in SHAPES else ()
    parameters = tuple(translator.sound(arg, NUMBER).term for arg in args)
    try:
        check_shape(shape.name, [p.value if p.is_constant else nan for p in parameters])
    except ZhiceError as error:
        message, _, hint = str(error).partition("; ")
        raise mistake("bad-term", shape.span, message, hint) from None
    if height is None:
        return FuzzySet(shape.name, parameters)
    scale = translator.sound(height, DEGREE, ranged=True).term
    return FuzzySet(shape.name, parameters, clamped(translator.graph, scale, 0, 1))
