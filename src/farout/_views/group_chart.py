"""A column within each of the groups that it was judged in."""

import numpy as np

from farout._batch import LabelColumn
from farout._findings.findings import Kind
from farout._views.chart import Axis, Chart
from farout._views.layout import shorten
from farout._views.profile import view
from farout._views.scenes import Scenes

_MOST_GROUPS, _MOST_DOTS = 12, 150


def group_chart(scenes: Scenes, name: str) -> Chart | None:
    """Of many groups, those with most findings. None for a column that was judged without groups."""
    sound, details = scenes.unflagged, scenes.details
    names = [scenes.summary.by, *(own for check, column in details.checks_on(name) for own in check.partners(column))]
    keys: dict[str, LabelColumn] = {str(key): key for key in sound.labels}
    if (key := next((keys[own] for own in names if own in keys), None)) is None:
        return None
    found = details.findings([name])
    flagged = details.at(found[found.kind != Kind.ROW].flagged_rows())
    (values,), (odd,), (codes, labels) = sound.numbers((name,)), flagged.numbers((name,)), sound.labels[key]
    sizes, findings = (np.bincount(own, minlength=len(labels)) for own in (codes, flagged.labels[key].codes))
    amount = np.count_nonzero(sizes + findings)
    shown = np.sort(np.lexsort([-sizes, -findings])[: min(_MOST_GROUPS, amount)])
    lines = [(float(-line), shorten(labels[code], 20)) for line, code in enumerate(shown.tolist())]
    own = np.sort(values[np.isfinite(values) & np.isin(codes, shown)])
    across = view(name, own, odd)
    # A whole group may lie far from the others.
    across = Axis.over(name, min(across.low, own[0]), max(across.high, own[-1])) if len(own) else across
    title = f"Within {key}" + (f": {len(shown)} of {amount:,} groups" if amount > len(shown) else "")
    chart = Chart(title, across, Axis("", 0.4 - len(shown), 0.6, lines))
    for (height, _), code in zip(lines, shown.tolist(), strict=True):
        dots = np.sort(values[(codes == code) & np.isfinite(values)])
        dots = dots[np.linspace(0, len(dots) - 1, min(len(dots), _MOST_DOTS)).round().astype(np.int64)]
        chart.points("bulk", dots, height + np.arange(len(dots)) * 0.618 % 1 * 0.5 - 0.25)
        marks = odd[flagged.labels[key].codes == code]
        chart.points("flag", marks, np.full(len(marks), height), "flagged")
    return chart
