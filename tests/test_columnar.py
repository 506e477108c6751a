"""Parquet and Arrow files keep their schema, their metadata and every untouched value."""

import numpy as np
import pandas as pd

import farout

NUMBERS = [5, 6, 7, 8, 9, 10, 6, 7, 100]


def test_parquet_keeps_pandas_index_and_types(tmp_path):
    frame = pd.DataFrame(
        {"x": np.array(NUMBERS, np.int16), "kind": pd.Categorical(list("aab") * 3)}, index=[*range(8), 10**6]
    )
    frame.to_parquet(tmp_path / "in.parquet")
    farout.scan(tmp_path / "in.parquet", "iqr").clean("cap", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame.replace(100, 13))


def test_dropping_rows_keeps_the_labels_of_a_range_index(tmp_path):
    frame = pd.DataFrame({"x": NUMBERS[::-1]}, index=pd.RangeIndex(1990, 1999, name="year"))
    frame.to_parquet(tmp_path / "in.parquet")
    farout.scan(tmp_path / "in.parquet").clean("drop", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame[1:])
