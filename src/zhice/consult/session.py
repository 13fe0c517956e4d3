"""One consultation: its answers so far, and the next question."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from zhice.consult.outlook import outlook_of
from zhice.consult.relevance import Relevance
from zhice.consult.why import chain
from zhice.decide.explaining import Explainer
from zhice.decide.trace import Trace
from zhice.errors import CaseError, ZhiceError, did_you_mean, listing
from zhice.explain import Explanation
from zhice.expr.terms import Term
from zhice.expr.typed import encoded, terms_of
from zhice.files import write_text
from zhice.knowledge import KnowledgeBase
from zhice.language.printer import show_name
from zhice.language.types import Type
from zhice.tables import read_cell, read_text

FORMAT, VERSION = "zhice-consultation", 1
_MAX_BYTES = 16 * 2**20


class Question(NamedTuple):
    """An input to ask for. `text` is its declared question, or else its name."""

    name: str
    text: str
    type: Type


class Consultation:
    """Asks for what the `goals` need, beyond what is `known`. The goals are by default the outputs.

    >>> import zhice
    >>> kb = zhice.parse('''
    ... input member, big_order: bool
    ... output free_post: bool
    ... rule: if member or big_order then free_post
    ... ''')
    >>> talk = Consultation(kb)
    >>> talk.question.name
    'member'
    >>> talk.answer("yes")
    >>> talk.question, talk.result()
    (None, {'free_post': True})
    """

    def __init__(
        self,
        kb: KnowledgeBase,
        known: Mapping[str, object] | None = None,
        goals: Iterable[str] | None = None,
    ) -> None:
        self.kb = kb
        self.goals = tuple(
            dict.fromkeys([goals] if isinstance(goals, str) else goals or kb.outputs)
        )
        if not self.goals:
            raise ZhiceError("the base declares no output, so there is nothing to find out")
        if kb.inputs and kb.inputs.keys() <= kb.plan.optional.intersection(self.goals):
            raise ZhiceError(
                "every node of this network is an output; name a goal, with --goal NAME"
            )
        self._roots = [term for goal in self.goals for term in self._terms(goal)]
        self.known = {name: self._read(name, value) for name, value in (known or {}).items()}
        self._answers: dict[str, Any] = {}
        self._next: list[Question | None] = []  # Empty until it is worked out.
        self._relevance = Relevance(kb.plan, self._roots)
        self._restart()

    @property
    def case(self) -> dict[str, Any]:
        """What was known and what was answered. None is "don't know"."""
        return self.known | self._answers

    @property
    def answers(self) -> dict[str, Any]:
        """In the order in which they were given."""
        return dict(self._answers)

    @property
    def question(self) -> Question | None:
        """The next question, or None once no answer can change the goals."""
        if not self._next:
            outlook, plan = self._outlook, self.kb.plan
            waits = (name for root in self._roots for name in outlook.waits([root]))
            name = next((n for n in waits if self._relevance.matters(outlook, n)), None)
            text = name and (plan.symbols[name].question or name)
            self._next = [Question(name, text, plan.inputs[name]) if name and text else None]
        return self._next[0]

    def answer(
        self, value: object, *, certainty: float | None = None, name: str | None = None
    ) -> None:
        """Answer the question, or the one about `name`. None is "don't know".

        A graded input takes its number, or yes or no with a `certainty` from 0 to 1. A value that
        is not of the input's type raises CaseError, and changes nothing.
        """
        name = self._asked().name if name is None else name
        read = self._read(name, value)
        if certainty is not None:
            read = self._graded(name, read, certainty)
        is_new = name not in self._outlook.inputs
        self._answers.pop(name, None)
        self._answers[name] = read
        if is_new:
            self._outlook.give(name, encoded(read))
            self._next = []
        else:
            self._restart()

    def undo(self) -> str | None:
        """Take back the last answer, and give its input's name; None if there is no answer."""
        if not self._answers:
            return None
        name, _ = self._answers.popitem()
        self._restart()
        return name

    def why(self) -> Explanation:
        """The chain of rules from a goal to the question."""
        return chain(self.kb.plan, self._outlook, self.goals, self._asked().name)

    def how(self, name: str | None = None) -> Explanation:
        """How a name got its value. With no name: the goals, or all that is concluded so far."""
        if name is not None:
            waits = self._outlook.waits(self._terms(name))
            if not waits or (name in self.goals and self.question is None):
                return self.kb.explain(self.case, name)
            text = f"{show_name(name)} is not settled: it waits for {listing(waits)}"
            return Explanation(
                text, (), "conclusion", "unknown", data={"name": name, "open": waits}
            )
        if self.question is None:
            return Explanation(self.kb.title or "Decision", self._explained(self.goals), "decision")
        concluded = [n for n in self.kb.plan.conclusions if not self._outlook.waits(self._terms(n))]
        text = "Concluded so far" if concluded else "Nothing is concluded yet"
        return Explanation(text, self._explained(concluded), "decision")

    def result(self) -> dict[str, Any]:
        """What `decide` gives for the goals. Raises CaseError if a required one is unknown."""
        if self.question is not None:
            raise CaseError(f"the consultation is not over: {self.question.name} is still open")
        if self.goals == tuple(self.kb.outputs):
            return self.kb.decide(self.case)
        plan = self.kb.plan
        trace = Trace(plan, plan.read_case(self.case))
        values = {goal: trace.value(plan.defined[goal]) for goal in self.goals}
        for goal, value in values.items():
            if value is None and goal in plan.outputs and plan.outputs[goal].required:
                raise CaseError(trace.refusal(goal))
        return values

    def to_dict(self) -> dict[str, Any]:
        """The consultation as values that JSON can hold."""

        def plain(value: object) -> object:
            return value.isoformat() if isinstance(value, date) else value

        return {
            "format": FORMAT,
            "version": VERSION,
            "goals": None if self.goals == tuple(self.kb.outputs) else list(self.goals),
            "known": {name: plain(value) for name, value in self.known.items()},
            "answers": [{"name": n, "value": plain(v)} for n, v in self._answers.items()],
        }

    @classmethod
    def from_dict(cls, kb: KnowledgeBase, saved: object) -> Consultation:
        """Go on from `to_dict`. The base may have changed, if it still accepts the answers."""
        if not isinstance(saved, dict) or saved.get("format") != FORMAT:
            raise ZhiceError("this is not a saved consultation")
        if saved.get("version") != VERSION:
            found = saved.get("version")
            raise ZhiceError(f"it was saved in format {found!r}, and this Zhice reads {VERSION}")
        match saved:
            case {"goals": list() | None as goals, "known": dict(known), "answers": list(answers)}:
                named = all(isinstance(a, dict) and isinstance(a.get("name"), str) for a in answers)
                if named and all(isinstance(goal, str) for goal in goals or ()):
                    resumed = cls(kb, known, goals)
                    for answer in answers:
                        resumed.answer(answer.get("value"), name=answer["name"])
                    return resumed
        raise ZhiceError("this saved consultation is damaged")

    def save(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), json.dumps(self.to_dict(), ensure_ascii=False, indent=1) + "\n")

    @classmethod
    def resume(cls, kb: KnowledgeBase, path: str | PathLike[str]) -> Consultation:
        text = read_text(Path(path), limit=_MAX_BYTES)
        try:
            return cls.from_dict(kb, json.loads(text))
        except ZhiceError as error:
            raise ZhiceError(f"{path}: {error}") from None
        except (ValueError, RecursionError) as error:
            raise ZhiceError(f"{path}: this is not a saved consultation: {error}") from None

    def _restart(self) -> None:
        # A network's node can be both a goal and an input. What is sought is not asked for.
        case = dict.fromkeys(self.kb.plan.optional.intersection(self.goals)) | self.case
        self._outlook = outlook_of(self.kb.plan, {n: encoded(v) for n, v in case.items()})
        self._next = []

    def _asked(self) -> Question:
        if self.question is None:
            raise CaseError("there is no question: the result is settled")
        return self.question

    def _terms(self, name: str) -> list[Term]:
        defined = self.kb.plan.defined
        if name not in defined:
            hint = did_you_mean(name, defined, f"the outputs are {listing(self.kb.outputs)}")
            raise CaseError(f"nothing defines {name!r}; {hint}")
        return terms_of(defined[name])

    def _read(self, name: str, value: object) -> Any:
        self.kb.plan.check_names([name])
        try:
            return read_cell(value, self.kb.plan.inputs[name].domain)
        except ValueError as error:
            raise CaseError(f"{name}: {error}") from None

    def _graded(self, name: str, value: Any, certainty: float) -> float:
        ends = self.kb.plan.inputs[name].domain.yes_no
        if ends is None:
            raise CaseError(f"{name} takes no certainty; declare it as a certainty if it should")
        if value not in ends or not 0 <= certainty <= 1:
            raise CaseError(f"{name}: give yes or no, and a certainty from 0 to 1")
        # With no certainty at all, a factor is 0; a probability of "no" is the complement.
        return float(value * certainty if min(ends) < 0 else certainty if value else 1 - certainty)

    def _explained(self, names: Iterable[str]) -> tuple[Explanation, ...]:
        plan = self.kb.plan
        return tuple(map(Explainer(Trace(plan, plan.read_case(self.case))).how, names))
