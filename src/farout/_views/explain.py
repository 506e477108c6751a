"""Why a row or a column was flagged, or why not."""

import numpy as np

from farout._errors import FaroutError
from farout._stats.moments import extremes, moments
from farout._summary import RowAccount, Summary
from farout._views import phrases
from farout._views.layout import paragraph, screen, table
from farout._views.terminal import SHOWN_FINDINGS, findings_table
from farout._wording import beside, count, exact, number

_SHOWN_GROUPS = 30


def explain(summary: Summary, line: int | None, row: int | None, column: str | None) -> str:
    details = summary.details
    name = None if column is None else details.column(column)
    if line is not None:
        if not details.has_lines:
            raise FaroutError(f"{summary.name} has no lines. Use `--row N`, which counts from 0.")
        if (row := details.row_on(line)) is None:
            first, last = details.places(np.array([0, summary.rows - 1]))
            raise FaroutError(f"No row starts on line {line:,}. The rows run from {first} to {last}.")
    if row is not None:
        if not 0 <= row < summary.rows:
            raise FaroutError(f"There is no row {row:,}. The rows run from 0 to {summary.rows - 1:,}.")
        return _row(summary, row, [name] if name else list(summary.rules))
    if name is None:
        raise FaroutError("Say what to explain: `--line N`, `--row N` or `--column NAME`.")
    return _column(summary, name)


def _row(summary: Summary, row: int, names: list[str]) -> str:
    account, rows = summary.details.row(row, names), np.array([row])
    if not account.is_reported:
        raise FaroutError(f"That row was not judged, as it is not among the rows{summary.scope}.")
    rules, found = summary.rules | account.rules, account.findings
    lines = [
        [name, (text or "").strip(), phrases.limits(rules[name]), _cell_verdict(summary, account, name)]
        for name, text in zip(names, summary.details.texts(rows, names).row(0), strict=True)
    ]
    place = summary.details.places(rows)[0].capitalize()
    place += "" if account.group is None else f" in group {account.group}"
    sentences = [
        f"{place} {'is' if len(found) else 'is not'} flagged by {summary.method}: its score is "
        f"{beside(account.score, account.cut_off, 3)} and the cut-off is {number(account.cut_off, 3)}.",
        *(f"It is {reason}." for reason in found.filter(kind="row")["reason"]),
    ]
    return screen(paragraph(" ".join(sentences)), table(["column", "value", "limits", "verdict"], lines))


def _cell_verdict(summary: Summary, account: RowAccount, name: str) -> str:
    rule, value = account.rules.get(name) or summary.rules[name], account.values.get(name)
    for found in account.findings.iter_rows(named=True):
        if found["column"] == name and found["kind"] != "row":
            expected = f"expected {found['expected_text']}; " if found["expected_text"] else ""
            return f"FLAGGED: {expected}{found['reason']}"
    if value is not None and any(own.code.matches(np.array(value)) for own in summary.codes if own.column == name):
        return "a code, so not judged"
    if rule.skipped:
        return f"skipped: {rule.skipped}"
    if value is None:
        return "not flagged"
    if np.isnan(value):
        return "missing or unreadable, so not judged"
    if np.isnan(rule.expected):
        return "not flagged"
    own = "inside its limits" if phrases.limits(rule) else f"the median is {number(rule.expected)}"
    if summary.time and not rule.lower <= value <= rule.upper:
        own = "past its limits, but expected at that time"
    return ", and ".join([own, *filter(None, account.remarks[name])])


def _column(summary: Summary, name: str) -> str:
    rule, details = summary.rules[name], summary.details
    facts = [
        f"{exact(code.value)} is taken for a {'code' if code.certain else 'possible code'} ({count(cells, 'row')})."
        for column, code, cells in summary.codes
        if column == name
    ]
    if rule.skipped:
        return "\n".join(paragraph(" ".join([f"{name} was skipped: {rule.skipped}.", *facts])))
    if name in details.numeric:
        values = details.values([name])
        known, (low, high) = count(int(moments(values).count[0]), "value"), np.ravel(extremes(values))
        median = "" if np.isnan(rule.expected) else f", median {number(rule.expected)}"
        facts.insert(0, f"{name}: {known}, from {number(low, 7)} to {number(high, 7)}{median}.")
        if rule.shape or rule.why:
            facts.append(f"Taken for: {'; '.join(filter(None, [rule.shape, rule.why]))}.")
        if limits := ": ".join(filter(None, [phrases.limits(rule), rule.rule])):
            facts.append(f"Limits: {limits}.")
    elif rule.shape:
        facts.insert(0, f"{name} holds {rule.shape}. The rule: {rule.rule}.")
    facts += filter(None, (check.remark_on_column(column) for check, column in details.checks_on(name)))
    facts += [f"Note: {note}" for note in summary.notes if f" {name} " in f" {note} ".replace(",", " ")]
    groups = [
        [group, phrases.limits(rules[name]), rules[name].skipped or rules[name].shape]
        for group, rules in details.group_rules(_SHOWN_GROUPS).items()
        if name in rules
    ]
    found = details.alike(SHOWN_FINDINGS, name)
    total = max(found.among, summary.flagged_cells[name])
    verdict = (
        f"{count(total, 'finding')}{', the worst first' if total > 1 else ''}" if total else "Nothing in it is flagged."
    )
    return screen(
        [line for fact in facts for line in paragraph(fact)],
        table(["group", "limits", "shape"], groups) if any(group[1] for group in groups) else [],
        [verdict, *findings_table(found, total)],
    )
