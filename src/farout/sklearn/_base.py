"""What the outlier detectors share: scikit-learn's signs, labels and input checks."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from farout._arrays import Array, Block, Floats, quiet
from farout._checks.row_methods import scores_of
from farout._errors import FaroutError
from farout._stats.data import ArrayData


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, int) and random_state >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def unsupported(what: str) -> FaroutError:
    return FaroutError(f"farout.sklearn does not support {what}. Use scikit-learn's own class for that.")


def checked_array(estimator: Any, X: Any, *, reset: bool, least_rows: int = 1) -> Array:
    """Shape (rows, columns), as float64 or float32. Missing and infinite cells are allowed."""
    if not reset:
        plain = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and len(X) > 0
        is_unnamed = not hasattr(estimator, "feature_names_in_")
        # scikit-learn's checks cost many times what scoring one row does.
        if plain and is_unnamed and X.shape[1] == getattr(estimator, "n_features_in_", None):
            return X
        check_is_fitted(estimator)
    return validate_data(
        estimator,
        X,
        reset=reset,
        dtype=[np.float64, np.float32],
        ensure_all_finite=False,
        ensure_min_samples=least_rows,
    )


@quiet
def row_scores(values: Array, score: Callable[[Block], Floats]) -> Floats:
    return scores_of(ArrayData(values.T), score)


class Detector(OutlierMixin, BaseEstimator):
    offset_: float
    # What scikit-learn's class of the same name has, and this one lacks.
    _lacks: ClassVar[tuple[str, ...]] = ()

    def __getattr__(self, name: str) -> Any:
        if name in self._lacks:
            raise AttributeError(str(unsupported(name)))
        return self.__getattribute__(name)

    def score_samples(self, X: Any) -> Floats:
        """Score each row: the lower, the stranger. Each detector defines its own scale."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> Floats:
        """Score each row so that outliers are negative.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            `score_samples` minus `offset_`.

        Examples
        --------
        >>> from farout.sklearn import OutlierDetector
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> OutlierDetector("iqr").fit(X).decision_function([[13], [40]])
        array([ 0.5, -8.5])
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """Label each row.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            -1 for outliers and +1 for the others.

        Examples
        --------
        >>> from farout.sklearn import IsolationForest
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> IsolationForest(random_state=0).fit(X).predict([[11], [90]])
        array([ 1, -1])
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
