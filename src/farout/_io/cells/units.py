"""What stands beside a number in its cell: a currency, a percent sign, a unit of measure or a footnote."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

BARE, PERCENT, FOOTNOTE = "", "%", "*"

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
# These may as well be days, seconds, cents or degrees, so they are footnotes only in a table that has others.
_FLAGS_OR_UNITS = ["a", "c", "d", "f", "n", "s", "ns", "ps"]


def without_units(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Each cell without its unit and footnote, and what stood there."""
    footnotes = text.str.extract(f"({FOOTNOTE_MARK})$")
    if footnotes.null_count() < len(text):
        text, letters = text.str.replace(f"{FOOTNOTE_MARK}$", ""), footnotes.str.strip_chars(" ()[]").str.to_lowercase()
        footnotes = pl.select(pl.when(letters.is_in(_FLAGS_OR_UNITS).not_()).then(pl.lit(FOOTNOTE)).otherwise(letters))[
            :, 0
        ]
    measures = text.str.extract(f"[0-9]({MEASURE_MARK})$").str.strip_chars()
    if measures.null_count() < len(text):
        text = text.str.replace(f"([0-9]){MEASURE_MARK}$", "${1}")
    signs = text.str.extract(f"({CURRENCY_SIGN}|%)").str.strip_suffix(".").replace(_SAME_CURRENCY)
    # "$5m" keeps both, so that it is not taken for five dollars.
    units = (signs.fill_null("") + measures.fill_null("")).replace("", None)
    return text.str.replace(rf"\s*(?:{CURRENCY_SIGN}|%)\s*", ""), units.fill_null(footnotes).fill_null(BARE)


@dataclass(frozen=True)
class Units:
    """What to do about the cells that are not written in their column's unit."""

    # Those in one of these units are reported, and neither checked nor changed.
    foreign: frozenset[str] = frozenset()
    # 45% stands among fractions, and is 0.45.
    percent_as_fraction: bool = False

    @classmethod
    def settle(cls, cells: Counter[str], small: Counter[str], has_footnotes: bool) -> "Units":
        """Given how many of a column's numbers have each unit, and how many of those lie between -1 and 1."""
        unitless = {BARE, FOOTNOTE, *(_FLAGS_OR_UNITS if has_footnotes else ())}
        bare = sum(cells[unit] for unit in unitless)
        units = Counter({unit: amount for unit, amount in cells.items() if unit not in unitless and amount})
        if not units:
            return cls()
        # Sorted, so that a tie does not depend on how the table was split.
        own = max(sorted(units), key=units.__getitem__)
        has_fractions = 2 * sum(small[unit] for unit in unitless) > bare
        if has_fractions and 2 * small[PERCENT] < cells[PERCENT]:
            return cls(frozenset(units.keys() - {PERCENT}), percent_as_fraction=True)
        if bare > units[own]:
            return cls(frozenset(units))
        # A bare number has merely lost its sign, unless it could be a fraction among percentages.
        doubtful = unitless if own == PERCENT and has_fractions else set()
        return cls(frozenset(units.keys() - {own} | doubtful))
