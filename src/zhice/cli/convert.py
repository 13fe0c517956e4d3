"""Translate a file of another format into a knowledge base.

zhice convert tipper.fll -o tipper.kb
zhice convert approval.dmn -o approval.kb

A knowledge base is written out as one file, with its includes and tables as rules.
"""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from zhice.cli import common
from zhice.errors import Source, ZhiceError
from zhice.formats import importer
from zhice.knowledge.loading import SHEETS
from zhice.language import show_statements
from zhice.language.layout import formatted
from zhice.language.relations import Relation
from zhice.language.syntax import Statement


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, help="default: print it")


def run(args: Namespace) -> int:
    suffix = args.output.suffix.lower() if args.output else ""
    if suffix in SHEETS or importer(suffix):
        raise ZhiceError(f"this writes a knowledge base (.kb), not {suffix}")
    kb = common.load_base(args)
    folder = Path(args.output or args.kb).parent
    text = formatted(Source("", show_statements([_moved(s, folder) for s in kb.statements])))
    if args.output:
        common.save(args.output, text, *common.base_files(args, kb))
    else:
        print(text, end="")
    return 0


def _moved(statement: Statement, folder: Path) -> Statement:
    """A table of facts stays where it is, so its path must lead there from the new file."""
    if not isinstance(statement, Relation) or not (source := statement.source):
        return statement
    table = Path(source.span.source.name).parent / str(source.value).replace("\\", "/")
    path = Path(os.path.relpath(table, folder)).as_posix()
    return replace(statement, source=replace(source, value=path))
