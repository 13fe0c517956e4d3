import io
import json
from xml.etree import ElementTree

import pytest

ROADS = "from,to,cost\nA,B,1.5\nB,C,2\nA,C,4\nC,D,1\nD,A,7\n"
MAP = "type octile\nheight 3\nwidth 4\nmap\n....\n.@@.\n..@.\n"


def answer(cli, *words):
    return json.loads(cli("search", *words, "--json").out)


def test_a_puzzle_with_its_steps_and_tree(cli, tmp_path):
    words = "puzzle", "283/1_4/765", "--goal", "123/8_4/765"
    assert answer(cli, *words)["actions"] == ["up", "left", "down", "right"]
    run = cli("search", *words, "--steps", "--svg", tmp_path / "tree.svg")
    assert run.status == 0 and run.out.count("OPEN") == 5
    assert "✓ 5. 123/8_4/765 (f=4)" in "".join(
        ElementTree.parse(tmp_path / "tree.svg").getroot().itertext()
    )


def test_no_path_and_a_limit_are_different_findings(cli):
    none, cut = cli("search", "puzzle", "213/456/78_"), cli("search", "hanoi", 5, "--nodes", 3)
    assert (none.status, cut.status) == (1, 1)
    assert none.out.startswith("no path") and cut.out.startswith("stopped at the count limit")


def test_comparing_strategies(cli):
    rows = {row["strategy"]: row for row in answer(cli, "hanoi", "--compare", "--depth", 6)}
    assert (rows["astar"]["cost"], rows["bounded-depth"]["stop"]) == (7, "depth limit")
    assert len(cli("search", "monkey", "--compare", "astar,beam").out.splitlines()) == 3


@pytest.mark.parametrize(
    "table",
    [
        ROADS,
        ROADS.replace("from,to,cost", "起点,终点,距离").encode("gbk"),
        ROADS.replace("from,to,cost", "town 1,town 2,km"),
        "Roads\n\n" + ROADS.replace(",", ";").replace(".", ","),
        "note,Distance,To,From\n,1.5,B,A\nx,2,C,B\n,4,C,A\n,1,D,C\n,7,A,D\n",
    ],
)
def test_routes_from_tables_as_people_save_them(cli, write, table):
    path = write("roads.csv", table)
    assert answer(cli, "route", path, "--from", "A", "--to", "D")["path"] == [*"ABCD"]
    assert answer(cli, "route", path, "--from", "D", "--to", "A", "--directed")["cost"] == 7
    assert answer(cli, "salesman", path)["cost"] == 11.5


@pytest.mark.parametrize(
    ("table", "length"),
    [
        ("town,x,y\nA,0,0\nB,3,4\nC,3,0\nD,0,4\n", 14),
        (",A,B,C\nA,0,1,9\nB,9,0,1\nC,1,9,0\n", 3),
        ("km,A,B,C\nA,,,\nB,2,,\nC,3,4,\n", 9),
    ],
)
def test_a_tour_of_points_or_of_a_square_table(cli, write, table, length):
    assert answer(cli, "salesman", write("t.csv", table))["cost"] == length


def test_places_that_look_alike_are_two_only_on_request(cli, write):
    words = "route", write("r.csv", ROADS + "d,A,1\n"), "--from", "A", "--to", "D"
    run = cli("search", *words)
    assert run.status == 2 and "'D' and 'd' look like one place" in run.err
    assert answer(cli, *words, "--exact-names")["cost"] == 4.5


@pytest.mark.parametrize("table", [ROADS + "B,A,9\n", "from,to,cost,One-way\nD,A,1,yes\n"])
def test_signs_of_one_way_roads_are_pointed_out(cli, write, table):
    words = "search", "route", write("r.csv", table), "--from", "A", "--to", "D"
    assert "see --directed" in cli(*words).err and not cli(*words, "--directed").err


@pytest.mark.parametrize(("estimate", "warned"), [(1.5, False), (9, True)])
def test_estimates_that_may_mislead_are_pointed_out(cli, write, estimate, warned):
    words = "route", write("r.csv", ROADS), "--from", "A", "--to", "D", "--estimates"
    run = cli("search", *words, write("h.csv", f"town,h\nB,{estimate}\n"))
    assert ("may not be the cheapest" in run.err) == warned


def test_estimates_are_checked(cli, write):
    words = "route", write("r.csv", ROADS), "--from", "A", "--to", "D", "--check-heuristic"
    run = cli("search", *words, "--estimates", write("h.csv", "town,h\nA,1\nB,9\n"))
    assert run.status == 1 and "h(B) = 9, but a goal is 3 away" in run.out


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ROADS.replace(",2\n", ",-2\n"), "row 2 under the header: cost: '-2' is outside"),
        (ROADS.replace(",2\n", ",\n"), "row 2 under the header: cost is empty"),
        (ROADS.partition("\n")[2], "has no header"),
        ("from,to,km,minutes\nA,D,1,2\n", "--columns"),
        ("id,from,to\n7,A,D\n", "--columns"),
        ("from,to,ID\nA,D,7\n", "--columns"),
        (",A,B,D\nA,0,2,0\nB,2,0,3\nD,0,3,0\n", "the 0 from A to D may mean no road"),
        ("from,to,cost\nA,2.0,1\n2,D,1\n", "look like one place"),
        ("from,to,cost\n", "has no rows"),
        (ROADS.replace("A", "Ab"), "there is no place 'A'"),
    ],
)
def test_bad_tables(cli, write, table, message):
    run = cli("search", "route", write("r.csv", table), "--from", "A", "--to", "D")
    assert run.status == 2 and message in run.err


def test_grids_and_scenarios(cli, write):
    words = "grid", write("a.map", MAP)
    for more in ([], ["--strategy", "breadth-first"], ["--four-way"]):
        assert answer(cli, *words, "--from", "1,2", "--to", "3,2", *more)["cost"] == 8
    assert "1,1 is blocked" in cli("search", *words, "--from", "1,1", "--to", "0,0").out
    trips = write("a.scen", "version 1\n0 a.map 4 3 0 0 3 0 3\n0 a.map 4 3 0 0 3 1 3.414\n")
    assert [d["scenario"] for d in answer(cli, *words, "--scenarios", trips)["differing"]] == [2]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("search puzle", "did you mean 'puzzle'"),
        ("search puzzle", "zhice search puzzle BOARD"),
        ("search hanoi many", "not a number of discs"),
        ("search hanoi --goal 222", "--goal does not apply"),
        ("search hanoi --seconds -1", "above 0"),
        ("search hanoi --compare astar,deep", "no strategy 'deep'"),
        ("play connect-four --moves 1111111", "move 7, '1', cannot be played"),
        ("play tic-tac-toe --depth 0 --best", "the depth is from 1"),
    ],
)
def test_mistakes(cli, words, message):
    run = cli(*words.split())
    assert run.status == 2 and message in run.err


@pytest.mark.parametrize(
    ("words", "typed", "shown"),
    [
        ("tic-tac-toe", "5 x 3 4 8 9", ["'x' is not a move", "A draw."]),
        ("tic-tac-toe --moves 1425", "9 undo", ["I play 6", "I win."]),
        ("tic-tac-toe --moves 15 --depth 1", "2 undo hint", ["I play 3", "not finished"]),
        ("split-coins --second", "2+4 2+1", ["I play 6+1", "You win."]),
        ("connect-four --depth 2", "1 1 1 quit", ["I play 1"]),
    ],
)
def test_playing(cli, monkeypatch, words, typed, shown):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed.replace(" ", "\n") + "\n"))
    run = cli("play", *words.split())
    assert run.status == 0 and all(text in run.out for text in shown), run.out


def test_the_best_move(cli):
    best = json.loads(cli("play", "connect-four", "--moves", "4455", "--json").out)
    assert best["move"] in "36" and best["plies"] == 3
    assert "cut-off" in cli("play", "tic-tac-toe", "--depth", 2, "--tree").out
