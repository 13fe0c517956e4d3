"""A memory as a semantic network: its arcs, a drawing, Turtle, and the frames that fit best."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from zhice.errors import LimitError, ZhiceError, require
from zhice.explain import Edge, Graph
from zhice.language.frames import Frame
from zhice.relations.memory import Memory
from zhice.relations.structures import lineages
from zhice.relations.values import show_value, stored

MAX_DRAWN = 2_000
_NAMESPACE = "urn:zhice:"


def arcs(memory: Memory, *, stated: bool = False) -> Iterator[tuple[Any, str, Any]]:
    """Each fact as binary arcs. One of many places becomes an event node, with an arc a column."""
    for name, schema in memory.book.relations.items():
        for number, row in enumerate(memory.facts(name, stated=stated), 1):
            if len(row) == 1:
                yield row[0], "isa", name
            elif len(row) == 2 and not schema.graded:
                yield row[0], name, row[1]
            else:
                yield (event := f"{name} {number}"), "isa", name
                yield from ((event, role, v) for role, v in zip(schema.domains, row, strict=True))


def drawing(memory: Memory) -> Graph:
    """The stated facts."""
    found = list(arcs(memory, stated=True))
    if len(found) > MAX_DRAWN:
        raise LimitError(f"the network has more than the {MAX_DRAWN:,} arcs that can be drawn")
    ends = {show_value(end): end for source, _, target in found for end in (source, target)}
    # Text needs its quotes only beside a value that looks the same.
    nodes = {k: end if isinstance(end, str) and end not in ends else k for k, end in ends.items()}
    return Graph(nodes, [Edge(show_value(a), show_value(b), label) for a, label, b in found])


def to_turtle(memory: Memory) -> str:
    """All facts. Text is a resource, and `isa` and `ako` are RDF's type and subClassOf."""
    rdf = require("rdflib", "turtle")
    graph, links = rdf.Graph(), {"isa": rdf.RDF.type, "ako": rdf.RDFS.subClassOf}
    graph.bind("", _NAMESPACE)

    def resource(value: object) -> Any:
        return rdf.URIRef(_NAMESPACE + quote(str(value), safe=""))

    found = list(arcs(memory))
    subjects = {stored(source) for source, _, _ in found}  # RDF lets no arc leave a literal.
    for source, label, target in found:
        is_node = isinstance(target, str) or stored(target) in subjects
        end = resource(target) if is_node else rdf.Literal(target)
        graph.add((resource(source), links.get(label) or resource(label), end))
    return str(graph.serialize(format="turtle"))


class Fit(NamedTuple):
    """The observed slots that a frame agrees and disagrees with. `score` is from -1 to 1."""

    frame: str
    score: float
    agree: list[str]
    disagree: list[str]


def best_frames(memory: Memory, observed: Mapping[str, object]) -> list[Fit]:
    """The classes, best first. A mere default that disagrees counts half: there are exceptions."""
    frames = {s.name.name: s for s in memory.book.statements if isinstance(s, Frame)}
    if any(memory.book.relation(slot).arity != 2 for slot in observed):
        raise ZhiceError("an observation gives values of slots")
    fits = []
    for name, line in lineages(frames).items():
        if frames[name].link == "isa":
            continue
        weights: dict[str, float] = {}
        for slot, value in observed.items():
            held = memory.query(f"`{slot}`(?frame, ?value)", {"frame": name}).rows()
            values = [stored(found) for (found,) in held]
            limits = [a for a in memory.book.allowed if a.slot == slot and a.frame in line]
            is_fixed = any(s.name == slot and s.values for f in line for s in frames[f].slots)
            if not all(limit.allows(stored(value)) for limit in limits):
                weights[slot] = -1
            elif stored(value) in values:
                weights[slot] = 1
            elif is_fixed or limits or values:
                weights[slot] = -1 if is_fixed else 0.5 if limits else -0.5
        agree, disagree = ([s for s, w in weights.items() if w * side > 0] for side in (1, -1))
        fits.append(Fit(name, sum(weights.values()) / max(1, len(observed)), agree, disagree))
    return sorted(fits, key=lambda fit: -fit.score)
