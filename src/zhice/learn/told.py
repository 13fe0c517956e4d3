"""Learning by being told: a new rule, what it conflicts with, and what it changes."""

from __future__ import annotations

import re
from typing import NamedTuple

from zhice.errors import Source, ZhiceError
from zhice.knowledge import KnowledgeBase
from zhice.language import parse_statements
from zhice.verify import Difference, Finding, check, diff, run_tests
from zhice.verify.prover import SECONDS
from zhice.verify.testing import Outcome

_TOLD = "what was told"


class Told(NamedTuple):
    """The `base` with the new `text`; the faults and failed tests that are new; and the changes."""

    base: KnowledgeBase
    text: str
    findings: list[Finding]
    failures: list[Outcome]
    differences: list[Difference]


def tell(kb: KnowledgeBase, text: str, *, seconds: float = SECONDS) -> Told:
    """Add statements to a base, after its own. A lone rule may start at its `if`."""
    text = text.strip()
    if re.match(r"(if|如果)\b", text):
        text = f"rule: {text}"
    added, errors = parse_statements(Source("<told>", text, included_as=_TOLD))
    if not added:
        raise ZhiceError("there is nothing to add; give a rule, such as 'if a then b'")
    new = kb.extended(added, errors)
    before = {_kind(finding) for finding in check(kb, seconds=seconds)}
    findings = [
        finding
        for finding in check(new, seconds=seconds)
        if _kind(finding) not in before or finding.code == "not-proved"
    ]
    failed = {outcome.span for outcome in run_tests(kb).outcomes if outcome.faults}
    failures = [o for o in run_tests(new).outcomes if o.faults and o.span not in failed]
    return Told(new, text, findings, failures, diff(kb, new, seconds=seconds))


def _kind(finding: Finding) -> tuple[object, ...]:
    """What stays the same of a fault between versions, whose witnesses may differ."""
    return finding.code, finding.span, _TOLD in finding.message
