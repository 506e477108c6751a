"""Finding the time and the series in a table, and reporting from some time on."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from tables import flagged

import farout
from farout.cli import main

DAYS = np.datetime64("2024-01-01") + np.arange(140)


def shops(rng, amount=6, **names):
    """Daily sales with quiet weekends. Row 50, a Tuesday, is at a weekend's level."""
    shop, day = np.divmod(np.arange(amount * 140), 140)
    sales = 100 * (1 + shop) * np.where(day % 7 > 4, 0.4, 1) * rng.uniform(0.95, 1.05, len(day))
    sales[50] *= 0.4
    return pl.DataFrame({"day": DAYS[day], **{name: own(shop) for name, own in names.items()}, "sales": sales})


NAMES = {
    "shop": {"shop": lambda shop: [f"S{own}" for own in shop]},
    "store": {"store": lambda shop: 101 + shop},
    "town aisle": {"town": lambda shop: np.array(["Ayr", "Ely"])[shop % 2], "aisle": lambda shop: shop // 2},
}


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("by", NAMES)
def test_series_are_told_apart_by_labels_numbers_or_both(rng, tmp_path, by, engine):
    shops(rng, **NAMES[by]).write_csv(path := tmp_path / "sales.csv")
    result = farout.scan(path, engine=engine)
    assert result.to_dict()["context"][0] == f"sales over day in each {by}, by weekday"
    assert result.findings.select("row", "time").rows() == [(50, "2024-02-20")]
    with pytest.warns(UserWarning, match="labels"):
        farout.fit(path).save(tmp_path / "m.json")
    assert flagged(farout.load(tmp_path / "m.json").scan(path)) == [50]


def test_no_time_turns_it_off(rng):
    result = farout.scan(shops(rng, 1), time=False)
    assert not any(" over " in phrase for phrase in result.to_dict()["context"])
    assert "time" not in result.findings.columns


def test_series_that_follow_each_other_in_a_long_table_are_told_apart(rng, monkeypatch):
    monkeypatch.setattr("farout._tuning.ORDER_SAMPLE_ROWS", 100)
    assert "in each shop" in farout.scan(shops(rng, 2, **NAMES["shop"])).to_dict()["context"][0]


def test_transactions_are_no_series(rng):
    amounts = rng.normal(0, 50, 2_000)
    times = np.datetime64("2024-01-01", "ms") + rng.exponential(3.6e6, 2_000).cumsum().astype("timedelta64[ms]")
    table = pl.DataFrame(
        {"at": times, "till": rng.integers(1, 5, 2_000), "amount": amounts, "balance": amounts.cumsum()}
    )
    assert not any(" over " in phrase for phrase in farout.scan(table).to_dict()["context"])


@pytest.mark.parametrize(
    "since", ["2024-05-13", "13/05/2024", "May 13, 2024", date(2024, 5, 13), datetime(2024, 5, 13)]
)
def test_since_reports_and_treats_only_recent_rows(rng, since):
    table = shops(rng, 1)
    table[133, "sales"], table[[10, 135], "sales"] = 300, -999
    result = farout.scan(table, since=since, missing=-999)
    assert (flagged(result), result.share, result.codes[0]["count"]) == ([133], 1 / 7, 1)
    assert np.flatnonzero(result.clean("impute")["sales"] != table["sales"]).tolist() == [133, 135]


@pytest.mark.parametrize("method", ["iqr", "knn"])
def test_since_suits_other_methods(rng, method):
    table = shops(rng, 1)
    table[[20, 139], "sales"] = 5_000
    assert flagged(farout.scan(table, method, since="2024-05-19")) == [139]


def test_since_goes_by_the_table_s_clock(rng):
    table = shops(rng, 1).with_columns(pl.col("day").cast(pl.Datetime).dt.replace_time_zone("Asia/Tokyo"))
    assert "among the 1 row since" in str(farout.scan(table, since="2024-05-19"))


def test_a_daily_monitor(rng, tmp_path):
    table = shops(rng, 1).with_columns(pl.col("day") + (date.today() - timedelta(1) - date(2024, 5, 19)))
    words = ["scan", str(path := tmp_path / "sales.csv"), "--since", "yesterday", "--fail-over", "0"]
    table.write_csv(path)
    assert main(words) == 0
    table[139, "sales"] *= 2
    table.write_csv(path)
    assert main(words) == 1


@pytest.mark.parametrize(
    ("since", "message"),
    [
        ("soon", "takes a time"),
        ("03/04/2024", "several orders"),
        (2024, "not written like"),
        ("2025-01-01", "The latest in day is 2024-05-19"),
    ],
)
def test_a_bad_since_is_refused(rng, since, message):
    with pytest.raises(farout.FaroutError, match=message):
        farout.scan(shops(rng, 1), since=since)


def test_since_needs_a_time():
    with pytest.raises(farout.FaroutError, match="no column of dates"):
        farout.scan({"km": [1, 2, 3, 4]}, since="2024-01-01")


def test_series_are_found_when_a_few_times_fill_the_sample(rng, monkeypatch):
    monkeypatch.setattr("farout._tuning.ORDER_SAMPLE_ROWS", 20)
    assert "in each shop" in farout.scan(shops(rng, 30, **NAMES["shop"])).to_dict()["context"][0]


def test_names_of_very_many_series_are_not_taken_for_ids(rng, monkeypatch):
    monkeypatch.setattr("farout._io.loading.choosing._FIRST_ROWS", 1_000)
    table = shops(rng, 1_000, **NAMES["shop"]).sort("day")[:12_000]
    assert "Skipped shop: text, used only as context." in str(farout.scan(table))


@pytest.mark.parametrize("options", [{"columns": "sales"}, {"id": "day"}, {"id": "store"}, {"time": True}])
def test_the_time_and_the_series_are_found_among_columns_that_are_not_checked(rng, options):
    assert flagged(farout.scan(shops(rng, **NAMES["store"]), **options)) == [50]


def test_a_pandas_index_is_the_time(rng, tmp_path):
    table = shops(rng, **NAMES["shop"]).to_pandas().set_index(["shop", "day"])
    result = farout.scan(table)
    assert flagged(result) == flagged(farout.scan(table.loc["S0", "sales"])) == [50]
    assert result.clean("impute").index.equals(table.index)
    result.clean("drop", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv").columns == ["shop", "day", "sales"]


def test_rows_sent_twice_do_not_hide_a_series(rng):
    table = shops(rng, 1)
    assert flagged(farout.scan(pl.concat([table, table[60:70]]))) == [50]


def test_zero_stays_a_code_where_dated_rows_are_no_series(rng):
    pressure = rng.normal(75, 8, 140).round() * (np.arange(140) % 11 > 0)
    pressure = rng.permutation(pressure)
    table = pl.DataFrame({"day": DAYS, "pressure": pressure})
    assert farout.scan(table).codes == farout.scan(table, time=False).codes != []


def test_since_names_a_series_that_has_stopped(rng):
    result = farout.scan(shops(rng, **NAMES["shop"])[:-10], since="2024-05-19")
    assert result.notes == ["There are no rows since 2024-05-19 for S5 in shop."]
    assert result.to_dict()["reported_rows"] == 5


def test_since_is_refused_where_a_model_s_time_is_absent(rng):
    table = shops(rng, 1)
    with pytest.raises(farout.FaroutError, match="needs each row's time"):
        farout.fit(table).scan(table.drop("day"), since="2024-05-19")
