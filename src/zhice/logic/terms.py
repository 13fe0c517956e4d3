"""Terms, substitutions and unification.

A term is a tuple of a symbol and its arguments, so f(a, x) is `("f", ("a",), "x")`. Anything else
is a variable: a name in a formula, and a number in a clause. An atom has the same shape as a term,
a literal is an atom and whether it is positive, and a clause is a tuple of literals.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias

from zhice.logic.limits import deep

Compound: TypeAlias = tuple[Any, ...]
Term: TypeAlias = int | str | Compound
Literal: TypeAlias = tuple[bool, Compound]
Literals: TypeAlias = tuple[Literal, ...]
Substitution: TypeAlias = dict[Term, Term]

EQUALS = "="
ANSWER = "$answer"

_MANY_PAIRS = 200


def subterms(terms: Iterable[Term]) -> Iterator[Term]:
    """The terms and all inside them, from left to right."""
    stack = list(terms)[::-1]
    while stack:
        yield (term := stack.pop())
        if type(term) is tuple:
            stack += term[:0:-1]


def variables(terms: Iterable[Term]) -> list[Term]:
    """Each variable once, in order of appearance."""
    return list(dict.fromkeys(term for term in subterms(terms) if type(term) is not tuple))


def atoms(literals: Iterable[Literal]) -> list[Compound]:
    return [atom for _, atom in literals]


def functions(clauses: Iterable[Literals]) -> dict[str, int]:
    """The arity of each function and constant, in order of appearance."""
    inside = subterms(arg for clause in clauses for _, atom in clause for arg in atom[1:])
    return {term[0]: len(term) - 1 for term in inside if type(term) is tuple}


def substitute(term: Term, sigma: Mapping[Term, Term]) -> Any:
    """The term with all its variables replaced at once.

    >>> substitute(("f", "x", "y"), {"x": "y", "y": ("a",)})
    ('f', 'y', ('a',))
    """
    if type(term) is not tuple:
        return sigma.get(term, term)
    parts = [term[0]]
    for arg in term[1:]:
        parts.append(substitute(arg, sigma) if type(arg) is tuple else sigma.get(arg, arg))
    return tuple(parts)


def instance(literals: Iterable[Literal], sigma: Mapping[Term, Term]) -> Literals:
    return tuple([(positive, substitute(atom, sigma)) for positive, atom in literals])


@deep()
def compose(first: Substitution, second: Substitution) -> Substitution:
    """The one substitution that does `first` and then `second`.

    >>> compose({"x": ("f", "y"), "y": "z"}, {"x": ("a",), "y": ("b",), "z": "y"})
    {'x': ('f', ('b',)), 'z': 'y'}
    """
    both = {variable: substitute(term, second) for variable, term in first.items()}
    both |= {variable: term for variable, term in second.items() if variable not in first}
    return {variable: term for variable, term in both.items() if term != variable}


@deep()
def mgu(left: Term, right: Term) -> Substitution | None:
    """The most general unifier, or None if there is none.

    >>> mgu(("P", "x", ("f", "x")), ("P", ("a",), "y"))
    {'x': ('a',), 'y': ('f', ('a',))}
    >>> mgu("x", ("f", "x")) is None
    True
    """
    bindings: Substitution = {}
    if not unify(left, right, bindings):
        return None
    done: Substitution = {}
    return {variable: resolved(variable, bindings, done) for variable in bindings}


def unify(left: Term, right: Term, bindings: Substitution) -> bool:
    """Extend the bindings to make two terms equal. A bound term may mention bound variables."""
    pairs: list[tuple[Any, Any]] = [(left, right)]
    met: set[tuple[int, int]] | None = None
    for s, t in pairs:  # The list grows as it is read.
        while type(s) is not tuple and s in bindings:
            s = bindings[s]
        while type(t) is not tuple and t in bindings:
            t = bindings[t]
        if type(s) is not tuple:
            if type(t) is tuple and len(t) > 1 and _occurs(s, t, bindings):
                return False
            if s != t:
                bindings[s] = t
        elif type(t) is not tuple:
            if len(s) > 1 and _occurs(t, s, bindings):
                return False
            bindings[t] = s
        elif s[0] != t[0] or len(s) != len(t):
            return False
        elif s is not t:
            if len(pairs) > _MANY_PAIRS:  # Bindings share terms, which can double at each level.
                met = met or set()
                if (id(s), id(t)) in met:
                    continue
                met.add((id(s), id(t)))
            for i in range(1, len(s)):
                pairs.append((s[i], t[i]))
    return True


def _occurs(variable: Term, term: Compound, bindings: Substitution) -> bool:
    inside, followed = list(term[1:]), []
    for part in inside:
        if type(part) is tuple:
            inside += part[1:]
        elif part == variable:
            return True
        elif part in bindings and part not in followed:
            followed.append(part)
            inside.append(bindings[part])
    return False


def resolved(
    term: Term, bindings: Substitution, done: Substitution, fresh: Iterator[int] | None = None
) -> Any:
    """The term with `unify`'s bindings followed to the end, and other variables made `fresh`.

    `done` collects what each variable became.
    """
    if type(term) is not tuple:
        if term not in done:
            if term in bindings:
                done[term] = resolved(bindings[term], bindings, done, fresh)
            else:
                done[term] = next(fresh) if fresh else term
        return done[term]
    parts = [term[0]]
    for arg in term[1:]:
        if type(arg) is tuple:
            parts.append(resolved(arg, bindings, done, fresh) if len(arg) > 1 else arg)
        else:
            parts.append(done[arg] if arg in done else resolved(arg, bindings, done, fresh))
    return tuple(parts)


def match(pattern: Term, term: Term, sigma: Substitution) -> bool:
    """Extend sigma to turn the pattern into the term, whose own variables stay as they are."""
    if type(pattern) is not tuple:
        return sigma.setdefault(pattern, term) == term
    if type(term) is not tuple or pattern[0] != term[0]:
        return False
    for i in range(1, len(pattern)):
        part = pattern[i]
        if type(part) is tuple:
            if not match(part, term[i], sigma):
                return False
        elif sigma.setdefault(part, term[i]) != term[i]:
            return False
    return True


def readings(atom: Compound) -> tuple[Compound, ...]:
    """The atom and, if it is an equation, its mirror image."""
    return (atom, (EQUALS, atom[2], atom[1])) if atom[0] == EQUALS else (atom,)


def disagreement(left: Term, right: Term) -> tuple[Term, Term] | None:
    """The leftmost parts in which two terms differ."""
    while type(left) is tuple and type(right) is tuple and left != right:
        if left[0] != right[0] or len(left) != len(right):
            break
        left, right = next((a, b) for a, b in zip(left, right, strict=True) if a != b)
    return None if left == right else (left, right)
