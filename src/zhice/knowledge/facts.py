"""The relational part of a base: which statements belong to it, and the tables that it loads."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhice.errors import Diagnostic, KnowledgeError, Span, ZhiceError
from zhice.language.frames import Frame, Partition, Script
from zhice.language.relations import Action, Fact, Group, Relation
from zhice.language.syntax import Broken, Call, Rule, Statement, Threshold, Variable, walk

if TYPE_CHECKING:
    from zhice.relations.rulebook import Rulebook
    from zhice.tables.reader import Options

_RELATIONAL = Relation | Fact | Action | Group | Frame | Partition | Script


def split(statements: Sequence[Statement]) -> tuple[list[Statement], list[Statement]]:
    """The statements about cases, and those about relations."""
    any_declared = any(isinstance(s, _RELATIONAL | Broken) for s in statements)
    names = {n.name for s in statements for n in getattr(s, "names", ()) if not isinstance(n, str)}

    def is_relational(statement: Statement) -> bool:
        if not isinstance(statement, Rule):
            return isinstance(statement, _RELATIONAL)
        targets = [effect.target for effect in statement.effects]
        if any(isinstance(target, Call) for target in targets):
            return True
        if not any_declared or any(target.name in names for target in targets):
            return False
        halts = any(target.name == "halt" for target in targets)
        return halts or any(isinstance(part, Variable) for part in walk(statement.condition))

    parts: tuple[list[Statement], list[Statement]] = [], []
    for statement in statements:
        parts[is_relational(statement)].append(statement)
    return parts


def rulebook(statements: Sequence[Statement]) -> Rulebook:
    from zhice.relations.rulebook import Rulebook

    shared = [s for s in statements if isinstance(s, Broken | Threshold)]
    return Rulebook([*shared, *split(statements)[1]])


def read_facts(
    statements: Sequence[Statement],
    find: Callable[[str, Span], Path],
    given: Mapping[str, Any] | None = None,
    options: Options | None = None,
    notice: Callable[[str], None] | None = None,
) -> dict[str, Any]:
    """Each relation's own table, or what is `given` in its place: a path, rows or a frame."""
    sourced = [s for s in statements if isinstance(s, Relation) and s.source]
    if not (given or sourced) or any(isinstance(s, Broken) for s in statements):
        return {}
    from zhice.relations import tabular
    from zhice.tables.reader import Options

    book = rulebook([s for s in statements if not isinstance(s, Fact | Rule)])
    facts: dict[str, Any] = {}
    for name, table in (given or {}).items():
        schema = book.relation(name)
        if isinstance(table, str | PathLike):
            facts[name] = tabular.coded_table(
                schema, Path(table), options or Options(notice=notice)
            )
        elif hasattr(table, "collect") or hasattr(table, "columns"):
            facts[name] = tabular.coded_frame(schema, table)
        else:
            facts[name] = list(schema.rows(table))
    errors: list[Diagnostic] = []
    for declared in sourced:
        name, source = declared.name.name, declared.source
        try:
            if source and name not in facts:
                path = find(str(source.value), source.span)
                own = replace(options or Options(notice=notice), sheet=declared.sheet or None)
                facts[name] = tabular.coded_table(book.relation(name), path, own)
        except KnowledgeError as error:
            errors += error.diagnostics
        except (ZhiceError, OSError) as error:
            errors.append(Diagnostic("bad-file", declared.span, str(error)))
    if errors:
        raise KnowledgeError(errors)
    return facts
