"""What the language's rules mean, by example."""

from datetime import date

import polars as pl
import pytest

import zhice

LOANS = """
title "Small-business loans"
input income: number in 0..10000000 "What is the yearly income?"
input debt: number
input sector: one of retail, farming, "real estate"
input defaulted: bool
input applied: date
input country: text default "CN"
let burden = debt / income
output risk: one of low, medium, high default medium
output limit: number places 2 default 0
output refer: bool
output score: sum
output reasons: list
rule past_default priority 10: if defaulted then risk is high, reasons += "earlier default"
  because "Credit policy 4.2"
rule stretched priority 5: if burden > 0.4 or sector in {"real estate"} then risk is high
rule: if burden <= 0.2 and not defaulted then risk is low
rule: if risk is low then limit = income * 0.3
rule: if risk is high or not known(income) then refer
rule: if applied >= 2026-01-01 then score += 15
test "a sound shop": given income = 90000, debt = 9000, sector = retail, defaulted = false
  expect risk = low, limit = 27000
"""
SHOP = {"income": 90000, "debt": 9000, "sector": "retail", "defaulted": False}


def value_of(expression, kind="number", **case):
    inputs = "input x: number\ninput d: date\ninput t: text\n"
    kb = zhice.parse(f"{inputs}output y: {kind}\nrule: if true then y = {expression}")
    return kb.decide(case)["y"]


def test_a_sound_shop():
    outputs = zhice.parse(LOANS).decide(SHOP | {"applied": date(2026, 1, 1)})
    assert outputs == {"risk": "low", "limit": 27000, "refer": False, "score": 15, "reasons": []}


def test_a_blank_default_is_never_low_risk_but_may_still_be_high():
    kb = zhice.parse(LOANS)
    assert kb.decide(SHOP | {"defaulted": None})["risk"] is None
    assert kb.decide(SHOP | {"defaulted": float("nan"), "debt": 80000})["risk"] == "high"


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("x + 0.2 <= 0.3", True),
        ("1000 * x * 1.1 > 110", False),
        ("1.10 + 2.20 - 3.30 > 0", False),
        ("x == 0.10000000000001", False),
        ("x * 1 == 0.10000000000001", True),
        ("1 / 0 > 0", None),
        ("log(-1) > 0 or true", True),
        ("false and log(-1) > 0", False),
        ("1e300 * 1e300 * x > 0", None),
        ("not x > 1 and false", False),
        ("x in 0..0.1 and x not in 0..<0.1 and x in 0.. and x in ..1", True),
        ("x in {1, 0.1}", True),
        ("x in {" + ", ".join(str(n / 10) for n in range(30)) + "}", True),
    ],
)
def test_conditions(condition, expected):
    assert value_of(f"({condition})", "bool", x=0.1) is expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("round(2.675, 2)", 2.68),
        ("round(-2.5)", -3),
        ("round(1234567890123.4)", 1234567890123),
        ("round(1250, -2)", 1300),
        ("ceil(100 * 1.1)", 110),
        ("floor(0.1 * 3 * 10 - 1e-3)", 2),
        ("floor(4.35 * 100)", 435),
        ("floor(9999999999.9999)", 9999999999),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("(-8)^0.5", None),
        ("x^0", None),
        ("10 - 2 - 3", 5),
        ("mod(-1, 3)", 2),
        ("mod(4111111111111111, 10)", 1),
        ("mod(0.3, 0.1)", 0),
        ("length(text(1234567890123456))", 16),
        ("log(8, 2)", 3),
        ("exp(1000)", None),
        ("12.5%", 0.125),
        ("bands 36: <= 35: 3, <= 36: 1, <= 38: 0, else 2", 1),
        ("bands 5: >= 9: 2, > 5: 1, else 0", 0),
        ("years_between(2000-03-01, 2026-02-28)", 25),
        ("years_between(2026-02-28, 2000-03-01)", -25),
        ("months_between(2026-01-15, 2026-03-14)", 1),
        ("days_between(2024-02-28, 2024-03-01)", 2),
        ("weekday(2026-01-31) * 100 + day(add_days(2026-01-31, 29))", 601),
        ('length(concat(left("abc", 2), right("xyz", 1), 1.5, 2026-01-31))', 16),
    ],
)
def test_numbers(expression, expected):
    assert value_of(expression) == expected


def test_adding_months_keeps_to_the_calendar():
    assert value_of("add_months(d, 1)", "date", d="2024-01-31") == date(2024, 2, 29)
    assert value_of("add_months(d, 1)", "date", d=date(9999, 12, 1)) is None


def test_a_computed_value_outside_the_declared_type_is_unknown():
    assert value_of("x * 2", "number in 0..10", x=5) == 10
    assert value_of("x * 2", "number in 0..10", x=6) is None
    assert value_of("x * 1.1", "integer", x=100) == 110
    assert value_of("x * 1.1", "integer", x=1) is None
    assert value_of("t", "one of a, b", t="c") is None


def test_bounds_settle_a_comparison_with_an_open_sum():
    kb = zhice.parse("""
input a, b: bool
output score: sum
output passes, tops: bool
output part: number
rule: if a then score += 17
rule: if b then score += 3
rule: if score >= 7 then passes
rule: if score >= 19 then tops
rule: if true then part = so_far(score)
""")
    assert kb.decide({"a": True}) == {"score": None, "passes": True, "tops": None, "part": 17}
    assert kb.explain({"a": True}, "tops").data["missing"] == ["b"]


def test_lists_can_be_read_and_extended(driver):
    kb = zhice.parse("""
input a, b: bool
derived items: list
output partial, amounts: list
output has: bool
rule: if a then items += "a", amounts += 2
rule priority 1: if b then items += "b"
rule: if true then partial += so_far(items)
rule: if "b" in items then has
""")
    rows = kb.decide_table(pl.DataFrame({"a": [True, True] * 10, "b": [True, None] * 10})).rows()
    assert rows[:2] == [(["b", "a"], [2.0], True), (["a"], [2.0], None)]


def test_other_values_and_numbered_values():
    kb = zhice.parse("""
input city: one of 北京, 上海 or other
input doors: one of 2, 3, 4
input code: one of 007, 010
output rest, roomy, agent: bool
rule: if city is other then rest
rule: if doors > 2 then roomy
rule: if code is 007 then agent
""")
    assert set(kb.decide({"city": "洛阳", "doors": "4", "code": "007"}).values()) == {True}
    assert set(kb.decide({"city": "北京", "doors": 2, "code": "010"}).values()) == {False}


def test_a_required_output_names_the_missing_inputs():
    kb = zhice.parse(LOANS.replace("refer: bool", "refer: bool required"))
    with pytest.raises(zhice.CaseError, match="refer is required, and is unknown: defaulted is"):
        kb.decide(SHOP | {"defaulted": None})


CERTAINTY = """
input a, b: certainty
output h, next, gated: certainty
output told: bool
rule: if a then h
rule: if b then h cf -1
rule: if h then next cf 0.5
rule: if h > 0.5 then gated cf 0.5
rule: if known(a) then told
"""


def test_a_contradiction_is_unknown_and_says_why():
    kb = zhice.parse(CERTAINTY)
    assert kb.decide({"a": 1, "b": "yes"}) == {"h": None, "next": None, "gated": None, "told": True}
    assert "contradiction" in str(kb.explain({"a": 1, "b": 1}, "next"))
    assert kb.decide({}) == {"h": 0, "next": 0, "gated": 0, "told": False}


def test_a_condition_at_the_threshold_counts_as_nothing():
    kb = zhice.parse("certainty threshold 0.2" + CERTAINTY)
    assert kb.decide({"a": 0.2})["h"] == 0
    assert kb.decide({"a": 0.4})["next"] == pytest.approx(0.2)


def test_certainties_that_cancel_give_exactly_nothing():
    rules = "".join(f"rule: if true then c cf {cf}\n" for cf in (0.3, 0.3, -0.51))
    assert zhice.parse(f"output c: certainty\n{rules}").decide({}) == {"c": 0}
