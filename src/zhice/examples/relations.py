"""Relations, frames and networks."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import zhice
from zhice.examples import Example
from zhice.explain import Observer, Step, Table, View
from zhice.tables import read_text, show_cell


def ask(base: str, folder: Path, observe: Observer, *, drawn: bool) -> None:
    """Answer each line of goals.txt, and say how the answers follow or why none does."""
    from zhice.relations.networks import drawing

    kb = zhice.load(folder / base)
    memory = kb.memory()
    observe(Step(kb.title, [drawing(memory)] if drawn else []))
    for goal in filter(str.strip, read_text(folder / "goals.txt", limit=2**20).splitlines()):
        answers = memory.query(goal)
        rows = [list(map(show_cell, row)) for row in answers.rows()]
        views: list[View] = [Table(answers.names, sorted(rows))] if rows and answers.names else []
        observe(Step(f"{goal}?", [*views, memory.explain(goal)]))


EXAMPLES = [
    Example(name, summary, partial(ask, f"{name}.kb", drawn=drawn))
    for name, summary, drawn in [
        ("brick", "frames: a default, and a slot that is worked out if needed", True),
        ("toy-house", "matching a fragment against a semantic network", True),
        ("match", "an event as a node with binary arcs", True),
        ("breaker", "standby breakers and buses, by negation", False),
        ("restaurant", "a script fills in what a story leaves unsaid", False),
        ("owners", "the ultimate owners of companies, through cross-holdings", False),
        ("grid-fault", "locating a fault from a burst of relay alarms, with certainty", False),
    ]
]
