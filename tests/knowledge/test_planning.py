import json

import pytest

import zhice
from zhice import examples, search
from zhice.knowledge.planning import planning_problem

JUGS = """
relation jugs(big, small)
fact jugs(0, 0)
rule fill priority 9: if jugs(?b, ?s) then remove jugs(?b, ?s), add jugs(5, ?s)
rule empty: if jugs(?b, ?s) then remove jugs(?b, ?s), add jugs(?b, 0)
rule pour: if jugs(?b, ?s)
  then remove jugs(?b, ?s), add jugs(max(0, ?b + ?s - 3), min(3, ?b + ?s))
"""


def plan(name, goal):
    kb = zhice.load(examples.find(name).folder / f"{name}.kb")
    return search.breadth_first(planning_problem(kb, goal))


def test_the_monkey():
    actions = ["go(from = a, to = b)", "push(from = b, to = c)", "climb", "grasp(place = c)"]
    assert plan("monkey", "holds(bananas)").actions == actions


def test_switching_orders_obey_the_interlocks():
    def rules(goal):
        return [action.partition("(")[0] for action in plan("switching", goal).actions]

    assert rules("earthed(line)") == ["trip", "open_outlet", "open_selector", "earth_line"]
    transfer = ["close_coupler", "parallel", "release", "trip_coupler", "earth_bus"]
    assert rules("earthed(bus1) and supplied(line)") == transfer
    for unsafe in ("earthed(line) and supplied(line)", "earthed(?bus) and connected(?bus)"):
        assert plan("switching", unsafe).stop is search.Stop.EXHAUSTED


def test_any_match_may_fire_and_fire_again():
    found = search.breadth_first(planning_problem(zhice.parse(JUGS), "jugs(4, _)"))
    rules = [action.partition("(")[0] for action in found.actions]
    assert rules == ["fill", "pour", "empty", "pour", "fill", "pour"]


def test_added_facts_and_a_goal_that_holds_already():
    problem = planning_problem(zhice.parse(JUGS), "jugs(?b, _) and ?b > 6", {"jugs": [(7, 0)]})
    assert search.astar(problem).length == 0


def test_the_command(cli, write):
    path = write("jugs.kb", JUGS)
    assert json.loads(cli("search", path, "--goal", "jugs(4, _)", "--json").out)["length"] == 6
    none = cli("search", path, "--goal", "jugs(6, _)")
    assert none.status == 1 and none.out.startswith("no path")


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        (JUGS, [], "--goal"),
        (JUGS, ["--goal", "jug(4, _)"], "did you mean 'jugs'"),
        ("relation a(x)\nfact a(1)", ["--goal", "a(2)"], "needs productions"),
    ],
)
def test_mistakes(cli, write, text, words, message):
    run = cli("search", write("base.kb", text), *words)
    assert run.status == 2 and message in run.err


COUNTER = "relation n(v{})\nfact n(0)\nrule up: if n(?v) then remove n(?v), add n(?v + 4){}\n"
DOWN = "rule down: if n(?v) then remove n(?v), add n(?v - 7)"
DERIVED = "relation d(v)\nrule: if n(?v) then d(?v)\nrule: if d(0) then remove d(0), add n(1)"


@pytest.mark.parametrize(
    ("base", "goal", "length"),
    [
        (COUNTER.format("", ", halt"), "n(4)", 1),
        (COUNTER.format("", ", halt"), "n(8)", None),
        (COUNTER.format(": integer in 0..8", "") + DOWN, "n(1)", 3),
        (COUNTER.format(": integer in 0..7", "") + DOWN, "n(1)", None),
        (COUNTER.format(": integer in 0..7", "") + DERIVED, "n(1)", None),
    ],
)
def test_a_plan_does_only_what_a_run_could(base, goal, length):
    found = search.breadth_first(planning_problem(zhice.parse(base), goal))
    assert found.length == length and "disabled" not in str(found.explain())
