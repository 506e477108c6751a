"""What every method promises."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from tables import ALL, ROW_METHODS, flagged

import farout

pytestmark = pytest.mark.parametrize("method", ALL)


@pytest.fixture
def values(rng):
    values = rng.normal(size=(500, 3))
    values[7, 1] = 40
    return values


def test_a_gap_is_ignored_and_its_row_still_judged(method, values):
    values[[7, 20], 0] = np.nan
    result = farout.scan(values, method)
    assert result.mask[7] and not result.mask[20]
    assert np.isfinite(result.scores).all()
    for action in ("drop",) if method in ROW_METHODS else ("drop", "cap", "blank", "impute"):
        cleaned = result.clean(action)
        assert np.isnan(cleaned[cleaned[:, 2] == values[20, 2], 0]).tolist() == [True]


def test_infinite_cells_are_flagged_and_set_no_limit(method, values):
    gaps = values.copy()
    values[[3, 4], 0], gaps[[3, 4], 0] = [np.inf, -np.inf], np.nan
    result, without = farout.scan(values, method), farout.scan(gaps, method)
    assert set(flagged(result)) == {3, 4, *flagged(without)}
    assert result.columns == without.columns
    report = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [found["value"] for found in report["findings"][:2]] == ["inf", "-inf"]


def test_useless_columns_are_skipped_with_a_reason_and_kept(method, values):
    frame = pl.DataFrame(values).with_columns(same=5.1, text=pl.lit("x"), empty=pl.lit(None, pl.Float64))
    result = farout.scan(frame, method)
    assert [column["name"] for column in result.columns if column["skipped"]] == ["same", "text", "empty"]
    assert result.mask[7]
    assert result.clean("drop").schema == frame.schema


@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 1.7e9)])
def test_units_do_not_matter(method, values, factor, shift):
    assert flagged(farout.scan(values * factor + shift, method)) == flagged(farout.scan(values, method))


@pytest.mark.parametrize("rows", [500, 100_000])
@pytest.mark.parametrize("size", [1e6, 1e300])
def test_a_gross_cell_is_the_worst_finding(method, rng, rows, size):
    values = rng.normal(size=(rows, 4))
    values[rows // 3, 2] = size
    assert (
        farout.scan(values, method).findings.row(0, named=True).items()
        >= {"row": rows // 3, "column": "column_3"}.items()
    )


def test_a_row_is_judged_the_same_in_any_batch(method, values):
    model, far = farout.fit(values, method), np.array([[0.3, 25.0, -0.2]])
    alone, among = model.scan(far), model.scan(far.repeat(500, axis=0))
    assert alone.mask.all() and among.mask.all()
    assert set(among.scores) == {alone.scores[0]} == set(model.score(far[0]))


def test_scan_is_fit_then_scan(method, values):
    assert farout.scan(values, method).to_dict() == farout.fit(values, method).scan(values).to_dict()


def test_threads_do_not_matter(method, rng, monkeypatch):
    values, results = rng.standard_t(4, (100_000, 3)), []
    for threads in "12":
        monkeypatch.setenv("FAROUT_THREADS", threads)
        results.append(farout.scan(values, method))
    assert_array_equal(results[0].scores, results[1].scores)
    assert results[0].findings.equals(results[1].findings)


def test_groups_are_judged_apart_and_small_ones_fall_back(method, rng):
    keys = np.array(["low", "high", None] * 200 + ["tiny"] * 2)
    values = rng.normal(size=(602, 2)) + 100 * (keys == "high")[:, None] + 50 * np.equal(keys, None)[:, None]
    values[0, 0], values[2, 1] = 100, 0
    result = farout.scan({"key": keys.tolist(), "x": values[:, 0], "y": values[:, 1]}, method, by="key")
    assert set(result.findings["row"][:2]) == {0, 2}
    assert result.flagged_rows < 30
    assert any("tiny" in note and "whole table" in note for note in result.notes)


def test_column_options(method, values):
    values[[30, 31], 0], values[9, 2] = -777, 50
    frame = pl.DataFrame(values, schema=["a", "b", "c"]).with_row_index("key")
    result = farout.scan(frame, method, ignore="c", id="key", missing="a=-777")
    assert result.findings["id"][0] == "7"
    assert not result.mask[[9, 30, 31]].any()
    assert result.codes == [{"column": "a", "value": -777, "count": 2, "certain": True, "top_code": False}]
    assert farout.scan(frame, method, columns=["c"]).findings["row"][0] == 9


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 6, 11])
def test_tiny_tables_give_a_result_or_a_clear_error(method, rng, rows):
    try:
        result = farout.scan(rng.normal(size=(rows, 3)), method)
    except farout.FaroutError as error:
        assert rows < 3 and "at least 3 rows" in str(error)
    else:
        assert len(result.scores) == rows and not np.isnan(result.scores).any()
