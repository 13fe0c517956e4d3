"""What a whole table shows about its decimal mark and the order of its dates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from zhice.errors import TableError
from zhice.tables.cells import Domain, Spelling

# A first group that cannot be thousands, or a last one that is not three digits, is decimal.
_DECIMAL = r"\d{0}(\d\d?|\d{{4,}})\D*$|(^|[^\d.,])(0?|\d{{4,}}){0}\d+\D*$|\d{1}\d{{3}}[.,]\d"
_EITHER_WAY = r"^\D*[1-9]\d{{0,2}}{0}\d{{3}}\D*$"
_OVER_12, _UP_TO_12 = r"(1[3-9]|2\d|3[01])", r"(0?[1-9]|1[0-2])"
_NUMBER_SIGNS = {
    ".": _DECIMAL.format(r"\.", ","),
    ",": _DECIMAL.format(",", r"\."),
    "1.234": _EITHER_WAY.format(r"\."),
    "1,234": _EITHER_WAY.format(","),
}
_DATE_SIGNS = {
    "dmy": rf"^\s*{_OVER_12}[-/.]{_UP_TO_12}[-/.]\d{{4}}",
    "mdy": rf"^\s*{_UP_TO_12}[-/.]{_OVER_12}[-/.]\d{{4}}",
    "03/04": rf"^\s*{_UP_TO_12}[-/]{_UP_TO_12}[-/]\d{{4}}",
}


def survey(
    batches: Iterable[pl.DataFrame], domains: Mapping[str, Domain], given: Spelling, separator: str
) -> dict[str, Spelling]:
    """The spelling of each column, from its own cells or else from its neighbours'.

    Raises TableError if a column has cells that can be read two ways, and nothing settles which.
    """
    signs: dict[str, dict[str, str]] = {name: {} for name in domains}
    for batch in batches:
        for name, domain in domains.items():
            cells = batch[name]
            if cells.dtype == pl.Object:
                cells = pl.Series(
                    [cell for cell in cells if isinstance(cell, str)], dtype=pl.String
                )
            if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
                _note_signs(cells.cast(pl.String), domain, signs[name])
    everywhere = {sign for found in signs.values() for sign in found}
    settled = {}
    for name, found in signs.items():
        marks, orders = (
            (pair & found.keys()) or (pair & everywhere) for pair in ({".", ","}, {"dmy", "mdy"})
        )
        # Where the decimal mark is a comma, the separator is not.
        marks = marks or ({"."} if separator == "," else set())
        decimal: Any = given.decimal or (marks.copy().pop() if len(marks) == 1 else None)
        dates: Any = given.dates or (orders.pop() if len(orders) == 1 else None)
        dot_is_doubtful = not given.decimal and ("," in marks or (separator == ";" and not marks))
        if cell := found.get("1.234") if dot_is_doubtful else None:
            raise _ambiguous(name, cell, "a decimal or thousands", "--decimal point", "comma")
        if cell := found.get("1,234") if not decimal else None:
            raise _ambiguous(name, cell, "a decimal or thousands", "--decimal point", "comma")
        if cell := found.get("03/04") if not dates else None:
            raise _ambiguous(name, cell, "day first or month first", "--dates dmy", "mdy")
        settled[name] = Spelling(decimal, dates)
    return settled


def _note_signs(cells: pl.Series, domain: Domain, found: dict[str, str]) -> None:
    patterns = _NUMBER_SIGNS if domain.numeric else _DATE_SIGNS if domain.kind == "date" else {}
    for sign, pattern in patterns.items():
        if sign not in found:
            matches = cells.filter(cells.str.contains(pattern))
            if sign == "03/04":  # 04/04 is the same day either way.
                day, month = (matches.str.extract(pattern, n).cast(pl.Int8) for n in (1, 2))
                matches = matches.filter(day != month)
            if len(matches):
                found[sign] = matches[0]


def _ambiguous(name: str, cell: str, readings: str, option: str, other: str) -> TableError:
    flag = option.partition(" ")[0]
    return TableError(
        f"column {name}: {cell!r} could be {readings}; give {option} or {flag} {other}"
    )
