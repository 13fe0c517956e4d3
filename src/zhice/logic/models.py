"""Finite interpretations, and the truth of a formula in one."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from zhice.budget import Meter
from zhice.explain import Table
from zhice.logic.formulas import Atom, Bind, Formula, Join, Not
from zhice.logic.notation import show_symbol
from zhice.logic.terms import EQUALS, Term

Elements = tuple[int, ...]
_Demand = tuple[Formula, bool]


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

    def holds(self, formula: Formula, meter: Meter | None = None) -> bool:
        """Whether a closed formula is true here. Raises TimeoutError if the meter runs out."""
        return _Evaluation(self, meter).truth(formula, {})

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


def _demands(formula: Formula, wanted: bool) -> list[_Demand]:
    """The truths that its parts must all have, for a formula to have the one that is wanted."""
    if isinstance(formula, Not):
        return _demands(formula.body, not wanted)
    if isinstance(formula, Join) and formula.op == ("and" if wanted else "or"):
        return [demand for part in formula.parts for demand in _demands(part, wanted)]
    if isinstance(formula, Join) and formula.op == "->" and not wanted:
        return _demands(formula.parts[0], True) + _demands(formula.parts[1], False)
    return [(formula, wanted)]


class _Evaluation:
    def __init__(self, model: Model, meter: Meter | None) -> None:
        self.model, self.meter = model, meter
        self._known: dict[Elements, bool] = {}

    def truth(self, formula: Formula, scope: dict[Term, int]) -> bool:
        match formula:
            case Atom((symbol, *terms)):
                args = tuple([self.model.value(term, scope) for term in terms])
                if symbol == EQUALS:
                    return args[0] == args[1]
                return args in self.model.predicates.get(symbol, ())
            case Not(body):
                return not self.truth(body, scope)
            case Join("->", (p, q)):
                return not self.truth(p, scope) or self.truth(q, scope)
            case Join("<->", (p, q)):
                return self.truth(p, scope) == self.truth(q, scope)
            case Join(op, parts):
                return (all if op == "and" else any)(self.truth(part, scope) for part in parts)
        assert isinstance(formula, Bind)
        key = (id(formula), *[scope[name] for name in formula.free])
        if key not in self._known:
            outer, wanted = {name: scope[name] for name in formula.free}, formula.op == "exists"
            self._known[key] = self._can_meet(_demands(formula.body, wanted), outer) == wanted
        return self._known[key]

    def _can_meet(self, demands: list[_Demand], scope: dict[Term, int]) -> bool:
        """Whether some values of the open variables do. Each is tested as soon as it can be."""
        if self.meter and self.meter.exceeded():
            raise TimeoutError
        waiting, choices = [], []
        for formula, wanted in demands:
            if unset := [name for name in formula.free if name not in scope]:
                waiting.append((formula, wanted))
                choices.append(unset)
            elif self.truth(formula, scope) != wanted:
                return False
        if not waiting:
            return True
        name = min(choices, key=len)[0]
        return any(self._can_meet(waiting, scope | {name: x}) for x in range(self.model.size))
