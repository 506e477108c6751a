"""Flags go beside the table, and colour its cells."""

import polars as pl
import pytest
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table
from workbooks import ROWS, SHEET, add_side_table, fill, parts, patch, rewritten, store, values, write_furnished

import farout
from farout._io.source import EditPlan

FLAGS = ["farout_flag", "farout_score", "farout_reason"]


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
def test_the_totals_row_of_an_excel_table_is_named_and_gets_no_flags(clean, path):
    write_furnished(path, ROWS)
    result = farout.scan(path, "iqr")
    assert (result.rows, "Line 32 is the totals row" in result.notes[0]) == (30, True)
    sheet = clean("flag").active
    assert (sheet.tables["Table1"].ref, values(sheet, "E32:G32")) == ("A1:G32", [[None] * 3])


def test_flag_grows_the_table_and_colours_the_cell(book, clean):
    sheet = book["Data"]
    sheet.add_table(Table(displayName="T", ref="A1:C31"))
    sheet["C1"].font, sheet["C1"].fill = Font(bold=True), PatternFill("solid", "DDDDDD")
    for cell in sheet["B"]:
        cell.number_format, cell.font = "0.00", Font(italic=True)
    sheet = clean("flag", book)["Data"]
    table = sheet.tables["T"]
    assert (table.ref, table.autoFilter.ref, table.column_names) == ("A1:F31", "A1:F31", ROWS[0] + FLAGS)
    assert [(c.value, c.font.b, c.fill.fgColor.rgb) for c in sheet[1][3:]] == [(n, True, "00DDDDDD") for n in FLAGS]
    assert [cell.coordinate for row in sheet["A2:F31"] for cell in row if cell.fill.fill_type] == ["B6"]
    assert (sheet["B6"].value, sheet["B6"].number_format, sheet["B6"].font.i) == (900, "0.00", True)


def test_flag_grows_a_plain_filter(book, clean, path):
    book["Data"].auto_filter.ref = "A1:C31"
    book["Sum"]["A1"] = '=VLOOKUP("n1",Data!A:Z,2,0)'
    assert clean("flag", book)["Data"].auto_filter.ref == "A1:F31"
    assert b"$A$1:$F$31" in parts(path.with_name("out.xlsx"))["xl/workbook.xml"]


def test_flag_colours_a_workbook_that_has_no_styles(book, clean, path):
    book.save(path)
    patch(path, "xl/_rels/workbook.xml.rels", "<Relationship [^>]*styles[^>]*>", "")
    store(path, {name: xml for name, xml in parts(path).items() if name != "xl/styles.xml"})
    assert clean("flag")["Data"]["B6"].fill.fill_type == "solid"


@pytest.mark.parametrize(
    "occupy",
    [
        add_side_table,
        lambda book: book["Data"].merge_cells("E3:F4"),
        lambda book: fill(book["Sum"], "A1", [["=SUM(Data!B9:F9)"]]),
    ],
)
def test_flag_goes_past_whatever_is_beside_the_table(book, clean, occupy):
    book["Data"].add_table(Table(displayName="T", ref="A1:C31"))
    occupy(book)
    sheet = clean("flag", book)["Data"]
    assert values(sheet, "A1:G31") == values(book["Data"], "A1:G31")
    assert (values(sheet, "H1:J1"), sheet["H6"].value, sheet.tables["T"].ref) == ([FLAGS], True, "A1:C31")


def test_a_row_without_flags_gets_no_cells(book, path):
    book.save(path)
    added = pl.DataFrame({"farout_flag": [None if row == 9 else False for row in range(30)]})
    xml = parts(rewritten(path, EditPlan(added=added)))[SHEET]
    assert (b'"D10"' in xml, b'"D11"' in xml) == (True, False)
