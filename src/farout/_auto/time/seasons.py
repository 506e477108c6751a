"""What recurs in a series: by the clock, by the calendar, or with a period of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats, Ints
from farout._stats.groups import Grouped
from farout._stats.running import drawn_in, running_median

HOUR, DAY = 3_600.0, 86_400.0
WEEK, YEAR = 7 * DAY, 365.2425 * DAY
TIME_OF_DAY = "time of day"
MONTH, DAY_OF_MONTH, DATE, WEEK_OF_YEAR = "month", "day of the month", "date in the year", "week of the year"
_CALENDAR_BINS = {MONTH: 12, DAY_OF_MONTH: 32, DATE: 12 * 32, WEEK_OF_YEAR: 53}


def are_dates(times: Floats | float) -> bool:
    """Whether times are seconds since 1970, rather than years or a plain index."""
    largest = np.max(np.abs(times))
    return bool(0 < largest < 8_000 * YEAR and (largest > 3 * YEAR or np.all(times % DAY == 0)))


@dataclass(frozen=True)
class Season:
    # For people. It also tells the seasons of the calendar, whose bins differ in length.
    name: str
    period: float
    # What is added to the level, in each of the equal bins of a period.
    profile: Floats
    # Whether the profile runs straight from one bin's middle to the next, for bins that hold several time steps.
    is_smooth: bool = False

    @property
    def is_cycle(self) -> bool:
        return self.name not in _CALENDAR_BINS

    def bins(self, times: Floats) -> Ints:
        if self.is_cycle:
            # The nudge keeps a time on the edge of a bin from being rounded into the one before.
            return np.floor(times * (len(self.profile) / self.period) + 1e-3).astype(np.int64) % len(self.profile)
        days = np.floor(times / DAY).astype(np.int64).astype("datetime64[D]")
        if self.name == WEEK_OF_YEAR:
            # Counted back from the year's end, so that the week of Christmas keeps its bin.
            return ((days.astype("datetime64[Y]") + 1).astype("datetime64[D]") - days - 1).astype(np.int64) // 7
        months = days.astype("datetime64[M]")
        month, day = months.astype(np.int64) % 12, (days - months).astype(np.int64)
        if self.name == DAY_OF_MONTH:
            # The last day has a bin of its own, whatever its number.
            return np.where((days + 1).astype("datetime64[M]") > months, 31, day)
        return month if self.name == MONTH else 32 * month + day

    def __call__(self, times: Floats) -> Floats:
        if not self.is_smooth:
            return self.profile[self.bins(times)]
        amount = len(self.profile)
        padded = np.concatenate([self.profile[-1:], self.profile, self.profile[:1]])
        return np.interp(times / self.period % 1 * amount, np.arange(amount + 2) - 0.5, padded)


def typical_size(residuals: Floats) -> float:
    """Their mean size, with the largest few drawn in."""
    return float(drawn_in(np.abs(residuals), tuning.SERIES_LOSS_QUANTILE).mean())


def find_seasons(times: Floats, values: Floats, step: float) -> list[Season]:
    """Each is fitted to what the shorter ones leave, and kept only if it improves on them by more than chance."""
    # A long gap, or one mistyped year, adds no cycles.
    seasons, span = [], min(times[-1] - times[0] + step, tuning.SPARSEST * len(times) * step)
    for blank in _candidates(times, values, step):
        cycles = span / blank.period
        # Two years cannot show every month's level, but they can show a December that is far off in both.
        is_sparse = blank.name in (DAY_OF_MONTH, DATE, WEEK_OF_YEAR) or (
            blank.name == MONTH and cycles < tuning.LEAST_CYCLES and not blank.is_smooth
        )
        if cycles < (1 if is_sparse and blank.period == YEAR else tuning.LEAST_CYCLES):
            continue
        season = _odd_days(blank, times, values, step) if is_sparse else _cycle(blank, times, values, step, cycles)
        # A weekly job takes one hour of 168, which is too little to improve the fit as a whole.
        if not season and not is_sparse and blank.is_cycle and not blank.is_smooth:
            season = _odd_days(blank, times, values, step)
        if season:
            seasons.append(season)
            values = values - season(times)
    return seasons


def rows_a_period_earlier(times: Floats, values: Floats, step: float) -> list[Ints]:
    """For each period that may be a season's: the nearest row that much before each row after the first period."""
    periods = {blank.period for blank in _candidates(times, values, step) if blank.name != DAY_OF_MONTH}
    found = []
    for period in periods:
        later = times[np.searchsorted(times, times[0] + period - step / 2) :]
        if 2 * len(later) > len(times):
            found.append(np.rint(np.interp(later - period, times, np.arange(len(times)))).astype(np.int64))
    return found


def _candidates(times: Floats, values: Floats, step: float) -> Iterator[Season]:
    """With profiles of zeros."""

    def by_clock(name: str, period: float, most_bins: int) -> Season:
        steps = round(period / step)
        return Season(name, period, np.zeros(min(steps, most_bins)), is_smooth=steps > 1.5 * most_bins)

    if not are_dates(times):
        if rows := _own_period(values):
            yield by_clock(f"place in a cycle of {rows}", rows * _mean_step(times, step), tuning.DAY_BINS)
        return
    if step <= DAY / 2:
        yield by_clock(TIME_OF_DAY, DAY, tuning.DAY_BINS)
    if step <= DAY:
        yield by_clock("weekday", WEEK, tuning.WEEK_BINS)
    if step < YEAR / 3:
        yield Season(MONTH, YEAR, np.zeros(12), is_smooth=step < YEAR / 20)
    if step <= DAY:
        yield Season(DAY_OF_MONTH, YEAR / 12, np.zeros(_CALENDAR_BINS[DAY_OF_MONTH]))
        yield Season(DATE, YEAR, np.zeros(_CALENDAR_BINS[DATE]))
    elif step <= WEEK:
        yield Season(WEEK_OF_YEAR, YEAR, np.zeros(_CALENDAR_BINS[WEEK_OF_YEAR]))


def _mean_step(times: Floats, step: float) -> float:
    """A month written as 0.083 of a year is rounded, and the error would add up."""
    return float(times[-1] - times[0]) / round((times[-1] - times[0]) / step)


def _own_period(values: Floats) -> int | None:
    """The first lag, in rows, at which the autocorrelation climbs back to nearly its highest."""
    left = values - running_median(values, len(values) // 6)
    bound = np.quantile(np.abs(left), 0.95)
    left = left.clip(-bound, bound)
    spectrum = np.fft.rfft(left - left.mean(), 2 * len(left))
    likeness = np.fft.irfft(spectrum * spectrum.conj())[: len(left) // tuning.LEAST_CYCLES + 2]
    likeness /= likeness[0]
    inner, climb = likeness[1:-1], (likeness - np.minimum.accumulate(likeness))[1:-1]
    is_peak = (inner >= likeness[:-2]) & (inner > likeness[2:])
    peaks = np.flatnonzero(is_peak & (climb > tuning.PERIOD_CLIMB) & (inner > tuning.PERIOD_LIKENESS))
    return 1 + int(peaks[inner[peaks] >= 0.9 * inner[peaks].max()][0]) if len(peaks) else None


def _cycle(blank: Season, times: Floats, values: Floats, step: float, cycles: float) -> Season | None:
    bins, half = blank.bins(times), max(int(blank.period / step / 2), 2)
    first_level = level = running_median(values, half)
    # A strong season sways the first level, so the level is measured again without it.
    for is_last in (False, True):
        grouped = Grouped.of(values - level, bins, len(blank.profile))
        if not len(known := np.flatnonzero(grouped.sizes >= tuning.LEAST_CYCLES)):
            return None
        # Readings at odd times leave some bins too few rows.
        amount = len(blank.profile)
        season = replace(blank, profile=np.interp(np.arange(amount), known, grouped.medians()[known], period=amount))
        left = values - season(times)
        level = level if is_last else running_median(left, half)
    # A profile flatters the few cycles that it was measured on.
    after = typical_size(left - level) * (1 + 1 / (cycles - 1.5))
    return season if after < (1 - tuning.SEASON_GAIN) * typical_size(values - first_level) else None


def _odd_days(blank: Season, times: Floats, values: Floats, step: float) -> Season | None:
    """Only the days that are far to one side most times that they come round, such as a payday or a holiday."""
    left = values - running_median(values, max(int(WEEK / step), 3))
    grouped = Grouped.of(left, blank.bins(times), len(blank.profile))
    third, far = (grouped.sizes - 1) // 3, tuning.ODD_DAY_SIZES * typical_size(left)
    offsets = np.fmax(grouped.at(third), -grouped.at(grouped.sizes - 1 - third))
    # A level that steps up and down within each month is no matter of single days.
    if grouped.sizes[offsets > far / 2].sum() > tuning.MOST_ODD_DAYS * len(times):
        return None
    is_odd = offsets > far
    is_odd &= grouped.sizes >= (tuning.LEAST_CYCLES if blank.is_cycle else 1.5 * max(DAY / step, 1))
    return replace(blank, profile=np.where(is_odd, grouped.medians(), 0)) if is_odd.any() else None
