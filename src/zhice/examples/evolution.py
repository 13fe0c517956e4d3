"""Evolution and swarms."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from zhice.errors import ZhiceError
from zhice.examples import Example
from zhice.examples.problems import read_problem
from zhice.explain import Grid, Line, Observer, Series, Step, Table, number_text
from zhice.knowledge import load
from zhice.tables import read_text, show_cell

if TYPE_CHECKING:
    from zhice.optimize.space import Array

_MOVES = {"↑": (-1, 0), "→": (0, 1), "↓": (1, 0), "←": (0, -1)}  # For the bits 00, 01, 10, 11.


def _within(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ZhiceError(f"`{name}` must be from {low:,} to {high:,} in this example")


def squares(folder: Path, observe: Observer) -> None:
    from zhice.optimize import Integer, Optimizer, Schema
    from zhice.optimize.selection import chances

    bits, start, pattern, seed = read_problem(folder, bits=int, start=[int], schema=str, seed=int)
    _within("bits", bits, 1, 20)
    schema, largest, count = Schema(pattern), 2**bits - 1, len(start)
    rates = {"crossover_rate": 1.0, "mutation_rate": 0.05}
    run = Optimizer(
        [Integer(0, largest)],
        "ga",
        maximize=True,
        x0=[[x] for x in start],
        population=count,
        encoding="binary",
        selection="roulette",
        crossover="one-point",
        elite=0,
        target=largest**2,
        budget=100 * count,
        seed=seed,
        **rates,  # type: ignore[arg-type]
    )
    observe(
        Step(f"Schema {pattern}: order {schema.order}, defining length {schema.defining_length}")
    )
    while not run.stop:
        xs = run.ask()[:, 0]
        run.tell(xs**2)
        codes = [f"{x:0{bits}b}" for x in xs]
        columns = codes, xs.tolist(), (xs**2).tolist(), [f"{c:.2f}" for c in chances(xs**2)]
        found = schema.statistics([list(map(int, code)) for code in codes], xs**2, **rates)
        text = f"Generation {run.generations}: {found.members} of {pattern}"
        text += f", and at least {found.at_least:.2f} expected in the next"
        observe(
            Step(text, [Table(["bits", "x", "x²", "chance"], list(zip(*columns, strict=True)))])
        )
    observe(Step(f"The best is x = {run.result.x[0]}, with x² = {number_text(run.result.fun)}"))


def queens(folder: Path, observe: Observer) -> None:
    import numpy as np

    from zhice.optimize import Permutation, minimize

    size, budget, seed = read_problem(folder, queens=int, evaluations=int, seed=int)
    _within("queens", size, 1, 100)
    left, right = np.triu_indices(size, 1)

    def attacks(boards: Array) -> Array:
        return np.asarray((abs(boards[:, left] - boards[:, right]) == right - left).sum(axis=1))

    found = minimize(
        attacks,
        Permutation(size),
        "ga",
        vectorized=True,
        population=100,
        tournament=5,
        winners=2,
        mutation="swap",
        mutation_rate=0.8,
        replacement="steady",
        target=0,
        budget=budget,
        seed=seed,
    )
    for count, value, _ in found.history:
        observe(Step(f"After {count:,} evaluations, attacks: {value:.0f}"))
    board = [["♛" if row == queen else "·" for queen in found.x] for row in range(size)]
    observe(Step(f"Attacks: {found.fun:.0f}, with the rows {found.x.tolist()}", [Grid(board)]))


def formula(folder: Path, observe: Observer) -> None:
    from zhice.learn.fitting import read_table
    from zhice.learn.formulas import discover

    samples = read_table(folder / "samples.csv", ["y"]).frame
    found = discover(samples, "y", budget=2_000_000, seed=1, observe=observe)
    observe(Step(f"y = {found.best}", [found.table()]))


def bugs_and_grass(folder: Path, observe: Observer) -> None:
    from zhice.examples.meadow import Meadow

    keys = dict.fromkeys(["side", "bugs", "grass_energy", "breed_at", "steps", "seed"], int)
    side, bugs, food, breed_at, steps, seed, growth = read_problem(folder, **keys, growth=float)
    for name, value, most in (("side", side, 500), ("bugs", bugs, 10**4), ("steps", steps, 10**6)):
        _within(name, value, 1, most)
    _within("growth", growth, 0, 1)
    _within("grass_energy", food, 0, 1000)
    meadow, shares = Meadow(side, bugs, food, growth, breed_at, seed), list[float]()
    for step in range(steps + 1):
        if not len(meadow.energy):
            observe(Step(f"Step {step:,}: the last bug has died"))
            break
        shares.append(meadow.straight)
        if step % max(1, steps // 10) == 0:
            observe(Step(f"Step {step:,}: {len(meadow.energy)} bugs go straight {shares[-1]:.0%}"))
        meadow.step()
    curve = Series([Line("chance of going straight", list(range(len(shares))), shares)], "step")
    observe(Step(f"Going straight went from {shares[0]:.0%} to {shares[-1]:.0%}", [curve]))


def grid_path(folder: Path, observe: Observer) -> None:
    from zhice.optimize import Integer, minimize

    rows, moves, seed = read_problem(folder, grid=[str], moves=int, seed=int)
    _within("moves", moves, 1, 500)
    cells = {(r, c): mark for r, row in enumerate(rows) for c, mark in enumerate(row)}
    ends = {mark: cell for cell, mark in cells.items()}
    if not {"S", "G"} <= ends.keys() or len(set(map(len, rows))) > 1:
        raise ZhiceError("`grid` needs rows of one length, with an S and a G")

    def walked(genes: Array) -> list[tuple[int, int]]:
        """A move into a wall is skipped, and so is one straight back."""
        path = [ends["S"]]
        for down, across in ([*_MOVES.values()][gene] for gene in genes.tolist()):
            cell = path[-1][0] + down, path[-1][1] + across
            if cells.get(cell, "#") != "#" and path[-1] != ends["G"] and [cell] != path[-2:-1]:
                path.append(cell)
        return path

    def cost(genes: Array) -> float:
        path = walked(genes)
        away = sum(abs(a - b) for a, b in zip(path[-1], ends["G"], strict=True))
        return moves * (1 + away) if away else len(path) - 1

    settings = {"encoding": "binary", "crossover": "two-point", "mutation_rate": 0.04}
    found = minimize(cost, [Integer(0, 3)] * moves, "ga", budget=8000, seed=seed, **settings)  # type: ignore[arg-type]
    for count, value, _ in found.history:
        state = (
            f"ends {value // moves - 1:.0f} away" if value > moves else f"takes {value:.0f} moves"
        )
        observe(Step(f"After {count:,} evaluations, the best path {state}"))
    path, board = walked(found.x), [list(row) for row in rows]
    arrows = {step: arrow for arrow, step in _MOVES.items()}
    for (r, c), (r2, c2) in pairwise(path[1:]):
        board[r][c] = arrows[r2 - r, c2 - c]
    observe(Step(f"The bits are {''.join(f'{gene:02b}' for gene in found.x)}", [Grid(board)]))


def ants(folder: Path, observe: Observer) -> None:
    from zhice.optimize import read_tsplib, tour

    path = folder / "towns.tsp"
    cities = read_tsplib(read_text(path, limit=2**24), str(path))
    found = tour(cities, "as", iterations=30, seed=1, observe=observe)
    text = f"Ant System's tour is {' '.join(map(str, found.names))}, of length {found.length:g}"
    observe(Step(text, [found.draw(), found.plot()]))


def generators(folder: Path, observe: Observer) -> None:
    from zhice.learn.optimising import best_case

    kb, (demands,) = load(folder / "generators.kb"), read_problem(folder, demands=[int])
    for demand in demands:
        best = best_case(kb, minimize="cost", require="secure", fixed={"demand": demand}, seed=1)
        text = f"For {demand} MW, the least cost is {show_cell(best.value)}"
        rows = [[name, show_cell(value)] for name, value in (best.inputs | best.outputs).items()]
        observe(
            Step(text if best.feasible else f"{demand} MW cannot be met", [Table(["", ""], rows)])
        )


def triage(folder: Path, observe: Observer) -> None:
    from zhice.learn.tuning import tune

    tuned = tune(load(folder / "triage.kb"), folder / "cases.csv", "urgent")
    observe(Step("The marked numbers, fitted to made-up cases", [tuned.numbers(), tuned.gains()]))


EXAMPLES = [
    Example("squares", "a genetic algorithm on five bits, by roulette; a schema", squares),
    Example("queens", "eight queens, bred as permutations", queens),
    Example("grid-path", "a path through a grid, evolved as a string of bits", grid_path),
    Example("bugs-and-grass", "bugs inherit their turning habits", bugs_and_grass),
    Example("formula", "genetic programming finds a formula from its samples", formula),
    Example("ants", "pheromone leads ants to a short tour", ants),
    Example("generators", "which generators to run, under a base's own rules", generators),
    Example("triage", "tune a score's weights and thresholds to cases", triage),
]
