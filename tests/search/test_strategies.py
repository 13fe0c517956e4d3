import time
from fractions import Fraction
from itertools import count, pairwise
from math import inf, nan
from random import Random

import pytest

from zhice import ZhiceError, search
from zhice.search import Budget, Problem, Stop

COMPLETE = set(search.STRATEGIES) - {"hill-climbing"}
OPTIMAL = {"uniform-cost", "a", "astar", "ida-star", "bidirectional"}
SHORTEST = {"breadth-first", "iterative-deepening"}


def settings(strategy, depth=50):
    return {"depth": depth} if strategy == "bounded-depth" else {}


def random_roads(seed, size=8):
    random = Random(seed)
    pairs = [(random.randrange(size), random.randrange(size)) for _ in range(2 * size)]
    return {pair: random.randrange(6) for pair in pairs}


def distances_to(goal, roads):
    """Bellman and Ford."""
    found = {goal: 0}
    for _ in roads:
        for (a, b), cost in roads.items():
            found[a] = min(found.get(a, inf), cost + found.get(b, inf))
    return found


def problem_on(roads, heuristic=lambda _: 0):
    return Problem(
        0,
        lambda here: [(b, cost) for (a, b), cost in roads.items() if a == here],
        lambda here: here == 7,
        heuristic,
        7,
        lambda here: [(a, cost) for (a, b), cost in roads.items() if b == here],
    )


@pytest.mark.parametrize("strategy", sorted(COMPLETE))
def test_each_strategy_keeps_its_promise_on_random_graphs(strategy):
    for seed in range(200):
        roads, random = random_roads(seed), Random(seed)
        true = distances_to(7, roads)
        # Admissible, and seldom consistent.
        guesses = [min(true.get(n, inf), 30) * random.choice([0, 0.5, 1]) for n in range(8)]
        found = search.solve(problem_on(roads, guesses.__getitem__), strategy, **settings(strategy))
        if true.get(0, inf) == inf:
            assert (found.stop, found.path, bool(found)) == (Stop.EXHAUSTED, None, False)
            continue
        assert (found.path[0], found.path[-1]) == (0, 7)
        assert found.cost == sum(roads[leg] for leg in pairwise(found.path))
        assert strategy not in OPTIMAL or found.cost == true[0]
        assert (
            strategy not in SHORTEST or found.length == distances_to(7, dict.fromkeys(roads, 1))[0]
        )


@pytest.mark.parametrize("strategy", ["bounded-depth", "iterative-deepening", "generate-and-test"])
def test_a_depth_bound_hides_no_path_within_it(strategy):
    for seed in range(200):
        roads = random_roads(seed)
        if (fewest := distances_to(7, dict.fromkeys(roads, 1)).get(0, inf)) < inf:
            assert search.solve(problem_on(roads), strategy, depth=fewest).length == fewest
            assert search.solve(problem_on(roads), strategy, depth=fewest - 1).stop is Stop.DEPTH


TREE = {"s": [("a", 3), ("b", 1)], "a": [("c", 1), ("d", 1)], "b": [("e", 5), ("f", 4)]}
GUESS = {"s": 9, "a": 2, "b": 3, "c": 8, "d": 4, "e": 1, "f": 5}


@pytest.mark.parametrize(
    ("strategy", "order"),
    [
        ("breadth-first", "sabcdef"),
        ("depth-first", "sacdbef"),
        ("uniform-cost", "sbacdfe"),
        ("cost-depth-first", "sbfeacd"),
        ("best-first", "sabedfc"),
        ("local-best-first", "sadcbef"),
        ("astar", "sbaedfc"),
        ("iterative-deepening", "s" + "sab" + "sacdbef"),
    ],
)
def test_the_order_of_expansion(strategy, order):
    steps, tree = [], Problem("s", lambda n: TREE.get(n, []), lambda _: False, GUESS.get)
    search.solve(tree, strategy, observe=steps.append)
    assert "".join(step.state for step in steps) == order


def test_a_narrow_beam_does_not_claim_that_there_is_no_path():
    tree = Problem("s", lambda n: TREE.get(n, []), lambda n: n == "c", GUESS.get)
    assert search.beam(tree, width=1).stop is Stop.WIDTH
    assert search.beam(tree, width=4).path == ["s", "a", "c"]


def test_an_observer_sees_a_node_reopened():
    roads = {"s": [("a", 1), ("b", 3)], "a": [("b", 1)], "b": [("g", 9)], "g": []}
    steps, h = [], {"s": 0, "a": 7, "b": 0, "g": 0}.get
    found = search.astar("s", moves=roads.get, goal="g", heuristic=h, observe=steps.append)
    assert (found.path, found.cost, found.expanded) == (["s", "a", "b", "g"], 11, 4)
    lists = [("".join(step.open), "".join(step.closed)) for step in steps]
    assert lists == [("ba", "s"), ("ag", "sb"), ("bg", "sa"), ("g", "sba"), ("", "sbag")]


def test_statistics():
    found = search.breadth_first(1, moves=lambda n: [(2 * n, 1), (2 * n + 1, 1)], goal=4)
    assert (found.length, found.expanded, found.generated) == (2, 3, 6)
    assert (found.penetrance, found.branching_factor) == (1 / 3, pytest.approx(2))


@pytest.mark.parametrize("strategy", search.STRATEGIES)
def test_a_start_that_is_the_goal(strategy):
    line = {"moves": lambda n: [(n + 1, 1)], "moves_back": lambda n: [(n - 1, 1)], "goal": 0}
    found = search.solve(0, strategy, **line, **settings(strategy))
    assert (found.path, found.cost, found.penetrance) == ([0], 0, None)


def endless(moves=lambda n: [(2 * n, 1), (2 * n + 1, 1)]):
    return Problem(1, moves, lambda _: False, lambda n: 1 / n, -1, moves)


@pytest.mark.parametrize("strategy", search.STRATEGIES)
def test_limits_on_nodes_and_time_are_kept(strategy):
    found = search.solve(endless(), strategy, budget=Budget(count=77), **settings(strategy))
    assert (found.stop, found.expanded, found.path) == (Stop.COUNT, 77, None)
    assert "stopped at the count limit" in str(found)
    slow = endless(lambda n: time.sleep(0.01) or [(2 * n, 1), (2 * n + 1, 1)])
    found = search.solve(slow, strategy, budget=Budget(seconds=0.03), **settings(strategy))
    assert found.stop is Stop.TIME and found.expanded <= 4


def test_the_memory_limit_is_kept():
    import tracemalloc

    serial = count()
    wide = Problem((), lambda _: [((next(serial),) + (0,) * 50, 1) for _ in "ab"], lambda _: False)
    tracemalloc.start()
    found = search.astar(wide, budget=Budget(megabytes=8))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.stop is Stop.MEMORY and 3 < peak / 2**20 < 8


@pytest.mark.parametrize("strategy", search.STRATEGIES)
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ([(9, -1)], "from 1 to 9 costs -1"),
        ([(9, nan)], "costs nan"),
        ([(9, "1")], "costs '1'"),
        ([9], r"gives 9, not a \(state, cost\) pair"),
        (None, "gives None"),
    ],
)
def test_bad_moves_are_named(strategy, bad, message):
    moves = {0: [(1, 1)], 1: bad}.get
    back, h = (lambda n: [(n + 1, 1), (n + 2, 1)]), (lambda n: 1 - min(n, 1))
    with pytest.raises(ZhiceError, match=message):
        search.solve(Problem(0, moves, (20).__eq__, h, 20, back), strategy, **settings(strategy))


def test_unhashable_states_and_bad_estimates_are_named():
    with pytest.raises(ZhiceError, match=r"state \[1\] cannot be remembered.*use a tuple"):
        search.astar([1], moves=lambda _: [], goal=2)
    with pytest.raises(ZhiceError, match=r"state \[2\] cannot be remembered"):
        search.astar(1, moves=lambda _: [([2], 1)], goal=2)
    for strategy in (search.astar, search.ida_star):
        for bad in (nan, None):
            with pytest.raises(ZhiceError, match=f"heuristic gives {bad} for 2"):
                strategy(1, moves=lambda _: [(2, 1)], goal=2, heuristic={1: 1, 2: bad}.get)


def test_an_error_in_the_users_function_is_theirs():
    with pytest.raises(TypeError, match="has no len"):
        search.astar(1, moves=lambda n: [(n + 1, 1)], is_goal=len)


@pytest.mark.parametrize(
    ("strategy", "options", "message"),
    [
        ("astr", {}, "did you mean 'astar'"),
        ("astar", {"depth": 3}, "not of astar"),
        ("astar", {"heuristics": abs}, "did you mean 'heuristic'"),
        ("beam", {"width": 0}, "at least 1"),
        ("bounded-depth", {}, "needs a depth"),
        ("bidirectional", {}, "moves_back"),
    ],
)
def test_bad_settings(strategy, options, message):
    with pytest.raises(ZhiceError, match=message):
        search.solve(0, strategy, moves=lambda _: [], goal=1, **options)


@pytest.mark.parametrize("strategy", sorted(COMPLETE - {"bidirectional"}))
def test_states_need_not_be_comparable_and_costs_keep_their_type(strategy):
    start, *middle, goal = (object() for _ in range(6))
    roads = {start: [(m, Fraction(1, 3)) for m in middle], middle[2]: [(goal, Fraction(1, 3))]}
    found = search.solve(
        start, strategy, moves=lambda s: roads.get(s, []), goal=goal, **settings(strategy)
    )
    assert found.cost == Fraction(2, 3)


@pytest.mark.parametrize("strategy", sorted(COMPLETE))
def test_an_infinite_cost_is_no_move(strategy):
    found = search.solve(problem_on({(0, 7): inf}), strategy, **settings(strategy))
    assert found.stop is Stop.EXHAUSTED


def test_hill_climbing_and_its_three_ways_out():
    heights = [5, 1, 2, 4, 3, 2, 1, 0]

    def moves(n):
        return [(m, 1) for m in (n - 1, n + 1) if 0 <= m < 8]

    ridge = Problem(3, moves, (7).__eq__, heights.__getitem__)
    assert search.hill_climbing(ridge).stop is Stop.STUCK
    assert search.hill_climbing(ridge, backtrack=True).path == [3, 4, 5, 6, 7]
    assert search.hill_climbing(ridge, restarts=20).path == [3, 4, 5, 6, 7]
    anywhere = search.hill_climbing(ridge, restarts=20, random_start=lambda r: r.choice([0, 6]))
    assert anywhere.path == [6, 7]
    jumped = search.hill_climbing(ridge, jumps=20)
    assert jumped.path[:3] == [3, 2, 1] and jumped.path[-1] == 7
    assert all(abs(a - b) == 1 for a, b in pairwise(jumped.path))


def test_a_heuristic_is_tested_against_true_distances():
    kinds = set()
    for seed in range(200):
        roads, random = random_roads(seed), Random(seed)
        true = distances_to(7, roads)
        h = [min(true.get(n, inf), 30) + random.choice([0] * 8 + [-2, 1]) for n in range(8)]
        reached = distances_to(0, {(b, a): 0 for a, b in roads})
        reached = {n for n, far in reached.items() if far == 0}
        over = {n for n in reached if h[n] > true.get(n, inf)}
        drops = {(a, b) for (a, b), cost in roads.items() if a in reached and h[a] > cost + h[b]}
        drops |= {(7, None)} if 7 in over else set()
        check = search.check_heuristic(problem_on(roads, h.__getitem__))
        assert (check.admissible, check.consistent) == (not over, not drops)
        assert not over or check.overestimate.state in over
        assert not drops or (check.inconsistency.state, check.inconsistency.child) in drops
        kinds.add((check.admissible, check.consistent))
    assert len(kinds) == 3
    with pytest.raises(ZhiceError, match="at most 100 states"):
        search.check_heuristic(endless(), most_states=100)


@pytest.mark.parametrize("strategy", ["astar", "ida-star"])
def test_an_estimate_below_zero_at_the_goal_would_hide_the_cheapest_path(strategy):
    roads = search.Roads([("a", "c", 5), ("a", "b", 1), ("b", "c", 1)])
    with pytest.raises(ZhiceError, match="-50 for the goal c"):
        search.solve(roads.problem("a", "c", {"c": -50}), strategy)


@pytest.mark.parametrize("strategy", ["breadth-first", "depth-first", "iterative-deepening"])
def test_of_parallel_roads_the_cheapest_is_taken(strategy):
    assert search.solve(search.Roads([(1, 2, 9), (2, 1, 4)]).problem(1, 2), strategy).cost == 4
