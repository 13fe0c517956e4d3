"""Plain Python functions, compiled by Numba once a job is large enough to repay that."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from threading import Lock, current_thread
from types import CodeType, FunctionType
from typing import Any, Generic, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

_WORKER, _MOST_THREADS = "zhice-worker", 32
START_UP_SECONDS = 0.5  # Importing Numba and reading its cache, paid once in a process.

_lock = Lock()
_registered: set[FunctionType] = set()


class Kernel(Generic[F]):
    """One body that runs either way: as `.python`, or as `.compiled`.

    The body may call other plain functions by their global names. Compiled code releases the
    GIL and cannot be interrupted, so give it bounded work, as `in_chunks` does.
    """

    def __init__(self, python: F) -> None:
        self.python = python
        self._compiled: F | None = None

    @property
    def compiled(self) -> F:
        with _lock:
            if self._compiled is None:
                self._compiled = cast(F, _compile(cast(FunctionType, self.python)))
        return self._compiled

    def for_job(self, python_seconds: float) -> F:
        """The form that is quicker for a job that would take this long as Python."""
        return self.compiled if self._compiled or pays(python_seconds) else self.python


def pays(python_seconds: float) -> bool:
    """Whether a job that would take this long as Python repays loading compiled code."""
    return python_seconds > (START_UP_SECONDS / 10 if "numba" in sys.modules else START_UP_SECONDS)


def _compile(body: FunctionType) -> Any:
    from hashlib import sha256

    import numba
    from numba.extending import register_jitable

    # Numba's cache misses edits to a callee in another file, so their digest goes in the name.
    digest = sha256()
    for function in _reachable(body):
        digest.update(_fingerprint(function).encode())
        if function not in _registered:
            register_jitable(error_model="numpy")(function)
            _registered.add(function)
    twin = FunctionType(
        body.__code__, body.__globals__, body.__name__, body.__defaults__, body.__closure__
    )
    twin.__qualname__ = f"{body.__name__}_{digest.hexdigest()[:16]}"
    try:
        return numba.njit(twin, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # No folder can be written, or the function has no file.
        return numba.njit(twin, nogil=True, error_model="numpy")


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _globals_read(function: FunctionType) -> list[object]:
    names = [name for code in _codes(function.__code__) for name in code.co_names]
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__globals__.get(name) for name in names] + enclosed


def _reachable(body: FunctionType) -> list[FunctionType]:
    found = [body]
    for function in found:
        for value in _globals_read(function):
            if isinstance(value, FunctionType) and value not in found:
                found.append(value)
    return found


def _fingerprint(function: FunctionType) -> str:
    """The function's code, and the global constants that Numba freezes into it."""
    parts: list[object] = [v for v in _globals_read(function) if isinstance(v, int | float | tuple)]
    for code in _codes(function.__code__):
        constants = [c for c in code.co_consts if not isinstance(c, CodeType)]
        parts += [code.co_code, code.co_names, constants]
    return repr(parts)


def cores() -> int:
    """How many threads this process can run at once."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_chunks(work: Callable[[int, int], object], total: int, size: int) -> None:
    """Call `work(start, stop)` over `range(total)` on all cores. Ctrl-C waits for one chunk."""
    starts = range(0, total, size)
    for _ in on_all_cores(lambda start: work(start, min(start + size, total)), starts):
        pass


def prefetched(items: Iterator[T]) -> Iterator[T]:
    """The same items, each made on another thread while the one before it is used."""
    from concurrent.futures import ThreadPoolExecutor

    def fetch() -> list[T]:
        return list(islice(items, 1))

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while found := coming.result():
            coming = pool.submit(fetch)
            yield found.pop()


def on_all_cores(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on threads, in order, working only a few items ahead of the reader."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or current_thread().name.startswith(_WORKER):  # The cores are busy already.
        yield from map(work, chain(first, items))
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(width := min(cores(), _MOST_THREADS), _WORKER) as pool:
        try:
            for item in chain(first, items):
                pending.append(pool.submit(work, item))
                if len(pending) > width:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
