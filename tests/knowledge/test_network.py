from pathlib import Path
from xml.etree import ElementTree

import pytest

import zhice.examples
from zhice.knowledge.network import inference_network

DATA = Path(zhice.examples.__file__).parent / "data"
BASE = """
input a, b, `<c>`: number
let total = a + b
output x, y: bool
rule big: if total > 1 then x
rule: if `<c>` > 1 then y
"""


def arrows(kb, **options):
    return set(str(inference_network(kb, **options)).split("\n"))


def test_rules_stand_between_names():
    kb, sums = zhice.parse(BASE), {"a → total", "b → total"}
    assert arrows(kb, goal="x") == {*sums, "total → rule big", "rule big → x"}
    assert arrows(kb, rules=False) == {*sums, "total → x", "<c> → y"}
    with pytest.raises(zhice.ZhiceError, match="did you mean 'total'"):
        inference_network(kb, goal="totl")


def test_a_table_is_one_node():
    table = "table tariff.xlsx, Zones"
    found = arrows(zhice.load(DATA / "freight/freight.kb"), goal="zone")
    assert found == {"Parcel freight", f"country → {table}", f"{table} → zone"}


def test_relations():
    kb = zhice.parse("relation p(a)\nrelation q(a)\nrule r: if p(?x) then q(?x)")
    assert arrows(kb) == {"p(a) → rule r", "rule r → q(a)"}


def test_the_picture_keeps_names_as_text(cli, write, peer):
    peer("pygraphviz")
    run = cli("graph", write("a.kb", BASE))
    texts = {text.strip() for text in ElementTree.fromstring(run.out).itertext()}
    assert run.status == 0 and {"<c>", "rule big"} <= texts
