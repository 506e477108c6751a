"""A folder of Parquet files is one table, or is refused."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from columnar_files import CAPPED, NUMBERS, cleaned, read

import farout


def folder_of(root, parts):
    for name, columns in parts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), root / name)
    return root


def test_partition_keys_come_only_from_inside_the_folder(tmp_path):
    parts = {"k=a/x=7/0.parquet": {"x": NUMBERS[:4]}, "k=b%2Fc/x=7/0.parquet": {"x": NUMBERS[4:]}}
    out = read(cleaned(folder_of(tmp_path / "x=1" / "y=2" / "data", parts), "cap", ".parquet"))
    assert out.to_pydict() == {"x": CAPPED, "k": ["a"] * 4 + ["b/c"] * 5}


def test_partition_keys_keep_their_text_and_parts_their_order(tmp_path):
    parts = {
        "zip=01234/year=2024/part.2.parquet": {"x": NUMBERS[:3]},
        "zip=01234/year=2024/part.10.parquet": {"x": NUMBERS[3:8]},
        "zip=99999/year=__HIVE_DEFAULT_PARTITION__/part.1.parquet": {"x": NUMBERS[8:]},
    }
    out = read(cleaned(folder_of(tmp_path / "data", parts), "cap", ".parquet"))
    assert out.to_pydict() == {"x": CAPPED, "zip": ["01234"] * 8 + ["99999"], "year": [2024] * 8 + [None]}


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("named", [".", "table", "table/data"])
def test_a_table_with_a_log_of_its_live_files_is_refused(tmp_path, log, named):
    table = folder_of(tmp_path / "table", {"data/0.parquet": {"x": NUMBERS}})
    (table / log).parent.mkdir()
    (table / log).touch()
    with pytest.raises(farout.FaroutError, match="rows that were removed"):
        farout.scan(tmp_path / named)


def test_files_may_differ_in_column_order_and_in_empty_columns(tmp_path):
    parts = {"0.parquet": {"x": NUMBERS[:8], "note": [None] * 8}, "1.parquet": {"note": ["a"], "x": [100]}}
    out = read(cleaned(folder_of(tmp_path / "data", parts), "cap", ".parquet"))
    assert out.to_pydict() == {"x": CAPPED, "note": [None] * 8 + ["a"]}


@pytest.mark.parametrize(
    ("name", "columns"),
    [("1.parquet", {"x": [1.5]}), ("1.parquet", {"x": [1], "y": [2]}), ("k=a/1.parquet", {"x": [1]})],
)
def test_files_that_are_not_one_table_are_named(tmp_path, name, columns):
    with pytest.raises(farout.FaroutError, match=r"1\.parquet"):
        farout.scan(folder_of(tmp_path, {"0.parquet": {"x": NUMBERS}, name: columns}))


def test_a_folder_whose_file_has_changed_is_not_cleaned(tmp_path):
    result = farout.scan(folder_of(tmp_path, {"k=a/0.parquet": {"x": NUMBERS}}), "iqr")
    folder_of(tmp_path, {"k=a/0.parquet": {"x": NUMBERS[:3]}})
    with pytest.raises(farout.FaroutError, match="has changed"):
        result.clean("drop")
