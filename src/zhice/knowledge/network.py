"""The inference network of a base: what each rule reads, and what it concludes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields
from typing import NamedTuple

from zhice.errors import ZhiceError, did_you_mean
from zhice.explain import Edge, Graph
from zhice.knowledge.base import KnowledgeBase
from zhice.language import show
from zhice.language.assertions import Assertion
from zhice.language.formulas import Sentence
from zhice.language.frames import Frame
from zhice.language.references import Row, Tally, unguarded
from zhice.language.relations import Fact, Relation
from zhice.language.syntax import Call, Name, Node, Rule, Statement
from zhice.tables.encoding import Notice

MOST_RULES_SHOWN = 200
_LABEL = 44


class _Link(NamedTuple):
    """A rule, a whole table or a formula, between the names that it reads and concludes."""

    label: str
    reads: dict[str, None]
    gives: dict[str, None]


def inference_network(
    kb: KnowledgeBase,
    *,
    goal: str | None = None,
    rules: bool | None = None,
    notice: Notice | None = None,
) -> Graph:
    """The network, or the part that `goal` rests on. Outputs are marked.

    Without `rules`, arrows run from name to name; by default that is so in a large base.

    >>> from zhice import parse
    >>> kb = parse("input a: bool\\noutput b: bool\\nrule r: if a then b")
    >>> print(inference_network(kb))
    a → rule r
    rule r → b
    """
    statements = unguarded(kb.statements)
    names, edges = _names(kb, statements)
    links = _links(statements, names)
    if goal is not None:
        if goal not in names:
            hint = did_you_mean(goal, names)
            raise ZhiceError(f"nothing defines {goal!r}" + f"; {hint}" * bool(hint))
        needed = _behind(goal, edges, links)
        names = {name: label for name, label in names.items() if name in needed}
        links = [link for link in links if not needed.isdisjoint(link.gives)]
    if rules is None and not (rules := len(links) <= MOST_RULES_SHOWN) and notice:
        notice(f"the {len(links):,} rules are drawn as arrows; --rules show draws each")
    nodes = {f"name {name}": label for name, label in names.items()}
    edges = [Edge(f"name {a}", f"name {b}", label) for a, b, label in edges]
    for index, link in enumerate(links, 1):
        if rules or not link.gives:
            nodes[key := f"rule {index}"] = link.label
            edges += [Edge(f"name {name}", key) for name in link.reads]
            edges += [Edge(key, f"name {name}") for name in link.gives]
        else:
            edges += [Edge(f"name {a}", f"name {b}") for a in link.reads for b in link.gives]
    kept = [edge for edge in dict.fromkeys(edges) if edge.source in nodes and edge.target in nodes]
    marked = [f"name {name}" for name in kb.outputs if name in names]
    return Graph(
        nodes, kept, marked, [key for key in nodes if key.startswith("rule")], title=kb.title
    )


def _names(kb: KnowledgeBase, statements: list[Statement]) -> tuple[dict[str, str], list[Edge]]:
    """The label of each name, and the arrows that pass through no rule."""
    tallies = {s.names[0].name for s in kb.statements if isinstance(s, Tally)}
    symbols = [symbol for symbol in kb.plan.symbols.values() if symbol.name not in tallies]
    names = {symbol.name: symbol.name for symbol in symbols}
    edges = []
    for statement in statements:
        if isinstance(statement, Relation):
            columns = ", ".join(column.name for column in statement.columns)
            names[statement.name.name] = f"{statement.name.name}({columns})"
        elif isinstance(statement, Frame):
            own = statement.name.name
            names |= {name.name: name.name for name in (statement.name, *statement.parents)}
            edges += [Edge(parent.name, own) for parent in statement.parents]
        else:
            heads = statement.effects if isinstance(statement, Rule) else ()
            stated = [statement] if isinstance(statement, Fact | Sentence) else []
            for name, depth in _mentions(*stated, *(effect.target for effect in heads)):
                if depth == 1:
                    names.setdefault(name, f"{name}(…)")
    for symbol in symbols:
        if not symbol.clauses:
            looked_up = [name for name, _ in _mentions(symbol.definition) if name in names]
            edges += [Edge(name, symbol.name) for name in (*symbol.reads, *looked_up)]
    return names, edges


def _links(statements: list[Statement], names: dict[str, str]) -> list[_Link]:
    links: dict[object, _Link] = {}
    for statement in statements:
        reads: list[Node | None]
        if isinstance(statement, Row):
            key, label = statement.table, f"table {statement.table}"
        elif isinstance(statement, Rule):
            key, label = "", f"rule {statement.name or f'at {statement.span.place}'}"
            telling = [_short(e) for e in statement.effects if e.value or e.verb or e.settings]
            label = "\n".join([label, *(telling if len(telling) < 5 else [*telling[:3], "…"])])
        elif isinstance(statement, Assertion | Sentence):
            key, label = "", _short(statement)
        else:
            continue
        link = links.setdefault(key or statement, _Link(label, {}, {}))
        reads = [statement]
        if isinstance(statement, Rule):
            reads = [statement.condition, *(effect.value for effect in statement.effects)]
            link.gives.update(dict.fromkeys(effect.target.name for effect in statement.effects))
        link.reads.update({name: None for name, _ in _mentions(*reads) if name in names})
    return list(links.values())


def _short(node: Node) -> str:
    text = " ".join(show(node).split())
    return text if len(text) <= _LABEL else f"{text[: _LABEL - 1]}…"


def _mentions(*nodes: Node | None) -> Iterator[tuple[str, int]]:
    """Each name in any kind of node: with 0 if it is plain, or else how deep a call it is."""
    stack: list[tuple[object, int]] = [(node, 1) for node in reversed(nodes)]
    while stack:
        part, depth = stack.pop()
        if isinstance(part, Name):
            yield part.name, 0
        elif isinstance(part, Call):
            yield part.name, depth
            stack.append((part.args, depth + 1))
        elif isinstance(part, Node):
            stack += [(getattr(part, f.name), depth) for f in fields(part)[::-1] if not f.kw_only]
        elif isinstance(part, tuple):
            stack += [(item, depth) for item in reversed(part)]


def _behind(goal: str, edges: list[Edge], links: list[_Link]) -> set[str]:
    sources: dict[str, list[str]] = {}
    for edge in edges:
        sources.setdefault(edge.target, []).append(edge.source)
    for link in links:
        for name in link.gives:
            sources.setdefault(name, []).extend(link.reads)
    needed, stack = {goal}, [goal]
    while stack:
        new = set(sources.get(stack.pop(), ())) - needed
        needed |= new
        stack += new
    return needed
