"""The values of a sheet, as a rectangle of Python objects."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lxml import etree
from python_calamine import CalamineWorkbook, CellError

from farout._errors import FaroutError
from farout._io.bounds import MOST_SHEET_CELLS
from farout._io.cells.meaning import UNCALCULATED
from farout._io.source import spell
from farout._io.workbook.addresses import address, column_number
from farout._io.workbook.cells import cells_of, is_filled, numbered_rows
from farout._io.workbook.markup import Element
from farout._io.workbook.package import Package, Tab

# Calamine lays out every cell up to the farthest, at 32 bytes each. So a sheet is packed first if that
# rectangle is over this many cells, and this many times the cells that it really has.
_SMALL_RECTANGLE = 250_000
_MOST_CELLS_PER_REAL_CELL = 20

# These only estimate, or tell that there is nothing to look for. A false match costs time and nothing else.
_ROW_TAG = re.compile(rb"<(?:[\w.-]+:)?row[\s/>]")
_CELL_TAG = re.compile(rb"c(?<=[<:]c)[\s/>]")
_FORMULA_TAG = re.compile(rb"f(?<=[<:]f)[\s/>]")
_COLUMN_OF_ADDRESS = re.compile(rb"""r\s*=\s*["']([A-Za-z]{1,3})[0-9]+["']""")
_ROW_OF_ADDRESS = re.compile(rb"""r(?<=\sr)\s*=\s*["'][A-Za-z]*([0-9]+)["']""")


@dataclass(frozen=True)
class Grid:
    # An empty cell is "".
    rows: list[list[Any]]
    # The sheet's number for each row and column. They jump where a run of empty ones was shortened.
    lines: Sequence[int]
    columns: Sequence[int]

    def cut(self, start: int, stop: int) -> "Grid":
        """Only these columns, counted from 0."""
        if (start, stop) == (0, len(self.columns)):
            return self
        return Grid([row[start:stop] for row in self.rows], self.lines, self.columns[start:stop])

    def filled_rows(self) -> list[int]:
        return [place for place, row in enumerate(self.rows) if any(map(has_value, row))]

    def texts(self, start: int, stop: int) -> list[list[str]]:
        return [[spell(cell) or "" for cell in row] for row in self.rows[start:stop]]


def has_value(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def read_grid(package: Package, book: CalamineWorkbook, tab: Tab, file_name: str) -> Grid:
    xml = package.original(tab.part)
    if _is_compact(xml):
        rows = _values(book, tab, xml)
        return Grid(rows, range(1, len(rows) + 1), range(1, len(rows[0]) + 1 if rows else 1))

    lines, columns = _lines_and_columns_to_keep(xml)
    if len(lines) * len(columns) > MOST_SHEET_CELLS:
        raise FaroutError(f"A sheet of {file_name} spans over {MOST_SHEET_CELLS:,} cells, the limit. Save it as CSV.")
    xml, copy = _packed(xml, lines, columns), io.BytesIO()
    package.write_with(copy, tab.part, xml)
    copy.seek(0)
    rows = _values(CalamineWorkbook.from_filelike(copy), tab, xml)
    return Grid(rows, lines[: len(rows)], columns[: len(rows[0]) if rows else 0])


def _values(book: CalamineWorkbook, tab: Tab, xml: bytes) -> list[list[Any]]:
    """Errors and formulas that were never calculated become words, so that they are reported."""
    sheet = book.get_sheet_by_name(tab.name, load_merged_cells=False)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for row in rows:
        if CellError in map(type, row):
            row[:] = [cell.value if isinstance(cell, CellError) else cell for cell in row]
    if uncalculated := _uncalculated_cells(xml):
        width = max(len(rows[0]) if rows else 0, *(column for _, column in uncalculated))
        rows.extend([] for _ in range(max(line for line, _ in uncalculated) - len(rows)))
        for row in rows:
            row.extend([""] * (width - len(row)))
        for line, column in uncalculated:
            rows[line - 1][column - 1] = UNCALCULATED
    return rows


def _streamed_rows(xml: bytes) -> Iterator[Element]:
    for _, row in etree.iterparse(io.BytesIO(xml), tag="{*}row", resolve_entities=False, no_network=True):
        yield row
        row.clear()


def _uncalculated_cells(xml: bytes) -> list[tuple[int, int]]:
    if not _FORMULA_TAG.search(xml):
        return []
    found = []
    for line, row in numbered_rows(_streamed_rows(xml)):
        with_formulas = [formula.getparent() for formula in row.iter("{*}f")]
        # A formula whose result is text may rightly have an empty one.
        empty = {cell for cell in with_formulas if cell.get("t") not in ("str", "inlineStr") and not _result(cell)}
        if empty:
            found += [(line, column) for column, cell in cells_of(row).items() if cell in empty]
    return found


def _result(cell: Element) -> str | None:
    return next((value.text for value in cell.iterchildren("{*}v")), None)


def _is_compact(xml: bytes) -> bool:
    """Whether the sheet can be laid out as it is. This searches the bytes, as parsing takes several times longer."""
    cell_count = len(_CELL_TAG.findall(xml))
    letters = _COLUMN_OF_ADDRESS.findall(xml)
    width = max((column_number(column.decode()) for column in set(letters)), default=0)
    height = max(map(int, _ROW_OF_ADDRESS.findall(xml)), default=0)
    if len(letters) < cell_count:
        # Rows and cells without addresses follow the others.
        rows = _ROW_TAG.split(xml)
        width += max(len(_CELL_TAG.findall(row)) for row in rows)
        height += len(rows)
    allowed = max(_SMALL_RECTANGLE, _MOST_CELLS_PER_REAL_CELL * cell_count)
    return width * height <= min(allowed, MOST_SHEET_CELLS)


def _filled_cells(xml: bytes) -> Iterator[tuple[int, dict[int, Element]]]:
    for line, row in numbered_rows(_streamed_rows(xml)):
        if cells := {column: cell for column, cell in cells_of(row).items() if is_filled(cell)}:
            yield line, cells


def _lines_and_columns_to_keep(xml: bytes) -> tuple[list[int], list[int]]:
    lines, columns = set[int](), set[int]()
    for line, cells in _filled_cells(xml):
        lines.add(line)
        columns.update(cells)
    return _with_gaps(lines), _with_gaps(columns)


def _with_gaps(used: Iterable[int]) -> list[int]:
    """One row or column of each empty run stays, since a gap sets titles, notes and other tables apart."""
    return sorted({kept for number in used for kept in (number - 1, number) if kept > 0})


def _packed(xml: bytes, lines: list[int], columns: list[int]) -> bytes:
    """A sheet of only these rows and columns."""
    new_line = {line: place for place, line in enumerate(lines, 1)}
    new_column = {column: place for place, column in enumerate(columns, 1)}
    packed = io.BytesIO()
    packed.write(b"<worksheet><sheetData>")
    for line, cells in _filled_cells(xml):
        row = etree.Element("row", r=str(new_line[line]))
        for column, cell in cells.items():
            cell.set("r", address(new_line[line], new_column[column]))
            row.append(cell)
        packed.write(etree.tostring(row))
    packed.write(b"</sheetData></worksheet>")
    return packed.getvalue()
