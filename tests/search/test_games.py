from dataclasses import replace
from functools import cache
from math import inf
from random import Random

import pytest

from zhice import ZhiceError, search
from zhice.search import Budget, Game, Stop, alpha_beta, connect_four, minimax, tic_tac_toe
from zhice.search.games import WIN


def naive(game):
    @cache
    def value(position, depth, ply=0):
        if (result := game.result(position)) is not None:
            return result * (WIN - ply)
        children = list(game.moves(position)) if depth else []
        if not depth and ply == 1 and -1 in map(game.result, game.moves(position)):
            return WIN - 2
        if not children:
            return game.evaluate(position) if game.evaluate else 0
        return max(-value(child, depth - 1, ply + 1) for child in children)

    return value


def random_game(seed):
    """Levels of six positions, so that paths meet."""
    random = Random(seed)
    positions = [(level, n) for level in range(8) for n in range(6)]
    moves = {p: [(p[0] + 1, n) for n in random.sample(range(6), 3)] for p in positions}
    ends = {p: random.choice([1, 0, -1] + [None] * 9 * (p[0] < 7)) for p in positions[1:]}
    return Game((0, 0), moves.get, ends.get, {p: random.randint(-5, 5) for p in positions}.get)


@pytest.mark.parametrize(
    "options", [{}, {"deepen": True}, {"table": False}, {"ordering": False}, {"prune": False}]
)
def test_values_and_lines_agree_with_plain_recursion(options):
    for seed in range(120):
        game, depth = random_game(seed), seed % 8 + 1
        value, found = naive(game), alpha_beta(game, depth=depth, **options)
        assert found.value == value(game.start, depth)
        for ply, position in enumerate(found.line):
            assert value(position, depth - ply, ply) * (-1) ** ply == found.value
        assert not found.exact or found.value == value(game.start, 8)


def test_the_table_is_right_when_paths_of_different_lengths_meet():
    for takes in [(1, 2), (1, 3, 4), (2, 5, 1)]:
        game = Game(0, lambda pile, takes=takes: [pile - n for n in takes if n <= pile])
        for pile in range(30):
            for deepen in (False, True):
                assert alpha_beta(game, pile, deepen=deepen).value == naive(game)(pile, 99)


def test_minimax_reads_every_node_and_alpha_beta_marks_its_cuts():
    game = search.tree_game([[[3, 5], [6, 5]], [[2, 1], [6, 4]]])
    assert (minimax(game).value, minimax(game).nodes) == (5, 15)
    tree = alpha_beta(game, ordering=False, draw=True).tree
    cuts = [node.text for node in tree.walk() if node.kind == "cut-off"]
    assert cuts == ["1.2.2: β cut-off", "2.2: α cut-off"]


def test_symmetries_and_ordering_save_work():
    game = tic_tac_toe()
    runs = [alpha_beta(game), alpha_beta(replace(game, key=None)), alpha_beta(game, table=False)]
    assert [run.outcome for run in runs] == [0, 0, 0]
    assert runs[0].nodes < runs[1].nodes < runs[2].nodes


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("ordering", [True, False])
def test_a_player_wins_blocks_and_prefers_the_quicker_win(depth, ordering):
    for game, move in [
        (tic_tac_toe("1425"), "3"),  # Wins, though it could block.
        (tic_tac_toe("152"), "3"),
        (tic_tac_toe("5214"), "9"),  # 3 and 7 win too, but later.
        (connect_four("171717"), "1"),
        (connect_four("17171"), "1"),
    ]:
        assert alpha_beta(game, depth=depth, ordering=ordering, compiled=False).actions[0] == move


def test_a_lost_player_holds_out_longest():
    found = alpha_beta(tic_tac_toe("521"))
    assert (found.actions[0], found.verdict) == ("9", "loss in 4 moves")


def test_there_is_a_move_at_any_limit():
    for budget, stop in [(Budget(seconds=0), Stop.TIME), (Budget(count=300), Stop.COUNT)]:
        found = alpha_beta(connect_four(), budget=budget, compiled=False)
        assert (found.stop, found.exact, found.outcome) == (stop, False, None)
        assert found.move in connect_four().moves(found.line[0]) and found.nodes <= 300
    assert found.depth > 2


def test_a_finished_game_and_an_endless_one():
    over = alpha_beta(tic_tac_toe("14253"))
    assert (over.move, over.outcome, over.plies) == (None, -1, 0)
    endless = alpha_beta(Game(0, lambda n: [(n + 1) % 3]))
    assert (endless.stop, endless.outcome) == (Stop.DEPTH, None)


def test_split_coins_is_lost_from_the_known_piles():
    lost = [n for n in range(1, 22) if alpha_beta(search.split_coins(n)).outcome == -1]
    assert lost == [1, 2, 4, 7, 10, 20]


def test_connect_fours_shortcuts_change_no_value():
    for seed in range(40):
        game, random = connect_four(), Random(seed)
        for _ in range(seed):
            going = [name for name, p in game.legal(game.start).items() if game.result(p) is None]
            game = game.after(random.sample(going, min(1, len(going))))
        blind = replace(game, evaluate=None)
        assert alpha_beta(blind, depth=4, compiled=False).value == naive(blind)(game.start, 4)
        slow, fast = (alpha_beta(game, depth=5, compiled=compiled) for compiled in (False, True))
        assert (slow.value, fast.compiled) == (fast.value, True)


@pytest.mark.parametrize("name", ["L3_R1", "L2_R2"])
def test_published_connect_four_scores(public_data, name):
    lines = (public_data / "connect4" / f"Test_{name}.txt").read_text().splitlines()
    assert len(lines) == 200
    for played, score in map(str.split, lines):
        found = alpha_beta(connect_four(played), compiled=True)
        stones_left = 22 - (len(played) + found.plies + 1) // 2 if found.plies else 0
        assert found.outcome * stones_left == int(score)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (Game([1], lambda _: [[2]]), r"state \[1\] cannot be remembered"),
        (Game(1, lambda _: [[]]), r"state \[\] cannot be remembered"),
        (Game(1, lambda _: [2], lambda _: 10), "gives 10, not 1, 0, -1 or None"),
        (Game(1, lambda _: [2], lambda _: False), "gives False"),
        (Game(1, lambda _: [2], evaluate=lambda _: inf), "through `outcome`"),
    ],
)
def test_bad_games(game, message):
    with pytest.raises(ZhiceError, match=message):
        alpha_beta(game, depth=3)


def test_one_ply_blocks_a_loss_whatever_the_evaluation_says():
    moves = {"start": ["greedy", "block"], "greedy": ["on", "mate"], "block": ["on"]}
    game = Game("start", moves.get, {"mate": -1}.get, lambda position: -(position == "greedy"))
    assert alpha_beta(game, depth=1).move == minimax(game, depth=1).move == "block"
    assert alpha_beta(game, budget=Budget(seconds=0)).move == "block"
