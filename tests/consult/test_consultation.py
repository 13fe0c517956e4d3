import json
import subprocess
import sys
from datetime import date
from random import Random

import pytest

import zhice
from tests.decide.random_bases import RandomBase, random_case
from tests.verify.small_bases import EVERY, VALUES, lines
from zhice import examples
from zhice.consult import Consultation
from zhice.errors import CaseError, ZhiceError

SPRING = examples.find("spring").folder / "spring.kb"
LOANS = examples.find("loans").folder / "loans.kb"


def hold(talk, case):
    while talk.question:
        talk.answer(case.get(talk.question.name))
    return list(talk.answers)


def test_the_spring_reaches_m6_and_no_answer_could_be_spared():
    kb = zhice.load(SPRING)
    case = {name: name in ("H1", "B1", "C1", "G") for name in kb.inputs}
    talk = Consultation(kb)
    assert hold(talk, case) == ["B1", "C1", "A11", "A12", "A2", "H1", "D", "G"]
    assert talk.result() == {"model": "M6"}
    assert all(kb.decide(talk.case | {name: None}) == {"model": None} for name in talk.case)


@pytest.mark.parametrize("seed", range(60))
def test_it_ends_as_decide_does_whatever_was_not_asked(seed):
    random = Random(seed)
    kb = zhice.parse(RandomBase(random).text + "\noutput always: bool")
    for _ in range(4):
        goals = random.choice([None, [random.choice(list(kb.outputs))]])
        talk, case = Consultation(kb, goals=goals), random_case(random)
        while talk.question:
            assert talk.question.name in str(talk.why())
            talk.answer(case[talk.question.name])
        for others in (case, {}, *(random_case(random) for _ in range(5))):
            decided = kb.decide(others | talk.case)
            assert talk.result() == {goal: decided[goal] for goal in talk.goals}


@pytest.mark.parametrize("seed", range(40))
def test_every_question_can_change_the_result(seed):
    random = Random(seed)
    kb = zhice.parse("\n".join(lines(random)))
    for case in random.sample(EVERY, 4):
        talk = Consultation(kb)
        while question := talk.question:
            rest = [c for c in EVERY if talk.case.items() <= c.items() and c[question.name] is None]
            assert any(
                kb.decide(other | {question.name: value}) != kb.decide(other)
                for other in rest
                for value in VALUES[question.name]
            )
            talk.answer(case[question.name])
        assert talk.result() == kb.decide(case)


def test_no_default_settles_an_input_that_was_not_asked():
    kb = zhice.parse("input vip: bool default false\noutput free: bool\nrule: if vip then free")
    talk = Consultation(kb)
    assert talk.question.name == "vip"
    assert "not settled" in str(talk.how("free"))
    with pytest.raises(CaseError, match="vip is still open"):
        talk.result()
    talk.answer(None)
    assert talk.result() == {"free": False}


def test_a_score_is_settled_as_soon_as_its_bounds_are():
    names = [f"f{n}" for n in range(40)]
    rules = "".join(f"rule: if {name} then s += {1 + n / 7}\n" for n, name in enumerate(names))
    head = f"input {', '.join(names)}: bool\nderived s: sum\noutput high: bool\n"
    kb = zhice.parse(f"{head}{rules}rule: if s >= 3 then high")
    assert hold(Consultation(kb), dict.fromkeys(names, True)) == names[:3]


def test_certainties():
    kb = zhice.parse("""
input fever, cough: certainty
input adult: bool
output cold: certainty
rule: if fever and cough and adult then cold cf 0.5
""")
    talk = Consultation(kb)
    talk.answer("no", certainty=0.6)
    assert (talk.case, talk.result()) == ({"fever": -0.6}, {"cold": 0.0})
    talk.undo()
    talk.answer("yes", certainty=0.8)
    talk.answer(0.9)
    with pytest.raises(CaseError, match="adult takes no certainty"):
        talk.answer("yes", certainty=0.5)
    talk.answer(True)
    assert talk.result() == {"cold": pytest.approx(0.4)}


def test_long_and_deep_bases():
    steps = "".join(f"rule: if c{n} then c{n + 1}\n" for n in range(3000))
    talk = Consultation(zhice.parse(f"input c0: bool\noutput c3000: bool\n{steps}"))
    assert len(list(talk.why().walk())) == 3002
    assert hold(talk, {"c0": True}) == ["c0"]
    rows = "".join(f"rule: if a == {n % 40} and b == {n // 40} then y = {n}\n" for n in range(2000))
    kb = zhice.parse(f"input a, b, c: integer\noutput y: number\n{rows}")
    assert hold(Consultation(kb), {"a": 3, "b": 7}) == ["a", "b"]
    assert hold(Consultation(kb), {"a": 41}) == ["a"]
    assert hold(Consultation(kb), {}) == ["a"]  # With no default, nothing can now give a value.


def test_why_names_the_rules_that_are_still_waiting():
    talk = Consultation(zhice.load(SPRING), {"B1": True, "C1": True, "A11": False, "D": False})
    texts = [node.text.split(" (")[0] for node in talk.why().walk()]
    assert texts == [
        "to find model",
        "if B and E and F and A and G then model is M3",
        "if E1 then E",
        "E1 is needed",
    ]


def test_saving_resuming_and_undoing(tmp_path):
    kb, path = zhice.load(LOANS), tmp_path / "talk.json"
    talk = Consultation(kb, {"applied": "2026-03-02"}, ["decision"])
    for answer in ("Retail", None, "2012-06-01"):
        talk.answer(answer)
    talk.save(path)
    again = Consultation.resume(kb, path)
    assert (again.case, again.goals, again.question) == (talk.case, talk.goals, talk.question)
    assert again.case["founded"] == date(2012, 6, 1)
    assert [again.undo() for _ in range(4)] == ["founded", "defaulted", "sector", None]
    assert again.case == {"applied": date(2026, 3, 2)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "saved in format 2"),
        ({"format": "x"}, "not a saved consultation"),
        ({"answers": [3]}, "damaged"),
        ({"answers": [{"name": "B2", "value": True}]}, "'B2' is not an input"),
        ({"answers": [{"name": "B1", "value": [1]}]}, "is not yes or no"),
    ],
)
def test_a_bad_save_is_refused(write, change, message):
    kb = zhice.load(SPRING)
    with pytest.raises(ZhiceError, match=f"talk.json: .*{message}"):
        Consultation.resume(kb, write("talk.json", json.dumps(Consultation(kb).to_dict() | change)))


def test_it_needs_no_heavy_library():
    script = (
        f"import sys, zhice, zhice.cli.consult as c; c.Consultation(zhice.load({str(SPRING)!r}))"
        ".question; print({'z3', 'numpy', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
