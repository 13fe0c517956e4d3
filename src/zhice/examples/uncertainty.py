"""Reasoning under uncertainty."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from zhice import fuzzy
from zhice.errors import ZhiceError
from zhice.examples import Example
from zhice.examples.decisions import decide_all, reason
from zhice.explain import Observer, Step, Table
from zhice.tables import Domain, read_cell
from zhice.uncertainty import posteriors

Rows = dict[str, list[float]]


def _read(path: Path, *needed: str) -> tuple[list[str], Rows]:
    """A table's header, and the numbers of each row by its first cell."""
    from zhice.tables.reader import Reader, open_table

    source, rows = open_table(path), {}
    for name, *cells in (
        row for batch in Reader(source, {}).batches() for row in batch.cells.iter_rows()
    ):
        try:
            rows[name] = [float(read_cell(cell, Domain("number"))) for cell in cells]  # type: ignore[arg-type]
        except (ValueError, TypeError):
            raise ZhiceError(f"{path}: each cell of the row {name} must be a number") from None
    if lacking := [name for name in needed if name not in rows]:
        raise ZhiceError(f"{path} has no row {lacking[0]}")
    return list(source.header), rows


def _table(header: list[str], rows: Rows) -> list[Table]:
    return [Table(header, [[name, *numbers] for name, numbers in rows.items()])]


def bayes(folder: Path, observe: Observer) -> None:
    header, rows = _read(folder / "hypotheses.csv")
    observe(Step("Prior weights, and the chance of each piece of evidence", _table(header, rows)))
    weights, *pieces = fuzzy.transpose(list(rows.values()))
    for name, likelihoods in zip(header[2:], pieces, strict=True):
        after = posteriors(weights, likelihoods)
        columns = zip(rows, weights, likelihoods, after, strict=True)
        working = {hypothesis: [w, p, w * p, share] for hypothesis, w, p, share in columns}
        titles = [header[0], "before", f"P({name} | H)", "product", "its share"]
        observe(Step(f"Given {name}", _table(titles, working)))
        weights = after


def fuzzy_sets(folder: Path, observe: Observer) -> None:
    header, rows = _read(folder / "sets.csv", "A", "B")
    a, b = rows["A"], rows["B"]
    observe(Step("Two fuzzy sets", _table(header, rows)))
    found = {"A ∩ B": fuzzy.intersection(a, b), "A ∪ B": fuzzy.union(a, b)}
    found["¬A"] = fuzzy.complement(a)
    observe(Step("By min, max and 1 - a", _table(header, found)))


def dish(folder: Path, observe: Observer) -> None:
    header, rows = _read(folder / "ratings.csv")
    observe(Step("Each factor's weight, and the share who gave each grade", _table(header, rows)))
    weights, ratings = [row[0] for row in rows.values()], [row[1:] for row in rows.values()]
    grades, capped = ["", *header[2:]], {f: fuzzy.image(r[:1], [r[1:]]) for f, r in rows.items()}
    observe(Step("No rating counts for more than its factor's weight", _table(grades, capped)))
    found = {"max": fuzzy.image(weights, ratings), "normalised": fuzzy.evaluate(weights, ratings)}
    observe(Step("The best support for each grade", _table(grades, found)))


def zadeh(folder: Path, observe: Observer) -> None:
    header, rows = _read(folder / "sets.csv", "A", "B", "A'", "B'")
    observe(Step("The rule is: if A then B", _table(header, rows)))
    relation = fuzzy.zadeh_relation(rows["A"], rows["B"])
    by_member = dict(zip(header[1:], relation, strict=True))
    observe(Step("Rm = (A ∧ B) ∨ (1 - A)", _table(["", *header[1:]], by_member)))
    found = {"A' ∘ Rm": fuzzy.image(rows["A'"], relation)}
    found["Rm ∘ B'"] = fuzzy.preimage(relation, rows["B'"])
    observe(Step("Forward from A', and backward from B'", _table(header, found)))


EXAMPLES = [
    Example(
        "pump",
        "pump maintenance: a network, evidence and fuzzy rules in one base",
        partial(decide_all, "pump.kb", "pumps.csv", goal="action"),
    ),
    Example("bayes", "Bayes' rule over competing hypotheses", bayes),
    Example("prospector", "subjective Bayes", partial(reason, "prospector.kb", goal="ore")),
    Example("evidence", "Dempster's rule", partial(reason, "evidence.kb", goal="fault")),
    Example("fuzzy-sets", "intersection, union and complement", fuzzy_sets),
    Example("dish", "comprehensive evaluation of a dish", dish),
    Example("zadeh", "the compositional rule of inference, both ways", zadeh),
]
