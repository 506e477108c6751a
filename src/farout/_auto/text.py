"""Choosing the checks on labels and dates."""

from farout._auto.date_order import fit_date_order
from farout._auto.dependencies_fit import fit_dependencies
from farout._auto.far_dates import count_days, fit_far_dates
from farout._auto.misspellings import fit_misspellings
from farout._batch import DateColumn, LabelColumn
from farout._checks.base import Check, Training


def fit_text(training: Training, alpha: float) -> list[Check]:
    """Of two findings on one cell the first check's stays, so the more telling checks come first."""
    return [*_fit_labels(training, alpha), *_fit_dates(training)]


def _fit_labels(training: Training, alpha: float) -> list[Check]:
    schema, rows = training.schema, training.rows
    free = [key for key in schema.text if isinstance(key, LabelColumn)]
    keys = [*free, schema.by] if schema.by and len(schema.by.columns) == 1 else free
    if not keys:
        return []
    misspellings = fit_misspellings(rows.label_counts(keys))
    return [check for check in (misspellings, fit_dependencies(training, keys, free, alpha)) if check]


def _fit_dates(training: Training) -> list[Check]:
    if not (keys := [key for key in training.schema.text if isinstance(key, DateColumn)]):
        return []
    days = count_days(training.rows, keys)
    far = [check for key in keys if (check := fit_far_dates(key, days[key]))]
    order = fit_date_order(training.rows, far, days)
    return [*far, order] if order else list(far)
