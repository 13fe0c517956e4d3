"""The `zhice` command. Each subcommand is a module with `arguments(parser)` and `run(args)`."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module

from zhice.errors import ZhiceError, did_you_mean

COMMANDS = {
    "Decide": {
        "decide": "decide one case or a table, and say why",
        "consult": "ask only for what the decision needs",
        "reach": "find the smallest change that gives a wanted value",
        "optimize": "find the inputs that give the best output",
    },
    "Verify and change a knowledge base": {
        "check": "prove the rules consistent, or give a case that shows a fault",
        "test": "run a base's tests, or a table of expected answers",
        "diff": "find the cases that two versions decide differently",
        "fmt": "lay a file out in the standard way",
        "graph": "draw the inference network",
        "convert": "translate FLL, FCL, FIS, BIF or DMN into a knowledge base",
        "plot": "draw fuzzy terms, a case's sets, or a control surface",
    },
    "Reason about many things": {
        "query": "answer a goal from facts and rules",
        "run": "fire productions",
        "prove": "prove a goal in first-order logic",
    },
    "Learn from data": {
        "learn": "write a knowledge base from a table of examples",
        "tell": "add a rule, and see what it conflicts with and which cases change",
        "tune": "fit a base's marked numbers to labelled cases",
        "discover": "find a formula for a column",
    },
    "Search": {
        "search": "solve a puzzle, find a route, or plan with a base's productions",
        "play": "play a game against alpha-beta",
        "tour": "find a short tour of points or cities",
    },
    "Look around": {
        "demo": "list the examples, work one, or copy its files",
    },
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 if done, 1 if done with findings, 2 if it could not run."""
    if argv is None:
        # Loading rules and libraries makes many objects and few cycles, so collecting is wasted.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = _dispatch(sys.argv[1:] if argv is None else list(argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except (ZhiceError, OSError) as error:
        if isinstance(error, BrokenPipeError) or "Broken pipe" in str(error):
            # The reader has gone. Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        named = isinstance(error, OSError) and error.filename
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and named else error
        )
        print(f"error: {cause}", file=sys.stderr)
        return 2


def _dispatch(words: list[str]) -> int:
    summaries = {name: text for group in COMMANDS.values() for name, text in group.items()}
    name = words[0] if words else "--help"
    if name in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if name == "--version":
        from importlib.metadata import version

        print("zhice", version("zhice"))
        return 0
    if name not in summaries:
        hint = did_you_mean(name, summaries, "see 'zhice --help'")
        raise ZhiceError(f"there is no command {name!r}; {hint}")
    command = import_module(f"zhice.cli.{name}")
    parser = ArgumentParser(
        f"zhice {name}",
        description=command.__doc__,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.arguments(parser)
    status: int = command.run(parser.parse_intermixed_args(words[1:]))
    return status


def _overview() -> str:
    lines = ["Zhice (智策) decides cases from readable rules, and says why.", ""]
    lines += ["usage: zhice COMMAND ...   (zhice COMMAND --help says more)"]
    for title, group in COMMANDS.items():
        lines += ["", f"{title}:", *(f"  {name:<10}{text}" for name, text in group.items())]
    return "\n".join(lines)
