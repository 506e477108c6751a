"""Drawing charts with matplotlib, on bare figures: no pyplot, no display and no change to global settings."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from farout._errors import FaroutError
from farout._io.output.staging import Target, staged
from farout._io.output.streams import is_standard_output
from farout._views.chart import Chart
from farout._views.layout import shorten

# Blue and vermilion, from Okabe and Ito's palette, stay apart for colour-blind readers. Flags also differ in shape.
COLOURS = {
    "bulk": "#7fa9cc",
    "curve": "#14507a",
    "guide": "#8a949e",
    "limit": "#3d4650",
    "flag": "#d55e00",
    "ghost": "#8a6d3b",
}
# Users' text is never mathematics or TeX.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_FORMATS = ("png", "svg", "pdf")


def new_figure(width: float, height: float, title: str) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(shorten(title, int(10 * width)), x=0.01, ha="left", fontweight="bold", fontsize=12, **LITERAL)
    return figure


def set_title(axes: Axes, title: str) -> None:
    axes.set_title(shorten(title, 60), loc="left", fontsize=10, **LITERAL)


def draw(chart: Chart, axes: Axes) -> None:
    for mark in chart.marks:
        style: dict[str, Any] = {"color": COLOURS[mark.role], "label": mark.label}
        if mark.shape == "bars":
            axes.bar(mark.x[:-1], mark.y, np.diff(mark.x), align="edge", edgecolor="white", linewidth=0.4, **style)
        elif mark.shape == "area":
            axes.fill(mark.x, mark.y, alpha=0.13 if mark.role == "limit" else 0.6, linewidth=0, zorder=0.5, **style)
        elif mark.shape == "line":
            axes.plot(
                mark.x,
                mark.y,
                "--" if mark.role == "limit" else "-",
                linewidth=0.7 if mark.role == "bulk" else 1.2,
                **style,
            )
        elif mark.role == "bulk":
            many = len(mark.x) > 2_000
            axes.scatter(
                mark.x, mark.y, 5 if many else 14, alpha=0.4 if many else 0.8, linewidths=0, rasterized=many, **style
            )
        elif mark.role == "ghost":
            axes.scatter(mark.x, mark.y, 16, marker="x", linewidths=0.8, zorder=3, **style)
        else:
            axes.scatter(mark.x, mark.y, 26, marker="D", edgecolors="white", linewidths=0.4, zorder=4, **style)
    for far in chart.far:
        label = "flagged, off the chart" if far.role == "flag" else ""
        axes.scatter(
            far.x,
            far.y,
            55 if label else 22,
            COLOURS[far.role],
            marker=far.heading,
            linewidths=0,
            zorder=5 if label else 2,
            label=label,
        )
    for text, side, place, top in zip(
        chart.corners, ("left", "right"), (0.02, 0.98), (0.98, 0.98 - 0.06 * all(chart.corners)), strict=True
    ):
        axes.text(
            place,
            top,
            text,
            transform=axes.transAxes,
            ha=side,
            va="top",
            fontsize=8,
            color=COLOURS["limit"],
            backgroundcolor="white" if text else "none",
        )
    for axis, own in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        axis.set_ticks([tick[0] for tick in own.ticks], [tick[1] for tick in own.ticks], fontsize=8.5)
        axis.set_label_text(shorten(own.label, 50), fontsize=9.5, **LITERAL)
    axes.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    axes.spines[["top", "right"] if chart.y.ticks else ["top", "right", "left"]].set_visible(False)
    set_title(axes, chart.title)


def figure_of(rows: Sequence[Sequence[Chart]], title: str, size: tuple[float, float]) -> Figure:
    """`size` is that of one chart, in inches."""
    figure = new_figure(size[0] * len(rows[0]), size[1] * len(rows) + 0.7, title)
    legend: dict[str, Any] = {}
    for r, row in enumerate(rows):
        for c, chart in enumerate(row):
            draw(chart, axes := figure.add_subplot(len(rows), len(rows[0]), r * len(rows[0]) + c + 1))
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
    if legend:
        figure.legend(
            handles=list(legend.values()),
            labels=list(legend),
            loc="outside lower center",
            ncols=int(figure.get_figwidth() // 2.3),
            frameon=False,
            fontsize=9,
        )
    return figure


def picture_format(target: Target) -> str:
    format = Path(target).suffix.lower().lstrip(".")
    if not format and is_standard_output(target):
        return "png"
    if format not in _FORMATS:
        raise FaroutError(f"Cannot tell what to draw {target} as. End its name in .png, .svg or .pdf.")
    return format


def save(figure: Figure, target: Target, inputs: Sequence[Target | None], overwrite: bool) -> None:
    with staged([target], inputs, overwrite) as (draft,), warnings.catch_warnings():
        # A name in a script that the font lacks shows as boxes; that is no reason for a warning per letter.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(draft, format=picture_format(target), dpi=130)
