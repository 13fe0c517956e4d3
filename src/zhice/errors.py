"""Mistakes as data: where each is, what is wrong, and what to do next."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

_EXCERPT = 100


class Source:
    """A text and its name. One that is not `lined`, such as a cell, is located by name alone."""

    def __init__(self, name: str, text: str, *, lined: bool = True, included_as: str = "") -> None:
        self.name, self.text, self.lined, self.included_as = name, text, lined, included_as

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]


class Span(NamedTuple):
    """A stretch of a source, in characters."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - 1] + 1

    @property
    def place(self) -> str:
        """How a sentence refers to this span: `line 12`, or the name of a cell."""
        if not self.source.lined:
            return self.source.name
        return " of ".join(filter(None, [f"line {self.line}", self.source.included_as]))

    def to(self, last: Span) -> Span:
        return Span(self.source, self.start, last.end)

    def __str__(self) -> str:
        name = self.source.name
        return f"{name}:{self.line}:{self.column}" if self.source.lined else name


NOWHERE = Span(Source("<generated>", "", lined=False), 0, 0)


class Diagnostic(NamedTuple):
    """One mistake. `code` is stable, so that programs can tell kinds apart."""

    code: str
    span: Span
    message: str
    hint: str = ""

    def __str__(self) -> str:
        lines = [f"{self.span}: {self.message}", *_excerpt(self.span)]
        return "\n".join([*lines, f"  hint: {self.hint}"] if self.hint else lines)


def _excerpt(span: Span) -> list[str]:
    text = span.source.text
    if not text:
        return []
    first = max(span.start - span.column + 1, span.start - _EXCERPT)
    before = text[first : span.start].replace("\t", " ")
    rest = text[span.start : span.start + _EXCERPT].partition("\n")[0].replace("\t", " ")
    carets = "^" * max(1, width(rest[: span.end - span.start]))
    return [f"  | {before}{rest}", f"  | {' ' * width(before)}{carets}"]


def width(text: str) -> int:
    """The columns that a text takes in a terminal, where a Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


class ZhiceError(ValueError):
    """A mistake in what the user gave. Its message is complete without a traceback."""


class KnowledgeError(ZhiceError):
    """Every mistake found in a knowledge base, in file order."""

    SHOWN = 50

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        ordered = sorted(set(diagnostics), key=lambda d: (d.span.source.name, d.span.start, d.code))
        self.diagnostics: Sequence[Diagnostic] = tuple(ordered)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        shown = [str(diagnostic) for diagnostic in self.diagnostics[: self.SHOWN]]
        more = len(self.diagnostics) - len(shown)
        return "\n".join([*shown, f"and {more:,} more"] if more else shown)


class CaseError(ZhiceError):
    """A case that cannot be decided: a bad input, or a required output that is unknown."""


class TableError(ZhiceError):
    """A table that cannot be read or written."""


class LimitError(ZhiceError):
    """A job past one of the stated limits."""


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A hint that names the nearest known word.

    >>> did_you_mean("incme", ["debt", "income"])
    "did you mean 'income'?"
    """
    from difflib import get_close_matches

    folded = {name.casefold(): name for name in known}
    # Chinese words are short: one shared character of two is already close.
    cutoff = 0.6 if word.isascii() else 0.5
    near = get_close_matches(word.casefold()[:_EXCERPT], folded, n=1, cutoff=cutoff)
    return f"did you mean {folded[near[0]]!r}?" if near else otherwise


def listing(words: Iterable[object], last: str = "and", most: int = 12) -> str:
    """Words as a sentence lists them.

    >>> listing(["a", "b", "c"], "or")
    'a, b or c'
    """
    items = [str(word) for word in words]
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or name the extra that installs it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ZhiceError(f"this needs {module}: install Zhice with its [{extra}] extra") from error
