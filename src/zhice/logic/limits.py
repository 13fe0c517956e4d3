"""How deep terms may be, and the room on the stack that they need."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from zhice.errors import LimitError

MAX_NESTING = 1_000
MAX_CLAUSE_SIZE = 4_000

_FRAMES = 10 * MAX_NESTING
_lock = Lock()
_saved: list[tuple[int, bool]] = []


@contextmanager
def deep() -> Iterator[None]:
    """Make room to recurse over terms, and pause the cycle collector, as terms have no cycles.

    Both settings belong to the process, so the last thread to leave puts them back.
    """
    with _lock:
        _saved.append((sys.getrecursionlimit(), gc.isenabled()))
        sys.setrecursionlimit(max(_FRAMES, sys.getrecursionlimit()))
        gc.disable()
    try:
        yield
    except RecursionError:
        raise LimitError(f"a term nests deeper than the limit of {MAX_NESTING:,}") from None
    finally:
        with _lock:
            frames, collecting = _saved.pop()
            sys.setrecursionlimit(frames)
            if collecting:
                gc.enable()
