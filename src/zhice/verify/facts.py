"""What the solver is told of the functions that it has no formula for."""

from __future__ import annotations

from zhice.expr import calendar
from zhice.expr import operators as ops
from zhice.expr.functions import FUNCTIONS
from zhice.fuzzy import norms, shapes
from zhice.uncertainty import bayes

LENGTH = FUNCTIONS["length"].build
_DEGREE, _DEGREES = "(<= 0.0 {r} 1.0)", "(and (<= 0.0 {0} 1.0) (<= 0.0 {1} 1.0))"
_BOTH = "(and (> {0} 0.0) (> {1} 0.0))"
_YES_OR_NO = "(or (= {r} 0.0) (= {r} 1.0))"
_TAME = "(or (>= {0} 1.0) (>= {1} 0.0))"  # Then (a - 1) * b bounds the logarithm of a ^ b.
_SIGN = (
    "(ite (or (= {0} 0.0) (= {1} 0.0)) (= {r} 0.0)"
    " (ite (= (> {0} 0.0) (> {1} 0.0)) (> {r} 0.0) (< {r} 0.0)))"
)
_MONTH, _DAYS = "(* 30.436875 {r})", "(* 30.436875 {1})"

# When a function of known operands is known, and what is then true of its result `r`.
# `k` leaves it to the solver.
FACTS: dict[object, tuple[str, str]] = {
    ops.square_root: ("(>= {0} 0.0)", "(and (>= {r} 0.0) (= (> {r} 0.0) (> {0} 0.0)))"),
    ops.logarithm: ("(> {0} 0.0)", "(and (= (> {r} 0.0) (> {0} 1.0)) (= (< {r} 0.0) (< {0} 1.0)))"),
    ops.exponential: ("(< {0} 709.78)", "(>= {r} 0.0)"),
    ops.multiply: ("true", _SIGN),
    ops.divide: ("(distinct {1} 0.0)", _SIGN),
    ops.power: (  # A learnt power is a double, so 1 / a needs room for its rounding.
        f"(or {{k}} (and (> {{0}} 0.0) (< (* (- {{0}} 1.0) {{1}}) 709.0) {_TAME}))",
        "(and (=> (>= {0} 0.0) (>= {r} 0.0))"
        " (=> (and (>= {0} 1.0) (>= {1} 1.0)) (>= {r} {0}))"
        " (=> (and (>= {0} 1.0) (<= {1} (- 1.0))) (<= (* {r} {0}) 1.000000000000001))"
        " (=> (and (>= {0} 1.0) (>= {1} 0.0)) (>= {r} 1.0))"
        " (=> (and (>= {0} 1.0) (<= {1} 0.0)) (<= {r} 1.0))"
        " (=> (and (<= 0.0 {0} 1.0) (>= {1} 0.0)) (<= {r} 1.0)))",
    ),
    calendar.date_part: (
        "true",
        "(and (is_int {r}) (>= {r} 1.0) (<= {r} (ite (= {1} 1.0) 12.0"
        " (ite (= {1} 2.0) 31.0 (ite (= {1} 3.0) 7.0 9999.0)))))",
    ),
    calendar.add_months: (
        f"(or {{k}} (and (is_int {{1}}) (< 60.0 (+ {{0}} {_DAYS}) {calendar.LAST_DAY - 60})))",
        f"(and (is_int {{r}}) (< (- 6.0) (- {{r}} {{0}} {_DAYS}) 6.0))",
    ),
    calendar.months_between: (
        "true",
        f"(and (is_int {{r}}) (< (- 36.0) (- {{1}} {{0}} {_MONTH}) 36.0)"
        " (=> (>= {1} {0}) (>= {r} 0.0)) (=> (<= {1} {0}) (<= {r} 0.0)))",
    ),
    bayes.log_ratio: ("(or {k} (<= {0} 1.0))", "(=> (<= {0} 0.0) (= {r} 0.0))"),
    ops.remainder: ("(distinct {1} 0.0)", "(or (<= 0.0 {r} {1}) (<= {1} {r} 0.0))"),
    **dict.fromkeys(
        [ops.sine, ops.cosine], (f"(< (- {ops.WHOLE}) {{0}} {ops.WHOLE})", "(<= (- 1.0) {r} 1.0)")
    ),
    bayes.updated: ("true", _DEGREE),
    norms.t_norm: (
        f"(or {{k}} {_DEGREES})",
        f"(=> {_DEGREES} (and {_DEGREE} (=> (> {{r}} 0.0) {_BOTH})"
        f" (=> (and {_BOTH} (= {{2}} {norms.PRODUCT}.0)) (> {{r}} 0.0))))",
    ),
    norms.s_norm: (
        "(or {k} (and (>= {0} 0.0) (>= {1} 0.0)))",
        f"(=> {_DEGREES} (and (>= {{r}} 0.0) (= (> {{r}} 0.0) (> (+ {{0}} {{1}}) 0.0))))",
    ),
    shapes.gaussian: (
        "(distinct {2} 0.0)",
        f"(and {_DEGREE} (=> (< (- 37.0) (/ (- {{0}} {{1}}) {{2}}) 37.0) (> {{r}} 0.0)))",
    ),
    shapes.sigmoid: (
        "true",
        f"(and {_DEGREE} (=> (< (* {{2}} (- {{1}} {{0}})) 700.0) (> {{r}} 0.0)))",
    ),
    LENGTH: ("true", "(and (is_int {r}) (>= {r} 0.0))"),
    **{FUNCTIONS[n].build: ("true", _YES_OR_NO) for n in ("contains", "starts_with", "ends_with")},
    **{FUNCTIONS[n].build: ("true", "true") for n in ("lower", "upper", "trim", "concat", "join")},
    **{FUNCTIONS[n].build: ("(>= {1} 0.0)", "true") for n in ("left", "right")},
}
FACTS[norms.somewhat] = FACTS[ops.square_root]
AGGREGATES = dict.fromkeys(["sum", "min", "max"], "true") | {"count": FACTS[LENGTH][1]}
AGGREGATES |= dict.fromkeys(["any", "all"], _YES_OR_NO)
RISING = (ops.square_root, ops.logarithm, ops.exponential)
