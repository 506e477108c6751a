"""What the user decided, as it applies to one scan."""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from farout._cleaning.planning import Action, Verdicts
from farout._deciding.entries import TYPED, Entries, read_entries
from farout._deciding.locating import Located, locate
from farout._deciding.typed import new_value
from farout._errors import FaroutError
from farout._findings.findings import Findings
from farout._io.finding_keys import WHOLE_ROW
from farout._io.output.staging import Target
from farout._scanning.scan import Scan
from farout._wording import count, listing

_STALE = "Not applied, as the cell has changed, or its row is gone or has a double"
_ABSENT = "No finding here matches the keep on"
_UNFLAGGED = "decided by the user"


def decide(scan: Scan, given: Any) -> tuple[Scan, Verdicts]:
    """The scan without the findings that were kept and with notes on the decisions, and the other decisions."""
    decisions, findings = read_entries(given), scan.all_findings()
    located, stale, absent = locate(decisions, scan.table, findings, scan.schema.names)
    scan = _with_columns(scan, {own.column for own in located} - {WHOLE_ROW})
    kept = [own.finding for own in located if own.entry.word == "keep" and own.finding >= 0]
    verdicts = _verdicts(scan, decisions, findings, [own for own in located if own.entry.word != "keep"])
    notes = (
        [f"{count(len(kept), 'finding')} {'is' if len(kept) == 1 else 'are'} left out, as {decisions.name} says keep."]
        if kept
        else []
    )
    if stale:
        places = listing(entry.place for entry in stale)
        notes.append(f"{_STALE}: {places} of {decisions.name}.")
    if absent:
        places = listing(entry.place for entry in absent)
        notes.append(f"{_ABSENT} {places} of {decisions.name}.")
    decided = tuple(
        (own.key, own.row, "" if own.word == TYPED else own.word, own.new_value) for own in decisions.entries
    )
    source: list[Target | None] = [given] if isinstance(given, str | PathLike) else []
    scan = scan.with_findings(findings[np.setdiff1d(np.arange(len(findings)), kept)], notes)
    return replace(
        scan, inputs=scan.inputs + source, kept=scan.kept + len(kept), decided=scan.decided + decided
    ), verdicts


def _with_columns(scan: Scan, names: set[str]) -> Scan:
    """A model need not know every column that was decided on."""
    if names <= scan.schema.columns.keys():
        return scan
    schema = scan.schema.with_unchecked(sorted(names), scan.table.schema())
    return replace(scan, scanner=replace(scan.scanner, checklist=replace(scan.checklist, schema=schema)))


def is_warning(note: str, has_action: bool) -> bool:
    """A keep that matches nothing matters only if an action then treats what the user meant to keep."""
    return note.startswith(_STALE) or (has_action and note.startswith(_ABSENT))


def _verdicts(scan: Scan, decisions: Entries, findings: Findings, located: list[Located]) -> Verdicts:
    located = sorted(located, key=lambda own: own.row)
    rows = np.array([own.row for own in located], np.int64)
    names = list(dict.fromkeys(own.column for own in located if own.column != WHOLE_ROW)) or scan.table.source.names[:1]
    flagged = np.array([own.finding for own in located if own.finding >= 0], np.int64)
    records, cells = scan.described(findings[flagged]).iter_rows(named=True), scan.table.texts(rows, names)
    numeric = [name for name in names if name in scan.table.contents.marks]
    distinct, places = np.unique(rows, return_inverse=True)
    numbers = dict(zip(numeric, scan.engine.take(numeric, distinct).block[:, places], strict=True)) if numeric else {}
    steps = []
    for at, own in enumerate(located):
        record = next(records) if own.finding >= 0 else None
        name = record["column"] if record else scan.schema.names[0] if own.column == WHOLE_ROW else own.column
        old_text = cells[at, own.column] if own.column in names and own.column not in numbers else None
        try:
            action, new = _new(scan, decisions, own, findings, record, old_text or "")
        except FaroutError as error:
            raise decisions.error(own.entry, error) from None
        old = numbers[own.column][at] if own.column in numbers else np.nan
        new, new_text = (np.nan, new) if isinstance(new, str) else (new, None)
        reason = record["reason"] if record else _UNFLAGGED
        steps.append((own.row, scan.schema.places[name], action, old, new, old_text, new_text, reason))
    return Verdicts.of(steps)


def _new(
    scan: Scan, decisions: Entries, own: Located, findings: Findings, record: dict[str, Any] | None, old: str
) -> tuple[Action, float | str]:
    """The action, and what it writes."""
    word = own.entry.word
    if word == "drop":
        return Action.DROP, np.nan
    if own.column == WHOLE_ROW:
        raise FaroutError("This finding is a whole row, so no single cell is known to be wrong. Keep it or drop it.")
    if word == "blank":
        return Action.BLANK, np.nan
    if word == TYPED:
        return Action.SET, new_value(scan.table, own.column, old, own.entry.new_value, decisions)
    if record is None:
        raise FaroutError(
            f"This scan does not flag that cell, so it has no value to {word} with. "
            "Give the options of the first scan, or a new value."
        )
    if word == "repair":
        if record["suggested"] is None:
            raise FaroutError("No repair was suggested for this finding. Give a new value, or another decision.")
        return Action.REPAIR, new_value(scan.table, own.column, old, record["suggested"], None)
    found = findings[own.finding : own.finding + 1]
    if word == "impute" and record["expected_text"]:
        return Action.IMPUTE, record["expected_text"]
    if found.has_no_repair[0]:
        raise FaroutError(f"This finding has no value to {word} with. Give a new value, or another decision.")
    return (Action.CAP, float(found.capped[0])) if word == "cap" else (Action.IMPUTE, float(found.expected[0]))
