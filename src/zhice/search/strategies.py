"""Each strategy by name, and as a function of a start state or a whole `Problem`."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import fields, replace
from functools import partial
from math import inf
from random import Random
from typing import Any, Protocol, TypedDict, Unpack, overload

from zhice.budget import Budget, Stop
from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.explain import Observer
from zhice.search.climbing import Climb
from zhice.search.deepening import Deepening
from zhice.search.open_closed import (
    IF_CHEAPER,
    IF_SHALLOWER,
    BestFirst,
    Bidirectional,
    Order,
)
from zhice.search.problem import Moves, Problem, S, check_hashable, checked_estimate, no_estimate
from zhice.search.result import Result
from zhice.search.running import DEFAULT_BUDGET, UNLIMITED, drive
from zhice.search.stores import Containers
from zhice.search.watching import search_tree

_ORDERS = {
    "breadth-first": Order(by_depth=1),
    "depth-first": Order(by_depth=-1),
    "bounded-depth": Order(by_depth=-1, reopen=IF_SHALLOWER),
    "uniform-cost": Order(by_cost=1, reopen=IF_CHEAPER),
    "cost-depth-first": Order(by_depth=-1, by_cost=1),
    "best-first": Order(by_estimate=1),
    "local-best-first": Order(by_depth=-1, by_estimate=1),
    "a": Order(by_cost=1, by_estimate=1, reopen=IF_CHEAPER),
    "astar": Order(by_cost=1, by_estimate=1, reopen=IF_CHEAPER),
    "beam": Order(by_depth=1, by_cost=1, by_estimate=1, reopen=IF_CHEAPER, width=100),
}
_DEEPENING = ("iterative-deepening", "ida-star", "generate-and-test")
STRATEGIES = (*_ORDERS, "bidirectional", *_DEEPENING, "hill-climbing")
_LEVELLED = [name for name, order in _ORDERS.items() if order.by_depth]
SETTINGS = {
    "depth": (*_LEVELLED, "iterative-deepening", "generate-and-test"),
    "width": ("beam",),
    "weight": ("a",),
    **dict.fromkeys(("backtrack", "jumps", "restarts", "random_start", "seed"), ("hill-climbing",)),
}
_PARTS = frozenset(field.name for field in fields(Problem))


class RunOptions(TypedDict, total=False):
    """What every strategy takes."""

    budget: Budget
    observe: Observer | None
    draw: bool
    compiled: bool | None


class Options(RunOptions, total=False):
    """The parts of a `Problem`, and then the `SETTINGS` of some strategies."""

    moves: Moves[Any]
    is_goal: Callable[[Any], bool]
    heuristic: Callable[[Any], float] | None
    goal: Any
    moves_back: Moves[Any]
    show: Callable[[Any], str]
    name_move: Callable[[Any, Any], str]
    depth: int
    width: int
    weight: float
    backtrack: bool
    jumps: int
    restarts: int
    random_start: Callable[[Random], Any]
    seed: int


def problem_from(start: Hashable, parts: dict[str, Any]) -> Problem[Any]:
    """A problem from its parts, or a given one with some parts changed."""
    if "goal" in parts and "is_goal" not in parts:
        goal = parts["goal"]
        parts["is_goal"] = lambda state: state == goal
    if isinstance(start, Problem):
        if parts.keys() & {"moves", "is_goal"}:  # What was known of the old problem is void.
            void = {"impossible": "", "goal": None, "moves_back": None, "heuristic": no_estimate}
            parts = void | parts
        if parts.keys() - {"show", "name_move"}:
            parts["packed"] = None
        problem = replace(start, **parts) if parts else start
    elif "moves" in parts and "is_goal" in parts:
        problem = Problem(start, **parts)
    else:
        raise ZhiceError("a search needs `moves`, and `is_goal` or `goal`")
    check_hashable(problem.start)
    return problem


def solve(start: Hashable, strategy: str = "astar", **options: Unpack[Options]) -> Result[Any]:
    """Search from a state or a `Problem`, with one of the `STRATEGIES`.

    `observe` is told of each step, and `draw` keeps the search tree; both keep the run in Python.
    `compiled` forces or forbids compiling a packed problem.

    >>> solve(1, "breadth-first", moves=lambda n: [(n + 1, 1), (n * 2, 1)], goal=10).path
    [1, 2, 4, 5, 10]
    """
    given: dict[str, Any] = {name: v for name, v in options.items() if v is not None}
    problem = problem_from(start, {name: given.pop(name) for name in _PARTS & given.keys()})
    meter = given.pop("budget", DEFAULT_BUDGET).start()
    observe, draw, compiled = (given.pop(name, None) for name in ("observe", "draw", "compiled"))
    check_settings(strategy, given)
    if problem.impossible:
        return Result(problem, Stop.EXHAUSTED)
    checked_estimate(problem.heuristic, problem.start)
    begin, packed, kernel = _beginning(problem, strategy, observe, given), problem.packed, None
    draw = draw and strategy in _ORDERS
    if packed and packed.fits and not (observe or draw or strategy == "hill-climbing"):
        kernel = (getattr(begin, "func", None), packed.moves, packed.is_goal, packed.heuristic)
    run, stop = drive(begin, meter, kernel, compiled)
    path, cost = run.solution() if stop is Stop.FOUND else (None, inf)
    if path and strategy in ("astar", "ida-star") and (h := problem.heuristic(path[-1])) < -1e-9:
        raise ZhiceError(  # It would put a dear path ahead of a cheap one.
            f"the heuristic gives {h} for the goal {problem.show(path[-1])}; it must be 0 there"
        )
    tree = None
    if draw and isinstance(run, BestFirst) and isinstance(run.store, Containers):
        tree = search_tree(run, run.store, stop is Stop.FOUND)
    work = len(path) - 1 if path else 0, run.count, run.generated, meter.elapsed, run.compiled
    return Result(problem, stop, path, cost, *work, tree)


def check_settings(strategy: str, given: dict[str, Any]) -> None:
    if strategy not in STRATEGIES:
        hint = did_you_mean(strategy, STRATEGIES, f"choose {listing(STRATEGIES, 'or', 20)}")
        raise ZhiceError(f"there is no strategy {strategy!r}; {hint}")
    for name, value in given.items():
        if name not in SETTINGS:
            hint = did_you_mean(name, Options.__annotations__, "see `Options`")
            raise ZhiceError(f"a search has no option {name!r}; {hint}")
        if strategy not in SETTINGS[name]:
            raise ZhiceError(f"{name} is a setting of {listing(SETTINGS[name])}, not of {strategy}")
        least = int(name == "width")
        if name not in ("random_start", "seed") and not least <= value < UNLIMITED:
            raise ZhiceError(f"{name} must be finite and at least {least}, not {value}")
    if strategy == "bounded-depth" and "depth" not in given:
        raise ZhiceError("bounded-depth needs a depth")


def _beginning(
    problem: Problem[S], strategy: str, observe: Observer | None, given: dict[str, Any]
) -> Callable[[bool], Any]:
    if order := _ORDERS.get(strategy):
        if "depth" in given and not order.reopen:  # Or a long way in would hide a short one.
            order = order._replace(reopen=IF_SHALLOWER)
        changes = {"by_estimate" if name == "weight" else name: v for name, v in given.items()}
        return partial(BestFirst, problem, order._replace(**changes) if given else order, observe)
    if strategy == "bidirectional":
        return partial(Bidirectional, problem, observe)
    if strategy == "hill-climbing":
        return lambda _: Climb(problem, observe, **given)
    deepest = given.get("depth", UNLIMITED)
    first = {"iterative-deepening": 0, "generate-and-test": deepest}.get(strategy)
    return partial(Deepening, problem, None if first is None else (first, deepest), observe)


class Strategy(Protocol):
    @overload
    def __call__(self, start: Problem[S], **options: Unpack[Options]) -> Result[S]: ...
    @overload
    def __call__(self, start: S, **options: Unpack[Options]) -> Result[S]: ...


def _strategy(name: str, summary: str) -> Strategy:
    def search(start: Hashable, **options: Unpack[Options]) -> Result[Any]:
        return solve(start, name, **options)

    search.__name__ = search.__qualname__ = name.replace("-", "_")
    search.__doc__ = (
        f"{summary}\n\nTakes a start state or a `Problem`, and the `Options` of `solve`."
    )
    return search


breadth_first = _strategy("breadth-first", "The shallowest node first: the fewest moves.")
depth_first = _strategy("depth-first", "The deepest node first.")
bounded_depth = _strategy("bounded-depth", "Depth-first, for a path of at most `depth` moves.")
uniform_cost = _strategy("uniform-cost", "Branch and bound: the least g first. Optimal.")
cost_depth_first = _strategy("cost-depth-first", "Depth-first, the cheapest move first.")
best_first = _strategy("best-first", "Global best-first: the least h of all OPEN first.")
local_best_first = _strategy("local-best-first", "Depth-first, the child of least h first.")
algorithm_a = _strategy("a", "The least g + weight * h first, for any heuristic.")
astar = _strategy("astar", "The least g + h first. Optimal if h never overestimates.")
beam = _strategy("beam", "Level by level, keeping the `width` nodes of least g + h on each.")
iterative_deepening = _strategy("iterative-deepening", "The fewest moves, in little memory.")
ida_star = _strategy("ida-star", "As optimal as A*, in the memory of one path.")
bidirectional = _strategy("bidirectional", "Uniform cost from both ends. Optimal.")
generate_and_test = _strategy("generate-and-test", "Each path in turn, until one ends at a goal.")
hill_climbing = _strategy("hill-climbing", "Down h, with `backtrack`, `jumps` and `restarts`.")
