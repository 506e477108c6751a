"""Every writer takes new labels and dates as text, and None for a blank."""

import csv
import io
import json
from datetime import date, datetime
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from farout._engines.opening import open_table
from farout._errors import CleanRefused
from farout._io.request import ReadOptions, Selection
from farout._io.source import EditPlan
from farout._io.writing import edited, write

ODD = '=é, "b"'
OLD, NEW = ["a", ODD, "c", "a", None, "a"], [ODD, ODD, None, "a", "a", "a"]
LABELS = {0: ODD, 2: None, 4: "a"}
X = [1.5, 2.5, 3.5, 4.5, 5.5, 6.5]
DAYS = [datetime(2024, 1, day) for day in range(1, 7)]
DATES = {0: "2024-02-03", 2: None, 4: "2024-02-05T00:00:00"}
NEW_DAYS = [datetime(2024, 2, 3), DAYS[1], None, DAYS[3], datetime(2024, 2, 5), DAYS[5]]


def cleaned(source, cells, target=None, name="s"):
    table = open_table(source, lambda _: Selection(), ReadOptions()).table
    plan = EditPlan(edits={name: (np.array(list(cells)), np.array(list(cells.values()), object))})
    if target is None:
        return edited(table, lambda start, stop: plan)
    write(table, target, target, lambda start, stop: plan, [])
    return target


def listed(column):
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_delimited_text_is_quoted_and_encoded(file, tmp_path, delimiter, encoding):
    def encoded(labels):
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("s", "x"), *zip(labels, X, strict=True)])
        return text.getvalue().encode(encoding)

    written = cleaned(file(encoded(OLD)), LABELS | {5: "two\nlines"}, tmp_path / "out.csv")
    assert written.read_bytes() == encoded([*NEW[:5], "two\nlines"])


def test_a_label_keeps_the_blank_after_the_delimiter(file, tmp_path):
    written = cleaned(file("x, s\n1, aa\n2, b\n3, aa\n"), {1: "aa"}, tmp_path / "out.csv")
    assert written.read_text() == "x, s\n1, aa\n2, aa\n3, aa\n"


def test_aligned_labels_stay_in_their_column(file, tmp_path):
    text = "s         x\n" + "Rome      1\nNew York  2\nOslo      3\nNew York  4\nBern      5\n"
    written = cleaned(file(text, "t.txt"), {0: "New York", 1: "Oslo", 2: None}, tmp_path / "out.txt")
    assert written.read_text() == "s         x\nNew York  1\nOslo      2\n  NA      3\nNew York  4\nBern      5\n"


def test_a_label_between_blanks_is_quoted(file, tmp_path):
    written = cleaned(file('s x\na 1\n"b c" 22\naaa 3\na 4\n', "t.txt"), {0: "b c"}, tmp_path / "out.txt")
    assert written.read_text() == 's x\n"b c" 1\n"b c" 22\naaa 3\na 4\n'


def test_a_line_that_ends_early_has_no_cell_to_fill(file, tmp_path):
    source = file(text := "x,y,\n1,2,a\n3,4\n5,6,a\n7,8,a\n")
    assert cleaned(source, {1: None}, tmp_path / "out.csv", "column_3").read_text() == text
    with pytest.raises(CleanRefused, match="ends before"):
        cleaned(source, {1: "a"}, tmp_path / "out.csv", "column_3")


def test_json_lines_gain_a_key_only_for_a_label(file, tmp_path):
    source = file('{"s" : "a", "x": 1}\n{"s":"b","x":2}\n{"x": 3}\n{"x": 4}\n', "t.jsonl")
    written = cleaned(source, {0: ODD, 1: None, 2: "a", 3: None}, tmp_path / "out.jsonl").read_text()
    odd = json.dumps(ODD, ensure_ascii=False)
    assert written == f'{{"s" : {odd}, "x": 1}}\n{{"s":null,"x":2}}\n{{"x": 3, "s": "a"}}\n{{"x": 4}}\n'


@pytest.mark.parametrize(
    ("old", "cells", "new"),
    [
        (OLD, LABELS, NEW),
        (DAYS, DATES, NEW_DAYS),
        ([1, 2, "007", 1, 2, 1], {0: "2", 1: "007"}, [2, "007", "007", 1, 2, 1]),
    ],
)
def test_a_sheet_keeps_types_and_styles_and_gains_no_formula(tmp_path, old, cells, new):
    book = openpyxl.Workbook()
    for row in [("s", "x"), *zip(old, X, strict=True)]:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.font = openpyxl.styles.Font(bold=True)
        cell.data_type = "s" if cell.data_type == "f" else cell.data_type
    book.save(tmp_path / "in.xlsx")
    written = cleaned(tmp_path / "in.xlsx", cells, tmp_path / "out.xlsx")
    column = openpyxl.load_workbook(written).active["A"][1:]
    assert [cell.value for cell in column] == new
    assert all(cell.font.bold and cell.data_type != "f" for cell in column)
    if old is DAYS:
        assert cleaned(written, {2: None})["s"].cast(pl.Datetime).to_list() == new


ARROW = [
    *((pa.array(OLD, type), LABELS, NEW) for type in (pa.string(), pa.large_string())),
    (pa.array(OLD).dictionary_encode(), LABELS, NEW),
    (pa.array(DAYS, pa.timestamp("ms")), DATES, NEW_DAYS),
    (pa.array(DAYS).cast(pa.date32()), DATES, [day and day.date() for day in NEW_DAYS]),
    (pa.array([1, 2, 1, 2, 1, 2], pa.int8()), {0: "2", 1: None}, [2, None, 1, 2, 1, 2]),
    (pa.array([True, False] * 3), {0: "false", 1: None}, [False, None, True, False, True, False]),
]


@pytest.mark.parametrize(("old", "cells", "new"), ARROW)
@pytest.mark.parametrize("suffix", [None, ".parquet", ".arrow"])
def test_arrow_types_are_kept(tmp_path, old, cells, new, suffix):
    schema = pa.schema([pa.field("s", old.type, nullable=old.null_count > 0), ("x", pa.float64())])
    table = pa.table([old, X], schema=schema)
    if suffix:
        save, load = (
            (pq.write_table, pq.read_table)
            if suffix == ".parquet"
            else (pa.feather.write_feather, pa.feather.read_table)
        )
        save(table, tmp_path / f"in{suffix}")
        found = load(cleaned(tmp_path / f"in{suffix}", cells, tmp_path / f"out{suffix}"))
    else:
        found = cleaned(table, cells)
    assert (found["s"].type, found["s"].to_pylist()) == (old.type, new)


@pytest.mark.parametrize(
    ("dtype", "old", "cells", "new"),
    [
        *((dtype, OLD, LABELS, NEW) for dtype in (object, "string", "category", pd.ArrowDtype(pa.string()))),
        *((dtype, DAYS, DATES, NEW_DAYS) for dtype in (object, "datetime64[ns]", "category")),
        ("category", [1, 2] * 3, {0: "2", 1: None}, [2, None, 1, 2, 1, 2]),
        ("Int64", [1, 2] * 3, {0: "2", 1: None}, [2, None, 1, 2, 1, 2]),
    ],
)
def test_pandas_types_are_kept(dtype, old, cells, new):
    frame = pd.DataFrame({"s": pd.Series(old, dtype=dtype), "x": X})
    found = cleaned(frame, cells)["s"]
    assert (found.dtype.name, listed(found), listed(frame["s"])) == (frame["s"].dtype.name, new, old)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["c", "a", ODD])])
def test_polars_types_are_kept(dtype):
    found = cleaned(pl.DataFrame({"s": pl.Series(OLD, dtype=dtype), "x": X}), LABELS)["s"]
    assert (found.dtype, found.to_list()) == (dtype, NEW)


@pytest.mark.parametrize("make", [pl.DataFrame, pd.DataFrame, dict])
def test_a_time_without_a_zone_is_in_that_of_its_column(make):
    zone = ZoneInfo("Europe/Paris")
    table = make({"s": [day.replace(tzinfo=zone) for day in DAYS], "x": X})
    found = cleaned(table, {0: "2024-02-03T01:00:00", 1: "2024-02-03T00:00:00+00:00"})["s"]
    assert list(found)[:2] == [datetime(2024, 2, 3, 1, tzinfo=zone)] * 2


def test_text_that_is_no_date_is_refused():
    with pytest.raises(CleanRefused, match="cannot hold"):
        cleaned(pl.DataFrame({"s": DAYS, "x": X}), {0: "soon"})


def test_lists_dicts_and_arrays():
    rows = list(zip(OLD, X, strict=True))
    assert cleaned({"s": OLD, "x": X}, LABELS)["s"] == NEW
    assert cleaned({"s": [None, date(2024, 1, 1)], "x": X[:2]}, {0: "2024-02-03"})["s"][0] == date(2024, 2, 3)
    assert [row["s"] for row in cleaned([{"s": s, "x": x} for s, x in rows], LABELS)] == NEW
    assert [row[0] for row in cleaned(rows, LABELS, name="column_1")] == NEW
    assert cleaned(np.array(rows, object), LABELS, name="column_1")[:, 0].tolist() == NEW
    records = np.array([(s or "", x) for s, x in rows], [("s", "U9"), ("x", float)])
    assert cleaned(records, LABELS)["s"].tolist() == [s or "" for s in NEW]
    assert listed(cleaned(np.array([1, 2, 1]), {0: "2", 1: None}, name="column_1")) == [2, None, 1]


@pytest.mark.parametrize(("suffix", "read"), [(".parquet", pl.read_parquet), (".jsonl", pl.read_ndjson)])
def test_converting_writes_the_new_labels(tmp_path, suffix, read):
    pl.DataFrame({"s": OLD, "x": X}).write_csv(tmp_path / "in.csv")
    assert read(cleaned(tmp_path / "in.csv", LABELS, tmp_path / f"out{suffix}"))["s"].to_list() == NEW
