import json
from xml.etree import ElementTree

import polars as pl
import pytest

import zhice
from zhice import examples
from zhice.errors import KnowledgeError
from zhice.language import show
from zhice.verify import check, diff, reach
from zhice.verify.prover import Sieve

LOANS = """\
input income: number in 1..10000000
input debt: number in 0..10000000
input sector: one of retail, farming, "real estate"
input defaulted: bool
let burden = debt / income
output risk: one of low, medium, high default medium
output limit: number places 2 default 0
output reasons: list
rule past priority 10: if defaulted then risk is high, reasons += "earlier default"
rule stretched priority 5: if burden > 0.4 or sector is "real estate" then risk is high
rule sound: if burden <= 0.2 then risk is low
rule offer: if risk is low then limit = income * 0.3
"""
SHOP = {"income": 90000, "debt": 45000, "sector": "retail", "defaulted": False}
CASES = """\
id,income,debt,sector,defaulted
007,100,10,retail,no
008,100,18,retail,no
009,100,18,farming,yes
010,100,19,farming,no
"""
STRICTER = LOANS.replace("<= 0.2", "<= 0.15")


def codes(text, **options):
    return [(f.code, f.span.line) for f in check(zhice.parse(text), **options)]


def test_a_sound_base_and_its_policies_are_proved(cli, write):
    policies = """\
assert "never low": if defaulted then risk is not low because "Policy 4.2"
assert defaulted -> limit == 0 and "earlier default" in reasons
assert count(reasons) <= 1
"""
    run = cli("check", write("a.kb", LOANS + policies))
    assert (run.status, run.out) == (0, "") and "3 of 3 assertions proved" in run.err
    for statement in zhice.parse(LOANS + policies).statements[-3:]:
        assert show(zhice.parse(LOANS + show(statement)).statements[-1]) == show(statement)


def test_a_policy_is_refuted_by_a_case(cli, write):
    run = cli("check", write("a.kb", LOANS + "assert limit < 2999999.5"), "--json")
    (finding,) = json.loads(run.out)
    assert (run.status, finding["code"], finding["line"]) == (1, "assert", 13)
    assert zhice.parse(LOANS).decide(finding["case"])["limit"] >= 2999999.5


def test_a_mistake_in_a_policy_is_a_load_error():
    with pytest.raises(KnowledgeError, match="did you mean 'low'"):
        zhice.parse(LOANS + "assert risk is not lwo")


@pytest.mark.parametrize(
    ("policy", "holds"),
    [
        ("x == 0.1 -> x + 0.2 <= 0.3", True),
        ("x == 100 -> not x * 1.1 > 110", True),
        ("x == 1.1 -> not x + 2.2 - 3.3 > 0", True),
        ("x == 2.675 -> round(x, 2) == 2.68", True),
        ("x == 100 -> ceil(x * 1.1) == 110", True),
        ("x == -7 -> mod(x, 3) == 2", True),
        ("x > 50 -> mod(x, 7) != 3", False),
        ("x > 1 -> log(x) > 0", True),
        ("x >= 100 -> sqrt(x) > 9", True),
        ("x ^ 2 != 1522756", False),
        ("x * 1 <= 5 -> x <= 5", False),  # Only the computed side has a tolerance.
        ("x > 0 -> log(x) < 12", False),
    ],
)
def test_numbers_follow_the_tolerance(policy, holds):
    assert codes(f"input x: number\nassert {policy}") == ([] if holds else [("assert", 2)])


def test_what_the_solver_cannot_follow_is_neither_proved_nor_a_fault():
    text = 'input word: text\nassert starts_with(word, "ab") -> starts_with(word, "a")'
    assert codes(text, seconds=1) == [("not-proved", 2)]
    assert codes(text.replace('"a")', '"b")')) == [("assert", 2)]
    assert {code for code, _ in codes(LOANS, seconds=1e-9)} == {"not-proved"}


def test_a_rule_for_missing_inputs_is_reachable():
    text = "input x: number\noutput refer: bool\nrule: if not known(x) then refer"
    assert codes(text) == []


def test_a_large_set_and_dates():
    towns = ", ".join(f"t{n}" for n in range(30))
    text = f"""input town: text
input born, day: date
output band: one of a, b default b
rule: if town in {{{towns}}} and years_between(born, day) >= 18 then band is a
rule: if town is t7 and days_between(born, day) > 7000 then band is a
rule: if town is t99 and day > 2030-01-01 then band is a"""
    assert codes(text) == [("unreachable", 5)]


def test_bands_certainties_and_unused_names(cli, write):
    text = """input temp: number
input pulse, age: integer
input cough: certainty
output score: sum
output cold, flu: certainty
rule: if temp <= 35 then score += 3
rule: if temp in 35.1..38 then score += 0
rule: if temp >= 38 then score += 2
rule: if pulse <= 90 then score += 0
rule: if pulse >= 91 then score += 1
rule: if pulse >= 131 then score += 1
rule: if cough then cold cf 0.7, flu cf 0.4
"""
    found = check(zhice.parse(text))
    assert [(f.code, f.span.line) for f in found] == [
        ("unused", 2),
        ("hole", 7),
        ("overlap", 8),
        ("certainty-total", 12),
    ]
    assert 35 < found[1].case["temp"] < 35.1 and found[2].case["temp"] == 38
    kb = write("a.kb", text)
    assert cli("check", kb, "--ignore", "unused,hole,overlap,certainty-total").status == 0
    assert "did you mean 'hole'" in cli("check", kb, "--ignore", "holes").err


def test_rows_of_a_sheet_that_overlap_are_a_conflict_even_with_one_value(write):
    write("t.csv", "kg,fee\n< 10,5\n10..20,7\n20..30,7\n> 31,9\n")
    kb = zhice.load(write("t.kb", 'input kg: number\noutput fee: number\ntable "t.csv" gives fee'))
    gap, conflict = check(kb)
    assert (gap.code, conflict.code, conflict.case) == ("gap", "conflict", {"kg": 20})
    assert kb.decide(gap.case) == kb.decide(conflict.case) == {"fee": None}


def test_reach_gives_the_bound(cli, write):
    words = ["reach", write("a.kb", LOANS), *(f"--set={name}={v}" for name, v in SHOP.items())]
    run = cli(*words, "risk=low", "--fix", "income")
    assert (run.status, run.out) == (0, "risk is low if debt is at most 18000 (now 45000)\n")
    assert "or if income is at least 225000 (now 90000)" in cli(*words, "risk=low").out
    assert cli(*words, "risk=high").out == "risk is high already\n"
    assert "debt is 36000 (now" in cli(*words, "risk=medium", "--vary", "debt").out
    run = cli(*words, "risk=low", "--fix", "income,debt")
    assert run.status == 1 and "there is no change" in run.out
    assert "did you mean 'risk'" in cli(*words, "rsik=low").err


def test_reach_with_strict_bounds_several_inputs_and_blanks():
    kb = zhice.parse(LOANS)
    found = reach(kb, SHOP | {"debt": 0}, "burden > 0.4", fixed=["income"])
    assert str(found) == "burden > 0.4 if debt is over 36000 (now 0)"
    assert found.ways[0].case["debt"] == 36000.01
    found = reach(kb, SHOP | {"defaulted": None, "sector": "real estate"}, "limit > 0")
    assert found.proved and len(found.ways) == 2
    assert [change.name for change in found.ways[0].changes] == ["debt", "sector", "defaulted"]


def test_reach_takes_the_nearer_of_two_sides():
    kb = zhice.parse("input x: number\noutput y: bool\nrule: if (x - 50) ^ 2 > 400 then y")
    assert str(reach(kb, {"x": 52}, "y")) == "y if x is over 70 (now 52)"


def test_statements_coverage_and_junit(cli, write, tmp_path):
    tests = """\
test "<sound>": given income = 90000, debt = 9000, sector = retail, defaulted = false
  expect risk = low, limit = 27000, reasons = "", burden = 0.1
test "blank": given income = 1, debt = 0, sector = retail, defaulted = unknown expect risk = low
test: given defaulted = true expect reasons = "earlier default", burden = unknown
"""
    run = cli("test", write("a.kb", LOANS + tests), "--junit", tmp_path / "r.xml")
    assert run.status == 1
    assert "risk: expected low, but got unknown, as defaulted is missing" in run.out
    assert run.out.endswith(
        "  rule stretched (line 10)\n2 passed, 1 failed; 3 of 4 rules exercised\n"
    )
    suite = ElementTree.parse(tmp_path / "r.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite[0].get("name")) == (
        "3",
        "1",
        "<sound>",
    )
    assert [case.get("name") for case in suite if case.find("failure") is not None] == ["blank"]
    assert cli("test", write("b.kb", LOANS)).status == 2


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_what_decide_wrote_passes_until_the_base_changes(cli, write, tmp_path, suffix):
    kb, golden = write("a.kb", LOANS), tmp_path / f"golden.{suffix}"
    cli("decide", kb, write("in.csv", CASES + "011,100,,retail,no\n"), "-o", golden)
    assert cli("test", kb, golden).out.endswith("5 passed, 0 failed; 3 of 4 rules exercised\n")
    run = cli("test", write("b.kb", STRICTER), golden, "--json")
    assert [failure["name"] for failure in json.loads(run.out)["failures"]] == ["row 2", "row 4"]


def test_a_bad_cell_fails_its_row(cli, write):
    table = "income,debt,Expected Risk\n100,10,Low\nten,1,low\n100,10,lwo\n100,,unknown\n100,30,\n"
    fixed = "--set", "sector=retail", "--set", "defaulted=no"
    run = cli("test", write("a.kb", LOANS), write("t.csv", table), *fixed)
    assert "'ten' is not a number" in run.out and "'lwo' is not low" in run.out
    assert "expected unknown, but got medium" in run.out and "2 passed, 3 failed" in run.out
    assert "expects nothing" in cli("test", write("a.kb", LOANS), write("u.csv", CASES)).err


def test_diff_on_a_table(cli, write, tmp_path):
    words = "diff", write("a.kb", LOANS), write("b.kb", STRICTER), write("in.csv", CASES)
    run = cli(*words, "-o", tmp_path / "out.csv")
    assert run.status == 1 and run.out.endswith("2 of 4 rows change: 2, 4\n")
    counts = json.loads(cli(*words, "--json").out)["counts"]
    assert [list(count.values()) for count in counts] == [
        ["risk", "low", "medium", "rule sound", "the default", 2, 2],
        ["limit", 30, 0, "rule sound", "the default", 2, 2],
    ]
    rows = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert rows.select("row", "id", "limit_old").rows() == [
        ("2", "008", "30.00"),
        ("4", "010", "30.00"),
    ]
    assert cli(*words[:2], words[1], words[3]) == (0, "0 of 4 rows change\n", "")


def test_diff_counts_a_row_that_only_one_version_accepts(cli, write):
    narrower = write("b.kb", LOANS.replace("retail, farming", "retail"))
    run = cli("diff", write("a.kb", LOANS), narrower, write("in.csv", CASES))
    assert "sector accepts other values" in run.out and "2 of 4 rows change: 3, 4" in run.out


def test_diff_without_a_table(cli, write):
    same = LOANS.replace("burden <= 0.2", "not burden > 0.2") + "rule: if false then reasons += 1"
    run = cli("diff", write("a.kb", LOANS), write("b.kb", same))
    assert run.status == 0 and run.out.startswith("proved")
    old, new = zhice.parse(LOANS), zhice.parse(LOANS.replace("> 0.4", "> 0.4000001"))
    found, knock_on = diff(old, new)
    assert (knock_on.name, knock_on.case["defaulted"], knock_on.new) == ("limit", None, None)
    assert (old.decide(found.case)["risk"], new.decide(found.case)["risk"]) == ("high", "medium")
    assert found.message == "risk was high (rule stretched), and is now medium (the default)"
    (found,) = diff(old, zhice.parse(LOANS + 'rule: if debt == 77 then reasons += "odd"'))
    assert (found.name, found.case["debt"]) == ("reasons", 77)
    lenient = zhice.parse(LOANS.replace("defaulted: bool", "defaulted: bool default false"))
    assert {found.case["defaulted"] for found in diff(old, lenient)} == {None}


def test_an_annuity_is_proved_to_have_a_value():
    text = """\
input amount: number in 1..1000000
input months: integer in {}..120
output due: number
rule: if true then due = amount / ((1 - 1.01 ^ -months) / 0.01)
"""
    assert codes(text.format(1)) == []
    assert codes(text.format(0)) == [("gap", 3)]


def test_progress_moves_through_the_pass_over_overlapping_rules(monkeypatch):
    rules = "".join(f"rule priority {n}: if x > {n} then y = {n}\n" for n in range(50))
    shares, seen, assume = [0.0], set(), Sieve.assume
    monkeypatch.setattr(Sieve, "assume", lambda *args: (seen.add(shares[-1]), assume(*args)))
    kb = zhice.parse("input x: number\noutput y: number default -1\n" + rules)
    assert check(kb, progress=shares.append) == []
    assert len(seen) == 50 and shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize("name", ["loans", "freight"])
def test_the_examples_have_no_faults(name):
    assert check(zhice.load(examples.find(name).folder / f"{name}.kb"), seconds=600) == []


def test_a_misspelt_expectation_is_refused(cli, write):
    rows = "income,debt,sector,defaulted,limit,expected rsk\n100,10,retail,no,30,high\n"
    run = cli("test", write("a.kb", LOANS), write("a.csv", rows))
    assert run.status == 2 and "did you mean 'risk'" in run.err


def test_dates_that_are_supplied_are_ordinary_ones():
    text = "input born, today: date\noutput adult: bool\n"
    kb = zhice.parse(text + "rule: if years_between(born, today) >= 18 then adult")
    assert all(1900 < day.year < 2100 for day in reach(kb, {}, "adult").ways[0].case.values())
