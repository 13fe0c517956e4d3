"""Run a knowledge base's `test` statements, or a table whose rows say what is expected.

zhice test loans.kb
zhice test loans.kb expected.xlsx --junit results.xml
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from zhice.cli import common
from zhice.errors import ZhiceError
from zhice.verify import Results, run_tests

_SHOWN = 50


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    text = "cases, with a column for each output that is to be tested"
    add("table", metavar="TABLE", type=Path, nargs="?", help=text)
    common.case_arguments(parser)
    add("--junit", metavar="FILE", type=Path, help="write the results as JUnit XML")
    add("--json", action="store_true", help="print JSON")
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    if args.set and not args.table:
        raise ZhiceError("--set gives a column of a table; a test statement has its own 'given'")
    kb = common.load_base(args)
    if args.table:
        from zhice.verify.tabular import run_table

        fixed, options = common.given_case(args, kb), common.table_options(args)
        with common.progress(f"Testing {args.table.name}") as report:
            results = run_table(kb, args.table, fixed, options, report)
    else:
        results = run_tests(kb)
    if not results.total:
        lack = "has no rows" if args.table else "has no test statement; add one, or give a table"
        raise ZhiceError(f"{args.table or args.kb} {lack}")
    if args.junit:
        common.save(
            args.junit, results.to_junit(args.kb.stem), args.table, *common.base_files(args, kb)
        )
    if args.json:
        common.print_json(results.to_dict())
    else:
        print(*_lines(results), sep="\n")
    return 1 if results.failed else 0


def _lines(results: Results) -> list[str]:
    lines, idle = [], results.unexercised
    for name, faults, span in [outcome for outcome in results.outcomes if outcome.faults][:_SHOWN]:
        lines += [f"{span}: failed: {name}" if span else f"failed: {name}"]
        lines += [f"  {fault}" for fault in faults]
    lines += [f"and {results.failed - _SHOWN:,} more"] * (results.failed > _SHOWN)
    if idle:
        labels = (rule.label + f" ({rule.span.place})" * bool(rule.name) for rule in idle[:_SHOWN])
        lines += ["not exercised by any test:", *(f"  {label}" for label in labels)]
        lines += [f"  and {len(idle) - _SHOWN:,} more"] * (len(idle) > _SHOWN)
    counts = f"{results.total - results.failed:,} passed, {results.failed:,} failed"
    return [*lines, f"{counts}; {results.rules - len(idle):,} of {results.rules:,} rules exercised"]
