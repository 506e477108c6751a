"""Where a table that was read stands in its workbook, for writing it again."""

from dataclasses import dataclass, replace

from farout._arrays import Ints
from farout._io.workbook.addresses import Area
from farout._io.workbook.package import Package, Tab


@dataclass(frozen=True)
class Layout:
    """In the sheet's own row and column numbers."""

    tab: Tab
    columns: dict[str, int]
    header: int | None
    lines: Ints
    # Other tables and stray cells.
    beside: list[Area]

    @property
    def area(self) -> Area:
        """From the header to the last row."""
        lines = self.lines.tolist() if self.header is None else [self.header, *self.lines.tolist()]
        return Area(lines[0], min(self.columns.values()), lines[-1], max(self.columns.values()))


def excel_tables(package: Package, tab: Tab) -> dict[str, Area]:
    """The ranges that were formatted as tables, by part."""
    return {part: Area.parse(package.read(part).get("ref", "")) for part in package.related(tab.part, "table")}


def declared_totals(package: Package, tab: Tab) -> list[Area]:
    """The rows that Excel tables set aside for their totals."""
    tables = excel_tables(package, tab).items()
    return [replace(area, top=area.bottom) for part, area in tables if int(package.read(part).get("totalsRowCount", 0))]
