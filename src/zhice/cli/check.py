"""Prove a knowledge base free of conflicts, gaps and idle rules, and prove its assertions.

zhice check loans.kb
zhice check loans.kb --json --ignore unused,hole
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter

from zhice.cli import common
from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.verify import check
from zhice.verify.findings import CODES
from zhice.verify.prover import SECONDS


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("--json", action="store_true", help="print a list of {code, message, line, case}")
    add("--ignore", metavar="CODE,...", action="append", default=[], help="leave out these codes")
    solver_arguments(parser)


def solver_arguments(parser: ArgumentParser) -> None:
    text = f"the solver's time in all (default {SECONDS:g}); what is left over is not proved"
    parser.add_argument("--seconds", metavar="N", type=float, default=SECONDS, help=text)


def run(args: Namespace) -> int:
    ignored = [code.strip() for codes in args.ignore for code in codes.split(",")]
    for code in ignored:
        if code not in CODES:
            hint = did_you_mean(code, CODES, f"use {listing(CODES, 'or')}")
            raise ZhiceError(f"--ignore: there is no code {code!r}; {hint}")
    kb = common.load_base(args)
    if not kb.plan.symbols:
        raise ZhiceError(f"{args.kb} says nothing about cases, and only such rules can be checked")
    with common.progress(f"Checking {args.kb.name}") as report:
        found = check(kb, seconds=args.seconds, progress=report)
    findings = [finding for finding in found if finding.code not in ignored]
    if args.json:
        common.print_json([finding.to_dict() for finding in findings])
    elif findings:
        print(*findings, sep="\n")
    counts = Counter(finding.code for finding in findings)
    summary = [listing(f"{count:,} {code}" for code, count in counts.items()) or "no findings"]
    if len(found) > len(findings):
        summary.append(f"{len(found) - len(findings):,} ignored")
    if total := len(kb.plan.assertions):
        faulted = {finding.span for finding in found}
        proved = sum(statement.span not in faulted for statement in kb.plan.assertions)
        summary.append(f"{proved} of {total} assertion{'s' * (total != 1)} proved")
    common.note(f"{args.kb}: {'; '.join(summary)}")
    return 1 if findings else 0
