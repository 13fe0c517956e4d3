"""List the examples, work one step by step, or copy its files out to be changed.

zhice demo loans
zhice demo loans --copy mine
zhice demo loans --from mine
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from zhice import examples
from zhice.cli import common
from zhice.errors import ZhiceError
from zhice.explain.views import aligned


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", nargs="?", help="which example")
    add("--copy", metavar="DIR", type=Path, help="copy its files into this folder")
    add("--from", dest="folder", metavar="DIR", type=Path, help="work your changed copy")
    add("--json", action="store_true", help="print each step as a line of JSON")


def run(args: Namespace) -> int:
    if not args.name:
        if args.copy or args.folder:
            raise ZhiceError("name an example; 'zhice demo' lists them")
        for family, members in examples.families().items():
            rows = [[f"  {example.name:<16}", example.summary] for example in members]
            print(f"{family}:\n{aligned(rows)}")
        return 0
    example = examples.find(args.name)
    if args.copy:
        for path in example.copy_to(args.copy):
            print(path)
        return 0
    example.work(args.folder or example.folder, partial(common.show_step, as_json=args.json))
    return 0
