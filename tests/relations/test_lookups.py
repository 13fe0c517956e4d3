"""Case rules that look facts up, and cases that bring rows of their own."""

import pickle

import polars as pl
import pytest

import zhice
from zhice import accel
from zhice.language import show_statements

LOANS = """
relation sanctioned(country: text) from "sanctions.csv"
relation rate(grade, apr)
fact rate(a, 0.05)
fact rate(c, 0.1)
fact rate(c, 0.2)
input country, grade: text
output apr: number
output refer: bool
rule: if true then apr = rate(grade).apr
rule: if sanctioned(country) and rate(_, _) then refer
"""
ORDERS = """
input lines: table(item: text, qty: integer, kg: number)
input most: number default 5
output kg: number
output heavy: bool
output n: integer
rule: if true then kg = sum(qty * kg for lines where item != "pallet"), n = count(lines)
rule: if any(kg > most for lines) then heavy
"""


@pytest.mark.parametrize("compiled", [False, True])
def test_lookups_on_both_drivers(write, monkeypatch, compiled):
    monkeypatch.setattr(accel, "pays", lambda _: compiled)
    write("sanctions.csv", "Country\nXX\n")
    kb = pickle.loads(pickle.dumps(zhice.load(write("loans.kb", LOANS))))
    cases = [("XX", "a"), ("YY", "b"), (None, None)] * 10
    wanted = [(0.05, True), (None, False), (None, None)] * 10
    frame = pl.DataFrame(cases, ["country", "grade"], orient="row")
    assert [tuple(kb.decide(case).values()) for case in frame.to_dicts()] == wanted
    assert kb.decide_table(frame).rows() == wanted
    assert "sanctioned" in str(kb.explain({"country": "XX", "grade": "a"}))
    with pytest.raises(zhice.CaseError, match="several facts of rate match c"):
        kb.decide({"grade": "c"})


def test_a_computed_argument_finds_its_fact():
    rules = "input n: number\noutput found: bool\nrule: if size(n * 0.1) then found"
    kb = zhice.parse(f"relation size(mm)\nfact size(0.3)\n{rules}")
    assert [kb.decide({"n": n})["found"] for n in (3, 4, None)] == [True, False, None]


def test_a_forgotten_list_clears_no_one():
    with pytest.raises(zhice.KnowledgeError, match="sanctioned has nothing to look up"):
        zhice.parse(LOANS.replace(' from "sanctions.csv"', ""))


def test_a_case_brings_rows_and_keeps_their_duplicates():
    kb = zhice.parse(show_statements(zhice.parse(ORDERS).statements))
    lines = [{"item": "bolt", "qty": 2, "kg": 1.5}, ("bolt", 2, 1.5), ("pallet", 1, 20)]
    assert kb.decide({"lines": lines}) == {"kg": 6, "heavy": True, "n": 3}
    assert kb.decide({"lines": []}) == {"kg": 0, "heavy": False, "n": 0}
    assert kb.decide({"lines": [("nut", None, 9)]}) == {"kg": None, "heavy": True, "n": 1}
    assert kb.decide({}) == {"kg": None, "heavy": None, "n": None}
    assert "kg" in str(kb.explain({"lines": lines}))
    with pytest.raises(zhice.CaseError, match="row 1, qty"):
        kb.decide({"lines": [("nut", "two", 1)]})
    nested = pl.DataFrame({"lines": [lines[:1], []]})
    assert kb.decide_table(nested, fixed={"most": 1})["kg"].to_list() == [3, 0]


def test_rows_from_a_second_table(cli, write):
    kb, cases = write("o.kb", ORDERS), write("cases.csv", "order,most\n1,\n2,\n3,\n")
    lines = write("lines.csv", "order,item,qty,kg\n1,bolt,2,1.5\n3,nut,x,1\n1,bolt,2,1.5\n")
    run = cli("decide", kb, cases, "--rows", f"lines={lines}")
    table = pl.read_csv(run.out.encode())
    assert (run.status, table["kg"].to_list()) == (1, [6, 0, None])
    assert "qty" in table["problem"][2]
    with pytest.raises(zhice.TableError, match="no case has the order 3"):
        zhice.load(kb).decide_table(pl.read_csv(cases)[:2], rows={"lines": pl.read_csv(lines)})


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("explain", [False, True])
def test_several_matches_are_the_problem_of_one_row(write, monkeypatch, compiled, explain):
    monkeypatch.setattr(accel, "pays", lambda _: compiled)
    write("sanctions.csv", "Country\nXX\n")
    kb = zhice.load(write("loans.kb", LOANS))
    frame = pl.DataFrame({"country": "XX", "grade": ["c", "a", "b"] * 20})
    problem = "several facts of rate match c, giving 0.1 and 0.2"
    wanted = [(None, None, problem), (0.05, True, None), (None, True, None)]
    for rows in (60, 1):
        found = kb.decide_table(frame[:rows], problems="column", explain=explain)
        assert found["apr", "refer", "problem"].rows() == (wanted * 20)[:rows]
    with pytest.raises(zhice.CaseError, match="row 0: several facts"):
        kb.decide_table(frame)


def test_several_matches_for_a_line_of_a_case(cli, write):
    prices = (
        "relation price(item, each)\nfact price(nut, 1)\nfact price(nut, 2)\nfact price(bolt, 3)"
    )
    rule = "output cost: number\nrule: if true then cost = sum(qty * price(item).each for lines)"
    kb, cases = write("o.kb", f"{ORDERS}{prices}\n{rule}"), write("c.csv", "id,most\n1,\n2,\n3,x\n")
    lines = write("lines.csv", "id,item,qty,kg\n1,nut,1,1\n2,bolt,2,1\n3,nut,1,1\n")
    rows = cli("decide", kb, cases, "--rows", f"lines={lines}", "--key", "id").out.splitlines()
    assert "several facts of price match nut" in rows[1]
    assert rows[2].endswith(",6,")
    assert "is not a number" in rows[3]
