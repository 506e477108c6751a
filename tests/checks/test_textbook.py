import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.datasets import make_blobs
from statsmodels.stats.stattools import medcouple
from tables import flagged

import farout

NINE = [5, 6, 7, 8, 9, 10, 6, 7, 100]


def fences(values):
    q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
    mad, skew = 1.4826 * stats.median_abs_deviation(values), float(medcouple(values, use_fast=False))
    low, high = np.exp(np.array([-4, 3] if skew >= 0 else [-3, 4]) * skew)
    return {
        "sigma": values.mean() + 3 * values.std(ddof=1) * np.array([-1, 1]),
        "iqr": (q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1)),
        "mad": (median - 3.5 * mad, median + 3.5 * mad),
        "adjbox": (q1 - 1.5 * low * (q3 - q1), q3 + 1.5 * high * (q3 - q1)),
    }


@given(st.integers(0, 2**32), st.integers(5, 300), st.sampled_from([-1, 1]))
def test_limits_are_the_published_formulas(seed, size, sign):
    values = sign * np.random.default_rng(seed).lognormal(size=size)
    for method, (lower, upper) in fences(values).items():
        result = farout.scan(values, method)
        assert_allclose([result.columns[0]["lower"], result.columns[0]["upper"]], [lower, upper], rtol=1e-9)
        assert_array_equal(result.mask, (values < lower) | (values > upper))


def test_a_value_on_a_limit_is_inside():
    model = farout.fit([1, 2, 3, 4, 5], "iqr")
    assert flagged(model.scan([-1, 7, np.nextafter(7, 8), np.nextafter(-1, -2)])) == [2, 3]


def test_cell_scores_are_z_scores(rng):
    values = rng.gamma(2, size=(200, 3))
    assert_allclose(farout.scan(values, "zscore").cell_scores, stats.zscore(values, ddof=1), atol=1e-12)


def test_boston_shapes_limits_and_counts(data):
    result = farout.scan(data / "classic/boston.csv", "by-shape", columns=["RM", "LSTAT"])
    rooms, status = (column for column in result.columns if not column["skipped"])
    assert (rooms["shape"], status["shape"]) == ("about normal", "right-skewed")
    assert_allclose(
        [rooms["lower"], rooms["upper"], status["lower"], status["upper"]],
        [4.176783, 8.392486, -8.0575, 31.9625],
        atol=1e-6,
    )
    assert dict(result.findings["column"].value_counts().rows()) == {"RM": 8, "LSTAT": 7}


def test_outliers_do_not_decide_the_shape(rng):
    values = np.concatenate([rng.normal(size=500), rng.uniform(5, 500, 15)])
    assert farout.scan(values, "by-shape").columns[0]["shape"] == "about normal"


def test_nist_examples(data):
    assert flagged(farout.scan(data / "classic/rosner.csv", "esd")) == [51, 52, 53]
    assert flagged(farout.scan(data / "classic/nist_grubbs.csv", "esd")) == [7]


@pytest.mark.parametrize(("method", "rows"), [("iqr", 12), ("sigma", 4), ("zscore", 4)])
def test_blobs(method, rows):
    assert (
        farout.scan(make_blobs(n_samples=500, n_features=2, centers=1, random_state=1)[0], method).flagged_rows == rows
    )


@pytest.mark.parametrize("method", ["auto", "mad", "iqr", "esd", "by-shape"])
def test_one_of_nine(method):
    assert flagged(farout.scan(NINE, method)) == [8]


@pytest.mark.parametrize("method", ["sigma", "zscore"])
def test_nine_values_cannot_reach_three_sigma(method):
    result = farout.scan(NINE, method)
    assert not result.flagged_rows
    assert "With 9 values no z-score can reach 3" in result.notes[0]


@pytest.mark.parametrize("method", ["mad", "iqr", "adjbox"])
def test_a_column_without_spread_is_skipped(method, rng):
    result = farout.scan(rng.gamma(2, size=1_000) * (rng.random(1_000) > 0.85), method)
    assert not result.flagged_rows
    assert "is 0" in result.columns[0]["skipped"]


def test_adjbox_on_a_million_tied_values(rng):
    values = np.where(rng.random(1_000_000) < 0.3, 0, rng.normal(size=1_000_000))
    column = farout.scan(values, "adjbox").columns[0]
    assert column["upper"] == pytest.approx(4 * np.quantile(values, 0.75), rel=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "iqrr"}, "Did you mean 'iqr'"),
        ({"method": "iqr", "k": -1}, "k must be a number above 0"),
        ({"method": "iqr", "contamination": 0.1}, "belongs to envelope"),
        ({"alfa": 0.1}, "Did you mean 'alpha'"),
        ({"method": "forest", "max_samples": 1.5}, "max_samples"),
        ({"columns": "prcie"}, "Did you mean 'price'"),
        ({"method": "iqr", "columns": "name"}, "holds text"),
        ({"method": "iqr", "ignore": "price"}, "no numeric column"),
    ],
)
def test_bad_options_name_the_way_out(options, message):
    with pytest.raises(farout.FaroutError, match=message):
        farout.scan({"price": NINE, "name": list("abcdefghi")}, **options)


@pytest.mark.parametrize("method", ["zscore", "iqr", "mad", "by-shape", "adjbox", "esd"])
def test_long_columns_read_in_place_give_what_blocks_give(method, rng):
    values = np.column_stack([rng.standard_t(3, 520_000), rng.poisson(3, 520_000)])
    values[[5, 9], 0] = np.nan, -np.inf
    in_place, in_blocks = (
        farout.scan(pl.DataFrame(values, schema=["column_1", "column_2"]), method),
        farout.scan(values, method),
    )
    assert_frame_equal(in_place.findings.sort("row", "column"), in_blocks.findings.sort("row", "column"))
    assert_allclose(in_place.scores, in_blocks.scores, atol=1e-9)
