"""Seeded random problems, beside Z3 and E, and beside the statuses of public problems."""

import csv
import random
import re
import shutil
import subprocess
from collections import Counter
from itertools import product

import pytest

from benchmarks.logic import CORRECTIONS
from zhice import logic
from zhice.budget import Budget
from zhice.logic import Status, parse_tptp, prove, prover
from zhice.logic.formulas import Atom, Bind, Not
from zhice.logic.sat import Solver

PROVED = (Status.THEOREM, Status.CONTRADICTORY_AXIOMS, Status.UNSATISFIABLE)
REFUTED = (Status.COUNTER_SATISFIABLE, Status.SATISFIABLE)


@pytest.fixture(autouse=True)
def no_lingering(monkeypatch):
    monkeypatch.setattr(prover, "_EXTRA_SECONDS", 0.005)


def random_problem(seed):
    rng = random.Random(seed)
    functions, equality = rng.random() < 0.6, rng.choice([0, 0, 0.3, 0.9])

    def term(names, depth=2):
        if functions and depth and rng.random() < 0.35:
            inner = term(names, depth - 1)
            return f"f({inner})" if rng.random() < 0.7 else f"g({inner}, {term(names, 0)})"
        return rng.choice([*names, *names, "a", "b"])

    def formula(names, depth):
        roll = rng.random()
        if not depth or roll < 0.1:
            s, t = term(names), term(names)
            atom = rng.choice([f"p({s})", f"q({s})", f"r({s}, {t})"] * 4 + ["s", "$true", "$false"])
            return f"({s} = {t})" if rng.random() < equality else atom
        if roll < 0.25:
            return f"~ {formula(names, depth - 1)}"
        if roll < 0.55:
            name = rng.choice("XYZ")
            return f"({rng.choice('!!?')} [{name}] : {formula([*names, name], depth - 1)})"
        op = rng.choice(["&", "|", "=>", "=>", "<=>", "<~>", "<=", "~|", "~&"])
        return f"({formula(names, depth - 1)} {op} {formula(names, depth - 1)})"

    closure = "fof(few, axiom, ![X]: (X = a | b = X))." if rng.random() < 0.15 else ""
    roles = ["axiom"] * rng.randint(1, 5) + ["conjecture"]
    return closure + "\n".join(
        f"fof(f{i}, {r}, {formula([], rng.randint(2, 5))})." for i, r in enumerate(roles)
    )


def z3_proves(z3, problem):
    thing = z3.DeclareSort("Thing")

    def term(t, sort=thing):
        if isinstance(t, str):
            return z3.Const(t, thing)
        args = [term(arg) for arg in t[1:]]
        return (
            args[0] == args[1]
            if t[0] == "="
            else z3.Function(t[0], *[thing] * len(args), sort)(*args)
        )

    def formula(f):
        if isinstance(f, Atom):
            return term(f.term, z3.BoolSort())
        if isinstance(f, Not):
            return z3.Not(formula(f.body))
        if isinstance(f, Bind):
            quantify = z3.ForAll if f.op == "forall" else z3.Exists
            return quantify([term(name) for name in f.names], formula(f.body))
        join = {"and": z3.And, "or": z3.Or, "->": z3.Implies, "<->": lambda p, q: p == q}
        return join[f.op](*map(formula, f.parts))

    solver = z3.SimpleSolver()
    solver.set(timeout=100)
    solver.add(*(formula(a.formula) for a in problem.axioms), z3.Not(formula(problem.goal.formula)))
    return {"unsat": True, "sat": False}.get(str(solver.check()))


def test_every_strategy_agrees_with_z3(peer):
    z3, compared = peer("z3"), Counter()
    for seed in range(80):
        problem = parse_tptp(random_problem(seed))
        if (proved := z3_proves(z3, problem)) is None:
            continue
        for strategy in (None, *list(logic.STRATEGIES.values())[seed % 2 :: 2]):
            status = prove(problem, budget=Budget(count=150), strategy=strategy).status
            assert status not in (REFUTED if proved else PROVED), (seed, strategy)
            compared[proved] += status in PROVED + REFUTED
        tries = Budget(count=200)
        retold = [logic.and_or_deduction(problem, d, budget=tries) for d in ("backward", "both")]
        retold.append(logic.natural_deduction(problem, budget=tries))
        assert proved or not any(retold), seed
        compared["retold"] += any(retold)
    assert min(compared[True], compared[False]) > 70 and compared["retold"] > 5


def test_the_schedule_agrees_with_e_which_also_reads_its_proofs(need):
    command = [need(shutil.which("eprover"), "E is not installed"), "--auto", "-s", "-C", "200"]

    def status_by_e(text):
        said = subprocess.run(command, input=text, capture_output=True, text=True)
        assert "expected" not in said.stderr, said.stderr
        return (re.findall(r"SZS status (\w+)", said.stdout) or [""])[0]

    compared = Counter()
    for seed in range(1000, 1080):
        result = prove(parse_tptp(text := random_problem(seed)), budget=Budget(count=3000))
        if result.status in PROVED + REFUTED and (theirs := status_by_e(text)) in PROVED + REFUTED:
            assert (theirs in PROVED) == (result.status in PROVED), seed
            compared[theirs in PROVED] += 1
        if result.proof and compared[True] < 10:
            assert status_by_e(logic.show_tstp(result.proof)) in PROVED
    assert min(compared[True], compared[False]) > 15


def test_the_sat_solver_agrees_with_a_truth_table():
    rng, outcomes = random.Random(5), set()
    for _ in range(100):
        rows = [[v * rng.choice([1, -1]) for v in rng.sample(range(1, 8), 3)] for _ in range(34)]
        solver = Solver(7)
        for row in rows:
            solver.add(list(row))
        list(solver.solve())
        worlds = product(*([v, -v] for v in range(1, 8)))
        possible = any(all(set(row) & set(world) for row in rows) for world in worlds)
        assert possible == (solver.empty is None)
        assert not possible or all(any(solver.true[x] for x in row) for row in rows)
        outcomes.add(possible)
    assert outcomes == {True, False}


def test_instantiation_gives_a_checked_proof_that_six_pigeons_do_not_fit_five_holes():
    from zhice.logic.clause_form import clauses_of, fresh_for
    from zhice.logic.instantiation import Instantiation

    rows = [" | ".join(f"in(p{p}, h{h})" for h in range(5)) for p in range(6)]
    rows += [f"~in(p{p}, H) | ~in(p{q}, H) | off(X) | ~on(Y)" for p in range(6) for q in range(p)]
    problem = parse_tptp("".join(f"cnf(c, axiom, {row})." for row in [*rows, "~off(h0)", "on(h1)"]))
    engine = Instantiation([c for a in problem.axioms for c in clauses_of(a, fresh_for(problem))])
    proof = prover._checked(engine, next(filter(None, engine.run())))
    assert {line.rule for line in proof.lines} == {"given", "split", "propagate"}


def test_pelletiers_problems(public_data):
    with (public_data / "tptp/status.tsv").open() as file:
        rows = [row for row in csv.reader(file, delimiter="\t") if row[0].startswith("pelletier")]
    solved = 0
    for name, expected, _ in rows:
        status = prove(
            logic.load_tptp(public_data / "tptp" / name), budget=Budget(count=12_000)
        ).status
        expected = CORRECTIONS.get(name, expected)
        assert status not in (REFUTED if expected in PROVED else PROVED), name
        solved += status in PROVED + REFUTED
    assert solved >= 66


def test_the_corrected_problem_has_a_countermodel_by_truth_table(public_data):
    [name] = CORRECTIONS
    problem = logic.load_tptp(public_data / "tptp" / name)
    meanings = {"t": bool, "i": lambda p, q: not p or q, "n": lambda p: False}

    def value(part, world):
        if isinstance(part, str):
            return world[part]
        if isinstance(part, tuple):
            return meanings[part[0]](*(value(arg, world) for arg in part[1:]))
        if isinstance(part, Atom):
            return value(part.term, world)
        return {"and": min, "->": meanings["i"]}[part.op](*(value(p, world) for p in part.parts))

    worlds = [dict(zip("XYZ", row, strict=True)) for row in product([False, True], repeat=3)]
    valid = [all(value(g.formula.body, world) for world in worlds) for g in problem.givens]
    assert valid == [True, True, True, True, False]
