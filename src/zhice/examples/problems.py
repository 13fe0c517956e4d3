"""Reading an example's problem from its folder."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

from zhice.errors import ZhiceError
from zhice.tables import read_text


def _fits(value: object, shape: Any) -> bool:
    """A shape is a type, `[shape]` for a list, or `{str: shape}` for a table."""
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if isinstance(shape, dict):
        return isinstance(value, dict) and _fits([*value.values()], [shape[str]])
    return isinstance(value, shape)


def read_problem(folder: Path, **shapes: Any) -> list[Any]:
    """The values of these keys in the folder's problem.toml."""
    try:
        given = tomllib.loads(read_text(path := folder / "problem.toml", limit=2**20))
    except tomllib.TOMLDecodeError as error:
        raise ZhiceError(f"{path}: {error}") from None
    for name, shape in shapes.items():
        if not _fits(given.get(name), shape):
            raise ZhiceError(f"{path}: `{name}` is absent, or not written as in the example")
    return [given[name] for name in shapes]
