"""Sentences that the terminal, the notebook and the report share."""

import shlex
from collections import defaultdict
from collections.abc import Mapping
from os import PathLike
from typing import Any

from farout import _tuning as tuning
from farout._checks.base import ColumnRule
from farout._cleaning.cleaning import Cleaning
from farout._scanning.options import as_list
from farout._summary import Summary
from farout._wording import IN_COMMAND, beside, count, exact, listing, percent

_SHOWN_CONTEXT = 3


def verdict(summary: Summary) -> str:
    if not summary.checked:
        return "No column could be checked"
    recent = f" among the {count(summary.reported_rows, 'row')}{summary.scope}" if summary.scope else ""
    if not summary.flagged_rows:
        return (
            f"No row stands out{recent}, but the table has {count(len(summary.problems), 'problem')}"
            if summary.problems
            else f"Nothing stands out{recent}"
        )
    verb = "stands" if summary.flagged_rows == 1 else "stand"
    return f"{count(summary.flagged_rows, 'row')} {verb} out{recent} ({percent(summary.share)})"


def overview(summary: Summary) -> str:
    rows = count(summary.rows, "row") + (f" in {count(len(summary.groups), 'group')}" if summary.groups else "")
    return f"{rows}, {count(len(summary.checked), 'column')} checked with {summary.method}"


def context(summary: Summary) -> str:
    """What cells were judged against, or nothing."""
    shown, more = summary.context[:_SHOWN_CONTEXT], len(summary.context) - _SHOWN_CONTEXT
    return "; ".join([*shown, f"and {more:,} more"] if more > 0 else shown)


def little_power(summary: Summary) -> list[str]:
    """To follow "Nothing stands out", where that says less than it seems to."""
    if summary.flagged_rows or not summary.checked:
        return []
    if summary.method == "auto" and summary.rows < tuning.FEW_ROWS:
        return [f"With only {count(summary.rows, 'row')} the check had little power: only a gross error would show."]
    weak = f"The check had little power in {listing(summary.weak)}: even ten times a typical value would pass."
    return [weak] if summary.weak else []


def left_alone(summary: Summary, cleaning: Cleaning) -> list[str]:
    """On the findings that an action does not change."""
    if cleaning.decisions.default is None or not (left := cleaning.left_alone):
        return []
    action = cleaning.decisions.default.name.lower()
    are_text = left.keys().isdisjoint(summary.details.numeric)
    why = "a label or a date has no limit" if action == "cap" and are_text else "no value is expected there"
    cells = f"{count(sum(left.values()), 'cell')} in {listing(left)}"
    return [f"{action} leaves {cells} unchanged, as {why}. blank and drop treat every finding."]


def skipped_by_reason(summary: Summary) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, rule in summary.rules.items():
        if rule.skipped:
            names[rule.skipped].append(name)
    return names


def code_lines(summary: Summary) -> list[str]:
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column, code, cells in sorted(summary.codes, key=lambda own: not own.code.certain):
        meaning = '"this much or more"' if code.top else '"missing"'
        own = places[f"{'Stands' if code.certain else 'Possibly stands'} for {meaning}", exact(code.value)]
        own.append(f"{column} ({cells:,})" if own else f"{column} ({count(cells, 'row')})")
    return [f"{meaning}: {value} in {listing(own, 15)}" for (meaning, value), own in places.items()]


def confirming_lines(summary: Summary) -> list[str]:
    """What to add so that the possible codes are treated."""
    possible: dict[str, list[float]] = defaultdict(list)
    for column, code, _ in summary.codes:
        if not code.certain:
            possible[column].append(int(code.value) if code.value.is_integer() else code.value)
    option = shlex.join(_flag("missing", possible)) if IN_COMMAND.get() else f"missing={dict(possible)!r}"
    return [f"No action changes a possible code until you confirm it: {option}"] if possible else []


def problems(summary: Summary) -> list[str]:
    return [f"Problem: {problem.message}" for problem in summary.problems]


def remarks(summary: Summary) -> list[str]:
    return little_power(summary) + code_lines(summary) + confirming_lines(summary) + summary.notes


def limits(rule: ColumnRule) -> str:
    if rule.lower == -rule.upper == -float("inf"):
        return ""
    return f"{beside(rule.lower, rule.upper)} to {beside(rule.upper, rule.lower)}"


def _flag(name: str, value: Any) -> list[str]:
    option = "--" + name.replace("_", "-")
    if name in ("decisions", "rules") and not isinstance(value, str | PathLike):
        value = "DECISIONS.csv" if name == "decisions" else "RULES.toml"
    if isinstance(value, bool):
        if name in ("header", "time"):
            return [] if value else [f"--no-{name}"]
        return [option] if value else []
    if isinstance(value, Mapping):
        value = [f"{column}={own}" for column, values in value.items() for own in as_list(values)]
    words = [str(item) for item in as_list(value)]
    words = words if name == "missing" else [",".join(words)]
    return [part for word in words for part in ([f"{option}={word}"] if word.startswith("-") else [option, word])]


def command(summary: Summary, verb: str, *more: str) -> str:
    """The command line that gives this result again."""
    options = {
        name: value
        for name, value in summary.options.items()
        if value is not None and (name, str(value)) != ("method", "auto")
    }
    flags = [word for name, value in options.items() for word in _flag(name, value)]
    return shlex.join(["farout", verb, str(summary.path or "FILE"), *flags, *more])


def rule_sentence(rule: ColumnRule) -> str:
    """The rule chosen for a column, and why."""
    reasons = f"{rule.shape} ({rule.why})" if rule.shape and rule.why else rule.shape or rule.why
    return "; ".join(
        filter(None, [reasons, f"limits {limits(rule)} ({rule.rule})" if limits(rule) else rule.skipped or rule.rule])
    )
