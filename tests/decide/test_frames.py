from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import zhice
from tests.decide.test_meaning import LOANS

KB = zhice.parse(LOANS)
CASES = {
    "Income": [90000, 50000, None],
    "debt": [9000.0, 30000.0, 1.0],
    "sector": ["retail", "Real-Estate", None],
    "defaulted": [False, None, True],
    "applied": [date(2026, 1, 1), date(2025, 1, 1), None],
    "country": [None, "FR", "CN"],
    "note": ["a", "b", "c"],
}
EXPECTED = {
    "risk": ["low", "high", "high"],
    "limit": [27000, 0, 0],
    "refer": [False, True, True],
    "score": [15, 0, None],
    "reasons": [[], None, ["earlier default"]],
}


def test_polars_and_arrow_come_back_as_they_went_in():
    assert KB.decide_table(pl.DataFrame(CASES)).to_dict(as_series=False) == EXPECTED
    assert KB.decide_table(pl.LazyFrame(CASES)).collect().to_dict(as_series=False) == EXPECTED
    assert KB.decide_table(pa.table(CASES)).to_pydict() == EXPECTED


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.astype(object),
        lambda frame: frame.astype({"sector": "category", "applied": "datetime64[ns]"}),
    ],
)
def test_pandas_keeps_its_index(change):
    result = KB.decide_table(change(pd.DataFrame(CASES, index=[7, 5, 9])))
    assert list(result.index) == [7, 5, 9]
    assert result.astype(object).where(result.notna(), None).to_dict("list") == EXPECTED


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum(["retail", "Real-Estate", "unused"])])
def test_categories(dtype):
    frame = pl.DataFrame(CASES).cast({"sector": dtype})
    assert KB.decide_table(frame).to_dict(as_series=False) == EXPECTED


def test_narrow_and_decimal_numbers_mean_what_they_show():
    kb = zhice.parse("input x: number\noutput y: bool\nrule: if x <= 0.1 then y")
    for column in (pl.Series([0.1], dtype=pl.Float32), pl.Series([Decimal("0.1")])):
        assert kb.decide_table(pl.DataFrame({"x": column}))["y"].to_list() == [True]
    assert kb.decide({"x": np.float32(0.1)}) == kb.decide({"x": Decimal("0.1")}) == {"y": True}


def test_a_bad_row_raises_or_is_reported():
    frame = pl.DataFrame(CASES | {"debt": ["9000", "lots", "inf"]})
    with pytest.raises(zhice.CaseError, match="row 1: debt: 'lots' is not a number"):
        KB.decide_table(frame)
    result = KB.decide_table(frame, problems="column", explain=True)
    assert result["risk"].to_list() == ["low", None, None]
    assert result["problem"].is_null().to_list() == result["why"].is_not_null().to_list()


def test_an_absent_column_must_be_fixed():
    frame = pl.DataFrame(CASES).drop("defaulted")
    with pytest.raises(zhice.TableError, match="no column for defaulted"):
        KB.decide_table(frame)
    assert KB.decide_table(frame, fixed={"defaulted": "yes"})["risk"].to_list() == ["high"] * 3
    assert KB.decide_table(frame, fixed={"defaulted": None})["risk"][0] is None


def test_no_rows_give_typed_columns():
    result = KB.decide_table(pl.DataFrame(CASES).clear(), explain=True)
    assert (result.height, result.schema["reasons"]) == (0, pl.List(pl.String))


def test_the_why_column():
    assert KB.decide_table(pl.DataFrame(CASES), explain=True)["why"][2] == (
        'risk is high, reasons += "earlier default", as defaulted (past_default: Credit policy 4.2)'
        "; limit takes its default; refer, as risk is high or not known(income) (line 20)"
        "; score is unknown, as applied is missing"
    )


def test_the_why_column_tells_an_undefined_value_from_a_lack_of_rules():
    kb = zhice.parse("input x: number\noutput y: number\nrule inverse: if x < 5 then y = 1 / x")
    assert kb.decide_table(pl.DataFrame({"x": [0, 9, None]}), explain=True)["why"].to_list() == [
        "y is unknown, as rule inverse meets a value that is undefined or out of range",
        "y is unknown, as no rule gives it a value",
        "y is unknown, as x is missing",
    ]


def test_blame_reaches_past_the_first_word_of_inputs(driver):
    names = [f"x{n}" for n in range(120)]
    kb = zhice.parse(f"""input {", ".join(names)}: number
output `*`, `^a$`: number required
rule: if true then `*` = {" + ".join(names)}, `^a$` = x1""")
    frame = pl.DataFrame({name: [1, None if name in ("x3", "x119") else 1] * 9 for name in names})
    assert kb.decide_table(frame, problems="column").rows()[:2] == [
        (120, 1, None),
        (None, None, "* is required, and is unknown: x3 and x119 are missing"),
    ]


def test_a_pandas_row_is_a_case():
    row = pd.Series({"defaulted": True})
    assert KB.explain(row, "risk").data["value"] == KB.decide(row)["risk"] == "high"
