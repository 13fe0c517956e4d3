"""Networks as files: a NumPy archive of plain arrays, with a JSON header. Nothing is pickled."""

from __future__ import annotations

import json
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from zhice import neural
from zhice.errors import LimitError, ZhiceError
from zhice.files import whole_file
from zhice.neural.checks import Array

FORMAT, VERSION = "zhice.neural", 1
MOST_BYTES = 2**31


class Saveable:
    def save(self, path: str | PathLike[str]) -> None:
        """Write a file for `zhice.neural.load`. It appears whole or not at all."""
        arrays: dict[str, Any] = {}
        state = {name: _packed(value, arrays) for name, value in vars(self).items()}
        header = {"format": FORMAT, "version": VERSION, "kind": type(self).__name__, "state": state}
        try:
            with whole_file(Path(path)) as draft, draft.open("wb") as file:
                np.savez(file, allow_pickle=False, header=json.dumps(header).encode(), **arrays)
        except OSError as error:
            raise ZhiceError(f"cannot write {path}: {error.strerror}") from None


def _packed(value: Any, arrays: dict[str, Array]) -> Any:
    match value:
        case np.ndarray() if value.dtype == object:
            return {"objects": _packed(value.tolist(), arrays)}
        case np.ndarray():
            arrays[name := f"array{len(arrays)}"] = value
            return {"array": name}
        case tuple():
            return {"tuple": _packed(list(value), arrays)}
        case list():
            return [_packed(item, arrays) for item in value]
        case np.generic():
            return value.item()
        case np.random.RandomState():
            return None
        case None | str() | int() | float():
            return value
        case dict():
            return {"mapping": _packed(list(value.items()), arrays)}
    raise ZhiceError(f"a {type(value).__name__} cannot be saved with a network")


def _unpacked(value: Any, arrays: Any) -> Any:
    match value:
        case {"objects": items}:
            return np.array(items, object)
        case {"array": name}:
            return arrays[name]
        case {"tuple": items}:
            return tuple(_unpacked(items, arrays))
        case {"mapping": items}:
            return dict(_unpacked(items, arrays))
        case list():
            return [_unpacked(item, arrays) for item in value]
    return value


def load(path: str | PathLike[str]) -> Any:
    """The network that `save` wrote."""
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise LimitError(f"{path} holds more than the limit of 2 GB")
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].item())
            if header["format"] == FORMAT and header["version"] != VERSION:
                found = f"{path} has format version {header['version']}"
                raise ZhiceError(f"{found}, and this Zhice reads {VERSION}; upgrade it")
            kind = getattr(neural, header["kind"])
            if header["format"] != FORMAT or not issubclass(kind, Saveable):
                raise TypeError(kind)
            network = kind.__new__(kind)
            vars(network).update({k: _unpacked(v, arrays) for k, v in header["state"].items()})
            return network
    except (ZhiceError, MemoryError):
        raise
    except OSError as error:
        raise ZhiceError(f"cannot read {path}: {error.strerror}") from None
    except Exception:  # The readers of archives and arrays raise errors of a dozen kinds.
        raise ZhiceError(f"{path} is not a saved network, or is damaged") from None
