"""Building workbooks, and looking inside them."""

import io
import re
import zipfile

import xlsxwriter

from farout._io.cells.style import Style
from farout._io.request import ReadOptions
from farout._io.source import Rewrite
from farout._io.workbook import Workbook

NUMBERS = [5, 6, 7, 8, 9, 10, 6, 7, 100]


# In the tests below, sheet Data has a table in A1:C31 whose one outlier is B6.
ROWS = [
    ["name", "sales", "qty"],
    *([f"n{i}", 900 if i == 4 else 90 + 7 * (i % 3), 10 + i % 5] for i in range(30)),
]
SHEET = "xl/worksheets/sheet1.xml"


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


def add_side_table(book):
    fill(book["Data"], "E1", [["currency", "rate"], *([f"c{i}", 500 if i == 2 else 1 + i / 10] for i in range(8))])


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
