import json
import random
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

from zhice.errors import ZhiceError
from zhice.optimize import (
    METHODS,
    Choice,
    Constraint,
    Integer,
    Linear,
    Optimizer,
    Permutation,
    Stop,
    maximize,
    minimize,
)

BOX = [(-5, 5)] * 4
every_method = pytest.mark.parametrize("method", METHODS)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def bowl(x):
    return ((x - 1) ** 2).sum(axis=-1)


class Recorder:
    """An objective that keeps its points, and raises once it has seen `most`."""

    def __init__(self, f=bowl, most=None, error=None):
        self.f, self.most, self.error, self.points = f, most, error, []

    def __call__(self, x):
        if len(self.points) == self.most:
            raise self.error
        self.points += list(np.atleast_2d(x).copy())
        return self.f(x)


def same(a, b):
    return a.history == b.history and list(a.x) == list(b.x) and a.evaluations == b.evaluations


@every_method
def test_defaults_find_the_minimum(method):
    found = minimize(bowl, BOX, method, budget=6000, seed=1, vectorized=True)
    assert found.fun == bowl(found.x) < 1e-4
    assert (found.evaluations, found.stop, found.feasible) == (6000, Stop.COUNT, True)


def test_cmaes_learns_a_rotated_narrow_valley():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(8, 8)))[0]

    def valley(x):
        return ((x - 1) @ turn) ** 2 @ np.logspace(0, 6, 8)

    found = minimize(valley, [(-5, 5)] * 8, "cmaes", target=1e-9, seed=1, vectorized=True)
    assert found.stop is Stop.FOUND and found.evaluations < 5000


@every_method
@pytest.mark.parametrize("budget", [1, 7, 501])
def test_no_point_is_out_of_bounds_or_past_the_budget(method, budget):
    bounds, f = [(0.1, 0.3), (-1e9, 1e-9), (2, 2), Integer(-3, 3)], Recorder(lambda x: -x.sum(1))
    minimize(f, bounds, method, budget=budget, seed=2, vectorized=True)
    points = np.array(f.points)
    assert len(points) == budget and not (points[:, 3] % 1).any()
    assert (points >= [0.1, -1e9, 2, -3]).all() and (points <= [0.3, 1e-9, 2, 3]).all()


@every_method
def test_a_seed_fixes_the_run_and_no_global_state_is_touched(method):
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    first = minimize(bowl, BOX, method, budget=300)
    assert same(first, minimize(bowl, BOX, method, budget=300, seed=first.seed, vectorized=True))
    assert not same(first, minimize(bowl, BOX, method, budget=300, seed=first.seed + 1))
    assert before == (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
    )


def test_a_seed_gives_the_same_run_in_another_process_which_needs_no_compiler():
    run = "[minimize(sum, [(0, 1)] * 3, m, budget=200, seed=5).fun for m in METHODS]"
    code = f"from zhice.optimize import *; import sys; print({run}, 'numba' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed == f"{eval(run)} False\n"


@every_method
@pytest.mark.parametrize("bounds", [BOX, Permutation(6)])
def test_a_resumed_run_equals_an_unbroken_one(method, bounds, tmp_path):
    def f(x):
        return bowl(x * np.arange(len(x)))

    settings = {"budget": 700, "seed": 3, "checkpoint": tmp_path / "run"}
    stopped = minimize(Recorder(f, 333, KeyboardInterrupt), bounds, method, **settings)
    assert (stopped.stop, stopped.evaluations) == (Stop.INTERRUPTED, 333)
    resumed = minimize(rest := Recorder(f), bounds, method, **settings)
    assert same(resumed, minimize(whole := Recorder(f), bounds, method, budget=700, seed=3))
    assert np.array_equal(rest.points, whole.points[333:])


def test_a_checkpoint_is_checked_and_a_stranger_is_never_replaced(tmp_path):
    path = tmp_path / "run"
    minimize(bowl, BOX, budget=50, checkpoint=path)
    assert minimize(bowl, BOX, budget=90, checkpoint=path).evaluations == 90
    with pytest.raises(ZhiceError, match="other bounds"):
        minimize(bowl, [(-5, 6)] * 4, checkpoint=path)
    header = json.loads(np.load(path, allow_pickle=False)["header"].item())
    np.savez(newer := tmp_path / "new.npz", header=json.dumps(header | {"version": 2}))
    with pytest.raises(ZhiceError, match="version 2"):
        minimize(bowl, BOX, checkpoint=newer)
    for damaged in (path.read_bytes()[:200], b"my notes", b""):
        path.write_bytes(damaged)
        with pytest.raises(ZhiceError, match="not a checkpoint"):
            minimize(bowl, BOX, checkpoint=path)
        assert path.read_bytes() == damaged
    with pytest.raises(ZhiceError, match="cannot write"):
        minimize(Recorder(most=0, error=AssertionError), BOX, checkpoint=tmp_path / "no" / "run")


@every_method
def test_nan_never_wins(method):
    def holed(x):
        return np.where(x[:, 0] < 2, np.nan, np.where(x[:, 1] < -3, np.inf, bowl(x)))

    assert 1 <= minimize(holed, BOX, method, budget=3000, seed=1, vectorized=True).fun < 1.5
    nothing = maximize(lambda x: np.nan, BOX, method, budget=200)
    assert nothing.x is None and not nothing.feasible and "no point" in str(nothing)


def test_an_objective_that_raises_leaves_the_best_so_far():
    with pytest.raises(ZeroDivisionError) as caught:
        minimize(f := Recorder(most=45, error=ZeroDivisionError()), BOX, seed=1)
    assert caught.value.result.fun == min(map(bowl, f.points))
    assert caught.value.result.evaluations == 45


def test_an_objective_may_change_its_argument():
    def careless(x):
        x -= 1
        return x @ x

    assert minimize(careless, BOX, "cmaes", budget=1000, seed=1).x == pytest.approx(1, abs=1e-3)


def test_each_way_of_stopping():
    assert maximize(lambda x: -bowl(x), BOX, target=-0.01, seed=1).stop is Stop.FOUND
    flat = minimize(lambda x: 1, BOX, patience=200, population=10)
    assert (flat.stop, flat.evaluations) == (Stop.STAGNANT, 210)
    assert minimize(bowl, BOX, "pso", diversity=1e-3, seed=1).stop is Stop.CONVERGED
    slow = minimize(lambda x: time.sleep(0.03) or 0, BOX, seconds=0.01)
    assert slow.stop is Stop.TIME and slow.evaluations <= 2


@every_method
def test_linear_equalities_hold_at_every_point(method):
    sums = Linear([[1, 1, 1, 1], [1, -1, 0, 0], [2, 0, 1, 1]], [1, 0, 1], [1, 0, 1])
    f = Recorder(lambda x: ((x - [0.5, 0.3, 0.4, -1]) ** 2).sum(1))
    found = minimize(
        f, [(0, 1)] * 4, method, constraints=sums, budget=2000, seed=1, vectorized=True
    )
    points = np.array(f.points)
    assert np.abs(points @ np.transpose(sums.matrix) - sums.low).max() < 1e-9 and points.min() >= 0
    assert found.x == pytest.approx([1 / 3, 1 / 3, 1 / 3, 0], abs=0.02)


def test_equalities_that_leave_one_point():
    found = minimize(sum, [(0, 9)] * 2, constraints=Linear([[1, 1], [1, -1]], [5, 1], [5, 1]))
    assert found.x == pytest.approx([3, 2]) and found.evaluations == 1
    corner = minimize(sum, [(0, 1)] * 3, constraints=Linear([1, 1, 1], 3, 3), budget=50)
    assert corner.feasible and corner.x == pytest.approx(1)


def test_curved_constraints_are_met():
    circle = Constraint(lambda x: (x * x).sum(1), 2, 2)
    limits = [circle, lambda x: -0.5 - x[:, 0]]
    found = minimize(
        lambda x: x.sum(1), BOX[:2], constraints=limits, budget=4000, seed=1, vectorized=True
    )
    assert found.feasible and found.x == pytest.approx([-0.5, -(1.75**0.5)], abs=1e-3)


def test_scipy_bounds_and_constraints_are_understood(peer):
    scipy = peer("scipy.optimize")
    limits = [scipy.LinearConstraint([1, 1], ub=1), scipy.NonlinearConstraint(min, 0.4, 9)]
    found = minimize(bowl, scipy.Bounds([0, 0], 5), constraints=limits, budget=2000, seed=1)
    assert found.x == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("limit", [lambda x: 7 - x[0], Linear([1, 0, 0, 0], 7, 7)])
def test_an_infeasible_result_says_so(limit):
    found = minimize(bowl, BOX, constraints=[limit], target=1e9, budget=1500, seed=1)
    assert not found.feasible and found.violation == pytest.approx(2, abs=0.01)
    assert "INFEASIBLE" in str(found) and found.stop is Stop.COUNT


@every_method
def test_mixed_variables(method):
    def f(x):
        assert type(x[1]) is int and sorted(x[3:]) == [0, 1, 2]
        return abs(x[0] - 0.5) + abs(x[1] - 7) + (x[2] != ("b", 2)) + (list(x[3:]) != [2, 0, 1])

    bounds = [(0, 1), Integer(0, 9), Choice(["a", ("b", 2), None]), Permutation(3)]
    assert minimize(f, bounds, method, budget=4000, target=0.05, seed=1).stop is Stop.FOUND
    guess = [0.5, 7, ("b", 2), 2, 0, 1]
    assert minimize(f, bounds, method, budget=1, x0=guess).fun == 0


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "de", "strategy": "rand", "scale": 0.5, "crossover_rate": 0.9, "population": 20},
        {"method": "de", "strategy": "best", "crossover_rate": 0},
        {"method": "es", "population": 1},
        {"method": "es", "plus": True, "mixed": 1},
        {"method": "ep", "mutation": "cauchy"},
        {"method": "pso", "topology": "star"},
        {"method": "pso", "topology": "ring", "inertia": 0.6},
        {"method": "anneal", "temperature": 5, "cooling": 0.97},
    ],
)
def test_variants(settings):
    assert (
        minimize(bowl, BOX, budget=5000, target=0.01, seed=1, vectorized=True, **settings).fun
        < 0.01
    )


@pytest.mark.parametrize("vectorized", [False, True])
def test_executors_give_the_same_run(vectorized):
    settings = {"budget": 200, "target": 2, "seed": 1, "vectorized": vectorized}
    with ThreadPoolExecutor(2) as threads:
        assert same(
            minimize(bowl, BOX, executor=threads, **settings), minimize(bowl, BOX, **settings)
        )


def test_processes_and_dask_give_the_same_run(peer):
    settings = {"f": np.linalg.norm, "bounds": BOX, "budget": 30, "seed": 1}
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        assert same(minimize(executor=processes, **settings), minimize(**settings))
    local = {"processes": False, "dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    local |= {"protocol": "tcp", "worker_dashboard_address": "127.0.0.1:0"}
    with peer("distributed").Client(n_workers=1, **local) as dask:
        assert same(minimize(executor=dask.get_executor(), **settings), minimize(**settings))


def test_asking_twice_gives_the_same_points_and_values_may_come_in_parts():
    run = Optimizer(BOX, budget=100, seed=1)
    assert np.array_equal(run.ask(), run.ask())
    while not run.stop:
        run.tell(bowl(run.ask()[:3]))
    assert same(run.result, minimize(bowl, BOX, budget=100, seed=1)) and not len(run.ask())


def test_history_steps_progress_and_plot():
    steps, shares = [], []
    found = minimize(bowl, BOX, budget=900, seed=1, observe=steps.append, progress=shares.append)
    values = [record.value for record in found.history]
    assert values == sorted(values, reverse=True) and values[-1] == found.fun
    assert shares == sorted(shares) and shares[-1] == 1 and "900 evaluations" in steps[-1].text
    assert found.plot().lines[0].x[-1] == 900 and "after" in str(found.explain())
    assert same(found, minimize(bowl, BOX, budget=900, seed=1, progress=True))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": []}, "empty"),
        ({"bounds": (0, 1)}, r"bounds\[0\] is 0; each variable"),
        ({"bounds": [(0, 1), (3, 2)]}, r"bounds\[1\].*lower one first"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"bounds": [Integer(0.5, 2)]}, "whole"),
        ({"method": "cma-es"}, "did you mean 'cmaes'"),
        ({"populaton": 9}, "did you mean 'population'"),
        ({"budget": 0}, "budget must be"),
        ({"seed": -1}, "seed must be"),
        ({"x0": [9, 0, 0, 0]}, "x0"),
        ({"f": lambda x: None}, "must give numbers"),
        ({"f": lambda x: x}, "shape"),
        ({"f": lambda x: x.sum(), "vectorized": True}, "shape"),
        ({"constraints": [lambda x: x[0] > 0]}, "true or false"),
        ({"constraints": {"type": "eq"}}, "a constraint is"),
        ({"constraints": Linear([1, 2], 0, 0)}, "4 coefficients"),
        ({"method": "ga", "crossover": "order"}, "real encoding has no crossover"),
        ({"method": "ga", "encoding": "symbol"}, "Integer or Choice"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(ZhiceError, match=message):
        minimize(**{"f": bowl, "bounds": BOX, **settings})


@every_method
def test_a_linear_equality_over_whole_and_real_variables_is_met(method):
    bounds, total = [(0, 10), Integer(0, 10), (0, 1)], Linear([1, 1, 1], 7.3, 7.3)
    found = minimize(lambda x: x @ x, bounds, method, constraints=total, budget=1500, seed=3)
    assert found.feasible and found.x.sum() == pytest.approx(7.3, abs=1e-9)
    assert found.fun == pytest.approx(3.3**2 + 3**2 + 1, abs=0.05)


def test_huge_values_keep_their_order():
    found = minimize(lambda x: np.exp(500 + 200 * x[0]), [(0, 1)], budget=600, target=1e201, seed=1)
    assert found.x[0] < 1e-3 and found.stop is not Stop.FOUND


@pytest.mark.parametrize(
    ("constraint", "message"),
    [(lambda x: "no", "gave text"), (Constraint(lambda x: x, [0, 0], 1), "4 values for 2 ends")],
)
def test_a_constraint_that_gives_the_wrong_thing_is_named(constraint, message):
    with pytest.raises(ZhiceError, match=message):
        minimize(lambda x: x @ x, BOX, constraints=constraint)
