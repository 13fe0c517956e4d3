import json

import polars as pl
import pytest

import zhice
from zhice import examples

ANIMALS = examples.find("albino").folder / "animals.csv"
ALBINO = "learn", ANIMALS, "--target", "Albino"


@pytest.fixture
def loans(write):
    rows = [
        f"C{n},{n * 7 % 40},{'ab'[n % 2]},{'yes' if (bad := n * 7 % 40 > 25 and n % 2) else 'no'},"
        + ("bad" if bad else "good")
        for n in range(80)
    ]
    return write("loans.csv", "\n".join(["client,debt,branch,chased,risk", *rows]))


def test_the_report_and_the_base(cli, loans, tmp_path):
    out = tmp_path / "risk.kb"
    run = cli("learn", loans, "--target", "risk", "--ignore", "chased", "-o", out)
    assert run.status == 0
    for text in ("debt    number", "Cross-validated accuracy", "baseline: 82.5%", "Confusion"):
        assert text in run.out
    assert "left out client: it is an identifier" in run.err
    assert zhice.load(out).decide({"debt": 35, "branch": "b"}) == {"risk": "bad"}
    assert cli("decide", out, loans).status == cli("check", out).status == 0


def test_without_a_file_only_the_base_is_printed(cli):
    assert zhice.parse(cli(*ALBINO).out).decide({"coat": "white", "eyes": "red"})["albino"] == "yes"


def test_a_giveaway_is_named(cli, loans):
    assert "chased gives risk away" in cli("learn", loans, "--target", "risk", "--folds", 0).err


def test_numbers_that_may_be_identifiers_are_named(cli, write):
    rows = [f"{n * 37 % 101},{500 + n},{n % 3},{n % 3 == 1}" for n in range(30)]
    table = write("t.csv", "\n".join(["order_no,ticket,a,y", *rows]))
    warnings = cli("learn", table, "--target", "y", "--folds", 0).err
    assert "left out order_no" in warnings
    assert "ticket goes up by one" in warnings


def test_bad_rows_are_named_and_the_rest_are_learned(cli, write):
    table = write("t.csv", "a,y\nx,1\nx,0\nz,\nw,1,extra\nw,1\n")
    run = cli("learn", table, "--target", "y", "--json")
    notes = {note["code"]: note["message"] for note in json.loads(run.out)["notes"]}
    assert run.status == 1
    assert "row 4: the row has 3 cells" in notes["bad-row"]
    assert notes["no-target"].endswith("row 3")
    assert notes["contradiction"].endswith("rows 1 and 2")


def test_any_name_survives(cli, write, tmp_path):
    header = ['"two\nlines"', "`tick`", "如果", " if ", "（全角）"]
    rows = [[f"v{n >> bit & 1}" for bit in range(5)] for n in range(32)]
    lines = [",".join([*row, 'say "a\\b"' if row.count("v1") > 2 else "true"]) for row in rows]
    table = write("t.csv", "\n".join([",".join([*header, "a-b?"]), *lines]))
    out = tmp_path / "t.kb"
    assert cli("learn", table, "--target", "a-b?", "--method", "id3", "-o", out).status == 0
    decided = [json.loads(line) for line in cli("decide", out, table, "--json").out.splitlines()]
    assert len(decided) == 32
    assert all(row["a-b?"] == row["a-b?_given"] for row in decided)


def test_methods_are_compared_on_the_same_folds(cli, loans):
    words = "--target", "risk", "--ignore", "chased", "--method", "c45", "--compare", "cls,list"
    found = json.loads(cli("learn", loans, *words, "--json").out)["comparison"]
    assert [entry["method"] for entry in found] == ["c45", "cls", "list"]
    assert max(found, key=lambda entry: entry["accuracy"])["p"] == 1


def test_steps_and_the_picture(cli, tmp_path):
    run = cli(*ALBINO, "--method", "id3", "--steps", "--draw", tmp_path / "tree.svg")
    assert "coat       0.406" in run.err
    assert "yes (3 of 3)" in (tmp_path / "tree.svg").read_text()


def test_jobs_without_a_target_write_bases(cli, loans):
    kb = zhice.parse(cli("learn", ANIMALS, "--associations", "--support", 0.3).out)
    assert "albino is yes" in kb.decide_table(pl.read_csv(ANIMALS))["expected"][1]
    run = cli("learn", loans, "--clusters", 2, "--hierarchical")
    assert "cluster 2:" in run.err
    assert zhice.parse(run.out).decide({})["cluster"] in (1, 2)


@pytest.mark.parametrize(
    ("table", "words", "message"),
    [
        ("a,kind\n1,x\n2,y", ["--target", "knd"], "did you mean 'kind'"),
        ("a,y\n1,x\n2,x", ["--target", "y"], "only one class, 'x'"),
        ("a,y\n", ["--target", "y"], "no row"),
        ("y\na\nb", ["--target", "y"], "no column to learn from"),
        ("a,y\n1,x\n2,y", [], "give one of --target"),
        ("a,y\n1,x\n2,y", ["--target", "y", "--support", "0.2"], "--support cannot be used"),
        ("a,y\n1,x\n2,y", ["--target", "y", "--folds", "1"], "at least 2 folds"),
        ("a,y\n1,x\n2,y", ["--target", "y", "--method", "aq", "--draw", "t.svg"], "no tree"),
        ("a,y\n1,x\n2,z", ["--target", "y", "--method", "versions"], "named as positive"),
        ("a,y\n1,x\n2,y\n3,y", ["--clusters", "9"], "from 2 to 2 clusters"),
        ("a,y\n" + "".join(f"{n % 2},{n}.5\n" for n in range(300)), ["--target", "y"], "discover"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_mistakes(cli, write, table, words, message):
    run = cli("learn", write("t.csv", table), *words)
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--clusters 0", "clusters, not 0"),
        ("--clusters 2 --seed -1", "seed must be"),
        ("--associations --max-rules -1", "max rules must be"),
        ("--associations --max-conditions 0", "max conditions must be"),
        ("--target Albino --method list --window 3", "--window is for trees"),
    ],
)
def test_settings_that_mean_nothing_are_refused(cli, options, message):
    run = cli("learn", ANIMALS, *options.split())
    assert run.status == 2
    assert message in run.err


def test_a_measure_as_the_target_is_named(cli, write):
    table = write("t.csv", "\n".join(["x,price", *(f"{3 * n},{n * 7 % 25}.5" for n in range(25))]))
    warnings = cli("learn", table, "--target", "price", "--method", "id3", "--folds", 0).err
    assert "price has 25 different values in 25 rows" in warnings
    assert "away" not in warnings


def test_one_class_comes_with_the_rows_left_out(cli, write):
    run = cli("learn", write("t.csv", "x,y\na,EU\nb,NA\n"), "--target", "y")
    assert "only one class" in run.err
    assert "left out 1 row with no y" in run.err


def test_a_version_space_decides_numbers_and_dates_as_they_were_spelled(cli, write, tmp_path):
    table = write("t.csv", "rate,day,y\n5%,2026/1/2,yes\n6%,2026/1/2,no\n5%,2026/1/3,no\n")
    cli("learn", table, "--target", "y", "--method", "versions", "-o", out := tmp_path / "y.kb")
    decided = zhice.load(out).decide_table(pl.read_csv(table).drop("y"))
    assert decided["y"].to_list() == ["yes", "no", "no"]
