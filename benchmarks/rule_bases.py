"""Seeded rule bases, each written for Zhice and in the quickest form found for each peer."""

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from random import Random
from typing import Any

import numpy as np
import polars as pl

Decide = Callable[[Mapping[str, Any]], Mapping[str, Any]]


def clips_function(program: list[str], inputs: list[str], outputs: list[str]) -> Decide:
    """One call of the deffunction `decide` for each case."""
    import clips

    environment = clips.Environment()
    for construct in program:
        environment.build(construct)
    function, fetch = environment.find_function("decide"), operator.itemgetter(*inputs)
    # The environment is held here, since the function does not keep it alive.
    return lambda case, held=environment: dict(zip(outputs, function(*fetch(case)), strict=False))


class Flat:
    """A decision table: the first rule whose four conditions hold gives the answer."""

    NUMBERS = ("a", "b", "c", "d", "e")
    CHOICES = ("region", "channel", "plan")
    VALUES = ("north", "south", "east", "west", "centre")

    def __init__(self, rules: int, seed: int = 1) -> None:
        random = Random(seed)
        self.name = f"flat, {rules:,} rules"
        self.inputs, self.outputs = [*self.NUMBERS, *self.CHOICES], ["answer"]
        self.rules = []
        for _ in range(rules):
            tests: list[tuple[str, str, Any]] = []
            for name in random.sample(self.NUMBERS, 3):
                bound = round(random.uniform(20, 65), 1)
                tests.append(
                    random.choice([(name, "<", bound), (name, ">", round(100 - bound, 1))])
                )
            tests.insert(
                random.randrange(4), (random.choice(self.CHOICES), "==", random.choice(self.VALUES))
            )
            self.rules.append((tests, f"offer{random.randrange(10)}"))

    def frame(self, rows: int, seed: int = 2) -> pl.DataFrame:
        random, values = np.random.default_rng(seed), pl.Series(self.VALUES)
        numbers = {name: random.uniform(0, 100, rows).round(2) for name in self.NUMBERS}
        texts = {name: values.gather(random.integers(0, 5, rows)) for name in self.CHOICES}
        return pl.DataFrame(numbers | texts)

    def _condition(self, tests: list[tuple[str, str, Any]]) -> str:
        return " and ".join(f"{n} {op} {v!r}".replace("'", '"') for n, op, v in tests)

    def text(self) -> str:
        lines = [
            f"input {', '.join(self.NUMBERS)}: number",
            f"input {', '.join(self.CHOICES)}: one of {', '.join(self.VALUES)}",
            f"output answer: one of none, {', '.join(f'offer{n}' for n in range(10))} default none",
        ]
        lines += [f"rule: if {self._condition(t)} then answer is {v}" for t, v in self.rules]
        return "\n".join(lines)

    def engines(self) -> dict[str, Decide]:
        import zen

        arms = "".join(f'{self._condition(tests)} ? "{value}" : ' for tests, value in self.rules)
        evaluate = zen.compile_expression(arms + '"none"').evaluate
        return {
            "CLIPS rules": clips_function(self._clips_rules(), self.inputs, self.outputs),
            "CLIPS function": clips_function(self._clips_function(), self.inputs, self.outputs),
            "zen-engine": lambda case: {"answer": evaluate(case)},
        }

    def _clips_rules(self) -> list[str]:
        slots = " ".join(f"(slot {name})" for name in self.inputs)
        program = [f"(deftemplate row {slots})", '(defglobal ?*answer* = "none")']
        for index, (tests, value) in enumerate(self.rules):
            pattern = " ".join(
                f'({n} "{v}")' if op == "==" else f"({n} ?{n}&:({op} ?{n} {v}))"
                for n, op, v in sorted(tests, key=lambda test: test[1] != "==")
            )
            action = f'(bind ?*answer* "{value}")'
            program.append(
                f"(defrule r{index} (declare (salience {-index})) (row {pattern}) => {action})"
            )
        fact = " ".join(f"({name} ?{name})" for name in self.inputs)
        body = f'(bind ?*answer* "none") (bind ?f (assert (row {fact}))) (run 1) (retract ?f)'
        return [
            *program,
            f"(deffunction decide ({_variables(self.inputs)}) {body} (create$ ?*answer*))",
        ]

    def _clips_function(self) -> list[str]:
        steps = []
        for tests, value in self.rules:
            parts = " ".join(
                f'(eq ?{n} "{v}")' if op == "==" else f"({op} ?{n} {v})" for n, op, v in tests
            )
            steps.append(f'(if (and {parts}) then (return (create$ "{value}")))')
        return [
            f'(deffunction decide ({_variables(self.inputs)}) {" ".join(steps)} (create$ "none"))'
        ]

    def polars(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        signs = {"<": operator.lt, ">": operator.gt, "==": operator.eq}
        chain: Any = pl
        kinds = pl.Enum(["none", *(f"offer{n}" for n in range(10))])
        for tests, value in self.rules:
            chain = chain.when(*(signs[op](pl.col(n), v) for n, op, v in tests)).then(
                pl.lit(value, kinds)
            )
        coded = frame.with_columns(pl.col(self.CHOICES).cast(pl.Enum(self.VALUES)))
        return coded.select(answer=chain.otherwise(pl.lit("none", kinds)).cast(pl.String))


class Layered:
    """Certainty factors in four layers, with five rules for each conclusion."""

    def __init__(self, rules: int, seed: int = 1) -> None:
        random, width = Random(seed), rules // 20
        self.name = f"certainty, {rules:,} rules"
        self.inputs = below = [f"e{n}" for n in range(20)]
        self.layers = []
        for depth in range(4):
            layer = {
                f"h{depth}_{n}": [
                    (
                        random.choice(["min", "min", "max"]),
                        random.sample(below, random.choice([2, 3])),
                        cf,
                    )
                    for cf in (random.randint(3, 9) / 10 * sign for sign in (1, 1, 1, 1, -1))
                ]
                for n in range(width)
            }
            self.layers.append(layer)
            below = list(layer)
        self.outputs = below
        self.conclusions = {name: rules for layer in self.layers for name, rules in layer.items()}

    def frame(self, rows: int, seed: int = 2) -> pl.DataFrame:
        random = np.random.default_rng(seed)
        return pl.DataFrame({name: random.uniform(-0.5, 1, rows).round(2) for name in self.inputs})

    def text(self) -> str:
        lines = [f"input {', '.join(self.inputs)}: certainty"]
        for name, rules in self.conclusions.items():
            lines.append(f"{'output' if name in self.outputs else 'derived'} {name}: certainty")
            for join, names, cf in rules:
                condition = (" and " if join == "min" else " or ").join(names)
                lines.append(f"rule: if {condition} then {name} cf {cf}")
        return "\n".join(lines)

    def engines(self) -> dict[str, Decide]:
        return {
            "CLIPS function": clips_function(self._clips_function(), self.inputs, self.outputs),
            "zen-engine": self._zen(),
        }

    def _clips_function(self) -> list[str]:
        """Globals, since CLIPS finds a local variable by walking a list."""
        names = [*self.inputs, *self.conclusions, "p", "n"]
        steps = [f"(bind ?*{name}* ?{name})" for name in self.inputs]
        for name, rules in self.conclusions.items():
            doubts = [
                f"(- 1.0 (* {abs(cf)} (max 0.0 ({join} {' '.join(f'?*{n}*' for n in parts)}))))"
                for join, parts, cf in rules
            ]
            steps.append(f"(bind ?*p* (* {' '.join(doubts[:4])})) (bind ?*n* {doubts[4]})")
            steps.append(f"(bind ?*{name}* (/ (- ?*n* ?*p*) (max ?*p* ?*n*)))")
        result = f"(create$ {' '.join(f'?*{name}*' for name in self.outputs)})"
        return [
            f"(defglobal {' '.join(f'?*{name}* = 0.0' for name in names)})",
            f"(deffunction decide ({_variables(self.inputs)}) {' '.join(steps)} {result})",
        ]

    def _zen(self) -> Decide:
        import zen

        steps = []
        for name, rules in self.conclusions.items():
            doubts = [
                f"(1 - {abs(cf)} * max([0, {join}([{', '.join(parts)}])]))"
                for join, parts, cf in rules
            ]
            steps += [
                f"p = {' * '.join(doubts[:4])}",
                f"n = {doubts[4]}",
                f"{name} = (n - p) / max([p, n])",
            ]
        result = "{" + ", ".join(f"{name}: {name}" for name in self.outputs) + "}"
        return zen.compile_expression("; ".join([*steps, result])).evaluate

    def polars(self, frame: pl.LazyFrame) -> pl.LazyFrame:
        joins = {"min": pl.min_horizontal, "max": pl.max_horizontal}
        for layer in self.layers:
            sides = {}
            for name, rules in layer.items():
                doubts = [1 - abs(cf) * joins[join](parts).clip(0) for join, parts, cf in rules]
                sides |= {f"p{name}": reduce(operator.mul, doubts[:4]), f"n{name}": doubts[4]}
            pairs = {name: (pl.col(f"p{name}"), pl.col(f"n{name}")) for name in layer}
            nets = {name: (n - p) / pl.max_horizontal(p, n) for name, (p, n) in pairs.items()}
            frame = frame.select(**sides).select(**nets)
        return frame


def _variables(names: list[str]) -> str:
    return " ".join(f"?{name}" for name in names)
