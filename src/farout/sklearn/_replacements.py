"""Drop-in replacements for scikit-learn's EllipticEnvelope and IsolationForest."""

from typing import Any, Self

import numpy as np

from farout._arrays import Array, Floats, quiet
from farout._checks import row_methods as rows
from farout._checks.options import require_between
from farout._errors import FaroutError
from farout._stats import ellipsoid
from farout._stats.data import ArrayData
from farout._stats.ordered import sort_columns
from farout._stats.quantiles import quantiles
from farout._stats.scaling import robust_scaling
from farout.sklearn._base import Detector, checked_array, row_scores, seed_from


def _unsupported(what: str) -> FaroutError:
    return FaroutError(f"farout.sklearn does not support {what}. Use scikit-learn's own class for that.")


def _offset(scores: Floats, contamination: float) -> float:
    return float(quantiles(ArrayData(scores[None]), [contamination])[0, 0])


class IsolationForest(Detector):
    """As `sklearn.ensemble.IsolationForest`. It uses every core whatever `n_jobs` says; FAROUT_THREADS limits that."""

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
        self._fit(X, params)
        return self

    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> Array:
        scores = self._fit(X, params)
        return self.predict(X) if scores is None else np.where(scores < self.offset_, -1, 1)

    @quiet
    def _fit(self, X: Any, params: dict[str, Any]) -> Floats | None:
        """The training scores, if fitting needed them."""
        if self.warm_start:
            raise _unsupported("warm_start")
        for name in (name for name, value in params.items() if value is not None):
            raise _unsupported(name)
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
        """The opposite of the paper's anomaly score: the lower, the stranger."""
        return -row_scores(checked_array(self, X, reset=False), self._forest.score)

    def __getattr__(self, name: str) -> Any:
        if name in ("estimator_", "estimators_", "estimators_features_", "estimators_samples_"):
            raise AttributeError(str(_unsupported(name)))
        raise AttributeError(f"'IsolationForest' object has no attribute {name!r}")


class EllipticEnvelope(Detector):
    """As `sklearn.covariance.EllipticEnvelope`."""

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
        if self.assume_centered:
            raise _unsupported("assume_centered=True")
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
            self.support_, self.raw_support_ = (
                raw < found.kept_within,
                raw <= -_offset(-raw, 1 - (self.support_fraction or 0.5)),
            )
        self.offset_ = _offset(-self.dist_, self.contamination)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        return np.where(-self.fit(X).dist_ < self.offset_, -1, 1)

    def get_precision(self) -> Floats:
        scale = self._shape.scaling.scale
        return self._shape.precision / np.outer(scale, scale)

    def mahalanobis(self, X: Any) -> Floats:
        """Squared distances from `location_`."""
        return row_scores(checked_array(self, X, reset=False), self._shape.squared_distances)

    def score_samples(self, X: Any) -> Floats:
        return -self.mahalanobis(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labels `y` that `predict` gets right."""
        from sklearn.metrics import accuracy_score

        return accuracy_score(y, self.predict(X), sample_weight=sample_weight)

    def __getattr__(self, name: str) -> Any:
        if name in ("correct_covariance", "reweight_covariance", "error_norm"):
            raise AttributeError(str(_unsupported(name)))
        raise AttributeError(f"'EllipticEnvelope' object has no attribute {name!r}")
