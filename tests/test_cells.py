"""What a cell means: its unit, its footnote, its separators, its digits and its date."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import farout
from farout._io.cells.dates import read_times
from farout._io.cells.keys import time_column
from farout._io.cells.meaning import read_columns
from farout._io.cells.spelling import settle_spellings
from farout._io.frames.polars_frame import PolarsFrame
from farout._io.request import ReadOptions, Selection


@pytest.fixture
def column(tmp_path):
    def write(cells, name="t.csv"):
        (tmp_path / name).write_text("id,x\n" + "".join(f"a{n},{cell}\n" for n, cell in enumerate(cells)))
        return tmp_path / name

    return write


def values(result):
    return result._summary.details.data().take(np.arange(result.rows))


def written(result, path, action="impute"):
    result.clean(action, out := path.with_name("out.csv"))
    return [line.partition(",")[2] for line in out.read_text().splitlines()[1:]]


RATES = [f"0.4{n % 9}" for n in range(30)]
PRICES = [f"${40 + n % 9}" for n in range(30)]
NUMBERS = [str(40 + n % 9) for n in range(30)]
PERCENTS = [f"{n}%" for n in NUMBERS]


@pytest.mark.parametrize("cells", [[*RATES, "45%"], [*PERCENTS, *RATES, "0.45"]])
def test_a_percentage_and_a_fraction_are_one_number(column, cells):
    result = farout.scan(path := column(cells))
    assert (values(result)[0, -1], result.flagged_rows) == (0.45, 0)
    assert written(result, path) == cells


def test_a_percentage_among_fractions_is_repaired_as_a_percentage(column):
    path = column([*RATES, "450%"])
    assert written(farout.scan(path), path)[-1] == "44%"


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (PRICES, "¥6500"),
        (PRICES, "6500 EUR"),
        (PRICES, "5%"),
        (NUMBERS, "¥6500"),
        (NUMBERS, "5%"),
        (NUMBERS, "9000 s"),
        (PRICES, "$5m"),
        (PRICES, "95 p"),
        (PRICES, "$95 b"),
        (NUMBERS, "1.2 b"),
        (NUMBERS, "99 ac"),
        (PERCENTS, "0.9"),
        ([f"{n} kg" for n in NUMBERS], "44000 g"),
    ],
)
def test_a_cell_in_another_unit_is_reported_and_unchanged(column, small_batches, usual, odd):
    cells = [*usual * 100, odd]
    result = farout.scan(path := column(cells))
    assert [(cell["line"], cell["text"]) for cell in result.to_dict()["unreadable"]] == [(3_002, odd)]
    assert "another unit" in result.notes[0]
    assert written(result, path) == cells


@pytest.mark.parametrize("same", ["44", "USD 44", "US$44"])
def test_another_way_to_write_the_columns_currency_is_read(column, same):
    result = farout.scan(column([*PRICES, same]))
    assert (values(result)[0, -1], result.notes) == (44, [])


def test_footnote_letters_and_colons(tmp_path):
    rows = [[f"PC,R{n:02}", f"{65 + n % 9}.5 ", f"{66 + n % 7}.1 "] for n in range(40)]
    rows[0][1], rows[1][1], rows[2][1], rows[3][2], rows[4][2] = "64.6 p", ": ", ": c", "67.3 bp", "66.0 d"
    rows[11][1], rows[25][2] = "725 p", "740 "
    (path := tmp_path / "t.tsv").write_text(
        "".join("\t".join(row) + "\n" for row in [["geo", "2022 ", "2019 "], *rows])
    )
    result = farout.scan(path)
    assert sorted(result.findings.select("line", "column", "value").rows()) == [(13, "2022", 725), (27, "2019", 740)]
    np.testing.assert_array_equal(
        values(result)[:, :5], [[64.6, np.nan, np.nan, 68.5, 69.5], [66.1, 67.1, 68.1, 67.3, 66]]
    )
    assert not result.to_dict()["unreadable"] and "footnotes" in result.notes[0]
    result.clean("impute", tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text().splitlines()[12].split("\t")[1].endswith(".5 p")


def _towns(tmp_path, other):
    rows = [f"o{n};{900 + 37 * (n % 19):,};{other(n)}".replace(",", ".") for n in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["Ort;Einwohner;Datum", *rows]))
    return tmp_path / "t.csv"


def test_months_do_not_make_thousands_into_decimals(tmp_path):
    assert values(farout.scan(_towns(tmp_path, lambda n: f"{1 + n % 12}.2024")))[0, 3] == 1_011


def test_thousands_beside_decimal_points_ask(tmp_path):
    with pytest.raises(farout.FaroutError, match=r"'1.011'.*decimal="):
        farout.scan(_towns(tmp_path, lambda n: f"{n}.5"))


LONG = [1_700_000_000_000_000_000 + offset for offset in [34, 13, 19, 212, *range(2, 50, 2)]]


@pytest.mark.parametrize("kind", ["csv", "polars", "pandas", "array"])
def test_whole_numbers_keep_digits_that_a_float_loses(column, tmp_path, kind):
    frames = {"polars": pl.DataFrame({"x": LONG}), "pandas": pd.DataFrame({"x": LONG}), "array": np.array(LONG)}
    table = frames.get(kind, column(LONG))
    farout.fit(table).save(tmp_path / "m.json")
    for result in (farout.scan(table), farout.load(tmp_path / "m.json").scan(table)):
        assert result._summary.details.worst(9).select("row", "value").rows() == [(3, float(LONG[3]))]
        cleaned = result.clean("impute")
        assert list(cleaned if kind == "array" else cleaned["x"]) == [*LONG[:3], LONG[0] - 9, *LONG[4:]]


def test_long_numbers_are_written_with_all_their_digits(column):
    path = column(LONG)
    assert written(farout.scan(path), path)[3] == "1700000000000000025"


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


@pytest.mark.parametrize("unit", [" kg", "°C", " km/h", " m2"])
def test_a_unit_that_the_cells_share_is_read_and_kept(column, unit):
    path = column([f"{n}{unit}" for n in [*NUMBERS, 440]])
    assert written(farout.scan(path), path)[-1] == f"44{unit}"


@pytest.mark.parametrize(("usual", "late", "value"), [(NUMBERS, "¥6500", np.nan), (RATES, "45%", 0.45)])
def test_pieces_of_plain_numbers_count_towards_the_unit(column, monkeypatch, usual, late, value):
    path = column([*usual * 200, *[late] * 500])
    for piece_bytes in (1_000, 1 << 20):
        monkeypatch.setattr("farout._io.textfile.PIECE_BYTES", piece_bytes)
        np.testing.assert_array_equal(values(farout.scan(path))[0, [0, -1]], [float(usual[0]), value])


def test_a_bare_zero_does_not_rescale_percentages(column):
    assert values(farout.scan(column([*PERCENTS, *["0"] * 40])))[0, 0] == 40


@pytest.mark.parametrize("evidence", [[":"], ["44 e", "45 b"]])
def test_colons_or_several_flags_make_letters_footnotes(column, evidence):
    result = farout.scan(column([*NUMBERS, *evidence, "43 p"]))
    assert values(result)[0, -1] == 43 and "footnotes" in result.notes[0]


def spelled(cells, units):
    source = PolarsFrame(pl.DataFrame({"x": cells}))
    read = read_columns({"x": source.column("x")}, (), False)["x"]
    spelling = settle_spellings({"x": read.evidence}, source, Selection(units=units), ReadOptions())["x"]
    return spelling.unit, spelling.values(read)


@pytest.mark.parametrize(
    ("fitted", "batch", "expected"),
    [
        (PRICES, ["¥6500", "¥6600", "$44", "45"], [np.nan, np.nan, 44, 45]),
        (NUMBERS, ["¥6500", "¥6600", "45"], [np.nan, np.nan, 45]),
        (PERCENTS, ["45%", "0.4", "0.5"], [45, np.nan, np.nan]),
        ([*RATES, "45%"], ["45%", "46%"], [0.45, 0.46]),
    ],
)
def test_a_given_unit_overrules_the_cells(fitted, batch, expected):
    unit, _ = spelled(fitted, None)
    np.testing.assert_array_equal(spelled(batch, {"x": unit})[1], expected)


def _two_columns(tmp_path, row):
    delimiter = ";" if ";" in row else ","
    (tmp_path / "t.csv").write_text("\n".join([f"a{delimiter}b", *(row.format(n % 9) for n in range(30))]))
    return tmp_path / "t.csv"


@pytest.mark.parametrize("row", ["7.19{0};20,{0}", "7,19{0};20.{0}", '"1,53{0}","4,{0}"'])
def test_three_digits_are_not_settled_by_another_columns_decimals(tmp_path, row):
    with pytest.raises(farout.FaroutError, match=r"column 'a'.*decimal"):
        farout.scan(path := _two_columns(tmp_path, row))
    assert farout.scan(path, columns="b").clean("flag")["a"].dtype == pl.String


@pytest.mark.parametrize(("row", "first"), [("1.56{0};1.766,3{0}", 1_560), ("7,19{0};20,{0}", 7.19)])
def test_three_digits_follow_a_column_that_uses_the_same_separator(tmp_path, row, first):
    assert values(farout.scan(_two_columns(tmp_path, row)))[0, 0] == first


def test_a_new_number_follows_scientific_notation(column):
    path = column([*(f"1.{101 + 7 * n}E-09" for n in range(30)), "9.000E-08"])
    assert written(farout.scan(path, "iqr"), path, "cap")[-1] == "1.415E-09"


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
