"""A proof as a TSTP derivation, for other tools to read."""

from __future__ import annotations

import re

from zhice.logic.formulas import Atom, Bind, Formula, Given, Join, Not, joined
from zhice.logic.limits import deep
from zhice.logic.proof import Proof
from zhice.logic.terms import EQUALS, Term

_SIGNS = {"and": "&", "or": "|", "->": "=>", "<->": "<=>", "forall": "!", "exists": "?"}
_ROLES = {"goal": "conjecture", "denial": "negated_conjecture"}
_RULES = {"resolve": "resolution", "factor": "factoring", "superpose": "superposition"}


@deep()
def show_tstp(proof: Proof, file: str = "problem") -> str:
    """The formulas that the proof uses, their clauses, and each inference with its bindings."""
    lines, sources = [], {}
    for number, given in enumerate(proof.uses, 1):
        sources[id(given)] = name = f"f{number}"
        origin = f"file({_quoted(file)}, {_word(given.name)})"
        role = _ROLES.get(given.role, given.role)
        lines.append(f"fof({name}, {role}, {_formula(given.claim)}, {origin}).")
        if given.role == "goal":
            sources[id(given)] = f"n{number}"
            lines.append(_denial(given, number))
    for number, line in enumerate(proof.lines, 1):
        cited = []
        for earlier, sigma in line.cited:
            binds = [f"bind({_term(v)}, $fot({_term(t)}))" for v, t in sigma.items() if v != t]
            cited.append(f"c{earlier}:[{', '.join(binds)}]" if binds else f"c{earlier}")
        if line.given:
            how = f"inference(clausify, [status(esa)], [{sources[id(line.given)]}])"
        elif not cited:
            how = "introduced(tautology, [equality], [])"
        else:
            rule = _RULES.get(line.rule, line.rule.replace(" ", "_"))
            how = f"inference({rule}, [status(thm)], [{', '.join(cited)}])"
        clause = joined("or", [Atom(a) if sign else Not(Atom(a)) for sign, a in line.literals])
        lines.append(f"cnf(c{number}, plain, {_formula(clause)}, {how}).")
    return "\n".join(["% SZS output start CNFRefutation", *lines, "% SZS output end CNFRefutation"])


def _denial(goal: Given, number: int) -> str:
    how = f"inference(assume_negation, [status(cth)], [f{number}])"
    return f"fof(n{number}, negated_conjecture, {_formula(Not(goal.claim))}, {how})."


def _quoted(text: str) -> str:
    """TPTP is ASCII, so other characters are spelled by their numbers."""
    spelled = re.sub(r"[^ -~]", lambda found: f"U+{ord(found[0]):04X}", text)
    return "'" + re.sub(r"['\\]", r"\\\g<0>", spelled or " ") + "'"


def _word(name: str) -> str:
    return name if re.fullmatch(r'[a-z][a-zA-Z0-9_]*|"[ !#-\[\]-~]*"', name) else _quoted(name)


def _term(term: Term) -> str:
    if type(term) is not tuple:
        name = re.sub(r"[^a-zA-Z0-9_]", lambda found: f"_{ord(found[0]):x}", str(term))
        return name if name[0].isupper() and not name.startswith("V_") else f"V_{name}"
    args = f"({', '.join([_term(arg) for arg in term[1:]])})" if term[1:] else ""
    return _word(term[0]) + args


def _formula(formula: Formula) -> str:
    match formula:
        case Atom((symbol, s, t)) if symbol == EQUALS:
            return f"{_term(s)} = {_term(t)}"
        case Not(Atom((symbol, s, t))) if symbol == EQUALS:
            return f"{_term(s)} != {_term(t)}"
        case Atom(term):
            return _term(term)
        case Not(body):
            return f"~ {_formula(body)}"
        case Bind(op, names, body):
            return f"{_SIGNS[op]} [{', '.join(map(_term, names))}] : {_formula(body)}"
    assert isinstance(formula, Join)
    if not formula.parts:
        return "$true" if formula.op == "and" else "$false"
    return "(" + f" {_SIGNS[formula.op]} ".join([_formula(part) for part in formula.parts]) + ")"
