"""The test cases of DMN's conformance level 2, from the DMN Technology Compatibility Kit."""

from xml.etree import ElementTree

import pytest

import zhice
from zhice.language import show_statements

XSI = "{http://www.w3.org/2001/XMLSchema-instance}"


def flattened(name, node):
    """A value as dotted names. A list of records is a list for each field."""
    if (items := node.find("{*}list")) is not None:
        found = {}
        for item in items:
            for key, value in flattened(name, item).items():
                found.setdefault(key, []).append(value)
        return found
    if parts := node.findall("{*}component"):
        return {k: v for p in parts for k, v in flattened(f"{name}.{p.get('name')}", p).items()}
    value = node.find("{*}value")
    if value.get(f"{XSI}nil") == "true":
        return {name: None}
    read = {"decimal": float, "double": float, "boolean": "true".__eq__, "string": str}
    return {name: read[value.get(f"{XSI}type").partition(":")[2]](value.text)}


def test_every_case_passes_as_read_and_as_converted(public_data):
    passed = 0
    for path in sorted((public_data / "dmn").glob("*-test-01.xml")):
        kb = zhice.load(path.with_name(path.name.replace("-test-01.xml", ".dmn")))
        converted = zhice.parse(show_statements(kb.statements))
        for case in ElementTree.parse(path).findall("{*}testCase"):
            given, expected = {}, {}
            for node in case.findall("{*}inputNode"):
                given |= flattened(node.get("name"), node)
            for node in case.findall("{*}resultNode"):
                expected |= flattened(node.get("name"), node.find("{*}expected"))
            found = kb.decide(given)
            assert expected and converted.decide(given) == found
            for name, value in expected.items():
                wanted = pytest.approx(value, rel=1e-10) if isinstance(value, float) else value
                assert found[name] == wanted, (path.name, case.get("id"), name)
            passed += 1
    assert passed == 116
