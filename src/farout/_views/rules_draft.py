"""A rules file to start from. What a scan can only guess stays a comment, so the draft as it is changes no finding."""

import json
import re

import numpy as np

from farout._batch import Batch, LabelColumn
from farout._io.cells.keys import NO_KEY
from farout._stats.moments import extremes
from farout._summary import Summary
from farout._wording import count, printable

_SAMPLE_ROWS = 20_000
_MOST_ALLOWED = 12
_HEAD = """# Rules for {name}. Remove the # from each line that is true, mend its values, and pass this as --rules.
#
#   min, max   A value outside is a finding. A bound replaces the learned limit on its side.
#   allowed    Any other value is a finding.
#   missing    These values stand for "missing".
#   valid      These values are never a code or a finding.
#   role       measurement, count, label, date or id
#   method     "none" for the rules alone, or a method for cells, such as "iqr", with its options, such as k = 3.
"""
_FOOT = """# Each row must meet each check, which is a Polars SQL expression.
# [[checks]]
# sql = "shipped >= ordered"
"""


def _toml(value: float | str) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=not value.isprintable() and max(value) < "\U00010000")
    return repr(int(value) if value % 1 == 0 and abs(value) < 1e15 else float(value))


def _list(values: list[float] | list[str]) -> str:
    return f"[{', '.join(map(_toml, values))}]"


def draft(summary: Summary, roles: dict[str, str]) -> str:
    unflagged = summary.details.unflagged(_SAMPLE_ROWS)
    columns = [_column(summary, name, role, unflagged) for name, role in roles.items()]
    return "\n".join([_HEAD.format(name=printable(summary.name)), *columns, _FOOT])


def _labels_in(batch: Batch, name: str) -> list[str]:
    codes, names = batch.labels.get(LabelColumn((name,)), (np.arange(0), []))
    return [names[code] for code in np.unique(codes).tolist() if names[code] != NO_KEY]


def _column(summary: Summary, name: str, role: str, unflagged: Batch) -> str:
    rule, details = summary.rules[name], summary.details
    lines = [f"[columns.{name if re.fullmatch(r'[A-Za-z0-9_-]+', name) else _toml(name)}]"]
    facts = f"skipped: {rule.skipped}" if rule.skipped else count(summary.flagged_cells[name], "finding")
    lines.append(f"# Taken for: {role}; {printable(facts)}.")
    if name in details.numeric:
        low, high = np.ravel(extremes(details.values([name]))).tolist()
        (sound,) = unflagged.numbers((name,))
        if len(sound := np.unique(sound[np.isfinite(sound)])):
            lines.append(f"# Its values run from {_toml(low)} to {_toml(high)}. The scan suggests:")
            lower, upper = (
                float(f"{limit:.6g}") if np.isfinite(limit) else end
                for limit, end in ((rule.lower, sound[0]), (rule.upper, sound[-1]))
            )
            lower = max(lower, 0) if sound[0] >= 0 else lower
            few = len(sound) <= _MOST_ALLOWED and role == "levels"
            lines += (
                [f"# allowed = {_list(sound.tolist())}"]
                if few
                else [f"# min = {_toml(lower)}", f"# max = {_toml(upper)}"]
            )
    elif 0 < len(labels := _labels_in(unflagged, name)) <= _MOST_ALLOWED:
        lines.append(f"# allowed = {_list(labels)}")
    codes = [own.code for own in summary.codes if own.column == name]
    if codes:
        lines.append(
            f"{'' if all(code.certain for code in codes) else '# '}missing = {_list([code.value for code in codes])}"
        )
    return "\n".join(lines) + "\n"
