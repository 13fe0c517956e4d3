from fractions import Fraction
from itertools import product

import pytest

from zhice.fuzzy.norms import HAMACHER, s_norm


def test_the_hamacher_sum_is_accurate_at_both_ends():
    near = [0.0, 1e-20, 0.3, 0.49, 1 - 2**-52, 1 - 3 * 2**-53, 1 - 2**-53, 1.0]
    for a, b in product(map(Fraction, near), repeat=2):
        exact = (a + b - 2 * a * b) / (1 - a * b) if a * b < 1 else 1
        assert s_norm(float(a), float(b), HAMACHER) == pytest.approx(float(exact), 1e-14, 0)
