"""What a DMN decision holds: an expression, a table, a context or an invocation."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree.ElementTree import Element

from zhice.errors import Diagnostic, KnowledgeError, LimitError, Source, Span, did_you_mean
from zhice.formats.dmn_document import MAX_DEPTH, Shape, name_of, text_of, type_of
from zhice.formats.dmn_feel import Context, Feel, Function
from zhice.formats.dmn_inputs import Inputs
from zhice.formats.dmn_tables import Column, Line, Table
from zhice.formats.dmn_values import Model, Value, invalid, lacking
from zhice.formats.policies import joined
from zhice.language import show
from zhice.language.syntax import Literal

MAX_CALLS = 10_000

_NOT_LOGIC = re.compile(
    r"variable|description|extensionElements|question|allowedAnswers|\w+Requirement|parameter"
    r"|formalParameter|supportedObjective|impactedPerformanceIndicator|decision(Maker|Owner)"
    r"|using(Process|Task)"
)


class Logic:
    """Translates each part of a model into `model`. Mistakes collect in `errors`."""

    def __init__(
        self, root: Element, model: Model, inputs: Inputs, errors: list[Diagnostic]
    ) -> None:
        self.model, self.inputs, self.errors = model, inputs, errors
        self.language = root.get("expressionLanguage", "FEEL")
        self.known: dict[str, Value | Function] = {}
        self.calls = self.depth = 0

    @contextmanager
    def collecting(self) -> Iterator[None]:
        try:
            yield
        except KnowledgeError as error:
            self.errors += error.diagnostics

    def add(self, element: Element, needs: Sequence[Element], span: Span) -> None:
        """Translate an input, a function or a decision, once all that it requires has been."""
        name = name_of(element)
        if element.tag == "businessKnowledgeModel":
            self.known[name] = self._function(element.find("encapsulatedLogic"), name, span)
            return
        shape = self.inputs.types.shape(type_of(element), span)
        if element.tag == "inputData":
            self.known[name] = self.inputs.add(name, shape, span)
            return
        context: Context = ChainMap(self._aliases(needs), self.known)
        self.known[name] = self._named(element, "output", name, shape, context, span)

    def _aliases(self, needs: Sequence[Element]) -> dict[str, Value | Function]:
        """Camunda's decisions read those that they require by id, or by their output columns."""
        aliases: dict[str, Value | Function] = {}
        for decision in needs:
            value = self.known[name_of(decision)]
            if decision.tag == "decision" and isinstance(value, Value):
                aliases[decision.get("id", "")] = value
                for output in decision.findall("decisionTable/output[@name]"):
                    aliases[name_of(output)] = value.fields.get(name_of(output), value)
        return aliases | {name_of(part): self.known[name_of(part)] for part in needs}

    def _named(
        self, holder: Element, role: str, name: str, shape: Shape, context: Context, span: Span
    ) -> Value:
        """The logic inside an element, as an output or, if `role` is "derived", as any value."""
        box = next((part for part in holder if not _NOT_LOGIC.fullmatch(part.tag)), None)
        if box is None:
            invalid(span, "this has no logic", "give it a table or an expression")
        if self.depth >= MAX_DEPTH:
            lacking(span, f"functions that call themselves, or logic over {MAX_DEPTH} deep")
        self.depth += 1
        try:
            if box.tag == "decisionTable":
                own = name if role == "output" else self.model.names.fresh(name)
                return self._table(box, role, own, shape, context, span)
            value = self._boxed(box, name, context, span)
        finally:
            self.depth -= 1
        if shape.kind not in ("", "record") and not shape.is_list:
            value = Value(self.model.expr(value, shape.kind, span), shape.kind, value.allowed)
            value = self._confined(value, shape.allowed, span)
        if role == "output":
            return self.model.define(role, name, value, span)
        return self.model.short(value, name, span)

    def _confined(self, value: Value, allowed: str, span: Span) -> Value:
        """The value, but null where it is not one of those allowed."""
        if not allowed or value.expr is None:
            return value
        if isinstance(value.expr, Literal) and show(value.expr) in re.split(r"\s*,\s*", allowed):
            return value
        value = self.model.short(value, "operand", span)
        feel = Feel(Source(span.source.name, allowed, lined=False), {}, self.model)
        fails = feel.unary_tests(value, failing=True)
        return self.model.choice(Value(fails, "bool"), Value(), value, span) if fails else value

    def _inner(self, holder: Element, name: str, context: Context, span: Span) -> Value:
        shape = self.inputs.types.shape(type_of(holder), span)
        return self._named(holder, "derived", name, shape, context, span)

    def _boxed(self, box: Element, name: str, context: Context, span: Span) -> Value:
        if box.tag == "literalExpression":
            return self._feel(box, context, span).whole_expression()
        if box.tag == "invocation":
            return self._invocation(box, context, span)
        if box.tag != "context":
            lacking(span, f"the boxed expression <{box.tag}>")
        entries: dict[str, Value] = {}
        inner: Context = ChainMap(entries, context)  # type: ignore[arg-type]
        for entry in box.findall("contextEntry"):
            if entry.find("variable") is None:
                return self._inner(entry, f"{name} (result)", inner, span)
            key = name_of(entry)
            entries[key] = self._inner(
                entry, f"{key} in {name}", inner, _part(span, f"entry {key!r}")
            )
        return Value(kind="record" if entries else "", fields=entries)

    def _feel(self, element: Element | None, context: Context, span: Span) -> Feel:
        language = (
            self.language if element is None else element.get("expressionLanguage", self.language)
        )
        if "feel" not in language.lower():
            lacking(span, f"the expression language {language!r}", "write it in FEEL")
        return Feel(Source(span.source.name, text_of(element), lined=False), context, self.model)

    def _function(self, definition: Element | None, name: str, span: Span) -> Function:
        if definition is None:
            invalid(span, "this has no logic", "give it a table or an expression")
        if (kind := definition.get("kind", "FEEL")) != "FEEL":
            lacking(span, f"functions written in {kind}")
        parameters = [name_of(part) for part in definition.findall("formalParameter")]

        def apply(args: Sequence[Value], call: Span) -> Value:
            self.calls += 1
            if self.calls > MAX_CALLS:
                raise LimitError(f"{call}: the model makes over the limit of {MAX_CALLS:,} calls")
            pairs = zip(parameters, args, strict=True)
            bound = {key: self.model.short(arg, f"{key} of {name}", call) for key, arg in pairs}
            context: Context = ChainMap(bound, self.known)  # type: ignore[arg-type]
            return self._named(definition, "derived", f"result of {name}", Shape(""), context, span)

        return Function(parameters, apply)

    def _invocation(self, box: Element, context: Context, span: Span) -> Value:
        name = " ".join(text_of(box.find("literalExpression")).split())
        if not isinstance(function := context.get(name), Function):
            invalid(span, f"there is no function {name!r}", did_you_mean(name, context))
        bound = {}
        for binding in box.findall("binding"):
            key = "".join(map(name_of, binding.findall("parameter")))
            if key not in function.parameters:
                hint = did_you_mean(key, function.parameters)
                invalid(span, f"{name} has no parameter {key!r}", hint)
            if len(binding) > 1:
                bound[key] = self._inner(binding, f"{key} of {name}", context, span)
        return function.apply([bound.get(key, Value()) for key in function.parameters], span)

    def _table(
        self, box: Element, role: str, name: str, shape: Shape, context: Context, span: Span
    ) -> Value:
        subjects, refusals = [], []
        for index, clause in enumerate(box.findall("input"), 1):
            place, heading = _part(span, f"input {index}"), clause.find("inputExpression")
            subjects.append(subject := self._subject(heading, context, place))
            values = clause.find("inputValues")
            if test := self._feel(values, context, place).unary_tests(subject, failing=True):
                refusals.append((test, f"{text_of(heading)} must be {text_of(values)}"))
        outputs = box.findall("output")
        keys = [name_of(output) for output in outputs]
        if not outputs or len(set(keys)) < len(keys):
            invalid(span, "a table needs an output, and a name for each if it has several")
        names = [self.model.names.fresh(f"{name}.{key}") for key in keys] if keys[1:] else [name]
        shapes = [dict(shape.fields).get(key, Shape("")) for key in keys] if keys[1:] else [shape]
        policy, aggregation = box.get("hitPolicy", "UNIQUE"), box.get("aggregation", "")
        if aggregation in ("COUNT", "SUM"):
            shapes = [Shape("")] * len(shapes)  # The decision's type is that of the total.
        ranked = policy in ("PRIORITY", "OUTPUT ORDER")
        columns = [
            self._column(*parts, ranked, context, span)
            for parts in zip(outputs, names, shapes, strict=True)
        ]
        lines, before = [], len(self.errors)
        for index, rule in enumerate(box.findall("rule"), 1):
            with self.collecting():
                place = _part(span, f"rule {index}")
                lines.append(self._line(rule, subjects, columns, context, place))
        if len(self.errors) > before:
            raise KnowledgeError([])
        table = Table(self.model, role, columns, lines, refusals, span)
        found = table.translate(policy, aggregation)
        return (
            Value(kind="record", fields=dict(zip(keys, found, strict=True)))
            if keys[1:]
            else found[0]
        )

    def _subject(self, heading: Element | None, context: Context, span: Span) -> Value:
        """What a column tests. A bare name that the model never declares is an input."""
        if heading is None or not (text := " ".join(text_of(heading).split())):
            invalid(span, "this column has no input expression")
        shape = self.inputs.types.shape(type_of(heading), span)
        is_path = re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*", text) and text not in ("true", "false")
        head = context.get(text.partition(".")[0])
        if (
            is_path
            and text not in context
            and (head is None or (isinstance(head, Value) and not head.kind))
        ):
            if self.model.names.fresh(text) != text:
                invalid(span, f"this reads {text!r}, which the decision does not require")
            self.known[text] = self.inputs.add(text, shape, span)
        value = self._feel(heading, context, span).whole_expression()
        if value.expr and shape.kind != "record":
            value.kind = value.kind or shape.kind
        return self.model.short(value, "operand", span)

    def _column(
        self, output: Element, name: str, shape: Shape, ranked: bool, context: Context, span: Span
    ) -> Column:
        own = self.inputs.types.shape(type_of(output), span)
        listed = text_of(output.find("outputValues")) or own.allowed or shape.allowed
        source = Source(span.source.name, listed, lined=False)
        ranking = Feel(source, context, self.model).constants() if ranked and listed else []
        default = self._feel(output.find("defaultOutputEntry"), context, span).whole_expression()
        kind = own.kind or ("" if shape.kind == "record" else shape.kind)
        return Column(name, kind, "" if ranked else listed, ranking, default)

    def _line(
        self,
        rule: Element,
        subjects: Sequence[Value],
        columns: Sequence[Column],
        context: Context,
        span: Span,
    ) -> Line:
        tests, entries = rule.findall("inputEntry"), rule.findall("outputEntry")
        if (len(tests), len(entries)) != (len(subjects), len(columns)):
            invalid(span, "this rule does not have one entry for each column")
        pairs = zip(tests, subjects, strict=True)
        conditions = [self._feel(test, context, span).unary_tests(of) for test, of in pairs]
        values = [
            self._confined(self._feel(entry, context, span).whole_expression(), c.allowed, span)
            for entry, c in zip(entries, columns, strict=True)
        ]
        notes = [
            rule.findtext("description", "").strip(),
            *map(text_of, rule.findall("annotationEntry")),
        ]
        condition = joined("and", [test for test in conditions if test], span)
        return Line(condition, values, "; ".join(filter(None, notes)), span)


def _part(span: Span, part: str) -> Span:
    return Span(Source(f"{span.source.name}, {part}", "", lined=False), 0, 0)
