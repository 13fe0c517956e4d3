from random import Random

import numpy as np
import pytest

from zhice import ZhiceError, fuzzy


def test_a_set_includes_those_that_are_nowhere_higher():
    a, b = [0.3, 0.8, 0.6], [0.6, 0.4, 0.7]
    assert fuzzy.includes(a, a) and fuzzy.includes(fuzzy.union(a, b), b)
    assert not fuzzy.includes(a, b) and not fuzzy.includes(fuzzy.intersection(a, b), a)
    assert fuzzy.includes(fuzzy.complement(fuzzy.complement([0.1])), [0.1])


@pytest.mark.parametrize(("norm", "join"), [("min", np.minimum), ("product", np.multiply)])
def test_composition_takes_the_best_path(norm, join):
    random = Random(0)
    r, s = ([[random.random() for _ in range(n + 1)] for _ in range(n)] for n in (2, 3))
    expected = join(np.array(r)[:, :, None], np.array(s)).max(axis=1)
    assert fuzzy.compose(r, s, norm=norm) == expected.tolist()
    with pytest.raises(ZhiceError, match="universes differ"):
        fuzzy.compose(s, r)


def test_the_keys_of_a_dict_do_not_pass_for_degrees():
    with pytest.raises(ZhiceError, match="list of degrees"):
        fuzzy.complement({0: 0.3, 1: 0.8})
    with pytest.raises(ZhiceError, match="list of degrees"):
        fuzzy.image([1], [{0: 0.3, 1: 0.8}])


def test_a_shape_takes_its_corners_as_a_list():
    wedge = fuzzy.Membership("triangle", [0, 0, 6])
    assert fuzzy.Defuzzifier([wedge], (0, 10))(1.0) == pytest.approx(2)
