"""Translate a file of another format into a knowledge base.

zhice convert tipper.fll -o tipper.kb
zhice convert approval.dmn -o approval.kb

A knowledge base is written out as one file, with its includes and tables as rules.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from zhice.cli import common
from zhice.errors import Source
from zhice.language import show_statements
from zhice.language.layout import formatted


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, help="default: print it")


def run(args: Namespace) -> int:
    kb = common.load_base(args)
    text = formatted(Source("", show_statements(kb.statements)))
    if args.output:
        common.save(args.output, text, *kb.files)
    else:
        print(text, end="")
    return 0
