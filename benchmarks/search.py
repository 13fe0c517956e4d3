"""Search and games: beside networkx, astar, simpleai, SciPy, pyastar2d and easyAI."""

from dataclasses import replace
from functools import partial
from math import dist, isclose
from random import Random

import numpy as np

import zhice
from benchmarks.harness import ZHICE, Report, duration, run, side_by_side, timed
from zhice import search
from zhice.budget import Budget
from zhice.knowledge.planning import planning_problem


def _puzzle(side):
    """The goal, the moves and the Manhattan distance, as a user would write them."""
    cells = range(side * side)

    def apart(a, b):
        return abs(a // side - b // side) + abs(a % side - b % side)

    beside = [[b for b in cells if apart(a, b) == 1] for a in cells]
    away = [[tile and apart(at, tile - 1) for tile in cells] for at in cells]

    def slide(tiles):
        blank = tiles.index(0)
        for cell in beside[blank]:
            after = list(tiles)
            after[blank], after[cell] = after[cell], 0
            yield tuple(after), 1

    return (*cells[1:], 0), slide, lambda tiles: sum(map(list.__getitem__, away, tiles))


def _mixed(goal, slide, moves, random):
    walk = [goal]
    for _ in range(moves):
        walk.append(random.choice([b for b, _ in slide(walk[-1]) if b not in walk[-2:]]))
    return walk[-1]


def _peers(starts, goal, moves, heuristic, step_cost):
    """Each gives the costs. NetworkX reads the same `moves`, as an adjacency made on demand."""
    import astar
    import networkx as nx

    class Adjacency:
        def __contains__(self, state):
            return True

        def __getitem__(self, state):
            return Moves(moves(state))

    class Moves:
        def __init__(self, pairs):
            self.items = pairs.__iter__

    class Lazy(nx.DiGraph):
        def __contains__(self, state):
            return True

    class Finder(astar.AStar):
        heuristic_cost_estimate = staticmethod(lambda state, _: heuristic(state))
        distance_between = staticmethod(step_cost)
        neighbors = staticmethod(lambda state: [child for child, _ in moves(state)])

    def cost(path):
        return sum(map(step_cost, path, path[1:]))

    graph = Lazy()
    graph._adj = Adjacency()
    route = partial(nx.astar_path, graph, heuristic=lambda s, _: heuristic(s))
    return {
        "networkx": lambda: [cost(route(s, goal, weight=lambda a, b, w: w)) for s in starts],
        "astar": lambda: [cost(list(Finder().astar(s, goal))) for s in starts],
    }


def _simpleai(starts, goal, slide, manhattan):
    from simpleai.search import SearchProblem, astar

    class Puzzle(SearchProblem):
        actions = staticmethod(lambda state: [child for child, _ in slide(state)])
        result = staticmethod(lambda _, child: child)
        is_goal = staticmethod(goal.__eq__)
        heuristic = staticmethod(manhattan)

    return [astar(Puzzle(start), graph_search=True).cost for start in starts]


def _race(runners, rounds=3):
    answers = {name: work() for name, work in runners.items()}
    first = next(iter(answers.values()))
    assert all(np.allclose(found, first, rtol=1e-5) for found in answers.values()), answers
    return side_by_side(runners, rounds)


def _a_star(report: Report, job: str, side: int, count: int, mixing: int) -> None:
    goal, slide, manhattan = rules = _puzzle(side)
    random = Random(1)
    boards = [_mixed(goal, slide, mixing, random) for _ in range(count)]
    puzzles = [search.sliding_puzzle(board, heuristic="manhattan") for board in boards]
    plain = partial(search.astar, moves=slide, is_goal=goal.__eq__, heuristic=manhattan)
    runners = {
        "python": lambda: [plain(board).cost for board in boards],
        "compiled": lambda: [search.astar(p, compiled=True).cost for p in puzzles],
    }
    peers = _peers(boards, *rules, lambda a, b: 1)
    if side > 3:  # astar is ten times slower than networkx here, and simpleai far slower again.
        del peers["astar"]
    times = _race(runners | peers, 7 if side == 3 else 2)
    python, compiled, costs = times.pop("python"), times.pop("compiled"), []
    if side == 3:
        times["simpleai"] = timed(lambda: costs.extend(_simpleai(boards, *rules)))
        assert costs == runners["python"]()
    report.faster(f"A*, {job} written in Python", python, times, 2)
    report.faster(f"A*, {job}, compiled", compiled, times, 20)


def a_star(report: Report) -> None:
    _a_star(report, "30 eight-puzzles", 3, 30, 200)
    _a_star(report, "10 fifteen-puzzles", 4, 10, 40)


def a_star_on_terrain(report: Report) -> None:
    """Real costs leave no ties to break, so every library expands the same nodes."""
    random, side = Random(2), 200
    toll = {(x, y): 1 + 4 * random.random() for x in range(side) for y in range(side)}

    def moves(cell):
        x, y = cell
        return [(c, toll[c]) for c in ((x + 1, y), (x, y + 1), (x - 1, y), (x, y - 1)) if c in toll]

    def heuristic(cell):
        return cell[0] + cell[1]

    start, goal = (side - 1, side - 1), (0, 0)
    ours = partial(search.astar, start, moves=moves, is_goal=goal.__eq__, heuristic=heuristic)
    peers = _peers([start], goal, moves, heuristic, lambda _, cell: toll[cell])
    times = _race({"zhice": lambda: [ours().cost], **peers}, 5)
    report.faster("A*, 200 × 200 terrain written in Python", times.pop("zhice"), times, 2)


def _sparse(free):
    from scipy.sparse import csr_array

    index, padded = np.arange(free.size).reshape(free.shape), np.pad(free, 1)
    rows, columns, costs = [], [], []

    def shifted(x, y):
        return padded[1 + y : 1 + y + free.shape[0], 1 + x : 1 + x + free.shape[1]]

    for x, y in [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]:
        rows.append(cells := index[free & shifted(x, y) & shifted(x, 0) & shifted(0, y)])
        columns.append(cells + y * free.shape[1] + x)
        costs.append(np.full(len(cells), np.hypot(x, y)))
    places = (np.concatenate(rows).astype("i4"), np.concatenate(columns).astype("i4"))
    return csr_array((np.concatenate(costs), places), shape=(free.size, free.size))


def _grid(report: Report, name: str) -> None:
    import pyastar2d
    from scipy.sparse.csgraph import dijkstra

    folder = report.data / "movingai"
    grid = search.GridMap.parse((folder / f"{name}.map").read_text())
    trips = search.parse_scenarios((folder / f"{name}.map.scen").read_text())[::5]
    free = np.array([[grid.is_open((x, y)) for x in range(grid.width)] for y in range(grid.height)])
    graph, weights = _sparse(free), np.where(free, 1, np.inf).astype("f4")

    def ours(diagonal):
        return [grid.route(a, b, diagonal=diagonal, compiled=True).cost for a, b, _ in trips]

    def scipy():
        flat = [(a[1] * grid.width + a[0], b[1] * grid.width + b[0]) for a, b, _ in trips]
        return [dijkstra(graph, indices=a, min_only=True)[b] for a, b in flat]

    def four_way():
        return [len(pyastar2d.astar_path(weights, a[::-1], b[::-1])) - 1 for a, b, _ in trips]

    for ways, peer, work, target in [(8, "SciPy", scipy, 5), (4, "pyastar2d", four_way, 1)]:
        times = _race({"zhice": partial(ours, ways == 8), peer: work}, 2)
        each = {key: seconds / len(trips) for key, seconds in times.items()}
        report.faster(f"A route on {name}, {ways} ways", each.pop("zhice"), each, target)


def grids(report: Report) -> None:
    for name in ["brc202d", "maze512-32-9", "random512-10-0"] if report.data else []:
        _grid(report, name)


def _positions(report: Report, name: str) -> list[tuple[str, int]]:
    lines = (report.data / "connect4" / f"Test_{name}.txt").read_text().splitlines()
    return [(played, int(score)) for played, score in map(str.split, lines)]


def _easy_ai(played, depth):
    """easyAI at its best: bitboards, moves undone in place, the centre first, and its table."""
    from easyAI import Negamax, TranspositionTable, TwoPlayerGame

    tops = [(column, 32 << 7 * column) for column in (3, 2, 4, 1, 5, 0, 6)]

    class Bitboards(TwoPlayerGame):
        def __init__(self):
            self.current_player, self.own, self.stones, self.lost, self.past = 1, 0, 0, False, []

        def possible_moves(self):
            return [column for column, top in tops if not self.stones & top]

        def make_move(self, column):
            self.past.append((self.own, self.stones))
            self.own ^= self.stones
            self.stones |= self.stones + (1 << 7 * column)
            last = self.own ^ self.stones
            for way in (1, 6, 7, 8):
                pairs = last & last >> way
                if pairs & pairs >> 2 * way:
                    self.lost = True

        def unmake_move(self, column):
            (self.own, self.stones), self.lost = self.past.pop(), False

        def switch_player(self):
            pass

        def is_over(self):
            return self.lost or len(self.past) == 42

        def scoring(self):
            return -1 if self.lost else 0

        def ttentry(self):
            return self.own + self.stones

    game, player = Bitboards(), Negamax(depth, tt=TranspositionTable())
    for column in played:
        game.make_move(int(column) - 1)
    player(game)
    return np.sign(player.alpha)


def _hand_written(played, depth):
    """The rules that easyAI is given, as a plain `Game`: no threats, symmetry or compiling."""
    columns = [(1 << 7 * column, 32 << 7 * column) for column in (3, 2, 4, 1, 5, 0, 6)]

    def moves(position):
        own, stones = position
        return [(own ^ stones, stones | stones + low) for low, top in columns if not stones & top]

    def outcome(position):
        last = position[0] ^ position[1]
        for way in (1, 6, 7, 8):
            pairs = last & last >> way
            if pairs & pairs >> 2 * way:
                return -1
        return None

    own = stones = 0
    for column in played:
        own, stones = own ^ stones, stones | stones + (1 << 7 * (int(column) - 1))
    return search.alpha_beta(search.Game((own, stones), moves, outcome), depth=depth).outcome or 0


def alpha_beta(report: Report) -> None:
    positions, depth = _positions(report, "L1_R1")[:20] if report.data else [], 10
    games = [replace(search.connect_four(played), evaluate=None) for played, _ in positions]

    def ours(compiled):
        return [search.alpha_beta(g, depth=depth, compiled=compiled).outcome or 0 for g in games]

    if games:
        runners = {"python": partial(ours, False), "compiled": partial(ours, True)}
        runners["plain"] = lambda: [_hand_written(played, depth) for played, _ in positions]
        times = _race({**runners, "easyAI": lambda: [_easy_ai(p, depth) for p, _ in positions]}, 2)
        peer, job = {"easyAI": times["easyAI"]}, f"20 Connect Four openings to depth {depth}"
        report.faster(f"{job}, as Python", times["python"], peer, 2)
        report.faster(f"{job}, compiled", times["compiled"], peer, 100)
        report.faster(f"{job}, rules written by a user", times["plain"], peer, 2)


def solving_connect_four(report: Report) -> None:
    for name, stage in [("L3_R1", "end"), ("L2_R2", "middle")] if report.data else []:
        positions, seconds = _positions(report, name), 0.0
        search.alpha_beta(search.connect_four(), depth=1, compiled=True)
        for played, score in positions:
            found = search.alpha_beta(search.connect_four(played), compiled=True)
            stones_left = 22 - (len(played) + found.plies + 1) // 2 if found.plies else 0
            assert found.outcome * stones_left == score, played
            seconds += found.seconds
        job = f"{len(positions)} Connect Four {stage} games solved"
        report.row(job, duration(seconds), result="each score as published")


def fifteen_puzzles(report: Report) -> None:
    if not report.data:
        return
    rows = (report.data / "puzzle" / "korf100.tsv").read_text().splitlines()[1:]
    puzzle = partial(search.sliding_puzzle, goal=range(16), heuristic="patterns")
    boards, optima = zip(*(row.split("\t")[1:] for row in rows), strict=True)
    setup = timed(lambda: search.ida_star(puzzle(boards[0]), budget=Budget(count=1), compiled=True))
    results = [search.ida_star(puzzle(board), compiled=True) for board in boards]
    assert all(isclose(r.cost, int(best)) for r, best in zip(results, optima, strict=True))
    seconds, nodes = sum(r.seconds for r in results), sum(r.generated for r in results)
    ours = f"{duration(seconds)}, after {duration(setup)} for the tables"
    report.row("Korf's 100 by IDA*", ours, result=f"all optimal, {nodes / 1e6:.0f} million nodes")
    slow = search.ida_star(puzzle(boards[0]), budget=Budget(count=100_000), compiled=False)
    python = {"as Python": slow.seconds / slow.generated}
    report.faster("A node of that search, compiled", seconds / nodes, python, 50)


def planning(report: Report) -> None:
    goal, slide, _ = _puzzle(3)
    board = _mixed(goal, slide, 14, Random(1))
    kb = zhice.parse(
        "relation at(tile, cell)\nrelation beside(a, b)\n"
        "rule: if at(0, ?a) and beside(?a, ?b) and at(?t, ?b)\n"
        "  then remove at(0, ?a), remove at(?t, ?b), add at(0, ?b), add at(?t, ?a)"
    )
    beside = [(a, b) for a in range(9) for b in range(9) if dist(divmod(a, 3), divmod(b, 3)) == 1]
    facts = {"at": list(zip(board, range(9), strict=True)), "beside": beside}
    wanted = " and ".join(f"at({tile}, {cell})" for cell, tile in enumerate(goal))
    found = search.breadth_first(planning_problem(kb, wanted, facts))
    assert found.cost == search.astar(search.sliding_puzzle(board)).cost
    report.row(
        "Planning an eight-puzzle by productions, a state", duration(found.seconds / found.expanded)
    )


def commands(report: Report) -> None:
    for words in (["search", "puzzle", "867/254/3_1"], ["play", "tic-tac-toe", "--best"]):
        seconds = side_by_side({"": partial(run, ZHICE, *words)})[""]
        report.row(f"`zhice {' '.join(words)}`", duration(seconds))


JOBS = [
    a_star,
    a_star_on_terrain,
    grids,
    alpha_beta,
    solving_connect_four,
    fifteen_puzzles,
    planning,
    commands,
]
