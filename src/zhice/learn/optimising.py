"""The inputs that give the best outcome under a base's own rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor, inf, isfinite, nextafter
from typing import Any

import polars as pl

from zhice import optimize
from zhice.decide.many import free_name
from zhice.errors import Source, ZhiceError
from zhice.knowledge import KnowledgeBase
from zhice.language.expressions import ORDERINGS
from zhice.language.parser import parse_expression
from zhice.language.syntax import (
    Apply,
    Call,
    Chain,
    Declaration,
    Effect,
    Expr,
    Literal,
    Name,
    Rule,
    Statement,
)
from zhice.learn.coding import Array
from zhice.optimize import Choice, Constraint, Integer, Result
from zhice.optimize.space import Variable
from zhice.tables import Domain
from zhice.tables.columns import EPOCH

_TOLERANCE = 1e-6  # Of a requirement that two real numbers be equal.


@dataclass(frozen=True)
class BestCase:
    """The `inputs` that were chosen, and the `value` and `outputs` that they give.

    If it is not `feasible`, no case met the requirements, and this one came nearest.
    """

    inputs: dict[str, Any]
    value: float
    outputs: dict[str, Any]
    feasible: bool
    search: Result


def best_case(
    kb: KnowledgeBase,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Iterable[str] = (),
    fixed: Mapping[str, object] | None = None,
    vary: Mapping[str, Variable] | None = None,
    **settings: Any,
) -> BestCase:
    """Choose every input that is not `fixed`, within its declared range or the one in `vary`.

    The aim and the conditions in `require` are expressions over the base. A case whose aim is
    unknown never wins. Other settings, such as `method` and `seed`, are `zhice.optimize`'s.

    >>> import zhice
    >>> shop = zhice.parse("input price: integer in 0..100\\nlet sales = 500 - 8 * price")
    >>> best_case(shop, maximize="price * sales", require="sales >= 300", seed=1).inputs
    {'price': 25}
    """
    if (maximize is None) == (minimize is None):
        raise ZhiceError("give one thing either to maximize or to minimize")
    fixed, vary = dict(fixed or {}), dict(vary or {})
    kb.plan.check_names([*fixed, *vary])
    domains = {name: t.domain for name, t in kb.inputs.items() if name not in fixed}
    if not domains or fixed.keys() & vary.keys():
        raise ZhiceError("leave some input to be chosen, and do not both fix and vary one")
    bounds = [vary[name] if name in vary else _variable(name, d) for name, d in domains.items()]
    texts = [require] if isinstance(require, str) else list(require)
    conditions = [part for text in texts for part in _conjuncts(_parsed(text, "require"))]
    aim, miss = (free_name(name, kb.plan.symbols) for name in ("aim", "miss"))
    goal = _parsed(maximize or minimize or "", "the aim")
    # Chance never makes two reals equal, so the search moves its points onto such equations.
    has_reals = any(isinstance(variable, Sequence) for variable in bounds)
    equations = {c: gap for c in conditions if has_reals and (gap := _gap(kb, c, ["=="]))}
    gaps = {free_name(f"gap{n}", kb.plan.symbols): gap for n, gap in enumerate(equations.values())}
    conditions = [condition for condition in conditions if condition not in equations]
    measures = _measures(kb, {aim: goal} | gaps, miss, conditions)
    judge = kb.with_statements([*kb.statements, *measures])
    last: list[Array] = []

    def cases(points: Array) -> pl.DataFrame:
        return pl.DataFrame(map(_column, domains, domains.values(), points.T))

    def judged(points: Array) -> pl.DataFrame:
        return judge.decide_table(cases(points), fixed=fixed, problems="column")

    def aims(points: Array) -> Array:
        found = judged(points)
        last[:] = found[miss].to_numpy(), found.to_series(-1).drop_nulls().head(1).to_numpy()
        return found[aim].to_numpy()

    constraints: list[Any] = [lambda _: last[0]] if conditions else []  # Found with the aims.
    if gaps:
        constraints.append(Constraint(lambda x: judged(x)[list(gaps)].to_numpy(), 0, 0, _TOLERANCE))
    settings.setdefault("budget", min(5000 * len(bounds), 100_000))
    result = optimize.minimize(
        aims,
        bounds,
        vectorized=True,
        maximize=minimize is None,
        constraints=constraints,
        **settings,
    )
    if result.x is None:
        cause = f": {last[1][0]}" if last and len(last[1]) else ""
        raise ZhiceError(f"{maximize or minimize} was unknown in every case that was tried{cause}")
    chosen = cases(result.x[None])
    outputs = kb.decide_table(chosen, fixed=fixed).to_dicts()[0] if kb.outputs else {}
    return BestCase(chosen.row(0, named=True), result.fun, outputs, result.feasible, result)


def _parsed(text: str, name: str) -> Expr:
    return parse_expression(Source(name, text, lined=False))


def _variable(name: str, domain: Domain) -> Variable:
    if domain.values or domain.kind == "bool":
        return Choice(domain.values or (False, True))
    if not isfinite(domain.high - domain.low):
        raise ZhiceError(f"{name} has no range or list of values; declare one, or fix its value")
    high = nextafter(domain.high, -inf) if domain.below_high else domain.high
    return (domain.low, high) if domain.kind == "number" else Integer(ceil(domain.low), floor(high))


def _column(name: str, domain: Domain, values: Array) -> pl.Series:
    column = pl.Series(name, values.tolist() if values.dtype == object else values, strict=False)
    if domain.kind == "date" and column.dtype.is_numeric():
        return (column - EPOCH).cast(pl.Int32).cast(pl.Date)
    is_whole = domain.kind == "integer" and column.dtype.is_float()
    return column.round().cast(pl.Int64) if is_whole else column


def _conjuncts(condition: Expr) -> Sequence[Expr]:
    is_and = isinstance(condition, Apply) and condition.op == "and"
    return condition.args if isinstance(condition, Apply) and is_and else [condition]


def _gap(kb: KnowledgeBase, condition: Expr, operators: Sequence[str]) -> Expr | None:
    """One side less the other, if it compares two numbers with one of these operators."""
    if isinstance(condition, Apply) and condition.op in operators:
        typed = kb.plan.translator().typed
        if all(typed(side).domain.numeric for side in condition.args):
            return Chain(("-",), condition.args)
    return None


def _measures(
    kb: KnowledgeBase, numbers: Mapping[str, Expr], miss: str, conditions: Sequence[Expr]
) -> list[Statement]:
    """More outputs. A comparison that fails adds how far it is off, which guides the search."""
    statements: list[Statement] = [
        Declaration("output", tuple(map(Name, numbers)), "number"),
        Declaration("output", (Name(miss),), "sum"),
        *(Rule(Literal(True), (Effect(Name(k), "=", value),)) for k, value in numbers.items()),
        Rule(Literal(True), (Effect(Name(miss), "+=", Literal(0.0)),)),
    ]
    for condition in conditions:
        amount: Expr = Literal(1.0)
        if gap := _gap(kb, condition, [*ORDERINGS, "=="]):
            amount = Chain(("+",), (Call("abs", (gap,)), Literal(1e-9)))
        statements.append(Rule(Apply("not", (condition,)), (Effect(Name(miss), "+=", amount),)))
    return statements
