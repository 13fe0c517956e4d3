"""The files that a knowledge base refers to. They are found, and kept to its folder, only here."""

from __future__ import annotations

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from zhice.errors import Source, Span, ZhiceError, did_you_mean
from zhice.language.types import mistake

Location = str | PathLike[str]


class Files:
    """Finds files in a base's `folder`, or in one that is allowed. A text has no folder.

    `read` has the real path of each file found so far, in order.
    """

    def __init__(self, folder: Path | None, allow: Location | Iterable[Location] = ()) -> None:
        allowed = [Path(allow)] if isinstance(allow, str | PathLike) else list(map(Path, allow))
        for wider in allowed:
            if not wider.is_dir():
                raise ZhiceError(f"{wider} cannot be allowed: it is not a folder")
        self.read: dict[Path, None] = {}
        self._folder = folder
        self._roots = [real(root) for root in (folder, *allowed) if root]
        self._folders: dict[Source, Path] = {}

    def opened(self, source: Source, path: Path) -> None:
        """Note that this source is that file, so that what it refers to is looked for beside it."""
        self.read[real(path)] = None
        self._folders[source] = path.parent

    def find(self, name: str, span: Span) -> Path:
        """The file that the statement at `span` calls `name`. Raises KnowledgeError."""
        folder = self._folders.get(span.source, self._folder)
        if folder is None:
            hint = "load it from a file, or give parse() a folder"
            raise mistake("outside-folder", span, "a text cannot refer to a file", hint)
        if "\0" in name:
            raise mistake("missing-file", span, f"{name!r} is not the name of a file")
        path = folder / name.replace("\\", "/")  # A base written on Windows works everywhere.
        # Refused before anything else, so that a message never tells which files exist outside.
        if not self._holds(target := real(path)):
            message = f"{name!r} is outside the knowledge base's folder"
            hint = "move it inside, or name its folder with --allow (in Python, allow=)"
            raise mistake("outside-folder", span, message, hint)
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises for a name too long.
            inside = self._holds(target.parent) and os.path.isdir(target.parent)  # noqa: PTH112
            near = did_you_mean(
                path.name, [p.name for p in target.parent.glob("*.*")] if inside else []
            )
            raise mistake("missing-file", span, f"there is no file {path}", near)
        self.read[target] = None
        return path

    def _holds(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self._roots)


def real(path: Path) -> Path:
    """The path with its symbolic links followed. Unlike `resolve`, it survives a loop of them."""
    return Path(os.path.realpath(path))
