"""Drop-in replacements for scikit-learn's EllipticEnvelope and IsolationForest."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from farout._arrays import Array, Floats, quiet
from farout._checks import row_methods as rows
from farout._checks.options import require_between
from farout._stats import ellipsoid
from farout._stats.data import ArrayData
from farout._stats.ordered import sort_columns
from farout._stats.quantiles import quantiles
from farout._stats.scaling import robust_scaling
from farout.sklearn._base import Detector, checked_array, row_scores, seed_from, unsupported


def _offset(scores: Floats, contamination: float) -> float:
    return float(quantiles(ArrayData(scores[None]), [contamination])[0, 0])


class IsolationForest(Detector):
    """A replacement for `sklearn.ensemble.IsolationForest` that accepts missing cells.

    Random draws differ from scikit-learn's, so results agree as two seeds do. There are no `estimator_` and
    `estimators_` attributes.

    Parameters
    ----------
    n_estimators : int, default 100
        The number of trees.
    max_samples : int, float or "auto", default "auto"
        The rows in each tree, as a count or a share. "auto" is all of them, up to 256.
    contamination : float or "auto", default "auto"
        The share of the training rows to flag, up to 0.5. "auto" flags scores below -0.5.
    max_features : int or float, default 1.0
        The columns in each tree, as a count or a share.
    bootstrap : bool, default False
        Draw each tree's rows with replacement.
    n_jobs : int, optional
        Has no effect. The environment variable FAROUT_THREADS limits the threads.
    random_state : int or numpy.random.RandomState, optional
        Seeds the random draws. By default they differ from fit to fit.
    verbose : int, default 0
        Has no effect.
    warm_start : bool, default False
        Not supported: True makes `fit` raise an error.

    Attributes
    ----------
    max_samples_ : int
        The number of rows in each tree.
    offset_ : float
        Rows whose `score_samples` is below it are outliers.
    n_features_in_ : int
        The number of columns in fitting.
    feature_names_in_ : numpy.ndarray
        Their names, if X had names.

    Examples
    --------
    >>> from farout.sklearn import IsolationForest
    >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
    >>> IsolationForest(random_state=0).fit(X).predict([[11], [90]])
    array([ 1, -1])
    """

    _lacks = ("estimator_", "estimators_", "estimators_features_", "estimators_samples_")

    def __init__(
        self,
        *,
        n_estimators: int = 100,
        max_samples: int | float | str = "auto",
        contamination: float | str = "auto",
        max_features: int | float = 1.0,
        bootstrap: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
        warm_start: bool = False,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.contamination = contamination
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose
        self.warm_start = warm_start

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            The training data. Cells may be missing.
        y : optional
            Ignored.
        **params
            Not supported: `sample_weight`, or any other, is an error unless it is None.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        FaroutError
            If a parameter is out of range or not supported.

        Examples
        --------
        >>> from farout.sklearn import IsolationForest
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> IsolationForest(random_state=0).fit(X).max_samples_
        8
        """
        self._fit(X, params)
        return self

    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> Array:
        """Grow the trees and label the training rows.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            The training data. Cells may be missing.
        y : optional
            Ignored.
        **params
            Not supported: `sample_weight`, or any other, is an error unless it is None.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            -1 for outliers and +1 for the others.

        Examples
        --------
        >>> from farout.sklearn import IsolationForest
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> IsolationForest(contamination=0.1, random_state=0).fit_predict(X)
        array([ 1,  1,  1,  1,  1,  1,  1, -1])
        """
        scores = self._fit(X, params)
        return self.predict(X) if scores is None else np.where(scores < self.offset_, -1, 1)

    @quiet
    def _fit(self, X: Any, params: dict[str, Any]) -> Floats | None:
        """The training scores, if fitting needed them."""
        if self.warm_start:
            raise unsupported("warm_start")
        for name in (name for name, value in params.items() if value is not None):
            raise unsupported(name)
        share = None if self.contamination == "auto" else self.contamination
        settings = {name: getattr(self, name) for name in ("n_estimators", "max_samples", "max_features", "bootstrap")}
        method = rows.IsolationForest(share, seed=seed_from(self.random_state), **settings)  # type: ignore[arg-type]
        values = checked_array(self, X, reset=True)
        data = ArrayData(values.T)
        sample = rows.training_sample(data, method.seed)
        self._forest = method.grow(data, sample, robust_scaling(sort_columns(sample)))
        self.max_samples_, self.offset_ = self._forest.tree_rows, -0.5
        if method.contamination is None:
            return None
        scores = -row_scores(values, self._forest.score)
        self.offset_ = _offset(scores, method.contamination)
        return scores

    def score_samples(self, X: Any) -> Floats:
        """Score each row: the lower, the stranger.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            The opposite of the isolation forest's anomaly score.

        Examples
        --------
        >>> from farout.sklearn import IsolationForest
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> IsolationForest(random_state=0).fit(X).score_samples([[11], [90]]).round(1)
        array([-0.4, -0.8])
        """
        return -row_scores(checked_array(self, X, reset=False), self._forest.score)


class EllipticEnvelope(Detector):
    """A replacement for `sklearn.covariance.EllipticEnvelope` that accepts missing cells.

    It flags rows far from a robust ellipsoid, the reweighted minimum covariance determinant (MCD) estimate.
    `correct_covariance`, `reweight_covariance` and `error_norm` are not supported.

    Parameters
    ----------
    store_precision : bool, default True
        Keep the inverse of the covariance in `precision_`.
    assume_centered : bool, default False
        Not supported: True makes `fit` raise an error.
    support_fraction : float, optional
        The share of the rows in the raw estimate. By default it has (rows + columns + 1) // 2 rows.
    contamination : float, default 0.1
        The share of the training rows to flag, up to 0.5.
    random_state : int or numpy.random.RandomState, optional
        Seeds the random draws. By default they differ from fit to fit.

    Attributes
    ----------
    location_, raw_location_ : numpy.ndarray of shape (columns,)
        The robust centre, after and before reweighting.
    covariance_, raw_covariance_ : numpy.ndarray of shape (columns, columns)
        The robust covariance, after and before reweighting.
    precision_ : numpy.ndarray of shape (columns, columns), or None
        The inverse of `covariance_`, with `store_precision`.
    support_, raw_support_ : numpy.ndarray of shape (rows,)
        True for the training rows behind each estimate.
    dist_ : numpy.ndarray of shape (rows,)
        The squared Mahalanobis distances of the training rows.
    offset_ : float
        Rows whose `score_samples` is below it are outliers.
    n_features_in_ : int
        The number of columns in fitting.
    feature_names_in_ : numpy.ndarray
        Their names, if X had names.

    Examples
    --------
    >>> from farout.sklearn import EllipticEnvelope
    >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
    >>> EllipticEnvelope(random_state=0).fit(X).predict([[11], [90]])
    array([ 1, -1])
    """

    _lacks = ("correct_covariance", "reweight_covariance", "error_norm")

    def __init__(
        self,
        *,
        store_precision: bool = True,
        assume_centered: bool = False,
        support_fraction: float | None = None,
        contamination: float = 0.1,
        random_state: Any = None,
    ) -> None:
        self.store_precision = store_precision
        self.assume_centered = assume_centered
        self.support_fraction = support_fraction
        self.contamination = contamination
        self.random_state = random_state

    @quiet
    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the robust centre and covariance.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            The training data. Cells may be missing.
        y : optional
            Ignored.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        FaroutError
            If a parameter is out of range or not supported.

        Examples
        --------
        >>> from farout.sklearn import EllipticEnvelope
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> EllipticEnvelope(random_state=0).fit(X).location_.round(1)
        array([11.3])
        """
        if self.assume_centered:
            raise unsupported("assume_centered=True")
        require_between("contamination", self.contamination, 0, 0.5, reach_high=True)
        if self.support_fraction is not None:
            require_between("support_fraction", self.support_fraction, 0, 1, reach_high=True)
        values, seed = checked_array(self, X, reset=True, least_rows=2), seed_from(self.random_state)
        data = ArrayData(values.T)
        scaling = robust_scaling(sort_columns(rows.training_sample(data, seed)))
        found = ellipsoid.robust_fit(data.sample(rows.ENVELOPE_ROWS, seed), scaling, seed, self.support_fraction)
        self._shape = found.reweighted
        self.location_, self.covariance_ = found.reweighted.in_units()
        self.raw_location_, self.raw_covariance_ = found.raw.in_units()
        self.raw_covariance_ *= 1 - 1 / found.raw_rows.sum()
        self.precision_ = self.get_precision() if self.store_precision else None
        self.dist_ = row_scores(values, self._shape.squared_distances)
        self.support_, self.raw_support_ = found.kept, found.raw_rows
        if len(found.kept) < len(values) or (found.raw_rows.sum() < len(values) // 2 and self.support_fraction is None):
            # Fitted on a sample or on the complete rows, so the same rules are applied to all.
            raw = row_scores(values, found.raw.squared_distances)
            self.support_ = raw < found.kept_within
            self.raw_support_ = raw <= -_offset(-raw, 1 - (self.support_fraction or 0.5))
        self.offset_ = _offset(-self.dist_, self.contamination)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        """Fit the ellipsoid and label the training rows.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            The training data. Cells may be missing.
        y : optional
            Ignored.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            -1 for outliers and +1 for the others.

        Examples
        --------
        >>> from farout.sklearn import EllipticEnvelope
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> EllipticEnvelope(random_state=0).fit_predict(X)
        array([ 1,  1,  1,  1,  1,  1,  1, -1])
        """
        return np.where(-self.fit(X).dist_ < self.offset_, -1, 1)

    def get_precision(self) -> Floats:
        """The inverse of `covariance_`, whether or not it was stored.

        Returns
        -------
        numpy.ndarray of shape (columns, columns)
            The precision matrix.

        Examples
        --------
        >>> from farout.sklearn import EllipticEnvelope
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> envelope = EllipticEnvelope(random_state=0).fit(X)
        >>> (envelope.get_precision() @ envelope.covariance_).round(6)
        array([[1.]])
        """
        check_is_fitted(self)
        scale = self._shape.scaling.scale
        return self._shape.precision / np.outer(scale, scale)

    def mahalanobis(self, X: Any) -> Floats:
        """Measure each row's squared Mahalanobis distance from `location_`.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            The squared distances.

        Examples
        --------
        >>> from farout.sklearn import EllipticEnvelope
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> EllipticEnvelope(random_state=0).fit(X).mahalanobis([[11], [20]]).round(1).tolist()
        [0.1, 60.9]
        """
        return row_scores(checked_array(self, X, reset=False), self._shape.squared_distances)

    def score_samples(self, X: Any) -> Floats:
        """Score each row: the lower, the stranger.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            The opposite of `mahalanobis`.

        Examples
        --------
        >>> from farout.sklearn import EllipticEnvelope
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> EllipticEnvelope(random_state=0).fit(X).score_samples([[11], [20]]).round(1).tolist()
        [-0.1, -60.9]
        """
        return -self.mahalanobis(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Measure the share of known labels that `predict` gets right.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.
        y : array-like of shape (rows,)
            The true labels: -1 for outliers and +1 for the others.
        sample_weight : array-like of shape (rows,), optional
            Each row's weight. By default they are equal.

        Returns
        -------
        float
            The accuracy, from 0 to 1.

        Examples
        --------
        >>> from farout.sklearn import EllipticEnvelope
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> EllipticEnvelope(random_state=0).fit(X).score([[11], [90]], [1, -1])
        1.0
        """
        from sklearn.metrics import accuracy_score

        return accuracy_score(y, self.predict(X), sample_weight=sample_weight)
