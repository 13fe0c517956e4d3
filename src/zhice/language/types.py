"""Declared types, and the constants that belong to them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from math import inf

from zhice.errors import Diagnostic, KnowledgeError, Span, did_you_mean, listing
from zhice.fuzzy.mamdani import METHODS
from zhice.fuzzy.norms import AGGREGATIONS, CONJUNCTIONS, DISJUNCTIONS
from zhice.language.printer import show
from zhice.language.syntax import (
    Column,
    Declaration,
    Expr,
    FuzzyTerm,
    Hedged,
    Literal,
    Range,
    Setting,
    Word,
)
from zhice.tables import Domain, Value, read_cell, show_cell

_DOMAINS = {
    "number": Domain("number"),
    "integer": Domain("integer"),
    "bool": Domain("bool"),
    "date": Domain("date"),
    "text": Domain("text"),
    "sum": Domain("number"),
    "list": Domain("list"),
    "certainty": Domain("number", low=-1.0, high=1.0, yes_no=(1.0, -1.0)),
    "probability": Domain("number", low=0.0, high=1.0, yes_no=(1.0, 0.0)),
    "fuzzy": Domain("number"),
}
NODE, EVIDENCE = "chance of", "evidence over"
WEIGHTED = ("weighted_average", "weighted_sum")
_GRADED = ("certainty", "probability", "fuzzy")
# The settings that name a choice: the types of conclusion that have each, and what it can be.
_CHOICES = {
    "conjunction": ((*_GRADED, EVIDENCE), tuple(CONJUNCTIONS)),
    "disjunction": ((*_GRADED, EVIDENCE), tuple(DISJUNCTIONS)),
    "implication": (("fuzzy",), tuple(CONJUNCTIONS)),
    "aggregation": (("fuzzy",), tuple(AGGREGATIONS)),
    "method": (("fuzzy",), (*METHODS, *WEIGHTED)),
}
MAX_RESOLUTION = 1_000_000
_NOUNS = {"number": "a number", "integer": "a number", "bool": "true or false", "date": "a date"}
_NOUNS |= {"text": "text", "list": "a list", "record": "a record"}


@dataclass(frozen=True, slots=True)
class Type:
    """`kind` is the declared keyword, which also names the calculus that combines its rules.

    `universe` is a declared range that does not confine: that of a fuzzy conclusion, or of an input
    whose numbers `outside` it are "allowed" or "clamped".
    """

    kind: str
    domain: Domain
    default: Value | None = None
    places: int | None = None
    required: bool = False
    threshold: float | None = None
    prior: float | None = None
    conjunction: str = "min"
    disjunction: str = ""  # The conjunction's dual, unless it is given.
    implication: str = "min"
    aggregation: str = ""
    method: str = ""
    resolution: int | None = None
    outside: str = ""
    universe: tuple[float, float] = (-inf, inf)
    terms: tuple[FuzzyTerm, ...] = ()


def noun(domain: Domain) -> str:
    """What messages call a value of this domain. Domains with one noun can be compared."""
    return _NOUNS[domain.kind]


def mistake(code: str, span: Span, message: str, hint: str = "") -> KnowledgeError:
    return KnowledgeError([Diagnostic(code, span, message, hint)])


def spelled(constant: Literal | Word) -> str:
    """A constant as a value of a text type: `007` stays `007`."""
    if isinstance(constant, Word):
        return constant.text
    return constant.spelled or show_cell(constant.value)


def is_unknown(value: Expr | None, domain: Domain) -> bool:
    """Whether this is the bare word `unknown`, in a type that has no such value."""
    return isinstance(value, Word) and value.text == "unknown" and "unknown" not in domain.declared


def constant_of(constant: Expr, domain: Domain, *, ranged: bool = True) -> Value:
    """The value of a constant in a domain. One that is only compared need not be `ranged`."""
    if not isinstance(constant, Literal | Word):
        raise mistake("type-mismatch", constant.span, "expected a constant here")
    if isinstance(constant, Hedged):
        message = f"'{constant.hedges[0]}' applies only to a fuzzy term"
        raise mistake("type-mismatch", constant.span, message, "quote a value of many words")
    if domain.kind == "text":
        text = spelled(constant)
        unlisted_is_meant = domain.other and isinstance(constant, Literal)
        if not domain.values or text in domain.declared or unlisted_is_meant:
            return text
        values = [str(value) for value in domain.values]
        hint = did_you_mean(text, values[:1000], f"use {listing(values, 'or')}")
        raise mistake("unknown-value", constant.span, f"{text!r} is not a declared value", hint)
    value = constant.value if isinstance(constant, Literal) else constant.text
    if type(value) is int:
        value = float(value)
    if type(value) is not {"bool": bool, "date": date}.get(domain.kind, float):
        hint = "compare with another name by '=='" if isinstance(constant, Word) else ""
        hint = "write true or false" if domain.kind == "bool" else hint
        message = f"expected {noun(domain)}, but found {show(constant)}"
        raise mistake("type-mismatch", constant.span, message, hint)
    if ranged or domain.values:
        try:
            read_cell(value, domain)
        except ValueError as error:
            raise mistake("unknown-value", constant.span, str(error)) from None
    return value


def declared_type(declaration: Declaration, errors: list[Diagnostic]) -> Type:
    """The type that a declaration gives. Its mistakes are added to `errors`."""
    kind = declaration.kind
    if kind == "table":
        return Type(kind, _table(declaration, errors))
    result = Type(kind, _DOMAINS.get(kind) or _choices(declaration, errors))
    if declaration.role == "input" and kind in ("sum", "list", "fuzzy", EVIDENCE):
        what = {"fuzzy": "fuzzy, but a number can have terms", EVIDENCE: "evidence: rules build it"}
        message = f"an input cannot be {what.get(kind, f'a {kind}: rules build one')}"
        errors.append(Diagnostic("bad-declaration", declaration.span, message))
        result = Type("number", _DOMAINS["number"])
    seen: set[str] = set()
    for part in (declaration.range, *declaration.settings):
        try:
            if isinstance(part, Range):
                result = replace(result, domain=_ranged(result, part))
            elif part:
                result = with_setting(result, part, declaration.role, seen)
        except KnowledgeError as error:
            errors += error.diagnostics
    if problem := _lack(result, declaration, seen):
        errors.append(Diagnostic("bad-declaration", declaration.span, *problem))
    if kind == "fuzzy" or result.outside:
        universe = result.domain.low, result.domain.high
        result = replace(result, domain=Domain(result.domain.kind), universe=universe)
    return replace(result, terms=declaration.terms if result.domain.numeric else ())


def _lack(declared: Type, declaration: Declaration, seen: set[str]) -> tuple[str, str] | None:
    """What is wrong with a declaration as a whole, and how to mend it."""
    if declared.kind == "probability" and "prior" not in seen:
        return "a probability needs its prior", "add 'prior 0.1'"
    if declaration.terms and not declared.domain.numeric:
        return "only a number has terms", "remove them"
    if declaration.other and declared.kind != "one of":
        return f"'{declared.kind}' must list all its values", "remove 'or other'"
    return None


def domains_of(columns: Iterable[Column], errors: list[Diagnostic]) -> dict[str, Domain | None]:
    domains: dict[str, Domain | None] = {}
    for column in columns:
        if column.name in domains:
            message = f"there is already a column {column.name!r}"
            errors.append(Diagnostic("duplicate-name", column.span, message))
        declared = Declaration("input", (), column.kind, column.values, range=column.range)
        domains[column.name] = declared_type(declared, errors).domain if column.kind else None
    return domains


def _table(declaration: Declaration, errors: list[Diagnostic]) -> Domain:
    domains = domains_of(declaration.columns, errors)
    if not domains or None in domains.values() or declaration.settings or declaration.range:
        message = "a table takes columns with types, and nothing else"
        hint = "write it as 'table(item: text, qty: integer)'"
        errors.append(Diagnostic("bad-declaration", declaration.span, message, hint))
    return Domain("text", columns=tuple((n, d or Domain("text")) for n, d in domains.items()))


def _choices(declaration: Declaration, errors: list[Diagnostic]) -> Domain:
    texts = [spelled(value) for value in declaration.values]
    counts = Counter(texts)
    for text, value in dict(zip(texts, declaration.values, strict=True)).items():
        if counts[text] > 1:
            errors.append(Diagnostic("duplicate-name", value.span, f"{text!r} is listed twice"))
    numbers = [getattr(value, "value", None) for value in declaration.values]
    amounts = tuple(float(n) for n in numbers if isinstance(n, float | int) and n is not bool(n))
    codes = any(text[:1] == "0" and text[1:2].isdigit() for text in texts)
    if len(amounts) < len(texts) or declaration.other or codes or declaration.kind != "one of":
        return Domain("text", tuple(counts), declaration.other)
    return Domain("integer" if all(n.is_integer() for n in amounts) else "number", amounts)


def _ranged(base: Type, bounds: Range) -> Domain:
    if base.kind not in ("number", "integer", "date", "fuzzy"):
        raise mistake("bad-declaration", bounds.span, f"the type '{base.kind}' takes no range")

    def end(bound: Expr | None, otherwise: float) -> float:
        value = constant_of(bound, base.domain, ranged=False) if bound else otherwise
        return float(value.toordinal() if isinstance(value, date) else value)

    low, high = end(bounds.low, base.domain.low), end(bounds.high, base.domain.high)
    if low > high or (low == high and bounds.below_high):
        raise mistake("empty-range", bounds.span, "this range is empty", "put the lower end first")
    return replace(base.domain, low=low, high=high, below_high=bounds.below_high)


def with_setting(base: Type, setting: Setting, role: str, seen: set[str]) -> Type:
    """The type with one more setting, which must not be among those `seen`."""
    name, concluded = setting.name, role != "input"
    if name in seen:
        raise mistake("bad-declaration", setting.span, f"'{name}' is given twice")
    seen.add(name)
    match name, setting.value:
        case "required", _ if role == "output":
            return replace(base, required=True)
        case "default", Literal() | Word() as value if not (
            base.kind in (NODE, EVIDENCE)
            or (concluded and base.kind in ("sum", "list", "certainty", "probability"))
        ):
            return replace(
                base, default=constant_of(value, base.domain, ranged=base.kind != "fuzzy")
            )
        case "places", Literal() | Word() as value if concluded and (
            base.domain.kind == "number" or base.kind in (NODE, EVIDENCE)
        ):
            places = constant_of(value, Domain("integer", low=0, high=15))
            return replace(base, places=int(places))  # type: ignore[arg-type]
        case "threshold", Literal() | Word() as value if concluded and base.kind in (
            "certainty",
            "fuzzy",
        ):
            return replace(base, threshold=number_in(value, 0, 1))
        case "prior", Literal() | Word() as value if base.kind == "probability":
            if not 0 < (prior := number_in(value, -inf, inf)) < 1:
                raise mistake("unknown-value", value.span, "a prior lies strictly between 0 and 1")
            return replace(base, prior=prior)
        case "resolution", Literal() | Word() as value if base.kind == "fuzzy":
            cells = constant_of(value, Domain("integer", low=1, high=MAX_RESOLUTION))
            return replace(base, resolution=int(cells))  # type: ignore[arg-type]
        case "outside", Literal() | Word() as value if base.kind == "fuzzy" or (
            not concluded and base.kind == "number"
        ):
            ways = Domain("text", ("allowed", "clamped"))
            return replace(base, outside=str(constant_of(value, ways)))
        case _, Literal() | Word() as value if (
            concluded and name in _CHOICES and base.kind in _CHOICES[name][0]
        ):
            return replace(base, **{name: constant_of(value, Domain("text", _CHOICES[name][1]))})  # type: ignore[arg-type]
    message = f"'{name}' does not apply to {'an' if role[0] in 'io' else 'a'} {role} {base.kind}"
    raise mistake("bad-declaration", setting.span, message, "remove it")


def number_in(constant: Expr, low: float, high: float) -> float:
    """A constant that must be a number in this range."""
    return float(constant_of(constant, Domain("number", low=low, high=high)))  # type: ignore[arg-type]
