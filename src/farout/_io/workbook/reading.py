"""A sheet of a workbook as a source of rows."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl
from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook

from farout._errors import CleanRefused, FaroutError, unknown
from farout._io.bounds import MOST_WORKBOOK_BYTES, check_expansion
from farout._io.cells.meaning import UNCALCULATED
from farout._io.cells.precision import FLOAT_WHOLE
from farout._io.layout.foot import LEFT_ALONE, other_table_note
from farout._io.request import ReadOptions
from farout._io.source import UNTYPED, Cells, Hints, Piece, Rewrite, Source, from_objects, unique_names
from farout._io.workbook.addresses import Area
from farout._io.workbook.beside import split_table
from farout._io.workbook.grid import Grid, has_value, read_grid
from farout._io.workbook.layout import Layout, declared_totals, excel_tables
from farout._io.workbook.locating import TableRows, locate_rows, numeric_columns
from farout._io.workbook.package import Package, Tab
from farout._io.workbook.rewriting import apply_plan
from farout._wording import count, listing

_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    etree.XMLSyntaxError,
    CalamineError,
    EOFError,
    KeyError,
    RuntimeError,
    ValueError,
)


class Workbook(Source, Piece):
    format = "xlsx"
    first_line = 1

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        self.path, self.name = path, name
        with self._opened() as package, path.open("rb") as file:
            tabs = [tab for tab in package.tabs if tab.kind == "worksheet"]
            tabs.sort(key=lambda tab: not tab.visible)
            candidates = tabs if options.sheet is None else [_named_tab(package, tabs, options.sheet)]
            tab, whole = self._first_with_numbers(package, CalamineWorkbook.from_filelike(file), candidates)
            formatted_tables = list(excel_tables(package, tab).values())
            totals = declared_totals(package, tab)
        if not any(any(map(has_value, row)) for row in whole.rows):
            raise FaroutError(f"Sheet {tab.name!r} of {name} is empty.")

        grid, beside = split_table(whole, formatted_tables, name)
        rows = locate_rows(grid, options.header, name)
        grid = grid.cut(0, _own_width(grid, rows))
        self.names = _column_names(grid, rows.header)
        self.kinds = dict.fromkeys(self.names, UNTYPED)
        self.headerless = rows.header is None and options.header is None

        total_lines = [area.top for area in totals if area.left in grid.columns]
        data_rows = [row for row in rows.data if grid.lines[row] not in total_lines]
        data = [grid.rows[row] for row in data_rows]
        self._columns = {own: from_objects([_value(row[at]) for row in data]) for at, own in enumerate(self.names)}
        lines = np.array([grid.lines[row] for row in data_rows], np.int64)
        header_line = None if rows.header is None else grid.lines[rows.header]
        self._layout = Layout(tab, dict(zip(self.names, grid.columns, strict=True)), header_line, lines, beside)
        self.reading = _how_it_was_read(tab, tabs, whole, rows)
        self.notes = _notes_on(beside, total_lines)
        if rows.next_table is not None:
            self.notes.append(other_table_note(grid.lines[rows.next_table]))

    @contextmanager
    def _opened(self) -> Iterator[Package]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                self._check_size(sum(entry.file_size for entry in archive.infolist()))
                yield Package(archive)
        except FaroutError:
            raise
        except _SIGNS_OF_DAMAGE as error:
            raise FaroutError(
                f"{self.name} is not a whole .xlsx workbook. Unzip it if it is an archive, or save it again."
            ) from error

    def _check_size(self, unpacked: int) -> None:
        check_expansion(self.name, self.path.stat().st_size, unpacked)
        if unpacked > MOST_WORKBOOK_BYTES:
            raise FaroutError(
                f"{self.name} expands past the limit of {MOST_WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV."
            )

    def _first_with_numbers(self, package: Package, book: CalamineWorkbook, tabs: list[Tab]) -> tuple[Tab, Grid]:
        """The longest sheet if none has a table of numbers."""
        if not tabs:
            raise FaroutError(f"{self.name} has no sheet of cells.")
        grids = {}
        for tab in tabs:
            grids[tab] = read_grid(package, book, tab, self.name)
            if numeric_columns(grids[tab]):
                return tab, grids[tab]
        return max(grids.items(), key=lambda item: len(item[1].rows))

    def check_convertible(self) -> None:
        cells = self.cells()
        for name in self.names:
            if (column := cells.series(name)).dtype == pl.String and UNCALCULATED in column:
                raise CleanRefused(
                    f"Column {name!r} has formulas that were never calculated, so another format would get no values "
                    "for them. Open and save the workbook first, or write a workbook."
                )

    def pieces(self) -> Iterable[Piece]:
        return [self]

    def cells(self, hints: Hints | None = None) -> Cells:
        return Cells(len(self._layout.lines), self._columns.__getitem__, self._layout.lines - 1)

    def rewrite(self, out: IO[bytes], plan: Rewrite) -> None:
        _, start, stop = plan.pieces[0]
        changes = plan.changes(start, stop)
        with self._opened() as package:
            apply_plan(package, self._layout, changes, plan)
            package.write(out)


def _named_tab(package: Package, tabs: list[Tab], wanted: str | int) -> Tab:
    """By its name, or else by its number."""
    known = {str(number): tab for number, tab in enumerate(package.tabs, 1)}
    known |= {tab.name.casefold(): tab for tab in tabs}
    tab = known.get(str(wanted).casefold())
    if tab is None or tab not in tabs:
        raise unknown("sheet", wanted, [tab.name for tab in tabs])
    return tab


def _own_width(grid: Grid, rows: TableRows) -> int:
    """Another table above or below may have more columns."""
    own = [grid.rows[row] for row in (rows.top, *rows.data) if row < len(grid.rows)]
    used = (column + 1 for column in reversed(range(len(grid.columns))) if any(has_value(row[column]) for row in own))
    return next(used, len(grid.columns))


def _column_names(grid: Grid, header: int | None) -> list[str]:
    labels = [""] * len(grid.columns) if header is None else grid.texts(header, header + 1)[0]
    pairs = zip(labels, grid.columns, strict=True)
    return unique_names([label.strip() or f"column_{column}" for label, column in pairs])


def _value(cell: Any) -> Any:
    # A sheet stores every number as a float, whole or not.
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < FLOAT_WHOLE else cell
    return None if cell == "" else cell


def _how_it_was_read(tab: Tab, tabs: list[Tab], grid: Grid, rows: TableRows) -> list[str]:
    sheet = f"sheet {tab.name!r}"
    if others := [repr(other.name) for other in tabs if other != tab]:
        sheet += f" (`--sheet` picks another: {listing(others)})"
    facts = [sheet, "no header" if rows.header is None else f"header on row {grid.lines[rows.header]}"]
    if titles := sum(any(map(has_value, row)) for row in grid.rows[: rows.top]):
        facts.append(f"{count(titles, 'title row')} skipped")
    if rows.first_note is not None:
        facts.append(f"notes from row {grid.lines[rows.first_note]:,} on skipped")
    return facts


def _notes_on(beside: list[Area], total_lines: list[int]) -> list[str]:
    notes = [f"Line {line:,} is the totals row of an Excel table: {LEFT_ALONE}." for line in total_lines]
    if beside:
        notes.append(
            f"The sheet also holds {listing(map(str, beside))}, apart from the table: {LEFT_ALONE}. "
            "To check another table, give it a sheet of its own."
        )
    return notes
