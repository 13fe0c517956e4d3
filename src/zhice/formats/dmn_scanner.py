"""The cursor that FEEL is read with. There are no tokens, since a name can hold any sign."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NoReturn, TypeVar

from zhice.errors import Source, Span
from zhice.formats.dmn_values import invalid, lacking

T = TypeVar("T")

MAX_NESTING = 40

_LONGEST_NAME = 200
_SPACE = re.compile(r"(?:\s|//.*|/\*[\s\S]*?\*/)*+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\"}
LACKING = {"for": "'for' loops", "some": "'some'", "every": "'every'", "[": "lists and filters"}
LACKING |= {"function": "function literals", "{": "context literals", "instance": "'instance of'"}


class Scanner:
    def __init__(self, source: Source) -> None:
        self.source, self.text = source, source.text
        self.position = self.depth = 0
        self.span = Span(source, 0, len(source.text))
        self._advance(0)

    def _several(self, read: Callable[[], T]) -> list[T]:
        items = [read()]
        while self._accept(","):
            items.append(read())
        return items

    def _name(self, names: Mapping[str, object]) -> str:
        """Take the longest of these names that stands here."""
        ahead = self.text[self.position : self.position + _LONGEST_NAME]
        for end in reversed([found.end() for found in re.finditer(r"\w+|[^\w\s]", ahead)]):
            if (name := " ".join(ahead[:end].split())) in names:
                self._advance(self.position + end)
                return name
        return ""

    def _at(self, *words: str) -> str:
        for word in words:
            after = self.text[self.position + len(word) :][:1]
            joins = (word.isalpha() and (after.isalnum() or after == "_")) or word + after == "**"
            if self.text.startswith(word, self.position) and not joins:
                return word
        return ""

    def _accept(self, *words: str) -> str:
        if word := self._at(*words):
            self._advance(self.position + len(word))
        return word

    def _expect(self, *words: str) -> str:
        return self._accept(*words) or self._unexpected(" or ".join(map(repr, words)))

    def _advance(self, position: int) -> None:
        self.position = found.end() if (found := _SPACE.match(self.text, position)) else position

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            invalid(self._here(), f"this nests deeper than the limit of {MAX_NESTING}")

    def _end(self) -> None:
        if self.position < len(self.text):
            self._unexpected("the end of the expression")

    def _here(self, end: int = 0) -> Span:
        return Span(self.source, self.position, max(end, self.position + 1))

    def _unexpected(self, wanted: str) -> NoReturn:
        if word := self._at(*LACKING):
            lacking(self._here(self.position + len(word)), f"FEEL's {LACKING[word]}")
        rest = self.text[self.position :]
        found = f"found {rest[:20]!r}" if rest else "the text ends"
        invalid(self._here(), f"expected {wanted}, but {found}")


def unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        code = found[1][1:]
        return chr(min(int(code, 16), 0x10FFFF)) if code else _ESCAPES.get(found[1], found[0])

    plain = re.sub(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{6}|.)", character, text)
    return plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # Joins pairs.
