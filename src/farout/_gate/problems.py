"""The ways in which a table as a whole is unlike an earlier one. Each must be large, and far beyond chance."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Array, Floats
from farout._auto.codes import looks_like_code
from farout._batch import LabelColumn
from farout._io.cells.keys import NO_KEY
from farout._scanning.profile import SIZE_SHARES, ColumnProfile, Measured, Profile
from farout._wording import exact, listing, number, percent


class Problem(NamedTuple):
    kind: str
    column: str | None
    message: str


class Column(NamedTuple):
    """What else is known of one."""

    # The share of its cells that hold something, but no number in its unit.
    unreadable: float = 0.0
    # By what factor its values may grow or shrink. Infinite where their size means nothing.
    drift: float = math.inf
    # Where there are groups: the typical size that those of this table imply.
    size_in_groups: float = math.nan
    # A month or a year is constant in one table, and another in the next.
    moves_on: bool = False


def find_problems(then: Profile | None, now: Measured, columns: dict[str, Column], by: str) -> list[Problem]:
    """`columns` are those to look at. Without an earlier profile, only a column that has no value at all shows."""
    problems = []
    has_no_value = not any(len(values) for values in now.values.values())
    for name, about in columns.items():
        new, old = now.profile.columns.get(name), then.columns.get(name) if then else None
        if new is None:
            problems += [Problem("unreadable", name, f"{name} no longer holds numbers.")] * (about.unreadable == 1)
            continue
        lacking = new.empty + new.coded
        if old is None or then is None:
            problems += [_lacking(name, new, about)] if lacking > 1 - 1e-9 else []
        elif (has_no_value and name in now.values) or _has_taken_over(
            lacking, old.empty + old.coded, now.profile.rows, then.rows
        ):
            problems.append(_lacking(name, new, about))
        elif about.moves_on:
            continue
        elif old.labels and (labels := now.batch.labels.get(LabelColumn((name,)))):
            problems += _in_labels(name, old, then.rows, np.array(labels.names, object)[labels.codes])
        elif len(values := now.values.get(name, np.empty(0))):
            problems += list(_in_values(name, old, then.rows, values, about))[:1]
    if then and by and then.groups and (unseen := ~np.isin(now.groups, then.groups)).mean() > tuning.MOSTLY:
        groups = listing(sorted(set(now.groups[unseen])))
        problems.append(
            Problem(
                "unseen_groups",
                by,
                f"{percent(unseen.mean())} of the rows are in groups of {by} that are new: {groups}.",
            )
        )
    if then and _repeats(then, now.profile):
        problems.append(
            Problem("repeated_rows", None, f"{percent(now.profile.repeated)} of the rows repeat an earlier row.")
        )
    return problems


def _has_taken_over(share: float, usual: float, rows: int, usual_rows: int) -> bool:
    """Whether most rows now have what few had, by more than chance (Chernoff's bound)."""
    if share <= tuning.MOSTLY or share < usual + tuning.PROBLEM_GAIN:
        return False
    usual = max(usual, 0.5 / usual_rows)
    rest = (1 - share) * math.log((1 - share) / (1 - usual)) if share < 1 else 0
    return rows * (share * math.log(share / usual) + rest) > tuning.PROBLEM_EVIDENCE


def _lacking(name: str, new: ColumnProfile, about: Column) -> Problem:
    shares = {"empty": new.empty - about.unreadable, "unreadable": about.unreadable, "coded": new.coded}
    kind = max(shares, key=shares.__getitem__)
    what = {
        "empty": "are empty",
        "unreadable": "cannot be read, or are in another unit",
        "coded": 'stand for "missing"',
    }
    return Problem(kind, name, f"{percent(min(shares[kind], 1))} of the cells in {name} {what[kind]}.")


def _in_labels(name: str, old: ColumnProfile, old_rows: int, labels: Array) -> list[Problem]:
    """A few other labels are findings, if anything."""
    labels = labels[labels != NO_KEY]
    others = labels[~np.isin(labels, old.labels)]
    if not len(others) or not _has_taken_over(len(others) / len(labels), 0, len(labels), old_rows):
        return []
    was = f"{name} was always {listing(old.labels, last='or')}"
    return [Problem("new_values", name, f"{was}, and now mostly holds {listing(sorted(set(others)), 3)}.")]


def _in_values(name: str, old: ColumnProfile, old_rows: int, values: Floats, about: Column) -> Iterator[Problem]:
    levels, counts = np.unique(values, return_counts=True)
    commonest, share = float(levels[counts.argmax()]), counts.max() / len(values)
    usual_share = 1 - old.commonest_share if old.levels[1:] == [commonest] else old.commonest_share
    if len(values) > 1 and _has_taken_over(share, usual_share, len(values) - 1, old_rows):
        if looks_like_code(commonest) and commonest:
            yield Problem(
                "coded",
                name,
                f'{percent(share)} of the values in {name} are {exact(commonest)}, which may stand for "missing".',
            )
        elif share == 1:
            yield Problem("constant", name, f"{name} has gone constant, at {exact(commonest)}.")
    others, rarer = values[~np.isin(values, old.levels)], 1 - old.commonest_share
    # A count of rare events may well not have reached 2 so far.
    is_rare_count = (
        old.levels == [0, 1] and old_rows * rarer**2 < tuning.PROBLEM_EVIDENCE and np.isin(others, [2, 3]).all()
    )
    is_new = len(others) > (1 + rarer * len(values) / 2 if is_rare_count else 0)
    if old.levels and old_rows >= tuning.LEAST_ROWS_FOR_LEVELS and is_new:
        was = f"{name} was always {listing(map(exact, old.levels), last='or')}"
        yield Problem(
            "new_values", name, f"{was}, and now also holds {listing(map(exact, np.unique(others).tolist()), 3)}."
        )
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if old.sizes and len(sizes):
        size, usual = float(np.median(sizes)), old.sizes[len(old.sizes) // 2]
        below, above = np.searchsorted(old.sizes, size), np.searchsorted(old.sizes, size, "right")
        # Where the old sizes are tied, the new one takes the rank that is nearest to their middle.
        rank = (
            np.clip(0.5, SIZE_SHARES[below], SIZE_SHARES[above - 1])
            if above > below
            else np.interp(size, old.sizes, SIZE_SHARES)
        )
        evidence = 2 * (rank - 0.5) ** 2 / (1 / len(sizes) + 1 / old_rows)
        is_of_its_groups = 1 / about.drift < np.divide(size, about.size_in_groups) < about.drift
        if (
            max(size / usual, usual / size) > about.drift
            and not is_of_its_groups
            and evidence > tuning.PROBLEM_EVIDENCE
        ):
            typical = f"typically {number(size, 3)}, not {number(usual, 3)}"
            times = f"{number(size / usual, 2)} times as large as before ({typical})"
            yield Problem("scale", name, f"The values in {name} are {times}: another unit?")


def _repeats(then: Profile, now: Profile) -> bool:
    """A table that was sent twice over has half of its rows repeat."""
    by_chance = max(now.rows * then.alike, then.repeated)
    return now.rows >= tuning.LEAST_VALUES and now.repeated >= max(
        tuning.MOSTLY - 0.05, tuning.REPEAT_RATIO * by_chance
    )
