"""Findings and columns as records: the frames and the JSON that users get."""

import math
from typing import Any

import numpy as np
import polars as pl

from farout._arrays import Array
from farout._checks.base import ColumnRule
from farout._findings.findings import KIND_NAMES, Findings


def findings_frame(
    findings: Findings, reasons: Array, names: list[str], lines: pl.Series | None = None
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "row": findings.row,
            "line": pl.repeat(None, len(findings), dtype=pl.Int64, eager=True) if lines is None else lines,
            "kind": pl.Series(KIND_NAMES).gather(findings.kind.astype(np.uint32)),
            "column": pl.Series(names, dtype=pl.String).gather(findings.column),
            "value": pl.Series(findings.value, nan_to_null=True),
            "expected": pl.Series(findings.expected, nan_to_null=True),
            "score": findings.score,
            "reason": pl.Series(reasons.tolist(), dtype=pl.String),
        }
    )


def strict(value: Any) -> Any:
    """A value that strict JSON can hold."""
    if not isinstance(value, float):
        return value
    if math.isfinite(value):
        return float(value)
    return None if math.isnan(value) else "inf" if value > 0 else "-inf"


def strict_records(frame: pl.DataFrame) -> list[dict[str, Any]]:
    records = frame.to_dicts()
    for column in frame:
        for place in (~column.is_finite()).arg_true() if column.dtype.is_float() else ():
            records[place][column.name] = strict(records[place][column.name])
    return records


def column_record(name: str, rule: ColumnRule) -> dict[str, Any]:
    lower, upper = (float(limit) if math.isfinite(limit) else None for limit in (rule.lower, rule.upper))
    texts = {key: getattr(rule, key) or None for key in ("rule", "why", "skipped")}
    return {
        "name": name,
        "shape": rule.shape or None,
        "lower": lower,
        "upper": upper,
        "expected": strict(rule.expected),
        **texts,
    }
