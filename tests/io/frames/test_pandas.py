"""A pandas frame keeps its index, its types and their meaning."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_types import every_type
from frame_kinds import COLUMNS
from tables import flagged

import farout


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


def rich_frame():
    frame = pd.DataFrame(
        {
            "n": COLUMNS["n"],
            "when": pd.date_range("2024-01-01 00:00:00.000000001", periods=9, tz="Asia/Kolkata"),
            "month": pd.period_range("2024-01", periods=9, freq="M"),
            "band": pd.interval_range(0, 9),
            "level": pd.Categorical(["hi"] * 8 + ["lo"], ["lo", "mid", "hi"], ordered=True),
            "wait": pd.to_timedelta(range(1, 10)),
        }
    ).set_axis(pd.Index([9, 3, 7, 1, 8, 2, 6, 4, 5], name="customer"))
    frame.attrs["unit"] = "kg"
    return frame


@pytest.mark.parametrize(("suffix", "read"), [(".parquet", pd.read_parquet), (".arrow", pd.read_feather)])
def test_pandas_keeps_everything_in_parquet_and_arrow(tmp_path, suffix, read):
    farout.scan(frame := rich_frame(), "iqr").clean("drop", out := tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(read(out), frame[:8])
    assert suffix == ".arrow" or read(out).attrs == frame.attrs


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_pandas_keeps_its_meaning_in_text(tmp_path, suffix):
    farout.scan(frame := rich_frame(), "iqr").clean("drop", out := tmp_path / f"out{suffix}")
    if suffix == ".jsonl":
        found = pd.DataFrame(map(json.loads, out.read_text().splitlines()))
    else:
        found = (pd.read_csv if suffix == ".csv" else pd.read_excel)(out)
    expected = frame[:8].reset_index()
    assert found.columns.tolist() == expected.columns.tolist()
    assert found["customer"].tolist() == expected["customer"].tolist()
    assert [pd.Timestamp(text).isoformat() for text in found["when"]] == [t.isoformat() for t in expected["when"]]
    assert list(map(pd.Timedelta, found["wait"])) == expected["wait"].tolist()
    for name in ("month", "band", "level"):
        assert found[name].tolist() == expected[name].astype(str).tolist()


def test_an_index_that_only_counts_is_not_written(tmp_path):
    farout.scan(pd.DataFrame({"n": COLUMNS["n"]}), "iqr").clean("drop", out := tmp_path / "out.csv")
    assert pd.read_csv(out).columns.tolist() == ["n"]


ODD_COLUMNS = {
    "complex": np.arange(9) * 1j,
    "long": np.arange(9, dtype=np.longdouble),
    "half": np.arange(9, dtype=np.float16),
    "objects": [object(), {(1, 2): 3}, {1}, b"\xff", "\ud800", np.arange(3), 10**400, None, pd.NaT],
    "zones": pd.Series([dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 1, tzinfo=dt.UTC), None] * 3, dtype=object),
    "sparse": pd.arrays.SparseArray([0, 1, 2] * 3),
    "sparse text": pd.arrays.SparseArray(["a", None, "b"] * 3),
    "period": pd.period_range("2024", periods=9, freq="Q"),
    "bins": pd.cut(range(9), 3),
    "mixed categories": pd.Categorical([1, "a", None] * 3),
    "seconds": np.array(["9999-12-31", "NaT", "0001-01-01"] * 3, "datetime64[s]"),
    "offset": pd.date_range("2024", periods=9, tz="+05:30"),
    "decimal256": pd.arrays.ArrowExtensionArray(every_type(range(9))["decimal256"]),
    "list_view": pd.arrays.ArrowExtensionArray(every_type(range(9))["list_view"]),
}


@pytest.mark.parametrize("name", ODD_COLUMNS)
def test_an_odd_pandas_column_stops_nothing(tmp_path, name):
    frame = pd.DataFrame({"n": COLUMNS["n"], "odd": ODD_COLUMNS[name]})
    frame.attrs["unit"] = "kg"
    result = farout.scan(frame, "iqr")
    assert flagged(result) == flagged(farout.scan(frame, "iqr", id="odd")) == [8]
    assert "odd" in str(result.explain(row=8))
    for action in ("drop", "cap", "blank", "flag"):
        cleaned = result.clean(action)
        assert cleaned["odd"][:8].equals(frame["odd"][:8]) and cleaned.attrs == frame.attrs
    for suffix in (".csv", ".jsonl", ".xlsx", ".parquet", ".arrow"):
        result.clean("cap", tmp_path / f"out{suffix}")
    assert len(pq.read_table(tmp_path / "out.parquet")) == len(pa.ipc.open_file(tmp_path / "out.arrow").read_all()) == 9


def test_odd_pandas_columns_do_not_stop_a_report():
    assert "<html" in farout.scan(pd.DataFrame({"n": COLUMNS["n"], **ODD_COLUMNS}), "iqr").report()


@pytest.mark.parametrize("kind", [int, str])
def test_a_treated_categorical_keeps_its_categories(kind):
    levels = list(map(kind, [100, 10, 9, 8, 7, 6, 5, 4]))
    frame = pd.DataFrame({"n": pd.Categorical(map(kind, COLUMNS["n"]), levels, ordered=True)})
    result = farout.scan(frame, "iqr", columns="n")
    assert result.clean("blank")["n"].dtype == frame["n"].dtype
    capped = result.clean("cap")["n"]
    assert capped.dtype == pd.CategoricalDtype([*levels, kind(13)], ordered=True) and capped[8] == kind(13)
