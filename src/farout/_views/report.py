"""The one-file HTML report."""

from typing import Any

import numpy as np

from farout import __version__
from farout._cleaning.effects import moved_pairs
from farout._cleaning.planning import refusal
from farout._views import phrases
from farout._views.layout import shorten
from farout._views.pages import template
from farout._views.scenes import Scenes
from farout._views.svg import svg
from farout._views.terminal import change, finding_cells
from farout._wording import count, listing, number
from farout.result import Result

# What bounds the page, whatever the table's size.
_MOST_FINDINGS, _MOST_ROW_CELLS, _MOST_ROW_COLUMNS = 500, 12_000, 200
_MOST_PANELS, _OPEN_PANELS, _MOST_RELATIONS, _MOST_EFFECTS = 60, 8, 12, 20


def render(result: Result, action: str | None) -> str:
    if action is not None:
        result.treatment(action)
    scenes = Scenes(result)
    return template("report.html").render(
        version=__version__,
        name=result.table.source.name,
        verdict=phrases.verdict(result),
        overview=phrases.overview(result),
        reading=result.table.reading(),
        where=_where(result),
        findings=_findings(result),
        remarks=phrases.code_lines(result) + phrases.confirming_lines(result) + result.notes,
        columns=_columns(scenes),
        unshown=max(len(result.checked) - _MOST_PANELS, 0),
        relations=[svg(scenes.relation(column), 460, 330) for column in scenes.broken_relations()[:_MOST_RELATIONS]],
        effect=_effect(scenes, action or "drop"),
        skipped=phrases.skipped_by_reason(result),
        command=phrases.command(result, "report", *["--action", action] * bool(action), "-o", "report.html"),  # type: ignore[arg-type]
        from_file=result.table.path is not None,
    )


def _where(result: Result) -> str:
    counts = result.tally.by_column
    columns = [
        f"{shorten(result.fitted.names[c])} ({counts[c]:,})" for c in np.argsort(-counts, kind="stable") if counts[c]
    ]
    return f"{count(int(counts.sum()), 'cell')}, in {listing(columns, 5)}." if columns else ""


def _findings(result: Result) -> dict[str, Any]:
    source = result.table.source
    names = [name for name in source.names if result.rules[name].skipped != "no values"][:_MOST_ROW_COLUMNS]
    found = result.worst(min(_MOST_FINDINGS, _MOST_ROW_CELLS // max(len(names), 1)))
    header, cells = finding_cells(found)
    flagged = set(zip(found["row"], found["column"], strict=True))
    rows = []
    for record, texts, whole in zip(
        found.iter_rows(named=True), cells, result.table.texts(found["row"].to_numpy(), names).rows(), strict=True
    ):
        row = [
            (shorten(name, 60), shorten((cell or "").strip(), 100), (record["row"], name) in flagged)
            for name, cell in zip(names, whole, strict=True)
        ]
        keys = {key: str(record[key]).replace("inf", "Infinity") for key in ("value", "expected", "score")}
        text = dict(zip(["place", *header[1:]], texts, strict=True)) | {"score": number(record["score"], 3)}
        rows.append({"text": text, "keys": keys | {"place": record["row"]}, "kind": record["kind"], "row": row})
    extra = [name for name in ("id", "group") if name in found.columns]
    total, kinds = int(result.tally.by_kind.sum()), found["kind"].unique(maintain_order=True).to_list()
    return {
        "place": header[0],
        "extra": extra,
        "rows": rows,
        "total": total,
        "kinds": kinds,
        "columns": sorted(set(found["column"])),
    }


def _columns(scenes: Scenes) -> list[dict[str, Any]]:
    result = scenes.result
    shown = [c for c in scenes.ranked if scenes.names[c] in result.checked][:_MOST_PANELS]
    return [
        {
            "name": scenes.names[column],
            "findings": int(result.tally.by_column[column]),
            "rule": phrases.rule_sentence(result.rules[scenes.names[column]]),
            "open": place < _OPEN_PANELS,
            "charts": list(map(svg, scenes.panels(column, profile))),
        }
        for place, (column, profile) in enumerate(zip(shown, scenes.profiles(shown) if shown else [], strict=True))
    ]


def _effect(scenes: Scenes, action: str) -> dict[str, Any] | None:
    result = scenes.result
    if not scenes.names or not (result.flagged_rows or result.treats_codes(action)):
        return None
    before, after = result.summary(), result.summary(action)
    shifts = before.shifts(after)
    moved = [int(c) for c in np.argsort(-shifts, kind="stable")[:_MOST_EFFECTS] if shifts[c] > 1e-9]
    pairs = (before.mean, after.mean), (before.sd, after.sd), (before.total, after.total)
    charts = []
    if moved:
        for when, profile in zip(("before", f"after {action}"), scenes.before_and_after(moved[0], action), strict=True):
            panels = scenes.panels(moved[0], profile, marked=when == "before")
            charts.append((f"{scenes.names[moved[0]]} {when}", list(map(svg, panels))))
    return {
        "action": action,
        "rows": (before.rows, after.rows),
        "columns": [(before.names[c], [(number(old[c]), change(old[c], new[c])) for old, new in pairs]) for c in moved],
        "pairs": moved_pairs(before.names, before.correlations(), after.correlations()),
        "charts": charts,
        "others": listing(
            other
            for other in ("drop", "cap", "blank", "impute")
            if other != action and not refusal(other, result.tally)
        ),
    }
