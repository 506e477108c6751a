"""A text column that nobody named never stops a scan, and never changes what it says of the numbers."""

from datetime import date, datetime, time, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from text_tables import FAULTS, days, faulty_orders, scanned

import farout
from farout._io.cells.calendar import DateSpelling, read_dates

ROWS = 300


@pytest.fixture
def numbers(rng):
    values = rng.uniform(40, 60, ROWS).round(2)
    values[7] = 900
    return pl.DataFrame({"x": values})


@pytest.fixture
def csv(tmp_path):
    def write(table):
        pl.DataFrame(table).write_csv(path := tmp_path / "in.csv")
        return path

    return write


def skipped(result):
    return {column["name"]: column["skipped"] for column in result.columns if column["skipped"]}


@pytest.mark.parametrize("engine", ["memory", "stream"])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_every_engine_and_format_finds_the_same_cells(tmp_path, small_batches, engine, kind):
    getattr(faulty_orders(), f"write_{kind}")(path := tmp_path / f"in.{kind}")
    assert scanned(path, engine=engine) == FAULTS


@pytest.mark.parametrize("in_pieces", [False, True])
def test_a_column_with_too_many_labels_is_left_out(numbers, csv, monkeypatch, in_pieces):
    monkeypatch.setattr("farout._io.bounds.MOST_GROUPS", 50)
    monkeypatch.setattr("farout._io.textfile.PIECE_BYTES", 1_000 if in_pieces else 1_000_000)
    result = farout.scan(csv(numbers.with_columns(name=pl.format("name {}", pl.int_range(ROWS) // 5))))
    assert result.findings["row"].to_list() == [7] and skipped(result) == {"name": "over 50 different labels"}


def test_undecodable_labels_are_taken_for_missing(tmp_path):
    lines = [b"M\x81ller,1"] * 30 + [b"Muller,2", b"Schmitd,3"] + [b"Schmidt,4", b"Schmidt,5"] * 15
    (path := tmp_path / "in.csv").write_bytes(b"\n".join([b"name,x", *lines]))
    assert scanned(path) == {31: ("name", "Schmitd", "Schmidt")}


@pytest.mark.parametrize(
    "cells",
    [
        [timedelta(seconds=row) for row in range(ROWS - 1)] + [timedelta(days=9_000)],
        [time(9, row % 60) for row in range(ROWS - 1)] + [time(23, 59)],
        [f"09:{row % 60:02}" for row in range(ROWS - 1)] + ["23:59"],
        [str(row) for row in range(ROWS - 1)] + ["99999999999"],
        [f"\u0661\u0662/\u0660\u0663/\u0662\u0660\u0662{row % 10}" for row in range(ROWS)],
    ],
    ids=["durations", "times", "times as text", "numbers as text", "other digits"],
)
def test_what_is_no_calendar_date_is_not_checked_as_one(numbers, cells):
    result = farout.scan(numbers.with_columns(other=pl.Series(cells)))
    assert result.findings["row"].to_list() == [7] and result.checked == ["x"]


def spelled(dates, form):
    return [day.strftime(form) for day in dates]


def test_each_column_has_its_own_day_order(csv):
    table = faulty_orders().with_columns(
        pl.col("ordered").dt.strftime("%m/%d/%Y"), pl.col("shipped").dt.strftime("%d/%m/%Y")
    )
    assert scanned(csv(table)) == FAULTS | {330: ("ordered", "03/01/1924", None), 540: ("shipped", "29/05/2024", None)}


def test_an_order_that_shows_late_is_applied_to_every_row(csv, small_batches, monkeypatch):
    monkeypatch.setattr("farout._io.loading.choosing._FIRST_ROWS", 200)
    early = [date(2024, 1 + row % 9, 1 + row % 11) for row in range(900)]
    result = farout.scan(
        csv({"day": spelled([date(1924, 2, 3), *early, date(2024, 9, 30)], "%m/%d/%Y"), "x": range(902)})
    )
    assert result.findings["reason"].to_list() == ["100 years before the other dates (2024-01-01 to 2024-09-30)"]


@pytest.fixture
def unclear():
    return [f"{1 + row % 12}/{1 + row % 11}/2024" for row in range(ROWS)]


def test_dates_of_unclear_order_are_skipped_until_it_is_named(numbers, csv, unclear):
    path = csv(numbers.with_columns(day=pl.Series(unclear)))
    assert "several orders" in skipped(farout.scan(path))["day"]
    assert farout.scan(path, date_order="mdy").checked == ["x", "day"]


def test_dates_of_unclear_order_follow_the_other_columns(csv, unclear):
    assert farout.scan(csv({"a": unclear, "b": spelled(days(ROWS), "%m/%d/%Y")})).checked == ["a", "b"]


def test_another_column_does_not_settle_or_upset_the_time(numbers, csv, unclear):
    other = pl.Series(spelled(days(ROWS), "%m/%d/%Y"))
    with pytest.raises(farout.FaroutError, match="several orders"):
        farout.scan(csv(numbers.with_columns(day=pl.Series(unclear), other=other)), time="day")
    path = csv(numbers.with_columns(day=pl.Series(spelled(days(ROWS), "%d/%m/%Y")), other=other))
    assert farout.scan(path, time="day").findings.equals(farout.scan(path, time="day", ignore="other").findings)


def test_years_of_two_digits_stay_in_one_century():
    assert (
        scanned(
            {"born": spelled([date(1968, 5, 20), *(date(1969 + row % 25, 3, 13) for row in range(99))], "%d/%m/%y")}
        )
        == {}
    )


def test_a_cell_that_is_no_date_gets_a_note(csv):
    (note,) = farout.scan(csv({"day": ["2024-02-31", *spelled(days(40), "%Y-%m-%d")], "x": range(41)})).notes
    assert "'2024-02-31' (line 2)" in note


def test_only_the_first_of_very_many_text_columns_are_read(monkeypatch):
    monkeypatch.setattr("farout._io.loading.choosing.MOST_TEXT_COLUMNS", 3)
    assert farout.scan({name: ["north", "south"] * 10 for name in "abcde"}).checked == ["a", "b", "c"]


def test_numbers_that_are_read_as_labels_say_so(csv):
    result = farout.scan(csv({"size": ["small", "large", "huge", "tiny", "12", "14"] * 10, "x": range(60)}))
    assert "checked only as labels" in result.notes[0] and "columns=" in result.notes[0]


@given(
    st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2300, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(
        ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M:%S", "%d/%m/%Y %I:%M:%S %p", "%d %b %Y, %H:%M:%S"]
    ),
)
def test_a_written_date_is_read_back(stamps, form):
    seconds = [(stamp.replace(microsecond=0) - datetime(1970, 1, 1)).total_seconds() for stamp in stamps]
    assert read_dates(pl.Series(spelled(stamps, form)), DateSpelling())[0].tolist() == seconds
