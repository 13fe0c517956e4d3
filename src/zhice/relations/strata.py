"""Clauses in layers, so that a relation is complete before it is negated or aggregated."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from zhice.errors import NOWHERE, Diagnostic
from zhice.language.syntax import Call, Rule, walk
from zhice.relations.clauses import HIDDEN, Absent, Atom, Clause, Formula, Pattern, Stratum


def stratify(clauses: Iterable[Clause], errors: list[Diagnostic], first: int = 0) -> list[Stratum]:
    """The strata from the lowest up. Negation or an aggregate through a cycle is an error."""
    by_head: dict[str, list[Clause]] = {}
    for clause in clauses:
        by_head.setdefault(clause.head.relation, []).append(clause)
    reads = {
        name: [c.relation for clause in own for c in clause.body if isinstance(c, Pattern)]
        for name, own in by_head.items()
    }
    strata = []
    for level, names in enumerate(_components(reads), first):
        stratum = Stratum(level, {name: by_head[name] for name in names})
        stratum.reads = {r: None for name in names for r in reads[name] if r not in stratum.clauses}
        for clause in stratum.each_clause():
            own = [c for c in clause.body if isinstance(c, Pattern) and c.relation in names]
            computes = any(isinstance(c, Formula) and c.result for c in clause.body)
            stratum.invents |= bool(own) and computes
            if wrong := next((c for c in own if not isinstance(c, Atom)), None):
                errors.append(_cycle(clause, wrong, reads))
        strata.append(stratum)
    return strata


def dependents(relation: str, rules: Iterable[Rule]) -> set[str]:
    """The relation, and all that the rules as they are written conclude from it."""
    users: dict[str, set[str]] = {}
    for rule in rules:
        heads = [effect.target for effect in rule.effects if not effect.verb]
        args = (arg for head in heads if isinstance(head, Call) for arg in head.args)
        for part in (part for expr in (rule.condition, *args) for part in walk(expr)):
            if isinstance(part, Call):
                users.setdefault(part.name, set()).update(head.name for head in heads)
    found, waiting = {relation}, [relation]
    while waiting:
        waiting += (new := users.get(waiting.pop(), found) - found)
        found |= new
    return found


def _components(reads: Mapping[str, Sequence[str]]) -> Iterator[dict[str, None]]:
    """Strongly connected components, each after those it reads (Tarjan, without recursion)."""
    low: dict[str, float] = {}
    open_nodes: list[str] = []
    for root in reads:
        path = [] if root in low else [(root, iter(reads[root]), 0)]
        while path:
            name, rest, place = path[-1]
            if name not in low:
                low[name] = place
                open_nodes.append(name)
            for other in rest:
                if other in reads and other not in low:
                    path.append((other, iter(reads[other]), len(open_nodes)))
                    break
                low[name] = min(low[name], low.get(other, place))
            else:
                path.pop()
                if low[name] == place:
                    yield (component := dict.fromkeys(open_nodes[place:]))
                    low |= dict.fromkeys(component, float("inf"))
                    del open_nodes[place:]
                else:
                    low[path[-1][0]] = min(low[path[-1][0]], low[name])


def _cycle(clause: Clause, wrong: Pattern, reads: Mapping[str, Sequence[str]]) -> Diagnostic:
    head, routes = clause.head.relation, {wrong.relation: [wrong.relation]}
    for name in (queue := [wrong.relation]):
        for other in reads.get(name, ()):
            if other not in routes:
                routes[other] = [*routes[name], other]
                queue.append(other)
    shown = [name for name in routes[head] if not name.startswith(HIDDEN)]
    how = getattr(wrong, "function", "")
    what = "negation" if isinstance(wrong, Absent) else f"an aggregate ({how})"
    what = "a certainty" if how == "certainty" else what
    message = f"{what} runs through a cycle: {' → '.join([*shown[-1:], *shown])}"
    spans = [part.span for part in (wrong.source, clause.rule) if part and part.span != NOWHERE]
    hint = "it must be complete before it is read; give one step a relation of its own"
    if wrong.relation.startswith(f"{HIDDEN}beaten"):
        message = f"these slots need each other: {' → '.join([*shown[-1:], *shown])}"
        hint = "work out only one of them from the other"
    return Diagnostic("cycle", spans[0] if spans else NOWHERE, message, hint)
