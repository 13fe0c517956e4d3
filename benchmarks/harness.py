"""Timing, and the table that every benchmark adds its rows to."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from time import perf_counter

ZHICE = str(Path(sys.executable).with_name("zhice"))


def timed(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def side_by_side(runners: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """The best time of each. They take turns, so that a slow moment of the machine hits all."""
    times = [{name: timed(run) for name, run in runners.items()} for _ in range(rounds)]
    return {name: min(found[name] for found in times) for name in runners}


def peak_megabytes(*command: object) -> float:
    """Run a command, and give its peak resident memory."""
    # Started from a small process: a child's peak begins at the size of its parent.
    watcher = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(run(sys.executable, "-c", watcher, *command)) / 1024


def run(*command: object) -> str:
    """Run a command that must succeed, and give what it printed."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True, env=environment).stdout


def duration(seconds: float) -> str:
    unit, scale = next(
        (u, s) for u, s in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)] if seconds >= s
    )
    return f"{float(f'{seconds / (scale or 1e-9):.3g}'):g} {unit}"


class Report:
    """Prints a Markdown table, a row at a time. `data` is the folder of public problems."""

    def __init__(self, data: Path | None) -> None:
        self.data = data
        print("| Job | Zhice | Peer | Result | Target |\n|---|---|---|---|---|")

    def row(self, job: str, ours: str, peer: str = "", result: str = "", target: str = "") -> None:
        print(f"| {job} | {ours} | {peer} | {result} | {target} |", flush=True)

    def faster(self, job: str, ours: float, peers: Mapping[str, float], target: float = 0) -> None:
        """How many times faster we are than the fastest of these peers."""
        ratio = min(peers.values()) / ours
        theirs = ", ".join(f"{name} {duration(seconds)}" for name, seconds in peers.items())
        goal = f"≥ {target:g}×{'' if ratio >= target else ', missed'}" if target else ""
        self.row(job, duration(ours), theirs, f"{float(f'{ratio:.3g}'):g}× as fast", goal)

    def within(self, job: str, ours: str, peer: str, ratio: float, most: float) -> None:
        """A cost of ours as a multiple of a baseline's."""
        self.row(job, ours, peer, f"{ratio:.2f}× that", f"≤ {most:g}×{', missed' * (ratio > most)}")
