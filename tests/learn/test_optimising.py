import json
from datetime import date
from itertools import product

import polars as pl
import pytest

import zhice
from zhice import examples
from zhice.errors import ZhiceError
from zhice.learn.optimising import best_case

GENERATORS = examples.find("generators").folder / "generators.kb"


@pytest.mark.parametrize("demand", [180, 420, 690])
def test_the_cheapest_generators_are_those_that_trying_everything_finds(demand):
    kb, switches = zhice.load(GENERATORS), ["run_coal", "run_gas", "run_diesel"]
    every = pl.DataFrame(list(product([False, True], repeat=3)), switches, orient="row")
    for name, values in {"coal_setting": range(150, 401), "gas_setting": range(40, 201)}.items():
        every = every.join(pl.DataFrame({name: values}), how="cross")
    least = kb.decide_table(every, fixed={"demand": demand}).filter("secure")["cost"].min()
    best = best_case(kb, minimize="cost", require="secure", fixed={"demand": demand}, seed=1)
    assert best.feasible and best.value == least
    assert kb.decide(best.inputs | {"demand": demand}) == best.outputs


def test_every_kind_of_input_and_an_aim_that_is_often_unknown():
    kb = zhice.parse("""
input size: one of small, large
input day: date in 2026-01-01..2026-12-31
input share: number in 0..<1
input price: number
output gain: number
rule: if size is large and month(day) == 3 then gain = share + day(day) + price
""")
    best = best_case(kb, maximize="gain", vary={"price": (0, 2)}, budget=4000, seed=1)
    assert best.inputs["day"] == date(2026, 3, 31) and 33.99 < best.value <= 34
    with pytest.raises(ZhiceError, match="price has no range"):
        best_case(kb, maximize="gain")
    with pytest.raises(ZhiceError, match="unknown in every case"):
        best_case(kb, maximize="gain", fixed={"price": None}, budget=50)
    with pytest.raises(ZhiceError, match="did you mean 'gain'"):
        best_case(kb, maximize="gian", fixed={"price": 1})


def test_a_failed_comparison_guides_the_search():
    kb = zhice.parse("input a, b, c: integer in 0..1000")
    best = best_case(kb, minimize="a", require="a + b + c >= 2990 and b < 999", seed=1)
    assert best.inputs == {"a": 992, "b": 998, "c": 1000}


def test_the_command_says_when_nothing_is_feasible(cli):
    words = "--minimize", "cost", "--require", "secure", "--budget", 500, "--set"
    run = cli("optimize", GENERATORS, *words, "demand=999", "--json")
    assert run.status == 1 and "INFEASIBLE" in run.err and not json.loads(run.out)["feasible"]
    assert cli("optimize", GENERATORS, *words, "demand=50").out.startswith("cost: 500\n")


def test_an_equation_between_real_numbers_is_met_at_the_best_point():
    kb = zhice.parse("input a: number in 0..10\ninput b: integer in 0..10")
    best = best_case(kb, maximize="a * b", require="a + b == 7.5 and b > 1", budget=300, seed=1)
    assert best.feasible and best.inputs == {"a": pytest.approx(3.5, abs=1e-6), "b": 4}
