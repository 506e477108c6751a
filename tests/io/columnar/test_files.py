"""Parquet and Arrow files keep their schema, their metadata and every untouched value."""

import datetime as dt
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_types import every_type
from columnar_files import CAPPED, NUMBERS, cleaned, read, write
from tables import flagged

import farout


@pytest.fixture
def tiny_pieces(monkeypatch):
    monkeypatch.setattr("farout._io.columnar.PIECE_CELLS", 1)
    monkeypatch.setattr("farout._io.columnar._LEAST_PIECE_ROWS", 2)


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


INDEXES = {
    "named": pd.Index([*range(1, 9), 99_999], name="customer"),
    "unnamed": pd.Index([*range(1, 9), 99_999]),
    "levels": pd.MultiIndex.from_arrays([[*range(1, 9), 99_999], list("aab") * 3], names=["customer", None]),
    "range": pd.RangeIndex(1990, 2008, 2, name="customer"),
    "unnamed range": pd.RangeIndex(9, 0, -1),
}


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
@pytest.mark.parametrize("index", INDEXES)
def test_a_pandas_index_is_never_checked_or_changed(tmp_path, tiny_pieces, index, suffix):
    frame = pd.DataFrame({"x": NUMBERS}, INDEXES[index])
    source = write(table := pa.Table.from_pandas(frame), tmp_path / f"in{suffix}", 4)
    assert farout.scan(source, "iqr").checked == farout.scan(table, "iqr").checked == ["x"]
    assert read(cleaned(source, "cap")).schema.equals(read(source).schema, check_metadata=True)
    pd.testing.assert_frame_equal(read(cleaned(source, "cap")).to_pandas(), frame.assign(x=CAPPED))
    pd.testing.assert_frame_equal(read(cleaned(source, "drop")).to_pandas(), frame[:8])
    pd.testing.assert_frame_equal(farout.scan(table, "iqr").clean("drop").to_pandas(), frame[:8])
    if "customer" in frame.index.names:
        label = str(frame.index.get_level_values("customer")[8])
        assert farout.scan(source, "iqr", id="customer").findings["id"].to_list() == [label]
        assert farout.scan(source, "iqr", time="customer").rows == farout.scan(source, "iqr", by="customer").rows == 9


def test_a_zone_that_polars_lacks_can_order_the_rows(tmp_path):
    times = pd.date_range("2024-01-01", periods=9, tz=dt.timezone(dt.timedelta(hours=5, minutes=30)))
    pd.DataFrame({"x": NUMBERS, "t": times}).to_parquet(source := tmp_path / "in.parquet")
    assert flagged(farout.scan(source, "iqr", time="t")) == [8]
    assert read(cleaned(source, "cap"))["t"] == read(source)["t"]
    assert pd.to_datetime(pd.read_csv(cleaned(source, "cap", ".csv"))["t"]).tolist() == times.tolist()


def test_int96_before_1970_is_read_rightly_whichever_pyarrow_wrote_it(tmp_path):
    stamps = [dt.datetime(1960, 1, 1, 1, 2, 3)] * 9
    table = pa.table({"x": NUMBERS, "t": stamps})
    pq.write_table(table, source := tmp_path / "in.parquet", use_deprecated_int96_timestamps=True)
    assert pd.read_parquet(cleaned(source, "cap"))["t"].tolist() == stamps


def test_int96_that_cannot_be_kept_is_scanned_but_not_rewritten(tmp_path):
    (folder := tmp_path / "data").mkdir()
    for unit, ticks in [("us", 253_402_214_400_000_000), ("ns", 1)]:
        table = pa.table({"x": NUMBERS, "t": pa.array([ticks] * 9, pa.timestamp(unit))})
        pq.write_table(table, folder / f"{unit}.parquet", use_deprecated_int96_timestamps=True)
    assert any("INT96" in note for note in farout.scan(folder, "iqr").notes)
    with pytest.raises(farout.CleanRefused, match="INT96"):
        cleaned(folder, "cap", ".parquet")


@pytest.mark.parametrize(("unit", "ticks"), [("us", 253_402_214_400_000_001), ("ns", 1_700_000_000_123_456_789)])
def test_int96_timestamps_are_unchanged(tmp_path, unit, ticks):
    stamps = pa.array([ticks, None, 0] * 3, pa.timestamp(unit))
    table = pa.table({"x": NUMBERS, "t": stamps, "inner": pa.StructArray.from_arrays([stamps], ["t"])})
    pq.write_table(table, source := tmp_path / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    out = pq.ParquetFile(cleaned(source, "cap"), coerce_int96_timestamp_unit=unit)
    assert out.schema.column(1).physical_type == "INT96"
    assert out.read().drop_columns("x") == table.drop_columns("x")
    assert read(cleaned(source, "cap", ".arrow"))["t"] == table["t"]


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4", "brotli"])
def test_parquet_keeps_its_compression_and_metadata(tmp_path, codec):
    table = pa.table({"x": NUMBERS}, metadata={"geo": '{"version": "1.1.0"}', "pandas": "not JSON", b"\xff": b"\xfe"})
    with pq.ParquetWriter(source := tmp_path / "in.parquet", table.schema, compression=codec) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"footer": "only"})
    before, after = pq.read_metadata(source), pq.read_metadata(cleaned(source, "cap"))
    assert after.row_group(0).column(0).compression == before.row_group(0).column(0).compression
    assert after.metadata | {b"ARROW:schema": b""} == before.metadata | {b"ARROW:schema": b""}


@pytest.mark.parametrize("codec", ["uncompressed", "lz4", "zstd"])
def test_feather_keeps_its_compression(tmp_path, codec):
    frame = pd.DataFrame({"x": NUMBERS * 1_000})
    frame.to_feather(source := tmp_path / "in.feather", compression=codec)
    frame.replace(100, 13).to_feather(expected := tmp_path / "expected.feather", compression=codec)
    assert cleaned(source, "cap").stat().st_size == pytest.approx(expected.stat().st_size, rel=0.05)


@pytest.mark.parametrize("source", [".parquet", ".arrow", ".arrows"])
@pytest.mark.parametrize("target", [".parquet", ".arrow"])
@pytest.mark.parametrize("rows", [1, 4, 9])
def test_categories_keep_their_order(tmp_path, tiny_pieces, source, target, rows):
    frame = pd.DataFrame(
        {
            "x": pd.array(NUMBERS, "Int64"),
            "level": pd.Categorical(["hi", "lo"] * 4 + ["mid"], ["lo", "mid", "hi"], ordered=True),
            "code": pd.Categorical([999, 2, 3, 1, 2, 3, 1, 2, 3]),
            "month": pd.period_range("2024-01", periods=9, freq="M"),
        }
    )
    path = write(pa.Table.from_pandas(frame), tmp_path / f"in{source}", rows)
    if ".parquet" in (source, target):
        # PyArrow reads only text categories back from Parquet.
        frame = frame.astype({"code": "int64"})
    pd.testing.assert_frame_equal(read(cleaned(path, "drop", target)).to_pandas(), frame[:8])
    assert pd.read_csv(cleaned(path, "cap", ".csv"))["month"].tolist() == frame["month"].astype(str).tolist()


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
def test_a_treated_category_is_added_after_the_others(tmp_path, tiny_pieces, suffix):
    levels = [str(n) for n in (100, 10, 9, 8, 7, 6, 5, 4)]
    frame = pd.DataFrame({"x": pd.Categorical(map(str, NUMBERS), levels, ordered=True)})
    source = write(pa.Table.from_pandas(frame), tmp_path / f"in{suffix}", 3)
    column = read(cleaned(source, "cap", columns="x")).to_pandas()["x"]
    assert column.tolist() == list(map(str, CAPPED))
    assert column.cat.ordered and column.cat.categories.tolist()[:8] == levels


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
def test_only_a_column_that_gets_a_blank_becomes_nullable(tmp_path, tiny_pieces, suffix):
    schema = pa.schema([pa.field(name, pa.int16(), False, {"unit": "kg"}) for name in "xy"])
    source = write(pa.table([NUMBERS, CAPPED], schema=schema), tmp_path / f"in{suffix}", 3)
    assert read(cleaned(source, "cap")).schema.equals(read(source).schema, check_metadata=True)
    blanked = read(cleaned(source, "blank"))
    assert [field.nullable for field in blanked.schema] == [True, False] and not blanked["x"][8].is_valid


def test_names_may_repeat_or_look_like_paths(tmp_path):
    table = pa.table([CAPPED, NUMBERS, [{"b": 1}] * 9, NUMBERS], ["x", "x", "a", "a.b"])
    for suffix in (".parquet", ".arrow"):
        out = read(cleaned(write(table, tmp_path / f"in{suffix}"), "cap"))
        assert out == pa.table([CAPPED, CAPPED, [{"b": 1}] * 9, CAPPED], table.column_names)


def test_one_huge_row_group_is_read_in_pieces(tmp_path, small_batches):
    source = write(pa.table({"x": NUMBERS * 5_000}), tmp_path / "in.parquet")
    assert max(stop - start for _, start, stop in farout.scan(source, "iqr")._scan.table.ranges()) <= 5_000
    assert read(cleaned(source, "cap", engine="stream"))["x"].to_pylist() == CAPPED * 5_000


@pytest.mark.parametrize("suffix", [".parquet", ".arrow", ".arrows"])
def test_damage_gives_a_result_or_our_own_error(tmp_path, rng, suffix):
    columns = every_type(list(range(9)))
    table = pa.table({"x": NUMBERS} | {name: columns[name] for name in ("string", "list", "ordered", "offset")})
    whole = write(table, source := tmp_path / f"in{suffix}", 5).read_bytes()
    for attempt in range(150):
        damaged = bytearray(whole[: rng.integers(8, len(whole))] if attempt % 10 == 0 else whole)
        damaged[rng.integers(8, len(damaged))] = rng.integers(256)
        source.write_bytes(damaged)
        for target in (suffix, ".csv"):
            with suppress(farout.FaroutError):
                cleaned(source, "drop", target)


def test_a_parquet_scan_does_not_import_pandas(tmp_path):
    pd.DataFrame({"x": NUMBERS}).to_parquet(source := tmp_path / "in.parquet")
    probe = "import sys, farout; farout.scan(sys.argv[1], 'iqr').clean('cap', sys.argv[2]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe, source, tmp_path / "out.parquet"], text=True)
    assert "pandas" not in loaded.split()
