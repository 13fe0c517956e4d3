import json
from xml.etree import ElementTree

import pytest

from zhice.explain import Edge, Explanation, Graph, Grid, Line, Series, Step, Table

HOSTILE = '<script>&"$x$\\N'
VIEWS = [
    Explanation("root", (Explanation(HOSTILE), Explanation("\x00"))),
    Table(["a"], [[HOSTILE]]),
    Grid([[HOSTILE, 1.5], [None, 2]]),
    Graph({"a": HOSTILE, "b": "<b>"}, [Edge("a", "b", "to")]),
    Series([Line(HOSTILE, [0, 1], [1, 2], "area")]),
]


@pytest.mark.parametrize("view", VIEWS)
def test_users_text_stays_text_in_every_form(view):
    picture = ElementTree.fromstring(view.to_svg())
    assert HOSTILE in "".join(picture.itertext())
    assert not [element for element in picture.iter() if "script" in element.tag]
    assert HOSTILE in str(Step("step", [view]))
    assert json.dumps(HOSTILE) in json.dumps(Step("step", [view]).to_dict())


def test_shared_parts_are_shown_once():
    node = Explanation("leaf")
    for level in range(30):
        node = Explanation(f"level {level}", (node, node))
    assert str(node).count("\n") == 60
    assert len(list(node.walk())) == 31


def test_an_arc_ties_the_branches_of_an_and():
    leaves = (Explanation("a"), Explanation("b"))
    assert "A16 16" in Explanation("all", leaves).to_svg()
    assert "A16 16" not in Explanation("any", leaves, join="or").to_svg()
