"""What is wrong with a table of examples, named before anything is learned from it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from zhice.errors import ZhiceError, listing
from zhice.learn.coding import Array, Examples
from zhice.tables import Domain, show_cell
from zhice.tables.inferring import Inferred

_NAMED_AS_KEY = re.compile(
    r"(?i:(^|[\W_])(id|key|index|no\.?|nr|number|code)|^column_1|^unnamed.*|^(#|row|serial))$"
    r"|[a-z]I[dD]$|号$"
)
_ENOUGH = 20  # In fewer rows, a column may well separate the classes by chance.


class Note(NamedTuple):
    """The `code` is bad-row, no-target, identifier, counter, measure, giveaway or contradiction."""

    code: str
    message: str


def labelled_rows(
    frame: pl.DataFrame, problems: pl.Series | None, target: str | None
) -> tuple[Array, list[Note]]:
    """Which rows can be read and have a target, and notes on the others."""
    notes = []
    keep = np.ones(frame.height, np.bool_)
    if problems is not None and problems.count():
        keep = problems.is_null().to_numpy()
        bad = np.flatnonzero(~keep).tolist()
        shown = "".join(f"\n  row {row + 1}: {problems[row]}" for row in bad[:5])
        notes.append(Note("bad-row", f"left out {_rows(len(bad))} that cannot be read:{shown}"))
    if target and (lacking := np.flatnonzero(keep & frame[target].is_null().to_numpy())).size:
        keep = keep & frame[target].is_not_null().to_numpy()
        text = f"left out {_rows(len(lacking))} with no {target}: {_numbers(lacking + 1)}"
        notes.append(Note("no-target", text))
    return keep, notes


def usable(table: Inferred, target: str | None) -> tuple[Inferred, Array, list[Note]]:
    """The table less bad rows, rows with no target, and identifiers; and its rows' numbers."""
    frame = table.frame
    keep, notes = labelled_rows(frame, table.problems, target)
    frame = frame if keep.all() else frame.filter(keep)
    if not frame.height:
        raise ZhiceError("\n".join(["there is no row to learn from", *(n.message for n in notes)]))
    if target and (frame[target] == frame[target][0]).all():
        only = show_cell(frame[target][0])
        text = f"{target} has only one class, {only!r}, so there is nothing to tell apart"
        raise ZhiceError("\n".join([text, *(note.message for note in notes)]))
    keys = [
        column.name
        for column in frame
        if column.name != target and identifies(column, table.domains[column.name])
    ]
    for name in keys:
        notes.append(Note("identifier", f"left out {name}: it is an identifier, new in each row"))
    for column in frame.drop(keys):
        if column.name != target and _counts_rows(column):  # It may yet be a measure, such as age.
            text = f"{column.name} goes up by one in each row. If it is an identifier, leave it out"
            notes.append(Note("counter", text))
    domains = {name: domain for name, domain in table.domains.items() if name not in keys}
    if not domains.keys() - {target}:
        text = "there is no column to learn from"
        raise ZhiceError("\n".join([text, *(note.message for note in notes)]))
    return Inferred(frame.drop(keys), domains, None), np.flatnonzero(keep) + 1, notes


def identifies(column: pl.Series, domain: Domain) -> bool:
    """Text that hardly repeats; or whole numbers that hardly do, and are named as a key."""
    rows, is_named = column.count(), bool(_NAMED_AS_KEY.search(column.name.strip()))
    if rows < (3 if is_named else 8):
        return False
    if not domain.numeric:
        return len(domain.values) > 0.9 * rows and column.drop_nulls().n_unique() > 0.9 * rows
    return is_named and (column.head(100) % 1 == 0).all() and column.n_unique() > 0.9 * rows


def _counts_rows(column: pl.Series) -> bool:
    if len(column) < _ENOUGH or not column.dtype.is_numeric() or column.has_nulls():
        return False
    return bool(column[-1] - column[0] == len(column) - 1) and (column.diff() == 1).all()


def scattered(examples: Examples) -> list[Note]:
    """A target whose classes hardly repeat. Any column of numbers would seem to give it away."""
    rows, classes = len(examples), len(examples.target.values)
    if rows < _ENOUGH or 2 * classes <= rows:
        return []
    text = f"{examples.target.name} has {classes} different values in {rows} rows, and each is "
    text += "taken as a class; group them, or find a formula for a number with 'zhice discover'"
    return [Note("measure", text)]


def giveaways(examples: Examples) -> Iterator[Note]:
    """Columns that settle the target alone, as one that is filled in afterwards does."""
    classes = len(examples.target.values)
    for place, attribute in enumerate(examples.attributes if len(examples) >= _ENOUGH else ()):
        for rows in (slice(None, None, len(examples) // 2000 + 1), slice(None)):  # A sample first.
            cells = examples.codes[rows, place].astype(np.int64) * classes + examples.y[rows]
            counts = np.bincount(cells, minlength=attribute.size * classes).reshape(-1, classes)
            counts = counts[counts.any(axis=1)]
            groups = len(counts)
            if attribute.ordered:
                groups = 1 + int(np.count_nonzero(np.diff(counts.argmax(axis=1))))
            wrong = counts.sum() - counts.max(axis=1).sum()
            minority = counts.sum() - counts.sum(axis=0).max()
            if wrong > 0.02 * minority or groups > max(classes, counts.sum() / 10):
                break
        else:
            text = f"{attribute.name} gives {examples.target.name} away: alone, it settles "
            text += f"{len(examples) - wrong:,} of {len(examples):,} rows. If it is not known "
            yield Note("giveaway", text + "when the decision is made, leave it out")


def contradictions(frame: pl.DataFrame, target: str, numbers: Array) -> Iterator[Note]:
    """Rows that agree in every column but the target."""
    keys = frame.drop(target).hash_rows()
    if keys.n_unique() == len(keys):
        return
    rows = pl.DataFrame({"key": keys, "label": frame[target], "row": numbers})
    groups = rows.group_by("key", maintain_order=True).agg(pl.col("label").n_unique(), "row")
    if len(clashes := groups.filter(pl.col("label") > 1)["row"]):
        shown = "; ".join(_numbers(group.to_numpy()) for group in clashes.head(3))
        text = (
            f"{_rows(int(clashes.list.len().sum()))} contradict each other, with the same values "
        )
        text += f"but another {target}, so no rules fit them all: {shown}"
        yield Note("contradiction", text + "; and more" * (len(clashes) > 3))


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def _numbers(rows: Array) -> str:
    return f"row{'s' * (len(rows) != 1)} {listing(rows.tolist(), most=6)}"
