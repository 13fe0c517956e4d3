"""Each kind of view as SVG. Users' text is always escaped."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Sequence
from html import escape
from math import isfinite
from typing import Any

from zhice.errors import require, width
from zhice.explain.tree import MARKS, Explanation
from zhice.explain.views import Cell, Graph, Grid, Series, Table, cell_text

_CHARACTER, _LINE, _PAD, _GAP = 7.3, 16, 8, 44
_INK, _RULE = "#1f2933", "#7b8794"
_FILL = {"": "#f5f7fa", "true": "#e0f5e6", "false": "#fde8e8", "unknown": "#fff4d6"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _printable(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def _document(parts: Sequence[str], wide: float, high: float) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{wide:.0f}" height="{high:.0f}" '
        f'viewBox="0 0 {wide:.0f} {high:.0f}" font-family="monospace" font-size="12" '
        f'fill="{_INK}"><rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _text(x: float, y: float, text: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" xml:space="preserve">{escape(_printable(text))}</text>'


def _box(x: float, y: float, wide: float, high: float, fill: str, radius: int = 0) -> str:
    size = f'x="{x:.0f}" y="{y:.0f}" width="{wide:.0f}" height="{high:.0f}" rx="{radius}"'
    return f'<rect {size} fill="{fill}" stroke="{_RULE}"/>'


def _path(drawing: str) -> str:
    return f'<path d="{drawing}" fill="none" stroke="{_RULE}"/>'


def tree_svg(root: Explanation) -> str:
    """The root stands at the left, and each subtree takes a band of its own."""
    parts: list[str] = []
    right = 0.0

    def place(node: Explanation, x: float, top: float) -> tuple[float, float]:
        """Draw a subtree, and return the middle of its root and its own bottom."""
        nonlocal right
        paragraphs = (MARKS[node.status] + node.text).split("\n")
        lines = [line for text in paragraphs for line in textwrap.wrap(text, 44)] or [""]
        wide, high = max(map(width, lines)) * _CHARACTER + 2 * _PAD, len(lines) * _LINE + _PAD
        edge, bottom, middles = x + wide, top, []
        for child in node.children:
            middle, bottom = place(child, edge + _GAP, bottom)
            middles.append(middle)
        y = max(top + high / 2, (middles[0] + middles[-1]) / 2 if middles else 0)
        parts.extend(_path(f"M{edge:.0f} {y:.0f}L{edge + _GAP:.0f} {end:.0f}") for end in middles)
        if len(middles) > 1 and node.join == "and":
            upper, lower = (
                complex(edge, y) + 16 * (way := complex(_GAP, end - y)) / abs(way)
                for end in (middles[0], middles[-1])
            )
            arc = (
                f"M{upper.real:.1f} {upper.imag:.1f}A16 16 0 0 1 {lower.real:.1f} {lower.imag:.1f}"
            )
            parts.append(_path(arc))
        parts.append(_box(x, y - high / 2, wide, high, _FILL[node.status], 5))
        for row, line in enumerate(lines, 1):
            parts.append(_text(x + _PAD, y - high / 2 + row * _LINE, line))
        right = max(right, edge)
        return y, max(bottom, y + high / 2 + _PAD)

    _, bottom = place(root, _PAD, _PAD)
    return _document(parts, right + _PAD, bottom)


def _cells_svg(title: str, rows: Sequence[Sequence[Cell]], fills: list[list[str]]) -> str:
    texts = [[cell_text(cell) for cell in row] for row in rows]
    widths = [max(map(width, c)) * _CHARACTER + 2 * _PAD for c in zip(*texts, strict=True)]
    high, y = _LINE + _PAD, _PAD + (_LINE + _PAD if title else 0)
    parts = [_text(_PAD, _PAD + _LINE, title)] if title else []
    for row, shades in zip(texts, fills, strict=True):
        x: float = _PAD
        for text, fill, wide in zip(row, shades, widths, strict=True):
            parts += [_box(x, y, wide, high, fill), _text(x + _PAD, y + _LINE, text)]
            x += wide
        y += high
    return _document(parts, max(sum(widths), width(title) * _CHARACTER) + 2 * _PAD, y + _PAD)


def table_svg(table: Table) -> str:
    fills = [[_FILL[""]] * len(table.header), *(["white"] * len(row) for row in table.rows)]
    return _cells_svg(table.title, [table.header, *table.rows], fills)


def grid_svg(grid: Grid) -> str:
    numbers = {c for row in grid.cells for c in row if isinstance(c, int | float) and isfinite(c)}
    low, high = min(numbers, default=0), max(numbers, default=0)

    def shade(cell: Cell) -> str:
        if not isinstance(cell, int | float) or cell not in numbers:
            return "white"
        return f"hsl(210,70%,{97 - 42 * (cell - low) / (high - low or 1):.0f}%)"

    fills = [[shade(cell) for cell in row] for row in grid.cells]
    legible = len(grid.cells) * len(grid.cells[0] if grid.cells else ()) <= 150
    labels = [[c if legible or c not in numbers else " " for c in row] for row in grid.cells]
    return _cells_svg(grid.title, labels, fills)


def graph_svg(graph: Graph) -> str:
    def label(text: str) -> str:
        # Graphviz reads backslashes as escapes, and <...> as markup.
        return " " + _printable(text).replace("\\", "\\\\").replace("&", "&amp;") + " "

    drawing = require("pygraphviz", "pictures").AGraph(directed=True, strict=False, rankdir="LR")
    font = {"fontname": "sans-serif", "fontsize": "11"}
    drawing.graph_attr.update(font, label=label(graph.title), labelloc="t", ranksep="0.9")
    drawing.node_attr.update(font, shape="box", style="rounded,filled", color=_RULE, height="0.3")
    drawing.edge_attr.update(font, color=_RULE)
    number, marked = {key: n for n, key in enumerate(graph.nodes)}, set(graph.marked)
    for key, text in graph.nodes.items():
        fill = _FILL["true" if key in marked else ""]
        drawing.add_node(number[key], label=label(text), fillcolor=fill)
    for key in graph.minor:
        drawing.get_node(number[key]).attr.update(style="filled", fillcolor="white", fontsize="9")
    for source, target, text in graph.edges:
        drawing.add_edge(number[source], number[target], label=label(text) if text else "")
    return _from_svg_tag(drawing.draw(format="svg", prog="dot").decode())


def series_svg(series: Series) -> str:
    figure = require("matplotlib.figure", "pictures").Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    curves = []
    for _, x, y, style in series.lines:
        curves += axes.plot(x, y, "o" if style == "points" else "-")
        if style == "area":
            axes.fill_between(x, y, color=curves[-1].get_color(), alpha=0.25)
    axes.set(
        title=figure_text(series.title),
        xlabel=figure_text(series.x_label),
        ylabel=figure_text(series.y_label),
    )
    axes.legend(
        curves,
        [figure_text(line.name) for line in series.lines],
        frameon=False,
        loc="upper left",
        bbox_to_anchor=(1, 1),
    )
    return figure_svg(figure)


def figure_text(text: str) -> str:
    """Text that Matplotlib will not take for mathematics."""
    return _printable(text).replace("$", r"\$")


def figure_svg(figure: Any) -> str:
    out = io.StringIO()
    # Text stays text, so that the viewer's fonts draw Chinese.
    as_text = require("matplotlib", "pictures").rc_context({"svg.fonttype": "none"})
    with as_text, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(out, format="svg", metadata={"Date": None})
    return _from_svg_tag(out.getvalue())


def _from_svg_tag(document: str) -> str:
    return document[document.index("<svg") :]
