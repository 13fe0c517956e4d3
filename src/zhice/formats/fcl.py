"""The Fuzzy Control Language of IEC 61131-7, with the terms that jFuzzyLogic and fuzzylite add."""

from __future__ import annotations

import re
from collections.abc import Iterator

from zhice.errors import Source, Span
from zhice.formats import fuzzy_system as system
from zhice.formats.fuzzy_rules import RuleReader
from zhice.formats.fuzzy_system import Block, Variable, chosen, number
from zhice.language.syntax import Expr, FuzzyTerm, Statement
from zhice.language.types import mistake
from zhice.tables.encoding import Notice

_COMMENT = re.compile(r"\(\*.*?(?:\*\)|\Z)|/\*.*?(?:\*/|\Z)|(?://|#)[^\n]*|\ufeff", re.DOTALL)
_OPENS = "FUNCTION_BLOCK|FUZZIFY|DEFUZZIFY|RULEBLOCK"
_PLAIN = rf"END_(?:{_OPENS}|VAR)|VAR_INPUT|VAR_OUTPUT"
_STARTS = rf"\b(?:{_OPENS}|{_PLAIN})\b|\bRULE\s+\w+\s*:|\bTERM\s+\w+\s*:=|\b(?:METHOD|ACCU)\s*:"
# A clause ends at a semicolon or, as those are often left out, where the next one starts.
_CLAUSE = re.compile(
    rf"(?P<word>{_PLAIN})|(?P<opens>{_OPENS})\b(?:[ \t]+(?!{_STARTS})(?P<name>\w++)(?![ \t]*:))?"
    rf"|(?P<clause>[^\s;](?:(?!{_STARTS})[^;])*)",
    re.IGNORECASE,
)
_T_NORMS = {"MIN": "min", "PROD": "product", "BDIF": "bounded", "NIPMIN": "nilpotent"}
_T_NORMS |= {"DMIN": "drastic", "DPROD": "drastic", "EPROD": "einstein", "NMIN": "nilpotent"}
_T_NORMS |= {"HAMACHER": "hamacher", "HPROD": "hamacher"}
_S_NORMS = {"MAX": "max", "ASUM": "probabilistic", "PROBOR": "probabilistic", "BSUM": "bounded"}
_S_NORMS |= {"DMAX": "drastic", "DSUM": "drastic", "ESUM": "einstein", "EINSTEIN": "einstein"}
_S_NORMS |= {"HSUM": "hamacher", "NIPMAX": "nilpotent", "NMAX": "nilpotent"}
_ACCUMULATIONS = _S_NORMS | {"SUM": "sum", "NSUM": "sum"}  # To normalise moves no centre.
_NORMS = {"AND": ("conjunction", _T_NORMS), "OR": ("disjunction", _S_NORMS)}
_NORMS |= {"ACT": ("implication", _T_NORMS), "ACCU": ("aggregation", _ACCUMULATIONS)}
_METHODS = {"COG": "centroid", "COA": "bisector", "MM": "mean_of_maximum", "COGSS": "weighted_sum"}
_METHODS |= {"LM": "smallest_of_maximum", "RM": "largest_of_maximum"}
_METHODS |= {"COGS": "weighted_average", "COGF": "weighted_average"}
_SHAPES = {"TRIAN": "triangle", "TRAPE": "trapezoid", "GAUSS": "gaussian", "SIGM": "sigmoid"}
_SHAPES |= {"GAUSS2": "two_gaussians", "GBELL": "bell", "DSIGM": "sigmoid_excess"}
_ORDERS = {"SIGM": (1, 0), "GBELL": (2, 0, 1), "DSIGM": (1, 0, 3, 2), "COSINE": (1, 0)}

Clause = tuple[str, Span]


def translate(source: Source, notice: Notice) -> list[Statement]:
    """The function blocks of one file become one base."""
    variables: dict[str, Variable] = {}
    sections = list(_sections(source))
    for kind, _, clauses in sections:
        if kind.startswith("VAR_"):
            _declare(variables, kind.removeprefix("VAR_").lower(), clauses)
    if not variables:
        raise mistake("syntax", Span(source, 0, 0), "this has no VAR_INPUT or VAR_OUTPUT")
    for kind, (name, span), clauses in sections:
        if kind.endswith("FUZZIFY"):
            if name not in variables:
                raise mistake("unknown-name", span, f"no VAR_INPUT or VAR_OUTPUT has {name!r}")
            for clause in clauses:
                _describe(variables[name], clause, variables, notice)
    blocks = [_block(clauses, variables) for kind, _, clauses in sections if kind == "RULEBLOCK"]
    title = next((name for kind, (name, _), _ in sections if kind == "FUNCTION_BLOCK"), "")
    return system.statements(title, variables.values(), blocks)


def _sections(source: Source) -> Iterator[tuple[str, Clause, list[Clause]]]:
    text = _COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), source.text)
    kind, head = "", ("", Span(source, 0, 0))
    clauses: list[Clause] = []
    for found in _CLAUSE.finditer(text):
        span = Span(source, found.start(), found.start() + len(found[0].rstrip()))
        word = (found["word"] or found["opens"] or "").upper()
        closing = "END_VAR" if kind.startswith("VAR") else f"END_{kind}"
        if kind and not word:
            clauses.append((" ".join(found[0].split()), span))
        elif kind and word == closing:
            yield kind, head, clauses
            kind, clauses = "", []
        elif kind or not word or (word.startswith("END") and word != "END_FUNCTION_BLOCK"):
            wanted = closing if kind else "VAR_INPUT, VAR_OUTPUT, FUZZIFY, DEFUZZIFY or RULEBLOCK"
            raise mistake("syntax", span, f"expected {wanted}")
        elif word == "FUNCTION_BLOCK":
            yield word, (found["name"] or "", span), []
        elif word != "END_FUNCTION_BLOCK":
            kind, head = word, (found["name"] or "", span)
    if kind:
        raise mistake("syntax", head[1], f"this {kind} is never ended")


def _range(text: str, span: Span) -> tuple[float, float] | None:
    found = re.fullmatch(r"RANGE ?:?=? ?\((.*)\)", text, re.IGNORECASE)
    return system.bounds(found[1].split(".."), span) if found else None


def _declare(variables: dict[str, Variable], role: str, clauses: list[Clause]) -> None:
    latest: list[Variable] = []
    for text, span in clauses:
        if latest and (ends := _range(text, span)):
            for variable in latest:
                variable.low, variable.high = ends
        elif found := re.fullmatch(r"(\w+(?: ?, ?\w+)*) ?: ?(L?REAL|[SDL]?INT)", text, re.I):
            latest = [Variable(name, role, span) for name in re.findall(r"\w+", found[1])]
            for variable in latest:
                if variables.setdefault(variable.name, variable) is not variable:
                    raise mistake("duplicate-name", span, f"{variable.name!r} is declared twice")
        else:
            raise mistake("syntax", span, "expected a variable, as in 'service : REAL;'")


def _describe(
    variable: Variable, clause: Clause, variables: dict[str, Variable], notice: Notice
) -> None:
    text, span = clause
    key, value = _setting(text)
    if found := re.fullmatch(r"TERM (\w+) ?:= ?(.+)", text, re.IGNORECASE):
        meaning = _term(found[2], variable, variables, span)
        variable.terms.append(FuzzyTerm(found[1], meaning, span=span))
    elif ends := _range(text, span):
        variable.low, variable.high = ends
    elif variable.role == "input" or key not in ("METHOD", "ACCU", "DEFAULT"):
        raise mistake("syntax", span, "expected TERM or RANGE; or in DEFUZZIFY, METHOD or DEFAULT")
    elif key == "METHOD":
        variable.settings["method"] = chosen(value, _METHODS, "method", span)
    elif key == "ACCU":
        variable.settings["aggregation"] = chosen(value, _ACCUMULATIONS, "norm", span)
    else:
        for part in map(str.strip, value.split("|")):
            if part.upper() == "NC":
                system.say_memory_is_ignored(variable.name, notice)
            else:
                variable.settings["default"] = number(part, span)


def _setting(text: str) -> tuple[str, str]:
    key, *value = re.split(r" ?(?::=|:|=) ?", text, maxsplit=1)
    return key.upper(), "".join(value)


def _term(text: str, own: Variable, variables: dict[str, Variable], span: Span) -> Expr:
    if text.upper().startswith("FUNCTION"):
        return system.formula(text[len("FUNCTION") :], {name: name for name in variables}, span)
    words, kind = re.findall(r"[^\s(),]+", text), ""
    if text.startswith("("):
        shape = "points"
    elif len(words) <= 1:
        shape = "singleton" if own.role == "input" else "constant"
    else:
        kind = words.pop(0)
        shape = chosen(kind, _SHAPES | system.FUZZYLITE_SHAPES, "kind of term", span)
    given = [word if word in variables else number(word, span) for word in words]
    # fuzzylite's Cosine has its centre first; jFuzzyLogic's COSINE, its half width.
    if kind != "Cosine" and len(order := _ORDERS.get(kind.upper(), ())) == len(given):
        given = [given[place] for place in order]
        if shape == "cosine":
            given[1] = 2 * number(str(given[1]), span)
    else:
        given = system.from_fuzzylite(shape, given)
    inputs = [name for name, variable in variables.items() if variable.role == "input"]
    return system.term_value(shape, given, inputs, span)


def _block(clauses: list[Clause], variables: dict[str, Variable]) -> Block:
    block = Block()
    for text, span in clauses:
        key, value = _setting(text)
        if key.startswith("RULE"):
            block.rules += RuleReader(value, span, variables, frozenset()).rules()
        elif key in _NORMS:
            block.settings[_NORMS[key][0]] = chosen(value, _NORMS[key][1], "norm", span)
        else:
            raise mistake("syntax", span, "expected AND, OR, ACT, ACCU or RULE")
    if (given := block.settings.get("disjunction")) and "conjunction" not in block.settings:
        block.settings["conjunction"] = {"max": "min", "probabilistic": "product"}.get(
            str(given), given
        )
    if aggregation := block.settings.pop("aggregation", None):
        for effect in (effect for rule in block.rules for effect in rule.effects):
            if variables[effect.target.name].role == "output":
                variables[effect.target.name].settings.setdefault("aggregation", aggregation)
    return block
