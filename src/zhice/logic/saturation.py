"""The saturation loop: take a waiting clause, simplify it, and infer all that follows with it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from math import inf
from typing import Any

from zhice.explain import Observer, Step, Table
from zhice.logic import calculus
from zhice.logic.calculus import Clause, is_answer, tidy
from zhice.logic.engine import Engine, Finding, Saturated
from zhice.logic.equality import Equations
from zhice.logic.limits import MAX_CLAUSE_SIZE
from zhice.logic.notation import show_clause
from zhice.logic.ordering import Ordering
from zhice.logic.relevance import near_goal, without_pure
from zhice.logic.strategies import Strategy
from zhice.logic.subsumption import ClauseSet
from zhice.logic.terms import ANSWER, EQUALS, Literals, atoms, readings, subterms

_CLAUSE_BYTES, _SYMBOL_BYTES = 700, 30


class Saturation(Engine):
    """The given-clause loop. Active clauses have met one another, and the others wait."""

    def __init__(
        self, clauses: Sequence[Clause], strategy: Strategy, observe: Observer | None = None
    ) -> None:
        super().__init__(clauses, strategy.name)
        self.strategy, self.observe = strategy, observe
        self.complete = strategy.complete
        self.active = ClauseSet()
        self.equations: Equations | None = None
        self._seen: set[Literals] = set()
        self._waiting: list[Clause | None] = []
        self._by_weight: list[tuple[float, int]] = []
        self._oldest = self._taken = self._kept_size = 0

    @property
    def size(self) -> int:
        return self._kept_size + self.active.size + (self.equations.size if self.equations else 0)

    def run(self) -> Iterator[Finding | None]:
        strategy = self.strategy
        clauses = without_pure(
            near_goal(self.clauses, strategy.reach) if strategy.reach else self.clauses
        )
        yield None
        self.ordering = Ordering((c.literals for c in clauses), by_predicate=strategy.by_predicate)
        if EQUALS in self.ordering.rank:
            self.equations = Equations(self.ordering if strategy.ordered else None)
        wanted = subterms(atom for c in clauses if c.supported for atom in atoms(c.literals))
        self._weights = dict.fromkeys(self.ordering.rank, 2.0)
        self._weights |= {t[0]: strategy.goal_weight for t in wanted if type(t) is tuple}
        self._needs_support = strategy.support and any(c.supported for c in self.clauses)
        for clause in clauses:  # Copies, as each search marks its own clauses.
            self._keep(Clause(clause.literals, clause.rule, (), clause.detail))
            yield None
        while taken := self._take():
            if given := self._simplified(taken):
                if not given.literals:
                    yield given
                    return
                yield from self._activate(given)
            yield given if given and is_answer(given.literals) else None
        if self.complete:
            yield Saturated()

    def _take(self) -> Clause | None:
        self._taken += 1
        waiting, heap = self._waiting, self._by_weight
        while heap:
            if self._taken % self.strategy.age_ratio or heap[0][0] < 0:
                number = heappop(heap)[1]
            elif (number := self._oldest) == len(waiting):
                break
            else:
                self._oldest += 1
            if clause := waiting[number]:
                waiting[number] = None
                return clause
        return None

    def _keep(self, new: Clause) -> Clause | None:
        """Put a clause to wait, unless a quick test shows it to be redundant."""
        if (weight := self._weigh(new.literals)) == inf:
            self.complete = False
            return None
        literals = new.literals
        if self.strategy.subsumption:
            known = len(self._seen)
            self._seen.add(literals)
            if len(self._seen) == known:
                return None
        elif any(literals == older.literals for older in new.ancestors()):
            return None
        if not (clause := self._quickly_simplified(new)):
            return None
        if clause.literals is not literals:
            weight = self._weigh(clause.literals)
        self._kept_size += _CLAUSE_BYTES + int(_SYMBOL_BYTES * min(weight, MAX_CLAUSE_SIZE))
        if not clause.supported:
            weight *= self.strategy.unsupported_weight
        if not clause.literals or (
            clause.literals[0][1][0] == ANSWER and is_answer(clause.literals)
        ):
            weight = -1 / (1 + len(clause.literals))
        heappush(self._by_weight, (weight, len(self._waiting)))
        self._waiting.append(clause)
        return clause

    def _weigh(self, literals: Literals) -> float:
        weight, weights, of_variable = 0.0, self._weights, self.strategy.variable_weight
        inside: list[Any] = [atom for _, atom in literals]
        for term in inside:  # The list grows as it is read.
            if type(term) is tuple:
                weight += weights[term[0]]
                inside += term[1:]
                if len(inside) > MAX_CLAUSE_SIZE:
                    return inf
            else:
                weight += of_variable
        return weight

    def _quickly_simplified(self, clause: Clause) -> Clause | None:
        if self.equations:
            clause = self.equations.rewritten(clause)
        if (literals := tidy(clause.literals)) is None:
            return None
        if clause.parents:
            clause.literals = literals
        elif literals is not clause.literals:
            clause = Clause(literals, "factor", (clause,), (clause.literals, 0, 0))
        if not self.strategy.subsumption:
            return clause
        return self.active.by_units(clause, cut=self.strategy.ordered)

    def _simplified(self, taken: Clause) -> Clause | None:
        clause = self._quickly_simplified(taken)
        while clause and self.equations and self.strategy.ordered:
            if not (shorter := calculus.merge_variables(clause)):
                break
            clause = self._quickly_simplified(shorter)
        while clause and self.strategy.subsumption:
            shorter = self.active.reduced(clause, cut=self.strategy.ordered)
            if shorter is clause:
                break
            clause = shorter
        return clause

    def _activate(self, given: Clause) -> Iterator[None]:
        strategy, eligible = self.strategy, self._eligible(given.literals)
        simpler = list(self.active.remove_subsumed(given)) if strategy.ordered else []
        given.set_apart()
        self.active.add(given, eligible)
        if self.equations and strategy.ordered:
            for old in self.equations.add_rewrites(given):
                self.active.remove(old)
                simpler.append(self.equations.rewritten(old))
        kept = [clause for clause in map(self._keep, simpler) if clause]
        for tried, new in enumerate(self._inferences(given, eligible), 1):
            if new and self._allowed(new):
                self.generated += 1
                if clause := self._keep(new):
                    kept.append(clause)
                    if not clause.literals or (strategy.ordered and self._conflicts(clause)):
                        break
            if not tried % 32:
                yield None
        if self.observe:
            rows = [[show_clause(clause.literals), clause.rule] for clause in kept]
            views = [Table(["new clause", "by"], rows)] if rows else []
            self.observe(Step(f"Take {show_clause(given.literals)}", views))

    def _allowed(self, new: Clause) -> bool:
        """Whether the strategy's restrictions on two parents are met."""
        if len(new.parents) < 2:
            return True
        if self._needs_support and not new.supported:
            return False
        return not self.strategy.allows or self.strategy.allows(*new.parents)

    def _conflicts(self, clause: Clause) -> bool:
        """Whether a new unit meets its denial, which need not wait until the unit is taken."""
        if len(clause.literals) == 1:
            for unit, _ in self.active.partners(clause.literals[0], units=True):
                if empty := calculus.resolve(unit, 0, clause, 0):
                    self._keep(empty)
                    return True
        return False

    def _eligible(self, literals: Literals) -> list[int]:
        """The literals that inferences may use."""
        real = [i for i, (_, atom) in enumerate(literals) if atom[0] != ANSWER]
        if len(real) < 2 or not self.strategy.ordered:
            return real
        if self.strategy.goal_driven and (positive := [i for i in real if literals[i][0]]):
            return positive
        if self.strategy.selection and (negative := [i for i in real if not literals[i][0]]):
            selected = self.strategy.selection(literals, negative, self.ordering)
            if selected is not None:
                return [selected]
        return self.ordering.maximal(literals, real)

    def _inferences(self, given: Clause, eligible: list[int]) -> Iterator[Clause | None]:
        literals = given.literals
        for i in eligible:
            positive, atom = literals[i]
            alike = [
                j
                for j, (sign, other) in enumerate(literals)
                if sign is positive and other[0] == atom[0] and j != i
            ]
            if atom[0] != EQUALS:
                if positive or not self.strategy.ordered:
                    yield from (
                        calculus.factor(given, i, j) for j in alike if j > i or j not in eligible
                    )
                for partner, j in self.active.partners(literals[i]):
                    yield calculus.resolve(given, i, partner, j)
            elif not positive:
                yield calculus.reflect(given, i)
            else:
                for first in readings(atom):
                    if self.ordering.compare(first[1], first[2]) >= 0:
                        for second in (r for j in alike for r in readings(literals[j][1])):
                            yield calculus.factor_equations(given, i, first, second)
        if self.equations:
            yield from self.equations.superpositions(given, eligible)
