"""The knowledge base that programs hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal, NoReturn, TypeVar

from zhice.decide.one_case import Decider, decider
from zhice.decide.plan import Plan
from zhice.decide.trace import Trace
from zhice.errors import CaseError, Diagnostic
from zhice.explain import Explanation
from zhice.knowledge.facts import rulebook, split
from zhice.language.syntax import Statement
from zhice.language.types import Type

if TYPE_CHECKING:
    from zhice.decide.many import TableDriver
    from zhice.relations.memory import Memory
    from zhice.relations.rulebook import Rulebook

Frame = TypeVar("Frame")
Extra = Literal["error", "ignore"]


class KnowledgeBase:
    """Checked rules, ready to decide. It is immutable, safe to share between threads, and pickles.

    Get one from `load` or `parse`, or build it from statements. `syntax_errors` are raised
    together with the mistakes that checking finds.
    """

    statements: tuple[Statement, ...]
    files: tuple[Path, ...]  # Every file that it was read from.
    plan: Plan
    _facts: dict[str, Any]

    def __init__(
        self,
        statements: Iterable[Statement],
        syntax_errors: Iterable[Diagnostic] = (),
        *,
        files: Iterable[Path] = (),
        facts: Mapping[str, Any] | None = None,
    ) -> None:
        statements = tuple(statements)
        vars(self).update(files=tuple(files), _facts=dict(facts or {}))
        vars(self).update(statements=statements)
        about_cases, about_relations = split(statements)
        errors = [*syntax_errors, *(self.rulebook.scope.errors if about_relations else ())]
        lookups = None
        if about_relations and about_cases:
            from zhice.relations.lookups import Lookups

            lookups = Lookups(self.rulebook, list(self._facts), self.memory)
        vars(self).update(plan=Plan(about_cases, errors, lookups))

    def with_statements(
        self, statements: Iterable[Statement], syntax_errors: Iterable[Diagnostic] = ()
    ) -> KnowledgeBase:
        """Another base, with the facts that this one was loaded with."""
        return KnowledgeBase(statements, syntax_errors, files=self.files, facts=self._facts)

    def extended(
        self, statements: Iterable[Statement], syntax_errors: Iterable[Diagnostic] = ()
    ) -> KnowledgeBase:
        """This base with some more statements."""
        return self.with_statements([*self.statements, *statements], syntax_errors)

    @property
    def title(self) -> str:
        return self.plan.title

    @property
    def inputs(self) -> Mapping[str, Type]:
        return MappingProxyType(self.plan.inputs)

    @property
    def outputs(self) -> Mapping[str, Type]:
        return MappingProxyType(self.plan.outputs)

    def decide(self, case: Mapping[str, object], *, extra: Extra = "error") -> dict[str, Any]:
        """The value of each output; None is unknown.

        Raises CaseError for a value that is not of its input's type, for a key that is not an
        input unless `extra` is "ignore", and for a required output that is unknown.
        """
        return self._decide(case, extra)

    def explain(
        self,
        case: Mapping[str, object],
        name: str | None = None,
        *,
        why_not: object = None,
        full: bool = False,
        extra: Extra = "error",
    ) -> Explanation:
        """How a name, or every output, got its value; or why it did not get the value `why_not`.

        The tree holds the path that decided the case or, if `full`, every rule that was tried.
        """
        from zhice.decide.explaining import Explainer

        explainer = Explainer(Trace(self.plan, self.plan.read_case(case, extra)), full=full)
        if name is None and why_not is not None:
            raise CaseError("why_not needs the name of a conclusion")
        if name is None:
            return explainer.all_outputs()
        return explainer.how(name) if why_not is None else explainer.why_not(name, why_not)

    def decide_table(
        self,
        frame: Frame,
        *,
        fixed: Mapping[str, object] | None = None,
        rows: Mapping[str, Any] | None = None,
        key: str | None = None,
        explain: bool = False,
        problems: Literal["raise", "column"] = "raise",
        decimal: Literal[".", ","] | None = None,
        dates: Literal["dmy", "mdy"] | None = None,
    ) -> Frame:
        """A column for each output, as the same kind of frame: Polars, pandas or Arrow.

        `fixed` gives the inputs that have no column, and `explain` adds a `why` column. A bad row
        raises CaseError or, with `problems="column"`, gets no outputs and a `problem`. `decimal`
        and `dates` settle text that can be read two ways. `rows` gives a second frame for an input
        that is a table, and `key` the column that ties its rows to the cases.
        """
        from zhice.decide.frames import decide_frame
        from zhice.tables import Spelling

        spelling = Spelling(decimal, dates)
        return decide_frame(
            self.table_driver, frame, fixed or {}, spelling, explain, problems, rows, key
        )

    def memory(
        self,
        *,
        actions: Mapping[str, Callable[..., object]] | None = None,
        strategy: Literal["recent", "fifo"] = "recent",
        max_facts: int | None = None,
        max_firings: int | None = None,
    ) -> Memory:
        """A new working memory, with the facts that the base was loaded with.

        `actions` are the functions that productions call. With the `strategy` "fifo", the oldest
        match fires first.
        """
        from zhice.relations.memory import Memory

        return Memory(
            self.rulebook,
            self._facts,
            actions=actions,
            strategy=strategy,
            max_facts=max_facts,
            max_firings=max_firings,
        )

    def loaded_rows(self) -> Mapping[str, Iterable[tuple[Any, ...]]]:
        """Each relation's rows that came from a table, or from `facts=`."""
        from zhice.relations.values import plain

        tables = {n: t if isinstance(t, list) else t.rows() for n, t in self._facts.items()}
        return {name: list(map(plain, rows)) for name, rows in tables.items()}

    @cached_property
    def rulebook(self) -> Rulebook:
        return rulebook(self.statements)

    @cached_property
    def table_driver(self) -> TableDriver:
        from zhice.decide.many import TableDriver

        return TableDriver(self.plan)

    @cached_property
    def _decide(self) -> Decider:
        return decider(self.plan)

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise AttributeError("a knowledge base cannot be changed; load or parse another")

    __delattr__ = __setattr__

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(KnowledgeBase, files=self.files, facts=self._facts), (self.statements,)

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self.title!r}: {', '.join(self.outputs)}>"
