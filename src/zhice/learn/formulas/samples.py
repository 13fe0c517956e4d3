"""Rows made ready for fitting, and the terms that every formula has for free."""

from __future__ import annotations

import numpy as np

from zhice.accel import Kernel
from zhice.learn.formulas import programs
from zhice.learn.formulas.programs import DEPTH, PLAIN, PRODUCT, Array, Sample

fit, _run = Kernel(programs.fit), Kernel(programs.run)


def values(program: Array, x: Array) -> Array | None:
    """A row for each gene, or None if one is unknown anywhere."""
    stack = np.zeros((DEPTH, x.shape[1]))
    count = _run.compiled(program, np.ascontiguousarray(x), stack)
    return stack[:count] if count >= 0 and np.isfinite(stack[:count]).all() else None


def linked(columns: Array, link: int) -> Array:
    """Columns in the form in which their weights are linear."""
    return np.log(np.abs(columns) + 1e-300) if link == PRODUCT else columns


def free_variables(x: Array, link: int) -> Array:
    """The variables that are terms of every sum, or factors of every product."""
    return np.flatnonzero((x != 0).all(axis=1) | (link != PRODUCT))


def weights_of(y: Array, link: int) -> Array:
    """A logarithm magnifies the noise in values near 0, so those count for less."""
    if link == PRODUCT:
        return np.asarray(np.minimum(1, np.abs(y) / np.quantile(np.abs(y[y != 0]), 0.25)))
    return np.ones(len(y))


def sample_of(x: Array, y: Array, link: int) -> Sample:
    """Scaled so that a formula's error is a share of the target's variation."""
    x, weights, target = np.ascontiguousarray(x), weights_of(y, link), linked(y, link)
    spread = np.linalg.norm((target - np.average(target, weights=weights**2)) * weights)
    weights = weights / (spread or 1)
    target, basis = target * weights, np.empty((0, len(y)))
    if link != PLAIN:
        terms = np.vstack([np.ones(len(y)), linked(x[free_variables(x, link)], link)]) * weights
        terms /= np.linalg.norm(terms, axis=1, keepdims=True) + 1e-300
        _, sizes, axes = np.linalg.svd(terms, full_matrices=False)
        basis = np.ascontiguousarray(axes[sizes > 1e-10][: max(1, len(y) // 2)])
        target -= basis @ target @ basis
    return Sample(x, target, weights, basis, link, np.zeros((DEPTH, len(y))))
