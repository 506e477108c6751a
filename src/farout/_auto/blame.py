"""Which cell to blame when a row breaks a relation."""

from dataclasses import dataclass

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Ints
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


def blame(relations: Relations, rows: Block, flagged: Bools, column_scores: Block) -> Bools:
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
        slipped = np.zeros((len(rows), still.sum()), bool)
        slipped[relations.columns] = _looks_slipped(relations, found)[:, still]
        open_rows, broken = open_rows[still], broken[:, still]
        suspects, eligible = _suspects(relations, residuals, broken, len(rows))
        each = np.arange(len(open_rows))
        misfit = _misfit_without(relations, trusted[:, open_rows], suspects)
        misfit -= (tuning.LIMIT_SDS * column_scores[suspects, open_rows]) ** 2
        misfit[slipped[suspects, each]] -= tuning.SLIP_EVIDENCE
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


def _looks_slipped(relations: Relations, found: Prediction) -> Bools:
    """Whether a value is its tight prediction but for the sign or a power of ten."""
    actual, expected = relations.restore(found.actual), relations.restore(found.expected)
    slack = np.abs(relations.restore(found.expected + tuning.SLIP_SPREADS * found.spread) / expected - 1)
    power = np.rint(np.log10(np.abs(actual / expected)))
    repaired = np.abs(actual / expected) / 10**power
    fits = (slack < tuning.SLIP_BAND) & (np.abs(repaired - 1) < slack + tuning.SLIP_ROUNDING)
    return fits & ((power != 0) != (actual * expected < 0))


def _suspects(relations: Relations, residuals: Block, broken: Bools, width: int) -> tuple[Ints, Bools]:
    """The cells with the largest residuals among those that take part in a broken relation, shape (suspects, rows)."""
    involved = np.zeros((width, broken.shape[1]), bool)
    for relation in np.flatnonzero(broken.any(axis=1)):
        involved[relations.members[relation]] |= broken[relation]
    weight = np.where(involved[relations.columns] & (broken | (residuals > tuning.SUSPECT_SPREADS)), residuals, -1)
    order = np.argsort(-weight, axis=0, kind="stable")[: tuning.SUSPECTS]
    eligible = broken | (weight >= tuning.SUSPECT_SHARE * weight.max(axis=0))
    return relations.columns[order], np.take_along_axis(eligible, order, axis=0)


def implied(relations: Relations | None, rows: Block, distrusted: Bools) -> Implied:
    cells = np.full((5, *rows.shape), np.nan)
    if relations is not None:
        actual = relations.features(rows, relations.target)
        found = relations.predict(np.where(distrusted, np.nan, rows))._replace(actual=actual)
        edge = found.expected + np.copysign(relations.allowance(found), actual - found.expected)
        slack = np.maximum(tuning.REPAIR_SPREADS * found.spread, tuning.LEAST_REPAIR_SDS)
        for place, values in enumerate([found.expected, found.expected - slack, found.expected + slack, edge]):
            cells[place, relations.columns] = relations.restore(values)
        cells[4, relations.columns] = relations.scores(found)
    return Implied(*cells)
