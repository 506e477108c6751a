"""Findings and columns as records: the frames and the JSON that users get."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from farout._arrays import Array, Floats, Ints, places_by_key
from farout._batch import Batch, DateColumn, LabelColumn
from farout._findings.findings import KIND_NAMES, Explained, Findings
from farout._io.cells.dates import date_text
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


def text_series(texts: Array | None, length: int) -> pl.Series:
    return pl.Series([None] * length if texts is None else texts.tolist(), dtype=pl.String)


def cell_texts(schema: Schema, batch: Batch, findings: Findings) -> Array:
    """The label or date of each finding, and None for a number. The batch holds one row for each finding."""
    texts = np.full(len(findings), None, object)
    on_text = np.flatnonzero(findings.on_text)
    for column, places in places_by_key(findings.column[on_text]):
        columns, rows = (schema.names[column],), on_text[places]
        if (labels := batch.labels.get(LabelColumn(columns))) is not None:
            texts[rows] = [labels.names[code] for code in labels.codes[rows].tolist()]
        elif (dates := batch.dates.get(DateColumn(columns))) is not None:
            texts[rows] = [None if math.isnan(seconds) else date_text(seconds) for seconds in dates[rows].tolist()]
    return texts


def _suggested(schema: Schema, explained: Explained) -> pl.Series:
    """A number without separators, or the expected label. A repair of a distance from an origin would mean nothing."""
    amount, columns = len(explained.findings), names_of_columns(schema, explained.findings.column)
    repairs = text_series(explained.suggested, amount).str.replace_all(",", "").replace("", None)
    return repairs.set(columns.is_in(list(schema.origins)), None).fill_null(
        text_series(explained.expected_text, amount)
    )


def findings_frame(schema: Schema, by: LabelColumn | None, batch: Batch, explained: Explained) -> pl.DataFrame:
    """The batch holds one row for each finding."""
    findings = explained.findings
    columns = {
        "row": batch.rows,
        "kind": pl.Series(KIND_NAMES).gather(findings.kind.astype(np.uint32)),
        "column": names_of_columns(schema, findings.column),
        "value": from_zero(schema, findings.column, findings.value),
        "expected": from_zero(schema, findings.column, findings.expected),
        "score": findings.score,
        "reason": text_series(explained.reasons, len(findings)),
        "text": text_series(cell_texts(schema, batch, findings), len(findings)),
        "expected_text": text_series(explained.expected_text, len(findings)),
        "given": text_series(explained.given, len(findings)),
        "suggested": _suggested(schema, explained),
    }
    if by:
        codes, names = batch.labels[by]
        columns["group"] = pl.Series(names, dtype=pl.String).gather(codes)
    return pl.DataFrame(columns)


def with_times(records: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Given each record's cells in the columns that make up the time, as the table spells them."""
    return records.with_columns(cells.select(time=pl.concat_str(pl.all().str.strip_chars(), separator=" ")))


def for_review(records: pl.DataFrame) -> pl.DataFrame:
    """With the columns that the user fills in."""
    return records.with_columns(decision=pl.lit(None, pl.String), new_value=pl.lit(None, pl.String))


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
