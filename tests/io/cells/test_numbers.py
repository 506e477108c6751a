"""What a number's separators and digits mean."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from cell_files import values, written

import farout


def _towns(tmp_path, other):
    rows = [f"o{n};{900 + 37 * (n % 19):,};{other(n)}".replace(",", ".") for n in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["Ort;Einwohner;Datum", *rows]))
    return tmp_path / "t.csv"


def test_months_do_not_make_thousands_into_decimals(tmp_path):
    assert values(farout.scan(_towns(tmp_path, lambda n: f"{1 + n % 12}.2024")))[0, 3] == 1_011


def test_thousands_beside_decimal_points_ask(tmp_path):
    with pytest.raises(farout.FaroutError, match=r"'1.011'.*decimal="):
        farout.scan(_towns(tmp_path, lambda n: f"{n}.5"))


SCATTERED = [2 * (step * 11 % 24 + 1) for step in range(24)]
LONG = [1_700_000_000_000_000_000 + offset for offset in [34, 13, 19, 212, *SCATTERED]]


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
