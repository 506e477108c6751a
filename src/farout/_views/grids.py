"""The pictures that are grids of cells: flagged rows by columns, and correlation matrices."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from farout._cleaning.effects import moved_pairs
from farout._errors import FaroutError
from farout._summary import Summary
from farout._views.canvas import COLOURS, LITERAL, new_figure, set_title
from farout._views.layout import shorten
from farout._views.scenes import Scenes
from farout._wording import count

_MAP_ROWS, _MAP_COLUMNS, _MATRIX_COLUMNS = 40, 30, 16
_ON_TEXT = "a label or a date"


def _label(axes: Axes, across: list[str], down: list[str]) -> None:
    axes.set_xticks(
        range(len(across)),
        [shorten(n, 20) for n in across],
        rotation=45,
        ha="right",
        rotation_mode="anchor",
        fontsize=8.5,
        **LITERAL,
    )
    axes.set_yticks(range(len(down)), [shorten(n, 20) for n in down], fontsize=8.5, **LITERAL)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _direction(found: dict[str, Any]) -> str:
    if found["text"]:
        return _ON_TEXT
    return "too high" if (found["value"] or 0) > (found["expected"] or 0) else "too low"


def _write_texts(axes: Axes, findings: list[dict[str, Any]], place: dict[int, int]) -> None:
    """Beside each row, the worst of its flagged labels and dates."""
    for row, found in {found["row"]: found for found in reversed(findings)}.items():
        words = " → ".join(shorten(own, 20) for own in (found["text"], found["expected_text"]) if own)
        axes.text(1.01, place[row], words, transform=axes.get_yaxis_transform(), va="center", fontsize=8.5, **LITERAL)


def cell_map(scenes: Scenes, title: str) -> Figure:
    summary, worst_columns = scenes.summary, scenes.ranked[:_MAP_COLUMNS]
    found = summary.details.worst(20 * _MAP_ROWS)
    rows = found["row"].unique(maintain_order=True).head(_MAP_ROWS).to_numpy()
    numeric = [name for name in summary.details.numeric if name in worst_columns]
    with_text = found.filter(pl.col("text").is_not_null(), pl.col("row").is_in(rows.tolist()))
    text = with_text["column"].unique(maintain_order=True).head(_MAP_COLUMNS).to_list()
    names = [*numeric, *text] or summary.checked[:_MAP_COLUMNS]
    figure = new_figure(max(7, 2 + 0.35 * len(names) + (3 if text else 0)), 2.4 + 0.2 * len(rows), title)
    axes = figure.add_subplot()
    missing = np.zeros((len(rows), len(names)), bool)
    missing[:, : len(numeric)] = np.isnan(summary.details.at(rows).numbers(tuple(numeric))).T
    if text:
        missing[:, len(numeric) :] = summary.details.texts(rows, text).select(pl.all().is_null()).to_numpy()
    cells = np.where(missing[:, :, None], 1.0, np.array([0.91, 0.93, 0.95]))
    place = {row: i for i, row in enumerate(rows.tolist())}
    shown = [f for f in found.iter_rows(named=True) if f["row"] in place and f["column"] in names]
    marks = [("too high", "^", COLOURS["flag"]), ("too low", "v", COLOURS["curve"])] if numeric else []
    for label, marker, colour in [*marks, (_ON_TEXT, "D", COLOURS["flag"])] if text or not numeric else marks:
        own = [f for f in shown if _direction(f) == label]
        axes.scatter(
            [names.index(f["column"]) for f in own],
            [place[f["row"]] for f in own],
            60,
            colour,
            marker=marker,
            label=label,
            zorder=3,
        )
    _write_texts(axes, [f for f in shown if f["text"]], place)
    if len(rows):
        axes.pcolormesh(
            np.arange(len(names) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5, cells, edgecolors="white", linewidth=1
        )
    axes.set(xlim=(-0.5, len(names) - 0.5), ylim=(max(len(rows), 1) - 0.5, -0.5))
    _label(axes, names, summary.details.places(rows))
    set_title(axes, f"The worst {count(len(rows), 'row')}; a blank cell is missing" if len(rows) else "")
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def correlations(summary: Summary, action: str) -> Figure:
    before, after = summary.details.statistics().correlations(), summary.details.statistics(action).correlations()
    if len(before) < 2:
        raise FaroutError("Correlations need two checked columns of numbers.")
    change = np.nan_to_num(np.abs(after - before)).max(axis=1)
    shown = np.sort(np.argsort(-change, kind="stable")[:_MATRIX_COLUMNS])
    names = tuple(summary.details.numeric[column] for column in shown)
    before, after = before[np.ix_(shown, shown)], after[np.ix_(shown, shown)]
    moved = moved_pairs(names, before, after)
    figure = new_figure(14, 5.4, f"{summary.name}: correlations before and after {action}")
    left, right, side = figure.subplots(1, 3, width_ratios=[1, 1, 0.62])
    for axes, matrix, title in ((left, before, "Before"), (right, after, f"After {action}")):
        image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
        for (i, j), value in np.ndenumerate(matrix if len(names) <= 10 else np.empty((0, 0))):
            axes.text(
                j,
                i,
                "" if np.isnan(value) else f"{value:.2f}",
                ha="center",
                va="center",
                fontsize=8,
                color="white" if abs(value) > 0.6 else "black",
            )
        for a, b, *_ in moved:
            axes.add_patch(
                Rectangle((names.index(a) - 0.5, names.index(b) - 0.5), 1, 1, fill=False, linewidth=1.8, clip_on=False)
            )
        _label(axes, list(names), list(names))
        set_title(axes, title)
    figure.colorbar(image, ax=right, shrink=0.7)
    side.set_axis_off()
    set_title(side, "The pairs that moved most (outlined)" if moved else "No pair moved by 0.01")
    for place, (a, b, old, new) in enumerate(moved):
        side.text(
            0,
            0.95 - 0.13 * place,
            f"{shorten(a, 18)} and {shorten(b, 18)}\n{old:.2f} → {new:.2f}",
            va="top",
            fontsize=10,
            **LITERAL,
        )
    return figure
