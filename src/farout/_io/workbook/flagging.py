"""Adding columns to the table in a sheet, and colouring its flagged cells."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import polars as pl

from farout._arrays import Ints
from farout._errors import CleanRefused
from farout._io.workbook.addresses import LAST_COLUMN, Area, Corner
from farout._io.workbook.cells import array_areas, cells_at, cells_of, is_filled, merged_areas, rows_of, set_value
from farout._io.workbook.formulas import cell_formulas, parse_formula
from farout._io.workbook.layout import Layout, excel_tables
from farout._io.workbook.markup import Element, add_child, recount
from farout._io.workbook.names import Names
from farout._io.workbook.package import WORKBOOK_PART, Package
from farout._io.workbook.styles import highlight

# In characters: room for a new column's name and its filter button.
_WIDTH = 16
# They pick cells from a range, so it does them no harm if more of its columns are filled.
_LOOKUPS = {"VLOOKUP", "HLOOKUP", "XLOOKUP", "INDEX", "MATCH"}


def colour_cells(package: Package, layout: Layout, marked: dict[str, Ints]) -> None:
    rows, cells = rows_of(package.edit(layout.tab.part)), []
    for name, places in marked.items():
        for line in layout.lines[places].tolist():
            cells += cells_at(rows[line], line, [layout.columns[name]])
    highlight(package, cells)


def add_columns(package: Package, layout: Layout, added: pl.DataFrame) -> None:
    """Next to the table if there is room, and otherwise past what stands beside it."""
    sheet, own = package.edit(layout.tab.part), layout.area
    tables = {part: area for part, area in excel_tables(package, layout.tab).items() if area.overlaps(own)}
    # An Excel table may have more rows than were read, such as empty ones.
    reach = replace(own, bottom=max(area.bottom for area in [own, *tables.values()]))
    first = _first_free_column(reach, added.width, list(_taken_areas(package, layout, reach)))
    columns = range(first, first + added.width)
    _write_cells(sheet, layout, added, columns)
    _widen(sheet, columns)
    for extent in sheet.iterfind("{*}dimension"):
        old = Area.parse(extent.get("ref"))
        extent.set("ref", str(replace(old, bottom=max(old.bottom, own.bottom), right=max(old.right, columns[-1]))))
    if first == own.right + 1:
        for part, area in tables.items():
            if area.right == own.right:
                _grow_table(package.edit(part), layout, added.columns, columns)
        _grow_sheet_filter(package, layout, columns)


def _taken_areas(package: Package, layout: Layout, table: Area) -> Iterator[Area]:
    """Where new cells would overwrite something, or change what a formula adds up."""
    sheet, names = package.edit(layout.tab.part), Names(package)
    yield from layout.beside
    yield from merged_areas(sheet)
    yield from array_areas(sheet)
    yield from excel_tables(package, layout.tab).values()
    for part in package.related(layout.tab.part, "pivotTable"):
        yield from (Area.parse(location.get("ref")) for location in package.read(part).iterfind("{*}location"))
    for line, row in rows_of(sheet).items():
        for column, cell in cells_of(row).items():
            if column > table.right and is_filled(cell):
                yield Area.of_cell(line, column)
    for tab in package.tabs:
        if tab.kind != "worksheet":
            continue
        for formula in cell_formulas(package.read(tab.part)):
            for reference in parse_formula(formula.text).references:
                if reference.call is None or reference.call.name not in _LOOKUPS:
                    yield from (area for name, area in names.resolve(reference, tab.name) if name == layout.tab.name)


def _first_free_column(table: Area, width: int, taken: list[Area]) -> int:
    """An empty column stays between the new ones and anything else, so that they are not read as one table."""
    first = table.right + 1
    in_the_way = [area for area in taken if area.shares_rows(table) and area.right > table.right]
    for area in sorted(in_the_way, key=lambda area: area.left):
        if area.left <= first + width:
            first = max(first, area.right + 2)
    if first + width - 1 > LAST_COLUMN:
        raise CleanRefused(
            "The sheet has no room for more columns: all beside the table are filled, or used by formulas. "
            "Write to another format, such as CSV."
        )
    return first


def _write_cells(sheet: Element, layout: Layout, added: pl.DataFrame, columns: range) -> None:
    rows = rows_of(sheet)
    if layout.header is not None:
        header = rows[layout.header]
        last_heading = cells_of(header).get(layout.area.right)
        for cell, name in zip(cells_at(header, layout.header, columns), added.columns, strict=True):
            set_value(cell, name)
            if last_heading is not None:
                cell.set("s", last_heading.get("s", "0"))
    # Totals at the foot have no row in `added`.
    for line, values in zip(layout.lines.tolist(), added.iter_rows(), strict=False):
        given = {column: value for column, value in zip(columns, values, strict=True) if value is not None}
        for cell, value in zip(cells_at(rows[line], line, given), given.values(), strict=True):
            set_value(cell, value)


def _widen(sheet: Element, columns: range) -> None:
    """Also shows the columns if they were hidden."""
    # Pictures and charts are stretched with the columns under them.
    has_drawing = sheet.find("{*}drawing") is not None
    for column in columns:
        settings = _column_settings(sheet, column)
        if settings is None:
            if has_drawing:
                continue
            settings = _new_column_settings(sheet, column)
        was_hidden = settings.attrib.pop("hidden", None) in ("1", "true")
        if (was_hidden or not has_drawing) and float(settings.get("width", 0)) < _WIDTH:
            settings.attrib.update({"width": str(_WIDTH), "customWidth": "1"})


def _column_settings(sheet: Element, column: int) -> Element | None:
    """The element for this column alone, split off from the run of columns that it was in."""
    for run in sheet.iterfind("{*}cols/{*}col"):
        first, last = int(run.get("min")), int(run.get("max"))
        if first <= column <= last:
            if first < column:
                run.addprevious(before := deepcopy(run))
                before.set("max", str(column - 1))
            if column < last:
                run.addnext(after := deepcopy(run))
                after.set("min", str(column + 1))
            run.attrib.update({"min": str(column), "max": str(column)})
            return run
    return None


def _new_column_settings(sheet: Element, column: int) -> Element:
    runs = sheet.find("{*}cols")
    if runs is None:
        runs = add_child(sheet, "cols")
        sheet.find("{*}sheetData").addprevious(runs)
    position = sum(int(run.get("min")) < column for run in runs)
    settings = add_child(runs, "col", min=str(column), max=str(column))
    runs.insert(position, settings)
    return settings


def _grow_table(table: Element, layout: Layout, names: list[str], columns: range) -> None:
    # Excel takes a table for damaged if its header cells differ from its list of columns.
    header_matches = table.get("headerRowCount") == "0" or Area.parse(table.get("ref")).top == layout.header
    # The columns of other types of table are tied to a query or a schema.
    if not header_matches or table.get("tableType", "worksheet") != "worksheet":
        return
    listed = table.find("{*}tableColumns")
    next_id = max(int(column.get("id")) for column in listed) + 1
    for number, name in enumerate(names, next_id):
        add_child(listed, "tableColumn", id=str(number), name=name)
    recount(listed)
    for element in table.iter("{*}table", "{*}autoFilter", "{*}sortState"):
        _grow(element, layout.area, columns)


def _grow_sheet_filter(package: Package, layout: Layout, columns: range) -> None:
    sheet, own = package.edit(layout.tab.part), layout.area
    sheet_filter = sheet.find("{*}autoFilter")
    if sheet_filter is None or not _grow(sheet_filter, own, columns):
        return
    for order in sheet.iter("{*}sortState"):
        _grow(order, own, columns)
    # Excel keeps the filter's range under a hidden name as well.
    names, area = Names(package), Area.parse(sheet_filter.get("ref"))
    corners = [Corner(area.top, area.left, True, True), Corner(area.bottom, area.right, True, True)]
    for defined in package.edit(WORKBOOK_PART).iter("{*}definedName"):
        if defined.get("name") == "_xlnm._FilterDatabase" and names.scope(defined) == layout.tab.name:
            defined.text = parse_formula(defined.text or "").with_corners(lambda reference: corners)


def _grow(element: Element, table: Area, columns: range) -> bool:
    """Extends the element's range over the new columns, if it reaches the table's edge. Says whether it did."""
    if not element.get("ref"):
        return False
    area = Area.parse(element.get("ref"))
    reaches_edge = area.overlaps(table) and table.right <= area.right < columns[-1]
    if reaches_edge:
        element.set("ref", str(replace(area, right=columns[-1])))
    return reaches_edge
