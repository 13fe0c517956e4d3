"""Terms, clauses and formulas as the knowledge language writes them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import count

from zhice.language.printer import show_name
from zhice.logic.formulas import Atom, Bind, Formula, Join, Not
from zhice.logic.terms import ANSWER, EQUALS, Literal, Substitution, Term

_SIGNS = {"and": "∧", "or": "∨", "->": "→", "<->": "↔", "forall": "∀", "exists": "∃"}
_LEVELS = {"<->": 1, "->": 2, "or": 3, "and": 3}
_LETTERS = "xyzuvw"


def letters(taken: Collection[str]) -> Iterator[str]:
    """Names for variables, none of which could be read as one of these symbols."""
    return (name for name in map(_letter, count()) if name not in taken)


def _letter(number: int) -> str:
    round_, place = divmod(number, len(_LETTERS))
    return f"{_LETTERS[place]}{round_ or ''}"


def show_symbol(symbol: str) -> str:
    if symbol == ANSWER:
        return "Answer"
    name = symbol.rstrip("\0")
    return name if re.fullmatch(r'-?\d[\d./e+-]*|".*"', name) else show_name(name)


def show_term(term: Term) -> str:
    """A term or an atom, of any depth.

    >>> show_term(("f", ("a",), "x"))
    'f(a, x)'
    """
    pieces, stack = [], [term]
    while stack:
        part = stack.pop()
        if isinstance(part, int):
            pieces.append(_letter(part))
        elif isinstance(part, str):
            pieces.append(part)
        elif part[0] == EQUALS:
            stack += [part[2], " = ", part[1]]
        else:
            pieces.append(show_symbol(part[0]))
            if inside := [piece for arg in part[:0:-1] for piece in (arg, ", ")]:
                stack += [")", *inside[:-1], "("]
    return "".join(pieces)


def show_literal(literal: Literal) -> str:
    positive, atom = literal
    if not positive and atom[0] == EQUALS:
        return f"{show_term(atom[1])} ≠ {show_term(atom[2])}"
    return show_term(atom) if positive else f"¬{show_term(atom)}"


def show_clause(literals: Iterable[Literal]) -> str:
    return " ∨ ".join(map(show_literal, literals)) or "□"


def show_substitution(sigma: Substitution) -> str:
    """`{x = a}`, or nothing if no variable changes."""
    changes = [f"{show_term(v)} = {show_term(term)}" for v, term in sigma.items() if v != term]
    return "{" + ", ".join(changes) + "}" if changes else ""


def show_formula(formula: Formula, floor: int = 0) -> str:
    """The formula, in parentheses if it binds no more tightly than `floor`."""
    match formula:
        case Atom(term):
            return show_term(term)
        case Not(Atom(term)):
            return show_literal((False, term))
        case Not(body):
            return "¬" + show_formula(body, max(_LEVELS.values()))
        case Bind(op, names, body):
            inner = show_formula(body) if isinstance(body, Bind) else f"({show_formula(body)})"
            return f"{_SIGNS[op]}{', '.join(map(show_term, names))} {inner}"
    assert isinstance(formula, Join)
    if not formula.parts:
        return "true" if formula.op == "and" else "false"
    level = _LEVELS[formula.op]
    text = f" {_SIGNS[formula.op]} ".join([show_formula(part, level) for part in formula.parts])
    return f"({text})" if level <= floor else text
