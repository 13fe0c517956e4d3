"""A base's Bayesian network: one call gives the posteriors of all its nodes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod

from zhice.decide.calculi.base import Cause, Conclusion, Values, short
from zhice.errors import KnowledgeError, LimitError, ZhiceError, listing
from zhice.expr import operators as ops
from zhice.expr.graded import DEGREE
from zhice.expr.measures import named
from zhice.expr.terms import NAN, Call, Graph, Term
from zhice.expr.translate import Translator
from zhice.expr.typed import Measure, Typed, record
from zhice.language.names import Scope, Symbol
from zhice.language.syntax import Declaration
from zhice.language.types import NODE
from zhice.uncertainty.junction import MAX_ENTRIES
from zhice.uncertainty.network import Network, Node, distribution


class Inference:
    """The terms of every node: what is `seen` of it, if it can be given, and its `chances`."""

    def __init__(self, translator: Translator) -> None:
        scope, graph = translator.scope, translator.graph
        symbols = [s for s in scope.symbols.values() if s.type and s.type.kind == NODE]
        states = {s.name: list(map(str, s.type.domain.values)) for s in symbols if s.type}
        nodes = {symbol.name: _node(symbol, states, scope) for symbol in symbols}
        self.seen = {s.name: graph.input(s.name, "thing") for s in symbols if s.role != "derived"}
        found = [NAN] * sum(map(len, states.values()))
        if nodes and not scope.errors:
            self.network = Network(nodes)
            tree = self.network.tree
            call = Call(tree, tree.batch, False, len(found), tree.seconds, blames=False)
            found = graph.results(call, [self._state(graph, *pair) for pair in states.items()])
        chances = iter(found)
        self.chances = {name: {s: next(chances) for s in values} for name, values in states.items()}
        impossible = graph.apply(ops.negation, graph.known(found[0] if found else NAN))
        self.cause = Cause("the evidence is impossible", impossible)

    def _state(self, graph: Graph, name: str, values: Sequence[str]) -> Term:
        """The number of the state that was seen."""
        if name not in self.seen:
            return NAN
        tests = [graph.apply(ops.equal, self.seen[name], graph.constant(v)) for v in values]
        shares = [graph.apply(ops.gate, test, number) for number, test in enumerate(tests)]
        return graph.fold(ops.plus, shares[1:] or shares)

    @cached_property
    def priors(self) -> dict[str, dict[str, float]]:
        return self.network.posteriors({})


def _node(symbol: Symbol, states: Mapping[str, list[str]], scope: Scope) -> Node:
    assert symbol.declaration
    parents = symbol.declaration.parents
    names, rows = [parent.name for parent in parents], []
    for place, parent in enumerate(parents):
        if parent.name not in scope.symbols:
            scope.undefined(parent.name, parent.span)
        elif parent.name not in states or parent.name in names[:place]:
            fault = "is listed twice" if parent.name in states else "is not of type 'chance of'"
            scope.report("bad-table", parent.span, f"{parent.name!r} {fault}")
    if len(states.keys() & names) == len(names):
        rows = _table(symbol.declaration, [states[n] for n in (*names, symbol.name)], scope)
    return Node(states[symbol.name], names, rows)


def _table(declaration: Declaration, axes: list[list[str]], scope: Scope) -> list[list[float]]:
    *parents, own = axes
    span, errors = declaration.names[0].span, len(scope.errors)
    if prod(map(len, axes)) > MAX_ENTRIES // 8:
        raise LimitError(f"{span}: with so many parents, this is too dense for exact inference")
    rows: dict[tuple[str, ...], list[float]] = {}
    for row in declaration.rows:
        try:
            if row.when and len(row.when) != len(parents):
                raise ZhiceError(f"expected a value for each of {len(parents)} parents")
            key = tuple(named(v, known)[0] for v, known in zip(row.when, parents, strict=False))
            if key in rows:
                raise ZhiceError("this row is given twice")
            rows[key] = distribution([float(c.value) for c in row.chances], len(own))  # type: ignore[arg-type]
        except KnowledgeError as error:
            scope.errors += error.diagnostics
        except ZhiceError as error:
            scope.report("bad-table", row.span, str(error))
    lacking = (
        next((k for k in product(*parents) if k not in rows), None) if () not in rows else None
    )
    if lacking is not None and len(scope.errors) == errors:
        start = f"when {', '.join(lacking)}:" if lacking else "prior"
        message = f"{declaration.names[0].name} has no row '{start} ...'"
        scope.report("bad-table", span, message, "add it, with a probability for each value")
    return [rows.get(key) or rows.get((), []) for key in product(*parents)]


class Posterior(Conclusion):
    """A node. No rule concludes it: its value is its distribution, given all that was seen."""

    def __init__(self, symbol: Symbol, inference: Inference, translator: Translator) -> None:
        assert symbol.type
        self.inference, self.cause = inference, inference.cause
        super().__init__(symbol, symbol.type, translator)

    def combined(self) -> Typed:
        chances, seen = (
            self.inference.chances[self.symbol.name],
            self.inference.seen.get(self.symbol.name),
        )

        def probability(graph: Graph, values: Sequence[str]) -> Term:
            return graph.fold(ops.plus, [chances[value] for value in values], graph.constant(0))

        fields = {value: self.to_places(Typed(term, DEGREE)) for value, term in chances.items()}
        return record(fields)._replace(
            given=seen,
            observed=Typed(seen, self.type.domain, exact=True) if seen else None,
            measures={"probability": Measure(chances, probability)},
        )

    def remark(self, values: Values) -> str:
        name, inference = self.symbol.name, self.inference
        seen = {
            n: values[term] for n, term in inference.seen.items() if isinstance(values[term], str)
        }
        facts = listing((f"{n} is {value}" for n, value in seen.items()), most=20)
        if values[self.typed.term] != values[self.typed.term]:
            return f"the evidence is impossible, as it cannot be that {facts}"
        if name in seen or not seen:
            return "it was observed" if seen else "its prior, as nothing was observed"
        working = [
            f"{value} {short(prior)} × {short(values[inference.chances[name][value]] / prior)}"
            for value, prior in inference.priors[name].items()
            if prior
        ]
        rule = f"prior × P(evidence | {name}) / P(evidence)"
        return f"given that {facts}\n{rule}: {listing(working)}"
