"""Rote learning and analogy: keep solved cases, recall one, or adapt the nearest."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from zhice.errors import ZhiceError
from zhice.explain import Explanation, number_text
from zhice.files import write_text
from zhice.learn.mapping import Fact, carried, correspond, fact_text, things_in
from zhice.tables import read_text

FORMAT, VERSION = "zhice casebook", 1
_LONGEST = 2**28

# A problem or an answer: named values, or facts such as ("orbits", "planet", "sun").
Description = Mapping[str, Any] | Iterable[Fact]
Held = dict[str, Any] | list[Fact]


class Case(NamedTuple):
    name: str
    problem: Held
    answer: Held


class Solution(NamedTuple):
    """The adapted answer, the case that it came from, and how alike the two are, from 0 to 1."""

    answer: Held
    case: Case
    similarity: float
    explanation: Explanation


class Casebook:
    """Solved cases.

    >>> book = Casebook()
    >>> book.keep({"area": 50}, {"rent": 600}), book.keep({"area": 80}, {"rent": 900})
    ('case 1', 'case 2')
    >>> round(book.solve({"area": 60}).answer["rent"])
    700
    """

    def __init__(self) -> None:
        self._cases: dict[object, Case] = {}

    def __len__(self) -> int:
        return len(self._cases)

    def keep(self, problem: Description, answer: Description, name: str = "") -> str:
        """Keep a case, in place of any with the same problem, and give its name."""
        problem = _held(problem)
        old = self._cases.get(_key(problem))
        name = name or (old.name if old else f"case {len(self) + 1}")
        self._cases[_key(problem)] = Case(name, problem, _held(answer))
        return name

    def recall(
        self, problem: Description, work: Callable[[Any], Description] | None = None
    ) -> Held | None:
        """The kept answer to this very problem. Failing that, `work` finds one, which is kept."""
        problem = _held(problem)
        if work and _key(problem) not in self._cases:
            self.keep(problem, work(problem))
        case = self._cases.get(_key(problem))
        return case.answer.copy() if case else None

    def solve(self, problem: Description) -> Solution:
        """The answer of the nearest case, adapted to this problem."""
        problem = _held(problem)
        if case := self._cases.get(_key(problem)):
            return Solution(case.answer.copy(), case, 1.0, Explanation(f"recalled {case.name}"))
        cases = [case for case in self._cases.values() if type(case.problem) is type(problem)]
        adapt: Any = _by_values if isinstance(problem, dict) else _by_structure
        case, similarity, answer, steps = adapt(problem, cases) if cases else (None, 0, [], [])
        if not (case and similarity):
            raise ZhiceError("no kept case has anything in common with this problem")
        text = f"adapted from {case.name}, with similarity {similarity:.2f}"
        return Solution(answer, case, similarity, Explanation(text, tuple(map(Explanation, steps))))

    def save(self, path: str | PathLike[str]) -> None:
        cases = [case._asdict() for case in self._cases.values()]
        saved = {"format": FORMAT, "version": VERSION, "cases": cases}
        write_text(Path(path), json.dumps(saved, ensure_ascii=False, indent=1) + "\n")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Casebook:
        book, text = cls(), read_text(Path(path), limit=_LONGEST)
        try:
            saved = json.loads(text)
            if (saved["format"], saved["version"]) != (FORMAT, VERSION):
                raise ValueError(f"this Zhice reads version {VERSION}")
            for case in saved["cases"]:
                book.keep(**case)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise ZhiceError(f"{path} cannot be read as a casebook: {error}") from None
        return book


def _held(description: Description) -> Held:
    def plain(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, str | int | float | None):
            raise ZhiceError(f"a case holds text, numbers and truths, not {value!r}")
        return value

    def fact(parts: Any) -> Fact:
        if not (isinstance(parts, list | tuple) and parts and isinstance(parts[0], str)):
            raise ZhiceError(f"a fact is a relation's name and its arguments, not {parts!r}")
        return tuple(
            fact(part) if isinstance(part, list | tuple) else plain(part) for part in parts
        )

    if isinstance(description, Mapping):
        return {k: plain(v) for k, v in description.items() if v is not None and v == v}
    return [fact(parts) for parts in description]


def _key(problem: Held) -> object:
    return type(problem), frozenset(problem.items() if isinstance(problem, dict) else problem)


def _by_structure(problem: list[Fact], cases: list[Any]) -> tuple[Case, float, Held, list[str]]:
    """What the answer says of the old things, it says of the new ones in their places."""
    maps = [(correspond(case.problem, problem), case) for case in cases]
    (things, _, similarity, complete), case = max(maps, key=lambda pair: pair[0].similarity)
    steps = [f"{old} stands for {new}" for old, new in things.items()]
    steps += ["the search for a better map was cut short"] * (not complete)
    if isinstance(case.answer, dict):
        return case, similarity, {k: things.get(v, v) for k, v in case.answer.items()}, steps
    unmatched = {thing for fact in case.problem for thing in things_in(fact)} - things.keys()
    answer = []
    for fact in case.answer:
        if lost := [thing for thing in things_in(fact) if thing in unmatched]:
            steps.append(f"{fact_text(fact)} is dropped: nothing stands for {lost[0]}")
        else:
            answer.append(carried(fact, things))
            steps.append(f"{fact_text(fact)} becomes {fact_text(answer[-1])}")
    return case, similarity, answer, steps


def _number(values: Held, name: str) -> float:
    value = values.get(name) if isinstance(values, dict) else None
    return float(value) if type(value) in (int, float) and isfinite(value) else np.nan  # type: ignore[arg-type]


def _by_values(problem: dict[str, Any], cases: list[Any]) -> tuple[Case, float, Held, list[str]]:
    """Gower's similarity. A number in the answer moves along the trend of the nearest cases."""
    names = [name for name in problem if isfinite(_number(problem, name))]
    numbers = np.array(
        [[_number(v, n) for n in names] for v in (problem, *(c.problem for c in cases))]
    )
    spans = np.nanmax(numbers, axis=0) - np.nanmin(numbers, axis=0)
    gaps = (numbers[1:] - numbers[0]) / np.where(spans, spans, 1)
    same = [sum(c.problem.get(n) == v for n, v in problem.items() if n not in names) for c in cases]
    scores = (np.nansum(1 - abs(gaps), axis=1) + same) / max(1, len(problem))
    order = np.argsort(-scores, kind="stable")[: 2 * len(problem) + 3]
    case, gaps = cases[order[0]], np.nan_to_num(gaps[order])
    steps = [
        f"{name} is {value} here, and {case.problem.get(name, 'not given')} there"
        for name, value in problem.items()
        if case.problem.get(name) != value
    ]
    answer = case.answer.copy()
    # Differences of kind are fitted too, so that they are not put down to the numbers.
    unlike = [
        [cases[at].problem.get(n) != v for n, v in problem.items() if n not in names]
        for at in order
    ]
    gaps = np.hstack([gaps, np.array(unlike, float)])
    for name in answer if isinstance(answer, dict) else ():
        values = np.array([_number(cases[at].answer, name) for at in order])
        if (known := ~np.isnan(values))[0]:
            slopes = np.linalg.lstsq(gaps[known] - gaps[0], values[known] - values[0], 1e-3)[0]
            if shift := -float(gaps[0] @ slopes):
                answer[name] = float(number_text(values[0] + shift, 12))
                steps.append(
                    f"{name} moves from {case.answer[name]} to {answer[name]:g}, by the trend"
                )
    return case, float(scores[order[0]]), answer, steps
