"""Which findings stand, where one check knows better than another."""

from dataclasses import replace

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats, Ints
from farout._findings.findings import Findings, Kind


def without_echoes(parts: list[Findings], given: list[list[int]]) -> list[Findings]:
    """A number is not at fault for disagreeing with a label or date that another check found wrong in its row."""
    if len(parts) < 2:
        return parts
    every, kept = Findings.join(parts), []
    for own, columns in zip(parts, given, strict=True):
        spoiled = every.row[np.isin(every.column, columns)]
        kept.append(own[~((own.kind == Kind.RELATION) & ~own.on_text & np.isin(own.row, spoiled))])
    return kept


def reviewed(findings: Findings, band: Floats, columns: Ints) -> Findings:
    """Without those that their series explains. `band` is as in Judged, for these columns of the schema."""
    if not len(findings):
        return findings
    in_series = np.isin(findings.column, columns) & ~findings.on_no_amount
    lines = np.argmax(findings.column[:, None] == columns, axis=1)
    expected, low, high = np.where(in_series, band[:, lines, findings.row], np.nan)
    value, surprise = findings.value, np.abs(findings.value - findings.expected)
    vouched = (low <= value) & (value <= high) & (np.abs(value - expected) < tuning.EXPLAINED_SHARE * surprise)
    # Of the series and a relation with other columns, the one that is much more precise decides.
    is_series_vaguer = high - low > tuning.PRECISE_RELATION * np.abs(findings.limit - findings.expected)
    vouched &= ~((findings.kind == Kind.RELATION) & is_series_vaguer)
    # It also knows better than the column's median what to expect.
    is_better = (findings.kind == Kind.COLUMN) & ~np.isnan(expected)
    return replace(findings, expected=np.where(is_better, expected, findings.expected))[~vouched]
