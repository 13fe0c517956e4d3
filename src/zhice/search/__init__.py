"""State spaces, problem reduction and games, each stated as a few plain functions."""

from zhice.budget import Budget, Stop
from zhice.search.adversary import alpha_beta, minimax
from zhice.search.and_or import Reduction, Solution, and_or_search
from zhice.search.classics import coins, hanoi, monkey_and_bananas, salesman
from zhice.search.four_in_a_row import connect_four
from zhice.search.games import Decision, Game, PackedGame
from zhice.search.grids import GridMap, parse_scenarios
from zhice.search.heuristics import check_heuristic
from zhice.search.key_operators import Operator, means_ends
from zhice.search.optimal_reduction import ao_star
from zhice.search.problem import Packed, Problem
from zhice.search.puzzle import sliding_puzzle
from zhice.search.result import Result
from zhice.search.routes import Roads
from zhice.search.small_games import split_coins, tic_tac_toe, tree_game
from zhice.search.strategies import (
    STRATEGIES,
    algorithm_a,
    astar,
    beam,
    best_first,
    bidirectional,
    bounded_depth,
    breadth_first,
    cost_depth_first,
    depth_first,
    generate_and_test,
    hill_climbing,
    ida_star,
    iterative_deepening,
    local_best_first,
    solve,
    uniform_cost,
)
from zhice.search.watching import SearchStep

__all__ = [
    "STRATEGIES",
    "Budget",
    "Decision",
    "Game",
    "GridMap",
    "Operator",
    "Packed",
    "PackedGame",
    "Problem",
    "Reduction",
    "Result",
    "Roads",
    "SearchStep",
    "Solution",
    "Stop",
    "algorithm_a",
    "alpha_beta",
    "and_or_search",
    "ao_star",
    "astar",
    "beam",
    "best_first",
    "bidirectional",
    "bounded_depth",
    "breadth_first",
    "check_heuristic",
    "coins",
    "connect_four",
    "cost_depth_first",
    "depth_first",
    "generate_and_test",
    "hanoi",
    "hill_climbing",
    "ida_star",
    "iterative_deepening",
    "local_best_first",
    "means_ends",
    "minimax",
    "monkey_and_bananas",
    "parse_scenarios",
    "salesman",
    "sliding_puzzle",
    "solve",
    "split_coins",
    "tic_tac_toe",
    "tree_game",
    "uniform_cost",
]
