"""Functions for calls that also say what they are, so that a proof can reason about them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from zhice.expr.terms import Term


@dataclass(frozen=True, eq=False, slots=True)
class Lookup:
    """`matches` has the values of each key, as terms hold them. `run` refuses a key of several."""

    run: Callable[..., Any]
    matches: Mapping[tuple[Any, ...], list[Any]]
    otherwise: float

    def __call__(self, *key: Any) -> Any:
        return self.run(*key)


@dataclass(frozen=True, eq=False, slots=True)
class Aggregate:
    """`each` is a row's `where` and value, over `names`: the columns, then the other arguments."""

    run: Callable[..., float]
    function: str
    names: tuple[str, ...]
    each: tuple[Term, Term]

    def __call__(self, *args: Any) -> float:
        return self.run(*args)
