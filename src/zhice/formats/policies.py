"""What the rules of a sheet and of a DMN table have in common."""

from __future__ import annotations

from collections.abc import Sequence

from zhice.errors import Span
from zhice.language.references import Guard, Tally
from zhice.language.syntax import Apply, Effect, Expr, Literal, Name, Rule, Statement, Word


def joined(op: str, parts: Sequence[Expr], span: Span) -> Expr:
    """The `and` or the `or` of any number of conditions."""
    flat = [x for p in parts for x in (p.args if isinstance(p, Apply) and p.op == op else [p])]
    if len(flat) > 1:
        return Apply(op, tuple(flat), span=span)
    return flat[0] if flat else Literal(op == "and", span=span)


def negated(test: Expr) -> Expr:
    opposite = {"is": "is not", "in": "not in"}
    if isinstance(test, Apply) and test.op in opposite:
        return Apply(opposite[test.op], test.args, span=test.span)
    return Apply("not", (test,), span=test.span)


def giving(name: str, value: Expr | None, span: Span) -> Effect:
    """The conclusion that a name has this value. None is unknown."""
    value = value or Word("unknown", span=span)
    stated = isinstance(value, Word) or isinstance(getattr(value, "value", None), bool | str)
    return Effect(Name(name, span=span), "is" if stated else "=", value, span=span)


def adding(name: str, value: Expr, span: Span) -> Effect:
    return Effect(Name(name, span=span), "+=", value, span=span)


def one_match(
    rows: Sequence[Rule], results: Sequence[str], tally: str, span: Span, because: str
) -> list[Statement]:
    """Statements to put before the rows, so that the results are unknown if several match.

    The matches are counted, since comparing each row with each other would take quadratic time.
    """
    if len(rows) < 2:
        return []
    count, one = Name(tally, span=span), Literal(1.0, span=span)
    counts = (adding(tally, one, span),)
    unknown = tuple(giving(name, None, span) for name in results)
    several = Apply(">", (count, one), span=span)
    return [
        Tally("derived", (count,), "sum", span=span),
        *(Guard(row.condition, counts, span=row.span) for row in rows),
        Guard(several, unknown, "", rows[0].priority, because, span=span),
    ]


class Names:
    """Gives out names that are not taken."""

    def __init__(self, taken: Sequence[str]) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted} {self._uses[wanted]}"
        self._uses[name] = 1
        return name
