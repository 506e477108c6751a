"""What a cell of the time column means. Only the order of times matters, so they become seconds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from farout.arrays import Floats
from farout.tables.numbers import read_numbers

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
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
    rf"{_NAME}[-/ ,]*(?P<year>\d{{4}}|\d\d)",
    rf"(?P<year>\d{{4}})[-/ ]{_NAME}(?:[-/ ](?P<day>\d{{1,2}}))?",
    r"(?P<month>\d{1,2})[-/.](?P<year>\d{4})",
    r"(?P<year>\d{4})[- ]?m(?P<month>\d{1,2})",
    r"(?P<year>\d{4})[- ]?q(?P<quarter>[1-4])",
    r"q(?P<quarter>[1-4])[-/ ]?(?P<year>\d{4})",
    r"(?P<year>\d{4})[- ]?w(?P<week>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_PATTERNS = [*(rf"^{_WEEKDAY}{day}(?:(?:t|:|,?\s+(?:at\s+)?){_CLOCK})?$" for day in _DAYS), f"^{_CLOCK}$"]
_PATTERNS.append(rf"^{_WEEKDAY}{_NAME} +(?P<day>\d{{1,2}}) {_CLOCK} ?(?P<year>\d{{4}})$")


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
        return "dmy" if not day_first and (self.dotted or min(len(self.firsts), len(self.others)) < 2) else None


def read_times(column: pl.Series, order: str) -> tuple[Floats, DayOrder]:
    """NaN where a cell is empty or is no time."""
    if column.dtype in (pl.Date, pl.Datetime):
        return column.dt.epoch("us").cast(pl.Float64).to_numpy() / 1e6, DayOrder()
    if column.dtype == pl.Time:
        return column.to_physical().cast(pl.Float64).to_numpy() / 1e9, DayOrder()
    if column.dtype.is_temporal() or column.dtype.is_numeric():
        return column.to_physical().cast(pl.Float64).to_numpy(), DayOrder()
    text = column.cast(pl.String).str.strip_chars(' "\t\xa0').str.to_lowercase().str.replace_all("[\xa0\u202f]", " ")
    times, evidence = read_numbers(text, trust_points=True)[0], DayOrder()
    if text.str.contains(r"^(?:0[1-9]|1[0-2])\.(?:19|20)\d\d$").all():
        # 03.2013 is a month, not a number.
        times[:] = np.nan
    for pattern in _PATTERNS:
        rest = np.flatnonzero(np.isnan(times) & text.is_not_null().to_numpy())
        if not rest.size:
            break
        rest = rest[text.gather(rest).str.contains(pattern).to_numpy()]
        if rest.size:
            parts = text.gather(rest).str.extract_groups(pattern).struct.unnest()
            times[rest] = _seconds(parts, order)
            if "first" in parts.columns:
                firsts, others = (frozenset(parts[name].unique().cast(pl.Int64)) for name in ("first", "other"))
                lasts = frozenset(year for year in parts["year"].unique().cast(pl.Int64) if year < 100)
                evidence = DayOrder(firsts, others, lasts, parts["separator"][0] == ".", text[int(rest[0])])
    return times, evidence


def _seconds(parts: pl.DataFrame, order: str) -> Floats:
    def field(name: str, absent: float = 0) -> Floats:
        if name not in parts.columns:
            return np.full(len(parts), absent, np.float64)
        return parts[name].str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(absent).to_numpy()

    year, month, day = field("year", 1970), field("month", 1) + 3 * (field("quarter", 1) - 1), field("day", 1)
    if "first" in parts.columns and order == "ymd":
        year, month, day = field("first"), field("other"), year
    elif "first" in parts.columns:
        day, month = map(field, ("first", "other") if order == "dmy" else ("other", "first"))
    if "name" in parts.columns:
        month = parts["name"].replace_strict(_MONTHS, range(1, 13), default=0).to_numpy()
    year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(np.int64) + day - 1 + 7 * (field("week", 1) - 1)
    half = parts["half"].replace_strict({"a": 0, "p": 12}, default=-1).fill_null(-1).to_numpy()
    hour = np.where(half >= 0, field("hour") % 12 + half, field("hour"))
    zone = np.where((parts["sign"] == "-").fill_null(False).to_numpy(), -1, 1) * (
        60 * field("zone") + field("zone_minute")
    )
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return np.where(valid, ((24 * days + hour) * 60 + field("minute") - zone) * 60 + field("second"), np.nan)
