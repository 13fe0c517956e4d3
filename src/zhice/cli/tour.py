"""Find a short round trip, with a colony of ants.

zhice tour berlin52.tsp --seconds 2 --draw tour.svg
zhice tour stops.csv

FILE is TSPLIB, or a table: places with x and y or with latitude and longitude, a square of
distances, or a row (from, to, distance) for each pair.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from zhice.cli import common, optimize
from zhice.errors import ZhiceError
from zhice.explain import number_text
from zhice.tables import read_text

if TYPE_CHECKING:
    from zhice.optimize import Cities

_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".parquet", ".jsonl", ".ndjson")


def arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="the cities")
    add("--method", default="mmas", help="mmas (MAX-MIN, the default), acs or as (Ant System)")
    add("--iterations", metavar="N", type=int, help="stop after this many generations of ants")
    add("--columns", metavar="X,Y", help="a table's coordinates, or its FROM,TO,DISTANCE")
    add("--draw", "-o", metavar="OUT.svg", type=Path, help="draw the tour")
    optimize.run_arguments(parser)
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    from zhice.optimize import tour

    if args.draw and args.draw.suffix.lower() != ".svg":
        raise ZhiceError(f"{args.draw}: the drawing is SVG, so end its name with .svg")
    cities = _cities(args)
    limits = {name: getattr(args, name) for name in ("seconds", "iterations", "seed")}
    with common.progress("ants") as progress:
        found = tour(cities, args.method, progress=progress, **limits)
    if args.draw:
        common.save(args.draw, found.draw().to_svg(), args.file)
    if args.json:
        length = int(found.length) if found.length.is_integer() else found.length
        run = {"iterations": found.iterations, "stop": found.stop, "seed": found.seed}
        common.print_json({"length": length, "tour": found.names, **run})
    else:
        print(f"length {number_text(found.length, 10)}")
        print(*found.names, found.names[0], sep=" → ")
        common.note(f"{len(cities):,} cities, {found.iterations:,} iterations: {found.stop}")
    return 0


def _cities(args: Namespace) -> Cities:
    from zhice.optimize import read_tsplib

    if args.file.suffix.lower() not in _TABLES:
        text = read_text(args.file, limit=2**28, encoding=args.encoding, notice=common.note)
        if args.file.suffix.lower() in (".tsp", ".atsp") or "_SECTION" in text.upper():
            return read_tsplib(text, str(args.file))
    from zhice.cli.tour_tables import read_cities

    return read_cities(args.file, args)
