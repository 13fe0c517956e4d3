import polars as pl
import pytest

import zhice
from zhice import examples
from zhice.examples.decisions import EXAMPLES
from zhice.language.syntax import Rule


def worked(name):
    example, steps = examples.find(name), []
    example.work(example.folder, steps.append)
    return steps


def names(tree, kind):
    return [node.data["name"] for node in tree.walk() if node.kind == kind]


@pytest.mark.parametrize("name", [example.name for example in EXAMPLES])
def test_a_copy_works_as_the_original(name, cli, tmp_path):
    assert cli("demo", name, "--copy", tmp_path).status == 0
    original = cli("demo", name)
    assert (original.status, name in cli("demo").out) == (0, True)
    assert cli("demo", name, "--from", tmp_path) == original


def test_copying_never_replaces_a_changed_file(cli, write):
    path = write("chain.kb", "mine")
    assert (cli("demo", "chain", "--copy", path.parent).status, path.read_text()) == (2, "mine")


def test_chain():
    _, *forward, backward = worked("chain")
    assert [step.text.split()[1] for step in forward] == ["D", "A", "G"]
    assert names(backward.views[0], "conclusion") == ["G", "A", "D"]
    assert sorted(names(backward.views[0], "input")) == ["B", "C", "E"]


def test_tree():
    tree = worked("tree")[-1].views[0]
    assert (tree.status, names(tree, "input")) == ("true", list("IXFKLWZPQ"))


def test_spring():
    assert worked("spring")[-1].views[0].text == "model is M6"


def test_certainty():
    values = {
        n.data.get("name"): n.data.get("value") for n in worked("certainty")[-1].views[0].walk()
    }
    assert (values["E1"], values["H"]) == pytest.approx((0.4, 0.52457), abs=1e-5)


def test_loans():
    steps = worked("loans")
    assert "300 rows, 0 problems" in steps[0].text
    assert {row[0] for row in steps[1].views[0].rows} == {"approve", "refer", "decline", "unknown"}


def test_substation():
    actions = {row[0]: row[1] for row in worked("substation")[0].views[0].rows}
    assert actions["winding flashover"] == "isolate transformer"
    assert actions["inrush at switch-in"] == "test relays"


def test_baoxiao():
    rows = worked("baoxiao")[0].views[0].rows
    assert rows[0] == ["0001", "通过", "2366.00", ""]
    assert rows[2] == ["0003", "退回", "0.00", "返回后超过三个月"]


@pytest.mark.parametrize(("count", "missed"), [(1, 120), (2, 48), (3, 8), (4, 0)])
def test_mushroom_gives_the_published_counts(public_data, count, missed):
    statements = zhice.load(examples.find("mushroom").folder / "mushroom.kb").statements
    dropped = [s for s in statements if isinstance(s, Rule)][count:]
    kb = zhice.KnowledgeBase(s for s in statements if s not in dropped)
    table = pl.read_csv(public_data / "tables" / "mushroom.csv")
    said, truly = kb.decide_table(table)["poisonous"], table["class"] == "p"
    assert ((truly & ~said).sum(), (said & ~truly).sum(), said.null_count()) == (missed, 0, 0)
