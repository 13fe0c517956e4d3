"""Back-propagation beside scikit-learn, and Kohonen maps beside MiniSom."""

import warnings

import numpy as np

from benchmarks.harness import Report, side_by_side
from zhice import neural


def _digits():
    """The 1,797 digits, and ten times as many: each moved by up to a pixel, with noise.

    Yields the images, their labels and a mask of a quarter, which holds all copies of a digit.
    """
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    X, random = (X / 16).astype(np.float32), np.random.default_rng(0)
    held = random.random(len(X)) < 0.25
    yield X, y, held
    moves = [(0, 0), *((down, across) for down in (-1, 0, 1) for across in (-1, 0, 1))]
    moved = np.vstack([np.roll(X.reshape(-1, 8, 8), move, (1, 2)) for move in moves])
    noisy = moved.reshape(-1, 64) + random.normal(0, 0.05, (len(moved), 64))
    yield noisy.astype(np.float32), np.tile(y, 10), np.tile(held, 10)


def _backprop(report, X, y, held, hidden, activation, batch):
    from sklearn.neural_network import MLPClassifier

    epochs, rows, labels = 40 if len(X) < 2000 else 10, X[~held], y[~held]
    ours = neural.BackpropClassifier(hidden, activation=activation, batch_size=batch, epochs=epochs)
    ours.set_params(rate=0.1, standardize=False)  # The peer's rate, and the peer's inputs.
    same = {"batch_size": batch, "max_iter": epochs, "n_iter_no_change": epochs, "random_state": 0}
    # Plain momentum is the peer's cheapest step.
    quick = {"solver": "sgd", "nesterovs_momentum": False, "learning_rate_init": 0.1}
    theirs = MLPClassifier(hidden, activation, **same, **quick)
    runners = {"": lambda: ours.fit(rows, labels), "MLP": lambda: theirs.fit(rows, labels)}
    with warnings.catch_warnings(action="ignore"):
        times = side_by_side(runners, 4)
    mine, peer = (model.score(X[held], y[held]) for model in (ours, theirs))
    assert ours.n_iter_ == theirs.n_iter_ and theirs.coefs_[0].dtype == np.float32
    assert mine > peer - 0.015, (mine, peer)
    job = f"{len(X):,} digits, {hidden} {activation}, batch {batch}: {mine:.1%} to {peer:.1%} right"
    report.faster(job, times.pop(""), times, 3)


def backprop(report: Report) -> None:
    cases = [((64,), "relu", 32), ((64,), "relu", 200), ((64,), "tanh", 32)]
    for data in _digits():
        for case in [*cases, ((128, 64), "relu", 32), ((128, 64), "relu", 200)]:
            _backprop(report, *data, *case)


def _map(report, X, side, mode):
    from minisom import MiniSom

    epochs, peers = 10 if len(X) < 2000 or mode == "batch" else 2, []
    ours = neural.KohonenMap((side, side), mode=mode, epochs=epochs, radius=3, final_radius=1)

    def theirs():
        rate = 1 if mode == "batch" else 0.5
        peers.append(som := MiniSom(side, side, 64, sigma=3, learning_rate=rate, random_seed=0))
        som.random_weights_init(X)
        if mode == "batch":
            som.train_batch_offline(X, epochs)
        else:
            som.train(X, epochs * len(X), random_order=True)

    ours.fit(X)
    times = side_by_side({"": lambda: ours.fit(X), "MiniSom": theirs}, 2 if len(X) < 2000 else 1)
    (q, t), (peer_q, peer_t) = (
        (som.quantization_error(X), som.topographic_error(X)) for som in (ours, peers[0])
    )
    assert q < 1.02 * peer_q and t < peer_t + 0.02, (q, peer_q, t, peer_t)
    errors = f"quantisation {q:.2f} to {peer_q:.2f}, topographic {t:.1%} to {peer_t:.1%}"
    report.faster(f"{len(X):,} digits, {side}×{side} {mode}: {errors}", times.pop(""), times, 15)


def maps(report: Report) -> None:
    for X, _, _ in _digits():
        for side in (10, 20) if len(X) < 2000 else (10,):
            for mode in ("online", "batch"):
                _map(report, X, side, mode)


JOBS = [backprop, maps]
