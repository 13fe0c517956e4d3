from itertools import product
from random import Random

import pytest

from zhice import KnowledgeBase, examples
from zhice.errors import ZhiceError
from zhice.learn import VersionSpace, eliminate_candidates

VALUES = {"a": "pq", "b": "pqr", "c": "pq", "d": "pqr"}
CASES = [dict(zip(VALUES, row, strict=True)) for row in product(*VALUES.values())]
HYPOTHESES = [
    frozenset((name, value) for name, value in zip(VALUES, row, strict=True) if value != "?")
    for row in product(*(values + "?" for values in VALUES.values()))
]


@pytest.mark.parametrize("seed", range(30))
def test_the_bounds_are_those_of_listing_every_hypothesis(seed):
    random, space, left = Random(seed), VersionSpace(VALUES), HYPOTHESES
    concept = random.choice([h for h in HYPOTHESES if len(h) <= 2])
    for case in random.sample(CASES, 10):
        space.add(case, verdict := concept <= case.items())
        left = [h for h in left if (h <= case.items()) == verdict]
        assert space.general == {h for h in left if not any(other < h for other in left)}
    for case in CASES if space.specific is not None else ():
        votes = {h <= case.items() for h in left}
        assert space.classify(case) == (votes.pop() if len(votes) == 1 else None)


def test_a_disjunction_collapses_the_space_at_a_named_row(write):
    table = write("t.csv", "a,y\np,yes\nq,yes\nr,no\n")
    with pytest.raises(ZhiceError, match="row 3: no single conjunction"):
        eliminate_candidates(table, "y")


def test_the_base_answers_where_all_hypotheses_agree():
    concept = eliminate_candidates(examples.find("sport").folder / "days.csv", "sport")
    assert concept.space.specific == {("sky", "sunny"), ("air", "warm"), ("wind", "strong")}
    assert concept.space.general == {frozenset([p]) for p in [("sky", "sunny"), ("air", "warm")]}
    days = ["sunny warm strong", "rainy cold light", "sunny warm light"]
    kb = KnowledgeBase(concept.statements)
    cases = [dict(zip(kb.inputs, day.split(), strict=True)) for day in days]
    assert [kb.decide(case)["sport"] for case in cases] == ["yes", "no", None]
