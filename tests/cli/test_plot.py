from xml.etree import ElementTree

import pytest

from zhice import examples

PUMP = examples.find("pump").folder / "pump.kb"


@pytest.mark.parametrize(
    ("words", "label"),
    [
        ("", "rough"),
        ("urgency --set vibration=1 --set temperature=20", "centroid 13"),
        ("urgency --surface vibration temperature", "temperature"),
        ("urgency --surface vibration --set temperature=80", "vibration"),
    ],
)
def test_each_picture_is_svg_with_its_labels(cli, words, label):
    assert label in "".join(
        ElementTree.fromstring(cli("plot", PUMP, *words.split()).out).itertext()
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [("urgncy", "did you mean"), ("action", "no shape"), ("--surface vibration", "--set")],
)
def test_what_cannot_be_drawn_says_why(cli, words, cause):
    status, _, err = cli("plot", PUMP, *words.split())
    assert status == 2 and cause in err
