"""Importers. Each translates a file into statements of the language, and evaluates nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module

from zhice.errors import Source
from zhice.language.syntax import Statement
from zhice.tables.encoding import Notice

Importer = Callable[[Source, Notice], Sequence[Statement]]

# The module of each file ending. Its `translate` raises KnowledgeError for what it cannot keep.
_MODULES = {".fll": "fll", ".fcl": "fcl", ".fis": "fis", ".bif": "bif", ".dmn": "dmn"}
_MODULES |= {".ttl": "turtle"}


def importer(suffix: str) -> Importer | None:
    name = _MODULES.get(suffix.lower())
    return import_module(f"{__name__}.{name}").translate if name else None
