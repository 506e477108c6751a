"""Why a row or a column was flagged, or why not."""

import numpy as np
import polars as pl

from farout._auto import AutoFit
from farout._checks.base import ColumnRule
from farout._errors import FaroutError
from farout._findings.findings import Kind
from farout._scanning.fitting import is_code
from farout._scanning.options import column_names
from farout._scanning.scan import MOST_HELD
from farout._stats.moments import extremes, moments
from farout._views import phrases
from farout._views.layout import paragraph, screen, table
from farout._views.terminal import SHOWN_FINDINGS, finding_cells
from farout._wording import beside, count, exact, listing, number
from farout.result import Result


def explain(result: Result, line: int | None, row: int | None, column: str | None) -> str:
    name = None if column is None else column_names([column], result.table.source)[0]
    if line is not None:
        if not result.table.numbers.lines:
            raise FaroutError(f"{result.table.source.name} has no lines. Use --row, which counts from 0.")
        if (row := result.table.row_on(line)) is None:
            first, last = result.table.lines(np.array([0, result.rows - 1]))
            raise FaroutError(f"No row starts on line {line:,}. The rows run from line {first:,} to line {last:,}.")
    if row is not None:
        if not 0 <= row < result.rows:
            raise FaroutError(f"There is no row {row:,}. The rows run from 0 to {result.rows - 1:,}.")
        return _row(result, row, name)
    if name is None:
        raise FaroutError("Say what to explain: --line N, --row N or --column NAME.")
    return _column(result, name)


def _row(result: Result, row: int, only: str | None) -> str:
    rows, judge, fitted = np.array([row]), result.judge, result.fitted
    block = result.engine.take(judge.keys, rows)
    verdict, (fit, _) = judge(block, rows), next(judge.by_fit(block))
    found = result.described(verdict.findings.shifted(row))
    reasons = {f["column"]: f for f in found.iter_rows(named=True) if f["kind"] != "row"}
    rules, values = (
        dict(zip(fitted.checked, fit.rules(), strict=True)),
        dict(zip(fitted.names, block[:, 0], strict=False)),
    )
    implied, series = {}, []
    if isinstance(fit, AutoFit):
        series = [] if fit.series is None else [fitted.checked[place] for place in fit.series.columns]
        implied = dict(zip(fitted.checked, fit.inspect(judge.checked(block))[2].expected[:, 0].tolist(), strict=True))

    def remark(name: str, rule: ColumnRule) -> str:
        if name in reasons:
            return f"FLAGGED: {reasons[name]['reason']}"
        if any(is_code(np.array(values[name]), code) for code in fitted.codes.get(name, ())):
            return "a code, so not judged"
        if rule.skipped or np.isnan(values[name]):
            return f"skipped: {rule.skipped}" if rule.skipped else "missing or unreadable, so not judged"
        near = (
            f", and near enough to the {beside(implied[name], values[name], 3)} that other columns imply"
            if implied.get(name, np.nan) == implied.get(name)
            else ""
        )
        near += ", and no spike among its neighbours in time" * (name in series)
        return ("inside its limits" if phrases.limits(rule) else f"the median is {number(rule.expected)}") + near

    names = [only] if only else result.table.source.names
    cells = zip(
        names, result.table.texts(rows, names).row(0), (rules.get(n, result.rules[n]) for n in names), strict=True
    )
    lines = [[name, (text or "").strip(), phrases.limits(rule), remark(name, rule)] for name, text, rule in cells]
    group = f" in group {result.table.numbers.groups[int(block[-1, 0])]}" if judge.fits else ""
    state = "is flagged" if len(found) else "is not flagged"
    summary = f"{result.table.places(rows)[0].capitalize()}{group} {state} by {result.method}: its score is "
    summary += f"{beside(verdict.scores[0], fit.cut_off, 3)} and the cut-off is {number(fit.cut_off, 3)}."
    whole = "".join(f" It is {reason}." for reason in found.filter(kind="row")["reason"])
    return screen(paragraph(summary + whole), table(["column", "value", "limits", "verdict"], lines))


def _column(result: Result, name: str) -> str:
    rule, fitted = result.rules[name], result.fitted
    codes = [
        f"{exact(float(c['value']))} is taken for a {'code' if c['certain'] else 'possible code'} "
        f"({count(c['count'], 'row')})."
        for c in result.codes
        if c["column"] == name
    ]
    if rule.skipped:
        return "\n".join(paragraph(" ".join([f"{name} was skipped: {rule.skipped}.", *codes])))
    place = fitted.checked.index(name)
    data = fitted.checked_coding.hidden(result.data()).pick(np.array([place]))
    known, (low, high) = int(moments(data).count[0]), np.ravel(extremes(data))
    facts = [
        f"{name}: {count(known, 'value')}, from {number(low, 7)} to {number(high, 7)}, median {number(rule.expected)}.",
        *codes,
    ]
    if rule.shape or rule.why:
        facts.append(f"Taken for: {'; '.join(filter(None, [rule.shape, rule.why]))}.")
    facts.append(f"Limits: {': '.join(filter(None, [phrases.limits(rule), rule.rule]))}.")
    fit = fitted.whole
    if isinstance(fit, AutoFit) and not fitted.groups:
        if fit.relations is not None and place in fit.relations.columns:
            facts.append(
                f"Also checked against {listing(fitted.checked[p] for p in fit.partners(place))}, which predict it."
            )
        else:
            facts.append("Not checked against other columns: none predicts it well enough.")
        if fit.series is not None and place in fit.series.columns:
            facts.append("Also checked against the rows just before and after.")
    facts += [
        f"Note: {note}"
        for note in result.notes
        if name in note.replace(",", " ").split() or (" " in name and name in note)
    ]
    groups = [
        [key, phrases.limits(own := fit.rules()[place]), own.skipped or own.shape]
        for key, fit in list(fitted.groups.items())[:30]
    ]
    found = result.worst(MOST_HELD).filter(pl.col("column") == name)
    total = len(found) if result.tally.by_kind[Kind.ROW] else int(result.tally.by_column[place])
    listed = (
        table(*finding_cells(found.head(SHOWN_FINDINGS)), right=["line", "row", "value", "expected"])
        if len(found)
        else []
    )
    return screen(
        [line for fact in facts for line in paragraph(fact)],
        table(["group", "limits", "shape"], groups) if any(group[1] for group in groups) else [],
        [
            f"{count(total, 'finding')}{', the worst first' * (total > 1)}" if total else "Nothing in it is flagged.",
            *listed,
        ],
    )
