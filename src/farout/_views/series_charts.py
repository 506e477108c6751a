"""A column over time, with its band and its events: one chart for each series."""

from dataclasses import replace

import numpy as np

from farout._arrays import Floats
from farout._scanning.tracing import Trace
from farout._summary import Summary
from farout._views.chart import Axis, Chart, time_ticks

# A line breaks at a wait this many times the usual one.
_GAP_WAITS = 10
# Findings farther out than this many times the height of the rest are arrows on the edge.
_FARTHEST = 2


def series_charts(summary: Summary, name: str, most: int = 8) -> list[Chart]:
    """Of many series, those with most findings."""
    traces, amount = summary.details.traces(name, most)
    across = _time_axis(summary, np.concatenate([trace.values[0] for trace in traces]))
    limits = [summary.rules[name].lower, summary.rules[name].upper]
    charts = [_chart(trace, across, name, limits) for trace in traces]
    if amount > len(charts):
        charts[0].corners = ("", f"the {len(charts)} of {amount:,} series with most findings")
    return charts


def event_chart(summary: Summary, name: str, trace: Trace) -> Chart:
    across = _time_axis(summary, trace.values[0])
    return _chart(trace, replace(across, ticks=across.ticks[::2]), name, [])


def _chart(trace: Trace, across: Axis, name: str, limits: list[float]) -> Chart:
    chart = Chart(trace.group, across, _value_axis(name, trace))
    inside = (chart.y.low, chart.y.high)
    for times, lows, highs in _pieces(trace.band):
        outline = np.append(lows, highs[::-1]).clip(*inside)
        chart.add("area", "limit", np.append(times, times[::-1]), outline, "expected band")
    if not trace.band.size:
        chart.rule("y", *limits)
    for times, lows, highs in _pieces(trace.values):
        values = np.ravel([lows, highs], "F").clip(*inside)
        chart.add("line" if len(times) > 1 else "dots", "bulk", np.repeat(times, 2), values)
    times, lows, highs = trace.flagged
    chart.points("flag", np.append(times, times[lows < highs]), np.append(lows, highs[lows < highs]), "flagged")
    return chart


def _pieces(points: Floats) -> list[Floats]:
    """Cut at the longest gaps in time."""
    if len(waits := np.diff(points[0])) < 2:
        return [points] if points.size else []
    least = max(_GAP_WAITS * np.median(waits), np.ptp(points[0]) / 100)
    return np.split(points, np.flatnonzero(waits > least) + 1, axis=1)


def _value_axis(name: str, trace: Trace) -> Axis:
    values = trace.values[1:][np.isfinite(trace.values[1:])]
    if not len(values):
        return Axis.over(name, np.nan, np.nan)
    rest = values[~np.isin(values, trace.flagged[1:])]
    low, high = (rest.min(), rest.max()) if len(rest) else (values.min(), values.max())
    room = _FARTHEST * (high - low)
    band = trace.band[1:][np.isfinite(trace.band[1:])].clip(low - room / 4, high + room / 4)
    shown = np.append(values[(low - room <= values) & (values <= high + room)], band)
    return Axis.over(name, shown.min(), shown.max())


def _time_axis(summary: Summary, times: Floats) -> Axis:
    names = list(summary.time)
    axis = Axis.over(" ".join(names), times.min(initial=np.inf), times.max(initial=-np.inf), 0.01, 7)
    return axis if summary.time_is_a_number else replace(axis, ticks=time_ticks(axis.low, axis.high))
