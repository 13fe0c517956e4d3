from contextlib import suppress
from random import Random

import pytest

import zhice
from tests.decide.test_meaning import LOANS
from zhice.errors import Source
from zhice.language import parse_expression, show
from zhice.language.printer import show_name, show_text

WORDS = """date title weight default class input output rule let test given expect priority because
bands cf sum list one of other required places add remove halt known min table android order nothing
forall exists for where certainty threshold number r t0 x0 case nan open"""


@pytest.mark.parametrize("word", WORDS.split())
def test_a_keyword_is_a_name_wherever_it_can_be(word):
    kb = zhice.parse(f"""
input {word}: number
input pick: one of {word}, rest default {word}
output result: number
rule {word}: if {word} > 1 and pick is {word} then result = {word} because "why not"
""")
    assert kb.decide({word: 2}) == {"result": 2}
    kb = zhice.parse(f'output {word}: bool\nrule: if true then {word} because "so"')
    assert kb.decide({}) == {word: True}


def test_other_spellings():
    kb = zhice.parse("""input 收入，负债：number
input 已婚：one of 是、否
output 风险：one of 低，高 default 低
rule：如果 （收入 ≤ １０ ∨ 负债 ＞＝ 5） 且 非 收入 ≠ 3 ∧ 已婚 是 是
　　那么 风险 是 高 because “全角：，不变”
""")
    case = {"收入": 3, "负债": 0, "已婚": "是"}
    assert kb.decide(case) == {"风险": "高"}
    assert "全角：，不变" in str(kb.explain(case))


@pytest.mark.parametrize(
    "text",
    [
        "not (a or b) and c",
        "a - (b - c) * -d^2",
        "(a^b)^c + (-2)^2",
        "(a -> b) -> c <-> d",
        "forall x exists y (P(x, f(y)) -> x = y)",
        "at(room = ?r, _) and rate(grade).apr > 5%",
        'sum(qty * kg for lines where item != "pallet")',
        'x not in {a, "b c", -1} or y in 1..<n + 1',
    ],
)
def test_an_expression_prints_as_it_was_written(text):
    assert show(parse_expression(Source("", text))) == text


@pytest.mark.parametrize(
    "text", ['"); __import__("os").abort() #', "a`b\\n'", "{0.__class__}", "是", "x\\", "\x00"]
)
def test_no_name_or_text_becomes_code(text):
    name, quoted = show_name(text), show_text(text)
    kb = zhice.parse(f"""
input {name}: one of {quoted}, b
output {show_name(text + "!")}: text required
rule {name}: if {name} is {quoted} then {show_name(text + "!")} = {quoted} because {quoted}
""")
    assert kb.decide({text: text}) == {text + "!": text}


def test_a_damaged_file_is_refused_and_never_crashes():
    random, words, loaded = Random(1), LOANS.replace("\n", " \n ").split(" "), 0
    for _ in range(1500):
        changed = list(words)
        changed[random.randrange(len(words))] = random.choice([*words, "", "(", "{", "-", ".."])
        with suppress(zhice.ZhiceError):
            kb = zhice.parse(" ".join(changed).replace(" \n ", "\n"))
            assert kb.decide({}).keys() == {n.data["name"] for n in kb.explain({}).children}
            loaded += 1
    assert 30 < loaded < 1000
