"""Tables in memory: every kind goes in, and comes out as it was but for the treated cells."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from frame_kinds import COLUMNS
from polars.testing import assert_frame_equal
from tables import flagged

import farout
from farout._io.cells.style import Style
from farout._io.frames import open_frame
from farout._io.source import EditPlan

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


@pytest.mark.parametrize(
    "table",
    [[], {}, 5, np.zeros((2, 2, 2)), {"a": [1], "b": [1, 2]}, [[1], [1, 2]], {"a": 1}, pd.DataFrame()],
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
