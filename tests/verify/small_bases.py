"""Random bases with so few distinct cases that all of them can be tried."""

from itertools import product

INPUTS = """input p, q: bool
input n: integer in 0..3
input colour: one of red, green, blue
"""
VALUES = {"p": [True, False], "q": [True, False], "n": [0, 1, 2, 3]}
VALUES["colour"] = ["red", "green", "blue"]

COMPLETE = [dict(zip(VALUES, case, strict=True)) for case in product(*VALUES.values())]
EVERY = [
    dict(zip(VALUES, case, strict=True))
    for case in product(*[[*values, None] for values in VALUES.values()])
]


def condition(random, depth=2, more=()):
    pick = random.choice
    if depth and random.random() < 0.6:
        a, b = condition(random, depth - 1, more), condition(random, depth - 1, more)
        return pick([f"({a} and {b})", f"({a} and {b})", f"({a} or {b})", f"not {a}"])
    bound, sign = random.randint(0, 3), pick(["<", "<=", ">", ">=", "==", "!="])
    plain = ["p", "q", f"n {sign} {bound}", f"colour is {pick(VALUES['colour'])}"]
    rare = ["known(n)", "colour in {red, blue}", f"n * 0.1 + 0.1 {sign} 0.3", f"3 / n {sign} 1.5"]
    return pick([*plain * 3, *rare, *more * 2])


def lines(random):
    """Declarations and then rules, a line each."""
    pick, found = random.choice, INPUTS.splitlines()
    found.append("output a: one of x, y, z" + pick(["", " default x"]))
    found.append("output b: number" + pick(["", " default 0"]))
    found.append("derived s: sum")
    found += [f"rule: if {condition(random, 1)} then s += {pick([1, 2, -1])}" for _ in range(2)]
    for _ in range(random.randint(2, 6)):
        a, b = f"a is {pick('xyz')}", f"b = {pick([0, 1, 1, 'n'])}"
        effects = pick([a, a, b, f"{a}, {b}"])
        more = ("s >= 2", "s < 1") if effects != b else ("a is x",)
        rule = f"if {condition(random, 2, more)} then {effects}"
        found.append(f"rule priority {pick([0, 0, 5])}: {rule}")
    return found
