"""`zhice decide` for a table."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from zhice.cli import common
from zhice.decide.streaming import Summary, decided_batches
from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.knowledge import KnowledgeBase
from zhice.tables import show_cell
from zhice.tables.header import match_columns
from zhice.tables.keyed import WithRows
from zhice.tables.reader import open_table
from zhice.tables.writer import Computed, as_text, write_csv, write_json_lines, write_table

_ROWS_SHOWN = 50


def decide_table(kb: KnowledgeBase, fixed: Mapping[str, str], args: Namespace) -> int:
    options, driver, summary = common.table_options(args), kb.table_driver, Summary()
    source = open_table(args.table, [*kb.inputs, *filter(None, [args.key])], options)
    paths = {name: Path(path) for name, _, path in (given.partition("=") for given in args.rows)}
    if paths:
        if not all("=" in given for given in args.rows):
            raise ZhiceError("write --rows as INPUT=TABLE")
        kb.plan.check_names(paths)
        domains = {name: declared.domain for name, declared in kb.inputs.items()}
        seconds = {n: open_table(p, dict(domains[n].columns), options) for n, p in paths.items()}
        source = WithRows(source, seconds, domains, args.key, options.spelling)
    mend = "add the column, or give its value with --set NAME=VALUE; --set NAME= leaves it missing"
    reader, constants = driver.reader(source, fixed, options.spelling, mend)
    for name in match_columns(source.header, kb.inputs).keys() & fixed.keys():
        common.note(f"{name}: the value from --set is used, and not the column")
    _note_unobserved(kb, source.header, fixed)
    computed = {name: declared.places for name, declared in kb.outputs.items()}
    with common.progress(f"Deciding {args.table.name}") as report:
        decided = partial(
            decided_batches,
            driver,
            reader,
            constants,
            summary,
            explain=args.explain,
            progress=report,
        )
        if args.output:
            common.refuse_overwrite(
                args.output, args.table, *paths.values(), *common.base_files(args, kb)
            )
            write_table(args.output, decided(for_csv=args.output.suffix == ".csv"), computed)
        elif args.json:
            write_json_lines(sys.stdout.buffer, decided())
        elif sys.stdout.isatty():
            _show(decided(), computed, len(source.header))
        else:
            write_csv(sys.stdout.buffer, decided(for_csv=True), computed)
    common.note(summary)
    return 1 if summary.problems else 0


def _note_unobserved(kb: KnowledgeBase, header: Sequence[str], fixed: Collection[str]) -> None:
    """A node of a network needs no column, so a misspelt one would pass in silence."""
    found = match_columns(header, kb.inputs)
    absent = [n for n in kb.inputs if n in kb.plan.optional and n not in found and n not in fixed]
    strays = [column for column in header if column not in found.values()]
    if absent and strays:
        common.note(f"not observed, as they have no column: {listing(absent, most=10)}")
        for column in strays:
            if hint := did_you_mean(column, absent):
                common.note(f"  the column {column!r} is not read; {hint}")


def _show(frames: Iterable[pl.DataFrame], computed: Computed, given: int) -> None:
    """For a person: the first rows, each with its first cell and what was decided."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    head, total = [], 0
    for frame in frames:
        head.append(frame.head(max(0, _ROWS_SHOWN - total)))
        total += frame.height
    shown = as_text(pl.concat(head), computed)
    columns = [shown[:, 0], *(c for c in shown[:, given:] if c.count() or c.name in computed)]
    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(Text(column.name), overflow="fold")
    for row in zip(*columns, strict=True):
        table.add_row(*(Text("" if cell is None else show_cell(cell)) for cell in row))
    Console().print(table)
    if total > _ROWS_SHOWN:
        common.note(f"Showing the first {_ROWS_SHOWN} rows. Use -o FILE for all rows and columns.")
