"""Terms as SMT-LIB definitions. What has no formula is an uninterpreted function.

Such a function may take any value that its few stated facts allow. So a proof holds whatever the
function really does, and a case that the solver finds may be spurious until it is replayed.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isfinite
from typing import Any, cast

from zhice.decide.calculi import Part
from zhice.decide.plan import Plan
from zhice.expr import operators as ops
from zhice.expr.described import Aggregate, Lookup
from zhice.expr.functions import CONTAINS
from zhice.expr.terms import CHOICES, Term
from zhice.expr.typed import Members
from zhice.tables import Domain
from zhice.verify.calls import function_of, identity, is_total
from zhice.verify.facts import AGGREGATES, FACTS, LENGTH, RISING
from zhice.verify.formulas import (
    NO_NUMBER,
    Formula,
    Number,
    Truth,
    Unreadable,
    all_of,
    any_of,
    applied,
    branch,
    negated,
    numeral,
    related,
)
from zhice.verify.regions import Codes, bits

_LINKS = 12
_MOST_FACTS = 2000  # Of a longer relation, the solver learns only the facts that it comes upon.


def is_nonlinear(term: Term) -> bool:
    if term.op is ops.multiply:
        return not any(arg.is_constant for arg in term.args)
    return term.op is ops.divide and not term.args[1].is_constant


class Encoder:
    """Formulas for the terms of some plans. Inputs of one name are one variable.

    Equal formulas get one name, so what two plans share needs no proof. Each term has a set of
    `sources`, as bits: the inputs and the uninterpreted terms that it rests on.

    A `rough` encoder keeps only the sign of each product and quotient, which is enough for many
    proofs, and far quicker.
    """

    def __init__(
        self,
        plans: Sequence[Plan],
        domains: Mapping[str, Domain],
        codes: Codes,
        *,
        rough: bool = False,
    ) -> None:
        self.domains, self.codes, self._rough = domains, codes, rough
        self.formulas: dict[Term, Formula] = {}
        self.sources: list[Term] = []
        self.facts: dict[Term, list[str]] = {}
        self._rests_on: dict[Term, int] = {}
        self._names: dict[object, str] = {}
        self._lines: list[str] = []
        self._links: dict[Term, int] = {}
        self._lists = {
            conclusion.typed.term: conclusion.parts
            for plan in plans
            for conclusion in plan.conclusions.values()
            if conclusion.type.kind == "list"
        }

    def new_lines(self) -> str:
        """The declarations and definitions since the last call."""
        text, self._lines = "\n".join(self._lines), []
        return text

    def sources_of(self, term: Term) -> list[Term]:
        return [self.sources[place] for place in bits(self._rests_on[term])]

    def truth(self, root: Term) -> Truth:
        stack = [root]
        while stack:
            if (term := stack[-1]) in self.formulas:
                stack.pop()
            elif waiting := [arg for arg in self._needs(term) if arg not in self.formulas]:
                stack += waiting
            else:
                self._rests_on[term] = 0
                for arg in self._needs(term):
                    self._rests_on[term] |= self._rests_on[arg]
                self.formulas[term] = self._named(self._encode(term))
                if term.op in CHOICES:
                    self._cut_chain(term)
        return cast(Truth, self.formulas[root])

    def number(self, term: Term) -> Number:
        """The formula of a term that is encoded, with a truth as 0 or 1."""
        formula = self.formulas[term]
        if isinstance(formula, Number):
            return formula
        return Number(any_of(*formula), branch(formula.holds, "1.0", "0.0"))

    def given(self, term: Term) -> str:
        """The formula that an encoded input is not missing, and nor is any cell of its rows."""
        known = self.number(term).known
        if not self.domains[term.value].columns:
            return known
        return all_of(known, self._declared(("filled", term.value), (), "Bool"))

    def learn(self, term: Term, values: Mapping[Term, Any]) -> list[str]:
        """Keep what an uninterpreted term came to in one case, and give the facts that are new."""
        given = [self.has(arg, values[arg]) for arg in self._needs(term)]
        facts = [f"(=> {all_of(*given)} {self.has(term, values[term])})"]
        if term.op in RISING and isfinite(values[term]):
            a, r = self.number(term.args[0]), self.number(term)
            point, result = (self._constant(values[t]) for t in (term.args[0], term))
            facts += [
                f"(=> {all_of(r.known, related(sign, a, point))} {related(sign, r, result)})"
                for sign in ("<=", ">=")
            ]
        new = [fact for fact in facts if fact not in self.facts[term]]
        self.facts[term] += new
        return new

    def has(self, term: Term, value: Any) -> str:
        """The formula that an encoded term has this value."""
        formula = self.formulas[term]
        if isinstance(formula, Truth):
            return (formula.fails, negated(any_of(*formula)), formula.holds)[value]
        return self._is(formula, value)

    def _is(self, number: Number, value: Any) -> str:
        if value != value:
            return negated(number.known)
        return related("=", number, self._constant(value))

    def _cut_chain(self, link: Term) -> None:
        """Give every few links a variable. Z3 takes quadratic time to simplify a deep chain."""
        self._links[link] = self._links.get(link.args[1], 0) + 1
        if self._links[link] % _LINKS == 0:
            known, value = self.formulas[link]
            variable = self._declared(("link", value), (), "Real")
            self._source(link, f"(= {variable} {value})")
            self.formulas[link] = Number(known, variable)

    def _needs(self, term: Term) -> Iterable[Term]:
        if term not in self._lists:
            return term.args[0].args if term.op == "item" else term.args
        return [t for part in self._lists[term] for t in (part.applies, part.value.term)]

    def _named(self, formula: Formula) -> Formula:
        if isinstance(formula, Truth):
            return Truth(self._name(formula.holds, "Bool"), self._name(formula.fails, "Bool"))
        return Number(self._name(formula.known, "Bool"), self._name(formula.value, "Real"))

    def _fresh(self) -> str:
        return f"{'r' if self._rough else 't'}{len(self._names)}"

    def _name(self, text: str, sort: str) -> str:
        if text[0] != "(":
            return text
        if text not in self._names:
            self._names[text] = self._fresh()
            self._lines.append(f"(define-fun {self._names[text]} () {sort} {text})")
        return self._names[text]

    def _declared(self, key: object, args: Sequence[tuple[str, str]], sort: str) -> str:
        """A function of the solver's own, on arguments that are each a formula and its sort."""
        key = key, len(args), sort
        if key not in self._names:
            self._names[key] = self._fresh()
            takes = " ".join(sort for _, sort in args)
            self._lines.append(f"(declare-fun {self._names[key]} ({takes}) {sort})")
        given = " ".join(text for text, _ in args)
        return f"({self._names[key]} {given})" if args else self._names[key]

    def _source(self, term: Term, *facts: str) -> None:
        self._rests_on[term] |= 1 << len(self.sources)
        self.sources.append(term)
        self.facts[term] = list(facts)

    def _constant(self, value: Any) -> Number:
        if value != value:
            return NO_NUMBER
        number = self.codes.of(value)
        return Number("true", numeral(number if isfinite(number) else (number > 0) * 2e307 - 1e307))

    def _encode(self, term: Term) -> Formula:
        if term.op == "constant" and term.sort == "truth":
            return Truth(*(str(term.value == truth).lower() for truth in (ops.TRUE, ops.FALSE)))
        if term.op == "constant":
            return self._constant(term.value)
        if term.op == "input":
            return self._input(term)
        if term in self._lists:
            return self._list(self._lists[term])
        try:
            if term.op == "item" or (self._rough and is_nonlinear(term)):
                raise Unreadable
            if isinstance(term.op, str):
                return self._call(term)
            last = term.args[-1].value if term.args[-1].is_constant else None
            return applied(term.op, [self.formulas[arg] for arg in term.args], last)
        except Unreadable:
            return self._uninterpreted(term)

    def _input(self, term: Term) -> Number:
        domain = self.domains[term.value]
        whole = domain.kind in ("integer", "date")
        x = self._declared(term.value, (), "Int" if whole else "Real")
        x = f"(to_real {x})" if whole else x
        listed = (0.0, 1.0) if domain.kind == "bool" else () if domain.other else domain.values
        facts = [any_of(*[f"(= {x} {self._constant(v).value})" for v in listed])] if listed else []
        if isfinite(domain.low):
            facts.append(f"(>= {x} {numeral(domain.low)})")
        if isfinite(domain.high):
            facts.append(f"({'<' if domain.below_high else '<='} {x} {numeral(domain.high)})")
        self._source(term, *facts)
        return Number(self._declared(term.value, (), "Bool"), x)

    def _shares(self, parts: Sequence[Part]) -> Iterator[tuple[Truth, Number]]:
        return ((cast(Truth, self.formulas[p.applies]), self.number(p.value.term)) for p in parts)

    def _list(self, parts: Sequence[Part]) -> Number:
        shares = list(self._shares(parts))
        known = all_of(*[any_of(flag.fails, all_of(flag.holds, x.known)) for flag, x in shares])
        args = [a for flag, x in shares for a in ((flag.holds, "Bool"), (x.value, "Real"))]
        return Number(
            known, self._declared(tuple(p.value.domain.kind for p in parts), args, "Real")
        )

    def _call(self, term: Term) -> Number:
        where, *args = term.args
        needed = negated(cast(Truth, self.formulas[where]).fails)
        numbers = [self.number(arg) for arg in args]
        known = all_of(needed, *[number.known for number in numbers])
        parts = self._lists.get(args[0]) if args else None
        kinds = {part.value.domain.kind for part in parts or ()}
        if isinstance(members := term.value.function, Members):
            tests = [related("=", numbers[0], self._constant(m)) for m in sorted(members)]
        elif parts is not None and term.value == CONTAINS and kinds <= {"text"}:
            shares = self._shares(parts)
            tests = [all_of(flag.holds, related("=", x, numbers[1])) for flag, x in shares]
        elif parts is not None and term.value == LENGTH and "list" not in kinds:
            ones = [branch(flag.holds, "1.0", "0.0") for flag, _ in self._shares(parts)]
            return Number(known, f"(+ 0.0 0.0 {' '.join(ones)})")
        else:
            raise Unreadable
        return Number(known, branch(any_of(*tests), "1.0", "0.0"))

    def _uninterpreted(self, term: Term) -> Formula:
        whole = term.args[0] if term.op == "item" else term
        is_call = whole.op == "call"
        key = identity(whole.value) if is_call else term.op
        key = (key, term.value) if term.op == "item" else key
        numbers = [self.number(arg) for arg in whole.args[is_call:]]
        needed = negated(cast(Truth, self.formulas[whole.args[0]]).fails) if is_call else "true"
        args = [a for k, x in numbers for a in ((k, "Bool"), (branch(k, x, "0.0"), "Real"))]
        known, r = (self._name(self._declared(key, args, s), s) for s in ("Bool", "Real"))
        given, values = all_of(*[k for k, _ in numbers]), [x for _, x in numbers]
        when, fact = FACTS.get(key, (known, "true"))
        if key in FACTS or (is_call and whole.value.strict):
            known = all_of(given, when.format(*values, k=known))
        known = all_of(needed, known)
        self._source(term, f"(=> {known} {fact.format(*values, r=r)})")
        if isinstance(function := function_of(term), Lookup):
            facts = self._looked_up(function, numbers, Number(known, r))
            self.facts[term].append(f"(=> {all_of(needed, given)} {all_of(*facts)})")
        elif isinstance(function, Aggregate):
            self.facts[term].append(f"(=> {known} {AGGREGATES[function.function].format(r=r)})")
            if is_total(function) and (rows := term.args[1]).op == "input":
                self.facts[term].append(f"(=> {all_of(needed, given, self.given(rows))} {known})")
        if term.sort == "truth":
            return Truth(all_of(known, f"(> {r} 0.0)"), all_of(known, f"(<= {r} 0.0)"))
        return Number(known, r)

    def _looked_up(self, lookup: Lookup, args: Sequence[Number], result: Number) -> Iterator[str]:
        """A key of several facts is ruled out, as the engine refuses the case."""
        if len(lookup.matches) > _MOST_FACTS:
            if lookup.otherwise == lookup.otherwise:
                yield result.known
            return
        hits = []
        for key, values in lookup.matches.items():
            hits.append(all_of(*map(self._is, args, key)))
            yield f"(=> {hits[-1]} {'false' if values[1:] else self._is(result, values[0])})"
        yield any_of(*hits, self._is(result, lookup.otherwise))
