"""Fitting with the user's rules, and binding them to the table that is scanned."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from farout._batch import DateColumn, Key, LabelColumn
from farout._checks.base import Method, without_codes
from farout._engines.base import Engine
from farout._errors import FaroutError
from farout._io.cells.calendar import DateSpelling, read_dates
from farout._io.request import find_column
from farout._io.source import NUMBER, TEXT
from farout._io.table import Table
from farout._registry import make_method
from farout._rules.check import Cells, RowCheck, RuleCheck, Where
from farout._rules.sql import columns_in, require_row_by_row
from farout._rules.stated import Rules
from farout._scanning.checklist import Checklist
from farout._scanning.fitting import fit_checks
from farout._schema import AMOUNTS, Code, Role, Schema
from farout._wording import exact

_MEDIAN_ROWS = 100_000


def with_roles(schema: Schema, rules: Rules) -> Schema:
    """Before fitting."""
    columns = {}
    for name in (name for name in rules.columns if name in schema.checked):
        column, role = schema.columns[name], rules.columns[name].get("role")
        if role:
            is_amount = Role(role) in AMOUNTS
            skipped = "" if is_amount else f"a {role} (by your rules)"
            column = replace(column, role=Role(role), is_stated=True, skipped=skipped, groups_rows=not is_amount)
        columns[name] = replace(column, skipped=rules.unchecked.get(name, column.skipped))
    return schema.updated(columns)


def where_of(rules: Rules, table: Table, engine: Engine) -> Where | None:
    if rules.where is None:
        return None
    cells = {}
    for name, column in rules.where_reads(table.source.names).items():
        key = _key(table, column, True)
        assert key is not None
        cells[name] = _cells(key, {}, table, False)
    where = Where(rules.where, cells)
    require_row_by_row(where.sql, where.frame(engine.take(where.keys, np.arange(1))))
    if not engine.fold(where.keys, lambda batch, _: bool(where.holds(batch).any()), any):
        raise FaroutError(f"No row meets {where.sql}.")
    return where


def rows_to_fit(engine: Engine, where: Where | None) -> Engine:
    if where is None:
        return engine
    return engine.only(engine.fold(where.keys, lambda batch, _: batch.rows[where.holds(batch)], np.concatenate))


def fit_with_rules(table: Table, engine: Engine, schema: Schema, method: Method, rules: Rules) -> Checklist:
    """A column with a method of its own is fitted apart."""
    if rules.tail and method.judges_rows:
        raise FaroutError(f"`--tail` needs methods that judge cells, and {method.name} judges rows. Choose others.")
    for name in rules.methods.keys() - set(schema.checked):
        raise FaroutError(f"In the rules: {name} has a method, but it is not checked as numbers.")

    def only(names: set[str]) -> Schema:
        return schema.updated(
            {
                name: replace(schema.columns[name], skipped="fitted apart")
                for name in schema.checked
                if name not in names
            }
        )

    rest = set(schema.checked) - rules.methods.keys()
    whole = (
        fit_checks(table, engine, only(rest), method)
        if rest or method.reads_text or not rules.columns
        else Checklist(schema, [])
    )
    for name, (own_method, options) in rules.methods.items():
        own = fit_checks(table, engine, replace(only({name}), text=()), make_method(own_method, options))
        groups = {
            key: [*whole.groups.get(key, whole.checks), *own.groups.get(key, own.checks)]
            for key in whole.groups | own.groups
        }
        columns = whole.schema.updated({name: own.schema.columns[name]})
        whole = replace(
            whole,
            schema=columns,
            checks=[*whole.checks, *own.checks],
            groups=dict(groups),
            notes=whole.notes + own.notes,
        )
    return replace(whole, stated=rules)


def bound(checklist: Checklist, table: Table, engine: Engine) -> Checklist:
    """With its rules as a check on this table."""
    if not (rules := checklist.stated):
        return checklist
    checklist = replace(checklist, where=where_of(rules, table, engine))
    if not replace(rules, where=None):
        return checklist
    names = table.source.names
    reads = rules.reads(names)
    schema = checklist.schema.with_unchecked([*reads, *rules.columns], table.schema())
    keys = {name: key for name in dict.fromkeys([*reads, *rules.columns]) if (key := _key(table, name, name in reads))}
    cells = [_cells(key, rules.columns.get(name, {}), table, name in rules.unchecked) for name, key in keys.items()]
    cells = [own._replace(median=_median(engine, schema, own)) for own in cells]
    places = {name: place for place, name in enumerate(keys)}
    given = [key for name, key in keys.items() if name in reads or "valid" in rules.columns[name]]
    check = RuleCheck(
        judges=tuple(keys),
        given=tuple(given),
        cut_off=checklist.cut_off,
        cells=cells,
        row_checks=[
            RowCheck(sql, {name: places[find_column(name, names)] for name in columns_in(sql)}) for sql in rules.checks
        ],
        tail=rules.tail,
    )
    for row_check in check.row_checks:
        require_row_by_row(row_check.sql, check.frame(engine.take(given, np.arange(1)), row_check))
    for own in (own for own in cells if isinstance(own.key, str)):
        column = schema.columns[str(own.key)]
        schema = schema.updated(
            {str(own.key): replace(column, codes=tuple(code for code in column.codes if _stays_a_code(code, own)))}
        )
    return replace(checklist, schema=schema, rule_check=check)


def _median(engine: Engine, schema: Schema, own: Cells) -> float:
    """Of the numbers within their bounds, for a column that no method has a median for."""
    if not isinstance(own.key, str) or own.key in schema.checked or not own.is_bounded:
        return np.nan
    (values,) = without_codes(engine, schema, (own.key,)).sample(_MEDIAN_ROWS)
    values = values[(own.low <= values) & (values <= own.high)]
    return float(np.median(values)) if len(values) else np.nan


def _stays_a_code(code: Code, own: Cells) -> bool:
    """The rules settle whether a possible code is a true value or a wrong one."""
    if code.value in (own.valid or ()) or code.value in (own.allowed or ()):
        return False
    return code.certain or (own.allowed is None and own.low <= code.value <= own.high)


def _key(table: Table, name: str, is_needed: bool) -> Key | None:
    key = next((key for key in table.selection.keys if key.columns == (name,)), None)
    why = table.contents.skipped.get(name)
    if name in table.contents.marks or (key is None and why == "no values"):
        return name
    if key is None and is_needed:
        raise FaroutError(f"In the rules: {name} cannot be judged ({why}).")
    return key


def _cells(key: Key, own: dict[str, Any], table: Table, is_unchecked: bool) -> Cells:
    origin = table.contents.origins.get(str(key), 0)

    def value(given: float | str) -> Any:
        if isinstance(key, LabelColumn):
            return given if isinstance(given, str) else exact(given).replace(",", "")
        if isinstance(key, DateColumn) and isinstance(given, str):
            if np.isnan(seconds := read_dates(pl.Series([given]), DateSpelling())[0][0]):
                raise FaroutError(
                    f"In the rules: {key} holds dates, and {given!r} is none. Write it as year-month-day."
                )
            return float(seconds)
        if isinstance(given, str) and str(key) not in table.contents.marks:
            return np.nan
        if isinstance(given, str):
            raise FaroutError(
                f"In the rules: {key} holds numbers, not {given!r}. Drop the quotes, or add role = 'label'."
            )
        return given - origin

    if isinstance(key, LabelColumn) and not own.keys().isdisjoint(("min", "max")):
        raise FaroutError(
            f"In the rules: {key} is left out, or holds neither numbers nor dates, so it takes no min or max."
        )
    low, high = (value(own[side]) if side in own else bound for side, bound in (("min", -np.inf), ("max", np.inf)))
    allowed, valid = ([value(item) for item in own[kind]] if kind in own else None for kind in ("allowed", "valid"))
    if isinstance(key, LabelColumn) and "missing" in own:
        valid = [*(valid or ()), *map(value, own["missing"])]
    kind = table.source.kinds[str(key)]
    held = table.source.precision(key) if isinstance(key, str) and kind == NUMBER else None
    is_unchecked |= isinstance(key, str) and own.get("role") in ("label", "date")
    return Cells(
        key, low, high, allowed, valid, origin, is_unchecked, kind == TEXT, bool(held and held.dtype == np.float32)
    )
