from functools import reduce
from math import isnan
from random import Random

import pytest

from tests.decide.naive import combine
from zhice import ZhiceError
from zhice.uncertainty import belief_and_disbelief, combine_certainties


def test_it_is_the_pairwise_rule_in_any_order():
    random = Random(0)
    for _ in range(200):
        results = [random.uniform(-1, 1) for _ in range(random.randint(0, 5))]
        assert combine_certainties(sorted(results)) == pytest.approx(reduce(combine, results, 0))


def test_certain_against_certain_is_a_contradiction():
    assert isnan(combine_certainties([1, 0.3, -1]))


def test_belief_and_disbelief_are_shares_of_the_way_from_the_prior():
    assert belief_and_disbelief(0.8, 0.2) == pytest.approx((0.75, 0))
    assert belief_and_disbelief(0.05, 0.2) == pytest.approx((0, 0.75))
    assert [belief_and_disbelief(p, p) for p in (0, 0.2, 1)] == [(0, 1), (0, 0), (1, 0)]
    with pytest.raises(ZhiceError, match="between 0 and 1"):
        belief_and_disbelief(80, 0.2)
