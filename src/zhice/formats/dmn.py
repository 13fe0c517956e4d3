"""A DMN model as statements: each decision is an output, and a record is dotted names."""

from __future__ import annotations

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from xml.etree.ElementTree import Element

from zhice.errors import Diagnostic, KnowledgeError, Source, Span
from zhice.formats.dmn_document import document, name_of, requirements
from zhice.formats.dmn_inputs import Inputs
from zhice.formats.dmn_logic import Logic
from zhice.formats.dmn_values import Model, invalid, lacking
from zhice.language.syntax import Declaration, Statement, Title
from zhice.tables.encoding import Notice


def translate(source: Source, notice: Notice) -> Sequence[Statement]:
    """Raises KnowledgeError, which names each feature that cannot be kept."""
    root, file = document(source), Path(source.name).name
    errors: list[Diagnostic] = []

    def place(element: Element) -> Span:
        kind = {"inputData": "input", "businessKnowledgeModel": "function"}.get(element.tag)
        name = f"{file}, {kind or element.tag} {name_of(element)!r}"
        return Span(Source(name, "", lined=False), 0, 0)

    for element in root.findall("import"):
        lacking(place(element), "imports of other models", "copy what it needs into this one")
    for element in root.findall("decisionService"):
        notice(f"{place(element)}: services are not kept; every decision is an output")
    data = root.findall("inputData")
    steps = [e for e in root if e.tag in ("decision", "businessKnowledgeModel")]
    if root.find("decision") is None:
        invalid(Span(source, 0, 0), "this model has no decision")
    named: dict[str, Element] = {}
    for element in (*data, *steps):
        if named.setdefault(name_of(element), element) is not element:
            invalid(place(element), "two parts of the model have this name")
    model = Model(list(named))
    inputs = Inputs(root, model)
    logic = Logic(root, model, inputs, errors)
    failed: set[Element] = set()
    for element, needs in _in_order(data, steps, Span(source, 0, 0)):
        span, before = place(element), len(errors)
        if failed.isdisjoint(needs):
            with logic.collecting():
                logic.add(element, needs, span)
            if len(errors) == before:
                continue
        failed.add(element)  # What reads it would only report that nothing defines it.
    if errors:
        raise KnowledgeError(errors)
    title = [Title(root.attrib["name"])] if root.get("name") else []
    declared = [s for s in model.statements if isinstance(s, Declaration)]
    rest = [s for s in model.statements if not isinstance(s, Declaration)]
    declared.sort(key=lambda declaration: declaration.role != "output")
    return [*title, *inputs.declarations(rest), *declared, *rest]


def _in_order(
    data: Sequence[Element], steps: Sequence[Element], span: Span
) -> list[tuple[Element, list[Element]]]:
    """Each part with those that it requires, and after them."""
    by_id = {element.get("id"): element for element in (*data, *steps)}
    needs = {e: [by_id[key] for key in requirements(e) if key in by_id] for e in steps}
    sorter = TopologicalSorter(dict.fromkeys([*data, *steps], ()))
    for element, required in needs.items():
        sorter.add(element, *required)
    try:
        # A function is written out only where it is called, so it can come before everything.
        order = sorted(sorter.static_order(), key=lambda element: element.tag == "decision")
        return [(element, needs.get(element, [])) for element in order]
    except CycleError as error:
        invalid(span, f"these require each other: {' → '.join(map(name_of, error.args[1]))}")
