"""A written condition to lists of simple conditions, with hidden relations for its nested parts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from math import prod
from typing import Any

from zhice.errors import KnowledgeError, Span, did_you_mean, listing
from zhice.expr.functions import FUNCTIONS
from zhice.language import show
from zhice.language.names import Scope
from zhice.language.syntax import (
    Apply,
    Call,
    Chain,
    Expr,
    Field,
    Literal,
    Name,
    Over,
    Rule,
    Variable,
    parts_of,
    walk,
)
from zhice.language.types import mistake
from zhice.relations.clauses import (
    HIDDEN,
    Absent,
    Atom,
    Clause,
    Condition,
    Fold,
    Same,
    Var,
    unbound,
    variables,
)
from zhice.relations.correlated import packing, sieve, sifting
from zhice.relations.formulas import Formulas, view_of
from zhice.relations.schema import Schema, constant
from zhice.relations.values import Row
from zhice.tables import Domain

MAX_ALTERNATIVES, MAX_CONDITIONS = 256, 80
_AGGREGATES = ("count", "sum", "min", "max")
_serial = count(1)


def hidden(what: str) -> str:
    return f"{HIDDEN}{what} {next(_serial)}"


def mentioned(*exprs: Expr) -> dict[Var, None]:
    return {Var(p.name): None for expr in exprs for p in walk(expr) if isinstance(p, Variable)}


class Body:
    """One alternative of a condition. `outer` is the body that it is nested in.

    `degrees` are the certainties of its graded atoms; the least is the certainty of the whole.
    """

    def __init__(self, formulas: Formulas, outer: Body | None) -> None:
        self.formulas, self.outer = formulas, outer
        self.conditions: list[Condition] = []
        self.visible: set[Var] = set(outer.visible) if outer else set()
        self.degrees: list[Expr] = []


class Reading:
    """Reads the conditions of one rule or goal. Their hidden relations' rules go to `clauses`.

    `dependents` gives the relations that follow from the rule's conclusion.
    """

    def __init__(
        self,
        schemas: Mapping[str, Schema],
        scope: Scope,
        clauses: list[Clause],
        rule: Rule,
        dependents: Callable[[], Collection[str]] = tuple,
    ) -> None:
        self.dependents = dependents
        self.schemas, self.scope, self.clauses, self.rule = schemas, scope, clauses, rule

    def bodies(self, expr: Expr, outer: Body | None = None, *, graded: bool = False) -> list[Body]:
        return [self._body(parts, outer, graded) for parts in self._alternatives(expr)]

    def schema(self, call: Call) -> Schema:
        if call.name in self.schemas:
            return self.schemas[call.name]
        if call.name in self.scope.excused:
            raise KnowledgeError([])
        if any(isinstance(arg, Over) for arg in call.args):
            message, hint = f"{call.name} is not an aggregate", f"use {listing(_AGGREGATES, 'or')}"
            raise mistake("unknown-name", call.span, message, hint)
        shown = [name for name in self.schemas if not name.startswith(HIDDEN)]
        hint = did_you_mean(call.name, shown, f"declare it: 'relation {call.name}(...)'")
        raise mistake("unknown-name", call.span, f"there is no relation {call.name!r}", hint)

    def arguments(self, call: Call, schema: Schema, body: Body, *, whole: bool = False) -> Row:
        """A value, a variable or None for each column. A `whole` atom is a fact: it has no None."""
        places = zip(schema.places(call, whole=whole), schema.domains.values(), strict=False)
        args = tuple(expr and self.value(expr, body, domain) for expr, domain in places)
        if whole and None in args:
            hint = "match the fact in the condition, and use its variable here"
            raise mistake("unbound-variable", call.span, "'_' gives no value to a fact", hint)
        return args

    def value(self, expr: Expr, body: Body, domain: Domain | None = None) -> Any:
        """A constant, or the variable that holds the expression's value."""
        if isinstance(expr, Name) and expr.name == "_":
            return None
        if (fixed := constant(expr, domain)) is not None:
            return fixed
        self._hoist(expr, body)
        if not (variable := body.formulas.variable(expr)):
            variable = Var(hidden("value"))
            body.conditions.append(body.formulas.formula(expr, variable, domain))
        elif domain and view_of(body.formulas.domains.get(variable, domain)) != view_of(domain):
            body.formulas.formula(expr, variable, domain)  # Reports the mismatch.
        return variable

    def checked(self, body: Body, wanted: Iterable[Any] = ()) -> tuple[Condition, ...]:
        """The conditions, once it is sure that they give every variable a value."""
        if len(body.conditions) > MAX_CONDITIONS:
            message = f"this has more than the limit of {MAX_CONDITIONS} conditions"
            raise mistake("too-large", self.rule.span, message, "give a part its own relation")
        if lacking := unbound(body.conditions, wanted):
            name = max(lacking, key=lambda variable: not variable.name.startswith(HIDDEN)).name
            hint = "match it in a relation outside any 'not' or aggregate, or write '_' for it"
            raise mistake("unbound-variable", self._span_of(name), f"nothing binds ?{name}", hint)
        return tuple(body.conditions)

    def _span_of(self, name: str) -> Span:
        written = [self.rule.condition, *(effect.target for effect in self.rule.effects)]
        parts = (part for expr in written for part in walk(expr) if isinstance(part, Variable))
        return next((part.span for part in parts if part.name == name), self.rule.span)

    def _is_atom(self, expr: Expr) -> bool:
        if not isinstance(expr, Call) or expr.name in self.schemas:
            return isinstance(expr, Call) and not any(isinstance(a, Over) for a in expr.args)
        return expr.name not in (*FUNCTIONS, *_AGGREGATES, "known", "text")

    def _joins(self, expr: Expr) -> bool:
        """Whether a condition is more than a test of values."""
        if isinstance(expr, Apply) and expr.op in ("and", "or", "not"):
            return any(map(self._joins, expr.args))
        return self._is_atom(expr) or (isinstance(expr, Apply) and expr.op == "=")

    def _alternatives(self, expr: Expr) -> list[list[Expr]]:
        if not isinstance(expr, Apply) or expr.op not in ("and", "or"):
            return [[expr]]
        if expr.op == "or" and not any(map(self._joins, walk(expr))):
            return [[expr]]
        parts = [self._alternatives(arg) for arg in expr.args]
        if (sum if expr.op == "or" else prod)(map(len, parts)) > MAX_ALTERNATIVES:
            message = f"this has more than the limit of {MAX_ALTERNATIVES} alternatives"
            raise mistake("too-large", expr.span, message, "give an 'or' its own relation")
        if expr.op == "or":
            return [alternative for part in parts for alternative in part]
        return [[leaf for leaves in choice for leaf in leaves] for choice in product(*parts)]

    def _body(self, parts: Sequence[Expr], outer: Body | None, graded: bool) -> Body:
        body = Body(Formulas(self.scope), outer)
        if outer:
            body.formulas.domains.update(outer.formulas.domains)
            body.formulas.computed.update(outer.formulas.computed)
        atoms: dict[Expr, Call] = {}
        for part in parts:
            inner = part.args[0] if isinstance(part, Apply) and part.op == "not" else part
            if isinstance(inner, Call) and self._is_atom(inner):
                if self.schema(inner).graded and not graded:
                    hint = f"compare it with something, as in '{show(inner)} > 0.5'"
                    raise mistake("type-mismatch", inner.span, f"{inner.name} is graded", hint)
                if inner is part or self.schema(inner).graded:
                    self._declare(atoms.setdefault(part, inner), body)
        binders = {part: self._binder(part, body) for part in parts if part not in atoms}
        # Atoms go first, and then what binds: a nested part may need them as its context.
        for part, call in atoms.items():
            atom = self._atom(call, body)
            if self.schema(call).graded:
                degree = Variable(atom.args[-1].name)
                body.degrees.append(degree if call is part else Apply("-", (degree,)))
        for part in sorted(binders, key=lambda part: not binders[part]):
            if binding := binders[part]:
                variable, value = binding
                args = variable, self.value(value, body)
                body.conditions.append(Same(args, source=part))
                if args[1] in body.formulas.domains:
                    body.formulas.domains[variable] = body.formulas.domains[args[1]]
                if args[1] in body.formulas.computed:
                    body.formulas.computed.add(variable)
            else:
                body.conditions.append(self._test(part, body))
        return body

    def _declare(self, call: Call, body: Body) -> None:
        schema = self.schema(call)
        for arg, domain in zip(schema.places(call), schema.domains.values(), strict=False):
            if isinstance(arg, Variable):
                body.visible.add(Var(arg.name))
                if domain:
                    body.formulas.domains.setdefault(Var(arg.name), domain)

    def _binder(self, part: Expr, body: Body) -> tuple[Var, Expr] | None:
        """The variable that `?x = value` gives a value to, if no atom does."""
        if isinstance(part, Apply) and part.op in ("=", "==", "is"):
            for target, value in (part.args, part.args[::-1]):
                if isinstance(target, Variable) and Var(target.name) not in body.visible:
                    body.visible.add(Var(target.name))
                    return Var(target.name), value
        return None

    def _atom(self, call: Call, body: Body) -> Atom:
        schema = self.schema(call)
        args = [*self.arguments(call, schema, body), *[None] * schema.graded]
        named = tuple(Var(hidden("any")) if arg is None else arg for arg in args)
        body.conditions.append(atom := Atom(schema.name, named, call))
        return atom

    def _test(self, part: Expr, body: Body) -> Condition:
        formulas = body.formulas
        match part:
            case Apply("not", (Call() as call,)) if self._is_atom(call):
                return Absent(call.name, self.arguments(call, self.schema(call), body), part)
            case Apply("not", (inner,)) if any(map(self._is_atom, walk(inner))):
                shared = tuple(v for v in mentioned(inner) if v in body.visible)
                name, rows = hidden("match"), dict.fromkeys(self.bodies(inner, body), shared)
                return self._nested(name, rows, shared, body, part) or Absent(name, shared, part)
            case Apply("=" | "==" | "!=" | "is" | "is not" as op, (left, right)):
                sides = [formulas.variable(side) or constant(side) for side in (left, right)]
                if None not in sides and formulas.computed.isdisjoint(sides):
                    # Given values compare exactly, so the planner may look one up by the other.
                    for domain in filter(None, map(formulas.domains.get, sides)):
                        formulas.formula(part)  # Reports a mismatch.
                        wide = domain if domain.kind == "text" else None
                        sides = [formulas.variable(s) or constant(s, wide) for s in (left, right)]
                    return Same((sides[0], sides[1]), op not in ("!=", "is not"), part)
                for key, value in ((left, right), (right, left)) if op in ("=", "==") else ():
                    if _is_key(key, value, formulas):
                        return Same((formulas.variable(key), self.value(value, body)), source=part)
        self._hoist(part, body)
        return formulas.formula(part)

    def _hoist(self, expr: Expr, body: Body) -> None:
        """Give each aggregate, field and certainty in an expression a variable."""
        formulas = body.formulas
        if expr in formulas.standing_for:
            return
        match expr:
            case Call(name, (inner,)) if name in _AGGREGATES and (
                isinstance(inner, Over) or (name == "count" and self._joins(inner))
            ):
                formulas.standing_for[expr] = self._aggregate(expr, inner, body)
            case Field(Call() as call, column):
                schema = self.schema(call)
                if column not in schema.domains:
                    hint = did_you_mean(column, schema.domains, f"it is {schema}")
                    raise mistake("unknown-name", expr.span, f"{column!r} is not a column", hint)
                atom = self._atom(schema.padded(call), body)
                found = Var(hidden("field"))
                body.conditions.append(Same((found, atom.args[list(schema.domains).index(column)])))
                formulas.standing_for[expr] = found
                if domain := schema.domains[column]:
                    formulas.domains[found] = domain
            case Call() if self._is_atom(expr):
                formulas.standing_for[expr] = self._certainty(expr, body)
            case _:
                for part in parts_of(expr):
                    self._hoist(part, body)

    def _certainty(self, call: Call, body: Body) -> Var:
        """That of a graded fact. For known arguments it is 0 if there is no such fact."""
        schema = self.schema(call)
        if not schema.graded:
            hint = "join it by 'and', or read one column, as in 'rate(?grade).apr'"
            raise mistake("type-mismatch", call.span, f"{show(call)} is not a value", hint)
        given = [arg for arg in schema.places(call) if arg and show(arg) != "_"]
        if len(given) == schema.arity and all(v in body.visible for v in mentioned(call)):
            degree, args = Var(hidden("cf")), (*self.arguments(call, schema, body), None)
            body.conditions.append(Fold(call.name, args, call, function="sum", result=degree))
        else:
            self._declare(call, body)
            degree = self._atom(call, body).args[-1]
        body.formulas.computed.add(degree)
        return degree

    def _aggregate(self, call: Call, inner: Expr, body: Body) -> Var:
        """The hidden relation has one row for each match, so equal values all count."""
        over = inner if isinstance(inner, Over) else Over(Name("each"), inner)
        condition = Apply("and", (over.rows, over.where)) if over.where else over.rows
        shared = tuple(v for v in mentioned(inner) if v in body.visible)
        nested = self.bodies(condition, body)
        own = [self._own_variables(part, shared) for part in nested]
        common = [v for v in own[0] if all(v in others for others in own)]
        name, result = hidden("match"), Var(hidden(call.name))
        wanted = Domain("number") if call.name == "sum" else None
        values = {part: self.value(over.value, part, wanted) for part in nested}
        rows = {part: (*shared, *common, 1 if v is None else v) for part, v in values.items()}
        args = (*shared, *[None] * (len(common) + 1))
        sifted = self._nested(name, rows, shared, body, call, result)
        body.conditions.append(sifted or Fold(name, args, call, function=call.name, result=result))
        body.formulas.computed.add(result)
        if call.name in ("count", "sum"):
            body.formulas.domains[result] = Domain("number")
        return result

    def _own_variables(self, body: Body, shared: Sequence[Var]) -> dict[Var, None]:
        atoms = (condition for condition in body.conditions if isinstance(condition, Atom))
        return {v: None for atom in atoms for v in variables(atom.args) if v not in shared}

    def _nested(
        self,
        name: str,
        rows: Mapping[Body, Row],
        shared: Sequence[Var],
        outer: Body,
        source: Expr,
        result: Var | None = None,
    ) -> Condition | None:
        """Define a relation by its alternatives or, if it would close a cycle, sift the matches."""
        contexts = {body: self._context(body, row) for body, row in rows.items()}
        if self._recurse(*contexts.values()) and not self._recurse(*(b.conditions for b in rows)):
            sieves = [sieve(body.conditions, shared, row) for body, row in rows.items()]
            if all(sieves):
                gathered = {Var(hidden("matches")): each for each in sieves if each}
                for variable, (own, found, _) in gathered.items():
                    keys, packed = [v for v in shared if v in found], Var(hidden("row"))
                    head = Atom(hidden("match"), (*keys, packed))
                    self.clauses.append(Clause(head, (*own, packing(found, packed)), self.rule))
                    fold = Fold(head.relation, (*keys, None), function="gather", result=variable)
                    outer.conditions.append(fold)
                return sifting(gathered, shared, source, getattr(source, "name", ""), result)
        for body, row in rows.items():
            body.conditions += contexts[body]
            self.clauses.append(Clause(Atom(name, row), self.checked(body, row), self.rule))
        return None

    def _recurse(self, *bodies: Sequence[Condition]) -> bool:
        read = {c.relation for body in bodies for c in body if isinstance(c, Atom | Absent)}
        return bool(read and read.intersection(self.dependents()))

    def _context(self, body: Body, row: Row) -> list[Condition]:
        """A nested part takes the values that it cannot find itself from the parts around it."""
        lacking = {v for v in unbound(body.conditions, row) if v in body.visible}
        around = [c for outer in _outward(body) for c in outer.conditions] if lacking else []
        near: list[Condition] = []
        # Stated relations first: a derived one might close a cycle through the negation.
        atoms = (c for c in around if isinstance(c, Atom))
        for atom in sorted(atoms, key=lambda a: self.schemas[a.relation].stated != a.relation):
            if not lacking.isdisjoint(variables(atom.args)):
                near.append(atom)
                lacking -= set(variables(atom.args))
        return around if lacking else near


def _is_key(target: Expr, value: Expr, formulas: Formulas) -> bool:
    """Whether `?m == ?n + 1` may look ?m up. One that may well be a fraction needs a tolerance."""
    variable = formulas.variable(target)
    match value:
        case Chain(("+" | "-",), (Variable(), Literal() as step)) if type(constant(step)) is int:
            kinds = ["integer", None]
        case Chain():
            kinds = ["integer"]
        case _:
            return False
    if variable is None or variable in formulas.computed:
        return False
    return getattr(formulas.domains.get(variable), "kind", None) in kinds


def _outward(body: Body) -> Iterator[Body]:
    while body.outer:
        yield (body := body.outer)
