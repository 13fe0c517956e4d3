"""Case rules looking facts up. A lookup is a call, so both drivers run it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from math import nan
from typing import Any

from zhice.errors import CaseError, KnowledgeError, did_you_mean, listing
from zhice.expr import terms
from zhice.expr.described import Lookup
from zhice.expr.functions import called
from zhice.expr.translate import Translator
from zhice.expr.typed import BOOL, Typed, decoded
from zhice.language import show
from zhice.language.syntax import Call, Expr, Field, Name
from zhice.language.types import mistake
from zhice.relations.formulas import view_of
from zhice.relations.memory import Memory
from zhice.relations.rulebook import Rulebook
from zhice.relations.schema import CF, Schema
from zhice.relations.values import VIEWS, Row, plain, show_value, stored, tidy
from zhice.tables import Domain, show_cell


class Lookups:
    """`loaded` are the relations that were given a table, and `open_memory` gives the facts."""

    def __init__(
        self, book: Rulebook, loaded: Sequence[str], open_memory: Callable[[], Memory]
    ) -> None:
        self._book, self._open = book, open_memory
        schemas = book.relations.items()
        clauses = (c for stratum in book.strata for c in stratum.each_clause() if c.rule)
        self._sourced = {*loaded, *(name for name, _ in book.facts)}
        self._sourced |= {clause.head.relation for clause in clauses}
        self._sourced |= {n for n, schema in schemas if schema.graded and n in book.concluded}
        self._rows: dict[str, list[Row]] = {}

    @cached_property
    def _memory(self) -> Memory:
        return self._open()

    def __call__(self, translator: Translator, expr: Expr) -> Typed | None:
        """The term of `p(x)` or `p(x).column`, or None if the expression is not a lookup."""
        call = expr.record if isinstance(expr, Field) else expr
        if not isinstance(call, Call) or call.name not in self._book.relations:
            return None
        if self._book.scope.errors:
            raise KnowledgeError([])
        schema = self._book.relations[call.name]
        if call.name not in self._sourced:
            hint = f"give it facts, a 'from', a rule, or --facts {call.name}=TABLE"
            raise mistake("empty-relation", call.span, f"{call.name} has nothing to look up", hint)
        if call.name not in self._rows:
            self._rows[call.name] = [tuple(map(stored, r)) for r in self._memory.facts(call.name)]
        rows, domains = self._rows[call.name], list(schema.domains.values())
        places = schema.places(schema.padded(call) if isinstance(expr, Field) else call)
        given = {
            place: _argument(translator, arg, domains[place], [row[place] for row in rows])
            for place, arg in enumerate(places)
            if arg and not (isinstance(arg, Name) and arg.name == "_")
        }
        views = [(place, _reader(arg.domain)) for place, arg in given.items()]
        keys = [tuple([view(row[place]) for place, view in views]) for row in rows]
        args, graph = list(given.values()), translator.graph
        if not isinstance(expr, Field) and not schema.graded:
            known = {key: [1.0] for key in keys}
            test = terms.Call(_lookup(lambda *key: float(key in known), known, 0.0, args))
            return called(graph, test, args, BOOL, translator.needed)
        column = expr.name if isinstance(expr, Field) else "cf"
        if column not in schema.domains:
            hint = did_you_mean(column, schema.domains, f"it is {schema}")
            raise mistake("unknown-name", expr.span, f"{column!r} is not a column", hint)
        values = [row[list(schema.domains).index(column)] for row in rows]
        domain = schema.domains[column] or _domain_of(values)
        field = _field(schema, keys, values, args, domain, nan if isinstance(expr, Field) else 0.0)
        typed = called(graph, terms.Call(field), args, domain, translator.needed)
        return typed._replace(exact=True, grade="certainty" if domain is CF else "")


def _domain_of(values: Sequence[Any]) -> Domain:
    """For a column with no type. One that mixes kinds is text."""
    kinds = (kind for kind in ("number", "date", "bool") if values and _all_are(kind, values))
    return Domain(next(kinds, "text"))  # type: ignore[arg-type]


def _all_are(kind: str, values: Sequence[Any]) -> bool:
    return all(viewed == viewed for viewed in map(VIEWS[kind], values))


def _reader(domain: Domain) -> Callable[[Any], Any]:
    """A stored value as a term holds it. Asked for by a text, the code 1001 is "1001"."""
    return (lambda v: show_cell(*plain([v]))) if domain.kind == "text" else VIEWS[view_of(domain)]


def _argument(translator: Translator, arg: Expr, domain: Domain | None, values: list[Any]) -> Typed:
    typed = translator.sound(arg, domain)
    view = _reader(typed.domain)
    if typed.domain.kind == "list" or (values and all(v != v for v in map(view, values))):
        message = f"no fact could match {show(arg)}: that column holds values of another type"
        raise mistake("type-mismatch", arg.span, message)
    return typed


def _field(
    schema: Schema,
    keys: Sequence[Row],
    values: Sequence[Any],
    args: Sequence[Typed],
    domain: Domain,
    otherwise: float,
) -> Callable[..., Any]:
    found: dict[Row, list[Any]] = {}
    for key, value in zip(keys, values, strict=True):
        found.setdefault(key, []).append(value)
    view = _reader(domain)
    single = {key: view(matches[0]) for key, matches in found.items() if len(matches) == 1}

    def field(*key: Any) -> Any:
        if key in single or key not in found:
            return single.get(key, otherwise)
        shown = (show_cell(decoded(part, arg.domain)) for part, arg in zip(key, args, strict=True))
        choices = listing(map(show_value, found[key]))
        raise CaseError(f"several facts of {schema.name} match {listing(shown)}, giving {choices}")

    matches = {key: list(map(view, each)) for key, each in found.items()}
    return _lookup(field, matches, otherwise, args)


def _lookup(
    run: Callable[..., Any], matches: dict[Row, list[Any]], otherwise: float, args: Sequence[Typed]
) -> Lookup:
    """A computed number is rounded as a fact's would be, so that 3 * 0.1 finds 0.3."""
    computed = [arg.domain.kind == "number" and not arg.exact for arg in args]

    def rounding(*key: Any) -> Any:
        tidied = (tidy(part) if own else part for part, own in zip(key, computed, strict=True))
        return run(*(key if key in matches else tidied))

    return Lookup(rounding if any(computed) else run, matches, otherwise)
