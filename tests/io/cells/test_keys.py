"""Cells read as times and as groups."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import farout
from farout._io.cells.dates import read_times
from farout._io.cells.keys import time_column


@pytest.mark.parametrize(
    ("pattern", "order"), [("%d%m%Y", "dmy"), ("%d%m%Y", None), ("%m%d%Y", None), ("%y%m%d", "ymd")]
)
def test_dates_without_separators(tmp_path, pattern, order):
    days = [(date(2024, 1, 1) + timedelta(n)).strftime(pattern) for n in range(120)]
    levels = [100 + 10 * n + n * 7 % 10 / 10 + 200 * (n == 50) for n in range(120)]
    pl.DataFrame({"d": days, "v": levels}).write_csv(path := tmp_path / "t.csv")
    for table in (path, pl.DataFrame({"d": list(map(int, days)), "v": levels})):
        assert farout.scan(table, time="d", date_order=order).findings["row"].to_list() == [50]


@pytest.mark.parametrize("cell", ["2023-02-31", "31/02/2023", "29 Feb 2023", "2023-04-31 10:00", "2023-01-01 25:00"])
def test_a_time_that_the_calendar_lacks_is_unreadable(cell):
    times = read_times(pl.Series([cell, "2024-02-29"]), "dmy")[0]
    np.testing.assert_array_equal(times, [np.nan, pd.Timestamp("2024-02-29").timestamp()])


@pytest.mark.parametrize(
    ("parts", "stamp"),
    [
        ({"#YY": 2022, "MM": 3, "DD": 1, "hh": 7, "mm": 5}, "2022-03-01 07:05"),
        ({"day": 2, "month": 3, "year": 98}, "1998-03-02"),
        ({"a": 2022, "b": 3, "c": 1, "e": 23}, "2022-03-01 23:00"),
        ({"Year": 2022, "Month": "March"}, "2022-03-01"),
        ({"year": 2022, "quarter": 3}, "2022-07-01"),
        ({"year": 2022, "day": 5}, "2022-01-05"),
        ({"year": 2024, "doy": 58, "hour": 100}, "2024-02-27 01:00"),
        ({"year": 2022, "week": 10}, "2022-03-07"),
        ({"date": "2022-03-01", "hour": 7}, "2022-03-01 07:00"),
        ({"Date": "10/03/2004", "Time": "18.00.00"}, "2004-03-10 18:00"),
        ({"year": 2022, "month": 3, "day": 1, "time": 930}, "2022-03-01 09:30"),
    ],
)
def test_a_time_spread_over_columns(parts, stamp):
    joined = time_column(pl.DataFrame([parts]).get_columns(), list(parts))
    assert read_times(joined, "dmy")[0].tolist() == [pd.Timestamp(stamp).timestamp()]


@pytest.mark.parametrize(
    "names", ["year,week,day", "year,quarter,month", "date,minute", "year,hour", "date,hour,second"]
)
def test_no_part_of_a_time_is_discarded(names):
    with pytest.raises(farout.FaroutError, match="cannot join"):
        time_column([pl.Series(["1"]) for _ in names.split(",")], names.split(","))


@pytest.mark.parametrize(("header", "row"), [(b"g,v\n", b"M%cller,1\n"), (b"", b'{"g": "M%cller", "v": 1}\n')])
def test_groups_with_undecodable_bytes_are_not_merged(tmp_path, header, row):
    (path := tmp_path / "t.txt").write_bytes(header + (row % 0xFC + row % 0xF6) * 20)
    with pytest.raises(farout.FaroutError, match="encoding"):
        farout.scan(path, by="g", encoding="utf-8")
