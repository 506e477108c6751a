"""Rows to lay out with totals, headers and further tables."""

import openpyxl
from saved_tables import save

import farout


def cells_of(path):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).active.iter_rows(values_only=True)
        return [["" if cell is None else str(cell) for cell in row] for row in rows]
    return [line.split(",") for line in path.read_text().splitlines()]


def changed_lines(result, path, action="cap"):
    result.clean(action, out := path.with_stem("out"))
    return [n for n, (old, new) in enumerate(zip(cells_of(path), cells_of(out), strict=True), 1) if old != new]


PEOPLE = [[f"s{n}", 170 + n % 9, 70 + n % 7] for n in range(30)]
PEOPLE[4][1] = 1_700


def scan_rows(tmp_path, names, rows, suffix=".csv", **options):
    save(path := tmp_path / f"t{suffix}", names, rows)
    return farout.scan(path, **options)


PUPILS = [
    [first + last, 70 + len(first), 60 + len(last)] for first in ("Al", "Eve", "Mary") for last in ("a", "ne", "tta")
]
