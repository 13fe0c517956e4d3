"""The proof checker. It shares nothing with the search but the shape of a term.

A step is right if its clause cannot be false while the instances that it cites are true. So suppose
that each of its literals is false. A cited instance with one literal that is not yet false makes
that literal true, and the step is right once some instance has none. While s ≠ t is false, s may
stand for t. That one test covers every rule, and it needs neither unification nor an ordering.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from zhice.logic.terms import Compound, Literal, Literals, Substitution, Term

# A clause, and each earlier line that it cites: its number from 1, and how to instantiate it.
Checkable = tuple[Literals, Sequence[tuple[int, Substitution]]]


class ProofError(AssertionError):
    """A proof is wrong. That is a fault of the prover, never of the problem."""


def check(lines: Sequence[Checkable], given: Collection[Literals]) -> None:
    """Raise ProofError unless the lines derive the empty clause, or answers, from those given."""
    for number, (clause, cited) in enumerate(lines, 1):
        if not cited:
            if _shape(clause) not in given and not _is_valid(clause):
                raise ProofError(f"line {number} is neither given nor a law of equality")
        elif not all(0 < earlier < number for earlier, _ in cited):
            raise ProofError(f"line {number} cites a line that does not come before it")
        elif not _follows(clause, [_instance(lines[n - 1][0], sigma) for n, sigma in cited]):
            raise ProofError(f"line {number} does not follow from the lines that it cites")
    if not lines or any(not sign or atom[0] != "$answer" for sign, atom in lines[-1][0]):
        raise ProofError("the last line is neither the empty clause nor an answer")


def _shape(clause: Literals) -> Literals:
    """The clause with its variables numbered in order of appearance."""
    numbers: dict[Term, int] = {}

    def visit(term: Term) -> Term:
        if isinstance(term, tuple):
            return (term[0], *[visit(arg) for arg in term[1:]])
        return numbers.setdefault(term, len(numbers))

    return tuple((sign, (atom[0], *map(visit, atom[1:]))) for sign, atom in clause)


def _instance(clause: Literals, sigma: Substitution) -> Literals:
    def visit(term: Compound) -> Compound:
        return (term[0], *[visit(a) if isinstance(a, tuple) else sigma.get(a, a) for a in term[1:]])

    return tuple((sign, visit(atom)) for sign, atom in clause) if sigma else clause


def _is_valid(clause: Literals) -> bool:
    """Whether it follows from the law that each of its atoms is true or false."""
    return _follows(clause, [((True, atom), (False, atom)) for _, atom in clause])


def _follows(clause: Literals, premises: list[Literals]) -> bool:
    false: set[Literal] = set()
    equal: set[tuple[Term, Term]] = set()

    def suppose_false(literals: Iterable[Literal]) -> None:
        for sign, atom in literals:
            false.add((sign, atom))
            if atom[0] == "=":
                false.add((sign, ("=", atom[2], atom[1])))
                if not sign:
                    equal.update([(atom[1], atom[2]), (atom[2], atom[1])])

    def same(s: Term, t: Term) -> bool:
        if s == t or (s, t) in equal:
            return True
        if not (isinstance(s, tuple) and isinstance(t, tuple)):
            return False
        return s[0] == t[0] and len(s) == len(t) and all(map(same, s[1:], t[1:]))

    def is_false(sign: bool, atom: Compound) -> bool:
        if not sign and atom[0] == "=" and same(atom[1], atom[2]):
            return True
        return bool(equal) and any(sign == other and same(atom, known) for other, known in false)

    suppose_false(clause)
    while premises:
        undecided = []
        for premise in premises:
            left = [literal for literal in premise if literal not in false]
            left = [literal for literal in left if not is_false(*literal)]
            if not left:
                return True
            sign, atom = left[0]
            mirrored = ("=", atom[2], atom[1]) if atom[0] == "=" else atom
            if all(literal in ((sign, atom), (sign, mirrored)) for literal in left[1:]):
                suppose_false([(not sign, atom)])
            else:
                undecided.append(premise)
        if len(undecided) == len(premises):
            break
        premises = undecided
    return False
