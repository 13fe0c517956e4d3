"""Search and games."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any, Literal

from zhice import search
from zhice.examples import Example
from zhice.examples.problems import read_problem
from zhice.explain import Explanation, Grid, Observer, Step, Table
from zhice.search.classics import hanoi_reduction
from zhice.search.small_games import open_lines

_MOST_STEPS = search.Budget(count=30)


def _found(title: str, result: search.Result[Any]) -> Step:
    return Step(f"{title}: {result}", [result.explain()] if result else [])


def eight_puzzle(folder: Path, observe: Observer) -> None:
    goal, starts = read_problem(folder, goal=str, starts=[str])
    for start in starts:
        puzzles = [
            search.sliding_puzzle(start, goal, heuristic=h) for h in ("misplaced", "manhattan")
        ]
        misplaced, distance = (puzzle.heuristic(puzzle.start) for puzzle in puzzles)
        observe(Step(f"From {start}: {misplaced} tiles misplaced, Manhattan distance {distance}"))
        search.astar(puzzles[0], observe=observe, budget=_MOST_STEPS)
        result = search.astar(puzzles[0], draw=True)
        observe(Step("The tree of A*, counting misplaced tiles", [*filter(None, [result.tree])]))
        observe(Step(f"Solution: {', '.join(result.actions) or 'none'}; {result}"))


def monkey(folder: Path, observe: Observer) -> None:
    places = read_problem(folder, monkey=str, box=str, bananas=str)
    problem = search.monkey_and_bananas(*places)
    observe(_found("As a state space", search.breadth_first(problem, observe=observe)))
    start = [f"monkey at {places[0]}", f"box at {places[1]}", "on the floor"]
    means = search.means_ends(start, ["bananas"], _monkey_operators(places), observe=observe)
    plan = ", ".join(means.actions or ["none"])
    observe(Step(f"By key operators: {plan}", [*filter(None, [means.tree])]))
    _plan(folder / "monkey.kb", "holds(bananas)", observe)


def _plan(path: Path, goal: str, observe: Observer) -> None:
    from zhice.knowledge import load
    from zhice.knowledge.planning import planning_problem

    problem = planning_problem(load(path), goal)
    observe(_found(f"By productions, to {goal}", search.breadth_first(problem)))


def switching(folder: Path, observe: Observer) -> None:
    for goal in read_problem(folder, goals=[str])[0]:
        _plan(folder / "switching.kb", goal, observe)


def _monkey_operators(places: list[str]) -> Iterator[search.Operator]:
    under, pairs = f"box at {places[2]}", list(permutations(dict.fromkeys(places), 2))
    yield search.Operator("grasp", [under, "on the box"], ["bananas"])
    yield search.Operator(
        "climb", [under, f"monkey at {places[2]}"], ["on the box"], ["on the floor"]
    )
    for a, b in pairs:
        here, there = [f"monkey at {a}"], [f"monkey at {b}"]
        yield search.Operator(f"go to {b}", [*here, "on the floor"], there, here)
    for a, b in sorted(pairs, key=lambda pair: pair[0] != places[1]):
        here, there = ([f"box at {at}", f"monkey at {at}"] for at in (a, b))
        yield search.Operator(f"push to {b}", [*here, "on the floor"], there, here)


def coins(folder: Path, observe: Observer) -> None:
    start, flips, goals = read_problem(folder, start=str, flips=int, goals=[str])
    for goal in goals:
        result = search.breadth_first(search.coins(start, goal, flips), observe=observe)
        observe(_found(f"From {start} to {goal}", result))


def hanoi(folder: Path, observe: Observer) -> None:
    (discs,) = read_problem(folder, discs=int)
    tower = search.hanoi(discs)
    states = search.check_heuristic(tower).states
    observe(_found(f"As a space of {states:,} states", search.breadth_first(tower)))
    solution = search.and_or_search(hanoi_reduction(discs), "depth-first", observe=observe)
    moves = sum(1 for _ in solution.primitives())
    observe(Step(f"By problem reduction: {moves:,} moves", [solution.explain()]))


def _reduction(folder: Path) -> search.Reduction[str]:
    start, solved, ways = read_problem(folder, start=str, solved=[str], reductions={str: [[str]]})
    return search.Reduction(
        start,
        lambda node: [(parts, len(parts)) for parts in ways.get(node, ())],
        solved.__contains__,
    )


def and_or_tree(folder: Path, observe: Observer) -> None:
    orders: list[Literal["breadth-first", "depth-first"]] = ["breadth-first", "depth-first"]
    for order in orders:
        solution = search.and_or_search(_reduction(folder), order, observe=observe)
        observe(Step(f"{order.capitalize()}: {solution}", [solution.explain()]))


def ao_star(folder: Path, observe: Observer) -> None:
    costs, estimates = read_problem(folder, costs=str, estimates={str: int | float})
    problem = replace(_reduction(folder), heuristic=lambda node: estimates.get(node, 0))
    solution = search.ao_star(problem, costs, observe=observe)
    observe(Step(f"AO*: {solution}", [solution.explain()]))


def _tree(decision: search.Decision[Any]) -> list[Explanation]:
    return [decision.tree] if decision.tree else []


def split_coins(folder: Path, observe: Observer) -> None:
    game = search.split_coins(*read_problem(folder, coins=int))
    decision = search.minimax(game, draw=True)
    winner = "first" if decision.outcome == 1 else "second"
    observe(Step(f"The {winner} player wins. For the first: {decision}", _tree(decision)))


def tic_tac_toe(folder: Path, observe: Observer) -> None:
    scored, depth = read_problem(folder, scored=str, depth=int)
    board, game = search.tic_tac_toe(scored).start, search.tic_tac_toe()
    x, o = open_lines(board, "X"), open_lines(board, "O")
    picture = Grid([board[at : at + 3] for at in (0, 3, 6)])
    observe(Step(f"Lines open to X less lines open to O: {x} - {o} = {x - o}", [picture]))
    ahead = search.alpha_beta(game, depth=depth, draw=True)
    observe(Step(f"Looking {depth} plies ahead: {ahead}", _tree(ahead)))
    runs = {
        "alpha-beta": search.alpha_beta(game, ordering=False, table=False),
        "with move ordering": search.alpha_beta(game, table=False),
        "and a table that folds symmetries": search.alpha_beta(game),
    }
    work = Table(["search", "nodes"], [[name, run.nodes] for name, run in runs.items()])
    observe(Step(f"Perfect play: {runs['alpha-beta'].verdict}", [work]))


def alpha_beta(folder: Path, observe: Observer) -> None:
    game = search.tree_game(*read_problem(folder, tree=list))
    decision = search.alpha_beta(game, ordering=False, table=False, draw=True, observe=observe)
    leaves = [node for tree in _tree(decision) for node in tree.walk() if node.kind == "leaf"]
    read = ", ".join(f"{leaf.data['value']:g}" for leaf in leaves)
    observe(Step(f"The value is {decision.value:g}, and the leaves read are {read}"))


EXAMPLES = [
    Example("eight-puzzle", "A* with OPEN and CLOSED at each step", eight_puzzle),
    Example("monkey", "monkey and bananas: as states, by key operators, by productions", monkey),
    Example("switching", "a safe switching order for a substation, by planning", switching),
    Example("coins", "three coins in exactly three flips", coins),
    Example("hanoi", "the tower, as a state space and by problem reduction", hanoi),
    Example("and-or-tree", "solved and unsolvable marks, breadth- and depth-first", and_or_tree),
    Example("ao-star", "the cheapest solution graph", ao_star),
    Example("split-coins", "a whole game tree by minimax", split_coins),
    Example("tic-tac-toe", "an evaluation function, and perfect play", tic_tac_toe),
    Example("alpha-beta", "cut-offs on a small tree", alpha_beta),
]
