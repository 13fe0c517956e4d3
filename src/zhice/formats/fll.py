"""The FuzzyLite Language."""

from __future__ import annotations

from zhice.errors import Source, Span, did_you_mean
from zhice.formats import fuzzy_system as system
from zhice.formats.fuzzy_rules import RuleReader
from zhice.formats.fuzzy_system import Block, Variable, chosen, number
from zhice.language.syntax import FuzzyTerm, Statement
from zhice.language.types import mistake
from zhice.tables.encoding import Notice

_NEGLIGIBLE = 1e-6  # fuzzylite fires no rule that is weaker.
_T_NORMS = {"none": "", "Minimum": "min", "AlgebraicProduct": "product"}
_T_NORMS |= {"BoundedDifference": "bounded", "NilpotentMinimum": "nilpotent"}
_T_NORMS |= {f"{name}Product": name.lower() for name in ("Drastic", "Einstein", "Hamacher")}
_S_NORMS = {"none": "", "Maximum": "max", "AlgebraicSum": "probabilistic", "UnboundedSum": "sum"}
_S_NORMS |= {"NilpotentMaximum": "nilpotent", "NormalizedSum": "bounded"}
_S_NORMS |= {f"{name}Sum": name.lower() for name in ("Bounded", "Drastic", "Einstein", "Hamacher")}
_NORMS = {"conjunction": _T_NORMS, "implication": _T_NORMS}
_NORMS |= {"disjunction": _S_NORMS, "aggregation": _S_NORMS}
_METHODS = {"none": "", "Centroid": "centroid", "Bisector": "bisector"}
_METHODS |= {f"{w}OfMaximum": f"{w.lower()}_of_maximum" for w in ("Mean", "Smallest", "Largest")}
_METHODS |= {"WeightedAverage": "weighted_average", "WeightedSum": "weighted_sum"}
_INPUT = ("description", "enabled", "range", "lock-range", "term")
_KEYS = {
    "Engine": ("description",),
    "InputVariable": _INPUT,
    "OutputVariable": (*_INPUT, "aggregation", "defuzzifier", "default", "lock-previous"),
    "RuleBlock": (*_INPUT[:2], "conjunction", "disjunction", "implication", "activation", "rule"),
}

Entry = tuple[str, str, Span]


def translate(source: Source, notice: Notice) -> list[Statement]:
    sections = _sections(source)
    variables = [
        (Variable(name, kind.removesuffix("Variable").lower(), span), entries)
        for (kind, name, span), *entries in sections
        if kind.endswith("Variable")
    ]
    if not variables:
        raise mistake("syntax", Span(source, 0, 0), "this has no InputVariable or OutputVariable")
    by_name = {variable.name: variable for variable, _ in variables}
    inputs = [name for name, variable in by_name.items() if variable.role == "input"]
    for variable, entries in variables:
        for key, text, span in entries:
            if key == "term":
                variable.terms.append(_term(text, span, variable, inputs, by_name))
            else:
                _set(variable, key, text, span, notice)
    disabled = frozenset(v.name for v, entries in variables if not _enabled(entries))
    blocks = [
        _block(entries, by_name, disabled)
        for (kind, _, _), *entries in sections
        if kind == "RuleBlock" and _enabled(entries)
    ]
    title = next((name for (kind, name, _), *_ in sections if kind == "Engine"), "")
    return system.statements(title, [variable for variable, _ in variables], blocks)


def _sections(source: Source) -> list[list[Entry]]:
    sections: list[list[Entry]] = []
    for line, span in system.lines_of(source, "#.*"):
        key, colon, text = (part.strip() for part in line.partition(":"))
        key = {"accumulation": "aggregation", "lock-valid": "lock-previous"}.get(key, key)
        known = [*_KEYS, *(_KEYS[sections[-1][0][0]] if sections else ())]
        if not colon or key not in known:
            hint = did_you_mean(key, known, "each line reads 'key: value'")
            raise mistake("syntax", span, f"{key[:40]!r} has no meaning here", hint)
        if key.endswith("Variable") and not text:
            raise mistake("syntax", span, "this variable has no name")
        if key in _KEYS:
            sections.append([])
        sections[-1].append((key, text, span))
    return sections


def _flag(text: str, span: Span) -> bool:
    return bool(chosen(text, {"true": "yes", "false": ""}, "truth value", span))


def _enabled(entries: list[Entry]) -> bool:
    return all(_flag(text, span) for key, text, span in entries if key == "enabled")


def _set(variable: Variable, key: str, text: str, span: Span, notice: Notice) -> None:
    if key == "description":
        variable.question = text
    elif key == "range":
        variable.low, variable.high = system.bounds(text.split(), span)
    elif key == "lock-range":
        variable.clamped = _flag(text, span)
    elif key == "lock-previous" and _flag(text, span):
        system.say_memory_is_ignored(variable.name, notice)
    elif key == "default":
        variable.settings[key] = number(text, span)
    elif key == "aggregation":
        _set_norm(variable.settings, key, text, span)
    elif key == "defuzzifier":
        name, *more = text.split() or ["none"]
        if method := chosen(name, _METHODS, "defuzzifier", span):
            variable.settings["method"] = method
        if more and not method.startswith("weighted"):
            variable.settings["resolution"] = number(more[0], span)


def _set_norm(settings: dict[str, str | float], key: str, text: str, span: Span) -> None:
    if norm := chosen(text or "none", _NORMS[key], key, span):
        settings[key] = norm


def _term(
    text: str, span: Span, own: Variable, inputs: list[str], variables: dict[str, Variable]
) -> FuzzyTerm:
    name, kind, rest = [*text.split(maxsplit=2), "", "", ""][:3]
    shape = chosen(kind, system.FUZZYLITE_SHAPES | {"Function": ""}, "kind of term", span)
    if not shape:
        names = {"x": own.name} | {known: known for known in variables}
        return FuzzyTerm(name, system.formula(rest, names, span), span=span)
    numbers = system.from_fuzzylite(shape, [number(word, span) for word in rest.split()])
    return FuzzyTerm(name, system.term_value(shape, numbers, inputs, span), span=span)


def _block(entries: list[Entry], variables: dict[str, Variable], disabled: frozenset[str]) -> Block:
    block = Block({"threshold": _NEGLIGIBLE})
    for key, text, span in entries:
        if key in _NORMS:
            _set_norm(block.settings, key, text, span)
        elif key == "activation":
            match text.split():
                case ["Threshold", ">" | ">=" as op, least]:
                    edge = number(least, span) + (_NEGLIGIBLE if op == ">" else -_NEGLIGIBLE)
                    block.settings["threshold"] = max(_NEGLIGIBLE, round(edge, 12))
                case [] | ["none" | "General"]:
                    pass
                case [name] if name in _T_NORMS:  # Before version 6, the implication's name.
                    _set_norm(block.settings, "implication", name, span)
                case _:
                    message = f"the activation {text!r} cannot be translated"
                    raise mistake("unsupported", span, message, "use General, or Threshold >")
    threshold = float(block.settings["threshold"])
    for key, text, span in entries:
        if key == "rule":
            block.rules += RuleReader(text, span, variables, disabled).rules(threshold)
    return block
