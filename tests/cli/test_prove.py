import json

import pytest

from zhice import examples

DOLPHINS = examples.find("dolphins").folder / "dolphins.kb"
LIARS = examples.find("liars").folder / "liars.kb"


@pytest.mark.parametrize(
    ("name", "text", "status", "word"),
    [
        ("a.kb", "axiom: P\ngoal: P or Q", 0, "Theorem"),
        ("a.kb", "axiom: P or Q\ngoal: P", 1, "CounterSatisfiable"),
        ("a.kb", "axiom: P and not P\ngoal: Q", 1, "ContradictoryAxioms"),
        ("a.kb", "axiom: P or Q\naxiom: not P or not Q", 0, "Satisfiable"),
        ("a.kb", "axiom: P and not P", 1, "Unsatisfiable"),
        ("a.kb", "axiom： ∀人（鸟（人）→ 飞（人））\naxiom: 鸟(甲)\ngoal: 飞(甲)", 0, "Theorem"),
        ("a.p", "cnf(a, axiom, p). cnf(b, negated_conjecture, ~p).", 0, "Unsatisfiable"),
        ("a.txt", "fof(a, conjecture, p => p).", 0, "Theorem"),
    ],
)
def test_the_status_line_and_the_exit_status(cli, write, name, text, status, word):
    run = cli("prove", write(name, text))
    assert (run.status, run.out.split("\n")[0]) == (status, f"% SZS status {word}")


@pytest.mark.parametrize(
    ("option", "shown"),
    [
        ("--tree", "└─ "),
        ("--tstp", "$false, inference(resolution"),
        ("--clauses", "Skolem functions  Dolphin(sk1) ∧ Clever(sk1)"),
        ("--herbrand=0", "universe to depth 0: {sk1}"),
        ("--compare", "ancestry-filtered"),
        ("--trace", "Take "),
        ("--deduce=natural", "[modus tollens]"),
        ("--strategy=unit", "□"),
    ],
)
def test_options(cli, option, shown):
    run = cli("prove", DOLPHINS, option)
    assert run.status == 0 and shown in run.out


def test_a_deduction_that_is_not_found_leaves_the_refutation(cli):
    run = cli("prove", DOLPHINS, "--deduce=forward")
    assert run.status == 0 and "□" in run.out and "found no proof" in run.err


def test_json_has_a_line_for_each_question(cli):
    honest, lying = map(json.loads, cli("prove", LIARS, "--json").out.splitlines())
    assert [answer["choices"] for answer in honest["answers"]] == [[{"who": "C"}]]
    assert len(lying["answers"]) == 2 and lying["all_answers"]


def test_one_goal_is_drawn(cli, tmp_path):
    picture = tmp_path / "proof.svg"
    assert cli("prove", LIARS, "--svg", picture).status == 2
    assert cli("prove", LIARS, "--svg", picture, "--goal", "honest").status == 0
    assert "Answer(C)" in picture.read_text()


def test_likely_slips_are_noted(cli, write):
    run = cli("prove", write("a.kb", "axiom: Man(x) -> Mortal(x)\ngoal: Mortel(a)"))
    assert "no quantifier binds x" in run.err and "did you mean 'Mortal'" in run.err


@pytest.mark.parametrize(
    ("name", "form"), [("a.kb", "goal: P({})"), ("a.p", "fof(a, axiom, p({})).")]
)
def test_a_term_nested_ten_thousand_deep_is_refused(cli, write, name, form):
    run = cli("prove", write(name, form.format("f(" * 10_000 + "a" + ")" * 10_000)))
    assert run.status == 2 and "nests deeper than the limit" in run.err


@pytest.mark.parametrize("option", ["--tree", "--tstp", "--json", "--clauses", "--deduce=natural"])
def test_nesting_up_to_the_limit_is_answered(cli, write, option):
    term, formula = "f(" * 990 + "a" + ")" * 990, "~ (q => " * 495 + "r" + ")" * 495
    text = f"fof(a, axiom, ![X]: p(X)). fof(b, axiom, {formula}). fof(c, conjecture, p({term}))."
    run = cli("prove", write("a.p", text), option)
    assert (run.status, run.err) == (0, "")


def test_a_file_with_nothing_to_prove(cli, write):
    run = cli("prove", write("a.kb", "input a: bool"))
    assert run.status == 2 and "nothing to prove" in run.err


def test_rows_of_tables_are_axioms_and_frames_are_named_as_left_out(cli, write):
    write("at.csv", "person,room\nzhang,302\n")
    base = write(
        "a.kb",
        'relation at(person: text, room: integer) from "at.csv"\nrelation mate(a, b)\n'
        "rule: if mate(?x, ?y) and at(?x, ?r) then at(?y, ?r)\n"
        "frame brick\n  colour default red\ngoal: at(li, 302)",
    )
    assert "CounterSatisfiable" in cli("prove", base).out
    mates = write("mates.csv", "a,b\nzhang,li\n")
    run = cli("prove", base, "--facts", f"mate={mates}")
    assert run.status == 0 and "row 1 of mate" in run.out and "the frame at line 4" in run.err


def test_a_verdict_names_the_rule_that_it_could_not_use(cli, write):
    base = "input a: bool\noutput b: bool\nrule unless: if not a then b\n"
    run = cli("prove", write("a.kb", base + "goal g: a or b\ngoal g: b -> b"), "--goal", "g")
    assert run.status == 1 and "status GaveUp" in run.out and "status Theorem" in run.out
    assert "it may depend on rule unless" in run.out
