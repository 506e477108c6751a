"""Which cells a reference stands for, by way of the workbook's sheets, tables and defined names."""

from dataclasses import replace

from farout._io.workbook.addresses import Area
from farout._io.workbook.formulas import Formula, Reference, parse_formula
from farout._io.workbook.markup import Element
from farout._io.workbook.package import WORKBOOK_PART, Package

# A name for the result of one of these is a value. Any other function might hand on a range.
_GIVE_ONE_VALUE = {"SUM", "AVERAGE", "MEDIAN", "MIN", "MAX", "COUNT", "COUNTA", "STDEV", "VLOOKUP", "SUMPRODUCT"}


def data_area(table: Element) -> Area:
    """An Excel table without its header and totals."""
    area = Area.parse(table.get("ref", ""))
    top = area.top + int(table.get("headerRowCount", 1))
    return replace(area, top=top, bottom=area.bottom - int(table.get("totalsRowCount", 0)))


class Names:
    """Names ignore case. `home` is the sheet on which a reference is written, if any."""

    def __init__(self, package: Package) -> None:
        self._sheets = [tab.name for tab in package.tabs]
        self._positions = {name.casefold(): place for place, name in enumerate(self._sheets)}
        self._tables: dict[str, tuple[str, Element]] = {}
        for tab in package.tabs:
            for table in map(package.read, package.related(tab.part, "table")):
                self._tables[table.get("displayName", "").casefold()] = tab.name, table
        self._defined = {
            (self.scope(defined), defined.get("name").casefold()): parse_formula(defined.text or "")
            for defined in package.read(WORKBOOK_PART).iter("{*}definedName")
        }

    def scope(self, defined: Element) -> str | None:
        """The sheet that a defined name belongs to; None if it is the whole workbook's."""
        return dict(enumerate(self._sheets)).get(int(defined.get("localSheetId", -1)))

    def sheets_of(self, reference: Reference, home: str | None) -> list[str]:
        """None of them for a reference to another file."""
        if not reference.sheet:
            return [home] if home else []
        # The workbook numbers the files that it refers to, and is itself number 0.
        ends = reference.sheet.removeprefix("[0]").casefold().split(":")
        places = [self._positions[end] for end in ends if end in self._positions]
        if not places or "[" in ends[0]:
            return []
        if len(places) < len(ends):
            # Not a run of sheets but a range such as B2:Data!B9, whose first end could be anywhere.
            return self._sheets
        return self._sheets[min(places) : max(places) + 1]

    def resolve(self, reference: Reference, home: str | None) -> list[tuple[str, Area]]:
        """The sheets and areas that it stands for."""
        found = []
        inner = (own for formula in self._definitions(reference, home) for own in formula.references)
        # A defined name also stands for the ranges that it may hand on.
        for own in [reference, *(own for own in inner if own.call is None or own.call.name not in _GIVE_ONE_VALUE)]:
            if own.corners:
                found += [(sheet, own.area) for sheet in self.sheets_of(own, home)]
            else:
                for sheet, table in self._tables_meant(own, home):
                    found.append((sheet, _selected_rows(table, own.selector, is_home=sheet == home)))
        return found

    def _tables_meant(self, reference: Reference, home: str | None) -> list[tuple[str, Element]]:
        if reference.name:
            named = self._tables.get(reference.name.casefold())
            return [named] if named else []
        # A formula within a table may leave out the table's name.
        return [(sheet, table) for sheet, table in self._tables.values() if sheet == home]

    def depends_on_its_user(self, reference: Reference, home: str | None) -> bool:
        """Whether it is a defined name that means something else in each row."""
        return any(
            "ROW" in formula.functions or any(inner.has_relative_row for inner in formula.references)
            for formula in self._definitions(reference, home)
        )

    def _definitions(self, reference: Reference, home: str | None) -> list[Formula]:
        """What a defined name is, and what the names in that are."""
        found: dict[tuple[str | None, str], Formula] = {}
        waiting = [reference]
        while waiting:
            own = waiting.pop()
            if not own.name:
                continue
            keys = [(scope, own.name.casefold()) for scope in [*self.sheets_of(own, home), None]]
            key = next((key for key in keys if key in self._defined), None)
            if key and key not in found:
                found[key] = self._defined[key]
                waiting += found[key].references
        return list(found.values())


def _is_own_row(selector: str) -> bool:
    return "#this row" in selector.casefold() or selector.startswith("[@")


def _selected_rows(table: Element, selector: str, *, is_home: bool) -> Area:
    """The rows of a table that a selector picks, at the table's whole width. Any single row will do for one row."""
    whole, data = Area.parse(table.get("ref", "")), data_area(table)
    items = selector.casefold()
    if "#all" in items:
        return whole
    with_header, with_totals = "#headers" in items, "#totals" in items
    if (_is_own_row(selector) and is_home) or ((with_header or with_totals) and "#data" not in items):
        return replace(whole, bottom=whole.top)
    top = whole.top if with_header else data.top
    return replace(data, top=top, bottom=whole.bottom if with_totals else data.bottom)
