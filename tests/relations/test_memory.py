"""Deduction, frames, networks, and the mistakes that users make."""

import json
from datetime import date

import polars as pl
import pytest

import zhice
from zhice import examples
from zhice.language import show_statements
from zhice.relations import networks

GRAPH = """
relation edge(a, b)
relation path(a, b)
rule base: if edge(?x, ?y) then path(?x, ?y)
rule step: if path(?x, ?y) and edge(?y, ?z) then path(?x, ?z)
"""
BIRDS = """
frame animal
  legs in 0..8 default 4
frame bird ako animal
  legs = 2
  moves default flying
frame swimmer ako animal
  moves default swimming
  age if added add seen(?self, ?value) if removed remove seen(?self, ?value)
frame penguin ako swimmer, bird
frame pingu isa penguin
relation seen(who, age)
"""


def rows(memory, goal, **options):
    return sorted(memory.query(goal, **options).rows())


@pytest.mark.parametrize(
    ("name", "goal", "wanted"),
    [
        ("brick", "weight(brick12, ?w) and colour(brick12, ?c)", [(4400, "red")]),
        ("toy-house", "supports(?a, ?b)", [("brick12", "wedge18")]),
        ("match", "winner(_, ?team)", [("north_school",)]),
        ("breaker", "standby(?d)", [("QF2",), ("QF3",), ("bus2",)]),
        ("restaurant", "serves(?a, ?b, ?c)", [("the waiter", "li", "noodles")]),
        ("owners", 'beneficial_owner(?p, "Jade Shipping", ?s)', [("Chen", 0.231)]),
        ("grid-fault", "suspect(?d) > 0 and stuck(?b)", [("line1", "CB2")]),
        ("grid-fault", "suspect(line1)", [(0.976,)]),
    ],
)
def test_worked_examples(cli, name, goal, wanted):
    path = examples.find(name).folder / f"{name}.kb"
    printed = show_statements(zhice.load(path).statements)
    memory = zhice.parse(printed, folder=path.parent).memory()
    assert rows(memory, goal) == rows(memory, goal, chaining="forward") == wanted
    assert cli("demo", name).status == 0


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("if edge(?x, ?y) and not path(?y, ?x) then path(?x, ?y)", "cycle: path → path"),
        ("if edge(?x, _) then path(?x, count(path(?x, _)))", r"aggregate \(count\) runs through"),
        ("if edge(?x, _) then path(?x, ?y)", r"nothing binds \?y"),
        ("if edge(?x, _) and not edge(?w, ?x) then path(?x, ?x)", r"nothing binds \?w"),
        ("if egde(?x, ?y) then path(?x, ?y)", "did you mean 'edge'"),
        ("if edge(?x) then path(?x, ?x)", "edge takes 2 arguments"),
        ("if edge(?x, ?y) and ?x > y then path(?x, ?x)", "a variable starts with"),
    ],
)
def test_mistakes(rule, message):
    with pytest.raises(zhice.KnowledgeError, match=message):
        zhice.parse(f"{GRAPH}rule: {rule}")


@pytest.mark.parametrize("chaining", ["auto", "forward", "backward"])
def test_a_runaway_rule_is_named(chaining):
    text = "relation n(x)\nfact n(0)\nrule up: if n(?x) then n(?x + 1)"
    memory = zhice.parse(text).memory(max_facts=500)
    with pytest.raises(zhice.LimitError, match="rule up went past the limit of 500"):
        memory.query("n(-1)", chaining=chaining)
    memory.remove("n", [(0,)])
    assert not memory.query("n(?x)")


def test_values_stay_apart_and_all_are_kept():
    memory = zhice.parse("relation v(x)\nrelation n(x)").memory()
    memory.add("v", [(1,), ("1",), (True,), (1.0,), (date(2026, 1, 31),)])
    assert [type(answer["x"]) for answer in memory.query("v(?x)")] == [int, str, bool, date]
    assert rows(memory, "v(?x) and ?x + 0.1 + 0.1 == 1.2") == [(1,)]
    memory.add("n", ((n,) for n in range(100_000)))
    assert rows(memory, "?c = count(n(_)) and ?s = sum(?x for n(?x))") == [(10**5, 4999950000)]
    with pytest.raises(zhice.ZhiceError, match="missing"):
        memory.add("v", [(2,), (None,)])
    assert not memory.query("v(2)")


def test_a_goal_touches_only_what_it_needs():
    memory = zhice.parse(GRAPH).memory(max_facts=20_000)
    memory.add("edge", [(n, (n + 1) % 5000) for n in range(5000)])
    assert len(memory.query("path(?x, ?y)", {"x": 7})) == 5000


def test_a_large_closure_is_maintained_and_explained():
    memory = zhice.parse(GRAPH).memory()
    memory.add("edge", pl.DataFrame({"a": range(2, 4002), "b": [n // 2 for n in range(2, 4002)]}))
    size = len(memory.query("path(?x, ?y)"))
    memory.remove("edge", [(4001, 2000)])
    assert len(memory.query("path(?x, ?y)")) == size - 11
    assert "edge(3, 1), stated" in str(memory.explain("path(3000, 1) and path(3, 1)"))
    with pytest.raises(zhice.ZhiceError, match="is derived"):
        memory.remove("path", [(4, 1)])


def test_wide_rows_and_long_joins():
    text = "relation w(a, b, c, d, e, f, g)\nrelation v(a, b, c, d, e, f, g)\n"
    text += "rule: if w(?a, ?b, ?c, ?d, ?e, ?f, ?g) and not w(?b, ?a, ?c, ?d, ?e, ?f, ?g)\n"
    memory = zhice.parse(text + " then v(?g, ?f, ?e, ?d, ?c, ?b, ?a)" + GRAPH).memory()
    memory.add("w", [(n, 0, n, n, n, n, 0) for n in range(4000)])
    assert len(memory.query("v(?a, ?b, ?c, ?d, ?e, ?f, ?g)")) == 3999
    assert memory.query("v(0, 7, 7, 7, 7, 0, 7)")
    memory.add("edge", [(n, n + 1) for n in range(30)])
    assert len(memory.query(" and ".join(f"edge(?v{n}, ?v{n + 1})" for n in range(25)))) == 6


def test_a_default_is_retracted_and_why_not_says_so():
    text = "relation bird(x)\nrelation odd(x)\nrelation flies(x)\nfact bird(tweety)\n"
    memory = zhice.parse(text + "rule: if bird(?x) and not odd(?x) then flies(?x)").memory()
    assert memory.query("flies(?x)")
    memory.add("odd", [("tweety",)])
    assert not memory.query("flies(?x)")
    assert "odd(tweety), stated" in str(memory.explain("flies(tweety)"))
    assert memory.hypotheses("flies", "bird(tweety)") == {"flies(tweety)": []}


def test_frames():
    memory = zhice.parse(BIRDS).memory()
    assert rows(memory, "moves(pingu, ?m) and legs(pingu, ?n)") == [("swimming", 2)]
    memory.add("isa", [("tweety", "bird")])
    assert rows(memory, "moves(tweety, ?m)") == [("flying",)]
    with pytest.raises(zhice.ZhiceError, match="cannot be 9"):
        memory.add("legs", [("tweety", 9)])
    for change, wanted in ((memory.add, [("pingu", 3)]), (memory.remove, [])):
        change("age", [("pingu", 3)])
        memory.run()
        assert memory.facts("seen") == wanted
    assert networks.best_frames(memory, {"legs": 2, "moves": "swimming"})[0].frame == "penguin"
    with pytest.raises(zhice.KnowledgeError, match="9 is not allowed"):
        zhice.parse(BIRDS.replace("legs = 2", "legs = 9"))


def test_partitions_and_turtle(write):
    text = "relation isa(a, b)\nrelation agent(a, b)\nfact isa(rex, dog)\nfact agent(1, 2.5)\n"
    text += "partition p: forall d (isa(d, dog) -> exists b (isa(b, bite) and agent(b, d)))"
    again = zhice.load(write("n.ttl", networks.to_turtle(zhice.parse(text).memory()))).memory()
    assert rows(again, "isa(?b, bite) and agent(?b, ?d)") == [("b of rex", "rex")]


def test_the_query_command(cli, write):
    kb, edges = write("g.kb", GRAPH), write("e.csv", "A;B\n1;2\n2;007\n")
    run = cli("query", kb, "path(1, ?y)", "--facts", f"edge={edges}", "--json")
    assert json.loads(run.out) == [{"y": 2}, {"y": "007"}]
    write("e.csv", "a,b\n1,\n")
    run = cli("query", kb, "path(1, ?y)", "--facts", f"edge={edges}")
    assert run.status == 2
    assert "row 1: b: the value is missing" in run.err
