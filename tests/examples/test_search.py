import pytest

ANSWERS = {
    "eight-puzzle": [
        "Solution: up, left, down, right;",
        "283/164/7_5: 4 tiles misplaced, Manhattan distance 5",
        "right; 5 moves",
    ],
    "monkey": [
        "As a state space: 4 moves",
        "By key operators: go to b, push to c, climb, grasp",
        "to holds(bananas): 4 moves",
    ],
    "switching": ["to earthed(line): 4 moves", "and supplied(line): 5 moves"],
    "coins": ["From THT to TTT: 3 moves", "From THT to HHH: no path"],
    "hanoi": [
        "27 states: 7 moves",
        "reduction: 7 moves",
        "\n  ├─ ✓ (111→122)",
        "\n  ├─ ✓ (122→322)",
        "\n  └─ ✓ (322→333)",
    ],
    "ao-star": ["solved at cost 5"],
    "split-coins": ["The second player wins"],
    "tic-tac-toe": ["6 - 4 = 2", "Perfect play: draw"],
    "alpha-beta": ["The value is 5, and the leaves read are 3, 5, 6, 2, 1\n"],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_the_textbook_answers(cli, name):
    run = cli("demo", name)
    assert run.status == 0
    assert [answer for answer in ANSWERS[name] if answer not in run.out] == []


@pytest.mark.parametrize(
    ("name", "nodes"),
    [("and-or-tree", "1 2 4 t2 3 t1 5 t3 " * 2), ("ao-star", "n0 n4 n8 n5 n7 n8")],
)
def test_the_solution_graphs(cli, name, nodes):
    lines = cli("demo", name).out.splitlines()
    assert [line.split()[-1] for line in lines if "✓" in line] == nodes.split()


def test_a_copy_can_be_changed(cli, tmp_path):
    cli("demo", "alpha-beta", "--copy", tmp_path)
    for text, status, shown in [
        ("tree = [[1, 2], [7, 9]]", 0, "The value is 7"),
        ("tree = [[1, 'x']]", 2, "the leaf 1.2 is 'x'"),
        ("tree = 3", 2, "`tree` is absent, or not"),
        ("tree = [", 2, "problem.toml"),
    ]:
        (tmp_path / "problem.toml").write_text(text)
        run = cli("demo", "alpha-beta", "--from", tmp_path)
        assert run.status == status and shown in run.out + run.err
