"""Fitting a pattern to each series of a table, and noting its lasting changes and long gaps."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.names import names_part_of_a_date
from farout._auto.time.events import level_changes
from farout._auto.time.explaining import time_text
from farout._auto.time.finding import Order
from farout._auto.time.pattern import Pattern, fit_pattern
from farout._auto.time.seasons import typical_size
from farout._auto.time.series import Series
from farout._checks.base import Training
from farout._engines.base import Engine, Rows
from farout._schema import Role
from farout._stats.running import line_through_neighbours, middle
from farout._wording import beside, listing

_SHOWN = 3


class _Fitted(NamedTuple):
    """For one group."""

    patterns: dict[int, Pattern]
    changes: list[str]
    gaps: list[str]
    # For the columns with memory: the sums of the products of their noise, and the rows behind each sum.
    shared_noise: Floats | float


def fit_series(training: Training, order: Order, alpha: float) -> tuple[Series, dict[int, set[int]]] | None:
    """Also, for each column, those that only drift with it. The check's `usual` is left for the caller to fill in."""
    assert isinstance(training.rows, Engine)
    (time, by), schema, table = order, training.schema, training.rows.along(*order)
    names = schema.checked
    measured = [at for at, name in enumerate(names) if schema.columns[name].role in (Role.MEASUREMENT, Role.COUNT)]
    measured = [at for at in measured if not names_part_of_a_date(names[at])]

    # Executors get this function, so it must not refer to the engine.
    cells = len(measured) * table.rows

    def fit_one(rows: Rows) -> _Fitted:
        # The latest rows are those most like the next ones.
        latest = np.arange(max(rows.rows - tuning.SERIES_FIT_ROWS, 0), rows.rows)
        batch = schema.without_codes(rows.take([*names, time], latest))
        times, block, patterns, changes = batch.dates[time], batch.numbers(names), {}, []
        noise = np.zeros(block.shape)
        # All the table's series share the chance of a false alarm.
        rivals = cells / len(latest) * tuning.SERIES_ALPHA / alpha
        for column in measured:
            known = np.isfinite(block[column]) & np.isfinite(times)
            if pattern := fit_pattern(times[known], block[column, known], rivals):
                patterns[column], left = pattern, pattern.apart(times[known], block[column, known])[0]
                if pattern.has_memory and len(measured) > 1:
                    noise[column, known] = _noise(pattern, times[known], left)
                for when, before, after in level_changes(pattern, times[known], left):
                    levels = f"from about {beside(before, after, 3)} to {beside(after, before, 3)}"
                    changes.append(f"{names[column]} {levels} at {time_text(when)}")
        has_noise = noise.any(axis=1)
        shared = np.array([noise @ noise.T, np.outer(has_noise, has_noise) * len(times)]) if has_noise.any() else 0.0
        return _Fitted(patterns, changes, _gaps(times), shared)

    def fit_groups(groups: list[Rows]) -> list[_Fitted]:
        """The first holds the noise of them all, since it takes memory in the square of the width."""
        found: list[_Fitted] = []
        shared: Floats | float = 0.0
        for fitted in map(fit_one, groups):
            shared = shared + fitted.shared_noise
            found.append(fitted._replace(shared_noise=0.0))
        return [*(first._replace(shared_noise=shared) for first in found[:1]), *found[1:]]

    found = table.each_group([*names, time], fit_groups) if by else {"": fit_one(table.in_order())}
    series = [(group, *own) for group, fitted in found.items() for own in fitted.patterns.items()]
    if not series:
        return None
    groups, columns, patterns = zip(*series, strict=True)
    check = Series(
        judges=names,
        given=(time, by) if by else (time,),
        groups=list(groups),
        columns=np.array(columns, np.int64),
        patterns=list(patterns),
        usual=np.empty(0),
        notes=_notes(found),
    )
    shared_noise = np.zeros((2, len(names), len(names)))
    for fitted in found.values():
        if np.ndim(fitted.shared_noise):
            shared_noise += fitted.shared_noise
    return check, _unrelated(shared_noise)


def _noise(pattern: Pattern, times: Floats, left: Floats) -> Floats:
    """What neighbours do not explain of what the seasons leave, with a variance of 1 and its extremes drawn in."""
    residuals = left - line_through_neighbours(times, left, pattern.step / 2)[0]
    bound = 3 * typical_size(residuals)
    residuals = residuals.clip(-bound, bound)
    return (residuals - residuals.mean()) / (residuals.std() or 1)


def _unrelated(shared_noise: Floats) -> dict[int, set[int]]:
    """Two columns that rise and fall together, but whose noise is their own, have only time in common."""
    products, rows = shared_noise
    least = np.maximum(tuning.LEAST_SHARED_NOISE, tuning.CHANCE_SHARED_NOISE / np.sqrt(rows))
    is_apart = (rows > 0) & (np.abs(products) < least * rows)
    return {column: set(np.flatnonzero(own).tolist()) for column, own in enumerate(is_apart) if own.any()}


def _gaps(times: Floats) -> list[str]:
    """Those far longer than the series' nights and weekends."""
    waits = np.diff(times := np.unique(times[np.isfinite(times)]))
    if len(waits) < tuning.LEAST_SERIES_ROWS:
        return []
    fourth_longest = np.partition(waits, -4)[-4]
    long = np.flatnonzero(waits > max(tuning.LONG_GAP_STEPS * middle(waits), tuning.LONG_GAP_RATIO * fourth_longest))
    return [f"{time_text(times[at])} and {time_text(times[at + 1])}" for at in long]


def _notes(found: dict[str, _Fitted]) -> list[str]:
    def placed(text: str, group: str) -> str:
        return f"{text} ({group})" if group else text

    changes = [placed(text, group) for group, fitted in found.items() for text in fitted.changes]
    gaps = [
        placed(f"between {text}", group) for group, fitted in found.items() if fitted.patterns for text in fitted.gaps
    ]
    notes = [f"The level changes for good: {listing(changes, _SHOWN)}. Left alone."] if changes else []
    return [*notes, f"There are no rows {listing(gaps, _SHOWN, 'or')}."] if gaps else notes
