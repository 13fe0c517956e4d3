import re

import pytest
from threadpoolctl import threadpool_limits

ANSWERS = {
    "perceptron": ["(0.9, 0.3), threshold 1", "not linearly separable", "gives [0, 1, 1, 0]"],
    "letters": [
        "not stable: C, E, H and O",
        *(f"{c} with 8 dots flipped is recalled as {c}" for c in "CEHOTZ"),
    ],
    "grid-faults": ["line 2; missing: R4", "bus C; stray: R1", "I3 → no stored fault fits"],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_answers(cli, name):
    status, out, _ = cli("demo", name)
    assert status == 0 and [answer for answer in ANSWERS[name] if answer not in out] == []


def test_some_runs_end_on_a_tour(cli):
    with threadpool_limits(1):
        out = cli("demo", "hopfield-tour").out
    assert 5 < int(re.search(r"(\d+)% of 100 runs end on a valid tour", out)[1]) < 100
