"""Solve a puzzle, find a route, or plan with a knowledge base's productions.

zhice search puzzle 283/164/7_5 --goal 123/8_4/765 --compare
zhice search hanoi 4 --strategy breadth-first --svg tree.svg
zhice search monkey a b c
zhice search coins THT --goal TTT --flips 3
zhice search route roads.csv --from Xian --to Wuhan
zhice search salesman roads.csv
zhice search grid arena.map --from 1,11 --to 40,30
zhice search grid arena.map --scenarios arena.map.scen
zhice search switching.kb --goal "earthed(line)"

The status is 1 if no path was found.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from zhice import search
from zhice.budget import Budget
from zhice.cli import common, search_problems
from zhice.errors import ZhiceError, listing
from zhice.explain import Table, number_text
from zhice.search.puzzle import HEURISTICS
from zhice.search.running import DEFAULT_BUDGET
from zhice.search.strategies import SETTINGS, check_settings

_HEADER = "strategy result moves cost expanded generated penetrance branching ms"
_EACH_COMPARED = {"count": 200_000, "seconds": 5}


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("problem", metavar="PROBLEM", help=listing([*search_problems.READY, "a .kb file"], "or"))
    add("words", metavar="ARGUMENT", nargs="*", help="its board, size or file")
    add("--json", action="store_true", help="print the result as JSON")
    add("--steps", action="store_true", help="show OPEN and CLOSED at each step")
    add("--svg", metavar="FILE", type=Path, help="draw the search tree, or else the path")
    add("--compare", metavar="A,B", nargs="?", const="", help="tabulate these strategies, or all")
    add("--check-heuristic", action="store_true", help="test admissibility and consistency")
    add = parser.add_argument_group("the problem").add_argument
    add("--goal", help="a board, the coins' faces, or a condition on a base's facts")
    add("--heuristic", choices=HEURISTICS, help="for a puzzle")
    add("--flips", metavar="N", type=int, help="for coins")
    add("--from", metavar="PLACE", help="a name, or X,Y on a grid")
    add("--to", metavar="PLACE")
    add("--columns", metavar="FROM,TO,COST", help="which columns hold the roads")
    add("--directed", action="store_true", help="each road is one-way")
    add("--exact-names", action="store_true", help="places such as a and A are different")
    add("--estimates", metavar="TABLE", type=Path, help="each place, and its estimate to the goal")
    add("--four-way", action="store_true", help="no diagonal steps on a grid")
    add("--scenarios", metavar="FILE", type=Path, help="check each route of a Moving AI .scen file")
    add = parser.add_argument_group("the strategy").add_argument
    add("--strategy", metavar="NAME", help=f"{listing(search.STRATEGIES, 'or', 20)}")
    add("--depth", metavar="N", type=int, help="the most moves in a path")
    add("--width", metavar="N", type=int, help="of a beam (default 100)")
    add("--weight", metavar="W", type=float, help="of the heuristic, for the strategy a")
    add("--backtrack", action="store_true", default=None, help="for hill-climbing")
    for name in ("jumps", "restarts", "seed"):
        add(f"--{name}", metavar="N", type=int, help="for hill-climbing")
    limit_arguments(parser)
    common.base_options(parser)
    common.table_arguments(parser)


def limit_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("limits").add_argument
    add("--seconds", metavar="S", type=float)
    add("--nodes", metavar="N", type=int)
    add("--megabytes", metavar="M", type=float, help=f"default {DEFAULT_BUDGET.megabytes:g}")


def budget(args: Namespace, **defaults: float) -> Budget:
    limits = {"megabytes": DEFAULT_BUDGET.megabytes, **defaults}
    for option, name in [("seconds", "seconds"), ("nodes", "count"), ("megabytes", "megabytes")]:
        if (given := getattr(args, option)) is not None:
            if not given > 0:
                raise ZhiceError(f"--{option} must be above 0, not {given:g}")
            limits[name] = given
    return Budget(**limits)


def run(args: Namespace) -> int:
    modes = {"--compare": args.compare is not None, "--scenarios": args.scenarios}
    modes |= {"--check-heuristic": args.check_heuristic}
    modes |= {"--strategy, --steps or --svg": args.strategy or args.steps or args.svg}
    if len(asked := [name for name, given in modes.items() if given]) > 1:
        raise ZhiceError(f"{asked[0]} cannot be used with {asked[1]}")
    search_problems.check_options(args)
    if args.scenarios:
        return search_problems.check_scenarios(args, budget(args))
    task = search_problems.task(args)
    settings = {name: v for name in SETTINGS if (v := getattr(args, name, None)) is not None}
    if args.check_heuristic:
        return _check_heuristic(task.problem, args)
    if args.compare is not None:
        return _compare(task.problem, settings, args)

    show = partial(common.show_step, as_json=args.json)
    options = {"budget": budget(args), "observe": show if args.steps else None, **settings}
    if task.quickest and not args.strategy:
        result = task.quickest(draw=bool(args.svg), **options)
    else:
        strategy = args.strategy or task.strategy
        result = search.solve(task.problem, strategy, draw=bool(args.svg), **options)
    if args.json:
        common.print_json(result.to_dict())
    else:
        print(result.explain(), result.work, sep="\n")
    if args.svg:
        common.save(args.svg, (result.tree or result.explain()).to_svg(), *task.files)
    return 0 if result else 1


def _check_heuristic(problem: search.Problem[Any], args: Namespace) -> int:
    check = search.check_heuristic(problem)
    if args.json:
        verdicts = {"admissible": check.admissible, "consistent": check.consistent}
        common.print_json({**verdicts, "states": check.states, "text": str(check)})
    else:
        print(check)
    return 0 if check.admissible and check.consistent else 1


def _compare(problem: search.Problem[Any], settings: dict[str, Any], args: Namespace) -> int:
    """Each strategy takes those settings that apply to it."""
    unfit = {"bounded-depth": "depth" not in settings, "a": "weight" not in settings}
    unfit |= {"bidirectional": problem.moves_back is None}
    names = [name.strip() for name in args.compare.split(",") if name.strip()]
    plans = {
        name: {key: value for key, value in settings.items() if name in SETTINGS[key]}
        for name in names or [name for name in search.STRATEGIES if not unfit.get(name)]
    }
    for name, own in plans.items():
        check_settings(name, own)
    limits = budget(args) if args.nodes or args.seconds else budget(args, **_EACH_COMPARED)
    solve = partial(search.solve, problem, budget=limits, compiled=False)  # So that times compare.
    results = {name: solve(name, **own) for name, own in plans.items()}
    if args.json:
        common.print_json([{"strategy": name, **r.to_dict()} for name, r in results.items()])
    else:
        print(Table(_HEADER.split(), [[name, *_cells(result)] for name, result in results.items()]))
    return 0 if any(results.values()) else 1


def _cells(result: search.Result[Any]) -> list[Any]:
    ratios = [r and number_text(r, 3) for r in (result.penetrance, result.branching_factor)]
    ending = "no path" if result.stop is search.Stop.EXHAUSTED else str(result.stop)
    path = [result.length, float(result.cost) if result else None]
    return [
        ending,
        *path,
        result.expanded,
        result.generated,
        *ratios,
        f"{result.seconds * 1e3:.1f}",
    ]
