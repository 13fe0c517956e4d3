import json

import numpy as np
import polars as pl
import pytest
import sympy

import zhice
from zhice.budget import Stop
from zhice.errors import ZhiceError
from zhice.learn.formulas import algebra, breeding, discover, programs, samples


def uniform(low, high, seed=0, rows=200):
    return dict(zip("abc", np.random.default_rng(seed).uniform(low, high, (3, rows)), strict=True))


@pytest.mark.parametrize(
    ("law", "low"),
    [
        ("2.5 * a * b**2 / sqrt(c)", 1),
        ("a / (b + 2 * c)", 1),
        ("3 * a - 2 * b * c + 7", -3),
        ("-a * sin(b)", -3),
        ("a * exp(-0.3 * b)", -3),
        ("Abs(a) * b", -3),
    ],
)
def test_a_law_is_recovered_and_holds_outside_the_samples(law, low):
    truth = sympy.lambdify(list("abc"), law)
    near, far = uniform(low, 3), uniform(2 * low, 9, seed=1)
    found = discover(near | {"y": truth(**near)}, "y", budget=600_000, seed=1)
    assert found.stop is Stop.FOUND and found.best.size <= 12
    assert found.best.predict(far) == pytest.approx(truth(**far), rel=1e-7)


def test_right_sizes_with_wrong_signs_are_not_called_exact():
    a, b, _ = uniform(-3, 3).values()
    found = discover({"a": a, "b": b, "y": np.where(a > 1, b, -b)}, "y", budget=9000, seed=1)
    assert found.stop is Stop.COUNT


def test_noise_is_not_fitted_and_a_seed_fixes_the_run():
    data, noise = uniform(1, 5, rows=400), np.random.default_rng(1).normal(0, 0.3, 400)
    data["y"] = 3 * data["a"] ** 2 + 5 + noise
    found, again = (discover(data, "y", budget=60_000, seed=2) for _ in range(2))
    assert found.best.sympy.free_symbols == {sympy.Symbol("a", positive=True)}
    assert found.best.size <= 7 and found.best.error == pytest.approx(0.3, rel=0.2)
    errors = [formula.error for formula in found.front]
    assert errors == sorted(errors, reverse=True) and str(found.table()) == str(again.table())
    assert discover(data | {"y": noise}, "y", budget=20_000, seed=1).best.size == 1


def test_bred_programs_agree_with_sympy_and_with_the_language():
    data, rng = uniform(0.5, 2, rows=30), np.random.default_rng(0)
    x, population = np.array([*data.values()]), breeding.empty_population()
    sample = samples.sample_of(x, rng.random(30), programs.SUM)
    opcodes = np.arange(4), np.arange(programs.SQUARE, programs.ABS)
    breeding.breed(population, sample, *opcodes, 9, 400, rng)
    bred = np.argwhere(np.isfinite(population.errors))
    assert len(bred) > 20
    for size, slot in bred:
        genes = population.programs[size, slot, :size]
        columns = samples.values(genes, x)
        program = np.vstack([genes, *[[programs.ADD, 0]] * (len(columns) - 1)])
        for form in algebra.forms(program, algebra.symbols_for("abc", x)):
            text = zhice.language.show(algebra.as_syntax(form))
            kb = zhice.parse(
                f"input a, b, c: number\noutput y: number\nrule: if true then y = {text}"
            )
            found = kb.decide({name: values[0] for name, values in data.items()})["y"]
            assert found == pytest.approx(columns[:, 0].sum()), text


def test_the_command_writes_a_base_and_text_that_sympy_reads(cli, tmp_path):
    a, b, _ = uniform(1, 5).values()
    table = {"id": range(200), "gamma": a, "流量 m3": b, "note": "x", "y": 2 * a / b}
    frame = pl.DataFrame(table).with_columns(pl.col("gamma").shift(1).shift(-1))
    frame.write_csv(path := tmp_path / "data.csv")
    run = cli("discover", path, "--target", "Y", "--json", "-o", tmp_path / "y.kb")
    found, (gamma, flow) = json.loads(run.out), map(sympy.Symbol, ["gamma", "流量 m3"])
    assert run.status == 0 and sympy.sympify(found["formula"]) == 2 * gamma / flow
    assert found["let"] == "let y = 2 * gamma / `流量 m3`"
    assert all(word in run.err for word in ("left out note", "left out id", "lack gamma"))
    assert zhice.load(tmp_path / "y.kb").decide({"gamma": 3, "流量 m3": 2}) == {"y": 3}
    assert "does not hold numbers" in cli("discover", path, "--target", "note").err


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": range(9)}, "no column 'y'"),
        ({"y": range(9)}, "another column"),
        ({"x": [1, 2], "y": [1, 2]}, "5 rows"),
        ({"x": range(9), "y": [4] * 9}, "4 in every row"),
        ({"x": [np.nan] * 9, "y": range(9)}, "x has a value that is missing"),
        ({"x": ["a"] * 9, "y": range(9)}, "only numbers"),
    ],
)
def test_mistakes_are_named(columns, message):
    with pytest.raises(ZhiceError, match=message):
        discover(columns, "y")


@pytest.mark.parametrize(
    "y", [[0, 0, 0, 0, 0, 1], [1, -1, 1, -1, 1, -1], [1e-30, 1e30, 0, 5, 5, 5]]
)
def test_awkward_data_still_give_a_formula(y):
    for seed in range(3):
        found = discover({"x": range(6), "zero": [0] * 6, "y": y}, "y", budget=4000, seed=seed)
        assert np.isfinite(found.best.error)


@pytest.mark.parametrize("seed", range(5))
def test_a_held_back_row_that_equals_the_mean_does_not_make_the_mean_the_law(seed):
    found = discover({"x": range(5), "y": [1, 3, 5, 7, 9]}, "y", budget=1, seed=seed)
    assert str(found.best) == "2 * x + 1"


@pytest.mark.parametrize("total", [True, False])
def test_a_row_of_totals_is_left_out_but_not_the_end_of_a_doubling(cli, write, total):
    rows = [(x, x * x) for x in range(1, 13)] + [(78, 650)]
    rows = rows if total else [(2**n, 2 ** (n + 1)) for n in range(20)]
    table = write("t.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in rows))
    _, out, notes = cli("discover", table, "--target", "y", "--budget", 1)
    assert out.startswith("let y = x^2\n" if total else "let y = 2 * x\n")
    assert ("total" in notes) == total
