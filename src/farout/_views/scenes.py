"""The charts of a result."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from farout._arrays import Block, Floats, Ints
from farout._auto import AutoFit
from farout._checks.rows import RowFit
from farout._errors import FaroutError
from farout._findings.findings import Findings, Kind
from farout._io.cells.numbers import looks_numeric
from farout._io.loading.store import GROUP, TIME
from farout._scanning.fitting import Codes
from farout._scanning.options import column_names
from farout._scanning.scan import worst
from farout._stats.data import Data
from farout._stats.ellipsoid import Ellipsoid
from farout._views.chart import Axis, Chart, time_ticks
from farout._views.panels import column_panels, histogram
from farout._views.profile import SAMPLE_ROWS, Profile, profiles, view
from farout._wording import number
from farout.result import Result

MOST_MARKED = 400
_SERIES_ROWS = 100_000
_SERIES_GROUPS = 4
_GRID = 120


def _axis(label: str, values: Floats, *landmarks: Floats | list[float]) -> Axis:
    return view(label, np.sort(values[np.isfinite(values)]), np.concatenate([[], *landmarks]))


class Scenes:
    """Columns are positions among the result's fitted columns."""

    def __init__(self, result: Result) -> None:
        self.result, self.judge, self.names = result, result.judge, result.fitted.checked
        # With groups there is no one boundary to draw.
        self.fit = None if result.fitted.groups else result.fitted.whole

    def place(self, column: str) -> int:
        name = column_names([column], self.result.table.source)[0]
        if name not in self.names:
            raise FaroutError(
                f"Column {name!r} was skipped ({self.result.rules[name].skipped}), so there is nothing to draw."
            )
        return self.names.index(name)

    @cached_property
    def ranked(self) -> list[int]:
        """The checked columns, those with the worst findings first."""
        named = [
            *self.result.worst(50)["column"],
            *np.array(self.names)[self.result.tally.by_column[: len(self.names)] > 0],
        ]
        return [self.names.index(name) for name in dict.fromkeys([*named, *self.result.checked, *self.names])]

    def limits(self, column: int) -> list[float]:
        rule = self.result.rules[self.names[column]]
        return [rule.lower, rule.upper]

    def _landmarks(self, column: int) -> list[float]:
        """Where the boundary crosses a column, if that is known."""
        if isinstance(self.fit, RowFit) and self.fit.reach is not None:
            return (self.fit.median[column] + self.fit.reach[:, column] * [-1, 1]).tolist()
        return self.limits(column)

    def _findings(self, *columns: int) -> Findings:
        """The worst of those on these columns or on whole rows."""
        found = self.result.tally.findings
        return worst(found[np.isin(found.column, columns) | (found.kind == Kind.ROW)], MOST_MARKED)

    def _rows(self, rows: Ints) -> Block:
        return self.judge.checked(self.result.rows_at(self.judge.keys, rows))

    def flagged_values(self, column: int) -> Floats:
        found = self._findings(column)
        return (
            self.result.rows_at([self.names[column]], found.row)[0] if (found.kind == Kind.ROW).any() else found.value
        )

    @cached_property
    def _sample(self) -> Block:
        """Unflagged rows, as the judge reads them."""
        positions = self.result.engine.data(self.judge.keys).sample_positions(SAMPLE_ROWS)
        block = self.result.engine.take(self.judge.keys, positions)
        return np.delete(block, self.judge.find(block, positions).row, axis=1)

    def profiles(self, columns: list[int]) -> list[Profile]:
        """Of the values that were judged, so without the codes."""
        return self._profiles(self.result.fitted.checked_coding.hidden(self.result.data()), columns)

    def before_and_after(self, column: int, action: str) -> tuple[Profile, Profile]:
        """Of the column as it is and as `clean` would write it, codes included, on the same axes."""
        before = self._profiles(self.result.data(), [column])
        return before[0], self._profiles(self.result.data(action), [column], before)[0]

    def _profiles(self, data: Data, columns: list[int], like: list[Profile] | None = None) -> list[Profile]:
        names, limits = [self.names[c] for c in columns], [self.limits(c) for c in columns]
        return profiles(data.pick(np.array(columns)), names, limits, like)

    def panels(self, column: int, profile: Profile, *, marked: bool = True) -> list[Chart]:
        return column_panels(profile, self.limits(column), self.flagged_values(column) if marked else np.empty(0))

    def scatter(self, y: int, x: int, like: Chart | None = None) -> Chart:
        bulk, own = self.judge.checked(self._sample), self._findings(x, y).flagged_rows()
        others = np.setdiff1d(worst(self.result.tally.findings, MOST_MARKED).row, own)
        marked, ghosts = self._rows(own), self._rows(others)
        axes = (
            (like.x, like.y)
            if like
            else (_axis(self.names[c], np.hstack([bulk[c], marked[c]]), self._landmarks(c)) for c in (x, y))
        )
        chart = Chart("", *axes)
        chart.points("bulk", bulk[x], bulk[y])
        self._boundary(chart, y, x)
        chart.points("ghost", ghosts[x], ghosts[y], "flagged in another column")
        chart.points("flag", marked[x], marked[y], "flagged")
        return chart

    def _boundary(self, chart: Chart, y: int, x: int) -> None:
        fit = self.fit
        if isinstance(fit, RowFit) and isinstance(shape := fit.detector, Ellipsoid):
            variances, axes = np.linalg.eigh(shape.covariance[np.ix_([x, y], [x, y])])
            turn = np.linspace(0, 2 * np.pi, _GRID)
            circle = np.array([np.cos(turn), np.sin(turn)])
            outline = shape.mean[[x, y], None] + fit.cut_off * axes * np.sqrt(variances.clip(0)) @ circle
            across, up = outline * shape.scaling.scale[[x, y], None] + shape.scaling.centre[[x, y], None]
            chart.add("line", "limit", across, up, "cut-off" + ", seen from these two columns" * (len(self.names) > 2))
        elif isinstance(fit, RowFit):
            from contourpy import contour_generator

            grid = np.meshgrid(*(np.linspace(axis.low, axis.high, _GRID) for axis in (chart.x, chart.y)))
            block = np.repeat(fit.median[:, None], _GRID**2, axis=1)
            block[x], block[y] = grid[0].ravel(), grid[1].ravel()
            for line in contour_generator(grid[0], grid[1], fit.scores(block).reshape(_GRID, _GRID)).lines(fit.cut_off):
                chart.add(
                    "line",
                    "limit",
                    np.asarray(line)[:, 0],
                    np.asarray(line)[:, 1],
                    "cut-off" + ", other columns at their medians" * (len(self.names) > 2),
                )
        elif fit is not None:
            chart.rule("x", *self.limits(x))
            chart.rule("y", *self.limits(y))
            if isinstance(fit, AutoFit):
                self._band(chart, fit, y, x)

    def _band(self, chart: Chart, fit: AutoFit, y: int, x: int) -> None:
        """The band that one of the two columns alone sets for the other."""
        for target, partner, axis in ((y, x, chart.x), (x, y, chart.y)):
            if fit.relations is None or target not in fit.relations.columns:
                continue
            block = np.full((len(self.names), _GRID), np.nan)
            block[partner] = np.linspace(
                max(axis.low, self.limits(partner)[0]), min(axis.high, self.limits(partner)[1]), _GRID
            )
            _, low, high = fit.relations.band(block)[:, fit.relations.columns == target][:, 0]
            if not np.isnan(low).all():
                outline = np.hstack([block[partner], block[partner, ::-1]]), np.hstack([low, high[::-1]])
                chart.add("area", "limit", *(outline if target == y else outline[::-1]), "the relation's band")
                return

    def broken_relations(self) -> list[int]:
        found = self.result.tally.findings
        columns, counts = np.unique(found.column[found.kind == Kind.RELATION], return_counts=True)
        return (
            columns[np.argsort(-counts, kind="stable")].tolist()
            if isinstance(self.result.fitted.whole, AutoFit)
            else []
        )

    def relation(self, column: int) -> Chart:
        """A column against what the others imply for it. Unlike a band over one partner, this is the very test."""
        found, name = self._findings(column), self.names[column]
        found = found[found.kind == Kind.RELATION]
        # Flagged rows come last, so that the band reaches as far as they do.
        block = np.hstack([self._sample, self.result.rows_at(self.judge.keys, found.row)])
        values, bands = self.judge.checked(block).copy(), np.full((3, block.shape[1]), np.nan)
        for fit, rows in self.judge.by_fit(block):
            if isinstance(fit, AutoFit) and fit.relations is not None and column in fit.relations.columns:
                values[:, rows] = fit.active(values[:, rows])
                own = fit.relations.columns.tolist().index(column)
                bands[:, rows] = fit.relations.band(values[:, rows], partial=False)[:, own]
        known, plain = ~np.isnan(bands[0] + values[column]), slice(self._sample.shape[1])
        if not known.any() and not len(found):
            raise FaroutError(f"No other column predicts {name!r}. Name a second column with --against.")
        up = _axis(name, values[column], found.value, found.expected)
        partners = (
            ", ".join(self.names[p] for p in self.fit.partners(column))
            if isinstance(self.fit, AutoFit)
            else "other columns"
        )
        chart = Chart(
            f"{name} against {partners}",
            replace(_axis(name, bands[0], found.expected), label=f"{name} as they imply it"),
            up,
        )
        if self.fit is not None and known.sum() > 10:
            parts = np.array_split(bands[:, known][:, np.argsort(bands[0, known])], min(known.sum() // 5, 25), axis=1)
            picks = [parts[0][:, 0], *(np.median(part, axis=1) for part in parts), parts[-1][:, -1]]
            middle, low, high = np.array(picks).T
            chart.add(
                "area", "limit", np.hstack([middle, middle[::-1]]), np.hstack([low, high[::-1]]), "the relation's band"
            )
        chart.add("line", "guide", [up.low, up.high], [up.low, up.high])
        chart.points("bulk", bands[0, plain], values[column, plain])
        chart.points("flag", found.expected, found.value, "flagged")
        return chart

    def scores(self) -> Chart:
        judge, cut_off = self.judge, [self.fit.cut_off] if self.fit else []
        data = self.result.engine.data(judge.keys).derive_by_row(lambda block, rows: judge(block, rows).scores[None], 1)
        found = worst(self.result.tally.findings, MOST_MARKED)
        profile = profiles(data, ["score"], [cut_off])[0]
        if cut_off and not profile.axis.holds(np.array(cut_off)).all() and np.isfinite(cut_off[0]):
            axis = Axis.over("score", min(profile.axis.low, cut_off[0]), max(profile.axis.high, 1.1 * cut_off[0]))
            wider = replace(profile, axis=axis, edges=np.linspace(axis.low, axis.high, 51))
            (profile,) = profiles(data, [], [], [wider])
        # The rare high scores are the point, so heights are logarithmic.
        heights = np.where(profile.counts[1:-1] > 0, np.log10(2 * profile.counts[1:-1].clip(1)), 0)
        ticks = [(power + np.log10(2), number(10.0**power)) for power in range(int(heights.max() - np.log10(2)) + 1)]
        chart = Chart(
            f"Scores of {self.result.method}", profile.axis, Axis("rows", 0, 1.15 * max(heights.max(), 1), ticks)
        )
        chart.corners = histogram(profile, [], np.empty(0)).corners
        chart.add("bars", "bulk", profile.edges, heights)
        chart.rule("x", *cut_off, label="cut-off")
        chart.points("flag", found.score, np.full(len(found), 0.03 * chart.y.high), "flagged")
        return chart

    def series(self, column: int) -> list[Chart]:
        """One chart, or one for each of the groups with most findings."""
        result, name = self.result, self.names[column]
        keys, groups = [name, TIME, *[GROUP] * bool(self.judge.fits)], result.table.numbers.groups
        sample = result.engine.data(keys).sample(_SERIES_ROWS)
        sample[0] = Codes.of([name], result.fitted.codes).hide(sample[:1])[0]
        sample, marked = (
            sample[:, np.argsort(sample[1], kind="stable")],
            result.rows_at(keys, self._findings(column).flagged_rows()),
        )
        if not groups:
            sample, marked = (np.vstack([block, np.zeros(block.shape[1])]) for block in (sample, marked))
        weight = np.bincount(np.hstack([sample[2], marked[2].repeat(len(sample[2]))]).astype(np.intp))
        across, charts = self._time_axis(sample[1]), []
        for group in np.sort(np.argsort(-weight, kind="stable")[:_SERIES_GROUPS]):
            (values, times), (odd, odd_times) = (block[:2, block[2] == group] for block in (sample, marked))
            chart = Chart(groups[group] if groups else "", across, _axis(name, values, odd, self.limits(column)))
            chart.add("line", "bulk", times, values.clip(chart.y.low, chart.y.high))
            chart.rule("y", *self.limits(column))
            chart.points("flag", odd_times, odd, "flagged")
            charts.append(chart)
        return charts

    def _time_axis(self, times: Floats) -> Axis:
        table = self.result.table
        axis = Axis.over(" ".join(table.selection.time), np.nanmin(times), np.nanmax(times), 0.01, 7)
        cells = table.texts(np.arange(min(table.rows, 20)), table.selection.time).to_series().drop_nulls()
        if len(table.selection.time) == 1 and any(map(looks_numeric, cells)):
            return axis
        return replace(axis, ticks=time_ticks(axis.low, axis.high))
