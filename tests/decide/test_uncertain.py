"""The graded calculi: both drivers against the textbook formulas, and their faults."""

from itertools import product
from math import prod
from random import Random

import numpy as np
import polars as pl
import pytest

import zhice

MIXED = """
input p, q: probability prior 0.2
input gate: bool
input c: certainty
input x: number in 0..10
  term low = triangle(0, 0, 6)
  term high = ramp(4, 10)
output ore: probability prior 0.1
rule: if gate and (p or not q) then ore ls 8 ln 0.25
output fault: evidence over a, b, d
rule: if c then fault in {a, b} mass 0.7, fault is d mass 0.2
rule: if gate then fault in {b, d} mass 0.9
output tip: fuzzy in 0..10 resolution 50
  term small = triangle(0, 2, 6)
  term large = triangle(3, 8, 10)
output level: fuzzy
  term flat = 3
  term steep = 2 * x
rule: if x is very low then tip is small, level is flat
rule: if x is high then tip is large weight 0.5, level is steep
derived cause: chance of on, off
  prior 0.3, 0.7
input sign: chance of on, off given cause
  when on: 0.9, 0.1
  otherwise: 0.2, 0.8
output on, either: number
rule: if true then on = probability(cause is on), either = belief(fault is not d)
"""


def naive(case):
    p, q = (0.2 if case[name] is None else case[name] for name in "pq")
    ends = [odds / (1 + odds) for odds in (0.25 / 9, 1 / 9, 8 / 9)]
    found = {"ore": np.interp(max(p, 1 - q), [0, 0.8, 1], ends) if case["gate"] else 0.1}
    c, g = max(0, case["c"] or 0), 0.9 * bool(case["gate"])
    first, second = {"ab": 0.7 * c, "d": 0.2 * c, "abd": 1 - 0.9 * c}, {"bd": g, "abd": 1 - g}
    masses = [(set(a) & set(b), first[a] * second[b]) for a, b in product(first, second)]
    found["either"] = sum(m for focus, m in masses if "d" not in focus)
    found["b"] = sum(m for focus, m in masses if focus == {"b"})
    weights = {"on": (0.27, 0.14), "off": (0.03, 0.56), None: (0.3, 0.7)}[case["sign"]]
    found |= {"on": weights[0] / sum(weights), "tip": None, "level": None}
    if (x := case["x"]) is not None:
        low, high, xs = max(0, 1 - x / 6) ** 2, max(0, x - 4) / 6, np.arange(0.1, 10, 0.2)
        small, large = (np.interp(xs, corners, [0, 1, 0]) for corners in ([0, 2, 6], [3, 8, 10]))
        ys = np.maximum(small.clip(0, low), large.clip(0, high / 2))
        found |= {"tip": xs @ ys / ys.sum(), "level": (3 * low + 2 * x * high) / (low + high)}
    return found


def test_both_drivers_and_the_explanation_agree_with_the_formulas(driver):
    kb, random = zhice.parse(MIXED), Random(1)
    choices = {name: [None, 0.0, 0.1, 0.2, 0.85, 1.0] for name in "pq"}
    choices |= {"gate": [None, True, False], "c": [None, -0.5, 0.4, 1.0]}
    choices |= {"x": [None, 0.0, 2.5, 4.7, 5.5, 10.0], "sign": [None, "on", "off"]}
    cases = [{name: random.choice(some) for name, some in choices.items()} for _ in range(200)]
    for case, row in zip(cases, kb.decide_table(pl.DataFrame(cases)).to_dicts(), strict=True):
        explained = {node.data["name"]: node.data["value"] for node in kb.explain(case).children}
        for found in (row, kb.decide(case), explained):
            found["b"] = found.pop("fault")["b"]["belief"]
            assert found == pytest.approx(naive(case)), case


TIP = """
input service, food: number in 0..1
  term low = ramp(0, 1)
  term high = ramp(0, 1)
output tip: fuzzy in 0..10
  term cheap = triangle(0, 5, 10)
output fired: number
rule: if true then fired = activation(tip is cheap)
"""
BOTH = TIP + "rule: if service is low then tip is cheap\nrule: if food is high then tip is cheap"


def test_not_binds_before_and_and_one_consequent_takes_the_strongest_rule():
    kb = zhice.parse(TIP + "rule: if not (service is low) and food is high then tip is cheap")
    assert kb.decide({"service": 0.2, "food": 0.3})["fired"] == pytest.approx(0.3)
    assert zhice.parse(BOTH).decide({"service": 0.3, "food": 0.8})["fired"] == pytest.approx(0.8)


def test_a_default_applies_only_when_no_rule_fires():
    kb, silent = zhice.parse(BOTH), {"service": 0, "food": 0}
    assert kb.decide(silent)["tip"] is None and "no rule fires" in str(kb.explain(silent, "tip"))
    kb = zhice.parse(BOTH.replace("0..10", "0..10 default 7"))
    assert kb.decide(silent)["tip"] == 7 and kb.decide({"service": 0})["tip"] is None
    assert "food is missing" in kb.explain({"service": 0}, "tip").text


@pytest.mark.parametrize(("norm", "cf"), [("min", 0.5), ("product", 0.4), ("bounded", 0.3)])
def test_conditions_join_by_the_chosen_norm(norm, cf):
    kb = zhice.parse(
        f"input a, b: certainty\noutput h: certainty conjunction {norm}\nrule: if a and b then h"
    )
    assert kb.decide({"a": 0.5, "b": 0.8})["h"] == pytest.approx(cf)
    assert kb.decide({"a": -0.5, "b": -0.8})["h"] == 0


def test_total_conflict_is_unknown_and_says_why(driver):
    kb = zhice.parse(
        "input a: bool\noutput f: evidence over x, y\noutput h: certainty\n"
        "rule: if a then f is x\nrule: if true then f is y\nrule: if belief(f is x) > 0 then h"
    )
    rows = kb.decide_table(pl.DataFrame({"a": [True, False] * 10}), explain=True)
    assert rows.row(0)[:2] == (None, None) and "total conflict" in rows["why"][0]
    assert rows["f"][1]["y"] == {"belief": 1, "plausibility": 1}
    assert kb.decide({"a": True}) == {"f": None, "h": None}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("output h: probability prior 0.5\nrule: if true then h ls 2 ln 3", "2:20: .*both above"),
        ("output h: probability prior 1", "strictly between"),
        ("output f: evidence over a, b\nrule: if true then f is a mass 0.6, f is b", "2:1: .*1.6"),
        ("output n: chance of a, b\n  prior 0.5, 0.4", "2:3: .*sum to 0.9"),
        ("output n: chance of a given n\n  when a: 1", "depend on each other"),
        ("output n: chance of a, b", "has no row"),
        ("input x: number\n  term t = triangle(3, 2, 1)", "2:12: .*in order"),
        (TIP + "rule: if food is hihg then tip is cheap", "did you mean 'high'"),
        (TIP + "output ok: bool\nrule: if food is high then ok", r"\(food is high\) > 0.5"),
    ],
)
def test_a_mistake_is_reported_at_its_place(text, message):
    with pytest.raises(zhice.KnowledgeError, match=message):
        zhice.parse(text)


def test_a_dense_network_is_refused():
    roots = "".join(f"input r{n}: chance of a, b prior 0.5, 0.5\n" for n in range(40))
    pairs = [(i, j) for i in range(40) for j in range(i)]
    links = (f"output c{i}_{j}: chance of a given r{i}, r{j} otherwise: 1\n" for i, j in pairs)
    with pytest.raises(zhice.LimitError, match="too dense"):
        zhice.parse(roots + "".join(links))


def test_much_evidence_does_not_underflow():
    signs = ", ".join(f"s{n}" for n in range(601))
    kb = zhice.parse(
        f"output h: chance of a, b prior 0.5, 0.5\ninput {signs}: chance of a, b given h\n"
        "  when a: 0.99, 0.01\n  when b: 0.01, 0.99"
    )
    assert prod([0.01 * 0.99] * 300) == 0
    assert kb.decide({f"s{n}": "ab"[n % 2] for n in range(601)})["h"]["a"] == pytest.approx(0.99)


def test_singletons_are_averaged_by_their_strongest_rules():
    text = BOTH.replace("triangle(0, 5, 10)", "singleton(2)\n  term dear = singleton(7)")
    kb = zhice.parse(text + "\nrule: if food is not high then tip is dear")
    assert kb.decide({"service": 0.3, "food": 0.8})["tip"] == pytest.approx(0.8 * 2 + 0.2 * 7)
    with pytest.raises(zhice.KnowledgeError, match="centroid is of areas"):
        zhice.parse(text.replace("0..10", "0..10 method centroid"))


def test_a_height_may_follow_its_shape():
    kb = zhice.parse(BOTH.replace("low = ramp(0, 1)", "low = ramp(0, 1) * 0.5"))
    assert kb.decide({"service": 0.6, "food": 0})["fired"] == pytest.approx(0.3)


def test_a_rule_can_give_mass_to_all_but_one_value():
    kb = zhice.parse("output f: evidence over a, b, c\nrule: if true then f is not b mass 0.75")
    assert [bounds["plausibility"] for bounds in kb.decide({})["f"].values()] == [1, 0.25, 1]


ORE = "input rusty: bool\noutput ore: probability prior 0.1\nrule: if rusty then ore ls 9 ln 0.5"


def test_a_rule_says_when_it_acts_on_absent_evidence():
    kb = zhice.parse(ORE)
    assert "absent, which multiplies the odds by 0.5" in str(kb.explain({"rusty": False}))
    assert "absent" not in str(kb.explain({"rusty": True}))


def test_the_why_column_does_not_claim_absent_evidence(driver):
    rows = pl.DataFrame({"rusty": [True, False] * 10})
    met, absent = zhice.parse(ORE).decide_table(rows, explain=True)["why"][:2]
    assert "as rusty" in met and "as the evidence is against rusty" in absent


# Each `value` is unknown where `a` is yes and x is 1, and known where `a` is no and x is 0.
UNKNOWNS = {
    "no rule for f fires": "derived f: fuzzy\n  term t = 1\n"
    "rule: if x < 1 then f is t\nlet value = f",
    "the evidence on f is in total conflict": "derived f: evidence over p, q\n"
    "rule: if true then f is p\nrule: if x > 0 then f is q\nlet value = belief(f is p)",
    "the evidence is impossible": "input a: chance of yes, no prior 0, 1\n"
    "let value = probability(a is no)",
}


@pytest.mark.parametrize("cause", UNKNOWNS)
def test_an_unknown_passes_through_a_let_and_a_required_output_names_its_cause(driver, cause):
    text = f"input x: number\n{UNKNOWNS[cause]}\nlet high = value > 0.5\n"
    text += "rule: if high then h cf 0.5\noutput h: certainty"
    kb = zhice.parse(text)
    rows = pl.DataFrame({"x": [1, 0] * 10, "a": ["yes", "no"] * 10}).select(list(kb.inputs))
    assert kb.decide_table(rows)["h"].to_list() == [None, 0.5] * 10
    kb, message = zhice.parse(text + " required"), f"h is required, and is unknown: {cause}"
    with pytest.raises(zhice.CaseError, match=message):
        kb.decide(rows.row(0, named=True))
    assert kb.decide_table(rows, problems="column")["problem"].to_list() == [message, None] * 10


def test_a_missing_input_is_blamed_through_another_calculus():
    kb = zhice.parse(BOTH + "\noutput h: certainty\nrule: if tip > 3 then h")
    assert "food is missing" in kb.explain({"service": 1}, "h").text
