"""The rows that `auto` learns from, with all that may be their context."""

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Ints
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
    if schema.time is None and (smooth := _smooth_columns(finite(batch.numbers(schema.checked)), schema.checked)):
        given += [Nearby((name,), offset) for name in smooth for offset in tuning.NEARBY_OFFSETS]
        batch = schema.without_codes(table.take([*schema.checked, *given], positions))
    around = Surroundings.of(schema.checked, given, batch)
    return around, finite(around(batch))


def _smooth_columns(sample: Block, names: tuple[str, ...]) -> list[str]:
    """Those in which a row is clearly more like the next than like any other."""
    sample = sample[:, in_runs(sample.shape[1], tuning.LEAST_FIT_ROWS)]
    if sample.shape[1] < tuning.LEAST_ORDERED_ROWS:
        return []
    shuffled = np.random.default_rng(0).permutation(sample, axis=1)
    near, apart = (block_quantiles(np.abs(np.diff(own)), [0.5, 0.75]).sum(axis=0) for own in (sample, shuffled))
    return [name for name, is_smooth in zip(names, near < tuning.SMOOTH_STEPS * apart, strict=True) if is_smooth]
