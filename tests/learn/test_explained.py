from random import Random

import pytest

import zhice
from zhice.errors import ZhiceError
from zhice.language import show
from zhice.learn import generalise

THEORY = """
relation edge(a, b)
relation size(a, n: number)
relation tag(a, word)
relation path(a, b)
relation double(a, n: number)
relation marked(a, word)
relation good(a)
rule: if edge(?x, ?y) then path(?x, ?y)
rule: if edge(?x, ?y) and path(?y, ?z) then path(?x, ?z)
rule: if size(?x, ?n) then double(?x, ?n * 2)
rule: if tag(?x, ?w) or (edge(?x, _) and tag(_, ?w)) then marked(?x, ?w)
rule: if path(?x, ?y) and double(?y, ?n) and ?n > 5 and marked(?y, red) and not tag(?x, blue)
  then good(?x)
"""
CHAIN = "fact edge(1, 2)\nfact edge(2, 3)\nfact size(3, 4)\nfact tag(3, red)\n"


def test_the_rule_is_the_proof_without_the_example():
    found = generalise(zhice.parse(THEORY + CHAIN), "path(1, 3)")
    assert show(found.rule.condition) == "edge(?x, ?y) and edge(?y, ?z)"
    assert found.steps == 2


def test_an_operational_relation_is_not_unfolded():
    condition = show(generalise(zhice.parse(THEORY + CHAIN), "good(1)", ["path"]).rule.condition)
    assert "path(" in condition
    assert 'tag(?y, "red")' in condition


@pytest.mark.parametrize("seed", range(10))
def test_the_rule_covers_its_example_and_says_only_what_the_theory_does(seed):
    kb, random = zhice.parse(THEORY + CHAIN), Random(seed)
    theory, shortcut = kb.memory(), generalise(kb, "good(1)").shortcut.memory()
    assert shortcut.facts("good") == [(1,)]
    things = range(10, 40)
    facts = {
        "edge": [tuple(random.sample(things, 2)) for _ in range(40)],
        "size": [(thing, random.randrange(6)) for thing in things],
        "tag": [(thing, random.choice(["red", "red", "blue"])) for thing in things],
    }
    for memory in (theory, shortcut):
        for relation, rows in facts.items():
            memory.add(relation, rows)
    assert {(1,)} < set(shortcut.facts("good")) <= set(theory.facts("good"))


@pytest.mark.parametrize(
    ("example", "message"),
    [("good(3)", "does not explain"), ("good(?x)", "all its values"), ("edge(1, 2)", "no proof")],
)
def test_what_has_no_proof_is_refused(example, message):
    with pytest.raises(ZhiceError, match=message):
        generalise(zhice.parse(THEORY + CHAIN), example)
