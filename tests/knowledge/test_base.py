import json
import pickle
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import zhice
from tests.decide.test_meaning import LOANS, SHOP
from zhice.knowledge import loading
from zhice.language import parser


def test_it_pickles_after_use_and_cannot_be_changed():
    kb = zhice.parse(LOANS)
    expected = kb.decide(SHOP)
    again = pickle.loads(pickle.dumps(kb))
    assert again.decide(SHOP) == expected
    assert str(again.explain(SHOP)) == str(kb.explain(SHOP))
    with pytest.raises(AttributeError):
        kb.plan = None
    with pytest.raises(TypeError):
        kb.inputs["income"] = None


def test_threads_share_one_base():
    kb = zhice.parse(LOANS)
    with ThreadPoolExecutor(8) as pool:
        limits = pool.map(lambda n: kb.decide(SHOP | {"income": n * 1e5})["limit"], range(1, 99))
    assert list(limits) == [n * 30000 for n in range(1, 99)]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"incme": 1}, "'incme' is not an input; did you mean 'income'"),
        ({"income": -1}, "income: -1 is outside 0..10000000"),
        ({"income": True}, "income: true is not a number"),
        ({"debt": float("inf")}, "not a finite number"),
        ({"debt": 10**400}, "not a finite number"),
        ({"sector": ["retail"]}, "is not text"),
        ({"defaulted": 2}, "is not yes or no"),
    ],
)
def test_a_bad_case_is_refused(case, message):
    with pytest.raises(zhice.CaseError, match=message):
        zhice.parse(LOANS).decide(case)


def test_extra_keys_can_be_ignored_and_the_case_is_left_alone():
    kb, case = zhice.parse(LOANS), defaultdict(int, SHOP | {"id": 1, "branch": 2})
    assert kb.decide(case, extra="ignore")["risk"] == "low"
    assert len(case) == 6


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_base_saved_on_windows(write, encoding):
    text = (zhice.examples.find("baoxiao").folder / "baoxiao.kb").read_text("utf-8")
    kb = zhice.load(write("报销.kb", text.replace("\n", "\r\n").encode(encoding)))
    assert kb.decide({"发票齐全": "否"})["结论"] == "退回"


def test_a_chain_5000_deep():
    rules = "".join(f"rule: if c{n} then c{n + 1}\n" for n in reversed(range(5000)))
    kb = pickle.loads(pickle.dumps(zhice.parse(f"input c0: bool\noutput c5000: bool\n{rules}")))
    assert kb.decide({"c0": True}) == {"c5000": True}
    assert kb.decide_table(pl.DataFrame({"c0": [False, None]}))["c5000"].to_list() == [False, None]
    tree = kb.explain({}, "c5000")
    assert tree.data["missing"] == ["c0"]
    assert len(str(tree)) < 3_000_000
    assert "c0 is missing" in json.dumps(tree.to_dict())


def test_long_sums_and_alternatives_are_not_deep():
    total = " + ".join(["x"] * 3000)
    wide = " or ".join(f"x == {n}" for n in range(3000))
    kb = zhice.parse(f"input x: number\noutput y: number\nrule: if {wide} then y = {total}")
    assert kb.decide({"x": 2999}) == {"y": 2999 * 3000}


@pytest.mark.parametrize(
    ("before", "after"),
    [("(", ")"), ("abs(", ")"), ("-", ""), ("x ^ ", ""), ("(", " * x + x > x and x or x)")],
)
def test_nesting_has_a_limit(before, after):
    def nested(depth):
        return f"input x: number\nlet y = {before * depth}x{after * depth}"

    for depth in (101, 50_000):
        with pytest.raises(zhice.KnowledgeError, match="deeper than the limit of 100"):
            zhice.parse(nested(depth))
    if "or" not in after:
        assert zhice.parse(nested(98)).explain({"x": 1}, "y").data["value"] == 1


def test_size_has_limits(write, monkeypatch):
    monkeypatch.setattr(loading, "MAX_BYTES", 2**20)
    monkeypatch.setattr(parser, "MAX_STATEMENTS", 100)
    with pytest.raises(zhice.LimitError, match="limit of 1 MB"):
        zhice.load(write("big.kb", "#" * 2**21))
    with pytest.raises(zhice.LimitError, match="limit of 100 statements"):
        zhice.parse("rule: if true then x\n" * 101)


def test_deciding_one_case_imports_nothing_heavy():
    program = f"""
import sys, zhice.cli.decide
zhice.parse({LOANS!r}).decide({{}})
print([name for name in ("numpy", "polars", "numba", "rich") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
