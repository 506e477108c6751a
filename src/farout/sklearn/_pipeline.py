"""Any farout method as a detector, a capper, or a remover of training rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import _safe_indexing, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

import farout
from farout._arrays import Array, Floats
from farout._cleaning.cleaning import Cleaning
from farout._errors import FaroutError
from farout._keywords import MethodName
from farout._registry import METHODS
from farout.sklearn._base import Detector, checked_array

_NAMED_OPTIONS = ("k", "alpha", "contamination")


def _table(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A frame stays a frame, so that its text columns can serve as groups and come through untouched."""
    if not hasattr(X, "columns"):
        return checked_array(estimator, X, reset=reset, least_rows=3 if reset else 1)
    if not reset:
        check_is_fitted(estimator)
    return validate_data(estimator, X, reset=reset, skip_check_array=True)


def _options(estimator: Any) -> dict[str, Any]:
    named = {name: value for name in _NAMED_OPTIONS if (value := getattr(estimator, name, None)) is not None}
    return named | (estimator.options or {})


def _fit(estimator: Any, X: Any) -> None:
    estimator.model_ = farout.fit(table := _table(estimator, X, reset=True), estimator.method, **_options(estimator))
    estimator._names = [str(name) for name in table.columns] if hasattr(table, "columns") else None


def _scan(estimator: Any, X: Any) -> farout.Result:
    """As in scikit-learn, columns go by position when only one of fit and now has names."""
    table = _table(estimator, X, reset=False)
    if estimator._names is None:
        table = np.asarray(table)
    elif not hasattr(table, "columns"):
        import polars as pl

        table = pl.DataFrame(table, schema=estimator._names, orient="row")
    return estimator.model_.scan(table)


class OutlierDetector(Detector):
    """Any farout method as a scikit-learn outlier detector.

    Parameters
    ----------
    method : str, default "auto"
        Any method of `farout.scan`.
    k : float, optional
        How far out the limits of a textbook rule lie. By default the rule's own; see `farout.scan`.
    alpha : float, optional
        The chance of a false alarm, for the methods that take it. By default 0.05.
    contamination : float, optional
        The share of the training rows that a row method flags. By default `alpha` sets the cut-off.
    options : dict, optional
        Any further keywords of `farout.fit`, such as ``{"by": "region"}``.

    Attributes
    ----------
    model_ : farout.Model
        The fitted model.
    offset_ : float
        The opposite of the model's cut-off. Rows whose `score_samples` is below it are outliers.
    n_features_in_ : int
        The number of columns in fitting.
    feature_names_in_ : numpy.ndarray
        Their names, if X had names.

    Examples
    --------
    >>> from farout.sklearn import OutlierDetector
    >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
    >>> OutlierDetector("iqr").fit_predict(X)
    array([ 1,  1,  1,  1,  1,  1,  1, -1])
    """

    def __init__(
        self,
        method: MethodName = "auto",
        *,
        k: float | None = None,
        alpha: float | None = None,
        contamination: float | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.alpha = alpha
        self.contamination = contamination
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is ordinary.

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

        Examples
        --------
        >>> from farout.sklearn import OutlierDetector
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> OutlierDetector("iqr").fit(X).model_
        <farout.Model iqr: 1 column>
        """
        _fit(self, X)
        self.offset_ = -self.model_.cut_off
        return self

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
        >>> from farout.sklearn import OutlierDetector
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> OutlierDetector("iqr").fit(X).predict([[13], [40]])
        array([ 1, -1])
        """
        return np.where(_scan(self, X)._scan.mask(), -1, 1)

    def score_samples(self, X: Any) -> Floats:
        """Score each row: the lower, the stranger.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.

        Returns
        -------
        numpy.ndarray of shape (rows,)
            The opposite of farout's scores. It is below `offset_` exactly for the flagged rows, even where groups
            have cut-offs of their own.

        Examples
        --------
        >>> from farout.sklearn import OutlierDetector
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> OutlierDetector("iqr").fit(X).score_samples([[13], [40]])
        array([-0.5, -9.5])
        """
        result = _scan(self, X)
        scores = -np.asarray(result.scores)
        just_below = np.nextafter(self.offset_, -np.inf)
        return np.where(result._scan.mask(), np.minimum(scores, just_below), np.maximum(scores, self.offset_))


class OutlierCapper(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A transformer that learns limits from the training data, and caps any data at them.

    Parameters
    ----------
    method : str, default "auto"
        A method of `farout.scan` that judges cells. "auto" also caps cells that break a relation, and passes
        codes for "missing" through.
    k : float, optional
        How far out the limits of a textbook rule lie. By default the rule's own; see `farout.scan`.
    alpha : float, optional
        The chance of a false alarm, for the methods that take it. By default 0.05.
    options : dict, optional
        Any further keywords of `farout.fit`, such as ``{"by": "region"}``.

    Attributes
    ----------
    model_ : farout.Model
        The fitted model, whose `columns` hold the limits.
    n_features_in_ : int
        The number of columns in fitting.
    feature_names_in_ : numpy.ndarray
        Their names, if X had names.

    Examples
    --------
    >>> from farout.sklearn import OutlierCapper
    >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
    >>> OutlierCapper("iqr").fit_transform(X).ravel().tolist()
    [10.0, 12.0, 11.0, 13.0, 12.0, 11.0, 10.0, 14.5]
    """

    def __init__(
        self,
        method: MethodName = "auto",
        *,
        k: float | None = None,
        alpha: float | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.alpha = alpha
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the limits.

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
            If the method judges whole rows.

        Examples
        --------
        >>> from farout.sklearn import OutlierCapper
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> OutlierCapper("iqr").fit(X).model_.columns[0]["upper"]
        14.5
        """
        if self.method in METHODS and METHODS[self.method].judges_rows:
            raise FaroutError(f"{self.method} judges whole rows, so it has no limits to cap at. Use OutlierRemover.")
        _fit(self, X)
        return self

    def transform(self, X: Any) -> Any:
        """Move each outlying cell to its limit, however many there are.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.

        Returns
        -------
        numpy.ndarray or frame
            A capped copy: a frame for a frame, with its types, and otherwise an array.

        Examples
        --------
        >>> from farout.sklearn import OutlierCapper
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> OutlierCapper("iqr").fit(X).transform([[0], [12], [40]]).tolist()
        [[8.5], [12.0], [14.5]]
        """
        # A batch may be all outliers, and must be capped all the same.
        capped = _scan(self, X).clean("cap", force=True)
        return capped if hasattr(X, "columns") else np.asarray(capped)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _delegate(name: str) -> Any:
    def method(self: "OutlierRemover", X: Any, **params: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.estimator_, name)(X, **params)

    method.__name__ = name
    method.__doc__ = f"""The fitted estimator's `{name}`, on every row.

    Parameters
    ----------
    X : array-like or frame of shape (rows, columns)
        Rows with the fitted columns.
    **params
        Passed to the estimator's `{name}`.

    Returns
    -------
    array-like
        What the estimator returns, with an entry for each row of X.

    Examples
    --------
    >>> from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    >>> from farout.sklearn import OutlierRemover
    >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
    >>> model = OutlierRemover(LinearDiscriminantAnalysis(), "iqr").fit(X, [0, 1, 0, 1, 1, 0, 0, 1])
    >>> len(model.{name}(X))
    8
    """
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), name))(method)


class OutlierRemover(MetaEstimatorMixin, BaseEstimator):
    """Fit an estimator without the outlying rows of X, and their y. Prediction keeps every row.

    It has those of `predict`, `predict_proba`, `predict_log_proba`, `decision_function`, `transform` and `score` that
    the estimator has.

    Parameters
    ----------
    estimator : scikit-learn estimator
        The estimator to fit. It is cloned.
    method : str, default "auto"
        Any method of `farout.scan`. It looks at X only.
    k : float, optional
        How far out the limits of a textbook rule lie. By default the rule's own; see `farout.scan`.
    alpha : float, optional
        The chance of a false alarm, for the methods that take it. By default 0.05.
    contamination : float, optional
        The share of the training rows that a row method flags. By default `alpha` sets the cut-off.
    force : bool, default False
        Go ahead even if 30% or more of the training rows would be dropped.
    options : dict, optional
        Any further keywords of `farout.fit`, such as ``{"by": "region"}``.

    Attributes
    ----------
    estimator_ : scikit-learn estimator
        The fitted clone.
    outliers_ : numpy.ndarray of shape (rows,)
        True for each training row that was left out.
    classes_ : numpy.ndarray
        The class labels, for a classifier.
    n_features_in_ : int
        The number of columns in fitting.
    feature_names_in_ : numpy.ndarray
        Their names, if X had names.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from farout.sklearn import OutlierRemover
    >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
    >>> y = [20, 24, 22, 26, 24, 22, 20, 19]
    >>> model = OutlierRemover(LinearRegression(), "iqr").fit(X, y)
    >>> model.predict([[20], [95]]).round(1).tolist()
    [40.0, 190.0]
    """

    def __init__(
        self,
        estimator: Any,
        method: MethodName = "auto",
        *,
        k: float | None = None,
        alpha: float | None = None,
        contamination: float | None = None,
        force: bool = False,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.k = k
        self.alpha = alpha
        self.contamination = contamination
        self.force = force
        self.options = options

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Find the outlying rows of X, and fit a clone of the estimator on the others.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            The training data.
        y : array-like, optional
            The targets, one per row.
        **params
            Passed to the estimator's `fit`. Those with one entry per row, such as `sample_weight`, lose the same rows.

        Returns
        -------
        self
            The fitted estimator.

        Raises
        ------
        CleanRefused
            If 30% or more of the rows are flagged and `force` is not set.

        Examples
        --------
        >>> from sklearn.linear_model import LinearRegression
        >>> from farout.sklearn import OutlierRemover
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> y = [20, 24, 22, 26, 24, 22, 20, 19]
        >>> model = OutlierRemover(LinearRegression(), "iqr").fit(X, y)
        >>> model.outliers_.tolist()
        [False, False, False, False, False, False, False, True]
        """
        table = _table(self, X, reset=True)
        result = farout.scan(table, self.method, **_options(self))
        Cleaning.by(result._scan, "drop").check_allowed(self.force)
        self.outliers_: Array = result._scan.mask()
        kept = np.flatnonzero(~self.outliers_)

        def without_outliers(values: Any) -> Any:
            return _safe_indexing(indexable(table, values)[1], kept)

        for name, value in params.items():
            if np.shape(value)[:1] == (result.rows,):
                params[name] = without_outliers(value)
        targets = y if y is None else without_outliers(y)
        self.estimator_ = clone(self.estimator).fit(without_outliers(table), targets, **params)
        return self

    predict = _delegate("predict")
    predict_proba = _delegate("predict_proba")
    predict_log_proba = _delegate("predict_log_proba")
    decision_function = _delegate("decision_function")
    transform = _delegate("transform")

    @available_if(lambda self: hasattr(self.estimator, "score"))  # type: ignore[untyped-decorator]
    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """The fitted estimator's score, on every row.

        Parameters
        ----------
        X : array-like or frame of shape (rows, columns)
            Rows with the fitted columns.
        y : array-like, optional
            The true targets.
        **params
            Passed to the estimator's `score`.

        Returns
        -------
        float
            What the estimator's `score` returns.

        Examples
        --------
        >>> from sklearn.linear_model import LinearRegression
        >>> from farout.sklearn import OutlierRemover
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> y = [20, 24, 22, 26, 24, 22, 20, 19]
        >>> model = OutlierRemover(LinearRegression(), "iqr").fit(X, y)
        >>> round(model.score([[20], [30]], [40, 60]), 3)
        1.0
        """
        check_is_fitted(self)
        return self.estimator_.score(X, y, **params)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns, by setting it on `estimator`. Call it before `fit`.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            The kind of output. None leaves it as it is.

        Returns
        -------
        self
            This estimator.

        Examples
        --------
        >>> from sklearn.preprocessing import MinMaxScaler
        >>> from farout.sklearn import OutlierRemover
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> scaler = OutlierRemover(MinMaxScaler(), "iqr").set_output(transform="polars")
        >>> scaler.fit(X).transform([[10], [13]])["x0"].round(3).to_list()
        [0.0, 1.0]
        """
        if hasattr(self.estimator, "set_output"):
            self.estimator.set_output(transform=transform)
        return self

    @property
    def classes_(self) -> Array:
        """The class labels of the fitted estimator, if it is a classifier.

        Examples
        --------
        >>> from sklearn.linear_model import LogisticRegression
        >>> from farout.sklearn import OutlierRemover
        >>> X = [[10], [12], [11], [13], [12], [11], [10], [95]]
        >>> OutlierRemover(LogisticRegression(), "iqr").fit(X, [0, 1, 0, 1, 1, 0, 0, 2]).classes_
        array([0, 1])
        """
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        for name in ("estimator_type", "classifier_tags", "regressor_tags", "transformer_tags", "target_tags"):
            setattr(tags, name, getattr(inner, name))
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        return tags
