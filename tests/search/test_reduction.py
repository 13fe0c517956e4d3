from math import inf
from random import Random

import pytest

from zhice import ZhiceError, search
from zhice.search import Budget, Operator, Reduction, Stop


def random_ways(seed):
    """Shared parts and cycles included. Nodes 8 and 9 are primitive."""
    random = Random(seed)

    def way():
        return tuple(random.choices(range(10), k=random.randint(1, 3))), random.randrange(4)

    return {node: [way() for _ in range(random.randrange(5))] for node in range(8)}


def true_costs(ways, combine, fixed=None):
    costs = dict.fromkeys(range(8), inf) | {8: 0, 9: 0}
    for _ in range(10):
        for node in ways:
            totals = [(fixed or c) + combine(costs[p] for p in parts) for parts, c in ways[node]]
            costs[node] = min(totals, default=inf)
    return costs


def problem_on(ways, *more):
    return Reduction(0, ways.__getitem__, lambda node: node >= 8, *more)


def check_graph(solution, ways):
    order = list(solution.graph)
    for node, parts in solution.graph.items():
        assert parts in [way for way, _ in ways[node]] if node < 8 else parts == ()
        assert all(order.index(part) > order.index(node) for part in parts)


@pytest.mark.parametrize("costs", ["sum", "max"])
def test_ao_star_is_optimal(costs):
    for seed in range(1000):
        ways, random = random_ways(seed), Random(seed)
        true = true_costs(ways, {"sum": sum, "max": max}[costs])
        h = [min(true[node], 20) * random.choice([0, 0.5, 1]) for node in range(10)]
        solution = search.ao_star(problem_on(ways, h.__getitem__), costs)
        assert solution.cost == true[0]
        if solution:
            check_graph(solution, ways)
        assert solution.stop is (Stop.FOUND if solution else Stop.EXHAUSTED)


@pytest.mark.parametrize("order", ["breadth-first", "depth-first"])
def test_blind_search_solves_what_can_be_solved(order):
    for seed in range(1000):
        ways = random_ways(seed)
        height = true_costs(ways, max, fixed=1)[0]
        solution = search.and_or_search(problem_on(ways), order)
        assert solution.stop is (Stop.FOUND if height < inf else Stop.EXHAUSTED)
        if solution:
            check_graph(solution, ways)
            assert search.and_or_search(problem_on(ways), order, depth=height)
            assert search.and_or_search(problem_on(ways), order, depth=0).stop is Stop.DEPTH


def test_parts_of_a_failed_reduction_are_not_expanded():
    ways = {0: [((1, 2), 1), ((3,), 1)], 1: [], 3: [((8,), 1)]}
    assert search.and_or_search(problem_on(ways)).graph == {0: (3,), 3: (8,), 8: ()}


@pytest.mark.parametrize("method", [search.ao_star, search.and_or_search])
def test_limits_depth_and_bad_input(method):
    chain = Reduction(0, lambda n: [([n + 1], 1)], lambda n: n == 200, lambda n: 200 - n)
    assert method(chain, budget=Budget(count=9)).stop is Stop.COUNT
    assert list(method(chain).primitives()) == [200]
    for bad, message in [(([1], -1), "costs -1"), (("ab", 1), "parts"), (([[1]], 1), "remembered")]:
        with pytest.raises(ZhiceError, match=message):
            method(problem_on({0: [bad]}))


def test_means_ends_restores_a_goal_that_was_undone():
    operators = [
        Operator("earn", [], ["money"]),
        Operator("buy", ["money"], ["bread"], ["money"]),
    ]
    assert search.means_ends([], ["money", "bread"], operators).actions == ["earn", "buy", "earn"]
    assert search.means_ends([], ["bread"], operators, budget=Budget(count=1)).stop is Stop.COUNT


def test_means_ends_leaves_a_circle_for_the_next_operator():
    circle = [Operator("hatch", ["egg"], ["hen"]), Operator("lay", ["hen"], ["egg"])]
    assert search.means_ends([], ["hen"], circle).stop is Stop.STUCK
    means = search.means_ends([], ["hen"], [*circle, Operator("buy", [], ["egg"])])
    assert means.actions == ["buy", "hatch"]
