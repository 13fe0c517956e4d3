"""The problems in a knowledge base: its axioms, facts and rules, with each goal and question."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from itertools import count

from zhice.errors import Diagnostic, KnowledgeError, Source, Span, did_you_mean, listing
from zhice.language import parse_expression, show
from zhice.language import syntax as tree
from zhice.language.formulas import Sentence
from zhice.language.frames import Frame, Partition, Script
from zhice.language.printer import show_number
from zhice.language.relations import Fact, Relation
from zhice.logic.formulas import (
    FALSE,
    TRUE,
    Atom,
    Bind,
    Formula,
    Given,
    Join,
    Not,
    Problem,
    Signature,
    atoms_in,
    closed,
    joined,
)
from zhice.logic.terms import EQUALS, Term, subterms

_USUAL_VARIABLES = frozenset("xyz")


def parse_term(text: str) -> Term:
    """A term or an atom, in which `?x` is a variable.

    >>> parse_term("P(a, f(?x))")
    ('P', ('a',), ('f', 'x'))
    """

    def term(expr: tree.Expr) -> Term:
        if isinstance(expr, tree.Call):
            return (expr.name, *map(term, expr.args))
        return _Translator([]).term(expr, set())

    return term(parse_expression(Source("<term>", text)))


def problems_in(
    statements: Sequence[tree.Statement],
    *,
    facts: Mapping[str, Iterable[Sequence[object]]] | None = None,
    notice: Callable[[str], None] | None = None,
) -> list[Problem]:
    """One problem for each goal and question or, if there is none, one with no goal.

    `facts` are further rows of relations. `notice` is told of rules that cannot be axioms, and of
    names that look like slips. Raises KnowledgeError, which has every formula's mistake.
    """
    translator = _Translator(statements)
    axioms: list[Given] = []
    goals: list[Given] = []
    errors: list[Diagnostic] = []
    left_out: dict[tree.Statement, str] = {}
    for statement in statements:
        try:
            if given := translator.given(statement):
                (axioms if given.role == "axiom" else goals).append(given)
        except KnowledgeError as error:
            if isinstance(statement, Sentence):
                errors += error.diagnostics
            else:
                left_out[statement] = f"{_label(statement)} ({error.diagnostics[0].message})"
    if errors:
        raise KnowledgeError(errors)
    for name, rows in (facts or {}).items():
        if name not in translator.graded:
            axioms += [translator.row(name, row, number) for number, row in enumerate(rows, 1)]
    if notice:
        if left_out:
            notice(f"not used as axioms: {listing(left_out.values(), most=4)}")
        for message in (*translator.warnings.values(), *_unheard_of(axioms, goals)):
            notice(message)
    shared = _symbols(axioms) if left_out else set()

    def problem(goal: Given | None = None) -> Problem:
        spoken_of = shared | _symbols([goal] if goal else [])
        missed = [_label(s) for s in left_out if not spoken_of.isdisjoint(_concluded(s))]
        return Problem(axioms, goal, missed)

    return [problem(goal) for goal in goals] or [problem()]


def _symbols(givens: Iterable[Given]) -> set[str]:
    inside = subterms(atom for given in givens for atom in atoms_in(given.formula))
    return {term[0].rstrip("\0") for term in inside if type(term) is tuple}


def _concluded(statement: tree.Statement) -> list[str]:
    """The names that a statement says something of. A production only changes what is stated."""
    match statement:
        case tree.Rule(effects=effects):
            return [e.target.name for e in effects if e.verb not in ("add", "remove")]
        case Fact(atom):
            return [atom.name]
        case Frame(link=link, slots=slots):
            return [link, *(slot.name for slot in slots)]
        case Script(name, scenes=scenes):
            return [name.name, *(scene.name for scene in scenes)]
        case Partition(formula=formula):
            return [part.name for part in tree.walk(formula) if isinstance(part, tree.Call)]
    assert isinstance(statement, tree.Let | Relation)
    return [statement.name.name]


def _label(statement: tree.Statement) -> str:
    if isinstance(statement, tree.Rule):
        return statement.label
    if isinstance(statement, Sentence):
        role = statement.role
        return (
            f"{role} {statement.name}"
            if statement.name
            else f"the {role} at {statement.span.place}"
        )
    return f"the {type(statement).__name__.lower()} at {statement.span.place}"


def _unheard_of(axioms: list[Given], goals: list[Given]) -> Iterable[str]:
    """A predicate that only a goal uses, and that is spelled almost like one that axioms use."""
    known = {atom[0] for axiom in axioms for atom in atoms_in(axiom.formula)}
    for goal in goals:
        for name in sorted({atom[0] for atom in atoms_in(goal.formula)} - known - {EQUALS}):
            if hint := did_you_mean(name, known):
                yield f"no axiom mentions {name!r}, which is in {goal.name}; {hint}"


def _refusal(span: Span, message: str, hint: str = "") -> KnowledgeError:
    return KnowledgeError([Diagnostic("not-first-order", span, message, hint)])


class _Translator:
    """A `scope` has the names that quantifiers bind."""

    def __init__(self, statements: Sequence[tree.Statement]) -> None:
        self.signature = Signature()
        self.warnings: dict[str, str] = {}
        relations = [s for s in statements if isinstance(s, Relation)]
        self.columns = {r.name.name: [column.name for column in r.columns] for r in relations}
        self.texts = {
            (r.name.name, c.name) for r in relations for c in r.columns if c.kind == "text"
        }
        self.graded = {r.name.name for r in relations if r.kind == "certainty"}
        declarations = [s for s in statements if isinstance(s, tree.Declaration)]
        self.graded |= {name.name for d in declarations if d.kind != "bool" for name in d.names}
        self._arities = {("predicate", name): len(names) for name, names in self.columns.items()}
        self._blanks = (f"_{number}" for number in count(1))
        self._role = "rule"

    def given(self, statement: tree.Statement) -> Given | None:
        self._role = statement.role if isinstance(statement, Sentence) else "rule"
        if isinstance(statement, Sentence):
            formula = self.formula(statement.formula, set())
        elif isinstance(statement, Fact):
            formula = self.formula(statement.atom, set())
        elif isinstance(statement, tree.Rule):
            conclusion = joined("and", map(self.effect, statement.effects))
            formula = Join("->", (self.formula(statement.condition, set()), conclusion))
        elif isinstance(statement, Relation) and statement.kind == "certainty":
            raise _refusal(statement.span, "its facts are graded")
        elif isinstance(statement, Frame) or (isinstance(statement, Relation) and statement.kind):
            raise _refusal(statement.span, "what it inherits can be overridden")
        elif isinstance(statement, tree.Let | Partition | Script):
            raise _refusal(statement.span, "it is not a fact or a rule")
        else:
            return None
        if self._role == "question":
            return Given(_label(statement), formula, "question")
        role = "goal" if self._role == "goal" else "axiom"
        return Given(_label(statement), closed("forall", formula), role)

    def row(self, name: str, row: Sequence[object], number: int) -> Given:
        atom = Atom((self.signature.symbol(name, "predicate", len(row)), *map(self.constant, row)))
        return Given(f"row {number} of {name}", atom)

    def effect(self, effect: tree.Effect) -> Formula:
        acts = isinstance(effect.target, tree.Call) and effect.target.name not in self.columns
        if effect.verb or effect.settings or acts or show(effect.target) == "halt":
            raise _refusal(effect.span, f"`{show(effect)}` is not a plain conclusion")
        return self.formula(effect.target, set())

    def formula(self, expr: tree.Expr, scope: Set[str]) -> Formula:
        in_rule = self._role == "rule"
        match expr:
            case tree.Literal(bool(truth)):
                return TRUE if truth else FALSE
            case tree.Apply("not" | "!=" | "is not") if in_rule:
                raise _refusal(expr.span, f"its `{expr.op}` is not classical negation")
            case tree.Apply("not", (body,)):
                return Not(self.formula(body, scope))
            case tree.Apply("and" | "or" | "->" | "<->" as op, args):
                parts = tuple(self.formula(arg, scope) for arg in args)
                return joined(op, parts) if op in ("and", "or") else Join(op, parts)
            case tree.Apply("==" | "is", (tree.Name() as subject, tree.Literal(True))) if in_rule:
                return self.formula(subject, scope)
            case tree.Apply("=" | "==" | "is" | "!=" | "is not" as op, args):
                equation = Atom((EQUALS, *(self.term(arg, scope) for arg in args)))
                return Not(equation) if op in ("!=", "is not") else equation
            case tree.Apply("in", (item, tree.Set(values))):
                left = self.term(item, scope)
                return joined("or", [Atom((EQUALS, left, self.term(v, scope))) for v in values])
            case tree.Quantified(quantifier, names, body):
                inner = self.formula(body, {*scope, *names})
                return Bind(quantifier, tuple(dict.fromkeys(names)), inner)
            case tree.Name(name) | tree.Call(name):
                if in_rule and name in self.graded:
                    raise _refusal(expr.span, f"{name} is not simply true or false")
                if in_rule and isinstance(expr, tree.Call) and name not in self.columns:
                    raise _refusal(expr.span, f"it computes `{show(expr)}`")
                return Atom(self.application(expr, "predicate", scope))
        hint = "write a predicate, such as Less(x, y), and give axioms for it"
        raise _refusal(expr.span, f"`{show(expr)}` is not a formula of first-order logic", hint)

    def term(self, expr: tree.Expr, scope: Set[str]) -> Term:
        match expr:
            case tree.Name(name) | tree.Word(name) if name in scope:
                return name
            case tree.Name("_") if self._role != "rule":
                raise _refusal(expr.span, "`_` is for rules", "bind a name with 'exists'")
            case tree.Variable() if self._role == "goal":
                hint = "bind a name with 'forall' or 'exists', or ask with 'question:'"
                raise _refusal(expr.span, f"a goal cannot leave {show(expr)} open", hint)
            case tree.Name("_"):
                return next(self._blanks)
            case tree.Variable(name):  # Where quantifiers may bind names, ?x differs from x.
                return name if self._role == "rule" else f"?{name}"
            case tree.Literal(_, spelled) if spelled.removeprefix("-").isdecimal():
                return self.constant(int(spelled))  # A float would merge long identifiers.
            case tree.Literal(value) | tree.Word(value):
                return self.constant(value)
            case tree.Name(name) | tree.Call(name):
                if (
                    isinstance(expr, tree.Name)
                    and name in _USUAL_VARIABLES
                    and self._role != "rule"
                ):
                    message = f"no quantifier binds {name}, so it is a constant"
                    self.warnings.setdefault(name, f"{expr.span}: {message}")
                return self.application(expr, "function", scope)
        hint = "write a function, such as plus(x, y), and give axioms for it"
        raise _refusal(expr.span, f"`{show(expr)}` is not a term of first-order logic", hint)

    def constant(self, value: object) -> Term:
        if isinstance(value, str):
            return (self.signature.symbol(value, "function", 0),)
        name = show_number(value) if isinstance(value, float) else str(value).lower()
        return (self.signature.symbol(name, "value", 0),)

    def application(
        self, expr: tree.Name | tree.Call, kind: str, scope: Set[str]
    ) -> tuple[Term, ...]:
        name = expr.name
        if name in scope:
            raise _refusal(expr.span, f"{name} is a variable, so it cannot be a {kind}")
        args = self.arguments(expr, scope) if isinstance(expr, tree.Call) else []
        if kind == "function" and args and self._role == "rule":
            raise _refusal(expr.span, f"it computes `{show(expr)}`")
        # A constant may share a function's name, as `father` and `father(x)` do.
        arity = (
            self._arities.setdefault((kind, name), len(args)) if args or kind == "predicate" else 0
        )
        if arity != len(args):
            message = f"{name} takes {arity} argument{'s' * (arity != 1)}, not {len(args)}"
            raise KnowledgeError([Diagnostic("arity", expr.span, message)])
        return (self.signature.symbol(name, kind, len(args)), *args)

    def arguments(self, call: tree.Call, scope: Set[str]) -> list[Term]:
        """By position or, for a relation, by name. A rule may leave columns out."""
        columns = self.columns.get(call.name, [])
        placed: list[Term] = []
        named: dict[str, Term] = {}

        def cell(column: str, value: tree.Expr) -> Term:
            if isinstance(value, tree.Literal) and (call.name, column) in self.texts:
                return self.constant(value.spelled or str(value.value))
            return self.term(value, scope)

        for arg in call.args:
            match arg:
                case tree.Apply("=", (tree.Name(column), value)) if (
                    column in columns[len(placed) :]
                ):
                    named[column] = cell(column, value)
                case _:
                    placed.append(cell(next(iter(columns[len(placed) :]), ""), arg))
        rest = columns[len(placed) :] if named else []
        if self._role != "rule" and (absent := [c for c in rest if c not in named]):
            raise _refusal(call.span, f"{call.name} needs a value for {listing(absent)}")
        return placed + [
            named[column] if column in named else next(self._blanks) for column in rest
        ]
