"""Which cell to blame when a row breaks a relation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints
from farout._auto.causes import with_digits_swapped
from farout._auto.relations import Prediction, Relations


@dataclass(frozen=True)
class Implied:
    """What the trusted cells of each row imply for every cell. Shape (columns, rows); NaN where they imply nothing."""

    expected: Block
    # A repair should land between these.
    low: Block
    high: Block
    limit: Block
    score: Block
    # The number of the relation that says so.
    relation: Block


def blame(relations: Relations, rows: Block, flagged: Bools, distances: Callable[[Floats, Ints], Floats]) -> Bools:
    """The cells to add to those already `flagged`, so that no relation among the others is broken.

    Each round hides each suspect in turn, and blames the one whose absence leaves the smallest residuals. With only
    two columns that is a tie, which goes to the cell that scores higher in its own column or looks like a slip.
    """
    trusted, blamed = np.where(flagged, np.nan, rows), np.zeros(rows.shape, bool)
    open_rows = np.arange(rows.shape[1])
    for _ in range(tuning.MOST_BLAMED):
        found = relations.predict(trusted[:, open_rows])
        scores = np.nan_to_num(relations.scores(found))
        has_hidden = (flagged | blamed)[:, open_rows].any(axis=0)
        scores[found.partial] /= np.where(has_hidden, tuning.SECOND_BLAME_SCORE, 1)[found.partial[1]]
        broken = scores > 1
        still = broken.any(axis=0)
        if not still.any():
            break
        residuals = np.nan_to_num(np.abs(found.actual - found.expected) / found.spread)[:, still]
        guilt = np.zeros((len(rows), still.sum()))
        guilt[relations.columns] = _guilt(relations, found, distances)[:, still]
        open_rows = open_rows[still]
        suspects, eligible = _suspects(relations, residuals, scores[:, still], len(rows))
        each = np.arange(len(open_rows))
        misfit = _misfit_without(relations, trusted[:, open_rows], suspects)
        misfit -= guilt[suspects, each]
        # An exact tie goes to the suspect with the larger residual.
        misfit -= 1e-3 * np.arange(len(suspects))[::-1, None]
        culprits = suspects[np.where(eligible, np.nan_to_num(misfit, nan=1e300), np.inf).argmin(axis=0), each]
        trusted[culprits, open_rows], blamed[culprits, open_rows] = np.nan, True
    return blamed


def _misfit_without(relations: Relations, rows: Block, suspects: Ints) -> Block:
    """The largest squared residual, in spreads, that each row keeps when each of its suspects is hidden."""
    trials = np.tile(rows, len(suspects))
    trials[suspects.ravel(), np.arange(suspects.size)] = np.nan
    after = relations.predict(trials)
    squares = np.fmax.reduce(((after.actual - after.expected) / after.spread) ** 2, axis=0, initial=0.0)
    return np.minimum(squares, np.finfo(np.float64).max).reshape(suspects.shape)


def _guilt(relations: Relations, found: Prediction, distances: Callable[[Floats, Ints], Floats]) -> Block:
    """What speaks against each cell besides its residual, in squared spreads.

    It is stranger in its column than its prediction would be, or it is that prediction but for a slip.
    """
    actual, expected = relations.restore(found.actual), relations.restore(found.expected)
    now, repaired = (tuning.LIMIT_SDS * distances(own, relations.columns[:, None]) for own in (actual, expected))
    slack = np.abs(relations.restore(found.expected + tuning.SLIP_SPREADS * found.spread) / expected - 1)
    slack += tuning.SLIP_ROUNDING
    power = np.rint(np.log10(np.abs(actual / expected)))
    slipped = (np.abs(np.abs(actual / expected) / 10**power - 1) < slack) & ((power != 0) != (actual * expected < 0))
    slipped |= (np.abs(with_digits_swapped(actual) / expected - 1) < slack).any(axis=0)
    # The tighter the prediction, the less likely that a slip fits it by luck.
    evidence = np.where(slipped, tuning.SLIP_EVIDENCE * np.maximum(-np.log(slack), 0), 0)
    return np.nan_to_num(now**2 - np.minimum(repaired, 2 * tuning.LIMIT_SDS) ** 2 + evidence)


def _suspects(relations: Relations, residuals: Block, scores: Block, width: int) -> tuple[Ints, Bools]:
    """The cells with the largest residuals among those that take part in a broken relation, shape (suspects, rows)."""
    broken = scores > 1
    involved = np.zeros((width, broken.shape[1]), bool)
    for relation in np.flatnonzero(broken.any(axis=1)):
        involved[relations.members[relation]] |= broken[relation]
    weight = np.where(involved[relations.columns] & (scores > tuning.SUSPECT_SCORE), residuals, -1)
    order = np.argsort(-weight, axis=0, kind="stable")[: tuning.SUSPECTS]
    eligible = broken | (weight >= tuning.SUSPECT_SHARE * weight.max(axis=0))
    return relations.columns[order], np.take_along_axis(eligible, order, axis=0)


def implied(relations: Relations | None, rows: Block, distrusted: Bools) -> Implied:
    cells = np.full((6, *rows.shape), np.nan)
    if relations is None:
        return Implied(*cells)
    actual = relations.features(rows, relations.target)
    found = relations.predict(np.where(distrusted, np.nan, rows))._replace(actual=actual)
    edge = found.expected + np.copysign(relations.allowance(found), actual - found.expected)
    slack = np.maximum(tuning.REPAIR_SPREADS * found.spread, tuning.LEAST_REPAIR_SDS)
    values = map(relations.restore, [found.expected, found.expected - slack, found.expected + slack, edge])
    scores, numbers = relations.scores(found), np.indices(actual.shape)[0]
    answers = np.array([*values, scores, numbers])
    cells[:, list(relations.own)] = answers[:, list(relations.own.values())]
    for second, column in enumerate(relations.columns.tolist()):
        # A second opinion speaks where the column's own relation cannot, or where it alone objects.
        if (own := relations.own[column]) != second:
            speaks = np.isnan(found.expected[own]) | ((scores[second] > 1) & ~(scores[own] > 1))
            cells[:, column, speaks] = answers[:, second, speaks]
    return Implied(*cells)
