"""Drawing a chart as inline SVG. The page's style sheet colours it, so it follows light and dark."""

import numpy as np
from markupsafe import Markup, escape

from farout._arrays import Floats
from farout._views.chart import Chart, Mark
from farout._views.layout import shorten

_TOP, _BOTTOM, _RIGHT, _LETTER = 22, 36, 12, 6.2
_ARROWS = {">": "m4 0l-9 5v-10z", "<": "m-4 0l9 5v-10z", "^": "m0-4l5 9h-10z", "v": "m0 4l5-9h-10z"}
# Points this close, in pixels, are drawn once. That is what bounds a page's size.
_BULK_GRID = 2


def _stamps(x: Floats, y: Floats, stamp: str, grid: int = 1) -> str:
    places = np.unique(np.rint(x / grid) + 1j * np.rint(y / grid)) * grid
    return "".join(f"M{place.real:.0f} {place.imag:.0f}{stamp}" for place in places.tolist())


def _path(mark: Mark, x: Floats, y: Floats, floor: float) -> str:
    if mark.shape == "dots":
        return _stamps(x, y, "h0", _BULK_GRID) if mark.role == "bulk" else _stamps(x, y, "m0-4l4 4-4 4-4-4z")
    if mark.shape == "bars":
        # A bar with any row in it stays visible.
        bars = zip(x.tolist(), x[1:].tolist(), np.minimum(y, floor - 1).tolist(), mark.y.tolist(), strict=False)
        return "".join(
            f"M{a:.1f} {floor:.0f}V{top:.1f}H{max(b - 0.6, a + 0.4):.1f}V{floor:.0f}z"
            for a, b, top, rows in bars
            if rows
        )
    known = ~np.isnan(x + y)
    moves = np.where(np.concatenate([[True], ~known[:-1]]), "M", "L")[known]
    return "".join(
        f"{move}{a:.1f} {b:.1f}" for move, a, b in zip(moves, x[known].tolist(), y[known].tolist(), strict=True)
    )


def svg(chart: Chart, width: int = 340, height: int = 200) -> Markup:
    left = round(_LETTER * max((len(tick[1]) for tick in chart.y.ticks), default=0)) + (24 if chart.y.label else 12)
    wide, tall = width - left - _RIGHT, height - _TOP - _BOTTOM

    def across(values: Floats) -> Floats:
        return ((values - chart.x.low) / (chart.x.high - chart.x.low) * wide).clip(-1e4, 1e4)

    def down(values: Floats) -> Floats:
        return ((chart.y.high - values) / (chart.y.high - chart.y.low) * tall).clip(-1e4, 1e4)

    def text(words: str, x: float, y: float, style: str, turn: str = "") -> str:
        return f'<text class="{style}" x="{x:.0f}" y="{y:.0f}"{turn}>{escape(words)}</text>' if words else ""

    parts = [text(shorten(chart.title, width // 7), left, 13, "title")]
    for value, label in chart.y.ticks:
        level = _TOP + float(down(np.array(value)))
        parts += [f'<path class="grid" d="M{left} {level:.0f}h{wide}"/>', text(label, left - 5, level + 4, "end")]
    for value, label in chart.x.ticks:
        place = left + float(across(np.array(value)))
        parts += [f'<path class="axis" d="M{place:.0f} {_TOP + tall}v4"/>', text(label, place, _TOP + tall + 16, "mid")]
    parts.append(f'<path class="axis" d="M{left} {_TOP + tall}h{wide}"/>')
    parts.append(text(shorten(chart.x.label, width // 8), left + wide / 2, height - 4, "mid"))
    parts.append(text(shorten(chart.y.label, height // 8), -_TOP - tall / 2, 11, "mid", ' transform="rotate(-90)"'))
    # A nested svg clips its marks.
    parts.append(f'<svg x="{left}" y="{_TOP}" width="{wide}" height="{tall}">')
    parts += [f'<path class="{m.shape} {m.role}" d="{_path(m, across(m.x), down(m.y), tall)}"/>' for m in chart.marks]
    parts += [
        f'<path class="far {f.role}" d="{_stamps(across(f.x), down(f.y), _ARROWS[f.heading])}"/>' for f in chart.far
    ]
    parts += [
        text(chart.corners[0], 3, 10, "note"),
        text(chart.corners[1], wide - 2, 10 + 12 * all(chart.corners), "note end"),
        "</svg>",
    ]
    name = escape(f"{chart.title}: {chart.x.label}")
    return Markup(
        f'<svg class="chart" viewBox="0 0 {width} {height}" role="img" aria-label="{name}">{"".join(parts)}</svg>'
    )
