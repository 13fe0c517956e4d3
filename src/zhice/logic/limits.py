"""How deep terms may be, and the room on the stack that they need."""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import active_count

from zhice.errors import LimitError

MAX_NESTING = 1_000
MAX_CLAUSE_SIZE = 4_000

_FRAMES = 10 * MAX_NESTING


@contextmanager
def deep() -> Iterator[None]:
    """Make room to recurse over terms, and pause the cycle collector, as terms have no cycles.

    Both settings belong to the process. So beside other threads the collector goes on, and the
    room stays: Python aborts if the limit drops far below the depth that any thread has reached.
    """
    frames, pause = sys.getrecursionlimit(), gc.isenabled() and active_count() == 1
    sys.setrecursionlimit(max(_FRAMES, frames))
    if pause:
        gc.disable()
    try:
        yield
    except RecursionError:
        raise LimitError(f"a term nests deeper than the limit of {MAX_NESTING:,}") from None
    finally:
        if active_count() == 1:
            sys.setrecursionlimit(frames)
        if pause:
            gc.enable()
