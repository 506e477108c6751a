"""What stands beside a number in its cell: a currency, a percent sign, a unit of measure or a footnote."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

BARE, PERCENT, FOOTNOTE = "", "%", "*"
# The unit of a column in which 45% stands among fractions, and is 0.45.
FRACTION = "fraction"
# Fractions rescale a column of percentages only if there is one to this many. Fewer may have just lost their sign.
_MOST_PERCENTAGES_PER_FRACTION = 4

CURRENCY_SIGN = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|Rs\.?|zł|Kč)"
_SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "Rs": "₹", "PLN": "zł"}

MEASURE = (
    r"(?:[kMGmcdµμun]?(?:g|m|s|[lL]|Pa|Wh?|Hz|V|J|mol|bar)|hPa|mb|°[CF]?|pp[mb]|psi|rpm|dB|[kKMGT]B|lbs?|oz|ft|in|n?mi"
    r"|mph|kts?|pcs|units?|sec|min|hrs?|mo|yr|hours|days|years)(?:\^?-?[23²³])?"
)
MEASURE_MARK = rf"\s*{MEASURE}(?:/(?:{MEASURE}|h))?"

# Statistical offices write these flags in alphabetical order: "64.6 p" is provisional, and "64.6 bp" also a break.
_FLAG_LETTERS = "abcdefnprsuz"
_FLAGS = "|".join(
    letter + "".join(f"{later}?" for later in _FLAG_LETTERS[place + 1 :]) for place, letter in enumerate(_FLAG_LETTERS)
)
FOOTNOTE_MARK = rf"(?:\s+(?:{_FLAGS})|\s*(?:[*†‡]+|\((?i:{_FLAGS})\)|\[(?:[0-9]{{1,2}}|{_FLAGS})\]))"
# These are as likely to be years, cents, days, degrees or seconds.
_USUAL_UNITS = {"a", "c", "d", "f", "n", "s", "ns", "ps"}


def without_units(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell without its unit and footnote, and what stood there. Letters that may be either count as a unit."""
    marks = text.str.extract(f"({FOOTNOTE_MARK})$")
    letters = marks.str.replace(r"^\s*[(\[](.*).$", "${1}").str.strip_chars().str.to_lowercase()
    letters = letters.set(marks.str.contains(r"[*†‡(\[]") & ~letters.is_in(_USUAL_UNITS), None)
    if marks.count():
        text = text.str.replace(f"{FOOTNOTE_MARK}$", "")
    measures = text.str.extract(f"[0-9]({MEASURE_MARK})$").str.strip_chars()
    if measures.count():
        text = text.str.replace(f"([0-9]){MEASURE_MARK}$", "${1}")
    signs = text.str.extract(f"({CURRENCY_SIGN}|%)").str.strip_suffix(".").replace(_SAME_CURRENCY)
    # "$5m" and "$5 b" keep both, so that they are not taken for five dollars.
    units = signs.fill_null("") + measures.fill_null("") + letters.fill_null("")
    units = units.set((units == BARE) & marks.is_not_null(), FOOTNOTE)
    return text.str.replace(rf"\s*(?:{CURRENCY_SIGN}|%)\s*", ""), units


def _commonest(cells: Counter[str]) -> str:
    # Sorted, so that a tie does not depend on how the table was split.
    return max(sorted(cells), key=cells.__getitem__, default=BARE)


def _possible_flags(cells: Counter[str]) -> set[str]:
    """The letters in a column that could be footnotes. In a column with a unit, they are other units."""
    flags = {unit for unit in +cells if re.fullmatch(_FLAGS, unit)}
    return flags if _commonest(cells) in {BARE, FOOTNOTE, *(flags - _USUAL_UNITS)} else set()


def letters_are_footnotes(columns: Iterable[Counter[str]]) -> bool:
    """Given each column's count of units. One letter in one column is more likely pence or billions."""
    flagged = [flags for flags in map(_possible_flags, columns) if flags]
    letters = set[str]().union(*flagged)
    return bool(letters - _USUAL_UNITS) and (len(flagged) >= 2 or len(letters) >= 3)


@dataclass(frozen=True)
class Units:
    """What to do about the cells that are not written in their column's unit. Equal ones read equal numbers."""

    # Those in one of these units are reported, and neither checked nor changed.
    foreign: frozenset[str] = frozenset()
    percent_as_fraction: bool = False
    # The column's own: BARE, FRACTION, or what stands beside its numbers.
    unit: str = field(default=BARE, compare=False)
    has_footnotes: bool = field(default=False, compare=False)

    @classmethod
    def settle(cls, cells: Counter[str], small: Counter[str], reads_flags: bool, unit: str | None = None) -> "Units":
        """Given how many of a column's numbers have each unit, and how many of those lie between -1 and 1.

        The column's own `unit` is worked out unless it is given.
        """
        footnotes = {FOOTNOTE}
        if reads_flags and unit in (None, BARE, FRACTION):
            footnotes |= _possible_flags(cells)
        unitless = {BARE, *footnotes}
        bare = sum(cells[own] for own in unitless)
        units = Counter({own: amount for own, amount in cells.items() if own not in unitless and amount})
        has_fractions = 2 * sum(small[own] for own in unitless) > bare
        mixes_scales = (
            has_fractions
            and 2 * small[PERCENT] < cells[PERCENT]
            and cells[PERCENT] <= _MOST_PERCENTAGES_PER_FRACTION * bare
        )
        if mixes_scales and unit in (None, BARE):
            unit = FRACTION
        elif unit is None:
            unit = BARE if bare > units[_commonest(units)] else _commonest(units)
        foreign = units.keys() - {PERCENT if unit == FRACTION else unit}
        # A bare number has merely lost its sign, unless it could be a fraction among percentages.
        if unit == PERCENT and has_fractions:
            foreign |= unitless
        return cls(frozenset(foreign), unit == FRACTION, unit, any(cells[own] for own in footnotes))
