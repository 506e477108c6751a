"""A key names a finding by what its cells mean, so it survives another order of the rows and another way of saving.

It has three parts: the row (its id, or else its other cells), the column, and the cell. Users keep keys in their files,
so the way that they are made must never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
import polars as pl

from farout._arrays import Array, Floats, mixed_bits
from farout._io.cells.calendar import DateSpelling, read_dates
from farout._io.cells.keys import numbered
from farout._io.cells.numbers import Form, read_numbers, with_mark
from farout._io.cells.precision import FLOAT_WHOLE

KEY_PATTERN = r"k[0-9a-f]{10}-[0-9a-f]{4}-[0-9a-f]{6}"
# Stands for the column of a finding on a whole row.
WHOLE_ROW = "\0"
MOST_COLUMNS = 32
# A spreadsheet rounds what it saves. A change to the flagged cell itself must show even if it is small.
_ROW_DIGITS, _CELL_DIGITS = 7, 12


def plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _hashed(text: str) -> np.uint64:
    return np.frombuffer(blake2b(text.encode(errors="replace"), digest_size=8).digest(), "<u8")[0]


def _rounded(values: Floats, digits: int) -> Floats:
    """Whole numbers stay as they are, since they may be ids."""
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(values)))).clip(-300, 300)
    return np.where(values == np.rint(values), values, np.rint(values * scale) / scale) + 0.0


def column_part(name: str) -> str:
    return f"{int(_hashed(plain(name))) >> 48:04x}"


@dataclass(frozen=True)
class Keys:
    """For one table. Its cells come as text."""

    # The columns that tell a row: its ids, or else some of all its columns.
    row_columns: list[str]
    all_columns: list[str]
    marks: dict[str, str]
    date_spellings: dict[str, DateSpelling]

    @staticmethod
    def telling(names: Sequence[str]) -> list[str]:
        """Whatever their order in the table."""
        ordered = sorted(names, key=plain)
        return ordered[:: -(-len(ordered) // MOST_COLUMNS)]

    def meanings(self, text: pl.Series, is_flagged: bool = False) -> Array:
        """A hash of each cell with its column's name, and 0 for an empty one."""
        places, distinct = numbered(text.fill_null(""))
        values, forms, _ = read_numbers(distinct)
        values = _rounded(
            with_mark(values, forms, self.marks.get(text.name, ".")), _CELL_DIGITS if is_flagged else _ROW_DIGITS
        )
        if len(words := np.flatnonzero(forms == Form.WORD)):
            values[words] = read_dates(distinct.gather(words), self.date_spellings.get(text.name, DateSpelling()))[0]
        bits = values.view(np.uint64).copy()
        # A mere change of case may be the very thing that was flagged.
        for at in np.flatnonzero(~(np.abs(values) < FLOAT_WHOLE) & (forms != Form.MISSING)).tolist():
            bits[at] = _hashed(distinct[at] if is_flagged and forms[at] == Form.WORD else plain(distinct[at]))
        return np.where(forms == Form.MISSING, np.uint64(0), mixed_bits(bits ^ _hashed(plain(text.name))))[places]

    def cell_parts(self, column: str, cells: pl.DataFrame) -> Array:
        whole = self._sum(cells, self.all_columns) if column == WHOLE_ROW else self.meanings(cells[column], True)
        return whole >> np.uint64(40)

    def _sum(self, cells: pl.DataFrame, names: Sequence[str]) -> Array:
        return mixed_bits(sum((self.meanings(cells[name]) for name in names), np.zeros(len(cells), np.uint64)))

    def of(self, columns: pl.Series, cells: pl.DataFrame) -> pl.Series:
        """For each finding's column and the cells of its row."""
        keys = np.full(len(columns), None, object)
        meanings = {name: self.meanings(cells[name]) for name in self.row_columns} if len(keys) else {}
        every = sum(meanings.values(), np.zeros(len(keys), np.uint64))
        for column in columns.unique().to_list():
            at = np.flatnonzero((columns == column).to_numpy())
            rows = mixed_bits(every[at] - meanings[column][at] if column in meanings else every[at]) >> np.uint64(24)
            parts = zip(rows.tolist(), self.cell_parts(column, cells[at]).tolist(), strict=True)
            middle = column_part(column)
            keys[at] = [f"k{row:010x}-{middle}-{cell:06x}" for row, cell in parts]
        return pl.Series("key", keys.tolist(), pl.String)

    def reads(self, columns: Sequence[str]) -> list[str]:
        """The columns whose cells `of` needs for findings in these."""
        own = [name for column in columns for name in (self.all_columns if column == WHOLE_ROW else [column])]
        return list(dict.fromkeys([*self.row_columns, *own]))


def keyed_columns(records: pl.DataFrame) -> pl.Series:
    """The column in each record's key."""
    return records.select(pl.when(pl.col("kind") == "row").then(pl.lit(WHOLE_ROW)).otherwise("column")).to_series()
