"""A cleaned workbook keeps everything else, or the clean is refused."""

import zipfile

import openpyxl
import pytest
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula
from workbooks import ROWS, SHEET, attach, parts, patch, rewritten, values

import farout
from farout._io.source import EditPlan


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


@pytest.mark.parametrize("action", ["cap", "blank", "impute"])
@pytest.mark.parametrize("formula", [ArrayFormula("B2:B31", "=RawData!A1:A30"), DataTableFormula("B2:B31", r1="H1")])
def test_a_cell_that_a_formula_fills_is_not_overwritten(book, clean, action, formula):
    book["Data"]["B2"] = formula
    with pytest.raises(farout.CleanRefused, match=r"B6 is part of the array formula.*B2:B31.*ignore"):
        clean(action, book)


SPELLINGS = {
    "type first": [(r'<c (r="\w+") (t="\w+")', r"<c \2 \1")],
    "single quotes": [('"', "'")],
    "prefixed": [(r"<(/?)(?=\w)", r"<\1x:"), ("xmlns=", "xmlns:x=")],
    "no addresses": [(r' r="\w+"', "")],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_spelling_of_the_xml_does_not_matter(book, clean, path, spelling):
    book["Data"]["B10"], book["Data"]["B11"] = "#DIV/0!", "=1+1"
    book.save(path)
    for pattern, new in SPELLINGS[spelling]:
        patch(path, SHEET, pattern, new)
    unreadable = farout.scan(path, "iqr").to_dict()["unreadable"]
    assert [(cell["line"], cell["text"]) for cell in unreadable] == [(10, "#DIV/0!"), (11, "(formula not calculated)")]
    assert values(clean("drop")["Data"], "A5:C6") == [ROWS[4], ROWS[6]]


def test_the_declared_type_follows_the_ending_and_macros_are_never_lost(book, path):
    book.save(path)
    path.write_bytes(rewritten(path, EditPlan(), ".xlsm").getvalue())
    assert b"macroEnabled.main" in parts(path)["[Content_Types].xml"]
    plain = rewritten(path, EditPlan(), ".xlsx")
    assert b"macroEnabled" not in parts(plain)["[Content_Types].xml"]
    assert values(openpyxl.load_workbook(plain)["Data"], "A1:C31") == ROWS
    attach(path, "vbaProject", "xl/vbaProject.bin", "macros")
    assert parts(rewritten(path, EditPlan(), ".xlsm")) == parts(path)
    with pytest.raises(farout.CleanRefused, match=r"macros.*\.xlsm"):
        rewritten(path, EditPlan(), ".xlsx")
