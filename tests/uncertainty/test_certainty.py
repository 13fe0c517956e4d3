from functools import reduce
from math import isnan
from random import Random

import pytest

from tests.decide.naive import combine
from zhice.uncertainty import combine_certainties


def test_it_is_the_pairwise_rule_in_any_order():
    random = Random(0)
    for _ in range(200):
        results = [random.uniform(-1, 1) for _ in range(random.randint(0, 5))]
        assert combine_certainties(sorted(results)) == pytest.approx(reduce(combine, results, 0))


def test_certain_against_certain_is_a_contradiction():
    assert isnan(combine_certainties([1, 0.3, -1]))
