"""What an iterative method shows of each step. Every view renders as text, JSON and SVG."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from zhice.errors import width
from zhice.explain.tree import Explanation, number_text

Cell = str | float | None


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return number_text(cell, 6)
    return "" if cell is None else str(cell)


def aligned(rows: Sequence[Sequence[Cell]], gap: str = "  ") -> str:
    texts = [[cell_text(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*texts, strict=True)]
    padded = [[t + " " * (w - width(t)) for t, w in zip(row, widths, strict=True)] for row in texts]
    return "\n".join(gap.join(row).rstrip() for row in padded)


@dataclass(frozen=True)
class _View:
    title: str = field(default="", kw_only=True)

    def _lines(self) -> str:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        return {"view": type(self).__name__.lower(), **asdict(self)}

    def to_svg(self) -> str:
        from zhice.explain import svg

        draw: Callable[[_View], str] = getattr(svg, f"{type(self).__name__.lower()}_svg")
        return draw(self)

    _repr_svg_ = to_svg

    def __str__(self) -> str:
        return f"{self.title}\n{self._lines()}" if self.title else self._lines()


@dataclass(frozen=True)
class Table(_View):
    """Rows under a header.

    >>> print(Table(["state", "cost"], [["a", 1.5], ["start", 0]]))
    state  cost
    a      1.5
    start  0
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def _lines(self) -> str:
        return aligned([self.header, *self.rows])


@dataclass(frozen=True)
class Grid(_View):
    """A board or a map of text cells, or a heat map of numbers."""

    cells: Sequence[Sequence[Cell]]

    def _lines(self) -> str:
        return aligned(self.cells, " ")


class Edge(NamedTuple):
    source: str
    target: str
    label: str = ""


@dataclass(frozen=True)
class Graph(_View):
    """Nodes, from key to label, and arrows between keys.

    `marked` nodes stand out, and `minor` ones, such as rules, stand back.
    """

    nodes: Mapping[str, str]
    edges: Sequence[Edge]
    marked: Sequence[str] = ()
    minor: Sequence[str] = ()

    def _lines(self) -> str:
        linked = {key for edge in self.edges for key in edge[:2]}
        arrows = [
            f"{self.nodes[a]} {f'─{label}→' if label else '→'} {self.nodes[b]}"
            for a, b, label in self.edges
        ]
        return "\n".join(arrows + [text for key, text in self.nodes.items() if key not in linked])


class Line(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "area", "points"] = "line"


@dataclass(frozen=True)
class Series(_View):
    """Curves on shared axes."""

    lines: Sequence[Line]
    x_label: str = ""
    y_label: str = ""

    def _lines(self) -> str:
        def some_points(line: Line) -> str:
            last = len(line.x) - 1
            picks = sorted({round(last * part / 5) for part in range(6)}) if last >= 0 else []
            pairs = [(number_text(line.x[i], 4), number_text(line.y[i], 4)) for i in picks]
            return " ".join(f"({x}, {y})" for x, y in pairs)

        return aligned([[line.name, some_points(line)] for line in self.lines])


View = Explanation | Table | Grid | Graph | Series


@dataclass(frozen=True)
class Step:
    """One moment of a run: what happened, and what there is to see."""

    text: str
    views: Sequence[View] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "views": [{"view": "tree"} | v.to_dict() for v in self.views]}

    def __str__(self) -> str:
        shown = [f"  {line}" for view in self.views for line in str(view).split("\n")]
        return "\n".join([self.text, *shown])


Observer = Callable[[Step], None]
