"""Bytes to text."""

from __future__ import annotations

import codecs
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from zhice.errors import LimitError, ZhiceError

Notice = Callable[[str], None]

_LIKELY = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252"]


def encoding_of(file: BinaryIO, given: str | None, name: str, notice: Notice | None) -> str:
    """Python's name for the encoding that is given, or else for the one that fits the file."""
    if given:
        try:
            "".encode(given)
        except LookupError:
            raise ZhiceError(f"there is no encoding called {given!r}") from None
        return codecs.lookup(given).name
    if not (sample := _telling_part(file)):
        return "utf-8"
    import chardet

    found = chardet.detect(sample, include_encodings=_LIKELY)["encoding"]
    if found is None:
        raise ZhiceError(f"{name} does not look like text; if it is, name its --encoding")
    encoding = codecs.lookup(found).name
    if notice and not encoding.startswith("utf-8"):
        notice(f"{name}: read as {encoding}; use --encoding if that is wrong")
    return encoding


def _telling_part(file: BinaryIO) -> bytes:
    """The first lines that are not plain ASCII, which reads the same in every encoding."""
    while block := file.read(2**16) + file.readline(2**16):
        if b"\0" in block:
            return block
        if not block.isascii():
            lines = (block + file.read(2**20) + file.readline(2**16)).splitlines(keepends=True)
            return b"".join(line for line in lines if not line.isascii())
    return b""


def wrong_encoding(name: str, error: UnicodeError, encoding: str) -> ZhiceError:
    return ZhiceError(f"{name} is not {encoding} text ({error}); name its encoding with --encoding")


def read_text(
    path: Path, *, limit: int, encoding: str | None = None, notice: Notice | None = None
) -> str:
    """A whole file of at most `limit` bytes, with its line ends made `\\n`."""
    with path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise LimitError(f"{path} is larger than the limit of {limit // 2**20} MB")
    encoding = encoding_of(BytesIO(data), encoding, str(path), notice)
    try:
        return plain_lines(data.decode(encoding))
    except UnicodeError as error:
        raise wrong_encoding(str(path), error, encoding) from None


def plain_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
