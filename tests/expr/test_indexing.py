from random import Random

import polars as pl
import pytest

import zhice
from tests.decide.naive import Naive
from zhice import accel
from zhice.expr import indexing

HEAD = """
input x, y: number
input p: bool
input word: text
let ratio = x / y
output answer: one of a, b, c default a
output next: bool
rule: if answer is b then next
"""


def random_rule(random):
    k, op = random.randint(0, 9), random.choice(["<", "<=", ">", ">=", "==", "!="])
    tests = [f"x {op} {k}", f"y in {k}..<{k + 2}", f"ratio {op} {k / 3:.14f}", "p", "not p"]
    tests += [f"word is w{k}", f"word not in {{w{k}, w1}}", f"(y < {k} or y > 8)", "known(x)"]
    condition = " and ".join([f"x == {random.randint(0, 40)}", *random.sample(tests, 2)])
    if random.random() < 0.01:
        condition += " and x < y"  # This cuts the run in two.
    return f"rule: if {condition} then answer is {random.choice('aaaaaabc')}\n"


@pytest.mark.parametrize("seed", range(6))
def test_an_index_gives_what_trying_each_rule_gives(seed, monkeypatch):
    monkeypatch.setattr(accel, "pays", lambda seconds: True)
    monkeypatch.setattr(indexing, "_MOST_RULES", 100)
    random = Random(seed)
    text = HEAD + "".join(random_rule(random) for _ in range(150))
    choices = {"x": range(12), "y": range(10), "p": [True, False], "word": ["w1", "w2", "new"]}
    cases = [{k: random.choice([*v, *v, None]) for k, v in choices.items()} for _ in range(150)]
    cases[0] |= {"x": -1e308, "y": 1e308}
    kb = zhice.parse(text)
    assert kb.decide_table(pl.DataFrame(cases, strict=False)).to_dicts() == list(
        map(Naive(text).decide, cases)
    )
    assert any(stage.calls for stage in kb.table_driver._deciding.tape.stages)
