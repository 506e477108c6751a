"""Making what sheets and their tables say about rows follow those rows.

`home` is the sheet being adjusted, which may or may not be the one that loses rows.
"""

from urllib.parse import quote, unquote

from farout._io.workbook.addresses import Area, address
from farout._io.workbook.formulas import cell_formulas, parse_formula, set_formula
from farout._io.workbook.markup import Element, local_name, remove
from farout._io.workbook.names import data_area
from farout._io.workbook.references import Mover
from farout._io.workbook.shift import Obstacle, Shift
from farout._io.workbook.understood import check_sheet, check_table

_RULES = {"conditionalFormatting": "conditional format", "dataValidation": "validation"}


def move_sheet(sheet: Element, home: str, mover: Mover) -> None:
    loses_rows = home == mover.sheet
    check_sheet(sheet, home, loses_rows=loses_rows)
    _move_cell_formulas(sheet, home, mover)
    for rule in sheet.iter("{*}conditionalFormatting", "{*}dataValidation"):
        _move_rule(rule, home, mover)
    for source in sheet.iterfind("{*}extLst//{*}sparklineGroup//{*}f"):
        if not _is_dropped(_covered_areas(source.getparent()), home, mover):
            source.text = mover.in_source(source.text or "", home, f"a sparkline on sheet {home!r}")
    for link in sheet.iterfind("{*}hyperlinks/{*}hyperlink"):
        leads_to_another_file = any(key.endswith("}id") for key in link.attrib)
        if link.get("location") and not leads_to_another_file and not _is_dropped(_covered_areas(link), home, mover):
            link.set("location", _moved_link(link.get("location"), home, mover))
    if loses_rows:
        for section in list(sheet):
            # A selection may stay where it is.
            if local_name(section) not in ("sheetData", "sheetViews"):
                _move_covered_areas(section, mover.shift)
        _move_page_breaks(sheet, mover.shift)
        _move_frozen_rows(sheet, mover.shift)


def move_table(table: Element, home: str, mover: Mover) -> None:
    check_table(table)
    place, data = f"table {table.get('displayName')}", data_area(table)
    if home == mover.sheet:
        loses_header_or_totals = mover.shift.rows_lost(Area.parse(table.get("ref"))) > mover.shift.rows_lost(data)
        if loses_header_or_totals or mover.shift.area(data) is None:
            raise Obstacle(f"{place}, which would lose its header, its totals or all its rows")
        _move_covered_areas(table, mover.shift)
    for formula in table.iter("{*}calculatedColumnFormula"):
        formula.text = mover.in_rule(formula.text or "", home, f"a column of {place}", [data])
    for formula in table.iter("{*}totalsRowFormula"):
        formula.text = mover.in_cell(formula.text or "", home, f"a total of {place}")


def move_link_relations(relations: Element, home: str, mover: Mover) -> None:
    """Shapes, and cells written by some libraries, link within the workbook by a target that starts with "#"."""
    for relation in relations:
        target = relation.get("Target", "")
        if target.startswith("#"):
            location = unquote(target[1:])
            moved = _moved_link(location, home, mover)
            if moved != location:
                was_quoted = location != target[1:]
                relation.set("Target", "#" + (quote(moved, safe="!$':") if was_quoted else moved))


def _moved_link(location: str, home: str, mover: Mover) -> str:
    place = f"the link from sheet {home!r} to {location}"
    target = location.removeprefix("#")
    references = parse_formula(target).references
    is_plain = [reference.text for reference in references] == [target]
    # Links may also be spelled Data.B6, Data!R6C2 or My Data!B6.
    is_understood = is_plain and (references[0].corners or not set(target) & set(".!"))
    if not is_understood and mover.sheet.casefold() in target.casefold():
        raise Obstacle(place)
    return location.removesuffix(target) + mover.in_source(target, home, place) if is_understood else location


def _move_cell_formulas(sheet: Element, home: str, mover: Mover) -> None:
    loses_rows = home == mover.sheet
    moved = []
    for formula in cell_formulas(sheet):
        if loses_rows and mover.shift.drops(formula.line):
            continue
        place = f"the formula in {home}!{address(formula.line, formula.column)}"
        if loses_rows and formula.element.get("t") == "dataTable":
            raise Obstacle(f"{place}, which is a data table")
        moved.append((formula, mover.in_cell(formula.text, home, place)))
    # Cells that share a formula may need different changes, so a sheet that changes shares none.
    if loses_rows or any(text != formula.text for formula, text in moved):
        for formula, text in moved:
            set_formula(formula.element, text)
            if loses_rows and formula.element.get("ref"):
                formula.element.set("ref", mover.shift.areas(formula.element.get("ref")))


def _move_rule(rule: Element, home: str, mover: Mover) -> None:
    covers = _covered_areas(rule)
    if not covers or _is_dropped(covers, home, mover):
        return
    place = f"the {_RULES[local_name(rule)]} in {home}!{covers[0]}"
    for formula in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f"):
        if formula.text and formula.text.strip():
            formula.text = mover.in_rule(formula.text, home, place, covers)
    for threshold in rule.iter("{*}cfvo"):
        if threshold.get("val"):
            threshold.set("val", mover.in_rule(threshold.get("val"), home, place, covers))


def _covered_areas(element: Element) -> list[Area]:
    """The cells that an element applies to. Newer elements give them in a child, and older ones in an attribute."""
    text = element.get("sqref") or element.get("ref") or element.findtext("{*}sqref") or ""
    return [Area.parse(part) for part in text.split()]


def _is_dropped(areas: list[Area], home: str, mover: Mover) -> bool:
    return home == mover.sheet and bool(areas) and not any(map(mover.shift.area, areas))


def _move_covered_areas(section: Element, shift: Shift) -> None:
    """What applied only to dropped rows goes with them."""
    for element in list(section.iter("*")):
        covers = _covered_areas(element)
        if not covers:
            continue
        moved = shift.areas(" ".join(map(str, covers)))
        if not moved:
            _remove_with_its_group(element)
        elif element.get("sqref"):
            element.set("sqref", moved)
        elif element.get("ref"):
            element.set("ref", moved)
        else:
            element.find("{*}sqref").text = moved


def _remove_with_its_group(element: Element) -> None:
    parent = element.getparent()
    is_last_sparkline = local_name(element) == "sparkline" and len(parent) == 1
    remove(parent.getparent() if is_last_sparkline else element)


def _move_page_breaks(sheet: Element, shift: Shift) -> None:
    for breaks in sheet.findall("{*}rowBreaks"):
        # A break is under the row that it names, so none can be under row 0.
        taken = {0}
        for page_break in list(breaks):
            line = shift.last_line(int(page_break.get("id", 0)))
            page_break.set("id", str(line))
            if line in taken:
                remove(page_break)
            taken.add(line)
        breaks.set("manualBreakCount", str(sum(page_break.get("man") in ("1", "true") for page_break in breaks)))


def _move_frozen_rows(sheet: Element, shift: Shift) -> None:
    for pane in sheet.iterfind("{*}sheetViews/{*}sheetView/{*}pane"):
        if pane.get("state", "").startswith("frozen") and pane.get("ySplit"):
            pane.set("ySplit", str(shift.last_line(int(float(pane.get("ySplit"))))))
            if pane.get("topLeftCell"):
                first = Area.parse(pane.get("topLeftCell"))
                pane.set("topLeftCell", address(shift.line(first.top), first.left))
