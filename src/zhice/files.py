"""Files that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from zhice.errors import ZhiceError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write, in a scratch folder. It replaces `path` if the block ends without error."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise ZhiceError(f"cannot write {path}: there is no folder {path.parent}")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise ZhiceError(f"cannot write {path}: it is not a file that can be replaced")
    with TemporaryDirectory(prefix=".zhice-", dir=target.parent) as folder:
        draft = Path(folder) / f"draft{target.suffix}"
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
