"""The language's meaning, written for clarity alone. It shares only the parser with the engine."""

import math
from calendar import monthrange
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal
from functools import reduce

from zhice.errors import Source
from zhice.language import parse_statements
from zhice.language.syntax import (
    Apply,
    Bands,
    Call,
    Chain,
    Declaration,
    Let,
    Literal,
    Name,
    Range,
    Rule,
    Word,
)


class Certainty(float):
    pass


class OpenSum:
    def __init__(self, so_far, low, high):
        self.so_far, self.low, self.high = so_far, low, high


def plain(value):
    return None if isinstance(value, OpenSum) else value


def close(a, b):
    return a == b or (isinstance(a, float) and math.isclose(a, b, rel_tol=1e-12))


def add(a, b):
    return 0.0 if abs(a + b) < 1e-12 * max(abs(a), abs(b)) else a + b


def kleene(op, truths):
    decisive = op == "or"
    if decisive in truths:
        return decisive
    return None if None in truths else not decisive


def compare(op, a, b):
    if a is None or b is None:
        return None
    if op in ("==", "!="):
        if isinstance(a, OpenSum) or isinstance(b, OpenSum):
            same = kleene("and", [compare("<=", a, b), compare(">=", a, b)])
        else:
            same = close(a, b)
        return None if same is None else same == (op == "==")
    ends = [(v.low, v.high) if isinstance(v, OpenSum) else (v,) for v in (a, b)]
    results = {
        "=" in op if close(x, y) and x not in (math.inf, -math.inf) else (x < y) == ("<" in op)
        for x in ends[0]
        for y in ends[1]
    }
    if any(x == y and x in (math.inf, -math.inf) for x in ends[0] for y in ends[1]):
        return None
    return results.pop() if len(results) == 1 else None


def to_places(x, places, mode):
    """As a person would: from the digits that a spreadsheet shows."""
    if abs(x) > 1e14:
        return x
    return float(Decimal(f"{x:.14g}").quantize(Decimal(1).scaleb(-int(places)), mode))


def add_months(day, count):
    year, month = divmod(day.year * 12 + day.month - 1 + int(count), 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def months_between(a, b):
    if b < a:
        return -months_between(b, a)
    return float(next(n for n in range(10_000) if add_months(a, n + 1) > b))


FUNCTIONS = {
    "+": add,
    "-": lambda a, b=None: -a if b is None else add(a, -b),
    "*": lambda a, b: a * b,
    "/": lambda a, b: a / b,
    "^": math.pow,
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "log": math.log,
    "exp": math.exp,
    "round": lambda x, places=0: to_places(x, places, ROUND_HALF_UP),
    "floor": lambda x: to_places(x, 0, ROUND_FLOOR),
    "ceil": lambda x: to_places(x, 0, ROUND_CEILING),
    "add_months": add_months,
    "days_between": lambda a, b: float((b - a).days),
    "months_between": months_between,
    "years_between": lambda a, b: float(int(months_between(a, b) / 12)),
    "upper": str.upper,
    "length": lambda text: float(len(text)),
    "count": lambda items: float(len(items)),
    "contains": lambda text, part: part in text,
    "concat": lambda a, b: a + b,
}


def call(name, args):
    args = [plain(arg) for arg in args]
    if None in args:
        return None
    try:
        result = FUNCTIONS[name](*args)
    except (ArithmeticError, ValueError):
        return None
    if isinstance(result, float):
        return float(result) if math.isfinite(result) else None
    return result


def first(cases, otherwise):
    candidates = []
    for truth, value in cases:
        if truth is not False:
            candidates.append(plain(value))
        if truth:
            break
    else:
        candidates.append(plain(otherwise))
    agree = None not in candidates and all(close(c, candidates[-1]) for c in candidates)
    return candidates[-1] if agree else None


def as_certainty(value):
    return value if isinstance(value, Certainty) else {True: 1.0, False: -1.0, None: 0.0}[value]


def combine(a, b):
    if a >= 0 and b >= 0:
        return a + b - a * b
    if a <= 0 and b <= 0:
        return a + b + a * b
    return (a + b) / (1 - min(abs(a), abs(b)))


class Naive:
    def __init__(self, text):
        statements, _ = parse_statements(Source("naive", text))
        self.declared = {
            name.name: s for s in statements if isinstance(s, Declaration) for name in s.names
        }
        self.lets = {s.name.name: s.value for s in statements if isinstance(s, Let)}
        rules = [s for s in statements if isinstance(s, Rule)]
        self.rules = sorted(rules, key=lambda rule: -rule.priority)

    def decide(self, case):
        self.case, self.found = case, {}
        outputs = [name for name, d in self.declared.items() if d.role == "output"]
        return {name: plain(self.value(Name(name))) for name in outputs}

    def value(self, expr):
        match expr:
            case Literal(value) | Word(value):
                return value
            case Name(name):
                if name not in self.found:
                    self.found[name] = self.named(name)
                return self.found[name]
            case Apply("and" | "or" | "not" as op, args):
                values = [self.value(arg) for arg in args]
                if any(isinstance(value, Certainty) for value in values):
                    pick = {"and": min, "or": max, "not": lambda one: -one[0]}[op]
                    return Certainty(pick([as_certainty(value) for value in values]))
                return compare("==", values[0], False) if op == "not" else kleene(op, values)
            case Apply("is not" | "not in" as op, args):
                return self.value(Apply("not", (Apply(op.replace("not", "").strip(), args),)))
            case Apply("in", (subject, Range(low, high, below))):
                ends = [(">=", low), ("<" if below else "<=", high)]
                return kleene("and", [self.value(Apply(op, (subject, end))) for op, end in ends])
            case Apply("in", (subject, members)):
                return kleene("or", [self.value(Apply("==", (subject, m))) for m in members.args])
            case Apply("-" | "^" as op, args):
                return call(op, map(self.value, args))
            case Apply(op, args):
                return compare("==" if op == "is" else op, *map(self.value, args))
            case Chain(ops, args):
                total = self.value(args[0])
                for op, arg in zip(ops, args[1:], strict=True):
                    total = call(op, [total, self.value(arg)])
                return total
            case Bands(subject, bands, otherwise):
                tests = [(Apply(op, (subject, bound)), value) for op, bound, value in bands]
                return first([map(self.value, pair) for pair in tests], self.value(otherwise))
            case Call("known", (arg,)):
                return plain(self.value(arg)) is not None
            case Call("so_far", (arg,)):
                return getattr(value := self.value(arg), "so_far", value)
            case Call(name, args):
                return call(name, map(self.value, args))

    def named(self, name):
        if name in self.lets:
            return self.value(self.lets[name])
        declaration = self.declared[name]
        kind = declaration.kind
        settings = {s.name: self.value(s.value) for s in declaration.settings}
        if declaration.role == "input":
            given = self.case.get(name)
            given = settings.get("default") if given is None else given
            given = float(given) if type(given) is int else given
            return Certainty(given or 0.0) if kind == "certainty" else given
        fired = [
            (self.value(rule.condition), effect)
            for rule in self.rules
            for effect in rule.effects
            if effect.target.name == name
        ]
        if kind == "certainty":
            threshold = settings.get("threshold", 0)
            results = [
                effect.settings[0].value.value * as_certainty(degree)
                for degree, effect in fired
                if compare(">", as_certainty(degree), float(threshold))
            ]
            return Certainty(reduce(combine, results, 0.0))
        cases = [(t, self.value(e.value) if e.value else e.verb == "") for t, e in fired]
        cases = [(truth, plain(value)) for truth, value in cases if truth is not False]
        if kind == "list":
            is_open = any(None in case for case in cases)
            return None if is_open else [value for _, value in cases]
        if kind == "sum":
            return self.total(cases)
        if "places" in settings:
            cases = [(t, call("round", [value, settings["places"]])) for t, value in cases]
        return first(cases, settings.get("default", False if kind == "bool" else None))

    def total(self, cases):
        so_far = reduce(add, [v for truth, v in cases if truth and v is not None], 0.0)
        if not any(None in case for case in cases):
            return so_far
        if any(value is None for _, value in cases):
            return OpenSum(so_far, -math.inf, math.inf)
        low, high = (
            reduce(add, [value if truth else extreme(value, 0.0) for truth, value in cases])
            for extreme in (min, max)
        )
        return OpenSum(so_far, low, high)
