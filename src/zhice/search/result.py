"""What a search found, and what that took."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise
from math import expm1, inf, log
from typing import Any, Generic

from zhice.budget import Stop
from zhice.explain import Explanation, number_text
from zhice.search.problem import Problem, S


def shown(number: float) -> str:
    return number_text(float(number), 8)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


@dataclass(frozen=True)
class Result(Generic[S]):
    """With no `path`, `stop` tells "there is none" (`Stop.EXHAUSTED`) from a limit.

    `depth` is that of the goal in the search tree. `generated` counts the successors made, those
    seen before included, and not the start.
    """

    problem: Problem[S] = field(repr=False)
    stop: Stop
    path: list[S] | None = None
    cost: float = inf
    depth: int = 0
    expanded: int = 0
    generated: int = 0
    seconds: float = 0.0
    compiled: bool = False
    tree: Explanation | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return self.path is not None

    @property
    def length(self) -> int | None:
        """The number of moves."""
        return len(self.path) - 1 if self.path else None

    @property
    def actions(self) -> list[str]:
        """The name of each move, or else of the state that it leads to."""
        name = self.problem.name_move or (lambda _, state: self.problem.show(state))
        return [name(*move) for move in pairwise(self.path or ())]

    @property
    def penetrance(self) -> float | None:
        """P = L / T: the share of the generated nodes that lie on the path."""
        return self.depth / self.generated if self.depth else None

    @property
    def branching_factor(self) -> float | None:
        """The B for which B + B² + ... + B^L = T."""
        if not self.depth:
            return None
        if self.generated <= self.depth:
            return 1.0
        low, high = 1.0, float(self.generated ** (1 / self.depth))
        while high - low > 1e-12 * high:
            b = (low + high) / 2
            too_few = b * expm1(self.depth * log(b)) / (b - 1) < self.generated
            low, high = (b, high) if too_few else (low, b)
        return high

    @property
    def verdict(self) -> str:
        if self.length is not None:
            return f"{counted(self.length, 'move')}, cost {shown(self.cost)}"
        if self.stop is Stop.EXHAUSTED:
            return f"no path: {self.problem.impossible or 'every reachable state was tried'}"
        return f"stopped at the {self.stop}; there may still be a path"

    def explain(self) -> Explanation:
        """The verdict, over each move and the state that it leads to."""
        texts = [self.problem.show(state) for state in self.path or ()]
        if self.path and self.problem.name_move:
            texts = [f"{a}: {b}" for a, b in zip(["start", *self.actions], texts, strict=True)]
        steps = tuple(Explanation(text, kind="state") for text in texts)
        return Explanation(self.verdict, steps, "path", join="or")

    def to_dict(self) -> dict[str, Any]:
        names = "length expanded generated penetrance branching_factor seconds compiled"
        return {
            "stop": str(self.stop),
            "path": self.path and [self.problem.show(state) for state in self.path],
            "actions": self.actions if self else None,
            "cost": self.cost if self else None,
            **{name: getattr(self, name) for name in names.split()},
        }

    @property
    def work(self) -> str:
        work = f"{self.expanded:,} expanded, {self.generated:,} generated"
        if self.penetrance and self.branching_factor:
            work += f", penetrance {self.penetrance:.3g}, branching {self.branching_factor:.3g}"
        return work

    def __str__(self) -> str:
        return f"{self.verdict} ({self.work})"
