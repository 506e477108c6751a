"""Finding the columns that fix a label: screened on a sample, then counted over every row."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Array, Bools, Floats, Ints
from farout._auto.dependencies import Dependencies, exception_number
from farout._auto.sampling import in_runs
from farout._auto.terms import are_exact
from farout._batch import Batch, LabelColumn
from farout._checks.base import Training
from farout._io.cells.keys import NO_KEY, code_of_missing
from farout._schema import Role, Schema

Source = str | LabelColumn
Pair = tuple[Source, LabelColumn]


class _Counts(NamedTuple):
    """How many rows have each pair of a source's and a target's value, sorted by those."""

    keys: Floats
    labels: Ints
    rows: Ints


class _Dependency(NamedTuple):
    """As in `Dependencies`, for one pair of columns."""

    keys: Floats
    usual: Ints
    rows: Ints
    exception_entries: Ints
    exception_labels: Ints


def fit_dependencies(
    training: Training, labels: list[LabelColumn], judged: list[LabelColumn], alpha: float
) -> Dependencies | None:
    """Any of `labels` may fix one of `judged`, and so may a column of whole numbers."""
    schema, rows = training.schema, training.rows
    numbers = [
        name
        for name, column in schema.columns.items()
        if column.role not in (Role.LABEL, Role.DATE, Role.OTHER) and name not in schema.id
    ]
    if not judged or len(labels) + len(numbers) < 2:
        return None
    most = tuning.MOST_SCREENED_COLUMNS
    keys: list[Source] = [*labels[:most], *numbers[: tuning.MOST_SCREENED_NUMBERS]]
    sample = schema.without_codes(rows.take(keys, in_runs(rows.rows, tuning.SCREEN_ROWS, tuning.SCREEN_RUN_ROWS)))
    pairs, tried = _screened(sample, keys, judged[:most])
    if not pairs:
        return None
    counts = _count_pairs(training, pairs, {key: code_of_missing(own.names) for key, own in sample.labels.items()})
    # Unrelated columns agree so well with a chance of about exp(-differences), which all pairs share.
    least_differences = np.log(tried / alpha)
    found = {pair: own for pair, own in zip(pairs, counts, strict=True) if own and len(own.rows)}
    held = {pair: kept for pair, own in found.items() if (kept := _dependency(own, least_differences))}
    return _check(schema, sample, held, judged) if held else None


def _screened(sample: Batch, sources: list[Source], targets: list[LabelColumn]) -> tuple[list[Pair], int]:
    """The likeliest pairs, and how many were tried. It asks how often two rows with one key differ in a label."""
    # Neighbouring rows are alike for other reasons.
    sample = sample[np.random.default_rng(0).permutation(len(sample))]
    gaps = {key: code_of_missing(own.names) for key, own in sample.labels.items()}
    codes = np.array([np.where(sample.labels[key].codes == gaps[key], -1, sample.labels[key].codes) for key in targets])
    codes, found, tried = codes.astype(np.int32), [], 0
    usable = ((source, _values(sample, source, gaps)) for source in sources)
    whole = ((source, values) for source, values in usable if not (values % 1 > 0).any() and are_exact(values[None]))
    for source, values in islice(whole, 2 * tuning.MOST_SCREENED_COLUMNS):
        order = np.argsort(values, kind="stable")
        alike = np.flatnonzero(values[order[1:]] == values[order[:-1]])
        first, second = codes[:, order[alike]], codes[:, order[alike + 1]]
        within = _differences(first, second)
        at_random = _differences(first, second[:, np.random.default_rng(0).permutation(len(alike))])
        tried += len(targets)
        # One wrong row differs from two others.
        passed = (within - 2 <= tuning.SCREEN_RATIO * at_random) & (at_random > within + 2)
        for place in np.flatnonzero(passed).tolist():
            if targets[place] != source:
                found.append(((within[place] + 2) / at_random[place], (source, targets[place])))
    found.sort(key=lambda own: own[0])
    return [pair for _, pair in found[: tuning.MOST_DEPENDENCIES]], tried


def _differences(first: Array, second: Array) -> Ints:
    return np.count_nonzero((first != second) & (first >= 0) & (second >= 0), axis=1)


def _values(batch: Batch, key: Source, gaps: dict[LabelColumn, int]) -> Floats:
    if isinstance(key, str):
        return batch.numbers((key,))[0]
    return np.where(batch.labels[key].codes == gaps[key], np.nan, batch.labels[key].codes)


def _count_pairs(training: Training, pairs: list[Pair], gaps: dict[LabelColumn, int]) -> list[_Counts | None]:
    """None for a pair with too many distinct values."""
    schema = training.schema

    def summarise(batch: Batch, _: int) -> list[_Counts | None]:
        batch, counts = schema.without_codes(batch), list[_Counts | None]()
        sources = {key: _numbered(batch, key, gaps) for key in {source for source, _ in pairs}}
        for source, target in pairs:
            (keys, places), (codes, names) = sources[source], batch.labels[target]
            both, rows = _tally(places * len(names) + codes, len(keys) * len(names))
            own = _Counts(keys[both // len(names)], both % len(names), rows)
            known = np.isfinite(own.keys) & (own.labels != gaps[target])
            counts.append(_added([_Counts._make(part[known] for part in own)]))
        return counts

    keys = list(dict.fromkeys(key for pair in pairs for key in pair))
    return training.rows.fold(keys, summarise, lambda parts: [_added(list(own)) for own in zip(*parts, strict=True)])


def _numbered(batch: Batch, key: Source, gaps: dict[LabelColumn, int]) -> tuple[Floats, Ints]:
    """Values, ascending but for NaN, and each row's place among them."""
    if isinstance(key, str):
        return np.unique(batch.numbers((key,))[0], return_inverse=True)
    values = np.arange(len(batch.labels[key].names), dtype=np.float64)
    return np.where(values == gaps[key], np.nan, values), batch.labels[key].codes


def _tally(numbers: Ints, bound: int) -> tuple[Ints, Ints]:
    if bound > len(numbers):
        return np.unique(numbers, return_counts=True)
    rows = np.bincount(numbers)
    return np.flatnonzero(rows), rows[rows > 0]


def _added(parts: list[_Counts | None]) -> _Counts | None:
    if any(part is None for part in parts):
        return None
    keys, labels, rows = map(np.concatenate, zip(*filter(None, parts), strict=True))
    if len(parts) > 1 and len(rows):
        order = np.lexsort([labels, keys])
        keys, labels = keys[order], labels[order]
        firsts = np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]) | (labels[1:] != labels[:-1])))
        keys, labels, rows = keys[firsts], labels[firsts], np.add.reduceat(rows[order], firsts)
    return _Counts(keys, labels, rows) if len(rows) <= tuning.MOST_VALUE_PAIRS else None


def _dependency(counts: _Counts, least_differences: float) -> _Dependency | None:
    order = np.lexsort([-counts.rows, counts.keys])
    keys, labels, rows = (own[order] for own in counts)
    is_usual = np.append(True, keys[1:] != keys[:-1])
    group = np.cumsum(is_usual) - 1
    sizes, agreeing = np.bincount(group, rows), rows[is_usual]
    # A key's first row agrees with itself, so only the others are evidence.
    evidence, breaks = sizes - 1, sizes - agreeing
    by_label = np.bincount(labels, rows * (evidence / sizes)[group])

    def holds(chosen: Bools, differences: float) -> bool:
        """For these keys, given how many of their rows would differ if the two columns were unrelated."""
        broken = breaks[chosen].sum()
        is_rare = broken <= max(1, tuning.MOST_BREAKS_SHARE * evidence[chosen].sum())
        return bool(is_rare and differences >= least_differences + tuning.LEAST_LIFT * broken)

    kept = agreeing >= tuning.LEAST_AGREEING
    if not holds(sizes > 0, by_label.sum() - by_label.max()):
        # It may still hold for some keys: those who do not work have no employer.
        differences = evidence * (1 - by_label[labels[is_usual]] / by_label.sum())
        kept = (breaks <= 1) & (differences >= tuning.FIRM_DIFFERENCES)
        if sizes[kept].sum() < tuning.FIRM_SHARE * sizes.sum() or not holds(kept, differences[kept].sum()):
            return None
    is_slip = (rows == 1) | ((tuning.REPEATED_BREAK_RATIO * rows**2 <= agreeing[group]) & (rows < tuning.ALIKE_ROWS))
    if not kept.any():
        return None
    exceptions = ~is_usual & ~is_slip & kept[group]
    entries = (np.cumsum(kept) - 1)[group[exceptions]]
    return _Dependency(keys[is_usual][kept], labels[is_usual][kept], agreeing[kept], entries, labels[exceptions])


def _full_size(rows: Ints) -> int:
    sizes, keys = np.unique(rows, return_counts=True)
    return int(sizes[keys.argmax()]) if keys.max() >= max(tuning.PANEL_KEYS, tuning.PANEL_SHARE * len(rows)) else 0


def _is_identifier(schema: Schema, key: Source) -> bool:
    return isinstance(key, str) and schema.columns[key].role == Role.ID


def _check(schema: Schema, sample: Batch, held: dict[Pair, _Dependency], judged: list[LabelColumn]) -> Dependencies:
    given = list(dict.fromkeys(key for pair in held for key in pair))
    starts = np.cumsum([0, *(len(own.keys) for own in held.values())])
    exceptions = [
        exception_number(start + own.exception_entries, own.exception_labels)
        for own, start in zip(held.values(), starts, strict=False)
    ]
    # A missing label keeps its place in the list, under a name that no row can have.
    labels = [
        [] if isinstance(key, str) else [name if name != NO_KEY else "" for name in sample.labels[key].names]
        for key in given
    ]
    return Dependencies(
        judges=tuple(str(key) for key in given if key in judged or _is_identifier(schema, key)),
        given=tuple(given),
        labels=labels,
        origins=[schema.columns[key].origin if isinstance(key, str) else 0 for key in given],
        pairs=np.array([[given.index(key) for key in pair] for pair in held], np.int64),
        starts=starts,
        full=np.array([_full_size(own.rows) for own in held.values()], np.int64),
        keys=np.concatenate([own.keys for own in held.values()]),
        usual=np.concatenate([own.usual for own in held.values()]).astype(np.int64),
        rows=np.concatenate([own.rows for own in held.values()]).astype(np.int64),
        exceptions=np.sort(np.concatenate(exceptions)),
    )
