"""Deleting rows of a sheet, and taking everything in the workbook that refers to them along."""

from collections.abc import Callable

from lxml import etree

from farout._errors import CleanRefused
from farout._io.workbook import moving_objects, moving_sheets
from farout._io.workbook.addresses import Area, address
from farout._io.workbook.cells import array_areas, cells_of, is_filled, merged_areas, renumber, rows_of
from farout._io.workbook.layout import Layout, excel_tables
from farout._io.workbook.markup import Element, serialise
from farout._io.workbook.names import Names
from farout._io.workbook.package import WORKBOOK_PART, Package, Tab, relations_part
from farout._io.workbook.references import Mover
from farout._io.workbook.shift import Obstacle, Shift
from farout._io.workbook.understood import check_package
from farout._wording import printable

# Each changes the tree of a part, given the name of the sheet that the part belongs to.
_MOVES: dict[str, Callable[[Element, str, Mover], None]] = {
    "table": moving_sheets.move_table,
    "drawing": moving_objects.move_drawing,
    "chartUserShapes": moving_objects.move_shape_links,
    "chart": moving_objects.move_chart,
    "comments": moving_objects.move_comments,
    "threadedComment": moving_objects.move_comments,
    "vmlDrawing": moving_objects.move_comment_boxes,
    "pivotTable": moving_objects.check_pivot_table,
}


def drop_rows(package: Package, layout: Layout, lines: list[int]) -> None:
    """Raises `CleanRefused` unless everything is known to follow."""
    names = Names(package)
    mover = Mover(layout.tab.name, Shift(sorted(lines)), names)
    try:
        check_package(package)
        _check_only_the_table_loses_cells(package, layout, mover.shift)
        _move_names(package, names, mover)
        for part in package.related(WORKBOOK_PART, "pivotCacheDefinition"):
            moving_objects.check_pivot_source(package.read(part), mover)
        for tab in package.tabs:
            _move_tab(package, tab, mover)
    except Obstacle as obstacle:
        raise CleanRefused(
            f"Dropping rows of sheet {layout.tab.name!r} could break {printable(str(obstacle))}. "
            "Use `--action flag` or `--action blank`, or write to another format, such as CSV."
        ) from None
    _delete_rows(package.edit(layout.tab.part), mover.shift)
    # It lists the cells with formulas, and Excel builds it again when it is absent.
    package.delete_from_workbook("calcChain")


def _check_only_the_table_loses_cells(package: Package, layout: Layout, shift: Shift) -> None:
    sheet, own = package.edit(layout.tab.part), layout.area
    other_tables = [area for area in excel_tables(package, layout.tab).values() if not area.overlaps(own)]
    for area in other_tables + layout.beside:
        if shift.rows_lost(area):
            raise Obstacle(f"the cells beside the table in {area}")
    rows = rows_of(sheet)
    for line in shift.dropped:
        for column, cell in cells_of(rows[line]).items():
            if is_filled(cell) and not own.left <= column <= own.right:
                raise Obstacle(f"the cell beside the table in {address(line, column)}")
    _check_not_cut(merged_areas(sheet), shift, "the merged cells")
    _check_not_cut(array_areas(sheet), shift, "the array formula")


def _check_not_cut(areas: list[Area], shift: Shift, what: str) -> None:
    for area in areas:
        if 0 < shift.rows_lost(area) < area.height:
            raise Obstacle(f"{what} in {area}")


def _move_names(package: Package, names: Names, mover: Mover) -> None:
    for defined in package.edit(WORKBOOK_PART).iter("{*}definedName"):
        place = f"the name {defined.get('name').removeprefix('_xlnm.')}"
        defined.text = mover.in_name(defined.text or "", names.scope(defined), place)


def _move_tab(package: Package, tab: Tab, mover: Mover) -> None:
    def move(part: str, change: Callable[[Element, str, Mover], None]) -> None:
        try:
            root = package.read(part)
        except etree.XMLSyntaxError:
            raise Obstacle(f"the part {part}, which farout cannot read") from None
        before = serialise(root)
        change(root, tab.name, mover)
        if serialise(root) != before:
            package.put(part, root)

    if tab.kind == "worksheet":
        move(tab.part, moving_sheets.move_sheet)
    parts = {relation.part: relation.kind for relation in package.reachable(tab.part) if relation.part}
    for part, kind in parts.items():
        if kind in _MOVES:
            move(part, _MOVES[kind])
    for part in [tab.part, *parts]:
        if relations_part(part) in package:
            move(relations_part(part), moving_sheets.move_link_relations)


def _delete_rows(sheet: Element, shift: Shift) -> None:
    for line, row in rows_of(sheet).items():
        if shift.drops(line):
            row.getparent().remove(row)
        elif shift.line(line) != line:
            renumber(row, shift.line(line))
