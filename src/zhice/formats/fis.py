"""The FIS files of MATLAB and Octave, with the terms and hedges that fuzzylite adds."""

from __future__ import annotations

import re
from math import isfinite

from zhice.errors import Source, Span
from zhice.formats import fuzzy_system as system
from zhice.formats.fuzzy_system import Block, Variable, chosen, number
from zhice.language.syntax import Apply, Effect, FuzzyTerm, Hedged, Literal, Name, Rule, Statement
from zhice.language.types import mistake
from zhice.tables.encoding import Notice

_T_NORMS = {"min": "min", "prod": "product", "algebraic_product": "product"}
_T_NORMS |= {"bounded_difference": "bounded", "nilpotent_minimum": "nilpotent"}
_T_NORMS |= {f"{name}_product": name for name in ("drastic", "einstein", "hamacher")}
_S_NORMS = {"max": "max", "probor": "probabilistic", "algebraic_sum": "probabilistic"}
_S_NORMS |= {"sum": "sum", "nilpotent_maximum": "nilpotent"}
_S_NORMS |= {f"{name}_sum": name for name in ("bounded", "drastic", "einstein", "hamacher")}
_METHODS = {"centroid": "centroid", "bisector": "bisector", "mom": "mean_of_maximum"}
_METHODS |= {"som": "smallest_of_maximum", "lom": "largest_of_maximum"}
_METHODS |= {"wtaver": "weighted_average", "wtsum": "weighted_sum"}
_SHAPES = {"trimf": "triangle", "trapmf": "trapezoid", "gaussmf": "gaussian", "gbellmf": "bell"}
_SHAPES |= {"gauss2mf": "two_gaussians", "sigmf": "sigmoid", "dsigmf": "sigmoid_difference"}
_SHAPES |= {"psigmf": "sigmoid_product", "smf": "s_shape", "zmf": "z_shape", "pimf": "pi_shape"}
_SHAPES |= {"linsmf": "ramp", "linzmf": "ramp", "rectmf": "rectangle", "discretemf": "points"}
_SHAPES |= {f"{name}mf": name for name in ("ramp", "cosine", "concave", "spike")}
_SHAPES |= {"constant": "constant", "linear": "linear", "function": ""}
_ORDERS = {"gaussmf": (1, 0), "sigmf": (1, 0), "linzmf": (1, 0), "gbellmf": (2, 0, 1)}
_ORDERS |= dict.fromkeys(["gauss2mf", "dsigmf", "psigmf"], (1, 0, 3, 2))
# The hundredths after a term's number.
_HEDGES = {0: [], 1: ["seldom"], 5: ["somewhat"], 20: ["very"], 30: ["extremely"], 40: ["very"] * 2}
_ANY = 99

Line = tuple[str, Span]


class _Section:
    def __init__(self, name: str, span: Span) -> None:
        self.name, self.span = name, span
        self.lines: list[Line] = []

    def __getitem__(self, key: str) -> Line:
        for text, span in self.lines:
            name, _, value = text.partition("=")
            if name.strip().lower() == key.lower():
                return re.sub(r"^'(.*)'$|^\[(.*)\]$", r"\1\2", value.strip()), span
        raise mistake("syntax", self.span, f"this section has no {key}")

    def choice(self, key: str, known: dict[str, str]) -> str:
        text, span = self[key]
        return chosen(text, known, key, span)

    def check_count(self, key: str, found: int) -> None:
        if number(*self[key]) != found:
            message = f"{key} is {self[key][0]}, but the file has {found}"
            raise mistake("syntax", self[key][1], message, "is the file cut short?")


def translate(source: Source, notice: Notice) -> list[Statement]:
    sections: list[_Section] = []
    for text, span in system.lines_of(source, r"^(#|%|//).*"):
        if found := re.fullmatch(r"\[(System|Input|Output|Rules)\d*\]", text, re.IGNORECASE):
            sections.append(_Section(found[1].lower(), span))
        elif sections:
            sections[-1].lines.append((text, span))
    if not sections or (head := sections[0]).name != "system":
        raise mistake("syntax", Span(source, 0, 0), "a FIS file starts with [System]")
    described = [s for role in ("input", "output") for s in sections if s.name == role]
    variables = [Variable(s["Name"][0], s.name, s.span) for s in described]
    inputs, outputs = ([v for v in variables if v.role == role] for role in ("input", "output"))
    lines = [line for section in sections if section.name == "rules" for line in section.lines]
    head.check_count("NumInputs", len(inputs))
    head.check_count("NumOutputs", len(outputs))
    head.check_count("NumRules", len(lines))
    for variable, section in zip(variables, described, strict=True):
        ends, span = section["Range"]
        variable.low, variable.high = system.bounds(ends.replace(",", " ").split(), span)
        variable.terms = [_term(*t, variables) for t in section.lines if re.match("MF", t[0], re.I)]
        section.check_count("NumMFs", len(variable.terms))
    method = head.choice("DefuzzMethod", _METHODS)
    for output in outputs:
        if method.startswith("weighted"):  # These add up their rules, whatever AggMethod says.
            output.settings["method"] = method
        elif not all(isinstance(term.value, Literal) for term in output.terms):
            output.settings |= {"method": method, "aggregation": head.choice("AggMethod", _S_NORMS)}
    block = Block({"conjunction": head.choice("AndMethod", _T_NORMS)})
    block.settings["disjunction"] = head.choice("OrMethod", _S_NORMS)
    block.settings["implication"] = head.choice("ImpMethod", _T_NORMS)
    block.rules = [rule for line in lines for rule in _rules(*line, inputs, outputs, notice)]
    return system.statements(head["Name"][0], variables, [block])


def _term(text: str, span: Span, variables: list[Variable]) -> FuzzyTerm:
    found = re.fullmatch(r"\w+\s*=\s*'(.+)'\s*:\s*'(\w+)'\s*,\s*\[(.*)\]", text)
    if not found:
        raise mistake("syntax", span, "expected a term, as in MF1='low':'trimf',[0 1 2]")
    name, kind, rest = found.groups()
    if not (shape := chosen(kind, _SHAPES, "kind of term", span)):
        names = {variable.name: variable.name for variable in variables}
        return FuzzyTerm(name, system.formula(rest, names, span), span=span)
    given = [number(word, span) for word in rest.replace(",", " ").split()]
    if len(order := _ORDERS.get(kind.lower(), ())) <= len(given):
        given[: len(order)] = [given[place] for place in order]
    inputs = [variable.name for variable in variables if variable.role == "input"]
    return FuzzyTerm(name, system.term_value(shape, given, inputs, span), span=span)


def _claims(
    text: str, variables: list[Variable], span: Span
) -> list[tuple[Variable, list[str], str]]:
    codes, claims = [number(word, span) for word in text.split()], []
    if len(codes) != len(variables) or not all(map(isfinite, codes)):
        raise mistake(
            "syntax", span, f"expected {len(variables)} term numbers, not {text.strip()!r}"
        )
    for variable, code in zip(variables, codes, strict=True):
        index, hedge = divmod(round(abs(code) * 100), 100)
        negation = ["not"] * (code < 0)
        if hedge == _ANY:
            claims.append((variable, negation, "any"))
        elif code and (hedge not in _HEDGES or not 0 < index <= len(variable.terms)):
            raise mistake("unknown-value", span, f"{variable.name} has no term {code:g}")
        elif code:
            claims.append((variable, negation + _HEDGES[hedge], variable.terms[index - 1].name))
    return claims


def _rules(
    text: str, span: Span, inputs: list[Variable], outputs: list[Variable], notice: Notice
) -> list[Rule]:
    found = re.fullmatch(r"([^,]*),([^(]*)\((.*)\)\s*:\s*([12])", text)
    if not found:
        raise mistake("syntax", span, "expected a rule, as in '1 2, 3 (1) : 1'")
    tests = [system.proposition(*claim, span) for claim in _claims(found[1], inputs, span)]
    if not tests:
        notice(f"{span}: this rule has no condition, and is left out")
        return []
    joint = Apply("and" if found[4] == "1" else "or", tuple(tests), span=span)
    condition, weight = joint if tests[1:] else tests[0], number(found[3], span)
    claims = _claims(found[2], outputs, span)
    plain = [(v.name, hedges, term, weight) for v, hedges, term in claims if "not" not in hedges]
    rules = system.rules_of(condition, plain, span)
    for output, hedges, term in claims:
        if "not" in hedges:  # In MATLAB, that is the complement of the set.
            value, weighted = Hedged(term, tuple(hedges), span=span), system.weighing(weight, span)
            effect = Effect(Name(output.name, span=span), "is", value, weighted, span=span)
            rules.append(Rule(condition, (effect,), span=span))
    return rules
