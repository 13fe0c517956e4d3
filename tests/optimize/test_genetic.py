import numpy as np
import pytest

from zhice.optimize import Integer, Permutation, Schema, maximize, minimize, selection, variation
from zhice.optimize.encodings import ENCODINGS
from zhice.optimize.space import Space

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("fitness", "expected"),
    [
        ([1, 3], [0.25, 0.75]),
        ([-5, -4, -2], [0, 0.25, 0.75]),
        ([-1, 0, 2], [0, 0.25, 0.75]),
        ([-3, -3], [0.5, 0.5]),
        ([0, 0], [0.5, 0.5]),
        ([np.nan, -2, -np.inf, -2], [0, 0.5, 0, 0.5]),
        ([-1e308, 1e308, 1e308], [0, 0.5, 0.5]),
    ],
)
@pytest.mark.parametrize("select", [selection.roulette, selection.pool])
def test_roulette_draws_in_proportion(select, fitness, expected, rng):
    drawn = np.bincount(select(np.array(fitness, float), 8000, rng), minlength=len(fitness))
    assert drawn / 8000 == pytest.approx(expected, abs=0.02)
    assert not drawn[np.equal(expected, 0)].any()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rank", [0.1, 0.2, 0.3, 0.4]),
        ("tournament", [1 / 16, 3 / 16, 5 / 16, 7 / 16]),
        ("greedy", [0.2 / 8, 0.4 / 8, 1 / 8, 0.8]),
    ],
)
def test_other_selections(name, expected, rng):
    drawn = selection.SELECTIONS[name](np.array([1.0, 2, 5, 8]), 8000, rng)
    assert np.bincount(drawn) / 8000 == pytest.approx(expected, abs=0.02)


def test_scalings():
    assert selection.linear(np.array([4.0, 4, 4, 8]), 2) == pytest.approx([10 / 3] * 3 + [10])
    assert selection.linear(np.array([1.0, 9, 10, 10]), 2).min() == pytest.approx(0)
    assert selection.power(np.array([2.0, 3]), 2).tolist() == [4, 9]
    assert selection.exponential(np.array([0.0, 2]), 1) == pytest.approx([np.exp(-2), 1])


@pytest.mark.parametrize(("name", "cuts"), [("one-point", 1), ("two-point", 2), ("multi-point", 4)])
def test_cutting_crossovers(name, cuts, rng):
    one, other = variation.CROSSOVERS[name](np.zeros((50, 9)), np.ones((50, 9)), rng)
    assert (one + other == 1).all() and (np.abs(np.diff(one)).sum(axis=1) == cuts).all()


def test_mixing_crossovers(rng):
    a, b = np.zeros((200, 9)), np.ones((200, 9))
    assert (sum(variation.uniform(a, b, rng)) == 1).all()
    assert set(sum(variation.discrete(a, b, rng)).flat) == {0, 1, 2}
    mean, _ = variation.arithmetic(a, b, rng)
    assert not np.ptp(mean, axis=1).any() and 0 <= mean.min() < mean.max() <= 1
    assert np.ptp(variation.blend(a, b, rng)[0]) == pytest.approx(2, abs=0.02)


def test_permutation_operators_against_lists(rng):
    plain, rows = list(range(6)), np.tile(np.arange(6), (300, 1))
    pairs = [(i, j) for i in range(6) for j in range(6) if i != j]

    def moved(i, j):
        rest = plain[:i] + plain[i + 1 :]
        return *rest[:j], i, *rest[j:]

    def crossed(i, j):
        rest = [gene for gene in plain[::-1] if not i <= gene <= j]
        return *rest[:i], *plain[i : j + 1], *rest[i:]

    def found(children):
        return set(map(tuple, children.tolist()))

    swapped = {tuple({i: j, j: i}.get(k, k) for k in plain) for i, j in pairs}
    turned = {(*plain[:i], *plain[i : j + 1][::-1], *plain[j + 1 :]) for i, j in pairs if i < j}
    assert found(variation.swap(rows, rng)) == swapped
    assert found(variation.invert(rows, rng)) == turned
    assert found(variation.shift(rows, rng)) == {moved(i, j) for i, j in pairs}
    children, _ = variation.order(rows, rows[:, ::-1], rng)
    assert found(children) == {crossed(i, j) for i, j in pairs if i < j}


@pytest.mark.parametrize("name", ["binary", "gray", "symbol"])
@pytest.mark.parametrize("high", [0, 4, 31, 100])
def test_encodings_keep_every_whole_value(name, high):
    space, values = Space([Integer(0, high)]), np.arange(high + 1)[:, None]
    code = ENCODINGS[name](space, 8)
    genomes = code.encode(space.encode(values))
    assert np.array_equal(space.decode(code.decode(genomes)), values)
    if name == "gray" and high == 31:
        assert (np.abs(np.diff(genomes, axis=0)).sum(axis=1) == 1).all()


@pytest.mark.parametrize(
    "settings",
    [
        *({"selection": name, "encoding": "gray"} for name in selection.SELECTIONS),
        *({"selection": "roulette", "scaling": name} for name in selection.SCALINGS),
        *({"crossover": name} for name in variation.CROSSOVERS if name != "order"),
        *({"encoding": name} for name in ("binary", "symbol")),
        {"replacement": "steady", "children": 5},
    ],
)
def test_each_choice_evolves(settings):
    settings |= {"budget": 4000, "target": 52, "seed": 1, "vectorized": True}
    assert maximize(lambda x: x.sum(1), [Integer(0, 7)] * 8, "ga", **settings).fun >= 52


@pytest.mark.parametrize("mutation", variation.REORDERINGS)
def test_permutations_evolve(mutation):
    def disorder(x):
        return abs(x - np.arange(10)).sum(1)

    settings = {"mutation": mutation, "target": 0, "seed": 1, "vectorized": True}
    assert minimize(disorder, Permutation(10), "ga", **settings).x.tolist() == list(range(10))


def test_schema_statistics_of_the_textbook_population():
    genomes = [[int(bit) for bit in f"{x:05b}"] for x in (13, 24, 8, 19)]
    found = Schema("1***0").statistics(genomes, [169, 576, 64, 361], crossover_rate=0.5)
    assert found == pytest.approx((1, 576, 576 / 292.5, 288 / 292.5))
