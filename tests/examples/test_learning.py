import pytest

import zhice
from zhice import examples
from zhice.errors import ZhiceError
from zhice.learn import learn_structure

ANSWERS = {
    "albino": [
        "Split on coat",
        "species    0.906",
        "coat       0.406",
        "eyes       0.607",
        "on eyes",
    ],
    "sport": ["if sky is sunny and air is warm and wind is strong then sport is yes"],
    "arch": [
        "must supports(left, top); must supports(right, top)",
        "must not touches(left, right)",
        "top is any block",
        "these are arches: first, gabled, gate\n",
    ],
    "cup": [
        "if grams(?x, ?g) and ?g < 500 and part(?x, ?h) and shape(?h, handle) and part(?x, ?b) and "
        "shape(?b, bottom) and flat(?b) and part(?x, ?c) and shape(?c, concavity) and faces(?c, up)"
    ],
    "atom": ["becomes orbits(electron, nucleus)"],
    "wine": ["Row 100 is really class_1\n  kind is class_1"],
}
SCENES = (examples.find("arch").folder / "arch.kb").read_text()


@pytest.mark.parametrize("name", ANSWERS)
def test_the_worked_answer(cli, name):
    run = cli("demo", name)
    assert run.status == 0
    for answer in ANSWERS[name]:
        assert answer in run.out


def test_a_class_with_no_common_parent_becomes_anything():
    kb = zhice.parse(SCENES.replace("kind(gabled, x, wedge)", "kind(gabled, x, plank)"))
    memory = learn_structure(kb, "arch").memory()
    assert sorted(memory.facts("arch")) == [("first",), ("gabled",), ("gate",)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("example(first, yes)", "example(first, no)", "first must be a yes"),
        ("fact kind(first, top, brick)", "", "top, which has no kind"),
        ("fact touches(closed, a, b)\nfact touches(closed, b, a)", "", "misjudges closed"),
    ],
)
def test_scenes_that_teach_nothing_sound_are_refused(old, new, message):
    with pytest.raises(ZhiceError, match=message):
        learn_structure(zhice.parse(SCENES.replace(old, new)), "arch")
