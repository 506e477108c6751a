"""The charts of a scan."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from farout._arrays import Floats
from farout._batch import Batch
from farout._errors import FaroutError
from farout._findings.findings import Findings, Kind
from farout._stats.data import Data
from farout._summary import Summary
from farout._views.chart import Axis, Chart
from farout._views.panels import column_panels, histogram
from farout._views.profile import SAMPLE_ROWS, Profile, profiles, view
from farout._wording import number

MOST_MARKED = 2_000


def _axis(label: str, values: Floats, *landmarks: Floats | list[float]) -> Axis:
    return view(label, np.sort(values[np.isfinite(values)]), np.concatenate([[], *landmarks]))


def _short_of_flags(band: Floats, found: Findings) -> Floats:
    """A row's own band may be narrower than the usual one at its place. There the outline bends in to its limit."""
    low, high = (np.interp(found.expected, band[0], edge) for edge in band[1:])
    inside, is_above = (low <= found.value) & (found.value <= high), found.value > found.expected
    own = np.array([found.expected, np.where(is_above, low, found.limit), np.where(is_above, found.limit, high)])
    band = np.hstack([band, own[:, inside]])
    return band[:, np.argsort(band[0], kind="stable")]


class Scenes:
    def __init__(self, summary: Summary) -> None:
        self.summary, self.details = summary, summary.details

    def column(self, wanted: str) -> str:
        if (name := self.details.column(wanted)) not in self.details.numeric:
            why = self.summary.rules[name].skipped
            state = f"was skipped ({why})" if why else "holds no numbers"
            hint = "" if why else " The plot of `--kind map` shows its findings."
            raise FaroutError(f"Column {name!r} {state}, so there is nothing to draw.{hint}")
        return name

    @cached_property
    def ranked(self) -> list[str]:
        """The numeric columns, those with the worst findings first."""
        flagged = [name for name, cells in self.summary.flagged_cells.items() if cells]
        names = dict.fromkeys(
            [*self.details.worst(50)["column"], *flagged, *self.summary.checked, *self.details.numeric]
        )
        return [name for name in names if name in self.details.numeric]

    def limits(self, name: str) -> list[float]:
        return [self.summary.rules[name].lower, self.summary.rules[name].upper]

    def _landmarks(self, name: str) -> list[float]:
        """Where the boundary crosses a column, if that is known."""
        return [end for check, column in self.details.checks_on(name) for end in check.extent(column)] or self.limits(
            name
        )

    def _findings(self, *names: str) -> Findings:
        return self.details.findings(names).worst(MOST_MARKED)

    @cached_property
    def unflagged(self) -> Batch:
        return self.details.unflagged(SAMPLE_ROWS)

    def profiles(self, names: list[str]) -> list[Profile]:
        """Of the values that were judged, so without the codes."""
        return profiles(self.details.values(names), names, list(map(self.limits, names)))

    def before_and_after(self, name: str, action: str) -> tuple[Profile, Profile]:
        """Of the column as it is and as `clean` would write it, codes included, on the same axes."""

        def column(data: Data) -> Data:
            return data.pick(np.array([self.details.numeric.index(name)]))

        before = profiles(column(self.details.data()), [name], [self.limits(name)])
        return before[0], profiles(column(self.details.data(action)), [], [], before)[0]

    def panels(self, name: str, profile: Profile, *, marked: bool = True) -> list[Chart]:
        found = self.details.findings([name])
        values = self.details.at(found.row).numbers((name,))[0] if (found.kind == Kind.ROW).any() else found.value
        values = np.unique(values)
        values = values[np.linspace(0, len(values) - 1, min(len(values), MOST_MARKED)).round().astype(np.int64)]
        return column_panels(profile, self.limits(name), values if marked else np.empty(0))

    def scatter(self, y: str, x: str, like: Chart | None = None) -> Chart:
        own = self._findings(x, y).flagged_rows()
        others = np.setdiff1d(self.details.findings().worst(MOST_MARKED).row, own)
        bulk, marked, ghosts = (rows.numbers((x, y)) for rows in (self.unflagged, *map(self.details.at, (own, others))))
        axes = [
            _axis(name, values, self._landmarks(name))
            for name, values in zip((x, y), np.hstack([bulk, marked]), strict=True)
        ]
        chart = Chart("", like.x, like.y) if like else Chart("", axes[0], axes[1])
        chart.points("bulk", *bulk)
        chart.rule("x", *self.limits(x))
        chart.rule("y", *self.limits(y))
        ranges = np.array([[axis.low, axis.high] for axis in (chart.x, chart.y)])
        for check, across in self.details.checks_on(x):
            for outline in check.outlines((across, check.judges.index(y)), ranges) if y in check.judges else ():
                chart.add(outline.kind, "limit", outline.x, outline.y, outline.label)
        chart.points("ghost", ghosts[0], ghosts[1], "flagged in another column")
        chart.points("flag", marked[0], marked[1], "flagged")
        return chart

    def broken_relations(self) -> list[str]:
        """The columns with a finding of that kind, those with most first."""
        names = self.details.names_of(self.details.findings(), Kind.RELATION)
        return [] if self.summary.method == "consensus" else [name for name in names if name in self.details.numeric]

    def relation(self, name: str) -> Chart:
        """A column against what its context implies. Unlike a band over one partner, this is the very test."""
        found = self._findings(name)
        found = found[found.kind == Kind.RELATION]
        (values,), bulk = self.unflagged.numbers((name,)), self.details.band(self.unflagged, name)
        # With the flagged rows, the band reaches as far as they do.
        band = np.hstack([bulk, self.details.band(self.details.at(found.row), name)])
        band = band[:, ~np.isnan(band[0])]
        if not band.size and not len(found):
            raise FaroutError(f"Nothing else in the table predicts {name!r}. Name a second column with `--against`.")
        partners = [partner for check, column in self.details.checks_on(name) for partner in check.partners(column)]
        across = _axis(f"{name} as its context implies it", band[0], found.expected)
        chart = Chart(
            f"{name} against {', '.join(partners) or 'other columns'}",
            across,
            _axis(name, values, found.value, found.expected),
        )
        if partners and band.shape[1] > 10:
            parts = np.array_split(band[:, np.argsort(band[0])], min(band.shape[1] // 5, 25), axis=1)
            middle, low, high = np.array(
                [parts[0][:, 0], *(np.median(part, axis=1) for part in parts), parts[-1][:, -1]]
            ).T
            middle, low, high = _short_of_flags(np.array([middle, low, high]), found)
            chart.add(
                "area", "limit", np.hstack([middle, middle[::-1]]), np.hstack([low, high[::-1]]), "the relation's band"
            )
        chart.add("line", "guide", [chart.y.low, chart.y.high], [chart.y.low, chart.y.high])
        chart.points("bulk", bulk[0], values)
        chart.points("flag", found.expected, found.value, "flagged")
        return chart

    def scores(self) -> Chart:
        data, found = self.details.scores(), self.details.findings().worst(MOST_MARKED)
        cut_off = [] if self.details.cut_off is None else [self.details.cut_off]
        profile = profiles(data, ["score"], [cut_off])[0]
        if cut_off and not profile.axis.holds(np.array(cut_off)).all() and np.isfinite(cut_off[0]):
            axis = Axis.over("score", min(profile.axis.low, cut_off[0]), max(profile.axis.high, 1.1 * cut_off[0]))
            wider = replace(profile, axis=axis, edges=np.linspace(axis.low, axis.high, 51))
            (profile,) = profiles(data, [], [], [wider])
        # The rare high scores are the point, so heights are logarithmic.
        heights = np.where(profile.counts[1:-1] > 0, np.log10(2 * profile.counts[1:-1].clip(1)), 0)
        ticks = [(power + np.log10(2), number(10.0**power)) for power in range(int(heights.max() - np.log10(2)) + 1)]
        chart = Chart(
            f"Scores of {self.summary.method}", profile.axis, Axis("rows", 0, 1.15 * max(heights.max(), 1), ticks)
        )
        chart.corners = histogram(profile, [], np.empty(0)).corners
        chart.add("bars", "bulk", profile.edges, heights)
        chart.rule("x", *cut_off, label="cut-off")
        chart.points("flag", found.score, np.full(len(found), 0.03 * chart.y.high), "flagged")
        return chart
