"""Productions, against an interpreter that sorts the whole conflict set."""

import json
import random
from itertools import count, product

import pytest

import zhice
from zhice.relations.states import Operators

HEAD = "relation a(x, y)\nrelation b(x, y)\nrelation c(x, y)\naction say(x)\n"


def random_rule(rng):
    def atoms(pool, least, most):
        return [
            (rng.choice("abc"), *rng.choices(pool, k=2)) for _ in range(rng.randint(least, most))
        ]

    wanted = atoms(["?x", "?y", "?z", "?x", 1], 0, 3)
    pool = [arg for atom in wanted for arg in atom[1:]] + [0]
    effects = [("remove", atom) for atom in wanted if rng.random() < 0.4]
    effects += [("add", atom) for atom in atoms(pool, 1, 2)]
    return rng.randrange(2), wanted, atoms(pool, not wanted, 1), effects


def text_of(number, priority, wanted, barred, effects):
    conditions = ["{}({}, {})".format(*a) for a in wanted]
    conditions += ["not {}({}, {})".format(*a) for a in barred]
    then = ", ".join("{} {}({}, {})".format(verb, *atom) for verb, atom in effects)
    return f"rule r{number} priority {priority}: if {' and '.join(conditions)} then {then}\n"


def naive(rules, start, sign, steps):
    clock, fired, log = count(1), set(), []
    facts = {fact: next(clock) for fact in start}

    def matches():
        found = {}
        for number, (priority, wanted, barred, effects) in enumerate(rules):
            for values in product(range(3), repeat=3):
                given = dict(zip(["?x", "?y", "?z"], values, strict=True))
                stamps = [facts.get(tuple(given.get(p, p) for p in a)) for a in wanted]
                if all(stamps) and not any(
                    tuple(given.get(p, p) for p in a) in facts for a in barred
                ):
                    order = -priority, sign * max(stamps, default=0), -len(wanted + barred), number
                    done = [(verb, tuple(given.get(p, p) for p in a)) for verb, a in effects]
                    found[*order, *(sign * stamp for stamp in stamps)] = done
        return found

    while len(log) < steps and (left := (found := matches()).keys() - fired):
        fired.add(best := min(left))
        log.append((f"r{best[3]}", found[best]))
        for verb, fact in found[best]:
            facts.pop(fact, None) if verb == "remove" else facts.setdefault(fact, next(clock))
            fired &= matches().keys()
    return log


@pytest.mark.parametrize(("strategy", "sign"), [("recent", -1), ("fifo", 1)])
def test_the_order_of_firing(strategy, sign):
    for seed in range(60):
        rng = random.Random(seed)
        rules = [random_rule(rng) for _ in range(4)]
        start = [(rng.choice("abc"), rng.randrange(3), rng.randrange(3)) for _ in range(12)]
        start = list(dict.fromkeys(start))
        text = HEAD + "".join(text_of(n, *rule) for n, rule in enumerate(rules))
        memory = zhice.parse(text).memory(strategy=strategy)
        for name, *row in start:
            memory.add(name, [row])
        memory.run(15)
        log = [(f.rule.name, [(v, (n, *r)) for v, n, r in f.effects]) for f in memory.firings]
        assert log == naive(rules, start, sign, 15), seed


def test_an_earlier_condition_settles_a_tie_though_it_is_joined_later():
    rule = "rule: if a(?x, _) and b(?y, ?y) and c(?y, ?x) then remove a(?x, 0), say(?y)"
    said = []
    memory = zhice.parse(HEAD + rule).memory(actions={"say": said.append})
    memory.add("b", [(1, 1), (2, 2)])
    memory.add("c", [(2, 0), (1, 0)])
    memory.add("a", [(0, 0)])
    assert (memory.run(), said) == (1, [2])


def test_a_failed_action_changes_nothing():
    rule = "rule r: if a(?x, ?y) then remove a(?x, ?y), add b(?x, 1 / ?y), say(?x)"
    memory, said = zhice.parse(HEAD + rule).memory(), []
    memory.register("say", lambda x: (memory.add("c", [(x, x)]), 1 / 0))
    memory.add("a", [(1, 2), (2, 0)])
    with pytest.raises(zhice.ZhiceError, match=r"rule r: 1 / \?y has no value"):
        memory.run()
    memory.remove("a", [(2, 0)])
    with pytest.raises(zhice.ZhiceError, match="rule r: say failed: ZeroDivisionError"):
        memory.run()
    assert [memory.facts(name) for name in "abc"] == [[(1, 2)], [], []]
    memory.register("say", said.append)
    assert (memory.run(), said, memory.facts("b")) == (1, [1], [(1, 0.5)])


def test_groups_conclusions_aggregates_and_halt(cli, write):
    text = """fact a(1, 2)
fact a(1, 3)
group late off: report
rule: if a(?x, ?y) then b(?y, ?x)
rule report priority 9: if b(?y, 1) and ?y == max(?v for b(?v, _)) then add c(?y, 0), halt
rule open: if b(2, _) or b(3, _) then enable(late)
"""
    result = json.loads(cli("run", write("r.kb", HEAD + text), "--json").out)
    assert [firing["rule"] for firing in result["firings"]] == ["open", "report"]
    assert (result["halted"], result["facts"]) == (True, {"c": [[3, 0]]})


def test_a_runaway_production_is_named_and_is_an_operator():
    kb = zhice.parse(HEAD + "fact a(0, 0)\nrule up: if a(?x, 0) then add a(?x + 1, 0)")
    with pytest.raises(zhice.LimitError, match="50 firings, most of them by rule up"):
        kb.memory(max_firings=50).run()
    operators = Operators(kb.memory())
    [(_, state)] = operators.moves(operators.start)
    assert list(map(operators.goal("a(1, _)"), [state, operators.start])) == [True, False]


def test_matches_that_fire_in_a_row_give_way():
    text = """group all: each
rule each: if c(_, _) and a(?x, ?y) then say(?x), add b(?x, ?y)
rule urgent priority 1: if b(3, _) then remove a(2, 0)
rule shut priority 1: if b(1, _) then disable(all)
"""
    memory, said = zhice.parse(HEAD + text).memory(), []
    memory.add("a", [(0, 0), (1, 0), (2, 0), (3, 0), (False, 0), (True, 0)])
    memory.add("c", [(0, 0)])
    with pytest.raises(zhice.ZhiceError, match="say failed: no function is registered"):
        memory.run()
    memory.register("say", said.append)
    assert (memory.run(1), memory.run(), repr(said)) == (1, 5, "[True, False, 3, 1]")
    memory.switch("all", True)
    assert (memory.run(), said[4:]) == (1, [0])


@pytest.mark.parametrize("size", [5, 5000])
@pytest.mark.parametrize("chaining", ["forward", "backward"])
@pytest.mark.parametrize(
    ("column", "good", "bad", "cause"),
    [
        ("number in 0..1", 0.5, 2, r"2\): y: 2 is outside 0..1"),
        ("integer", 1, 0.5, "not a whole number"),
        ("one of low, high", "low", "mid", "is not low or high"),
        ("one of low, high", "low", "Low", "Low is not low"),
    ],
)
def test_conclusions_keep_to_their_columns(size, chaining, column, good, bad, cause):
    rules = "rule fine: if b(?x, ?y) then d(?x, ?y)\nrule r: if a(?x, ?y) then d(?x, ?y)"
    memory = zhice.parse(f"{HEAD}relation d(x, y: {column})\n{rules}").memory()
    memory.add("a", [(n, good) for n in range(size)])
    assert len(memory.query("d(?x, ?y)", chaining=chaining)) == size
    memory.add("a", [(-1, bad)])
    assert memory.facts("b") == []
    for _ in range(2):
        with pytest.raises(zhice.ZhiceError, match=f"rule r concludes d.-1, .*{cause}"):
            memory.query("d(?x, ?y)", chaining=chaining)
    memory.remove("a", [(-1, bad)])
    assert len(memory.facts("d")) == size


def test_what_a_production_adds_keeps_to_its_columns():
    text = "relation d(x: number in 0..2)\nfact d(0)\nrule up: if d(?x) then add d(?x + 1)"
    memory = zhice.parse(text).memory()
    with pytest.raises(zhice.ZhiceError, match=r"rule up: d.*3 is outside 0\.\.2"):
        memory.run()
    assert memory.facts("d") == [(0,), (1,), (2,)]


def test_a_rule_too_long_to_chain_backward_is_worked_forward():
    steps = " and ".join(f"b(?x{n}, ?x{n + 1})" for n in range(70))
    rules = f"fact a(1, 1)\nrule: if a(?x, ?y) then b(?x, ?y)\nrule: if {steps} then c(?x0, ?x70)"
    assert list(zhice.parse(HEAD + rules).memory().query("c(1, ?y)")) == [{"y": 1}]
