"""Reading a sheet of an Excel workbook."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from lxml import etree
from python_calamine import CalamineError, CalamineWorkbook

from farout.errors import FaroutError, unknown
from farout.tables import foot, header
from farout.tables.bounds import MOST_SHEET_CELLS, MOST_WORKBOOK_BYTES, check_expansion
from farout.tables.meaning import UNCALCULATED
from farout.tables.request import ReadOptions
from farout.tables.sheet_edit import WORKBOOK_PART, SheetLayout, column_number, parse_xml, related, rewrite_workbook
from farout.tables.source import (
    UNTYPED,
    Cells,
    Column,
    Hints,
    Piece,
    Rewrite,
    Source,
    from_objects,
    spell,
    unique_names,
)
from farout.wording import count, listing

_CELL = re.compile(rb'<c r="([A-Z]+)([0-9]+)"([^>]*)(?<!/)>(.*?)</c>', re.DOTALL)
_FAULTS = (zipfile.BadZipFile, zlib.error, KeyError, EOFError, etree.XMLSyntaxError, CalamineError, RuntimeError)


@dataclass(frozen=True)
class _Sheet(Piece):
    columns: dict[str, Column]
    lines: np.ndarray

    def cells(self, hints: Hints | None = None) -> Cells:
        return Cells(len(self.lines), self.columns.__getitem__, self.lines)


def _cell(value: Any) -> Any:
    # A sheet stores every number as a float, whole or not.
    if type(value) is float:
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return None if value == "" else value


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [[spell(cell) or "" for cell in row] for row in rows]


def _spell_failures(grid: list[list[Any]], xml: bytes) -> None:
    """The reader gives nothing for an error or for a formula that was never calculated, which would hide them."""
    if b'="e"' not in xml and b"<f" not in xml:
        return
    for letters, digits, attributes, content in _CELL.findall(xml):
        value = re.search(rb"<v>([^<]+)", content)
        if b't="e"' in attributes or (b"<f" in content and not value and b't="str"' not in attributes):
            row, column = int(digits) - 1, column_number(letters.decode()) - 1
            grid.extend([""] * len(grid[0]) if grid else [] for _ in range(row + 1 - len(grid)))
            for cells in grid if column >= len(grid[0]) else ():
                cells.extend([""] * (column + 1 - len(cells)))
            grid[row][column] = value[1].decode() if value else UNCALCULATED


class Workbook(Source):
    format = "xlsx"
    first_line = 1

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        self.path, self.name = path, name
        try:
            with zipfile.ZipFile(path) as archive, path.open("rb") as file:
                parts = self._sheet_parts(archive)
                sheet, grid = self._choose(archive, parts, CalamineWorkbook.from_filelike(file), options.sheet)
        except _FAULTS:
            raise FaroutError(
                f"{name} is not a whole .xlsx workbook. Unzip it if it is an archive, or save it again."
            ) from None
        used = [place for place, row in enumerate(grid) if any(cell != "" and str(cell).strip() for cell in row)]
        if not used:
            raise FaroutError(f"Sheet {sheet!r} of {name} is empty.")
        title, first = self._locate(grid, used, options.header)
        tail = grid[max(first, used[-1] + 1 - foot.MOST_NOTE_RECORDS) : used[-1] + 1]
        stop = used[-1] + 1 - foot.count_notes(_texts(tail), len(grid[0]))
        lines = [place for place in used if first <= place < stop]
        self.names = unique_names(
            [""] * len(grid[0]) if title is None else [c.strip() for c in _texts([grid[title]])[0]]
        )
        self.kinds = dict.fromkeys(self.names, UNTYPED)
        columns = {n: from_objects([_cell(grid[line][place]) for line in lines]) for place, n in enumerate(self.names)}
        self._sheet = _Sheet(columns, np.array(lines, np.int64))
        self.headerless = title is None and options.header is None
        # Past an empty column, cells under no header belong to something else.
        empty = [not any(row[place] != "" for row in grid) for place in range(len(self.names))]
        beside = [
            p
            for p in range(empty.index(False), len(empty))
            if any(empty[empty.index(False) : p]) and title is not None and grid[title][p] == ""
        ]
        shared = {line + 1 for line in lines for place in beside if grid[line][place] != ""}
        self.layout = SheetLayout(
            sheet, parts[sheet], self.names, None if title is None else title + 1, self._sheet.lines + 1, shared
        )

        others = f" (--sheet picks another: {listing(repr(s) for s in parts if s != sheet)})" if len(parts) > 1 else ""
        self.reading = [f"sheet {sheet!r}{others}", "no header" if title is None else f"header on row {title + 1}"]
        if above := sum(place < (first if title is None else title) for place in used):
            self.reading.append(f"{count(above, 'title row')} skipped")
        if stop <= used[-1]:
            self.reading.append(f"notes from row {stop + 1:,} on skipped")

    def _sheet_parts(self, archive: zipfile.ZipFile) -> dict[str, str]:
        """Each worksheet's name and its file in the archive, the visible ones first."""
        unpacked = sum(entry.file_size for entry in archive.infolist())
        check_expansion(self.name, self.path.stat().st_size, unpacked)
        if unpacked > MOST_WORKBOOK_BYTES:
            raise FaroutError(
                f"{self.name} expands past the limit of {MOST_WORKBOOK_BYTES >> 30} GB. Save the sheet as CSV."
            )
        targets = related(archive, WORKBOOK_PART)
        sheets = sorted(
            parse_xml(archive, WORKBOOK_PART).iter("{*}sheet"), key=lambda s: s.get("state", "visible") != "visible"
        )
        parts = {s.get("name"): targets[value] for s in sheets for key, value in s.items() if key.endswith("}id")}
        return {
            name: part for name, part in parts.items() if posixpath.basename(posixpath.dirname(part)) != "chartsheets"
        }

    def _choose(
        self, archive: zipfile.ZipFile, parts: dict[str, str], book: CalamineWorkbook, wanted: str | int | None
    ) -> tuple[str, list[list[Any]]]:
        """The sheet asked for, or the first with a table of numbers."""
        names = list(parts)
        if wanted is not None:
            numbered = {str(place): name for place, name in enumerate(book.sheet_names, 1)}
            known = numbered | {name.casefold(): name for name in names}
            if known.get(str(wanted).casefold()) not in parts:
                raise unknown("sheet", wanted, names)
            names = [known[str(wanted).casefold()]]
        grids = {}
        for name in names:
            self._check_extent(xml := archive.read(parts[name]))
            grids[name] = grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            _spell_failures(grid, xml)
            rows = [row for row in _texts(grid[: header.HEAD_RECORDS]) if header.filled(row)]
            if len(rows) > 3 and header.numeric_columns(rows):
                return name, grid
        return max(grids.items(), key=lambda item: len(item[1]))

    def _check_extent(self, xml: bytes) -> None:
        """The reader lays out a full rectangle, so one far cell could ask for all of memory."""
        cells = re.findall(rb'<(?:\w+:)?c r="([A-Z]+)([0-9]+)"[^>]*(?<!/)>', xml)
        if cells:
            width = max(column_number(letters.decode()) for letters in {cell[0] for cell in cells})
            if width * max(int(cell[1]) for cell in cells) > MOST_SHEET_CELLS:
                raise FaroutError(
                    f"A sheet of {self.name} spans over {MOST_SHEET_CELLS:,} cells, the limit. Save it as CSV."
                )

    def _locate(self, grid: list[list[Any]], used: list[int], wanted: int | bool | None) -> tuple[int | None, int]:
        if wanted is None:
            title, first = header.find_header(_texts(grid[used[0] : used[0] + header.HEAD_RECORDS]))
            return None if title is None else used[0] + title, used[0] + first
        return header.given_header(wanted, used, [place + 1 for place in used], self.name)

    def pieces(self) -> Iterable[Piece]:
        return [self._sheet]

    def rewrite(self, out: IO[bytes], plan: Rewrite) -> None:
        with zipfile.ZipFile(self.path) as archive:
            rewrite_workbook(archive, out, self.layout, plan.changes(*plan.pieces[0][1:]), plan)
