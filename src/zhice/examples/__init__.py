"""Example bases and worked problems.

Each module here is a family: its docstring names it, and its `EXAMPLES` lists its members. An
example's files are in `data/NAME`, and it reads its problem from them, so a copy can be changed.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from zhice.errors import ZhiceError, did_you_mean
from zhice.explain import Observer


class Example(NamedTuple):
    """`work(folder, observe)` solves the problem in the folder, and reports each step."""

    name: str
    summary: str
    work: Callable[[Path, Observer], None]

    @property
    def folder(self) -> Path:
        return Path(__file__).parent / "data" / self.name

    def copy_to(self, folder: Path) -> list[Path]:
        """Copy the files, unless that would replace one that differs."""
        copies = {
            folder / p.name: p.read_bytes() for p in sorted(self.folder.iterdir()) if p.is_file()
        }
        for path, data in copies.items():
            if path.exists() and path.read_bytes() != data:
                raise ZhiceError(f"{path} exists, and would be lost; choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in copies.items():
            path.write_bytes(data)
        return list(copies)


def families() -> dict[str, Sequence[Example]]:
    modules = [
        import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    listed = [module for module in modules if hasattr(module, "EXAMPLES")]
    return {(m.__doc__ or "").partition("\n")[0].rstrip("."): m.EXAMPLES for m in listed}


def find(name: str) -> Example:
    known = {example.name: example for members in families().values() for example in members}
    if name not in known:
        hint = did_you_mean(name, known, "'zhice demo' lists them")
        raise ZhiceError(f"there is no example {name!r}; {hint}")
    return known[name]
