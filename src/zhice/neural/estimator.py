"""What the networks that are scikit-learn estimators have in common."""

from __future__ import annotations

from functools import cache
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from zhice.errors import ZhiceError
from zhice.explain import Observer
from zhice.neural.checks import Array, generator, numbers, refuse
from zhice.neural.saving import Saveable

_pools = cache(ThreadpoolController)


def threads_for(multiplications: int) -> Any:
    """A context for matrix products of this size. Threads only slow the small ones."""
    return _pools().limit(limits=1 if multiplications < 2e7 else None, user_api="blas")


def scales(values: Array) -> tuple[Array, Array]:
    """Each column's mean and standard deviation; 1 for a column that is constant."""
    mean = values.mean(axis=0, dtype=float)
    spread = np.sqrt(np.einsum("ij,ij->j", offsets := values - mean, offsets) / len(values))
    return mean, np.where(spread > 1e-12 * abs(mean), spread, 1.0)


class Network(Saveable, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None, *, observe: Observer | None = None) -> Self:
        """Learn afresh. If that fails, the network is left unfitted."""
        self._forget()
        try:
            self._learn(*self._examples(X, y), observe)
        except BaseException:
            self._forget()
            raise
        return self

    def save(self, path: str | PathLike[str]) -> None:
        check_is_fitted(self)
        super().save(path)

    def _learn(self, X: Array, targets: Array, observe: Observer | None) -> None:
        raise NotImplementedError

    def _examples(self, X: Any, y: Any) -> tuple[Array, Array]:
        return self._validated(X), np.empty(0)

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _validated(self, *data: Any, **options: Any) -> Any:
        floats = [np.float64, np.float32]
        try:
            found = validate_data(self, *data, dtype=floats, ensure_all_finite=False, **options)
        except ValueError as error:
            raise ZhiceError(str(error)) from None
        X = found[0] if len(data) > 1 else found
        refuse("X", X, ~np.isfinite(X), "a network needs finite numbers, so fill or drop it")
        return found

    def _rows(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(self._validated(X, reset=False), float)

    def _names(self) -> list[str]:
        numbered = (f"x{place}" for place in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", numbered))

    def _random(self) -> np.random.Generator:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        return generator(seed)

    def _outputs(self, X: Array) -> Array:
        raise NotImplementedError


class Classifier(ClassifierMixin, Network):  # type: ignore[misc]
    """An output for each class; the largest wins."""

    def _examples(self, X: Any, y: Any) -> tuple[Array, Array]:
        X, y = self._validated(X, y)
        check_classification_targets(y)
        self.classes_, places = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ZhiceError("y has only one class, so there is nothing to tell apart")
        return X, places[:, None] == np.arange(len(self.classes_))

    def decision_function(self, X: Any) -> Array:
        """Each class's score; with two classes, one score that is positive for the second."""
        scores = self._outputs(self._rows(X))
        if scores.shape[1] == 2:
            return np.asarray(scores[:, 1] - scores[:, 0])
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> Array:
        scores = self.decision_function(X)
        places = (scores >= 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
        return np.asarray(self.classes_[places])


class Regressor(RegressorMixin, Network):  # type: ignore[misc]
    """An output for each column of y, which is learned in standard deviations."""

    def _examples(self, X: Any, y: Any) -> tuple[Array, Array]:
        X, y = self._validated(X, y, multi_output=True)
        self.target_shape_ = y.shape[1:]
        targets = numbers("y", y).reshape(len(y), -1)
        self.target_mean_, self.target_scale_ = scales(targets)
        return X, (targets - self.target_mean_) / self.target_scale_

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(self._rows(X)) * self.target_scale_ + self.target_mean_
        return np.asarray(outputs.reshape(-1, *self.target_shape_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
