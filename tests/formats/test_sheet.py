import random
from datetime import date
from itertools import product

import pytest
import xlsxwriter

import zhice
from zhice.language import show_statements
from zhice.language.references import Row, unguarded

NAMES = """
input age, limit: number
input zone: one of north, south, "far east"
input member: bool
input day: date
input city: text
input trade: one of retail, "not sure", sure or other
let young = age < 30
let twice = age * 2
output fee: number
output band: one of low, high default low
output score: sum
output notes: list
output risk: certainty
"""


@pytest.fixture
def table(write):
    def load(content, gives="fee", more=""):
        write("t.csv", content)
        return zhice.load(write("t.kb", f'{NAMES}table "t.csv" gives {gives}\n{more}'))

    return load


@pytest.fixture
def workbook(write, tmp_path):
    def load(rows, merges=(), statement='sheet "Rates" gives fee'):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"default_date_format": "d/m/yy"}) as book:
            book.add_worksheet("Read me").write_column(0, 0, ["fee", "is in euros"])
            sheet = book.add_worksheet("Rates")
            for cells in merges:
                sheet.merge_range(cells, "")
            for (row, cells), column in product(enumerate(rows), range(max(map(len, rows)))):
                cell = cells[column] if column < len(cells) else None
                if isinstance(cell, tuple):
                    sheet.write_formula(row, column, cell[0], None, cell[1])
                elif cell is not None:
                    sheet.write(row, column, cell)
        return zhice.load(write("t.kb", f'{NAMES}table "t.xlsx" {statement}'))

    return load


def fee(kb, **case):
    return kb.decide(case)["fee"]


@pytest.mark.parametrize(
    ("heading", "cell", "matching", "others"),
    [
        ("age", "< 30", [29.9], [30]),
        ("age", "≥30", [30], [29]),
        ("age", "18..65", [18, 65], [17.9, 65.1]),
        ("age", "18～65", [18, 65], [66]),
        ("age", "18..<65", [18], [65]),
        ("age", "(18..65]", [65], [18]),
        ("age", "[18..65)", [18], [65]),
        ("age", "18..", [18, 99], [17]),
        ("age", "18 to 65", [18, 65], [66]),
        ("age", "[18, 65)", [18], [17, 65]),
        ("age", "(18, 65]", [65], [18, 66]),
        ("age", "18 < Age ≦ 65", [65], [18, 66]),
        ("age", "18<=x<65", [18], [17, 65]),
        ("age", "> 1 AND < 5 OR > 9", [2, 10], [1, 5]),
        ("age", "< 5, > 5", [4, 6], [5]),
        ("age", "0..2万", [1, 20000], [20001]),
        ("city", '12" pipe, 14" pipe, Bonn (old, new)', ['14" pipe', "Bonn (old, new)"], ["new)"]),
        ("city", '"Not specified", "*"', ["Not specified", "*"], ["Paris"]),
        ("city", "not Paris, Rome", ["Bonn"], ["Rome"]),
        ("trade", "Other", ["mining"], ["retail"]),
        ("trade", "not sure", ["not sure"], ["retail"]),
        ("trade", '"mining"', ["mining"], ["fishing"]),
        ("age", "-5..-1", [-3], [0]),
        ("age", "> 1 and <= 5", [5], [1, 6]),
        ("age", "1, 5, > 10", [1, 5, 11], [2, 10]),
        ("age", "1,2,3", [2], [123]),
        ("age", "1..5, 7..9", [5, 7], [6]),
        ("age", "not 1, 2", [3], [1, 2]),
        ("age", "<> 1", [2], [1]),
        ("age", "50%", [0.5], [50]),
        ("age", "<= 1.5万", [15000], [15001]),
        ("age", "< min(limit, 50)", [9], [10]),
        ("Age (years)", "7", [7], [8]),
        ("age", "-", [1, None], []),
        ("age", "", [1, None], []),
        ("zone", "north, Far East", ["north", "far east"], ["south"]),
        ("zone", "north；south", ["north", "south"], ["far east"]),
        ("zone", "not(north)", ["south"], ["north"]),
        ("member", "是", [True], [False]),
        ("day", "2026-01-01..2026-01-31", ["2026-01-31"], ["2026-02-01"]),
        ("day", ">= 31.01.2026", ["2026-01-31"], ["2026-01-30"]),
        ("city", 'New York, "Paris, TX", 007', ["New York", "Paris, TX", "007"], ["Paris", "7"]),
    ],
)
def test_conditions(table, heading, cell, matching, others):
    quoted = cell.replace('"', '""')
    kb, name = table(f'{heading},fee\n"{quoted}",1\n'), heading.split()[0].lower()
    for case, wanted in [*product(matching, [1]), *product(others, [None])]:
        assert fee(kb, limit=10, **{name: case}) == wanted
        assert fee(zhice.parse(show_statements(kb.statements)), limit=10, **{name: case}) == wanted


def test_a_heading_may_be_a_let_an_expression_or_a_flag(table):
    kb = table(
        "young,twice,age / limit,vip,fee\nyes,> 40,< 1,no,1\n", more="rule: if member then vip"
    )
    assert fee(kb, age=25, limit=30, member=False) == 1
    assert fee(kb, age=25, limit=30, member=True) is None
    assert fee(kb, age=20, limit=30, member=False) is None


def test_results(table):
    kb = table("zone,fee,band,Note\nnorth,age * 2 + 1,High,§4\nsouth,12.5%,,\n", "fee, band")
    assert list(kb.decide({"zone": "north", "age": 3}).values())[:2] == [7, "high"]
    assert list(kb.decide({"zone": "south"}).values())[:2] == [0.125, "low"]
    reasons = str(kb.explain({"zone": "north", "age": 3}, "fee"))
    assert "t.csv, cell B2:C2" in reasons and "because: §4" in reasons


@pytest.mark.parametrize(
    ("content", "place", "cause"),
    [
        ('age,fee\n"1,000",1', "A2", "one number or a list"),
        ('age,fee\n"1,5",1', "A2", "one number or a list"),
        ('age,fee\n"< 1,000",1', "A2", "one number or a list"),
        ('age,fee\n"0..1,000",1', "A2", "one number or a list"),
        ('age,fee\n1,"1,000"', "B2", "could be 1000 or 1.000"),
        ('age,fee\n1,"max(age, 1,000)"', "B2", "one number or in two"),
        ("age;fee\n< 1.000;1", "A2", "decimal or thousands"),
        ("age,fee\n18-65,1", "A2", "18..65"),
        ("age,fee\n-5--1,1", "A2", "-5..-1"),
        ("age,fee\n1/2,1", "A2", "list or a fraction"),
        ("age,fee\n1,5-10", "B2", "range or a subtraction"),
        ("age,fee\n1~2万,1", "A2", "one end or to both"),
        ("age,fee\n0.1..20%,1", "A2", "one end or to both"),
        ('age,fee\n">= 18, < 65",1', "A2", "every value"),
        ('day,fee\n">= 2026-01-01\n< 2026-02-01",1', "A2", "every value"),
        ('zone,fee\n"<> north, south",1', "A2", "not a, b"),
        ("zone,fee\n> north,1", "A2", "have an order"),
        ("city,fee\nNot specified,1", "A2", "value or a negation"),
        ('trade,fee\n"not sure, retail",1', "A2", "value or a negation"),
        ("city,fee\nAny,1", "A2", "write - for any"),
        ("trade,fee\nretial,1", "A2", "did you mean 'retail'"),
        ("Age (min),Age (max),fee\n18,65,1", "B2", "one end of a range"),
        ("age,fee,band\n1,2,high", "C1", "after 'gives'"),
        ("city,fee\na,1\n\nzone,Fee\nnorth,2", "A4", "another table"),
        ("age,fee\n1,Age * 2", "B2", "did you mean 'age'"),
        ("age,fee\n65..18,1", "A2", "empty"),
        ("age,fee\nN/A,1", "A2", "not a value"),
        ("age,fee\n#REF!,1", "A2", "#REF!"),
        ("age,fee\nold,1", "A2", "not a number"),
        ("age,fee\n1,", "B2", "no result"),
        ("age,fee\n1,age * limt", "B2", "did you mean 'limit'"),
        ("day,fee\n03/04/2026,1", "A2", "day or the month"),
        ("zone,fee\nnorht,1", "A2", "did you mean 'north'"),
        ("zone,fee\nnorth, south,1", "C2", "no heading"),
        ("zone,agee,fee\nnorth,1,1", "B1", "did you mean 'age'"),
        ("age,fee,Fee\n1,1,1", "C1", "two columns"),
    ],
)
def test_a_bad_cell_is_refused_by_its_address(table, content, place, cause):
    with pytest.raises(zhice.KnowledgeError) as caught:
        table(content)
    assert f"t.csv, cell {place}:" in str(caught.value) and cause in str(caught.value)


@pytest.mark.parametrize(
    ("content", "gives", "cause"),
    [
        ("", "fee", "no header with fee"),
        ("age,fees\n1,1", "fee", "did you mean 'fees'"),
        ("age,fee\n", "fee", "no rules"),
        ("age,fee\n1,1", "fe", "did you mean 'fee'"),
        ("age,fee\n1,1", "age", "no table can give it"),
        ("age,fee\n1,1", "fee all", "takes one value"),
        ("age,fee\n1,1", 'fee sheet "x"', "no sheets"),
        ('age,fee\n"1,1', "fee", "line 2"),
    ],
)
def test_a_bad_table(table, content, gives, cause):
    with pytest.raises(zhice.KnowledgeError, match=cause):
        table(content, gives)


def test_the_statement_settles_the_decimal_mark(table):
    kb = table("age;fee\n0,5..1,250;1.000\n> 1.000;2,5\n", "fee decimal comma")
    assert [fee(kb, age=age) for age in (1.25, 1.3, 1001)] == [1000, None, 2.5]
    kb = table('age,fee\n"< 1,000","1,250"\n', "fee decimal point")
    assert [fee(kb, age=age) for age in (999, 1000)] == [1250, None]


def test_titles_numbering_and_remarks_are_passed_over(table):
    text = "Fee\r\n\r\nNo.\tAGE\tfee\t# owner\r\n1\t<5\t1\tLi\r\n\r\n# new\r\n2\t>=5\t2\r\n"
    kb = table(text.encode("utf-16"))
    assert [fee(kb, age=age) for age in (4, 5)] == [1, 2]


OVERLAPPING = "age,fee\n< 30,1\n20..40,2\n35..50,2\n"


def test_only_one_row_may_match(table):
    kb = table(OVERLAPPING)
    assert [fee(kb, age=age) for age in (10, 25, 32, 38, 60)] == [1, None, 2, None, None]
    reasons = str(kb.explain({"age": 25}, "fee"))
    assert all(part in reasons for part in ("only one row", "cell B2", "cell B3"))
    rows = [s for s in unguarded(kb.statements) if hasattr(s, "effects")]
    assert [(type(row), row.priority, row.unique) for row in rows] == [(Row, 0, True)] * 3


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", [1, 2, None]),
        ("rule: if true then fee = 9", [1, 2, 9]),
        ("rule priority -1: if true then fee = 9", [1, 2, 9]),
        ("rule priority 0.5: if age > 0 then fee = 9", [9, 9, 9]),
    ],
)
def test_a_first_table_keeps_its_place_among_the_rules(table, more, expected):
    kb = table(OVERLAPPING, "fee first", more)
    assert [fee(kb, age=age) for age in (25, 38, 60)] == expected
    assert len({s.priority for s in kb.statements if isinstance(s, Row)}) == 3


@pytest.mark.parametrize("after", ["", "rule: if true then fee = 8"])
def test_an_earlier_rule_comes_before_a_first_table(write, after):
    write("t.csv", OVERLAPPING)
    text = f'{NAMES}rule: if age == 25 then fee = 9\ntable "t.csv" gives fee first\n{after}'
    kb = zhice.load(write("t.kb", text))
    assert [fee(kb, age=age) for age in (25, 26, 45)] == [9, 1, 2]


@pytest.mark.parametrize(
    ("policy", "both"), [("", [None, None]), ("first", [1, ["a"]]), ("all", [3, ["a", "b"]])]
)
def test_sums_and_lists(table, policy, both):
    kb = table("age,score,notes\n< 30,1,a\n20..40,2,b\n", f"score, notes {policy}")
    found = [list(kb.decide({"age": age}).values())[2:4] for age in (10, 25, 50)]
    assert found == [[1, ["a"]], both, [0, []]]


def test_certainty_factors(table):
    kb = table("age,risk\n< 30,0.5\n< 20,0.5\n", "risk all")
    assert kb.decide({"age": 10})["risk"] == 0.75


@pytest.mark.parametrize(
    ("rows", "merges"),
    [
        ([["fee"], ["zone \\ age", "< 5", ">= 5"], ["north", 1, 2], ["south", 3, 4]], []),
        ([["zone by age", "< 5", ">= 5"], ["north", 1, 2], ["south", 3, 4]], []),
        ([["Zone", "Age"], [None, "< 5", ">= 5"], ["north", 1, 2], ["south", 3, 4]], []),
        ([[None, "Age"], ["Zone", "< 5", ">= 5"], ["north", 1, 2], ["south", 3, 4]], ["B1:C1"]),
        (
            [["Zone", "Age"], [None, "<5", ">=5"], ["north", 1, 2], ["south", 3, 4]],
            ["A1:A2", "B1:C1"],
        ),
        (
            [
                ["zone", "age", "fee"],
                [],
                ["north", "< 5", 1],
                [None, ">= 5", 2],
                ["south", "< 5", ("=C3+2", 3)],
                [None, ">= 5", 4],
            ],
            ["A1:A2", "B1:B2", "C1:C2", "A3:A4", "A5:A6"],
        ),
    ],
)
def test_grids_and_merged_cells(workbook, rows, merges):
    kb = workbook(rows, merges)
    cases = product(["north", "south"], [4, 5])
    assert [fee(kb, zone=zone, age=age) for zone, age in cases] == [1, 2, 3, 4]
    assert f"t.xlsx, Rates!C{len(rows)}" in str(kb.explain({"zone": "south", "age": 5}))


def test_a_grid_may_have_numbering_and_notes(table):
    kb = table("No,zone \\ member,yes,no,Note\n1,north,1,2,§4\n")
    assert [fee(kb, zone="north", member=member) for member in (True, False)] == [1, 2]
    assert "because: §4" in str(kb.explain({"zone": "north", "member": False}, "fee"))


def test_typed_cells(workbook):
    kb = workbook([["day", "member", "age", "city", "fee"], [date(2026, 1, 31), True, 0, 7, 0]])
    assert fee(kb, day="2026-01-31", member=True, age=0, city="7") == 0
    assert fee(kb, day="2026-01-31", member=True, age=1, city="7") is None


@pytest.mark.parametrize(
    ("cell", "statement", "cause"),
    [
        (("=1/0", "#DIV/0!"), 'sheet "Rates" gives fee', "Rates!A2: .*#DIV/0!"),
        (("=5", ""), 'sheet "Rates" gives fee', "Rates!A2: .*no saved result"),
        (date(2026, 1, 5), 'sheet "Rates" gives fee', "Rates!A2: .*not a number"),
        (1, 'sheet "Rate" gives fee', "did you mean 'Rates'"),
        (1, "gives fee", "several sheets"),
    ],
)
def test_a_bad_workbook(workbook, cell, statement, cause):
    with pytest.raises(zhice.KnowledgeError, match=cause):
        workbook([["age", "fee"], [cell, 1]], statement=statement)


@pytest.mark.parametrize("policy", ["", "first"])
def test_random_tables_agree_with_a_scan_of_their_rows(table, policy):
    draw = random.Random(4)
    zones = ["north", "south", "far east"]
    for _ in range(15):
        rows = [(sorted(draw.sample(range(12), 2)), draw.sample(zones, 2)) for _ in range(4)]
        lines = [f"{a}..<{b};{', '.join(some)};{n}" for n, ((a, b), some) in enumerate(rows)]
        kb = table("\n".join(["age;zone;fee", *lines]), f"fee {policy}")
        for age, zone in product(range(12), zones):
            hits = [n for n, ((a, b), some) in enumerate(rows) if a <= age < b and zone in some]
            wanted = hits[0] if len(hits) == 1 or (hits and policy) else None
            assert fee(kb, age=age, zone=zone) == wanted
