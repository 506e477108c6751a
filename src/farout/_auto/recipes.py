"""Fitting one column to a given choice of terms, robustly, and measuring how well that predicts it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Bools, Floats, Ints
from farout._auto.features import Features
from farout._auto.sampling import in_runs
from farout._auto.terms import Curve, FittedTerm, GroupLevel, NearbyRows, group_keys
from farout._stats.groups import Grouped, group_means
from farout._stats.normal import MAD_TO_SD
from farout._stats.running import middle


class Recipe(NamedTuple):
    """What a feature is predicted from."""

    target: int
    partners: tuple[int, ...] = ()
    # The lines that make each grouping.
    groups: tuple[tuple[int, ...], ...] = ()
    # A line, and about how many rows lie between two knots.
    curves: tuple[tuple[int, int], ...] = ()
    # The lines of the target's neighbours, if they are used.
    nearby: tuple[int, ...] = ()
    # Times the usual reach. A second opinion has more, and a mere witness, which settles blame, has infinitely much.
    slack: float = 1.0

    @property
    def size(self) -> int:
        return len(self.partners) + len(self.groups) + len(self.curves) + bool(self.nearby)

    @property
    def parts(self) -> int:
        """As `size`, but a grouping by several lines counts double for each line after its first."""
        return self.size + sum(2 * (len(lines) - 1) for lines in self.groups)


class Fit(NamedTuple):
    recipe: Recipe
    terms: list[FittedTerm]
    residuals: Floats
    # The rows that are their group's median, and so say nothing about the spread.
    central: Bools
    # How many numbers were estimated.
    estimates: int


class Bins(NamedTuple):
    """Rows in groups. The last number is for the rows that are in none."""

    numbers: Ints
    # For each group: its key, or the median of the line that was cut up.
    keys: Floats

    @classmethod
    def of(cls, keys: Floats) -> "Bins":
        distinct, numbers = np.unique(keys, return_inverse=True)
        return cls(numbers, distinct[~np.isnan(distinct)])

    @property
    def amount(self) -> int:
        return len(self.keys) + 1


@dataclass(frozen=True)
class Fitter:
    """Some rows of a table, with what fitting them again and again can share."""

    rows: Block
    features: Features

    @cached_property
    def values(self) -> Block:
        return self.features(self.rows, np.arange(2 * self.features.width))

    @cached_property
    def _features(self) -> dict[int, Floats]:
        return {}

    def feature(self, number: int) -> Floats:
        """One line of `values`, without the memory for all of them."""
        if number not in self._features:
            self._features[number] = self.features(self.rows, np.array([number]))[0]
        return self._features[number]

    def thinned(self) -> "Fitter":
        """On as many of the rows as it takes to choose terms and measure slopes."""
        wanted = min(max(tuning.FIT_CELLS // self.features.width, tuning.LEAST_FIT_ROWS), tuning.MOST_FIT_ROWS)
        return Fitter(np.ascontiguousarray(self.rows[:, in_runs(self.rows.shape[1], wanted)]), self.features)

    @cached_property
    def _known(self) -> dict[object, Bins]:
        return {}

    def groups(self, lines: tuple[int, ...]) -> Bins:
        if lines not in self._known:
            self._known[lines] = Bins.of(group_keys(self.rows[list(lines)]))
        return self._known[lines]

    def stretches(self, line: int, size: int) -> Bins:
        """A line cut into stretches of at least `size` rows. Equal values stay together."""
        if (name := ("stretches", line, size)) not in self._known:
            distinct = self.groups((line,))
            counts = np.bincount(distinct.numbers, minlength=distinct.amount)[:-1]
            amount = min(max(counts.sum() // size, 1), tuning.MOST_KNOTS)
            middles = np.cumsum(counts) - counts / 2
            used, stretch = np.unique((middles * amount / counts.sum()).astype(np.int64), return_inverse=True)
            numbers = np.append(stretch, len(used))[distinct.numbers]
            self._known[name] = Bins(numbers, Grouped.of(self.rows[line], numbers, len(used)).medians())
        return self._known[name]

    def fit(self, recipe: Recipe) -> Fit:
        """Straight terms first, within the groups. Each group and curve then gets the median of what is left."""
        terms: list[FittedTerm] = [NearbyRows(np.array(recipe.nearby), recipe.target)] if recipe.nearby else []
        lines = np.vstack(
            [
                *map(self.feature, [recipe.target, *recipe.partners]),
                *(term(self.rows, self.features).value for term in terms),
            ]
        )
        groups = [self.groups(own) for own in recipe.groups]
        left = lines[0] - _slopes(lines, groups) @ lines[1:] if len(lines) > 1 else lines[0]
        left = left - _median(left)
        amount = len(groups) + len(recipe.curves)
        parts, central = np.zeros((amount, len(left))), np.zeros(len(left), bool)
        fitted: list[FittedTerm] = []
        for _ in range(tuning.BACKFITS if amount > 1 else 1):
            fitted, central[:] = [], False
            for place in range(amount):
                rest = left - np.nansum(np.delete(parts, place, axis=0), axis=0) if amount > 1 else left
                if place < len(groups):
                    term, parts[place] = _group_level(recipe.groups[place], groups[place], rest, central)
                    fitted.append(term)
                else:
                    line, size = recipe.curves[place - len(groups)]
                    fitted.append(curve := self._curve(line, self.stretches(line, size), rest, central))
                    parts[place] = np.interp(self.rows[line], curve.knots, curve.level, np.nan, np.nan)
        estimates = len(lines) + sum(len(term.level) for term in fitted if not isinstance(term, NearbyRows))
        return Fit(recipe, terms + fitted, left - parts.sum(axis=0), central, estimates)

    def _curve(self, line: int, bins: Bins, values: Floats, central: Bools) -> Curve:
        grouped = Grouped.of(values, bins.numbers, bins.amount)
        filled = np.flatnonzero(grouped.sizes[:-1] >= tuning.LEAST_KNOT_ROWS)
        knots, level = bins.keys[filled], grouped.medians()[filled]
        # Between knots the curve may bend, by about as much as it does at them.
        chords = level[:-2] + (level[2:] - level[:-2]) * (knots[1:-1] - knots[:-2]) / (knots[2:] - knots[:-2])
        # Where a number's values repeat, levels that zigzag are no curve but a memory of those very values.
        repeats = line < self.features.width and len(self.groups((line,)).keys) < tuning.MEMORY_SHARE * len(values)
        zigzags = np.abs(level[1:-1] - chords).sum() > tuning.MOST_BEND * np.abs(level - _median(level)).sum()
        if len(filled) < 2 or (repeats and zigzags and len(filled) > tuning.FEW_KNOTS):
            return Curve(np.array([line]), np.zeros(1), np.full(1, np.nan), np.zeros(1))
        central[grouped.rows_at(grouped.sizes // 2)[filled]] = True
        steps = np.abs(np.diff(level))
        roughness = np.concatenate([steps[:1], np.abs(level[1:-1] - chords), steps[-1:]])
        # It goes straight on to the ends of the data, ever more vaguely.
        ends = self.groups((line,)).keys[[0, -1]]
        beyond = (np.diff(level) / np.diff(knots))[[0, -1]] * (ends - knots[[0, -1]])
        return Curve(
            np.array([line]),
            np.insert(ends, 1, knots),
            np.insert(level[[0, -1]] + beyond, 1, level),
            np.insert(roughness[[0, -1]] + tuning.END_ROUGHNESS * np.abs(beyond), 1, roughness),
        )


def _group_level(lines: tuple[int, ...], bins: Bins, values: Floats, central: Bools) -> tuple[GroupLevel, Floats]:
    """And each row's level. Marks the rows that set it in `central`."""
    grouped = Grouped.of(values, bins.numbers, bins.amount)
    sizes, level = grouped.sizes, grouped.medians()
    lower, upper = grouped.rows_at((sizes - 1) // 2), grouped.rows_at(sizes // 2)
    # Of two values that disagree, an ordinary one is believed before a strange one. Otherwise both are in doubt.
    pairs, size = sizes == 2, np.abs(values)
    is_strange = size > tuning.STRANGE_SDS * MAD_TO_SD * _median(size)
    decided = pairs & (is_strange[lower] != is_strange[upper])
    lower[decided] = upper[decided] = np.where(is_strange[lower], upper, lower)[decided]
    level[decided] = values[lower[decided]]
    level[sizes < 2], level[-1] = np.nan, np.nan
    known = np.flatnonzero(~np.isnan(level))
    setting = known[(decided | ~pairs)[known]]
    central[lower[setting]] = central[upper[setting]] = True
    spread = np.select([decided[known], pairs[known]], [tuning.PAIR_SPREAD, tuning.PAIR_SPREAD / 2], 1.0)
    return GroupLevel(np.array(lines), bins.keys[known], level[known], spread), level[bins.numbers]


def _median(values: Floats) -> float:
    known = values[values == values]
    return middle(known) if len(known) else np.nan


def _slopes(lines: Block, groups: list[Bins]) -> Floats:
    """Of the first line on the others, within the groups, with little weight for the rows that do not fit."""
    complete = ~np.isnan(lines).any(axis=0)
    if np.count_nonzero(complete) < tuning.ROWS_PER_PARTNER * (len(lines) - 1):
        return np.full(len(lines) - 1, np.nan)
    values = np.ones((len(lines) + 1, np.count_nonzero(complete)))
    values[:-1] = lines[:, complete]
    for bins in groups:
        numbers = bins.numbers[complete]
        for line in values[:-1]:
            line -= group_means(line, numbers, bins.amount)[numbers]
    weighted, ridge = values[1:], 1e-9 * values.shape[1] * np.eye(len(lines))
    for _ in range(tuning.SOFT_ROUNDS):
        moments = weighted @ values.T
        slopes = np.linalg.solve(moments[:, 1:] + ridge + 1e-13 * np.diag(moments[:, 1:].diagonal()), moments[:, 0])
        residuals = np.abs(values[0] - slopes @ values[1:])
        weighted = values[1:] / (1 + (residuals / (tuning.CAUCHY_SDS * MAD_TO_SD * _median(residuals) + 1e-9)) ** 2)
    return slopes[:-1]
