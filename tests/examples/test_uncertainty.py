import re

import pytest

ANSWERS = {
    "bayes": ["0.319149", "0.255319", "0.425532"],
    "prospector": [
        "ore is 0.38217",
        "ore is 0.015228",
        "ore is 0.20608",
        "ore is 0.03:",
        "0.99464",
    ],
    "evidence": ["bus (belief 0.60976, plausibility 0.85366)", "1 - 0.18 of conflict"],
    "fuzzy-sets": ["A ∩ B 0.3 0.4 0.6", "A ∪ B 0.6 0.8 0.7", "¬A 0.7 0.2 0.4"],
    "dish": ["normalised 0.3 0.3 0.3 0.1"],
    "zadeh": ["A' ∘ Rm 0.4 0.4 0.4 0.6 1", "Rm ∘ B' 0.5 0.5 0.6 0.6 0.6"],
    "pump": ["run 1", "replace bearing 1", "check suction 1", "stop 1", "inspect 1"],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_each_example_reaches_its_answer(cli, name):
    status, out, _ = cli("demo", name)
    assert status == 0
    for answer in ANSWERS[name]:
        assert answer in re.sub(" +", " ", out)
