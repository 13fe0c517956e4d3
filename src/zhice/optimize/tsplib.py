"""TSPLIB's files of symmetric and asymmetric problems (Reinelt, "TSPLIB 95")."""

from __future__ import annotations

import re
from math import isfinite

import numpy as np

from zhice.errors import ZhiceError, listing
from zhice.optimize.cities import Cities, Metric, check_size, straight
from zhice.optimize.space import Array

Section = list[tuple[int, list[str]]]  # The number and the words of each line.


def _nearest(distances: Array) -> Array:
    return np.asarray(np.floor(distances + 0.5))


def _geographic(some: Array, points: Array) -> Array:
    """Coordinates are degrees.minutes. The format fixes this value of pi, and this radius."""

    def radians(written: Array) -> Array:
        degrees = np.trunc(written)
        return np.asarray(3.141592 * (degrees + 5 * (written - degrees) / 3) / 180)

    (a1, o1), (a2, o2) = radians(some).T[:, :, None], radians(points).T
    q1, q2, q3 = np.cos(o1 - o2), np.cos(a1 - a2), np.cos(a1 + a2)
    angles = np.arccos(np.clip(((1 + q1) * q2 - (1 - q1) * q3) / 2, -1, 1))
    return np.asarray(np.floor(6378.388 * angles + 1))


def _pseudo(some: Array, points: Array) -> Array:
    return np.asarray(np.ceil(np.sqrt(((some[:, None] - points) ** 2).sum(axis=2) / 10)))


_METRICS: dict[str, Metric] = {
    **dict.fromkeys(["EUC_2D", "EUC_3D"], lambda a, b: _nearest(straight(a, b))),
    **dict.fromkeys(["MAN_2D", "MAN_3D"], lambda a, b: _nearest(abs(a[:, None] - b).sum(axis=2))),
    **dict.fromkeys(["MAX_2D", "MAX_3D"], lambda a, b: _nearest(abs(a[:, None] - b).max(axis=2))),
    "CEIL_2D": lambda a, b: np.ceil(straight(a, b)),
    "GEO": _geographic,
    "ATT": _pseudo,
}
_TRIANGLES = re.compile("(UPPER|LOWER)(_DIAG)?_(ROW|COL)")


def read_tsplib(text: str, name: str = "<text>") -> Cities:
    """The cities in a file's text, named by their numbers in it."""
    try:
        return _cities(*_parts(text))
    except ZhiceError as error:
        raise type(error)(f"{name}: {error}") from None


def _parts(text: str) -> tuple[dict[str, str], dict[str, Section]]:
    fields: dict[str, str] = {}
    sections: dict[str, Section] = {}
    section: Section | None = None
    for number, line in enumerate(text.splitlines(), 1):
        keyword = re.match(r"\s*([A-Za-z_]{3,})\s*[:：]?\s*(.*)", line)
        key = keyword[1].upper() if keyword else ""
        if key == "EOF":
            break
        if keyword and key.endswith("_SECTION"):
            section = sections[key] = [(number, keyword[2].split())] if keyword[2] else []
        elif keyword and (section is None or re.search("[:：]", line)):
            fields[key] = keyword[2].strip().upper()
        elif section is not None and line.strip():
            section.append((number, line.split()))
    return fields, sections


def _cities(fields: dict[str, str], sections: dict[str, Section]) -> Cities:
    problem, kind = (fields.get("TYPE") or "TSP").split()[0], fields.get("EDGE_WEIGHT_TYPE")
    if problem not in ("TSP", "ATSP") or "FIXED_EDGES_SECTION" in sections:
        raise ZhiceError("only TYPE: TSP and ATSP can be solved, and without fixed edges")
    if not re.fullmatch("[0-9]{1,15}", fields.get("DIMENSION", "")):
        raise ZhiceError("it needs a line 'DIMENSION: N', with the number of cities")
    check_size(size := int(fields["DIMENSION"]))
    if kind == "EXPLICIT":
        distances = _matrix(fields.get("EDGE_WEIGHT_FORMAT", ""), sections, size)
        shown = "DISPLAY_DATA_SECTION" in sections
        points = _nodes(sections, "DISPLAY_DATA_SECTION", size, 2)[1] if shown else None
        return Cities(distances, range(1, size + 1), points)
    if kind not in _METRICS:
        raise ZhiceError(f"EDGE_WEIGHT_TYPE must be {listing([*_METRICS, 'EXPLICIT'], 'or')}")
    names, points = _nodes(sections, "NODE_COORD_SECTION", size, 3 if "3D" in kind else 2)
    cities = Cities.from_points(points, names, _METRICS[kind])
    if kind == "GEO":
        cities.points = points[:, ::-1]  # North is up.
    return cities


def _numbers(line: int, words: list[str]) -> list[float]:
    try:
        if all(map(isfinite, numbers := [float(word) for word in words])):
            return numbers
    except ValueError:
        pass
    raise ZhiceError(f"line {line}: expected numbers, but found {' '.join(words)[:60]!r}")


def _nodes(
    sections: dict[str, Section], title: str, size: int, axes: int
) -> tuple[list[int], Array]:
    points: dict[int, list[float]] = {}
    for line, words in sections.get(title, []):
        number, *point = _numbers(line, words)
        if len(point) != axes or number % 1:
            raise ZhiceError(f"line {line}: expected a city's number and {axes} coordinates")
        if points.setdefault(int(number), point) is not point:
            raise ZhiceError(f"line {line}: city {int(number)} is listed twice")
    if len(points) != size:
        raise ZhiceError(f"DIMENSION is {size}, but {title} has {len(points)} cities")
    return list(points), np.array(list(points.values()))


def _matrix(layout: str, sections: dict[str, Section], size: int) -> Array:
    given = np.ones((size, size), bool)
    if triangle := _TRIANGLES.fullmatch(layout):
        # One triangle by columns is the other by rows.
        given = np.tri(size, k=0 if triangle[2] else -1, dtype=bool)
        given = given.T if (triangle[1] == "UPPER") == (triangle[3] == "ROW") else given
    elif layout != "FULL_MATRIX":
        raise ZhiceError("EDGE_WEIGHT_FORMAT must be FULL_MATRIX, or a triangle such as UPPER_ROW")
    weights = [w for line in sections.get("EDGE_WEIGHT_SECTION", []) for w in _numbers(*line)]
    if len(weights) != given.sum():
        raise ZhiceError(f"{layout} needs {given.sum():,} weights, but there are {len(weights):,}")
    distances = np.zeros((size, size))
    distances[given] = weights
    return np.where(given, distances, distances.T)
