"""Comparisons and arithmetic over variables, as terms of the one operator table."""

from __future__ import annotations

from zhice.errors import KnowledgeError
from zhice.expr import operators as ops
from zhice.expr import terms
from zhice.expr.translate import BROKEN, Translator
from zhice.expr.typed import BOOL, DATE, NUMBER, TEXT, Typed, compare, from_storage, to_storage
from zhice.language.expressions import ORDERINGS
from zhice.language.names import Scope
from zhice.language.syntax import Apply, Expr, Literal, Name, Range, Set, Variable, Word
from zhice.language.types import mistake
from zhice.relations.clauses import Formula, Var, variables
from zhice.relations.schema import constant
from zhice.tables import Domain

_ANY = Domain("text", other=True)  # Of a variable whose use does not show its kind.
_TEXT_ORDER = terms.Call(lambda a, b: float((a > b) - (a < b)))


def view_of(domain: Domain) -> str:
    return "any" if domain is _ANY else "number" if domain.numeric else domain.kind


class Formulas(Translator):
    """For one rule. A variable has its column's type, or else the type that each use calls for.

    `standing_for` gives the variable that holds an aggregate or a field.
    """

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self.domains: dict[Var, Domain] = {}
        self.computed: set[Var] = set()
        self.standing_for: dict[Expr, Var] = {}
        self._inputs: dict[str, tuple[Var, str]] = {}

    def formula(self, expr: Expr, result: Var | None = None, into: Domain | None = None) -> Formula:
        """A test, or the value of `result`, which goes `into` a column."""
        typed = self.typed(expr, into if result else BOOL)
        if typed is BROKEN:
            raise KnowledgeError([])
        if typed.domain.kind == "list":
            raise mistake("type-mismatch", expr.span, "a fact cannot hold a list")
        term = to_storage(self.graph, typed) if result else typed.term
        inputs = {t.value: self._inputs[t.value] for t in terms.ordered([term]) if t.op == "input"}
        kind = "text" if typed.domain is _ANY else view_of(typed.domain)
        if result:
            self.domains.setdefault(result, Domain(kind))  # type: ignore[arg-type]
            self.computed.add(result)
        return Formula(term, inputs, expr, result, kind)

    def variable(self, expr: Expr) -> Var | None:
        return Var(expr.name) if isinstance(expr, Variable) else self.standing_for.get(expr)

    def typed(self, expr: Expr, wanted: Domain | None = None, *, ranged: bool = False) -> Typed:
        if wanted and expr in self.meanings and self.meanings[expr].domain is _ANY:
            del self.meanings[expr]
        return super().typed(expr, wanted, ranged=ranged)

    def _translate(self, expr: Expr, wanted: Domain | None, ranged: bool) -> Typed:
        if variable := self.variable(expr):
            return self._view(variable, self.domains.get(variable) or wanted or _ANY)
        match expr:
            case Name("_"):
                raise mistake("unbound-variable", expr.span, "'_' has no value to compute with")
            case Name(name):
                return super()._translate(Word(name, span=expr.span), wanted, ranged)
            case Apply("=", args):
                return self._comparison("==", *args)
            case Apply("in" | "not in" | "is" | "is not" as op, (subject, members)):
                if self._open(subject) and isinstance(members, Set | Literal | Word):
                    listed = members.args if isinstance(members, Set) else [members]
                    tests = (self._is(subject, member) for member in listed)
                    test = self.graph.fold(ops.either, tests)
                    return Typed(self._negated(test, "not" in op), BOOL)
                if self._open(subject) and isinstance(members, Range):
                    ends = [e for e in (members.low, members.high) if e and not self._open(e)]
                    self.typed(subject, self.typed(ends[0]).domain if ends else NUMBER)
        return super()._translate(expr, wanted, ranged)

    def _open(self, expr: Expr) -> bool:
        """Whether this is a variable that may hold values of any kind."""
        return (variable := self.variable(expr)) is not None and variable not in self.domains

    def _input(self, variable: Var, view: str) -> terms.Term:
        self._inputs[name := f"{view} {variable.name}"] = variable, view
        return self.graph.input(name, "thing" if view in ("any", "text") else "number")

    def _view(self, variable: Var, domain: Domain) -> Typed:
        term = from_storage(self.graph, self._input(variable, view_of(domain)), domain)
        return Typed(term, domain, exact=variable not in self.computed)

    def _negated(self, test: terms.Term, negated: bool) -> terms.Term:
        return self.graph.apply(ops.negation, test) if negated else test

    def _is(self, subject: Expr, other: Expr) -> terms.Term:
        """Equality that is false, and not unknown, between values of two kinds."""
        if self._open(other):
            views = [self.typed(side, _ANY) for side in (subject, other)]
            return compare(self.graph, "==", *views)
        if (known := self.typed(other)) is BROKEN:
            raise KnowledgeError([])
        viewed = self._view(self.variable(subject) or Var(""), known.domain)
        test = compare(self.graph, "==", viewed, known)
        return self.graph.apply(ops.both, self.graph.known(viewed.term), test)

    def _comparison(self, op: str, left: Expr, right: Expr) -> Typed:
        first, second = (right, left) if isinstance(left, Name) else (left, right)
        if op in ORDERINGS and all(map(self._unordered, (left, right))):
            return Typed(self._in_any_order(op, left, right), BOOL)
        if self._open(left) or self._open(right):
            subject, other = (left, right) if self._open(left) else (right, left)
            if op not in ORDERINGS:
                return Typed(self._negated(self._is(subject, other), op == "!="), BOOL)
            domain = self.typed(other).domain
            if not domain.numeric and domain.kind != "date" and constant(other) is not None:
                message = "expected a number, a date or a variable to compare with"
                raise mistake("type-mismatch", other.span, message, "a variable starts with '?'")
            self.typed(subject, domain)
        return super()._comparison(op, *((left, right) if op in ORDERINGS else (first, second)))

    def _unordered(self, expr: Expr) -> bool:
        variable = self.variable(expr)
        return variable is not None and self.domains.get(variable, TEXT).kind == "text"

    def _in_any_order(self, op: str, left: Expr, right: Expr) -> terms.Term:
        """Two variables compare if they are both numbers, both dates or both text."""
        graph, pair = self.graph, variables(map(self.variable, (left, right)))
        tests = [
            compare(graph, op, self._view(pair[0], domain), self._view(pair[1], domain))
            for domain in (NUMBER, DATE)
        ]
        texts = [self._input(variable, "text") for variable in pair]
        sign = Typed(graph.call(_TEXT_ORDER, texts, "number"), NUMBER, True)
        tests.append(compare(graph, op, sign, Typed(graph.constant(0), NUMBER, True)))
        return graph.fold(ops.either, (graph.apply(ops.surely, test) for test in tests))
