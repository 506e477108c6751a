"""The one-file HTML report."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from farout import __version__
from farout._cleaning.effects import moved_pairs
from farout._cleaning.planning import Verdicts
from farout._errors import FaroutError
from farout._findings.findings import Kind
from farout._summary import Summary
from farout._views import phrases
from farout._views.evidence import evidence, given_columns
from farout._views.group_chart import group_chart
from farout._views.layout import shorten
from farout._views.methods_paragraph import methods_paragraph
from farout._views.pages import template
from farout._views.scenes import Scenes
from farout._views.series_charts import series_charts
from farout._views.svg import svg
from farout._views.terminal import change, finding_cells
from farout._wording import count, listing, number

# What bounds the page, whatever the table's size.
_MOST_FINDINGS, _MOST_ROW_CELLS, _MOST_ROW_COLUMNS = 500, 12_000, 200
_MOST_PANELS, _OPEN_PANELS, _MOST_RELATIONS, _MOST_EFFECTS = 60, 8, 12, 20
_MOST_SERIES, _MOST_EVIDENCE, _MOST_GROUP_CHARTS = 4, 100, 12


def render(summary: Summary, action: str | None, verdicts: Verdicts | None = None) -> str:
    if action is not None and (refusal := summary.details.cleaning(action).refusal):
        raise FaroutError(refusal)
    scenes = Scenes(summary)
    columns = _columns(scenes)
    judges_rows = bool((summary.details.findings().kind == Kind.ROW).any()) and summary.method != "consensus"
    return template("report.html").render(
        version=__version__,
        name=summary.name,
        verdict=phrases.verdict(summary),
        overview=phrases.overview(summary),
        context=phrases.context(summary),
        reading=summary.reading,
        where=_where(summary),
        findings=_findings(summary, {column["name"]: f"column-{place}" for place, column in enumerate(columns)}),
        score_meaning=_score_meaning(summary),
        scores=svg(scenes.scores(), 700, 260) if judges_rows else None,
        problems=phrases.problems(summary),
        methods=methods_paragraph(summary, summary.details.cleaning(action, verdicts)),
        remarks=phrases.remarks(summary),
        columns=columns,
        unshown=max(len(set(summary.checked) & set(summary.details.numeric)) - _MOST_PANELS, 0),
        series=_series(scenes),
        relations=[svg(scenes.relation(column), 460, 330) for column in scenes.broken_relations()[:_MOST_RELATIONS]],
        effect=_effect(scenes, action or "drop"),
        skipped=phrases.skipped_by_reason(summary),
        commands=_commands(summary, action),
        from_file=summary.path is not None,
    )


def _where(summary: Summary) -> str:
    counts = Counter(summary.flagged_cells)
    columns = [f"{shorten(name)} ({cells:,})" for name, cells in counts.most_common() if cells]
    return f"{count(counts.total(), 'cell')}, in {listing(columns, 5)}." if columns else ""


def _findings(summary: Summary, anchors: dict[str, str]) -> dict[str, Any]:
    names = [name for name in summary.rules if summary.rules[name].skipped != "no values"][:_MOST_ROW_COLUMNS]
    found = summary.details.to_review(min(_MOST_FINDINGS, _MOST_ROW_CELLS // max(len(names), 1)))
    header, cells = finding_cells(found)
    flagged, charts = set(zip(found["row"], found["column"], strict=True)), evidence(summary, found[:_MOST_EVIDENCE])
    wholes, rows = summary.details.texts(found["row"].to_numpy(), names).iter_rows(named=True), []
    for record, texts, whole, chart in zip_longest(found.iter_rows(named=True), cells, wholes, charts):
        first = [name for name in (record["column"], *given_columns(summary, record)) if name in whole]
        row = [
            (
                shorten(name, 60),
                shorten((whole[name] or "").strip(), 100),
                "odd" if (record["row"], name) in flagged else "given" * (name in first),
            )
            for name in dict.fromkeys([*first, *names])
        ]
        rows.append(
            {
                "record": record,
                "text": dict(zip(["place", *header[1:]], texts, strict=True)) | {"score": number(record["score"], 3)},
                "sorts": {key: str(record[key]).replace("inf", "Infinity") for key in ("value", "expected", "score")},
                "row": row,
                "chart": chart and svg(chart, 360, 180 if chart.y.ticks else 120),
                "choices": _choices(record),
                "anchor": anchors.get(record["column"]),
            }
        )
    return {
        "place": header[0],
        "extra": [name for name in ("time", "id", "group") if name in found.columns],
        "rows": rows,
        "total": summary.findings,
        "earlier": json.dumps(summary.decided),
        "kinds": found["kind"].unique(maintain_order=True).to_list(),
        "columns": sorted(set(found["column"])),
        "store": "farout "
        + sha256(
            " ".join([summary.name, repr(summary.decided), *found["key"].sort()]).encode(errors="replace")
        ).hexdigest()[:16],
    }


def _choices(record: dict[str, Any]) -> list[tuple[str, str]]:
    """The decisions that apply to a finding, with their labels."""
    if record["kind"] == "row":
        return [("keep", "keep"), ("drop", "drop the row")]
    choices = [("keep", "keep")]
    if record["suggested"]:
        choices.append(("repair", f"repair: {shorten(record['suggested'], 16)}"))
    if record["expected_text"] or (record["expected"] is not None and record["kind"] != "label"):
        choices += [("impute", "impute")] + [("cap", "cap")] * (record["expected"] is not None)
    return [*choices, ("blank", "blank"), ("drop", "drop the row")]


def _commands(summary: Summary, action: str | None) -> dict[str, str]:
    """Each runs as it stands, in the folder that the scan ran in."""
    is_file = summary.path not in (None, "-")
    stem, dot, ending = (Path(summary.name).name if is_file else "table.csv").partition(".")
    decisions, column = f"{stem}-decisions.csv", next(reversed(summary.details.numeric), "")
    can_be_typed = summary.path is not None and not isinstance(summary.options.get("rules"), Mapping)
    undecided = replace(summary, options=summary.options | {"decisions": None})
    clean = phrases.command(
        undecided, "clean", "--decisions", decisions, "-o", f"{stem}-clean{dot}{ending or '.parquet'}"
    )
    return {
        "decisions": decisions,
        "clean": clean if can_be_typed else f"result.clean(decisions={decisions!r})",
        "findings": phrases.command(summary, "scan", "--findings", f"{stem}-findings.csv"),
        "plot": phrases.command(summary, "plot", "--column", column, "-o", "plot.png"),
        "report": phrases.command(summary, "report", *(["--action", action] if action else []), "-o", "report.html"),
    }


def _score_meaning(summary: Summary) -> str:
    if summary.method == "consensus":
        return "The score is the number of methods that flag the row."
    cut_off = summary.details.cut_off
    past = "its group's cut-off" if cut_off is None else number(cut_off, 3)
    return f"The score says how far out a finding lies: anything above {past} is flagged. It is no probability."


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
            "groups": _groups(scenes, name) if place < _MOST_GROUP_CHARTS else None,
        }
        for place, (name, profile) in enumerate(zip(shown, scenes.profiles(shown) if shown else [], strict=True))
    ]


def _groups(scenes: Scenes, name: str) -> Markup | None:
    chart = group_chart(scenes, name)
    return svg(chart, 700, 70 + 24 * len(chart.y.ticks)) if chart else None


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
