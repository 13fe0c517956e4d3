"""Decide one case, or every row of a table.

zhice decide loans.kb --set income=52000 --set debt=9000 --explain
zhice decide loans.kb --set income=52000 --why-not risk=low
zhice decide loans.kb applications.xlsx -o decisions.xlsx --explain
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from zhice.cli import common
from zhice.decide.trace import Trace
from zhice.errors import CaseError, ZhiceError
from zhice.explain import Explanation, number_text
from zhice.explain.views import aligned
from zhice.knowledge import KnowledgeBase
from zhice.tables import show_cell
from zhice.tables.cells import show_record


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add(
        "table", metavar="TABLE", type=Path, nargs="?", help="CSV, TSV, XLSX, Parquet or JSON Lines"
    )
    common.case_arguments(parser)
    add("-o", "--output", metavar="OUT", type=Path, help="write the decided table to this file")
    text = "a second table, of the cases' own rows"
    add("--rows", metavar="INPUT=TABLE", action="append", default=[], help=text)
    add("--key", metavar="COLUMN", help="the column that ties those rows to the cases")
    add("--json", action="store_true", help="print JSON; for a table, one object a line")
    add("--explain", action="store_true", help="say why; for a table, in a `why` column")
    add = parser.add_argument_group("explaining one case").add_argument
    add("--how", metavar="NAME", help="explain only this name")
    add("--why-not", metavar="NAME=VALUE", help="say what stopped this value")
    add("--full", action="store_true", help="show every rule, not only those that decided")
    add("--svg", metavar="FILE", type=Path, help="draw the explanation as an AND/OR tree")
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    about_one_case = args.how or args.why_not or args.full or args.svg
    if args.table and about_one_case:
        raise ZhiceError("--how, --why-not, --full and --svg are for one case; give it with --set")
    if args.rows and not args.table:
        raise ZhiceError("--rows goes with a table of cases; for one case, --set INPUT=JSON")
    if args.output and not args.table:
        raise ZhiceError("-o writes a table; for one case, redirect the output of --json")
    kb = common.load_base(args)
    if not kb.outputs:
        raise ZhiceError(f"{args.kb} declares no output, so there is nothing to decide")
    if args.table:
        from zhice.cli.decide_table import decide_table

        return decide_table(kb, common.given_case(args, kb), args)
    case = common.typed_case(args, kb)
    explanation = _explanation(kb, case, args) if args.explain or about_one_case else None
    if explanation and args.svg:
        common.save(args.svg, explanation.to_svg(), *common.base_files(args, kb))
        explanation = explanation if args.explain else None
    try:
        outputs = kb.decide(case)
    except CaseError as error:  # The inputs were sound, so a required output is unknown.
        common.note(f"error: {error}")
        outputs = None
    if kb.plan.causes and (outputs is None or None in outputs.values()):
        for cause in Trace(kb.plan, kb.plan.read_case(case)).causes():
            common.note(f"unknown: {cause}")
    if args.json and explanation:
        common.print_json({"outputs": outputs, "explanation": explanation.to_dict()})
    elif args.json and outputs:
        common.print_json(outputs)
    elif outputs or explanation:
        print("\n\n".join(filter(None, [listed(kb, outputs or {}), str(explanation or "")])))
    return 0 if outputs else 1


def _explanation(kb: KnowledgeBase, case: dict[str, object], args: Namespace) -> Explanation:
    if not args.why_not:
        return kb.explain(case, args.how, full=args.full)
    name, _, value = args.why_not.partition("=")
    return kb.explain(case, name.strip(), why_not=value or True, full=args.full)


def listed(kb: KnowledgeBase, outputs: Mapping[str, object]) -> str:
    def shown(name: str, value: object) -> str:
        places = kb.outputs[name].places if name in kb.outputs else None
        if isinstance(value, dict) and places is None:
            return show_record(
                value, lambda v: number_text(v, 6) if type(v) is float else show_cell(v)
            )
        return "unknown" if value is None else show_cell(value, places)

    return aligned([[name, shown(name, value)] for name, value in outputs.items()])
