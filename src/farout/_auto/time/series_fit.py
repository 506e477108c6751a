"""Fitting a pattern to each series of a table."""

from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Floats
from farout._auto.names import names_part_of_a_date
from farout._auto.time.pattern import Pattern, fit_pattern
from farout._auto.time.seasons import typical_size
from farout._auto.time.series import Series
from farout._auto.time.stuck import stuck_rows
from farout._batch import Order
from farout._checks.base import Training
from farout._engines.base import Engine, Rows
from farout._schema import Role
from farout._stats.running import line_through_neighbours

_MEASURED = (Role.MEASUREMENT, Role.COUNT, Role.LEVELS)


class _Fitted(NamedTuple):
    """For one group."""

    patterns: dict[int, Pattern]
    # Whether a series without memory stands still for a while, which only its order in time shows.
    is_stuck: bool
    # For the columns with memory: the sums of the products of their noise, and the rows behind each sum.
    shared_noise: Floats | float


def fit_series(training: Training, order: Order, alpha: float) -> tuple[Series, dict[int, set[int]]] | None:
    """Also, for each column, those that only drift with it. The check's `usual` is left for the caller to fill in."""
    assert isinstance(training.rows, Engine)
    (time, by), schema, table = order, training.schema, training.rows.along(*order)
    names = schema.checked
    measured = [at for at, name in enumerate(names) if schema.columns[name].role in _MEASURED]
    measured = [at for at in measured if not names_part_of_a_date(names[at])]

    # Executors get this function, so it must not refer to the engine.
    cells = len(measured) * table.rows

    def fit_one(rows: Rows) -> _Fitted:
        # The latest rows are those most like the next ones.
        latest = np.arange(max(rows.rows - tuning.SERIES_FIT_ROWS, 0), rows.rows)
        batch = schema.without_codes(rows.take([*names, time], latest))
        times, block, patterns = batch.dates[time], batch.numbers(names), {}
        noise, is_stuck = np.zeros(block.shape), False
        # All the table's series share the chance of a false alarm.
        rivals = cells / len(latest) * tuning.SERIES_ALPHA / alpha
        for column in measured:
            known = np.isfinite(block[column]) & np.isfinite(times)
            if (
                schema.columns[names[column]].role == Role.LEVELS
                and len(np.unique(block[column, known])) < tuning.LEAST_SERIES_LEVELS
            ):
                continue
            if pattern := fit_pattern(times[known], block[column, known], rivals):
                patterns[column] = pattern
                is_stuck |= not pattern.has_memory and bool(stuck_rows(block[column, known]).any())
                if pattern.has_memory and len(measured) > 1:
                    noise[column, known] = _noise(pattern, times[known], block[column, known])
        has_noise = noise.any(axis=1)
        shared = np.array([noise @ noise.T, np.outer(has_noise, has_noise) * len(times)]) if has_noise.any() else 0.0
        return _Fitted(patterns, is_stuck, shared)

    def fit_groups(groups: list[Rows]) -> list[_Fitted]:
        """The first holds the noise of them all, since it takes memory in the square of the width."""
        found: list[_Fitted] = []
        shared: Floats | float = 0.0
        for fitted in map(fit_one, groups):
            shared = shared + fitted.shared_noise
            found.append(fitted._replace(shared_noise=0.0))
        return [*(first._replace(shared_noise=shared) for first in found[:1]), *found[1:]]

    found = table.each_group([*names, time], fit_groups, singly=True) if by else {"": fit_one(table.in_order())}
    series = [(group, *own) for group, fitted in found.items() for own in fitted.patterns.items()]
    # A table is not taken for series merely because it has a row for each date.
    if not series or not (schema.time or _most_have_memory(series) or any(own.is_stuck for own in found.values())):
        return None
    groups, columns, patterns = zip(*series, strict=True)
    check = Series(
        judges=names,
        given=(time, by) if by else (time,),
        groups=list(groups),
        columns=np.array(columns, np.int64),
        patterns=list(patterns),
        usual=np.empty(0),
    )
    shared_noise = np.zeros((2, len(names), len(names)))
    for fitted in found.values():
        if np.ndim(fitted.shared_noise):
            shared_noise += fitted.shared_noise
    return check, _unrelated(shared_noise)


def _most_have_memory(series: list[tuple[str, int, Pattern]]) -> bool:
    """Of the series of some column."""
    columns, has_memory = np.array([(column, pattern.has_memory) for _, column, pattern in series]).T
    return bool((2 * np.bincount(columns, has_memory) > np.bincount(columns)).any())


def _noise(pattern: Pattern, times: Floats, values: Floats) -> Floats:
    """What neighbours do not explain of what the seasons leave, with a variance of 1 and its extremes drawn in."""
    left = pattern.apart(times, values).left
    residuals = left - line_through_neighbours(times, left, pattern.step / 2)[0]
    bound = 3 * typical_size(residuals)
    residuals = residuals.clip(-bound, bound)
    return (residuals - residuals.mean()) / (residuals.std() or 1)


def _unrelated(shared_noise: Floats) -> dict[int, set[int]]:
    """Two columns that rise and fall together, but whose noise is their own, have only time in common."""
    products, rows = shared_noise
    least = np.maximum(tuning.LEAST_SHARED_NOISE, tuning.CHANCE_SHARED_NOISE / np.sqrt(rows))
    is_apart = (rows > 0) & (np.abs(products) < least * rows)
    # Two factors of one product need share no noise, but each shares some with the product.
    shares = ((rows > 0) & ~is_apart).astype(np.float32)
    is_apart &= shares @ shares == 0
    return {column: set(np.flatnonzero(own).tolist()) for column, own in enumerate(is_apart) if own.any()}
