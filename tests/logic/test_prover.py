import gc
import subprocess
import sys

import pytest

import zhice
from zhice import KnowledgeError, LimitError, ZhiceError, logic
from zhice.budget import Budget
from zhice.errors import Source
from zhice.language import parse_statements, show
from zhice.logic import Status, prove, prover
from zhice.logic.clause_form import clauses_of, fresh_for
from zhice.logic.instantiation import CaseAnalysis
from zhice.logic.relevance import without_pure
from zhice.logic.strategies import TEXTBOOK

# An order with no last element: consistent, but only an infinite model shows it.
ENDLESS = (
    "axiom: forall x (Less(x, s(x)) and not Less(x, x))",
    "axiom: forall x, y, z (Less(x, y) and Less(y, z) -> Less(x, z))",
)
ALL_FOUR = ("axiom: (P or Q) and (not P or Q) and (P or not Q)", "goal: P and Q")


def answers(result):
    return sorted(map(str, result.answers))


@pytest.mark.parametrize("strategy", [None, "breadth-first", "superposition"])
def test_two_pairs_never_cancel_at_once(problem, strategy):
    result = prove(problem("axiom: P or Q", "axiom: not P or not Q"), strategy=strategy)
    assert result.status == Status.SATISFIABLE
    assert bool(result.model.predicates["P"]) != bool(result.model.predicates["Q"])


def test_only_a_complete_strategy_says_that_a_goal_does_not_follow(problem):
    task = problem("axiom: P -> Q", "axiom: Q", "goal: P")
    said = {strategy.name: prove(task, strategy=strategy).status for strategy in TEXTBOOK}
    assert said.pop("breadth-first") == Status.COUNTER_SATISFIABLE
    assert set(said.values()) == {Status.GAVE_UP}


def test_unit_and_input_resolution_miss_what_the_others_prove(problem):
    rows = logic.compare_strategies(problem(*ALL_FOUR)).rows
    assert {name for name, status, _, _ in rows if status != "Theorem"} == {"unit", "input"}


def test_each_restriction_holds_in_its_proof(problem):
    task = problem("axiom: P and (P -> Q) and (Q and P -> R) and (R and Q -> S)", "goal: S")
    for strategy, holds in {
        "unit": lambda line: len(line.literals) == 1,
        "input": lambda line: line.given,
        "set-of-support": lambda line: line.cited or line.given is task.goal,
    }.items():
        lines = prove(task, strategy=strategy).proof.lines
        assert all(any(holds(lines[n - 1]) for n, _ in ln.cited) for ln in lines if ln.cited)


def test_a_countermodel_is_the_smallest(problem):
    result = prove(problem("axiom: forall x (f(x) != x and f(f(x)) != x)", "goal: P(a)"))
    assert (result.status, result.model.size) == (Status.COUNTER_SATISFIABLE, 3)


def test_saturation_settles_what_has_no_finite_model(problem):
    task = problem("axiom: forall x, y (s(x) != zero and (s(x) = s(y) -> x = y))", "goal: P")
    result = prove(task, budget=Budget(seconds=3))
    assert (result.status, result.model) == (Status.COUNTER_SATISFIABLE, None)


@pytest.mark.parametrize(
    ("budget", "status"),
    [
        (Budget(seconds=0.05), Status.TIMEOUT),
        (Budget(megabytes=0.2), Status.MEMORY_OUT),
        (Budget(count=200), Status.RESOURCE_OUT),
    ],
)
def test_each_limit_has_its_own_status(problem, budget, status):
    result = prove(problem(*ENDLESS, "goal: P"), budget=budget, strategy="breadth-first")
    assert (result.status, result.proof, result.model) == (status, None, None)


def test_dropping_a_clause_for_its_size_forfeits_completeness(problem):
    wide = ", ".join(["x"] * 70)
    task = problem(f"axiom: P(a) and forall x (P(x) -> P(f({wide})))", "goal: not P(b)")
    assert prove(task, strategy="superposition").status == Status.GAVE_UP


@pytest.mark.parametrize("goal", ["goal: Q", "goal: P(a)", "question: P(?x)"])
def test_contradictory_axioms_are_pointed_out(problem, goal):
    axioms = "axiom one: P(a) and R", "axiom two: R -> S", "axiom three: not S", "axiom idle: T"
    result = prove(problem(*axioms, goal))
    assert (result.status, result.answers) == (Status.CONTRADICTORY_AXIOMS, ())
    assert {given.name for given in result.proof.uses} == {"axiom one", "axiom two", "axiom three"}


def test_a_group_in_which_each_square_is_one_commutes(problem):
    laws = "m(m(x, y), z) = m(x, m(y, z)) and m(e, x) = x and m(x, x) = e"
    result = prove(problem(f"axiom: forall x, y, z ({laws})", "goal: m(a, b) = m(b, a)"))
    assert {"superpose", "rewrite"} <= {line.rule for line in result.proof.lines}


def test_a_closed_domain_is_settled_by_cases(problem):
    task = problem("axiom: forall x (x = a or x = b)", "goal: forall x (f(f(f(x))) = f(x))")
    fresh = fresh_for(task)
    engine = CaseAnalysis([clause for given in task.givens for clause in clauses_of(given, fresh)])
    proof = prover._checked(engine, next(filter(None, engine.run())))
    assert "equality" in {line.rule for line in proof.lines}


def test_a_model_is_checked_without_trying_every_choice_of_many_variables(problem):
    path = " and ".join(f"R(x{i}, x{i + 1})" for i in range(40))
    goal = f"goal: exists {', '.join(f'x{i}' for i in range(41))} ({path})"
    assert prove(problem("axiom: R(a, b)", goal)).model.size == 2


def test_a_large_base_is_first_narrowed_to_what_is_near_the_goal(problem):
    facts = [f"axiom: Next(c{i}, c{i + 1})" for i in range(1100)]
    rule = "axiom: forall x, y, z (Next(x, y) and Next(y, z) -> Skip(x, z))"
    assert prove(problem(*facts, rule, "goal: Skip(c500, c502)")).method.startswith("within")
    far = problem(*facts, rule, "goal: Skip(c1, c9)")
    assert prove(far, strategy="within-2").status == Status.GAVE_UP


def test_a_proof_with_a_term_too_large_to_write_is_refused(problem):
    ups, pairs = (
        ", ".join(f.format(i, i + 1) for i in range(40)) for f in ("?x{1}", "g(?x{0}, ?x{0})")
    )
    ys = ", ".join(f"?y{i}" for i in range(40))
    with pytest.raises(LimitError, match="the proof needs a term"):
        prove(problem(f"axiom: P({ups}, {pairs})", f"axiom: not P({ys}, {ys})"))


def test_several_answers_each_have_a_proof(problem):
    result = prove(problem("axiom: P(a, 1) and P(b, 2) and Q(c)", "question: P(?x, ?y)"))
    assert (answers(result), result.all_answers) == (["x = a, y = 1", "x = b, y = 2"], True)
    for answer in result.answers:
        assert answer.proof.lines[-1].literals == (
            (True, ("$answer", *answer.choices[0].values())),
        )


def test_a_disjunctive_answer_stands_only_while_no_definite_one_covers_it(problem):
    [either] = prove(problem("axiom: P(a) or P(b)", "question: P(?x)")).answers
    assert sorted(choice["x"] for choice in either.choices) == [("a",), ("b",)]
    more = problem("axiom: (P(a) or P(b)) and Q and (Q -> R) and (R -> P(a))", "question: P(?x)")
    for strategy in (None, "breadth-first"):
        assert answers(prove(more, strategy=strategy)) == ["x = a"]


def test_endless_answers_stop_at_the_number_asked_for(problem):
    result = prove(
        problem("axiom: N(0) and forall x (N(x) -> N(s(x)))", "question: N(?n)"), answers=3
    )
    assert (answers(result), result.all_answers) == (["n = 0", "n = s(0)", "n = s(s(0))"], False)


def test_an_answer_that_holds_of_anything_says_so(problem):
    assert answers(prove(problem("axiom: forall x (P(x))", "question: P(?n)"))) == [
        "n = y, for any y"
    ]


def test_a_question_with_no_answer(problem):
    result = prove(problem("axiom: P(a) or Q", "question: P(?x)"))
    assert (result.status, result.answers) == (Status.COUNTER_SATISFIABLE, ())


def test_naming_keeps_the_clauses_few(problem):
    pairs = " or ".join(f"A{i} and B{i}" for i in range(40))
    chain = " <-> ".join(f"P{i}" for i in range(40))
    assert len(logic.clauses_in(problem(f"axiom: {pairs}"))) < 100
    assert len(logic.clauses_in(problem(f"axiom: {chain}"))) < 400


def test_new_symbols_avoid_those_in_use(problem):
    task = problem("axiom: exists x (P(x))", "goal: P(sk1)")
    assert prove(task).status == Status.COUNTER_SATISFIABLE


def test_pure_literals_go_in_turn(problem):
    task = problem("axiom: (P or Q) and (not Q or R) and S and not S")
    kept = without_pure(clauses_of(task.axioms[0], fresh_for(task)))
    assert [logic.show_clause(clause.literals) for clause in kept] == ["S", "¬S"]


def test_the_herbrand_universe_and_base(problem):
    clauses = logic.clauses_in(problem("axiom: forall x (P(a) or Q(g(x, x)))"))
    assert [len(logic.herbrand_universe(clauses, depth)) for depth in range(4)] == [1, 2, 5, 26]
    base = [logic.show_term(atom) for atom in logic.herbrand_base(clauses, 1)]
    assert base == ["P(a)", "P(g(a, a))", "Q(a)", "Q(g(a, a))"]
    with pytest.raises(LimitError):
        logic.herbrand_universe(clauses, 9)


def test_facts_and_rules_without_not_are_axioms():
    text = (
        "relation mate(a, b)\nrelation at(person, room)\nrelation away(person)\n"
        'fact mate(zhang, "li")\nfact mate(li, at)\nfact at(zhang, 302)\n'
        "rule: if mate(?x, ?y) and at(room = ?r, person = ?x) then at(?y, ?r)\n"
        "rule absent: if mate(?x, _) and not at(?x, 1) then away(?x)\n"
        "question: at(?who, 302)\ngoal: away(zhang)"
    )
    notices = []
    statements, _ = parse_statements(Source("a.kb", text))
    rows = {"mate": [("li", "wu")], "at": [("he", 302.0)]}
    question, goal = logic.problems_in(statements, facts=rows, notice=notices.append)
    assert answers(prove(question)) == [f"who = {x}" for x in ("at", "he", "li", "wu", "zhang")]
    assert prove(goal).status == Status.GAVE_UP
    assert len(notices) == 1 and "rule absent" in notices[0]


def test_case_rules_are_axioms(problem):
    rules = "input a, b: bool", "output c: bool", "rule: if a is true or b then c"
    assert prove(problem(*rules, "goal: not c -> not a")).status == Status.THEOREM


def test_every_mistake_in_the_formulas_is_reported(problem):
    with pytest.raises(KnowledgeError) as caught:
        problem("axiom: P(a) and P(a, b)", "axiom: a < b", "axiom: forall x (x(a))", "goal: P(?x)")
    assert [found.span.line for found in caught.value.diagnostics] == [1, 2, 3, 4]


def test_statements_and_formulas_print_as_they_parse(problem):
    text = "axiom `a b`: forall x, y (not (P(x) or x != y) -> exists z (Q(z)) <-> (R -> S) -> T)"
    assert show(zhice.parse(text).statements[0]) == text
    formula = problem(text).axioms[0].formula
    assert problem(f"axiom: {logic.show_formula(formula)}").axioms[0].formula == formula


def test_a_misspelled_strategy(problem):
    with pytest.raises(ZhiceError, match="did you mean 'linear'"):
        prove(problem("goal: P"), strategy="liner")


def test_the_interpreter_is_left_as_it_was(problem, monkeypatch):
    monkeypatch.setattr("zhice.logic.limits.active_count", lambda: 1)
    before = sys.getrecursionlimit(), gc.isenabled()
    prove(problem(*ALL_FOUR))
    assert (sys.getrecursionlimit(), gc.isenabled()) == before


BESIDE_A_DEEP_THREAD = """
import gc, threading
from zhice.logic.limits import deep
down, go_on = threading.Event(), threading.Event()
def descend(depth):
    if depth == 3000:
        down.set(), go_on.wait()
    return depth < 3010 and descend(depth + 1)
with deep():
    threading.Thread(target=descend, args=[0]).start(), down.wait()
with deep():
    print(gc.isenabled())
go_on.set()
"""


def test_other_threads_keep_their_stack_and_their_collector():
    command = [sys.executable, "-c", BESIDE_A_DEEP_THREAD]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert (run.returncode, run.stdout, run.stderr) == (0, "True\n", "")


ADULTS = (
    "relation age(person, years)\nrelation adult(person)\nfact age(li, 30)\n"
    "rule grown: if age(?p, ?n) and ?n >= 18 then adult(?p)"
)


@pytest.mark.parametrize(
    ("base", "goal"),
    [
        (ADULTS, "adult(li)"),
        (f"{ADULTS}\naxiom: forall x (adult(x) -> Votes(x))", "Votes(li)"),
        ("input a, b: bool\nlet c = a and b\noutput d: bool\nrule: if c then d", "a and b -> d"),
        ("input a: bool\noutput risk: one of lo, hi\nrule: if a then risk is hi", "a -> risk = hi"),
        ("frame bird\n  legs = 2\nframe tweety isa bird", "legs(tweety, 2)"),
        ("relation suspect(device): certainty\nfact suspect(a) cf 1", "suspect(a)"),
    ],
)
def test_what_is_left_out_may_prove_the_goal(problem, base, goal):
    assert prove(problem(base, f"goal: {goal}")).status == Status.GAVE_UP


def test_what_is_left_out_matters_only_where_it_concludes_something(problem):
    assert prove(problem(ADULTS, "goal: age(wu, 30)")).status == Status.COUNTER_SATISFIABLE
    assert prove(problem(ADULTS, "question: age(?p, 30)")).all_answers
    some = prove(problem(ADULTS, "fact adult(wu)", "question: adult(?p)"))
    assert (answers(some), some.all_answers) == (["p = wu"], False)


def test_constants_are_those_that_a_query_sees(problem):
    person = "axiom: Cleared(110101199003071234)"
    assert prove(problem(person, "goal: Cleared(110101199003071235)")).model
    assert prove(problem(person, "goal: Cleared(110101199003071234)")).proof
    assert prove(problem("axiom: P(2)", "goal: P(2.0)")).proof
    rooms = 'relation at(who, room: text)\nfact at(li, "007")'
    assert prove(problem(rooms, "goal: at(li, 007) and at(who = li, room = 007)")).proof
    assert prove(problem(rooms, "goal: at(li, 7)")).model
