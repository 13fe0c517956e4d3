"""A file or a text to a knowledge base, with all that it refers to."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhice.errors import Diagnostic, KnowledgeError, LimitError, Source, Span, ZhiceError
from zhice.formats import importer
from zhice.knowledge.base import KnowledgeBase
from zhice.knowledge.facts import read_facts
from zhice.knowledge.files import Files, Location, real
from zhice.language import parse_statements
from zhice.language.references import DecisionTable, Include
from zhice.language.syntax import Statement, Title
from zhice.language.types import mistake
from zhice.tables.encoding import Notice, plain_lines, read_text

if TYPE_CHECKING:
    from zhice.tables.reader import Options

MAX_BYTES = 64 * 2**20
MAX_INCLUDE_DEPTH = 50

SHEETS = (".xlsx", ".xlsm", ".xls", ".csv", ".tsv")


def load(
    path: Location,
    *,
    encoding: str | None = None,
    notice: Notice | None = None,
    allow: Location | Iterable[Location] = (),
    facts: Mapping[str, Any] | None = None,
    options: Options | None = None,
) -> KnowledgeBase:
    """Read a knowledge base. `notice` is told when an encoding is found not to be UTF-8.

    The files that it refers to must lie in its folder, or in one of those in `allow`. `facts`
    gives a relation a table's path, rows or a frame in place of its own source, and `options`
    say how to read such tables.

    Raises KnowledgeError, which has every mistake in the files.
    """
    path = Path(path)
    loader = _Loader(Files(path.parent, allow), encoding, notice)
    return loader.base(loader.read(path), facts, options)


def parse(
    text: str,
    *,
    name: str = "<text>",
    folder: Location | None = None,
    allow: Location | Iterable[Location] = (),
    facts: Mapping[str, Any] | None = None,
) -> KnowledgeBase:
    """A knowledge base from its text. `name` stands for the file in messages.

    It can refer to files only if it is given a `folder` to find them in.

    >>> kb = parse('''
    ... input age: number
    ... output adult: bool
    ... rule: if age >= 18 then adult
    ... ''')
    >>> kb.decide({"age": 20}), kb.decide({})
    ({'adult': True}, {'adult': None})
    """
    if len(text) > MAX_BYTES:
        raise LimitError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MB")
    loader = _Loader(Files(None if folder is None else Path(folder), allow), None, None)
    return loader.base(loader.parsed(Source(name, plain_lines(text))), facts, None)


class _Loader:
    def __init__(self, files: Files, encoding: str | None, notice: Notice | None) -> None:
        self.files, self.encoding, self.notice = files, encoding, notice
        self.errors: list[Diagnostic] = []
        self.incomplete = False
        self.begun: set[Path] = set()
        self.reading: dict[Path, str] = {}

    def base(
        self, statements: list[Statement], facts: Mapping[str, Any] | None, options: Options | None
    ) -> KnowledgeBase:
        if self.incomplete:  # Every name that the absent file defines would be reported too.
            raise KnowledgeError(self.errors)
        if any(isinstance(statement, DecisionTable) for statement in statements):
            statements = self._with_tables(statements)
        try:
            rows = read_facts(statements, self.files.find, facts, options, self.notice)
        except KnowledgeError as error:
            raise KnowledgeError([*self.errors, *error.diagnostics]) from None
        return KnowledgeBase(statements, self.errors, files=self.files.read, facts=rows)

    def read(self, path: Path, included_as: str = "") -> list[Statement]:
        if path.suffix.lower() in SHEETS:
            hint = f'a base takes rules from it with: table "{path.name}" gives NAME'
            raise ZhiceError(f"{path} is a table, not a knowledge base; {hint}")
        text = read_text(path, limit=MAX_BYTES, encoding=self.encoding, notice=self.notice)
        source = Source(str(path), text, included_as=included_as)
        self.files.opened(source, path)
        self.begun.add(real(path))
        if translate := importer(path.suffix):
            return list(translate(source, self.notice or warnings.warn))
        self.reading[real(path)] = path.name
        try:
            return self.parsed(source)
        finally:
            self.reading.popitem()

    def parsed(self, source: Source) -> list[Statement]:
        written, errors = parse_statements(source)
        self.errors += errors
        statements: list[Statement] = []
        for statement in written:
            if isinstance(statement, Include):
                statements += self._included(statement)
            else:
                statements.append(statement)
        return statements

    def _included(self, include: Include) -> list[Statement]:
        """The statements of a file, unless it has been included already."""
        with self._reporting(include.span):
            path = self.files.find(include.path, include.span)
            if real(path) in self.reading:
                chain = " → ".join([*self.reading.values(), path.name])
                raise mistake("cycle", include.span, f"these include each other: {chain}")
            if len(self.reading) > MAX_INCLUDE_DEPTH:
                raise LimitError(f"includes nest deeper than the limit of {MAX_INCLUDE_DEPTH}")
            found = [] if real(path) in self.begun else self.read(path, include.path)
            return [statement for statement in found if not isinstance(statement, Title)]
        self.incomplete = True
        return []

    def _with_tables(self, written: list[Statement]) -> list[Statement]:
        from zhice.formats.sheet import Sheets

        sheets = Sheets(written, self.encoding, self.notice)
        statements: list[Statement] = []
        for statement in written:
            if isinstance(statement, DecisionTable):
                with self._reporting(statement.span):
                    path = self.files.find(statement.path, statement.span)
                    statements += sheets.rules(statement, path)
            else:
                statements.append(statement)
        return statements

    @contextmanager
    def _reporting(self, span: Span) -> Iterator[None]:
        """Whatever goes wrong with a file is a mistake of the statement that refers to it."""
        try:
            yield
        except KnowledgeError as error:
            self.errors += error.diagnostics
        except (ZhiceError, OSError) as error:
            self.errors.append(Diagnostic("bad-file", span, str(error)))
