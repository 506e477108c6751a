"""Reading columns of cells as numbers, and gathering the evidence on how each column is written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add

import numpy as np
import polars as pl

from farout._arrays import Array, Bools, Floats, Ints
from farout._io.cells.numbers import Form, read_numbers
from farout._io.cells.origins import find_origin
from farout._io.cells.units import BARE
from farout._io.source import Column, Mixed, as_text
from farout._wording import percent

UNCALCULATED = "(formula not calculated)"
_MOST_EXAMPLES = 1_000
_WITH_UNIT = re.compile(r"\s*-?[0-9][0-9.,]* ?[^\W\d][^\d]{0,5}")


@dataclass
class OddCells:
    """How many cells of some kind a column has, and the first of them with their rows."""

    count: int = 0
    first: list[tuple[int, str]] = field(default_factory=list)

    @classmethod
    def at(cls, rows: Ints, text: pl.Series) -> "OddCells":
        shown = rows[:_MOST_EXAMPLES]
        if not len(shown):
            return cls()
        return cls(len(rows), list(zip(shown.tolist(), text.gather(shown).str.slice(0, 80), strict=True)))

    def add(self, more: "OddCells", first_row: int) -> None:
        self.count += more.count
        self.first += [(first_row + row, cell) for row, cell in more.first[: _MOST_EXAMPLES - len(self.first)]]


@dataclass
class Evidence:
    """What was seen in one column."""

    # A count for each Form.
    forms: list[int] = field(default_factory=lambda: [0] * len(Form))
    # Cells that are neither numbers nor missing, and numbers in another unit than the column's.
    words: OddCells = field(default_factory=OddCells)
    foreign: OddCells = field(default_factory=OddCells)
    # A cell whose separator could be either kind.
    doubtful: str = ""
    # Numbers without a separator, in the hundreds and from 1000 up.
    hundreds: int = 0
    thousands: int = 0
    # Numbers whose separators can only be grouping, as in 1.766,35.
    grouped: int = 0
    # Whether a gap is written ":", as the statistical offices that use footnote letters do.
    has_colons: bool = False
    # By unit: all numbers, and those between -1 and 1. Zero is the same in every unit, so it is not counted.
    units: Counter[str] = field(default_factory=Counter)
    small: Counter[str] = field(default_factory=Counter)
    origin: int = 0

    def add(self, more: "Evidence", first_row: int = 0) -> None:
        self.forms = list(map(add, self.forms, more.forms))
        self.words.add(more.words, first_row)
        self.foreign.add(more.foreign, first_row)
        self.doubtful, self.origin = self.doubtful or more.doubtful, self.origin or more.origin
        self.hundreds += more.hundreds
        self.thousands += more.thousands
        self.grouped += more.grouped
        self.has_colons |= more.has_colons
        self.units.update(more.units)
        self.small.update(more.small)

    @property
    def numbers(self) -> int:
        return sum(self.forms[Form.PLAIN :])

    @property
    def is_numeric(self) -> bool:
        """Numbers, but for a few stray words or a few words repeated, such as "error" or "<LOD"."""
        if self.numbers >= 9 * self.words.count:
            return True
        return self.numbers > self.words.count and len({word for _, word in self.words.first}) <= 3

    @property
    def why_text(self) -> str:
        share = self.numbers / (self.numbers + self.words.count)
        if self.words.first[0][1] == UNCALCULATED:
            return "formulas that were never calculated (open and save the workbook first)"
        if share <= 0.2 and all(_WITH_UNIT.fullmatch(word) for _, word in self.words.first[:50]):
            return "numbers with units or other text (remove that to check them)"
        return f"text ({percent(share)} numbers; name it in `--columns` to check those)" if share > 0.2 else "text"


@dataclass
class ReadColumn:
    """A column's cells, each read on its own."""

    cells: Array | pl.Series
    values: Floats
    evidence: Evidence
    # None where the column is of a numeric type; `units` also where no cell has one.
    forms: Array | None = None
    units: pl.Series | None = None


def read_columns(
    columns: dict[str, Column], missing_words: Sequence[str], trust_points: bool, *, from_text: bool = False
) -> dict[str, ReadColumn]:
    """The columns have one length. In a piece `from_text`, a column of numbers may hold text in other pieces."""
    found, texts = {}, {}
    for name, column in columns.items():
        if isinstance(column, Mixed):
            texts[name] = column.text
        elif isinstance(column, pl.Series) and not column.dtype.is_numeric():
            texts[name] = as_text(column)
        else:
            found[name] = _read_typed(column, from_text)
    if not texts:
        return found
    # One long column costs far fewer calls than many short ones.
    joined = read_numbers(pl.concat([text.alias("") for text in texts.values()]), missing_words, trust_points)
    for place, (name, text) in enumerate(texts.items()):
        own = slice(place * len(text), (place + 1) * len(text))
        values, forms = joined.values[own], joined.forms[own]
        if isinstance(mixed := columns[name], Mixed):
            real = ~np.isnan(mixed.numbers)
            values[real], forms[real] = mixed.numbers[real], Form.PLAIN
        units = None if joined.units is None or (joined.units[own] == BARE).all() else joined.units[own]
        found[name] = ReadColumn(text, values, _text_evidence(text, values, forms, units), forms, units)
    return found


def _read_typed(column: Array | pl.Series, from_text: bool) -> ReadColumn:
    evidence = Evidence()
    if isinstance(column, pl.Series):
        needs_cast = column.null_count() or isinstance(column.dtype, pl.Decimal | pl.Int128 | pl.UInt128)
        values, known = (column.cast(pl.Float64) if needs_cast else column).to_numpy(), column.count()
    else:
        values, known = column, len(column)
    evidence.forms[Form.PLAIN], evidence.origin = known, find_origin(column, values)
    if from_text:
        sizes = np.abs(values)
        _count_sizes(evidence, sizes, sizes, None)
    return ReadColumn(column, values, evidence)


def _text_evidence(text: pl.Series, values: Floats, forms: Array, units: pl.Series | None) -> Evidence:
    evidence = Evidence(np.bincount(forms, minlength=len(Form)).tolist())
    if evidence.forms[Form.WORD]:
        evidence.words = OddCells.at(np.flatnonzero(forms == Form.WORD), text)
    if evidence.forms[Form.MISSING]:
        evidence.has_colons = bool(text.filter(forms == Form.MISSING).str.contains(r"^\s*:").any())
    if not evidence.numbers:
        return evidence
    if evidence.forms[Form.DOUBTFUL_POINT] or evidence.forms[Form.DOUBTFUL_COMMA]:
        evidence.doubtful = text[int((forms >= Form.DOUBTFUL_POINT).argmax())].strip()
    sizes = np.abs(values)
    if (large := (sizes >= 1000) & ((forms == Form.POINT) | (forms == Form.COMMA))).any():
        evidence.grouped = int(text.filter(large).str.contains("[0-9][.,][0-9]{3}[.,]").sum())
    _count_sizes(evidence, sizes, sizes[forms == Form.PLAIN], units)
    evidence.origin = find_origin(text, values)
    return evidence


def _count_sizes(evidence: Evidence, sizes: Array, plain: Array, units: pl.Series | None) -> None:
    """Given the size of every cell, and of those without a separator."""
    evidence.thousands = int(np.count_nonzero(plain >= 1000))
    # 999 is more likely a code.
    evidence.hundreds = int(np.count_nonzero((plain >= 100) & (plain < 999)))
    counted = sizes > 0
    evidence.units, evidence.small = _counts(units, counted), _counts(units, counted & (sizes <= 1))


def _counts(units: pl.Series | None, cells: Bools) -> Counter[str]:
    if units is None:
        return Counter({BARE: int(np.count_nonzero(cells))})
    return Counter(dict(units.filter(cells).value_counts().iter_rows()))
