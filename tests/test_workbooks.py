"""A cleaned workbook keeps everything else, or the clean is refused."""

import zipfile

import openpyxl
import pytest
from openpyxl.chart import LineChart, Reference

import farout

NUMBERS = [5, 6, 7, 8, 9, 10, 6, 7, 100]


@pytest.fixture
def workbook(tmp_path):
    def make(formulas):
        book = openpyxl.Workbook()
        book.active.append(["About"])
        sheet = book.create_sheet("Data")
        for row in [["=name", "x", "tiny"], *(["k", n, 1.5e-12] for n in [6, 100, *NUMBERS[:-1]])]:
            sheet.append(row)
        sheet["A1"].data_type, sheet["B3"].number_format, sheet["B4"].number_format = "s", "0.0", "0.000"
        sheet.auto_filter.ref = "A1:C11"
        if formulas:
            book.active["B1"], chart = "=SUM(Data!B2:B11)", LineChart()
            chart.add_data(Reference(sheet, 2, 2, 2, 11))
            book.active.add_chart(chart)
        book.save(tmp_path / "in.xlsx")
        return tmp_path / "in.xlsx"

    return make


def test_a_workbook_keeps_everything_else(workbook, tmp_path):
    source = workbook(formulas=True)
    result = farout.scan(source, "iqr")
    assert result.findings["line"].to_list() == [3]
    result.clean("cap", target := tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(target)["Data"]["B3"]
    assert (cell.value, cell.number_format) == (12, "0.0")
    with zipfile.ZipFile(source) as before, zipfile.ZipFile(target) as after:
        assert [n for n in before.namelist() if before.read(n) != after.read(n)] == [
            "xl/worksheets/sheet2.xml",
            "xl/workbook.xml",
        ]
    with pytest.raises(farout.CleanRefused, match=r"formulas on other sheets.*another format"):
        result.clean("drop", tmp_path / "dropped.xlsx")
    assert not (tmp_path / "dropped.xlsx").exists()


def test_rows_of_a_plain_workbook_move_up_with_their_formats(workbook, tmp_path):
    farout.scan(workbook(formulas=False), "iqr", sheet="data").clean("drop", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Data"]
    assert [cell.value for cell in sheet["B"]] == ["x", 6, *NUMBERS[:-1]]
    assert (sheet["B3"].number_format, sheet["C3"].value, sheet.auto_filter.ref) == ("0.000", 1.5e-12, "A1:C10")
