"""Find the smallest change of a case that gives a wanted result.

zhice reach loans.kb risk=low --set income=90000 --set debt=45000 --fix income
zhice reach loans.kb "limit >= 50000" --set income=90000 --set debt=45000
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from zhice.cli import common
from zhice.cli.check import solver_arguments
from zhice.errors import CaseError, ZhiceError
from zhice.knowledge import KnowledgeBase
from zhice.language import show
from zhice.language.printer import show_name
from zhice.language.syntax import Literal, Word
from zhice.tables import Domain, read_cell
from zhice.verify import reach


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("wanted", metavar="WANTED", nargs="+", help="NAME=VALUE, or any condition; all must hold")
    common.case_arguments(parser)
    add("--fix", metavar="NAME,...", action="append", default=[], help="inputs that may not change")
    add("--vary", metavar="NAME,...", action="append", default=[], help="the only ones that may")
    add("--ways", metavar="N", type=int, default=3, help="how many ways to show (default 3)")
    add("--json", action="store_true", help="print JSON")
    solver_arguments(parser)


def run(args: Namespace) -> int:
    if args.ways < 1:
        raise ZhiceError("--ways must be at least 1")
    kb = common.load_base(args)
    fixed, varied = _inputs(kb, args.fix), _inputs(kb, args.vary)
    fixed += [name for name in kb.inputs if varied and name not in varied]
    goals = [_condition(kb, wanted) for wanted in args.wanted]
    goal = " and ".join(f"({goal})" for goal in goals) if len(goals) > 1 else goals[0]
    case = common.typed_case(args, kb)
    found = reach(kb, case, goal, fixed=fixed, ways=args.ways, seconds=args.seconds)
    if args.json:
        common.print_json(found.to_dict())
    else:
        print(found)
    return 0 if found.ways else 1


def _inputs(kb: KnowledgeBase, options: list[str]) -> list[str]:
    names = [
        name.strip()
        for option in options
        for name in ([option] if option in kb.inputs else option.replace("，", ",").split(","))
    ]
    kb.plan.check_names(names)
    return names


def _condition(kb: KnowledgeBase, wanted: str) -> str:
    """`risk=low` as the language says it."""
    name, sign, cell = (part.strip() for part in wanted.replace("＝", "=").partition("="))
    if not sign or cell.startswith("=") or name[-1:] in "<>!":
        return wanted
    if name not in kb.plan.defined:
        return name if name.isidentifier() else wanted  # Its own error is the clearest.
    domain = kb.plan.defined[name].domain
    is_list = domain.kind == "list"
    try:
        value = read_cell(cell, Domain(domain.item) if is_list else domain)
    except ValueError as error:
        raise CaseError(f"{name}: {error}") from None
    if value is None:
        raise CaseError(f"{wanted}: give the value that is wanted")
    if is_list:
        return f"{show(Literal(value))} in {show_name(name)}"
    stated = Word(value) if isinstance(value, str) and value in domain.declared else Literal(value)
    return f"{show_name(name)} is {show(stated)}"
