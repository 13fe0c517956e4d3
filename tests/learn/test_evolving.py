import numpy as np
import polars as pl

from zhice.learn import learn_rules


def cases(seed):
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame({"n": rng.integers(0, 20, 400), "m": rng.random(400)})
    frame = frame.with_columns(colour=rng.choice(["red", "green", "blue"], 400))
    return frame.with_columns(
        y=(pl.col("n") > 15) | (pl.col("n") < 8) & (pl.col("colour") == "red")
    )


def test_a_hidden_rule_set_is_evolved_and_a_seed_repeats():
    learned = learn_rules(cases(0), "y", "evolve")
    assert learned.base.decide_table(cases(1))["y"].equals(cases(1)["y"])
    assert len(learned.rules.clauses) == 3
    assert learned.text == learn_rules(cases(0), "y", "evolve").text


def test_limits_on_size_hold():
    clauses = learn_rules(cases(0), "y", "evolve", max_rules=2, max_conditions=1).rules.clauses
    assert [len(clause.conditions) for clause in clauses] == [1, 0]
