"""What the FLL, FCL and FIS importers share: variables, terms and rules, as statements."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf, isfinite, nan

from zhice.errors import Source, Span, did_you_mean, listing
from zhice.fuzzy.shapes import SHAPES
from zhice.language.parser import parse_expression
from zhice.language.syntax import (
    Apply,
    Call,
    Chain,
    Declaration,
    Effect,
    Expr,
    FuzzyTerm,
    Hedged,
    Literal,
    Name,
    Range,
    Rule,
    Setting,
    Statement,
    Title,
    Word,
)
from zhice.language.types import mistake
from zhice.tables.encoding import Notice

FUZZYLITE_SHAPES = {name.replace("_", ""): name for name in SHAPES} | {"discrete": "points"}
FUZZYLITE_SHAPES |= {"gaussianproduct": "two_gaussians", "constant": "constant", "linear": "linear"}
_FUNCTIONS = {"fabs": "abs", "ln": "log"}
_DEFAULTS = {"conjunction": "min", "implication": "min", "method": "centroid"}


@dataclass
class Variable:
    name: str
    role: str
    span: Span
    low: float = -inf
    high: float = inf
    clamped: bool = False
    question: str = ""
    settings: dict[str, str | float] = field(default_factory=dict)
    terms: list[FuzzyTerm] = field(default_factory=list)


@dataclass
class Block:
    """Rules that share their norms and threshold."""

    settings: dict[str, str | float] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)


def lines_of(source: Source, comment: str) -> Iterator[tuple[str, Span]]:
    """The lines that say something, without their comments, and the place of each."""
    for found in re.finditer(r"[^\s\ufeff].*", source.text):
        if text := re.sub(comment, "", found[0]).strip():
            yield text, Span(source, found.start(), found.start() + len(text))


def number(text: str, span: Span) -> float:
    try:
        return float(text)
    except ValueError:
        hint = "write the decimal mark as a point" if "," in text else ""
        raise mistake("syntax", span, f"expected a number, but found {text!r}", hint) from None


def bounds(texts: Sequence[str], span: Span) -> tuple[float, float]:
    if len(texts) != 2:
        raise mistake("syntax", span, "a range is two numbers")
    return number(texts[0], span), number(texts[1], span)


def chosen(word: str, known: Mapping[str, str], what: str, span: Span) -> str:
    """Our name for one of a format's own, whatever its letter case."""
    for name, ours in known.items():
        if name.lower() == word.lower():
            return ours
    hint = did_you_mean(word, known, f"use {listing(known, 'or', 30)}")
    raise mistake("unsupported", span, f"{word!r} is not a {what} that can be read", hint)


def say_memory_is_ignored(name: str, notice: Notice) -> None:
    notice(f"{name}: lock-previous (NC) is ignored, since each case is decided on its own")


def from_fuzzylite(shape: str, given: Sequence[float | str]) -> list[float | str]:
    """Parameters in our order. fuzzylite's differs only for a pair of sigmoids."""
    if shape.startswith("sigmoid_") and len(given) >= 4:
        return [*given[:2], given[3], given[2], *given[4:]]
    return list(given)


def term_value(shape: str, given: Sequence[float | str], inputs: Sequence[str], span: Span) -> Expr:
    """A shape, which may end with its height; a constant; or a linear function of the inputs."""
    if shape in ("triangle", "trapezoid", "rectangle") and (inf in given or -inf in given):
        tops = {"triangle": (0, 1, 0), "trapezoid": (0, 1, 1, 0), "rectangle": (0, 1, 1, 0)}[shape]
        corners = [x for x in given[:2] for _ in "ab"] if shape == "rectangle" else given
        height = given[len(SHAPES[shape].parameters.split()) :]
        finite = [
            n for x, y in zip(corners, tops, strict=False) if x not in (inf, -inf) for n in (x, y)
        ]
        shape, given = "points", [*(finite or [0, 1]), *height]
    if not all(isinstance(n, str) or isfinite(n) for n in given):
        raise mistake("bad-term", span, "a term's numbers must be finite")
    args = [
        Name(n, span=span) if isinstance(n, str) else Literal(float(n), span=span) for n in given
    ]
    if shape == "constant" and len(args) == 1:
        return args[0]
    if shape == "linear" and len(args) in (len(inputs), len(inputs) + 1):
        parts: list[Expr] = [
            Chain(("*",), (arg, Name(name, span=span)), span=span)
            for name, arg, factor in zip(inputs, args, given, strict=False)
            if factor
        ]
        parts += args[len(inputs) :] or [Literal(0.0)] * (not parts)
        return Chain(("+",) * (len(parts) - 1), tuple(parts), span=span) if parts[1:] else parts[0]
    if shape not in SHAPES:
        wanted = "one number" if shape == "constant" else "a number for each input, and a constant"
        raise mistake("bad-term", span, f"a {shape} term takes {wanted}")
    count = len(args) // 2 * 2 if shape == "points" else len(SHAPES[shape].parameters.split())
    if len(args) != count + 1:
        return Call(shape, tuple(args), span=span)
    call = Call(shape, tuple(args[:-1]), span=span)
    return call if given[-1] == 1 else Chain(("*",), (args[-1], call), span=span)


def formula(text: str, names: Mapping[str, str], span: Span) -> Expr:
    """A term's function. `names` maps those that it may read to the variables they mean."""

    def respelled(found: re.Match[str]) -> str:
        word, bracket = found[1], found[2]
        if bracket:
            return _FUNCTIONS.get(word.lower(), word.lower()) + bracket
        if word in names:
            return f"`{names[word]}`"
        return repr(math.pi) if word.lower() == "pi" else word

    text = re.sub(r"(?<![\w.])([^\W\d]\w*)(\s*\()?", respelled, " ".join(text.split()))
    return _ours(parse_expression(Source(f"{span.source.name}:{span.line}", text, lined=False)))


def _ours(expr: Expr) -> Expr:
    """Without the functions that our language writes in another way."""
    if not isinstance(expr, Apply | Call | Chain):
        return expr
    match expr := replace(expr, args=tuple(map(_ours, expr.args))):
        case Call("pow", (_, _) as args):
            return Apply("^", args, span=expr.span)
        case Call("log10", (argument,)):
            return Call("log", (argument, Literal(10.0)), span=expr.span)
    return expr


def proposition(subject: Variable, hedges: Sequence[str], term: str, span: Span) -> Expr:
    """`subject is term`. Of an output, that is how strongly the rules conclude the term."""
    negated = bool(hedges) and hedges[0] == "not"
    if term == "any" and all(own.name != term for own in subject.terms):
        return Literal(not hedges.count("not") % 2, span=span)
    word = _word(term, hedges[negated:], span)
    test = Apply("is not" if negated else "is", (Name(subject.name, span=span), word), span=span)
    return Call("activation", (test,), span=span) if subject.role == "output" else test


def _word(term: str, hedges: Sequence[str], span: Span) -> Word:
    return Hedged(term, tuple(hedges), span=span) if hedges else Word(term, span=span)


def rules_of(
    condition: Expr,
    conclusions: Iterable[tuple[str, Sequence[str], str, float]],
    span: Span,
    threshold: float = 0.0,
) -> list[Rule]:
    """From each conclusion's output, hedges, term and weight.

    As in fuzzylite, a conclusion's hedges change the strength of the rule, and not the set, and
    they stay in force for the conclusions after it. The threshold is met before they apply.
    """
    plain, hedged = [], []
    hedges: list[str] = []
    for output, own, term, weight in conclusions:
        hedges = [*own, *hedges]
        effect = Effect(Name(output, span=span), "is", Word(term, span=span), span=span)
        if not hedges:
            plain.append(replace(effect, settings=weighing(weight, span)))
            continue
        strength: Expr = condition
        degree: Expr = Call("degree", (condition,), span=span)
        if weight != 1:
            degree = Chain(("*",), (Literal(weight), degree), span=span)
            strength = Call("degree", (degree,), span=span)
        for hedge in reversed(hedges):
            strength = (Apply if hedge == "not" else Call)(hedge, (strength,), span=span)
        if threshold or "not" in hedges:  # A rule that does not fire concludes nothing.
            fires = Apply(">", (degree, Literal(threshold)), span=span)
            strength = Apply("and", (fires, strength), span=span)
        if threshold:
            effect = replace(effect, settings=_settings({"threshold": 0.0}, span))
        hedged.append(Rule(strength, (effect,), span=span))
    return [Rule(condition, tuple(plain), span=span)] * bool(plain) + hedged


def weighing(weight: float, span: Span) -> tuple[Setting, ...]:
    return _settings({"weight": weight} if weight != 1 else {}, span)


def _settings(given: Mapping[str, str | float], span: Span) -> tuple[Setting, ...]:
    return tuple(
        Setting(
            name, Word(v, span=span) if isinstance(v, str) else Literal(v, span=span), span=span
        )
        for name, v in given.items()
    )


def statements(
    title: str, variables: Iterable[Variable], blocks: Sequence[Block]
) -> list[Statement]:
    """A setting goes on an output if all its rules share it, and otherwise on each rule."""
    used: dict[str, dict[int, Block]] = {}
    for block in blocks:
        said = block.settings
        if said.get("conjunction", "min") == "min" and said.get("disjunction") == "max":
            del said["disjunction"]  # The dual goes without saying.
        for effect in (effect for rule in block.rules for effect in rule.effects):
            used.setdefault(effect.target.name, {})[id(block)] = block
    shared: dict[str, dict[str, str | float]] = {}
    for name, its_blocks in used.items():
        first, *others = (block.settings for block in its_blocks.values())
        shared[name] = {k: v for k, v in first.items() if all(o.get(k) == v for o in others)}
    result: list[Statement] = [Title(title)] if title else []
    result += [_declaration(variable, shared.get(variable.name, {})) for variable in variables]
    for block in blocks:
        for rule in block.rules:
            effects = []
            for effect in rule.effects:
                given = {*shared[effect.target.name], *(s.name for s in effect.settings)}
                own = {k: v for k, v in block.settings.items() if k not in given}
                effects.append(
                    replace(effect, settings=effect.settings + _settings(own, rule.span))
                )
            result.append(replace(rule, effects=tuple(effects)))
    return result


def _declaration(variable: Variable, shared: Mapping[str, str | float]) -> Declaration:
    span, is_input = variable.span, variable.role == "input"
    ends = [
        Literal(end, span=span) if isfinite(end) else None for end in (variable.low, variable.high)
    ]
    given = {**variable.settings, **shared}
    if any(ends) and (variable.clamped or is_input):
        given = {"outside": "clamped" if variable.clamped else "allowed", **given}
    if not isfinite(float(given.get("default", nan))):
        given.pop("default", None)
    given = {name: value for name, value in given.items() if _DEFAULTS.get(name) != value}
    return Declaration(
        variable.role,
        (Name(variable.name, span=span),),
        "number" if is_input else "fuzzy",
        range=Range(ends[0], ends[1], span=span) if any(ends) else None,
        settings=_settings(given, span),
        question=variable.question,
        terms=tuple(variable.terms),
        span=span,
    )
