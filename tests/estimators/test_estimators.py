import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import covariance, ensemble
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import ALL

import farout
from farout.sklearn import EllipticEnvelope, IsolationForest, OutlierCapper, OutlierDetector, OutlierRemover


def exemptions(estimator):
    if isinstance(estimator, OutlierDetector) and estimator.contamination is None:
        reason = "demands an outlier in clean blobs, where a calibrated cut-off finds none"
        return dict.fromkeys(["check_outliers_fit_predict", "check_outliers_train"], reason)
    if isinstance(estimator, OutlierRemover):
        return {
            "check_estimators_nan_inf": "a row with an infinite cell is an outlier, so it is removed and not refused"
        }
    return {}


@parametrize_with_checks(
    [
        IsolationForest(),
        EllipticEnvelope(),
        OutlierDetector(),
        OutlierDetector("knn", contamination=0.1),
        OutlierCapper(),
        OutlierCapper("iqr"),
        OutlierRemover(Ridge()),
        OutlierRemover(LogisticRegression(), "iqr", force=True),
    ],
    expected_failed_checks=exemptions,
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(IsolationForest, ensemble.IsolationForest), (EllipticEnvelope, covariance.EllipticEnvelope)]
)
def test_same_parameters_and_defaults(ours, theirs):
    assert ours().get_params() == theirs().get_params()
    assert list(inspect.signature(ours).parameters) == list(inspect.signature(theirs).parameters)


def test_envelope_attributes_match(rng):
    pytest.importorskip("sklearn", "1.8", "before 1.8, its reweighted covariance lacks the consistency factor")
    values = rng.normal(size=(2_000, 3)) @ rng.normal(size=(3, 3)) + 100
    values[:100] += 30
    ours, theirs = EllipticEnvelope().fit(values), covariance.EllipticEnvelope(random_state=0).fit(values)
    assert_allclose(ours.location_, theirs.location_, atol=0.02)
    assert_allclose(ours.covariance_, theirs.covariance_, atol=0.03 * theirs.covariance_.max())
    assert_allclose(ours.mahalanobis(values), theirs.mahalanobis(values), rtol=0.06, atol=0.05)
    assert ours.offset_ == pytest.approx(theirs.offset_, rel=0.03)
    assert (ours.support_ == theirs.support_).mean() > 0.99 < (ours.predict(values) == theirs.predict(values)).mean()


@pytest.mark.parametrize("contamination", ["auto", 0.05])
def test_forest_scores_and_offset_match(rng, contamination):
    values, settings = (
        rng.normal(size=(1_000, 4)),
        {"contamination": contamination, "n_estimators": 500, "random_state": 0},
    )
    ours, theirs = IsolationForest(**settings).fit(values), ensemble.IsolationForest(**settings).fit(values)
    assert_allclose(ours.decision_function(values), theirs.decision_function(values), atol=0.035)
    assert ours.offset_ == pytest.approx(theirs.offset_, abs=0.01)


def test_what_is_not_supported_says_so(rng):
    values = rng.normal(size=(50, 2))
    with pytest.raises(farout.FaroutError, match="warm_start"):
        IsolationForest(warm_start=True).fit(values)
    with pytest.raises(farout.FaroutError, match="sample_weight"):
        IsolationForest().fit(values, sample_weight=np.ones(50))
    with pytest.raises(farout.FaroutError, match="assume_centered"):
        EllipticEnvelope(assume_centered=True).fit(values)
    with pytest.raises(AttributeError, match="does not support estimators_"):
        _ = IsolationForest().fit(values).estimators_


@pytest.mark.parametrize("method", ALL)
def test_detector_labels_are_the_scans(rng, method):
    values = np.vstack([rng.standard_t(3, (300, 2)), [[900, 0]]])
    assert_array_equal(OutlierDetector(method).fit_predict(values) == -1, farout.scan(values, method).mask)


def test_capper_uses_only_training_limits():
    capper = OutlierCapper("iqr").set_output(transform="pandas").fit(pd.DataFrame({"x": [1.0, 2, 3, 4, 5]}))
    capped = capper.transform(pd.DataFrame({"x": [100.0, -100, np.nan]}, index=list("abc")))
    pd.testing.assert_frame_equal(capped, pd.DataFrame({"x": [7, -1, np.nan]}, index=list("abc")))


@pytest.mark.parametrize("library", [pd, pl])
def test_pipelines_keep_x_and_y_aligned(rng, library):
    x = rng.normal(size=300)
    y = library.Series(3 * x)
    x[::50] = 500
    frame = library.DataFrame({"x": x, "noise": rng.normal(size=300)})
    remover = OutlierRemover(LinearRegression()).fit(frame, y, sample_weight=np.ones(300))
    assert remover.estimator_.coef_[0] == pytest.approx(3)
    assert len(remover.predict(frame)) == 300
    steps = make_pipeline(OutlierCapper("sigma", k=20), OutlierRemover(LinearRegression())).set_output(
        transform=library.__name__
    )
    grid = {"outlierremover__method": ["sigma", "envelope"], "outlierremover__estimator__fit_intercept": [True, False]}
    search = GridSearchCV(steps, grid, cv=3, scoring="neg_median_absolute_error", error_score="raise").fit(frame, y)
    assert search.best_score_ == pytest.approx(0, abs=1e-9)
