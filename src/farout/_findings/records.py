"""Findings and columns as records: the frames and the JSON that users get."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from farout._arrays import Floats, Ints
from farout._batch import Batch
from farout._findings.findings import KIND_NAMES, Findings, Reasons
from farout._schema import Schema
from farout._wording import spoken

if TYPE_CHECKING:
    from farout._checks.base import ColumnRule


def names_of_columns(schema: Schema, columns: Ints) -> pl.Series:
    return pl.Series(schema.names, dtype=pl.String).gather(columns)


def from_zero(schema: Schema, columns: Ints, values: Floats) -> pl.Series:
    """Values of these columns as users know them, also where the column counts from an origin."""
    if schema.origins:
        values = values + np.array([column.origin for column in schema.columns.values()], np.float64)[columns]
    return pl.Series(values, nan_to_null=True)


def findings_frame(schema: Schema, batch: Batch, findings: Findings, reasons: Reasons) -> pl.DataFrame:
    """The batch holds one row for each finding."""
    columns = {
        "row": batch.rows,
        "kind": pl.Series(KIND_NAMES).gather(findings.kind.astype(np.uint32)),
        "column": names_of_columns(schema, findings.column),
        "value": from_zero(schema, findings.column, findings.value),
        "expected": from_zero(schema, findings.column, findings.expected),
        "score": findings.score,
        "reason": pl.Series(reasons.tolist(), dtype=pl.String),
    }
    if schema.by:
        codes, names = batch.labels[schema.by]
        columns["group"] = pl.Series(names, dtype=pl.String).gather(codes)
    return pl.DataFrame(columns)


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


def column_record(name: str, rule: "ColumnRule") -> dict[str, Any]:
    lower, upper = (float(limit) if math.isfinite(limit) else None for limit in (rule.lower, rule.upper))
    texts = {key: spoken(getattr(rule, key)) or None for key in ("rule", "why", "skipped")}
    return {
        "name": name,
        "shape": rule.shape or None,
        "lower": lower,
        "upper": upper,
        "expected": strict(rule.expected),
        **texts,
    }
