from math import isnan
from random import Random

import numpy as np
import pytest

from zhice.fuzzy import Defuzzifier, Membership, mamdani
from zhice.fuzzy.norms import BOUNDED, MINIMUM, PRODUCT, SUM


@pytest.mark.parametrize("method", mamdani.METHODS)
def test_exact_results_match_a_fine_grid_in_both_forms(method, monkeypatch):
    random, xs = Random(method), np.arange(0.00005, 10, 0.0001)
    for _ in range(25):
        corners = [sorted(random.sample(range(11), 2) * 2) for _ in range(4)]
        corners = [
            (a - random.randrange(3), b, c, d + random.randrange(3)) for a, b, c, d in corners
        ]
        strengths = [random.choice([0, random.random()]) for _ in range(3)] + [0.6]
        norm, join = random.choice([MINIMUM, PRODUCT]), random.choice([MINIMUM, SUM, BOUNDED])
        imply = np.minimum if norm == MINIMUM else np.multiply
        sets = [
            imply(w, np.interp(xs, c, [0, 1, 1, 0]))
            for w, c in zip(strengths, corners, strict=True)
        ]
        ys = (
            np.max(sets, 0)
            if join == MINIMUM
            else np.sum(sets, 0).clip(0, 1 if join == BOUNDED else 9)
        )
        top, half = xs[ys > ys.max() - 1e-9], abs(ys.cumsum() - ys.sum() / 2)
        expected = [
            xs @ ys / ys.sum(),
            xs[half < half.min() + 1e-6].mean(),
            top.mean(),
            top[0],
            top[-1],
        ]
        shapes = [Membership("trapezoid", c) for c in corners]
        crisp = Defuzzifier(
            shapes, (0, 10), implications=[norm] * 4, aggregation=join, method=method
        )
        (compiled,) = crisp.batch(*np.array([strengths]).T)
        with monkeypatch.context() as patch:
            patch.setattr(mamdani._defuzzify, "for_job", lambda _: mamdani._defuzzify.python)
            assert crisp.exact and crisp(*strengths) == pytest.approx(compiled, abs=1e-12)
        assert compiled == pytest.approx(expected[mamdani.METHODS.index(method)], abs=1e-3)


def test_a_narrow_curve_in_a_wide_range_is_not_missed():
    crisp = Defuzzifier([Membership("gaussian", (700.3, 0.01))], (0, 1000))
    assert crisp(0.5) == pytest.approx(700.3, abs=1e-3) and isnan(crisp(0))
