"""Which cell to blame when a row breaks a relation."""

from dataclasses import dataclass

import numpy as np

from farout.arrays import Block, Bools, Ints
from farout.stats.relations import Relations

_MOST_BLAMED = 6
_SUSPECTS = 4
# About how many standard deviations a column limit lies from the median.
_LIMIT_SDS = 4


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
    two columns that is a tie, which goes to the cell that is odder in its own column.
    """
    trusted, blamed = np.where(convicted, np.nan, rows), np.zeros(rows.shape, bool)
    open_rows = np.arange(rows.shape[1])
    for _ in range(_MOST_BLAMED):
        found = relations.predict(trusted[:, open_rows])
        broken = np.nan_to_num(relations.scores(found)) > 1
        still = broken.any(axis=0)
        if not still.any():
            break
        surprise = np.nan_to_num(np.abs(found.actual - found.expected) / found.spread)[:, still]
        open_rows, broken = open_rows[still], broken[:, still]
        suspects, eligible = _suspects(relations, surprise, broken, len(rows))
        unease = np.empty(suspects.shape)
        for place, columns in enumerate(suspects):
            trial = trusted[:, open_rows]
            trial[columns, np.arange(len(columns))] = np.nan
            after = relations.predict(trial)
            squares = np.nan_to_num(((after.actual - after.expected) / after.spread) ** 2)
            unease[place] = squares.max(axis=0) - (_LIMIT_SDS * oddness[columns, open_rows]) ** 2
        unease -= 1e-3 * np.arange(len(suspects))[::-1, None]
        culprits = suspects[
            np.where(eligible, np.nan_to_num(unease, nan=1e300), np.inf).argmin(axis=0), np.arange(len(open_rows))
        ]
        trusted[culprits, open_rows], blamed[culprits, open_rows] = np.nan, True
    return blamed


def _suspects(relations: Relations, surprise: Block, broken: Bools, width: int) -> tuple[Ints, Bools]:
    """The most surprising cells among those that take part in a broken relation, shape (suspects, rows)."""
    involved = np.zeros((width, broken.shape[1]), bool)
    relation, row = np.nonzero(broken)
    involved[np.column_stack([relations.target, relations.partners])[relation] % width, row[:, None]] = True
    weight = np.where(involved[relations.columns] & (broken | (surprise > 3)), surprise, -1)
    order = np.argsort(-weight, axis=0, kind="stable")[:_SUSPECTS]
    return relations.columns[order], np.take_along_axis(weight, order, axis=0) >= 0.5 * weight.max(axis=0)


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
