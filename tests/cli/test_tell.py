import json

import pytest

import zhice

BASE = """# Kept as it is.
input debt: number
input farm: bool
output risk: one of low, high default low
rule indebted: if debt > 50 then risk is high
test "small farm": given debt = 1, farm = true
  expect risk = low
"""


@pytest.fixture
def kb(write):
    return write("risk.kb", BASE)


def test_a_conflict_comes_with_its_case(cli, kb):
    run = cli("tell", kb, "if farm and debt > 10 then risk is low", "--json")
    (conflict,) = [f for f in json.loads(run.out)["findings"] if f["code"] == "conflict"]
    assert run.status == 1
    assert "indebted" in conflict["message"]
    assert conflict["case"]["debt"] > 50


def test_past_cases_and_tests_that_change(cli, kb, write):
    past = write("past.csv", "debt,farm\n10,no\n20,yes\n70,yes\n")
    run = cli("tell", kb, "rule farms: if farm then risk is high", past)
    assert "1 of 3 rows change: 2" in run.out
    assert "small farm" in run.out
    assert "conflict:" not in run.out


def test_old_faults_are_not_laid_to_the_new_rule(cli, kb):
    run = cli("tell", kb, "if debt < 0 then risk is high", "-o", kb)
    assert run.status == 0  # `farm` was unused before.
    assert kb.read_text().startswith(BASE)
    assert zhice.load(kb).decide({"debt": -1})["risk"] == "high"


def test_a_typo_writes_nothing(cli, kb):
    run = cli("tell", kb, "if dept > 1 then risk is high", "-o", kb)
    assert (run.status, kb.read_text()) == (2, BASE)
    assert "did you mean 'debt'" in run.err


def test_a_lone_rule_may_start_with_a_bracket(cli, kb):
    assert cli("tell", kb, "if(debt < 0) then risk is high").status == 0


def test_a_past_case_that_cannot_be_read_is_a_finding(cli, kb, write):
    past = write("past.csv", "debt,farm\nlots,no\n")
    run = cli("tell", kb, "if debt < 0 then risk is high", past, "--json")
    assert (run.status, json.loads(run.out)["problems"]) == (1, 1)
