"""What a cell of text means as a number.

Nearly every spelling can be read on its own. Only one separator before exactly three digits, as in 1,234, needs to
know the column's decimal mark, and the other cells supply the evidence for that.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from farout._arrays import Array, Floats
from farout._io.cells.units import BARE, CURRENCY_SIGN, FOOTNOTE_MARK, MEASURE_MARK, without_units

MISSING_WORDS = [
    *["", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "null", "(null)", "\\n", "none", "nil", "nat"],
    *["missing", "?", ":", "-", "--", "---", ".", "..", "...", "\u2013", "\u2014"],
]
# Statistical offices may add a flag to their colon for "not available".
_FLAGGED_GAP = r":\s*[a-z]{0,3}"
_SPACES = " \t\xa0\u202f\u2009"
GROUPING = " \xa0\u202f\u2009'\u2019"
_FULL_WIDTH = {chr(ord(c) + 0xFEE0): c for c in "0123456789.,-"}
DOUBTFUL = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# Thousands with commas (also the Indian way) or with points, where that cannot be a decimal mark.
_COMMA_GROUPS = r"^[+-]?[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}(?:\.[0-9]*)?$"
_POINT_GROUPS = r"^[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?$"
_NUMBER_LIKE = re.compile(
    rf"[(+\-\u2212 ]*{CURRENCY_SIGN}?[(+\-\u2212\s]*(?:[0-9]+(?:[{GROUPING}.,][0-9]{{2,3}}(?=[{GROUPING}.,]))*"
    rf"(?:[{GROUPING}][0-9]{{3}})?(?:[.,][0-9]*)?|[.,][0-9]+|[iI]nf(?:inity)?)(?:[eE][+\-\u2212]?[0-9]+)?\s*(?:%|{CURRENCY_SIGN})?[)-]?"
    rf"(?:{MEASURE_MARK})?{FOOTNOTE_MARK}?"
)
_HOPEFUL = rf"^[^A-Za-z0-9]*{CURRENCY_SIGN}?[^A-Za-z0-9]*(?:[0-9]|(?i:inf))"
MONTH_AND_YEAR = r"^(?:0?[1-9]|1[0-2])\.(?:19|20)[0-9]{2}$"


class Form(IntEnum):
    MISSING = 0
    WORD = 1
    # Shows no decimal mark.
    PLAIN = 2
    POINT = 3
    COMMA = 4
    DOUBTFUL_POINT = 5
    DOUBTFUL_COMMA = 6


def looks_numeric(cell: str) -> bool:
    """A quick test for telling headers from data. `read_numbers` has the last word."""
    return len(cell) < 64 and _NUMBER_LIKE.fullmatch(cell.strip()) is not None


def looks_missing(cell: str) -> bool:
    # Sodium makes a likelier header than a gap.
    cell = cell.strip()
    is_flagged_gap = cell[:1] == ":" and bool(re.fullmatch(_FLAGGED_GAP, cell))
    return is_flagged_gap or (cell.lower() in MISSING_WORDS and cell != "Na")


class ReadNumbers(NamedTuple):
    values: Floats
    forms: Array
    # What stands beside each number; None if all are bare.
    units: pl.Series | None


def read_numbers(text: pl.Series, missing_words: Sequence[str] = (), trust_points: bool = False) -> ReadNumbers:
    """A doubtful separator is read as a decimal mark; `with_mark` corrects that.

    With `trust_points`, cells that are plain floats skip the tests and count as PLAIN.
    """
    if trust_points:
        cast = text.cast(pl.Float64, strict=False)
        values, unread = cast.to_numpy(writable=True), cast.is_null().to_numpy()
        forms = np.where(np.isnan(values), Form.MISSING, Form.PLAIN).astype(np.int8)
    else:
        values, forms = _simple(text)
        unread = forms == Form.WORD
    if not (rest := np.flatnonzero(unread & text.is_not_null().to_numpy())).size:
        return ReadNumbers(values, forms, None)
    odd = text.gather(rest).str.strip_chars(_SPACES + '"\r\n')
    odd = odd.str.replace_many(_FULL_WIDTH) if odd.str.contains("[\uff10-\uff19]").any() else odd
    missing = odd.str.to_lowercase().is_in([*MISSING_WORDS, *missing_words]) | odd.str.contains(f"^{_FLAGGED_GAP}$")
    forms[rest] = np.where(missing.to_numpy(), Form.MISSING, Form.WORD)
    hopeful = (~missing & odd.str.contains(_HOPEFUL)).to_numpy()
    if not hopeful.any():
        return ReadNumbers(values, forms, None)
    bare, units = without_units(odd.filter(hopeful))
    values[rest[hopeful]], forms[rest[hopeful]] = _dressed(bare)
    return ReadNumbers(values, forms, pl.repeat(BARE, len(text), eager=True).scatter(rest[hopeful], units))


def with_mark(values: Floats, forms: Array, mark: str) -> Floats:
    thousands = forms == (Form.DOUBTFUL_COMMA if mark == "." else Form.DOUBTFUL_POINT)
    return np.where(thousands, np.rint(values * 1000), values) if thousands.any() else values


def _simple(text: pl.Series) -> tuple[Floats, Array]:
    """Numbers with at most one separator and nothing around them."""
    comma = text.str.contains(",", literal=True).fill_null(False).to_numpy()
    cast = (text.str.replace(",", ".", literal=True) if comma.any() else text).cast(pl.Float64, strict=False)
    # The point in a month such as 3.2024 says nothing about decimals.
    point = (text.str.contains(".", literal=True) & ~text.str.contains(MONTH_AND_YEAR)).fill_null(False).to_numpy()
    doubtful = text.str.contains(DOUBTFUL).fill_null(False).to_numpy()
    values = cast.to_numpy(writable=True)
    forms = np.select(
        [doubtful & comma, doubtful, comma, point],
        np.array([Form.DOUBTFUL_COMMA, Form.DOUBTFUL_POINT, Form.COMMA, Form.POINT], np.int8),
        np.int8(Form.PLAIN),
    )
    forms[np.isnan(values)] = Form.MISSING
    forms[(cast.is_null() & text.is_not_null()).to_numpy()] = Form.WORD
    return values, forms


def _dressed(text: pl.Series) -> tuple[Floats, Array]:
    """Numbers with grouped digits or another way of writing minus."""
    bare = text.str.replace_all("[\u2212\u2013]", "-")
    bare = bare.str.replace(r"^\(\s*([^-]*?)\s*\)$|^([0-9][^-]*)-$|^-\s+(.*)$", "-${1}${2}${3}")
    bare = bare.str.replace("^('|=\")", "")
    spaced = bare.str.contains(rf"^[+-]?[0-9]{{1,3}}(?:[{GROUPING}][0-9]{{3}})+(?:[.,][0-9]*)?$")
    bare = bare.str.replace_all(f"[{GROUPING}]", "").zip_with(spaced, bare)
    values, forms = _simple(bare)
    for pattern, separator, form in ((_COMMA_GROUPS, ",", Form.POINT), (_POINT_GROUPS, ".", Form.COMMA)):
        if (grouped := (forms == Form.WORD) & bare.str.contains(pattern).to_numpy()).any():
            values[grouped] = _simple(bare.filter(grouped).str.replace_all(separator, "", literal=True))[0]
            forms[grouped] = form
    return values, forms
