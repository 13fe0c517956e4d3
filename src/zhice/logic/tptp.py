"""Problems in TPTP's untyped forms, FOF and CNF."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, islice
from os import PathLike
from pathlib import Path
from typing import NoReturn, TypeVar

from zhice.errors import Diagnostic, KnowledgeError, LimitError, Source, Span, did_you_mean, listing
from zhice.logic.formulas import (
    FALSE,
    TRUE,
    Atom,
    Bind,
    Formula,
    Given,
    Join,
    Not,
    Problem,
    Signature,
    atoms_in,
    closed,
    joined,
)
from zhice.logic.limits import MAX_NESTING, deep
from zhice.logic.terms import EQUALS, Compound, Term
from zhice.tables.encoding import Notice, plain_lines, read_text

T = TypeVar("T")

MAX_BYTES = 64 * 2**20
MAX_DISTINCT = 300

_TOKEN = re.compile(
    r"""(?:\s+|[%\#].*|/\*[\s\S]*?\*/)*+
    ( [-+]?\d+(?:/\d+|(?:\.\d+)?(?:[eE][-+]?\d+)?)(?!\w) | \$*\w+
    | '(?:[^'\\\n]|\\.)++' | "(?:[^"\\\n]|\\.)*+"
    | <=>|<~>|=>|<=|~\||~&|!= | /\*[\s\S]* | . | $)""",
    re.VERBOSE,
)
_TYPED = {"tff": "TFF", "thf": "THF", "tcf": "TCF", "tpi": "TPI"}
_ASSUMED = ("axiom", "hypothesis", "definition", "assumption", "lemma", "theorem", "corollary")
_ROLES = dict.fromkeys([*_ASSUMED, "plain"], "axiom")
_ROLES |= {"conjecture": "goal", "question": "question", "negated_conjecture": "denial"}
_BINARY: dict[str, Callable[[Formula, Formula], Formula]] = {
    "=>": lambda p, q: Join("->", (p, q)),
    "<=": lambda p, q: Join("->", (q, p)),
    "<=>": lambda p, q: Join("<->", (p, q)),
    "<~>": lambda p, q: Not(Join("<->", (p, q))),
    "~|": lambda p, q: Not(Join("or", (p, q))),
    "~&": lambda p, q: Not(Join("and", (p, q))),
}


def load_tptp(
    path: str | PathLike[str], *, encoding: str | None = None, notice: Notice | None = None
) -> Problem:
    """Read a problem file. Includes are found beside it, under `$TPTP`, or in a folder above it."""
    text = read_text(Path(path), limit=MAX_BYTES, encoding=encoding, notice=notice)
    return parse_tptp(text, name=str(path))


@deep()
def parse_tptp(text: str, *, name: str = "<text>") -> Problem:
    """A problem from its text. Several conjectures make one goal: that they all hold."""
    signature, distinct = Signature(), dict[object, Compound]()
    reader = _Reader(Source(name, plain_lines(text)), signature, distinct, (Path(name).resolve(),))
    given = list(reader.formulas())
    axioms = [each for each in given if each.role in ("axiom", "denial")]
    if any(atom[0] == EQUALS for each in given for atom in atoms_in(each.formula)):
        if len(distinct) > MAX_DISTINCT:
            raise LimitError(f"{name} has more than {MAX_DISTINCT} numbers and distinct objects")
        pairs = enumerate(combinations(distinct.values(), 2), 1)
        axioms += [Given(f"distinct_{n}", Not(Atom((EQUALS, *pair)))) for n, pair in pairs]
    goals = [each for each in given if each.role in ("goal", "question")]
    if len(goals) > 1:
        whole = joined("and", [goal.claim for goal in goals])
        return Problem(axioms, Given("_and_".join(goal.name for goal in goals), whole, "goal"))
    return Problem(axioms, goals[0] if goals else None)


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word[0] == "'" else word


def _value(word: str) -> object:
    """Equal for two spellings of one number. Integers, rationals and reals are kept apart."""
    try:
        kind = "rational" if "/" in word else "integer" if word.lstrip("+-").isdigit() else "real"
        return kind, Fraction(word) if "/" in word else Decimal(word)
    except (ValueError, ArithmeticError):
        return word


class _Reader:
    def __init__(
        self,
        source: Source,
        signature: Signature,
        distinct: dict[object, Compound],
        including: tuple[Path, ...],
    ) -> None:
        self.source, self.signature = source, signature
        self.distinct, self.including = distinct, including
        self.tokens: list[str] = [*_TOKEN.findall(source.text), ""]
        self.at = 0

    def fail(self, message: str, hint: str = "", back: int = 0, code: str = "syntax") -> NoReturn:
        found = next(islice(_TOKEN.finditer(self.source.text), self.at - back, None))
        raise KnowledgeError([Diagnostic(code, Span(self.source, *found.span(1)), message, hint)])

    def expected(self, what: str) -> NoReturn:
        token = self.tokens[self.at]
        hint = "use parentheses to group connectives" if token in (*_BINARY, "&", "|") else ""
        found = f"found {token[:40]!r}" if token else "the file ends"
        self.fail(f"expected {what}, but {found}", hint)

    def accept(self, token: str) -> bool:
        self.at += (found := self.tokens[self.at] == token)
        return found

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self.accept(token):
                self.expected(repr(token))

    def word(self, what: str = "a name") -> str:
        token = self.tokens[self.at]
        if not (token[:1].isalnum() or (len(token) > 1 and token[0] in "'\"$+-")):
            self.expected(what)
        self.at += 1
        return token

    def several(self, read: Callable[[], T], close: str) -> list[T]:
        items = [read()]
        while self.accept(","):
            items.append(read())
        self.expect(close)
        return items

    def formulas(self) -> Iterator[Given]:
        while language := self.tokens[self.at]:
            if language in _TYPED:
                message = f"{_TYPED[language]} is typed TPTP, which is not supported"
                self.fail(message, "only fof and cnf formulas are read", code="unsupported")
            if self.accept("include"):
                yield from self.include()
            elif self.accept("fof") or self.accept("cnf"):
                yield self.annotated()
            else:
                self.expected("fof, cnf or include")

    def include(self) -> list[Given]:
        self.expect("(")
        name, here = _unquoted(self.word("a file's name")), self.including[-1]
        library = [Path(os.environ["TPTP"])] if os.environ.get("TPTP") else []
        places = [folder / name for folder in (here.parent, *library, *here.parents[1:3])]
        if not (path := next((place for place in places if place.is_file()), None)):
            hint = "put it beside this file, or set TPTP to the library's folder"
            self.fail(f"cannot find {name}", hint, 1, "include")
        if path.resolve() in self.including:
            self.fail(f"{name} includes itself", "", 1, "include")
        source = Source(str(path), read_text(path, limit=MAX_BYTES))
        inner = _Reader(source, self.signature, self.distinct, (*self.including, path.resolve()))
        given = list(inner.formulas())
        if self.accept(","):
            self.expect("[")
            wanted = (
                set() if self.accept("]") else set(map(_unquoted, self.several(self.word, "]")))
            )
            if absent := wanted - {each.name for each in given}:
                self.fail(
                    f"{name} has no formula called {listing(sorted(absent))}", "", 2, "include"
                )
            given = [each for each in given if each.name in wanted]
        self.expect(")", ".")
        return given

    def annotated(self) -> Given:
        self.expect("(")
        name = _unquoted(self.word())
        self.expect(",")
        if (role := self.word("a role")) not in _ROLES:
            hint = did_you_mean(role, _ROLES, f"use {listing(_ROLES, 'or')}")
            self.fail(f"{role!r} is not a role that can be used in a proof", hint, 1)
        self.expect(",")
        formula = closed("forall", self.formula(0))
        if self.accept(","):  # Where the formula came from does not matter here.
            depth = 0
            while (token := self.tokens[self.at]) and (depth or token != ")"):
                depth += (token == "(") - (token == ")")
                self.at += 1
        self.expect(")", ".")
        while role == "question" and isinstance(formula, Bind) and formula.op == "exists":
            formula = formula.body
        return Given(name, formula, _ROLES[role])

    def deeper(self, depth: int) -> int:
        if depth >= MAX_NESTING:
            self.fail(f"this nests deeper than the limit of {MAX_NESTING:,}", code="limit")
        return depth + 1

    def formula(self, depth: int) -> Formula:
        parts = [self.unit(depth)]
        if (token := self.tokens[self.at]) in _BINARY:
            self.at += 1
            return _BINARY[token](parts[0], self.unit(depth))
        while token in ("&", "|") and self.accept(token):
            parts.append(self.unit(depth))
        return joined("and" if token == "&" else "or", parts)

    def unit(self, depth: int) -> Formula:
        token = self.tokens[self.at]
        if self.accept("("):
            inner = self.formula(self.deeper(depth))
            self.expect(")")
            return inner
        if self.accept("~"):
            return Not(self.unit(self.deeper(depth)))
        if self.accept("!") or self.accept("?"):
            self.expect("[")
            names = tuple(self.several(self.variable, "]"))
            self.expect(":")
            return Bind(
                "forall" if token == "!" else "exists", names, self.unit(self.deeper(depth))
            )
        if self.accept("$true") or self.accept("$false"):
            return TRUE if token == "$true" else FALSE
        word, args = self.application(depth, "a formula")
        if (sign := self.tokens[self.at]) in ("=", "!="):
            self.at += 1
            equation = Atom((EQUALS, self.term_of(word, args), self.term(depth)))
            return equation if sign == "=" else Not(equation)
        if word[0].isupper():
            self.fail(f"{word} is a variable, which cannot be a formula", "use lower case", 1)
        return Atom((self.signature.symbol(_unquoted(word), "predicate", len(args)), *args))

    def variable(self) -> str:
        if not self.tokens[self.at][:1].isupper():
            self.expected("a variable, which starts with a capital")
        if self.tokens[self.at + 1] == ":":
            self.fail("a variable with a type is typed TPTP (TFF), which is not supported")
        return self.word()

    def application(self, depth: int, what: str) -> tuple[str, list[Term]]:
        word = self.word(what)
        if word[0] == "$":
            self.fail(f"{word} is not supported", "only $true and $false are", 1, "unsupported")
        if word[0].isupper() and self.tokens[self.at] == "(":
            self.fail(f"{word} is a variable, which takes no arguments", "use lower case", 1)
        if not self.accept("("):
            return word, []
        return word, self.several(lambda: self.term(self.deeper(depth)), ")")

    def term(self, depth: int) -> Term:
        return self.term_of(*self.application(depth, "a term"))

    def term_of(self, word: str, args: list[Term]) -> Term:
        if word[0].isupper():
            return word
        if word[0] in '"+-0123456789' and not args:
            constant = (self.signature.symbol(word.removeprefix("+"), "distinct", 0),)
            return self.distinct.setdefault(_value(word), constant)
        return (self.signature.symbol(_unquoted(word), "function", len(args)), *args)
