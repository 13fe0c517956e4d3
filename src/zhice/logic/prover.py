"""From a problem to a verdict. No proof or model is reported before it has been checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from zhice.budget import Budget, Meter, Stop
from zhice.errors import ZhiceError, did_you_mean, listing
from zhice.explain import Observer, Table
from zhice.logic.calculus import Clause
from zhice.logic.checker import ProofError, check
from zhice.logic.clause_form import clauses_of, fresh_for
from zhice.logic.engine import Engine, Finding, Race, Saturated
from zhice.logic.formulas import Problem
from zhice.logic.instantiation import CaseAnalysis, Instantiation
from zhice.logic.limits import deep
from zhice.logic.model_search import ModelSearch
from zhice.logic.models import Model
from zhice.logic.notation import show_term
from zhice.logic.proof import Proof, proof_of
from zhice.logic.saturation import Saturation
from zhice.logic.strategies import NARROW, SCHEDULE, STRATEGIES, TEXTBOOK, Strategy
from zhice.logic.subsumption import subsumes
from zhice.logic.terms import Term, variables

DEFAULT_BUDGET = Budget(seconds=10, megabytes=2048)
MOST_ANSWERS = 100

_MANY_CLAUSES = 1_000
_MODEL_SHARE, _INSTANTIATION_SHARE = 2.5, 6.0
# Work that only adds to a verdict gets this share of the time limit, up to so many seconds.
_EXTRA_SHARE, _EXTRA_SECONDS = 0.1, 1.0


class Status(StrEnum):
    """The verdicts of the SZS ontology."""

    THEOREM = "Theorem"
    CONTRADICTORY_AXIOMS = "ContradictoryAxioms"
    COUNTER_SATISFIABLE = "CounterSatisfiable"
    UNSATISFIABLE = "Unsatisfiable"
    SATISFIABLE = "Satisfiable"
    TIMEOUT = "Timeout"
    MEMORY_OUT = "MemoryOut"
    RESOURCE_OUT = "ResourceOut"
    GAVE_UP = "GaveUp"


_STOPS = {
    Stop.TIME: Status.TIMEOUT,
    Stop.MEMORY: Status.MEMORY_OUT,
    Stop.COUNT: Status.RESOURCE_OUT,
}


class Answer(NamedTuple):
    """Values for a question's variables. With several `choices`, at least one of them is right."""

    choices: Sequence[Mapping[str, Term]]
    proof: Proof

    def __str__(self) -> str:
        shown = [[f"{name} = {show_term(t)}" for name, t in c.items()] for c in self.choices]
        text = " or ".join(", ".join(choice) or "yes" for choice in shown)
        open_ = variables(term for choice in self.choices for term in choice.values())
        return f"{text}, for any {listing(open_)}" if open_ else text


@dataclass(frozen=True)
class Result:
    """A verdict and its evidence. `method` is the strategy or engine that reached it."""

    status: Status
    method: str = ""
    proof: Proof | None = None
    model: Model | None = None
    answers: Sequence[Answer] = ()
    all_answers: bool = False
    generated: int = 0
    seconds: float = 0

    @property
    def proofs(self) -> list[Proof]:
        """The proof of each answer, or the one refutation."""
        return [answer.proof for answer in self.answers] or [*filter(None, [self.proof])]


@deep()
def prove(
    problem: Problem,
    *,
    budget: Budget = DEFAULT_BUDGET,
    strategy: str | Strategy | None = None,
    answers: int = MOST_ANSWERS,
    observe: Observer | None = None,
) -> Result:
    """Find whether the goal follows or, with no goal, whether the axioms are consistent.

    With no `strategy`, several take turns with a search for models. A question stops at so many
    `answers`. The budget counts generated clauses. `observe` is told of each clause that is taken.
    """
    if isinstance(strategy, str):
        if strategy not in STRATEGIES:
            hint = did_you_mean(strategy, STRATEGIES, f"use {listing(STRATEGIES, 'or')}")
            raise ZhiceError(f"there is no strategy {strategy!r}; {hint}")
        strategy = STRATEGIES[strategy]
    if answers < 1:
        raise ZhiceError("answers must be at least 1")
    meter = budget.start()
    try:
        result = _Attempt(problem, meter, strategy, observe).result(answers)
    except TimeoutError:
        result = Result(Status.TIMEOUT)
    except MemoryError:
        result = Result(Status.MEMORY_OUT)
    return replace(result, seconds=meter.elapsed)


def compare_strategies(problem: Problem, *, budget: Budget = DEFAULT_BUDGET) -> Table:
    """How many clauses each textbook strategy generates, beside the ordered one."""
    strategies = [*TEXTBOOK, next(iter(SCHEDULE))]
    each = replace(budget, seconds=budget.seconds / len(strategies))
    rows: list[list[str | float | None]] = []
    for strategy in strategies:
        result = prove(problem, budget=each, strategy=strategy, answers=1)
        steps = sum(bool(line.cited) for line in result.proof.lines) if result.proof else None
        rows.append([strategy.name, result.status.value, result.generated, steps])
    return Table(["strategy", "status", "clauses generated", "proof steps"], rows)


class _Attempt:
    def __init__(
        self, problem: Problem, meter: Meter, strategy: Strategy | None, observe: Observer | None
    ) -> None:
        self.problem, self.meter, self.strategy, self.observe = problem, meter, strategy, observe
        self.goal = problem.goal
        self.asks = bool(self.goal and self.goal.role == "question")

    def result(self, answers: int) -> Result:
        fresh = fresh_for(self.problem)
        self.symbols = frozenset(fresh.taken)
        self.clauses: list[Clause] = []
        for given in self.problem.givens:
            self.clauses += clauses_of(given, fresh)
            if stop := self.meter.exceeded():
                return Result(_STOPS[stop])
        race = self._race(self.clauses, self.strategy, self.asks, self.observe)
        outcome = race.next(self.meter)
        if isinstance(outcome, Stop):
            return Result(_STOPS.get(outcome, Status.GAVE_UP), generated=race.generated)
        engine, finding = outcome
        if not isinstance(finding, Clause) and self.problem.left_out:
            result = Result(Status.GAVE_UP, engine.name)
        elif not isinstance(finding, Clause):
            status = Status.COUNTER_SATISFIABLE if self.goal else Status.SATISFIABLE
            result = Result(status, engine.name, model=self._small_model(engine, finding))
        elif finding.literals:
            result = self._answered(race, engine, finding, answers)
        else:
            result = self._refuted(engine, finding)
        if result.status == Status.THEOREM:
            result = self._contradiction() or result
        return replace(result, generated=race.generated)

    @staticmethod
    def _race(
        clauses: list[Clause],
        strategy: Strategy | None = None,
        asks: bool = False,
        observe: Observer | None = None,
    ) -> Race:
        if strategy:
            return Race({Saturation(clauses, strategy, observe): 1})
        shares: dict[Engine, float] = {}
        many = len(clauses) > _MANY_CLAUSES and not asks
        for each, share in (NARROW | SCHEDULE if many else SCHEDULE).items():
            shares[Saturation(clauses, each, None if shares else observe)] = share
        shares[ModelSearch(clauses)] = _MODEL_SHARE
        if not asks:
            shares[Instantiation(clauses)] = shares[CaseAnalysis(clauses)] = _INSTANTIATION_SHARE
        return Race(shares)

    def _a_little_longer(self) -> Meter:
        budget, used = self.meter.budget, self.meter.elapsed
        seconds = min((budget.seconds - used) / 2, budget.seconds * _EXTRA_SHARE, _EXTRA_SECONDS)
        return replace(budget, seconds=seconds).start()

    def _refuted(self, engine: Engine, empty: Clause) -> Result:
        proof = _checked(engine, empty)
        status = Status.THEOREM if self.goal in proof.uses else Status.CONTRADICTORY_AXIOMS
        return Result(status if self.goal else Status.UNSATISFIABLE, engine.name, proof)

    def _contradiction(self) -> Result | None:
        """A proof that uses the goal does not show that the axioms are consistent."""
        axioms = [clause for clause in self.clauses if clause.detail is not self.goal]
        if all(any(sign for sign, _ in clause.literals) for clause in axioms):
            return None  # They hold of one thing of which everything is true.
        outcome = self._race(axioms).next(self._a_little_longer())
        if not isinstance(outcome, Stop) and isinstance(outcome[1], Clause):
            return self._refuted(outcome[0], outcome[1])
        return None

    def _answered(self, race: Race, engine: Engine, first: Clause, wanted: int) -> Result:
        """Go on with the search that found an answer, for as long as it finds more."""
        assert self.goal
        names = [str(name).removeprefix("?") for name in self.goal.formula.free]
        race.leave_only(engine)
        found: dict[Clause, Answer] = {}
        new: Finding | Stop = first
        while isinstance(new, Clause):
            if not new.literals:
                return self._refuted(engine, new)
            if not any(old.bit >= 0 and _covers(old, new) for old in found):
                found = {
                    old: a for old, a in found.items() if old.bit >= 0 and not _covers(new, old)
                }
                proof = _checked(engine, new)
                last = proof.lines[-1].literals
                found[new] = Answer([dict(zip(names, a[1:], strict=True)) for _, a in last], proof)
            # An answer with several choices may yet give way to a definite one.
            if sum(len(old.literals) == 1 for old in found) >= (wanted if names else 1):
                break
            outcome = race.next(self._a_little_longer())
            new = outcome if isinstance(outcome, Stop) else outcome[1]
        answers = sorted(found.values(), key=lambda answer: len(answer.choices))[:wanted]
        saturated = isinstance(new, Saturated) and not self.problem.left_out
        complete = not names or (saturated and len(answers) == len(found))
        return Result(Status.THEOREM, engine.name, answers[0].proof, None, answers, complete)

    def _small_model(self, engine: Engine, finding: Model | Saturated) -> Model | None:
        model = finding if isinstance(finding, Model) else None
        if not isinstance(engine, ModelSearch):
            outcome = Race({ModelSearch(self.clauses): 1}).next(self._a_little_longer())
            if not isinstance(outcome, Stop) and isinstance(outcome[1], Model):
                model = outcome[1]
        if model is None:
            return None
        truths = ((model.holds(given.claim, self.meter), given) for given in self.problem.givens)
        if any(true == (given is self.goal) for true, given in truths):
            raise ProofError("the model does not satisfy the problem")
        return model.restricted(self.symbols)


def _checked(engine: Engine, last: Clause) -> Proof:
    proof = proof_of(last)
    check([(line.literals, line.cited) for line in proof.lines], engine.given)
    return proof


def _covers(answer: Clause, other: Clause) -> bool:
    return subsumes(answer.literals, other.literals) is not None
