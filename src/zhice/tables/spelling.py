"""What a whole table shows about its decimal mark and the order of its dates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from zhice.errors import TableError
from zhice.tables.cells import Domain, Spelling


def _number(digits: str) -> str:
    """Only a cell that is wholly a number is evidence."""
    return rf"^[\s(+\-−$€£¥]*({digits})([eE][-+]?\d+)?[\s)%万亿$€£¥元]*$"


def _shows_decimal(mark: str, group: str) -> str:
    """A first group that cannot be thousands, a last one that is not three digits, or grouping."""
    forms = [rf"\d+{mark}(\d\d?|\d{{4,}})", rf"(0?|\d{{4,}}){mark}\d+"]
    forms += [rf"\d{{1,3}}([{group}\s'’]\d{{3}})+{mark}\d+", rf"\d{{1,3}}({group}\d{{3}}){{2,}}"]
    return _number("|".join(forms))


_NUMBER_SIGNS = {
    ".": _shows_decimal(r"\.", ","),
    ",": _shows_decimal(",", r"\."),
    "1.234": _number(r"[1-9]\d{0,2}\.\d{3}"),
    "1,234": _number(r"[1-9]\d{0,2},\d{3}"),
}


class _Signs:
    """How often a column shows each sign, with an example."""

    def __init__(self) -> None:
        self.counts = Counter[str]()
        self.examples: dict[str, str] = {}

    def note(self, cells: pl.Series, domain: Domain) -> None:
        if cells.dtype == pl.Object:
            cells = pl.Series([cell for cell in cells if isinstance(cell, str)], dtype=pl.String)
        if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return
        cells = cells.alias("").cast(pl.String)
        for sign, shown in _tests(cells, domain).items():
            if shown.any():
                self.counts[sign] += int(shown.sum())
                self.examples.setdefault(sign, cells.filter(shown)[0])


def _tests(cells: pl.Series, domain: Domain) -> dict[str, pl.Series]:
    if domain.numeric:
        return {sign: cells.str.contains(pattern) for sign, pattern in _NUMBER_SIGNS.items()}
    if domain.kind != "date":
        return {}
    days = cells.str.extract(r"^\s*(\d\d?[-/.]\d\d?[-/.]\d{4})")
    slashed = days.str.replace_all(r"[-.]", "/")
    dmy, mdy = (slashed.str.to_date(form, strict=False) for form in ("%d/%m/%Y", "%m/%d/%Y"))
    return {
        "dmy": dmy.is_not_null() & mdy.is_null(),
        "mdy": mdy.is_not_null() & dmy.is_null(),
        "03/04": (dmy != mdy) & ~days.str.contains(".", literal=True),
    }


def survey(
    batches: Iterable[pl.DataFrame], domains: Mapping[str, Domain], given: Spelling, separator: str
) -> dict[str, Spelling]:
    """The spelling of each column, from its own cells or else from its neighbours'.

    Raises TableError if a column has cells that can be read two ways, and nothing settles which.
    """
    columns = {name: _Signs() for name in domains}
    for batch in batches:
        for name, signs in columns.items():
            signs.note(batch.get_column(name), domains[name])
    everywhere = sum((signs.counts for signs in columns.values()), Counter[str]())
    return {
        name: Spelling(
            given.decimal or _decimal(name, signs, everywhere, separator),
            given.dates or _order(name, signs, everywhere),
        )
        for name, signs in columns.items()
    }


def _decimal(name: str, signs: _Signs, everywhere: Counter[str], separator: str) -> Any:
    own = signs.counts
    points, commas = ((own if own["."] or own[","] else everywhere)[mark] for mark in ".,")
    if commas:
        # A stray "12,00" among many "45,000" is a slip, and no ground to divide them all.
        is_settled = not points and (separator == ";" or commas > own["1,234"])
        doubtful = ["1.234"] if is_settled else ["1.234", "1,234"]
        mark = "," if is_settled else "." if points > commas else None
    else:
        # Where the decimal mark is a comma, the separator is not.
        mark = "." if points or separator == "," else None
        doubtful = [] if mark else ["1,234", "1.234"] if separator == ";" else ["1,234"]
    for sign in doubtful:
        if cell := signs.examples.get(sign):
            options = "--decimal point or --decimal comma"
            raise TableError(
                f"column {name}: {cell!r} could be a decimal or thousands; give {options}"
            )
    return mark


def _order(name: str, signs: _Signs, everywhere: Counter[str]) -> Any:
    orders = ({"dmy", "mdy"} & signs.counts.keys()) or ({"dmy", "mdy"} & everywhere.keys())
    if len(orders) != 1 and (cell := signs.examples.get("03/04")):
        options = "--dates dmy or --dates mdy"
        raise TableError(f"column {name}: {cell!r} could be day or month first; give {options}")
    return orders.pop() if len(orders) == 1 else None
