"""Converting between formats changes no untouched cell's meaning."""

import csv
import json
import re
import tempfile
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.feather as feather
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import farout

FORMATS = [".csv", ".tsv", ".jsonl", ".xlsx", ".parquet", ".arrow"]
SALES = [90, 97, 104, 90, 900, 104, 90, 97, 104]
HARMLESS = ["+44 12", "-", "@bob thanks!", "- great!"]


def write(path, columns):
    """With another library."""
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    if path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows[1:]))
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
        book.save(path)
    else:
        (pq.write_table if path.suffix == ".parquet" else feather.write_feather)(pa.table(columns), path)
    return path


def read(path):
    """With another library."""
    if path.suffix in (".parquet", ".arrow"):
        return (pq.read_table if path.suffix == ".parquet" else feather.read_table)(path).to_pydict()
    if path.suffix == ".jsonl":
        records = list(map(json.loads, path.read_text().split("\n")[:-1]))
        return {key: [record[key] for record in records] for key in records[0]}
    if path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path).active.iter_rows(values_only=True))
    else:
        with path.open(newline="") as file:
            rows = [
                [cell or None for cell in row]
                for row in csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t")
            ]
    return {column[0]: list(column[1:]) for column in zip(*rows, strict=True)}


def converted(folder, cells, source, target):
    columns = {"sales": SALES, "other": (cells * 9)[:9]}
    path = write(Path(folder, f"in{source}"), columns)
    farout.scan(path, "iqr", columns="sales").clean("blank", out := Path(folder, f"out{target}"))
    before, after = read(path), read(out)
    assert [cell and int(cell) for cell in after["sales"]] == [None if n == 900 else n for n in SALES]
    return before["other"], after["other"]


@pytest.mark.parametrize("source", [".csv", ".xlsx", ".jsonl"])
@pytest.mark.parametrize("target", [".parquet", ".jsonl", ".xlsx"])
@pytest.mark.parametrize(
    "cells",
    [
        ["12E3", "1E5", "7E2"],
        ["1.10", "1.1", "2.20"],
        ["NA"],
        ["10.2020", "11.2020", "1.2021"],
        ["None", "1", "2"],
        ["192.168.100.200", "172.217.169.110"],
        ["555 123 456", "555 123 457"],
        ["€10", "€12"],
        ["5%", "6%"],
        ["0.12345678901234567890", "3"],
        ["12345678901234567890"],
        ["9007199254740993", "0.5"],
        ["007", "12"],
        ["+4412", "+33"],
        ["4000-", "(12)"],
        ["inf", "nan"],
        [" a ", "b "],
    ],
    ids=lambda cells: cells[0],
)
def test_what_would_not_survive_a_number_stays_text(tmp_path, source, target, cells):
    before, after = converted(tmp_path, cells, source, target)
    assert after == before


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12.50", "13.05", "0"], [12.5, 13.05, 0]),
        (["1.5", "2", "3.0"], [1.5, 2, 3]),
        (["1", "NA", ""], [1, None, None]),
        (["1e-05", "0.30000000000000004", "-1.5E+10"], [1e-5, 0.1 + 0.2, -1.5e10]),
        (["1,234.5", "12.5", "1,234,567.5"], [1234.5, 12.5, 1234567.5]),
        (["9007199254740993", "1", " 2"], [2**53 + 1, 1, 2]),
    ],
)
def test_numbers_become_numbers(tmp_path, cells, numbers):
    (path := write(tmp_path / "in.csv", {"sales": SALES, "other": cells * 3}))
    farout.scan(path, "sigma").clean("drop", out := tmp_path / "out.parquet")
    assert read(out)["other"] == numbers * 3


def test_a_separator_that_nothing_settles_stays_text(tmp_path):
    before, after = converted(tmp_path, ["1,234", "2,500"], ".tsv", ".parquet")
    assert after == before


def test_a_late_cell_keeps_the_whole_column_text(tmp_path, small_batches):
    cells = ["1.1"] * 4_000 + ["1.10"]
    path = write(tmp_path / "in.csv", {"sales": (SALES * 500)[:4_001], "version": cells})
    assert farout.scan(path, "sigma", k=9).clean("flag")["version"].to_list() == cells


@pytest.mark.parametrize("source", [".xlsx", ".parquet", ".jsonl"])
def test_text_does_not_become_a_formula_in_csv(tmp_path, source):
    after = converted(tmp_path, ["=1+1", "@SUM(A1)", "-a|b!c", *HARMLESS], source, ".csv")[1]
    assert after[:7] == ["'=1+1", "'@SUM(A1)", "'-a|b!c", *HARMLESS]


def test_a_signed_reference_does_not_become_a_formula_in_csv(tmp_path):
    assert converted(tmp_path, ["-A1"], ".parquet", ".csv")[1][0] == "'-A1"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (0.1 + 0.2, 0.1 + 0.2),
        (2**60 + 1, str(2**60 + 1)),
        (Decimal("0.12345678901234567891"), "0.12345678901234567891"),
        (Decimal("12.50"), 12.5),
        (date(1850, 1, 2), "1850-01-02"),
        (datetime(2024, 1, 2, 3, 4, 5, 678901), "2024-01-02 03:04:05.678901"),
        (datetime(2024, 1, 2, 3, 4, 5), datetime(2024, 1, 2, 3, 4, 5)),
    ],
)
def test_what_a_sheet_cannot_hold_is_written_as_text(tmp_path, cell, expected):
    assert converted(tmp_path, [cell], ".parquet", ".xlsx")[1][0] == expected


def is_plain_text(text):
    """Not blank, and not a signed reference such as -A1, which a CSV file gets with an apostrophe."""
    return text.strip(' "\n\t') and not re.match(r"\s*[+-][A-Za-z]{1,3}[0-9]+\b", text)


COLUMNS = st.one_of(
    *(
        st.lists(cells | st.none(), min_size=1, max_size=9)
        for cells in (
            st.text('0123456789.,eE-+ "\n\té€%NA', min_size=1, max_size=6).filter(is_plain_text),
            st.sampled_from(["1.10", "1.1", "12E3", "007", "NA", "1e5", "5", "-0", "0.50"]),
            st.integers(-(2**63) + 1, 2**63 - 1),
            st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300, allow_subnormal=False),
        )
    )
)


def means_the_same(before, after):
    """Text may become the number that it spells in full, and a number the text that spells it."""
    if before == after or None in (before, after):
        return before == after or (after is None and before.strip().lower() in ("na", ".", ".."))
    if isinstance(before, str) and isinstance(after, str) and after != before.strip():
        return False
    return Decimal(str(before).strip().replace(",", "")) == Decimal(str(after))


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("target", FORMATS)
@settings(max_examples=15)
@given(cells=COLUMNS)
def test_treating_one_cell_leaves_the_others_equal(source, target, cells):
    with tempfile.TemporaryDirectory() as folder:
        before, after = converted(folder, cells, source, target)
    assert all(map(means_the_same, before, after)), (before, after)
    # Cells that differed still differ.
    assert len({cell for cell in after if cell is not None}) >= len(
        {
            str(cell).strip().removesuffix(".0").replace("-0", "0")
            for cell, new in zip(before, after, strict=True)
            if new is not None
        }
    )


@pytest.mark.parametrize(("last", "first"), [("105", "101,102"), ("1,105.5", 101_102)])
def test_only_its_own_cells_show_that_a_column_has_grouping(tmp_path, last, first):
    path = write(tmp_path / "in.csv", {"x": [n + 0.5 for n in SALES], "rooms": [*["101,102"] * 8, last]})
    assert farout.scan(path, "iqr", columns="x").clean("cap")["rooms"][0] == first


def test_a_period_beside_an_interval_keeps_its_meaning(tmp_path):
    months = pd.period_range("2020-01", periods=9, freq="M")
    pd.DataFrame({"month": months, "x": SALES, "bin": pd.cut(SALES, [0, 95, 999])}).to_feather(tmp_path / "in.feather")
    farout.scan(tmp_path / "in.feather", "iqr").clean("cap", out := tmp_path / "out.csv")
    assert read(out)["month"][0] == "2020-01"


def test_the_pandas_index_of_a_file_comes_first(tmp_path):
    pd.DataFrame({"x": SALES}, pd.Index(list("abcdefghi"), name="id")).to_parquet(tmp_path / "in.parquet")
    farout.scan(tmp_path / "in.parquet", "iqr").clean("flag", out := tmp_path / "out.csv")
    assert list(read(out))[:3] == ["id", "x", "farout_flag"]


@pytest.mark.parametrize(("target", "expected"), [(".parquet", timedelta(hours=36)), (".csv", "P1DT12H")])
def test_the_durations_of_a_sheet_stay_durations(tmp_path, target, expected):
    assert converted(tmp_path, [timedelta(hours=36)], ".xlsx", target)[1][0] == expected


def test_formulas_that_were_never_calculated_are_not_converted(tmp_path):
    book = openpyxl.Workbook()
    for row in [["x", "double"], *([n, "=2*A2"] for n in SALES)]:
        book.active.append(row)
    book.save(path := tmp_path / "in.xlsx")
    with pytest.raises(farout.CleanRefused, match=r"'double'.*never calculated"):
        farout.scan(path, "iqr").clean("cap", tmp_path / "out.csv")
