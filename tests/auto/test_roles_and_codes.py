"""What auto takes for a code, and for a column that is no measurement."""

import numpy as np

import farout


def test_a_code_too_rare_for_the_sample_is_still_named(rng):
    values = rng.normal(50, 5, 2_000_000)
    values[[5, 1_500_000]] = -9999
    assert [code["count"] for code in farout.scan(values).codes] == [2]


def test_a_repeated_outlier_is_not_a_code(rng):
    result = farout.scan(np.append(rng.normal(45, 8, 600), [437.0] * 4))
    assert (result.flagged_rows, result.codes) == (4, [])


def test_roles_come_from_values(rng):
    table = {
        "a": np.arange(500) + 7,
        "b": rng.choice(np.arange(5 * 10**8, 6 * 10**8, 997), 500, replace=False),
        "c": np.append(rng.integers(1950, 2011, 499), 2207),
        "d": np.append(55, rng.integers(1, 6, 499)),
        "e": rng.random(500) < 0.02,
        "f": (rng.random(500) < 0.02) * 1,
    }
    result = farout.scan(table)
    assert [column["name"] for column in result.columns if column["skipped"]] == ["a", "b", "e", "f"]
    assert sorted(result.findings["value"]) == [55, 2207]


def test_prices_refunds_and_closed_days_are_not_codes(rng):
    prices = [4.99, 9.99, 19.99, 49.99, 99.0, 299.0, 999.0] * 20
    refunds = np.append(rng.lognormal(4, 0.5, 300).round(2), [-20.0] * 10)
    closed_on_sundays = np.where(np.arange(364) % 7 == 6, 0, rng.normal(1_000, 30, 364).round())
    assert [farout.scan(values).codes for values in (prices, refunds, closed_on_sundays)] == [[]] * 3


def test_ratings_show_their_codes_and_repeated_errors():
    ratings = [1, 2, 3, 4, 5] * 100
    assert [farout.scan(ratings + [code] * 10).codes[0]["value"] for code in (9, -1)] == [9, -1]
    assert farout.scan(ratings + [5_000] * 6).flagged_rows == 6
