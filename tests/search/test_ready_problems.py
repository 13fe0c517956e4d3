from dataclasses import replace
from itertools import pairwise, permutations
from math import dist, inf
from random import Random
from threading import Event
from types import SimpleNamespace

import pytest

from zhice import ZhiceError, search
from zhice.search import Budget, GridMap, Stop, running, sliding_puzzle

HARD = "867/254/3_1"
HEURISTICS = ("manhattan", "patterns")


@pytest.mark.parametrize("strategy", sorted(set(search.STRATEGIES) - {"hill-climbing"}))
def test_compiled_and_python_runs_are_the_same_search(strategy):
    puzzle = sliding_puzzle("162/573/_48")
    options = {"budget": Budget(count=6000)} | ({"depth": 12} if "bounded" in strategy else {})
    slow, fast = (search.solve(puzzle, strategy, compiled=c, **options) for c in (False, True))
    assert replace(fast, seconds=0, compiled=False) == replace(slow, seconds=0)
    assert fast.compiled and not slow.compiled


def test_a_job_is_compiled_only_once_it_is_large(monkeypatch):
    monkeypatch.setattr(running, "_spent_in_python", running.defaultdict(float))
    assert not search.astar(sliding_puzzle("123/456/7_8")).compiled
    for budget in (Budget(), Budget(seconds=100)):
        running._spent_in_python.clear()
        found = search.breadth_first(sliding_puzzle(HARD), budget=budget)
        assert (found.compiled, found.cost) == (True, 31)


def test_compiled_runs_keep_their_limits():
    far = sliding_puzzle([0, *range(15, 0, -1)], range(16), heuristic="manhattan")
    far = replace(far, impossible="")
    limits = {Stop.MEMORY: {"megabytes": 5}, Stop.TIME: {"seconds": 0.02}}
    for stop, limit in limits.items():
        assert search.astar(far, budget=Budget(**limit), compiled=True).stop is stop
    assert search.ida_star(far, budget=Budget(count=12345), compiled=True).expanded == 12345


@pytest.mark.parametrize("width", [2, 3])
def test_parity_tells_exactly_which_boards_can_be_solved(width):
    for tiles in list(permutations(range(6)))[::7]:
        puzzle = sliding_puzzle(tiles, width=width)
        searched = search.astar(replace(puzzle, impossible=""), compiled=True)
        assert bool(searched) != bool(puzzle.impossible)


def test_an_unsolvable_puzzle_takes_no_search():
    found = search.ida_star(sliding_puzzle([*range(1, 14), 15, 14, 0]))
    assert (found.stop, found.expanded) == (Stop.EXHAUSTED, 0) and "parity" in str(found)


def mixed(goal, width, moves, seed):
    tiles, random = list(goal), Random(seed)
    for _ in range(moves):
        blank = tiles.index(0)
        near = [c for c in range(len(goal)) if dist(divmod(c, width), divmod(blank, width)) == 1]
        cell = random.choice(near)
        tiles[blank], tiles[cell] = tiles[cell], 0
    return tiles


@pytest.mark.parametrize(("width", "cells"), [(4, 12), (5, 25), (2, 18), (6, 36)])
def test_other_boards(width, cells):
    goal = (*range(1, cells), 0)
    found = search.astar(sliding_puzzle(mixed(goal, width, 14, 1), width=width), compiled=True)
    assert found.path[-1] == goal and found.cost == search.bidirectional(found.problem).cost <= 14
    for before, after in pairwise(found.path):
        assert dist(divmod(before.index(0), width), divmod(after.index(0), width)) == 1


def test_pattern_tables_stay_optimal_for_a_blank_that_ends_anywhere():
    goal = [*range(1, 10), 0, *range(10, 16)]
    for seed in range(15):
        both = [sliding_puzzle(mixed(goal, 4, 90, seed), goal, heuristic=h) for h in HEURISTICS]
        plain, strong = (search.ida_star(puzzle, compiled=True) for puzzle in both)
        assert plain.cost == strong.cost and strong.expanded <= plain.expanded


def test_some_of_korfs_hundred(public_data):
    rows = (public_data / "puzzle" / "korf100.tsv").read_text().splitlines()[1:]
    for _, tiles, optimum in (row.split("\t") for row in rows[3:13]):
        assert search.ida_star(sliding_puzzle(tiles, range(16)), compiled=True).cost == int(optimum)


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("123/456/78", "3, 3 and 2 tiles"),
        ("123/456/77_", "lacks 8"),
        ("12x/345", "'x' is not a tile"),
        ("12345_", "mark its rows"),
        ("", "lacks the blank"),
    ],
)
def test_bad_boards(board, message):
    with pytest.raises(ZhiceError, match=message):
        sliding_puzzle(board)


def test_ready_heuristics_are_consistent():
    towns = [[dist((a, a * a % 7), (b, b * b % 7)) for b in range(7)] for a in range(7)]
    grid = GridMap(["....", ".##.", "...."]).problem((0, 0), (3, 2))
    small = [sliding_puzzle("123/_45", heuristic=h) for h in ("misplaced", "manhattan")]
    for problem in [*small, search.hanoi(4), search.coins(), search.salesman(towns), grid]:
        assert search.check_heuristic(problem).consistent


def test_hanoi():
    assert [search.astar(search.hanoi(n), compiled=False).cost for n in (1, 2, 5)] == [1, 3, 31]


def test_the_salesman_against_every_tour():
    for seed in range(30):
        random = Random(seed)
        table = [[random.choice([inf, *range(1, 9)]) for _ in range(6)] for _ in range(6)]
        tours = ((0, *order, 0) for order in permutations(range(1, 6)))
        best = min(sum(table[a][b] for a, b in pairwise(tour)) for tour in tours)
        assert search.astar(search.salesman(table)).cost == best


@pytest.mark.parametrize("kind", ["Graph", "DiGraph", "MultiDiGraph"])
def test_routes_agree_with_networkx(peer, kind):
    nx, random = peer("networkx"), Random(1)
    graph = nx.empty_graph(40, getattr(nx, kind))
    graph.add_weighted_edges_from(
        (*random.sample(range(40), 2), random.random()) for _ in range(90)
    )
    roads, true = search.Roads(graph), nx.single_source_dijkstra_path_length(graph, 0)
    for goal in graph:
        for strategy in (search.astar, search.bidirectional):
            assert strategy(roads.problem(0, goal)).cost == pytest.approx(true.get(goal, inf))


def test_roads_from_a_frame():
    import polars as pl

    roads = search.Roads(pl.DataFrame({"a": ["x", "y"], "b": ["y", "z"], "km": [1, 2]}))
    assert search.astar(roads.problem("z", "x", {"z": 3})).cost == 3
    with pytest.raises(ZhiceError, match="from a to b costs -2"):
        search.Roads([("a", "b", -2)])


@pytest.mark.parametrize("diagonal", [True, False])
def test_jumps_find_routes_as_short_as_steps_do(diagonal):
    for seed in range(400):
        random, blocked = Random(seed), seed % 5 / 10
        grid = GridMap([[random.random() > blocked for _ in range(13)] for _ in range(9)])
        start, goal = ((random.randrange(13), random.randrange(9)) for _ in "ab")
        found = grid.route(start, goal, diagonal=diagonal, compiled=seed % 2 == 0)
        by_steps = grid.problem(start, goal, diagonal=diagonal)
        assert found.cost == search.uniform_cost(by_steps, compiled=False).cost
        if found:
            assert sum(dict(by_steps.moves(a))[b] for a, b in pairwise(found.path)) == found.cost


@pytest.mark.parametrize("name", ["arena", "brc202d", "maze512-32-9", "random512-10-0", "rmtst01"])
def test_moving_ai_lengths(public_data, name):
    grid = GridMap.parse((public_data / "movingai" / f"{name}.map").read_text())
    trips = search.parse_scenarios((public_data / "movingai" / f"{name}.map.scen").read_text())
    assert len(trips) >= 160
    for start, goal, length in trips:
        expected = inf if not length and start != goal else length
        assert grid.route(start, goal, compiled=True).cost == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("type octile\nheight 3\nwidth 2\nmap\n..\n..", "height of 3, but it is 2"),
        ("..\n...", "y=1 of the map has 3 cells"),
        ("..\n.?", r"'\?' at 1,1"),
        ("", "no cells"),
    ],
)
def test_bad_maps(text, message):
    with pytest.raises(ZhiceError, match=message):
        GridMap.parse(text)


def test_a_new_goal_voids_the_old_heuristic():
    puzzle = sliding_puzzle("123/_45")
    goal = sliding_puzzle("_45/123").start
    assert (
        search.astar(puzzle, goal=goal).expanded == search.uniform_cost(puzzle, goal=goal).expanded
    )


def test_a_time_limit_does_not_wait_for_the_compiler(monkeypatch):
    monkeypatch.setattr(running, "_spent_in_python", running.defaultdict(lambda: 60.0))
    compiler = Event()

    def begin(compiled):
        if compiled:
            compiler.wait()
        return SimpleNamespace(count=0, size=int, advance=lambda _: None, compiled=compiled)

    run, stop = running.drive(begin, Budget(seconds=0.02).start(), "slow to compile")
    compiler.set()
    assert (run.compiled, stop) == (False, Stop.TIME)
