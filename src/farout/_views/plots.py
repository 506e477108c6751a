"""Choosing and assembling the figure that a call to `plot` asks for."""

from dataclasses import replace

from matplotlib.figure import Figure

from farout._cleaning.planning import Action
from farout._errors import FaroutError, unknown
from farout._findings.findings import Kind
from farout._summary import Summary
from farout._views import grids, phrases
from farout._views.canvas import figure_of
from farout._views.chart import Chart
from farout._views.scenes import Scenes
from farout._views.series_charts import series_charts
from farout._wording import count, percent

KINDS = ("column", "scatter", "series", "scores", "map", "correlations")
_PANEL, _SQUARE, _WIDE = (4.1, 3.1), (7.0, 5.4), (10.0, 2.8)


def _scenes(summary: Summary) -> Scenes:
    if not summary.details.numeric and not summary.checked:
        raise FaroutError("No column was checked, so there is nothing to draw.")
    return Scenes(summary)


def _implied_kind(summary: Summary, column: str | None, against: str | None, action: str | None) -> str:
    if against is not None:
        return "series" if summary.details.column(against) in summary.time else "scatter"
    numeric = [name for name in summary.checked if name in summary.details.numeric]
    flags_text = any(summary.flagged_cells[name] for name in summary.checked if name not in numeric)
    has_events = bool(summary.time and summary.details.names_of(summary.details.findings(), Kind.SEQUENCE))
    if column is not None or (has_events and not action) or (len(numeric) == 1 and (action or not flags_text)):
        return "series" if summary.time and not action else "column"
    return "correlations" if action else "map" if summary.flagged_rows else "scores"


def plot(summary: Summary, column: str | None, against: str | None, kind: str | None, action: str | None) -> Figure:
    scenes, kind = _scenes(summary), kind or _implied_kind(summary, column, against, action)
    if kind not in KINDS:
        raise unknown("kind of plot", kind, KINDS)
    if action is not None:
        Action.named(action)
    if action and kind not in ("column", "correlations"):
        raise FaroutError(
            f"A {kind} plot has no before and after. Leave out the action, or draw a column or the correlations."
        )
    title = f"{summary.name}: {phrases.verdict(summary).lower()}"
    if kind == "map":
        return grids.cell_map(scenes, title)
    if kind == "correlations":
        return grids.correlations(summary, action or "drop")
    if kind == "scores":
        return figure_of([[scenes.scores()]], title, (8.0, 4.0))
    if column is None and not scenes.ranked:
        raise FaroutError(f"A {kind} plot needs a column of numbers, and none was checked. Use `--kind map`.")
    name = scenes.ranked[0] if column is None else scenes.column(column)
    if kind == "scatter":
        return figure_of(
            [[scenes.relation(name) if against is None else scenes.scatter(name, scenes.column(against))]],
            title,
            _SQUARE,
        )
    if kind == "series":
        if not summary.time:
            raise FaroutError("A series needs a time column. Scan with `--time COLUMN`.")
        return figure_of([[chart] for chart in series_charts(summary, name)], title, _WIDE)
    if not action:
        rows = [scenes.panels(name, scenes.profiles([name])[0])]
    else:
        before, after = scenes.before_and_after(name, action)
        rows = [scenes.panels(name, before), scenes.panels(name, after, marked=False)]
        rows = [
            [replace(c, title=f"{c.title} {when}") for c in row]
            for row, when in zip(rows, ("before", f"after {action}"), strict=True)
        ]
    return figure_of(rows, f"{name}: {phrases.rule_sentence(summary.rules[name])}", _PANEL)


def plot_comparison(summaries: list[Summary], column: str | None, against: str | None) -> Figure:
    every = list(map(Scenes, summaries))
    shared = [name for name in every[0].ranked if all(name in own.details.numeric for own in every)]
    named = [every[0].column(name) for name in (column, against) if name is not None]
    if not (names := list(dict.fromkeys(named + shared))[:2]):
        raise FaroutError(
            "The methods checked no column of numbers in common, so there is nothing to draw side by side."
        )
    charts: list[Chart] = []
    for own in every:
        y, *x = map(own.column, names)
        chart = own.scatter(y, x[0], charts[0] if charts else None) if x else own.panels(y, own.profiles([y])[0])[0]
        flagged = f"{count(own.summary.flagged_rows, 'row')} ({percent(own.summary.share)})"
        charts.append(replace(chart, title=f"{own.summary.method}: {flagged}"))
    across = 2 if len(charts) in (2, 4) else 3
    rows = [charts[start : start + across] for start in range(0, len(charts), across)]
    return figure_of(rows, f"{summaries[0].name}: what each method flags", (4.3, 3.6))
