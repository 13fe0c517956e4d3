import re

import pytest


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "squares",
            ["order 3, defining length 2", "169  0.14", "576  0.49", "0.05", "0.31", "x = 31"],
        ),
        ("queens", ["Attacks: 0"]),
        ("grid-path", ["takes 14 moves"]),
        ("formula", ["y = x^2 + log(x + 1) + 1.945910149"]),
        ("ants", ["Pheromone", "of length 235"]),
        ("generators", ["For 420 MW, the least cost is"]),
    ],
)
def test_worked_examples(cli, name, expected):
    out = cli("demo", name).out
    assert all(text in out for text in expected), out


def test_going_straight_becomes_more_common(cli):
    before, after = re.search(r"from (\d+)% to (\d+)%", cli("demo", "bugs-and-grass").out).groups()
    assert int(after) > 3 * int(before)


def test_tuning_gains_on_held_back_rows(cli):
    before, after = re.search(r"held back +75 +(.*)% +(.*)%", cli("demo", "triage").out).groups()
    assert float(after) < float(before) / 2
