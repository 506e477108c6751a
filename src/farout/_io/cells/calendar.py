"""Dates in a column that nobody named. Only a calendar date counts, and each column has its own spelling."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from farout._arrays import Floats
from farout._io.cells.dates import DATE_PATTERNS, FIRST_SHORT_YEAR, DayOrder, read_by_patterns, tidied
from farout._io.cells.keys import numbered
from farout._io.source import as_text

Name = TypeVar("Name")

# Polars reads these many times faster than our patterns do, but would also take 24-01-02 for the year 24.
_ISO_START = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ISO = ["%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%.f%#z"]
_DAY_AND_CLOCK = r"^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4} [0-9]{1,2}:[0-9]{2}"
# So many different months beside a day that is always 1 show which number is the month.
_LEAST_MONTHS = 3
_TICKS_IN_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}
_DAYS = frozenset(range(1, 32))


class DateSpelling(NamedTuple):
    """How to read 03/04/56."""

    order: str = "dmy"
    # The first two-digit year that belongs to the 1900s.
    first_short_year: int = FIRST_SHORT_YEAR


def read_dates(column: pl.Series, spelling: DateSpelling) -> tuple[Floats, DayOrder]:
    """Seconds since 1970, with NaN for anything else, such as a number, a duration or a time of day."""
    if column.dtype in (pl.Date, pl.Datetime):
        return _seconds(column), DayOrder()
    text = as_text(column)
    times, evidence = _read_iso(text), DayOrder()
    if (rest := np.flatnonzero(np.isnan(times) & text.is_not_null().to_numpy())).size:
        times[rest], evidence = _read_others(text.gather(rest), spelling)
    return times, evidence


def _seconds(stamps: pl.Series) -> Floats:
    """By way of floats, since the farthest dates would overflow as microseconds."""
    ticks = stamps.to_physical().cast(pl.Float64).to_numpy()
    return ticks / _TICKS_IN_SECOND[stamps.dtype.time_unit] if isinstance(stamps.dtype, pl.Datetime) else ticks * 86_400


def _read_iso(text: pl.Series) -> Floats:
    is_iso = text.str.contains(_ISO_START).fill_null(False)
    for form in _ISO if is_iso.any() else ():
        if text.filter(is_iso).head(1).str.to_datetime(form, time_unit="us", strict=False).count():
            stamps = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
            return np.where(is_iso.to_numpy(), _seconds(stamps), np.nan)
    return np.full(len(text), np.nan)


def _read_others(text: pl.Series, spelling: DateSpelling) -> tuple[Floats, DayOrder]:
    """Days repeat, and so do clock times, so the two are read apart and each spelling only once."""
    has_clock = text.str.contains(_DAY_AND_CLOCK)
    day, clock = text.str.splitn(" ", 2).struct.unnest()
    places, days = numbered(day.zip_with(has_clock, text))
    times, _, evidence = read_by_patterns(tidied(days), DATE_PATTERNS, *spelling)
    times = times[places]
    if has_clock.any():
        places, clocks = numbered(clock.filter(has_clock))
        on_first_day = "1970-01-01 " + tidied(clocks)
        times[has_clock.to_numpy()] += read_by_patterns(on_first_day, DATE_PATTERNS[:1], *spelling)[0][places]
    return times, evidence


def settle_dates(evidence: Mapping[Name, DayOrder], named: str | None) -> dict[Name, DateSpelling | None]:
    """A column's own cells decide, or else the order that was named, or else the other columns. None if none do."""
    shown = {name: _shown_order(own) for name, own in evidence.items()}
    others = set(shown.values()) - {None}
    fallback = named or (others.pop() if len(others) == 1 else None)
    spellings: dict[Name, DateSpelling | None] = {}
    for name, own in evidence.items():
        # 13/01/24 looks day-first, but the user may know better.
        order = "ymd" if named == "ymd" and own.lasts else shown[name] or fallback
        if not own.firsts:
            spellings[name] = DateSpelling()
        elif order is None or (order == "ymd" and not own.lasts):
            spellings[name] = None
        else:
            spellings[name] = DateSpelling(order, _first_short_year(own.firsts if order == "ymd" else own.lasts))
    return spellings


def _shown_order(evidence: DayOrder) -> str | None:
    # A stand-in such as 99/99/9999 says nothing.
    firsts, others = evidence.firsts & _DAYS, evidence.others & _DAYS
    if not firsts or not others:
        return None
    if max(firsts | others) > 12 or evidence.dotted:
        return replace(evidence, firsts=firsts, others=others).settle()
    if firsts == {1} and (others == {1} or len(others) >= _LEAST_MONTHS):
        return "dmy"
    return "mdy" if others == {1} and len(firsts) >= _LEAST_MONTHS else None


def _first_short_year(short_years: frozenset[int]) -> int:
    """The century turns in the widest gap, so that births from 45 to 99 do not put some in 2045."""
    years = np.array(sorted(short_years) or [0])
    after = int(np.argmax(np.diff(years, prepend=years[-1] - 100)))
    is_usual = np.searchsorted(years, FIRST_SHORT_YEAR) % len(years) == after
    return FIRST_SHORT_YEAR if is_usual else int(years[after])
