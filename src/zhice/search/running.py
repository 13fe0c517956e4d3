"""Runs a loop in short pieces, so that limits and Ctrl-C work, and compiles it once that pays."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache
from math import ceil, inf
from time import monotonic
from typing import Any, Protocol, TypeVar

from zhice.accel import Kernel, pays
from zhice.budget import Budget, Meter, Stop

DEFAULT_BUDGET = Budget(megabytes=2048)  # An endless space must not take the machine down.
UNLIMITED = 2**62
PAUSED, FOUND, EMPTY, FULL = range(4)  # Why a loop returned.

_PIECE_SECONDS = 0.01
_MOST_IN_PYTHON = 256  # A user's function may turn slow at any time.
_spent_in_python: defaultdict[Hashable, float] = defaultdict(float)  # Infinite once loaded.


class Run(Protocol):
    """A search that can be paused. `count` is the work that a budget limits."""

    count: int

    def size(self) -> float:
        """The bytes that the next piece of work needs."""

    def advance(self, quota: int) -> Stop | None:
        """Do at most this much work. None means that there is more to do."""


R = TypeVar("R", bound=Run)


def drive(
    begin: Callable[[bool], R], meter: Meter, kernel: Hashable = None, compiled: bool | None = None
) -> tuple[R, Stop]:
    """Run `begin(compiled)` to its end or a limit. `kernel` names its compiled form, if any.

    Unless `compiled` settles it, the run starts again compiled when the time that this kernel has
    spent as Python, in all its runs, would have paid for loading it.
    """
    if kernel is None:
        compiled = False
    elif compiled is None and _spent_in_python[kernel] == inf:
        compiled = True
    run, quota = begin(bool(compiled)), 1
    while True:
        quota = min(max(quota, 4096), 2**17) if compiled else min(quota, _MOST_IN_PYTHON)
        if stop := meter.exceeded(count=run.count, size=run.size()):
            return run, stop
        started = monotonic()
        stop = run.advance(ceil(min(quota, meter.budget.count - run.count)))
        took = monotonic() - started
        if compiled is None:
            _spent_in_python[kernel] += took
        if stop:
            return run, stop
        quota = max(1, int(quota * min(8, _PIECE_SECONDS / (took + 1e-9))))
        if compiled is None and pays(_spent_in_python[kernel]):
            compiled = _load(lambda: begin(True).advance(1), kernel, meter)
            run = begin(True) if compiled else run


def _load(warm_up: Callable[[], object], kernel: Hashable, meter: Meter) -> bool:
    """Compile, or read the cache. Under a time limit a thread does it, given half the time left."""
    if meter.budget.seconds == inf:
        warm_up()
    else:
        from concurrent.futures import ThreadPoolExecutor, wait

        pool = ThreadPoolExecutor(1)
        loading = pool.submit(warm_up)
        pool.shutdown(wait=False)
        if not wait([loading], min(3600, (meter.budget.seconds - meter.elapsed) / 2)).done:
            return False
        loading.result()
    _spent_in_python[kernel] = inf
    return True


@cache
def compiled_loop(build: Callable[..., Any], *parts: object) -> Any:
    """The loop that `build` closes over these functions and constants, compiled."""
    return Kernel(build(*parts)).compiled


def deep_size(value: object, levels: int = 3) -> int:
    """About the bytes that one more state like this takes. Small numbers are shared."""
    if value is None or (isinstance(value, int) and -5 <= value <= 256):
        return 0
    size = sys.getsizeof(value)
    if isinstance(value, tuple | frozenset | list):
        parts = list(value)
    else:
        names = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        parts = [getattr(value, name, None) for name in names]
    sample = parts[:: len(parts) // 4 + 1] if levels else []
    inside = sum(deep_size(part, levels - 1) for part in sample)
    return size + inside * len(parts) // max(1, len(sample))
