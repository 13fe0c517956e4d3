"""The tables that a base's relations are loaded from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhice.errors import Span
from zhice.language.syntax import Statement

if TYPE_CHECKING:
    from zhice.tables.reader import Options


def read_facts(
    statements: Sequence[Statement],
    find: Callable[[str, Span], Path],
    given: Mapping[str, Any] | None = None,
    options: Options | None = None,
    notice: Callable[[str], None] | None = None,
) -> dict[str, Any]:
    return {}
