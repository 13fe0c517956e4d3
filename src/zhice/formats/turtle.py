"""Turtle as a semantic network: a binary relation for each predicate, by its local name."""

from __future__ import annotations

import re
from datetime import date, datetime
from decimal import Decimal
from math import isfinite
from typing import Any
from urllib.parse import unquote

from zhice.errors import Source, ZhiceError, require
from zhice.language.relations import Column, Fact, Relation
from zhice.language.syntax import Call, Literal, Name, Statement
from zhice.tables.encoding import Notice


def translate(source: Source, notice: Notice) -> list[Statement]:
    rdf = require("rdflib", "turtle")
    try:
        graph = rdf.Graph().parse(data=source.text, format="turtle")
    except Exception as error:  # The parser raises many kinds.
        raise ZhiceError(f"{source.name} is not Turtle: {' '.join(str(error).split())}") from None
    names = {rdf.RDF.type: "isa", rdf.RDFS.subClassOf: "ako"}
    taken = set(names.values())
    for term in sorted({part for triple in graph for part in triple} - names.keys(), key=str):
        if not isinstance(term, rdf.Literal):
            local = unquote(re.split("[#/:]", term)[-1])
            names[term] = local if local and local not in taken else str(term)
            taken.add(local)

    def value(term: Any) -> Literal:
        found = names[term] if term in names else term.toPython()
        if isinstance(found, int | float | Decimal) and not isinstance(found, bool):
            return Literal(float(found), str(found)) if isfinite(found) else Literal(str(term))
        is_plain = isinstance(found, bool | date) and not isinstance(found, datetime)
        return Literal(found if is_plain or term in names else str(term))

    columns = Column("subject"), Column("object")
    predicates = sorted({names[predicate] for predicate in graph.predicates()})
    triples = sorted(graph, key=lambda triple: list(map(str, triple)))
    return [
        *(Relation(Name(name), columns) for name in predicates),
        *(Fact(Call(names[p], (value(s), value(o)))) for s, p, o in triples),
    ]
