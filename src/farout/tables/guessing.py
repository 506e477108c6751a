"""The working guess at what each column means, made from the first rows and checked against all of them."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from farout.tables import meaning
from farout.tables.meaning import Evidence, read_columns
from farout.tables.request import ReadOptions, Selection
from farout.tables.source import Cells, Hints, Source, as_text

_GLIMPSE = 100


@dataclass(frozen=True)
class Guess:
    # The columns to read as numbers, with their decimal marks, and those taken for text.
    marks: dict[str, str]
    text: list[str]
    selection: Selection
    # Where the label of a totals row may be.
    label_columns: list[str]
    date_order: str = "dmy"
    hints: Hints = field(default_factory=dict)
    trust_points: bool = False
    spill: Path | None = None


def glimpse(cells: Cells, name: str) -> pl.Series:
    return as_text(cells.series(name)[_spread_rows(cells.rows)])


@lru_cache(maxsize=8)
def _spread_rows(rows: int) -> pl.Series:
    return pl.Series(np.arange(0, rows, rows // _GLIMPSE + 1, dtype=np.uint32))


def numeric_marks(
    guess: Guess, evidence: dict[str, Evidence], source: Source, options: ReadOptions
) -> dict[str, str | None]:
    """The numeric columns and their marks. A column chosen by name needs only one number."""
    of_file, named = meaning.file_mark(evidence), guess.selection.columns is not None
    numeric = {name: own for name, own in evidence.items() if own.is_numeric or (named and own.numbers)}
    return {name: options.decimal or meaning.column_mark(own, of_file, source) for name, own in numeric.items()}


def first_guess(guess: Guess, source: Source, options: ReadOptions) -> tuple[Guess, dict[str, Evidence]]:
    if source.format not in ("csv", "tsv"):
        return replace(guess, marks=dict.fromkeys(guess.marks, options.decimal or ".")), {}
    head = source.head
    read = read_columns({name: glimpse(head, name) for name in guess.marks}, guess.selection.missing_words, False)
    evidence = {name: found[2] for name, found in read.items()}
    marks = numeric_marks(guess, evidence, source, options)
    trusted = options.decimal == "." or (
        not options.decimal and (source.points_are_decimal or meaning.file_mark(evidence) == ".")
    )
    trusted &= "," not in marks.values()
    dtype = pl.Float64 if trusted else pl.Int64
    hints: Hints = dict.fromkeys(_castable(head, [n for n in marks if evidence[n].numbers], dtype), dtype)
    text = [name for name in guess.marks if name not in marks]
    return replace(
        guess, marks={name: mark or "." for name, mark in marks.items()}, text=text, hints=hints, trust_points=trusted
    ), evidence


def _castable(head: Cells, names: list[str], dtype: type[pl.DataType]) -> list[str]:
    if not names:
        return []
    text = pl.concat([head.series(name).alias("") for name in names]).str.strip_chars_start(" ")
    failed = (text.cast(dtype, strict=False).is_null() & (text.fill_null("") != "")).to_numpy().reshape(len(names), -1)
    return [name for name, fails in zip(names, np.count_nonzero(failed, axis=1).tolist(), strict=True) if not fails]
