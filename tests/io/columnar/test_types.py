"""Every Arrow type is carried through."""

import csv
import io
import json

import numpy as np
import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from arrow_types import every_type
from columnar_files import NUMBERS, cleaned, read, write
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from tables import flagged

import farout

ACTIONS = ["drop", "cap", "blank", "impute", "flag"]
TYPES = list(every_type([1]))


def parquet_holds(column):
    try:
        pq.write_table(pa.table({"column": column}), io.BytesIO(), row_group_size=2)
    except pa.ArrowNotImplementedError:
        return False
    return True


@given(
    numbers=st.lists(st.none() | st.integers(0, 100), min_size=9, max_size=9),
    row=st.integers(0, 8),
    action=st.sampled_from(ACTIONS),
    suffix=st.sampled_from([None, ".parquet", ".arrow", ".arrows"]),
    group=st.integers(2, 9),
)
def test_a_clean_leaves_every_arrow_type_as_it_was(tmp_path_factory, numbers, row, action, suffix, group):
    columns = {name: own for name, own in every_type(numbers).items() if suffix != ".parquet" or parquet_holds(own)}
    before = pa.table({"x": np.roll(NUMBERS, row + 1), **columns}, metadata={"note": "kept"})
    if suffix:
        source = write(before, tmp_path_factory.mktemp("types") / f"in{suffix}", group)
        before, after = read(source), read(cleaned(source, action, columns="x"))
    else:
        after = farout.scan(before, "iqr", columns="x").clean(action)
    after = after.select(before.column_names)
    assert after.schema.equals(before.schema, check_metadata=True)
    assert len(after) == len(before) - (action == "drop")
    assert after[:row] == before[:row] and after[row + (action != "drop") :] == before[row + 1 :]
    assert action == "drop" or after.drop_columns("x") == before.drop_columns("x")


@pytest.mark.parametrize("name", TYPES)
def test_every_arrow_type_can_be_shown_and_converted(tmp_path, capfd, name):
    table = pa.table({"x": NUMBERS, "other": every_type([1, None, 2, 3, 4, 5, 6, 7, 8])[name]})
    source = write(table, tmp_path / "in.arrow", 5)
    assert flagged(farout.scan(source, "iqr")) == flagged(farout.scan(table, "iqr")) == [8]
    result = farout.scan(source, "iqr", id="other")
    (label,) = result.findings["id"]
    assert (label is None) == (name == "null")
    assert farout.scan(source, "iqr", by="other").rows == len(result.clean("cap")) == 9
    with cleaned(source, "cap", ".csv", columns="x").open(encoding="utf-8") as file:
        texts = [row["other"] for row in csv.DictReader(file)]
    lines = [json.loads(line) for line in cleaned(source, "cap", ".jsonl").read_text("utf-8").splitlines()]
    sheet = openpyxl.load_workbook(cleaned(source, "cap", ".xlsx")).active
    assert len(read(cleaned(source, "drop", ".parquet"))) == 8
    # Cells that differ are not spelled alike.
    cells = [table["other"].slice(row, 1) for row in range(9)]
    distinct = sum(cell not in cells[:row] for row, cell in enumerate(cells))
    for spelled in (texts, [line["other"] for line in lines], [cell.value for cell in sheet["B"][1:]]):
        assert len(set(map(str, spelled))) == distinct
    assert "panic" not in capfd.readouterr().err


def test_report_and_explain_spell_every_arrow_type(tmp_path):
    for start in range(0, len(TYPES), 25):
        columns = dict(list(every_type(list(range(9))).items())[start : start + 25])
        source = write(pa.table({"x": NUMBERS, **columns}), tmp_path / "in.arrow")
        result = farout.scan(source, "iqr", columns="x")
        assert "<html" in result.report() and all(name in str(result.explain(row=8)) for name in columns)


def test_a_long_table_of_every_type_can_be_written_as_parquet(tmp_path):
    table = pa.table({"x": NUMBERS * 300, **every_type([1, None, 3] * 900)})
    farout.scan(table, "iqr", columns="x").clean("drop", out := tmp_path / "out.parquet")
    assert read(out)["struct of views"].to_pylist() == [table["struct of views"][row].as_py() for row in range(8)] * 300


def test_text_that_is_not_utf8_is_carried_through(tmp_path):
    table = pa.table({"x": NUMBERS, "text": pa.array([b"caf\xe9"] * 9).view(pa.string())})
    source = write(table, tmp_path / "in.parquet")
    assert farout.scan(source, "iqr", id="text").findings["id"].to_list() == ["caf\ufffd"]
    assert read(cleaned(source, "cap"))["text"] == table["text"]


@pytest.mark.parametrize("suffix", [".parquet", ".arrow"])
def test_polars_files_keep_their_own_types(tmp_path, suffix):
    level = pl.Series(["hi"] * 8 + ["lo"], dtype=pl.Enum(["lo", "mid", "hi"]))
    write_frame, read_frame = (
        (pl.DataFrame.write_parquet, pl.read_parquet) if suffix == ".parquet" else (pl.DataFrame.write_ipc, pl.read_ipc)
    )
    for wide in (pl.Int64, pl.Int128):
        frame = pl.DataFrame({"x": pl.Series(NUMBERS, dtype=wide), "level": level, "text": list("abcdefghi")})
        write_frame(frame, source := tmp_path / f"in{suffix}")
        assert_frame_equal(read_frame(cleaned(source, "drop").read_bytes()), frame[:8])
