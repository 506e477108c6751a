"""Tables in memory: every kind goes in, and comes out as it was but for the treated cells."""

import copy
import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_types import every_type
from polars.testing import assert_frame_equal
from tables import CELL_METHODS, flagged

import farout
from farout._io.cells.style import Style
from farout._io.frames import open_frame
from farout._io.source import EditPlan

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


def test_each_dict_keeps_its_own_keys():
    rows = [{"n": n} if n % 2 else {"note": "even", "n": n} for n in COLUMNS["n"]]
    result = farout.scan(rows, "iqr")
    assert [list(row.items()) for row in result.clean("drop")] == [list(row.items()) for row in rows[:8]]
    assert result.clean("cap") == [*rows[:8], {"note": "even", "n": 13}]
    assert list(result.clean("flag")[0]) == ["n", "farout_flag", "farout_score", "farout_reason"]


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("objects", [False, True])
def test_polars_keeps_its_schema(tmp_path, lazy, objects):
    frame = pl.DataFrame(
        {
            "n": pl.Series(COLUMNS["n"], dtype=pl.Int128),
            "level": pl.Series(["hi"] * 9, dtype=pl.Enum(["lo", "hi"])),
            "kind": pl.Series(COLUMNS["s"], dtype=pl.Categorical),
            "pair": pl.Series([[b"a", b"b"]] * 9, dtype=pl.Array(pl.Binary, 2)),
            "thing": pl.Series([object()] * 9, dtype=pl.Object) if objects else None,
        }
    )
    result = farout.scan(frame.lazy() if lazy else frame, "iqr", id="thing")
    for action in ("drop", "cap", "blank"):
        cleaned = result.clean(action)
        assert isinstance(cleaned, pl.LazyFrame) == lazy
        assert cleaned.collect_schema() == frame.schema and cleaned.lazy().collect().rows()[:8] == frame.rows()[:8]
    for suffix in (".csv", ".jsonl", ".xlsx", ".parquet", ".arrow"):
        result.clean("cap", tmp_path / f"out{suffix}")


def test_an_enum_is_not_given_a_value_outside_its_categories():
    column = pl.Series("n", COLUMNS["n"]).cast(pl.String)
    result = farout.scan(column.cast(dtype := pl.Enum(column.unique())), "iqr", columns="n")
    assert result.clean("blank").dtype == dtype
    with pytest.raises(farout.CleanRefused, match="category '13'"):
        result.clean("cap")


def test_a_record_batch_comes_back_as_one():
    batch = pa.record_batch(COLUMNS)
    assert farout.scan(batch, "iqr").clean("drop") == batch[:8]


@pytest.mark.parametrize(
    "column",
    [
        [1, 2],
        np.array([1, 2]),
        pl.Series([1, 2]),
        pl.Series([1, 2], dtype=pl.Decimal(30, 0)),
        pl.Series(["1", "2"]),
        pa.table({"n": pa.array([1, 2], pa.uint64())}),
        *(pd.Series([1, 2], dtype=dtype) for dtype in ("int64", "Int64", "int64[pyarrow]", "Sparse[int]", object)),
    ],
)
def test_a_new_whole_number_is_written_exactly(column):
    source, large = open_frame(column), 2**62 + 1
    edited = source.edited(EditPlan(edits={source.names[0]: (np.array([1]), np.array([large]))}), lambda _: Style())
    assert int(edited["n"][1].as_py() if isinstance(edited, pa.Table) else edited[1]) == large
