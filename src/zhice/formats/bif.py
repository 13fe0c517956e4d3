"""Bayesian networks in the Interchange Format, version 0.15."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import product
from math import prod

from zhice.errors import Source, did_you_mean
from zhice.language.syntax import Declaration, Literal, Name, Row, Statement, Title, Word
from zhice.language.tokens import Cursor, Token
from zhice.language.types import NODE, mistake, spelled
from zhice.tables.encoding import Notice

_TOKEN = re.compile(
    r"""[\s,\ufeff]+ | //[^\n]* | /\*.*?(?:\*/|\Z) | property\s++(?![{|),])(?:"[^"]*"|[^;"])*;
    | "(?P<text>[^"\n]*)" | (?P<symbol>[{}()\[\];|]) | (?P<name>[^\s,{}()\[\];|]+)""",
    re.VERBOSE | re.DOTALL,
)


def translate(source: Source, notice: Notice) -> list[Statement]:
    tokens = [
        Token(found[kind] if kind == "symbol" else kind, found[kind], *found.span())
        for found in _TOKEN.finditer(source.text)
        if (kind := found.lastgroup)
    ]
    cursor, title = Cursor(source, tokens), ""
    nodes: dict[str, Declaration] = {}
    while cursor.token.kind != "end" or not nodes:
        keyword = cursor.expect("network", "variable", "probability")
        if keyword == "network":
            title = " ".join(word.text for word in _words(cursor))
            cursor.expect("{")
            cursor.expect("}")
        elif keyword == "variable":
            node = _variable(cursor)
            if nodes.setdefault(node.names[0].name, node) is not node:
                raise mistake("duplicate-name", node.span, "this variable is declared twice")
        else:
            node = _probability(cursor, nodes)
            nodes[node.names[0].name] = node
    return [*([Title(title)] if title not in ("", "unknown") else []), *nodes.values()]


def _words(cursor: Cursor) -> list[Word]:
    words = []
    while (first := cursor.token).kind in ("name", "text"):
        words.append(Word(cursor.take().text, span=cursor.since(first)))
    return words


def _variable(cursor: Cursor) -> Declaration:
    if len(names := _words(cursor)) != 1:
        cursor.expected("one name and then '{'")
    for word in ("{", "type", "discrete", "["):
        cursor.expect(word)
    count = " ".join(word.text for word in _words(cursor))
    cursor.expect("]")
    cursor.expect("{")
    values, span = _words(cursor), names[0].span
    cursor.expect("}")
    cursor.accept(";")
    cursor.expect("}")
    if count != str(len(values)) or not values:
        raise mistake("syntax", span, f"this promises {count} values, and lists {len(values)}")
    return Declaration("output", (Name(names[0].text, span=span),), NODE, tuple(values), span=span)


def _probability(cursor: Cursor, nodes: dict[str, Declaration]) -> Declaration:
    cursor.expect("(")
    family = _words(cursor) or cursor.expected("a variable")
    family += _words(cursor) if cursor.accept("|") else []
    cursor.expect(")")
    for word in family:
        if word.text not in nodes:
            hint = did_you_mean(word.text, nodes, "declare it above")
            raise mistake("unknown-name", word.span, f"there is no variable {word.text!r}", hint)
    node, *parents = (nodes[word.text] for word in family)
    if node.rows:
        raise mistake("duplicate-name", family[0].span, "this variable already has a table")
    rows = []
    cursor.expect("{")
    while not cursor.accept("}"):
        first, kind = cursor.token, cursor.expect("(", "table", "default")
        when = tuple(_words(cursor)) if kind == "(" else ()
        if kind == "(":
            cursor.expect(")")
        chances = tuple(map(_chance, _words(cursor)))
        cursor.expect(";")
        row = Row(when, chances, span=cursor.since(first))
        rows += _unfolded(row, node, parents) if kind == "table" and parents else [row]
    names = tuple(Name(word.text, span=word.span) for word in family[1:])
    return replace(node, parents=names, rows=tuple(rows))


def _chance(word: Word) -> Literal:
    try:
        return Literal(float(word.text), span=word.span)
    except ValueError:
        raise mistake("syntax", word.span, f"expected a probability, not {word.text!r}") from None


def _unfolded(table: Row, node: Declaration, parents: list[Declaration]) -> list[Row]:
    """In a whole table the node's own value changes slowest, and the last parent's fastest."""
    count, span = prod(len(parent.values) for parent in parents), table.span
    if len(table.chances) != (wanted := count * len(node.values)):
        raise mistake("bad-table", span, f"expected {wanted} numbers, not {len(table.chances)}")
    axes = ([Word(spelled(value), span=span) for value in parent.values] for parent in parents)
    return [Row(when, table.chances[n::count], span=span) for n, when in enumerate(product(*axes))]
