"""Translate a file of another format into a knowledge base.

zhice convert tipper.fll -o tipper.kb
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from zhice.cli import common
from zhice.language import show_statements


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    parser.add_argument("-o", "--output", metavar="OUT", type=Path, help="default: print it")


def run(args: Namespace) -> int:
    text = show_statements(common.load_base(args).statements)
    if args.output:
        common.save(args.output, text, args.kb)
    else:
        print(text, end="")
    return 0
