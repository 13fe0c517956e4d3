from collections import Counter
from itertools import combinations
from math import log2

import numpy as np
import polars as pl
import pytest

import zhice
from zhice.errors import ZhiceError
from zhice.learn import learn_rules, splits
from zhice.learn.coding import _BINS, Rented
from zhice.learn.validation import Trial, p_value, stratified

METHODS = ["auto", "cls", "id3", "c45", "binary", "ible", "aq", "list"]


def decided(learned, frame):
    return zhice.parse(learned.text).decide_table(frame).to_series().to_list()


@pytest.mark.parametrize("method", METHODS)
def test_the_written_base_decides_as_the_learner_counted(method, messy):
    frame = messy(400, 1)
    learned = learn_rules(frame, "kind", method, max_conditions=5 if method == "cls" else None)
    examples, clauses = learned.examples, learned.rules.clauses
    expected = [examples.target.values[label] for label in learned.rules.labels(examples)]
    assert decided(learned, frame) == expected
    places = learned.deciding(frame)
    for place, clause in enumerate(clauses):
        assert np.bincount(examples.y[places == place], minlength=3).tolist() == list(clause.counts)
        assert f"support {clause.counts.sum()} row" in learned.text
    unseen = messy(400, 2)
    accuracy = np.mean(np.array(decided(learned, unseen)) == unseen["kind"].to_numpy())
    assert accuracy > 0.72 or method == "cls"  # CLS takes the columns in order, good or bad.
    strange = unseen.with_columns(pl.lit("never seen").alias("bruises?"), pl.col("size") * 99)
    assert None not in decided(learned, strange)
    assert learned.base.decide({})["kind"] is not None


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("most", [1, 4])
def test_limits_are_kept(method, most, messy):
    limits = {"max_rules": most, "max_conditions": 2, "min_rows": 12}
    learned = learn_rules(messy(300, 3), "kind", method, **limits)
    assert len(learned.rules.clauses) <= most
    for clause in learned.rules.clauses:
        assert len(clause.conditions) <= 2
        assert clause.counts.sum() >= 12 or not clause.conditions
    assert None not in decided(learned, messy(20, 4))


@pytest.mark.parametrize("method", ["auto", "aq", "list"])
def test_the_seed_settles_the_rules(method, messy):
    texts = [learn_rules(messy(200, 5), "kind", method, seed=7).text for _ in range(2)]
    assert texts[0] == texts[1]


@pytest.mark.parametrize("method", ["id3", "c45", "binary", "ible", "aq", "list"])
def test_python_and_compiled_code_agree(method, messy, monkeypatch):
    texts = []
    for form in ("python", "compiled"):
        monkeypatch.setattr(Rented, "for_cells", lambda self, _, f=form: getattr(self._kernel, f))
        texts.append(learn_rules(messy(70, 6), "kind", method).text)
    assert texts[0] == texts[1]


@pytest.mark.parametrize(
    ("method", "settings"), [("cls", {}), ("id3", {}), ("id3", {"window": 4}), ("aq", {})]
)
def test_unpruned_methods_fit_parity_exactly(method, settings):
    frame = pl.DataFrame([[f"v{n >> bit & 1}" for n in range(32)] for bit in range(5)])
    frame = frame.with_columns(odd=pl.Series([(n & 7).bit_count() % 2 == 1 for n in range(32)]))
    learned = learn_rules(frame, "odd", method, **settings)
    assert decided(learned, frame) == frame["odd"].to_list()
    assert sum(clause.counts.sum() for clause in learned.rules.clauses) == 32


def test_a_cover_with_no_gap_has_no_last_rule():
    learned = learn_rules(pl.DataFrame({"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]}), "y", "aq")
    assert [bool(clause.conditions) for clause in learned.rules.clauses] == [True, True]
    assert None not in decided(learned, pl.DataFrame({"x": [None, -9.0, 2.5, 9.0]}))


def entropy_after(labels, sides):
    groups = [[y for y, s in zip(labels, sides, strict=True) if s == side] for side in set(sides)]
    return -sum(n * log2(n / len(g)) for g in groups for n in Counter(g).values()) / len(labels)


@pytest.mark.parametrize("seed", range(5))
def test_cuts_and_groups_are_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    codes, y = random.integers(0, 6, (60, 2), np.uint8), random.integers(0, 2, 60, np.uint8)
    how = np.array([6, 7]), np.array([True, False]), splits.GAIN, True, False, 0.0, 1
    scores = splits.divide(codes, y, np.arange(60), np.bincount(y), *how)[3]
    cuts = [{*range(1, cut), *missing} for cut in range(2, 7) for missing in ([], [0])]
    groups = [group for size in range(1, 6) for group in combinations(range(6), size)]
    for place, ways in enumerate([cuts, groups]):
        best = min(entropy_after(y, [code in way for code in codes[:, place]]) for way in ways)
        assert scores[place, 0] == pytest.approx(best)


def test_capacity_is_that_of_known_channels():
    symmetric, z = np.array([[900, 1], [100, 9]]), np.array([[10, 5], [0, 5]])
    assert splits.capacity(symmetric, symmetric.sum(axis=0)) == pytest.approx(0.531, abs=2e-3)
    assert splits.capacity(z, z.sum(axis=0)) == pytest.approx(log2(1.25), abs=2e-3)


def test_pruning_leaves_little_of_noise():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.random((600, 4))).with_columns(y=random.random(600) < 0.2)
    sizes = {m: len(learn_rules(frame, "y", m).rules.clauses) for m in ("id3", "c45", "list")}
    assert sizes["id3"] > 50
    assert max(sizes["c45"], sizes["list"]) <= 5


def test_a_long_column_is_cut_at_a_round_number():
    income = np.random.default_rng(0).uniform(0, 100_000, 60_000)
    learned = learn_rules(pl.DataFrame({"income": income, "y": income > 50_000}), "y", "c45")
    assert "income > 50000 then y" in learned.text
    assert len(learned.rules.clauses) == 2


def test_the_search_for_bins_is_numpys():
    cuts = np.append(np.arange(253.0), [np.inf] * 3)
    numbers, codes = np.array([-1, 0, 0.5, 252, 252.5, 1e300, np.nan]), np.zeros(7, np.uint8)
    _BINS.compiled(numbers, cuts, codes)
    assert codes.tolist() == [*(cuts.searchsorted(numbers[:-1]) + 1), 0]


def test_values_past_the_commonest_are_other():
    towns = [f"town {n % 300}" for n in range(900)] + ["town 299"] * 50
    frame = pl.DataFrame({"town": towns, "y": [town == "town 299" for town in towns]})
    assert decided(learn_rules(frame, "y", "binary"), frame) == frame["y"].to_list()


def test_folds_spread_each_class():
    y = np.repeat([0, 1, 2], [50, 30, 7])
    folds = stratified(y, 10, 0)
    assert all(np.ptp(np.bincount(folds[y == label], minlength=10)) <= 1 for label in range(3))


def test_the_t_test_is_the_corrected_one(messy):
    from scipy import stats

    learned = learn_rules(messy(300, 8), "kind", "c45")
    one, other = learned.cross_validate(), learned.cross_validate(method="cls")
    plain = stats.ttest_rel(one.by_fold, other.by_fold).statistic
    assert p_value(one, other) == pytest.approx(2 * stats.t.sf(abs(plain) / (1 + 10 / 9) ** 0.5, 9))
    assert p_value(one, Trial(one.examples, one.folds, one.predicted, 0)) == 1
    assert one.confusion.trace() / 300 == one.accuracy


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "c54"}, "did you mean 'c45'"),
        ({"max_rules": 0}, "max rules must be"),
        ({"confidence": 0.9}, "at most 0.5"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_are_named(settings, message, messy):
    with pytest.raises(ZhiceError, match=message):
        learn_rules(messy(40, 0), "kind", **settings)


@pytest.mark.parametrize(("name", "least"), [("car", 0.96), ("soybean", 0.9), ("mushroom", 0.999)])
def test_public_tables(name, least, public_data):
    learned = learn_rules(public_data / "tables" / f"{name}.csv", "class")
    assert learned.cross_validate(5).accuracy > least
