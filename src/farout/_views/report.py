"""The one-file HTML report."""

from collections import Counter
from typing import Any

import numpy as np
from markupsafe import Markup

from farout import __version__
from farout._cleaning.effects import moved_pairs
from farout._errors import FaroutError
from farout._findings.findings import Kind
from farout._summary import Summary
from farout._views import phrases
from farout._views.layout import shorten
from farout._views.pages import template
from farout._views.scenes import Scenes
from farout._views.series_charts import series_charts
from farout._views.svg import svg
from farout._views.terminal import change, finding_cells
from farout._wording import count, listing, number

# What bounds the page, whatever the table's size.
_MOST_FINDINGS, _MOST_ROW_CELLS, _MOST_ROW_COLUMNS = 500, 12_000, 200
_MOST_PANELS, _OPEN_PANELS, _MOST_RELATIONS, _MOST_EFFECTS = 60, 8, 12, 20
_MOST_SERIES = 4


def render(summary: Summary, action: str | None) -> str:
    if action is not None and (refusal := summary.details.cleaning(action).refusal):
        raise FaroutError(refusal)
    scenes = Scenes(summary)
    return template("report.html").render(
        version=__version__,
        name=summary.name,
        verdict=phrases.verdict(summary),
        overview=phrases.overview(summary),
        context=phrases.context(summary),
        reading=summary.reading,
        where=_where(summary),
        findings=_findings(summary),
        remarks=phrases.remarks(summary),
        columns=_columns(scenes),
        unshown=max(len(set(summary.checked) & set(summary.details.numeric)) - _MOST_PANELS, 0),
        series=_series(scenes),
        relations=[svg(scenes.relation(column), 460, 330) for column in scenes.broken_relations()[:_MOST_RELATIONS]],
        effect=_effect(scenes, action or "drop"),
        skipped=phrases.skipped_by_reason(summary),
        command=phrases.command(summary, "report", *(["--action", action] if action else []), "-o", "report.html"),
        from_file=summary.path is not None,
    )


def _where(summary: Summary) -> str:
    counts = Counter(summary.flagged_cells)
    columns = [f"{shorten(name)} ({cells:,})" for name, cells in counts.most_common() if cells]
    return f"{count(counts.total(), 'cell')}, in {listing(columns, 5)}." if columns else ""


def _findings(summary: Summary) -> dict[str, Any]:
    names = [name for name in summary.rules if summary.rules[name].skipped != "no values"][:_MOST_ROW_COLUMNS]
    found = summary.details.worst(min(_MOST_FINDINGS, _MOST_ROW_CELLS // max(len(names), 1)))
    header, cells = finding_cells(found)
    flagged = set(zip(found["row"], found["column"], strict=True))
    rows = []
    for record, texts, whole in zip(
        found.iter_rows(named=True), cells, summary.details.texts(found["row"].to_numpy(), names).rows(), strict=True
    ):
        row = [
            (shorten(name, 60), shorten((cell or "").strip(), 100), (record["row"], name) in flagged)
            for name, cell in zip(names, whole, strict=True)
        ]
        keys = {key: str(record[key]).replace("inf", "Infinity") for key in ("value", "expected", "score")}
        text = dict(zip(["place", *header[1:]], texts, strict=True)) | {"score": number(record["score"], 3)}
        rows.append({"text": text, "keys": keys | {"place": record["row"]}, "kind": record["kind"], "row": row})
    extra = [name for name in ("time", "id", "group") if name in found.columns]
    total, kinds = summary.findings, found["kind"].unique(maintain_order=True).to_list()
    return {
        "place": header[0],
        "extra": extra,
        "rows": rows,
        "total": total,
        "kinds": kinds,
        "columns": sorted(set(found["column"])),
    }


def _columns(scenes: Scenes) -> list[dict[str, Any]]:
    summary = scenes.summary
    shown = [name for name in scenes.ranked if not summary.rules[name].skipped][:_MOST_PANELS]
    return [
        {
            "name": name,
            "findings": summary.flagged_cells[name],
            "rule": phrases.rule_sentence(summary.rules[name]),
            "open": place < _OPEN_PANELS,
            "charts": list(map(svg, scenes.panels(name, profile))),
        }
        for place, (name, profile) in enumerate(zip(shown, scenes.profiles(shown) if shown else [], strict=True))
    ]


def _series(scenes: Scenes) -> list[Markup]:
    """Of the columns with most events in time."""
    details = scenes.details
    names = details.names_of(details.findings(), Kind.SEQUENCE)[:_MOST_SERIES] if scenes.summary.time else []
    charts = [chart for name in names for chart in series_charts(scenes.summary, name, _MOST_SERIES // len(names))]
    return [svg(chart, 940, 240) for chart in charts]


def _effect(scenes: Scenes, action: str) -> dict[str, Any] | None:
    summary = scenes.summary
    if not summary.details.numeric or not (summary.flagged_rows or summary.details.cleaning(action).coded_cells):
        return None
    before, after = summary.details.statistics(), summary.details.statistics(action)
    shifts = before.shifts(after)
    moved = [int(column) for column in np.argsort(-shifts, kind="stable")[:_MOST_EFFECTS] if shifts[column] > 1e-9]
    charts = []
    for name in (before.names[column] for column in moved[:1]):
        for when, profile in zip(("before", f"after {action}"), scenes.before_and_after(name, action), strict=True):
            charts.append((f"{name} {when}", list(map(svg, scenes.panels(name, profile, marked=when == "before")))))

    def figures(column: int) -> list[tuple[str, str]]:
        return [
            (number(old), change(old, new))
            for old, new in zip(before.figures(column), after.figures(column), strict=True)
        ]

    return {
        "action": action,
        "rows": (before.rows, after.rows),
        "columns": [(before.names[column], figures(column)) for column in moved],
        "pairs": moved_pairs(before.names, before.correlations(), after.correlations()),
        "charts": charts,
        "left": phrases.left_alone(summary, summary.details.cleaning(action)),
        "others": listing(
            other
            for other in ("drop", "cap", "blank", "impute")
            if other != action and not summary.details.cleaning(other).refusal
        ),
    }
