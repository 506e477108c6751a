"""Which cell to blame when a row breaks a relation."""

from dataclasses import dataclass

import numpy as np

from farout._arrays import Block, Bools, Ints
from farout._auto.relations import Prediction, Relations

_MOST_BLAMED = 6
_SUSPECTS = 4
# About how many standard deviations a column limit lies from the median.
_LIMIT_SDS = 4
# In squared standard deviations: what it is worth that a cell is off by just a sign or a power of ten.
_SLIP_EVIDENCE = 25


@dataclass(frozen=True)
class Implied:
    """What the trusted cells of each row imply for every cell. Shape (columns, rows); NaN where they imply nothing."""

    expected: Block
    # Two and a half spreads either way: a repair should land between these.
    low: Block
    high: Block
    limit: Block
    score: Block


def blame(relations: Relations, rows: Block, convicted: Bools, oddness: Block) -> Bools:
    """The cells to add to those already `convicted`, so that no relation among the others is broken.

    Each round hides each suspect in turn, and blames the one whose absence leaves the rest most at ease. With only
    two columns that is a tie, which goes to the cell that is odder in its own column or looks like a slip.
    """
    trusted, blamed = np.where(convicted, np.nan, rows), np.zeros(rows.shape, bool)
    open_rows = np.arange(rows.shape[1])
    for _ in range(_MOST_BLAMED):
        found = relations.predict(trusted[:, open_rows])
        scores = np.nan_to_num(relations.scores(found))
        # What is left after hiding a cell predicts less well than it claims, so a second culprit needs more proof.
        scores[found.partial] /= np.where((convicted | blamed)[:, open_rows].any(axis=0), 3, 1)[found.partial[1]]
        broken = scores > 1
        still = broken.any(axis=0)
        if not still.any():
            break
        surprise = np.nan_to_num(np.abs(found.actual - found.expected) / found.spread)[:, still]
        slipped = np.zeros((len(rows), still.sum()), bool)
        slipped[relations.columns] = _looks_slipped(relations, found)[:, still]
        open_rows, broken = open_rows[still], broken[:, still]
        suspects, eligible = _suspects(relations, surprise, broken, len(rows))
        each = np.arange(len(open_rows))
        unease = _unease_without(relations, trusted[:, open_rows], suspects)
        unease -= (_LIMIT_SDS * oddness[suspects, open_rows]) ** 2
        unease -= _SLIP_EVIDENCE * slipped[suspects, each]
        unease -= 1e-3 * np.arange(len(suspects))[::-1, None]
        culprits = suspects[np.where(eligible, np.nan_to_num(unease, nan=1e300), np.inf).argmin(axis=0), each]
        trusted[culprits, open_rows], blamed[culprits, open_rows] = np.nan, True
    return blamed


def _unease_without(relations: Relations, rows: Block, suspects: Ints) -> Block:
    """The largest squared residual, in spreads, that each row keeps when each of its suspects is hidden."""
    trials = np.tile(rows, len(suspects))
    trials[suspects.ravel(), np.arange(suspects.size)] = np.nan
    after = relations.predict(trials)
    squares = np.fmax.reduce(((after.actual - after.expected) / after.spread) ** 2, axis=0, initial=0.0)
    return np.minimum(squares, np.finfo(np.float64).max).reshape(suspects.shape)


def _looks_slipped(relations: Relations, found: Prediction) -> Bools:
    """Whether a value is its tight prediction but for the sign or a power of ten."""
    actual, expected = relations.restore(found.actual), relations.restore(found.expected)
    slack = np.abs(relations.restore(found.expected + 3 * found.spread) / expected - 1)
    power = np.rint(np.log10(np.abs(actual / expected)))
    repaired = np.abs(actual / expected) / 10**power
    return (slack < 0.1) & (np.abs(repaired - 1) < slack + 1e-3) & ((power != 0) != (actual * expected < 0))


def _suspects(relations: Relations, surprise: Block, broken: Bools, width: int) -> tuple[Ints, Bools]:
    """The most surprising cells among those that take part in a broken relation, shape (suspects, rows)."""
    involved = np.zeros((width, broken.shape[1]), bool)
    relation, row = np.nonzero(broken)
    involved[np.column_stack([relations.target, relations.partners])[relation] % width, row[:, None]] = True
    weight = np.where(involved[relations.columns] & (broken | (surprise > 3)), surprise, -1)
    order = np.argsort(-weight, axis=0, kind="stable")[:_SUSPECTS]
    return relations.columns[order], np.take_along_axis(broken | (weight >= 0.5 * weight.max(axis=0)), order, axis=0)


def implied(relations: Relations | None, rows: Block, distrusted: Bools) -> Implied:
    cells = np.full((5, *rows.shape), np.nan)
    if relations is not None:
        actual = relations.features(rows, relations.target)
        found = relations.predict(np.where(distrusted, np.nan, rows))._replace(actual=actual)
        edge = found.expected + np.copysign(relations.allowance(found), actual - found.expected)
        slack = np.maximum(2.5 * found.spread, 0.05)
        for place, values in enumerate([found.expected, found.expected - slack, found.expected + slack, edge]):
            cells[place, relations.columns] = relations.restore(values)
        cells[4, relations.columns] = relations.scores(found)
    return Implied(*cells)
