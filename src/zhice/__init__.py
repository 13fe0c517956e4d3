"""Zhice (智策): decide cases from readable rules, and say why."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from zhice.errors import CaseError, KnowledgeError, LimitError, TableError, ZhiceError

if TYPE_CHECKING:
    from zhice.knowledge import KnowledgeBase, load, parse

__all__ = [
    "CaseError",
    "KnowledgeBase",
    "KnowledgeError",
    "LimitError",
    "TableError",
    "ZhiceError",
    "load",
    "parse",
]


def __getattr__(name: str) -> Any:
    """Each part is imported when it is first used, so that `import zhice` is quick."""
    if name in __all__:
        return getattr(import_module("zhice.knowledge"), name)
    if name.isalpha() and find_spec(f"zhice.{name}"):
        return import_module(f"zhice.{name}")
    raise AttributeError(f"module 'zhice' has no attribute {name!r}")
