"""Which type a column without one can take, such that every cell survives it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal

import numpy as np
import polars as pl

from farout._io.cells.numbers import DOUBTFUL, GROUPING, MONTH_AND_YEAR
from farout._io.cells.precision import FLOAT_WHOLE
from farout._io.source import Mixed

# Among numbers, these can only mean "missing". A dash may be a zero and "none" an answer, so they keep a column text.
_GAPS = ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", "missing", "?", ".", "..", ":"]
_INFINITIES = ["inf", "-inf", "infinity", "-infinity"]
# A float holds any number of up to this many digits.
_FLOAT_DIGITS = 15


@dataclass(frozen=True)
class Retyping:
    """What some of a column's cells allow."""

    types: frozenset[pl.DataType] = frozenset()
    # Whole numbers that a float would change.
    has_long_integers: bool = False
    # How many decimals its numbers show, and whether any ends in a zero that a float would drop.
    decimals: frozenset[int] = frozenset()
    has_padding: bool = False
    # Cells that may be phones, addresses or months such as 10.2020, and cells that can only be amounts.
    has_lookalikes: bool = False
    has_amounts: bool = False
    # Cells such as 101,102 whose separator nothing has settled, and cells such as 1,234.5 that settle it.
    has_doubts: bool = False
    shows_mark: bool = False

    def merged(self, more: "Retyping") -> "Retyping":
        return Retyping(*(getattr(self, own.name) | getattr(more, own.name) for own in fields(self)))

    @property
    def dtype(self) -> pl.DataType:
        # 12.50 is a number among others with two decimals, but 1.10 beside 1.1 is a version.
        if self.has_padding and len(self.decimals) > 1:
            return pl.String()
        if (self.has_lookalikes and not self.has_amounts) or (self.has_doubts and not self.shows_mark):
            return pl.String()
        # A word for "missing" is a gap only among numbers. Elsewhere, NA may be Namibia.
        types = self.types - {pl.Null()}
        if not all(dtype.is_numeric() for dtype in types) and types != self.types:
            return pl.String()
        if types == {pl.Int64(), pl.Float64()} and not self.has_long_integers:
            return pl.Float64()
        if types == {pl.Date(), pl.Datetime("us")}:
            return pl.Datetime("us")
        return next(iter(types)) if len(types) == 1 else pl.String()

    @classmethod
    def of_typed(cls, column: pl.Series, missing_words: Sequence[str]) -> "Retyping":
        """For a format that has types of its own. What it holds as text stays text."""
        if not column.count():
            return cls()
        if column.dtype == pl.String and _are_gaps(column.drop_nulls(), missing_words).all():
            return cls(frozenset([pl.Null()]))
        is_long = column.dtype.is_integer() and not column.is_between(-FLOAT_WHOLE, FLOAT_WHOLE).all()
        return cls(frozenset([column.dtype]), is_long)

    @classmethod
    def of_mixed(cls, column: Mixed, missing_words: Sequence[str]) -> "Retyping":
        real = ~np.isnan(column.numbers)
        if not real.any():
            return cls.of_typed(column.text, missing_words)
        others = column.text.filter(~real)
        # Beside real numbers, which are spelled with a point, a comma could be either kind of separator.
        words = TEXT_ONLY if others.str.contains(",").any() else cls.of_text(others, ".", missing_words)
        numbers = cls.of_text(column.text.filter(real), ".", ())
        return words.merged(replace(numbers, has_padding=False, has_lookalikes=False))

    @classmethod
    def of_text(cls, column: pl.Series, mark: str, missing_words: Sequence[str], unsettled: str = "") -> "Retyping":
        """For delimited text. The `unsettled` separators could be either kind, unless the column shows which."""
        pattern, text = _number_pattern(mark), column.drop_nulls().str.strip_chars()
        if len(text) and text[0] and not re.match("[-0-9.,]", text[0]) and not _are_gaps(text[:1], missing_words)[0]:
            return TEXT_ONLY
        is_number = text.str.contains(pattern)
        rest, text = text.filter(~is_number), text.filter(is_number)
        infinite = rest.str.to_lowercase().is_in(_INFINITIES)
        found = cls.of_typed(rest.filter(~infinite), missing_words)
        if infinite.any():
            found = found.merged(cls(frozenset([pl.Float64() if len(text) else pl.String()])))
        may_be_numbers = len(text) and pl.String() not in found.types
        return found.merged(cls._of_numbers(text, mark, unsettled)) if may_be_numbers else found

    @classmethod
    def _of_numbers(cls, text: pl.Series, mark: str, unsettled: str) -> "Retyping":
        plain = _plain(text, mark)
        if (whole := plain.cast(pl.Int64, strict=False)).null_count() == 0:
            found = cls.of_typed(whole, ())
        elif _fit_floats(plain):
            found = cls(frozenset([pl.Float64()]))
        else:
            return TEXT_ONLY
        shown = plain.filter((plain != "0") & ~plain.str.contains("[eE]"))
        decimals = (shown.str.len_bytes() - shown.str.find(".", literal=True) - 1).fill_null(0)
        separators = text.str.count_matches(f"[{GROUPING}.]" if mark == "," else f"[{GROUPING}]")
        has_mark, doubtful = text.str.contains(mark, literal=True), text.str.contains(DOUBTFUL)
        lookalikes = ((separators > 1) & ~has_mark) | text.str.contains(MONTH_AND_YEAR)
        return replace(
            found,
            decimals=frozenset(decimals.unique()),
            has_padding=bool(((decimals > 1) & shown.str.ends_with("0")).any()),
            has_lookalikes=lookalikes.any(),
            has_amounts=not lookalikes.all(),
            has_doubts=text.filter(doubtful).str.contains_any(list(unsettled)).any() if unsettled else False,
            shows_mark=((has_mark & ~doubtful) | (text.str.count_matches("[.,]") > 1)).any(),
        )


TEXT_ONLY = Retyping(frozenset([pl.String()]))


def as_numbers(text: pl.Series, mark: str, dtype: pl.DataType) -> pl.Series:
    """Of a column whose cells all survive that type."""
    return _plain(text.str.strip_chars(), mark).cast(dtype, strict=False).fill_nan(None)


def _are_gaps(text: pl.Series, missing_words: Sequence[str]) -> pl.Series:
    return text.str.strip_chars().str.to_lowercase().is_in([*_GAPS, *missing_words])


def _number_pattern(mark: str) -> str:
    """A number as programs write one: no leading zero, plus sign or unit, and nothing like the part number 12E3."""
    separator = f"[{GROUPING}{'.' if mark == ',' else ','}]"
    whole = rf"(?:0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+)"
    scientific = rf"[0-9](?:[{mark}][0-9]+[eE][+-]?|e[+-]|E[+-][0-9])[0-9]+"
    return rf"^-?(?:{whole}(?:[{mark}][0-9]+)?|[{mark}][0-9]+|{scientific})$"


def _plain(text: pl.Series, mark: str) -> pl.Series:
    """Without grouping, and with a point for the decimal mark."""
    other = "." if mark == "," else ","
    return text.str.replace_many(dict.fromkeys(GROUPING + other, "") | {mark: "."})


def _fit_floats(plain: pl.Series) -> bool:
    """Whether a float gives back every digit of each."""
    values = plain.cast(pl.Float64)
    if not values.is_finite().all() or plain.filter(values == 0).str.contains("^[^eE]*[1-9]").any():
        return False
    doubtful = plain.filter(plain.str.len_bytes() > _FLOAT_DIGITS)
    # Most long numbers are a float's own shortest spelling.
    for cell in doubtful.filter(doubtful.cast(pl.Float64).cast(pl.String) != doubtful):
        written = Decimal(cell)
        digits = len(written.as_tuple().digits)
        if digits > _FLOAT_DIGITS and Decimal(f"{float(cell):.{digits - 1}e}") != written:
            return False
    return True
