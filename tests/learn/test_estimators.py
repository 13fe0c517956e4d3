import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import zhice
from zhice.learn import RuleClassifier, TreeClassifier

pytestmark = pytest.mark.filterwarnings("ignore:.*away")


@parametrize_with_checks([RuleClassifier(), TreeClassifier()])
def test_the_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", ["polars", "pandas", "categories", "arrow", "objects"])
def test_frames_are_taken_as_they_are(form, messy):
    frame = messy(200, 1)
    X, y = frame.drop("kind"), frame["kind"]
    given = {
        "polars": lambda: X,
        "pandas": X.to_pandas,
        "categories": lambda: X.to_pandas().astype({"bruises?": "category"}),
        "arrow": X.to_arrow,
        "objects": X.rows,
    }[form]()
    model = RuleClassifier("list").fit(given, y)
    written = zhice.parse(RuleClassifier("list").fit(X, y).text_).decide_table(X)["kind"].to_list()
    assert model.predict(given).tolist() == written
    assert model.classes_[model.predict_proba(given).argmax(axis=1)].tolist() == written
    assert pickle.loads(pickle.dumps(model)).predict(given).tolist() == written


def test_categories_that_are_numbers_have_no_order():
    X = pd.DataFrame({"class": pd.Categorical([1, 2, 3] * 4)})
    model = TreeClassifier("binary").fit(X, [5, 7, 5] * 4)
    assert "class is " in model.text_
    assert model.predict(pd.DataFrame({"class": [2, 3, 9]})).tolist() == [7, 5, 5]


def test_every_class_whose_rule_applies_is_offered():
    X = [["spots", "dry"], ["clear", "wet"], ["clear", "dry"]] * 3
    model = RuleClassifier("aq").fit(X, ["rust", "rot", "well"] * 3)
    both, one = model.offers([["spots", "wet"], ["clear", "dry"]])
    assert (sorted(both), one) == (["rot", "rust"], ["well"])
    assert both[0] == model.predict([["spots", "wet"]])[0]


def test_an_identifier_is_left_out_with_a_warning(messy):
    frame = messy(50, 1).to_pandas().assign(name=[f"n{n}" for n in range(50)])
    with pytest.warns(UserWarning, match="left out name"):
        model = TreeClassifier("id3").fit(frame.drop(columns="kind"), frame["kind"])
    assert "name" not in model.base_.inputs


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[1], [2]], ["a", "a"], "only one class"),
        ([[1], [2], [3]], ["a", None, "b"], "missing"),
        ([[1], [np.inf]], ["a", "b"], "row 1: x0: inf is not a finite"),
    ],
)
def test_bad_input_is_named(X, y, message):
    with pytest.raises(ValueError, match=message):
        TreeClassifier().fit(X, y)


def test_a_spelling_between_two_values_is_other():
    model = RuleClassifier("id3").fit([["a b"], ["a_b"], ["c"], ["c"]], ["p", "q", "r", "r"])
    assert model.predict([["a b"], ["a_b"], ["A-B"]]).tolist() == ["p", "q", "r"]


@pytest.mark.parametrize(
    "column",
    [
        pd.cut([1, 9, 1, 9], 2),
        pd.to_timedelta([1, 2, 1, 2], "h"),
        pd.period_range("2026", periods=2, freq="M")[[0, 1, 0, 1]],
    ],
    ids=["intervals", "durations", "periods"],
)
def test_what_can_be_fitted_can_be_predicted(column):
    X = pd.DataFrame({"a  b": column, "a_b": 0})
    assert RuleClassifier().fit(X, list("pqpq")).predict(X).tolist() == list("pqpq")


@pytest.mark.parametrize(
    "y",
    [
        np.array(["2026-01-01", "2026-01-02"], "datetime64[D]"),
        np.array([10**17, 10**17 + 1]),
        np.array([10**12 - 2, 10**12 - 1]),
        pd.Series(["p", "q"], name=" "),
    ],
    ids=["dates", "long", "nearly long", "nameless"],
)
def test_awkward_classes(y):
    model = RuleClassifier().fit([["u"], ["v"]], y)
    assert (model.predict([["u"], ["v"]]) == y).all()
    assert zhice.parse(model.text_).decide({"x0": "u"}) == model.base_.decide({"x0": "u"})
