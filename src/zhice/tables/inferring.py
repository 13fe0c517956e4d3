"""The types of a table that has no schema, judged from its own cells."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

import polars as pl

from zhice.errors import TableError
from zhice.tables.cells import MISSING, Domain, Spelling, fold, read_cell, show_cell
from zhice.tables.encoding import Notice
from zhice.tables.reader import Reader
from zhice.tables.source import Batch, InMemory, Source

_TRIED = 1000  # Distinct cells of a column that are tried against each type.
_MOSTLY, _MANY = 0.9, 10  # With this share of numbers, and this many, the rest are mistakes.
_FEW = 40  # So few different numbers may be the names of values.
_BAND = re.compile(r"[<>≤≥]=? ?-?[\d.]+|[\d.]+ ?(\+|及?以[上下]|(or )?more)")
_TIMED = r"[ T]0*[1-9]\d?:\d\d|[ T]0+:(0[1-9]|[1-5]\d)"  # A time of day, other than midnight.


class Inferred(NamedTuple):
    """Each column's values, null where missing or bad; its domain; and each row's problems."""

    frame: pl.DataFrame
    domains: dict[str, Domain]
    problems: pl.Series | None


def infer_table(
    source: Source,
    spelling: Spelling | None = None,
    *,
    text: Collection[str] = (),
    skip: Collection[str] = (),
    notice: Notice | None = None,
) -> Inferred:
    """A file's columns as numbers, dates or text, except that those named in `text` stay text.

    In those, `NA` and `?` are values like any other.

    >>> cells = pl.DataFrame({"kg": ["1.5", "?", "2"], "zip": ["007", "120", "007"]})
    >>> found = infer_table(InMemory(cells))
    >>> found.frame.rows(), found.domains["zip"].values
    ([(1.5, '007'), (None, '120'), (2.0, '007')], ('007', '120'))
    """
    batches = list(Reader(source, {}).batches())
    cells = pl.concat(batch.cells for batch in batches).drop(skip)
    _refuse_patterns(cells)
    malformed = None
    if any(batch.problems is not None for batch in batches):
        malformed = pl.concat(
            pl.Series(dtype=pl.String).clear(b.cells.height) if b.problems is None else b.problems
            for b in batches
        )
    domains, columns = {}, []
    for column in cells:
        is_text = column.name in text or isinstance(column.dtype, pl.Enum | pl.Categorical)
        if not is_text and (domain := _held_as(column) or _spelled_as(_as_text(column))):
            domains[column.name] = domain
            columns.append(column)
            if notice and domain.kind == "date" and _has_times(column):
                notice(f"{column.name}: read the dates, without their times of day")
        else:
            absent = () if column.name in text else MISSING
            words = _as_text(column).str.strip_chars()
            columns.append(_as_choices(_one_spelling(words, absent, notice)))
    return _read(columns, domains, source.separator, spelling, malformed)


def typed_frame(frame: pl.DataFrame, text: Collection[str] = ()) -> Inferred:
    """A frame whose types are meant: text stays text, whatever it looks like."""
    _refuse_patterns(frame)
    domains, columns = {}, []
    for column in frame:
        domain = _spelled_as(_as_text(column)) if column.dtype == pl.Object else _held_as(column)
        if domain and column.name not in text:
            domains[column.name] = domain
        columns.append(column if column.name in domains else _as_choices(_as_text(column)))
    return _read(columns, domains)


def with_text(frame: pl.DataFrame, names: Collection[str]) -> pl.DataFrame:
    """These columns as `typed_frame` spells them, whatever they hold: intervals, times, periods."""
    return pl.DataFrame([_as_text(column) if column.name in names else column for column in frame])


def _refuse_patterns(frame: pl.DataFrame) -> None:
    """Polars takes such a name for a regular expression."""
    for name in frame.columns:
        if name.startswith("^") and name.endswith("$"):
            raise TableError(f"a column's name cannot start with ^ and end with $; rename {name!r}")


def _read(
    columns: list[pl.Series],
    domains: dict[str, Domain],
    separator: str = "",
    spelling: Spelling | None = None,
    malformed: pl.Series | None = None,
) -> Inferred:
    """Read the columns that have a domain. The others are Enums already."""
    table = InMemory(pl.DataFrame(columns))
    table.separator = separator
    read, problems = Reader(table, domains, spelling).read(Batch(table.frame, problems=malformed))
    frame = pl.DataFrame({column.name: read.get(column.name, column) for column in columns})
    every = {
        name: domains.get(name) or Domain("text", tuple(dtype.categories.to_list()))  # type: ignore[attr-defined]
        for name, dtype in frame.schema.items()
    }
    return Inferred(frame, every, problems)


def _held_as(column: pl.Series) -> Domain | None:
    if column.dtype.is_numeric():
        return Domain("number")
    if column.dtype == pl.Boolean:
        return Domain("bool")
    return Domain("date") if column.dtype in (pl.Date, pl.Datetime) else None


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.String, pl.Enum, pl.Categorical):
        return column.cast(pl.String)
    cells = [None if cell is None else show_cell(cell) for cell in column.to_list()]
    return pl.Series(column.name, cells, pl.String)


def _as_choices(column: pl.Series) -> pl.Series:
    """Trimmed text as an Enum, in the order in which its values first come."""
    cells = [cell for cell in column.unique(maintain_order=True).to_list() if cell is not None]
    values = [value for value in dict.fromkeys(map(str.strip, cells)) if value]
    if values != cells:
        column = column.replace(cells, [cell.strip() for cell in cells])
    return column.cast(pl.Enum(values), strict=False)


def _spelled_as(column: pl.Series) -> Domain | None:
    """The type that the text spells, if it is not plain text."""
    distinct = column.drop_nulls().head(100 * _TRIED).unique(maintain_order=True).head(_TRIED)
    cells = [cell for cell in distinct.str.strip_chars() if cell and cell.casefold() not in MISSING]
    if not cells or any(len(c) > 1 and c.isdigit() and (c[0] == "0" or c[15:]) for c in cells):
        return None  # Codes, such as 007, and those too long to be held exactly.
    if (plain := distinct.cast(pl.Float64, strict=False)).count() == len(plain):
        return Domain("number")
    for domain in (Domain("number"), Domain("date")):
        odd = list(_unreadable(cells, domain))
        if not odd or _are_mistakes(odd, len(cells), column):
            return domain
    return None


def _are_mistakes(odd: list[str], distinct: int, column: pl.Series) -> bool:
    """Whether these cells are strays. Among a few numbers, `>=11` or a common word is a value."""
    if distinct - len(odd) < _MANY or len(odd) > (1 - _MOSTLY) * distinct:
        return False
    if distinct > _FEW:
        return True
    rows = column.str.strip_chars().is_in(odd).sum()
    return rows <= (1 - _MOSTLY) * column.count() and not all(map(_BAND.fullmatch, odd))


def _has_times(column: pl.Series) -> bool:
    return _as_text(column.drop_nulls().head(_TRIED)).str.contains(_TIMED).any()


def _unreadable(cells: Iterable[str], domain: Domain) -> Iterable[str]:
    for cell in cells:
        try:
            read_cell(cell, domain, Spelling(".", "dmy"))
        except ValueError:
            try:
                read_cell(cell, domain, Spelling(",", "mdy"))
            except ValueError:
                yield cell


def _one_spelling(column: pl.Series, absent: Collection[str], notice: Notice | None) -> pl.Series:
    """Marks of absence as null, and `Red` or `RED` as the commoner `red`."""
    counts = column.drop_nulls().rename("cell").value_counts()
    alike: dict[str, list[str]] = {}
    for cell in counts.sort("count", "cell", descending=True)["cell"].head(10 * _TRIED):
        alike.setdefault(fold(cell), []).append(cell)
    changes: dict[str, str | None] = {}
    for folded, (usual, *others) in alike.items():
        if folded in absent:
            changes |= dict.fromkeys([usual, *others])
        elif others and _is_one_word([usual, *others]):
            changes |= dict.fromkeys(others, usual)
            if notice:
                notice(f"{column.name}: read {', '.join(map(repr, others))} as {usual!r}")
    return column.replace(changes) if changes else column


def _is_one_word(spellings: list[str]) -> bool:
    """Whether these differ only as typists do. In `Aa` and `aa`, the case is the meaning."""
    is_usual = all(s in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in spellings)
    return is_usual and (len(spellings[0]) > 2 or fold(spellings[0]) in ("y", "n", "no"))
