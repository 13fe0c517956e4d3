"""A plan as nested Python loops over hash indexes. Users' values reach the source by name only."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from zhice.expr.codegen import Writer
from zhice.relations.clauses import Absent, Atom, Condition, Fold, Formula, Pattern, Same, Var
from zhice.relations.store import Places, Store
from zhice.relations.values import RESULTS, VIEWS

_MOST_BLOCKS = 16  # Python nests only 20 loops in a function.
ANY = "any"  # The fold that tells only whether there is a fact.


class Need(NamedTuple):
    """A way into a relation: by `places`, with a `fold` or not; or with None, to a fact's stamp."""

    relation: str
    places: Places | None
    fold: str = ""

    def of(self, store: Store) -> Callable[[Any], Any]:
        if self.places is None:
            return store.stamp
        if self.fold == ANY:
            return store.tester(self.places)
        return store.folder(self.places, self.fold) if self.fold else store.finder(self.places)


class Routine(NamedTuple):
    """Compiled loops. They are shared, and each memory links them to its own facts."""

    make: Callable[..., Callable[..., Any]]
    scope: dict[str, Any]
    needs: dict[Need, str]

    def link(self, meet: Callable[[Need], Any]) -> Callable[..., Any]:
        return self.make(*self.scope.values(), *map(meet, self.needs))


class Overflow(Exception):
    """More results than the caller allowed for. Its argument is the clause that gave them."""


@cache
def _compiled(source: str) -> Any:
    """Rules of one shape have one source, and compiling it is the greater part of the cost."""
    exec(compile(source, "<relations>", "exec"), scope := dict[str, Any]())
    return scope["make"]


def tuple_of(names: Iterable[str]) -> str:
    return f"({''.join(f'{name}, ' for name in names)})"


class Loops:
    """Writes one function, from the outermost loop in. Subclasses vary how an atom is met.

    `rows` and `stamps` name the fact that each atom matched; only `stamped` loops have stamps.
    """

    def __init__(self, parameters: str, *, stamped: bool = False) -> None:
        self.names: dict[Var, str] = {}
        self.rows: dict[Pattern, str] = {}
        self.stamps: dict[Pattern, str] = {}
        self.stamped, self.leave = stamped, "return"
        self._lines, self._closing = [f" def run({parameters}):"], list[str]()
        self._depth, self._blocks = 2, 0
        self._scope: dict[str, Any] = {"Overflow": Overflow}
        self._needs: dict[Need, str] = {}

    def line(self, text: str) -> None:
        self._lines.append(" " * self._depth + text)

    def unless(self, test: str) -> None:
        self.line(f"if {test}: {self.leave}")

    def loop(self, head: str) -> None:
        if self._blocks >= _MOST_BLOCKS:
            self.nest("def deeper():", "if found := deeper(): return found")
        self.line(head)
        self._depth, self._blocks, self.leave = self._depth + 1, self._blocks + 1, "continue"

    def nest(self, definition: str, use: str) -> None:
        """Go on in an inner function, and `use` it after its end."""
        self.line(definition)
        self._closing.append(" " * self._depth + use)
        self._depth, self._blocks, self.leave = self._depth + 1, 0, "return"

    def fresh(self, letter: str) -> str:
        return f"{letter}{len(self._lines)}"

    def refer(self, value: object) -> str:
        self._scope[name := f"c{len(self._scope)}"] = value
        return name

    def need(self, relation: str, places: Places | None, fold: str = "") -> str:
        return self._needs.setdefault(Need(relation, places, fold), f"n{len(self._needs)}")

    def value(self, arg: Any) -> str:
        return self.names[arg] if isinstance(arg, Var) else self.refer(arg)

    def row(self, args: Iterable[Any]) -> str:
        return tuple_of(map(self.value, args))

    def key(self, pattern: Pattern, places: Places) -> str:
        args = [pattern.args[place] for place in places]
        return self.value(args[0]) if len(args) == 1 else self.row(args)

    def unpack(self, args: Sequence[Any], row: str, sure: Places = ()) -> None:
        """Match a row, of which the `sure` places are known to match already."""
        targets, tests = [], []
        for place, arg in enumerate(args):
            if arg is None or place in sure:
                targets.append("_")
            elif isinstance(arg, Var) and arg not in self.names:
                targets.append(self.names.setdefault(arg, f"v{len(self.names)}"))
            else:
                targets.append(f"u{place}")
                tests.append(f"u{place} != {self.value(arg)}")
        if set(targets) - {"_"}:
            self.line(f"{tuple_of(targets)} = {row}")
        if tests:
            self.unless(" or ".join(tests))

    def give(self, variable: Var, text: str) -> None:
        if variable in self.names:
            self.unless(f"{self.names[variable]} != {text}")
        else:
            self.line(f"{self.names.setdefault(variable, f'v{len(self.names)}')} = {text}")

    def steps(self, plan: Iterable[Condition]) -> None:
        for step in plan:
            match step:
                case Atom():
                    self.atom(step)
                case Absent():
                    self.unless(self.found(step, ANY))
                case Fold():
                    places = step.known(self.names)
                    fold = self.need(step.relation, places, step.function)
                    self._result(step.result, f"{fold}({self.key(step, places)})")
                case Same((left, right), equal):
                    if isinstance(left, Var) and left not in self.names:
                        self.give(left, self.value(right))
                    elif isinstance(right, Var) and right not in self.names:
                        self.give(right, self.value(left))
                    else:
                        self.unless(
                            f"{self.value(left)} {'!=' if equal else '=='} {self.value(right)}"
                        )
                case Formula(result=None):
                    self.unless(f"not {self.formula(step)}")
                case Formula(result=Var() as result):
                    self._result(result, self.formula(step))

    def found(self, pattern: Pattern, fold: str = "") -> str:
        """An expression that is true if a fact matches."""
        places = pattern.known(self.names)
        if len(places) == len(pattern.args):
            return f"{self.need(pattern.relation, None)}({self.row(pattern.args)})"
        return f"{self.need(pattern.relation, places, fold)}({self.key(pattern, places)})"

    def atom(self, atom: Atom) -> None:
        places = atom.known(self.names)
        row, stamp = self.rows[atom], self.stamps[atom] = self.fresh("r"), self.fresh("s")
        if len(places) == len(atom.args):
            self.line(f"{row} = {self.row(atom.args)}")
            self.line(f"{stamp} = {self.need(atom.relation, None)}({row})")
            self.unless(f"not {stamp}")
        elif self.stamped:
            self.line(f"b = {self.found(atom)}")
            self.unless("not b")
            self.loop(f"for {row}, {stamp} in {self.in_order('b.items()')}:")
        else:
            self.loop(f"for {row} in {self.found(atom)} or ():")
        self.admit(atom)
        self.unpack(atom.args, row, places)

    def in_order(self, facts: str) -> str:
        return facts

    def admit(self, atom: Atom) -> None:
        """Add any test of the stamp of the fact that an atom matched."""

    def formula(self, formula: Formula) -> str:
        """An expression for a test, or for a value that is None if unknown."""
        inputs: dict[str, str] = {}
        for name, (variable, view) in formula.inputs.items():
            given = self.names[variable]
            inputs[name] = given if view == "any" else f"x{len(inputs)}"
            if view == "number":
                is_number = f"type({given}) is int or type({given}) is float"
                self.line(f"{inputs[name]} = {given} + 0.0 if {is_number} else nan")
            elif view != "any":
                self.line(f"{inputs[name]} = {self.refer(VIEWS[view])}({given})")
        writer = _Writer(self, formula, inputs)
        for line in writer.lines:
            self.line(line)
        self._scope |= writer.scope
        text = writer.results[0].text
        return f"{self.refer(RESULTS[formula.kind])}({text})" if formula.result else f"({text})"

    def _result(self, variable: Var, text: str) -> None:
        self.line(f"y = {text}")
        self.unless("y is None")
        self.give(variable, "y")

    def routine(self) -> Routine:
        # A closure, since Python cannot keep shared code specialised for several sets of globals.
        head = f"def make({', '.join([*self._scope, *self._needs.values()])}):"
        source = "\n".join([head, *self._lines, *self._closing[::-1], " return run"])
        return Routine(_compiled(source), self._scope, self._needs)


class _Writer(Writer):
    """Shares the names of the loops, since one function may hold several formulas."""

    def __init__(self, loops: Loops, formula: Formula, inputs: dict[str, str]) -> None:
        self._loops = loops
        super().__init__([formula.term], inputs)

    def refer(self, value: object) -> str:
        return self._loops.refer(value)
