import json

import numpy as np
import polars as pl
import pytest

import zhice
from zhice.errors import ZhiceError
from zhice.language import show_statements
from zhice.learn.tuning import tune

THRESHOLD = "input x: number\noutput y: bool\nrule: if x > {} then y\n"
FUZZY = """input x: number in 0..10
  term low = triangle(0, 0, {})
  term high = triangle(0, 10, 10)
output y: fuzzy in 0..30
  term few = triangle(0, 5, 10)
  term many = triangle(20, 25, 30)
rule: if x is low then y is few
rule: if x is high then y is many weight {}
"""


def labelled(text, rows=200):
    cases = pl.DataFrame({"x": np.random.default_rng(0).uniform(0, 10, rows)})
    return cases.hstack(zhice.parse(text).decide_table(cases))


@pytest.mark.parametrize(
    ("text", "marked", "true"),
    [
        (THRESHOLD, ["~900"], [7]),
        ("input x: number\noutput y: bool\nrule: if x in {}..{} then y", ["~1", "~2"], [3, 6]),
        (
            "input x: number\noutput y: sum\nrule: if true then y += {} * x + {}",
            ["~1", "~0[-9..9]"],
            [2.5, -4],
        ),
        (
            "input x: number\noutput y: integer\nrule: if true then y = bands x: < {}: {}, else 0",
            ["~1", "~2"],
            [4, 5],
        ),
        ("input x: number\noutput y: certainty\nrule: if x > 5 then y cf {}", ["~0.9"], [-0.35]),
        (FUZZY, ["~9", "~1"], [6, 0.4]),
    ],
)
def test_the_true_numbers_are_found(text, marked, true):
    kb = zhice.parse(text.format(*marked))
    tuned = tune(kb, labelled(text.format(*true)), "y", budget=700)
    assert [change.value for change in tuned.changes] == pytest.approx(true, rel=0.02)
    assert tuned.held_back.rows == 50 and tuned.held_back.after < 0.1 * tuned.held_back.before
    reread = zhice.parse(tuned.rewrite(text.format(*marked)))
    assert show_statements(reread.statements) == show_statements(tuned.base.statements)


def test_a_number_that_is_already_right_is_left_alone_and_a_range_binds():
    cases = labelled(THRESHOLD.format(7.01))
    assert tune(zhice.parse(text := THRESHOLD.format("~7.010")), cases, "y").rewrite(text) == text
    assert 4.8 < tune(zhice.parse(THRESHOLD.format("~2[0..5]")), cases, "y").changes[0].value <= 5


def test_held_back_rows_play_no_part():
    kb, cases = zhice.parse(THRESHOLD.format("~2")), labelled(THRESHOLD.format(7))
    held = np.isin(np.arange(200), np.random.default_rng(0).permutation(200)[:50])
    tuned = tune(kb, cases.with_columns(y=pl.col("y") ^ pl.Series(held)), "y")
    assert (tuned.fitted.after, tuned.held_back.after) == (0, 1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_only_the_numbers_are_rewritten(cli, write, tmp_path, encoding):
    text = "# 阈值是 ~20%，请根据历史数据调整\r\ninput x: number\noutput 结果: bool\r\n"
    text += "rule:  如果 x / 10 > {}   那么 结果 # ~20%\r\ntest: given x = ~1 expect 结果 = false"
    path = write("a.kb", text.format("~20%").encode(encoding))
    table = write("a.csv", labelled(THRESHOLD.format(7)).write_csv() + "abc,true\n5,\n")
    run = cli("tune", path, table, "--target", "y", "-o", tmp_path / "b.kb", "--json")
    assert (tmp_path / "b.kb").read_bytes() == text.format("~70%").encode(encoding)
    assert json.loads(run.out)["held_back"]["after"] == 0
    assert run.status == 1 and "row 201" in run.err and "no y" in run.err
    assert cli("tune", path, table, "--target", "y", "-o", path).status == 2


@pytest.mark.parametrize(
    ("mark", "target", "rows", "message"),
    [
        ("2", "y", 9, "no number is marked"),
        ("~7[0..5]", "y", 9, "outside its range"),
        ("~2", "label", 9, "no column for label"),
        ("~2", "x", 9, "x is an input"),
        ("~2", "y", 2, "at least 4"),
    ],
)
def test_mistakes_are_named(mark, target, rows, message):
    with pytest.raises(ZhiceError, match=message):
        tune(zhice.parse(THRESHOLD.format(mark)), labelled(THRESHOLD.format(7), rows), target)


def test_a_threshold_that_was_guessed_far_from_the_data_is_found():
    x = np.arange(60) + 1_700_000_100
    cases = pl.DataFrame({"x": x, "y": x > 1_700_000_123})
    tuned = tune(zhice.parse(THRESHOLD.format("~3")), cases, "y")
    assert tuned.fitted.after == 0 and abs(tuned.changes[0].value - 1_700_000_123) < 3


def test_a_far_threshold_stays_if_nothing_does_better():
    cases = pl.DataFrame({"x": np.arange(40.0) + 1000, "y": True})
    assert tune(zhice.parse(THRESHOLD.format("~3")), cases, "y").changes[0].value == 3


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le"])
def test_the_byte_order_stays_and_what_needs_the_user_is_noted(cli, write, tmp_path, encoding):
    text = '\ufeffinclude "x.kb"\noutput y: number\nrule: if true then y = ~{} * x\n'
    (tmp_path / "in.kb").write_bytes(text.format(1).encode(encoding))
    write("x.kb", "input x: number\n")
    table = write("t.csv", "x,y\n" + "".join(f"{x},{-4 * x}\n" for x in range(12)))
    (out := tmp_path / "other" / "out.kb").parent.mkdir()
    _, _, notes = cli("tune", tmp_path / "in.kb", table, "--target", "y", "-o", out)
    assert out.read_bytes() == text.format(-1).encode(encoding)
    assert "ended at the edge" in notes and "another folder" in notes
