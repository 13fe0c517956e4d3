"""`zhice query` and `zhice run`, and the tables that they read."""

import pytest

import zhice

GRAPH = """
relation edge(a, b)
relation path(a, b)
fact edge(1, 2)
fact edge(2, 3)
rule base: if edge(?x, ?y) then path(?x, ?y)
rule step: if path(?x, ?y) and edge(?y, ?z) then path(?x, ?z)
"""
SHIPPING = """
relation order(id)
relation shipped(id)
fact order(1)
group rush off: ship
rule ship: if order(?id) then remove order(?id), add shipped(?id)
"""


def test_answers_as_a_table_a_count_and_an_explanation(cli, write, tmp_path):
    kb, out = write("g.kb", GRAPH), tmp_path / "out.csv"
    assert cli("query", kb, "path(1, ?y)", "-o", out, "--count").out == "2\n"
    assert out.read_text(encoding="utf-8-sig").split() == ["y", "2", "3"]
    assert "edge(2, 3), stated" in cli("query", kb, "path(1, 3)", "--explain").out


def test_a_drawing_and_turtle(cli, write, tmp_path):
    pytest.importorskip("rdflib")
    kb = write("g.kb", GRAPH + 'fact edge("<b>", true)')
    svg, turtle = tmp_path / "g.svg", tmp_path / "g.ttl"
    cli("query", kb, "--svg", svg, "--turtle", turtle)
    assert all(label in svg.read_text() for label in ("&lt;b&gt;", "true"))
    assert cli("query", turtle, "edge(?x, ?y) and edge(?y, ?z)", "--count").out == "1\n"


def test_run_shows_firings_and_facts(cli, write):
    shown = cli("run", write("s.kb", SHIPPING.replace(" off", ""))).out
    assert shown == "rule ship: remove order(1), add shipped(1)\nfact shipped(1)\n"


def test_the_host_switches_a_group():
    memory = zhice.parse(SHIPPING).memory()
    assert memory.run() == 0
    memory.switch("rush", True)
    assert memory.run() == 1
    memory.add("order", [(2,)])
    memory.switch("rush", False)
    assert memory.run() == 0


@pytest.mark.parametrize(
    ("cells", "kind"),
    [(["30", cell], "number") for cell in ("1200,5", "25.000", "$5", "１２", "n/a", "#DIV/0!")]
    + [(["2026-01-31", cell], "date") for cell in ("31/01/2026", "2026/2/1")],
)
def test_a_column_of_no_type_is_not_misread(write, cells, kind):
    table = write("p.csv", "k;v\n" + "".join(f"a;{cell}\n" for cell in cells))
    with pytest.raises(zhice.ZhiceError, match=f"row 2: v: .* declare the column as 'v: {kind}'"):
        zhice.load(write("p.kb", "relation p(k, v)"), facts={"p": table})


def test_codes_and_words_stay_text(cli, write):
    table = write("p.csv", "k,v,w\nNA,007,1.250\nFR,12,about 3\n")
    done = cli("query", write("p.kb", "relation p(k, v, w)"), "p(?k, ?v, ?w)", f"--facts=p={table}")
    assert done.out.split()[3:] == ["FR", "12", '"about', '3"', "NA", '"007"', "1.25"]
    assert "w has numbers and also text, such as 'about 3'" in done.err
