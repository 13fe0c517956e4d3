"""Finding a table's header, and which of its columns holds each expected name."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from zhice.errors import TableError, did_you_mean, listing
from zhice.tables.cells import fold

HEADER_ROWS = 100  # The header is looked for this far down.


def header_score(row: Iterable[object], expected: Collection[str]) -> tuple[int, int]:
    """Higher for a likelier header: the expected names that it has, and then its filled cells."""
    filled = [fold(str(cell)) for cell in row if cell is not None and str(cell).strip()]
    return len(set(filled) & set(map(fold, expected))), len(filled)


def find_header(rows: Sequence[Sequence[object]], expected: Collection[str]) -> int:
    """The index of the header among a table's first rows."""
    scores = [header_score(row, expected) for row in rows]
    named, widest = max(scores)
    if named:
        # The first such row, so that no data is skipped, unless it is a title of one cell.
        best = [index for index, score in enumerate(scores) if score[0] == named]
        if scores[best[0]][1] == 1 and scores[min(best[1:2] or best)][1] > 1:
            return best[1]
        return best[0]
    # With no names to go by, it is the first row that is more than a title.
    return next(
        index for index, (_, filled) in enumerate(scores) if filled * 2 > widest or not widest
    )


def left_out(rows: Sequence[Sequence[object]]) -> str:
    """What to tell the user about the rows above the header, if any has something in it."""
    count = sum(header_score(row, ())[1] > 0 for row in rows)
    return f"left out {count} row{'s' * (count > 1)} above the header" if count else ""


def distinct_names(header: Sequence[object], expected: Collection[str]) -> list[str]:
    """A name for each column: as given, unless that is blank or taken."""
    given = ["" if cell is None else str(cell) for cell in header]
    names: dict[str, None] = {}
    for place, name in enumerate(given, 1):
        if name in names and fold(name) in map(fold, expected):
            raise TableError(f"two columns are called {name!r}; rename or remove one")
        if name in names or not name.strip():
            name = f"{name.strip() or 'column'}_{place}"
            while name in names or name in given:
                name += "_"
        names[name] = None
    return list(names)


def match_columns(header: Sequence[str], expected: Collection[str]) -> dict[str, str]:
    """The column of each expected name that has one."""
    alike: dict[str, list[str]] = {}
    for column in header:
        alike.setdefault(fold(column), []).append(column)
    matched: dict[str, str] = {}
    for name in expected:
        columns = [c for c in alike.get(fold(name), []) if c == name or c not in expected]
        if len(columns) > 1 and name not in columns:
            raise TableError(f"the columns {listing(map(repr, columns))} could each be {name}")
        if columns:
            matched[name] = name if name in columns else columns[0]
    if len(set(matched.values())) < len(matched):
        column = next(c for c in matched.values() if list(matched.values()).count(c) > 1)
        names = [name for name in matched if matched[name] == column]
        raise TableError(f"the column {column!r} could be {listing(names, 'or')}")
    return matched


def absent(names: Sequence[str], header: Sequence[str], mend: str) -> TableError:
    hint = did_you_mean(names[0], header, f"the columns are {listing(map(repr, header))}")
    return TableError(f"no column for {listing(names)}; {hint}\n  hint: {mend}")
