"""Applying a plan to one sheet in place, so that the rest of the workbook is copied untouched."""

from datetime import datetime
from functools import partial
from typing import Any

import polars as pl

from farout._errors import CleanRefused
from farout._io.edits import in_place_of
from farout._io.source import EditPlan, Rewrite
from farout._io.workbook.addresses import Area
from farout._io.workbook.cells import array_areas, cells_at, rows_of, set_value
from farout._io.workbook.dropping import drop_rows
from farout._io.workbook.flagging import add_columns, colour_cells
from farout._io.workbook.layout import Layout
from farout._io.workbook.markup import Element, add_child
from farout._io.workbook.package import WORKBOOK_PART, Package

_CONTENT_TYPES = {
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml",
    ".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.main+xml",
}
_MACRO_PARTS = {"vbaProject", "xlMacrosheet", "xlIntlMacrosheet"}


def apply_plan(package: Package, layout: Layout, changes: EditPlan, plan: Rewrite) -> None:
    _match_ending(package, plan.suffix)
    if changes.edits:
        _edit_cells(package, layout, changes, plan)
    if changes.added is not None:
        # New cells in a row that is about to go would count as cells beside the table.
        stays = ~pl.int_range(pl.len()).is_in(changes.dropped.tolist())
        add_columns(package, layout, changes.added.select(pl.when(stays).then(pl.all()).name.keep()))
    if changes.marked:
        colour_cells(package, layout, changes.marked)
    if len(changes.dropped):
        drop_rows(package, layout, layout.lines[changes.dropped].tolist())
    if changes.edits or len(changes.dropped):
        _recalculate_on_opening(package)


def _match_ending(package: Package, suffix: str) -> None:
    """Excel does not open a workbook whose ending differs from the type that it declares."""
    if suffix == ".xlsx" and any(relation.kind in _MACRO_PARTS for relation in package.relations(WORKBOOK_PART)):
        raise CleanRefused("The workbook has macros, which an .xlsx file cannot hold. End the output's name in .xlsm.")
    if suffix in _CONTENT_TYPES:
        package.set_content_type(WORKBOOK_PART, _CONTENT_TYPES[suffix])


def _edit_cells(package: Package, layout: Layout, changes: EditPlan, plan: Rewrite) -> None:
    sheet = package.edit(layout.tab.part)
    rows = rows_of(sheet)
    arrays = [area for area in array_areas(sheet) if area.top != area.bottom or area.left != area.right]
    for name, (places, values) in changes.edits.items():
        column = layout.columns[name]
        for line, value in zip(layout.lines[places].tolist(), values.tolist(), strict=True):
            [cell] = cells_at(rows[line], line, [column])
            where = Area.of_cell(line, column)
            for array in arrays:
                if array.overlaps(where):
                    raise _refusal(f"Cell {where} is part of the array formula or data table in {array}", name)
            if cell.find("{*}f") is not None:
                raise _refusal(f"Changing cell {where} would lose its formula", name)
            set_value(cell, in_place_of(_stand_in(cell, value), value, partial(plan.style, name)))


def _stand_in(cell: Element, new: float | str | None) -> Any:
    """A value of the type that a cell holds. A date is stored as a number, so only the new value tells them apart."""
    if cell.get("t", "n") not in ("n", "d", "b"):
        return ""
    return datetime.min if isinstance(new, str) and new[4:5] == "-" else 0.0


def _refusal(cause: str, column: str) -> CleanRefused:
    return CleanRefused(
        f"{cause}. Use `--action flag`, leave the column out with `--ignore {column!r}`, "
        "or write to another format, such as CSV."
    )


def _recalculate_on_opening(package: Package) -> None:
    book = package.edit(WORKBOOK_PART)
    settings = book.find("{*}calcPr")
    if settings is None:
        # The format fixes the order of a workbook's elements.
        *_, before = book.iterchildren("{*}sheets", "{*}functionGroups", "{*}externalReferences", "{*}definedNames")
        settings = add_child(book, "calcPr")
        before.addnext(settings)
    settings.set("fullCalcOnLoad", "1")
