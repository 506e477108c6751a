import numpy as np
import pytest
from datasets import correlated
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.spatial.distance import cdist
from statsmodels.stats.stattools import medcouple as their_medcouple

from farout._auto.partners import Partners, choose_partners
from farout._auto.regression import regress
from farout._stats import quantiles as selection
from farout._stats.correlation import correlation
from farout._stats.data import ArrayData, finite
from farout._stats.ellipsoid import Ellipsoid, robust_fit
from farout._stats.esd import generalized_esd
from farout._stats.forest import Forest
from farout._stats.long_columns import LongColumn, cells_beyond, sweep
from farout._stats.medcouple import medcouple
from farout._stats.moments import moments
from farout._stats.neighbours import Neighbours
from farout._stats.normal import upper_score
from farout._stats.scaling import Scaling, robust_scaling

seeds = st.integers(0, 2**32)


@pytest.fixture(autouse=True)
def _as_inside_the_api():
    with np.errstate(all="ignore"):
        yield


def awkward(rng, rows):
    sparse = np.where(rng.random(rows) < 0.99, np.nan, rng.random(rows))
    sparse[0] = 1
    block = np.array(
        [rng.normal(1e9, 1, rows), rng.poisson(2, rows), np.sort(rng.lognormal(size=rows)).round(2), sparse]
    )
    block[0, 1:3] = np.inf, -np.inf
    return block


def column(data, name):
    return np.loadtxt(data / "classic" / f"{name}.csv", skiprows=1, delimiter=",", ndmin=2).T.copy()


@pytest.mark.parametrize(("collected", "margin"), [(4e6, 3.9), (2_000, 3.9), (2_000, 0.1), (4e6, 0.1)])
@pytest.mark.parametrize("rows", [7, 9_000, 70_001])
def test_quantiles_equal_numpys_even_when_brackets_miss_or_overflow(monkeypatch, rng, rows, collected, margin):
    monkeypatch.setattr(selection, "MOST_COLLECTED", collected)
    monkeypatch.setattr(selection, "_BRACKET_SDS", margin)
    block, wanted = awkward(rng, rows), [0, 0.25, 0.5, 0.999, 1]
    for part in (block, block[2:3]):
        assert_array_equal(selection.quantiles(ArrayData(part), wanted), np.nanquantile(finite(part), wanted, axis=1))


def test_moments_and_correlations_match_numpy_across_blocks(rng):
    block = awkward(rng, 100_000)
    found = moments(ArrayData(block))
    assert_allclose(found.mean, np.nanmean(finite(block), axis=1), rtol=1e-12)
    assert_allclose(found.sd, np.nanstd(finite(block), axis=1, ddof=1), rtol=1e-7)
    pair = correlation(ArrayData(block), found.mean, found.sd)[0, 1]
    assert pair == pytest.approx(np.corrcoef(np.delete(block[:2], [1, 2], axis=1))[0, 1], abs=1e-9)


def test_normal_scores_match_scipy():
    chances = np.geomspace(1e-30, 0.5, 200)
    assert_allclose(upper_score(chances), stats.norm.isf(chances), atol=2e-4)


@pytest.mark.parametrize(
    ("values", "published"),
    [((1, 2, 7, 9, 10), -1 / 3), ((-1, 0, 0, 0, 1, 2), 1 / 6), ((1, 2, 3, 4, 5, 7, 10, 15, 25, 1e15), 7 / 12)],
)
def test_medcouple_of_robustbase_examples(values, published):
    assert medcouple(np.array(values, float)) == pytest.approx(published)


@pytest.mark.parametrize(("name", "published"), [("los", 1 / 3), ("condroz", 0.1631526)])
def test_medcouple_of_published_tables(data, name, published):
    assert medcouple(np.sort(column(data, name)[0])) == pytest.approx(published, abs=1e-7)


@given(seeds, st.integers(4, 500), st.integers(0, 4))
def test_medcouple_matches_statsmodels(seed, size, decimals):
    values = np.sort(np.random.default_rng(seed).lognormal(size=size).round(decimals))
    assert medcouple(values) == pytest.approx(their_medcouple(values, use_fast=False), abs=1e-12)


def test_esd_matches_nist(data):
    test = generalized_esd(ArrayData(column(data, "rosner")), np.array([54]), np.array([5]), 0.05)
    assert_allclose(test.statistics[:, 0], [3.118, 2.942, 3.179, 2.810, 2.815], atol=1e-3)
    assert_allclose(test.critical[:, 0], [3.158, 3.151, 3.143, 3.136, 3.128], atol=1e-3)
    grubbs = generalized_esd(ArrayData(column(data, "nist_grubbs")), np.array([8]), np.array([1]), 0.05)
    assert grubbs.statistics[0, 0] == pytest.approx(2.4687, abs=1e-4)


@given(seeds, st.integers(12, 80))
def test_esd_matches_removing_one_value_at_a_time(seed, size):
    values = np.random.default_rng(seed).standard_t(2, size)
    values[0] = 1e12
    found = generalized_esd(ArrayData(values[None]), np.array([size]), np.array([5]), 0.05).statistics[:, 0]
    for step in range(5):
        scores = np.abs(stats.zscore(values, ddof=1))
        assert found[step] == pytest.approx(scores.max(), rel=1e-6)
        values = np.delete(values, scores.argmax())


@pytest.mark.parametrize(
    ("name", "width", "size", "published"),
    [
        ("hbk", 3, 39, -1.047858),
        ("starsCYG", 2, 25, -8.031215),
        ("wood", 5, 13, -36.270094),
        ("bushfire", 5, 22, 18.135810),
        ("stackloss", 3, 12, 5.472581),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_mcd_reaches_the_published_determinant(data, name, width, size, published, seed):
    block = column(data, name)[:width]
    subset = robust_fit(block, robust_scaling(np.sort(block)), seed).raw_rows
    assert subset.sum() == size
    assert np.linalg.slogdet(np.cov(block[:, subset]))[1] <= published + 1e-6


def test_a_missing_cell_leaves_the_distance_of_the_others():
    covariance = np.array([[1, 0.8, 0.3], [0.8, 1, 0.5], [0.3, 0.5, 1]])
    shape, row = Ellipsoid(Scaling(np.zeros(3), np.ones(3)), np.zeros(3), covariance), np.array([2.0, -1.0])
    found = shape.squared_distances(np.array([[2.0], [-1.0], [np.nan]]))[0]
    marginal = row @ np.linalg.inv(covariance[:2, :2]) @ row
    assert stats.norm.isf(stats.chi2.sf(found, 3)) == pytest.approx(stats.norm.isf(stats.chi2.sf(marginal, 2)), abs=0.1)


@pytest.mark.parametrize("rows", [2, 256, 3_000])
def test_sweeping_and_walking_a_forest_agree(rng, rows):
    block = rng.standard_t(3, (4, 3_000))
    forest = Forest.grow(block, robust_scaling(np.sort(block)), 20, rows, 3, False, 0)
    forest.check(4)
    assert_array_equal(forest.score(block)[:10], forest.score(block[:, :10]))


def test_neighbour_distances_match_scipy(rng):
    block = rng.normal(size=(5, 700))
    search = Neighbours.among(block, Scaling(np.zeros(5), np.ones(5)), 100, 7, 0)
    nearest = np.sort(cdist(block.T, search.reference, "cityblock"), axis=1)[:, 1:8]
    assert_allclose(search.score(block), nearest.mean(axis=1) / 5, rtol=1e-5)


@given(seeds, st.integers(4, 3_000), st.booleans())
def test_a_sweep_agrees_with_numpy(seed, rows, tied):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=rows).round(1)
    values[rng.integers(rows, size=3)] = np.nan, -np.inf, np.inf
    known, low, high = values[np.isfinite(values)], np.array([[-0.5], [0.9]]), np.array([[0.5], [1.1]])
    column = LongColumn(values)
    column.watch(-2.0, 2.0)
    (parts,) = sweep([column], centre=np.array([0.3]), brackets=(low, high, np.full(2, tied)))
    sums = [len(known), (known - 0.3).sum(), ((known - 0.3) ** 2).sum()]
    assert_allclose(np.sum([part[:3] for part in parts], axis=0), sums, atol=1e-9)
    counts = np.array([known < low, known <= low, known < high, known <= high]).sum(axis=2).T
    assert_array_equal(sum(part.counts for part in parts), counts if tied else counts[:, [1, 1, 2, 2]])
    for k in range(2):
        assert_array_equal(np.hstack([p.inside[k] for p in parts]), known[(known > low[k]) & (known < high[k])])
    # The first limits lie beyond the watched ones; the second need a sweep of their own.
    for limit in (2.2, 1.0):
        ((found, cells),) = cells_beyond([column], np.array([-limit]), np.array([limit]))
        assert_array_equal(found, np.flatnonzero(np.abs(values) > limit))
        assert_array_equal(cells, values[found])


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_wide_table_gets_the_same_partners_in_parts(monkeypatch, rng, gaps):
    block = correlated(rng, 100, 60).T / 2
    block[rng.random(block.shape) < gaps] = np.nan
    whole = choose_partners(block, 30, np.arange(60), 0.3)
    monkeypatch.setattr("farout._auto.partners._WIDEST_MATRIX", 20)
    monkeypatch.setattr("farout._auto.partners._TARGETS_AT_ONCE", 7)
    assert len(whole.target) > 30
    assert_array_equal(whole.columns // 30, np.repeat(whole.target[:, None] // 30, 4, axis=1))
    for ours, theirs in zip(choose_partners(block, 30, np.arange(60), 0.3), whole, strict=True):
        assert_array_equal(ours, theirs)


def test_regressions_of_clean_columns_are_least_squares(rng):
    block = rng.uniform(size=(4, 600))
    block[0] += 3 * block[1] - 2 * block[2]
    block[3] += 2 * block[1]
    block[2, :100] = np.nan
    fits = regress(block, Partners(np.array([0, 3]), np.array([[1, 2, 1, 1], [1, 1, 1, 1]]), np.array([2, 1])))
    for fit, pattern, target, partners, first in ((0, 0, 0, [1, 2], 100), (0, 2, 0, [1], 100), (1, 0, 3, [1], 0)):
        design = np.column_stack([np.ones(600), *block[partners]])[first:]
        theirs = np.linalg.lstsq(design, block[target, first:])[0]
        assert_allclose(fits.coefficients[fit, pattern], np.pad(theirs, (0, 5 - len(theirs))), atol=1e-6)
