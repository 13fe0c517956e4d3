import csv
import io
from random import Random

import pytest

from zhice.errors import TableError
from zhice.tables import delimited
from zhice.tables.reader import open_table


def rows_of(path, expected=("a", "b")):
    batches = open_table(path, expected).batches()
    return [[cell or "" for cell in row] for batch in batches for row in batch.cells.rows()]


@pytest.mark.parametrize("seed", range(12))
def test_rows_survive_any_cut_into_blocks(seed, write, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(delimited, "_BLOCK", random.randint(24, 90))
    pieces = ["x", "红", ",", ";", '"', "\n", "\r\n", " ", "007"]
    rows = [["r", *("".join(random.choices(pieces, k=n)) for n in (3, 1))] for _ in range(60)]
    text = io.StringIO()
    csv.writer(text, delimiter=random.choice(",;\t")).writerows([["a", "b", "c"], *rows])
    path = write("t.csv", text.getvalue().encode(random.choice(["utf-8-sig", "utf-16"])))
    assert [row for row in rows_of(path) if any(row)] == rows


def test_a_stray_quote_does_not_join_rows(write):
    rows = rows_of(write("t.csv", 'a,b\n5" pipe,1\n2,3\n6",4\n'))
    assert rows[:3] == [['5" pipe', "1"], ["2", "3"], ['6"', "4"]]


def test_an_unclosed_quote_names_its_line(write):
    with pytest.raises(TableError, match="line 4"):
        rows_of(write("t.csv", 'title\na,b\n1,2\n"3,4\n5,6\n'))


def test_chinese_far_down_a_plain_file_is_still_read(write):
    text = "a,b\n" + "1,2\n" * 50_000 + "北京市朝阳区,上海市浦东新区\n"
    for encoding in ("utf-8", "gbk"):
        rows = rows_of(write("t.csv", text.encode(encoding)))
        assert rows[50_000] == ["北京市朝阳区", "上海市浦东新区"]


def test_a_header_is_found_with_no_names_to_go_by(write):
    assert open_table(write("t.csv", "Report;;\n\nx;y;z\n1;2;3\n")).header == ["x", "y", "z"]
    assert open_table(write("t.csv", "a;b;c\n1,5;2,5;3,5\n")).header == ["a", "b", "c"]
