"""A file laid out in the standard way.

The author's words, parentheses, comments and line breaks stay. The printer decides the rest: the
spaces between tokens, and where a line that is too long is best broken.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from zhice.errors import KnowledgeError, Source, width
from zhice.language.parser import parse_statements
from zhice.language.printer import WIDTH, show
from zhice.language.syntax import Statement
from zhice.language.tokens import Token, statements

_COMMENT = re.compile(r"[#＃].*")
_INDENT = "  "
_UNSPACED = ("¬", "∀", "∃", "，", "：", "、")


class _Break(NamedTuple):
    depth: int
    at: int


def formatted(source: Source) -> str:
    """The source's text, laid out. Raises KnowledgeError if it has a syntax error.

    >>> print(formatted(Source("", "rule:if a>1   then b#why")), end="")
    rule: if a > 1 then b  #why
    """
    parsed, errors = parse_statements(source)
    if errors:
        raise KnowledgeError(errors)
    text, end = source.text, 0
    lines: list[str] = []
    for statement, tokens in zip(parsed, statements(source), strict=True):
        _carry(text[end : tokens[0].start], lines)
        end = tokens[-1].end
        lines += _statement(statement, tokens, text)
    _carry(text[end:] + "\n", lines)
    whole = "\n".join(lines).strip("\n")
    return whole + "\n" if whole else ""


def _meaning(lines: list[str]) -> str:
    return repr(parse_statements(Source("", "\n".join(lines)))[0])


def _carry(gap: str, lines: list[str], *, inside: bool = False) -> None:
    """Add the comments and empty lines that stand between two tokens."""
    pieces = gap.split("\n")[:-1]
    if lines and pieces and (found := _COMMENT.search(pieces.pop(0))):
        lines[-1] += f"  {found[0].rstrip()}"
    attached = bool(lines)  # An indented comment just under a statement is part of it.
    for piece in pieces:
        found = _COMMENT.search(piece)
        attached = attached and bool(found and found.start())
        if found:
            lines.append(_INDENT * (inside or attached) + found[0].rstrip())
        elif lines and lines[-1]:
            lines.append("")


def _statement(statement: Statement, tokens: Sequence[Token], text: str) -> list[str]:
    lines, breaks = _spaced(tokens, text, _standard_gaps(statement, tokens))
    wrapped = [piece for n, line in enumerate(lines) for piece in _wrapped(line, breaks.get(n, []))]
    written = text[tokens[0].start : tokens[-1].end].split("\n")
    # Some statements give a meaning to white space, as a frame does with a slot on each line.
    for layout in (wrapped, lines):
        if layout == written or _meaning(layout) == repr([statement]):
            return layout
    return [line.rstrip() for line in written]


def _spaced(
    tokens: Sequence[Token], text: str, gaps: dict[int, str]
) -> tuple[list[str], dict[int, list[_Break]]]:
    """The author's lines with standard spaces, and where each of them could be broken."""
    betweens = [text[before.end : token.start] for before, token in pairwise(tokens)]
    margin = min(filter(None, map(_indentation, betweens)), default=0)
    lines, depth = [text[tokens[0].start : tokens[0].end]], 0
    breaks: dict[int, list[_Break]] = {}
    gap = ""
    for index, ((before, token), written) in enumerate(
        zip(pairwise(tokens), betweens, strict=True), 1
    ):
        if _is_word(before):  # One gap serves all the parentheses between two words.
            word = next((n for n in range(index, len(tokens)) if _is_word(tokens[n])), index)
            spaced = text[tokens[word - 1].end : tokens[word].start] or written
            gap = gaps.get(word, " " if spaced and tokens[word].kind not in (",", ":") else "")
        depth += (before.kind in ("(", "{")) - (before.kind in (")", "}"))
        if "\n" in written:
            _carry(written, lines, inside=True)
            lines.append(_INDENT * (2 if _indentation(written) > margin else 1))
        elif gap and token.kind != ")" and before.kind != "(":
            starts_clause = "\n" in gap or token.kind == "then"
            if starts_clause or before.kind == "," or token.kind in ("and", "or", "->"):
                place = _Break(-1 if starts_clause else depth, len(lines[-1]))
                breaks.setdefault(len(lines) - 1, []).append(place)
            lines[-1] += "" if text[before.start : before.end] in _UNSPACED else " "
        lines[-1] += text[token.start : token.end]
    return lines, breaks


def _indentation(gap: str) -> int:
    return len(gap.rpartition("\n")[2].expandtabs(4)) if "\n" in gap else 0


def _is_word(token: Token) -> bool:
    return token.kind not in ("(", ")")


def _standard_gaps(statement: Statement, tokens: Sequence[Token]) -> dict[int, str]:
    """What the printer puts before each token, by its index: nothing, a space or a new line."""
    printed = show(statement)
    theirs = [t for some in statements(Source("", printed)) for t in some if _is_word(t)]
    ours = [index for index, token in enumerate(tokens) if _is_word(token)]
    a, b = [_key(tokens[index]) for index in ours], list(map(_key, theirs))
    blocks = [(0, 0, len(a))] if a == b else SequenceMatcher(None, a, b).get_matching_blocks()
    gaps = {}
    for i, j, size in blocks:
        for step in range(1, size):
            between = printed[theirs[j + step - 1].end : theirs[j + step].start]
            gaps[ours[i + step]] = "\n" if "\n" in between else " " if " " in between else ""
    return gaps


def _key(token: Token) -> str:
    """What a token is, however it is spelled."""
    return token.text if token.kind in ("name", "quoted", "text", "number") else token.kind


def _wrapped(line: str, breaks: list[_Break]) -> Iterator[str]:
    """A line that is too long is broken as late, and as far outside any brackets, as will fit."""
    margin = line[: len(line) - len(line.lstrip())] or _INDENT
    end = breaks[-1].at if breaks else 0
    code = len(line) if (n := line.find("  #", end)) < 0 else n  # A comment may stick out.
    start, indent, first = 0, "", 0

    def fits(stop: int) -> bool:
        return stop - start <= WIDTH + 1 and width(indent + line[start:stop]) <= WIDTH

    while first < len(breaks) and not fits(code):
        near = enumerate(breaks[first : first + WIDTH], first)
        _, chosen = max(((-depth, n) for n, (depth, at) in near if fits(at)), default=(0, first))
        yield indent + line[start : breaks[chosen].at]
        start, indent, first = breaks[chosen].at, margin, chosen + 1
        start += line[start] == " "
    yield indent + line[start:]
