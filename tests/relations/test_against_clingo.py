"""Seeded random programs: every way of working gives clingo's facts, after any changes."""

import random

import pytest

import zhice
from zhice.relations import forward

WIDTHS = {"a": 1, "b": 2, "c": 2, "p": 2, "q": 1, "r": 2, "s": 3, "t": 1}
LEVELS = {"a": 0, "b": 0, "c": 0, "p": 1, "q": 1, "r": 2, "s": 2, "t": 3}


def random_rule(rng, head):
    """The same rule in both languages; a variable is a capital."""

    def atom(names, pool):
        name = rng.choice(names)
        return f"{name}({', '.join(rng.choice(pool) for _ in range(WIDTHS[name]))})"

    lower = [name for name in WIDTHS if LEVELS[name] < LEVELS[head]]
    level = [name for name in WIDTHS if LEVELS[name] <= LEVELS[head]]
    ours = [atom(level, "XYZXYZ1_") for _ in range(rng.randint(1, 3))]
    bound = [c for c in "XYZ" if c in "".join(ours)] or ["2"]
    theirs, x, y = list(ours), rng.choice(bound), rng.choice(bound)
    negated, function = atom(lower, [*bound, "_"]), rng.choice(["count", "sum", "min", "max"])
    pair = rng.choice([name for name in lower if WIDTHS[name] == 2])
    total = f"N = #{function}{{V: {pair}({x}, V)}}, N < 6, N > -1"
    extras = [
        (f"not {negated}", f"not {negated}"),
        (f"{x} < {y}",) * 2,
        (f"{x} != {y}",) * 2,
        (f"W = {x} + 1 and W < 5", f"W = {x} + 1, W < 5"),
        (f"N = {function}(V for {pair}({x}, V)) and N < 6", total),
        (
            f"a({y}) and not ({pair}({x}, U) and U > {y})",
            f"a({y}), #count{{U: {pair}({x}, U), U > {y}}} = 0",
        ),
    ]
    for mine, other in rng.sample(extras, rng.randint(0, 2)):
        ours.append(mine)
        theirs.append(other)
        bound += [mine[0]] * (mine[0] in "WN")
    conclusion = atom([head], bound)
    text = f"rule: if {' and '.join(ours)} then {conclusion}"
    return "".join(
        f"?{c}" if c.isupper() else c for c in text
    ), f"{conclusion} :- {', '.join(theirs)}."


def solved(clingo, rules, stated):
    control, model = clingo.Control(["--warn=none"]), {name: set() for name in WIDTHS}
    facts = [f"{name}({', '.join(map(str, row))})." for name, row in stated]
    control.add("base", [], "\n".join([*rules, *facts]))
    control.ground([("base", [])])
    with control.solve(yield_=True) as found:
        for symbol in next(iter(found)).symbols(atoms=True):
            model[symbol.name].add(tuple(arg.number for arg in symbol.arguments))
    return model


@pytest.mark.parametrize("way", ["loops", "bulk", "frozen", "backward", "mixed"])
def test_random_programs_under_changes(peer, monkeypatch, way):
    clingo = peer("clingo")
    if way in ("bulk", "frozen"):
        monkeypatch.setattr(forward, "SMALL", -1)
    if way == "frozen":
        monkeypatch.setattr(forward.Deduction, "_allowance", lambda *_: 10_000)
    chaining = way if way in ("backward", "mixed") else "forward"
    for seed in range(15):
        rng = random.Random(f"{way}{seed}")
        ours, theirs = zip(*(random_rule(rng, head) for head in "ppqqrrsst"), strict=True)
        declared = [f"relation {name}({', '.join('xyz'[:n])})" for name, n in WIDTHS.items()]
        memory, stated = zhice.parse("\n".join([*declared, *ours])).memory(), set()
        for step in range(6):
            for _ in range(rng.randint(1, 4) if step else 22):
                if step and rng.random() < 0.5:
                    stated.remove(fact := rng.choice(sorted(stated)))
                    memory.remove(fact[0], [fact[1]])
                else:
                    name = rng.choice("abbbcccp")
                    stated.add((name, row := tuple(rng.randrange(5) for _ in range(WIDTHS[name]))))
                    memory.add(name, [row])
            for name, rows in solved(clingo, theirs, stated).items():
                rest = ["?y", "?z"][: WIDTHS[name] - 1]
                found = memory.query(f"{name}({', '.join(['1', *rest])})", chaining=chaining)
                assert sorted(found.rows()) == sorted(r[1:] for r in rows if r[0] == 1), (
                    seed,
                    step,
                )
                goal = f"{name}({', '.join(['?x', *rest])})"
                assert sorted(memory.query(goal, chaining=chaining).rows()) == sorted(rows)
        assert memory.explain("t(?x)").status == ("true" if memory.facts("t") else "false")
