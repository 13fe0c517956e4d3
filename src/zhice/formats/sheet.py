"""A `table` statement to the rules that its sheet holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from zhice.errors import NOWHERE, Diagnostic, KnowledgeError, Span, did_you_mean
from zhice.expr.translate import Translator
from zhice.expr.typed import BOOL, Typed, from_storage
from zhice.formats.policies import Names, adding, giving, joined, one_match
from zhice.formats.sheet_cells import DASHES, Cells
from zhice.formats.sheet_files import Sheet, read_sheet
from zhice.formats.sheet_layout import Entry, Headings, Layout
from zhice.language.names import Scope
from zhice.language.references import DecisionTable, Row
from zhice.language.syntax import (
    Apply,
    Declaration,
    Effect,
    Expr,
    Literal,
    Name,
    Rule,
    Setting,
    Statement,
)
from zhice.language.types import Type, mistake
from zhice.tables import Domain
from zhice.tables.encoding import Notice

_COMBINED = ("sum", "list", "certainty")  # Every rule that applies adds to these.


class Sheets:
    """Reads the decision tables of a base, whose other statements give the columns their types."""

    def __init__(
        self, statements: Sequence[Statement], encoding: str | None, notice: Notice | None
    ) -> None:
        self.statements, self.encoding, self.notice = statements, encoding, notice
        self.scope = Scope(statements)  # Its mistakes are found again, once the rules are in.
        self.translator = translator = Translator(self.scope)
        for symbol in self.scope.order:
            if symbol.type:
                domain = symbol.type.domain
                sort = "thing" if domain.kind in ("text", "list") else "number"
                term = translator.graph.input(symbol.name, sort)  # type: ignore[arg-type]
                typed = Typed(from_storage(translator.graph, term, domain), domain, so_far=term)
                translator.defined[symbol.name] = typed
            elif symbol.definition:
                translator.defined[symbol.name] = translator.typed(symbol.definition)
        concluded = [effect.target.name for rule in self.scope.rules for effect in rule.effects]
        self.headings = Headings(dict.fromkeys([*self.scope.symbols, *concluded]))
        self.names = Names(list(self.headings.names))

    def domain(self, subject: Expr) -> Domain:
        if isinstance(subject, Name) and subject.name not in self.scope.symbols:
            return BOOL  # Concluded without a declaration.
        return self.translator.typed(subject).domain

    def rules(self, table: DecisionTable, path: Path) -> list[Statement]:
        """Raises KnowledgeError, with every cell that cannot be read."""
        types = {name.name: self._result_type(table, name) for name in table.gives}

        def is_heading(text: str) -> bool:
            return bool(self.headings.name(text) or self.headings.corner(text, NOWHERE))

        sheet = read_sheet(path, table.path, table.sheet, is_heading, self.encoding, self.notice)
        reader = _Reader(self, sheet, table, types)
        entries = list(Layout(sheet, self.headings, list(types)).entries(table.span))
        for subject, _ in entries[0].tests if entries else ():
            self._refuse_forgotten_result(subject)
        rows = [row for entry in entries if (row := reader.row(entry))]
        if reader.errors:
            raise KnowledgeError(reader.errors)
        if not rows:
            raise mistake("bad-table", table.span, f"{sheet.label} has no rules under its header")
        if table.policy == "all":
            return list(rows)
        results = [name for name in types if types[name].kind not in _COMBINED]
        more: list[Statement] = []
        if len(results) < len(types):
            results.append(chosen := self.names.fresh(f"row of {sheet.label}"))
            rows, more = _through_choice(rows, chosen, results, table.span)
        if table.policy == "first":
            ranks = self._priorities(table, len(rows))
            return [*(replace(r, priority=p) for r, p in zip(rows, ranks, strict=True)), *more]
        tally = self.names.fresh(f"rows matching in {sheet.label}")
        because = f"only one row of {sheet.label} may match"
        return [*one_match(rows, results, tally, table.span, because), *rows, *more]

    def _refuse_forgotten_result(self, subject: Expr) -> None:
        """A column for an output that nothing concludes is a result that `gives` leaves out."""
        symbol = self.scope.symbols.get(subject.name) if isinstance(subject, Name) else None
        if not symbol or symbol.role != "output" or not symbol.type or symbol.type.kind == "chance":
            return
        if not any(symbol.name in _concluded(statement) for statement in self.statements):
            message = f"this column would test {symbol.name!r}, which nothing concludes"
            raise mistake("bad-table", subject.span, message, "add it to the names after 'gives'")

    def _result_type(self, table: DecisionTable, name: Name) -> Type:
        symbol = self.scope.symbols.get(name.name)
        if not symbol:
            hint = did_you_mean(name.name, self.scope.symbols, "declare it as an output")
            raise mistake("unknown-name", name.span, f"nothing defines {name.name!r}", hint)
        if not symbol.type or symbol.role not in ("output", "derived"):
            message = f"{name.name!r} is not an output or a derived name, so no table can give it"
            raise mistake("not-a-conclusion", name.span, message)
        if table.policy == "all" and symbol.type.kind not in _COMBINED:
            message = f"{name.name!r} takes one value, so it cannot take those of all rows"
            raise mistake("type-mismatch", name.span, message, "declare it as a sum or a list")
        return symbol.type

    def _priorities(self, table: DecisionTable, count: int) -> list[float]:
        """Falling priorities that leave the table where it stands among the other rules."""
        own, gives = table.priority, {name.name for name in table.gives}
        rivals = [s for s in self.statements if not gives.isdisjoint(_concluded(s))]
        ranks = [getattr(rival, "priority", 0) for rival in rivals]
        if len(rivals) == 1:
            return [own + count - index for index in range(count)]
        place = rivals.index(table)
        if own in ranks[:place] and own in ranks[place + 1 :]:
            return [own] * count  # Only the order in the file can put it between its equals.
        step = min([1.0, *(abs(rank - own) for rank in ranks if rank != own)])
        step /= 10 ** len(str(2 * count))
        top = -1 if own in ranks[:place] else count
        return [float(f"{own + (top - index) * step:.15g}") for index in range(count)]


def _concluded(statement: Statement) -> list[str]:
    if isinstance(statement, Rule):
        return [effect.target.name for effect in statement.effects]
    return [name.name for name in statement.gives] if isinstance(statement, DecisionTable) else []


def _through_choice(
    rows: Sequence[Row], chosen: str, results: Sequence[str], span: Span
) -> tuple[list[Row], list[Statement]]:
    """A sum hears every rule, so the rows choose one of their number, and only that one adds."""
    name, none = Name(chosen, span=span), Setting("default", Literal(0.0, span=span), span=span)
    more: list[Statement] = [
        Declaration("derived", (name,), "integer", settings=(none,), span=span)
    ]
    choosing = []
    for index, row in enumerate(rows, 1):
        number = Literal(float(index), span=row.span)
        direct = [effect for effect in row.effects if effect.target.name in results]
        choosing.append(replace(row, effects=(*direct, giving(chosen, number, row.span))))
        if added := tuple(effect for effect in row.effects if effect not in direct):
            is_chosen = Apply("is", (name, number), span=row.span)
            more.append(Rule(is_chosen, added, "", row.priority, row.because, span=row.span))
    return choosing, more


class _Reader:
    """Turns one sheet's entries into rules. Equal conditions of a column are read once."""

    def __init__(
        self, base: Sheets, sheet: Sheet, table: DecisionTable, types: dict[str, Type]
    ) -> None:
        self.base, self.sheet, self.table, self.types = base, sheet, table, types
        self.cells = Cells(base.headings.names, table.decimal, sheet.separator == ";")
        self.errors: list[Diagnostic] = []
        self._conditions: dict[tuple[Expr, type, object], Expr | None] = {}

    def row(self, entry: Entry) -> Row | None:
        sheet, places = self.sheet, sorted(entry.results.values())
        span = sheet.span(*places[0], places[-1][1])
        tests = [self._condition(subject, *place) for subject, place in entry.tests]
        if all(sheet.rows[row][column] == "" for row, column in places):
            hint = "write - where there is none, and start a row of remarks with '# '"
            self.errors.append(Diagnostic("bad-cell", span, "this rule has no result", hint))
        effects = [self._effect(name, *place) for name, place in entry.results.items()]
        if self.errors or (self.table.policy == "all" and not any(effects)):
            return None
        return Row(
            joined("and", [test for test in tests if test], span),
            tuple(effect for effect in effects if effect),
            priority=self.table.priority,
            because=entry.because,
            table=sheet.label,
            unique=not self.table.policy,
            span=span,
        )

    def _condition(self, subject: Expr, row: int, column: int) -> Expr | None:
        cell = self.sheet.rows[row][column]
        key = subject, type(cell), cell
        if key not in self._conditions:
            domain, span = self.base.domain(subject), self.sheet.span(row, column)
            try:
                self._conditions[key] = self.cells.condition(cell, subject, domain, span)
            except KnowledgeError as error:
                self.errors += error.diagnostics
        return self._conditions.get(key)

    def _effect(self, name: str, row: int, column: int) -> Effect | None:
        declared, cell = self.types[name], self.sheet.rows[row][column]
        span = self.sheet.span(row, column)
        if cell == "" or (cell in DASHES and cell not in declared.domain.declared):
            if declared.kind in _COMBINED:
                return None
            # The row has matched, so no later one may give the value in its place.
            usual = declared.default or (False if declared.kind == "bool" else declared.default)
            return giving(name, None if usual is None else Literal(usual, span=span), span)
        try:
            value = self.cells.result(cell, declared.domain, span)
            if declared.kind != "certainty":
                return (adding if declared.kind in _COMBINED else giving)(name, value, span)
            if not isinstance(value, Literal):
                raise mistake("bad-cell", span, "a certainty factor is a number from -1 to 1")
            factor = Setting("cf", value, span=span)
            return Effect(Name(name, span=span), settings=(factor,), span=span)
        except KnowledgeError as error:
            self.errors += error.diagnostics
            return None
