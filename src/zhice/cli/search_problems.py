"""The problem that the words of `zhice search` describe."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from math import inf, isclose
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from zhice import search
from zhice.cli import common
from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.explain import Table
from zhice.tables import read_text

T = TypeVar("T")
_MAP_BYTES = 2**27


class Task(NamedTuple):
    """`quickest`, or else `strategy`, solves the problem unless the user names a strategy."""

    problem: search.Problem[Any]
    strategy: str = "astar"
    files: Sequence[Path | None] = ()
    quickest: Callable[..., search.Result[Any]] | None = None


def _puzzle(args: Namespace) -> Task:
    problem = search.sliding_puzzle(" ".join(args.words), args.goal, heuristic=args.heuristic)
    return Task(problem, "astar" if len(problem.start) <= 12 else "ida-star")


def _hanoi(args: Namespace) -> Task:
    if not re.fullmatch(r"\d{1,9}", discs := args.words[0] if args.words else "3"):
        raise ZhiceError(f"{discs!r} is not a number of discs")
    return Task(search.hanoi(int(discs)))


def _coins(args: Namespace) -> Task:
    start = args.words[0] if args.words else "THT"
    flips = 3 if args.flips is None else args.flips
    return Task(search.coins(start, args.goal or "T" * len(start), flips))


def _ends(args: Namespace) -> tuple[str, str]:
    if getattr(args, "from") is None or args.to is None:
        raise ZhiceError("give both --from and --to")
    return getattr(args, "from").strip(), args.to.strip()


def _route(args: Namespace) -> Task:
    from zhice.cli.search_tables import read_estimates, read_network

    ends, graph = _ends(args), read_network(path := Path(args.words[0]), args)
    estimates = read_estimates(args.estimates, args) if args.estimates else None
    problem = graph.problem(*ends, estimates)
    if estimates and not args.check_heuristic:
        # Estimates that are 0 at the goal, and fall by no more than each road costs, are safe.
        h, roads = problem.heuristic, graph.onward.items()
        if h(ends[1]) or any(
            h(a) > (cost + h(b)) * (1 + 1e-9) for a, on in roads for b, cost in on
        ):
            risk = "the estimates are not consistent, so the route may not be the cheapest"
            common.note(f"{args.estimates}: {risk}; see --check-heuristic")
    return Task(problem, files=[path, args.estimates])


def _salesman(args: Namespace) -> Task:
    from zhice.cli.search_tables import read_network

    graph = read_network(path := Path(args.words[0]), args)
    return Task(graph.tour(getattr(args, "from")), files=[path])


def _parsed(path: Path, parse: Callable[[str], T], args: Namespace) -> T:
    text = read_text(path, limit=_MAP_BYTES, encoding=args.encoding, notice=common.note)
    try:
        return parse(text)
    except ZhiceError as error:
        raise ZhiceError(f"{path}: {error}") from None


def _cell(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\(?(-?\d{1,9})\s*[,， ]\s*(-?\d{1,9})\)?", text)):
        raise ZhiceError(f"{text!r} is not a cell; write it as X,Y")
    return int(found[1]), int(found[2])


def _grid(args: Namespace) -> Task:
    (start, goal), diagonal = map(_cell, _ends(args)), not args.four_way
    grid = _parsed(path := Path(args.words[0]), search.GridMap.parse, args)
    by_jumps = partial(grid.route, start, goal, diagonal=diagonal)
    return Task(grid.problem(start, goal, diagonal=diagonal), files=[path], quickest=by_jumps)


def _plan(args: Namespace) -> Task:
    from zhice.knowledge.planning import planning_problem

    if not args.goal:
        raise ZhiceError("say what to plan for with --goal CONDITION")
    kb = common.load_base(args, Path(args.problem))
    return Task(planning_problem(kb, args.goal), "breadth-first", common.base_files(args, kb))


class _Kind(NamedTuple):
    build: Callable[[Namespace], Task]
    usage: str
    counts: Sequence[int]
    options: Sequence[str] = ()


_ROADS = ("from", "columns", "directed", "exact_names")
READY = {
    "puzzle": _Kind(_puzzle, "BOARD", range(1, 200), ("goal", "heuristic")),
    "hanoi": _Kind(_hanoi, "[DISCS]", (0, 1)),
    "monkey": _Kind(
        lambda args: Task(search.monkey_and_bananas(*args.words)), "[MONKEY BOX BANANAS]", (0, 3)
    ),
    "coins": _Kind(_coins, "[FACES]", (0, 1), ("goal", "flips")),
    "route": _Kind(_route, "TABLE", (1,), (*_ROADS, "to", "estimates")),
    "salesman": _Kind(_salesman, "TABLE", (1,), _ROADS),
    "grid": _Kind(_grid, "MAP", (1,), ("from", "to", "four_way", "scenarios")),
}
_BASE = _Kind(_plan, "--goal CONDITION", (0,), ("goal", "facts"))


def _kind(name: str) -> _Kind:
    if name in READY or Path(name).suffix or Path(name).is_file():
        return READY.get(name, _BASE)
    hint = did_you_mean(name, READY, f"choose {listing([*READY, 'a .kb file'], 'or')}")
    raise ZhiceError(f"there is no problem {name!r}; {hint}")


def check_options(args: Namespace) -> None:
    """An option of another problem would be ignored, and the answer taken for what it is not."""
    kind = _kind(args.problem)
    if len(args.words) not in kind.counts:
        raise ZhiceError(f"write it as: zhice search {args.problem} {kind.usage}")
    for option in sorted({o for other in (*READY.values(), _BASE) for o in other.options}):
        if option not in kind.options and getattr(args, option, None) not in (None, False, []):
            raise ZhiceError(f"--{option.replace('_', '-')} does not apply to {args.problem}")


def task(args: Namespace) -> Task:
    return _kind(args.problem).build(args)


def check_scenarios(args: Namespace, budget: search.Budget) -> int:
    """Find each route, and list those whose length is not the stated one."""
    grid = _parsed(Path(args.words[0]), search.GridMap.parse, args)
    trips = _parsed(args.scenarios, search.parse_scenarios, args)
    rows: list[list[Any]] = []
    if not trips:
        raise ZhiceError(f"{args.scenarios} has no scenarios")
    with common.progress("Routes") as report:
        for number, (start, goal, stated) in enumerate(trips, 1):
            found = grid.route(start, goal, diagonal=not args.four_way, budget=budget)
            expected = stated or (start != goal and inf)  # Files list "no path" as 0.
            settled = found or found.stop is search.Stop.EXHAUSTED
            if not (settled and isclose(found.cost, expected, rel_tol=1e-5, abs_tol=1e-3)):
                rows.append(
                    [number, *map(found.problem.show, (start, goal)), stated, found.verdict]
                )
            report(number / len(trips))
    header = ["scenario", "from", "to", "stated", "found"]
    if args.json:
        differing = [dict(zip(header, row, strict=True)) for row in rows]
        common.print_json({"scenarios": len(trips), "differing": differing})
    else:
        summary = f"{len(trips) - len(rows):,} of {len(trips):,} routes have the stated length"
        print(*[Table(header, rows)] * bool(rows), summary, sep="\n")
    return 1 if rows else 0
