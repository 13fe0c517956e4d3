"""Views that several networks share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from zhice.explain import Grid, Line, Series
from zhice.neural.checks import Array


def heat(values: Array, title: str) -> Grid:
    rows = np.atleast_2d(values).tolist()
    return Grid([[float(f"{value:.3g}") for value in row] for row in rows], title=title)


def dots(pattern: Array, title: str = "") -> Grid:
    rows = pattern.reshape(-1, pattern.shape[-1])
    return Grid(np.where(rows > 0, "#", "·").tolist(), title=title)


def curves(x_label: str, y_label: str, **lines: Sequence[float]) -> Series:
    drawn = [Line(name, list(range(1, len(y) + 1)), list(y)) for name, y in lines.items() if len(y)]
    return Series(drawn, x_label, y_label)
