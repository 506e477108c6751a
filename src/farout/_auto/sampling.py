"""The rows that `auto` learns from, with all that may be their context."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Floats, Ints
from farout._auto.surroundings import Surroundings
from farout._batch import Key, Nearby
from farout._checks.base import Training
from farout._stats.data import MOST_SAMPLE_CELLS, finite
from farout._stats.ordered import block_quantiles


def in_runs(rows: int, wanted: int) -> Ints:
    """Positions spread over a table, in short runs, so that rows which belong together are drawn together."""
    runs = wanted // tuning.RUN_ROWS
    if rows <= wanted:
        return np.arange(rows)
    edges = np.arange(runs + 1) * rows // runs
    starts = edges[:-1] + (np.random.default_rng(0).random(runs) * (np.diff(edges) - tuning.RUN_ROWS + 1))
    return (starts.astype(np.int64)[:, None] + np.arange(tuning.RUN_ROWS)).ravel()


def draw_rows(training: Training) -> tuple[Surroundings, Block]:
    """A sample with its codes and infinite cells missing, and what its lines are."""
    schema, table = training.schema, training.rows
    given: list[Key] = list(
        dict.fromkeys(filter(None, [schema.by, *schema.text, schema.time, *schema.grouping_numbers]))
    )
    width = len(schema.checked) + len(given)
    positions = in_runs(table.rows, max(min(tuning.AUTO_SAMPLE_ROWS, MOST_SAMPLE_CELLS // width), 1_000))
    batch = schema.without_codes(table.take([*schema.checked, *given], positions))
    # Where the user names the order of the rows, that of the file means nothing.
    if schema.time is None and (nearby := _nearby_keys(training, given)):
        given += nearby
        batch = schema.without_codes(table.take([*schema.checked, *given], positions))
    around = Surroundings.of(schema.checked, given, batch)
    return around, finite(around(batch))


def _nearby_keys(training: Training, given: list[Key]) -> list[Nearby]:
    """For the columns in which a row is clearly more like its neighbours than like any other."""
    schema, rows = training.schema, training.rows.rows
    if rows < tuning.LEAST_ORDERED_ROWS:
        return []
    start = max(rows - tuning.ORDER_ROWS, 0) // 2
    stretch = training.rows.take([*schema.checked, *given], np.arange(start, min(start + tuning.ORDER_ROWS, rows)))
    lines = finite(Surroundings.of(schema.checked, given, stretch)(schema.without_codes(stretch)))
    values, strides = lines[: len(schema.checked)], [1, *_strides(lines)]

    def usual_steps(block: Block, stride: int) -> Floats:
        return block_quantiles(np.abs(block[:, stride:] - block[:, :-stride]), [0.5, 0.75, 0.9]).sum(axis=0)

    steps = np.nan_to_num([usual_steps(values, stride) for stride in strides], nan=np.inf)
    is_smooth = steps.min(axis=0) < tuning.SMOOTH_STEPS * usual_steps(np.random.default_rng(0).permutation(values, 1), 1)
    return [
        Nearby((schema.checked[column],), strides[steps[:, column].argmin()] * offset)
        for column in np.flatnonzero(is_smooth)
        for offset in tuning.NEARBY_OFFSETS
    ]


def _strides(lines: Block) -> list[int]:
    """The distances at which most of a line's values come round again, as each country does once a year."""
    order = np.argsort(lines, axis=1, kind="stable")
    ordered = np.take_along_axis(lines, order, axis=1)
    gaps = np.sort(np.where(ordered[:, 1:] == ordered[:, :-1], np.diff(order), 0))
    usual = gaps[:, gaps.shape[1] // 2]
    regular = np.count_nonzero(gaps == usual[:, None], axis=1) > tuning.STRIDE_SHARE * gaps.shape[1]
    return np.unique(usual[regular & (usual > 1) & (usual * tuning.LEAST_ROUNDS < lines.shape[1])]).tolist()
