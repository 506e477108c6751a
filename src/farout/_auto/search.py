"""Finding each column's context: terms join its prediction one at a time, for as long as each clearly improves it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from farout import _tuning as tuning
from farout._arrays import Block, Floats, Ints
from farout._auto.partners import choose_partners
from farout._auto.recipes import Bins, Fit, Fitter, Recipe
from farout._stats.running import drawn_in

# By column, the others that must not predict it.
Unrelated: TypeAlias = Mapping[int, set[int]]


@dataclass(frozen=True)
class _Step:
    """A fit, with the residuals that it leaves. Where it cannot predict, those of the step before stand."""

    recipe: Recipe
    residuals: Floats
    # Their sizes, with the largest drawn in.
    sizes: Floats
    # About the mean size of a residual on new rows.
    loss: float


@dataclass(frozen=True)
class Search:
    fitter: Fitter
    # The lines that may group the rows, and those that a curve may follow.
    grouping_lines: list[int]
    curve_lines: list[int]
    # By column: the lines of its neighbours, and a grouping that it must be judged within.
    nearby: Mapping[int, tuple[int, ...]]
    forced: Mapping[int, tuple[int, ...]]
    unrelated: Unrelated
    uses_partners: bool = True

    def recipes(self, columns: Ints) -> list[Recipe]:
        """For those of the columns that have a context."""
        width, values = self.fitter.features.width, self.fitter.values
        # Columns that matter only together, such as the parts of a total, would not be found one at a time.
        teams: dict[int, tuple[int, ...]] = {}
        for start in (0, width) if width > 1 else ():
            for target, partners, amount in zip(*choose_partners(values[start : start + width], columns), strict=True):
                barred = self.unrelated.get(target, ())
                teams[start + target] = tuple(start + own for own in partners[:amount].tolist() if own not in barred)
        found = [step for column in columns.tolist() if (step := self._best(column, teams)).recipe.size]
        return [*self._second_opinions(found), *(step.recipe for step in found)]

    def _second_opinions(self, found: list[_Step]) -> Iterator[Recipe]:
        """From groups and neighbours alone, for the columns that are predicted from other numbers.

        When two columns disagree, it takes a witness that is neither of them to tell which is wrong. And a total that
        was computed from a wrong price agrees with it, so in an identity the second opinion may flag a cell too.
        """
        width = self.fitter.features.width
        given = [line for line in self.grouping_lines if line >= width]
        alone = replace(self, grouping_lines=given, curve_lines=[], uses_partners=False)
        for step in found if given or self.nearby else ():
            recipe, column = step.recipe, step.recipe.target % width
            if recipe.partners or recipe.curves:
                second = alone._best(column, {})
                is_identity = step.loss < tuning.IDENTITY_LOSS and second.loss < tuning.TELLING_LOSS
                if second.recipe.size:
                    yield second.recipe._replace(slack=tuning.SECOND_OPINION_SLACK if is_identity else np.inf)
                    recipe = second.recipe
            # Next year's rows of a panel come without their neighbours.
            if recipe.nearby and given and (last := replace(alone, nearby={})._best(column, {}).recipe).size:
                yield last._replace(slack=np.inf)

    def _best(self, column: int, teams: dict[int, tuple[int, ...]]) -> _Step:
        features, groups = self.fitter.features, (self.forced[column],) if column in self.forced else ()
        if np.count_nonzero(~np.isnan(self.fitter.values[column])) < tuning.LEAST_RELATION_ROWS:
            return _Step(Recipe(column), np.empty(0), np.empty(0), np.inf)
        scales = [column, features.width + column] if features.is_log(np.array(features.width + column)) else [column]
        steps = [self._grown(Recipe(target, groups=groups), teams.get(target, ())) for target in scales]
        # A curve that comes early can hide an exact relation among straight terms and groups.
        curved = [step.recipe.target for step in steps if step.recipe.curves]
        steps += [self._straight._grown(Recipe(target, groups=groups), teams.get(target, ())) for target in curved]
        return min(steps, key=self._loss_in_units)

    @cached_property
    def _straight(self) -> "Search":
        return replace(self, curve_lines=[])

    def _grown(self, start: Recipe, team: tuple[int, ...]) -> _Step:
        """The partners of `team` may join all at once, as the first move."""
        step = self._step(self.fitter.fit(Recipe(start.target)), None)
        step = self._step(self.fitter.fit(start), step) if start.size else step
        first_moves = [start._replace(partners=team[: tuning.MOST_PARTNERS - start.size])] if team else []
        while step.recipe.size < tuning.MOST_PARTNERS and step.loss >= tuning.EXACT_LOSS:
            tried = (self._step(self.fitter.fit(move), step) for move in [*self._moves(step), *first_moves])
            best = min(tried, key=lambda own: own.loss * tuning.TERM_COST**own.recipe.parts, default=step)
            if not best.loss < (1 - self._least_gain(step)) * step.loss:
                break
            step, first_moves = best, []
        return step

    @staticmethod
    def _least_gain(step: _Step) -> float:
        gain = tuning.LEAST_TERM_GAIN if step.recipe.size else tuning.LEAST_FIRST_GAIN
        return gain + tuning.CHANCE_TERM_GAIN / np.count_nonzero(~np.isnan(step.residuals))

    def _loss_in_units(self, step: _Step) -> float:
        """The log of the loss in the column's own units, which makes the two scales comparable."""
        features, target = self.fitter.features, step.recipe.target
        loss = np.log(max(step.loss, tuning.EXACT_LOSS) * features.scaling.scale[target])
        if target < features.width:
            return float(loss)
        column = target - features.width
        sizes = np.abs(self.fitter.rows[column]) + features.shift[column]
        return float(loss + np.nanmean(np.log(sizes)) - tuning.LOG_PREFERENCE)

    @staticmethod
    def _step(fit: Fit, before: _Step | None) -> _Step:
        unknown, residuals, sizes = np.isnan(fit.residuals), fit.residuals, np.abs(fit.residuals)
        if not unknown.all():
            sizes[~unknown] = drawn_in(sizes[~unknown], tuning.LOSS_QUANTILE)
        if before is not None:
            residuals, sizes = np.where(unknown, before.residuals, residuals), np.where(unknown, before.sizes, sizes)
        known = sizes[sizes == sizes]
        # Each estimate was fitted to these very rows, and flatters the loss.
        loss = float(known.mean() + tuning.EXACT_LOSS / 2) * (1 + 2 * fit.estimates / len(known))
        return _Step(fit.recipe, residuals, sizes, loss)

    def _moves(self, step: _Step) -> Iterator[Recipe]:
        """The recipes with one more term that a quick look finds promising."""
        recipe, width = step.recipe, self.fitter.features.width
        column, left = recipe.target % width, _tamed(step.residuals[None])[0]
        if column in self.nearby and not recipe.nearby:
            yield recipe._replace(nearby=self.nearby[column])
        first = recipe.target - column
        strength = self._strength(left, recipe) if self.uses_partners else np.empty(0)
        closest = np.argsort(-strength, kind="stable")[: tuning.CURVE_CANDIDATES].tolist()
        for partner in closest[: tuning.TRIED_PARTNERS]:
            if strength[partner] > tuning.PROMISING_GAIN:
                yield recipe._replace(partners=(*recipe.partners, first + partner))

        moves: list[tuple[Recipe, Bins]] = []
        used = {column, *self.unrelated.get(column, ()), *(line for lines in recipe.groups for line in lines)}
        free = [line for line in self.grouping_lines if line not in used]
        moves += [(recipe._replace(groups=(*recipe.groups, (line,))), self.fitter.groups((line,))) for line in free]
        if recipe.groups:
            *others, last = recipe.groups
            for finer in ((*last, line) for line in free[: tuning.FINER_CANDIDATES]):
                moves.append((recipe._replace(groups=(*others, finer)), self.fitter.groups(finer)))
        used |= {line for line, _ in recipe.curves}
        for line in self.curve_lines:
            if line not in used and (line in closest or line >= width):
                for size in {tuning.FINE_KNOT_ROWS, int(np.sqrt(len(left))) + tuning.FINE_KNOT_ROWS}:
                    curves = (*recipe.curves, (line, size))
                    moves.append((recipe._replace(curves=curves), self.fitter.stretches(line, size)))
        known = ~np.isnan(step.residuals)
        gains = np.array([_gain_of_means(left[known], bins.numbers[known], bins.amount) for _, bins in moves])
        promising = [
            moves[place][0] for place in np.argsort(-gains, kind="stable") if gains[place] > tuning.PROMISING_GAIN
        ]
        # Curves can mimic groups, and must not crowd them out.
        yield from [move for move in promising if move.curves == recipe.curves][: tuning.TRIED_GROUPINGS]
        yield from [move for move in promising if move.curves != recipe.curves][: tuning.TRIED_GROUPINGS]

    @cached_property
    def _tamed_values(self) -> Block:
        return _tamed(self.fitter.values)

    def _strength(self, left: Floats, recipe: Recipe) -> Floats:
        """For each column, about the share of the residuals' variance that it would add to the partners so far."""
        width = self.fitter.features.width
        first = recipe.target // width * width
        values = self._tamed_values[first : first + width]
        new = np.ones(width)
        if recipe.partners:
            basis = np.linalg.qr(self._tamed_values[list(recipe.partners)].T)[0]
            new -= ((values @ basis) ** 2).sum(axis=1)
        strength = (values @ left) ** 2 / np.maximum(new, 1e-3)
        strength[[feature - first for feature in (recipe.target, *recipe.partners)]] = -1
        strength[list(self.unrelated.get(recipe.target - first, ()))] = -1
        return strength


def _tamed(block: Block) -> Block:
    """Lines with their extremes drawn in, a mean of 0, a length of 1, and 0 for what is missing."""
    ordered, count = np.sort(block), np.count_nonzero(block == block, axis=1)
    trimmed, each = (tuning.TAMED_SHARE * count).astype(np.int64), np.arange(len(block))
    block = block.clip(ordered[each, trimmed, None], ordered[each, count - 1 - trimmed, None])
    block = np.nan_to_num(block - np.nansum(block, axis=1, keepdims=True) / count[:, None])
    return block / np.maximum(np.linalg.norm(block, axis=1, keepdims=True), 1e-300)


def _gain_of_means(values: Floats, groups: Ints, amount: int) -> float:
    """The share of the variance of values of length 1 that their groups' means explain, beyond chance."""
    sizes, sums = np.bincount(groups, minlength=amount)[:-1], np.bincount(groups, values, amount)[:-1]
    shared = sizes > 1
    explained = (sums[shared] ** 2 / sizes[shared]).sum()
    return float(1 - (1 - explained) * (1 + 2 * np.count_nonzero(shared) / len(values)))
