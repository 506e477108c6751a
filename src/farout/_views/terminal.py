"""What the command prints."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from farout._cleaning.planning import ACTIONS, STRUCTURE_SHARE, refusal
from farout._views import phrases
from farout._views.layout import paragraph, screen, table
from farout._wording import beside, count, exact, listing, number, percent, printable
from farout.result import Result

SHOWN_FINDINGS = 12
_SHOWN_COLUMNS = 30
_PREVIEWED_COLUMNS = 8


def _paragraphs(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in paragraph(text)]


def heading(result: Result) -> list[str]:
    lines = [f"{result.table.source.name}: {phrases.overview(result)}"]
    if reading := result.table.reading():
        lines.append(f"Read as: {reading}")
    return _paragraphs(lines)


def _confirming(result: Result) -> list[str]:
    # Not wrapped, so that the option can be copied.
    return list(map(printable, phrases.confirming_lines(result)))


def _codes(result: Result) -> list[str]:
    return _paragraphs(phrases.code_lines(result)) + _confirming(result)


def finding_cells(findings: pl.DataFrame) -> tuple[list[str], list[list[str]]]:
    """A header and rows of text."""
    place = "row" if findings["line"].null_count() else "line"
    rows = []
    for found in findings.iter_rows(named=True):
        value, expected = found["value"], found["expected"]
        numbers = ["" if value is None else number(value, 9), "" if expected is None else beside(expected, value, 3)]
        rows.append(
            [
                f"{found[place]:,}",
                found.get("id") or "",
                found.get("group") or "",
                found["column"],
                *numbers,
                found["reason"],
            ]
        )
    return [place, "id", "group", "column", "value", "expected", "why"], rows


def _findings(result: Result, shown: int) -> list[str]:
    lines = [phrases.verdict(result) + "." * (not result.flagged_rows)]
    if result.flagged_rows:
        lines += table(*finding_cells(result.worst(shown)), right=["line", "row", "value", "expected"])
    if (more := int(result.tally.by_kind.sum()) - shown) > 0:
        lines.append(f"  ... {more:,} more: {'--findings out.csv' if result.table.origin else 'result.findings'}")
    return lines


def _limits(result: Result) -> list[str]:
    if result.method == "auto" or not any(phrases.limits(rule) for rule in result.rules.values()):
        return []
    flagged, rows = dict(zip(result.fitted.names, result.tally.by_column.tolist(), strict=True)), []
    for name in result.checked[:_SHOWN_COLUMNS]:
        rule = result.rules[name]
        why = ": ".join(filter(None, [rule.shape, rule.why]))
        rows.append(
            [
                name,
                beside(rule.lower, rule.upper, 7),
                beside(rule.upper, rule.lower, 7),
                f"{flagged[name]:,}",
                rule.rule,
                why,
            ]
        )
    more = [f"  ... {len(result.checked) - len(rows):,} more: --json"] * (len(result.checked) > len(rows))
    return [
        "Limits",
        *table(["column", "lower", "upper", "outside", "rule", "why"], rows, ["lower", "upper", "outside"]),
        *more,
    ]


def _remarks(result: Result) -> list[str]:
    remarks = [f"Note: {note}" for note in result.notes]
    counts = dict(zip(result.fitted.names, result.tally.by_column.tolist(), strict=True))
    tailed = [n for n in result.checked if result.rules[n].shape.endswith(("skewed", "tailed")) and not counts[n]]
    if tailed and result.method == "auto" and result.rows >= 30:
        remarks.append(f"Left alone: the long but smooth tail{'s' * (len(tailed) > 1)} of {listing(tailed)}.")
    return _paragraphs(
        remarks + [f"Skipped {listing(names)}: {why}." for why, names in phrases.skipped_by_reason(result).items()]
    )


def scan_text(result: Result, shown: int = SHOWN_FINDINGS) -> str:
    remarks = _remarks(result)
    if result.flagged_rows and result.table.path not in (None, "-"):
        remarks.append(printable(f"Next: {phrases.command(result, 'report', '-o', 'report.html')}"))
    return screen(heading(result), _codes(result), _findings(result, shown), _limits(result), remarks)


def change(before: float, after: float) -> str:
    """The new value, and how far it moved."""
    if not np.isfinite([before, after]).all() or not before or abs(after - before) < 5e-5 * abs(before):
        return number(after) if after == after else ""
    share = percent(abs((after - before) / before)).replace("under ", "<")
    return f"{number(after)} ({'+' if after > before else '-'}{share})"


def preview_text(result: Result) -> str:
    top = [*heading(result), phrases.verdict(result) + "."]
    if not result.flagged_rows and not result.treats_codes("blank"):
        return screen(top, _codes(result), ["No action would change anything, so nothing was written."])
    before = result.summary()
    after = {action: result.summary(action) for action in ACTIONS[:-1] if not refusal(action, result.tally)}
    shifts = np.max([before.shifts(summary) for summary in after.values()], axis=0)
    shown, rows = [c for c in np.argsort(-shifts, kind="stable")[:_PREVIEWED_COLUMNS] if shifts[c]], []
    for c in shown:
        rows.append(
            [
                before.names[c],
                "now",
                f"{before.rows:,}",
                *(number(v[c]) for v in (before.mean, before.sd, before.total)),
            ]
        )
        for action, own in after.items():
            moved = (
                change(a[c], b[c]) for a, b in ((before.mean, own.mean), (before.sd, own.sd), (before.total, own.total))
            )
            rows.append(["", action, f"{own.rows:,}", *moved])
    title = "What each action would do" + f", in the {len(shown)} columns that move most" * bool(
        len(shown) < (shifts > 0).sum()
    )
    remarks = [f"flag keeps all {result.rows:,} rows and every value, and adds three columns."]
    remarks += filter(None, [refusal("cap", result.tally)])
    if result.codes:
        remarks.append("A code that stays counts as its number above. Only blank and impute treat the certain ones.")
    remarks += [f"Note: {note}" for note in result.notes]
    ending = f"-o clean{Path(result.table.source.name).suffix or '.csv'}" + " --force" * (
        result.share >= STRUCTURE_SHARE
    )
    remarks.append(f"Nothing was written. To clean, add: --action {'|'.join([*after, 'flag'])} {ending}")
    lines = table(["column", "action", "rows", "mean", "sd", "total"], rows, ["rows"])
    return screen(top, _codes(result), [title, *lines], _paragraphs(remarks))


def cleaned_text(result: Result, action: str, output: str, log: str | None) -> str:
    cells, coded = int(result.tally.by_kind.sum()), result.treats_codes(action)
    done = {
        "drop": f"Dropped {count(result.flagged_rows, 'row')}, leaving {result.rows - result.flagged_rows:,}",
        "flag": f"Flagged {count(result.flagged_rows, 'row')}",
        "cap": f"Capped {count(cells, 'cell')}",
        "blank": f"Blanked {count(cells, 'cell')}",
        "impute": f"Imputed {count(cells, 'cell')}",
    }[action]
    done += f" and {count(coded, 'coded cell')}" * bool(coded)
    lines = [f"{done}. Wrote {listing(filter(None, [output, log]))}."]
    if left := [code for code in result.codes if not code["certain"] or action not in ("blank", "impute")]:
        places = listing(f"{exact(float(code['value']))} in {code['column']}" for code in left)
        lines.append(f"Codes were left as they are: {places}.")
        if action not in ("blank", "impute"):
            lines[-1] += " blank and impute treat the certain ones."
    notes = [f"Note: {note}" for note in result.notes]
    return screen(heading(result), _paragraphs(lines) + _confirming(result) + _paragraphs(notes))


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
        return f"{old['name'][:14]} {number(old[key], 3)} > {number(new[key], 3)}" * bool(old[key] != new[key])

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
        [
            "The largest change (before > after) from dropping each method's rows",
            *table(["method", "mean", "sd", "correlation"], effects),
        ]
        * any(m["flagged_rows"] for m in methods),
        ["Rows that most methods agree on", *table([place, "votes", "methods"], agreed, [place, "votes"])]
        * bool(agreed),
        [
            f"Rows flagged by at least k methods: {levels}",
            "To use those rows, pass --at-least K to scan, clean or report.",
        ],
    )
