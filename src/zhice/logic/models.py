"""Finite interpretations, and the truth of a formula in one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product

from zhice.explain import Table
from zhice.logic.formulas import Atom, Bind, Formula, Join, Not
from zhice.logic.notation import show_symbol
from zhice.logic.terms import EQUALS, Term

Elements = tuple[int, ...]


@dataclass(frozen=True)
class Model:
    """The things 0 to `size` - 1, each function's values, and where each predicate holds."""

    size: int
    functions: Mapping[str, Mapping[Elements, int]]
    predicates: Mapping[str, Collection[Elements]]

    def value(self, term: Term, scope: Mapping[Term, int]) -> int:
        if type(term) is not tuple:
            return scope[term]
        args = tuple([self.value(arg, scope) for arg in term[1:]])
        return self.functions.get(term[0], {}).get(args, 0)

    def holds(self, formula: Formula) -> bool:
        """Whether a closed formula is true here."""
        known: dict[Elements, bool] = {}

        def truth(formula: Formula, scope: dict[Term, int]) -> bool:
            match formula:
                case Atom((symbol, *terms)):
                    args = tuple([self.value(term, scope) for term in terms])
                    if symbol == EQUALS:
                        return args[0] == args[1]
                    return args in self.predicates.get(symbol, ())
                case Not(body):
                    return not truth(body, scope)
                case Join("->", (p, q)):
                    return not truth(p, scope) or truth(q, scope)
                case Join("<->", (p, q)):
                    return truth(p, scope) == truth(q, scope)
                case Join(op, parts):
                    return (all if op == "and" else any)(truth(part, scope) for part in parts)
            assert isinstance(formula, Bind)
            key = (id(formula), *[scope[name] for name in formula.free])
            if key not in known:
                names = [name for name in formula.names if name in formula.body.free]
                choices = product(range(self.size), repeat=len(names))
                scopes = (scope | dict(zip(names, choice, strict=True)) for choice in choices)
                truths = (truth(formula.body, inner) for inner in scopes)
                known[key] = all(truths) if formula.op == "forall" else any(truths)
            return known[key]

        return truth(formula, {})

    def restricted(self, symbols: Collection[str]) -> Model:
        functions = {name: table for name, table in self.functions.items() if name in symbols}
        predicates = {name: true for name, true in self.predicates.items() if name in symbols}
        return Model(self.size, functions, predicates)

    def to_dict(self) -> dict[str, object]:
        """Each row of a function is its arguments and then its value."""
        functions = {
            show_symbol(name): [[*args, value] for args, value in values.items()]
            for name, values in self.functions.items()
        }
        predicates = {show_symbol(name): sorted(true) for name, true in self.predicates.items()}
        return {"size": self.size, "functions": functions, "predicates": predicates}

    def table(self) -> Table:
        def things(elements: Elements) -> str:
            text = ", ".join(f"#{element}" for element in elements)
            return f"({text})" if len(elements) > 1 else text

        rows = []
        for name, values in self.functions.items():
            pairs = [f"{things(args)} ↦ " * bool(args) + things((v,)) for args, v in values.items()]
            rows.append([show_symbol(name), ", ".join(pairs)])
        for name, true in self.predicates.items():
            where = f"true of {', '.join(map(things, sorted(true)))} only" if true else "false"
            rows.append([show_symbol(name), "true" if () in true else where])
        title = f"A model with {self.size} thing{'s' * (self.size > 1)}"
        return Table(["symbol", "meaning"], rows, title=title)

    def __str__(self) -> str:
        return str(self.table())
