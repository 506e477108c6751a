"""A date far from the rest, or out of order with another."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from text_tables import days, orders, scanned, with_cells

import farout


@pytest.mark.parametrize(
    "far", [date(2003, 3, 25), date(1970, 1, 1), date(2204, 2, 1), date(2025, 2, 1), date(1, 1, 1)]
)
def test_a_far_date_is_found(far):
    assert scanned({"day": [far, *days(80)]}) == {0: ("day", far.isoformat(), None)}


@pytest.mark.parametrize(("dtype", "ticks"), [(pl.Date, 2**31 - 1), (pl.Datetime("ms"), 2**62)])
def test_the_farthest_date_that_a_type_holds_is_found(dtype, ticks):
    assert scanned(pl.DataFrame({"day": pl.Series([ticks, *range(50)]).cast(dtype)})).keys() == {0}


def test_a_farther_date_does_not_hide_a_nearer_one():
    assert scanned({"day": [date(1024, 1, 5), date(2014, 1, 5), *days(80)]}).keys() == {0, 1}


@pytest.mark.parametrize("rows", [4, 30, 300])
@pytest.mark.parametrize("placeholder", [date(1900, 1, 1), date(9999, 12, 31)])
def test_a_placeholder_is_one_note_and_hides_nothing(placeholder, rows):
    result = farout.scan({"day": [date(2124, 1, 5), *days(80), *[placeholder] * rows]})
    assert result.findings["row"].to_list() == [0]
    assert [f"{placeholder} ({rows} rows)" in note for note in result.notes] == [True]


def test_many_far_dates_are_a_period_of_their_own():
    result = farout.scan({"day": [*days(200), *days(20, date(2010, 1, 1))]})
    assert not result.flagged_rows and "20 dates from 2010-01-01 to 2010-01-20" in result.notes[0]


@pytest.mark.parametrize("rows", [12, 50, 2_000])
def test_dates_that_thin_out_smoothly_raise_few_alarms(rows):
    ages = (np.random.default_rng(seed).exponential(700, rows).astype(int) for seed in range(40))
    assert sum(bool(scanned({"opened": np.datetime64("2024-01-01") - own})) for own in ages) <= 2


def test_a_model_lets_time_move_on():
    model = farout.fit({"day": days(80)})
    assert model.scan({"day": [date(2026, 5, 1), date(2126, 5, 1)]}).mask.tolist() == [False, True]


def test_a_reversed_pair_is_blamed_on_the_later_event():
    table = with_cells(orders(), 9, ordered=date(2024, 6, 1), shipped=date(2024, 5, 29))
    (record,) = farout.scan(table).to_dict()["findings"]
    assert [record[key] for key in ("row", "kind", "column", "given")] == [9, "relation", "shipped", "ordered"]
    assert "3 days before ordered" in record["reason"]


def test_a_reversed_pair_is_blamed_on_the_date_that_is_odd_in_its_column():
    table = with_cells(orders(), 9, ordered=date(2025, 3, 1), shipped=date(2024, 3, 4))
    assert scanned(table) == {9: ("ordered", "2025-03-01", None)}


def test_a_far_date_does_not_also_break_the_order():
    assert scanned(with_cells(orders(), 9, ordered=date(2124, 3, 1))) == {9: ("ordered", "2124-03-01", None)}


def test_a_day_is_not_before_its_own_noon():
    table = orders().with_columns(pl.col("ordered").cast(pl.Datetime) + timedelta(hours=12))
    table = with_cells(table, 9, ordered=datetime(2024, 6, 1, 12), shipped=date(2024, 5, 29))
    assert scanned(table).keys() == {9}


def test_columns_that_merely_overlap_at_their_ends_have_no_order(rng):
    first, second = (np.datetime64("2020-01-01") + rng.integers(start, start + 1_000, 2_000) for start in (0, 900))
    assert 0 < (first > second).sum() < 20
    assert scanned({"joined": first, "surveyed": second}) == {}
