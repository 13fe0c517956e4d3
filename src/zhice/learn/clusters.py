"""Clusters found by scikit-learn, and then described by rules."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from zhice.decide.many import free_name
from zhice.errors import LimitError, ZhiceError, require
from zhice.explain import Explanation
from zhice.learn.coding import Array
from zhice.learn.fitting import Learned, learn_rules, read_table
from zhice.learn.rules import Settings
from zhice.learn.screening import usable
from zhice.tables import Domain
from zhice.tables.inferring import Inferred

CLUSTERINGS = ("kmeans", "hierarchical")
MOST_MERGED = 20_000  # Ward's method holds a distance for each pair of rows.
_MOST_TRIED, _SCORED_ON, _COMMON_VALUES = 8, 2000, 30


class Clusters(NamedTuple):
    """A cluster for each usable row, numbered from 1 by size; and rules that give the same.

    `hierarchy` shows how the clusters merge, if the method was hierarchical.
    """

    labels: Array
    silhouette: float
    learned: Learned
    hierarchy: Explanation | None


def describe_clusters(
    table: Any,
    clusters: int | None = None,
    *,
    by: str = "kmeans",
    method: str = "binary",
    **settings: Any,
) -> Clusters:
    """With no number of `clusters`, the one from 2 to 8 that has the best silhouette is taken."""
    if by not in CLUSTERINGS:
        raise ZhiceError(f"cluster by kmeans or hierarchical, not {by!r}")
    table, _, notes = usable(read_table(table), None)
    points, seed = _points(table), Settings(**settings).seed % 2**32  # As scikit-learn takes it.
    distinct = min(table.frame.n_unique(), len(points) - 1)
    if distinct < 2 or not (clusters is None or 2 <= clusters <= distinct):
        possible = f"from 2 to {distinct} clusters, not {clusters}"
        raise ZhiceError(f"these rows can form {possible if distinct > 1 else 'no two clusters'}")
    tried = [clusters] if clusters else range(2, min(_MOST_TRIED, distinct) + 1)
    library, merges = require("sklearn.cluster", "learn"), None
    if by == "kmeans":
        found = [library.KMeans(k, n_init=4, random_state=seed).fit_predict(points) for k in tried]
    elif len(points) > MOST_MERGED:
        raise LimitError(f"a hierarchy takes at most {MOST_MERGED:,} rows; use kmeans")
    else:
        merges = library.ward_tree(points)[0]
        found = [_cut(merges, k) for k in tried]
    scores = [_silhouette(points, labels, seed) for labels in found]
    best = found[int(np.argmax(scores))]
    _, places, sizes = np.unique(best, return_inverse=True, return_counts=True)
    labels = np.argsort(np.argsort(-sizes, kind="stable"))[places] + 1
    name = free_name("cluster", table.domains)
    frame = table.frame.with_columns(pl.Series(name, labels))
    labelled = Inferred(frame, table.domains | {name: Domain("number")}, None)
    learned = replace(learn_rules(labelled, name, method, **settings), notes=notes)
    hierarchy = None if merges is None else _hierarchy(merges, best, labels)
    return Clusters(labels, max(scores), learned, hierarchy)


def _points(table: Inferred) -> Array:
    """Numbers in standard deviations, and an axis for each common value. Missing is the mean."""
    axes = []
    for column in table.frame:
        if table.domains[column.name].kind in ("number", "date"):
            numbers = column.to_physical().cast(pl.Float64).to_frame("x")
            x = pl.col("x")
            axes.append(numbers.select(((x - x.mean()) / x.std()).fill_nan(0).fill_null(0))["x"])
        else:
            counts = column.drop_nulls().rename("x").value_counts().sort("count", "x")
            for value in counts["x"].tail(_COMMON_VALUES):
                axes.append((column == value).cast(pl.Float64).fill_null(strategy="mean"))
    return np.column_stack(axes) if axes else np.zeros((table.frame.height, 1))


def _silhouette(points: Array, labels: Array, seed: int) -> float:
    rows = np.random.default_rng(seed).permutation(len(points))[:_SCORED_ON]
    if len(set(labels[rows].tolist())) < 2:
        return 0.0
    return float(require("sklearn.metrics", "learn").silhouette_score(points[rows], labels[rows]))


def _cut(merges: Array, clusters: int) -> Array:
    """Each row's highest node, once the last merges are undone."""
    rows = len(merges) + 1
    top = np.arange(2 * rows - 1)
    for step in reversed(range(rows - clusters)):
        top[merges[step]] = top[rows + step]
    return top[:rows]


def _hierarchy(merges: Array, nodes: Array, labels: Array) -> Explanation:
    numbers = dict(zip(nodes.tolist(), labels.tolist(), strict=True))

    def below(node: int) -> tuple[int, Explanation]:
        if node in numbers:
            size = int(np.count_nonzero(nodes == node))
            return size, Explanation(f"cluster {numbers[node]}: {size:,} rows")
        sizes, parts = zip(*map(below, merges[node - len(nodes)].tolist()), strict=True)
        return sum(sizes), Explanation(f"{sum(sizes):,} rows", parts, join="or")

    return below(2 * len(nodes) - 2)[1]
