"""FLL, FCL, FIS and BIF."""

import json

import numpy as np
import polars as pl
import pytest

import zhice
from benchmarks.uncertainty import sampled_cases
from zhice.language import show_statements


def converted(path):
    text = show_statements(zhice.load(path, notice=lambda message: None).statements)
    kb = zhice.parse(text)
    assert show_statements(kb.statements) == text
    return kb


def test_every_engine_reproduces_its_table(public_data):
    paths = sorted(public_data.glob("fuzzy/**/*.fll"))
    for path in paths:
        kb, table = converted(path), np.loadtxt(path.with_suffix(".fld"), skiprows=1)
        table = table[:-1] if path.stem == "approximation" else table  # It rests on lock-previous.
        given, expected = np.hsplit(table, [len(kb.inputs)])
        expected[np.isinf(expected)] = np.nan  # What is infinite is unknown.
        found = kb.decide_table(pl.DataFrame(given, list(kb.inputs), orient="row")).to_numpy()
        np.testing.assert_allclose(found, expected, atol=1e-5, rtol=0, err_msg=path.name)
    assert len(paths) == 17


def test_every_fcl_and_fis_file_loads_and_converts(public_data):
    paths = [*public_data.glob("fuzzy/**/*.fcl"), *public_data.glob("fuzzy/**/*.fis")]
    assert len([converted(path).decide({}) for path in paths]) == 92


@pytest.mark.parametrize("suffix", [".fcl", ".fis"])
def test_each_format_orders_the_numbers_of_every_shape_alike(public_data, suffix):
    path = public_data / "fuzzy/fuzzylite/mamdani/AllTerms.fll"
    texts = [show_statements(converted(p).statements) for p in (path, path.with_suffix(suffix))]
    first, second = ([line for line in text.split("\n") if "term " in line] for text in texts)
    assert first == second and len(first) == 40


def test_ranges_and_memory_keep_their_meaning(write):
    text = """InputVariable: x\n range: 0 1\n lock-range: {}\n term: all Rectangle -inf inf
        OutputVariable: y\n range: 0 1\n defuzzifier: WeightedAverage\n lock-previous: true
        term: line Linear 2 1\nRuleBlock:\n rule: if x is all then y is line"""
    for locked, expected in [("true", 3), ("false", 11)]:
        with pytest.warns(UserWarning, match="lock-previous"):
            assert zhice.load(write("a.fll", text.format(locked))).decide({"x": 5}) == {
                "y": expected
            }


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.fll", "InputVariable: x\n term: a Triangel 0 1 2", "2:2: .*\n.*\n.*\n.*triangle"),
        ("a.fcl", "VAR_INPUT x : REAL;", "never ended"),
        ("a.fis", "[System]\nNumInputs=1", "2:1: NumInputs is 1"),
        (
            "a.bif",
            "variable a {type discrete [2] {x,y};}\nprobability (a) {table .5,.6;}",
            "2:18: .*1.1",
        ),
    ],
)
def test_a_mistake_has_its_place(write, name, text, message):
    with pytest.raises(zhice.KnowledgeError, match=message):
        zhice.load(write(name, text))


@pytest.mark.parametrize("name", ["asia", "cancer", "alarm", "hepar2", "win95pts"])
def test_posteriors_match_pyagrum(public_data, peer, name):
    gum, path = peer("pyagrum"), public_data / "networks" / f"{name}.bif"
    network, kb = gum.loadBN(str(path)), converted(path)
    engine = gum.LazyPropagation(network)
    for case in sampled_cases(network, 10):
        engine.setEvidence(case)
        for node, chances in kb.decide(case).items():
            assert list(chances.values()) == pytest.approx(
                engine.posterior(node).tolist(), abs=1e-6
            )


def test_a_network_on_the_command_line(public_data, cli, write):
    asia = public_data / "networks/asia.bif"
    found = json.loads(cli("decide", asia, "--set", "smoke=yes", "--json").out)
    assert found["lung"] == pytest.approx({"yes": 0.1, "no": 0.9})
    _, out, err = cli("decide", asia, "--set=either=yes", "--set=lung=no", "--set=tub=no", "--json")
    assert set(json.loads(out).values()) == {None} and "impossible" in err
    table = write("cases.csv", "either,lung,tub\nyes,no,no\nyes,no,\n")
    _, out, err = cli("decide", asia, table)
    assert pl.read_csv(out.encode())["tub.yes"].to_list() == [None, 1]
    assert "the evidence is impossible in 1 row" in err
    for suffix in (".xlsx", ".parquet", ".jsonl"):
        assert cli("decide", asia, table, "-o", table.with_suffix(suffix)).status == 0
    assert pl.read_parquet(table.with_suffix(".parquet"))["tub"][1] == {"yes": 1, "no": 0}


ENGINE = """InputVariable: x\n term: up Ramp 0 1\n term: left Triangle -inf 1 2 0.7
    OutputVariable: y\n defuzzifier: WeightedSum\n default: -1
    term: one Constant 1\n term: nil Constant 0\n term: f Function pow(x, 2) + log10(200 * x)\n"""
BLOCK = """RuleBlock:\n conjunction: {}\n disjunction: Maximum
    rule: if x is up or x is up then y is {}\n"""


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        (BLOCK.format("Minimum", "nil") + BLOCK.format("AlgebraicProduct", "one"), 0.5),
        ("RuleBlock:\n rule: if x is left then y is one", 0.7),
        ("RuleBlock:\n rule: if x is up then y is f", 0.5 * 2.25),
        ("RuleBlock:\n rule: if x is up then y is very one\n activation: Threshold > 0.4", 0.25),
        ("RuleBlock:\n rule: if x is up then y is somewhat one\n activation: Threshold > 0.6", -1),
    ],
    ids=["norms of each block", "height", "functions", "fires unhedged", "does not fire unhedged"],
)
def test_an_engine_keeps_its_meaning(write, rules, expected):
    assert converted(write("a.fll", ENGINE + rules)).decide({"x": 0.5})["y"] == pytest.approx(
        expected
    )


def test_names_are_read_whole(public_data, write):
    text = (public_data / "fuzzy/fuzzylite/mamdani/AllTerms.fis").read_text()
    assert (
        "[v] [km/h]"
        in converted(write("a.fis", text.replace("AllInputTerms", "[v] [km/h]"))).inputs
    )
    text = "variable property {type discrete [2] {x,y}; property at = (1, 2);}\n"
    kb = converted(write("a.bif", text + "probability ( property ) {table .4,.6;}"))
    assert kb.decide({}) == {"property": {"x": 0.4, "y": 0.6}}
