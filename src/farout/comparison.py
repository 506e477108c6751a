"""Several methods on one table: what each flags, where they agree, and a result made of their agreement."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from farout._checks.base import without_codes
from farout._checks.options import require_whole
from farout._checks.vote import Vote, voters
from farout._cleaning.effects import Statistics, moved_pairs
from farout._findings.findings import Findings, Kind
from farout._findings.records import strict
from farout._forks import uses_polars
from farout._scanning.checklist import Checklist
from farout._scanning.scan import scan_table
from farout._schema import Schema
from farout._stats.ordered import medians
from farout.result import Result, result_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_AGREED_ROWS = 20
_MEDIAN_ROWS = 100_000


class Comparison:
    """Several methods' results on one table, and where they agree.

    Made by `farout.compare`, not directly. Printing it gives a summary.

    Attributes
    ----------
    results : dict of str to Result
        Each method's own result, in the order given. ``comparison["iqr"]`` is ``comparison.results["iqr"]``.
    votes : array or Series
        For each row, how many methods flag it.
    overlap : dict of dict
        The number of rows that each pair of methods both flag.

    Examples
    --------
    >>> comparison = farout.compare({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, ["iqr", "mad", "sigma"])
    >>> list(comparison.results)
    ['iqr', 'mad', 'sigma']
    >>> comparison["mad"].flagged_rows
    1
    """

    def __init__(self, results: dict[str, Result]) -> None:
        self.results, self._scans = results, [result._scan for result in results.values()]
        self._table, self._engine = self._scans[0].table, self._scans[0].engine
        # For each row, a bit for each method that flags it.
        self._ballots = np.zeros(self._table.rows, np.uint32)
        for place, scan in enumerate(self._scans):
            self._ballots[scan.mask()] |= 1 << place

    def __getitem__(self, method: str) -> Result:
        return self.results[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    @property
    def votes(self) -> Any:
        """For each row, how many methods flag it: a NumPy array, or a Series on a pandas input's index.

        Examples
        --------
        >>> farout.compare({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, ["iqr", "mad", "sigma"]).votes
        array([0, 0, 0, 0, 0, 0, 0, 2])
        """
        return self._table.source.per_row(np.bitwise_count(self._ballots).astype(np.int64), "farout_votes")

    @property
    def overlap(self) -> dict[str, dict[str, int]]:
        """The number of rows that two methods both flag, as ``overlap[first][second]``.

        Examples
        --------
        >>> comparison = farout.compare({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, ["iqr", "mad", "sigma"])
        >>> comparison.overlap["iqr"]
        {'iqr': 1, 'mad': 1, 'sigma': 0}
        """
        ballots, rows = np.unique(self._ballots[self._ballots > 0], return_counts=True)
        flags = ballots[:, None] >> np.arange(len(self.results)) & 1
        both = (flags.T * rows @ flags).tolist()
        return {name: dict(zip(self.results, row, strict=True)) for name, row in zip(self.results, both, strict=True)}

    @cached_property
    def _schema(self) -> Schema:
        """With every column that any method checks, and every code that any names."""
        columns = {}
        for name in self._scans[0].schema.names:
            own = [scan.schema.columns[name] for scan in self._scans]
            codes = tuple({code.value: code for column in own for code in column.codes}.values())
            columns[name] = replace(min(own, key=lambda column: bool(column.skipped)), codes=codes)
        return self._scans[0].schema.updated(columns)

    @uses_polars
    def consensus(self, at_least: int = 2) -> Result:
        """Make a result of the rows on which several methods agree.

        Parameters
        ----------
        at_least : int, default 2
            How many methods must flag a row, from 1 to the number of methods.

        Returns
        -------
        Result
            It can be explained, drawn and cleaned like any other. Its scores are the votes, and it has no
            `cell_scores`.

        Raises
        ------
        FaroutError
            If `at_least` is out of range.

        Examples
        --------
        >>> comparison = farout.compare({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, ["iqr", "mad", "sigma"])
        >>> comparison.consensus(2).clean("drop")
        {'km': [10, 12, 11, 13, 12, 11, 10]}
        >>> comparison.consensus(3).flagged_rows
        0
        """
        require_whole("at_least", at_least, 1, len(self.results))
        schema, names = self._schema, self._schema.checked
        found = Findings.join([scan.all_findings() for scan in self._scans])
        found = found[found.kind != Kind.ROW].first_of_each_cell()
        median = np.full(len(schema.names), np.nan)
        if names:
            sample = without_codes(self._engine, schema, names).sample(_MEDIAN_ROWS)
            median[[schema.places[name] for name in names]] = medians(sample)
        judged = sorted({schema.places[name] for name in names} | set(found.column.tolist()))
        vote = Vote(
            judges=tuple(schema.names[place] for place in judged),
            given=tuple(key for key in self._table.selection.more if schema.places.get(str(key)) in judged),
            cut_off=at_least - 0.5,
            methods=list(self.results),
            ballots=self._ballots,
            cells=replace(found, column=np.searchsorted(judged, found.column)),
            median=median[judged],
            expected_labels=self._expected_labels(),
        )
        options = self._scans[0].options | {"method": None, "methods": list(self.results), "at_least": at_least}
        first = self._scans[0].checklist
        checklist = Checklist(schema, [vote], since=first.since, where=first.where)
        return result_of(scan_table(self._table, self._engine, checklist, "consensus", options))

    def _expected_labels(self) -> dict[tuple[int, str], str | None]:
        """By row and column, what the methods expect in place of a label or a date."""
        expected: dict[tuple[int, str], str | None] = {}
        for scan in reversed(self._scans):
            if len(found := (own := scan.all_findings())[own.on_text]):
                records = scan.described(found).select("row", "column", "expected_text")
                expected |= {(row, name): text for row, name, text in records.iter_rows()}
        return expected

    def _without(self, bits: int) -> Statistics:
        """The columns that every method checks, without the rows that these methods flag."""
        shared = set.intersection(*(set(scan.schema.checked) for scan in self._scans))
        names, gone = tuple(name for name in self._schema.checked if name in shared), (self._ballots & bits) != 0
        data = self._engine.derived(names, lambda batch: np.where(gone[batch.rows], np.nan, batch.block), len(names))
        return Statistics.of(data, self._schema, names, data.rows - int(gone.sum()))

    @uses_polars
    def to_dict(self) -> dict[str, Any]:
        """The comparison as plain data, which is what ``farout compare --json`` prints.

        Returns
        -------
        dict
            With `rows`, `methods` (what each flags, and the effect of dropping that), `overlap`, `at_least` (the
            number of rows with so many votes or more), `agreed` (up to 20 rows with several votes, most first) and
            `before` (each column's mean and standard deviation).

        Examples
        --------
        >>> comparison = farout.compare({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, ["iqr", "mad", "sigma"])
        >>> comparison.to_dict()["agreed"]
        [{'row': 7, 'line': None, 'votes': 2, 'methods': ['iqr', 'mad']}]
        """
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
            "rows": self._table.rows,
            "methods": methods,
            "overlap": self.overlap,
            "at_least": {str(k): int((votes >= k).sum()) for k in range(1, len(names) + 1)},
            "agreed": [
                {"row": row, "line": line, "votes": int(votes[row]), "methods": voters(names, self._ballots[row])}
                for row, line in zip(rows.tolist(), self._table.lines(rows), strict=True)
            ],
            "before": _column_records(before),
        }

    @uses_polars
    def plot(self, column: str | None = None, against: str | None = None) -> "Figure":
        """Draw the same scatter plot once for each method, with its flagged rows marked.

        Parameters
        ----------
        column, against : str, optional
            The vertical and the horizontal axis. By default they are chosen among the columns that every method
            checked. A table with only one such column gets histograms.

        Returns
        -------
        matplotlib.figure.Figure
            It is neither shown nor known to pyplot. Keep it with its `savefig`.

        Raises
        ------
        FaroutError
            If a column is unknown, or if the methods checked none in common.

        Examples
        --------
        >>> figure = farout.compare({"km": [10, 12, 11, 13, 12, 11, 10, 95]}, ["iqr", "mad", "sigma"]).plot()
        >>> len(figure.axes)
        3
        >>> figure.savefig("methods.png")
        """
        from farout._views.plots import plot_comparison

        return plot_comparison([result._summary for result in self.results.values()], column, against)

    def __repr__(self) -> str:
        from farout._views.terminal import comparison_text

        return comparison_text(self.to_dict(), self._table.source.name)


def _column_records(statistics: Statistics) -> list[dict[str, Any]]:
    cells = zip(statistics.names, statistics.mean.tolist(), statistics.sd.tolist(), strict=True)
    return [{"name": name, "mean": strict(mean), "sd": strict(sd)} for name, mean, sd in cells]
