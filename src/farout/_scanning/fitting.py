"""Fitting a method to a table, and to each of its groups."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import compress

import numpy as np

from farout import _progress as progress
from farout._auto.method import Auto
from farout._auto.time.finding import find_order
from farout._batch import Key
from farout._checks.base import Method, Training
from farout._engines.base import Engine, Rows
from farout._engines.opening import Opened
from farout._errors import FaroutError
from farout._io.table import Table
from farout._scanning.checklist import Checklist, Checks, rules_of
from farout._schema import Role, Schema
from farout._wording import count, listing

_MOST_GROUP_NOTES = 5


def with_order(opened: Opened, schema: Schema) -> tuple[Opened, Schema]:
    """If numbers, or several columns together, turn out to name the series, the table is read again with them."""
    order, selection = find_order(schema, opened.engine), opened.table.selection
    if order and order.by and order.by not in selection.keys:
        again = None
        # There may be more series than a table can have groups.
        with suppress(FaroutError):
            again = opened.again(replace(selection, more=[*selection.more, order.by], finds_text=False))
        if again is None or order.by not in again.table.selection.keys:
            return opened, schema
        again.table.contents.leave_out(opened.table.contents.left_out, selection)
        opened = again
    return opened, replace(schema, order=order)


def without_identifiers(engine: Engine, schema: Schema) -> Schema:
    """Every later order has a higher number, which any limit would flag."""
    if schema.is_chosen or not schema.checked:
        return schema
    columns = Auto().survey(Training(schema, engine)).columns
    ids = {name: own for name, own in columns.items() if own.role == Role.ID and name in schema.checked}
    return schema.updated(
        {name: replace(schema.columns[name], role=Role.ID, skipped=own.skipped) for name, own in ids.items()}
    )


def fit_checks(table: Table, engine: Engine, schema: Schema, method: Method) -> Checklist:
    _require_columns(table, schema, method)
    as_read = schema
    if schema.checked:
        schema = _surveyed(engine, schema, method)
    if not schema.checked and not method.reads_text:
        return Checklist(schema, [])
    progress.stage("fitting")
    if schema.by is None or method.pools_groups:
        checks = method.fit(Training(schema, engine))
        # The survey took zeros for outages. If the rows turn out to be no series, they may be codes after all.
        if schema.order and schema.checked and not any(check.neighbours for check in checks):
            unordered = _surveyed(engine, replace(as_read, order=None), method)
            if unordered.codes != schema.codes:
                schema, checks = unordered, method.fit(Training(unordered, engine))
        return Checklist(schema, checks, notes=[note for check in checks for note in check.notes])

    whole, rows = method.fit(Training(schema, engine)), engine.rows
    fallbacks = {type(check): check for check in whole}

    def fit_groups(groups: list[Rows]) -> list[Checks | None]:
        large = [Training(schema, own, own.rows / rows) for own in groups if own.rows >= method.least_rows]
        fitted = (
            [check.completed_by(fallbacks.get(type(check), check)) for check in checks]
            for checks in method.fit_groups(large)
        )
        return [next(fitted) if own.rows >= method.least_rows else None for own in groups]

    keys: list[Key] = [*schema.checked, *schema.text]
    found = engine.each_group(keys, fit_groups)
    groups = {name: checks for name, checks in found.items() if checks is not None}
    small = [name for name in found if name not in groups]
    return Checklist(schema, whole, groups, small, _group_notes(groups, small, method.least_rows))


def _surveyed(engine: Engine, schema: Schema, method: Method) -> Schema:
    progress.stage("looking at the columns")
    surveyed = method.survey(Training(schema, engine))
    if not (skipped := [name for name in schema.checked if surveyed.columns[name].skipped]):
        return surveyed
    # An infinite cell is a finding even in a column with nothing else to check.
    infinite = engine.data(skipped).fold(
        lambda block, _: np.isinf(block).any(axis=1), lambda parts: np.any(parts, axis=0)
    )
    return surveyed.updated(
        {name: replace(surveyed.columns[name], skipped="") for name in compress(skipped, np.ravel(infinite))}
    )


def _require_columns(table: Table, schema: Schema, method: Method) -> None:
    if method.reads_text:
        return
    skipped = table.contents.skipped
    for name in table.selection.columns or ():
        if name in skipped and skipped[name] not in ("no values", "ignored", "the id", "the time", "the group"):
            raise FaroutError(
                f"Column {name!r} holds {skipped[name]}, so it cannot be checked. Choose numeric columns."
            )
    if not schema.checked:
        reasons = listing((f"{name} ({why})" for name, why in skipped.items()), 4) or "it has no columns"
        hint = f" It was read as {table.reading()}; if that is wrong, pass `--delimiter` or `--header`."
        raise FaroutError(
            f"{table.source.name} has no numeric column to check: {reasons}.{hint if table.contents.lines else ''}"
        )


def _group_notes(groups: dict[str, Checks], small: list[str], least_rows: int) -> list[str]:
    notes, groups_with, flat = [], defaultdict(list), defaultdict(list)
    if small:
        notes.append(
            f"{count(len(small), 'group')} with under {least_rows} rows fell back to the whole table: {listing(small)}."
        )
    for group, checks in groups.items():
        for note in (note for check in checks for note in check.notes):
            groups_with[note].append(group)
        for name, rule in rules_of(checks).items():
            if rule.skipped:
                flat[f"{name} was not checked, having too little spread there."].append(group)
    remarks = list((groups_with | flat).items())
    notes += [f"In {listing(names, 3)}: {note}" for note, names in remarks[:_MOST_GROUP_NOTES]]
    if len(remarks) > _MOST_GROUP_NOTES:
        notes.append(f"{count(len(remarks) - _MOST_GROUP_NOTES, 'more note')} on single groups are left out.")
    return notes
