import json

import numpy as np
import polars as pl
import pytest
import quality
from datasets import SHAPES
from tables import flagged, sensors

import farout


def test_real_tables(data):
    missed, rows, flags = [], 0, 0
    for name, truth in json.loads((data / "truth.json").read_text()).items():
        result, own, faults = quality.check_real_table(data, name, truth)
        assert not faults, name
        missed, rows, flags = missed + own, rows + result.rows, flags + result.flagged_rows
    assert len(missed) <= 1
    assert flags <= 0.003 * rows


def test_classic_outliers(data):
    assert flagged(farout.scan(data / "classic/hbk.csv")) == list(range(14))
    assert flagged(farout.scan(data / "classic/newcomb.csv")) == [1, 53]
    # Star 7 lies between the giants and the main sequence.
    assert set(flagged(farout.scan(data / "classic/starsCYG.csv"))) - {6} == {10, 19, 29, 33}


def test_clean_columns_stay_quiet():
    runs = np.array([quality.false_cells(shape, rows, 25) for shape in SHAPES for rows in (30, 300, 3_000)])
    assert (runs > 0).mean() <= 0.08
    assert runs.mean(axis=1).max() <= 1
    assert quality.false_tables(300, 20, 60) <= 0.1


def test_planted_values_are_found_on_either_side():
    one, many = np.mean([quality.found_planted(shape, rows, 6) for shape in SHAPES for rows in (300, 3_000)], axis=0)
    assert one >= 0.95 and many >= 0.97


def test_rainfall_is_judged_among_its_wet_days(rng):
    rain = rng.gamma(2, 4, 2_000).round(1) * (rng.random(2_000) > 0.85)
    assert not farout.scan(rain).flagged_rows
    rain[5] = 400
    result = farout.scan(rain)
    assert (flagged(result), result.codes, result.columns[0]["shape"]) == ([5], [], "zero-inflated")


def test_a_long_tail_is_left_alone_but_not_what_lies_beyond(rng):
    values = rng.lognormal(size=1_000)
    assert not farout.scan(values).flagged_rows
    assert flagged(farout.scan(np.append(values, 50 * values.max()))) == [1_000]
    assert flagged(farout.scan(np.append(100 * values**0.5, 0.05))) == [1_000]


@pytest.mark.parametrize("side", [-6, 6])
def test_six_sigma(rng, side):
    assert flagged(farout.scan(np.append(rng.normal(size=1_000), side))) == [1_000]


def test_a_broken_pair(rng):
    x = rng.normal(size=1_000)
    values = np.column_stack([x, x + rng.normal(0, 0.05, 1_000), rng.normal(size=1_000)])
    values[3] = 1, -1, 1.8
    (found,) = farout.scan(values).findings.to_dicts()
    assert (found["row"], found["kind"]) == (3, "relation")
    assert found["expected"] == pytest.approx({"column_1": -1, "column_2": 1}[found["column"]], abs=0.1)


@pytest.mark.parametrize("culprit", range(3))
def test_a_third_column_settles_the_blame(rng, culprit):
    values = rng.normal(size=(1_000, 1)) + rng.normal(0, 0.1, (1_000, 3))
    values[3], values[3, culprit] = 1.5, -0.5
    assert farout.scan(values).findings.select("row", "column").rows() == [(3, f"column_{culprit + 1}")]


def test_a_code_too_rare_for_the_sample_is_still_named(rng):
    values = rng.normal(50, 5, 2_000_000)
    values[[5, 1_500_000]] = -9999
    assert [code["count"] for code in farout.scan(values).codes] == [2]


def test_a_repeated_outlier_is_not_a_code(rng):
    result = farout.scan(np.append(rng.normal(45, 8, 600), [437.0] * 4))
    assert (result.flagged_rows, result.codes) == (4, [])


def test_two_populations_get_a_note(rng):
    result = farout.scan(np.concatenate([rng.normal(10, 1, 650), rng.normal(1_000, 50, 350)]))
    assert not result.flagged_rows
    assert "two populations" in result.notes[0]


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


def test_a_spike_needs_time_and_groups():
    table = sensors()
    (spike,) = farout.scan(table, by="site", time="hour").findings.filter(kind="sequence").to_dicts()
    assert spike["value"] - spike["expected"] == pytest.approx(6, abs=0.6)
    assert not farout.scan(table, by="site").mask[spike["row"]]


def test_a_step_is_not_a_spike(rng):
    level = np.repeat([10.0, 30.0, 20.0], 300) + rng.normal(0, 0.3, 900)
    assert not farout.scan({"t": range(900), "level": level}, time="t").flagged_rows


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ((1712.0, 70.0), "171.2 would fit: a slipped decimal point?"),
        ((-171.2, 70.0), "171.2 would fit: a flipped sign?"),
        ((70.0, 171.2), "swapped with"),
        ((70.5, 70.5), "same as weight in this row"),
        ((67.0, 80.0), "inches and centimetres"),
    ],
)
def test_causes(rng, row, cause):
    table = pl.DataFrame(np.vstack([row, rng.normal([172, 72], 7, (500, 2)).round(1)]), schema=["height", "weight"])
    assert cause in farout.scan(table).findings["reason"][0]


def test_explain(run, example):
    assert "FLAGGED: far above" in run("explain", example, "--line", 313).out
    quiet = run("explain", example, "--line", 2).out
    assert "is not flagged" in quiet and "inside its limits" in quiet and "skipped: text" in quiet
    assert "checked against weight_kg" in run("explain", example, "--column", "price").out
    assert "identifier" in run("explain", example, "--column", "parcel").out
    assert "The rows run from line 2 to line 401" in run("explain", example, "--line", 999).err


def test_prices_refunds_and_closed_days_are_not_codes(rng):
    prices = [4.99, 9.99, 19.99, 49.99, 99.0, 299.0, 999.0] * 20
    refunds = np.append(rng.lognormal(4, 0.5, 300).round(2), [-20.0] * 10)
    closed_on_sundays = np.where(np.arange(364) % 7 == 6, 0, rng.normal(1_000, 30, 364).round())
    assert [farout.scan(values).codes for values in (prices, refunds, closed_on_sundays)] == [[]] * 3


def test_ratings_show_their_codes_and_repeated_errors():
    ratings = [1, 2, 3, 4, 5] * 100
    assert [farout.scan(ratings + [code] * 10).codes[0]["value"] for code in (9, -1)] == [9, -1]
    assert farout.scan(ratings + [5_000] * 6).flagged_rows == 6


@pytest.mark.parametrize(
    "values", [[0, 1] * 50 + [np.inf], [5] * 50 + [np.inf], [0] * 500 + [1, 2, 1e9], [10, 11, 12, 1e9]]
)
def test_a_dull_column_hides_nothing_blatant(values):
    assert flagged(farout.scan(values)) == [len(values) - 1]


@pytest.mark.parametrize("seed", range(5))
def test_an_identity_vouches_for_far_values_and_names_the_slip(seed):
    rng = np.random.default_rng(seed)
    revenue = rng.lognormal(10, 1, 1_000).round()
    cost = (revenue * rng.uniform(0.6, 1.05, 1_000)).round()
    table, true_cost = {"revenue": revenue, "cost": cost, "profit": revenue - cost}, cost[4]
    assert not farout.scan(table).flagged_rows
    cost[4] *= 10
    assert farout.scan(table).findings.select("row", "column", "expected").rows() == [
        (4, "cost", pytest.approx(true_cost, rel=1e-3))
    ]


def test_a_trend_neither_raises_nor_hides_a_spike(rng):
    sales = (rng.lognormal(5, 1, (30, 1)) * 1.03 ** np.arange(20) * rng.normal(1, 0.01, (30, 20))).ravel()
    sales[10] *= 1.5
    table = {"firm": np.arange(600) // 20, "year": np.arange(600) % 20, "sales": sales}
    assert flagged(farout.scan(table, by="firm", time="year")) == [10]


@pytest.mark.parametrize(("levels", "unit"), [(True, 3.7), (False, 1e20)])
def test_relations_do_not_depend_on_the_unit(rng, levels, unit):
    for _ in range(10):
        z = rng.normal(size=1_000)
        values = np.column_stack([np.round(z).clip(-1, 2) if levels else z, 3 * z + rng.normal(0, 0.3, 1_000)])
        values[:5, 1] += 6
        assert np.allclose(farout.scan(0.9 * values).scores, farout.scan(0.9 * unit * values).scores, rtol=1e-4)
