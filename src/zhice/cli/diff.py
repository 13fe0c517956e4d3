"""Find where two versions of a knowledge base decide differently.

zhice diff old.kb new.kb                     a case, or the proof that there is none
zhice diff old.kb new.kb cases.csv -o changed.xlsx
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import deque
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zhice.cli import common
from zhice.cli.check import solver_arguments
from zhice.errors import ZhiceError
from zhice.explain.views import aligned
from zhice.knowledge import KnowledgeBase
from zhice.verify.comparing import declared_differences, diff
from zhice.verify.findings import value_text

if TYPE_CHECKING:
    import polars as pl

    from zhice.verify.tabular import TableDiff

_SHOWN, _IN_JSON = 20, 1000


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("new", metavar="NEW", type=Path, help="its new version")
    add("table", metavar="TABLE", type=Path, nargs="?", help="the cases to compare them on")
    common.case_arguments(parser)
    add("-o", "--output", metavar="OUT", type=Path, help="write every changed row to this file")
    add("--json", action="store_true", help="print JSON")
    solver_arguments(parser)
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    if (args.output or args.set) and not args.table:
        raise ZhiceError("-o and --set are for comparing on a table")
    old, new = common.load_base(args), common.load_base(args, args.new)
    if not old.outputs and not new.outputs:
        raise ZhiceError("neither version declares an output, so there is nothing to compare")
    if args.table:
        return _on_table(old, new, args)
    found = diff(old, new, seconds=args.seconds)
    if args.json:
        common.print_json([difference._asdict() for difference in found])
    else:
        print("\n".join(map(str, found)) or "proved: no difference in any case, complete or not")
    return 1 if found else 0


def _on_table(old: KnowledgeBase, new: KnowledgeBase, args: Namespace) -> int:
    from zhice.tables.writer import write_table
    from zhice.verify.tabular import TableDiff

    dropped = [
        cell for cell in args.set if cell.partition("=")[0] in old.inputs.keys() - new.inputs
    ]
    fixed = common.given_case(Namespace(set=dropped), old)
    fixed |= common.given_case(Namespace(set=[c for c in args.set if c not in dropped]), new)
    compared = TableDiff(old, new, args.table, fixed, common.table_options(args))
    declared = [str(change) for change in declared_differences(old.plan, new.plan)]
    rows: list[int] = []
    with common.progress(f"Comparing on {args.table.name}") as report:
        frames = (noted(frame, rows) for frame in compared.batches(report))
        if args.output:
            common.refuse_overwrite(
                args.output, args.table, *common.base_files(args, old), *new.files
            )
            places = {
                f"{name}_{side}": kb.outputs[name].places
                for name in compared.outputs
                for side, kb in (("old", old), ("new", new))
            }
            write_table(args.output, frames, places)
        else:
            deque(frames, 0)
    if args.json:
        counts = [
            {"output": name, **move}
            for name, frame in compared.counts().items()
            for move in frame.head(_IN_JSON).to_dicts()
        ]
        totals = {"rows": compared.rows, "changed": compared.changed, "problems": compared.problems}
        common.print_json({**totals, "changed_rows": rows, "counts": counts, "declared": declared})
    else:
        print(*declared, *summary(compared, rows), sep="\n")
    if compared.problems:
        common.note(f"neither version decides {compared.problems:,}; {compared.first_problem}")
    return 1 if compared.changed or compared.problems or declared else 0


def noted(frame: pl.DataFrame, rows: list[int]) -> pl.DataFrame:
    rows += frame.to_series().head(_IN_JSON - len(rows)).to_list()
    return frame


def summary(compared: TableDiff, rows: list[int]) -> list[str]:
    table: list[list[Any]] = [["output", "old", "new", "rows", "first", "old rule", "new rule"]]
    for name, frame in compared.counts().items():
        nothing = "unknown" if name in compared.outputs else "none"
        for move in frame.head(_SHOWN).to_dicts():
            values = [nothing if move[s] is None else value_text(move[s]) for s in ("old", "new")]
            rules = [move.get(side, "") for side in ("old_rule", "new_rule")]
            table.append([name, *values, f"{move['rows']:,}", f"row {move['row']}", *rules])
        if rest := frame["rows"][_SHOWN:].sum():
            table.append([name, "other", "other", f"{rest:,}", "", "", ""])
    total = f"{compared.changed:,} of {compared.rows:,} rows change"
    if not compared.changed:
        return [total]
    more = ", ...; -o FILE writes them all" * (compared.changed > _SHOWN)
    return [aligned(table), f"{total}: {', '.join(map(str, rows[:_SHOWN]))}{more}"]
