"""A DMN file's XML, and the types that it defines."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from zhice.errors import Source, Span, did_you_mean
from zhice.formats.dmn_values import invalid, lacking

MAX_DEPTH = 20
MAX_FIELDS = 10_000

_KINDS = dict.fromkeys(["number", "integer", "long", "double", "decimal", "int"], "number")
_KINDS |= {"string": "text", "boolean": "bool", "date": "date", "Any": "", "any": "", "": ""}
_LACKING = "time dateTime dayTimeDuration yearMonthDuration duration context list function range"


class Shape(NamedTuple):
    """A type. `kind` is "" if any value will do, and `allowed` are unary tests in FEEL."""

    kind: str
    allowed: str = ""
    fields: tuple[tuple[str, Shape], ...] = ()
    is_list: bool = False


def document(source: Source) -> Element:
    """The root, with namespaces taken off, since each version of DMN has its own."""
    start = Span(source, 0, 0)
    try:
        root: Element = fromstring(source.text.lstrip())
    except DefusedXmlException:
        invalid(start, "this XML declares entities, which are not read", "remove its DOCTYPE")
    except ParseError as error:
        blank = source.text[: -len(source.text.lstrip())].count("\n")
        line = source.line_starts[min(error.position[0] + blank, len(source.line_starts)) - 1]
        place = min(line + error.position[1], len(source.text))
        invalid(Span(source, place, place), f"this is not XML: {str(error).partition(':')[0]}")
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "definitions":
        invalid(start, f"this is not a DMN model: its root is <{root.tag}>, not <definitions>")
    return root


def text_of(element: Element | None) -> str:
    return "" if element is None else element.findtext("text", "").strip()


def name_of(element: Element) -> str:
    """The name that expressions know an element by."""
    named = (part.get("name", "") for part in (*element.findall("variable"), element))
    return " ".join(next(filter(None, named), element.get("id", "")).split())


def type_of(element: Element) -> str:
    typed = (part.get("typeRef", "") for part in (*element.findall("variable"), element))
    return next(filter(None, typed), "")


def requirements(element: Element) -> Iterator[str]:
    """The ids of what a decision or a knowledge model reads."""
    for kind in ("informationRequirement", "knowledgeRequirement"):
        for link in element.findall(f"{kind}/*[@href]"):
            yield link.attrib["href"].rpartition("#")[2]


class Types:
    def __init__(self, root: Element) -> None:
        self._items = {item.get("name", ""): item for item in root.findall("itemDefinition")}
        self._budget = MAX_FIELDS

    def shape(self, reference: str, span: Span) -> Shape:
        self._budget = MAX_FIELDS
        return self._named(reference, span, 0)

    def _named(self, reference: str, span: Span, depth: int) -> Shape:
        name = reference.strip()
        name = name if name in self._items else name.rpartition(":")[2]
        if name in self._items:
            return self._defined(self._items[name], span, depth + 1)
        if name in _LACKING.split() or " and " in name:
            lacking(span, f"the type '{name}'")
        if name not in _KINDS:
            invalid(span, f"there is no type {name!r}", did_you_mean(name, [*self._items, *_KINDS]))
        return Shape(_KINDS[name])

    def _defined(self, item: Element, span: Span, depth: int) -> Shape:
        self._budget -= 1
        if depth > MAX_DEPTH or self._budget < 0:
            limits = f"nests over {MAX_DEPTH} deep or has over {MAX_FIELDS:,} fields"
            lacking(span, f"a type that holds itself, {limits}")
        parts = item.findall("itemComponent")
        fields = tuple((name_of(part), self._defined(part, span, depth + 1)) for part in parts)
        reference = item.findtext("typeRef") or item.get("typeRef", "")
        base = Shape("record", "", fields) if fields else self._named(reference, span, depth)
        allowed = text_of(item.find("allowedValues")) or text_of(item.find("typeConstraint"))
        is_list = base.is_list or item.get("isCollection") == "true"
        return base._replace(allowed=allowed or base.allowed, is_list=is_list)
