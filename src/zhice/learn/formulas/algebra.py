"""A program as a SymPy expression, simplified; and that as an expression of the language."""

from __future__ import annotations

import builtins
import keyword
import operator
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from zhice.errors import require
from zhice.language.syntax import Apply, Call, Chain, Expr, Literal, Name
from zhice.learn.formulas import programs as p

sympy = require("sympy", "learn")

_OPERATORS = {
    p.ADD: operator.add,
    p.SUBTRACT: operator.sub,
    p.MULTIPLY: operator.mul,
    p.DIVIDE: operator.truediv,
    p.POWER: operator.pow,
    p.SQUARE: lambda a: a**2,
    p.SQRT: sympy.sqrt,
    p.EXP: sympy.exp,
    p.LOG: sympy.log,
    p.SIN: sympy.sin,
    p.COS: sympy.cos,
    p.ABS: sympy.Abs,
}


def symbols_for(names: Sequence[str], x: p.Array) -> list[Any]:
    """A column that is always positive is taken to be so, which lets more be simplified."""
    return [
        sympy.Symbol(name, **{"positive" if (column > 0).all() else "real": True})
        for name, column in zip(names, x, strict=True)
    ]


def forms(program: p.Array, symbols: Sequence[Any]) -> list[Any]:
    """Ways to write the program. `sympy.simplify` itself can take minutes, so it is not one."""
    stack: list[Any] = []
    for opcode, number in program.tolist():
        if count := p.arity(opcode):
            stack[-count:] = [_OPERATORS[opcode](*stack[-count:])]
        elif opcode == p.VARIABLE:
            stack.append(symbols[int(number)])
        else:
            is_round = abs(number) < 1e6 and not 2 * number % 1
            stack.append(
                sympy.Rational(Fraction(number)) if is_round else sympy.Float(repr(number))
            )
    (plain,) = stack
    found = [plain, sympy.powsimp(sympy.factor_terms(plain)), sympy.expand_mul(plain)]
    return [*dict.fromkeys([*found, sympy.together(plain)])]


def as_syntax(form: Any) -> Expr:
    """Raises ValueError for what the language cannot say, such as a complex number."""
    if form.is_Symbol:
        return Name(form.name)
    if form.is_number:
        if not form.is_real:
            raise ValueError(form)
        return Literal(float(f"{float(form):.13g}"))
    if form.is_Add:
        first, *rest = sorted(form.as_ordered_terms(), key=_is_negative)
        signs = tuple("-" if _is_negative(term) else "+" for term in rest)
        terms = [first, *(-term if _is_negative(term) else term for term in rest)]
        return Chain(signs, tuple(map(as_syntax, terms)))
    if form.is_Mul or _is_divisor(form):
        return _product(form)
    if form.is_Pow:
        base, exponent = map(as_syntax, form.args)
        return Call("sqrt", (base,)) if 2 * form.exp == 1 else Apply("^", (base, exponent))
    if form.func not in _OPERATORS.values():
        raise ValueError(form)
    return Call(form.func.__name__.lower(), (as_syntax(form.args[0]),))


def _is_negative(form: Any) -> bool:
    return bool(form.as_coeff_Mul()[0] < 0)


def _is_divisor(form: Any) -> bool:
    return bool(form.is_Pow and _is_negative(form.exp))


def _product(form: Any) -> Expr:
    factors = form.as_ordered_factors()
    number = sympy.Mul(*(factor for factor in factors if factor.is_number))
    factors = [factor for factor in factors if not factor.is_number]
    above = [as_syntax(factor) for factor in factors if not _is_divisor(factor)]
    below = [as_syntax(f.base**-f.exp) for f in factors if _is_divisor(f)]
    if number == -1 and above:
        above[0] = Apply("-", (above[0],))
    elif number != 1 or not above:
        above.insert(0, as_syntax(number))
    if len(below) > 1:
        below = [Chain(("*",) * (len(below) - 1), tuple(below))]
    signs = ("*",) * (len(above) - 1) + ("/",) * len(below)
    return Chain(signs, (*above, *below)) if signs else above[0]


def as_text(form: Any) -> str:
    """Text that `sympify` reads back. A name that it would misread is written `Symbol('gamma')`."""

    def safe(name: str) -> str:
        is_taken = keyword.iskeyword(name) or name in sympy.__all__ or hasattr(builtins, name)
        return name if name.isidentifier() and not is_taken else f"Symbol({name!r})"

    plain = form.xreplace({s: sympy.Symbol(safe(s.name)) for s in form.free_symbols})
    return str(sympy.sstr(plain, full_prec=False))
