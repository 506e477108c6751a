"""Fitting the main check of `auto`: limits first, then the populations beyond them, then each column's context."""

from dataclasses import replace
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block
from farout._auto.blame import implied
from farout._auto.columns import fit_columns
from farout._auto.context import Context
from farout._auto.features import Features
from farout._auto.populations import far_groups, many_alike
from farout._auto.recipes import Bins, Fitter
from farout._auto.relations_fit import fit_relations
from farout._auto.sampling import Sample, draw_sample, with_small_groups
from farout._auto.search import Search, Unrelated
from farout._auto.surroundings import Surroundings
from farout._auto.terms import GroupLevel, are_exact
from farout._batch import DateColumn, LabelColumn, Nearby
from farout._checks.base import ColumnRule, Training
from farout._schema import AMOUNTS, Role, Schema
from farout._stats.ordered import sort_columns
from farout._wording import count, listing

_PREDICTED = (*AMOUNTS, Role.YEAR)


class InTime(NamedTuple):
    """What is known if the rows are series."""

    unrelated: Unrelated
    time: DateColumn | None = None
    # The columns that follow time. Their series may flag what a note on their values would call left alone.
    followed: frozenset[int] = frozenset()


def fit_context(training: Training, chance: float, in_time: InTime) -> Context:
    # A sample holds only its share of the rows that could raise a false alarm.
    sample, for_each_row = draw_sample(training, in_time.followed), chance / training.rows.rows
    context = _fit(sample, training.schema, for_each_row * len(sample.positions), in_time)
    # Only now is it known which groups matter, and a sample of a large table misses the small ones.
    if larger := with_small_groups(training, sample, context.groupings()):
        return _fit(larger, training.schema, for_each_row * len(larger.positions), in_time)
    return context


def _fit(sample: Sample, schema: Schema, chance: float, in_time: InTime) -> Context:
    (around, _, rows), names = sample, schema.checked
    for_relations = chance * tuning.RELATIONS_SHARE if len(rows) > 1 else 0
    roles, for_each = [schema.columns[name].role for name in names], (chance - for_relations) / len(names)
    columns = fit_columns(sort_columns(rows[: len(names)]), list(names), roles, for_each, in_time.followed)
    context = Context(
        judges=names,
        given=around.given,
        labels=around.labels,
        origins=around.origins,
        names_groups=False,
        columns=columns.rules,
        centre=columns.centre,
        usual=columns.usual,
        uninformative=columns.uninformative,
        population=np.full((2, len(names)), np.nan),
        relations=None,
        notes=columns.notes,
    )
    groupings = _grouping_lines(around, rows, schema)
    context, forced = _with_populations(context, rows, groupings, schema, for_each, in_time.followed)
    context = replace(context, notes=context.notes + _small_group_notes(sample, schema))
    outside = context.far_cells(rows)
    bulk, far_rows = np.where(outside, np.nan, context.informative(rows)), rows[:, outside.any(axis=0)]
    targets = np.flatnonzero([role in _PREDICTED or place in forced for place, role in enumerate(roles)])
    features = Features.of(sort_columns(bulk[: len(names)]))
    recipes = (
        _search(around, bulk, features, groupings, forced, schema, in_time).recipes(targets) if len(bulk) > 1 else []
    )
    if recipes:
        context = replace(context, relations=fit_relations(Fitter(bulk, features), recipes, for_relations))
    # Where groups explain two populations, nothing is left to advise.
    grouped = context.relations.grouped_columns() if context.relations else set()
    notes = [note for column, note in columns.mixtures.items() if column not in grouped | in_time.followed]
    return _without_unused(_widened(replace(context, notes=notes + context.notes), far_rows), rows)


def _small_group_notes(sample: Sample, schema: Schema) -> list[str]:
    """On the groups that the user named."""
    if schema.by is None:
        return []
    place = sample.around.given.index(schema.by)
    labels, codes = sample.around.labels[place], sample.rows[len(schema.checked) + place]
    sizes = np.bincount(codes[codes == codes].astype(np.int64), minlength=len(labels))
    notes = []
    if small := list(compress(labels, (sizes > 1) & (sizes < tuning.LEAST_VALUES))):
        few = f"{count(len(small), 'group')} with under {tuning.LEAST_VALUES} rows"
        notes.append(f"{few} borrowed a spread from the whole table: {listing(small)}.")
    if single := list(compress(labels, sizes == 1)):
        notes.append(f"{count(len(single), 'group')} of one row fell back to the whole table: {listing(single)}.")
    return notes


def _grouping_lines(around: Surroundings, rows: Block, schema: Schema) -> list[int]:
    """Those whose values repeat. Labels come first, so that of a name and its number the name is quoted."""
    lines = [line for line, key in enumerate(around.keys) if not isinstance(key, Nearby)]
    ordered = sort_columns(rows[lines], in_place=True)
    repeats = np.count_nonzero(ordered[:, 1:] == ordered[:, :-1], axis=1)
    levels = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
    # An amount repeats by chance, or because its whole row does. Only a few levels, as of a discount, make groups.
    is_amount = np.array([line < len(around.judges) and _role(around, line, schema) in AMOUNTS for line in lines])
    is_few = levels <= np.minimum(tuning.CATEGORY_LEVELS, repeats / tuning.ROWS_PER_AMOUNT)
    groups = (levels > 1) & (repeats >= tuning.GROUPED_SHARE * rows.shape[1]) & (is_few | ~is_amount)
    lines = list(compress(lines, groups & are_exact(ordered)))
    lines.sort(key=lambda line: (not isinstance(around.keys[line], LabelColumn), line < len(around.judges)))
    return lines[: tuning.MOST_GROUPINGS]


def _role(around: Surroundings, line: int, schema: Schema) -> Role:
    return schema.columns[around.judges[line]].role


def _with_populations(
    context: Context, rows: Block, groupings: list[int], schema: Schema, chance: float, quiet: frozenset[int]
) -> tuple[Context, dict[int, tuple[int, ...]]]:
    """Also, by column, the grouping that it must be judged within. A `quiet` column's population gets no note."""
    around, outside = context.surroundings, context.far_cells(rows)
    by = around.keys.index(schema.by) if schema.by else None
    forced: dict[int, tuple[int, ...]] = {} if by is None else dict.fromkeys(range(len(context.judges)), (by,))
    # A far value must not vouch for another.
    groups_of = cache(lambda line: Bins.of(np.where(outside[line], np.nan, rows[line])))
    rules, notes, population = list(context.columns), list(context.notes), context.population.copy()
    naming = [line for line in groupings if line >= len(rules) or _role(around, line, schema) not in AMOUNTS]
    for column in np.flatnonzero(np.count_nonzero(outside, axis=1) > 1).tolist():
        lines = [line for line in naming if line != column] if by is None else [by]
        bins = {line: groups_of(line) for line in lines}
        if found := far_groups(rows, column, rules[column], bins, around, by is not None):
            rules[column], forced[column] = found.rule, found.lines
            notes += [found.note] if by is None else []
        for side in (-1, 1):
            if found := many_alike(rows[column], context.judges[column], rules[column], side, chance):
                rules[column], population[:, column] = found.rule, found.span or population[:, column]
                notes += [] if column in quiet else [found.note]
    return replace(context, columns=rules, notes=notes, population=population, names_groups=bool(forced)), forced


def _search(
    around: Surroundings,
    bulk: Block,
    features: Features,
    groupings: list[int],
    forced: dict[int, tuple[int, ...]],
    schema: Schema,
    in_time: InTime,
) -> Search:
    fitter = Fitter(bulk, features).thinned()
    curves = [line for line, name in enumerate(around.judges) if schema.columns[name].role != Role.LEVELS]
    # What happens along the time of a series is left to the check on series.
    curves += [line for line, key in enumerate(around.keys) if isinstance(key, DateColumn) and key != in_time.time]
    curves = [line for line in curves if not np.isnan(fitter.rows[line]).all()]
    nearby: dict[int, tuple[int, ...]] = {}
    for line, key in enumerate(around.keys):
        if isinstance(key, Nearby):
            column = around.judges.index(key.columns[0])
            nearby[column] = (*nearby.get(column, ()), line)
    return Search(fitter, groupings, curves, nearby, forced, in_time.unrelated)


def _widened(context: Context, rows: Block) -> Context:
    """With limits that take in the far values which their context makes ordinary."""
    outside, width = context.far_cells(rows), len(context.judges)
    other = implied(context.relations, context.informative(rows), outside)
    values, low, high = rows[:width], other.low[:width], other.high[:width]
    tight = high - low < tuning.VOUCHING_WIDTH * np.abs(values - context.typical[:, None])
    vouched = outside[:width] & tight & (low <= values) & (values <= high)
    lows, highs = low.min(axis=1, where=vouched, initial=np.inf), high.max(axis=1, where=vouched, initial=-np.inf)
    ends = zip(context.columns, lows.tolist(), highs.tolist(), strict=True)
    rules: list[ColumnRule] = [
        rule._replace(lower=min(rule.lower, low), upper=max(rule.upper, high)) for rule, low, high in ends
    ]
    limits = np.array([(rule.lower, rule.upper) for rule in rules])
    return replace(context, columns=rules, relations=context.relations and context.relations.within(limits))


def _without_unused(context: Context, rows: Block) -> Context:
    """Given only what its relations read."""
    width, terms = len(context.judges), context.relations.terms if context.relations else []
    used = np.unique(np.concatenate([np.arange(width), *(term.lines for term in terms)]))
    terms = [replace(term, lines=np.searchsorted(used, term.lines)) for term in terms]
    kept = (used[width:] - width).tolist()
    return replace(
        context,
        given=tuple(context.given[place] for place in kept),
        labels=[_labels_in_use(context, width + place, rows) for place in kept],
        origins=[context.origins[line] for line in used],
        relations=context.relations and replace(context.relations, terms=terms),
    )


def _labels_in_use(context: Context, line: int, rows: Block) -> list[str]:
    """A label that no term knows keeps its place, under a name that no row can have, so that no model reveals it."""
    labels, terms = context.labels[line - len(context.judges)], context.relations.terms if context.relations else []
    used = np.zeros(len(labels), bool)
    for term in terms if labels else ():
        if isinstance(term, GroupLevel) and line in term.lines:
            used[rows[line, term.places(rows) < len(term.keys)].astype(np.int64)] = True
    return [label if is_used else "" for label, is_used in zip(labels, used, strict=True)]
