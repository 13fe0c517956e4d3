from itertools import permutations, product

import numpy as np
import pytest
from scipy.optimize import minimize

from zhice import neural
from zhice.errors import ZhiceError
from zhice.neural import BAM, BoltzmannMachine, Hopfield, TrainingError, UnstableWarning
from zhice.neural.boltzmann import _DECAY


def signs(seed, *shape):
    return np.random.default_rng(seed).choice([-1, 1], shape)


def couplings(seed, size):
    upper = np.triu(np.random.default_rng(seed).normal(size=(size, size)), 1)
    return upper + upper.T, upper[0, ::-1]


@pytest.mark.parametrize("seed", range(10))
def test_energy_never_rises_one_neuron_at_a_time(seed):
    memory, steps = Hopfield.from_weights(*couplings(seed, 20)), []
    found = memory.recall(probe := signs(seed, 20), seed=seed, observe=steps.append)
    states = [probe, *(np.equal(step.views[0].cells[0], "#") for step in steps)]
    energies = [memory.energy(state) for state in states]
    assert steps and found.energies == pytest.approx(energies) and (np.diff(energies) < 0).all()
    assert all(memory.energy(found.state * (1 - 2 * flip)) >= energies[-1] for flip in np.eye(20))


def test_all_at_once_can_cycle():
    memory = Hopfield.from_weights([[0, -1], [-1, 0]])
    assert memory.recall([1, 1], "sync").kind == "cycle"
    assert memory.recall([1, 1]).state.tolist() == [-1, 1]


@pytest.mark.filterwarnings("ignore::zhice.neural.memories.UnstableWarning")
def test_capacity_is_near_0_14_n():
    def recalled(load, size=1000):
        memory = Hopfield(patterns := signs(0, round(load * size), size))
        return np.mean([memory.recall(p, "sync").state @ p > 0.9 * size for p in patterns[:30]])

    assert recalled(0.12) >= 0.9 and recalled(0.14) > 0.5 > recalled(0.18)


def test_unstable_patterns_are_named():
    with pytest.warns(UnstableWarning, match="of 12 patterns are not stable"):
        memory = Hopfield(patterns := signs(0, 12, 40))
    moved = [at for at, p in enumerate(patterns) if (memory.recall(p).state != p).any()]
    assert memory.unstable == moved and len(moved) < 12
    assert not Hopfield(patterns, "projection").unstable
    with pytest.warns(UnstableWarning):
        assert BAM(signs(0, 12, 8), signs(1, 12, 8)).unstable


def test_basins_match_recall_from_every_state():
    memory = Hopfield.from_weights(*couplings(3, 7))
    ends = [tuple(memory.recall(state).state) for state in product([-1, 1], repeat=7)]
    basins = {tuple(a.state): a.basin * 128 for a in memory.attractors()}
    assert basins == {end: ends.count(end) for end in ends}


def test_a_mixture_of_three_is_spurious():
    found = Hopfield(patterns := signs(2, 3, 100)).attractors(300)
    kinds = {tuple(a.state): a.kind for a in found}
    assert [kinds[tuple(s)] for s in (patterns[0], -patterns[0])] == ["stored", "inverse"]
    assert kinds[tuple(np.sign(patterns.sum(axis=0)))] == "spurious"


def test_bam_recalls_both_ways_after_saving(tmp_path):
    BAM(left := signs(0, 3, 8, 8) > 0, right := signs(1, 3, 30)).save(tmp_path / "bam")
    memory, noisy = neural.load(tmp_path / "bam"), left[1] ^ np.eye(8, dtype=bool)
    found = memory.recall(noisy)
    assert found.pair == 1 and (found.left == left[1]).all() and (found.right == right[1]).all()
    assert found.energies[-1] < found.energies[0] and memory.recall(right=right[2]).pair == 2


def test_tours():
    cities = np.random.default_rng(0).random((6, 2)) * 500
    found = neural.hopfield_tour(cities, runs=30)

    def length(tour):
        return np.linalg.norm(cities[list(tour)] - cities[np.roll(tour, 1)], axis=1).sum()

    assert sorted(found.tour) == list(range(6)) and found.length == pytest.approx(
        length(found.tour)
    )
    assert found.length < 1.1 * min(map(length, permutations(range(6))))
    assert np.diff(found.energies).max() < 1e-6
    assert neural.hopfield_tour(cities, a=0, b=0, runs=3, steps=500).tour is None
    with pytest.raises(TrainingError, match="energy rose"):
        neural.hopfield_tour(cities, step=1e-3)


def test_boltzmann_samples_follow_the_exact_chances():
    machine = BoltzmannMachine(*couplings(0, 5), hidden=2)
    codes = machine.sample(5000, temperature=1.5, sweeps=20) @ [4, 2, 1]
    assert np.bincount(codes) / 5000 == pytest.approx(machine.probabilities(1.5), abs=0.02)
    machine = BoltzmannMachine(*couplings(1, 8))
    assert machine.energy(machine.anneal()) == min(map(machine.energy, product([0, 1], repeat=8)))


def enumerated(weights, biases, visible):
    """Each visible state's chance, by a sum over all states."""
    states = np.array(list(product([0, 1], repeat=len(biases))))
    odds = np.exp(np.einsum("si,ij,sj->s", states, np.triu(weights, 1), states) + states @ biases)
    return odds.reshape(2**visible, -1).sum(axis=1) / odds.sum()


XOR, XOR_PLACES = [[0, 0, 0], [0, 1, 1], [1, 0, 1], [1, 1, 0]], [0, 3, 5, 6]


def test_without_hidden_units_xor_looks_like_chance():
    # Its means and pairwise products are those of fair coins, and are all that such a machine sees.
    assert BoltzmannMachine.learn(XOR, epochs=1000).probabilities() == pytest.approx(
        [1 / 8] * 8, abs=0.01
    )


def test_hidden_units_learn_xor_as_well_as_exact_ascent(tmp_path):
    BoltzmannMachine.learn(XOR, hidden=4).save(tmp_path / "xor")
    machine, upper = neural.load(tmp_path / "xor"), np.triu_indices(7, 1)
    assert machine.probabilities() == pytest.approx(enumerated(machine.weights, machine.biases, 3))

    def cost(values):
        """What the learning rule descends: the patterns' mean surprise, plus the decay's term."""
        weights = np.zeros((7, 7))
        weights[upper] = values[7:]
        surprise = -np.log(enumerated(weights, values[:7], 3)[XOR_PLACES]).mean()
        return surprise + _DECAY / 2 * (weights**2).sum()

    learned = np.append(machine.biases, machine.weights[upper])
    least = minimize(cost, learned).fun
    assert least < np.log(8) - 0.1  # Chance is the best without hidden units.
    assert cost(learned) - least < 0.05 * (np.log(8) - least)
    assert [machine.anneal({0: a, 1: b}).tolist() for a, b, _ in XOR] == XOR


def test_patterns_that_only_ties_hold_are_not_stable():
    with pytest.warns(UnstableWarning, match="30 of 30 .* store fewer$"):
        Hopfield(signs(0, 30, 12), "projection")
    with pytest.warns(UnstableWarning):
        memory = BAM([[1, 0, 1], [1, 0, 1]], [[1, 1, 0], [1, 0, 0]])
    assert memory.unstable == [0] and memory.recall([1, 0, 1]).pair == 1


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: Hopfield([[1, 0, -1]]), r"patterns\[0, 1\] is 0; patterns must be binary"),
        (lambda: Hopfield([[1, 0], [1]]), "rows of one length"),
        (lambda: Hopfield([1, 0]), "a list of patterns"),
        (lambda: Hopfield([[1, 0]]).recall([1, 0, 1]), r"must have \(2,\)"),
        (lambda: Hopfield([[1, 0]]).recall([1, np.nan]), r"probe\[1\] is NaN"),
        (lambda: Hopfield.from_weights([[0, 1], [2, 0]]), "symmetric"),
        (lambda: BAM([[1, 0]], [[1], [0]]), "pair up"),
        (lambda: BoltzmannMachine([[0]]).anneal({3: 1}), "cannot clamp unit 3"),
    ],
)
def test_bad_input(work, message):
    with pytest.raises(ZhiceError, match=message):
        work()
