"""Changing cells of one sheet in place, so that the rest of the workbook is copied untouched."""

import posixpath
import re
import zipfile
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

from lxml import etree

from farout.arrays import Ints
from farout.errors import CleanRefused
from farout.tables.source import Changes, Rewrite
from farout.wording import listing, printable

Element: TypeAlias = Any

WORKBOOK_PART = "xl/workbook.xml"
_REFERENCE = re.compile(r"(\$?[A-Z]+\$?)([0-9]+)")
# What points at rows in ways that we do not follow when rows move.
_TIED_TO_ROWS = {
    "f": "formulas",
    "formula": "conditional formats",
    "formula1": "data validations",
    "hyperlink": "hyperlinks",
    "legacyDrawing": "comments",
}


@dataclass(frozen=True)
class SheetLayout:
    name: str
    part: str
    columns: list[str]
    # Sheet rows, counted from 1.
    header: int | None
    rows: Ints
    # Those that also hold cells beside the table.
    shared_rows: set[int]


def parse_xml(archive: zipfile.ZipFile, part: str) -> Element:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False, no_network=True))


def related(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The files in the archive that a part refers to, by relation id."""
    folder, name = posixpath.split(part)
    if (index := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    links = parse_xml(archive, index)
    return {
        link.get("Id"): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/") for link in links
    }


def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def _refuse(loss: str) -> CleanRefused:
    return CleanRefused(f"{loss}. Write to another format, such as -o clean.csv, or use --action flag.")


def rewrite_workbook(
    archive: zipfile.ZipFile, out: IO[bytes], layout: SheetLayout, changes: Changes, plan: Rewrite
) -> None:
    sheet, book = parse_xml(archive, layout.part), parse_xml(archive, WORKBOOK_PART)
    changed = {layout.part: sheet, WORKBOOK_PART: book}
    rows, number = {}, 0
    for row in sheet.find("{*}sheetData"):
        number = int(row.get("r", number + 1))
        rows[number] = row
    for name, (places, values) in changes.edits.items():
        for line, value in zip(layout.rows[places].tolist(), values.tolist(), strict=True):
            cell = _cells(rows[line], line)[layout.columns.index(name) + 1]
            if cell.find("{*}f") is not None:
                raise _refuse(f"Changing cell {cell.get('r')} would lose its formula")
            as_text = cell.get("t", "n") != "n" and value == value
            _set(cell, plan.style(name).write(value) if as_text else value)
    if changes.added is not None:
        _append(sheet, rows, layout, changes)
    if len(changes.dropped):
        changed |= _drop(archive, sheet, book, rows, layout, layout.rows[changes.dropped].tolist())
    _recalculate_on_opening(book)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as result:
        for entry in archive.infolist():
            tree = changed.get(entry.filename)
            data = archive.read(entry) if tree is None else etree.tostring(tree, encoding="UTF-8", standalone=True)
            result.writestr(entry.filename, data)


def _cells(row: Element, line: int) -> dict[int, Element]:
    """By column number. Addresses are optional in the format, so they are filled in."""
    cells, column = {}, 0
    for cell in row.iterfind("{*}c"):
        column = column_number(cell.get("r").rstrip("0123456789")) if cell.get("r") else column + 1
        cell.set("r", f"{_letters(column)}{line}")
        cells[column] = cell
    return cells


def _set(cell: Element, value: object) -> None:
    """Keeps the cell's format. Text is stored as text, so it cannot become a formula."""
    namespace = cell.tag.removesuffix("c")
    del cell[:]
    cell.attrib.pop("t", None)
    if isinstance(value, str) or value == float("inf"):
        cell.set("t", "inlineStr")
        etree.SubElement(etree.SubElement(cell, namespace + "is"), namespace + "t").text = printable(str(value))[
            :32_767
        ]
    elif isinstance(value, bool):
        cell.set("t", "b")
        etree.SubElement(cell, namespace + "v").text = str(int(value))
    elif value is not None and value == value:
        etree.SubElement(cell, namespace + "v").text = repr(value).removesuffix(".0")


def _append(sheet: Element, rows: dict[int, Element], layout: SheetLayout, changes: Changes) -> None:
    assert changes.added is not None
    values: dict[int, Any] = dict(zip(layout.rows.tolist(), changes.added.iter_rows(), strict=False))
    if layout.header:
        values[layout.header] = changes.added.columns
    cells = {line: _cells(rows[line], line) for line in values}
    # Past any formula whose result is empty or was never stored.
    last = max([len(layout.columns), *(number for own in cells.values() for number, cell in own.items() if len(cell))])
    for line, added in values.items():
        row, own = rows[line], cells[line]
        row.attrib.pop("spans", None)
        for number, value in enumerate(added, last + 1):
            if number not in own:
                own[number] = row.makeelement(row.tag.removesuffix("row") + "c", r=f"{_letters(number)}{line}")
                row.insert(sum(other < number for other in own), own[number])
            _set(own[number], value)
    for extent in sheet.iterfind("{*}dimension"):
        extent.set("ref", f"A1:{_letters(last + changes.added.width)}{max(rows)}")


def _drop(
    archive: zipfile.ZipFile,
    sheet: Element,
    book: Element,
    rows: dict[int, Element],
    layout: SheetLayout,
    gone: list[int],
) -> dict[str, Element]:
    """Delete rows and move the others up. Returns the other parts that changed."""
    tied = [label for tag, label in _TIED_TO_ROWS.items() if sheet.find(f".//{{*}}{tag}") is not None]
    mention = re.compile(re.escape(layout.name.replace("'", "''")) + "'?!")
    for part in archive.namelist():
        if (
            part.endswith(".xml")
            and part != layout.part
            and part.startswith(("xl/worksheets", "xl/charts", "xl/pivotCache"))
        ):
            tree = parse_xml(archive, part)
            uses = any(mention.search(f.text or "") for f in tree.iter("{*}f", "{*}formula", "{*}formula1"))
            if uses or any(source.get("sheet") == layout.name for source in tree.iter("{*}worksheetSource")):
                tied.append("formulas on other sheets" if "worksheets" in part else "charts or pivot tables")
    tied += ["cells beside the table"] * bool(layout.shared_rows.intersection(gone))
    if tied:
        raise _refuse(f"Dropping rows of sheet {layout.name!r} would break its {listing(dict.fromkeys(tied))}")

    def moved(ranges: str) -> str:
        def shift(found: re.Match[str]) -> str:
            line, ends_range = int(found[2]), found.string[: found.start()].endswith(":")
            return f"{found[1]}{line - (bisect_right if ends_range else bisect_left)(gone, line)}"

        return _REFERENCE.sub(shift, ranges)

    dropped = set(gone)
    for line, row in rows.items():
        if line in dropped:
            row.getparent().remove(row)
        else:
            row.set("r", str(line - bisect_left(gone, line)))
            _cells(row, line - bisect_left(gone, line))
    for merged in list(sheet.iter("{*}mergeCell")):
        if dropped.intersection(
            range(*(int(r[1]) + d for r, d in zip(_REFERENCE.findall(merged.get("ref")), (0, 1), strict=False)))
        ):
            raise _refuse(f"Dropping rows would break the merged cells {merged.get('ref')}")
    tables = {part: parse_xml(archive, part) for part in related(archive, layout.part).values() if "/tables/" in part}
    for tree in (sheet, *tables.values()):
        for element in tree.xpath("descendant-or-self::*[@ref or @sqref]"):
            for key in {"ref", "sqref"} & set(element.keys()):
                element.set(key, moved(element.get(key)))
    for defined in book.iter("{*}definedName"):
        defined.text = re.sub(f"({mention.pattern})([$A-Z0-9:]+)", lambda m: m[1] + moved(m[2]), defined.text or "")
    return tables


def _recalculate_on_opening(book: Element) -> None:
    settings = book.find("{*}calcPr")
    if settings is None:
        before = list(book.iterchildren("{*}sheets", "{*}functionGroups", "{*}externalReferences", "{*}definedNames"))[
            -1
        ]
        before.addnext(settings := book.makeelement(book.tag.removesuffix("workbook") + "calcPr"))
    settings.set("fullCalcOnLoad", "1")
