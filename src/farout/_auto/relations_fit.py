"""Fitting the relations that the search chose, and measuring the band around each."""

from dataclasses import replace

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints, column_runs
from farout._auto.bands import measure_bands
from farout._auto.partners import Partners
from farout._auto.recipes import Fitter, Recipe
from farout._auto.regression import regress
from farout._auto.relations import Relations
from farout._auto.terms import FittedTerm, GroupLevel
from farout._stats.data import ArrayData, count_true, present
from farout._stats.groups import Grouped
from farout._stats.levels import Levels
from farout._stats.normal import upper_score
from farout._stats.ordered import at_ranks, sort_columns
from farout._stats.tails import tail_limits


def fit_relations(fitter: Fitter, recipes: list[Recipe], chance: float) -> Relations | None:
    """On a sample without the cells that are out on their own. All the relations share `chance`."""
    relations, central = _unmeasured(fitter, recipes)
    if not (flagging := np.count_nonzero(np.isfinite(relations.slack))):
        return None
    relations = _with_bands(relations, fitter.rows, central)
    relations = _with_group_spreads(relations, fitter.rows, central)
    return _with_reach(relations, fitter.rows, central, chance / flagging)


def _unmeasured(fitter: Fitter, recipes: list[Recipe]) -> tuple[Relations, Bools]:
    """With a band of spread 1. Also, for each, the rows that set their own prediction."""
    first, central = 2 * fitter.features.width, np.zeros((len(recipes), fitter.rows.shape[1]), bool)
    terms: list[FittedTerm] = []
    partners = np.empty((len(recipes), tuning.MOST_PARTNERS), np.int64)
    for place, recipe in enumerate(recipes):
        used = list(recipe.partners)
        if recipe.size > len(used):
            fit = fitter.fit(recipe)
            used += range(first + len(terms), first + len(terms) + len(fit.terms))
            terms, central[place] = terms + fit.terms, fit.central
        partners[place], partners[place, : len(used)] = used[0], used
    some = fitter.thinned()
    values = np.vstack([some.values, *(term(some.rows, some.features).value for term in terms)])
    targets, sizes = np.array([(recipe.target, recipe.size) for recipe in recipes]).T
    fits, fitted = regress(values, Partners(targets, partners, sizes))
    # A relation with too few complete rows is left out, and its terms with it.
    kept = np.unique(fits.partners[fits.partners >= first])
    partners = np.where(fits.partners < first, fits.partners, first + np.searchsorted(kept, fits.partners))
    predictive = fits.spread <= np.sqrt(1 - tuning.ROUGH_FIT) * fits.spread[:, -1:]
    predictive[:, 0] = True
    ones = np.ones((len(fits.target), tuning.BAND_GRID))
    relations = Relations(
        fitter.features,
        [terms[partner - first] for partner in kept],
        fits.target,
        partners,
        fits.coefficients,
        widening=np.where(predictive, np.maximum(fits.spread**2 - fits.spread[:, :1] ** 2, 0), np.nan),
        span=ones[:, :2] * [-1e9, 1e9],
        bias=np.zeros_like(ones),
        spread=ones,
        reach=ones[:, :2],
        floor=ones[:, 0],
        partial_reach=ones[:, 0],
        bounds=ones[:, :2] * [-np.inf, np.inf],
        rounding=np.array([_rounding(fitter.rows[target % fitter.features.width]) for target in fits.target]),
        slack=np.array([recipe.slack for recipe in recipes])[fitted],
    )
    return relations, central[fitted]


def _rounding(values: Floats) -> float:
    """The spread that rounding adds. It is 0 where values seldom repeat, since it is then too small to matter."""
    levels = Levels.of(np.sort(values[~np.isnan(values)]))
    if len(levels.values) < 2 or len(levels.values) > tuning.ROUNDED_SHARE * levels.total:
        return 0.0
    return tuning.ROUNDING_SPREAD * float(np.quantile(np.diff(levels.values), 0.1, method="lower"))


def _with_bands(relations: Relations, rows: Block, central: Bools) -> Relations:
    """Measure how the residuals' centre and spread change along the prediction."""
    expected, residuals = np.empty((2, len(relations.target), rows.shape[1]))

    def fill(block: Block, start: int) -> None:
        found, own = relations.predict(block), slice(start, start + block.shape[1])
        expected[:, own], residuals[:, own] = found.expected, found.actual - found.expected
        residuals[:, own][found.partial] = np.nan

    # A few rows, and then a few relations, at a time, since a wide sample is large.
    ArrayData(rows).fold(fill, lambda _: None)
    residuals[central] = np.nan
    bands = (measure_bands(expected[run], residuals[run]) for run in column_runs(residuals.shape))
    span, bias, spread = map(np.concatenate, zip(*bands, strict=True))
    return replace(relations, span=span, bias=bias, spread=spread)


def _with_group_spreads(relations: Relations, rows: Block, central: Bools) -> Relations:
    """Let each group have a spread of its own, as far as its rows can show one."""
    if not any(isinstance(term, GroupLevel) for term in relations.terms):
        return relations
    residuals, is_partial = _standardised_residuals(relations, rows)
    sizes, terms = np.where(central | is_partial, np.nan, np.abs(residuals)), list(relations.terms)
    for place, (owner, term) in enumerate(zip(relations.owners, terms, strict=True)):
        if isinstance(term, GroupLevel):
            groups = term.places(rows)
            factors = _pooled_spreads(Grouped.of(sizes[owner], groups, len(term.keys) + 1))
            sizes[owner] /= factors[groups]
            terms[place] = replace(term, spread=term.spread * factors[:-1])
    return replace(relations, terms=terms)


def _pooled_spreads(residuals: Grouped) -> Floats:
    """Each group's spread as a multiple of the usual one: its own, mixed with the usual by how well each is known."""
    # Never the largest residual, which may be the error.
    count = np.maximum(residuals.sizes - 1, 0)
    own = np.nan_to_num(residuals.at((tuning.GROUP_SPREAD_QUANTILE * count).astype(np.int64)))
    if not (usual := own @ count / max(count.sum(), 1)):
        return np.ones(len(count))
    own /= usual
    # A spread from n rows has a relative variance of about 1 / n. Any more is a true difference between groups.
    between = ((own - 1) ** 2 @ count - np.count_nonzero(count)) / count.sum()
    borrowed = max(1 / max(between, 1e-6), tuning.LEAST_BORROWED_ROWS)
    pooled = np.maximum((count * own + borrowed) / (count + borrowed), tuning.LEAST_SPREAD_SHARE)
    # A spread that is poorly known may be far too small, so it errs on the wide side.
    return pooled * (1 + tuning.SPREAD_DOUBT / (count + borrowed))


def _with_reach(relations: Relations, bulk: Block, central: Bools, chance: float) -> Relations:
    """Settle how far from its prediction a value may lie."""
    residuals, is_partial = _standardised_residuals(relations, bulk)
    far = tuning.FAR_SPREADS + tuning.FAR_SPREADS_PER_LOG * np.log(bulk.shape[1])

    # Rows that lack a partner get a reach of their own, and are not judged at all if many of them are far.
    partial = sort_columns(np.where(is_partial, residuals, np.nan), in_place=True)
    partial_reach = np.fmax(_far_beyond_most(partial).max(axis=1), far)
    most_far = np.maximum(tuning.PARTIAL_BREAKS_SHARE * present(partial), tuning.FEW_BREAKS)
    relations.widening[count_true(partial > far) + count_true(partial < -far) > most_far, 1:] = np.nan
    # It is as large as the sample.
    del partial

    residuals[is_partial | central] = np.nan
    ordered = sort_columns(residuals, in_place=True)
    tails = tail_limits(ordered, chance)
    reach = np.column_stack([-tails.lower, tails.upper]).clip(
        _least_reach(relations, present(ordered), chance)[:, None]
    )
    # The few residuals that are plainly far count, whatever the tail rule says.
    cap = np.fmax(_far_beyond_most(ordered), far)
    floor = np.full(len(reach), tuning.LEAST_BREAK)
    relations = replace(relations, reach=np.minimum(reach, cap), floor=floor, partial_reach=partial_reach)

    breaks = ArrayData(bulk).fold(
        lambda block, _: count_true(relations.scores(relations.predict(block)) > 1), lambda parts: np.sum(parts, axis=0)
    )
    often_broken = breaks > np.maximum(tuning.COMMON_BREAKS_SHARE * present(ordered), tuning.COMMON_BREAKS)
    return replace(relations, floor=np.where(often_broken, tuning.LEAST_COMMON_BREAK, floor))


def _least_reach(relations: Relations, rows: Ints, chance: float) -> Floats:
    """A small group's level and spread are both uncertain, so its tails are never lighter than normal ones."""
    least = np.full(len(rows), float(tuning.LEAST_REACH))
    for owner, term in zip(relations.owners, relations.terms, strict=True):
        if isinstance(term, GroupLevel):
            least[owner] = max(least[owner], float(upper_score(chance / (2 * rows[owner]))))
    return least


def _standardised_residuals(relations: Relations, bulk: Block) -> tuple[Block, Bools]:
    """The residuals in spreads, and which of them were predicted without some partner."""
    residuals = np.empty((len(relations.target), bulk.shape[1]))
    is_partial = np.zeros(residuals.shape, bool)

    def fill(block: Block, start: int) -> None:
        found, rows = relations.predict(block), slice(start, start + block.shape[1])
        residuals[:, rows] = (found.actual - found.expected) / found.spread
        is_partial[:, rows][found.partial] = True

    ArrayData(bulk).fold(fill, lambda _: None)
    return residuals, is_partial


def _far_beyond_most(ordered: Block) -> Floats:
    """Some times the distances below and above 0 that only a few residuals exceed, shape (relations, 2)."""
    count = present(ordered)
    few: Ints = np.minimum(np.maximum(tuning.FEW_BREAKS_SHARE * count, tuning.FEW_BREAKS), count // 2).astype(np.int64)
    return at_ranks(ordered, np.column_stack([few, count - 1 - few])) * [-tuning.BEYOND_MOST, tuning.BEYOND_MOST]
