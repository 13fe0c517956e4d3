from itertools import permutations
from random import Random

import pytest

from zhice.errors import ZhiceError
from zhice.learn import Casebook
from zhice.learn.mapping import carried, correspond, weight


@pytest.mark.parametrize("seed", range(20))
def test_the_map_is_the_best_of_all(seed):
    random = Random(seed)

    def facts(things):
        return {(random.choice("rs"), *random.choices(things, k=2)) for _ in range(8)}

    source, target = sorted(facts("abcde")), sorted(facts("vwxyz"))
    maps = (dict(zip("abcde", order, strict=True)) for order in permutations("vwxyz"))
    best = max(sum(carried(fact, things) in target for fact in source) for things in maps)
    found = correspond(source, target)
    assert (len(found.shared), found.complete) == (best, True)
    assert len(set(found.things.values())) == len(found.things)


def test_a_system_of_relations_outweighs_looks():
    cause = ("causes", ("presses", "a", "b"), ("moves", "b"))
    looks = [("red", "a"), ("round", "a"), ("big", "a")]
    target = [carried(cause, {"a": "x", "b": "y"}), *(carried(f, {"a": "y"}) for f in looks)]
    assert correspond([cause, *looks], target).things == {"a": "x", "b": "y"}
    assert weight(cause) > len(looks)


def test_a_problem_is_worked_only_once():
    book, calls = Casebook(), []
    for problem in ({"a": 1, "b": 2}, {"b": 2, "a": 1.0}):
        assert book.recall(problem, lambda p: calls.append(p) or {"sum": 3}) == {"sum": 3}
    assert (len(calls), book.recall({"a": 2})) == (1, None)


def test_numbers_follow_the_trend_and_the_rest_is_copied():
    book = Casebook()
    for area, town in [(40, "a"), (60, "a"), (90, "a"), (50, "b"), (75, "b")]:
        rent = 10 * area + 300 * (town == "b")
        book.keep({"area": area, "town": town}, {"rent": rent, "agent": town.upper()})
    solution = book.solve({"area": 70, "town": "b"})
    assert (solution.case.name, solution.answer) == ("case 5", {"rent": 1000, "agent": "B"})


def test_what_has_no_counterpart_is_not_claimed(tmp_path):
    book = Casebook()
    problem = [("feeds", "pump", "tank"), ("near", "tank", "valve")]
    book.keep(problem, [("stop", "pump"), ("close", "valve"), ("call", "fitter")])
    book.save(tmp_path / "book.json")
    book = Casebook.load(tmp_path / "book.json")
    assert book.solve([("feeds", "fan", "duct")]).answer == [("stop", "fan"), ("call", "fitter")]
    with pytest.raises(ZhiceError, match="anything in common"):
        book.solve([("likes", "li", "tea")])


def test_another_file_is_no_casebook(write):
    with pytest.raises(ZhiceError, match="cannot be read as a casebook"):
        Casebook.load(write("other.json", "[1]"))
