"""One column three ways: histogram, box plot and normal Q-Q plot."""

import numpy as np

from farout._arrays import Floats
from farout._stats.normal import IQR_TO_SD, upper_score
from farout._stats.ordered import midpoint
from farout._views.chart import Axis, Chart
from farout._views.profile import Profile
from farout._wording import beside

_CURVE_POINTS = 120
_CURVE_BINS = 960


def column_panels(profile: Profile, limits: list[float], flagged: Floats) -> list[Chart]:
    return [panel(profile, limits, flagged) for panel in (histogram, _box, _normal_plot)]


def _corners(profile: Profile) -> tuple[str, str]:
    below, above = profile.counts[[0, -1]].tolist()
    middle = midpoint(profile.axis.low, profile.axis.high)
    left = f"{below:,} off the chart, to {beside(profile.lowest[0], middle, 3)}" if below else ""
    return left, f"{above:,} off the chart, to {beside(profile.highest[0], middle, 3)}" if above else ""


def histogram(profile: Profile, limits: list[float], flagged: Floats) -> Chart:
    counts, edges, sample = profile.counts[1:-1], profile.edges, profile.sample
    top = 1.18 * max(counts.max(), 1)
    ticks = [tick for tick in Axis.over("", 0, top, 0, 4).ticks if tick[0] % 1 == 0]
    chart = Chart("Histogram", profile.axis, Axis("rows", 0, top, ticks), corners=_corners(profile))
    chart.add("bars", "bulk", edges, counts)
    if len(sample) > 4:
        grid = np.linspace(profile.axis.low, profile.axis.high, _CURVE_BINS + 1)
        spread = IQR_TO_SD * (sample[-1 - len(sample) // 4] - sample[len(sample) // 4])
        # Silverman's bandwidth, but never finer than the bars.
        width, centres = (
            max(0.9 * spread * len(sample) ** -0.2, 0.7 * (edges[1] - edges[0])),
            midpoint(grid[:-1], grid[1:]),
        )
        places = centres[:: _CURVE_BINS // _CURVE_POINTS]
        kernel = np.exp(-0.5 * ((places[:, None] - centres) / width) ** 2) / (width * np.sqrt(2 * np.pi))
        density = kernel @ np.diff(np.searchsorted(sample, grid)) / len(sample)
        chart.add("line", "curve", places, density * profile.count * (edges[1] - edges[0]), "density")
    chart.rule("x", *limits)
    chart.points("flag", flagged, np.full(len(flagged), 0.035 * top), "flagged")
    return chart


def _box(profile: Profile, limits: list[float], flagged: Floats) -> Chart:
    chart = Chart("Box plot", profile.axis, Axis("", -1, 1, []))
    if profile.count:
        values = np.concatenate([profile.sample, profile.lowest, profile.highest])
        q1, median, q3 = np.quantile(profile.sample if len(profile.sample) else values, [0.25, 0.5, 0.75])
        inner = (values >= q1 - 1.5 * (q3 - q1)) & (values <= q3 + 1.5 * (q3 - q1))
        low, high, gap = values[inner].min(), values[inner].max(), np.nan
        chart.add("area", "bulk", [q1, q3, q3, q1], [-0.35, -0.35, 0.35, 0.35])
        x = [q1, q3, q3, q1, q1, gap, median, median, gap, q1, low, low, low, gap, q3, high, high, high]
        y = [-0.35, -0.35, 0.35, 0.35, -0.35, gap, -0.35, 0.35, gap, 0, 0, -0.15, 0.15, gap, 0, 0, -0.15, 0.15]
        chart.add("line", "curve", x, y)
        others = np.setdiff1d(values[~inner], _past(flagged, limits))
        chart.points("bulk", others, np.zeros(len(others)))
    chart.rule("x", *limits)
    chart.points("flag", flagged, np.zeros(len(flagged)))
    return chart


def _past(flagged: Floats, limits: list[float]) -> Floats:
    """Only there is every row with a flagged value flagged itself."""
    return flagged[(flagged < limits[0]) | (flagged > limits[1])]


def _scores(ranks: Floats, count: int) -> Floats:
    share = (ranks + 0.5) / count
    return np.sign(share - 0.5) * upper_score(np.minimum(share, 1 - share))


def _normal_plot(profile: Profile, limits: list[float], flagged: Floats) -> Chart:
    count, sample = max(profile.count, 2), profile.sample
    end = float(upper_score(0.5 / count))
    chart = Chart("Normal Q-Q plot", Axis.over("normal score", -end, end, 0.06), profile.axis)
    if len(sample):
        low = _scores(np.arange(len(profile.lowest), dtype=np.float64), count)
        middle = _scores(np.arange(len(sample), dtype=np.float64), len(sample))
        # The exact extremes stand in for the sample's tails.
        kept = np.flatnonzero(np.abs(middle) < -low[-1] - 1e-9)
        kept = kept[np.unique(np.round(middle[kept] * 30), return_index=True)[1]]
        z = np.concatenate([low, middle[kept], -low[::-1]])
        values = np.concatenate([profile.lowest, sample[kept], profile.highest[::-1]])
        z, first = np.unique(z.round(9), return_index=True)
        values = np.maximum.accumulate(values[first])
        q1, q3 = np.quantile(sample, [0.25, 0.75])
        ends = np.array([-2 * end, 2 * end])
        chart.add("line", "guide", ends, midpoint(q1, q3) + (q3 - q1) * IQR_TO_SD * ends)
        plain = ~np.isin(values, _past(flagged, limits))
        chart.points("bulk", z[plain], values[plain])
        chart.points("flag", np.interp(flagged, values, z), flagged)
    chart.rule("y", *limits)
    return chart
