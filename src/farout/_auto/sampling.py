"""The rows that `auto` learns from, with all that may be their context."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Floats, Ints
from farout._auto.surroundings import Surroundings
from farout._auto.terms import group_keys
from farout._batch import Batch, Key, Nearby
from farout._checks.base import Training
from farout._schema import Schema
from farout._stats.data import MOST_SAMPLE_CELLS, finite
from farout._stats.ordered import block_quantiles


def in_runs(rows: int, wanted: int, length: int = tuning.RUN_ROWS) -> Ints:
    """Positions spread over a table, in short runs, so that rows which belong together are drawn together."""
    if rows <= wanted:
        return np.arange(rows)
    runs = wanted // length
    edges = np.arange(runs + 1) * rows // runs
    starts = edges[:-1] + (np.random.default_rng(0).random(runs) * (np.diff(edges) - length + 1))
    return (starts.astype(np.int64)[:, None] + np.arange(length)).ravel()


class Sample(NamedTuple):
    around: Surroundings
    positions: Ints
    # With codes and infinite cells missing.
    rows: Block

    @classmethod
    def at(cls, training: Training, given: Sequence[Key], positions: Ints) -> "Sample":
        schema = training.schema
        batch = schema.without_codes(training.rows.take([*schema.checked, *given], positions))
        around = Surroundings.of(schema, given, batch)
        return cls(around, positions, finite(around(batch)))


def draw_sample(training: Training, followed: frozenset[int]) -> Sample:
    """`followed` has the columns that are judged as series, against their neighbours in time."""
    schema = training.schema
    keys: list[Key | None] = [schema.by, *schema.text, schema.time, *schema.grouping_numbers]
    given = [key for key in dict.fromkeys(keys) if key]
    # Where the user names the order of the rows, that of the file means nothing.
    if schema.time is None and not schema.is_thinned and len(followed) < len(schema.checked):
        given += [key for key in _nearby_keys(training, given) if schema.checked.index(key.columns[0]) not in followed]
    fitting = max(MOST_SAMPLE_CELLS // (len(schema.checked) + len(given)), tuning.LEAST_FIT_ROWS)
    return Sample.at(training, given, in_runs(training.rows.rows, min(tuning.AUTO_SAMPLE_ROWS, fitting)))


def with_small_groups(training: Training, sample: Sample, groupings: set[tuple[Key, ...]]) -> Sample | None:
    """With more rows of each group that the sample shows too little of. None if there is no such group."""
    around, schema, table = sample.around, training.schema, training.rows
    most, positions = max(MOST_SAMPLE_CELLS // len(sample.rows), tuning.LEAST_FIT_ROWS), sample.positions
    for grouping in groupings if len(positions) < table.rows else ():
        lines = [around.keys.index(key) for key in grouping]
        keys, sizes = np.unique(group_keys(sample.rows[lines]), return_counts=True)
        labels = [[] if line < len(around.judges) else around.labels[line - len(around.judges)] for line in lines]
        find = partial(
            _rows_of_other_groups, schema, Surroundings((), grouping, labels, []), keys[sizes >= tuning.GROUP_ROWS]
        )
        merge = partial(_few_of_each_group, most=most // len(groupings))
        positions = np.union1d(positions, merge([table.fold(grouping, find, merge)])[1])
    return Sample.at(training, around.given, positions) if len(positions) > len(sample.positions) else None


def _rows_of_other_groups(
    schema: Schema, grouping: Surroundings, known: Floats, batch: Batch, _: int
) -> tuple[Floats, Ints]:
    """Their groups' keys, and their positions."""
    keys = group_keys(grouping(schema.without_codes(batch)))
    wanted = np.isfinite(keys) & ~np.isin(keys, known)
    return keys[wanted], batch.rows[wanted]


def _few_of_each_group(parts: list[tuple[Floats, Ints]], most: int) -> tuple[Floats, Ints]:
    keys, positions = map(np.concatenate, zip(*parts, strict=True))
    # Multiples of an irrational number fall evenly, so this draws the same rows whatever the batches.
    groups = np.unique(keys, return_inverse=True)[1]
    order, sizes = np.argsort(groups + positions * np.pi % 1), np.bincount(groups)
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    kept = order[ranks < tuning.GROUP_ROWS][:most]
    return keys[kept], positions[kept]


def _nearby_keys(training: Training, given: list[Key]) -> list[Nearby]:
    """For the columns in which a row is clearly more like its neighbours than like any other."""
    if training.rows.rows < tuning.LEAST_ORDERED_ROWS:
        return []
    names, lines = training.schema.checked, _middle_rows(training, given)
    strides = [1, *_strides(lines)]
    roughness = _roughness(lines[: len(names)], strides)
    return [
        Nearby((names[column],), strides[roughness[:, column].argmin()] * offset)
        for column in np.flatnonzero(roughness.min(axis=0) < tuning.SMOOTH_STEPS)
        for offset in tuning.NEARBY_OFFSETS
    ]


def out_of_order(table: Training, keys: list[Nearby]) -> list[Nearby]:
    """Those of a model's keys whose column, in this table, is not like its neighbours."""
    if not keys or table.rows.rows < tuning.LEAST_ORDERED_ROWS:
        return keys
    values, unordered = _middle_rows(table, []), []
    for column, name in enumerate(table.schema.checked):
        if own := [key for key in keys if key.columns == (name,)]:
            stride = min(abs(key.offset) for key in own)
            is_smooth = stride < values.shape[1] and _roughness(values[[column]], [stride]) < tuning.SMOOTH_STEPS
            unordered += [] if is_smooth else own
    return unordered


def _middle_rows(training: Training, given: list[Key]) -> Block:
    rows = training.rows.rows
    start = max(rows - tuning.ORDER_ROWS, 0) // 2
    return Sample.at(training, given, np.arange(start, min(start + tuning.ORDER_ROWS, rows))).rows


def _roughness(values: Block, strides: list[int]) -> Floats:
    """The usual step between rows so far apart, over that between shuffled rows. Shape (strides, columns)."""

    def usual_steps(block: Block, stride: int) -> Floats:
        return block_quantiles(np.abs(block[:, stride:] - block[:, :-stride]), [0.5, 0.75, 0.9]).sum(axis=0)

    shuffled = usual_steps(np.random.default_rng(0).permutation(values, 1), 1)
    return np.nan_to_num([usual_steps(values, stride) / shuffled for stride in strides], nan=np.inf, posinf=np.inf)


def _strides(lines: Block) -> list[int]:
    """The distances at which most of a line's values come round again, as each country does once a year."""
    order = np.argsort(lines, axis=1, kind="stable")
    ordered = np.take_along_axis(lines, order, axis=1)
    gaps = np.sort(np.where(ordered[:, 1:] == ordered[:, :-1], np.diff(order), 0))
    usual = gaps[:, gaps.shape[1] // 2]
    regular = np.count_nonzero(gaps == usual[:, None], axis=1) > tuning.STRIDE_SHARE * gaps.shape[1]
    return np.unique(usual[regular & (usual > 1) & (usual * tuning.LEAST_ROUNDS < lines.shape[1])]).tolist()
