"""What frames and semantic networks pass down."""

import pytest

import zhice

BIRDS = """
relation can(thing, ability): inherited
relation winged(thing)
fact isa(tweety, canary)
fact ako(canary, bird)
fact ako(bird, animal)
fact can(canary, sing)
fact can(animal, breathe)
fact winged(bird)
rule: if winged(?x) then can(?x, fly)
"""
BRICKS = """
relation burnt(thing)
relation twin(a, b)
frame brick
  colour default red
  size default 1
frame clinker ako brick
frame b1 isa clinker
frame b2 isa brick
rule fired: if burnt(?x) then colour(?x, black)
rule: if twin(?a, ?b) and size(?a, ?s) then size(?b, ?s)
"""


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        ("x default 1\n  x default 2", "the slot 'x' is given twice"),
        ("x if needed y + 1\n  y if needed x - 1", "these slots need each other: x → y → x"),
    ],
)
def test_slots_that_cannot_be_settled(slots, message):
    with pytest.raises(zhice.KnowledgeError, match=message):
        zhice.parse(f"frame a\n  {slots}")


def test_an_inherited_relation_adds_up():
    memory = zhice.parse(BIRDS).memory()
    assert sorted(memory.query("can(tweety, ?a)").rows()) == [("breathe",), ("fly",), ("sing",)]
    assert "winged(bird), stated" in str(memory.explain("can(tweety, fly)"))
    memory.remove("ako", [("canary", "bird")])
    assert list(memory.query("can(tweety, ?a)")) == [{"a": "sing"}]


@pytest.mark.parametrize("burnt", ["b1", "clinker"])
def test_a_concluded_value_comes_before_a_default(burnt):
    memory = zhice.parse(BRICKS).memory()
    memory.add("burnt", [(burnt,)])
    assert list(memory.query("colour(b1, ?c)")) == [{"c": "black"}]
    assert list(memory.query("colour(b2, ?c)")) == [{"c": "red"}]
    assert "rule fired" in str(memory.explain("colour(b1, black)"))
    memory.remove("burnt", [(burnt,)])
    assert list(memory.query("colour(b1, ?c)")) == [{"c": "red"}]
