from datetime import date

import polars as pl
import pytest

from zhice.errors import TableError
from zhice.tables.inferring import infer_table, typed_frame
from zhice.tables.reader import open_table
from zhice.tables.source import InMemory


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", " 2.5 ", "NA", ""], "number", [1, 2.5, None, None]),
        (["12%", "$3"], "number", [0.12, 3]),
        (["2026-01-31", "2026/2/1"], "date", [date(2026, 1, 31), date(2026, 2, 1)]),
        (["007", "12"], "text", ["007", "12"]),
        (["2", "3", "5more"], "text", ["2", "3", "5more"]),
        (["none", "?", " none"], "text", ["none", None, "none"]),
        (["red", "Red", "red", "Y", "y", "y"], "text", ["red", "red", "red", "y", "y", "y"]),
        (["Aa", "aa", "AA"], "text", ["Aa", "aa", "AA"]),
    ],
)
def test_types(cells, kind, values):
    found = infer_table(InMemory(pl.DataFrame({"x": cells, "row": range(len(cells))})))
    assert (found.domains["x"].kind, found.frame["x"].to_list()) == (kind, values)
    assert found.problems is None


def test_a_typo_among_numbers_is_a_problem_and_not_a_category():
    found = infer_table(InMemory(pl.DataFrame({"kg": [*map(str, range(20)), "1O"]})))
    assert found.domains["kg"].kind == "number"
    assert found.problems.drop_nulls().to_list() == ["kg: '1O' is not a number"]


def test_decimal_commas_are_read_or_asked_about(write):
    assert infer_table(open_table(write("a.csv", "a;b\n1,5;x\n2;y\n"))).frame["a"][0] == 1.5
    with pytest.raises(TableError, match="--decimal"):
        infer_table(open_table(write("b.csv", "a;b\n1.500;x\n2;y\n")))


def test_a_frame_keeps_its_types():
    found = typed_frame(pl.DataFrame({"a": ["1", "NA"], "b": [1, 2], "c": [True, None]}), ["b"])
    assert [domain.values for domain in found.domains.values()] == [("1", "NA"), ("1", "2"), ()]


@pytest.mark.parametrize(
    ("odd", "kind"),
    [([">=20"], "text"), (["20以上"], "text"), (["none"] * 5, "text"), (["1O"], "number")],
)
def test_among_few_numbers_a_band_or_a_common_word_is_a_value(odd, kind):
    found = infer_table(InMemory(pl.DataFrame({"x": [*map(str, range(20)), *odd]})))
    assert (found.domains["x"].kind, found.problems is None) == (kind, kind == "text")


def test_a_column_named_as_text_keeps_its_marks_of_absence():
    cells = pl.DataFrame({"region": ["NA", "EU", ""], "row": [1, 2, 3]})
    found = infer_table(InMemory(cells), text=["region"])
    assert found.frame["region"].to_list() == ["NA", "EU", None]


def test_times_of_day_are_not_dropped_in_silence():
    cells = pl.DataFrame({"at": ["2026-01-01 08:00"], "on": ["2026-01-01 00:00:00"]})
    infer_table(InMemory(cells), notice=(notices := []).append)
    assert notices == ["at: read the dates, without their times of day"]


def test_a_name_like_a_pattern_is_refused():
    with pytest.raises(TableError, match="rename"):
        typed_frame(pl.DataFrame({"^a$": ["x"]}))
