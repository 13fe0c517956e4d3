"""A refutation as numbered lines, each with the instances that it rests on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from zhice.errors import LimitError
from zhice.explain import Explanation, Table
from zhice.logic.calculus import Clause, fits, numbered
from zhice.logic.formulas import Given
from zhice.logic.limits import MAX_CLAUSE_SIZE
from zhice.logic.notation import letters, show_clause, show_substitution, show_term
from zhice.logic.terms import (
    Literals,
    Substitution,
    Term,
    atoms,
    instance,
    match,
    resolved,
    substitute,
    subterms,
    unify,
    variables,
)

_MATCHING = ("cut", "condense", "propagate")


class Line(NamedTuple):
    """A clause that is `given`, or follows by a rule from instances of the lines that it cites."""

    literals: Literals
    rule: str
    cited: Sequence[tuple[int, Substitution]] = ()
    given: Given | None = None

    @property
    def reason(self) -> str:
        if self.given:
            denied = self.given.role in ("goal", "question")
            source = f"{self.given.name}, negated" if denied else self.given.name
            return f"part of {source}" if self.rule == "split" else source
        uses = [f"{number} {show_substitution(sigma)}".strip() for number, sigma in self.cited]
        return f"{self.rule} {', '.join(uses)}".strip()


class Proof(NamedTuple):
    """Lines that end in the empty clause, or in an answer. They are numbered from 1."""

    lines: Sequence[Line]

    @property
    def uses(self) -> list[Given]:
        """The formulas that the proof needs."""
        return list({id(line.given): line.given for line in self.lines if line.given}.values())

    def table(self) -> Table:
        lines = enumerate(self.lines, 1)
        rows = [[f"{n}.", show_clause(line.literals), line.reason] for n, line in lines]
        return Table(["", "clause", "from"], rows)

    def to_list(self) -> list[dict[str, Any]]:
        """The lines as values that JSON can hold."""
        return [
            {
                "clause": show_clause(line.literals),
                "rule": line.rule,
                "given": line.given.name if line.given else None,
                "cites": [
                    {"line": n, "unifier": {v: show_term(t) for v, t in sigma.items() if v != t}}
                    for n, sigma in line.cited
                ],
            }
            for line in self.lines
        ]

    def tree(self) -> Explanation:
        nodes: list[Explanation] = []
        for number, line in enumerate(self.lines, 1):
            clause = show_clause(line.literals)
            children = tuple(nodes[cited - 1] for cited, _ in line.cited)
            data = {"number": number, "clause": clause}
            text = f"{number}. {clause}  [{line.reason}]"
            nodes.append(Explanation(text, children, line.rule, data=data))
        return nodes[-1]

    def __str__(self) -> str:
        return str(self.table())


def proof_of(last: Clause) -> Proof:
    """Work the unifiers out again, which the search does not keep."""
    clauses = _in_order(last)
    lines: list[Line] = []
    numbers: dict[Clause, int] = {}
    for clause in clauses:
        if not clause.parents:
            lines.append(Line(clause.literals, clause.rule, (), clause.detail))
        elif clause.rule == "rewrite":
            before = numbers[clause.parents[0]]
            for literals, equation, sigma in _rewrites(clause):
                lines.append(Line(literals, "rewrite", [(numbers[equation], sigma), (before, {})]))
                before = len(lines)
            lines[-1] = lines[-1]._replace(literals=clause.literals)
        else:
            sigmas = clause.detail if clause.rule in _MATCHING else _unifiers(clause)
            cited = [(numbers[p], sigma) for p, sigma in zip(clause.parents, sigmas, strict=True)]
            lines.append(Line(clause.literals, clause.rule.replace("cut", "resolve"), cited))
        numbers[clause] = len(lines)
    return Proof(_with_letters(lines))


def _in_order(last: Clause) -> list[Clause]:
    """The clauses that one rests on: the given ones, and then each after its parents."""

    def premises(clause: Clause) -> Iterator[Clause]:
        yield from clause.parents
        if clause.rule == "rewrite":
            yield from (rewrite.equation for rewrite, _ in clause.detail)

    done: dict[Clause, None] = {}
    stack = [(last, premises(last))]
    while stack:
        if parent := next((p for p in stack[-1][1] if p not in done), None):
            stack.append((parent, premises(parent)))
        else:
            done[stack.pop()[0]] = None
    return sorted(done, key=lambda clause: 2 if clause.parents else clause.supported)


def _unifiers(clause: Clause) -> Iterator[Substitution]:
    raw, s, t = clause.detail
    bindings: Substitution = {}
    done: Substitution = {}
    fresh = count()
    unify(s, t, bindings)
    numbered(raw, bindings, done, fresh)
    for i, parent in enumerate(clause.parents, 1):
        names: list[Any] = variables(atoms(parent.literals))
        apart = i < len(clause.parents)
        sigma = {v: resolved(~v if apart else v, bindings, done, fresh) for v in names}
        if not all(fits([term]) for term in sigma.values()):
            raise LimitError(f"the proof needs a term of more than {MAX_CLAUSE_SIZE:,} symbols")
        yield sigma


def _rewrites(clause: Clause) -> Iterator[tuple[Literals, Clause, Substitution]]:
    """One rewrite at a time, each wherever its term occurs."""
    literals = clause.parents[0].literals
    for rewrite, old in clause.detail:
        sigma: Substitution = {}
        match(rewrite.left, old, sigma)
        new = substitute(rewrite.right, sigma)
        changed = tuple((sign, _swapped(atom, old, new)) for sign, atom in literals)
        if changed != literals:
            yield (literals := changed), rewrite.equation, sigma


def _swapped(term: Term, old: Term, new: Term) -> Any:
    if term == old or type(term) is not tuple:
        return new if term == old else term
    return (term[0], *[_swapped(arg, old, new) for arg in term[1:]])


def _with_letters(lines: list[Line]) -> list[Line]:
    """Name the variables as one would by hand: apart in the given clauses, and then handed down."""
    inside = subterms(atom for line in lines for atom in atoms(line.literals))
    unused = letters({term[0] for term in inside if type(term) is tuple})
    namings: list[Substitution] = []
    lettered = []
    for line in lines:
        becomes = [
            {name: sigma.get(variable, variable) for variable, name in namings[n - 1].items()}
            for n, sigma in line.cited
        ]
        pairs = dict.fromkeys(pair for sigma in becomes for pair in sigma.items())
        uses = Counter(name for name, _ in pairs)
        names: Substitution = {t: name for name, t in pairs if type(t) is int and uses[name] == 1}
        own = variables(atoms(line.literals))
        for variable in [*own, *variables(term for _, term in pairs)]:
            names[variable] = names.get(variable) or next(unused)
        namings.append({variable: names[variable] for variable in own})
        cited = [
            (n, {name: substitute(term, names) for name, term in sigma.items()})
            for (n, _), sigma in zip(line.cited, becomes, strict=True)
        ]
        lettered.append(line._replace(literals=instance(line.literals, names), cited=cited))
    return lettered
