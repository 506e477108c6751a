"""What the command prints."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from farout._cleaning.cleaning import STRUCTURE_SHARE, Cleaning
from farout._cleaning.planning import ACTIONS, Action
from farout._findings.grouping import Alike
from farout._summary import Summary
from farout._views import phrases
from farout._views.layout import paragraph, screen, table
from farout._wording import IN_COMMAND, beside, count, exact, listing, number, percent, printable

SHOWN_FINDINGS = 12
_SHOWN_PLACES = 4
_SHOWN_COLUMNS = 30
_PREVIEWED_COLUMNS = 8
_EFFECTS = "The largest change (before > after) from dropping each method's rows"


def _paragraphs(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in paragraph(text)]


def heading(summary: Summary) -> list[str]:
    lines = [f"{summary.name}: {phrases.overview(summary)}"]
    if reading := summary.reading:
        lines.append(f"Read as: {reading}")
    if context := phrases.context(summary):
        lines.append(f"Judged: {context}")
    return _paragraphs(lines)


def _confirming(summary: Summary) -> list[str]:
    # Not wrapped, so that the option can be copied.
    return list(map(printable, phrases.confirming_lines(summary)))


def _codes(summary: Summary) -> list[str]:
    return _paragraphs(phrases.code_lines(summary)) + _confirming(summary)


def finding_cells(findings: pl.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A header and rows of text."""
    place = "row" if findings["line"].null_count() else "line"
    rows = []
    for found in findings.iter_rows(named=True):
        value, expected = found["value"], found["expected"]
        cell = found["text"] or "" if value is None else number(value, 9)
        # A postcode takes no thousands separator.
        cell = cell.replace(",", "") if found["kind"] == "label" and value is not None else cell
        usual = found["expected_text"] or "" if expected is None else beside(expected, value, 3)
        rows.append(
            [
                f"{found[place]:,}",
                found.get("time") or "",
                found.get("id") or "",
                found.get("group") or "",
                found["column"],
                cell,
                usual,
                found["reason"],
            ]
        )
    return [place, "time", "id", "group", "column", "value", "expected", "why"], rows


def findings_table(alike: Alike, total: int) -> list[str]:
    """A line for each group, out of `total` findings."""
    if not alike.places:
        return []
    header, rows = finding_cells(alike.records)
    for row, places in zip(rows, alike.places, strict=True):
        if len(places) > 1:
            first = ", ".join(map(str, places[:_SHOWN_PLACES])) + (", ..." if len(places) > _SHOWN_PLACES else "")
            row[-1] += f" ({'at least ' if alike.seen < total else ''}{len(places):,} alike: {header[0]}s {first})"
    numbers = [] if alike.records["text"].count() else ["value", "expected"]
    lines = table(header, rows, right=["line", "row", *numbers])
    if (more := total - sum(map(len, alike.places))) > 0:
        lines.append(f"  ... {more:,} more: {'--findings out.csv' if IN_COMMAND.get() else 'result.findings'}")
    return lines


def _findings(summary: Summary) -> list[str]:
    if not summary.flagged_rows:
        return _paragraphs([f"{phrases.verdict(summary)}.", *phrases.little_power(summary)])
    return [phrases.verdict(summary), *findings_table(summary.details.alike(SHOWN_FINDINGS), summary.findings)]


def _limits(summary: Summary) -> list[str]:
    if summary.method == "auto" or not any(map(phrases.limits, summary.rules.values())):
        return []
    rows = []
    for name in summary.checked[:_SHOWN_COLUMNS]:
        rule = summary.rules[name]
        ends, why = [beside(rule.lower, rule.upper, 7), beside(rule.upper, rule.lower, 7)], [rule.shape, rule.why]
        rows.append([name, *ends, f"{summary.flagged_cells[name]:,}", rule.rule, ": ".join(filter(None, why))])
    lines = table(["column", "lower", "upper", "outside", "rule", "why"], rows, ["lower", "upper", "outside"])
    if (more := len(summary.checked) - len(rows)) > 0:
        lines.append(f"  ... {more:,} more: {'--json' if IN_COMMAND.get() else 'result.columns'}")
    return ["Limits", *lines]


def _notes(summary: Summary) -> list[str]:
    return [f"Note: {note}" for note in summary.notes]


def scan_text(summary: Summary) -> str:
    remarks = _notes(summary)
    tailed = [name for name in summary.checked if summary.rules[name].shape.endswith(("skewed", "tailed"))]
    tailed = [name for name in tailed if not summary.flagged_cells[name]]
    if tailed and summary.method == "auto" and summary.rows >= 30 and not summary.time:
        remarks.append(f"Left alone: the long but smooth {'tails' if tailed[1:] else 'tail'} of {listing(tailed)}.")
    remarks += [f"Skipped {listing(names)}: {why}." for why, names in phrases.skipped_by_reason(summary).items()]
    remarks = _paragraphs(remarks)
    if summary.flagged_rows and summary.path not in (None, "-") and IN_COMMAND.get():
        remarks.append(printable(f"Next: {phrases.command(summary, 'report', '-o', 'report.html')}"))
    return screen(
        heading(summary),
        _paragraphs(phrases.problems(summary)),
        _codes(summary),
        _findings(summary),
        _limits(summary),
        remarks,
    )


def change(before: float, after: float) -> str:
    """The new value, and how far it moved."""
    if not np.isfinite([before, after]).all() or not before or abs(after - before) < 5e-5 * abs(before):
        return number(after) if after == after else ""
    share = percent(abs((after - before) / before)).replace("under ", "<")
    return f"{number(after)} ({'+' if after > before else '-'}{share})"


def preview_text(summary: Summary) -> str:
    top, details = [*heading(summary), phrases.verdict(summary) + "."], summary.details
    if not summary.flagged_rows and not details.cleaning("blank").coded_cells:
        return screen(top, _codes(summary), ["No action would change anything, so nothing was written."])
    before = details.statistics()
    after = {action: details.statistics(action) for action in ACTIONS[:-1] if not details.cleaning(action).refusal}
    shifts = np.max([before.shifts(own) for own in after.values()], axis=0)
    moved, rows = [column for column in np.argsort(-shifts, kind="stable") if shifts[column]], []
    for column in moved[:_PREVIEWED_COLUMNS]:
        rows.append([before.names[column], "now", f"{before.rows:,}", *map(number, before.figures(column))])
        for action, own in after.items():
            rows.append(["", action, f"{own.rows:,}", *map(change, before.figures(column), own.figures(column))])
    title = "What each action would do"
    if len(moved) > _PREVIEWED_COLUMNS:
        title += f", in the {_PREVIEWED_COLUMNS} columns that move most"
    remarks = [f"flag keeps all {summary.rows:,} rows and every value, and adds three columns."]
    remarks += filter(None, [details.cleaning("cap").refusal])
    remarks += [sentence for action in after for sentence in phrases.left_alone(summary, details.cleaning(action))]
    if summary.codes:
        remarks.append("A code that stays counts as its number above. Only blank and impute treat the certain ones.")
    options = f"--action {'|'.join([*after, 'flag'])} -o clean{Path(summary.name).suffix or '.csv'}"
    options += " --force" if summary.share >= STRUCTURE_SHARE else ""
    remarks += [*_notes(summary), f"Nothing was written. To clean, add: {options}"]
    lines = table(["column", "action", "rows", "mean", "sd", "total"], rows, ["rows"])
    effects = (
        [title, *lines]
        if rows
        else [f"drop would leave {count(after['drop'].rows, 'row')}. No mean or spread would move."]
    )
    return screen(top, _codes(summary), effects, _paragraphs(remarks))


def cleaned_text(summary: Summary, cleaning: Cleaning, output: str, log: str | None) -> str:
    default, verdicts, rest = cleaning.decisions.default, cleaning.decisions.own, cleaning.undecided
    action, done = "" if default is None else default.name.lower(), []
    dropped = len(verdicts.dropped)
    if len(verdicts.row) or not action:
        words, amounts = np.unique(verdicts.action, return_counts=True)
        each = listing(f"{Action(word).name.lower()} {amount:,}" for word, amount in zip(words, amounts, strict=True))
        done.append(f"Carried out {count(len(verdicts.row), 'decision')}" + (f" ({each})" if each else ""))
    rows, cells = count(rest.flagged_rows, "row"), count(cleaning.treated_findings, "cell")
    if action or rest.findings:
        done.append(
            {
                "": f"Left {count(rest.findings, 'finding')} without a decision alone",
                "drop": f"Dropped {rows}, leaving {summary.rows - rest.flagged_rows - dropped:,}",
                "flag": f"Flagged {rows}",
                "cap": f"Capped {cells}",
                "blank": f"Blanked {cells}",
                "impute": f"Imputed {cells}",
            }[action]
        )
    if coded := cleaning.coded_cells:
        done[-1] += f" and {count(coded, 'coded cell')}"
    lines, treats_codes = (
        [f"{'. '.join(done)}. Wrote {listing(filter(None, [output, log]))}."],
        action in ("blank", "impute"),
    )
    lines += phrases.left_alone(summary, cleaning)
    if cleaning.overtaken:
        lines.append(
            f"{count(cleaning.overtaken, 'decision')} came to nothing, as the row was dropped for another finding."
        )
    if left := [
        f"{exact(code.value)} in {name}" for name, code, _ in summary.codes if not (code.certain and treats_codes)
    ]:
        advice = "" if treats_codes else " blank and impute treat the certain ones."
        lines.append(f"Codes were left as they are: {listing(left)}.{advice}")
    return screen(heading(summary), _paragraphs(lines) + _confirming(summary) + _paragraphs(_notes(summary)))


def comparison_text(report: dict[str, Any], name: str) -> str:
    methods, before = report["methods"], {column["name"]: column for column in report["before"]}
    names = [method["method"] for method in methods]
    counts = [
        [n, f"{m['flagged_rows']:,}", percent(m["share"]), *(f"{report['overlap'][n][o]:,}" for o in names)]
        for n, m in zip(names, methods, strict=True)
    ]

    def largest(method: dict[str, Any], key: str) -> str:
        pairs = [
            (before[c["name"]], c)
            for c in method["after_drop"]
            if all(isinstance(v, float) for v in (c[key], before[c["name"]][key], before[c["name"]]["sd"]))
            and before[c["name"]]["sd"]
        ]
        if not pairs:
            return ""
        old, new = max(pairs, key=lambda pair: abs(pair[1][key] - pair[0][key]) / pair[0]["sd"])
        return "" if old[key] == new[key] else f"{old['name'][:14]} {number(old[key], 3)} > {number(new[key], 3)}"

    def pair(method: dict[str, Any]) -> str:
        return next(
            (f"{' ~ '.join(m['columns'])} {m['before']:.2f} > {m['after']:.2f}" for m in method["correlations_moved"]),
            "",
        )

    effects = [[m["method"], largest(m, "mean"), largest(m, "sd"), pair(m)] for m in methods]
    place = "row" if any(row["line"] is None for row in report["agreed"]) else "line"
    agreed = [[f"{row[place]:,}", str(row["votes"]), ", ".join(row["methods"])] for row in report["agreed"][:8]]
    levels = ", ".join(f"{k}: {rows:,}" for k, rows in report["at_least"].items())
    return screen(
        paragraph(f"{name}: {count(report['rows'], 'row')}"),
        [
            "Rows flagged, and how many of them each other method flags too",
            *table(["method", "rows", "share", *names], counts, ["rows", "share", *names]),
        ],
        [_EFFECTS, *table(["method", "mean", "sd", "correlation"], effects)]
        if report["at_least"]["1"] and before
        else [],
        ["Rows that most methods agree on", *table([place, "votes", "methods"], agreed, [place, "votes"])]
        if agreed
        else [],
        [
            f"Rows flagged by at least k methods: {levels}",
            "To use those rows, "
            + ("pass --at-least K to scan, clean or report." if IN_COMMAND.get() else "call consensus(k)."),
        ],
    )
