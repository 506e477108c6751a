"""A cleaned workbook keeps everything else, or the clean is refused."""

import io
import re
import subprocess
import sys
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.chart import LineChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import ColorScaleRule, FormulaRule
from openpyxl.styles import Font, PatternFill
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.worksheet.table import Table
from PIL import Image as Picture

import farout
from farout._io.cells.style import Style
from farout._io.request import ReadOptions
from farout._io.source import EditPlan, Rewrite
from farout._io.workbook import Workbook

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


def test_rows_of_a_plain_workbook_move_up_with_their_formats(workbook, tmp_path):
    farout.scan(workbook(formulas=False), "iqr", sheet="data").clean("drop", tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["Data"]
    assert [cell.value for cell in sheet["B"]] == ["x", 6, *NUMBERS[:-1]]
    assert (sheet["B3"].number_format, sheet["C3"].value, sheet.auto_filter.ref) == ("0.000", 1.5e-12, "A1:C10")


# In the tests below, sheet Data has a table in A1:C31 whose one outlier is B6.
ROWS = [
    ["name", "sales", "qty"],
    *([f"n{i}", 900 if i == 4 else 90 + 7 * (i % 3), 10 + i % 5] for i in range(30)),
]
FLAGS = ["farout_flag", "farout_score", "farout_reason"]
SHEET = "xl/worksheets/sheet1.xml"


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


def fill(sheet, corner, rows):
    for down, row in enumerate(rows):
        for right, value in enumerate(row):
            sheet[corner].offset(down, right).value = value


def values(sheet, area):
    return [[cell.value for cell in row] for row in sheet[area]]


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def store(path, contents):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def patch(path, part, pattern, new):
    contents = parts(path)
    text, found = re.subn(pattern, new, contents[part].decode())
    assert found
    store(path, contents | {part: text})


def attach(path, kind, part, content="<x/>"):
    link = f'<Relationship Id="extra" Type="http://example.org/{kind}" Target="/{part}"/>'
    patch(path, "xl/_rels/workbook.xml.rels", "(?=</Relationships>)", link)
    patch(path, "[Content_Types].xml", "(?=</Types>)", f'<Override PartName="/{part}" ContentType="application/xml"/>')
    store(path, parts(path) | {part: content})


def rewritten(path, changes, suffix=""):
    source, out = Workbook(path, path.name, ReadOptions()), io.BytesIO()
    [piece] = source.pieces()
    source.rewrite(out, Rewrite([(piece, 0, piece.cells().rows)], lambda *_: changes, lambda _: Style(), [], suffix))
    return out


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


def add_side_table(book):
    fill(book["Data"], "E1", [["currency", "rate"], *([f"c{i}", 500 if i == 2 else 1 + i / 10] for i in range(8))])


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


def write_furnished(path, rows):
    """A workbook with the usual things, written as Excel writes them, and sized to fit the rows."""
    last = len(rows)
    with xlsxwriter.Workbook(path) as book:
        data, other = book.add_worksheet("Bob's data"), book.add_worksheet("Sum")
        sheet = "'Bob''s data'"
        columns = [{"header": name} for name in rows[0]] + [
            {"header": "each", "formula": "=Table1[[#This Row],[sales]]/Table1[[#This Row],[qty]]"}
        ]
        columns[1]["total_function"] = "sum"
        data.add_table(f"A1:D{last + 1}", {"data": rows[1:], "columns": columns, "total_row": True})
        data.freeze_panes(1, 0)
        data.set_column("A:B", 20)
        data.print_area(f"A1:D{last}")
        data.repeat_rows(0)
        data.set_h_pagebreaks([last - 5])
        data.conditional_format(f"B2:B{last}", {"type": "data_bar", "data_bar_2010": True})
        data.data_validation(f"C2:C{last}", {"validate": "integer", "criteria": ">", "value": 0})
        data.ignore_errors({"number_stored_as_text": f"A2:A{last}"})
        data.write_comment(f"A{last}", "the last")
        data.merge_range(f"A{last + 3}:C{last + 3}", "Source: our own")
        for line in range(2, last + 1):
            data.add_sparkline(f"E{line}", {"range": f"B{line}:C{line}"})
        other.write_formula("A1", f"=SUM({sheet}!B2:B{last})")
        other.add_sparkline("B1", {"range": f"{sheet}!B2:B{last}"})
        other.write_url("C1", f"internal:{sheet}!A{last}", string="last")


def test_dropping_gives_what_writing_the_workbook_without_the_row_gives(path, tmp_path):
    write_furnished(path, ROWS)
    write_furnished(tmp_path / "expected.xlsx", ROWS[:5] + ROWS[6:])
    out = rewritten(path, EditPlan(dropped=np.array([4])))
    found, expected = parts(out), parts(tmp_path / "expected.xlsx")
    places = re.compile(rb'\b(?:ref|sqref|location|brk id)="[^"]*"|<(?:f|xm:f|xm:sqref|x:Row|definedName [^>]*)>[^<]*')
    assert {name: places.findall(xml) for name, xml in found.items()} == {
        name: places.findall(xml) for name, xml in expected.items()
    }


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
def test_the_totals_row_of_an_excel_table_is_named_and_gets_no_flags(clean, path):
    write_furnished(path, ROWS)
    result = farout.scan(path, "iqr")
    assert (result.rows, "Line 32 is the totals row" in result.notes[0]) == (30, True)
    sheet = clean("flag").active
    assert (sheet.tables["Table1"].ref, values(sheet, "E32:G32")) == ("A1:G32", [[None] * 3])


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


@pytest.mark.parametrize("action", ["cap", "blank", "impute"])
@pytest.mark.parametrize("formula", [ArrayFormula("B2:B31", "=RawData!A1:A30"), DataTableFormula("B2:B31", r1="H1")])
def test_a_cell_that_a_formula_fills_is_not_overwritten(book, clean, action, formula):
    book["Data"]["B2"] = formula
    with pytest.raises(farout.CleanRefused, match=r"B6 is part of the array formula.*B2:B31.*ignore"):
        clean(action, book)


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
