"""An operator's own source, as a template for generated Python."""

from __future__ import annotations

import ast
import copy
import linecache
import re
from functools import cache
from typing import NamedTuple

from zhice.expr.operators import Operator, Truth


class Template(NamedTuple):
    """Format strings over the operands: a value, or when a truth holds and when it fails.

    `repeats` says which operands are evaluated more than once.
    """

    text: str
    fails: str
    repeats: tuple[bool, ...]


@cache
def _definitions(path: str) -> dict[str, ast.FunctionDef]:
    module = ast.parse("".join(linecache.getlines(path)))
    return {part.name: part for part in module.body if isinstance(part, ast.FunctionDef)}


@cache
def template(op: Operator, sure: tuple[bool, ...] = ()) -> Template | None:
    """The template of an operator that is simple enough, or None if it must be called.

    It does not test whether those operands are known that are `sure` to be.
    """
    definition = _definitions(op.__code__.co_filename)[op.__name__]
    body = definition.body[1:] if ast.get_docstring(definition, clean=False) else definition.body
    match body:
        case [ast.Return(value)] if value:
            expression = value
        case [ast.Assign([ast.Name("r")], first), ast.Return(value)] if value:
            source = f"(r := {ast.unparse(first)}) is None or ({ast.unparse(value)})"
            expression = ast.parse(source, mode="eval").body
        case _:
            return None
    if any(callable(op.__globals__.get(name)) for name in op.__code__.co_names):
        return None
    names = [argument.arg for argument in definition.args.args]
    formula = _Operands(names, op.__globals__).visit(copy.deepcopy(expression))
    is_truth = op.__annotations__["return"] is Truth
    parts = (formula.test, formula.orelse.test) if is_truth else (formula, ast.Constant(None))
    text, fails = (re.sub(r"_(\d)_(\w+)", r"{\1.\2}", f"({ast.unparse(part)})") for part in parts)
    for place in (place for place, is_sure in enumerate(sure) if is_sure):
        needless = rf" (and|or not) {{{place}\.known}}"
        text, fails = re.sub(needless, "", text), re.sub(needless, "", fails)
    repeats = tuple(len(re.findall(rf"{{{n}\.", text + fails)) > 1 for n in range(len(names)))
    return Template(text, fails if is_truth else "", repeats)


class _Operands(ast.NodeTransformer):
    """Turns each use of a parameter into a placeholder, and each named constant into its value."""

    def __init__(self, names: list[str], scope: dict[str, object]) -> None:
        self.names, self.scope = names, scope

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(ast.Name(left), [ast.Eq()], [ast.Name(right)]) if left in self.names:
                if field := {"TRUE": "text", "FALSE": "fails", left: "known"}.get(right):
                    return ast.Name(f"_{self.names.index(left)}_{field}")
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.names:
            return ast.Name(f"_{self.names.index(node.id)}_text")
        value = self.scope.get(node.id)
        return ast.Constant(value) if isinstance(value, float) and value == value else node
