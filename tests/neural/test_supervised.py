import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_digits, load_iris, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from zhice import neural
from zhice.errors import ZhiceError
from zhice.neural import BackpropClassifier, BackpropRegressor, Perceptron, TrainingError
from zhice.neural.descent import DESCEND, HIDDEN

BITS = [[0, 0], [0, 1], [1, 0], [1, 1]]
IRIS = load_iris(return_X_y=True)
ESTIMATORS = [
    BackpropClassifier((16,), epochs=40),
    BackpropRegressor((16,), epochs=40),
    Perceptron(pocket=True, epochs=50),
    neural.Adaline(),
    neural.RBFClassifier(),
    neural.RBFRegressor(),
    neural.KohonenMap((3, 4), epochs=5),
    neural.KohonenMap((6,), mode="online", epochs=5),
    neural.ART1(binarize=0),
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_scikit_learns_checks(estimator):
    check_estimator(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_saved_estimators_predict_the_same(estimator, tmp_path):
    X = pd.DataFrame(IRIS[0] - 3, columns=["长", "b", "c", "d"])
    y = IRIS[1] if "Regressor" in str(estimator) else pd.Series(IRIS[1]).map("类{}".format)
    steps = []
    estimator.fit(X[::5], y[::5], observe=steps.append).save(path := tmp_path / "network")
    loaded = neural.load(path)
    assert steps and (loaded.predict(X) == estimator.predict(X)).all()
    assert loaded.get_params() == estimator.get_params()
    assert loaded.plot().to_svg() == estimator.plot().to_svg()


def test_bad_files_are_named(tmp_path, monkeypatch):
    neural.Neuron([1, 2]).save(path := tmp_path / "n.npz")
    with monkeypatch.context() as patch, pytest.raises(ZhiceError, match="format version 1"):
        patch.setattr("zhice.neural.saving.VERSION", 0)
        neural.load(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ZhiceError, match="damaged"):
        neural.load(path)
    np.savez(path, header=np.array([{}]))
    with pytest.raises(ZhiceError, match="not a saved network"):
        neural.load(path)
    with pytest.raises(ZhiceError, match="cannot read"):
        neural.load(tmp_path / "absent")
    with pytest.raises(NotFittedError):
        Perceptron().save(path)


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    neural.Neuron([1, 2], 3).save(path := tmp_path / "n.npz")
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 65]) + whole[at + 1 :])
        with suppress(ZhiceError):
            loaded = neural.load(path)
            assert (*loaded.weights, loaded.threshold) == (1, 2, 3)


def test_only_estimators_need_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; from zhice import neural as n;"
    code += "n.Hopfield([[1, 0]]); n.BoltzmannMachine; n.hopfield_tour; n.Adaline"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert said.endswith("install Zhice with its [learn] extra\n")


def test_the_perceptron_follows_the_worked_example():
    steps = []
    network = Perceptron(weights=[0.5, 0.7], threshold=0.6, rate=0.4)
    network.fit(BITS, [0, 0, 0, 1], observe=steps.append)
    assert [step.text.partition("weights ")[2] for step in steps] == [
        "(0.5, 0.3), threshold 1",
        "(0.9, 0.7), threshold 0.6",
        "(0.9, 0.3), threshold 1",
    ]
    with pytest.raises(TrainingError, match="is not linearly separable"):
        network.fit(BITS, [0, 1, 1, 0])
    with pytest.raises(NotFittedError):
        network.predict(BITS)
    with pytest.raises(TrainingError, match="it is linearly separable"):
        Perceptron(epochs=3).fit([[1000], [1001]], [0, 1])


def test_adaline_nears_least_squares():
    X, y = IRIS[0][50:, 2:], IRIS[1][50:]
    exact = np.linalg.lstsq(np.c_[X, -np.ones(100)], 2 * y - 3)[0]
    found = neural.Adaline(epochs=200).fit(X, y)
    assert [*found.weights_[0], *found.thresholds_] == pytest.approx(exact, rel=0.03)


@pytest.mark.parametrize("activation", HIDDEN)
@pytest.mark.parametrize("kind", [BackpropClassifier, BackpropRegressor])
def test_gradients_match_finite_differences(kind, activation):
    random, sizes, network = np.random.default_rng(1), [3, 5, 4, 3], kind(activation=activation)
    X, targets = random.normal(size=(7, 3)), np.eye(3)[random.integers(3, size=7)]
    state = network._start(sizes, random)
    layers = np.arange(7), 7, np.array(sizes), HIDDEN.index(activation), network._softmax

    def loss():
        out = network._forward(X)
        if network._softmax:
            return (np.log(np.exp(out).sum(axis=1)) - (out * targets).sum(axis=1)).sum()
        return ((out - targets) ** 2).sum() / 2

    slopes = []
    for at, weight in enumerate(state[0].copy()):
        state[0, at] = high = weight + 1e-5
        above = loss()
        state[0, at] = low = weight - 1e-5
        slopes.append((above - loss()) / (high - low))
        state[0, at] = weight
    for descend in (DESCEND.python, DESCEND.compiled):
        found = descend(X.astype("f"), targets.astype("f"), *layers, state, np.zeros(3, "f"))
        assert found == pytest.approx(loss(), rel=1e-4)
        assert state[2] == pytest.approx(slopes, abs=1e-4)


@pytest.mark.parametrize("settings", [{}, {"batch_size": 1}, {"batch_size": None}, {"rate": 50}])
def test_backprop_learns_whatever_the_units(settings):
    X, y = make_moons(400, noise=0.1, random_state=0)
    X = X * [1e6, 1e-3] + 5
    assert BackpropClassifier(**settings).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.95


def test_the_default_regressor_suits_noisy_and_exact_data():
    X, y = load_diabetes(return_X_y=True)
    line = LinearRegression().fit(X[:330], y[:330]).score(X[330:], y[330:])
    assert BackpropRegressor().fit(X[:330], y[:330]).score(X[330:], y[330:]) > line - 0.05
    x = np.linspace(-3, 3, 80)[:, None]
    exact = BackpropRegressor().fit(x[::2], np.sin(x[::2]))
    assert exact.score(x, np.sin(x)) > 0.99
    assert BackpropRegressor(decay=0, epochs=5).fit(X, y).decay_ == 0


def test_noise_is_fitted_as_its_mean():
    X, y = np.split(np.random.default_rng(0).normal(size=(600, 6)), [5], axis=1)
    assert abs(BackpropRegressor().fit(X[:300], y[:300]).score(X[300:], y[300:])) < 0.1


def test_early_stopping_keeps_the_best_epoch():
    X, y = load_digits(return_X_y=True)
    stopped = BackpropClassifier(early_stopping=True, patience=4).fit(X[:400], y[:400])
    best = int(np.argmin(stopped.validation_curve_)) + 1
    assert stopped.n_iter_ == best + 4
    short = BackpropClassifier(early_stopping=True, epochs=best).fit(X[:400], y[:400])
    assert (short.weights_[0] == stopped.weights_[0]).all()


@pytest.mark.parametrize(
    "network",
    [
        neural.Adaline(rate=5),
        BackpropRegressor(rate=5, adaptive=False),
        BackpropClassifier(rate=1e4, epochs=3),
        BackpropClassifier((4, 4, 4), rate=50),
        BackpropRegressor((8, 8), rate=0.7, adaptive=False, decay=3e-4),
    ],
    ids=str,
)
def test_divergence_is_no_fit(network):
    with pytest.raises(TrainingError, match="diverged"):
        network.fit(*IRIS)
    assert not hasattr(network, "weights_")


@pytest.mark.parametrize("clustering", ["kmeans", "fuzzy", "lbg", "index"])
def test_radial_networks(clustering):
    x = np.linspace(0, 6000, 200)[:, None]
    curve = neural.RBFRegressor(12, clustering=clustering).fit(x[::2], np.sin(x[::2] / 500))
    assert abs(curve.predict(x) - np.sin(x / 500)).max() < 0.05 and len(curve.centres_) == 12
    xor = neural.RBFClassifier(clustering=clustering, index=[1, 2]).fit(BITS * 3, [0, 1, 1, 0] * 3)
    assert xor.predict(BITS).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("seed", range(3))
def test_the_ridge_is_the_best_by_leaving_each_row_out(seed):
    random, ridges = np.random.default_rng(seed), np.logspace(-8, -1, 8)
    X = random.uniform(-3, 3, (440, 2))
    rows, y = X[:40], X[:40, 0] + random.normal(0, 0.5, 40)
    network, least = (neural.RBFRegressor(ridge=r).fit(rows, y) for r in (None, ridges[0]))
    hidden, wanted = network._hidden(rows), (y - y.mean()) / y.std()

    def error(ridge):
        line = Ridge(ridge * 40, fit_intercept=False)
        return ((cross_val_predict(line, hidden, wanted, cv=40) - wanted) ** 2).sum()

    assert network.ridge_ == min(ridges, key=error)
    assert network.score(X[40:], X[40:, 0]) > least.score(X[40:], X[40:, 0])


@pytest.mark.parametrize(
    ("network", "X", "message"),
    [
        (neural.Adaline(), [[0, 1], [np.nan, 1]], r"X\[1, 0\] is NaN"),
        (neural.ART1(), [[0, 1], [1, 2]], r"X\[1, 1\] is 2; patterns must be binary"),
        (BackpropClassifier((0,)), BITS[:2], "hidden must be a whole number"),
        (BackpropClassifier(activation="step"), BITS[:2], "relu, tanh or sigmoid"),
        (BackpropClassifier(), BITS, "inconsistent numbers"),
        (BackpropClassifier(random_state=-1), BITS[:2], "seed must be a whole number"),
        (Perceptron(weights=[1]), BITS[:2], "weights has the shape"),
        (neural.KohonenMap((2, 2, 2)), BITS, "shape must be"),
    ],
)
def test_bad_input(network, X, message):
    with pytest.raises(ZhiceError, match=message):
        network.fit(X, [0, 1])
