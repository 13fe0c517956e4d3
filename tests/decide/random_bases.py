"""Random knowledge bases and cases, which between them use most of the language."""

from datetime import date, timedelta

NUMBERS = [-2, -1, 0, 0.1, 0.2, 0.3, 0.5, 1, 1.1, 2, 2.675, 3, 10]
COLOURS = ["red", "green", "blue"]
INPUTS = """
input x, y: number
input n: integer default 2
input p, q: bool
input colour: one of red, green, blue
input word: text
input start, end: date
input e, f: certainty
"""


def random_case(random, missing=0.25):
    case = {
        "x": random.choice(NUMBERS),
        "y": float(random.choice(NUMBERS)),
        "n": random.randint(-3, 5),
        "p": random.random() < 0.5,
        "q": random.random() < 0.5,
        "colour": random.choice(COLOURS),
        "word": random.choice(["red", "RED", "tired", "红"]),
        "start": date(2024, 1, 28) + timedelta(random.randint(0, 35)),
        "end": date(2023, 1, 1) + timedelta(random.randint(0, 900)),
        "e": random.randint(-10, 10) / 10,
        "f": random.randint(-10, 10) / 10,
    }
    return {name: None if random.random() < missing else value for name, value in case.items()}


class RandomBase:
    def __init__(self, random):
        self.random, self.pick = random, random.choice
        self.names = {"number": ["x", "y", "n"], "bool": ["p", "q"], "colour": ["colour"]}
        self.names |= {"sum": [], "list": [], "certainty": ["e", "f"]}
        self.lines = []
        for index in range(random.randint(3, 9)):
            self.conclude(f"c{index}")
        random.shuffle(self.lines)
        self.text = INPUTS + "\n".join(self.lines)

    def conclude(self, name):
        kind = self.pick(["number", "bool", "colour", "sum", "list", "certainty", "let"])
        if kind == "let":
            kind = self.pick(["number", "bool"])
            self.lines.append(
                f"let {name} = {self.number(3) if kind == 'number' else self.truth(2)}"
            )
            self.names[kind].append(name)
            return
        declared = {
            "number": self.pick(["number", "number default 1", "number places 1 default 0"]),
            "colour": "one of red, green, blue" + self.pick(["", " default red"]),
            "certainty": self.pick(["certainty", "certainty threshold 0.2"]),
        }
        self.lines.append(f"output {name}: {declared.get(kind, kind)}")
        for _ in range(self.random.randint(0, 5)):
            effect = {
                "number": f"{name} = {self.number(self.pick([0, 0, 2]))}",
                "bool": self.pick([name, name, f"not {name}", f"{name} = ({self.truth(1)})"]),
                "colour": self.pick([f"{name} is {self.pick(COLOURS)}", f"{name} = colour"]),
                "sum": f"{name} += {self.pick([3, 1, -2, 0.1, self.number(1)])}",
                "list": f"{name} += " + self.pick(['"a"', '"b"', "word"]),
                "certainty": f"{name} cf {self.pick([-0.9, -0.4, 0.3, 0.7, 0.95])}",
            }[kind]
            condition = self.degree(2) if kind == "certainty" else self.truth(2)
            self.lines.append(f"rule priority {self.pick([0, 0, 5])}: if {condition} then {effect}")
        self.names[kind].append(name)

    def number(self, depth):
        pick, names = self.pick, self.names
        if depth == 0:
            return pick([f"({pick(NUMBERS)})", pick(names["number"] + names["sum"] * 2)])
        a, b = self.number(depth - 1), self.number(pick([0, depth - 1]))
        forms = [f"({a} {op} {b})" for op in "+-*/"]
        forms += [f"{name}({a})" for name in ("abs", "sqrt", "log", "floor", "ceil", "round")]
        forms += [f"min({a}, {b})", f"max({a}, {b}, 1)", f"round({a}, 2)", f"(-{a})", a, a]
        forms += [f"({self.number(0)} ^ {pick([2, 0.5, -1, 0])})", "exp(x)", "length(word)"]
        forms += [f"(bands {a}: < 0: 1, <= 0.3: {b}, <= 2: 1, else 4)"]
        forms += [f"{pick(['days', 'months', 'years'])}_between(start, end)"]
        forms += [f"so_far({name})" for name in names["sum"]]
        return pick(forms + [f"count({name})" for name in names["list"]])

    def truth(self, depth):
        pick, names = self.pick, self.names
        if depth and self.random.random() < 0.7:
            a, b = self.truth(depth - 1), self.truth(depth - 1)
            return pick([f"({a} and {b})", f"({a} or {b})", f"not {a}", f"({a} or {b} and q)"])
        op = pick(["<", "<=", ">", ">=", "==", "!="])
        forms = [pick(names["bool"]), f"{self.number(pick([0, 1]))} {op} {self.number(0)}"] * 3
        forms += [
            f"{pick(names['colour'])} {pick(['is', 'is not'])} {pick(COLOURS)}",
            f"{pick(names['colour'])} {pick(['in', 'not in'])} {{red, blue}}",
            f"{self.number(1)} in 0.3{pick(['..', '..<'])}3",
            f"known({pick(names['number'] + names['bool'] + names['sum'] + names['list'])})",
            f"add_months(start, n) {op} end",
            pick(['contains(word, "red")', "word == colour", "upper(word) is RED", "p == q"]),
            pick(['concat(word, colour) == "redred"', f"{pick(names['certainty'])} > 0.2501"]),
        ]
        return pick(forms + [f"{name} {op} {pick([0, 1, 3])}" for name in names["sum"]] * 2)

    def degree(self, depth):
        if depth == 0:
            return self.pick([*self.names["certainty"], self.truth(0)])
        a, b = self.degree(depth - 1), self.degree(depth - 1)
        return self.pick([f"({a} and {b})", f"({a} or {b})", f"not {a}", a])
