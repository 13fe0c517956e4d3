import pytest

from zhice.examples.logic import EXAMPLES

ANSWERS = {
    "unify": ["{x = a, y = g(a), z = f(g(a))}", "x = f(a), u = g(y)}", "no unifier"],
    "course": ["Likes(wang, C)  [modus ponens]"],
    "propositional": [": R\nIt follows."],
    "resolvents": ["A resolvent: Q(a) ∨ R(y)", "A resolvent: Q(f(a)) ∨ R(b)"],
    "one-pair": ["The formulas are consistent"],
    "skolem": ["variables apart", "¬A(x, y) ∨ ¬B(y) ∨ D(x, sk1(x))", "It follows."],
    "happy": ["Happy(zhang)\nIt follows."],
    "dolphins": ["set-of-support     Theorem", "It follows."],
    "classroom": ["Answer: room = 302"],
    "liars": [": Honest(?who)\nAnswer: who = C\n  ", "Answer: who = A", "Answer: who = B"],
    "and-or-deduction": [
        "G  [matches the goal]",
        "Q(c)  [matches the goal]",
        "goal inconsistent: S(a) ∨ N(b) ∨ Q(c)\nIt does not follow",
        "Puddles  [meets the forward graph]",
    ],
}


@pytest.mark.parametrize("name", [example.name for example in EXAMPLES])
def test_the_answer(cli, name):
    run = cli("demo", name)
    assert run.status == 0
    assert [answer for answer in ANSWERS[name] if answer not in run.out] == []


def test_a_changed_copy_is_worked(cli, tmp_path):
    cli("demo", "classroom", "--copy", tmp_path)
    path = tmp_path / "classroom.kb"
    path.write_text(path.read_text().replace("302", "417"))
    assert "room = 417" in cli("demo", "classroom", "--from", tmp_path).out
