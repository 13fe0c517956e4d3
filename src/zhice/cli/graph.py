"""Draw the inference network: which names each rule reads, and which it concludes.

zhice graph loans.kb -o loans.svg
zhice graph loans.kb --goal limit --rules hide -o limit.svg
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from zhice.cli import common
from zhice.errors import LimitError, ZhiceError
from zhice.knowledge.network import inference_network

MAX_ARROWS = 3_000


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="OUT.svg", type=Path, help="default: print the SVG")
    add("--goal", metavar="NAME", help="draw only what this name rests on")
    add("--rules", choices=["show", "hide"], help="default: show them, unless there are many")
    add("--json", action="store_true", help="give the nodes and edges as JSON")


def run(args: Namespace) -> int:
    if args.output and args.output.suffix.lower() not in ("", ".json" if args.json else ".svg"):
        raise ZhiceError(f"this writes {'JSON' if args.json else 'SVG'}, not {args.output.suffix}")
    kb = common.load_base(args)
    rules = None if args.rules is None else args.rules == "show"
    network = inference_network(kb, goal=args.goal, rules=rules, notice=common.note)
    if args.json:
        text = json.dumps(network.to_dict(), ensure_ascii=False) + "\n"
    elif len(network.edges) > MAX_ARROWS:
        raise LimitError(
            f"the network has {len(network.edges):,} arrows, over the limit of {MAX_ARROWS:,} "
            "for a picture; draw a part with --goal, or use --rules hide or --json"
        )
    else:
        text = network.to_svg()
    if args.output:
        common.save(args.output, text, *common.base_files(args, kb))
    else:
        print(text, end="")
    return 0
