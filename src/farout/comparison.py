"""Several methods on one table: what each flags, where they agree, and a result made of their agreement."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from farout._arrays import Array, Block, Ints
from farout._checks.base import ColumnRule, Fit, Method, Scope, Survey, require_whole
from farout._checks.limits import Limits
from farout._cleaning.effects import Summary, moved_pairs
from farout._findings.findings import Findings, Kind, Verdict
from farout._findings.records import strict
from farout._forks import uses_polars
from farout._scanning.checklist import Judge
from farout._scanning.fitting import Fitted
from farout._stats.data import Data
from farout._stats.ordered import medians
from farout._wording import listing
from farout.model import make_result
from farout.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_AGREED_ROWS = 20


@dataclass(frozen=True)
class _Vote(Method):
    name: ClassVar[str] = "consensus"
    at_least: int

    def fit(self, data: Data, scope: Scope) -> list[Fit]:
        median = medians(data.sample(100_000)) if scope.names else np.empty(0)
        rules = [ColumnRule(value, rule="judged by vote") for value in median.tolist()]
        return [Limits(rules, median, self.at_least - 0.5)]


@dataclass
class _Jury(Judge):
    """Flags the rows that enough judges flag. A cell's finding is that of the first judge that names the cell."""

    judges: dict[str, Judge] = field(default_factory=dict)
    # For each row, a bit for each judge that flags it.
    ballots: Array = field(default_factory=lambda: np.empty(0, np.uint16))

    @property
    def explains_from_rows(self) -> bool:
        return True

    @cached_property
    def limits(self) -> Limits | None:
        """The vote's own limits only describe the columns."""
        return None

    def judge(self, block: Block, rows: Ints) -> Verdict:
        votes, parts = np.bitwise_count(self.ballots[rows]).astype(np.float64), []
        agreed = np.flatnonzero(votes > self.fitted.whole.cut_off)
        for judge in self.judges.values() if len(agreed) else ():
            places = np.array([self.keys.index(key) for key in judge.keys], np.int64)
            found = judge.find(block[np.ix_(places, agreed)], rows[agreed])
            parts.append(replace(found, row=agreed[found.row], column=places[found.column])[found.kind != Kind.ROW])
        cells = Findings.join(parts)
        whole = np.setdiff1d(agreed, cells.row)
        findings = Findings.join([cells, Findings.of_rows(whole, votes[whole])]).first_of_each_cell()
        return Verdict(votes, replace(findings, score=votes[findings.row]))

    def explain(self, rows: Block, findings: Findings) -> tuple[Findings, Array]:
        ballots, where = np.unique(self.ballots[findings.row], return_inverse=True)
        reasons = np.array(
            [f"its row is flagged by {listing(_voters(list(self.judges), b), 12)}" for b in ballots], object
        )
        return findings, reasons[where]


def _voters(names: list[str], ballot: int) -> list[str]:
    return [name for place, name in enumerate(names) if ballot >> place & 1]


class Comparison:
    """Made by `farout.compare`. `results` holds each method's own Result."""

    def __init__(self, results: dict[str, Result]) -> None:
        self.results, self.first = results, next(iter(results.values()))
        self._ballots = np.zeros(self.first.rows, np.uint16)
        for place, result in enumerate(results.values()):
            self._ballots[result.flags()] |= 1 << place

    def __getitem__(self, method: str) -> Result:
        return self.results[method]

    @property
    def votes(self) -> Any:
        """For each row, how many methods flag it."""
        return self.first.table.source.per_row(np.bitwise_count(self._ballots).astype(np.int64), "farout_votes")

    @cached_property
    def _tallies(self) -> tuple[Array, Array]:
        """Each distinct ballot as a row of booleans, and how many rows have it."""
        counts = np.bincount(self._ballots)
        ballots = np.flatnonzero(counts)
        return (ballots[:, None] >> np.arange(len(self.results)) & 1).astype(bool), counts[ballots]

    @property
    def overlap(self) -> dict[str, dict[str, int]]:
        """The number of rows that each pair of methods both flag."""
        ballots, counts = self._tallies
        both = (ballots.T * counts @ ballots).tolist()
        return {name: dict(zip(self.results, row, strict=True)) for name, row in zip(self.results, both, strict=True)}

    @cached_property
    def _common(self) -> Fitted:
        """Every column that any method checks, and every code that any names."""
        fits = [result.fitted for result in self.results.values()]
        order = self.first.table.source.names
        checked = sorted({name for fitted in fits for name in fitted.checked}, key=order.index)
        codes = {name: own for fitted in reversed(fits) for name, own in fitted.codes.items()}
        return replace(
            fits[0], checked=checked, codes=codes, groups={}, small_groups=self.first.table.numbers.groups, notes=[]
        )

    @uses_polars
    def consensus(self, at_least: int = 2) -> Result:
        """A result that flags the rows which at least this many methods flag. Its scores are the votes."""
        require_whole("at_least", at_least, 1, len(self.results))
        first, vote, common = self.first, _Vote(at_least), self._common
        data = common.checked_coding.hidden(first.engine.data(common.checked))
        fitted = replace(common, method=vote, whole=vote.fit(data, Scope(common.checked, Survey()))[0])
        judges = {name: result.judge for name, result in self.results.items()}
        jury = _Jury(fitted, [fitted.whole] * len(first.judge.fits), judges=judges, ballots=self._ballots)
        options = first.options | {"method": None, "methods": list(self.results), "at_least": at_least}
        return make_result(first.table, first.engine, jury, options)

    def _without(self, bits: int) -> Summary:
        """The columns that every method checks, without the rows that these methods flag."""
        names = [n for n in self._common.checked if all(n in result.fitted.checked for result in self.results.values())]
        data, gone = self.first.engine.data(names), (self._ballots & bits) != 0
        return Summary.of(data.without(gone), names, data.rows - int(gone.sum()), self.first.table.numbers.origins)

    @uses_polars
    def to_dict(self) -> dict[str, Any]:
        """What `farout compare --json` prints."""
        names, before = list(self.results), self._without(0)
        correlations, methods = before.correlations(), []
        for place, (name, result) in enumerate(self.results.items()):
            after = self._without(1 << place) if result.flagged_rows else before
            moved = moved_pairs(before.names, correlations, after.correlations()) if result.flagged_rows else []
            pairs = [{"columns": [a, b], "before": old, "after": new} for a, b, old, new in moved]
            methods.append(
                {"method": name, "flagged_rows": result.flagged_rows, "share": result.share}
                | {"after_drop": _column_records(after), "correlations_moved": pairs}
            )
        votes = np.bitwise_count(self._ballots)
        rows = np.flatnonzero(votes > 1)
        rows = rows[np.argsort(-votes[rows].astype(np.int64), kind="stable")[:_AGREED_ROWS]]
        return {
            "rows": self.first.rows,
            "methods": methods,
            "overlap": self.overlap,
            "at_least": {str(k): int((votes >= k).sum()) for k in range(1, len(names) + 1)},
            "agreed": [
                {"row": row, "line": line, "votes": int(votes[row]), "methods": _voters(names, self._ballots[row])}
                for row, line in zip(rows.tolist(), self.first.table.lines(rows), strict=True)
            ],
            "before": _column_records(before),
        }

    @uses_polars
    def plot(self, column: str | None = None, against: str | None = None) -> "Figure":
        """The same scatter once for each method, with its flagged rows marked."""
        from farout._views.plots import plot_comparison

        return plot_comparison(self.results, column, against)

    def __repr__(self) -> str:
        from farout._views.terminal import comparison_text

        return comparison_text(self.to_dict(), self.first.table.source.name)


def _column_records(summary: Summary) -> list[dict[str, Any]]:
    cells = zip(summary.names, summary.mean.tolist(), summary.sd.tolist(), strict=True)
    return [{"name": name, "mean": strict(mean), "sd": strict(sd)} for name, mean, sd in cells]
