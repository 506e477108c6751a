"""A small chart for each finding: its cell in its series, against its partner, or among its group."""

from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Bools, Floats
from farout._batch import Batch
from farout._summary import Summary
from farout._views.chart import Axis, Chart
from farout._views.profile import view
from farout._views.series_charts import event_chart

_SAMPLE_ROWS, _MOST_DOTS, _LEAST_PEERS = 20_000, 250, 5


def evidence(summary: Summary, records: pl.DataFrame) -> list[Chart | None]:
    """None for a finding on a label, a date or a whole row."""
    details, found = summary.details, records.to_dicts()
    drawn = [own["kind"] != "row" and own["value"] is not None and own["column"] in details.numeric for own in found]
    if not any(drawn):
        return [None] * len(found)
    sound, rows = details.unflagged(_SAMPLE_ROWS), details.at(records["row"].to_numpy())
    events = details.events([(own["row"], own["column"]) for own in found if own["kind"] == "sequence"])
    charts: list[Chart | None] = []
    for at, own in enumerate(found):
        if trace := events.get((own["row"], own["column"])):
            charts.append(event_chart(summary, own["column"], trace))
        else:
            charts.append(_among_rows(summary, own, rows[at : at + 1], sound) if drawn[at] else None)
    return charts


def given_columns(summary: Summary, found: dict[str, Any]) -> list[str]:
    """Those that a finding was judged against, or that its reason names."""
    parts = [part.partition(" = ")[0] for part in (found["given"] or "").split(", ")]
    named = [name for name in summary.rules if found["kind"] == "rule" and name in found["reason"]]
    return [name for name in dict.fromkeys([*parts, *named]) if name in summary.rules and name != found["column"]]


def _peers(found: dict[str, Any], row: Batch, sound: Batch, by: str) -> tuple[Bools, list[str]]:
    """The sound rows of its group, and words for that group."""
    is_peer, words = np.ones(len(sound), bool), []
    stated = {part.partition(" = ")[0]: part for part in (found["given"] or "").split(", ") if " = " in part}
    for key, (codes, names) in sound.labels.items():
        if str(key) in stated or str(key) == by:
            is_peer &= codes == row.labels[key].codes[0]
            words.append(f"{key} = {names[row.labels[key].codes[0]]}")
    for name in (name for name in sound.names if name in stated):
        is_peer &= sound.numbers((name,))[0] == row.numbers((name,))[0, 0]
        words.append(stated[name])
    return (is_peer, words) if is_peer.sum() >= _LEAST_PEERS else (np.ones(len(sound), bool), [])


def _among_rows(summary: Summary, found: dict[str, Any], row: Batch, sound: Batch) -> Chart:
    name, (is_peer, group) = found["column"], _peers(found, row, sound, summary.by)
    places = np.flatnonzero(is_peer)
    peers, title = sound[places[:: -(-len(places) // _MOST_DOTS) or 1]], f"Among {', '.join(group) or 'all rows'}"
    (values,), value = peers.numbers((name,)), row.numbers((name,))[0]
    partners = [own for own in (found["given"] or "").split(", ") if own in sound.names]
    if partners and found["kind"] == "relation":
        (others,), other = peers.numbers((partners[0],)), row.numbers((partners[0],))[0]
        chart = Chart(title, _axis(partners[0], others, other), _axis(name, values, value))
        chart.points("bulk", others, values)
        chart.points("flag", other, value)
        return chart
    chart = Chart(title, _axis(name, values, value), Axis("", -1, 1, []))
    # Multiples of an irrational number spread the dots evenly.
    chart.points("bulk", values, np.arange(len(values)) * 0.618 % 1 * 1.4 - 0.7)
    if found["kind"] != "relation":
        chart.rule("x", summary.rules[name].lower, summary.rules[name].upper)
    chart.points("flag", value, np.zeros(1))
    return chart


def _axis(name: str, values: Floats, flagged: Floats) -> Axis:
    axis = view(name, np.sort(values[np.isfinite(values)]), flagged)
    reach = 10 * (axis.high - axis.low)
    is_near = axis.low - reach < flagged[0] < axis.high + reach
    return Axis.over(name, min(axis.low, flagged[0]), max(axis.high, flagged[0])) if is_near else axis
