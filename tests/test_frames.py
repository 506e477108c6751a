"""Tables in memory: every kind goes in, and comes out as it was but for the treated cells."""

import copy
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from tables import CELL_METHODS, flagged

import farout

COLUMNS = {
    "n": [5, 6, 7, 8, 9, 10, 6, 7, 100],
    "x": [1.5, 2.5, 2.0, None, 3.0, 1.0, 2.2, 1.8, 2.1],
    "s": list("abcdefghi"),
}
KINDS = {
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "dict": dict,
    "records": lambda columns: pl.DataFrame(columns).to_dicts(),
    "rows": lambda columns: pl.DataFrame(columns).rows(),
    "array": lambda columns: pl.DataFrame(columns).drop("s").to_numpy(),
    "list": lambda columns: columns["n"],
    "pandas series": lambda columns: pd.Series(columns["n"]),
    "polars series": lambda columns: pl.Series(columns["n"]),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("action", ["drop", "cap", "blank", "impute"])
def test_each_kind_comes_back_as_itself(kind, action):
    table = KINDS[kind](copy.deepcopy(COLUMNS))
    result = farout.scan(table, "iqr")
    assert flagged(result) == [8]
    cleaned = result.clean(action)
    assert type(cleaned) is type(table)
    after = farout.fit(table, "iqr").scan(cleaned)
    assert (after.rows, after.flagged_rows) == (8 if action == "drop" else 9, 0)
    assert flagged(farout.scan(table, "iqr")) == [8]
    assert type(result.findings) is {"pandas": pd.DataFrame, "arrow": pa.Table}.get(kind.split()[0], pl.DataFrame)


@pytest.mark.parametrize(
    "index",
    [[8, 3, 5, 1, 0, 2, 7, 6, 4], [0] * 9, list("zyxwvutsr"), pd.MultiIndex.from_product([[1, 2, 3], list("abc")])],
    ids=["shuffled", "duplicate", "text", "multi"],
)
@pytest.mark.parametrize("action", ["drop", "cap", "blank", "impute", "flag"])
def test_pandas_keeps_index_order_and_dtypes(index, action):
    numbers = COLUMNS["n"]
    columns = {
        "nullable": pd.array([None, *numbers[1:]], "Int64"),
        "single": np.array(numbers, np.float32) / 3,
        "arrow": pd.array(numbers, "int32[pyarrow]"),
        "money": [Decimal(n) / 4 for n in numbers],
        "kind": pd.Categorical(COLUMNS["s"]),
        "when": pd.date_range("2024-01-01", periods=9, tz="UTC"),
    }
    frame = pd.DataFrame(columns).set_axis(index)
    before, result = frame.copy(deep=True), farout.scan(frame, "iqr")
    assert result.mask.index.equals(frame.index) and result.scores.index.equals(frame.index)
    cleaned = result.clean(action)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(cleaned.iloc[:8, :6], frame.iloc[:8])
    if action == "cap":
        assert cleaned.iloc[8, :4].tolist() == [13, pytest.approx(4.5), 13, Decimal("3.37")]


def test_integers_are_capped_inside_the_limit_and_blanked_to_nullable():
    result = farout.scan(pd.DataFrame({"n": [-100, *COLUMNS["n"]]}), "iqr")
    assert [result.columns[0][key] for key in ("lower", "upper")] == [1.875, 12.875]
    assert result.clean("cap")["n"].tolist()[::9] == [2, 12]
    assert result.clean("blank")["n"].dtype == "Int64"


def test_polars_keeps_dtypes():
    frame = pl.DataFrame(COLUMNS).with_columns(
        small=pl.col("n").cast(pl.UInt8), money=pl.col("n").cast(pl.Decimal(10, 2))
    )
    for action in ("cap", "blank", "impute"):
        assert_frame_equal(farout.scan(frame, "iqr").clean(action)[:8], frame[:8])


def test_large_integers_beside_a_change_are_untouched():
    frame = pl.DataFrame({"n": [2**60 + 1_000_001 * n for n in COLUMNS["n"]]})
    assert farout.scan(frame, "iqr").clean("cap")[:8].equals(frame[:8])


@pytest.mark.parametrize("method", CELL_METHODS)
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
def test_a_second_cap_changes_nothing(method, dtype, rng):
    values = (100 * rng.standard_t(3, (300, 2))).astype(dtype)
    values[0] = 30_000
    model = farout.fit(values, method)
    once = model.scan(values).clean("cap")
    assert once.dtype == dtype and once[0, 0] < 30_000
    assert not model.scan(once).flagged_rows


def test_flag_adds_verdict_score_and_reason():
    cleaned = farout.scan(pl.DataFrame(COLUMNS), "iqr").clean("flag")
    assert cleaned["farout_flag"].arg_true().to_list() == [8] == [cleaned["farout_score"].arg_max()]
    assert cleaned["farout_reason"].drop_nulls().to_list() == ["n: above the upper limit of 13.5 (quartiles ± 1.5 IQR)"]
    with pytest.raises(farout.CleanRefused, match="already has"):
        farout.scan(cleaned, "iqr").clean("flag")


def test_structure_is_not_cleaned_unless_forced(rng):
    result = farout.scan(rng.normal(size=1_000), "sigma", k=0.5)
    assert "structure" in result.notes[-1]
    with pytest.raises(farout.CleanRefused, match="force"):
        result.clean("drop")
    assert len(result.clean("drop", force=True)) == 1_000 - result.flagged_rows
    assert len(result.clean("flag")) == 1_000


def test_the_preview_is_what_cleaning_gives(rng):
    frame = pd.DataFrame(rng.lognormal(size=(500, 2)), columns=["a", "b"])
    result = farout.scan(frame, "iqr")
    preview = result.preview().set_index(["action", "column"])
    for action in ("drop", "cap", "blank", "impute"):
        cleaned = result.clean(action)["a"]
        assert preview.loc[action, "a"].tolist() == pytest.approx(
            [len(cleaned), cleaned.mean(), cleaned.std(), cleaned.sum()]
        )


@pytest.mark.parametrize(
    "table",
    [[], {}, 5, np.zeros((2, 2, 2)), {"a": [1], "b": [1, 2]}, [[1], [1, 2]], ["a", "b"], {"a": 1}, pd.DataFrame()],
)
def test_bad_tables(table):
    with pytest.raises(farout.FaroutError):
        farout.scan(table)


def test_an_array_sorted_since_the_scan_is_not_cleaned():
    values = np.array([5, 6, 7, 900, 8, 6, 7, 5.0])
    result = farout.scan(values)
    values.sort()
    with pytest.raises(farout.FaroutError, match="changed since"):
        result.clean("drop")
