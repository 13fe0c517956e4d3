"""A run's state in a file: NumPy's zip of arrays, one of which is JSON. Nothing is pickled."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from zhice.errors import ZhiceError
from zhice.files import whole_file

FORMAT, VERSION = "zhice checkpoint", 1


def write(path: Path, problem: Mapping[str, Any], state: Mapping[str, Any]) -> None:
    """The file is replaced in one step, so a crash leaves the checkpoint before."""
    arrays: dict[str, Any] = {k: v for k, v in state.items() if isinstance(v, np.ndarray)}
    plain = {name: value for name, value in state.items() if name not in arrays}
    header = {"format": FORMAT, "version": VERSION, "problem": problem, "state": plain}
    try:
        with whole_file(path) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, header=_as_json(header), **arrays)
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise ZhiceError(f"cannot write the checkpoint {path}: {error.strerror}") from None


def read(path: Path, problem: Mapping[str, Any]) -> dict[str, Any]:
    """The state that was written, if it was for this problem."""
    with path.open("rb") as file:
        try:
            state = dict(np.load(file, allow_pickle=False).items())
            header = json.loads(state.pop("header").item())
            kind, version = header["format"], header["version"]
        except (ValueError, KeyError, TypeError, AttributeError, EOFError, BadZipFile):
            kind = version = None
    if kind != FORMAT:
        raise ZhiceError(f"{path} is not a checkpoint, or is damaged")
    if version != VERSION:
        raise ZhiceError(f"{path} is a checkpoint of version {version}; this reads {VERSION}")
    for name, value in problem.items():
        if _as_json(header["problem"].get(name)) != _as_json(value):
            raise ZhiceError(f"{path} is from a run with other {name}; remove it to start afresh")
    return {**state, **header["state"]}


def _as_json(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=lambda array: array.tolist())
