"""The cities of a tour, from a user's table of points or of distances."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zhice.cli import common
from zhice.cli.search_tables import is_number, named_columns, read_roads, read_rows
from zhice.errors import TableError, listing
from zhice.optimize import Cities, great_circle
from zhice.optimize.cities import check_size, straight
from zhice.tables import Domain, fold
from zhice.tables.header import absent, match_columns
from zhice.tables.reader import Reader, open_table
from zhice.tables.source import Source

_AXES = {
    "x": ("x", "x坐标", "横坐标", "easting"),
    "y": ("y", "y坐标", "纵坐标", "northing"),
    "z": ("z", "z坐标"),
    "longitude": ("longitude", "lon", "lng", "long", "经度"),
    "latitude": ("latitude", "lat", "纬度"),
}
_DEGREES = {"longitude": Domain("number", low=-180, high=360)}
_DEGREES |= {"latitude": Domain("number", low=-90, high=90)}
_TOTALS = ("total", "totals", "sum", "合计", "总计")
_NAMES = ("name", "city", "place", "stop", "名称", "城市", "地点", "id", "编号")


def read_cities(path: Path, args: Namespace) -> Cities:
    named = [name.strip() for name in re.split("[,，]", args.columns)] if args.columns else []
    expected = named or [name for names in _AXES.values() for name in names]
    source = open_table(path, expected, common.table_options(args))
    header = named_columns(source)
    if len(named) == 2:
        found = match_columns(header, named)
        if len(found) < 2:
            raise absent([name for name in named if name not in found], header, "give two columns")
        axes = _axes([*found.values()])
        is_known = axes.keys() == _DEGREES.keys()
        return _points(
            path, source, axes if is_known else dict(zip("xy", found.values(), strict=True)), args
        )
    rows = next(Reader(source, {}).batches()).cells
    is_square = len(header) > 2 and rows.height in (len(header), len(source.header) - 1)
    first = {fold(str(cell)) for cell in rows.to_series()}
    if not named and not (is_square and first == {*map(fold, source.header[1:])}):
        if axes := _axes(header):
            return _points(path, source, axes, args)
        if header and is_number(re.sub("[eE]", "", header[-1])):
            raise TableError(
                f"{path} has no header; add a line such as name,x,y, or the cities' names"
            )
        if rows.height == len(source.header) and all(map(is_number, first)) and is_square:
            distances = dict.fromkeys(header, Domain("number", low=0))
            return Cities(read_rows(path, source, distances, args), header)
        if len(header) == 2:
            raise TableError(f"{path}: if these are points, name them with --columns X,Y")
    return _distances(path, args)


def _axes(header: Sequence[str]) -> dict[str, str]:
    """The column of each coordinate, if they make up a point. A unit in brackets may follow."""
    plain = {fold(re.sub(r"[(\[（].*", "", name)): name for name in header}
    found = {axis: plain[n] for axis, names in _AXES.items() for n in names if n in plain}
    for axes in ("xyz", "xy", _DEGREES):
        if all(axis in found for axis in axes):
            return {axis: found[axis] for axis in axes}
    return {}


def _points(path: Path, source: Source, axes: dict[str, str], args: Namespace) -> Cities:
    others = [name for name in source.header if name not in axes.values()]
    labels = [other for name in _NAMES for other in others if fold(other) == name]
    labels = (labels or [name for name in named_columns(source)[:1] if name in others])[:1]
    domains = {column: _DEGREES.get(axis, Domain("number")) for axis, column in axes.items()}
    rows = read_rows(path, source, domains | dict.fromkeys(labels, Domain("text")), args)
    names = [row[-1] for row in rows] if labels else list(range(1, len(rows) + 1))
    if fold(str(names[-1])).rstrip(":") in _TOTALS:
        raise TableError(f"{path}: the last row, {names[-1]!r}, is not a place; remove it")
    if len(set(names)) < len(names):
        common.note(f"{path}: {labels[0]} repeats, so the cities go by their row numbers")
        names = list(range(1, len(rows) + 1))
    elif all(re.fullmatch("0|[1-9][0-9]{0,14}", str(name)) for name in names):
        names = list(map(int, names))
    if on_globe := "latitude" in axes:
        common.note("distances are great circles, in kilometres")
    points = [row[: len(axes)] for row in rows]
    return Cities.from_points(points, names, great_circle if on_globe else straight)


def _distances(path: Path, args: Namespace) -> Cities:
    """A pair that is given only once has the same distance both ways."""
    roads = read_roads(path, Namespace(**vars(args), directed=True))
    places = {name: at for at, name in enumerate(dict.fromkeys([*roads.onward, *roads.back]))}
    check_size(len(places))
    distances = np.full((len(places),) * 2, np.nan)
    for start, onward in roads.onward.items():
        for end, distance in sorted(onward, key=lambda road: -road[1]):  # The shortest stays.
            distances[places[start], places[end]] = distance
    np.fill_diagonal(distances, 0)
    distances = np.where(np.isnan(distances), distances.T, distances)
    if len(lacking := np.argwhere(np.isnan(distances))):
        pair = listing(list(places)[at] for at in lacking[0])
        raise TableError(f"{path} has no distance between {pair}; a tour needs one for each pair")
    return Cities(distances, list(places))
