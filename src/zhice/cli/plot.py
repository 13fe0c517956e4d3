"""Draw fuzzy terms, a case's sets, or a control surface, as SVG.

zhice plot tipper.kb -o terms.svg
zhice plot tipper.kb tip --set service=3 --set food=8 -o case.svg
zhice plot tipper.kb tip --surface service food -o surface.svg
"""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Sequence
from pathlib import Path

from zhice.cli import common
from zhice.decide.pictures import surface_svg, terms_picture
from zhice.decide.trace import Trace
from zhice.errors import ZhiceError, did_you_mean, listing


def arguments(parser: ArgumentParser) -> None:
    common.base_arguments(parser)
    add = parser.add_argument
    add("names", metavar="NAME", nargs="*", help="what to draw; default: all that have terms")
    common.case_arguments(parser)
    text = "draw an output over one or two inputs; default: those that --set does not give"
    add("--surface", metavar="INPUT", nargs="*", help=text)
    add("-o", "--output", metavar="OUT.svg", type=Path, help="default: print it")


def run(args: Namespace) -> int:
    if args.output and args.output.suffix.lower() != ".svg":
        raise ZhiceError(f"cannot write {args.output}: end its name with .svg")
    kb = common.load_base(args)
    plan, case = kb.plan, common.typed_case(args, kb)
    inputs = plan.read_case(case)
    if args.surface is None:
        trace, names = Trace(plan, inputs), _among(args.names, plan.symbols, "a name")
        views = [terms_picture(trace, name, marked=bool(case)) for name in names]
        pictures = [view.to_svg() for view in views if view]
    else:
        free = [n for n, kind in plan.inputs.items() if n not in case and kind.domain.numeric]
        axes = _among(args.surface or free, plan.inputs, "an input")
        if not 0 < len(set(axes)) == len(axes) <= 2:
            raise ZhiceError("name one or two inputs after --surface, and --set the others")
        numbers = [name for name in plan.outputs if plan.defined[name].domain.numeric]
        outputs = _among(args.names, numbers, "a numeric output")
        pictures = [surface_svg(plan, name, axes, inputs) for name in outputs]
    if not pictures:
        raise ZhiceError(f"{listing(args.names) or args.kb}: there is no shape to draw")
    if args.output:
        common.save(args.output, _stacked(pictures), *common.base_files(args, kb))
    else:
        print(_stacked(pictures), end="")
    return 0


def _among(names: Sequence[str], known: Collection[str], what: str) -> Sequence[str]:
    """The names, which must be known; or with none, all that are."""
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known, f"there are {listing(known) or 'none'}")
            raise ZhiceError(f"{name!r} is not {what} of this base; {hint}")
    return names or list(known)


def _stacked(pictures: Sequence[str]) -> str:
    parts, wide, top = [], 0.0, 0.0
    for picture in pictures:
        width, height = (float(size) * 4 / 3 for size in re.findall(r'"([\d.]+)pt"', picture)[:2])
        parts.append(f'<g transform="translate(0 {top:.1f})">{picture}</g>')
        wide, top = max(wide, width), top + height
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{wide:.0f}" height="{top:.0f}">'
    return "\n".join([head, *parts, "</svg>\n"])
