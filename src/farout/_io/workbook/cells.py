"""The rows and cells in a sheet's XML."""

import math
from collections.abc import Iterable, Iterator
from datetime import date, time

from farout._io.workbook.addresses import Area, address, column_number
from farout._io.workbook.markup import Element, add_child
from farout._wording import printable

_MOST_CHARACTERS = 32_767


def numbered_rows(rows: Iterable[Element]) -> Iterator[tuple[int, Element]]:
    """A row without a number follows the one before it."""
    line = 0
    for row in rows:
        line = int(row.get("r", line + 1))
        yield line, row


def rows_of(sheet: Element) -> dict[int, Element]:
    return dict(numbered_rows(sheet.iterfind("{*}sheetData/{*}row")))


def cells_of(row: Element) -> dict[int, Element]:
    """By column. A cell without an address follows the one before it."""
    cells, column = {}, 0
    for cell in row.iterchildren("{*}c"):
        given = cell.get("r")
        column = column_number(given.rstrip("0123456789")) if given else column + 1
        cells[column] = cell
    return cells


def is_filled(cell: Element) -> bool:
    """Whether it has a value or a formula, and not just a format."""
    return len(cell) > 0 and (any(cell.itertext()) or cell.find("{*}f") is not None)


def renumber(row: Element, line: int) -> None:
    row.set("r", str(line))
    for column, cell in cells_of(row).items():
        cell.set("r", address(line, column))


def cells_at(row: Element, line: int, columns: Iterable[int]) -> list[Element]:
    """These cells of a row, created where they are absent."""
    cells, found = cells_of(row), []
    for column in columns:
        if column not in cells:
            position = sum(other < column for other in cells)
            cells[column] = add_child(row, "c", r=address(line, column))
            row.insert(position, cells[column])
            # An optional hint of the columns in use, which no longer holds.
            row.attrib.pop("spans", None)
        found.append(cells[column])
    return found


def set_value(cell: Element, value: str | float | date | time | None) -> None:
    """Keeps the cell's format. Text is stored as text, so it cannot become a formula."""
    del cell[:]
    cell.attrib.pop("t", None)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return
    if isinstance(value, bool):
        cell.set("t", "b")
        add_child(cell, "v").text = str(int(value))
    elif isinstance(value, date | time):
        cell.set("t", "d")
        add_child(cell, "v").text = value.isoformat()
    elif isinstance(value, str) or math.isinf(value):
        cell.set("t", "inlineStr")
        text = add_child(add_child(cell, "is"), "t")
        text.text = "\n".join(map(printable, str(value).split("\n")))[:_MOST_CHARACTERS]
        if text.text != text.text.strip():
            text.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    else:
        add_child(cell, "v").text = repr(value).removesuffix(".0")


def array_areas(sheet: Element) -> list[Area]:
    """What array, spill and data-table formulas fill. Only the first cell of each holds the formula."""
    return [
        Area.parse(formula.get("ref"))
        for formula in sheet.iter("{*}f")
        if formula.get("t") in ("array", "dataTable") and formula.get("ref")
    ]


def merged_areas(sheet: Element) -> list[Area]:
    return [Area.parse(merged.get("ref")) for merged in sheet.iterfind("{*}mergeCells/{*}mergeCell")]
