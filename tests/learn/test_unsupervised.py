from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from zhice.learn import associations, describe_clusters


def test_associations_are_those_that_counting_finds():
    random = np.random.default_rng(0)
    a, b, c = random.choice(["p", "q"], (3, 80))
    frame = pl.DataFrame({"a": a, "b": b, "c": c, "d": np.where(a == "p", b, c)})
    rows = [set(row.items()) for row in frame.to_dicts()]
    items = sorted(set().union(*rows))

    def count(*some):
        return sum(row >= set(some) for row in rows)

    def sureness(given, then):
        return count(*given, then) / count(*given)

    expected = {
        (" and ".join(map(" is ".join, given)), " is ".join(then), count(*given, then) / 80)
        for size in (1, 2, 3)
        for given in combinations(items, size)
        for then in set(items) - set(given)
        if count(*given, then) >= 8
        and sureness(given, then) >= 0.7
        and all(
            sureness(fewer, then) < sureness(given, then) - 0.01
            for less in range(size)
            for fewer in combinations(given, less)
        )
    }
    found = associations(frame, confidence=0.7, max_rules=None)
    texts = [row[:2] for row in found.table().rows]
    assert {
        (*text, rule.support) for text, rule in zip(texts, found.rules, strict=True)
    } == expected
    assert len(expected) > 10


def test_numbers_are_cut_near_their_quartiles():
    pay = np.exp(np.linspace(5, 12, 400))
    cuts = associations(pl.DataFrame({"pay": pay, "rich": pay > 5000})).examples.attributes[0].cuts
    assert [np.mean(pay <= cut) for cut in cuts] == pytest.approx([0.25, 0.5, 0.75], abs=0.025)


@pytest.mark.parametrize("by", ["kmeans", "hierarchical"])
def test_clusters_are_found_and_described(by):
    truth = np.repeat([1, 2, 3], [60, 40, 20])
    noise = np.random.default_rng(0).normal(0, 0.08, (2, 120))
    frame = pl.DataFrame({"spend": (truth + noise[0]) * 1000, "visits": truth % 2 + noise[1]})
    found = describe_clusters(frame, by=by)
    assert found.labels.tolist() == truth.tolist()
    assert found.learned.base.decide_table(frame)["cluster"].to_list() == truth.tolist()


def test_the_hierarchy_is_cut_as_scikit_learn_cuts_it():
    points = np.random.default_rng(1).random((70, 3))
    theirs = AgglomerativeClustering(5).fit_predict(points / points.std(axis=0))
    found = describe_clusters(pl.DataFrame(points), 5, by="hierarchical")
    assert adjusted_rand_score(found.labels, theirs) == 1
    assert sum(not node.children for node in found.hierarchy.walk()) == 5
