import random
import re
from pathlib import Path

import pytest

import zhice.examples
from zhice.errors import Source, width
from zhice.language import parse_statements
from zhice.language.layout import formatted
from zhice.language.tokens import statements

EXAMPLES = sorted((Path(zhice.examples.__file__).parent / "data").rglob("*.kb"))


def fmt(text):
    return formatted(Source("", text))


def meaning(text):
    return repr(parse_statements(Source("", text)))


@pytest.mark.parametrize(
    ("written", "standard"),
    [
        ("input a ,b:number in 0 .. 5", "input a, b: number in 0..5"),
        ("rule r priority  -1 :if(a and b)or not(c>1)then x+=- 1", None),
        ("let y=max( ( a ),-b )*2", "let y = max((a), -b) * 2"),
        ("rule:if a\n\n\n\t# why\n\tthen b# so", "rule: if a\n\n  # why\n  then b  # so"),
        ('\n\n  # head \n\n\ntitle   "a # b"\n\n\n#end', '# head\n\ntitle "a # b"\n\n#end'),
        ("rule： 如果  甲>1 那么 乙， 丙", "rule：如果 甲 > 1 那么 乙，丙"),
        ("axiom:∀ x(P(x)→¬ Q(x))", "axiom: ∀x (P(x) → ¬Q(x))"),
        ('table  "t.csv"  first gives a,b', 'table "t.csv" first gives a, b'),
        ("input a: number in 0..  default 1", "input a: number in 0.. default 1"),
    ],
)
def test_the_standard_layout(written, standard):
    standard = standard or "rule r priority -1: if (a and b) or not (c > 1) then x += -1"
    assert fmt(written) == fmt(standard) == standard + "\n"


def test_long_lines_are_broken_outside_brackets():
    condition = " and ".join(f"(input_{n} > 1 or 收入 in {{1, 2}})" for n in range(9))
    text = fmt(f'rule: if {condition} then x because "reasons"  # {"long " * 30}')
    lines = [line.partition("  #")[0] for line in text.splitlines()]
    assert max(map(width, lines)) <= 100 and fmt(text) == text
    assert {line.split()[0] for line in lines} == {"rule:", "and"}


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_meaning_and_comments_survive_any_layout(path):
    draw, text = random.Random(1), path.read_text(encoding="utf-8")
    scrambled = ""
    for tokens in list(statements(Source("", text)))[:60]:
        plain = text[tokens[0].start : tokens[-1].end]
        gaps = [" ", " ", "   ", "\n   ", " # remark\n ", "\n# remark\n\t"]
        mixed = "".join(text[token.start : token.end] + draw.choice(gaps) for token in tokens)
        scrambled += (mixed if meaning(mixed) == meaning(plain) else plain) + "\n"
    for version in (text, scrambled):
        result = fmt(version)
        assert meaning(result) == meaning(version) and fmt(result) == result
        assert re.sub(r"\s", "", result) == re.sub(r"\s", "", version)


def test_the_command(cli, write, tmp_path):
    path = write("a.kb", "let a=1\n")
    assert cli("fmt", "--check", tmp_path)[:2] == (1, f"{path}\n")
    assert "+let a = 1" in cli("fmt", "--diff", path).out
    assert cli("fmt", "--stdout", path)[:2] == (0, "let a = 1\n")
    assert path.read_text() == "let a=1\n"
    broken = write("b.kb", "let a=\n")
    assert cli("fmt", broken, path).status == 2
    assert (broken.read_text(), path.read_text()) == ("let a=\n", "let a = 1\n")
    assert cli("fmt", "--check", path)[:2] == (0, "")


def test_only_the_user_s_own_bases_are_rewritten(cli, write, tmp_path):
    (tmp_path / ".venv").mkdir()
    hidden, own = write(".venv/a.kb", "let a=1\n"), write("b.kb", "let b=1\n")
    (tmp_path / "link.kb").symlink_to(hidden)
    run = cli("fmt", tmp_path / "absent.kb", write("t.csv", "a,b\n"), tmp_path)
    assert run.status == 2 and "absent.kb" in run.err and "is a table" in run.err
    assert (hidden.read_text(), own.read_text()) == ("let a=1\n", "let b = 1\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_keeps_its_encoding_and_line_ends(cli, write, encoding):
    text = "# 这是一份差旅报销制度，标准和单据均为虚构。\r\nlet 收入{}1\r\n"
    path = write("a.kb", text.format("=").encode(encoding))
    assert cli("fmt", path).status == 0
    assert path.read_bytes() == text.format(" = ").encode(encoding)
