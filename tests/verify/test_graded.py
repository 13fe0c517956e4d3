"""Calculi that the solver cannot see into: nothing false is found, and nothing false is proved."""

import pytest

import zhice
from zhice.consult import Consultation
from zhice.verify import check, diff, reach

TIP = """
input service: number in 0..10
  term poor = triangle(-1, 0, 5)
  term good = triangle(0, 10, 11)
output tip: fuzzy in 0..30
  term cheap = triangle(0, 5, 10)
  term fair = trapezoid(10, 14, 16, 20)
rule: if service is very poor then tip is cheap
rule: if service is good then tip is fair weight 0.8
"""
ORE = """
input rusty: probability prior 0.1
output ore: probability prior 0.03
rule: if rusty then ore ls 20 ln 0.5
"""
FAULT = """
input relay, alarm: bool
output fault: evidence over line, bus, breaker
rule: if relay then fault in {line, bus} mass 0.6
rule: if alarm then fault is bus mass 0.5, fault is breaker mass 0.3
"""
RAIN = """
output rain: chance of yes, no
  prior 0.2, 0.8
input wet: chance of yes, no given rain
  when yes: 0.9, 0.1
  when no: 0.3, 0.7
"""


@pytest.mark.parametrize(
    ("text", "edit", "case", "goal"),
    [
        (TIP, ("14, 16", "14, 17"), {"service": 1}, "tip > 12"),
        (ORE, ("ls 20", "ls 21"), {"rusty": 0.2}, "ore > 0.3"),
        (FAULT, ("0.3", "0.2"), {"relay": True, "alarm": False}, "belief(fault is bus) > 0.6"),
        (RAIN, ("0.3, 0.7", "0.4, 0.6"), {"wet": "no"}, "probability(rain is yes) > 0.4"),
    ],
)
def test_each_command(text, edit, case, goal, cli, write):
    kb, edited = zhice.parse(text), zhice.parse(text.replace(*edit))
    assert check(kb) == [] and diff(kb, zhice.parse(text)) == []
    (found,) = diff(kb, edited)
    assert kb.decide(found.case) != edited.decide(found.case)

    judge = zhice.parse(f"{text}output ok: bool\nrule: if {goal} then ok")
    assert (
        not judge.decide(case)["ok"]
        and judge.decide(reach(kb, case, goal, seconds=0.3).ways[0].case)["ok"]
    )
    (refuted,) = check(zhice.parse(f"{text}assert {goal}"))
    assert refuted.code == "assert" and judge.decide(refuted.case)["ok"] is False

    talk = Consultation(kb)
    while talk.question:
        assert talk.question.name in str(talk.why())
        talk.answer(case[talk.question.name])
    assert talk.result() == kb.decide(case)

    table = write("in.csv", "\n".join(",".join(map(str, row)) for row in (case, case.values())))
    old, new = write("old.kb", text), write("new.kb", text.replace(*edit))
    cli("decide", old, table, "-o", table.with_name("golden.csv"))
    assert cli("test", old, table.with_name("golden.csv")).status == 0
    changes = kb.decide(case) != edited.decide(case)
    assert cli("diff", old, new, table, "-o", table.with_name("out.csv")).status == changes


@pytest.mark.parametrize(
    "text",
    [
        TIP.replace("triangle(0, 10, 11)", "triangle(5, 10, 11)"),
        FAULT.replace("0.6", "1").replace("fault is bus mass 0.5, ", "").replace("0.3", "1"),
    ],
)
def test_a_case_in_which_no_rule_fires_or_all_conflict_is_a_gap(text):
    kb = zhice.parse(text)
    (gap,) = check(kb)
    assert gap.code == "gap" and list(kb.decide(gap.case).values()) == [None]
