import json

import pytest

import zhice
from tests.decide.test_meaning import LOANS, SHOP

KB = zhice.parse(LOANS)


def test_how_goes_from_the_rule_down_to_the_inputs():
    assert str(KB.explain(SHOP | {"debt": 45000}, "risk")).split("\n") == [
        "risk is high",
        '└─ ✓ if burden > 0.4 or sector in {"real estate"} then risk is high'
        " (rule stretched, line 17)",
        "   └─ ✓ burden > 0.4",
        "      └─ burden is 0.5, from debt / income",
        "         ├─ debt is 45000",
        "         └─ income is 90000",
    ]


def test_how_gives_the_because_text():
    assert "because: Credit policy 4.2" in str(KB.explain({"defaulted": True}, "risk"))


def test_the_full_trace_has_the_rules_that_did_not_decide():
    case = SHOP | {"defaulted": True, "debt": 80000}
    assert [rule.status for rule in KB.explain(case, "risk").children] == ["true"]
    full = KB.explain(case, "risk", full=True).children
    assert [rule.status for rule in full] == ["true", "true", "false"]
    assert full[1].text.endswith("but rule past_default comes first")


def test_why_not_gives_the_condition_that_stopped_each_rule():
    tree = KB.explain(SHOP | {"debt": 27000}, "risk", why_not="LOW")
    assert tree.text == "risk is not low"
    assert [(c.text, c.status) for c in tree.children[0].children] == [("burden <= 0.2", "false")]


def test_why_not_names_the_rule_that_overruled():
    tree = KB.explain(SHOP | {"sector": "real estate"}, "risk", why_not="low")
    assert tree.children[0].text.endswith("but rule stretched comes first")
    assert KB.explain(SHOP, "reasons", why_not="earlier default").children[0].status == "false"


def test_an_unknown_names_only_the_inputs_that_matter():
    tree = KB.explain(SHOP | {"defaulted": None}, "limit")
    assert tree.text == "limit is unknown: defaulted is missing"
    assert "no value for these numbers" in str(KB.explain(SHOP | {"income": 0}, "risk"))


def test_json_has_the_values_and_the_lines():
    tree = json.loads(json.dumps(KB.explain(SHOP | {"applied": "2026-02-03"}).to_dict()))
    score = tree["children"][3]
    assert (score["value"], score["children"][0]["line"]) == (15, 21)
    assert score["children"][0]["children"][0]["children"][0]["value"] == "2026-02-03"


def test_a_wrong_name_or_value_is_refused():
    with pytest.raises(zhice.CaseError, match="did you mean 'risk'"):
        KB.explain(SHOP, "rsk")
    with pytest.raises(zhice.CaseError, match="did you mean 'low'"):
        KB.explain(SHOP, "risk", why_not="loww")
