"""Fit the numbers that a base marks as tunable, such as ~0.4 or ~0.4[0..1], to labelled cases.

zhice tune loans.kb history.csv --target risk -o tuned.kb

Only those numbers are rewritten. The status is 1 if rows could not be read, or if the new numbers
do worse on the rows that were held back.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from codecs import BOM_UTF16_BE
from io import BytesIO
from pathlib import Path

from zhice.cli import common, optimize
from zhice.files import whole_file
from zhice.tables.encoding import encoding_of


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("table", metavar="TABLE", type=Path, help="cases, with their right answers")
    add("--target", metavar="COLUMN", required=True, help="the column of right answers")
    add("--conclusion", metavar="NAME", help="the output that it holds, if that has another name")
    add("-o", "--output", metavar="OUT.kb", type=Path, help="write the tuned base here")
    add("--hold-back", metavar="SHARE", type=float, default=0.25, help="of the rows (0.25)")
    optimize.search_arguments(parser)
    common.case_arguments(parser)
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    from zhice.learn.tuning import tune

    kb, data = common.load_base(args), args.kb.read_bytes()
    if args.output:
        common.refuse_overwrite(args.output, args.table, *common.base_files(args, kb))
    with common.progress("tuning") as progress:
        tuned = tune(
            kb,
            args.table,
            args.target,
            output=args.conclusion,
            fixed=common.given_case(args, kb),
            hold_back=args.hold_back,
            options=common.table_options(args),
            progress=progress,
            **optimize.search_settings(args),
        )
    for note in tuned.notes:
        common.note(note.message)
    for mark, value, ends in tuned.changes:
        is_guessed = (abs(value) > 1 or mark.is_operand) and not mark.stated_range()
        if is_guessed and value != mark.value and value in ends:
            common.note(f"{mark.literal.span}: ended at the edge; give a range, as in ~4[0..100]")
    if args.output:
        encoding = encoding_of(BytesIO(data), args.kb_encoding, str(args.kb), None)
        if encoding == "utf-16":  # That codec writes this machine's byte order, not the file's.
            encoding += "-be" if data.startswith(BOM_UTF16_BE) else "-le"
        with whole_file(args.output) as draft:
            draft.write_bytes(tuned.rewrite(data.decode(encoding)).encode(encoding))
        if len(kb.files) > 1 and args.output.resolve().parent != args.kb.resolve().parent:
            common.note(
                f"{args.output} is in another folder: put the files that it names there too"
            )
    if args.json:
        numbers = [
            {"line": mark.literal.span.line, "was": mark.value, "now": value, "range": ends}
            for mark, value, ends in tuned.changes
        ]
        gains = {"fitted": tuned.fitted._asdict(), "held_back": tuned.held_back._asdict()}
        common.print_json({"numbers": numbers, "measure": tuned.measure, **gains})
    else:
        print(tuned.numbers(), tuned.gains(), sep="\n\n")
    if is_worse := tuned.held_back.after > tuned.held_back.before:
        common.note("the new numbers do worse on the held-back rows: keep the old ones")
    if not args.output:
        common.note("nothing was written; name a file with -o")
    return int(is_worse or any(note.code == "bad-row" for note in tuned.notes))
