"""Find the inputs that give the best outcome under a base's own rules.

zhice optimize generators.kb --minimize cost --require "supply >= demand" --set demand=420

Every input that --set does not fix is chosen, within its declared range. The status is 1 if no
case was found that meets the requirements.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

from zhice.cli import common
from zhice.explain import Table, number_text
from zhice.tables import show_cell


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--maximize", "--maximise", metavar="EXPRESSION", help="what to make greatest")
    add("--minimize", "--minimise", metavar="EXPRESSION", help="what to make least")
    text = "what must be true of the case"
    parser.add_argument("--require", metavar="CONDITION", action="append", default=[], help=text)
    common.case_arguments(parser)
    search_arguments(parser)


def search_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", default="de", help="de (the default), cmaes, pso, ga, es, ep or anneal")
    add("--budget", metavar="N", type=int, help="how many candidates to try")
    run_arguments(parser)


def run_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--seconds", metavar="N", type=float, help="stop searching after this long")
    add("--seed", metavar="N", type=int, default=0, help="another seed gives another run")
    add("--json", action="store_true", help="print the result as JSON")


def search_settings(args: Namespace) -> dict[str, Any]:
    given = {name: getattr(args, name) for name in ("method", "budget", "seconds", "seed")}
    return {name: value for name, value in given.items() if value is not None}


def run(args: Namespace) -> int:
    from zhice.learn.optimising import best_case

    kb = common.load_base(args)
    with common.progress("optimising") as progress:
        best = best_case(
            kb,
            maximize=args.maximize,
            minimize=args.minimize,
            require=args.require,
            fixed=common.typed_case(args, kb),
            progress=progress,
            **search_settings(args),
        )
    if args.json:
        common.print_json({k: getattr(best, k) for k in ("feasible", "value", "inputs", "outputs")})
    else:
        print(f"{args.maximize or args.minimize}: {number_text(best.value, 10)}")
        for title, values in {"input": best.inputs, "output": best.outputs}.items():
            rows = [[k, "unknown" if v is None else show_cell(v)] for k, v in values.items()]
            print(f"\n{Table([title, 'value'], rows)}" if rows else "", end="\n" * bool(rows))
    if not best.feasible:
        common.note(
            "INFEASIBLE: no case that was tried meets the requirements; this is the nearest"
        )
    return int(not best.feasible)
