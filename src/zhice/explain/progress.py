"""A progress bar, for those who ask for one."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any

_QUIET_SECONDS = 1.0


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to tell the share that is done. A terminal shows a bar on long runs."""
    started = monotonic()
    bars: list[tuple[Any, Any]] = []
    with ExitStack() as stack:

        def report(share: float) -> None:
            if not bars and monotonic() - started > _QUIET_SECONDS and sys.stderr.isatty():
                from rich.console import Console
                from rich.markup import escape
                from rich.progress import Progress

                bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                bars.append((stack.enter_context(bar), bar.add_task(escape(label), total=1)))
            for bar, task in bars:
                bar.update(task, completed=share)

        yield report
