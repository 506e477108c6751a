from itertools import combinations

import numpy as np
import pytest
import quality
from sklearn.covariance import EllipticEnvelope
from sklearn.datasets import make_blobs
from sklearn.ensemble import IsolationForest
from tables import ROW_METHODS, flagged

import farout

BLOBS = make_blobs(n_samples=500, n_features=2, centers=1, random_state=1)[0]


def test_envelope_flags_scikit_learns_rows():
    theirs = np.flatnonzero(EllipticEnvelope(contamination=0.025, random_state=0).fit_predict(BLOBS) == -1).tolist()
    assert len(theirs) == 13
    assert flagged(farout.scan(BLOBS, "envelope", contamination=0.025)) == theirs


def test_forest_agrees_with_scikit_learn_as_it_does_with_itself():
    theirs = [IsolationForest(contamination=0.05, random_state=seed).fit_predict(BLOBS) == -1 for seed in range(10)]
    ours = [farout.scan(BLOBS, "forest", contamination=0.05, seed=seed).mask for seed in range(10)]
    assert {mask.sum() for mask in ours} == {25}
    among = np.mean([(a & b).sum() for a, b in combinations(theirs, 2)])
    assert np.mean([(a & b).sum() for a in ours for b in theirs]) >= among - 0.5


@pytest.mark.parametrize(
    "options", [{"max_samples": 0.5}, {"max_samples": 2_000}, {"max_features": 1}, {"bootstrap": True}]
)
def test_forest_options_score_as_scikit_learns_do(options, rng):
    values = rng.gamma(3, size=(2_000, 3))
    ours = farout.scan(values, "forest", n_estimators=300, **options).scores
    theirs = -IsolationForest(n_estimators=300, random_state=0, **options).fit(values).score_samples(values)
    assert np.median(np.abs(ours - theirs)) < 0.008


@pytest.mark.parametrize("method", ROW_METHODS)
def test_contamination_flags_scores_strictly_above_the_quantile(method):
    result = farout.scan(BLOBS, method, contamination=0.03)
    assert flagged(result) == np.flatnonzero(result.scores > np.quantile(result.scores, 0.97)).tolist()
    assert set(result.findings["kind"]) == {"row"}


@pytest.mark.parametrize("method", [*ROW_METHODS, "auto"])
def test_there_is_no_quota(method):
    assert quality.false_tables(500, 3, 100, method, factors=0) <= 0.1
    assert not farout.scan({"x": range(1, 101), "y": range(1, 101)}, method).flagged_rows


def test_envelope_allows_for_few_rows_and_many_columns():
    assert quality.false_tables(100, 25, 40, "envelope", factors=0) <= 0.1


def test_envelope_survives_degenerate_tables(rng):
    line = rng.normal(size=100)
    tables = (
        np.vstack([np.ones((60, 3)), rng.normal(size=(40, 3))]),
        np.column_stack([line, 2 * line]),
        rng.normal(size=(10, 30)),
    )
    for table in tables:
        result = farout.scan(table, "envelope")
        assert result.notes and np.isfinite(result.scores).all()
        assert result.share <= 0.1


@pytest.mark.parametrize("distance", [8, 30, 1_000])
@pytest.mark.parametrize("direction", [np.eye(10)[0], np.ones(10) / 10**0.5])
def test_envelope_resists_a_tight_cluster(rng, distance, direction):
    values = rng.normal(size=(20_000, 10))
    values[:6_000] = 0.05 * values[:6_000] + distance * direction
    mask = farout.scan(values, "envelope").mask
    assert mask[:6_000].all() and mask[6_000:].sum() < 5


def test_envelope_finds_the_published_outliers(data):
    assert flagged(farout.scan(data / "classic/hbk.csv", "envelope", ignore="Y")) == list(range(14))
    assert flagged(farout.scan(data / "classic/wood.csv", "envelope", ignore="y")) == [3, 5, 7, 18]


def test_knn_beside_many_duplicates():
    result = farout.scan(np.concatenate([np.zeros(300), np.linspace(0.01, 5, 200)]), "knn")
    assert np.isfinite(result.scores).all()
    assert not result.mask[:350].any()


@pytest.mark.parametrize("method", ROW_METHODS)
@pytest.mark.parametrize("action", ["cap", "blank", "impute"])
def test_cell_treatments_refuse_row_findings(method, action):
    with pytest.raises(farout.CleanRefused, match="whole rows"):
        farout.scan(BLOBS, method, contamination=0.02).clean(action)


def test_ranking_on_labelled_sets(data):
    scorers = {
        "forest": quality.our_scorer("forest"),
        "ensemble": quality.our_scorer("ensemble"),
        "theirs": quality.sklearn_scorer,
    }
    auc = quality.mean_auc(data, scorers, seeds=2, most_rows=20_000)
    # Two seeds leave about 0.005 of noise; the benchmark has the exact targets.
    assert auc["forest"] > auc["theirs"] - 0.01
    assert auc["ensemble"] > auc["theirs"] + 0.028
