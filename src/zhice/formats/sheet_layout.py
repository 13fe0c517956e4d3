"""Where a sheet has its headings, conditions and results: a rule a row, or a two-way grid."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from zhice.errors import Diagnostic, KnowledgeError, Source, Span, did_you_mean, listing
from zhice.formats.sheet_files import HEADER_ROWS, Fault, Sheet
from zhice.language import parse_expression
from zhice.language.names import names_in
from zhice.language.syntax import Expr, Name
from zhice.language.types import mistake
from zhice.tables import fold

Place = tuple[int, int]

_REASONS: tuple[str, ...] = (
    "because",
    "reason",
    "note",
    "notes",
    "comment",
    "comments",
    "description",
)
_REASONS += ("remark", "remarks", "说明", "备注", "依据")
_NUMBERINGS = ("rule", "row", "no", "no.", "id", "序号", "编号", "规则")
_CORNER = re.compile(r"\s*(?:[\\/＼／╲×\n]|\sby\s)\s*")
_UNIT = re.compile(r"(?<=\S)\s*[(\[（][^()\[\]（）]*[)\]）]$")
_ONE_END = re.compile(r"[(\[（](from|to|up to|over|under|max|maximum|minimum|上限|下限|起|止)\W+$")


class Entry(NamedTuple):
    """One rule: the cell that tests each subject, and the cell that gives each result."""

    tests: list[tuple[Expr, Place]]
    results: dict[str, Place]
    because: str = ""


class Headings:
    """Reads headings as the names of a base, or as expressions over them."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self._alike: dict[str, list[str]] = {}
        for name in names:
            self._alike.setdefault(fold(name), []).append(name)

    def name(self, text: str) -> str | None:
        alike = [text] if text in self.names else self._alike.get(fold(text), [])
        return alike[0] if len(alike) == 1 else None

    def subject(self, text: str, span: Span) -> Expr | None:
        """What a heading stands for: `Weight`, `length * width` or `Weight (kg)`."""
        if name := self.name(text):
            return Name(name, span=span)
        try:
            expr = parse_expression(Source(span.source.name, text, lined=False))
            if (read := list(names_in(expr))) and all(name in self.names for name in read):
                return expr
        except KnowledgeError:
            pass
        name = self.name(_UNIT.sub("", text[:200]))
        return Name(name, span=span) if name else None

    def corner(self, text: str, span: Span) -> list[Expr]:
        r"""The subjects down the side and along the top, if this is a cell like `zone \ weight`."""
        parts = _CORNER.split(text[:200])
        found = [self.subject(part, span) for part in parts] if len(parts) == 2 else [None]
        return [subject for subject in found if subject] if all(found) else []


class Layout:
    """Finds the rules of a sheet. Mistakes in its headings raise KnowledgeError."""

    def __init__(self, sheet: Sheet, headings: Headings, gives: Sequence[str]) -> None:
        self.sheet, self.headings, self.gives = sheet, headings, gives
        self.columns = range(len(sheet.rows[0]) if sheet.rows else 0)

    def entries(self, statement: Span) -> Iterator[Entry]:
        lone = None
        for row in range(min(len(self.sheet.rows), HEADER_ROWS)):
            subjects = {c: self._subject(row, c) for c in self._filled(row, self.columns)}
            named = {subject.name for subject in subjects.values() if isinstance(subject, Name)}
            if named.issuperset(self.gives):
                tests = [s for s in subjects.values() if s and self._result_name(s) is None]
                if tests and not self._is_banner(row):
                    return self._rows(row)
                lone = row  # A title, unless no better header follows.
            elif len(self.gives) == 1 and (grid := self._grid_at(row, subjects)):
                return grid
        if lone is not None:
            return self._rows(lone)
        seen = [
            self.sheet.text(r, c) for r in range(len(self.sheet.rows[:20])) for c in self.columns
        ]
        corner = r", or a corner such as 'zone \ weight' for a grid" * (len(self.gives) == 1)
        near = did_you_mean(
            self.gives[-1], [t for t in seen[:500] if t and not self.headings.name(t)]
        )
        message = f"{self.sheet.label} has no header with {listing(self.gives)}"
        hint = f"give it a column for each result{corner}" + f"; {near}" * bool(near)
        raise mistake("bad-table", statement, message, hint)

    def _subject(self, row: int, column: int) -> Expr | None:
        return self.headings.subject(self.sheet.text(row, column), self.sheet.span(row, column))

    def _result_name(self, subject: Expr | None) -> str | None:
        return subject.name if isinstance(subject, Name) and subject.name in self.gives else None

    def _filled(self, row: int, columns: Sequence[int]) -> list[int]:
        return [column for column in columns if self.sheet.rows[row][column] != ""]

    def _is_banner(self, row: int) -> bool:
        """Whether the header goes on below, as one that is merged over two rows does."""
        below = self.sheet.rows[row + 1 : row + 2]
        return below == [self.sheet.rows[row]]

    def _body(self, header: int) -> Iterator[int]:
        """The rows under the header, but for those that are empty, comments, or it again."""
        rows = self.sheet.rows
        for row in range(header + 1, len(rows)):
            first = next((cell for cell in rows[row] if cell != ""), "#")
            if not _is_comment(first) and rows[row] != rows[header]:
                yield row

    def _rows(self, header: int) -> Iterator[Entry]:
        sheet, body = self.sheet, list(self._body(header))
        tests: dict[int, Expr] = {}
        results: dict[str, int] = {}
        errors = []
        for column in self.columns:
            text, subject = sheet.text(header, column), self._subject(header, column)
            if name := self._result_name(subject):
                if results.setdefault(name, column) != column:
                    message = f"two columns give {name}"
                    errors.append(Diagnostic("bad-table", sheet.span(header, column), message))
            elif subject:
                tests[column] = subject
                errors += self._one_end(header, column, body)
            elif not _is_aside(text):
                errors += self._unheaded(header, column, body)
        for row in body:
            if all(self.headings.name(sheet.text(row, c)) == name for name, c in results.items()):
                message, hint = "another table starts here", "give each table a sheet of its own"
                errors.append(Diagnostic("bad-table", sheet.span(row, 0), message, hint))
        if errors:
            raise KnowledgeError(errors)
        others = [c for c in self.columns if c not in tests and c not in results.values()]
        for row in body:
            if self._filled(row, [*tests, *results.values()]):
                yield Entry(
                    [(subject, (row, column)) for column, subject in tests.items()],
                    {name: (row, column) for name, column in results.items()},
                    self._because(header, row, others),
                )

    def _because(self, header: int, row: int, columns: Sequence[int]) -> str:
        text, filled = self.sheet.text, self._filled(row, columns)
        return "; ".join(text(row, c) for c in filled if fold(text(header, c)) in _REASONS)

    def _one_end(self, header: int, column: int, body: Sequence[int]) -> list[Diagnostic]:
        """`Age (max)` would pass for a name and its unit, and 65 under it for exactly 65."""
        sheet = self.sheet
        if not _ONE_END.search(sheet.text(header, column).lower()):
            return []
        message = "this heading names one end of a range, but a plain value means 'equal to'"
        hint = "write a comparison such as <= 65, or the whole range in one column"
        plain = [
            sheet.span(r, column) for r in body if sheet.text(r, column).lstrip("-")[:1].isdigit()
        ]
        return [Diagnostic("bad-cell", span, message, hint) for span in plain[:1]]

    def _unheaded(self, header: int, column: int, body: Sequence[int]) -> list[Diagnostic]:
        """A column is never dropped in silence: it may be a condition with a typo."""
        sheet, ignore = self.sheet, "start a heading with # to leave its column out"
        if text := sheet.text(header, column):
            hint = did_you_mean(text, self.headings.names, f"declare it, or {ignore}")
            message = f"nothing defines {text!r}"
            return [Diagnostic("unknown-name", sheet.span(header, column), message, hint)]
        hint = f"quote a cell that holds {sheet.separator!r}" if sheet.separator else ignore
        strays = [sheet.span(row, column) for row in body if sheet.rows[row][column] != ""]
        return [Diagnostic("bad-table", s, "this cell has no heading", hint) for s in strays[:1]]

    def _grid_at(self, row: int, subjects: dict[int, Expr | None]) -> Iterator[Entry] | None:
        """A grid whose corner is in this row, or whose top subject is, above its bands."""
        sheet = self.sheet
        for column, subject in subjects.items():
            after = [c for c in subjects if c > column]
            left = {c: s for c, s in subjects.items() if c < column}
            corner = self.headings.corner(sheet.text(row, column), sheet.span(row, column))
            if corner and after and not any(isinstance(subjects[c], Name) for c in after):
                return self._grid(row, left | {column: corner[0]}, corner[1])
            spans = all(sheet.rows[row][c] == sheet.rows[row][column] for c in after)
            if subject and spans and row + 1 < len(sheet.rows):
                below = self._filled(row + 1, self.columns)
                side = left | {c: self._subject(row + 1, c) for c in below if c < column}
                if side and all(side.values()) and below and below[-1] > column:
                    return self._grid(row + 1, side | {column - 1: side.get(column - 1)}, subject)
        return None

    def _grid(self, header: int, side: dict[int, Expr | None], top: Expr) -> Iterator[Entry]:
        body = list(self._body(header))
        asides = [
            c for c in self.columns if _is_aside(self.sheet.text(header, c), top=c > max(side))
        ]
        asides = [c for c in asides if not side.get(c)]
        bands = [c for c in self._filled(header, self.columns[max(side) + 1 :]) if c not in asides]
        others = [c for c in self.columns if c not in (*bands, *asides) and not side.get(c)]
        if errors := [error for c in others for error in self._unheaded(header, c, body)]:
            raise KnowledgeError(errors)
        for row in body:
            tests = [(subject, (row, column)) for column, subject in side.items() if subject]
            because = self._because(header, row, asides)
            for column in bands:
                result = {self.gives[0]: (row, column)}
                yield Entry([*tests, (top, (header, column))], result, because)


def _is_aside(heading: str, *, top: bool = False) -> bool:
    """Whether a column holds reasons, numbers or remarks. On a grid's `top`, `no` is a value."""
    if top:
        return fold(heading) in _REASONS or _is_comment(heading)
    return heading[:1] == "#" or fold(heading) in (*_REASONS, *_NUMBERINGS)


def _is_comment(cell: object) -> bool:
    """`# checked in May` is a comment, and `#1` is a value."""
    return isinstance(cell, str) and not isinstance(cell, Fault) and cell[:2] in ("#", "# ")
