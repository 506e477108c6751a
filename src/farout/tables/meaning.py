"""Deciding, from all of a file's cells, which columns hold numbers and which mark is the decimal one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import add

import numpy as np
import polars as pl

from farout.arrays import Array, Floats
from farout.errors import FaroutError
from farout.tables.numbers import Form, read_numbers
from farout.tables.source import Column, Mixed, Source, as_text
from farout.wording import percent

MOST_WORDS_KEPT = 1_000
UNCALCULATED = "(formula not calculated)"
_WITH_UNIT = re.compile(r"\s*-?[0-9][0-9.,]* ?[^\W\d][^\d]{0,5}")
_FORMS = len(Form)


@dataclass
class Evidence:
    """What was seen in one column."""

    # A count for each Form.
    forms: list[int] = field(default_factory=lambda: [0] * _FORMS)
    # The first cells that are neither numbers nor missing, with their rows.
    words: list[tuple[int, str]] = field(default_factory=list)
    doubtful: str = ""

    def add(self, more: "Evidence", first_row: int = 0) -> None:
        self.forms = list(map(add, self.forms, more.forms))
        self.words += [(first_row + row, word) for row, word in more.words[: MOST_WORDS_KEPT - len(self.words)]]
        self.doubtful = self.doubtful or more.doubtful

    @property
    def numbers(self) -> int:
        return sum(self.forms[Form.PLAIN :])

    @property
    def is_numeric(self) -> bool:
        """Numbers, but for a few stray words or a few words repeated, such as "error" or "<LOD"."""
        words = self.forms[Form.WORD]
        return bool(self.numbers >= 9 * words or (self.numbers > words and len({w for _, w in self.words}) <= 3))

    @property
    def why_text(self) -> str:
        share = self.numbers / (self.numbers + self.forms[Form.WORD])
        if self.words[0][1] == UNCALCULATED:
            return "formulas that were never calculated (open and save the workbook first)"
        if share <= 0.2 and all(_WITH_UNIT.fullmatch(word) for _, word in self.words[:50]):
            return "numbers with units or other text (remove that to check them)"
        return f"text ({percent(share)} numbers; name it in --columns to check those)" if share > 0.2 else "text"


def read_columns(
    columns: dict[str, Column], missing_words: Sequence[str], trust_points: bool
) -> dict[str, tuple[Floats, Array | None, Evidence]]:
    """Values, forms (None where the column is of a numeric type) and evidence for columns of one length."""
    found: dict[str, tuple[Floats, Array | None, Evidence]] = {}
    texts = {}
    for name, column in columns.items():
        if isinstance(column, Mixed):
            texts[name] = column.text
        elif isinstance(column, pl.Series) and not column.dtype.is_numeric():
            texts[name] = as_text(column)
        else:
            if isinstance(column, pl.Series):
                wide = column.null_count() or isinstance(column.dtype, pl.Decimal | pl.Int128 | pl.UInt128)
                known = len(column) - column.null_count()
                column = (column.cast(pl.Float64) if wide else column).to_numpy()
            else:
                known = len(column)
            found[name] = column, None, Evidence()
            found[name][2].forms[Form.PLAIN] = known
    if not texts:
        return found
    # One long column costs far fewer calls than many short ones.
    joined = pl.concat([text.alias("") for text in texts.values()])
    all_values, all_forms = (
        a.reshape(len(texts), -1) for a in read_numbers(joined, missing_words, trust_points=trust_points)
    )
    for (name, text), values, forms in zip(texts.items(), all_values, all_forms, strict=True):
        if isinstance(mixed := columns[name], Mixed):
            real = ~np.isnan(mixed.numbers)
            values[real], forms[real] = mixed.numbers[real], Form.PLAIN
        evidence = Evidence(np.bincount(forms, minlength=_FORMS).tolist())
        if evidence.forms[Form.WORD]:
            rows = np.flatnonzero(forms == Form.WORD)[:MOST_WORDS_KEPT]
            evidence.words = list(zip(rows.tolist(), text.gather(rows).str.slice(0, 80), strict=True))
        if evidence.forms[Form.DOUBTFUL_POINT] or evidence.forms[Form.DOUBTFUL_COMMA]:
            evidence.doubtful = text[int((forms >= Form.DOUBTFUL_POINT).argmax())].strip()
        found[name] = values, forms, evidence
    return found


def _proven_mark(forms: list[int]) -> str | None:
    points, commas = forms[Form.POINT], forms[Form.COMMA]
    return "." if points > 10 * commas else "," if commas > 10 * points else None


def file_mark(evidence: dict[str, Evidence]) -> str | None:
    """The decimal mark, if every numeric column that shows one agrees."""
    marks = {_proven_mark(own.forms) for own in evidence.values() if own.is_numeric} - {None}
    return marks.pop() if len(marks) == 1 else None


def column_mark(evidence: Evidence, of_file: str | None, source: Source) -> str | None:
    """None where a doubtful cell could be read either way."""
    points, commas = evidence.forms[Form.DOUBTFUL_POINT], evidence.forms[Form.DOUBTFUL_COMMA]
    if own := _proven_mark(evidence.forms):
        return own
    if evidence.forms[Form.POINT] or evidence.forms[Form.COMMA]:
        return None if points or commas else "."
    if not commas and (not points or (source.points_are_decimal and (of_file != "," or points == evidence.numbers))):
        return "." if points else of_file or "."
    if of_file:
        return of_file
    return "." if source.points_are_usual and points == evidence.numbers else None


def ambiguous(source: Source, name: str, evidence: Evidence) -> FaroutError:
    return FaroutError(
        f"{source.name}: {evidence.doubtful!r} in column {name!r} could hold a decimal mark or a thousands separator. "
        "Name the decimal mark with --decimal . or --decimal ,"
    )
