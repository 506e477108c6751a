import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from farout._stats.tails import tail_limits
from farout._tuning import LEAST_VALUES

CHANCE = 0.05


def limits(values, chance=CHANCE):
    return tail_limits(np.sort(np.atleast_2d(values)), chance)


def outside(values):
    found = limits(values)
    return (values < found.lower[:, None]) | (values > found.upper[:, None])


def false_alarm_rate(distribution, rows, rng):
    return outside(distribution.rvs((1_000, rows), random_state=rng)).any(axis=1).mean()


@pytest.mark.parametrize("rows", [30, 300, 3_000])
@pytest.mark.parametrize("name", ["norm", "uniform", "expon"])
def test_light_tails_raise_false_alarms_within_the_chance(rng, name, rows):
    # Three standard errors of a rate among 1,000 columns.
    assert false_alarm_rate(getattr(stats, name), rows, rng) <= CHANCE + 0.02


@pytest.mark.parametrize("rows", [300, 3_000])
@pytest.mark.parametrize("distribution", [stats.lognorm(1), stats.t(3), stats.pareto(2)], ids=lambda d: d.dist.name)
def test_heavy_tails_rarely_get_more_than_one_false_cell(rng, distribution, rows):
    cells = outside(distribution.rvs((1_000, rows), random_state=rng)).sum(axis=1)
    assert (cells > 1).mean() < 0.1
    assert cells.mean() < 0.5


def test_normal_limits_lie_near_the_exact_ones(rng):
    exact = stats.norm.isf(CHANCE / 2 / 3_000)
    assert np.median(limits(rng.normal(size=(100, 3_000))).upper) == pytest.approx(exact, rel=0.15)


def test_a_smaller_chance_gives_wider_limits(rng):
    values = rng.normal(size=(20, 500))
    assert (limits(values, 0.001).upper > limits(values, 0.05).upper).all()


@pytest.mark.parametrize("decimals", [1, 12])
def test_negating_a_column_swaps_its_limits(rng, decimals):
    values = rng.lognormal(size=(20, 500)).round(decimals)
    plain, negated = limits(values), limits(-values)
    assert_allclose([plain.lower, plain.upper], [-negated.upper, -negated.lower])


@pytest.mark.parametrize(("factor", "offset"), [(1.8, 32), (1e-12, 0), (1e250, 0), (1, 1e6)])
def test_limits_follow_a_change_of_units(rng, factor, offset):
    values = rng.gamma(3, size=(20, 500))
    plain, converted = limits(values), limits(values * factor + offset)
    assert_allclose((np.array(converted[:2]) - offset) / factor, plain[:2], atol=1e-6)


def test_missing_values_change_nothing(rng):
    values = rng.normal(size=200)
    assert_allclose(limits(np.append(values, [np.nan] * 50)), limits(values))


@pytest.mark.parametrize(("rows", "far"), [(1_000, 1), (1_000, 10), (1_000, 60), (40, 8)])
def test_a_far_cluster_does_not_set_its_own_limit(rng, rows, far):
    values = rng.normal(size=rows)
    values[:far] += 30
    assert_array_equal(np.flatnonzero(outside(values)), np.arange(far))


def test_rounding_hardly_moves_the_limits(rng):
    values = rng.normal(0, 2, (50, 1_000))
    assert np.median(limits(values.round()).upper) == pytest.approx(np.median(limits(values).upper), rel=0.1)


def test_values_beside_a_point_mass_are_judged_among_themselves(rng):
    rain = np.append(np.zeros(1_800), rng.exponential(5, 200))
    rain[-1] = 500
    assert np.flatnonzero(outside(rain)).tolist() == [1_999]


def test_two_populations_are_divided_and_neither_is_flagged(rng):
    values = np.append(rng.normal(0, 1, 800), rng.normal(50, 1, 200))
    assert values[:800].max() < limits(values).divide[0] < values[800:].min()
    assert not outside(values).any()


def test_one_population_has_no_divide(rng):
    assert np.isnan(limits(rng.lognormal(size=(50, 500))).divide).all()


@pytest.mark.parametrize("known", range(LEAST_VALUES))
def test_too_few_values_get_no_limits(known):
    values = np.full(10, np.nan)
    values[:known] = 10.0 ** np.arange(known)
    found = limits(values)
    assert (found.lower[0], found.upper[0]) == (-np.inf, np.inf)
