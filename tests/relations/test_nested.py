"""Negations, aggregates and equations that read the values of the conditions around them."""

import random

import pytest

import zhice
from zhice.relations import forward
from zhice.relations.clauses import Atom, plan

ROADS = """
relation road(a, b)
relation closes(place, time)
relation at(place, time)
rule: if at(?x, ?t) and road(?x, ?y) and ?t < 5 and {} then at(?y, ?t + 1)
"""
# Each with its meaning, given the times at which ?y closes and the time ?t.
CONDITIONS = {
    "not (closes(?y, ?c) and ?c <= ?t)": lambda cs, t: not any(c <= t for c in cs),
    "?u = ?t + 1 and not (closes(?y, ?c) and ?c < ?u)": lambda cs, t: all(c > t for c in cs),
    "count(closes(?y, ?c) and (?c < ?t or closes(?y, ?t))) < 2": (
        lambda cs, t: sum(c < t or t in cs for c in cs) < 2
    ),
    "sum(?c * ?t for closes(?y, ?c)) < 7": lambda cs, t: sum(cs) * t < 7,
    "min(?c for closes(?y, ?c) where ?c > ?t) > 2": (
        lambda cs, t: min((c for c in cs if c > t), default=0) > 2
    ),
}


@pytest.mark.parametrize("way", ["forward", "bulk", "backward", "mixed"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_value_that_only_the_recursion_finds(monkeypatch, condition, way):
    if way == "bulk":
        monkeypatch.setattr(forward, "SMALL", -1)
    rng, memory = random.Random(condition), zhice.parse(ROADS.format(condition)).memory()
    memory.add("at", [(0, 0), (1, 1)])
    facts = {"road": set(), "closes": set()}
    for _ in range(40):
        name, row = rng.choice(["road", "road", "closes"]), (rng.randrange(4), rng.randrange(5))
        (memory.remove if row in facts[name] else memory.add)(name, [row])
        facts[name] ^= {row}
        for x, t in (wanted := [(0, 0), (1, 1)]):
            for a, y in facts["road"]:
                times = [c for place, c in facts["closes"] if place == y]
                if a == x and t < 5 and CONDITIONS[condition](times, t):
                    wanted += {(y, t + 1)} - set(wanted)
        found = memory.query("at(?x, ?t)", chaining=way.replace("bulk", "forward"))
        assert sorted(found.rows()) == sorted(wanted)
    for goal in ("at(?x, ?t)", "at(2, 6)"):
        assert "#" not in str(memory.explain(goal))


def test_negating_the_recursion_itself_is_still_a_cycle():
    with pytest.raises(zhice.KnowledgeError, match="negation runs through a cycle"):
        zhice.parse(ROADS.format("not (at(?y, ?c) and ?c < ?t)"))


@pytest.mark.parametrize("test", ["?m == ?n + 1", "?n + 1 = ?m"])
def test_an_equation_is_a_join(test):
    relations = "relation p(x)\nrelation q(x)\nrelation r(m, n)\n"
    kb = zhice.parse(f"{relations}rule: if p(?m) and q(?n) and {test} then r(?m, ?n)")
    [clause] = [c for c in kb.rulebook.stratum_of["r"].each_clause() if c.rule]
    order = plan(clause.body)
    assert [c.relation for c in (order[0], order[-1]) if isinstance(c, Atom)] == ["q", "p"]
    memory = kb.memory()
    memory.add("p", [(2,), (1.1,), ("a",), (10**13,)])
    memory.add("q", [(1,), (0.1,), ("a",), (10**13,)])
    assert sorted(memory.facts("r")) == [(1.1, 0.1), (2, 1)]
    assert list(memory.query("q(?n) and ?m = ?n + 10 and q(?m - 10) and ?n < 1")) == [
        {"n": 0.1, "m": 10.1}
    ]
