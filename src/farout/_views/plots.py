"""Choosing and assembling the figure that a call to `plot` asks for."""

from dataclasses import replace

from matplotlib.figure import Figure

from farout._cleaning.planning import ACTIONS
from farout._errors import FaroutError, unknown
from farout._scanning.options import column_names
from farout._views import grids, phrases
from farout._views.canvas import figure_of
from farout._views.chart import Chart
from farout._views.scenes import Scenes
from farout._wording import count, percent
from farout.result import Result

KINDS = ("column", "scatter", "series", "scores", "map", "correlations")
_PANEL, _SQUARE, _WIDE = (4.1, 3.1), (7.0, 5.4), (10.0, 2.8)


def _scenes(result: Result) -> Scenes:
    if not result.fitted.checked:
        raise FaroutError("No column was checked, so there is nothing to draw.")
    return Scenes(result)


def _implied_kind(result: Result, column: str | None, against: str | None, action: str | None) -> str:
    if against is not None:
        return "series" if column_names([against], result.table.source)[0] in result.table.selection.time else "scatter"
    if column is not None or len(result.checked) == 1:
        return "series" if result.table.selection.time and not action else "column"
    return "correlations" if action else "map" if result.flagged_rows else "scores"


def plot(result: Result, column: str | None, against: str | None, kind: str | None, action: str | None) -> Figure:
    scenes, kind = _scenes(result), kind or _implied_kind(result, column, against, action)
    if kind not in KINDS:
        raise unknown("kind of plot", kind, KINDS)
    if action is not None and action not in ACTIONS:
        raise unknown("action", action, ACTIONS)
    if action and kind not in ("column", "correlations"):
        raise FaroutError(
            f"A {kind} plot has no before and after. Leave out the action, or draw a column or the correlations."
        )
    title = f"{result.table.source.name}: {phrases.verdict(result).lower()}"
    if kind == "map":
        return grids.cell_map(scenes, title)
    if kind == "correlations":
        return grids.correlations(result, action or "drop")
    if kind == "scores":
        return figure_of([[scenes.scores()]], title, (8.0, 4.0))
    place = scenes.ranked[0] if column is None else scenes.place(column)
    name = scenes.names[place]
    if kind == "scatter":
        return figure_of(
            [[scenes.relation(place) if against is None else scenes.scatter(place, scenes.place(against))]],
            title,
            _SQUARE,
        )
    if kind == "series":
        if not result.table.selection.time:
            raise FaroutError("A series needs a time column. Scan with --time COLUMN.")
        return figure_of([[chart] for chart in scenes.series(place)], title, _WIDE)
    if not action:
        rows = [scenes.panels(place, scenes.profiles([place])[0])]
    else:
        before, after = scenes.before_and_after(place, action)
        rows = [scenes.panels(place, before), scenes.panels(place, after, marked=False)]
        rows = [
            [replace(c, title=f"{c.title} {when}") for c in row]
            for row, when in zip(rows, ("before", f"after {action}"), strict=True)
        ]
    return figure_of(rows, f"{name}: {phrases.rule_sentence(result.rules[name])}", _PANEL)


def plot_comparison(results: dict[str, Result], column: str | None, against: str | None) -> Figure:
    every = {method: _scenes(result) for method, result in results.items()}
    first = next(iter(every.values()))
    shared = [first.names[c] for c in first.ranked if all(first.names[c] in own.names for own in every.values())]
    named = [first.names[first.place(name)] for name in (column, against) if name is not None]
    names = list(dict.fromkeys(named + shared))[:2]
    if not names:
        raise FaroutError("The methods checked no column in common, so there is nothing to draw side by side.")
    charts: list[Chart] = []
    for method, own in every.items():
        places = [own.place(name) for name in names]
        if len(places) == 2:
            chart = own.scatter(places[0], places[1], charts[0] if charts else None)
        else:
            chart = own.panels(places[0], own.profiles(places)[0])[0]
        charts.append(
            replace(chart, title=f"{method}: {count(own.result.flagged_rows, 'row')} ({percent(own.result.share)})")
        )
    across = 2 if len(charts) in (2, 4) else 3
    rows = [charts[start : start + across] for start in range(0, len(charts), across)]
    return figure_of(rows, f"{first.result.table.source.name}: what each method flags", (4.3, 3.6))
