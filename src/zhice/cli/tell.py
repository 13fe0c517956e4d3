"""Add a rule to a base, and see what it conflicts with and which past cases change.

zhice tell loans.kb "if sector is farming then risk is low"
zhice tell loans.kb "rule farms priority 7: if ... then ..." past.csv -o new.kb
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from zhice.cli import common
from zhice.cli.check import solver_arguments
from zhice.cli.diff import noted, summary
from zhice.errors import ZhiceError
from zhice.learn.told import tell
from zhice.tables import read_text


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("rule", metavar="RULE", help="the new rule, or any statements")
    add("table", metavar="TABLE", type=Path, nargs="?", help="past cases")
    common.case_arguments(parser)
    text = "write the base with the rule at its end; this may be KB itself"
    add("-o", "--output", metavar="OUT.kb", type=Path, help=text)
    add("--json", action="store_true", help="print JSON")
    solver_arguments(parser)
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    if args.output and {args.kb.suffix.lower(), args.output.suffix.lower()} != {".kb"}:
        raise ZhiceError("-o adds the rule to a .kb file; 'zhice convert' makes one")
    old = common.load_base(args)
    if args.output and old.files[1:] and args.output.resolve().parent != args.kb.resolve().parent:
        raise ZhiceError(f"{args.kb} reads other files, so write its new version beside it")
    told = tell(old, args.rule, seconds=args.seconds)
    lines = [*map(str, told.findings)] or ["It conflicts with nothing, and adds no other fault."]
    lines += [f"{failed.name} now fails: {'; '.join(failed.faults)}" for failed in told.failures]
    lines += [*map(str, told.differences)] or ["It changes no decision."]
    data: dict[str, Any] = {
        "findings": [finding.to_dict() for finding in told.findings],
        "failures": [failed._asdict() for failed in told.failures],
        "differences": [difference._asdict() for difference in told.differences],
    }
    if args.table:
        from zhice.verify.tabular import TableDiff

        fixed, rows = common.given_case(args, told.base), list[int]()
        compared = TableDiff(old, told.base, args.table, fixed, common.table_options(args))
        for frame in compared.batches():
            noted(frame, rows)
        lines += [line.replace("-o FILE", "diff -o") for line in summary(compared, rows)]
        if compared.problems:
            common.note(f"neither version decides {compared.problems:,}; {compared.first_problem}")
        data |= {"rows": compared.rows, "changed": compared.changed, "changed_rows": rows}
        data["problems"] = compared.problems
    common.print_json(data) if args.json else print(*lines, sep="\n")
    if args.output:
        source = read_text(
            args.kb, limit=args.kb.stat().st_size, encoding=args.kb_encoding
        ).rstrip()
        common.save(
            args.output, f"{source}\n\n{told.text}\n", args.table, *common.base_files(args, old)[1:]
        )
        common.note(f"Wrote {args.output}")
    return 1 if told.findings or told.failures or data.get("problems") else 0
