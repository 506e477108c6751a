"""Sentences that the terminal, the notebook and the report share."""

import shlex
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from farout._checks.base import ColumnRule
from farout._scanning.options import as_list
from farout._wording import beside, count, exact, listing, percent
from farout.result import Result


def verdict(result: Result) -> str:
    if not result.checked:
        return "No column could be checked"
    if not result.flagged_rows:
        return "Nothing stands out"
    return f"{count(result.flagged_rows, 'row')} stand{'s' * (result.flagged_rows == 1)} out ({percent(result.share)})"


def overview(result: Result) -> str:
    parts = [count(result.rows, "row"), f"{count(len(result.checked), 'column')} checked with {result.method}"]
    if result.table.selection.by:
        parts[0] += f" in {count(len(result.table.numbers.groups), 'group')}"
    return ", ".join(parts)


def skipped_by_reason(result: Result) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, rule in result.rules.items():
        if rule.skipped:
            names[rule.skipped].append(name)
    return names


def code_lines(result: Result) -> list[str]:
    places: dict[tuple[str, str], list[str]] = defaultdict(list)
    for code in sorted(result.codes, key=lambda code: not code["certain"]):
        own = places[_code_meaning(code), exact(float(code["value"]))]
        own.append(f"{code['column']} ({format(code['count'], ',') if own else count(code['count'], 'row')})")
    return [f"{meaning}: {value} in {listing(own, 15)}" for (meaning, value), own in places.items()]


def _code_meaning(code: dict[str, Any]) -> str:
    if code["certain"]:
        return 'Stands for "missing"'
    return 'Possibly stands for "this much or more"' if code["top_code"] else 'Possibly stands for "missing"'


def confirming_lines(result: Result) -> list[str]:
    """What to add so that the possible codes are treated: a flag for a file, and a keyword for a frame."""
    possible: dict[str, list[float]] = defaultdict(list)
    for code in result.codes:
        if not code["certain"]:
            value = float(code["value"])
            possible[code["column"]].append(int(value) if value.is_integer() else value)
    if not possible:
        return []
    option = shlex.join(_flag("missing", possible)) if result.table.origin else f"missing={dict(possible)!r}"
    return [f"No action changes a possible code until you confirm it: {option}"]


def limits(rule: ColumnRule) -> str:
    if rule.lower == -rule.upper == -float("inf"):
        return ""
    return f"{beside(rule.lower, rule.upper)} to {beside(rule.upper, rule.lower)}"


def _flag(name: str, value: Any) -> list[str]:
    option = "--" + name.replace("_", "-")
    if isinstance(value, bool):
        return [option] * value if name != "header" else ["--no-header"] * (not value)
    if isinstance(value, Mapping):
        value = [f"{column}={own}" for column, values in value.items() for own in as_list(values)]
    words = [str(item) for item in as_list(value)]
    words = words if name == "missing" else [",".join(words)]
    return [part for word in words for part in ([f"{option}={word}"] if word.startswith("-") else [option, word])]


def command(result: Result, verb: str, *more: str) -> str:
    """The command line that gives this result again."""
    options = {
        name: value
        for name, value in result.options.items()
        if value is not None and (name, str(value)) != ("method", "auto")
    }
    flags = [word for name, value in options.items() for word in _flag(name, value)]
    return shlex.join(["farout", verb, str(result.table.path or "FILE"), *flags, *more])


def rule_sentence(rule: ColumnRule) -> str:
    """The rule chosen for a column, and why."""
    reasons = f"{rule.shape} ({rule.why})" if rule.shape and rule.why else rule.shape or rule.why
    return "; ".join(
        filter(None, [reasons, f"limits {limits(rule)} ({rule.rule})" if limits(rule) else rule.skipped or rule.rule])
    )
