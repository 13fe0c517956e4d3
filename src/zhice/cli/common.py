"""The options and the output that commands share."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhice.errors import CaseError, ZhiceError
from zhice.explain.progress import progress as progress
from zhice.tables import Spelling, fold, read_cell

if TYPE_CHECKING:
    from zhice.explain import Step
    from zhice.knowledge import KnowledgeBase
    from zhice.tables.reader import Options


def note(message: object) -> None:
    print(message, file=sys.stderr)


def base_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("kb", metavar="KB", type=Path, help="the knowledge base")
    base_options(parser)


def base_options(parser: ArgumentParser) -> None:
    parser.add_argument("--kb-encoding", metavar="NAME", help="its encoding, if misjudged")
    text = "a further folder that it may read files from"
    parser.add_argument("--allow", metavar="DIR", type=Path, action="append", default=[], help=text)
    text = "a table of a relation's facts, in place of its 'from'"
    parser.add_argument("--facts", metavar="NAME=TABLE", action="append", default=[], help=text)


def load_base(args: Namespace, path: Path | None = None) -> KnowledgeBase:
    from zhice.knowledge import load

    def notice(message: str) -> None:
        note(message.replace("--encoding", "--kb-encoding"))

    facts: dict[str, Path] = {}
    for assignment in args.facts:
        name, _, table = assignment.partition("=")
        if not table or name in facts:
            raise ZhiceError(f"--facts {assignment}: give each relation once, as NAME=TABLE")
        facts[name] = Path(table).expanduser()
    # With no table of cases, the options for reading are meant for the facts, or else the base.
    are_spare = hasattr(args, "dates") and not getattr(args, "table", None)
    return load(
        path or args.kb,
        encoding=args.kb_encoding or (args.encoding if are_spare and not facts else None),
        notice=notice,
        allow=args.allow,
        facts=facts,
        options=table_options(args) if are_spare and facts else None,
    )


def base_files(args: Namespace, kb: KnowledgeBase) -> list[Path]:
    """Every file that the base was loaded from, its own first. No result may replace one."""
    return [*kb.files, *(Path(given.partition("=")[2]).expanduser() for given in args.facts)]


def case_arguments(parser: ArgumentParser) -> None:
    text = "an input's value; NAME= leaves it missing"
    parser.add_argument("--set", metavar="NAME=VALUE", action="append", default=[], help=text)


def given_case(args: Namespace, kb: KnowledgeBase) -> dict[str, str]:
    """The cells given by --set. Names match inputs as a table's headers do."""
    case: dict[str, str] = {}
    for assignment in args.set:
        name, sign, cell = assignment.replace("＝", "=", "=" not in assignment).partition("=")
        if not sign:
            raise ZhiceError(f"--set {assignment}: write it as NAME=VALUE")
        if name not in kb.inputs:
            alike = [known for known in kb.inputs if fold(known) == fold(name)]
            name = alike[0] if len(alike) == 1 else name
        if case.setdefault(name, cell) != cell:
            raise ZhiceError(f"--set gives {name} two values")
    kb.plan.check_names(case)
    return case


def typed_case(args: Namespace, kb: KnowledgeBase) -> dict[str, object]:
    """The values given by --set."""
    case: dict[str, object] = {}
    marks = spelling(args) if hasattr(args, "decimal") else None
    for name, cell in given_case(args, kb).items():
        try:
            case[name] = read_cell(cell, kb.inputs[name].domain, marks)
        except ValueError as error:
            raise CaseError(f"{name}: {error}") from None
    return case


def table_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading a table")
    group.add_argument("--encoding", metavar="NAME", help="such as utf-8, gbk or utf-16")
    group.add_argument("--sheet", metavar="NAME", help="which sheet of a workbook")
    group.add_argument(
        "--decimal",
        choices=["point", "comma", ".", ","],
        metavar="point|comma",
        help="the decimal mark",
    )
    group.add_argument("--dates", choices=["dmy", "mdy"], help="the order in 03/04/2026")


def spelling(args: Namespace) -> Spelling:
    marks: dict[str, Any] = {"point": ".", "comma": ","}
    return Spelling(marks.get(args.decimal, args.decimal), args.dates)


def table_options(args: Namespace) -> Options:
    from zhice.tables.reader import Options

    return Options(encoding=args.encoding, sheet=args.sheet, spelling=spelling(args), notice=note)


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, default=str))


def show_step(step: Step, *, as_json: bool) -> None:
    if as_json:
        print_json(step.to_dict())
    else:
        print(step, end="\n\n")


def save(path: Path, text: str, *inputs: Path | None) -> None:
    from zhice.files import write_text

    refuse_overwrite(path, *inputs)
    write_text(path, text)


def refuse_overwrite(output: Path, *inputs: Path | None) -> None:
    if output.exists() and any(given and output.samefile(given) for given in inputs):
        raise ZhiceError(f"{output} is being read; write the result to another file")
