import pytest

import zhice

HEAD = """input income: number
input sector: one of retail, farming
input fever: certainty
output risk: one of low, high
output refer: bool
"""


def mistakes(text):
    with pytest.raises(zhice.KnowledgeError) as caught:
        zhice.parse(text)
    return caught.value.diagnostics


@pytest.mark.parametrize(
    ("line", "code", "culprit", "advice"),
    [
        ("rule: if incme > 1 then refer", "unknown-name", "incme", "'income'"),
        ("rule: if income > 1 then refr", "unknown-name", "refr", "'refer'"),
        ("rule: 如果 income > 1 那么 风险是高", "unknown-name", "风险是高", "spaces around 是"),
        ("rule: if sector is retial then refer", "unknown-value", "retial", "'retail'"),
        ('rule: if sector == "Retail" then refer', "unknown-value", '"Retail"', "'retail'"),
        ("rule: if sector == retail then refer", "unknown-name", "retail", "is retail"),
        ("rule: if true then risk is hgh", "unknown-value", "hgh", "'high'"),
        ("rule: if income then refer", "type-mismatch", "income", "income > 0"),
        ("rule: if fever then refer", "type-mismatch", "fever", "fever > 0.5"),
        ("rule: if sector > 1 then refer", "type-mismatch", "sector", "'is'"),
        ("rule: if income is high then refer", "type-mismatch", "high", "'=='"),
        ("rule: if income = 1 then refer", "syntax", "income = 1", "'=='"),
        ("rule: if true then risk += 1", "type-mismatch", "risk += 1", "risk is VALUE"),
        ("rule: if true then refer cf 0.5", "type-mismatch", "refer cf 0.5", ""),
        ("rule: if true then income = 1", "not-a-conclusion", "income", "output"),
        ("rule: if income > 2026-1-31 then refer", "syntax", "2026-1-31", "2026-01-31"),
        ("rule: if income > 2026/01/31 then refer", "syntax", "2026/01/31", "2026-01-31"),
        ("rule: if income > 2026-02-30 then refer", "syntax", "2026-02-30", "calendar"),
        ("rule: if income > 1,000 then refer", "syntax", ",", "without commas"),
        ("rule: if 1 < income < 5 then refer", "syntax", "<", "1..5"),
        ("rule: if income in 5..1 then refer", "empty-range", "5..1", "lower end"),
        ("rule: if true && true then refer", "syntax", "&", "'and'"),
        ("rule: if true then refer and risk is low", "syntax", "and", "comma"),
        ('rule: if true then refer because "oops', "syntax", '"oops', "closing quote"),
        ("rule: if sqr(income) > 1 then refer", "unknown-name", "sqr(income)", "'sqrt'"),
        ("let x = abs(1, 2)", "wrong-arguments", "abs(1, 2)", ""),
        ("let x = bands income: < 5: 1, < 3: 2, else 0", "bad-bands", "3", "rise"),
        ("let x = bands income: < 5: 1", "syntax", "", "else"),
        ("if true then refer", "syntax", "if", "rule:"),
        ("inptu x: number", "syntax", "inptu", "'input'"),
        ("input x: int", "syntax", "int", "'integer'"),
        ("input in: number", "syntax", "in", "`in`"),
        ("input x: one of 10-19", "syntax", "-", "quote"),
        ("input x: number in 0..5 default 9", "unknown-value", "9", ""),
        ("input x: number required", "bad-declaration", "required", ""),
        ("input income: bool", "duplicate-name", "income", "rename"),
        ("test: given incom = 1 expect risk = low", "unknown-name", "incom = 1", "'income'"),
    ],
)
def test_a_mistake_has_its_place_and_its_mend(line, code, culprit, advice):
    (found,) = mistakes(HEAD + line)
    source, start, end = found.span
    assert (found.code, found.span.line, source.text[start:end]) == (code, 6, culprit)
    assert advice in found.hint


def test_all_mistakes_come_in_one_pass_without_echoes():
    found = mistakes(f"""{HEAD}input age number
rule: if age > 1 and incme > 2 and sector is shop then risk is lw
let a = b + 1
let b = a
rule: if a > 1 then refer
""")
    assert [(d.code, d.span.line) for d in found] == [
        ("syntax", 6),
        ("unknown-name", 7),
        ("unknown-value", 7),
        ("unknown-value", 7),
        ("cycle", 9),
    ]
    assert "a → b → a" in found[-1].message


def test_the_carets_stand_under_chinese_text():
    (found,) = mistakes("input 收入: number\nlet 税 = 收人 * 2")
    assert str(found).split("\n") == [
        "<text>:2:9: nothing defines '收人'",
        "  | let 税 = 收人 * 2",
        "  |          ^^^^",
        "  hint: did you mean '收入'?",
    ]
