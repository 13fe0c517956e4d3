import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import zhice
from zhice.errors import ZhiceError
from zhice.learn import distil
from zhice.neural import Perceptron, RBFClassifier, RBFRegressor


def test_fidelity_is_that_of_the_written_base():
    X, y = load_iris(return_X_y=True, as_frame=True)
    network = RBFClassifier().fit(X, y)
    found = distil(network, X, "c45", made_up=200, target="kind")
    assert found.held_out and found.rows == 38 and found.fidelity > 0.88
    decided = zhice.parse(found.text).decide_table(X)["kind"]
    assert np.mean(decided == network.predict(X)) > 0.92
    assert distil(network, X, "c45", made_up=0, max_rules=2).fidelity < 0.8


def test_bare_rows_take_the_names_that_the_network_learned():
    X = pd.DataFrame({"负荷": np.arange(40.0)})
    found = distil(RBFClassifier().fit(X, X["负荷"] > 19), X.to_numpy(), "c45", made_up=0)
    assert found.base.decide({"负荷": 35}) == {"answer": True}


def test_rules_follow_the_network_on_yes_or_no_columns():
    X = pd.DataFrame({"a": [False, False, True, True], "b": [False, True, False, True]})
    found = distil(Perceptron().fit(X, ["off", "off", "off", "on"]), X, "id3", made_up=20)
    assert found.fidelity == 1 and "4 rows that they were learned from" in str(found)
    assert found.base.decide({"a": True, "b": True}) == {"answer": "on"}


def test_a_regressors_answers_become_bands():
    X = np.linspace(0, 10, 100)[:, None]
    network = RBFRegressor().fit(X, 10 * X[:, 0])
    found = distil(network, X, "c45", made_up=0, names=["load"], bands=2)
    assert found.fidelity > 0.9 and found.base.decide({"load": 9})["answer"].startswith("over")
    with pytest.raises(ZhiceError, match="one for each column"):
        distil(network, X, names=["a", "b"])
