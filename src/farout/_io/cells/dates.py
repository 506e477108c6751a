"""What a cell of the time column means. Only the order of times matters, so they become seconds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from farout._arrays import Bools, Floats
from farout._io.cells.numbers import MONTH_AND_YEAR, read_numbers
from farout._io.source import as_text

_NAME = r"(?P<name>[a-z]{3})[a-z]*\.?"
_CLOCK = (
    r"(?P<hour>\d{1,2})(?:[:.h]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?)?\s*(?P<half>[ap])?(?:\.?m\.?)?"
    r"\s*(?:z|utc|[a-z]{2,3}t)?\s*(?:(?P<sign>[+-])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_DAYS = [
    r"(?P<year>\d{4})[-/. ](?P<month>\d{1,2})(?:[-/. ](?P<day>\d{1,2}))?",
    r"(?P<first>\d{1,2})(?P<separator>[-/.])\s?(?P<other>\d{1,2})[-/.]\s?(?P<year>\d{4}|\d\d)",
    rf"(?P<day>\d{{1,2}})(?:st|nd|rd|th|\.)?[-/ ]?{_NAME}[-/ ,]*(?P<year>\d{{4}}|\d\d)",
    rf"{_NAME}[-/ ](?P<day>\d{{1,2}})(?:st|nd|rd|th)?[-/ ,]+(?P<year>\d{{4}}|\d\d)",
    rf"{_NAME}[-/ ,]*(?P<year>\d{{4}})",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}(?:[-/ ](?P<day>\d{{1,2}}))?",
    r"(?P<month>\d{1,2})[-/.](?P<year>\d{4})",
    r"(?P<year>\d{4})[- ]?m(?P<month>\d{1,2})",
    r"(?P<year>\d{4})[- ]?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])[-/ ]?(?P<year>\d{4})",
    r"(?P<year>\d{4})[- ]?w(?P<week>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
    r"(?P<year>\d{4}) (?P<ordinal>\d{3})",
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
DATE_PATTERNS = [rf"^{_WEEKDAY}{day}(?:(?:t|:|,?\s+(?:at\s+)?){_CLOCK})?$" for day in _DAYS]
DATE_PATTERNS.append(rf"^{_WEEKDAY}{_NAME} +(?P<day>\d{{1,2}}) {_CLOCK} ?(?P<year>\d{{4}})$")
# A clock time can order the rows. So can "Mar 20", which elsewhere may as well be a day as a month.
_PATTERNS = [
    *DATE_PATTERNS,
    rf"^{_WEEKDAY}{_NAME}[-/ ,]*(?P<year>\d\d)(?:(?:t|:|,?\s+(?:at\s+)?){_CLOCK})?$",
    f"^{_CLOCK}$",
]
# As POSIX has it, 69 is 1969 and 68 is 2068.
FIRST_SHORT_YEAR = 69

_YEAR, _MONTH, _DAY = r"((?:1[6-9]|2[01])\d\d)", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
# Their digits, their parts, their spelling with separators, and the date orders under which they are dates.
_PACKED = [
    (8, f"^{_YEAR}{_MONTH}{_DAY}$", "${1}-${2}-${3}", (None, "dmy", "mdy", "ymd")),
    (8, f"^{_DAY}{_DAY}{_YEAR}$", "${1}/${2}/${3}", (None, "dmy", "mdy")),
    (6, r"^(\d\d)([0-3]\d)(\d\d)$", "${1}/${2}/${3}", ("dmy", "mdy", "ymd")),
]
_GLANCE = 200


@dataclass(frozen=True)
class DayOrder:
    """What dates such as 03/04/2024 say about which number is the day."""

    # The first and the second number of each, as sets.
    firsts: frozenset[int] = frozenset()
    others: frozenset[int] = frozenset()
    # The last number, where it has two digits.
    lasts: frozenset[int] = frozenset()
    dotted: bool = False
    example: str = ""

    def __add__(self, more: "DayOrder") -> "DayOrder":
        return DayOrder(
            self.firsts | more.firsts,
            self.others | more.others,
            self.lasts | more.lasts,
            self.dotted or more.dotted,
            self.example or more.example,
        )

    def settle(self) -> str | None:
        """'dmy' or 'mdy', or None where possible readings would order the rows differently."""
        # In 24-02-08, a first number that hardly changes beside a last one that runs through a month may be the year.
        if max(self.lasts, default=99) <= 31 and len(self.lasts) > max(len(self.firsts), 3) and min(self.firsts) > 12:
            return None
        day_first, month_first = max(self.firsts, default=0) > 12, max(self.others, default=0) > 12
        if day_first != month_first:
            return "dmy" if day_first else "mdy"
        # The first of each month, as written in the US.
        if self.others == {1} and len(self.firsts) > 2 and not (day_first or self.dotted):
            return "mdy"
        return "dmy" if not day_first and (self.dotted or min(len(self.firsts), len(self.others)) < 2) else None


def read_times(column: pl.Series, order: str | None) -> tuple[Floats, DayOrder]:
    """NaN where a cell is empty or is no time. Without an `order`, the day is taken to come first."""
    if column.dtype in (pl.Date, pl.Datetime):
        return _seconds(column), DayOrder()
    if column.dtype == pl.Time:
        return column.to_physical().cast(pl.Float64).to_numpy() / 1e9, DayOrder()
    if column.dtype.is_temporal():
        return column.to_physical().cast(pl.Float64).to_numpy(), DayOrder()
    if (dates := _unpacked(column, order)) is not None:
        column = dates
    elif column.dtype.is_numeric():
        return column.cast(pl.Float64).to_numpy(), DayOrder()
    text = tidied(column.cast(pl.String))
    times = np.full(len(text), np.nan)
    unread = text.is_not_null().to_numpy().copy()
    # 3.2013 is a month, not a number.
    if not _mostly(text.str.contains(MONTH_AND_YEAR)):
        times = text.str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy(writable=True)
        unread &= np.isnan(times)
    rest = np.flatnonzero(unread)
    times[rest], unread[rest], evidence = read_by_patterns(text.gather(rest), _PATTERNS, order or "dmy")
    if unread.any():
        times[unread] = read_numbers(text.filter(unread), trust_points=True).values
    return times, evidence


def tidied(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(' "\t\xa0').str.to_lowercase().str.replace_all("[\xa0\u202f]", " ")


def read_by_patterns(
    text: pl.Series, patterns: list[str], order: str, first_short_year: int = FIRST_SHORT_YEAR
) -> tuple[Floats, Bools, DayOrder]:
    """Of tidied text without nulls. Also gives the cells that fit no pattern."""
    times, unread, evidence = np.full(len(text), np.nan), np.ones(len(text), bool), DayOrder()
    for pattern in patterns:
        if not (rest := np.flatnonzero(unread)).size:
            break
        rest = rest[text.gather(rest).str.contains(pattern).to_numpy()]
        if rest.size:
            parts = text.gather(rest).str.extract_groups(pattern).struct.unnest()
            times[rest], unread[rest] = _parse(parts, order, first_short_year), False
            if "first" in parts.columns:
                firsts, others, years = (_whole_numbers(parts[name]) for name in ("first", "other", "year"))
                lasts = frozenset(year for year in years if year < 100)
                evidence = DayOrder(firsts, others, lasts, parts["separator"][0] == ".", text[int(rest[0])])
    return times, unread, evidence


def _whole_numbers(digits: pl.Series) -> frozenset[int]:
    # The patterns also match the digits of other scripts.
    return frozenset(digits.unique().cast(pl.Int64, strict=False).drop_nulls())


def _mostly(cells: pl.Series) -> bool:
    return bool(cells.sum() > 0.9 * cells.count())


def _unpacked(column: pl.Series, order: str | None) -> pl.Series | None:
    """Dates without separators, such as 20240131 or 31012024, with separators. None if the column holds others."""
    glance = as_text(column.head(_GLANCE)).str.strip_chars()
    for digits, pattern, spelled, fitting_orders in _PACKED:
        # A number has lost the zero before its first day or month.
        is_date = glance.str.replace(f"^([0-9]{{{digits - 1}}})$", "0${1}").str.contains(pattern)
        if order in fitting_orders and _mostly(is_date):
            return as_text(column).str.strip_chars().str.zfill(digits).str.replace(pattern, spelled)
    return None


def _seconds(stamps: pl.Series) -> Floats:
    return stamps.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6


def _parse(parts: pl.DataFrame, order: str, first_short_year: int) -> Floats:
    """The patterns only tell the parts of a time apart. Polars knows the calendar, and refuses 31 February."""

    def part(name: str, absent: str = "0") -> pl.Expr:
        return pl.col(name).fill_null(absent) if name in parts.columns else pl.lit(absent)

    year, month, day = part("year", "1970"), part("month", "1"), part("day", "1")
    if "first" in parts.columns:
        by_letter = dict(zip(order, [part("first"), part("other"), year], strict=True))
        year, month, day = by_letter["y"], by_letter["m"], by_letter["d"]
    year = with_century(year, first_short_year)
    if "quarter" in parts.columns:
        month = (3 * pl.col("quarter").cast(pl.Int64, strict=False) - 2).cast(pl.String)
    if "week" in parts.columns:
        date, spelling = [year, part("week"), pl.lit("1")], "%G %V %u"
    elif "ordinal" in parts.columns:
        date, spelling = [year, part("ordinal")], "%Y %j"
    elif "name" in parts.columns:
        date, spelling = [year, part("name"), day], "%Y %b %d"
    else:
        date, spelling = [year, month, day], "%Y %m %d"
    midnight = pl.concat_str(date, separator=" ").str.to_date(spelling, strict=False).dt.epoch("s")

    def number(name: str) -> pl.Expr:
        return part(name).str.replace(",", ".").cast(pl.Float64, strict=False)

    half_day = pl.col("half").replace_strict({"a": 0, "p": 12}, default=None)
    hour = pl.coalesce(number("hour") % 12 + half_day, number("hour"))
    zone = pl.when(pl.col("sign") == "-").then(-1).otherwise(1) * (60 * number("zone") + number("zone_minute"))
    # Some loggers end a day at 24:00, and a minute may have a leap second.
    on_the_clock = (hour <= 24) & (number("minute") < 60) & (number("second") < 61)
    seconds = midnight + (60 * hour + number("minute") - zone) * 60 + number("second")
    return parts.select(pl.when(on_the_clock).then(seconds)).to_series().to_numpy()


def date_text(seconds: float) -> str:
    """Seconds since 1970 as an ISO date, with the clock time unless that is midnight."""
    if not abs(seconds) < 2**62:
        return str(seconds)
    return str(np.datetime64(int(seconds // 1), "s")).replace("T", " ").removesuffix(" 00:00:00")


def with_century(year: pl.Expr, first_short_year: int = FIRST_SHORT_YEAR) -> pl.Expr:
    year = year.str.zfill(2)
    century = pl.when(year >= f"{first_short_year:02}").then(pl.lit("19")).otherwise(pl.lit("20"))
    return pl.when(year.str.contains("^[0-9]{2}$")).then(century + year).otherwise(year)
