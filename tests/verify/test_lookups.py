import pytest

import zhice
from zhice.consult import Consultation
from zhice.errors import CaseError
from zhice.verify import check, diff, reach

RATES = """\
relation sanctioned(country: text)
relation rate(grade: text, apr: number)
fact sanctioned(KP)
fact sanctioned(IR)
fact rate(A, 5)
fact rate(B, 8)
input country: text
input grade: one of A, B
output refer: bool
output price: number
rule: if sanctioned(country) then refer
rule: if true then price = rate(grade).apr
"""
TWICE = RATES + "fact rate(B, 9)\n"
ORDER = """\
input lines: table(item: text, qty: integer in 1..99, kg: number in 0..50, cold: bool, due: date)
output heavy: bool
rule: if sum(qty * kg for lines where item != "pallet") > 100 then heavy
"""


def changes(old, new):
    return [(d.code, d.name, d.case) for d in diff(zhice.parse(old), zhice.parse(new))]


def test_a_policy_is_proved_or_refuted_from_the_facts():
    policies = 'assert price <= 8\nassert refer -> country == "KP"\n'
    (finding,) = check(zhice.parse(RATES + policies))
    assert (finding.code, finding.case["country"]) == ("assert", "IR")


def test_a_key_with_no_fact_is_a_gap():
    (finding,) = check(zhice.parse(RATES.replace("A, B", "A, B, C")))
    assert (finding.code, finding.case["grade"]) == ("gap", "C")


def test_two_versions_are_compared_by_their_facts():
    assert changes(RATES, RATES + "fact rate(Z, 1)\n") == []
    assert changes(RATES, RATES.replace("fact sanctioned(IR)\n", "")) == [
        ("differs", "refer", {"country": "IR", "grade": "A"})
    ]


def test_a_key_of_several_facts_is_reported_and_stops_nothing():
    kb = zhice.parse(TWICE)
    (finding,) = check(kb)
    assert (finding.code, finding.span.line) == ("gap", 12)
    with pytest.raises(CaseError, match="several facts"):
        kb.decide(finding.case)
    assert changes(RATES, TWICE) == [("differs", "problem", finding.case)]
    assert changes(TWICE, TWICE) == []
    assert not reach(kb, {"grade": "A"}, "price > 6").ways
    talk = Consultation(kb, {"country": "CN"})
    talk.answer("A")
    assert talk.result() == {"refer": False, "price": 5}


def test_a_sheet_beside_a_lookup(write):
    write("t.csv", "price,band\n< 6,low\n>= 6,high\n")
    text = RATES + 'output band: one of low, high\ntable "t.csv" gives band\n'
    assert check(zhice.load(write("a.kb", text))) == []


def test_a_case_with_rows_of_its_own():
    kb = zhice.parse(ORDER + "assert not heavy\n")
    (finding,) = check(kb)
    assert finding.code == "assert" and kb.decide(finding.case) == {"heavy": True}
    assert kb.decide(reach(kb, {"lines": []}, "heavy").ways[0].case) == {"heavy": True}
    assert changes(ORDER, ORDER.replace("if sum", "if true and sum")) == []
    other = ORDER.replace("qty * kg", "kg")
    ((code, _, case),) = changes(ORDER, other)
    assert code == "differs" and zhice.parse(other).decide(case) != kb.decide(case)


@pytest.mark.parametrize("total", ["max(kg for lines)", "sum(qty / kg for lines)"])
def test_rows_that_leave_a_total_unknown_are_a_gap(total):
    kb = zhice.parse(f"{ORDER}output most: number\nrule: if true then most = {total}\n")
    (finding,) = check(kb)
    assert finding.code == "gap" and kb.decide(finding.case)["most"] is None
