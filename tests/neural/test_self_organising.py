import numpy as np
import pytest

from zhice import neural
from zhice.neural import KohonenMap, train_layer
from zhice.neural.maps import _PRESENT, _averaged

SQUARE = np.random.default_rng(0).random((400, 2))


def test_activations():
    names = "threshold", "linear", "saturating", "sigmoid", "tanh", "gaussian"
    found = [neural.Neuron([1, 2], 1, name)([1, 1]) for name in names]
    assert found == pytest.approx([1, 2, 1, 0.880797, 0.964028, 0.0183156], rel=1e-5)


def test_learning_rules():
    rows = np.random.default_rng(0).normal(size=(300, 2)) @ [[0.8, 0.6], [-0.15, 0.2]]
    assert train_layer([1, 0], rows, "oja", rate=0.02) == pytest.approx([0.8, 0.6], abs=0.05)
    assert train_layer([0, 0], rows, "error", rows @ [2, -1], epochs=5) == pytest.approx(
        [2, -1], abs=0.01
    )
    found = train_layer([[0, 0], [5, 5]], [[1, 0], [6, 7]], "competitive", rate=0.5)
    assert found.tolist() == [[0.5, 0], [5.5, 6]]
    with pytest.raises(neural.TrainingError, match="diverged"):
        train_layer([1, 0], rows, "hebb", rate=1, epochs=10)


def test_lateral_feedback_forms_one_bubble():
    stimulus = 0.3 * np.sin(np.linspace(0, np.pi, 41)) ** 2
    assert neural.bubble(stimulus, feedback=0) == pytest.approx(stimulus)
    on = np.flatnonzero((activity := neural.bubble(stimulus)) > 0.01)
    assert activity[20] > 0.99 and on.mean() == 20 and len(on) == np.ptp(on) + 1 < 15
    sheet = neural.bubble(np.outer(stimulus, stimulus) / 0.3)
    assert sheet[20, 20] > 0.99 and (sheet > 0.01).mean() < 0.2


def test_map_updates_match_the_formulas():
    X, places = SQUARE[:30].astype("f"), np.indices((3, 4)).reshape(2, -1).T
    near = np.exp(-((places[:, None] - places) ** 2).sum(axis=2) / (2 * 1.5**2))
    start = SQUARE[-12:].astype("f")
    pulls, units = near[((X[:, None] - start) ** 2).sum(axis=2).argmin(axis=1)].T, start.copy()
    means = pulls @ X / pulls.sum(axis=1)[:, None]
    assert _averaged(X, start, (3, 4), 1.5) == pytest.approx(means, abs=1e-5)
    for x in X:
        units += 0.3 * near[((x - units) ** 2).sum(axis=1).argmin()][:, None] * (x - units)
    for present in (_PRESENT.python, _PRESENT.compiled):
        weights = start.T.copy()
        present(X, np.arange(30), weights, 3, 4, np.full(30, 1.5), np.full(30, 0.3))
        assert pytest.approx(weights, abs=1e-5) == units.T


@pytest.mark.parametrize("mode", ["online", "batch"])
def test_maps_unfold(mode):
    line = KohonenMap((10,), mode=mode).fit(SQUARE[:, :1] + 1e9)
    assert abs(np.sign(np.diff(line.weights_.ravel())).sum()) == 9
    sheet = KohonenMap((6, 8), mode=mode).fit(SQUARE)
    assert sheet.topographic_error(SQUARE) < 0.03 and sheet.quantization_error(SQUARE) < 0.07
    assert "<svg" in sheet.draw(SQUARE).to_svg()
    ridge = KohonenMap((9,), mode=mode).fit(np.r_[SQUARE, SQUARE + 10]).u_matrix()
    assert ridge.argmax() in (3, 4, 5)


def test_errors_match_their_definitions():
    X = np.random.default_rng(0).random((200, 5))
    som = KohonenMap((5, 4)).fit(X)
    distances = np.linalg.norm(X[:, None] - som.weights_.reshape(20, 5), axis=2)
    two = np.array([[divmod(unit, 4) for unit in row.argsort()[:2]] for row in distances])
    assert som.transform(X) == pytest.approx(distances) and (som.locate(X) == two[:, 0]).all()
    assert som.quantization_error(X) == pytest.approx(distances.min(axis=1).mean())
    assert som.topographic_error(X) == np.mean([abs(a - b).max() > 1 for a, b in two]) > 0


@pytest.mark.parametrize("vigilance", [0, 0.3, 0.7, 1])
def test_art_is_stable_and_vigilant(vigilance):
    X = np.random.default_rng(0).random((60, 12)) < 0.5
    art = neural.ART1(vigilance).fit(X)
    kept = art.prototypes_[art.labels_]
    assert (art.predict(X) == art.labels_).all() and (kept <= X).all()
    assert (kept.sum(axis=1) >= vigilance * X.sum(axis=1) - 1e-9).all()
    assert art.predict(np.zeros((1, 12))).tolist() == [-1]
