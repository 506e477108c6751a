"""The working guess at what each column means, made from the first rows and checked against all of them."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from farout._io.cells.meaning import Evidence, read_columns
from farout._io.cells.spelling import Spelling, file_mark, settle_spellings
from farout._io.loading.labels_and_dates import DateReading
from farout._io.request import ReadOptions, Selection
from farout._io.source import DELIMITED_FORMATS, Cells, Hints, Source, as_text

_GLIMPSE = 100


@dataclass(frozen=True)
class Guess:
    # The columns to read as numbers, and those taken for text.
    spellings: dict[str, Spelling]
    text: list[str]
    selection: Selection
    # Where the label of a totals row may be.
    label_columns: list[str]
    dates: DateReading
    spill: Path | None
    hints: Hints = field(default_factory=dict)
    trust_points: bool = False

    def misread(self, name: str, spelling: Spelling, evidence: Evidence) -> bool:
        """Whether reading a column on this guess gave other numbers than its true spelling gives."""
        if (guessed := self.spellings.get(name)) is None:
            return True
        other_mark = spelling.mark not in (None, guessed.mark or ".") and (evidence.doubtful or self.trust_points)
        return bool(other_mark) or (spelling.units, spelling.origin) != (guessed.units, guessed.origin)


def glimpse(cells: Cells, name: str) -> pl.Series:
    return as_text(cells.series(name)[spread_rows(cells.rows)])


@lru_cache(maxsize=8)
def spread_rows(rows: int) -> pl.Series:
    return pl.Series(np.arange(0, rows, rows // _GLIMPSE + 1, dtype=np.uint32))


def first_guess(
    source: Source, names: list[str], selection: Selection, options: ReadOptions, spill: Path | None
) -> tuple[Guess, dict[str, Evidence]]:
    """For these columns. Also gives what the first rows showed."""
    spellings = dict.fromkeys(names, Spelling(options.decimal or "."))
    dates = DateReading(options.date_order, selection.date_spellings)
    guess = Guess(spellings, [], selection, source.names[:3], dates, spill)
    if source.format not in DELIMITED_FORMATS:
        return guess, {}
    head = source.head
    read = read_columns({name: glimpse(head, name) for name in names}, selection.missing_words, False)
    evidence = {name: column.evidence for name, column in read.items()}
    spellings = settle_spellings(evidence, source, selection, options)
    mark = options.decimal or ("." if source.points_are_decimal else file_mark(evidence))
    trusted = mark == "." and all(own.mark == "." for own in spellings.values())
    dtype = pl.Float64 if trusted else pl.Int64
    # Polars parses plain numbers fastest, but leaves no trace of units or of digits past a float's.
    plain = [name for name, own in spellings.items() if evidence[name].numbers and own == Spelling(own.mark)]
    hints: Hints = dict.fromkeys(_castable(head, plain, dtype), dtype)
    text = [name for name in names if name not in spellings]
    return replace(guess, spellings=spellings, text=text, hints=hints, trust_points=trusted), evidence


def _castable(head: Cells, names: list[str], dtype: type[pl.DataType]) -> list[str]:
    if not names:
        return []
    text = pl.concat([head.series(name).alias("") for name in names]).str.strip_chars_start(" ")
    failed = (text.cast(dtype, strict=False).is_null() & (text.fill_null("") != "")).to_numpy().reshape(len(names), -1)
    return [name for name, fails in zip(names, np.count_nonzero(failed, axis=1).tolist(), strict=True) if not fails]
