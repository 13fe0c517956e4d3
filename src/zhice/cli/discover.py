"""Find a formula that gives one column of a table from its other columns of numbers.

zhice discover pendulum.csv --target period
zhice discover pendulum.csv --target period --seconds 30 -o period.kb

The status is 1 if some rows could not be read.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from math import isclose
from pathlib import Path
from typing import TYPE_CHECKING

from zhice.budget import Stop
from zhice.cli import common, optimize
from zhice.errors import ZhiceError, listing

if TYPE_CHECKING:
    import polars as pl

    from zhice.learn.formulas import Formula


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", type=Path, help="the data")
    add("--target", metavar="COLUMN", required=True, help="the column to find a formula for")
    add("--skip", metavar="COLUMN", action="append", default=[], help="a column not to use")
    add("--functions", metavar="LIST", help="some of +,-,*,/,square,sqrt,exp,log,sin,cos")
    add("--budget", metavar="N", type=int, help="how many formulas to try, in place of 10 seconds")
    add("--hold-back", metavar="SHARE", type=float, default=0.25, help="of the rows (0.25)")
    add("-o", "--output", metavar="OUT.kb", type=Path, help="write it as a knowledge base")
    optimize.run_arguments(parser)
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    from zhice.language import show, show_statements
    from zhice.learn.formulas import discover

    if args.output:
        common.refuse_overwrite(args.output, args.table)
    frame, target, has_bad_rows = _numbers(args)
    settings = {name: getattr(args, name) for name in ("seconds", "budget", "hold_back", "seed")}
    if args.functions:
        settings["functions"] = args.functions.replace(",", " ").split()
    with common.progress("evolving") as progress:
        found = discover(frame, target, progress=progress, **settings)
    if args.output:
        common.save(args.output, show_statements(found.best.as_base(target)))
    if args.json:
        run = {"held_back": found.held_back, "stop": found.stop, "seed": found.seed}
        front = [_as_json(formula, target) for formula in found.front]
        common.print_json(_as_json(found.best, target) | run | {"front": front})
    else:
        print(show(found.best.as_let(target)), found.table(), sep="\n\n")
    if found.stop is not Stop.FOUND and found.best.error:
        common.note(f"tried {found.evaluations:,} formulas ({found.stop}); none fits exactly")
    return int(has_bad_rows)


def _as_json(formula: Formula, target: str) -> dict[str, object]:
    from zhice.language import show

    texts = {"formula": formula.for_sympy(), "let": show(formula.as_let(target))}
    return {**texts, "size": formula.size, "error": formula.error, "r2": formula.r2}


def _ends_in_total(column: pl.Series) -> bool:
    """A column that doubles has such a sum in every row, and is data."""
    if len(column) < 5 or not column.dtype.is_numeric():
        return False
    above, last = column.head(-1).cast(float), column[-1]
    is_sum = isclose(last, above.sum(), rel_tol=1e-4) and not (above == last).any()
    return is_sum and not isclose(last, 2 * above[-1], rel_tol=1e-4)


def _numbers(args: Namespace) -> tuple[pl.DataFrame, str, bool]:
    """The full rows of the columns of numbers, the target's name, and whether any row was bad."""
    from zhice.learn import fitting, screening
    from zhice.learn.coding import one_line

    table = fitting.read_table(
        args.table, [args.target], common.table_options(args), skip=args.skip
    )
    (target,) = fitting.columns_named([args.target], list(table.domains))
    if not table.domains[target].numeric:
        raise ZhiceError(f"{target} does not hold numbers; 'zhice learn' finds rules for classes")
    keep, notes = screening.labelled_rows(table.frame, table.problems, target)
    frame = table.frame.filter(keep)
    if _ends_in_total(frame[target]):
        frame = frame.head(-1)
        common.note(f"left out the last row: its {target} is the total of those above")
    used = [c.name for c in frame if table.domains[c.name].numeric and c.count()]
    keys = [
        name
        for name in used
        if name != target and screening.identifies(frame[name], table.domains[name])
    ]
    others = [c.name for c in frame if c.name not in used and c.count()]
    frame = frame.drop(name for name in frame.columns if name in keys or name not in used)
    for note in notes:
        common.note(note.message)
    for names, cause in ((others, "not numbers"), (keys, "an identifier, new in each row")):
        if names:
            common.note(f"left out {listing(names)}: {cause}")
    if gaps := [column.name for column in frame if column.has_nulls()]:
        count = frame.height - (frame := frame.drop_nulls()).height
        common.note(f"left out {count:,} of the rows, which lack {listing(gaps, 'or')}")
    if len(set(map(one_line, frame.columns))) < frame.width:
        raise ZhiceError("two columns have names that differ only in their spaces; rename one")
    return frame.rename(one_line), one_line(target), any(n.code == "bad-row" for n in notes)
