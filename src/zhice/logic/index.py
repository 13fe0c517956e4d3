"""Two term indexes: paths for unification and subsumption, and a trie for exact matching."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from zhice.logic.terms import Compound, Substitution, Term, subterms

T = TypeVar("T")

_DEEPEST_PATH = 150


def members(bits: int) -> Iterator[int]:
    while bits:
        yield (bit := bits.bit_length() - 1)
        bits ^= 1 << bit


class PathIndex:
    """For each position in a term, the set of entries that have each symbol there.

    A set is the bits of one integer, so a query costs a few big-number operations whatever it
    finds. Repeated variables are not compared, so what it finds are only candidates.
    """

    __slots__ = ("below", "symbols", "variables")

    def __init__(self) -> None:
        self.variables = 0
        self.symbols: dict[str, int] = {}
        self.below: dict[str, list[PathIndex]] = {}

    def add(self, term: Term, entry: int, depth: int = _DEEPEST_PATH) -> int:
        """Add a term under an entry's bit. Returns how many sets are new."""
        if type(term) is not tuple:
            self.variables |= entry
            return 0
        symbol = term[0]
        if new := int(symbol not in self.symbols):
            self.symbols[symbol] = 0
            self.below[symbol] = [PathIndex() for _ in term[1:] if depth]
        self.symbols[symbol] |= entry
        for i, child in enumerate(self.below[symbol], 1):
            new += child.add(term[i], entry, depth - 1)
        return new

    def find(self, term: Compound, general: bool, special: bool) -> int:
        """The entries that may be more `general` than the term, or more `special`.

        With both, they are those that may unify with it.
        """
        if found := self.symbols.get(term[0], 0):
            i = 0
            for child in self.below[term[0]]:
                i += 1  # noqa: SIM113 (quicker than enumerate, in the hottest loop)
                if type(term[i]) is tuple:
                    found &= child.find(term[i], general, special)
                elif not special:
                    found &= child.variables
                if not found:
                    break
        return found | self.variables if general else found


class Trie(Generic[T]):
    """A perfect discrimination tree: patterns spelled out from left to right."""

    __slots__ = ("entries", "symbols", "variables")

    def __init__(self) -> None:
        self.symbols: dict[str, Trie[T]] = {}
        self.variables: dict[int, Trie[T]] = {}
        self.entries: list[tuple[T, list[Term]]] = []

    def add(self, pattern: Term, value: T) -> None:
        node, numbers = self, dict[Term, int]()
        for part in subterms([pattern]):
            if type(part) is tuple:
                node = node.symbols.get(part[0]) or node.symbols.setdefault(part[0], Trie())
            else:
                node = node.variables.setdefault(numbers.setdefault(part, len(numbers)), Trie())
        node.entries.append((value, list(numbers)))

    def matches(self, term: Term) -> Iterator[tuple[T, Substitution]]:
        """The value of each pattern that matches the term, and the substitution."""
        # What is still to be read is a linked list, so that branches share it.
        branches: list[tuple[Any, Any, Compound]] = [(self, (term, None), ())]
        while branches:
            node, unread, bound = branches.pop()
            while unread:
                part, unread = unread
                if node.variables:
                    for number, child in node.variables.items():
                        if number == len(bound):
                            branches.append((child, unread, bound + (part,)))  # noqa: RUF005
                        elif bound[number] == part:
                            branches.append((child, unread, bound))
                if type(part) is not tuple or part[0] not in node.symbols:
                    break
                node = node.symbols[part[0]]
                for arg in part[:0:-1]:
                    unread = arg, unread
            else:
                for value, names in node.entries:
                    yield value, dict(zip(names, bound, strict=True))
