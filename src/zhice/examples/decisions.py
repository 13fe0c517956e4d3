"""Deciding cases by rules."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import zhice
from zhice.examples import Example
from zhice.explain import Observer, Step, Table, number_text
from zhice.tables import show_cell

_ROWS_SHOWN, _EXPLAINED = 8, 3


def _cases(kb: zhice.KnowledgeBase, path: Path) -> Iterator[dict[str, Any]]:
    from zhice.tables.reader import Reader, open_table

    reader = Reader(open_table(path, kb.inputs), {n: t.domain for n, t in kb.inputs.items()})
    for batch in reader.batches():
        for row in batch.cells.iter_rows(named=True):
            yield {name: row[column] for name, column in reader.columns.items()}


def _shown(value: object, places: int | None = None) -> str:
    if isinstance(value, float) and places is None:
        return number_text(value, 4)
    return "unknown" if value is None else show_cell(value, places)


def decide_all(base: str, table: str, folder: Path, observe: Observer, *, goal: str) -> None:
    """Decide a table, and then explain a few cases of different outcomes, the shortest first."""
    import polars as pl

    from zhice.decide.streaming import Summary, decided_batches
    from zhice.tables import Spelling
    from zhice.tables.reader import open_table

    kb, summary = zhice.load(folder / base), Summary()
    source = open_table(folder / table, kb.inputs)
    reader, fixed = kb.table_driver.reader(source, {}, Spelling(), "add the column")
    decided = pl.concat(decided_batches(kb.table_driver, reader, fixed, summary))
    key = decided.columns[0]
    head = decided.select(key, *kb.outputs).head(_ROWS_SHOWN)
    places = [None, *(declared.places for declared in kb.outputs.values())]
    rows = [list(map(_shown, row, places)) for row in head.iter_rows()]
    observe(Step(f"{kb.title}: {summary}", [Table(head.columns, rows, title="The first rows")]))
    counts = decided[goal].value_counts(sort=True)
    outcomes = [[_shown(v), count] for v, count in counts.iter_rows()]
    observe(Step("Outcomes", [Table([goal, "rows"], outcomes)]))
    sound = decided.filter(decided[:, -1].is_null())
    reasons = []
    for row in sound.unique(goal, keep="first", maintain_order=True).iter_rows(named=True):
        case = {name: row[column] for name, column in reader.columns.items()}
        reasons.append(Step(f"Why, for {row[key]}", [kb.explain(case, goal)]))
    for step in sorted(reasons, key=lambda step: len(str(step)))[:_EXPLAINED]:
        observe(step)


def reason(base: str, folder: Path, observe: Observer, *, goal: str, full: bool = False) -> None:
    """Work each case forward, a conclusion at a time, and then backward from the goal."""
    from zhice.decide.explaining import Explainer
    from zhice.decide.trace import Trace

    kb = zhice.load(folder / base)
    for case in _cases(kb, folder / "case.csv"):
        given = [[name, cell] for name, cell in case.items()]
        observe(Step(f"{kb.title}: the given facts", [Table(["input", "value"], given)]))
        explainer = Explainer(Trace(kb.plan, kb.plan.read_case(case)))
        for name in kb.plan.conclusions:
            node = explainer.how(name)
            if rules := [rule.text for rule in node.children if rule.status == "true"]:
                observe(Step("\n  ".join([f"Forward: {node.text}", *"\n".join(rules).split("\n")])))
        observe(Step(f"Backward from {goal}", [kb.explain(case, goal, full=full)]))


EXAMPLES = [
    Example(
        "loans",
        "a small-business loan policy, on 300 applications",
        partial(decide_all, "loans.kb", "applications.csv", goal="decision"),
    ),
    Example(
        "substation",
        "fault diagnosis from relay alarms, with certainty factors",
        partial(decide_all, "substation.kb", "events.csv", goal="action"),
    ),
    Example(
        "baoxiao",
        "差旅报销审核: travel expense claims, written in Chinese",
        partial(decide_all, "baoxiao.kb", "claims.csv", goal="结论"),
    ),
    Example(
        "mushroom",
        "four published rules that find every poisonous mushroom",
        partial(decide_all, "mushroom.kb", "specimens.csv", goal="poisonous"),
    ),
    Example("chain", "forward and backward chaining", partial(reason, "chain.kb", goal="G")),
    Example("tree", "the AND/OR tree of a goal", partial(reason, "tree.kb", goal="G", full=True)),
    Example(
        "spring",
        "choosing the equation of a vibrating spring",
        partial(reason, "spring.kb", goal="model"),
    ),
    Example("certainty", "combining certainty factors", partial(reason, "certainty.kb", goal="H")),
]
