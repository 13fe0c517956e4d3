import pytest

from zhice import ZhiceError
from zhice.uncertainty import combine_evidence


@pytest.mark.parametrize("frame", [("line", "bus", "breaker"), (1, 2, 3)])
def test_one_hypothesis_needs_no_braces(frame):
    a, b, c = frame
    found = combine_evidence(frame, {(a, b): 0.6}, {b: 0.5, c: 0.3})
    assert found.belief(b) == found.belief({b}) == pytest.approx(0.5 / 0.82)
    assert found.plausibility(a) == pytest.approx(0.2 / 0.82)
    with pytest.raises(ZhiceError, match="not among"):
        found.belief({"bsu"})
