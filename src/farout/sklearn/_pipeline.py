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
    """Any method, with scikit-learn's labels. `options` holds any further keywords of `farout.fit`."""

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
        _fit(self, X)
        self.offset_ = -self.model_.cut_off
        return self

    def predict(self, X: Any) -> Array:
        """-1 for outliers and +1 for the others."""
        return np.where(_scan(self, X)._scan.mask(), -1, 1)

    def score_samples(self, X: Any) -> Floats:
        """Below `offset_` exactly for the flagged rows, even where groups have cut-offs of their own."""
        result = _scan(self, X)
        scores = -np.asarray(result.scores)
        return np.where(
            result._scan.mask(),
            np.minimum(scores, np.nextafter(self.offset_, -np.inf)),
            np.maximum(scores, self.offset_),
        )


class OutlierCapper(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Learns limits from the training data, and caps any data at them. Needs a method that judges cells."""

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
        if self.method in METHODS and METHODS[self.method].judges_rows:
            raise FaroutError(f"{self.method} judges whole rows, so it has no limits to cap at. Use OutlierRemover.")
        _fit(self, X)
        return self

    def transform(self, X: Any) -> Any:
        """A frame for a frame, with its types; otherwise an array."""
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

    method.__name__, method.__doc__ = name, f"The fitted estimator's `{name}`, on every row."
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), name))(method)


class OutlierRemover(MetaEstimatorMixin, BaseEstimator):
    """Fits `estimator` without the outlying rows of X, and their y. Prediction keeps every row.

    `outliers_` marks the training rows that were left out. As `clean` does, it refuses to drop 30% or more of them
    unless `force` is set.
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
        table = _table(self, X, reset=True)
        result = farout.scan(table, self.method, **_options(self))
        Cleaning.by(result._scan, "drop").check_allowed(self.force)
        self.outliers_: Array = result._scan.mask()
        kept = np.flatnonzero(~self.outliers_)

        def without_outliers(values: Any) -> Any:
            return _safe_indexing(indexable(table, values)[1], kept)

        per_row = {
            name: without_outliers(value) for name, value in params.items() if np.shape(value)[:1] == (result.rows,)
        }
        self.estimator_ = clone(self.estimator).fit(
            without_outliers(table), y if y is None else without_outliers(y), **params | per_row
        )
        return self

    predict = _delegate("predict")
    predict_proba = _delegate("predict_proba")
    predict_log_proba = _delegate("predict_log_proba")
    decision_function = _delegate("decision_function")
    transform = _delegate("transform")

    @available_if(lambda self: hasattr(self.estimator, "score"))  # type: ignore[untyped-decorator]
    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """The fitted estimator's score, on every row."""
        check_is_fitted(self)
        return self.estimator_.score(X, y, **params)

    def set_output(self, *, transform: str | None = None) -> Self:
        if hasattr(self.estimator, "set_output"):
            self.estimator.set_output(transform=transform)
        return self

    @property
    def classes_(self) -> Array:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        for name in ("estimator_type", "classifier_tags", "regressor_tags", "transformer_tags", "target_tags"):
            setattr(tags, name, getattr(inner, name))
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        return tags
