"""Roads and estimates from a user's table."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from math import dist
from pathlib import Path
from typing import Any

import polars as pl

from zhice.cli import common
from zhice.errors import TableError, listing
from zhice.search import Roads
from zhice.search.classics import check_tour_size
from zhice.tables import Domain, fold
from zhice.tables.reader import Reader, open_table
from zhice.tables.source import Source

_PLACE, _COST = Domain("text"), Domain("number", low=0)
_USUAL = (
    ("from", "source", "origin", "start", "起点"),
    ("to", "target", "destination", "end", "终点"),
    ("cost", "weight", "distance", "length", "距离", "代价"),
)
_NOT_COSTS = ("id", "no", "index", "编号", "序号")
_DIRECTIONS = ("oneway", "one way", "directed", "direction", "单行", "单向", "方向")


def read_network(path: Path, args: Namespace) -> Roads:
    """Roads that need not join every pair of places, so a slip in a name would cut them."""
    roads = read_roads(path, args, sparse=True)
    first: dict[str, str] = {}
    for place in () if args.exact_names else [*roads.onward, *roads.back]:
        key = re.sub(r"(?<=\d)\.0+$", "", fold(place)).rstrip(".。")
        if (twin := first.setdefault(key, place)) != place:
            raise TableError(
                f"{path}: {twin!r} and {place!r} look like one place; "
                "spell them alike, or give --exact-names if they are two"
            )
    return roads


def read_roads(path: Path, args: Namespace, *, sparse: bool = False) -> Roads:
    """From a list of roads, a square table, or places with x and y."""
    named = [name.strip() for name in re.split("[,，]", args.columns)] if args.columns else []
    if len(set(named)) != len(named) or len(named) not in (0, 2, 3):
        raise TableError("write --columns as FROM,TO,COST, or as FROM,TO if each road costs 1")
    expected = named or [name for role in _USUAL for name in role]
    source = open_table(path, expected, common.table_options(args))
    if not named and (roads := _between_all(path, source, args, sparse)):
        # A pair that is given only once, as in a triangular table, goes both ways.
        given = {road[:2] for road in roads}
        back = [(b, a, cost) for a, b, cost in roads if (b, a) not in given and not args.directed]
        return Roads(roads + back, directed=True)
    columns = named or _road_columns(path, named_columns(source))
    rows = read_rows(path, source, dict(zip(columns, (_PLACE, _PLACE, _COST), strict=False)), args)
    roads = rows if len(columns) == 3 else [(*row, 1) for row in rows]
    if not args.directed and (sign := next(_one_way_signs(source, roads), "")):
        common.note(f"{path}: {sign}, but each road is taken both ways; see --directed")
    return Roads(roads, directed=args.directed)


def _one_way_signs(source: Source, roads: Sequence[tuple[Any, ...]]) -> Iterator[str]:
    yield from (
        f"there is a column {name!r}" for name in source.header if fold(name) in _DIRECTIONS
    )
    costs = {(a, b): cost for a, b, cost in roads}
    for (a, b), cost in costs.items():
        if costs.get((b, a), cost) != cost:
            yield f"{a} to {b} costs {cost:g} and the way back {costs[b, a]:g}"


def _between_all(
    path: Path, source: Source, args: Namespace, sparse: bool
) -> list[tuple[Any, ...]]:
    if not (header := named_columns(source)):
        return []
    if len(header) == 3 and [*map(fold, header[1:])] == ["x", "y"]:
        domains = {header[0]: _PLACE, **dict.fromkeys(header[1:], Domain("number"))}
        places = read_rows(path, source, domains, args)
        check_tour_size(len(places))
        if len({place[0] for place in places}) < len(places):
            raise TableError(f"{path}: two places have the same name")
        return [(a[0], b[0], dist(a[1:], b[1:])) for a, b in permutations(places, 2)]
    corner, *names = source.header
    first = next(Reader(source, {}).batches()).cells[corner].cast(pl.String).drop_nulls()
    if len(first) != len(names) or {*map(fold, first)} != {*map(fold, names)}:
        return []
    domains = {corner: _PLACE, **dict.fromkeys(names, _COST)}
    spelled = {fold(name): name.strip() for name in names}
    roads = [
        (spelled[fold(start)], end.strip(), cost)
        for start, *costs in read_rows(path, source, domains, args, optional=names)
        for end, cost in zip(names, costs, strict=True)
        if cost is not None
    ]
    if sparse and (free := [(a, b) for a, b, cost in roads if a != b and not cost]):
        raise TableError(
            f"{path}: the 0 from {free[0][0]} to {free[0][1]} may mean no road, or a free one; "
            "leave the cell empty for no road, or list the roads as from,to,cost"
        )
    return roads


def read_estimates(path: Path, args: Namespace) -> dict[str, float]:
    source = open_table(path, (), common.table_options(args))
    if len(columns := named_columns(source)) != 2 or is_number(columns[1]):
        raise TableError(f"{path} needs a header and two columns: a place, and its estimate")
    return dict(read_rows(path, source, {columns[0]: _PLACE, columns[1]: _COST}, args))


def named_columns(source: Source) -> list[str]:
    return [name for name in source.header if not re.fullmatch(r"column_\d+", name)]


def is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+\d.,_ ]+", text))


def _road_columns(path: Path, header: Sequence[str]) -> list[str]:
    """By their usual names; a role that has none goes by its place among three columns."""
    found = [[name for name in header if fold(name) in role] for role in _USUAL]
    others = [name for name in header if not any(name in names for names in found)]
    columns = [names[0] if names else others.pop(0) for names in found if names or others]
    if len(columns) == 3 and is_number(columns[2]):
        raise TableError(f"{path} has no header; add the line: from,to,cost")
    by_place = columns == list(header) and not any(fold(name) in _NOT_COSTS for name in columns[2:])
    sure = all(found) or (len(header) == 3 and by_place) or (len(header) == 2 and all(found[:2]))
    if not sure or any(len(names) > 1 for names in found):
        raise TableError(
            f"{path}: which of {listing(map(repr, header))} hold the roads? "
            "Name them with --columns FROM,TO,COST"
        )
    return columns


def read_rows(
    path: Path,
    source: Source,
    domains: Mapping[str, Domain],
    args: Namespace,
    optional: Sequence[str] = (),
) -> list[tuple[Any, ...]]:
    reader = Reader(source, domains, common.spelling(args), "correct --columns")
    rows: list[tuple[Any, ...]] = []
    for batch in reader.batches():
        columns, problems = reader.read(batch)
        faults = [] if problems is None else [problems]
        for name, values in ((n, v) for n, v in columns.items() if n not in optional):
            faults.append(values.is_null().replace_strict({True: f"{name} is empty", False: None}))
        for fault in faults:
            if fault.count():
                at = fault.is_not_null().arg_true()[0]
                raise TableError(f"{path}, row {len(rows) + at + 1} under the header: {fault[at]}")
        rows += pl.DataFrame({name: columns[name] for name in domains}).rows()
    if not rows:
        raise TableError(f"{path} has no rows")
    return rows
