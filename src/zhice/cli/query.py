"""Answer a goal from facts and rules.

zhice query family.kb "ancestor(?who, ann)"
zhice query graph.kb "path(1, ?y) and ?y > 5" --facts edge=edges.csv --json
zhice query birds.kb "flies(tweety)" --explain
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from zhice.cli import common
from zhice.errors import ZhiceError
from zhice.explain.views import aligned
from zhice.relations import networks
from zhice.relations.goals import Answers, Chaining
from zhice.relations.values import show_value, sort_key, stored
from zhice.tables import show_cell

_MOST_SORTED = 100_000


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("goal", metavar="GOAL", nargs="?", help="any condition, such as 'path(1, ?y)'")
    add("--json", action="store_true", help="print a list of bindings")
    add("--count", action="store_true", help="print only how many answers there are")
    add("-o", "--output", metavar="OUT", type=Path, help="write the answers to a table")
    add("--explain", action="store_true", help="say how each answer follows, or why none does")
    add("--svg", metavar="FILE", type=Path, help="draw the explanation; with no goal, the network")
    add("--turtle", metavar="FILE", type=Path, help="write all facts as Turtle")
    add("--chaining", choices=get_args(Chaining), default="auto", help="which way to work")
    memory_arguments(parser)


def memory_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--max-facts", metavar="N", type=int, help="the limit on derived facts")
    common.table_arguments(parser)


def run(args: Namespace) -> int:
    if not (args.goal or args.svg or args.turtle):
        raise ZhiceError("give a goal, such as 'path(1, ?y)'")
    if args.json and args.explain and (args.count or args.output):
        raise ZhiceError("--json with --explain prints the answers too; leave out --count and -o")
    kb = common.load_base(args)
    memory = kb.memory(max_facts=args.max_facts)
    read = common.base_files(args, kb)
    if args.turtle:
        common.save(args.turtle, networks.to_turtle(memory), *read)
    if args.svg:
        picture = memory.explain(args.goal) if args.goal else networks.drawing(memory)
        common.save(args.svg, picture.to_svg(), *read)
    if not args.goal:
        return 0
    answers = memory.query(args.goal, chaining=args.chaining)
    explanation = memory.explain(args.goal) if args.explain else None
    if args.output:
        common.refuse_overwrite(args.output, *read)
        _write(answers, args.output)
    if args.count:
        print(len(answers))
    elif args.json and not args.output:
        found = [dict(zip(answers.names, row, strict=True)) for row in in_order(answers)]
        both = {"answers": found, "explanation": explanation and explanation.to_dict()}
        common.print_json(both if explanation else found)
    elif not args.output:
        print_answers(answers)
    if explanation and not args.json:
        print(f"\n{explanation}")
    return 0


def in_order(answers: Answers) -> list[tuple[object, ...]]:
    rows = list(answers.rows())
    if len(rows) <= _MOST_SORTED:
        rows.sort(key=lambda row: [sort_key(stored(value)) for value in row])
    return rows


def print_answers(answers: Answers) -> None:
    if not (answers and answers.names):
        print("yes" if answers else "no")
        return
    print(aligned([answers.names, *(list(map(show_value, row)) for row in in_order(answers))]))


def _write(answers: Answers, path: Path) -> None:
    import polars as pl

    from zhice.tables.writer import write_table

    if not answers.names:
        raise ZhiceError("-o writes a column for each variable, and the goal has none")
    rows, columns = in_order(answers), []
    for place, name in enumerate(answers.names):
        cells = [row[place] for row in rows]
        kinds = set(map(type, cells))
        mixed = len(kinds) > 1 and kinds != {int, float}
        columns.append(
            pl.Series(name, list(map(show_cell, cells)) if mixed else cells, strict=False)
        )
    write_table(path, iter([pl.DataFrame(columns)]), {})
    common.note(f"{len(rows):,} answer{'s' * (len(rows) != 1)}")
