"""The relational part of a knowledge base, checked and translated."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from zhice.errors import KnowledgeError, did_you_mean
from zhice.language.names import Scope
from zhice.language.relations import Action, Fact, Group, Relation
from zhice.language.syntax import (
    Apply,
    Broken,
    Call,
    Chain,
    Effect,
    Expr,
    Literal,
    Name,
    Rule,
    Statement,
    Threshold,
)
from zhice.language.types import domains_of, mistake, number_in
from zhice.relations.clauses import (
    HIDDEN,
    Atom,
    Clause,
    Fold,
    Formula,
    Pattern,
    Production,
    Var,
    bound_by,
    stated_name,
    variables,
)
from zhice.relations.conditions import Body, Reading, hidden
from zhice.relations.schema import CF, FactError, Schema, constant
from zhice.relations.strata import dependents, stratify
from zhice.relations.structures import allowed_values, translated
from zhice.relations.values import Row

SWITCHES = ("enable", "disable")


class Rulebook:
    """Mistakes collect in `scope.errors`. `facts` are the stated ones, in the order written."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.scope = Scope([s for s in statements if isinstance(s, Broken)])
        self.statements = statements
        self.schemas: dict[str, Schema] = {}
        self.actions: dict[str, Schema] = {}
        self.groups = {s.name.name: s for s in statements if isinstance(s, Group)}
        self.productions: list[Production] = []
        self.facts: list[tuple[str, Row]] = []
        self.compiled: dict[object, Any] = {}  # Generated code, which all memories share.
        self._clauses: list[Clause] = []
        self._results: dict[str, list[tuple[Row, Row, Clause]]] = {}
        stated = (s.value.value for s in statements if isinstance(s, Threshold))
        self._threshold = Literal(next(stated, 0.0))
        statements = translated(statements, self.scope)
        self.allowed = allowed_values(statements)
        rules = [statement for statement in statements if isinstance(statement, Rule)]
        self._rules = rules
        self._declare(statements, rules)
        for statement in statements:
            with self._collecting():
                if isinstance(statement, Fact):
                    self._fact(statement)
                elif isinstance(statement, Rule):
                    self._rule(statement)
        self._check_names(rules)
        for name, results in self._results.items():
            self._combine(self.schemas[name], results)
        self.strata = stratify(self._clauses, self.scope.errors)
        self.stratum_of = {name: stratum for stratum in self.strata for name in stratum.clauses}
        bodies = (c for production in self.productions for c in production.body)
        self.matched = {c.relation: None for c in bodies if isinstance(c, Pattern)}
        self.relations = {n: s for n, s in self.schemas.items() if not n.startswith(HIDDEN)}

    def relation(self, name: str) -> Schema:
        if name not in self.relations:
            hint = did_you_mean(str(name), self.relations, f"declare it: 'relation {name}(...)'")
            raise FactError(f"there is no relation {name!r}; {hint}")
        return self.relations[name]

    def groups_of(self, rule: Rule) -> list[str]:
        members = ((name, m.name) for name, group in self.groups.items() for m in group.rules)
        return [name for name, member in members if member == rule.name]

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except KnowledgeError as error:
            self.scope.errors += error.diagnostics

    def _declare(self, statements: Sequence[Statement], rules: Sequence[Rule]) -> None:
        for declared in statements:
            if isinstance(declared, Relation | Action):
                name, span = declared.name.name, declared.name.span
                if first := self.schemas.get(name) or self.actions.get(name):
                    message = f"{name!r} is already defined, at {first.span.place}"
                    self.scope.report("duplicate-name", span, message, "remove one of them")
                    continue
                domains = domains_of(declared.columns, self.scope.errors)
                graded = isinstance(declared, Relation) and declared.kind == "certainty"
                if graded and "cf" in domains:
                    message = "a relation with certainty has its column 'cf' already"
                    self.scope.report("duplicate-name", span, message, "remove that column")
                    del domains["cf"]
                table = self.schemas if isinstance(declared, Relation) else self.actions
                table[name] = Schema(name, domains, span, graded=graded)
        self.concluded = concluded = {
            e.target.name for rule in rules for e in rule.effects if not e.verb
        }
        for name, schema in list(self.schemas.items()):
            if not name.startswith(HIDDEN) and (schema.graded or name in concluded):
                schema.stated = stated_name(name)
                self.schemas[schema.stated] = Schema(schema.stated, schema.domains, schema.span)
                args = tuple(map(Var, schema.domains))
                copy = Clause(Atom(name, args), (Atom(schema.stated, args),))
                if schema.graded:
                    self._results[name] = [(args, (), copy)]
                else:
                    self._clauses.append(copy)

    def _check_names(self, rules: Sequence[Rule]) -> None:
        named: dict[str, Rule] = {}
        for rule in rules:
            if rule.name and (first := named.setdefault(rule.name, rule)).span != rule.span:
                message = f"there is already a {rule.label}, at {first.span.place}"
                self.scope.report("duplicate-name", rule.span, message, "rename one of them")
        acting = {rule.name for rule in rules if self._acts(rule)} | self.scope.excused
        for group in (s for s in self.statements if isinstance(s, Group)):
            if self.groups[group.name.name] is not group:
                self.scope.report("duplicate-name", group.name.span, "this group is defined twice")
            for member in group.rules:
                if member.name not in acting:
                    message = f"there is no production {member.name!r}"
                    hint = did_you_mean(member.name, acting, "only rules that act are grouped")
                    self.scope.report("unknown-name", member.span, message, hint)

    def _fact(self, fact: Fact) -> None:
        call = fact.atom
        schema = self.schemas.get(call.name)
        if schema is None:
            schema = self._reading(Rule(call, ())).schema(call)
        row = []
        for arg, domain in zip(schema.places(call, whole=True), schema.domains.values()):  # noqa: B905
            assert arg
            row.append(constant(arg, domain))
            if row[-1] is None:
                raise mistake("type-mismatch", arg.span, "a fact holds only values", "quote text")
        if fact.cf and not schema.graded:
            raise self._not_graded(schema, fact.cf)
        if schema.graded:
            row.append(constant(fact.cf, CF) if fact.cf else 1)
        self.facts.append((schema.name, tuple(row)))

    def _not_graded(self, schema: Schema, where: Expr) -> KnowledgeError:
        hint = f"declare it as 'relation {schema}: certainty'"
        return mistake("type-mismatch", where.span, f"{schema.name} has no certainty", hint)

    def _reading(self, rule: Rule, head: str = "") -> Reading:
        following = partial(dependents, head, self._rules) if head else tuple
        return Reading(self.schemas, self.scope, self._clauses, rule, following)

    def _verb(self, effect: Effect) -> str:
        """What an effect does, or "" if it concludes."""
        name = effect.target.name
        if effect.verb in ("add", "remove") or name in self.schemas:
            return effect.verb
        if name in self.actions:
            return "call"
        return name if name in (("halt",) if isinstance(effect.target, Name) else SWITCHES) else ""

    def _acts(self, rule: Rule) -> bool:
        return any(map(self._verb, rule.effects))

    def _rule(self, rule: Rule) -> None:
        for effect in rule.effects:
            is_halt = self._verb(effect) == "halt"
            if (
                effect.verb not in ("", "add", "remove")
                or isinstance(effect.target, Name) > is_halt
            ):
                hint = "conclude a fact, as in 'late(?id)', or write add, remove or halt"
                raise mistake("not-a-conclusion", effect.span, "expected a fact or an action", hint)
        if self._acts(rule):
            self._production(rule)
        else:
            for effect in rule.effects:
                assert isinstance(effect.target, Call)
                self._conclusion(rule, effect.target, effect)

    def _conclusion(self, rule: Rule, head: Call, effect: Effect) -> None:
        reading = self._reading(rule, head.name)
        schema = reading.schema(head)
        strength: Expr = Literal(1.0)
        for setting in effect.settings:
            if setting.name != "cf" or not setting.value:
                raise mistake("type-mismatch", setting.span, f"a fact takes no '{setting.name}'")
            if not schema.graded:
                raise self._not_graded(schema, setting.value)
            strength = Literal(number_in(setting.value, -1, 1))
        bodies = reading.bodies(rule.condition, graded=schema.graded)
        heads = [reading.arguments(head, schema, body, whole=True) for body in bodies]
        if not schema.graded:
            for body, args in zip(bodies, heads, strict=True):
                self._clauses.append(
                    Clause(Atom(head.name, args), reading.checked(body, args), rule)
                )
            return
        # One match gives one result. If it matches in several ways, the most certain counts.
        name, apart = hidden("match"), _common(bodies)
        for body, args in zip(bodies, heads, strict=True):
            degree = least(body.degrees)
            if body.degrees:
                above = Apply(">", (degree, self._threshold))
                body.conditions.append(body.formulas.formula(above))
            row = (*args, *apart, reading.value(degree, body))
            self._clauses.append(Clause(Atom(name, row), reading.checked(body, row)))
        args = tuple(Var(hidden(column)) for column in list(schema.domains)[:-1])
        [body] = reading.bodies(Literal(True))
        best, degree = Var(hidden("cf")), Name(hidden("degree"))
        body.formulas.standing_for[degree] = best
        body.conditions = [
            Atom(name, (*args, *apart, best)),
            Fold(name, (*args, *apart, None), function="max", result=best),
        ]
        result = reading.value(Chain(("*",), (strength, degree)), body)
        clause = Clause(Atom(name, ()), tuple(body.conditions), rule)
        self._results[head.name].append(((*args, result), apart, clause))

    def _combine(self, schema: Schema, results: Sequence[tuple[Row, Row, Clause]]) -> None:
        """Gather the results of all rules for a graded relation, and combine those of each fact."""
        name, widest = hidden("results"), max(len(apart) for _, apart, _ in results)
        for number, (row, apart, clause) in enumerate(results):
            tags = (number, *apart, *[0] * (widest - len(apart)))
            head = Atom(name, (*row[:-1], *tags, row[-1]))
            self._clauses.append(Clause(head, clause.body, clause.rule))
        *args, cf = map(Var, schema.domains)
        rest = [Var(hidden("any")) for _ in range(widest + 2)]
        where = Name(schema.name, span=schema.span)
        total = Fold(name, (*args, *[None] * len(rest)), where, function="certainty", result=cf)
        body = Atom(name, (*args, *rest)), total
        self._clauses.append(Clause(Atom(schema.name, (*args, cf)), body))

    def _production(self, rule: Rule) -> None:
        reading = self._reading(rule)
        bodies = reading.bodies(rule.condition)
        body = bodies[0]
        if len(bodies) > 1:
            body.conditions = self._as_one(rule, bodies, reading)
        tested = len(body.conditions)
        effects = tuple(self._effect(effect, body, reading) for effect in rule.effects)
        reading.checked(body, [arg for _, atom in effects for arg in atom.args])
        formulas = tuple(c for c in body.conditions[tested:] if isinstance(c, Formula))
        body.conditions = [c for c in body.conditions if c not in formulas]
        if any(isinstance(c, Fold) for c in body.conditions):
            body.conditions = self._as_one(rule, [body], reading)
        written = rule.condition
        count = len(written.args) if isinstance(written, Apply) and written.op == "and" else 1
        self.productions.append(Production(rule, tuple(body.conditions), formulas, effects, count))

    def _as_one(self, rule: Rule, bodies: Sequence[Body], reading: Reading) -> list[Any]:
        """Deduction keeps alternatives and aggregates up to date, and the agenda reads its result.

        The atoms that every alternative has stay too, so that a new fact makes a new match.
        """
        args = tuple(bound_by(bodies[0].conditions)) if len(bodies) == 1 else _common(bodies)
        head = Atom(hidden("match"), args)
        self._clauses += [Clause(head, reading.checked(body), rule) for body in bodies]
        sources = [{c.source for c in body.conditions} for body in bodies]
        atoms = [c for c in bodies[0].conditions if isinstance(c, Atom)]
        return [*(a for a in atoms if all(a.source in found for found in sources)), head]

    def _effect(self, effect: Effect, body: Body, reading: Reading) -> tuple[str, Atom]:
        verb, target = self._verb(effect), effect.target
        if isinstance(target, Name):
            return verb, Atom("", ())
        if verb in SWITCHES:
            name = str(constant(target.args[0])) if len(target.args) == 1 else ""
            if name not in self.groups:
                hint = did_you_mean(name, self.groups, "declare it: 'group NAME: RULE, RULE'")
                raise mistake("unknown-name", target.span, f"there is no group {name!r}", hint)
            return verb, Atom(name, ())
        schema = self.actions[target.name] if verb == "call" else reading.schema(target)
        if not verb:
            message = "a rule either concludes or acts"
            raise mistake("not-a-conclusion", effect.span, message, "write 'add' before this")
        if schema.graded or effect.settings:
            raise mistake("type-mismatch", effect.span, "a production cannot act on a certainty")
        return verb, Atom(target.name, reading.arguments(target, schema, body, whole=True), target)


def least(degrees: Sequence[Expr]) -> Expr:
    return Call("min", tuple(degrees)) if len(degrees) > 1 else (*degrees, Literal(1.0))[0]


def _common(bodies: Sequence[Body]) -> tuple[Var, ...]:
    """The variables that every alternative binds, which tell one match from another."""
    bound = [bound_by(body.conditions) for body in bodies]
    return tuple(v for v in variables(bound[0]) if all(v in others for others in bound))
