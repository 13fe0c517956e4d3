"""Text to tokens, a statement at a time, and the cursor that parsers read them with."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, NoReturn, TypeVar

from zhice.errors import Diagnostic, KnowledgeError, Source, Span, listing

T = TypeVar("T")

RESERVED = frozenset(["if", "then", "and", "or", "not", "is", "in", "true", "false"])
CHINESE = {"如果": "if", "那么": "then", "且": "and", "或": "or", "非": "not", "是": "is"}
_SYMBOLS = {"∧": "and", "∨": "or", "¬": "not", "→": "->", "↔": "<->", "∀": "forall", "∃": "exists"}
_SYMBOLS |= {"≥": ">=", "≤": "<=", "≠": "!=", "×": "*", "÷": "/"}
_KEYWORDS = {word: word for word in RESERVED} | CHINESE
_NARROW = {ord(c) + 0xFEE0: c for c in "!#%()*+,-./0123456789:;<=>?^{}~[]"}
_NARROW |= {ord("、"): ",", ord("−"): "-", ord("。"): " "}

# `\w` lacks the combining marks that accented, Indic and Thai words are written with.
IDENTIFIER = r"[^\W\d][\w\u0300-\u036f\u0900-\u0dff\u0e00-\u0eff·]*"
_NUMBER = r"(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?%?"
_TUNABLE = rf"~[-+]?{_NUMBER}(?:\[[-+]?{_NUMBER}\.\.[-+]?{_NUMBER}\])?"  # ~0.4 or ~0.4[0..1]
_TOKEN = re.compile(
    rf"""(?:[^\S\n]|\#.*)*+(?:
      (?P<name>{IDENTIFIER})
    | (?P<newline>\n)
    | (?P<date>(?: \d{{4}}(?P<a>[-/.])\d\d?(?P=a)\d\d?
                 | \d\d?(?P<b>[-/.])\d\d?(?P=b)\d{{4}} )(?!\w|\.\d))
    | (?P<number>(?>{_NUMBER}|{_TUNABLE})(?!\w))
    | (?P<symbol><->|->|\.\.<|\.\.|[-+<>=!]=|[-+*/^<>=(){{}},:.{"".join(_SYMBOLS)}])
    | (?P<text>"(?:[^"\\\n]|\\.)*+"|“[^”\n]*”)
    | (?P<quoted>`(?:[^`\n]|``)++`)
    | (?P<variable>\?{IDENTIFIER})
    | (?P<stray>\w+|["“`].*|.)
    | $)""",
    re.VERBOSE,
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_DESCRIPTIONS = {"name": "a name", "number": "a number", "text": "text in quotes"}
_MENDS = {"&": "write 'and'", "|": "write 'or'", "!": "write 'not'", "'": "use double quotes"}
_MENDS |= dict.fromkeys("~[", "mark a tunable number as ~0.4 or ~0.4[0..1]; write a set as {a, b}")


class Token(NamedTuple):
    """`kind` is a reserved word or symbol itself, or else a class such as "name" or "number"."""

    kind: str
    text: str
    start: int
    end: int


def statements(source: Source) -> Iterator[list[Token]]:
    """The tokens of each statement: one starts at the left margin, and goes on while indented."""
    text, margin = source.text, 0
    tokens: list[Token] = []
    for found in _TOKEN.finditer(text if text.isascii() else text.translate(_NARROW)):
        kind = found.lastgroup
        if kind == "newline":
            margin = found.end()
        elif kind:
            start, end = found.span(kind)
            word = found[kind]
            if start == margin and tokens and word not in ")}":
                yield tokens
                tokens = []
            if kind == "name":
                kind = _KEYWORDS.get(word, kind)
            elif kind == "symbol":
                kind = _SYMBOLS.get(word, word)
            elif kind == "text":
                word = text[start + 1 : end - 1]
                if "\\" in word:
                    word = re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[0]), word)
            elif kind == "quoted":
                word = text[start + 1 : end - 1].replace("``", "`")
            tokens.append(Token(kind, word, start, end))
    if tokens:
        yield tokens


class Cursor:
    """Reads one statement. The first mistake raises KnowledgeError."""

    def __init__(self, source: Source, tokens: list[Token]) -> None:
        last = tokens[-1].end if tokens else 0
        self.source = source
        self.tokens = [*tokens, *[Token("end", "", last, last)] * 3]
        self.position = 0
        self.token = self.tokens[0]
        self.depth = 0

    def take(self) -> Token:
        taken = self.token
        self.position += 1
        self.token = self.tokens[self.position]
        return taken

    def ahead(self, count: int = 1) -> Token:
        return self.tokens[self.position + count]

    def at(self, *words: str) -> bool:
        """Whether the next token is one of these symbols or words, outside any quotes."""
        kind, text = self.token[:2]
        return text in words if kind == "name" else kind in words and kind not in _CLASSES

    def at_name(self, count: int = 0) -> bool:
        kind, text = self.ahead(count)[:2]
        return kind in ("name", "quoted") or (text in CHINESE and kind != "text")

    @property
    def starts_line(self) -> bool:
        return "\n" in self.source.text[self.ahead(-1).end : self.token.start]

    def accept(self, *words: str) -> str:
        """Take the next token if it is one of these, and return which; or return ""."""
        if not self.at(*words):
            return ""
        token = self.take()
        return token.text if token.kind == "name" else token.kind

    def expect(self, *words: str, hint: str = "") -> str:
        return self.accept(*words) or self.expected(listing(map(repr, words), "or"), hint)

    def take_kind(self, kind: str) -> Token:
        if not (self.at_name() if kind == "name" else self.token.kind == kind):
            reserved = kind == "name" and self.token.text in RESERVED
            hint = f"that word is reserved; write `{self.token.text}`" if reserved else ""
            self.expected(_DESCRIPTIONS[kind], hint)
        return self.take()

    def several(self, read: Callable[[Cursor], T]) -> tuple[T, ...]:
        """One or more of something, with commas between."""
        items = [read(self)]
        while self.accept(","):
            items.append(read(self))
        return tuple(items)

    def since(self, first: Token) -> Span:
        """From a token to the last one taken."""
        return Span(self.source, first.start, self.tokens[self.position - 1].end)

    def expected(self, what: str, hint: str = "") -> NoReturn:
        kind, text, start, end = self.token
        found = f"found {self.source.text[start : min(end, start + 40)]!r}"
        if kind == "stray" and text[0] in '"“`':
            self.fail("this quote is not closed on its line", "add the closing quote")
        if kind == "stray":
            quote = "put a space after a number, or quote a value" if text[0].isdigit() else ""
            hint = _MENDS.get(text, quote or hint)
        self.fail(f"expected {what}, but {'the statement ends' if kind == 'end' else found}", hint)

    def fail(self, message: str, hint: str = "", span: Span | None = None) -> NoReturn:
        span = span or Span(self.source, self.token.start, self.token.end)
        raise KnowledgeError([Diagnostic("syntax", span, message, hint)])


_CLASSES = frozenset(["text", "quoted", "number", "date", "variable", "stray", "end"])
