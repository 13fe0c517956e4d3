import json
import subprocess
import sys
from datetime import date

import openpyxl
import polars as pl
import pytest

from zhice.tables import delimited

BASE = """
input yearly_income: number in 0..
input sector: one of retail, "real estate"
input sound: bool
input applied: date
output limit: number places 2 default 0
output notes: list
rule cap: if sound and sector is retail and applied > 2026-03-01
  then limit = yearly_income / 10, notes += "=1+1" because "Policy 7"
"""
CLEAN = """id,yearly_income,sector,sound,applied
007,1234.5,retail,true,2026-04-03
008,85,real estate,false,2026-01-13
009,,retail,true,2026-03-02
"""
LIMITS = ["123.45", "0.00", None]


@pytest.fixture
def decide(cli, write):
    return lambda *words, base=BASE: cli("decide", write("base.kb", base), *words)


def table(text):
    return pl.read_csv(text.encode(), infer_schema=False)


def test_one_case(decide):
    case = ["--set", "Yearly income=85", "--set", "sector=RETAIL", "--set", "sound=是"]
    assert json.loads(decide(*case, "--json").out) == {"limit": None, "notes": None}
    case += ["--set", "applied=2026/4/3"]
    assert decide(*case) == (0, "limit  8.50\nnotes  =1+1\n", "")
    assert "because: Policy 7" in decide(*case, "--explain").out
    assert "limit is not 9" in decide(*case, "--why-not", "limit=9").out
    assert json.loads(decide(*case, "--explain", "--json").out)["outputs"]["limit"] == 8.5


def test_the_tree_is_drawn(decide, tmp_path):
    assert decide("--svg", tmp_path / "why.svg").status == 0
    assert "limit is unknown" in (tmp_path / "why.svg").read_text("utf-8")


def test_mistakes_get_a_message_and_a_status(decide, cli):
    assert decide("--set", "sond=1") == (
        2,
        "",
        "error: 'sond' is not an input; did you mean 'sound'?\n",
    )
    assert decide("--set", "sound=perhaps").err == "error: sound: 'perhaps' is not yes or no\n"
    assert decide("nowhere.csv") == (2, "", "error: nowhere.csv: No such file or directory\n")
    assert decide(base=BASE.replace("default 0", "required")).status == 1
    assert "did you mean 'decide'" in cli("decid").err


def test_a_table_keeps_what_was_given(decide, write):
    status, out, err = decide(write("t.csv", CLEAN))
    assert out.split("\n") == [
        "id,yearly_income,sector,sound,applied,limit,notes,problem",
        "007,1234.5,retail,true,2026-04-03,123.45,=1+1,",
        "008,85,real estate,false,2026-01-13,0.00,,",
        "009,,retail,true,2026-03-02,,=1+1,",
        "",
    ]
    assert status == 0
    assert (
        err
        == "3 rows, 0 problems\n  limit: unknown in 1 row; most often missing: yearly_income (1)\n"
    )


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("true", "是").replace("false", "否").replace("id", "客户编号").encode("gbk"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("1234.5", '"1,234.50"').replace(",,", ",N/A,"),
        CLEAN.upper().replace("_", " "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",\n"),
        "Loans, first quarter\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("2026-04-03", "03/04/2026").replace("2026-01-13", "13/01/2026"),
        CLEAN.rstrip(),
    ],
)
def test_a_file_as_people_save_it(decide, write, saved):
    status, out, _ = decide(write("t.csv", saved))
    assert (status, table(out)["limit"].to_list()) == (0, LIMITS)


@pytest.mark.parametrize(
    ("saved", "option", "first"),
    [
        (CLEAN.replace("2026-04-03", "03/02/2026"), "--dates mdy", "123.45"),
        (CLEAN.replace("1234.5", "1.230").replace(",85,", ',"8,5",'), "--decimal comma", "123.00"),
        (CLEAN.replace(",", ";").replace("1234.5", "1.230"), "--decimal point", "0.12"),
    ],
)
def test_an_ambiguous_column_names_its_option(decide, write, saved, option, first):
    status, out, err = decide(write("t.csv", saved))
    assert (status, out, option in err) == (2, "", True)
    assert table(decide(write("t.csv", saved), *option.split()).out)["limit"][0] == first


def test_evidence_far_down_settles_or_stops_the_whole_file(decide, write, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 200)
    head = CLEAN.split("\n")[0] + "\n" + "1,1.500,retail,y,02/03/2026\n" * 99
    assert table(decide(write("t.csv", head + "2,1,retail,y,31/03/2026")).out)["limit"][0] == "0.15"
    out, late = write("out.csv", "earlier"), head + '2,"1,5",retail,y,31/03/2026'
    assert decide(write("t.csv", late), "-o", out).status == 2
    assert out.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["base.kb", "out.csv", "t.csv"]


@pytest.mark.parametrize("odd", ["", "1,2,retail\n", "\n", '"a,b",x,retail,y,\n', ",,,,\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_many_batches_write_what_one_does(decide, write, monkeypatch, odd, end):
    rows = CLEAN.partition("\n")[2] * 9 + "1,5,shop,y,2026-04-03\n"
    path = write("t.csv", (CLEAN + rows + odd + rows).replace("\n", end))
    expected = decide(path, "--explain")
    monkeypatch.setattr(delimited, "_BLOCK", 200)
    assert decide(path, "--explain") == expected


def test_bad_rows_get_problems_and_the_rest_go_on(decide, write):
    saved = CLEAN + "010,-1,shop,y,2026-04-03\n011,1,200,retail,y,2026-04-03\n"
    status, out, err = decide(write("t.csv", saved), "--explain")
    result = table(out)
    assert (status, result["limit"].to_list()) == (1, [*LIMITS, None, None])
    assert result["problem"][3] == (
        "yearly_income: '-1' is outside 0..; sector: 'shop' is not retail or real estate"
    )
    assert "left over: ['2026-04-03']" in result["problem"][4]
    assert "Policy 7" in result["why"][0]
    assert "5 rows, 2 problems\n  row 4: " in err


def test_a_required_output_makes_a_problem_of_its_row(decide, write):
    status, out, _ = decide(
        write("t.csv", CLEAN), base=BASE.replace("default 0", "default 0 required")
    )
    message = "limit is required, and is unknown: yearly_income is missing"
    assert (status, table(out)["problem"].to_list()) == (1, [None, None, message])


def test_an_absent_column_is_an_error_unless_it_is_set(decide, write):
    path = write("t.csv", CLEAN.replace("sound", "limit"))
    assert "no column for sound" in decide(path).err
    result = table(decide(path, "--set", "sound=y").out)
    assert (result["limit"].to_list(), result["limit_given"][0]) == (LIMITS, "true")
    assert table(decide(path, "--set", "sound=").out)["limit"][0] is None


def test_a_header_alone_gives_a_header(decide, write):
    assert decide(write("t.csv", CLEAN.split("\n")[0])).out.endswith("limit,notes,problem\n")


@pytest.mark.parametrize("suffix", ["tsv", "xlsx", "parquet", "jsonl"])
def test_each_format_out_and_in_again(decide, write, tmp_path, suffix):
    assert decide(write("t.csv", CLEAN), "-o", tmp_path / f"out.{suffix}").status == 0
    result = table(decide(tmp_path / f"out.{suffix}").out)
    assert result["id"].to_list() == ["007", "008", "009"]
    assert (result["limit"].to_list(), result["notes_given"][0]) == (LIMITS, "=1+1")


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "jsonl", "csv"])
def test_a_damaged_file_gets_a_message(decide, write, suffix):
    status, _, err = decide(write(f"t.{suffix}", bytes(range(256))))
    assert (status, "error: " in err) == (2, True)


def test_a_workbook_keeps_types_and_text_stays_text(decide, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Cases")
    for row in (
        ["Loans"],
        [],
        ["id", "yearly_income", "sector", "sound", "applied"],
        ["<r>x</r>", 1234.56789012345, "retail", True, date(2026, 4, 3)],
        ["http://x", "#DIV/0!", "retail", True, date(2026, 4, 3)],
    ):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert decide(tmp_path / "t.xlsx", "-o", tmp_path / "out.xlsx").status == 1
    _, good, bad = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    assert [cell.value for cell in good[:2]] == ["<r>x</r>", 1234.56789012345]
    assert [cell.data_type for cell in good[3:7]] == ["b", "d", "n", "s"]
    assert (good[5].value, good[5].number_format, good[6].value) == (123.46, "0.00", "=1+1")
    assert "'#DIV/0!' is not a number" in bad[7].value


def test_the_input_is_never_overwritten(decide, write):
    path = write("t.csv", CLEAN)
    assert (decide(path, "-o", path).status, path.read_text()) == (2, CLEAN)


def test_a_closed_pipe_ends_quietly(write):
    rows = CLEAN + "1,2,retail,y,2026-04-03\n" * 20_000
    command = [sys.executable, "-m", "zhice", "decide", write("b.kb", BASE), write("t.csv", rows)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


ECHO = "input x: number\noutput y: number\nrule: if true then y = x"


def echoed(run):
    return table(run.out)["y"].to_list()


def test_one_slip_does_not_rescale_its_column(decide, write):
    slip = write("t.csv", 'id,x\n1,"1,200"\n2,"45,000"\n3,"12,00"\n')
    assert "--decimal" in decide(slip, base=ECHO).err
    junk = write("t.csv", 'id,x\n1,"45,000"\n2,"see 3,4"\n')
    assert echoed(decide(junk, base=ECHO)) == ["45000", None]
    no_such_day = CLEAN.replace("2026-04-03", "03/04/2026").replace("2026-01-13", "31/02/2026")
    assert "--dates" in decide(write("t.csv", no_such_day)).err


def test_a_workbooks_numbers_are_not_read_again_as_text(decide, tmp_path):
    book = openpyxl.Workbook()
    for cell in ("x", 1.234, "2,5", "n/a"):
        book.active.append([cell])
    book.save(path := tmp_path / "t.xlsx")
    for options in ([], ["--decimal", "comma"]):
        assert echoed(decide(path, *options, base=ECHO)) == ["1.234", "2.5", None]
    book.active.append(["=2+3"])
    book.save(path)
    assert "Sheet!A5: this formula has no saved result" in decide(path, base=ECHO).err


def test_no_row_of_data_is_taken_for_a_title(decide, write):
    joined = write("t.csv", "id,x\n1,5\nid,x,note\n3,7\n")
    assert echoed(decide(joined, base=ECHO)) == ["5", None, "7"]
    titled = decide(write("t.csv", "X\nid,x\n1,5\n"), base=ECHO)
    assert (echoed(titled), "left out 1 row above the header" in titled.err) == (["5"], True)


@pytest.mark.parametrize("saved", ["x\n5,\n6,\n", "id,x\r\r\n1,5\r\r\n2,6\r\r\n"])
def test_stray_separators_and_line_ends(decide, write, saved):
    assert table(decide(write("t.csv", saved), base=ECHO).out)["x"].to_list() == ["5", "6"]


def test_a_few_chinese_lines_among_many_plain_ones(decide, write):
    saved = "name,x\n" + "John Smith,1\n" * 50 + "北京张三,2\n"
    assert "北京张三" in decide(write("t.csv", saved.encode("gbk")), base=ECHO).out


def test_columns_named_like_patterns(decide, write):
    run = decide(write("t.csv", "^a$,*,x\n1,q,2.5\n,,\n"), base=ECHO)
    assert run.out == "^a$,*,x,y,problem\n1,q,2.5,2.5,\n"


def test_a_huge_value_does_not_cost_the_others_their_places(decide, write):
    run = decide(
        write("t.csv", "x\n8.5\n1e15\n"), base=ECHO.replace("y: number", "y: number places 2")
    )
    assert echoed(run) == ["8.50", "1000000000000000.00"]


def test_json_lines_keep_mixed_and_nested_values(decide, write):
    saved = '{"x": 1, "tags": ["a"]}\n{"x": "2,5", "tags": {"b": 1}}\n'
    rows = map(json.loads, decide(write("t.jsonl", saved), "--json", base=ECHO).out.splitlines())
    assert [(row["x"], row["tags"], row["y"]) for row in rows] == [
        (1, ["a"], 1),
        ("2,5", {"b": 1}, 2.5),
    ]
    assert "line 1" in decide(write("t.jsonl", '{"x": "\\ud83d"}'), base=ECHO).err


@pytest.mark.parametrize("name", ["base.kb", "more.kb", "rules.csv", "listed.csv", "given.csv"])
def test_no_file_of_the_base_is_overwritten(decide, write, name):
    files = {
        "more.kb": "input x: number\noutput y: number\n",
        "rules.csv": "x,y\n< 5,1\n",
        "listed.csv": "a\n1\n",
        "given.csv": "a\n2\n",
        "base.kb": 'include "more.kb"\ntable "rules.csv" gives y\n'
        'relation p(a) from "listed.csv"\nrelation q(a)\n',
    }
    paths = {file: write(file, text) for file, text in files.items()}
    facts = ["--facts", f"q={paths['given.csv']}"]
    for words in ([write("t.csv", "x\n1\n"), "-o", paths[name]], ["--svg", paths[name]]):
        status, _, err = decide(*words, *facts, base=files["base.kb"])
        assert (status, "is being read" in err) == (2, True)
        assert paths[name].read_text() == files[name]
