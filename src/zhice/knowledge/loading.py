"""A file or a text to a knowledge base."""

from __future__ import annotations

import warnings
from os import PathLike
from pathlib import Path

from zhice.errors import LimitError, Source
from zhice.formats import importer
from zhice.knowledge.base import KnowledgeBase
from zhice.language import parse_statements
from zhice.tables.encoding import Notice, plain_lines, read_text

MAX_BYTES = 64 * 2**20


def load(
    path: str | PathLike[str], *, encoding: str | None = None, notice: Notice | None = None
) -> KnowledgeBase:
    """Read a knowledge base. `notice` is told when the encoding is found not to be UTF-8.

    Raises KnowledgeError, which has every mistake in the file.
    """
    text = read_text(Path(path), limit=MAX_BYTES, encoding=encoding, notice=notice)
    if translate := importer(Path(path).suffix):
        return KnowledgeBase(translate(Source(str(path), text), notice or warnings.warn))
    return parse(text, name=str(path))


def parse(text: str, *, name: str = "<text>") -> KnowledgeBase:
    """A knowledge base from its text. `name` stands for the file in messages.

    >>> kb = parse('''
    ... input age: number
    ... output adult: bool
    ... rule: if age >= 18 then adult
    ... ''')
    >>> kb.decide({"age": 20}), kb.decide({})
    ({'adult': True}, {'adult': None})
    """
    if len(text) > MAX_BYTES:
        raise LimitError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MB")
    return KnowledgeBase(*parse_statements(Source(name, plain_lines(text))))
