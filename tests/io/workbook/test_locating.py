"""Where on a sheet the table ends."""

import re
import subprocess
import sys
from datetime import datetime

import pytest
from openpyxl.worksheet.table import Table
from workbooks import ROWS, add_side_table, fill, values

import farout
from farout._io.request import ReadOptions
from farout._io.workbook import Workbook


def test_a_table_at_the_side_is_named_and_left_alone(book, clean, path):
    add_side_table(book)
    book.save(path)
    result = farout.scan(path, "iqr")
    assert result.findings.select("line", "column").rows() == [(6, "sales")]
    assert "E1:F9" in result.notes[0]
    assert values(clean("blank")["Data"], "E1:F9") == values(book["Data"], "E1:F9")


@pytest.mark.parametrize(
    ("corner", "rows", "is_one_table"),
    [
        ("E1", [["cost"], *([i] for i in range(30))], True),
        ("E1", [["cost"], *([i] for i in range(28))], True),
        ("E1", [["cost"], *([i if i % 7 == 3 else None] for i in range(30))], True),
        ("E1", [["region", "cost"], *(["north", i] for i in range(30))], True),
        ("E1", [["name", "cost"], *(["north", i] for i in range(30))], False),
        ("E1", [["region", "cost"], *(["north", i] for i in range(27))], False),
        ("E1", [["x", "cost"], *([i, i] for i in range(60))], False),
        ("E9", [["x", "cost"], *([i, i] for i in range(6))], False),
    ],
)
def test_a_spacer_column_does_not_cut_a_table(book, path, corner, rows, is_one_table):
    fill(book["Data"], corner, rows)
    book.save(path)
    source = Workbook(path, path.name, ReadOptions())
    assert ("cost" in source.names, not source.notes, source.head.rows) == (is_one_table, is_one_table, 30)


def test_two_excel_tables_of_one_height_are_two_tables(book, path):
    fill(book["Data"], "E1", [["x", "cost"], *([i, i] for i in range(30))])
    book["Data"].add_table(Table(displayName="Other", ref="E1:F31"))
    book.save(path)
    assert Workbook(path, path.name, ReadOptions()).names == ROWS[0]


@pytest.mark.parametrize("stray", ["AT1048576", "XFD1048576"])
def test_a_far_cell_changes_nothing_else(book, clean, path, stray):
    fill(book["Data"], "D1", [["day"], [datetime(2024, 5, 6)]])
    book["Data"][stray], book["Data"]["C9"] = "x", "#DIV/0!"
    book.save(path)
    result = farout.scan(path, "iqr")
    assert (result.rows, result.findings["line"].to_list()) == (30, [6])
    assert stray in result.notes[0] and "'#DIV/0!' (line 9)" in result.notes[1]
    assert str(Workbook(path, path.name, ReadOptions()).head.series("day")[0]).startswith("2024-05-06")
    assert clean("flag")["Data"]["E6"].value is True


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_far_cell_takes_little_memory(book, path):
    book["Data"]["AT1048576"] = "x"
    book.save(path)
    probe = "import sys, farout; farout.scan(sys.argv[1], 'iqr'); print(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", probe, path], text=True)
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 500_000
