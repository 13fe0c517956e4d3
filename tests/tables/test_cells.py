from datetime import date

import polars as pl
import pytest

from zhice.tables import Domain, Spelling, read_cell
from zhice.tables.columns import read_column

NUMBER, DATE, BOOL, TEXT = (Domain(kind) for kind in ("number", "date", "bool", "text"))
GRADES = Domain("text", ("A", "A-", "real estate", "NA", "x", "X"))
DAY = date(2026, 1, 31)

GOOD = {
    NUMBER: {"1,5": 1.5, "1,234.5": 1234.5, "1.234,5": 1234.5, "1 234": 1234, "1'234.5": 1234.5}
    | {"1.234.567": 1234567, "12,34,567": 1234567, "１２": 12, "−3": -3, "(500)": -500, "+5": 5}
    | {"$1,200.50": 1200.5, "-¥3": -3, "7%": 0.07, "1.2万": 12000, "1E3": 1000, "0,125": 0.125}
    | {"1.234": 1.234, " 7 ": 7, "NA": None, "n/a": None, "?": None, "NaN": None, " ": None},
    DATE: dict.fromkeys(["2026-01-31", "2026/1/31", "2026年1月31日", "20260131", "31.01.2026"], DAY)
    | dict.fromkeys(["1/31/2026", "31 Jan 2026", "January 31, 2026", "2026-01-31T00:00:00"], DAY),
    BOOL: {"yes": True, "Y": True, "TRUE": True, "1": True, "是": True, "否": False, "null": None},
    TEXT: {"NA": "NA", "?": "?", " 007 ": "007", "": None},
    GRADES: {"a": "A", "a-": "A-", "Real_Estate": "real estate", "NA": "NA", "?": None, "X": "X"},
}
BAD = {
    NUMBER: [
        "12abc",
        "1,234",
        "1,23,4",
        "inf",
        "1e999",
        "1_000",
        "0x10",
        "--1",
        "1 2",
        "10³",
        "-",
        ".",
    ],
    Domain("integer", low=0, high=9): ["1.5", "-1", "10"],
    Domain("number", high=1, below_high=True): ["1"],
    DATE: ["03/04/2026", "2026-02-30", "1/31/26", "26-01-31", "46053", "0000-01-01"],
    BOOL: ["maybe", "2"],
    GRADES: ["B", "A+"],
}


@pytest.mark.parametrize("domain", GOOD)
def test_cells_as_people_type_them_alone_and_in_a_column(domain):
    cells, expected = list(GOOD[domain]), list(GOOD[domain].values())
    assert [read_cell(cell, domain) for cell in cells] == expected
    values, problems = read_column(pl.Series(cells), domain, Spelling(), Spelling)
    assert (values.to_list(), problems) == (expected, None)


@pytest.mark.parametrize("domain", BAD)
def test_a_bad_cell_is_never_guessed_at(domain):
    values, problems = read_column(pl.Series(BAD[domain]), domain, Spelling(), Spelling)
    assert values.count() == 0
    assert all(repr(cell) in problem for cell, problem in zip(BAD[domain], problems, strict=True))


def test_a_spelling_settles_what_is_ambiguous():
    assert read_cell("1.234", NUMBER, Spelling(decimal=",")) == 1234
    assert read_cell("1,234", NUMBER, Spelling(decimal=",")) == 1.234
    with pytest.raises(ValueError, match="as the decimal mark"):
        read_cell("12,50", NUMBER, Spelling(decimal="."))
    assert read_cell("1.0", Domain("text", ("1", "2"), other=True)) == "1"
    assert read_cell("03/04/2026", DATE, Spelling(dates="mdy")) == date(2026, 3, 4)
