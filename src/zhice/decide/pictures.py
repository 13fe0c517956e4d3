"""Pictures of a fuzzy base: a number's terms, a case's clipped sets, and the control surface."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from zhice.decide.calculi.fuzzy import Fuzzy, membership_of, universe_of
from zhice.decide.plan import Plan
from zhice.decide.trace import Trace
from zhice.errors import ZhiceError, require
from zhice.explain import Line, Series, number_text
from zhice.expr.codegen import row_function
from zhice.expr.measures import fuzzy_sets
from zhice.expr.terms import evaluate, ordered
from zhice.fuzzy import Membership
from zhice.fuzzy.shapes import blend

_POINTS, _SURFACE_POINTS = 400, 40


def _steps(low: float, high: float, count: int) -> list[float]:
    return [blend(low, high, step / count) for step in range(count + 1)]


def _shapes(trace: Trace, name: str) -> dict[str, Membership]:
    """The terms that are shapes, but for those that rest on an input which the case lacks."""
    declared, translator = trace.plan.symbols[name].type, trace.plan.translator()
    sets = fuzzy_sets(translator, declared) if declared else {}
    numbers = [t for m in sets.values() for t in (m.height, *m.parameters) if t]
    values = evaluate(ordered(numbers), trace.inputs)
    shapes = {n: membership_of(member, values) for n, member in sets.items() if member.shape}
    return {n: shape for n, shape in shapes.items() if all(map(isfinite, shape.parameters))}


def _span(trace: Trace, name: str) -> tuple[float, float]:
    declared, shapes = trace.plan.symbols[name].type, list(_shapes(trace, name).values())
    assert declared
    low, high = declared.universe
    ends = max(low, declared.domain.low), min(high, declared.domain.high)
    if not declared.domain.numeric or not (shapes or all(map(isfinite, ends))):
        raise ZhiceError(f"{name} has no range to draw; declare it as a number 'in 0..10'")
    return universe_of(ends, shapes)


def terms_picture(trace: Trace, name: str, *, marked: bool = False) -> Series | None:
    """A name's membership functions, if it has any. `marked` adds the case's sets and value."""
    if not (shapes := _shapes(trace, name)):
        return None
    low, high = _span(trace, name)
    corners = {mark for shape in shapes.values() for mark in shape.landmarks if low < mark < high}
    xs = sorted({*_steps(low, high, _POINTS), *corners})
    lines = [Line(term, xs, list(map(shape, xs))) for term, shape in shapes.items()]
    value, conclusion = trace.value(trace.plan.defined[name]), trace.plan.conclusions.get(name)
    if marked and value is not None:
        label = name
        if isinstance(conclusion, Fuzzy) and not conclusion.weighted:
            strengths = [trace.values[strength] for _, strength in conclusion.active]
            sets = conclusion.defuzzifier(trace.values)
            lines.append(Line("concluded", xs, [sets.height(strengths, x) for x in xs], "area"))
            label = conclusion.method.replace("_", " ") if any(strengths) else "default"
        lines.append(Line(f"{label} {number_text(value, 4)}", [value, value], [0, 1]))
    return Series(lines, name, "degree")


def surface_svg(plan: Plan, output: str, axes: Sequence[str], inputs: Mapping[str, Any]) -> str:
    """An output over one or two inputs, with the others as the case has them."""
    from zhice.explain.svg import figure_svg, figure_text

    trace, run = Trace(plan, inputs), row_function([plan.defined[output].term], list(inputs))

    def value(*point: float) -> float:
        return float(run(*{**inputs, **dict(zip(axes, point, strict=True))}.values())[0])

    count = _POINTS if len(axes) == 1 else _SURFACE_POINTS
    xs, *others = (_steps(*_span(trace, name), count) for name in axes)
    rows = [[value(x, y) for x in xs] for y in others[0]] if others else [list(map(value, xs))]
    if not any(isfinite(z) for row in rows for z in row):
        raise ZhiceError(f"{output} is unknown everywhere; give the other inputs with --set")
    if not others:
        return Series([Line(output, xs, rows[0])], axes[0], output).to_svg()
    import numpy as np

    figure = require("matplotlib.figure", "pictures").Figure((6.4, 5.2))
    space = figure.add_subplot(projection="3d")
    space.plot_surface(*np.meshgrid(xs, others[0]), np.array(rows), cmap="viridis")
    space.view_init(25, -130)
    space.locator_params(nbins=5)
    space.set(**{f"{a}label": figure_text(n) for a, n in zip("xyz", [*axes, output], strict=True)})
    return figure_svg(figure)
