"""When rows are dropped, what refers to them follows, or the clean is refused."""

import io
import re

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import ColorScaleRule, FormulaRule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.table import Table
from PIL import Image as Picture
from workbooks import (
    NUMBERS,
    ROWS,
    SHEET,
    add_side_table,
    attach,
    fill,
    parts,
    patch,
    rewritten,
    values,
    write_furnished,
)

import farout
from farout._io.source import EditPlan


def test_rows_of_a_plain_workbook_move_up_with_their_formats(workbook, tmp_path):
    farout.scan(workbook(formulas=False), "iqr", sheet="data").clean("drop", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Data"]
    assert [cell.value for cell in sheet["B"]] == ["x", 6, *NUMBERS[:-1]]
    assert (sheet["B3"].number_format, sheet["C3"].value, sheet.auto_filter.ref) == ("0.000", 1.5e-12, "A1:C10")


def picture():
    Picture.new("RGB", (8, 8)).save(content := io.BytesIO(), "png")
    return Image(content)


def add_names(book):
    book["Data"].add_table(Table(displayName="T", ref="A1:C31"))
    for name, text in {"Sales": "Data!$B$2:$B$31", "Alias": "Sales", "Total": "SUM(Data!$B$2:$B$31)"}.items():
        book.defined_names[name] = DefinedName(name, attr_text=text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SUM(Data!B2:B31)/SUM(RawData!B2:B9)", "SUM(Data!B2:B30)/SUM(RawData!B2:B9)"),
        ("Data!B5+'Data'!$B$7+data!b8+RawData!B7+B7", "Data!B5+'Data'!$B$6+data!B7+RawData!B7+B7"),
        ("SUM(Data!B6:B9,Data!B2:B6,Data!7:9,Data!B:B)", "SUM(Data!B6:B8,Data!B2:B5,Data!6:8,Data!B:B)"),
        ("SUM(Data!B2:B1048576)+LOG10(Data!B9)*1E10", "SUM(Data!B2:B1048576)+LOG10(Data!B8)*1E10"),
        ('"Data!B9 ""(B9"&Data!B9', '"Data!B9 ""(B9"&Data!B8'),
        ('ISNA(MATCH("n9",Data!A2:A31,0))', 'ISNA(MATCH("n9",Data!A2:A30,0))'),
        ('SUMIF(Data!A2:A31,"n1",Data!B2:B31)', 'SUMIF(Data!A2:A30,"n1",Data!B2:B30)'),
        ('INDEX(Data!B2:B31,MATCH("n9",Data!A2:A31,0))', 'INDEX(Data!B2:B30,MATCH("n9",Data!A2:A30,0))'),
        ("_xlfn.STDEV.S(Data!B2:B31)", "_xlfn.STDEV.S(Data!B2:B30)"),
        ("SUMPRODUCT(T[sales],T[qty])+SUM(Alias)+Total*2", None),
        ("[1]Data!B9+SUM(Data:RawData!B2)", None),
        ("OFFSET(RawData!A1,3,0)", None),
    ],
)
def test_formulas_follow_their_rows(book, clean, before, after):
    add_names(book)
    book["Sum"]["A1"] = f"={before}"
    assert clean("drop", book)["Sum"]["A1"].value == f"={after or before}"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("Data!B6*2", "Data!B6, in a dropped row"),
        ("SUM(Data:RawData!B10)", "several sheets"),
        ('INDIRECT("Da"&"ta!B9")', "INDIRECT"),
        ("OFFSET(Data!B1,9,0)", "OFFSET"),
        ("ROW(Data!B9)", "ROW"),
        ('SUMIF(Data!A2:A31,"n20",B2)', "different heights"),
        ('SUMIF(B2:B31,"n20",Data!B2)', "different heights"),
        ('MATCH("n20",Data!A2:A31,0)', "MATCH"),
        ('HYPERLINK("#Data!B9")', "HYPERLINK"),
        ("INDEX(Data!B:B,10)", "INDEX"),
        ("INDEX(T[sales],10)", "INDEX"),
        ("INDEX(Alias,10)", "INDEX"),
        ('INDEX(T,10,MATCH("qty",T[#Headers],0))', "INDEX"),
        ("MYSTERY(Data!B2:B31)", "MYSTERY"),
        ("SUMPRODUCT(Data!B2:B31,RawData!B2:B31)", "line up"),
        ("SUM(Data!B2:B31*RawData!B2:B31)", "line up"),
        ("Data!B2:B31*2", "row by row"),
        ("T[[#This Row],[sales]]", "row by row"),
        ("SUM(Data!B2:Data!B9)", "end of a range"),
    ],
)
def test_drop_refuses_formulas_that_would_change_their_meaning(book, clean, path, formula, cause):
    add_names(book)
    book["Sum"]["A1"] = f"={formula}"
    with pytest.raises(farout.CleanRefused, match=f"Sum!A1.*({cause}).*flag.*blank"):
        clean("drop", book)
    assert not path.with_name("out.xlsx").exists()


def define(book, text):
    book.defined_names["Peak"] = DefinedName("Peak", attr_text=text)


OBSTACLES = {
    "name Peak.*dropped row": lambda book: define(book, "Data!$B$6"),
    "name Peak.*relative": lambda book: define(book, "Data!$B9"),
    "beside the table in E1:F9": add_side_table,
    "beside the table in H6": lambda book: fill(book["Data"], "H6", [["check"]]),
    "merged cells in E5:E7": lambda book: book["Data"].merge_cells("E5:E7"),
    "array formula in C2:C31": lambda book: fill(book["Data"], "C2", [[ArrayFormula("C2:C31", "=RawData!A1:A30")]]),
    "Data!C7.*B6": lambda book: fill(book["Data"], "C7", [["=B7-B6"]]),
    "comment on B6": lambda book: setattr(book["Data"]["B6"], "comment", Comment("true", "me")),
    "picture or shape at row 6": lambda book: book["Data"].add_image(picture(), "E6"),
    "link.*Data!B6": lambda book: setattr(book["Sum"]["A1"], "hyperlink", "#Data!B6"),
    "link.*Data.B9": lambda book: setattr(book["Sum"]["A1"], "hyperlink", "#Data.B9"),
    "conditional format.*B2": lambda book: book["Data"].conditional_formatting.add("B3:B31", FormulaRule(["B3>B2"])),
    "validation in Sum": lambda book: book["Sum"].add_data_validation(
        DataValidation(formula1="Data!B2", sqref="A2:A31")
    ),
}


@pytest.mark.parametrize("cause", OBSTACLES)
def test_drop_names_what_stops_it(book, clean, cause):
    OBSTACLES[cause](book)
    with pytest.raises(farout.CleanRefused, match=f"{cause}.*flag.*blank"):
        clean("drop", book)


@pytest.mark.parametrize(
    ("part", "element"),
    [
        (SHEET, "<scenarios/>"),
        (SHEET, '<extLst><ext uri="x"><novelty/></ext></extLst>'),
        ("xl/worksheets/sheet2.xml", "<dataConsolidate/>"),
        ("xl/workbook.xml", "<webPublishObjects/>"),
    ],
)
def test_drop_refuses_elements_that_it_does_not_know(book, clean, path, part, element):
    book.save(path)
    patch(path, part, "(?=</worksheet>|</workbook>)", element)
    with pytest.raises(farout.CleanRefused, match="cannot adjust"):
        clean("drop")


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("novelty", "<x/>", "'novelty'"),
        ("vbaProject", "", "macros"),
        ("pivotCacheDefinition", '<x><worksheetSource sheet="Data" ref="A1:C31"/></x>', "pivot table"),
        ("pivotCacheDefinition", '<x><worksheetSource name="T"/></x>', "pivot table"),
    ],
)
def test_drop_refuses_parts_that_it_does_not_move(book, path, kind, content, cause):
    add_names(book)
    book.save(path)
    attach(path, kind, "xl/extra.xml", content)
    with pytest.raises(farout.CleanRefused, match=cause):
        rewritten(path, EditPlan(dropped=np.array([4])))


def test_names_links_and_pictures_follow_their_rows(book, clean):
    data, other = book["Data"], book["Sum"]
    define(book, "Data!$B$9")
    book.defined_names["Raw"] = DefinedName("Raw", attr_text="RawData!$B$9")
    other["A1"].hyperlink = Hyperlink("A1", location="Data!B9")
    other["A2"].hyperlink = "#Data!B10"
    other.add_data_validation(DataValidation("list", formula1="Data!$A$2:$A$31", sqref="B9"))
    data["A6"].hyperlink, data["A9"].hyperlink = "https://example.org/6", "https://example.org/9"
    data["A9"].comment = Comment("seen", "me")
    data.add_image(picture(), "E9")
    out = clean("drop", book)
    assert [out.defined_names[name].attr_text for name in ("Peak", "Raw")] == ["Data!$B$8", "RawData!$B$9"]
    assert (out["Sum"]["A1"].hyperlink.location, out["Sum"]["A2"].hyperlink.target) == ("Data!B8", "#Data!B9")
    [validation] = out["Sum"].data_validations.dataValidation
    assert (validation.formula1, validation.sqref) == ("Data!$A$2:$A$30", "B9")
    assert [(c.value, c.hyperlink.target[-1], c.comment.text) for c in out["Data"]["A"] if c.hyperlink] == [
        ("n7", "9", "seen")
    ]
    assert out["Data"]._images[0].anchor._from.row == 7


def test_rules_on_dropped_rows_go_and_the_others_keep_their_own_row(book, clean):
    rules = book["Data"].conditional_formatting
    for area in ("B6", "A6:C6"):
        rules.add(area, ColorScaleRule("min", None, "FF0000", end_type="max", end_color="00FF00"))
    rules.add("A6:A31", FormulaRule(["$B6>$B$9"]))
    rules.add("C9:C31", FormulaRule(["C9>AVERAGE($C$2:$C$31)"]))
    book["Data"].add_data_validation(DataValidation("whole", formula1="0", sqref="B6"))
    sheet = clean("drop", book)["Data"]
    assert {str(entry.sqref): entry.rules[0].formula for entry in sheet.conditional_formatting} == {
        "A6:A30": ["$B6>$B$8"],
        "C8:C30": ["C8>AVERAGE($C$2:$C$30)"],
    }
    assert not sheet.data_validations.dataValidation


def test_dropping_gives_what_writing_the_workbook_without_the_row_gives(path, tmp_path):
    write_furnished(path, ROWS)
    write_furnished(tmp_path / "expected.xlsx", ROWS[:5] + ROWS[6:])
    out = rewritten(path, EditPlan(dropped=np.array([4])))
    found, expected = parts(out), parts(tmp_path / "expected.xlsx")
    places = re.compile(rb'\b(?:ref|sqref|location|brk id)="[^"]*"|<(?:f|xm:f|xm:sqref|x:Row|definedName [^>]*)>[^<]*')
    assert {name: places.findall(xml) for name, xml in found.items()} == {
        name: places.findall(xml) for name, xml in expected.items()
    }


def test_a_chart_follows_its_rows_unless_it_formats_single_points(path):
    def write(series):
        with xlsxwriter.Workbook(path) as book:
            sheet, chart = book.add_worksheet("Data"), book.add_chart({"type": "column"})
            for line, row in enumerate(ROWS):
                sheet.write_row(line, 0, row)
            chart.add_series({"categories": "=Data!$A$2:$A$31", "values": "=Data!$B$2:$B$31"} | series)
            sheet.insert_chart("E6", chart)

    write({})
    chart = parts(rewritten(path, EditPlan(dropped=np.array([4]))))["xl/charts/chart1.xml"]
    assert re.findall(rb"<c:f>([^<]*)", chart) == [b"Data!$A$2:$A$30", b"Data!$B$2:$B$30"]
    assert b">900<" not in chart
    write({"points": [None, {"fill": {"color": "red"}}]})
    with pytest.raises(farout.CleanRefused, match="chart"):
        rewritten(path, EditPlan(dropped=np.array([4])))


def test_a_shared_formula_survives_its_first_row_and_the_calculation_chain_goes(book, clean, path):
    fill(book["Data"], "C6", [["=SHARED"]] * 26)
    book.save(path)
    patch(path, SHEET, '(<c r="C6">)<f>SHARED</f>', r'\1<f t="shared" ref="C6:C31" si="0">B6/SUM(B$2:B$31)</f>')
    patch(path, SHEET, "<f>SHARED</f>", '<f t="shared" si="0"/>')
    attach(path, "calcChain", "xl/calcChain.xml")
    assert values(clean("drop")["Data"], "C6:C30") == [[f"=B{line}/SUM(B$2:B$30)"] for line in range(6, 31)]
    assert not any(b"calcChain" in name.encode() + xml for name, xml in parts(path.with_name("out.xlsx")).items())


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.sets(st.integers(2, 31), min_size=1, max_size=12),
    st.lists(st.tuples(st.integers(1, 31), st.integers(0, 12), st.sampled_from(["", "$"])), min_size=1, max_size=4),
)
def test_a_range_keeps_exactly_its_remaining_rows(tmp_path_factory, dropped, ranges):
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    areas = [f"A{mark}{top}:A{min(top + more, 31)}" for top, more, mark in ranges]
    fill(book.create_sheet("Sum"), "A1", [[f"=COUNTA(Sheet!{area})"] for area in areas])
    book.save(path := tmp_path_factory.mktemp("ranges") / "in.xlsx")
    expected = [[[cell.value] for (cell,) in book.active[area] if cell.row not in dropped] for area in areas]
    changes = EditPlan(dropped=np.array(sorted(dropped)) - 2)
    if not all(expected):
        with pytest.raises(farout.CleanRefused):
            rewritten(path, changes)
        return
    out = openpyxl.load_workbook(rewritten(path, changes))
    assert [values(out["Sheet"], cell.value[len("=COUNTA(Sheet!") : -1]) for cell in out["Sum"]["A"]] == expected
