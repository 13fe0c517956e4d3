"""The solver's answers against every case, tried one by one."""

from random import Random

import pytest

import zhice
from tests.decide.random_bases import RandomBase, random_case
from tests.verify.small_bases import COMPLETE, EVERY, VALUES, condition, lines
from zhice.decide.trace import Trace
from zhice.expr import operators as ops
from zhice.verify import check, diff, reach
from zhice.verify.encoding import Encoder
from zhice.verify.prover import Prover


def rows(kb, case):
    """For each output, its rules as (line, priority, truth, value)."""
    trace = Trace(kb.plan, kb.plan.read_case(case))
    return {
        name: [
            (p.rule.span.line, p.rule.priority, trace.values[p.applies], trace.value(p.value))
            for p in conclusion.parts
        ]
        for name, conclusion in kb.plan.conclusions.items()
    }


def conflicts(rules):
    true = [rule for rule in rules if rule[2] == ops.TRUE]
    top = [(line, value) for line, priority, _, value in true if priority == true[0][1]]
    return {b for a, x in top for b, y in top if a < b and None not in (x, y) and x != y}


def decider(rules):
    for index, (line, _, truth, value) in enumerate(rules):
        if truth == ops.TRUE:
            agreed = all(r[2] == ops.FALSE or r[3] == value for r in rules[:index])
            return line if agreed else None
    return None


def half_overruled(seen):
    found = set()
    for lost, kept in ("ab", "ba"):
        line, winner = decider(seen[kept]), decider(seen[lost])
        values = {rule[0]: rule[3] for rule in seen[lost]}
        if line in values and winner and None not in (values[line], values[winner]):
            found |= {line} if values[line] != values[winner] else set()
    return found


def decisions(text):
    return list(map(zhice.parse("\n".join(text)).decide, EVERY))


@pytest.mark.parametrize("seed", range(60))
def test_check_agrees_with_brute_force(seed, monkeypatch):
    if seed % 3 == 0:  # The way that large tables take.
        monkeypatch.setattr("zhice.verify.rules._CROWD", 1)
        monkeypatch.setattr("zhice.verify.encoding._LINKS", 2)
    random = Random(seed)
    text, policy = lines(random), condition(random, 2, ("a is x", "b > 0"))
    kb = zhice.parse("\n".join([*text, f"assert {policy}"]))
    findings, seen = check(kb), [rows(kb, case) for case in EVERY]

    def at(code):
        return {finding.span.line for finding in findings if finding.code == code}

    assert at("conflict") == {n for case in seen for name in "ab" for n in conflicts(case[name])}
    assert at("partly-overruled") == {n for case in seen for n in half_overruled(case)}
    decided = list(map(kb.decide, COMPLETE))
    assert at("gap") == {4 + (n == "b") for n in "ab" if any(d[n] is None for d in decided)}
    live = {decider(case[name]) for case in seen for name in "ab"}
    live |= {rule[0] for case in seen for rule in case["s"] if rule[2] == ops.TRUE}
    assert at("unreachable") == set(range(7, len(text) + 1)) - live

    # From the last up, a rule is redundant if it can go, with or without those already found.
    idle = set()
    for line in range(len(text), 8, -1):

        def removable(gone, line=line):
            rest = [(n, t) for n, t in enumerate(text, 1) if n not in gone]
            return decisions(t for _, t in rest) == decisions(t for n, t in rest if n != line)

        if line in at("unreachable") or (removable(()) and removable(idle)):
            idle.add(line)
    assert at("redundant") == idle - at("unreachable")

    judge = zhice.parse("\n".join([*text, "output ok: bool", f"rule: if {policy} then ok"]))
    verdicts = {judge.decide(case)["ok"] for case in COMPLETE}
    assert bool(at("assert")) == (False in verdicts)
    assert bool(at("not-proved")) == (None in verdicts and False not in verdicts)
    for code, span, _, case in findings:
        if code == "assert":
            assert judge.decide(case)["ok"] is False
        elif code == "gap":
            assert case in COMPLETE and kb.decide(case)["ab"[span.line - 4]] is None
        elif code == "conflict":
            assert any(span.line in conflicts(rows(kb, case)[name]) for name in "ab")


@pytest.mark.parametrize("seed", range(40))
def test_diff_agrees_with_brute_force(seed, monkeypatch):
    if seed % 4 < 2:  # The way that large tables take.
        monkeypatch.setattr("zhice.verify.differing._LONG", 0)
    random = Random(seed)
    old = lines(random)
    new = [*old[:-2], old[-1], old[-2]] if seed % 2 else old[:-1]
    a, b = (zhice.parse("\n".join(text)) for text in (old, new))
    differing = {n for c in EVERY for n in "ab" if a.decide(c)[n] != b.decide(c)[n]}
    found = diff(a, b)
    assert {(d.code, d.name) for d in found} == {("differs", name) for name in differing}
    assert all((a.decide(d.case)[d.name], b.decide(d.case)[d.name]) == d[-2:] for d in found)


@pytest.mark.parametrize("seed", range(40))
def test_reach_changes_the_fewest_inputs(seed):
    random = Random(seed)
    kb, start = zhice.parse("\n".join(lines(random))), random.choice(COMPLETE)
    fixed, wanted = random.sample(list(VALUES), seed % 2), random.choice("xyz")
    changes = [
        [name for name in case if case[name] != start[name]]
        for case in COMPLETE
        if kb.decide(case)["a"] == wanted and all(case[name] == start[name] for name in fixed)
    ]
    found = reach(kb, start, f"a is {wanted}", fixed=fixed)
    assert found.proved and bool(found.ways) == bool(changes)
    for way in found.ways:
        assert kb.decide(way.case)["a"] == wanted
        assert [change.name for change in way.changes] in changes
        assert len(way.changes) == min(map(len, changes))


@pytest.mark.parametrize("seed", range(25))
def test_the_solver_allows_all_that_the_engine_does(seed, peer):
    """A false proof would need a case and a truth that the formulas rule out."""
    z3, random = peer("z3"), Random(seed)
    plan = zhice.parse(RandomBase(random).text).plan
    prover = Prover([plan])
    encoder = Encoder([plan], prover.domains, prover.boxes.codes)
    terms = [term for term in plan.terms if term.sort == "truth" or term.op == "input"]
    for term in terms:
        encoder.truth(term)
    script = encoder.new_lines()
    script += "".join(f"(assert {fact})" for facts in encoder.facts.values() for fact in facts)
    for _ in range(3):
        values = Trace(plan, plan.read_case(random_case(random))).values
        solver = z3.Solver()
        solver.set(timeout=2000)
        solver.from_string(script + "".join(f"(assert {encoder.has(t, values[t])})" for t in terms))
        assert solver.check() != z3.unsat
