"""Fixtures for the tests of workbooks."""

import openpyxl
import pytest
from openpyxl.chart import LineChart, Reference
from workbooks import NUMBERS, ROWS

import farout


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


@pytest.fixture
def book():
    book = openpyxl.Workbook()
    book.active.title = "Data"
    for row in ROWS:
        book.active.append(row)
    book.create_sheet("RawData")
    book.create_sheet("Sum")
    return book


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.xlsx"


@pytest.fixture
def clean(path):
    """Saves the book, if one is given, and gives the cleaned one as openpyxl reads it."""

    def clean(action, book=None):
        if book:
            book.save(path)
        farout.scan(path, "iqr", columns=["sales"]).clean(action, path.with_name("out.xlsx"))
        return openpyxl.load_workbook(path.with_name("out.xlsx"))

    return clean
